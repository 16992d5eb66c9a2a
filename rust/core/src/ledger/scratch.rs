//! Memory that one operation needs for itself. Nothing else can name it, so it has no entry.

use std::sync::Arc;

use super::gpu::Gpu;
use super::obstacle::Outcome;
use crate::backend::MemoryKind;
use crate::base::{Bytes, Result};
use crate::pool::{Budget, NoRoom, PooledBlock};
use crate::time::Points;

/// Blocks that go back to the pool when this is dropped.
pub(crate) struct Scratch {
    gpu: Arc<Gpu>,
    #[expect(clippy::vec_box, reason = "a block moves to and from the free lists in its box")]
    blocks: Vec<Box<PooledBlock>>,
    /// What must be done before they are reused.
    pub work: Points,
}

impl Scratch {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        Self { gpu: Arc::clone(gpu), blocks: Vec::new(), work: Points::default() }
    }

    /// The block that was added first.
    pub fn first(&self) -> &PooledBlock {
        &self.blocks[0]
    }

    /// Adds an idle block. If that may take an eviction, `check` can refuse it first.
    pub fn take(
        &mut self,
        kind: MemoryKind,
        size: Bytes,
        check: impl FnOnce() -> Result<()>,
    ) -> Outcome<&PooledBlock> {
        let block = match self.gpu.pool.take_uncounted(kind, size) {
            Ok(block) => block,
            Err(NoRoom::Refused(error)) => {
                check()?;
                return Err(self.gpu.evict_for(Budget::of(kind), size, NoRoom::Refused(error)));
            }
            Err(no_room) => return Err(no_room.into()),
        };
        self.blocks.push(block);
        Ok(&self.blocks[self.blocks.len() - 1])
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for block in self.blocks.drain(..) {
            self.gpu.pool.give_back_uncounted(block, self.work.clone());
        }
    }
}
