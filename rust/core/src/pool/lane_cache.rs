//! One lane's latest idle blocks, by size class, and its count of allocations.

use super::block::PooledBlock;
use super::budget::Budget;
use super::classes::Class;
use crate::backend::MemoryKind;
use crate::base::Bytes;

const KINDS: usize = 4;

/// Further blocks go to the store, so that emptying a lane is a bounded step.
const MOST_IN_A_BIN: usize = 64;

#[derive(Default)]
pub(super) struct LaneCache {
    /// By size class and kind. Kinds never mix, as write-combined memory is slow to read.
    bins: Vec<Bin>,
    /// The bins that have had a block since the lane was last emptied.
    used: Vec<usize>,
    /// For each budget, the bytes in the bins.
    pub cached: [u64; 3],
    /// For each budget, the bytes asked for by the allocations that this lane handed out.
    pub requested: [u64; 3],
    pub allocations: [u64; 3],
    pub closed: bool,
}

#[derive(Default)]
struct Bin {
    #[expect(clippy::vec_box, reason = "a block moves between bin and ledger in its box")]
    blocks: Vec<Box<PooledBlock>>,
    is_used: bool,
}

fn bin_of(kind: MemoryKind, class: Class) -> usize {
    class.index() * KINDS + kind as usize
}

impl LaneCache {
    /// The most recently used block of this size's class.
    pub fn take(&mut self, kind: MemoryKind, size: Bytes) -> Option<Box<PooledBlock>> {
        let bin = self.bins.get_mut(bin_of(kind, Class::of(size)))?;
        // A block cut to fit a budget is smaller than the others of its class.
        let block = bin.blocks.pop_if(|block| block.capacity() >= size)?;
        self.cached[Budget::of(kind) as usize] -= block.capacity().0;
        Some(block)
    }

    pub fn has_room_for(&self, block: &PooledBlock) -> bool {
        let bin = self.bins.get(bin_of(block.kind, block.class));
        block.reusable && !self.closed && bin.is_none_or(|bin| bin.blocks.len() < MOST_IN_A_BIN)
    }

    pub fn put(&mut self, block: Box<PooledBlock>) {
        let index = bin_of(block.kind, block.class);
        if index >= self.bins.len() {
            self.bins.resize_with(index + 1, Bin::default);
        }
        let bin = &mut self.bins[index];
        if !std::mem::replace(&mut bin.is_used, true) {
            self.used.push(index);
        }
        self.cached[Budget::of(block.kind) as usize] += block.capacity().0;
        bin.blocks.push(block);
    }

    pub fn empty_into(&mut self, mut receive: impl FnMut(Box<PooledBlock>)) {
        for index in self.used.drain(..) {
            self.bins[index].is_used = false;
            self.bins[index].blocks.drain(..).for_each(&mut receive);
        }
        self.cached = [0; 3];
    }

    pub fn count_allocation(&mut self, budget: Budget, size: Bytes) {
        self.requested[budget as usize] += size.0;
        self.allocations[budget as usize] += 1;
    }

    pub fn count_release(&mut self, budget: Budget, size: Bytes) {
        self.requested[budget as usize] -= size.0;
        self.allocations[budget as usize] -= 1;
    }
}
