//! Brief accesses: single values and small arrays. Where one cannot be made, Java opens a view.

use std::mem::MaybeUninit;
use std::ptr::copy_nonoverlapping;

use unibuf_core::conflict::Access;
use unibuf_core::{Bytes, EntryHandle, HostAddress, Region, Result, error};

use super::obstacles::polling_within;
use crate::bridge::arrays::{Element, JavaArray};
use crate::bridge::description::Constant;
use crate::bridge::natives;

pub const LARGEST_BRIEF_ACCESS: Constant = Constant {
    name: "LARGEST_BRIEF_ACCESS",
    doc: "The most bytes that `copyArray` takes.",
    value: unibuf_core::LARGEST_BRIEF_ACCESS as i64,
};

pub const NOT_READ: Constant = Constant {
    name: "NOT_READ",
    doc: "What `readValue` gives if it has not read. A view then reads the value, even if it is this.",
    value: -0x5EED,
};

/// Aligned for any element, and so that copying is quick.
#[repr(align(64))]
struct Room([MaybeUninit<u8>; LARGEST_BRIEF_ACCESS.value as usize]);

/// Copies between `bytes` and as many at `offset`, and returns whether that could be done briefly.
#[inline]
fn copy(
    memory: EntryHandle,
    offset: u64,
    access: Access,
    bytes: &mut [MaybeUninit<u8>],
) -> Result<bool> {
    let (own, size) = (bytes.as_mut_ptr().cast::<u8>(), bytes.len());
    let region = Region { memory, offset, size: Bytes(size as u64) };
    region.access_briefly(access, polling_within(i64::MAX), |HostAddress(at)| {
        let (source, target) =
            if access == Access::Read { (at as *mut u8, own) } else { (own, at as *mut u8) };
        // SAFETY: until this returns, the ledger keeps the region allocated, and keeps all that
        // conflicts with the access away from it. `bytes` are on this thread's stack.
        unsafe { copy_nonoverlapping(source, target, size) };
    })
}

/// Like [`copy`], for the low `size` bytes of `bits`.
#[inline]
fn copy_value(
    memory: EntryHandle,
    offset: u64,
    size: usize,
    access: Access,
    bits: i64,
) -> Result<Option<i64>> {
    let mut bytes = bits.to_le_bytes().map(MaybeUninit::new);
    let value =
        bytes.get_mut(..size).ok_or_else(|| error!(Argument, "no value has {size} bytes."))?;
    let done = copy(memory, offset, access, value)?;
    // SAFETY: each byte began with a value, and may since have been given another.
    Ok(done.then(|| i64::from_le_bytes(bytes.map(|byte| unsafe { byte.assume_init() }))))
}

natives!(
    /// Returns the value's bits with zeroes above them, or `NOT_READ`.
    fn read_value(memory: EntryHandle, offset: u64, size: usize) -> Result<i64> {
        Ok(copy_value(memory, offset, size, Access::Read, 0)?.unwrap_or(NOT_READ.value))
    }

    /// Returns whether it has written.
    fn write_value(memory: EntryHandle, offset: u64, size: usize, bits: i64) -> Result<bool> {
        Ok(copy_value(memory, offset, size, Access::Write, bits)?.is_some())
    }

    /// Copies all `length` elements of an array, which must be of that type. The `access` is the
    /// memory's. It returns whether it has copied.
    fn copy_array(
        memory: EntryHandle,
        offset: u64,
        access: Access,
        array: JavaArray,
        element: Element,
        length: usize,
    ) -> Result<bool> {
        // The JVM may stop this thread in any call into it, so none is made under the ledger's locks.
        let mut room = Room([MaybeUninit::uninit(); LARGEST_BRIEF_ACCESS.value as usize]);
        let Some(bytes) = room.0.get_mut(..length.saturating_mul(element.size())) else {
            return Ok(false);
        };
        if access == Access::Write {
            // SAFETY: Java names the array's own type.
            unsafe { array.read(element, bytes) };
        }
        let done = copy(memory, offset, access, bytes)?;
        if done && access == Access::Read {
            // SAFETY: as above, and the copy has filled the bytes.
            unsafe { array.write(element, bytes) };
        }
        Ok(done)
    }
);
