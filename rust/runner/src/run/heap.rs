//! What `malloc` in a kernel takes from. It lasts from launch to launch.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use super::mapping::{HEAP_AT, Mapping};

/// A card's default.
const SIZE: usize = 8 << 20;
/// Blocks are aligned to this, and at least as far apart, so that an overrun is seen.
const GAP: usize = 16;

pub struct Heap {
    mapping: Mapping,
    /// The end of each live block, by its start.
    blocks: BTreeMap<usize, usize>,
    /// Where the search goes on, so that freed bytes stay unused for as long as they can.
    next: usize,
}

impl Heap {
    pub fn new() -> io::Result<Self> {
        let mapping = Mapping::open_near(HEAP_AT, SIZE)?;
        Ok(Self { next: mapping.0.start, mapping, blocks: BTreeMap::new() })
    }

    pub fn range(&self) -> Range<usize> {
        self.mapping.0.clone()
    }

    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let start =
            self.room_from(self.next, size).or_else(|| self.room_from(self.range().start, size))?;
        self.blocks.insert(start, start + size);
        self.next = (start + size + GAP).next_multiple_of(GAP);
        Some(start)
    }

    fn room_from(&self, mut start: usize, size: usize) -> Option<usize> {
        let limit = self.range().end;
        for (&taken, &end) in self.blocks.range(start..).chain([(&limit, &limit)]) {
            if taken.saturating_sub(start + GAP) >= size.max(1) {
                return Some(start);
            }
            start = (end + GAP).next_multiple_of(GAP);
        }
        None
    }

    /// Whether there was such a block.
    pub fn release(&mut self, start: usize) -> bool {
        self.blocks.remove(&start).is_some()
    }

    pub fn holds(&self, at: usize, size: usize) -> bool {
        self.blocks.range(..=at).next_back().is_some_and(|(_, end)| at + size <= *end)
    }
}
