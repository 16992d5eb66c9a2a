//! The search for a block that a lane's cache did not have. Each step costs more than the last.

use super::Pool;
use super::block::PooledBlock;
use super::budget::Budget;
use super::classes::rounded;
use super::growth::Demand;
use super::in_flight::Line;
use super::shortage::Taken;
use super::store::Store;
use crate::backend::{Backend, MemoryKind};
use crate::base::{Bytes, Result};
use crate::time::Query;

/// How many streams a request asks the driver about, while its budget has room.
pub(super) const FEW_STREAMS: usize = 16;

impl Pool {
    #[inline(never)]
    pub(super) fn find_or_allocate(
        &self,
        lane: usize,
        kind: MemoryKind,
        size: Bytes,
        retry_when_full: bool,
    ) -> Taken<Box<PooledBlock>> {
        if self.reuses
            && let Some(block) = self.find(lane, kind, size)?
        {
            return Ok(block);
        }
        let block = self.allocate(kind, size, retry_when_full)?;
        let (mut store, budget) = (self.store.lock(), Budget::of(kind));
        let block = store.take_new(block, size)?;
        let (account, idle) = (self.budgets.account(budget), store.idle.in_whole_blocks(budget));
        let unused = idle + store.idle.in_holes(budget) + account.draining;
        let most_idle = store.sizing.most_idle(budget, account.reserved.saturating_sub(unused));
        store.evict(&[budget], idle.saturating_sub(most_idle));
        Ok(block)
    }

    pub(super) fn find(
        &self,
        lane: usize,
        kind: MemoryKind,
        size: Bytes,
    ) -> Result<Option<Box<PooledBlock>>> {
        let mut store = self.store.lock();
        let reach = store.reach(kind, size);
        // What the lane has of other classes may serve too, or merge into something that does.
        if reach.whole > rounded(size) || reach.to_carve > rounded(size) {
            self.lanes[lane].lock().empty_into(|block| store.give_back(block.into()));
        }
        store.retire_next();
        if let Some(block) = store.take(kind, size)? {
            return Ok(Some(block));
        }
        drop(store);
        let found = self.find_anywhere(kind, size, FEW_STREAMS)?;
        let account = self.budgets.account(Budget::of(kind));
        if found.is_some() || account.limit - account.reserved >= rounded(size).0 {
            return Ok(found);
        }
        self.find_anywhere(kind, size, usize::MAX)
    }

    fn find_anywhere(
        &self,
        kind: MemoryKind,
        size: Bytes,
        streams: usize,
    ) -> Result<Option<Box<PooledBlock>>> {
        self.sweep(streams, Query::Blocking);
        let mut store = self.store.lock();
        self.empty_lanes(&mut store);
        match store.take(kind, size)? {
            None if kind == MemoryKind::Mapped => {
                store.share_staging();
                store.take(kind, size)
            }
            found => Ok(found),
        }
    }

    fn allocate(
        &self,
        kind: MemoryKind,
        size: Bytes,
        retry_when_full: bool,
    ) -> Taken<Box<PooledBlock>> {
        let mut store = self.store.lock();
        let reach = store.reach(kind, size);
        let generous = store.sizing.generous_size(kind, size, reach).filter(|_| self.reuses);
        drop(store);
        if let Some(generous) = generous
            && let Some(block) = self.allocate_if_room(kind, generous)?
        {
            return Ok(block);
        }
        let sizes: &[Bytes] = if self.reuses { &[rounded(size), size] } else { &[size] };
        self.allocate_one_of(kind, sizes, retry_when_full)
    }

    pub(super) fn allocate_one_of(
        &self,
        kind: MemoryKind,
        sizes: &[Bytes],
        retry_when_full: bool,
    ) -> Taken<Box<PooledBlock>> {
        let demand = Demand { budget: Budget::of(kind), sizes, kind: Some(kind), retry_when_full };
        let (memory, charge) =
            self.grow(demand, |backend: &dyn Backend, size| backend.allocate(kind, size))?;
        let mut block = PooledBlock::new(memory, kind, charge);
        block.reusable = self.reuses;
        Ok(block)
    }

    pub(super) fn empty_lanes(&self, store: &mut Store) {
        for cache in &self.lanes {
            cache.lock().empty_into(|block| store.give_back(block.into()));
        }
    }

    /// Asks the driver about the closed blocks of this many streams, with no lock held, and makes
    /// those idle whose work is done.
    pub(super) fn sweep(&self, streams: usize, query: Query) {
        loop {
            let lines = self.store.lock().in_flight.next_lines(streams);
            if lines.into_iter().filter(|line| self.sweep_line(line, query)).count() == 0 {
                return;
            }
        }
    }

    /// Returns whether a block has moved to another stream's line.
    fn sweep_line(&self, Line { first, last }: &Line, query: Query) -> bool {
        // Mostly one question settles the whole line.
        let is_last_running = last.may_be_running(query);
        let (mut next, mut has_moved) = (Some(first.clone()), false);
        while let Some(point) = next.filter(|point| point.operation <= last.operation)
            && !(is_last_running && point.operation == last.operation)
            && !point.may_be_running(query)
        {
            let mut store = self.store.lock();
            has_moved |= store.retire(point.timeline.id);
            next = store.in_flight.front(point.timeline.id).cloned();
        }
        has_moved
    }
}
