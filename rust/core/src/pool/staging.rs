//! Memory for the pieces of a transfer. Finding it never waits: making room in the budget would
//! mean waiting for other streams' copies, or for a free, which waits for the whole card.

use super::block::PooledBlock;
use super::budget::Budget;
use super::{NoRoom, Pool};
use crate::backend::{Block, MemoryKind};
use crate::base::{ByteRange, Bytes, DeviceAddress, ErrorKind, HostAddress, Result, error, lanes};
use crate::time::{Freeing, Points};

/// Pieces are a multiple of this, which keeps every element whole and aligned.
const GRAIN: u64 = 256;

/// Smaller pinned pieces, unless they are what was asked for, are slower than pageable ones.
const LEAST_PINNED: Bytes = Bytes(64 << 10);

/// Staging takes an idle block only if that is at most the budget divided by this.
const BUDGET_SHARE: u64 = 4;

const MOST_PAGEABLE: Bytes = Bytes(1 << 20);

#[derive(Default)]
pub(crate) struct Staging {
    pub piece: Bytes,
    /// At least one, each with room for a piece.
    pub slots: Vec<(HostAddress, DeviceAddress)>,
    #[expect(clippy::vec_box, reason = "a block moves to and from the free lists in its box")]
    pinned: Vec<Box<PooledBlock>>,
    pageable: Option<Box<dyn Block>>,
}

impl Staging {
    pub fn is_pageable(&self) -> bool {
        self.pageable.is_some()
    }

    fn add_slots(&mut self, block: &dyn Block, count: u64) -> Result<()> {
        let host = block.host_address().ok_or_else(|| error!(Driver, "staging is not mapped."))?;
        let offsets = (0..count).map(|slot| slot * self.piece.0);
        self.slots.extend(
            offsets.map(|at| (HostAddress(host.0 + at), block.device_address().offset(at))),
        );
        Ok(())
    }

    fn add_pinned(&mut self, block: Box<PooledBlock>, slots: u64) -> Result<()> {
        let added = self.add_slots(&*block.memory, slots);
        self.pinned.push(block);
        added
    }
}

impl Pool {
    /// Room for `slots` pieces of this size, or failing that for fewer or smaller ones.
    /// `is_pinned` tells which addresses the driver still has registered.
    pub fn take_staging(
        &self,
        piece: Bytes,
        slots: usize,
        retry_when_full: bool,
        is_pinned: fn(ByteRange) -> bool,
    ) -> super::Taken<Staging> {
        let mut staging = Staging { piece, ..Staging::default() };
        if let Err(error) = self.add_pinned_staging(&mut staging, slots) {
            self.give_staging_back(staging, Points::default());
            return Err(error.into());
        }
        if staging.slots.is_empty() {
            let usage = self.usage(Budget::Pinned);
            if usage.budget.saturating_sub(usage.requested) < piece.0.min(GRAIN) {
                let refusal = || self.over_budget(Budget::Pinned, piece).into();
                return Err(if retry_when_full { NoRoom::BudgetSpent } else { refusal() });
            }
            staging.piece = piece.min(MOST_PAGEABLE);
            let block = self.allocate_pageable(staging.piece, is_pinned)?;
            staging.add_slots(&*block, 1)?;
            staging.pageable = Some(block);
        }
        Ok(staging)
    }

    /// Takes staging back. It is reused only once `work` is done.
    pub fn give_staging_back(&self, staging: Staging, work: Points) {
        for block in staging.pinned {
            self.give_back_uncounted(block, work.clone());
        }
        if let Some(block) = staging.pageable.filter(|_| !work.is_empty()) {
            self.card.reaper.dispose(work, Freeing::Quick, block);
        }
    }

    fn add_pinned_staging(&self, staging: &mut Staging, slots: usize) -> Result<()> {
        let wanted = staging.piece;
        while staging.slots.len() < slots
            && let Some(block) = self.take_without_waiting(wanted)?
        {
            staging.add_pinned(block, 1)?;
        }
        if !staging.slots.is_empty() {
            return Ok(());
        }
        // Half of what is left, so that the user's own allocations still find some.
        let account = self.budgets.account(Budget::Pinned);
        let room = ((account.limit - account.reserved) / 2).min(wanted.0 / 2);
        let fresh = Bytes(room.checked_ilog2().map_or(0, |bit| 1 << bit));
        let least = LEAST_PINNED.min(wanted);
        let most = Bytes(account.limit / BUDGET_SHARE);
        let cached = |free_list: &super::FreeListLock| {
            free_list.lock().take_nearest(MemoryKind::Mapped, wanted, fresh.max(least)..=most)
        };
        let block = match self.free_lists.iter().find_map(cached) {
            None if fresh >= least => self.take_without_waiting(fresh)?,
            cached => cached,
        };
        let Some(block) = block else { return Ok(()) };
        let capacity = block.capacity().0;
        if capacity < wanted.0 {
            staging.piece = Bytes((capacity / 2 / GRAIN).max(1) * GRAIN);
        }
        // A slot that is all of a small transfer need not be a multiple of anything.
        staging.add_pinned(block, (capacity / staging.piece.0).min(slots.max(1) as u64))
    }

    /// An idle block, or a new one if the budget and the driver have room for it as they are.
    fn take_without_waiting(&self, size: Bytes) -> Result<Option<Box<PooledBlock>>> {
        let kind = MemoryKind::Mapped;
        let own = self.free_lists[lanes::current()].lock().take(kind, size);
        if let Some(block) = own.or_else(|| self.find_idle(kind, size)) {
            return Ok(Some(block));
        }
        let rounded = super::classes::class_of(size).1;
        let Ok(charge) = self.budgets.charge(Budget::Pinned, rounded, None) else {
            return Ok(None);
        };
        match self.card.call(|backend| backend.allocate(kind, rounded)) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => Ok(None),
            block => {
                let block = block?;
                charge.confirm();
                Ok(Some(PooledBlock::new(block, kind, charge)))
            }
        }
    }

    /// Allocates outside the addresses that the driver still has registered. There it would copy
    /// the old pages, which were freed.
    fn allocate_pageable(
        &self,
        size: Bytes,
        is_pinned: fn(ByteRange) -> bool,
    ) -> Result<Box<dyn Block>> {
        let mut unfit = Vec::new();
        loop {
            let block = self.card.call(|backend| backend.allocate_pageable(size))?;
            if !is_pinned(ByteRange::at(block.device_address().0, size)) {
                return Ok(block);
            }
            unfit.push(block);
        }
    }
}
