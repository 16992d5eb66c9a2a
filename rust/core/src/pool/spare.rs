//! What the ledger asks of the pool when it shares the card out among mirrored memory's device copies.

use super::Pool;
use super::block::PooledBlock;
use super::budget::Budget;
use super::shortage::Taken;
use crate::backend::MemoryKind;
use crate::base::{Bytes, Result, lanes};
use crate::time::{Point, Points};

/// The room on the card that no open allocation holds.
pub(crate) struct Spare {
    /// What the driver can give, and what is idle.
    pub now: u64,
    /// What is closed, with work in flight.
    pub after_work: u64,
    /// What the budget could give if no device memory were held.
    pub most: u64,
}

impl Pool {
    /// The room for memory of `budget`, if `left_free` of the card is not to be used.
    pub fn spare(&self, budget: Budget, left_free: u64) -> Result<Spare> {
        let mut store = self.store.lock();
        self.empty_lanes(&mut store);
        let (account, device) =
            (self.budgets.account(budget), self.budgets.account(Budget::Device));
        let idle = store.idle.in_whole_blocks(Budget::Device) + device.draining;
        let after_work = store.in_flight.bytes[Budget::Device as usize] + device.closed;
        drop(store);
        let unused = account.limit - account.reserved;
        let free =
            if unused > 0 { self.card.call(|backend| backend.free_device_memory())?.0 } else { 0 };
        let most = if budget == Budget::Device { account.limit } else { unused };
        Ok(Spare { now: unused.min(free.saturating_sub(left_free)) + idle, after_work, most })
    }

    /// An idle block that is not counted as an allocation, if there is one.
    pub fn take_idle(&self, kind: MemoryKind, size: Bytes) -> Option<Box<PooledBlock>> {
        self.reuses.then(|| self.find(lanes::current(), kind, size).ok()).flatten().flatten()
    }

    /// Like [`take_uncounted`](Self::take_uncounted), but it says what holds a spent budget. If it
    /// `is_exact`, the block has just that size.
    pub fn take_for_device_copy(&self, size: Bytes, is_exact: bool) -> Taken<Box<PooledBlock>> {
        if !is_exact {
            return self.find_or_allocate(lanes::current(), MemoryKind::Device, size, true);
        }
        let block = self.allocate_one_of(MemoryKind::Device, &[size], true)?;
        Ok(self.store.lock().take_new(block, size)?)
    }

    /// All that the closed blocks of a budget wait for.
    pub fn work_on_closed(&self, budget: Budget) -> Points {
        let mut work = Points::default();
        self.store.lock().in_flight.of(budget).for_each(|(block, _)| work.add_all(&block.work));
        work
    }

    /// For each stream, the first of that work.
    pub fn next_work_on_closed(&self, budget: Budget) -> Vec<Point> {
        let mut next: Vec<_> =
            self.store.lock().in_flight.of(budget).map(|it| it.1.clone()).collect();
        next.dedup_by_key(|point| point.timeline.id);
        next
    }
}
