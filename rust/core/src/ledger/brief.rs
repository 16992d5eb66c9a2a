//! *Brief* accesses: the host copies a few bytes while the ledger's own locks guard them. No buffer
//! is handed out, so there is no claim to enter or to end.
//!
//! An access holds its entry's lock or a [`Permit`], either of which keeps out whatever would change
//! the entry. It also locks the *stripes* of addresses that it covers, which keeps out other brief
//! accesses to the same bytes. So threads that fill their own rows of one allocation share no lock.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::entry::ENTRIES;
use super::host::work_before;
use super::permits::Permit;
use super::region::Region;
use super::uses::Uses;
use crate::base::sync::Mutex;
use crate::base::{HostAddress, Padded, Result};
use crate::rules::{Access, Intent, Place, Touch};
use crate::time::{Polling, Wait};

/// The most bytes in a brief access. Beside a longer copy, a view costs little.
pub const LARGEST_BRIEF_ACCESS: usize = 8 << 10;

const STRIPE_BYTES: u64 = 2 << 10;

/// Addresses take the stripes in turn. The model checker has few, so that accesses share them.
const STRIPES: usize = if cfg!(feature = "shuttle") { 2 } else { 128 };

static STRIPE_LOCKS: [Padded<Mutex<()>>; STRIPES] = [const { Padded(Mutex::new(())) }; STRIPES];

enum Attempt {
    Done,
    After(Wait),
    NeedsView,
}

impl Region {
    /// Has `copy` access these bytes, if nothing is in the way but work that ends while this polls.
    /// Otherwise it returns false, and a view must wait, revoke or refuse. `copy` must not block,
    /// and one that writes must write every byte.
    #[inline]
    pub fn access_briefly(
        self,
        access: Access,
        polling: Polling,
        mut copy: impl FnMut(HostAddress),
    ) -> Result<bool> {
        if self.size.0 == 0 || self.size.0 > LARGEST_BRIEF_ACCESS as u64 {
            return Ok(false);
        }
        let touch = Touch { range: self.range(), access };
        if Permit::with(self.memory, touch, |start| self.copy_in(start, &mut copy)) {
            return Ok(true);
        }
        let mut attempt = self.try_access(touch, &mut copy);
        if let Attempt::After(wait) = &mut attempt
            && wait.poll(polling)?
        {
            attempt = self.try_access(touch, &mut copy);
        }
        Ok(matches!(attempt, Attempt::Done))
    }

    fn try_access(self, touch: Touch, copy: &mut dyn FnMut(HostAddress)) -> Attempt {
        let Some(mut entry) = ENTRIES.lock_beside_permits(self.memory) else {
            return Attempt::NeedsView;
        };
        // Registered memory may be a file, whose pages can be slow to come or be gone.
        let Some(start) = entry.host_address().filter(|_| entry.is_private()) else {
            return Attempt::NeedsView;
        };
        let reads = touch.access == Access::Read;
        if entry.closed
            || (reads && entry.must_fetch(touch.range, Intent::Read))
            || !entry.is_plain_to_host(touch.range)
            || entry.conflicting_guards(touch).next().is_some()
            || entry.buffers_over(touch.range).next().is_some()
        {
            return Attempt::NeedsView;
        }
        let work = work_before(&entry, touch, None);
        if !work.is_empty() {
            return Attempt::After(Wait::for_work(&entry.gpu().card, work));
        }
        self.copy_in(start, copy);
        let all = Touch { range: entry.whole().range, ..touch };
        let is_idle = |uses: &Uses| uses.are_few() && !uses.any_conflicts_with(all);
        if let Some(mirror) = entry.mirror_mut().filter(|_| !reads) {
            mirror.freshness.note_written(Place::Host, touch.range);
        }
        if entry.claims.is_empty()
            && entry.uses.as_deref().is_none_or(is_idle)
            && entry.mirror().is_none_or(|mirror| mirror.is_left_alone_by(all))
        {
            let card = Arc::clone(&entry.gpu().card);
            let earlier =
                entry.permits.grant(Permit { memory: self.memory, start, touch: all, card });
            // That may be the last reference to another card.
            drop((entry, earlier));
        }
        Attempt::Done
    }

    #[inline]
    fn copy_in(self, allocation: HostAddress, copy: &mut dyn FnMut(HostAddress)) {
        let first = allocation.0 + self.offset;
        let last = first + self.size.0 - 1;
        with_stripes(first / STRIPE_BYTES..=last / STRIPE_BYTES, || copy(HostAddress(first)));
    }
}

/// Locks in the order of `STRIPE_LOCKS`, also where the stripes wrap round its end.
#[inline]
fn with_stripes(stripes: RangeInclusive<u64>, act: impl FnOnce()) {
    const MOST: usize = LARGEST_BRIEF_ACCESS / STRIPE_BYTES as usize + 1;
    let first = *stripes.start() as usize % STRIPES;
    let end = first + stripes.count().min(STRIPES);
    let places = (0..end.saturating_sub(STRIPES)).chain(first..end.min(STRIPES));
    let mut held = [const { None }; MOST];
    held.iter_mut().zip(places).for_each(|(guard, at)| *guard = Some(STRIPE_LOCKS[at].lock()));
    act();
}
