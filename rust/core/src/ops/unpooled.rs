//! Device memory that is not the pool's: another library's, arrays' storage, exportable memory and
//! mapped imports. One resource stands for all of them.

use std::sync::Arc;

use crate::backend::{Array, ArrayName, Backend, Exportable, Import, MemoryKind, Work};
use crate::base::{ByteRange, Bytes, DeviceAddress, Result, error, refuse};
use crate::ledger::{
    Backing, Entry, EntryHandle, GpuHandle, GpuRef, OVERLAP_CHECK, Outcome, Placement, Released,
    Resource, Side, addresses, enter,
};
use crate::pool::{Budget, Charge, ChargeState};
use crate::time::{Charged, Freeing};

pub(super) enum Contents {
    /// Another library allocated it, and goes on owning it.
    Wrapped(DeviceAddress),
    Array(Arc<dyn Array>),
    Exportable(Arc<dyn Exportable>),
    Imported {
        at: DeviceAddress,
        _import: Arc<dyn Import>,
    },
}

pub(super) struct UnpooledMemory {
    pub contents: Contents,
    /// Absent where the bytes are another's. It is last, so that the budget gets them back only
    /// after the driver has.
    charge: Option<Charge>,
}

impl UnpooledMemory {
    /// Memory that another library or an exporter allocated, and that no budget counts.
    pub fn of_another(contents: Contents) -> Self {
        Self { contents, charge: None }
    }

    /// Has the driver `make` memory that takes `padded` bytes of the device budget, for an entry
    /// of `size`.
    pub fn allocate(
        gpu_ref: &GpuRef,
        size: Bytes,
        padded: Bytes,
        retry_when_full: bool,
        make: impl Fn(&dyn Backend) -> Result<Contents>,
    ) -> Outcome<Self> {
        let pool = &gpu_ref.gpu.pool;
        let (contents, charge) = pool
            .allocate_within_budget(Budget::Device, padded, retry_when_full, make)
            .map_err(|no_room| gpu_ref.gpu.evict_for(Budget::Device, padded, no_room))?;
        pool.count_allocation(gpu_ref.lane, Budget::Device, size);
        Ok(Self { contents, charge: Some(charge) })
    }

    /// The array, if this is one's storage.
    pub fn array(&self) -> Option<ArrayName> {
        let Contents::Array(array) = &self.contents else { return None };
        Some(ArrayName(Arc::downgrade(array)))
    }
}

impl Resource for UnpooledMemory {
    fn kind(&self) -> &'static str {
        match self.contents {
            Contents::Wrapped(_) => "foreign",
            Contents::Array(_) => "array storage",
            Contents::Exportable(_) => "shareable",
            Contents::Imported { .. } => "imported",
        }
    }

    fn placement(&self) -> Option<Placement> {
        let device = match &self.contents {
            Contents::Wrapped(at) | Contents::Imported { at, .. } => *at,
            Contents::Array(_) => DeviceAddress(0),
            Contents::Exportable(memory) => memory.device_address(),
        };
        Some(Placement { device, host: None, read_only: false })
    }

    fn zeroing(&self) -> Option<Work> {
        self.array().map(Work::Clear)
    }

    fn release(self: Box<Self>, Released { gpu_ref, size, work }: Released<'_>) {
        if self.charge.is_some() {
            gpu_ref.gpu.pool.count_release(gpu_ref.lane, Budget::Device, size);
        }
        // Wrapped memory holds nothing of the driver's, and so gives the reaper nothing to do.
        if !matches!(self.contents, Contents::Wrapped(_)) {
            gpu_ref.gpu.card.reaper.free(work, Freeing::WhenIdle, self);
        }
    }
}

impl Charged for UnpooledMemory {
    fn note_closed(&mut self, is_idle: bool) {
        if let Some(charge) = &mut self.charge {
            charge.set_state(ChargeState::closed(is_idle));
        }
    }
}

impl GpuHandle {
    /// Makes a region of memory that another library allocated.
    pub fn wrap_memory(self, at: DeviceAddress, bytes: i64) -> Outcome<EntryHandle> {
        let gpu_ref = self.gpu_ref()?;
        if bytes <= 0 {
            refuse!(Argument, "cannot wrap {bytes} bytes: the size must be at least 1.");
        }
        let (size, start) = (Bytes(bytes as u64), at.0);
        let found =
            gpu_ref.gpu.card.call(|backend| backend.locate(at))?.filter(|found| found.usable);
        let found = found.ok_or_else(|| {
            error!(Argument, "cannot wrap {start:#x}: it is in no CUDA allocation that this card can use. Pass a live device pointer.")
        })?;
        let (wanted, whole) = (ByteRange::at(start, size), ByteRange::at(found.base.0, found.size));
        if !whole.covers(wanted) {
            refuse!(
                Bounds,
                "cannot wrap {bytes} bytes at {start:#x}: its allocation ends after {}.",
                whole.end - start
            );
        }
        let _overlap_check = OVERLAP_CHECK.lock();
        addresses::check_apart("wrapMemory", Side::Device(self), wanted)?;
        let memory = UnpooledMemory::of_another(Contents::Wrapped(at));
        Ok(enter(Entry::new(gpu_ref, Backing::of(Box::new(memory)), size, None))?)
    }

    /// The kind of allocation that any address lies in, if the card knows of one.
    pub fn kind_at(self, address: DeviceAddress) -> Result<Option<MemoryKind>> {
        Ok(self.gpu()?.card.call(|backend| backend.locate(address))?.map(|found| found.kind))
    }
}
