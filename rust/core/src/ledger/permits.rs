//! *Permits* let threads make [brief accesses](super::brief) to one allocation without meeting at its
//! entry. Each lane has one, for the last allocation that it found free of claims and work.
//!
//! A permit is used with its lane locked. So to end one is also to wait for an access under it.

use std::sync::Arc;

use super::entry::EntryHandle;
use crate::base::sync::Mutex;
use crate::base::{HostAddress, LANES, Padded, lanes};
use crate::rules::Touch;
use crate::time::Card;

static PERMITS: [Padded<Mutex<Option<Permit>>>; LANES] =
    [const { Padded(Mutex::new(None)) }; LANES];

/// Leave to access all of an allocation, until its entry is next locked.
pub(super) struct Permit {
    pub memory: EntryHandle,
    pub start: HostAddress,
    pub touch: Touch,
    pub card: Arc<Card>,
}

impl Permit {
    /// Gives `act` the allocation's first byte, if this thread's lane has a permit that takes in
    /// `touch`. That cannot end meanwhile.
    #[inline]
    pub fn with(memory: EntryHandle, touch: Touch, act: impl FnOnce(HostAddress)) -> bool {
        let held = PERMITS[lanes::current()].lock();
        let allows =
            |it: &&Self| it.memory == memory && it.touch.subsumes(touch) && !it.card.is_lost();
        held.as_ref().filter(allows).map(|permit| act(permit.start)).is_some()
    }
}

/// A bit for each lane that an entry has given a permit, and that may still have it.
#[derive(Default)]
pub(super) struct Permits(u32);

const _: () = assert!(LANES <= u32::BITS as usize);

impl Permits {
    /// Gives this thread's lane a permit, and returns the one that it had.
    pub fn grant(&mut self, permit: Permit) -> Option<Permit> {
        let lane = lanes::current();
        self.0 |= 1 << lane;
        PERMITS[lane].lock().replace(permit)
    }

    #[inline(always)]
    pub fn end(&mut self, memory: EntryHandle) {
        if self.0 != 0 {
            end_in(std::mem::take(&mut self.0), memory);
        }
    }
}

#[cold]
fn end_in(lanes: u32, memory: EntryHandle) {
    for lane in (0..LANES).filter(|lane| lanes >> lane & 1 == 1) {
        PERMITS[lane].lock().take_if(|permit| permit.memory == memory);
    }
}
