//! The free ranges of some slabs: best fit, with splitting and merging. Every step takes time in
//! the logarithm of their number. It knows only numbers, and writes nothing into the memory.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{ByteRange, Bytes};

/// Every range starts at a multiple of this, as the driver's own small allocations do.
pub(super) const GRAIN: u64 = 512;

/// A range of this size or more starts at a multiple of it, as direct I/O needs.
const PAGE: u64 = 4096;

/// Some bytes of one slab. Ranges of two slabs never merge: a copy may not span two allocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    pub slab: u64,
    pub range: ByteRange,
}

#[derive(Default)]
pub(super) struct Holes {
    /// The end of each hole, by its slab and its start.
    ends: BTreeMap<(u64, u64), u64>,
    by_room: BTreeSet<Room>,
    pub total: u64,
}

/// In this order, the holes that a request fits are just those from some place on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Room {
    /// The bytes from its first page boundary on, or 0 if those are less than a page.
    aligned: u64,
    size: u64,
    slab: u64,
    start: u64,
}

impl Room {
    fn of(Extent { slab, range: ByteRange { start, end } }: Extent) -> Self {
        let aligned = end.saturating_sub(start.next_multiple_of(PAGE));
        Self { aligned: if aligned < PAGE { 0 } else { aligned }, size: end - start, slab, start }
    }
}

impl Holes {
    /// The smallest hole that holds `size`.
    pub fn best_for(&self, Bytes(size): Bytes) -> Option<Extent> {
        let least = Room { aligned: if size < PAGE { 0 } else { size }, size, ..Room::default() };
        let &Room { size, slab, start, .. } = self.by_room.range(least..).next()?;
        Some(Extent { slab, range: ByteRange::at(start, Bytes(size)) })
    }

    /// Takes `size` from a hole that holds it, and leaves the rest.
    pub fn carve(&mut self, hole: Extent, Bytes(size): Bytes) -> Extent {
        let Extent { slab, range } = hole;
        let start = if size < PAGE { range.start } else { range.start.next_multiple_of(PAGE) };
        let end = range.end.min(start + size.next_multiple_of(GRAIN));
        self.remove(hole);
        for rest in [ByteRange { end: start, ..range }, ByteRange { start: end, ..range }] {
            if !rest.is_empty() {
                self.insert(Extent { slab, range: rest });
            }
        }
        Extent { slab, range: ByteRange { start, end } }
    }

    /// Adds free bytes, and returns the hole that they are then part of.
    pub fn add(&mut self, free: Extent) -> Extent {
        let Extent { slab, mut range } = free;
        let mut near = self.ends.range(..=(slab, range.end)).rev().peekable();
        let after = near.next_if(|(place, _)| **place == (slab, range.end));
        let before = near.next_if(|(place, end)| place.0 == slab && **end == range.start);
        let neighbours =
            [before, after].map(|it| it.map(|(&(_, start), &end)| ByteRange { start, end }));
        for other in neighbours.into_iter().flatten() {
            self.remove(Extent { slab, range: other });
            range =
                ByteRange { start: range.start.min(other.start), end: range.end.max(other.end) };
        }
        self.insert(Extent { slab, range });
        Extent { slab, range }
    }

    pub fn remove(&mut self, hole: Extent) {
        self.ends.remove(&(hole.slab, hole.range.start));
        self.by_room.remove(&Room::of(hole));
        self.total -= hole.range.size().0;
    }

    fn insert(&mut self, hole: Extent) {
        self.ends.insert((hole.slab, hole.range.start), hole.range.end);
        self.by_room.insert(Room::of(hole));
        self.total += hole.range.size().0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLABS: [u64; 3] = [1000, 9 * PAGE + 700, 64 * PAGE];

    /// What lies between the live ranges, found the slow way.
    fn gaps(live: &[Extent]) -> Vec<Extent> {
        let mut gaps = Vec::new();
        for (slab, size) in (0..).zip(SLABS) {
            let mut taken: Vec<_> = live.iter().filter(|it| it.slab == slab).collect();
            taken.sort_by_key(|it| it.range.start);
            let mut start = 0;
            for next in taken.iter().map(|it| it.range).chain([ByteRange::at(size, Bytes(0))]) {
                assert!(start <= next.start, "live ranges overlap, or leave their slab");
                gaps.push(Extent { slab, range: ByteRange { start, end: next.start } });
                start = next.end;
            }
        }
        gaps.retain(|gap| !gap.range.is_empty());
        gaps
    }

    #[test]
    fn ranges_never_overlap_and_whatever_fits_gets_the_least_room_that_holds_it() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut holes, mut live) = (Holes::default(), Vec::new());
            gaps(&live).into_iter().for_each(|slab| _ = holes.add(slab));
            for _ in 0..300 {
                if random.u8(..5) < 2 && !live.is_empty() {
                    holes.add(live.swap_remove(random.usize(..live.len())));
                }
                let free = gaps(&live);
                assert_eq!(holes.by_room.len(), free.len(), "seed {seed}: holes did not merge");
                assert_eq!(holes.total, free.iter().map(|gap| gap.range.size().0).sum::<u64>());

                let magnitude = random.u8(..17);
                let size = random.u64(1..=1 << magnitude);
                let alignment = if size < PAGE { GRAIN } else { PAGE };
                let fits =
                    |it: &Extent| it.range.start.next_multiple_of(alignment) + size <= it.range.end;
                let best = free.into_iter().filter(fits).min_by_key(|gap| Room::of(*gap));
                assert_eq!(holes.best_for(Bytes(size)), best, "seed {seed}");
                if let Some(hole) = best {
                    let taken = holes.carve(hole, Bytes(size));
                    assert!(taken.range.start.is_multiple_of(alignment), "seed {seed}");
                    assert!((size..size + GRAIN).contains(&taken.range.size().0), "seed {seed}");
                    live.push(taken);
                }
            }
        }
    }
}
