//! The bytes that work touches, and the record of them that unordered conflicts are found in.

use std::collections::VecDeque;
use std::fmt;

use unibuf_core::{Bytes, DeviceAddress};

/// One range that a piece of work reads or writes.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub at: DeviceAddress,
    pub size: Bytes,
    pub writes: bool,
    pub alignment: u64,
}

impl Touch {
    pub fn read(at: DeviceAddress, size: Bytes) -> Self {
        Self { at, size, writes: false, alignment: 1 }
    }

    pub fn write(at: DeviceAddress, size: Bytes) -> Self {
        Self { writes: true, ..Self::read(at, size) }
    }

    pub fn end(&self) -> u64 {
        self.at.0.saturating_add(self.size.0)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.at.0.max(other.at.0) < self.end().min(other.end())
    }
}

impl fmt::Display for Touch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.writes { "writes" } else { "reads" };
        write!(f, "{verb} {} at {:#x}", self.size, self.at.0)
    }
}

/// A touch by the work at some position in a queue.
pub(crate) struct Record {
    pub position: u64,
    pub work: &'static str,
    pub touch: Touch,
}

/// One queue's records, oldest first.
#[derive(Default)]
pub(crate) struct History(VecDeque<Record>);

impl History {
    pub fn push(&mut self, record: Record) {
        self.0.push_back(record);
    }

    pub fn forget_up_to(&mut self, position: u64) {
        let count = self.0.partition_point(|record| record.position <= position);
        self.0.drain(..count);
    }

    /// Freed addresses come back as other memory, which owes nothing to these records.
    pub fn forget_range(&mut self, freed: &Touch) {
        self.0.retain(|record| !record.touch.overlaps(freed));
    }

    pub fn conflict_after(&self, position: u64, touch: &Touch) -> Option<&Record> {
        self.0
            .iter()
            .rev()
            .take_while(|record| record.position > position)
            .find(|record| (record.touch.writes || touch.writes) && record.touch.overlaps(touch))
    }
}
