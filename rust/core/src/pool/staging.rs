//! Memory for the pieces of transfers. It belongs to the `Gpu`, and all of its streams' pieces are
//! carved from the same blocks. Finding it never waits: making room would mean waiting for other
//! streams' copies, or for a free, which waits for the whole card.

use std::sync::Arc;

use super::Pool;
use super::block::PooledBlock;
use super::budget::Budget;
use super::classes::rounded;
use super::idle::Reach;
use super::reuse::FEW_STREAMS;
use super::shortage::{HeldBy, NoRoom, Taken};
use super::store::Store;
use crate::backend::{Block, MemoryKind::Mapped};
use crate::base::sync::MutexGuard;
use crate::base::sync::atomic::{AtomicU64, Ordering::Relaxed};
use crate::base::{ByteRange, Bytes, DeviceAddress, HostAddress, Result, error};
use crate::time::{Freeing, Points, Query};

/// Staging takes at most the pinned budget divided by this.
const BUDGET_SHARE: u64 = 4;

/// A transfer is refused if open memory leaves less than this, or than its piece.
const LEAST_ROOM: u64 = 256;

/// Smaller pinned pieces, unless they are what was asked for, are slower than pageable ones.
const LEAST_PINNED: Bytes = Bytes(64 << 10);

const MOST_PAGEABLE: Bytes = Bytes(1 << 20);

const ANY: Reach = Reach { holes: true, to_carve: Bytes(u64::MAX), whole: Bytes(u64::MAX) };

/// Which pieces share blocks. A piece keeps all of its block from the user's allocations.
#[derive(Clone, Copy)]
struct Sharing {
    largest_piece: Bytes,
    largest_block: Bytes,
}

const FREE_SHARING: Sharing =
    Sharing { largest_piece: Bytes(4 << 20), largest_block: Bytes(4 << 20) };

/// For a budget that the user has set, and may mean to fill.
const TIGHT_SHARING: Sharing =
    Sharing { largest_piece: Bytes(4 << 10), largest_block: Bytes(32 << 10) };

impl Sharing {
    fn of(store: &Store) -> Self {
        if store.sizing.may_carve() { FREE_SHARING } else { TIGHT_SHARING }
    }

    /// The largest block for a piece of this size.
    fn block_for(self, piece: Bytes) -> Bytes {
        if piece <= self.largest_piece { self.largest_block } else { rounded(piece) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct StagingRequest {
    pub piece: Bytes,
    pub slots: usize,
    /// Whether this is an upload that waits for nothing if it gets all of those slots.
    pub returns_at_once: bool,
    pub retry_when_full: bool,
    /// Tells which addresses the driver still has registered.
    pub is_pinned: fn(ByteRange) -> bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub host: HostAddress,
    pub device: DeviceAddress,
    pub is_pageable: bool,
}

#[derive(Default)]
pub(crate) struct Staging {
    pub piece: Bytes,
    /// At least one, each with room for a piece.
    pub slots: Vec<Slot>,
    #[expect(clippy::vec_box, reason = "a block moves to and from the store in its box")]
    pinned: Vec<Box<PooledBlock>>,
    pageable: Vec<Box<dyn Block>>,
    spill: Option<Spill>,
}

/// Counts pageable memory that holds a queued upload, until this is dropped.
struct Spill {
    total: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for Spill {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

impl Staging {
    /// Whether its pageable memory holds an upload that is queued without a wait for the stream.
    pub fn is_spilled(&self) -> bool {
        self.spill.is_some()
    }

    /// Whether its pieces are queued only once the stream has come to them. A copy from or to
    /// pageable memory may block until then.
    pub fn needs_stream_to_arrive(&self) -> bool {
        !self.pageable.is_empty() && !self.is_spilled()
    }

    fn add_slot(&mut self, block: &dyn Block, is_pageable: bool) -> Result<()> {
        let host = block.host_address().ok_or_else(|| error!(Driver, "staging is not mapped."))?;
        self.slots.push(Slot { host, device: block.device_address(), is_pageable });
        Ok(())
    }
}

impl Pool {
    /// Room for the pieces that are asked for, or failing that for fewer or smaller ones.
    pub fn take_staging(&self, request: StagingRequest) -> Taken<Staging> {
        let mut staging = Staging { piece: request.piece, ..Staging::default() };
        match self.fill_staging(&mut staging, request) {
            Ok(()) => Ok(staging),
            Err(no_room) => {
                self.give_staging_back(staging, Points::default());
                Err(no_room)
            }
        }
    }

    /// Takes staging back. It is reused only once `work` is done.
    pub fn give_staging_back(&self, staging: Staging, work: Points) {
        for block in staging.pinned {
            self.give_back_uncounted(block, work.clone());
        }
        if !staging.pageable.is_empty() && !work.is_empty() {
            self.card.reaper.dispose(work, Freeing::Quick, (staging.pageable, staging.spill));
        }
    }

    fn fill_staging(&self, staging: &mut Staging, request: StagingRequest) -> Taken<()> {
        let StagingRequest { piece, slots, .. } = request;
        self.add_pinned(staging, slots, u64::MAX)?;
        if staging.slots.len() == slots {
            return Ok(());
        }
        let usage = self.usage(Budget::Pinned);
        if staging.slots.is_empty()
            && usage.budget.saturating_sub(usage.requested) < piece.0.min(LEAST_ROOM)
        {
            return Err(match request.retry_when_full {
                true => NoRoom::BudgetSpent(HeldBy::OpenMemory),
                false => self.over_budget(Budget::Pinned, piece).into(),
            });
        }
        if request.returns_at_once {
            // As much may be spilled as the budget could have pinned.
            let room = (usage.budget + usage.cached).saturating_sub(usage.reserved);
            let bytes = piece.0 * (slots - staging.slots.len()) as u64;
            staging.spill = self.spill(bytes, room).or_else(|| {
                self.card.reaper.sweep();
                self.spill(bytes, room)
            });
            if staging.is_spilled() {
                return Ok(self.add_pageable(staging, slots, request.is_pinned)?);
            }
        }
        // New blocks leave half of what the budget has left to the user's own allocations.
        let most_new = usage.budget.saturating_sub(usage.reserved) / 4;
        // Two slots of half the size are faster than one.
        while staging.slots.len() < 2 && staging.piece > LEAST_PINNED {
            staging.slots.clear();
            staging.pinned.drain(..).for_each(|it| self.give_back_uncounted(it, Points::default()));
            staging.piece = Bytes(staging.piece.0.next_power_of_two() / 2);
            self.add_pinned(staging, 2, most_new)?;
        }
        if staging.slots.is_empty() {
            staging.piece = piece.min(MOST_PAGEABLE);
            self.add_pageable(staging, 1, request.is_pinned)?;
        }
        Ok(())
    }

    fn spill(&self, bytes: u64, room: u64) -> Option<Spill> {
        let total = self.spilled.fetch_add(bytes, Relaxed) + bytes;
        Some(Spill { total: Arc::clone(&self.spilled), bytes }).filter(|_| total <= room)
    }

    /// Adds pinned slots until there are `slots`, or no more can be had.
    fn add_pinned(&self, staging: &mut Staging, slots: usize, most_new: u64) -> Result<()> {
        while staging.slots.len() < slots
            && let Some(block) = self.take_piece(staging.piece, most_new)?
        {
            let added = staging.add_slot(&*block.memory, false);
            staging.pinned.push(block);
            added?;
        }
        Ok(())
    }

    fn take_piece(&self, size: Bytes, most_new: u64) -> Result<Option<Box<PooledBlock>>> {
        let mut store = self.store.lock();
        let most = Sharing::of(&store).block_for(size);
        let reach = Reach { holes: true, to_carve: most, whole: most };
        store.retire_next();
        if let Some(piece) = store.idle_staging.take(Mapped, size, reach)? {
            return Ok(Some(piece));
        }
        MutexGuard::unlocked(&mut store, || self.sweep(FEW_STREAMS, Query::Blocking));
        if let Some(piece) = store.idle_staging.take(Mapped, size, reach)? {
            return Ok(Some(piece));
        }
        let Some(mut block) = self.block_for_staging(&mut store, size, most_new)? else {
            return Ok(None);
        };
        block.is_staging = true;
        store.staging_bytes += block.capacity().0;
        Ok(Some(if store.is_closed() {
            block
        } else {
            store.idle_staging.cut(block, size, ANY)?
        }))
    }

    /// Another block with room for `size`, within staging's share of the budget.
    fn block_for_staging(
        &self,
        store: &mut MutexGuard<'_, Store>,
        size: Bytes,
        most_new: u64,
    ) -> Result<Option<Box<PooledBlock>>> {
        let share = self.budgets.account(Budget::Pinned).limit / BUDGET_SHARE;
        if share - store.staging_bytes < size.0 {
            store.share_staging();
        }
        let room = Bytes(share - store.staging_bytes);
        if room < size {
            return Ok(None);
        }
        // A shared block is as large as all that are in use, so that they come seldom.
        let in_use =
            Bytes(store.staging_bytes - store.idle_staging.in_whole_blocks(Budget::Pinned));
        let doubled = rounded(size.max(in_use.min(Sharing::of(store).block_for(size))));
        let wanted = if doubled <= room { doubled } else { size.max(Bytes(1 << room.0.ilog2())) };
        self.empty_lanes(store);
        if let Some(block) = store.take_for_staging(wanted, wanted, self.reserve.0 > 0)? {
            return Ok(Some(block));
        }
        for new in [wanted, size].into_iter().filter(|new| new.0 <= most_new) {
            if store.staging_bytes + new.0 <= share {
                // Counted meanwhile, so that other threads do not take the same room.
                store.staging_bytes += new.0;
                let block = MutexGuard::unlocked(store, || self.allocate_if_room(Mapped, new));
                store.staging_bytes -= new.0;
                if let Some(block) = block? {
                    return Ok(Some(block));
                }
            }
        }
        store.share_staging();
        let room = Bytes(share - store.staging_bytes);
        store.take_for_staging(size, room, true)
    }

    /// Adds pageable slots until there are `slots`. They lie outside the addresses that the driver
    /// still has registered. There it would copy the old pages, which were freed.
    fn add_pageable(
        &self,
        staging: &mut Staging,
        slots: usize,
        is_pinned: fn(ByteRange) -> bool,
    ) -> Result<()> {
        let mut unfit = Vec::new();
        while staging.slots.len() < slots {
            let block = self.card.call(|backend| backend.allocate_pageable(staging.piece))?;
            if is_pinned(ByteRange::at(block.device_address().0, staging.piece)) {
                unfit.push(block);
            } else {
                staging.add_slot(&*block, true)?;
                staging.pageable.push(block);
            }
        }
        Ok(())
    }
}
