//! Regions: the bytes that a call names.

use std::sync::Arc;

use super::entry::{EntryGuard, EntryHandle};
use super::stream::Stream;
use super::submit::Operand;
use crate::base::{ByteRange, Bytes, DeviceAddress, Error, Result, error, refuse};
use crate::rules::{Access, Intent, Touch};

/// Part or all of one allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The allocation.
    pub memory: EntryHandle,
    /// Where the region starts in it.
    pub offset: u64,
    /// The region's size, which may be zero.
    pub size: Bytes,
}

impl EntryGuard {
    /// Refuses what is another `Gpu`'s than the stream's.
    #[inline]
    pub(crate) fn check_is_of(&self, stream: &Stream, call: impl std::fmt::Display) -> Result<()> {
        if Arc::ptr_eq(self.gpu(), &stream.gpu) { Ok(()) } else { Err(self.not_of(stream, &call)) }
    }

    #[cold]
    fn not_of(&self, stream: &Stream, call: &dyn std::fmt::Display) -> Error {
        error!(
            Argument,
            "{call} cannot use {self} on {}: it belongs to another Gpu. Take it from the Gpu that \
             the stream belongs to.",
            stream.timeline
        )
    }
}

impl Region {
    pub(crate) fn range(self) -> ByteRange {
        ByteRange { start: self.offset, end: self.offset.saturating_add(self.size.0) }
    }

    /// The range, checked against the allocation.
    #[inline]
    pub(crate) fn range_in(self, entry: &EntryGuard) -> Result<ByteRange> {
        let range = self.range();
        if range.end > entry.size.0 {
            refuse!(Bounds, "{range} are not a region of {entry}.");
        }
        Ok(range)
    }

    /// The address of a region that `call` is about to use on `stream`. For mirrored memory it is
    /// nominal, and holds only as part of a job.
    #[inline]
    pub(crate) fn resolve(
        self,
        stream: &Stream,
        call: impl std::fmt::Display,
    ) -> Result<DeviceAddress> {
        Ok(self.resolve_end(stream, call)?.0)
    }

    /// Like [`resolve`](Self::resolve), and tells whether that is known to be device memory.
    #[inline]
    pub(crate) fn resolve_end(
        self,
        stream: &Stream,
        call: impl std::fmt::Display,
    ) -> Result<(DeviceAddress, bool)> {
        let entry = self.memory.lock()?;
        entry.check_is_of(stream, call)?;
        let (start, is_on_device) = match entry.mirror() {
            Some(mirror) => (mirror.nominal_address(), true),
            None => (entry.device_address(), entry.is_pooled_device_memory()),
        };
        Ok((start.offset(self.range_in(&entry)?.start), is_on_device))
    }

    /// Where the GPU finds the bytes that the host sees, whichever `Gpu` they are of.
    pub(crate) fn address_of_hosts_bytes(self) -> Result<DeviceAddress> {
        let entry = self.memory.lock()?;
        let start = entry.mirror().map_or(entry.device_address(), |mirror| mirror.host.address);
        Ok(start.offset(self.range_in(&entry)?.start))
    }

    /// Refuses a region at `address` whose `what` would not be aligned to `alignment` bytes.
    pub(crate) fn check_alignment(
        self,
        address: DeviceAddress,
        alignment: u64,
        what: impl std::fmt::Display,
    ) -> Result<()> {
        if !address.0.is_multiple_of(alignment) {
            refuse!(
                Argument,
                "{what} starts at offset {} of {}, which is not aligned to {alignment} bytes. Slice \
                 at a multiple of the element's size.",
                self.offset,
                self.memory.subject()
            );
        }
        Ok(())
    }

    pub(crate) fn used_to(self, access: Access) -> Operand {
        Operand::new(self.memory, Touch { range: self.range(), access })
    }

    pub(crate) fn meant_to(self, intent: Intent) -> Operand {
        Operand { fetches: intent.fetches(), ..self.used_to(intent.access()) }
    }
}
