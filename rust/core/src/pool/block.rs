//! A pool's block, and the slab that some are part of.

use std::sync::Arc;

use super::block_map;
use super::budget::{Charge, ChargeState};
use super::classes::Class;
use super::holes::Extent;
use crate::backend::{Block, MemoryKind};
use crate::base::{ByteRange, Bytes, DeviceAddress, Result};
use crate::time::{Charged, Points};

/// What one allocation gets.
pub(crate) struct PooledBlock {
    pub memory: Box<dyn Block>,
    pub address: DeviceAddress,
    pub kind: MemoryKind,
    pub reusable: bool,
    /// Whether an owner may have left this managed block attached to less than every stream.
    pub is_attached: bool,
    /// That of the request which it was last handed out for.
    pub(super) class: Class,
    /// Whether it is the transfers'.
    pub(super) is_staging: bool,
    /// Whether the block is in the [`block_map`].
    listed: bool,
    /// Last, so that the budget gets its bytes back only after the driver has, and a slab outlives
    /// its parts.
    origin: Origin,
}

enum Origin {
    Driver(Charge),
    Slab(Box<(Arc<Slab>, Extent)>),
}

/// A block that is carved up.
pub(super) struct Slab(Box<PooledBlock>);

/// A block that has come back.
pub(crate) struct Returned {
    pub block: Box<PooledBlock>,
    /// What may still be running on it.
    pub work: Points,
    /// The closed allocation to name to [`Block::hold_back`].
    pub owner: Option<String>,
    /// The stream that may take it before that work is done.
    pub offered_to: Option<u64>,
}

impl From<Box<PooledBlock>> for Returned {
    fn from(block: Box<PooledBlock>) -> Self {
        Self { block, work: Points::default(), owner: None, offered_to: None }
    }
}

impl Returned {
    /// Lets the simulator move the idle block, and watch the old addresses for writes by its owner.
    #[inline]
    pub(super) fn hold_back(&mut self) {
        if let Some(owner) = self.owner.take() {
            self.block.unlist();
            self.block.memory.hold_back(owner);
            self.block.address = self.block.memory.device_address();
        }
    }
}

impl Slab {
    pub fn new(mut block: Box<PooledBlock>) -> Arc<Self> {
        block.unlist();
        Arc::new(Self(block))
    }

    pub fn size(&self) -> Bytes {
        self.0.capacity()
    }

    pub fn part(self: &Arc<Self>, extent: Extent) -> Result<Box<PooledBlock>> {
        let memory = self.0.memory.part(extent.range)?;
        let origin = Origin::Slab(Box::new((Arc::clone(self), extent)));
        let mut part = PooledBlock::from_origin(memory, self.0.kind, origin);
        part.is_staging = self.0.is_staging;
        Ok(part)
    }

    /// The block again, once no part is left.
    pub fn into_block(self: Arc<Self>) -> Option<Box<PooledBlock>> {
        Arc::into_inner(self).map(|slab| slab.0)
    }
}

/// A closed pool's slabs. Each may still have parts, and so no allocation can count on it.
impl Charged for Vec<Arc<Slab>> {
    fn note_closed(&mut self, _: bool) {}
}

impl PooledBlock {
    pub(super) fn new(memory: Box<dyn Block>, kind: MemoryKind, charge: Charge) -> Box<Self> {
        Self::from_origin(memory, kind, Origin::Driver(charge))
    }

    fn from_origin(memory: Box<dyn Block>, kind: MemoryKind, origin: Origin) -> Box<Self> {
        let (address, class) = (memory.device_address(), Class::of(Bytes(0)));
        let (reusable, is_attached, is_staging, listed) = (true, false, false, false);
        Box::new(Self {
            memory,
            address,
            kind,
            reusable,
            is_attached,
            class,
            is_staging,
            listed,
            origin,
        })
    }

    pub fn capacity(&self) -> Bytes {
        match &self.origin {
            Origin::Driver(charge) => charge.size(),
            Origin::Slab(place) => place.1.range.size(),
        }
    }

    pub(super) fn is_part(&self) -> bool {
        matches!(self.origin, Origin::Slab(_))
    }

    /// Where in a slab it goes back to. A part that staging has from the allocations' slabs stays
    /// whole for as long as it is staging.
    pub(super) fn extent(&self) -> Option<Extent> {
        let Origin::Slab(place) = &self.origin else { return None };
        (place.0.0.is_staging == self.is_staging).then_some(place.1)
    }

    /// Puts the block in the [`block_map`], as one of the `Gpu` with this number.
    pub fn list(&mut self, gpu: u64) {
        if !std::mem::replace(&mut self.listed, true) {
            self.starts().for_each(|at| block_map::insert(ByteRange::at(at, self.capacity()), gpu));
        }
    }

    fn unlist(&mut self) {
        if std::mem::take(&mut self.listed) {
            self.starts().for_each(block_map::remove);
        }
    }

    /// The GPU's address, and the host's where that is another.
    fn starts(&self) -> impl Iterator<Item = u64> {
        let host = self.memory.host_address().map(|at| at.0).filter(|&at| at != self.address.0);
        host.into_iter().chain([self.address.0])
    }
}

impl Charged for PooledBlock {
    fn note_closed(&mut self, is_idle: bool) {
        if let Origin::Driver(charge) = &mut self.origin {
            charge.set_state(ChargeState::closed(is_idle));
        }
    }
}

impl Drop for PooledBlock {
    fn drop(&mut self) {
        self.unlist();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_and_the_allocators_header_fit_one_cache_line() {
        assert_eq!(size_of::<PooledBlock>(), 56);
    }
}
