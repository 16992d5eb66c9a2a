//! How much of each budget is in use.

use super::Pool;
use super::budget::{Account, Budget};
use crate::base::Bytes;
use crate::time::Query;

/// The use of one budget, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// Allocations that are open, or closed with a view still open.
    pub allocations: u64,
    /// What those allocations asked for.
    pub requested: u64,
    /// What is held from the driver: those, rounded up, and the pool's blocks.
    pub reserved: u64,
    /// The pool's idle blocks, and the gaps in its slabs.
    pub cached: u64,
    /// The most that was ever reserved.
    pub peak: u64,
    /// The most that may be reserved.
    pub budget: u64,
}

/// The use of the pinned, the managed and the device budget, in that order.
pub type Stats = [Usage; 3];

impl Pool {
    /// Counts an allocation that is not one of the pool's blocks.
    pub fn count_allocation(&self, lane: usize, budget: Budget, size: Bytes) {
        self.lanes[lane].lock().count_allocation(budget, size);
    }

    /// Undoes [`count_allocation`](Self::count_allocation).
    pub fn count_release(&self, lane: usize, budget: Budget, size: Bytes) {
        self.lanes[lane].lock().count_release(budget, size);
    }

    pub fn usage(&self, budget: Budget) -> Usage {
        let store = self.store.lock();
        let idle = [&store.idle, &store.idle_staging];
        let cached = idle.iter().map(|it| it.in_whole_blocks(budget) + it.in_holes(budget)).sum();
        let Account { reserved, peak, limit, .. } = self.budgets.account(budget);
        let mut usage = Usage { reserved, cached, peak, budget: limit, ..Usage::default() };
        for cache in &self.lanes {
            let cache = cache.lock();
            usage.allocations += cache.allocations[budget as usize];
            usage.requested += cache.requested[budget as usize];
            usage.cached += cache.cached[budget as usize];
        }
        usage
    }

    pub fn stats(&self) -> Stats {
        self.sweep(usize::MAX, Query::Blocking);
        Budget::ALL.map(|budget| self.usage(budget))
    }
}
