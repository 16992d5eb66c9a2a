//! Sizes, ranges and addresses.

use std::fmt;
use std::ops::Range;

/// A size in bytes. It prints as people write it: `40 B`, `64 MiB`, `1000000 B`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Only exact multiples are abbreviated, so two sizes that differ never print alike.
        for (shift, unit) in [(30, "GiB"), (20, "MiB"), (10, "KiB")] {
            if self.0 != 0 && self.0.trailing_zeros() >= shift {
                return write!(f, "{} {unit}", self.0 >> shift);
            }
        }
        write!(f, "{} B", self.0)
    }
}

/// The bytes `start..end` of one allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteRange {
    /// The offset of the first byte.
    pub start: u64,
    /// The offset just past the last byte.
    pub end: u64,
}

impl ByteRange {
    /// All of an allocation of this size.
    pub fn whole(size: Bytes) -> Self {
        Self { start: 0, end: size.0 }
    }

    /// `size` bytes from `start`, or as many of them as a `u64` can count.
    pub(crate) fn at(start: u64, size: Bytes) -> Self {
        Self { start, end: start.saturating_add(size.0) }
    }

    /// How many bytes the range holds.
    pub fn size(self) -> Bytes {
        Bytes(self.end - self.start)
    }

    /// Whether it holds no byte, and so overlaps nothing.
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// Whether a byte lies in both ranges.
    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    /// The part of it that lies in `other`, which it overlaps.
    pub(crate) fn within(self, other: Self) -> Self {
        Self { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// Whether every byte of `other` lies in this range.
    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

impl From<Range<u64>> for ByteRange {
    fn from(Range { start, end }: Range<u64>) -> Self {
        Self { start, end }
    }
}

impl From<ByteRange> for Range<u64> {
    fn from(range: ByteRange) -> Self {
        range.start..range.end
    }
}

impl fmt::Display for ByteRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bytes [{}, {})", self.start, self.end)
    }
}

/// An address as the GPU sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceAddress(pub u64);

impl DeviceAddress {
    /// The address `bytes` further on.
    pub fn offset(self, bytes: u64) -> Self {
        Self(self.0 + bytes)
    }
}

/// An address as the host sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostAddress(pub u64);
