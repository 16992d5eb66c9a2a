//! Blocks and scalars: the handles that keep an allocation live.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use unibuf_core::backend::{Block, MemoryKind, Scalar};
use unibuf_core::{ByteRange, Bytes, DeviceAddress, HostAddress, Result, refuse};

use crate::device::Device;
use crate::failures::Call;
use crate::memory::raw::{self, pointer};
use crate::memory::{Allocation, Attachment, Touch};

pub(crate) struct SimulatedBlock {
    pub device: Arc<Device>,
    pub allocation: Arc<Allocation>,
    /// The ranges that are carved from it.
    parts: Arc<Parts>,
    /// Present in a part: its block's ranges, and where its own starts.
    part_of: Option<(Arc<Parts>, u64)>,
}

/// The end of each range, by its start.
type Parts = Mutex<BTreeMap<u64, u64>>;

impl SimulatedBlock {
    pub fn new(device: &Arc<Device>, allocation: Arc<Allocation>) -> Self {
        Self { device: device.clone(), allocation, parts: Arc::default(), part_of: None }
    }

    /// Ends a part. Its bytes may get a new owner at once, so its work must have been seen done.
    fn end_part(&self) {
        let whole = self.allocation.whole();
        if !self.device.is_lost()
            && let Some(why) = self.why_unsafe_for_host(&whole)
        {
            self.device.lose(&format!("part of a block was given up {why}"));
        }
        self.device.memory.remove(&self.allocation);
    }

    /// Why this touch by the host would race, or would kill the process on a limited card.
    fn why_unsafe_for_host(&self, touch: &Touch) -> Option<String> {
        let schedule = self.device.schedule.lock();
        if let Some(work) = self.allocation.history.lock().conflict_with_host(touch) {
            return Some(format!("without having waited for {work}"));
        }
        let (memory, busy) = match self.allocation.attachment()? {
            Attachment::Host => return None,
            Attachment::Global => ("global", schedule.busy_timeline()?),
            Attachment::Stream(owner) => ("stream-attached", owner.is_busy().then_some(owner)?),
        };
        Some(format!(
            "in {memory} managed memory while {busy} is busy, which kills the process on a card \
             without concurrentManagedAccess"
        ))
    }
}

impl Block for SimulatedBlock {
    fn device_address(&self) -> DeviceAddress {
        self.allocation.base
    }

    fn host_address(&self) -> Option<HostAddress> {
        (self.allocation.kind != MemoryKind::Device).then_some(HostAddress(self.allocation.base.0))
    }

    fn zero_on_host(&self, size: Bytes) -> Result<()> {
        self.device.begin_call(Call::Any, "zeroing on the host")?;
        self.device.check_closed_memory(|closed| closed.check_some(size))?;
        let allocation = &self.allocation;
        if self.host_address().is_none() || allocation.is_read_only() {
            refuse!(Argument, "the host cannot zero device memory or read-only memory");
        }
        if size > allocation.size {
            refuse!(Bounds, "cannot zero {size} of a block of {}", allocation.size);
        }
        let touch = Touch::write(allocation.base, size);
        if let Some(why) = self.why_unsafe_for_host(&touch) {
            return Err(self.device.lose(&format!("zeroing on the host {touch} {why}")));
        }
        // SAFETY: the range lies in this block, which is writable, and no work is using it.
        unsafe { raw::zero(allocation.base, size) };
        Ok(())
    }

    fn write_on_host(&self, bytes: &[u8]) -> Result<()> {
        self.zero_on_host(Bytes(bytes.len() as u64))?;
        // SAFETY: the host has just written these very bytes of the block, which `bytes` is not in.
        unsafe { pointer::<u8>(self.allocation.base).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn spoil_on_host(&self, range: ByteRange) {
        let Allocation { base, size, kind, .. } = *self.allocation;
        assert!(kind == MemoryKind::Mapped && ByteRange::whole(size).covers(range));
        let count = range.size().0 as usize;
        // SAFETY: the range lies in this block, and the ledger has given it to the calling thread.
        unsafe { pointer::<u8>(base.offset(range.start)).write_bytes(raw::POISON, count) };
    }

    /// A part has addresses of its own, so that an overrun of it, or a write after it is closed, is
    /// seen as in any block.
    fn part(&self, range: ByteRange) -> Result<Box<dyn Block>> {
        let Allocation { kind, size, .. } = *self.allocation;
        let mut parts = self.parts.lock();
        let before = parts.range(..range.end).next_back();
        if !matches!(kind, MemoryKind::Mapped | MemoryKind::WriteCombined)
            || !ByteRange::whole(size).covers(range)
            || before.is_some_and(|(_, end)| *end > range.start)
        {
            refuse!(Argument, "{range} of a block of {size} are not free to be carved");
        }
        let mut part =
            Self::new(&self.device, self.device.memory.allocate(kind, range.size(), false)?);
        parts.insert(range.start, range.end);
        part.part_of = Some((Arc::clone(&self.parts), range.start));
        Ok(Box::new(part))
    }

    fn hold_back(&mut self, owner: String) {
        let Device { memory, closed_memory, .. } = &*self.device;
        memory.relocate(&mut self.allocation, |it| it.hold_back(&mut closed_memory.lock(), owner));
    }
}

impl Drop for SimulatedBlock {
    fn drop(&mut self) {
        if let Some((parts, start)) = &self.part_of {
            parts.lock().remove(start);
            return self.end_part();
        }
        let device = &self.device;
        let mut schedule = device.schedule.lock();
        let last = schedule.last_position();
        // This observes nothing: a driver need not wait here, so no order may rest on it.
        device
            .progressed
            .wait_while(&mut schedule, |it| !it.has_finished(last) && !device.is_lost());
        device.memory.remove(&self.allocation);
        // Holding registered memory does not stop its owner from freeing it once this returns, so
        // work that is in the middle of it must end first, even on a lost device.
        while self.allocation.is_registered() && Arc::strong_count(&self.allocation) > 1 {
            // A lookup holds it too, and lets go without a signal.
            device.progressed.wait_for(&mut schedule, Duration::from_millis(1));
        }
    }
}

/// Plain host memory, which is freed without waiting for the card.
pub(crate) struct PageableBlock {
    device: Arc<Device>,
    allocation: Arc<Allocation>,
}

impl PageableBlock {
    pub fn new(device: &Arc<Device>, size: Bytes) -> Result<Self> {
        let allocation = device.memory.allocate(MemoryKind::Mapped, size, false)?;
        Ok(Self { device: device.clone(), allocation })
    }
}

impl Block for PageableBlock {
    fn device_address(&self) -> DeviceAddress {
        self.allocation.base
    }

    fn host_address(&self) -> Option<HostAddress> {
        Some(HostAddress(self.allocation.base.0))
    }

    fn zero_on_host(&self, _: Bytes) -> Result<()> {
        refuse!(Argument, "pageable memory serves only as one end of a copy")
    }
}

impl Drop for PageableBlock {
    fn drop(&mut self) {
        self.device.memory.remove(&self.allocation);
    }
}

pub(crate) struct SimulatedScalar {
    device: Arc<Device>,
    allocation: Arc<Allocation>,
}

impl SimulatedScalar {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let allocation = device.memory.allocate(MemoryKind::Mapped, Bytes(8), false)?;
        Ok(Self { device: device.clone(), allocation })
    }
}

impl Scalar for SimulatedScalar {
    fn device_address(&self) -> DeviceAddress {
        self.allocation.base
    }

    fn read(&self) -> [u8; 8] {
        // SAFETY: the allocation is eight initialised bytes, and lives as long as `self`.
        unsafe { pointer::<[u8; 8]>(self.allocation.base).read_volatile() }
    }
}

impl Drop for SimulatedScalar {
    fn drop(&mut self) {
        self.device.memory.remove(&self.allocation);
    }
}
