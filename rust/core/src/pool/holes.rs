//! The free ranges of some slabs: best fit, with splitting and merging. Merging takes constant time,
//! and a search the logarithm of the number of holes of about the size sought. It knows only
//! numbers, and writes nothing into the memory.

use std::collections::BTreeMap;

use crate::base::{ByteRange, Bytes};

/// A range of this size or more starts at a multiple of it, as direct I/O needs.
const PAGE: u64 = 4096;

/// Some bytes of one slab, free or not. Those of two slabs never merge: a copy may not span two
/// allocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    pub slab: u64,
    pub range: ByteRange,
    link: usize,
}

/// An extent in its slab's chain, which runs by address.
#[derive(Clone, Copy)]
struct Link {
    slab: u64,
    range: ByteRange,
    before: Option<usize>,
    after: Option<usize>,
    is_free: bool,
}

pub(super) struct Holes {
    /// Every range starts at a multiple of this.
    pub grain: u64,
    links: Vec<Link>,
    spare_links: Vec<usize>,
    /// The free links, by the magnitude of their room.
    bins: Vec<BTreeMap<Room, usize>>,
    /// A bit for each bin that is not empty.
    filled: u64,
    pub total: u64,
}

/// In this order, the holes that a request fits are just those from some place on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Room {
    /// The largest request that fits.
    bytes: u64,
    slab: u64,
    start: u64,
}

impl Room {
    fn of(slab: u64, ByteRange { start, end }: ByteRange) -> Self {
        let aligned = end.saturating_sub(start.next_multiple_of(PAGE));
        Self { bytes: aligned.max((end - start).min(PAGE - 1)), slab, start }
    }

    fn bin(self) -> usize {
        self.bytes.ilog2() as usize
    }
}

impl Holes {
    pub fn new(grain: u64) -> Self {
        let (links, spare_links, bins) = Default::default();
        Self { grain, links, spare_links, bins, filled: 0, total: 0 }
    }

    /// Adds a slab, and returns the hole that is all of it.
    pub fn add_slab(&mut self, slab: u64, size: Bytes) -> Extent {
        let range = ByteRange::whole(size);
        let link = self.new_link(Link { slab, range, before: None, after: None, is_free: false });
        self.list(link)
    }

    /// Forgets a slab that is all one hole.
    pub fn remove_slab(&mut self, hole: Extent) {
        self.unlist(hole.link);
        self.spare_links.push(hole.link);
    }

    /// The smallest hole that holds `size`.
    pub fn best_for(&self, size: Bytes) -> Option<Extent> {
        let least = Room { bytes: size.0, ..Room::default() };
        let (_, &link) = self.bins.get(least.bin())?.range(least..).next().or_else(|| {
            let larger = self.filled & (!1 << least.bin());
            self.bins.get(larger.trailing_zeros() as usize)?.first_key_value()
        })?;
        Some(self.extent(link))
    }

    /// Takes `size` from a hole that holds it, and leaves the rest.
    pub fn carve(&mut self, Extent { range, mut link, .. }: Extent, Bytes(size): Bytes) -> Extent {
        let start = if size < PAGE { range.start } else { range.start.next_multiple_of(PAGE) };
        let end = start + size.next_multiple_of(self.grain);
        self.unlist(link);
        if start > range.start {
            let head = link;
            link = self.split(head, start);
            self.list(head);
        }
        if end < range.end {
            let tail = self.split(link, end);
            self.list(tail);
        }
        self.extent(link)
    }

    /// Frees what was carved, and returns the hole that it is then part of.
    pub fn give_back(&mut self, Extent { mut link, .. }: Extent) -> Extent {
        let Link { before, after, .. } = self.links[link];
        if let Some(after) = after.filter(|&it| self.links[it].is_free) {
            self.unlist(after);
            self.join(link, after);
        }
        if let Some(before) = before.filter(|&it| self.links[it].is_free) {
            self.unlist(before);
            self.join(before, link);
            link = before;
        }
        self.list(link)
    }

    fn extent(&self, link: usize) -> Extent {
        Extent { slab: self.links[link].slab, range: self.links[link].range, link }
    }

    /// Returns a new link for the bytes from `at` on.
    fn split(&mut self, first: usize, at: u64) -> usize {
        let whole = self.links[first];
        let range = ByteRange { start: at, ..whole.range };
        let second = self.new_link(Link { range, before: Some(first), ..whole });
        (self.links[first].range.end, self.links[first].after) = (at, Some(second));
        whole.after.inspect(|&next| self.links[next].before = Some(second));
        second
    }

    fn join(&mut self, first: usize, second: usize) {
        let Link { range, after, .. } = self.links[second];
        (self.links[first].range.end, self.links[first].after) = (range.end, after);
        after.inspect(|&next| self.links[next].before = Some(first));
        self.spare_links.push(second);
    }

    fn new_link(&mut self, link: Link) -> usize {
        let Some(spare) = self.spare_links.pop() else {
            self.links.push(link);
            return self.links.len() - 1;
        };
        self.links[spare] = link;
        spare
    }

    fn list(&mut self, link: usize) -> Extent {
        let hole = self.extent(link);
        let room = Room::of(hole.slab, hole.range);
        if self.bins.len() <= room.bin() {
            self.bins.resize_with(room.bin() + 1, BTreeMap::new);
        }
        self.bins[room.bin()].insert(room, link);
        self.filled |= 1 << room.bin();
        self.links[link].is_free = true;
        self.total += hole.range.size().0;
        hole
    }

    fn unlist(&mut self, link: usize) {
        let Link { slab, range, .. } = self.links[link];
        let room = Room::of(slab, range);
        self.bins[room.bin()].remove(&room);
        if self.bins[room.bin()].is_empty() {
            self.filled &= !(1 << room.bin());
        }
        self.links[link].is_free = false;
        self.total -= range.size().0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRAIN: u64 = 512;
    const SLABS: [u64; 3] = [1000, 9 * PAGE + 700, 64 * PAGE];

    /// What lies between the live ranges, found the slow way.
    fn gaps(live: &[Extent]) -> Vec<(u64, ByteRange)> {
        let mut gaps = Vec::new();
        for (slab, size) in (0..).zip(SLABS) {
            let mut taken: Vec<_> = live.iter().filter(|it| it.slab == slab).collect();
            taken.sort_by_key(|it| it.range.start);
            let mut start = 0;
            for next in taken.iter().map(|it| it.range).chain([ByteRange::at(size, Bytes(0))]) {
                assert!(start <= next.start, "live ranges overlap, or leave their slab");
                gaps.push((slab, ByteRange { start, end: next.start }));
                start = next.end;
            }
        }
        gaps.retain(|(_, gap)| !gap.is_empty());
        gaps
    }

    #[test]
    fn ranges_never_overlap_and_whatever_fits_gets_the_least_room_that_holds_it() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut holes, mut live) = (Holes::new(GRAIN), Vec::new());
            (0..).zip(SLABS).for_each(|(slab, size)| _ = holes.add_slab(slab, Bytes(size)));
            for _ in 0..300 {
                if random.u8(..5) < 2 && !live.is_empty() {
                    holes.give_back(live.swap_remove(random.usize(..live.len())));
                }
                let free = gaps(&live);
                let listed: usize = holes.bins.iter().map(BTreeMap::len).sum();
                assert_eq!(listed, free.len(), "seed {seed}: holes did not merge");
                assert_eq!(holes.links.len() - holes.spare_links.len(), listed + live.len());
                assert_eq!(holes.total, free.iter().map(|(_, gap)| gap.size().0).sum::<u64>());

                let magnitude = random.u8(..17);
                let size = random.u64(1..=1 << magnitude);
                let alignment = if size < PAGE { GRAIN } else { PAGE };
                let fitting = free
                    .into_iter()
                    .filter(|(_, gap)| gap.start.next_multiple_of(alignment) + size <= gap.end);
                let best = fitting.min_by_key(|&(slab, gap)| Room::of(slab, gap));
                let found = holes.best_for(Bytes(size));
                assert_eq!(found.map(|it| (it.slab, it.range)), best, "seed {seed}");
                if let Some(hole) = found {
                    let taken = holes.carve(hole, Bytes(size));
                    assert!(taken.range.start.is_multiple_of(alignment), "seed {seed}");
                    assert!((size..size + GRAIN).contains(&taken.range.size().0), "seed {seed}");
                    live.push(taken);
                }
            }
        }
    }
}
