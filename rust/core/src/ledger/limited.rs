//! The card-wide part of the ledger, for a card without concurrent managed access. There the host
//! dies if it touches global memory during any work, or a stream's memory during that stream's.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use super::entry::{Claim, ClaimId, EntryGuard, EntryHandle};
use super::{BufferName, Ticket};
use crate::attach::Exposure;
use crate::conflict::Verdict;
use crate::sync::atomic::Ordering::Acquire;
use crate::timeline::Timeline;
use crate::wait::Points;

/// The streams of every `Gpu` on the card, and the claims that their work would endanger.
pub(crate) struct LimitedRecord {
    streams: Vec<Weak<Timeline>>,
    exposed: BTreeMap<(EntryHandle, u64), Exposed>,
    pub(super) reserved_by: Ticket,
}

struct Exposed {
    claim: Claim,
    to: Exposure<Arc<Timeline>>,
    memory: String,
}

impl Default for LimitedRecord {
    fn default() -> Self {
        Self { streams: Vec::new(), exposed: BTreeMap::new(), reserved_by: Ticket::none() }
    }
}

/// The unrelated work that host access to `entry` conflicts with, on a limited card.
pub(super) fn exposure_of(entry: &EntryGuard) -> Option<Exposure<Arc<Timeline>>> {
    Some(match entry.managed.as_ref()?.state().exposure()? {
        Exposure::Card => Exposure::Card,
        Exposure::Stream(stream) => Exposure::Stream(Arc::clone(&stream.timeline)),
    })
}

impl LimitedRecord {
    pub fn add_stream(&mut self, timeline: &Arc<Timeline>) {
        self.streams.retain(|stream| stream.strong_count() > 0);
        self.streams.push(Arc::downgrade(timeline));
    }

    fn streams_in(
        &self,
        exposure: &Exposure<Arc<Timeline>>,
    ) -> impl Iterator<Item = Arc<Timeline>> {
        self.streams.iter().filter_map(Weak::upgrade).filter(|stream| exposure.includes(stream))
    }

    /// Adds the unfinished work within `exposure` to `into`.
    pub(super) fn work_in(&self, exposure: &Exposure<Arc<Timeline>>, into: &mut Points) {
        for stream in self.streams_in(exposure) {
            into.add(&stream.at(stream.last_work.load(Acquire)));
        }
    }

    /// A stream within `exposure` that foreign code may be adding work to.
    pub(super) fn lent_stream_in(
        &self,
        exposure: &Exposure<Arc<Timeline>>,
    ) -> Option<Arc<Timeline>> {
        self.streams_in(exposure).find(|stream| stream.loans.load(Acquire) > 0)
    }

    pub(super) fn expose(&mut self, entry: &EntryGuard, claim: Claim, to: Exposure<Arc<Timeline>>) {
        let exposed = Exposed { claim, to, memory: entry.to_string() };
        self.exposed.insert((entry.handle(), claim.id.0), exposed);
    }

    pub(super) fn withdraw(&mut self, memory: EntryHandle, claim: ClaimId) {
        self.exposed.remove(&(memory, claim.0));
    }

    /// Adds the buffers that work on `stream` would endanger to `buffers`, or says which view
    /// forbids that work.
    pub(super) fn admit(
        &self,
        stream: &Arc<Timeline>,
        buffers: &mut Vec<BufferName>,
    ) -> Result<(), String> {
        let endangered = self.exposed.iter().filter(|(_, exposed)| exposed.to.includes(stream));
        for (&(memory, _), Exposed { claim, to, memory: subject }) in endangered {
            if claim.holder.against(None) == Verdict::Revoke {
                buffers.push(BufferName::of(memory, claim));
                continue;
            }
            let (state, work) = match to {
                Exposure::Card => ("global", "any work"),
                Exposure::Stream(_) => ("attached to that stream", "any of that stream's work"),
            };
            return Err(format!(
                "{subject} is {state} and has {claim}. This card has no concurrentManagedAccess, so \
                 the host cannot touch such memory during {work}. Close that view first, or attach \
                 its memory with Attach.HOST."
            ));
        }
        Ok(())
    }
}
