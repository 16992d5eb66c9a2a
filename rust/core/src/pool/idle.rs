//! Idle memory, by size: whole blocks, and the holes in slabs. A block becomes a slab when it is
//! first carved, and is a whole block again once its last part is back.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::block::{PooledBlock, Slab};
use super::budget::Budget;
use super::classes::rounded;
use super::holes::{Extent, Holes};
use crate::backend::MemoryKind;
use crate::base::{Bytes, Result};

/// The number of the slab that stays one, even when nothing is carved from it.
const RESERVE: u64 = 0;

/// Which idle memory a request may take.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    /// Whether it may be carved from a slab.
    pub holes: bool,
    /// The largest block that may become a slab for it.
    pub to_carve: Bytes,
    /// The largest block that it may take whole.
    pub whole: Bytes,
}

/// Blocks of one kind and size, each with the second in which it came. The oldest is first.
type Pile = VecDeque<(u64, Box<PooledBlock>)>;

pub(super) struct Idle {
    piles: BTreeMap<(MemoryKind, Bytes), Pile>,
    /// For each budget, the bytes in the piles.
    whole_bytes: [u64; 3],
    /// Of mapped and of write-combined memory.
    holes: [Holes; 2],
    slabs: BTreeMap<u64, Arc<Slab>>,
    slabs_made: u64,
    /// The size of all slabs, holes and parts alike.
    pub slab_bytes: u64,
    seconds: u64,
}

impl Idle {
    /// Parts will start at multiples of `grain`.
    pub fn new(grain: u64) -> Self {
        Self {
            piles: BTreeMap::new(),
            whole_bytes: [0; 3],
            holes: [grain; 2].map(Holes::new),
            slabs: BTreeMap::new(),
            slabs_made: 0,
            slab_bytes: 0,
            seconds: 0,
        }
    }

    /// The most that a part for `size` takes.
    pub fn part_size(&self, size: Bytes) -> Bytes {
        Bytes(rounded(size).0.next_multiple_of(self.holes[0].grain))
    }

    /// The bytes that could go back to the driver.
    pub fn in_whole_blocks(&self, budget: Budget) -> u64 {
        self.whole_bytes[budget as usize]
    }

    pub fn in_holes(&self, budget: Budget) -> u64 {
        if budget == Budget::Pinned { self.holes.iter().map(|holes| holes.total).sum() } else { 0 }
    }

    /// The best fit within `reach`. A hole gives the size of the class if any can, so that the part
    /// serves all of that class afterwards.
    pub fn take(
        &mut self,
        kind: MemoryKind,
        size: Bytes,
        reach: Reach,
    ) -> Result<Option<Box<PooledBlock>>> {
        let larger = self.piles.range((kind, size)..).next().map(|(key, _)| *key);
        let whole = larger.filter(|key| key.0 == kind && key.1 <= reach.whole.max(reach.to_carve));
        let holes = self.holes.get(kind as usize).filter(|_| reach.holes);
        let hole_for = |size| Some((holes?.best_for(size)?, size));
        let hole = hole_for(rounded(size)).or_else(|| hole_for(size));
        match hole.filter(|(hole, _)| whole.is_none_or(|whole| hole.range.size() < whole.1)) {
            Some((hole, size)) => self.carve(kind, hole, size).map(Some),
            None => {
                let block = whole.and_then(|key| self.take_latest(key));
                block.map(|block| self.cut(block, size, reach)).transpose()
            }
        }
    }

    /// Gives `block`, or only the part that `size` needs if the rest is worth keeping.
    pub fn cut(
        &mut self,
        block: Box<PooledBlock>,
        size: Bytes,
        reach: Reach,
    ) -> Result<Box<PooledBlock>> {
        let (kind, size) = (block.kind, rounded(size));
        if block.capacity() > reach.to_carve || block.capacity() <= self.part_size(size) {
            return Ok(block);
        }
        self.slabs_made += 1;
        let hole = self.add_slab(self.slabs_made, block);
        self.carve(kind, hole, size)
    }

    pub fn add_reserve(&mut self, block: Box<PooledBlock>) {
        self.add_slab(RESERVE, block);
    }

    fn add_slab(&mut self, number: u64, block: Box<PooledBlock>) -> Extent {
        let (kind, size) = (block.kind, block.capacity());
        self.slabs.insert(number, Slab::new(block));
        self.slab_bytes += size.0;
        self.holes[kind as usize].add_slab(number, size)
    }

    fn carve(&mut self, kind: MemoryKind, hole: Extent, size: Bytes) -> Result<Box<PooledBlock>> {
        let extent = self.holes[kind as usize].carve(hole, size);
        self.slabs[&extent.slab].part(extent).inspect_err(|_| self.add_hole(kind, extent))
    }

    pub fn put(&mut self, block: Box<PooledBlock>) {
        let Some(extent) = block.extent() else { return self.put_whole(block) };
        let kind = block.kind;
        drop(block);
        self.add_hole(kind, extent);
    }

    fn put_whole(&mut self, block: Box<PooledBlock>) {
        self.whole_bytes[Budget::of(block.kind) as usize] += block.capacity().0;
        let pile = self.piles.entry((block.kind, block.capacity())).or_default();
        pile.push_back((self.seconds, block));
    }

    fn add_hole(&mut self, kind: MemoryKind, extent: Extent) {
        let hole = self.holes[kind as usize].give_back(extent);
        if hole.slab != RESERVE && hole.range.size() == self.slabs[&hole.slab].size() {
            self.holes[kind as usize].remove_slab(hole);
            self.slab_bytes -= hole.range.size().0;
            let block = self.slabs.remove(&hole.slab).and_then(Slab::into_block);
            block.into_iter().for_each(|block| self.put_whole(block));
        }
    }

    pub fn take_largest(&mut self, budgets: &[Budget]) -> Option<Box<PooledBlock>> {
        let kinds = budgets.iter().flat_map(|budget| budget.kinds());
        let largest =
            |&kind| self.piles.range((kind, Bytes(0))..=(kind, Bytes(u64::MAX))).next_back();
        let key = kinds.filter_map(largest).map(|(key, _)| *key).max_by_key(|key| key.1)?;
        self.take_latest(key)
    }

    fn take_latest(&mut self, key: (MemoryKind, Bytes)) -> Option<Box<PooledBlock>> {
        let pile = self.piles.get_mut(&key)?;
        let (_, block) = pile.pop_back()?;
        if pile.is_empty() {
            self.piles.remove(&key);
        }
        self.whole_bytes[Budget::of(key.0) as usize] -= key.1.0;
        Some(block)
    }

    /// Counts one more second, and gives up the whole blocks that have been here for `longest`.
    pub fn age(&mut self, longest: u64, mut receive: impl FnMut(Box<PooledBlock>)) {
        self.seconds += 1;
        self.piles.retain(|&(kind, size), pile| {
            let old = pile.partition_point(|(since, _)| self.seconds - since >= longest);
            self.whole_bytes[Budget::of(kind) as usize] -= size.0 * old as u64;
            pile.drain(..old).for_each(|(_, block)| receive(block));
            !pile.is_empty()
        });
    }

    /// Gives up everything. A slab lasts for as long as any of its parts.
    pub fn take_all(&mut self) -> (impl Iterator<Item = Box<PooledBlock>> + use<>, Vec<Arc<Slab>>) {
        let all = std::mem::replace(self, Self::new(self.holes[0].grain));
        let blocks = all.piles.into_values().flatten().map(|(_, block)| block);
        (blocks, all.slabs.into_values().collect())
    }
}
