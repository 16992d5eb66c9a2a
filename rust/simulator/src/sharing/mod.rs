//! Exports, imports and semaphores, between simulated cards in any processes of one machine.

mod file;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use unibuf_core::backend::{
    Array, ArrayShape, Exportable, Import, MemoryHandle, OsHandle, OwnedDescriptor, Semaphore,
    SemaphoreHandle, SemaphoreSource, SemaphoreStep, Sharing,
};
use unibuf_core::{Bytes, DeviceAddress, Result, error, no_descriptors, refuse};

pub(crate) use self::file::Mapping;
use self::file::Purpose;
use crate::allocation::{Allocation, pointer};
use crate::arrays::{SimulatedArray, padding};
use crate::block::SimulatedBlock;
use crate::device::{Device, simulated};
use crate::{Call, SimulatedCard};

/// An H100's.
const EXPORT_GRANULE: Bytes = Bytes(2 << 20);

/// A semaphore is one counter.
const COUNTER: Bytes = Bytes(8);
const POLL: Duration = Duration::from_micros(100);

struct Exported {
    block: SimulatedBlock,
    file: OwnedDescriptor,
}

impl Exportable for Exported {
    fn device_address(&self) -> DeviceAddress {
        self.block.allocation.base
    }

    fn export(&self) -> Result<OwnedDescriptor> {
        self.block.device.admit(Call::Any, "exporting")?;
        file::duplicate(&self.file)
    }
}

impl Import for SimulatedBlock {
    fn device_address(&self) -> Result<DeviceAddress> {
        self.device.admit(Call::Any, "mapping a region")?;
        Ok(self.allocation.base)
    }

    fn map_array(
        self: Arc<Self>,
        offset: u64,
        shape: &ArrayShape,
    ) -> Result<Option<Arc<dyn Array>>> {
        self.device.admit(Call::Any, "mapping an array")?;
        if offset + padding::tiled_size(shape).0 > self.allocation.size.0 {
            return Ok(None);
        }
        let (device, at) = (self.device.clone(), self.allocation.base.offset(offset));
        Ok(Some(Arc::new(SimulatedArray { device, shape: *shape, at, _memory: self })))
    }
}

struct SimulatedSemaphore {
    counter: Mapping,
    binary: bool,
}

impl Semaphore for SimulatedSemaphore {}

/// Signals, or waits until the semaphore is signalled or the device is lost.
pub(crate) fn run(device: &Device, step: &SemaphoreStep) -> Result<()> {
    let SimulatedSemaphore { counter, binary } = simulated(&*step.semaphore, "semaphore")?;
    // SAFETY: the mapping is aligned to a page and outlives this call. Every use of it is atomic.
    let counter = unsafe { AtomicU64::from_ptr(pointer(counter.address())) };
    if step.signals {
        counter.fetch_max(if *binary { 1 } else { step.value }, SeqCst);
        return Ok(());
    }
    let passes =
        || if *binary { counter.swap(0, SeqCst) != 0 } else { counter.load(SeqCst) >= step.value };
    while !passes() && !device.is_lost() {
        thread::sleep(POLL);
    }
    Ok(())
}

/// The file behind a handle, and its size.
fn opened<'a>(
    os: OsHandle<'a>,
    purpose: Purpose,
    noun: &str,
) -> Result<(&'a OwnedDescriptor, Bytes)> {
    let OsHandle::Descriptor(file) = os else {
        refuse!(Unsupported, "the simulator takes no graphics API's handles: use a real card.");
    };
    let size = file::size_of(file, purpose).ok_or_else(|| {
        error!(
            Argument,
            "this handle cannot be imported as {noun}: the simulator takes only what a simulated \
             card exported as such. Use a real card for a graphics API's."
        )
    })?;
    Ok((file, size))
}

impl SimulatedCard {
    /// Makes what a graphics API would export: a semaphore, binary or timeline, that is at zero.
    pub fn export_semaphore(&self) -> Result<OwnedDescriptor> {
        file::create(Purpose::Semaphore, COUNTER)
    }

    fn map(&self, file: &OwnedDescriptor, size: Bytes, imported: bool) -> Result<SimulatedBlock> {
        let allocation = Allocation::shared(Mapping::new(file, size)?, size, imported);
        let allocation = self.device.memory.adopt(allocation)?;
        Ok(SimulatedBlock { device: self.device.clone(), allocation })
    }
}

impl Sharing for SimulatedCard {
    fn export_granule(&self) -> Result<Bytes> {
        if cfg!(target_os = "linux") { Ok(EXPORT_GRANULE) } else { Err(no_descriptors()) }
    }

    fn allocate_exportable(&self, size: Bytes) -> Result<Arc<dyn Exportable>> {
        self.device.admit(Call::Allocate, "allocating")?;
        let file = file::create(Purpose::Memory, size)?;
        Ok(Arc::new(Exported { block: self.map(&file, size, false)?, file }))
    }

    fn import_memory(&self, handle: MemoryHandle<'_>, size: Bytes) -> Result<Arc<dyn Import>> {
        self.device.admit(Call::Any, "importing memory")?;
        let (file, Bytes(actual)) = opened(handle.os, Purpose::Memory, "memory")?;
        if size.0 > actual {
            refuse!(
                Argument,
                "cannot map the {} bytes that were declared for this import: the exporter \
                 allocated {actual}. Declare the size that the exporter reports.",
                size.0
            );
        }
        Ok(Arc::new(self.map(file, size, true)?))
    }

    fn import_semaphore(&self, handle: SemaphoreHandle<'_>) -> Result<Arc<dyn Semaphore>> {
        self.device.admit(Call::Any, "importing a semaphore")?;
        let (file, size) = opened(handle.os, Purpose::Semaphore, "a semaphore")?;
        let binary = handle.source == SemaphoreSource::Binary;
        Ok(Arc::new(SimulatedSemaphore { counter: Mapping::new(file, size)?, binary }))
    }
}
