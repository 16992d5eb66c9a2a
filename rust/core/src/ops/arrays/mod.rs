//! Arrays, and the textures and surfaces over them.
//!
//! An array has two entries in the ledger. The user holds and closes one, which is an object. The
//! other is its storage, on which work is ordered, and which stays open for as long as the array or
//! any of its textures and surfaces does. There, a level's range is where it would lie if the
//! levels were packed one after another.

mod bindings;
mod boxes;
mod shape;

use std::sync::Arc;

pub use self::bindings::SamplingRequest;
pub use self::boxes::{BoxContainer, BoxRequest};
pub use self::shape::ArrayRequest;
use super::unpooled::{Contents, UnpooledMemory};
use crate::backend::{ArrayName, ArrayShape};
use crate::base::{ByteRange, Bytes, Result, limits, refuse};
use crate::ledger::{
    Backing, ENTRIES, Entry, EntryHandle, GpuHandle, Operand, Outcome, Released, Resource, enter,
};
use crate::rules::{Access, Touch};

/// An array's hold on its storage, which its textures and surfaces share. The last of them must be
/// dropped with no entry locked.
pub(super) struct Storage {
    entry: EntryHandle,
    array: ArrayName,
    shape: ArrayShape,
}

impl Storage {
    /// A use of the levels from `first` to `last`.
    fn used_to(&self, access: Access, [first, last]: [u32; 2]) -> Operand {
        let [start, end] = [first, last + 1].map(|level| self.shape.packed_before(level));
        Operand::new(self.entry, Touch { range: ByteRange { start, end }, access })
    }
}

impl Resource for Arc<Storage> {
    fn kind(&self) -> &'static str {
        "array"
    }

    /// Drops the reference at once: it is the storage's own entry that waits for the work.
    fn release(self: Box<Self>, _: Released<'_>) {}
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.entry.reclaim();
    }
}

impl GpuHandle {
    /// The bytes that an array of this shape takes, padding included.
    pub fn array_size(self, request: ArrayRequest) -> Result<Bytes> {
        let card = self.card()?;
        let shape = request.check(&card)?;
        Ok(card.call(|backend| backend.arrays().padded_size(&shape))?.size)
    }

    /// Allocates an array from the device budget. `zeroed` and `retry_when_full` are as for memory.
    pub fn allocate_array(
        self,
        request: ArrayRequest,
        label: Option<String>,
        zeroed: bool,
        retry_when_full: bool,
    ) -> Outcome<EntryHandle> {
        let gpu_ref = self.gpu_ref()?;
        let card = &gpu_ref.gpu.card;
        gpu_ref.gpu.check()?;
        label.as_deref().map(limits::check_label).transpose()?;
        let shape = request.check(card)?;
        if shape.color_attachment {
            refuse!(
                Argument,
                "allocateArray cannot make a color attachment: only a graphics API can. Drop \
                 asColorAttachment(), which is for mapArray."
            );
        }
        let size = card.call(|backend| backend.arrays().padded_size(&shape))?.size;
        let storage = UnpooledMemory::allocate(&gpu_ref, size, size, retry_when_full, |backend| {
            backend.arrays().allocate_array(&shape).map(Contents::Array)
        })?;
        let array = storage.array().expect("an array was allocated");
        let mut entry = Entry::new(gpu_ref, Backing::of(Box::new(storage)), size, None);
        entry.awaits_zeroing = zeroed;
        Ok(self.add_array(enter(entry)?, array, shape, label)?)
    }

    /// Gives the user an array over the storage in `entry`, which is closed if that fails.
    pub(super) fn add_array(
        self,
        entry: EntryHandle,
        array: ArrayName,
        shape: ArrayShape,
        label: Option<String>,
    ) -> Result<EntryHandle> {
        let handle = self.add_object(Arc::new(Storage { entry, array, shape }), label)?;
        let label = handle.lock()?.label();
        if let Some(mut storage) = ENTRIES.lock(entry) {
            storage.label = Some(label.into());
        }
        Ok(handle)
    }
}

impl EntryHandle {
    fn storage(self) -> Result<Arc<Storage>> {
        self.object("array")
    }
}
