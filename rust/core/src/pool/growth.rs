//! Gets more memory from the driver, within the budgets, and frees idle blocks to make room for it.

use super::Pool;
use super::block::PooledBlock;
use super::budget::{Budget, Charge, Shortfall};
use super::shortage::Taken;
use crate::backend::{Backend, MemoryKind};
use crate::base::{Bytes, ErrorKind, Result, error, refuse};
use crate::time::Query;

/// The least by which a request must shrink to have a better chance with the driver.
const DRIVER_GRAIN: u64 = 2 << 20;

/// Memory that is wanted from the driver.
#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    pub budget: Budget,
    /// The sizes that will do, the best first.
    pub sizes: &'a [Bytes],
    /// The kind, if it is for a block.
    pub kind: Option<MemoryKind>,
    pub retry_when_full: bool,
}

impl Pool {
    /// Has the driver `make` something that is no block, and takes `size` of a budget.
    pub fn allocate_within_budget<T>(
        &self,
        budget: Budget,
        size: Bytes,
        retry_when_full: bool,
        make: impl Fn(&dyn Backend) -> Result<T>,
    ) -> Taken<(T, Charge)> {
        let demand = Demand { budget, sizes: &[size], kind: None, retry_when_full };
        self.grow(demand, |backend, _| make(backend))
    }

    /// Has the driver `make` something of the first size that fits, giving idle blocks back if that
    /// is what it takes.
    pub(super) fn grow<T>(
        &self,
        demand: Demand<'_>,
        make: impl Fn(&dyn Backend, Bytes) -> Result<T>,
    ) -> Taken<(T, Charge)> {
        let Demand { budget, sizes, .. } = demand;
        let neighbours = self.budgets.neighbours(budget);
        let held = self.reserved(neighbours);
        let free = self.card_room_if_guarded(budget)?;
        let mut last = (Bytes(0), Shortfall { missing: 0, is_held: false, card_free: None });
        for &size in sizes {
            let shortfall = match self.budgets.charge(budget, size, free) {
                Err(shortfall) => shortfall,
                Ok(charge) => match self.card.call(|backend| make(backend, size)) {
                    Ok(made) => {
                        charge.confirm();
                        return Ok((made, charge));
                    }
                    Err(error) if error.kind() != ErrorKind::OutOfMemory => {
                        return Err(error.into());
                    }
                    Err(_) if self.evict(neighbours, 1, u64::MAX) || self.card_is_freeing() => {
                        return Err(self.until_freed(demand));
                    }
                    Err(_) if sizes.iter().any(|less| less.0 + DRIVER_GRAIN <= size.0) => continue,
                    Err(error) => return Err(error.into()),
                },
            };
            let from = if shortfall.card_free.is_some() { neighbours } else { &[budget] };
            if self.evict(from, shortfall.missing, shortfall.missing)
                || (shortfall.card_free.is_some() && self.card_is_freeing())
            {
                // Where that cannot be waited for, the exact size may still fit as things are.
                if self.may_wait_for_frees(demand) || sizes.last() == Some(&size) {
                    return Err(self.until_freed(demand));
                }
            }
            last = (size, shortfall);
        }
        // The reaper has freed something since the charge was tried.
        if self.reserved(neighbours) < held {
            return self.grow(demand, make);
        }
        Err(self.shortage(demand, last.0, &last.1))
    }

    /// A new block, if the budget and the driver have room for it as they are.
    pub(super) fn allocate_if_room(
        &self,
        kind: MemoryKind,
        size: Bytes,
    ) -> Result<Option<Box<PooledBlock>>> {
        let free = self.card_room_if_guarded(Budget::of(kind))?;
        let Ok(charge) = self.budgets.charge(Budget::of(kind), size, free) else { return Ok(None) };
        match self.card.call(|backend| backend.allocate(kind, size)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Ok(None),
            memory => {
                let memory = memory?;
                charge.confirm();
                Ok(Some(PooledBlock::new(memory, kind, charge)))
            }
        }
    }

    pub(super) fn pin_reserve(&self) -> Result<()> {
        let (reserve, limit) = (self.reserve, Bytes(self.budgets.account(Budget::Pinned).limit));
        if reserve.0 == 0 {
            return Ok(());
        }
        if reserve > limit {
            refuse!(
                Argument,
                "the pinned reserve of {reserve} is more than the pinned budget of {limit}, which \
                 it counts against. Lower pinnedReserve, or raise pinnedBudget."
            );
        }
        if !self.card.capabilities().can_map_host_memory {
            return Err(self.card.lacks("pinnedReserve", "canMapHostMemory", "Set no reserve."));
        }
        let block = self.allocate_if_room(MemoryKind::Mapped, reserve)?.ok_or_else(|| {
            error!(
                OutOfMemory,
                "the driver cannot pin a reserve of {reserve}: lower pinnedReserve."
            )
        })?;
        self.store.lock().idle.add_reserve(block);
        Ok(())
    }

    fn card_room_if_guarded(&self, budget: Budget) -> Result<Option<Bytes>> {
        let guarded = self.budgets.guards_card(budget);
        guarded.then(|| self.card.call(|backend| backend.free_device_memory())).transpose()
    }

    /// Whether the card will have more room once the reaper has run, thanks to any `Gpu`.
    fn card_is_freeing(&self) -> bool {
        self.card.reaper.has_memory_to_free()
    }

    pub(super) fn reserved(&self, budgets: &[Budget]) -> u64 {
        budgets.iter().map(|&budget| self.budgets.account(budget).reserved).sum()
    }

    /// Starts to free `wanted` bytes of idle blocks, if at least `needed` can come back.
    pub(super) fn evict(&self, from: &[Budget], needed: u64, wanted: u64) -> bool {
        self.sweep(usize::MAX, Query::Blocking);
        self.card.reaper.sweep();
        let mut store = self.store.lock();
        self.empty_lanes(&mut store);
        if from.contains(&Budget::Pinned) {
            store.share_staging();
        }
        let idle: u64 = from.iter().map(|&budget| store.idle.in_whole_blocks(budget)).sum();
        let draining: u64 = from.iter().map(|&budget| self.budgets.account(budget).draining).sum();
        let is_enough = idle + draining >= needed;
        if is_enough {
            store.evict(from, wanted.saturating_sub(draining));
        }
        is_enough
    }
}
