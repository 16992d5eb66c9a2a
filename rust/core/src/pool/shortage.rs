//! Why a request has got no memory, which decides what is worth doing about it.

use super::Pool;
use super::budget::{Budget, Shortfall};
use super::growth::Demand;
use crate::backend::MemoryKind;
use crate::base::{Bytes, Error, error};
use crate::time::{Wait, WaitHandle};

/// Why the pool has given no memory.
pub(crate) enum NoRoom {
    /// There is none to be had, or the driver failed.
    Refused(Error),
    /// There may be room once this wait, for the driver to free some blocks, is over.
    UntilFreed(WaitHandle),
    /// The budget is spent, and the caller would rather try again than be refused.
    BudgetSpent(HeldBy),
}

/// What holds the bytes that a spent budget lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeldBy {
    /// Memory that is open, and may have been forgotten. Only then can a collection help.
    OpenMemory,
    /// Closed memory or staging, whose work will end by itself.
    Work,
    /// Idle blocks, which the driver frees once the card is idle.
    IdleBlocks,
}

impl From<Error> for NoRoom {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub(super) type Taken<T> = std::result::Result<T, NoRoom>;

impl Pool {
    /// Whoever has chosen a reserve does not want an allocation to wait for the whole card.
    pub(super) fn may_wait_for_frees(&self, demand: Demand<'_>) -> bool {
        self.reserve.0 == 0 || demand.budget != Budget::Pinned || demand.kind.is_none()
    }

    /// The answer to a demand that has room once the driver has freed some blocks.
    pub(super) fn until_freed(&self, demand: Demand<'_>) -> NoRoom {
        let wait = if self.may_wait_for_frees(demand) {
            Wait::for_frees(&self.card)
        } else if !self.card.reaper.is_card_busy() {
            Wait::for_frees_unless_busy(&self.card)
        } else if demand.retry_when_full {
            return NoRoom::BudgetSpent(HeldBy::IdleBlocks);
        } else {
            return NoRoom::Refused(error!(
                OutOfMemory,
                "cannot take {} of pinned memory: the reserve of {} has no room for it, and the \
                 driver frees the idle blocks beyond it only when the card is idle. Raise \
                 Gpu.builder().pinnedReserve, or wait with AllocationOptions.waitingUpTo.",
                demand.sizes[demand.sizes.len() - 1],
                self.reserve
            ));
        };
        wait.publish().map_or_else(NoRoom::Refused, NoRoom::UntilFreed)
    }

    /// The answer to a demand for `size` that giving idle blocks back would not meet.
    pub(super) fn shortage(&self, demand: Demand<'_>, size: Bytes, short: &Shortfall) -> NoRoom {
        let neighbours = self.budgets.neighbours(demand.budget);
        let from = if short.card_free.is_some() { neighbours } else { &[demand.budget] };
        let store = self.store.lock();
        let sum = |bytes: &dyn Fn(Budget) -> u64| from.iter().map(|&it| bytes(it)).sum::<u64>();
        let idle = sum(&|it| store.idle.in_whole_blocks(it) + self.budgets.account(it).draining);
        let staging = if from.contains(&Budget::Pinned) { store.staging_bytes } else { 0 };
        let in_flight = staging
            + sum(&|it| store.in_flight.bytes[it as usize] + self.budgets.account(it).closed);
        drop(store);

        let could_fit = size <= self.largest(demand) && short.is_held;
        if !demand.retry_when_full || !could_fit {
            return self.exhausted(demand.budget, size, short).into();
        }
        // Holes do not count, as they may be anywhere.
        let will_come = in_flight > 0 && idle + in_flight >= short.missing;
        NoRoom::BudgetSpent(if will_come { HeldBy::Work } else { HeldBy::OpenMemory })
    }

    /// The most that a demand could get if all memory were closed.
    fn largest(&self, demand: Demand<'_>) -> Bytes {
        let reserve = if demand.budget == Budget::Pinned { self.reserve } else { Bytes(0) };
        let beyond = Bytes(self.budgets.account(demand.budget).limit - reserve.0);
        if demand.kind == Some(MemoryKind::Mapped) { beyond.max(reserve) } else { beyond }
    }

    fn exhausted(&self, budget: Budget, size: Bytes, shortfall: &Shortfall) -> Error {
        let Some(free) = shortfall.card_free else { return self.over_budget(budget, size) };
        error!(
            OutOfMemory,
            "cannot take {size} of {} memory: the card has only {free} free beside the managed \
             memory already given out, and oversubscribing it can stall the card. Close other \
             memory, or choose Gpu.builder().allowOversubscription(true).",
            budget.name()
        )
    }

    pub(super) fn over_budget(&self, budget: Budget, size: Bytes) -> Error {
        let (name, usage) = (budget.name(), self.usage(budget));
        let holes = Bytes(self.store.lock().idle.in_holes(budget));
        let slabs = match (budget, self.reserve.0, holes.0) {
            (Budget::Pinned, 1.., _) => format!(
                " The reserve takes {} of the budget, serves only mapped memory that is not \
                 write-combined, and like any slab needs a gap of the size: {holes} are free in all.",
                self.reserve
            ),
            (_, _, 1..) => format!(" Another {holes} lie in gaps between open allocations."),
            _ => String::new(),
        };
        error!(
            OutOfMemory,
            "cannot take {size} of {name} memory: the {name} budget is {}, of which {} are held by \
             {} open allocation(s), and by closed ones whose GPU work is still in flight.{slabs} \
             Close some, wait with AllocationOptions.waitingUpTo, or raise \
             Gpu.builder().{name}Budget.",
            Bytes(usage.budget),
            Bytes(usage.reserved.saturating_sub(usage.cached)),
            usage.allocations,
        )
    }
}
