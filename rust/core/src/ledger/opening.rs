//! Puts new allocations and objects in the ledger.

use super::addresses;
use super::backing::{Backing, OBJECT_SIZE, Resource};
use super::entry::{ENTRIES, Entry, EntryHandle};
use super::gpu::{GpuHandle, gpu_closed};
use crate::base::Result;

impl GpuHandle {
    /// Enters something that has no bytes. Its uses read or write notional ones.
    pub(crate) fn add_object(
        self,
        object: impl Resource,
        label: Option<String>,
    ) -> Result<EntryHandle> {
        enter(Entry::new(self.gpu_ref()?, Backing::of(Box::new(object)), OBJECT_SIZE, label))
    }
}

/// Puts a new entry in the ledger, unless its `Gpu` has been closed meanwhile.
pub(crate) fn enter(entry: Entry) -> Result<EntryHandle> {
    enter_and(entry, |_| {})
}

/// Like [`enter`], and tells `note` the handle before any other thread can find the entry.
pub(crate) fn enter_and(mut entry: Entry, note: impl FnOnce(EntryHandle)) -> Result<EntryHandle> {
    // Asked with the slot locked: either closing finds the entry, or the entry finds it closed.
    let mut too_late = false;
    let handle = ENTRIES.insert_with(|handle| {
        too_late = entry.gpu().is_closed();
        addresses::list(&mut entry, handle);
        note(handle);
        entry
    })?;
    if too_late {
        handle.reclaim();
        return Err(gpu_closed());
    }
    Ok(handle)
}
