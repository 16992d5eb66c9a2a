//! What the lanes share: all blocks that are neither handed out nor in a lane's cache. Nothing here
//! calls the driver.

use std::mem::take;
use std::sync::Arc;

use super::block::{PooledBlock, Returned};
use super::budget::Budget;
use super::classes::Class;
use super::idle::{Idle, Reach};
use super::in_flight::InFlight;
use super::sizing::Sizing;
use crate::backend::MemoryKind;
use crate::base::{Bytes, Result};
use crate::time::{Card, Freeing, Point, Points};

/// After this many seconds idle, a block goes back to the driver.
const LONGEST_IDLE: u64 = 10;

/// The alignment of a part, which is that of the driver's own small allocations.
const GRAIN: u64 = 512;

/// Every size class is a multiple of this, so a piece takes no more than a block for it would.
const STAGING_GRAIN: u64 = 32;

pub(super) struct Store {
    card: Arc<Card>,
    pub sizing: Sizing,
    pub idle: Idle,
    /// Transfers have blocks of their own, so that all that they hold can be bounded.
    pub idle_staging: Idle,
    /// The size of those blocks, idle or not.
    pub staging_bytes: u64,
    pub in_flight: InFlight,
    closed: bool,
}

impl Store {
    pub fn new(card: &Arc<Card>, sizing: Sizing) -> Self {
        Self {
            card: Arc::clone(card),
            sizing,
            idle: Idle::new(GRAIN),
            idle_staging: Idle::new(STAGING_GRAIN),
            staging_bytes: 0,
            in_flight: InFlight::default(),
            closed: false,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn reach(&self, kind: MemoryKind, size: Bytes) -> Reach {
        self.sizing.reach(kind, size, self.idle.slab_bytes)
    }

    pub fn take(&mut self, kind: MemoryKind, size: Bytes) -> Result<Option<Box<PooledBlock>>> {
        let block = self.idle.take(kind, size, self.reach(kind, size))?;
        Ok(block.map(|block| self.hand_out(block, size)))
    }

    /// Hands out a block that the driver has just given, or the part of it that `size` needs.
    pub fn take_new(&mut self, block: Box<PooledBlock>, size: Bytes) -> Result<Box<PooledBlock>> {
        let reach = self.reach(block.kind, size);
        let block = if self.closed { block } else { self.idle.cut(block, size, reach)? };
        Ok(self.hand_out(block, size))
    }

    /// A block that is offered to `stream`, with its work. One with work that is not ordered before
    /// the stream's is not offered again, so no later request has to pass over it.
    pub fn take_in_flight(
        &mut self,
        stream: u64,
        size: Bytes,
        is_ordered: impl Fn(&Point) -> bool,
    ) -> Option<(Box<PooledBlock>, Points)> {
        let most = self.reach(MemoryKind::Device, size).whole;
        loop {
            let offer = self.in_flight.take_offer(stream, size, most)?;
            if offer.work.iter().all(|point| point.is_done() || is_ordered(point)) {
                return Some((self.hand_out(offer.block, size), offer.work));
            }
            self.line_up(Returned { offered_to: None, ..offer });
        }
    }

    fn hand_out(&mut self, mut block: Box<PooledBlock>, size: Bytes) -> Box<PooledBlock> {
        block.class = Class::of(size);
        self.sizing.note_taken(&block);
        block
    }

    /// Takes back a block that was handed out. It is idle only once its work is done.
    pub fn give_back(&mut self, mut returned: Returned) {
        if !returned.block.is_staging {
            self.sizing.note_returned(&returned.block);
        }
        returned.work.resolve_transfers();
        // One that the simulator is to watch must come past `line_up` once its work is done.
        let is_wanted = !self.closed && (returned.block.reusable || returned.owner.is_some());
        if !is_wanted && !returned.work.is_empty() {
            self.free(returned.work, returned.block);
        } else {
            self.line_up(returned);
        }
    }

    /// Puts a block behind its work, or where it belongs if that is done, which this returns.
    fn line_up(&mut self, returned: Returned) -> bool {
        let Some(mut returned) = self.in_flight.add(returned) else { return false };
        returned.hold_back();
        match returned.block {
            block if self.closed || !block.reusable => self.free(Points::default(), block),
            block if block.is_staging => self.idle_staging.put(block),
            block => self.idle.put(block),
        }
        true
    }

    /// Moves on the blocks that a stream is known to be done with. It returns whether any of them
    /// now waits for another stream.
    pub fn retire(&mut self, stream: u64) -> bool {
        let mut has_moved = false;
        while let Some(returned) = self.in_flight.take_front_if_over(stream) {
            has_moved |= !self.line_up(returned);
        }
        has_moved
    }

    /// Like [`retire`](Self::retire), for each stream in turn.
    pub fn retire_next(&mut self) {
        if let Some(stream) = self.in_flight.next_stream() {
            self.retire(stream);
        }
    }

    /// Idle mapped memory of `least` to `most` bytes, which is carved only from existing `holes`.
    pub fn take_for_staging(
        &mut self,
        least: Bytes,
        most: Bytes,
        holes: bool,
    ) -> Result<Option<Box<PooledBlock>>> {
        let holes = holes && self.idle.part_size(least) <= most;
        self.idle.take(MemoryKind::Mapped, least, Reach { holes, to_carve: Bytes(0), whole: most })
    }

    /// Lets allocations have the staging that no transfer is using.
    pub fn share_staging(&mut self) {
        while let Some(block) = self.idle_staging.take_largest(&Budget::ALL) {
            self.end_staging(block);
        }
    }

    fn end_staging(&mut self, mut block: Box<PooledBlock>) {
        self.staging_bytes -= block.capacity().0;
        block.is_staging = false;
        self.idle.put(block);
    }

    /// Starts to free idle blocks, the largest first, until they come to `wanted` bytes.
    pub fn evict(&mut self, from: &[Budget], wanted: u64) {
        let mut freed = 0;
        while freed < wanted
            && let Some(block) = self.idle.take_largest(from)
        {
            freed += block.capacity().0;
            self.free(Points::default(), block);
        }
    }

    pub fn age(&mut self) {
        let (mut old, mut old_staging) = (Vec::new(), Vec::new());
        self.idle.age(LONGEST_IDLE, |block| old.push(block));
        self.idle_staging.age(LONGEST_IDLE, |block| old_staging.push(block));
        for block in old_staging {
            if block.is_part() {
                self.end_staging(block);
            } else {
                self.staging_bytes -= block.capacity().0;
                old.push(block);
            }
        }
        old.into_iter().for_each(|block| self.free(Points::default(), block));
    }

    pub fn close(&mut self) {
        self.closed = true;
        for Returned { work, block, .. } in take(&mut self.in_flight).into_blocks() {
            self.free(work, block);
        }
        for (blocks, slabs) in [self.idle_staging.take_all(), self.idle.take_all()] {
            blocks.for_each(|block| self.free(Points::default(), block));
            if !slabs.is_empty() {
                self.card.reaper.free(Points::default(), Freeing::WhenIdle, Box::new(slabs));
            }
        }
    }

    fn free(&self, after: Points, block: Box<PooledBlock>) {
        self.card.reaper.free(after, Freeing::WhenIdle, block);
    }
}
