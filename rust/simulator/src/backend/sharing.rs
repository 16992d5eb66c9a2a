//! Exports, imports and semaphores, between simulated cards in any processes of one machine.

use std::sync::Arc;

use unibuf_core::backend::{
    Array, ArrayShape, Exportable, Import, MemoryHandle, OsHandle, OwnedDescriptor, Semaphore,
    SemaphoreHandle, SemaphoreSource, Sharing,
};
use unibuf_core::{Bytes, DeviceAddress, Result, error, no_descriptors, refuse};

use super::array::SimulatedArray;
use super::array_padding;
use super::block::SimulatedBlock;
use super::card::SimulatedCard;
use crate::failures::Call;
use crate::memory::Allocation;
use crate::memory::shared_file::{self, Mapping, Purpose};
use crate::work::SimulatedSemaphore;

/// An H100's.
const EXPORT_GRANULE: Bytes = Bytes(2 << 20);

/// A semaphore is one counter.
const COUNTER: Bytes = Bytes(8);

struct Exported {
    block: SimulatedBlock,
    file: OwnedDescriptor,
}

impl Exportable for Exported {
    fn device_address(&self) -> DeviceAddress {
        self.block.allocation.base
    }

    fn export(&self) -> Result<OwnedDescriptor> {
        self.block.device.begin_call(Call::Any, "exporting")?;
        shared_file::duplicate(&self.file)
    }
}

impl Import for SimulatedBlock {
    fn device_address(&self) -> Result<DeviceAddress> {
        self.device.begin_call(Call::Any, "mapping a region")?;
        Ok(self.allocation.base)
    }

    fn map_array(
        self: Arc<Self>,
        offset: u64,
        shape: &ArrayShape,
    ) -> Result<Option<Arc<dyn Array>>> {
        self.device.begin_call(Call::Any, "mapping an array")?;
        if offset + array_padding::tiled_size(shape).0 > self.allocation.size.0 {
            return Ok(None);
        }
        let (device, at) = (self.device.clone(), self.allocation.base.offset(offset));
        Ok(Some(Arc::new(SimulatedArray { device, shape: *shape, at, _memory: self })))
    }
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
    let size = shared_file::size_of(file, purpose).ok_or_else(|| {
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
        shared_file::create(Purpose::Semaphore, COUNTER)
    }

    fn map(&self, file: &OwnedDescriptor, size: Bytes, imported: bool) -> Result<SimulatedBlock> {
        let allocation = Allocation::shared(Mapping::new(file, size)?, size, imported);
        let allocation = self.device.memory.adopt(allocation)?;
        Ok(SimulatedBlock::new(&self.device, allocation))
    }
}

impl Sharing for SimulatedCard {
    fn export_granule(&self) -> Result<Bytes> {
        if cfg!(target_os = "linux") { Ok(EXPORT_GRANULE) } else { Err(no_descriptors()) }
    }

    fn allocate_exportable(&self, size: Bytes) -> Result<Arc<dyn Exportable>> {
        self.device.begin_call(Call::Allocate, "allocating")?;
        let file = shared_file::create(Purpose::Memory, size)?;
        Ok(Arc::new(Exported { block: self.map(&file, size, false)?, file }))
    }

    fn import_memory(&self, handle: MemoryHandle<'_>, size: Bytes) -> Result<Arc<dyn Import>> {
        self.device.begin_call(Call::Any, "importing memory")?;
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
        self.device.begin_call(Call::Any, "importing a semaphore")?;
        let (file, size) = opened(handle.os, Purpose::Semaphore, "a semaphore")?;
        let binary = handle.source == SemaphoreSource::Binary;
        Ok(Arc::new(SimulatedSemaphore { counter: Mapping::new(file, size)?, binary }))
    }
}
