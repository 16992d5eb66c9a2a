//! Anonymous memory at chosen addresses.

use std::ffi::c_void;
use std::io;
use std::ops::Range;

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect, munmap};
use rustix::param::page_size;

/// Where the runner's own mappings go: far from the simulator's addresses, which it may have to
/// map too. They are only hints, so a smaller address space does no harm.
pub const STACKS_AT: usize = 0x0e00_0000_0000;
pub const HEAP_AT: usize = 0x0f00_0000_0000;
pub const REGIONS_AT: usize = 0x1000_0000_0000;

/// Addresses that fault until they are opened.
pub struct Mapping(pub Range<usize>);

impl Mapping {
    pub fn near(hint: usize, size: usize) -> io::Result<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: a hint replaces nothing.
        let start =
            unsafe { mmap_anonymous(hint as *mut c_void, size, ProtFlags::empty(), flags) }?;
        Ok(Self(start as usize..start as usize + size))
    }

    pub fn open_near(hint: usize, size: usize) -> io::Result<Self> {
        let new = Self::near(hint, size)?;
        new.open(new.0.clone())?;
        Ok(new)
    }

    /// Lets the pages of this range be read and written.
    pub fn open(&self, range: Range<usize>) -> io::Result<()> {
        let pages = pages_of(range);
        assert!(self.0.start <= pages.start && pages.end <= pages_of(self.0.clone()).end);
        let rights = MprotectFlags::READ | MprotectFlags::WRITE;
        // SAFETY: the pages are this mapping's.
        Ok(unsafe { mprotect(pages.start as *mut c_void, pages.len(), rights) }?)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are this mapping's, and whoever uses them keeps it.
        let _ = unsafe { munmap(self.0.start as *mut c_void, self.0.len()) };
    }
}

pub fn pages_of(range: Range<usize>) -> Range<usize> {
    range.start / page_size() * page_size()..range.end.next_multiple_of(page_size())
}

/// # Safety
/// The range is mapped, and nothing else uses it while the slice does.
pub unsafe fn bytes_in<'a>(range: &Range<usize>) -> &'a mut [u8] {
    // SAFETY: the caller vouches for it.
    unsafe { std::slice::from_raw_parts_mut(range.start as *mut u8, range.len()) }
}
