//! The attach state of one managed allocation, and what of it is worth prefetching.

use std::sync::Arc;

use rangemap::RangeSet;

use super::entry::{ENTRIES, EntryGuard, EntryHandle};
use super::reservation::Ticket;
use super::stream::{Stream, StreamHandle};
use crate::base::{ByteRange, Bytes, Result, error};
use crate::rules::{Attachment, Visibility};
use crate::time::Point;

/// A smaller range crosses sooner by page faults.
const LEAST_PREFETCHED: Bytes = Bytes(64 << 10);

#[derive(Clone)]
pub(crate) struct Managed {
    state: Attachment<Arc<Stream>>,
    /// Whether the memory becomes global, and not the host's, when its stream is closed.
    pub allocated_global: bool,
    /// The last attach given to the driver, which can lag behind `state`. Memory that became global
    /// by being allocated or by its stream's closing is attached only just before the GPU next uses
    /// it: on a limited card, neither of those calls may disturb a view by giving the card work.
    pub driver_visibility: Visibility,
    /// Whether the GPU may see the block once the work queued, or being queued, has run.
    pub may_be_visible: bool,
    pub last_attach: Option<Point>,
    /// What the host has opened for writing since the GPU last had it. `None` on a limited card, and
    /// once the user has given a hint of their own.
    pub to_prefetch: Option<RangeSet<u64>>,
}

impl Managed {
    /// A full card's driver has a block as global until it is told otherwise. It is not told so
    /// needlessly: after any attach, driver 580 takes some 4 µs for each event of the process.
    pub fn new(global: bool, is_limited: bool, is_attached: bool) -> Self {
        let state = if global { Attachment::Global } else { Attachment::Host };
        Self {
            state,
            allocated_global: global,
            driver_visibility: if is_limited || is_attached {
                Visibility::Host
            } else {
                Visibility::Global
            },
            may_be_visible: false,
            last_attach: None,
            to_prefetch: (!is_limited).then(RangeSet::new),
        }
    }

    pub fn state(&self) -> &Attachment<Arc<Stream>> {
        &self.state
    }

    #[inline]
    pub fn needs_nothing_queued(&self) -> bool {
        matches!(self.state, Attachment::Global)
            && self.driver_visibility == Visibility::Global
            && self.to_prefetch.as_ref().is_none_or(RangeSet::is_empty)
    }

    #[inline]
    pub fn note_host_write(&mut self, range: ByteRange) {
        if let Some(written) =
            self.to_prefetch.as_mut().filter(|_| range.size() >= LEAST_PREFETCHED)
        {
            written.insert(range.into());
        }
    }

    /// The parts of `used` to prefetch now. All of it then counts as the GPU's.
    pub fn take_to_prefetch(&mut self, used: ByteRange) -> Vec<ByteRange> {
        let Some(written) = &mut self.to_prefetch else { return Vec::new() };
        let parts =
            written.overlapping(used.start..used.end).map(|it| used.within(it.clone().into()));
        let mut parts: Vec<_> = parts.collect();
        parts.iter().for_each(|&part| written.remove(part.into()));
        parts.retain(|part| part.size() >= LEAST_PREFETCHED);
        parts
    }

    pub fn stream(&self) -> Option<&Arc<Stream>> {
        match &self.state {
            Attachment::Stream(stream) => Some(stream),
            _ => None,
        }
    }

    /// Changes the state, and each stream's list of its attached memory with it.
    pub fn set_state(&mut self, memory: EntryHandle, state: Attachment<Arc<Stream>>) {
        if let Some(old) = self.stream() {
            old.attached.lock().remove(&memory);
        }
        self.state = state;
        if let Some(new) = self.stream() {
            new.attached.lock().insert(memory);
        }
    }

    /// Ends the state, and returns whether the GPU may go on seeing the block.
    pub fn forget(mut self, memory: EntryHandle) -> bool {
        self.set_state(memory, Attachment::Host);
        self.may_be_visible
    }

    /// Where the memory is attached, as a phrase.
    pub fn attached_to(&self) -> String {
        match &self.state {
            Attachment::Host => "the host".to_owned(),
            Attachment::Global => "every stream (GLOBAL)".to_owned(),
            Attachment::Stream(stream) if stream.timeline.is_closed() => {
                format!("the closed {} until its views are closed", stream.timeline)
            }
            Attachment::Stream(stream) => stream.timeline.to_string(),
        }
    }
}

/// An attach that the driver has yet to take. It can still fail, so the state has not changed, and
/// the memory is reserved until this is dropped.
pub(super) struct PendingAttach {
    memory: EntryHandle,
    to: Visibility,
}

impl PendingAttach {
    pub fn begin(entry: &mut EntryGuard, to: Visibility) -> Self {
        entry.reserved_by = Ticket::unheld();
        if let Some(managed) = &mut entry.managed {
            managed.may_be_visible |= to != Visibility::Host;
        }
        Self { memory: entry.handle(), to }
    }

    /// Changes the state. The caller still has the turn of `stream`.
    pub fn complete(self, stream: &Arc<Stream>, point: &Point) {
        let Some(mut entry) = ENTRIES.lock(self.memory) else { return };
        if let Some(managed) = &mut entry.managed {
            managed.set_state(self.memory, Attachment::after(self.to, stream));
            managed.driver_visibility = self.to;
            managed.may_be_visible = self.to != Visibility::Host;
            managed.last_attach = Some(point.clone());
        }
    }
}

impl Drop for PendingAttach {
    fn drop(&mut self) {
        if let Some(mut entry) = ENTRIES.lock(self.memory) {
            entry.reserved_by = Ticket::none();
        }
    }
}

/// The last attach accepted.
pub struct AttachStatus {
    /// Whom it was to.
    pub visibility: Visibility,
    /// Which stream, if it was to a stream.
    pub stream: Option<StreamHandle>,
    /// Whether its stream has yet to reach it.
    pub pending: bool,
}

impl EntryHandle {
    /// The attach state of managed memory.
    pub fn attach_status(self) -> Result<AttachStatus> {
        let managed = self.lock()?.managed.clone();
        let managed =
            managed.ok_or_else(|| error!(Argument, "only managed memory is attached."))?;
        Ok(AttachStatus {
            visibility: managed.state.visibility(),
            stream: managed.stream().map(|stream| stream.handle),
            pending: managed.last_attach.is_some_and(|attach| attach.is_running()),
        })
    }
}
