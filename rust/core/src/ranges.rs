//! A set of byte ranges that finds those overlapping a given one, quickly at any count.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::ByteRange;

/// Items kept in a plain list. Most allocations never have more, and never pay for a tree.
const RECENT: usize = 8;

pub(crate) const EVERYTHING: ByteRange = ByteRange { start: 0, end: u64::MAX };

/// Something with a range, and an id that tells it from others with the same range.
pub(crate) trait Ranged {
    fn range(&self) -> ByteRange;
    fn id(&self) -> u64;
}

/// The first `INLINE` items need no allocation.
pub(crate) struct RangeSet<T, const INLINE: usize = 0> {
    recent: SmallVec<[T; INLINE]>,
    older: Option<Box<Tree<T>>>,
}

/// Ordered by the magnitude of the length and then by start. Within one magnitude, a search need
/// only look a known distance back.
struct Tree<T> {
    items: BTreeMap<Key, T>,
    magnitudes: u64,
}

type Key = (u32, u64, u64);

fn key(range: ByteRange, id: u64) -> Key {
    (range.size().0.max(1).ilog2(), range.start, id)
}

impl<T, const INLINE: usize> Default for RangeSet<T, INLINE> {
    fn default() -> Self {
        Self { recent: SmallVec::new(), older: None }
    }
}

impl<T: Ranged, const INLINE: usize> RangeSet<T, INLINE> {
    pub fn len(&self) -> usize {
        self.recent.len() + self.older.as_ref().map_or(0, |tree| tree.items.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn insert(&mut self, item: T) {
        if self.recent.len() == RECENT {
            self.spill();
        }
        if self.recent.len() == self.recent.capacity() {
            self.recent.reserve_exact(1);
        }
        self.recent.push(item);
    }

    #[cold]
    fn spill(&mut self) {
        let empty = || Box::new(Tree { items: BTreeMap::new(), magnitudes: 0 });
        let tree = self.older.get_or_insert_with(empty);
        for item in self.recent.drain(..) {
            let key = key(item.range(), item.id());
            tree.magnitudes |= 1 << key.0;
            tree.items.insert(key, item);
        }
    }

    /// The item of a set that has just one. Its range and id may be changed.
    pub fn only_mut(&mut self) -> Option<&mut T> {
        match (&mut self.recent[..], &self.older) {
            ([only], None) => Some(only),
            _ => None,
        }
    }

    pub fn get(&self, range: ByteRange, id: u64) -> Option<&T> {
        let recent = self.recent.iter().find(|item| item.id() == id);
        recent.or_else(|| self.older.as_ref()?.items.get(&key(range, id)))
    }

    #[inline(always)]
    pub fn remove(&mut self, range: ByteRange, id: u64) -> Option<T> {
        if let Some(at) = self.recent.iter().position(|item| item.id() == id) {
            return Some(self.recent.swap_remove(at));
        }
        self.remove_older(range, id)
    }

    #[inline(never)]
    fn remove_older(&mut self, range: ByteRange, id: u64) -> Option<T> {
        let tree = self.older.as_mut()?;
        let item = tree.items.remove(&key(range, id));
        if tree.items.is_empty() {
            self.older = None;
        }
        item
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.recent.iter().chain(self.older.iter().flat_map(|tree| tree.items.values()))
    }

    #[inline]
    pub fn overlapping(&self, range: ByteRange) -> impl Iterator<Item = &T> {
        // A search of the tree has some 200 bytes of state, which most callers need not set up.
        let older = self.older.as_ref().map_or_else(Vec::new, |tree| tree.near(range));
        self.recent.iter().chain(older).filter(move |item| item.range().overlaps(range))
    }

    /// Removes the items that overlap `range` and are `unwanted`.
    pub fn remove_where(&mut self, range: ByteRange, unwanted: impl Fn(&T) -> bool) {
        self.recent.retain(|item| !(item.range().overlaps(range) && unwanted(item)));
        if self.older.is_some() {
            let unwanted = self.overlapping(range).filter(|item| unwanted(item));
            let names: Vec<_> = unwanted.map(|item| (item.range(), item.id())).collect();
            for (range, id) in names {
                self.remove(range, id);
            }
        }
    }
}

impl<T> Tree<T> {
    /// Every item that overlaps `range`, and a few that end just before it.
    #[inline(never)]
    fn near(&self, range: ByteRange) -> Vec<&T> {
        let top = u64::BITS - self.magnitudes.leading_zeros();
        (0..top)
            .filter(|magnitude| (self.magnitudes >> magnitude) & 1 == 1)
            .flat_map(move |magnitude| {
                let from = range.start.saturating_sub(u64::MAX >> (63 - magnitude));
                self.items
                    .range((magnitude, from, 0)..(magnitude, range.end, 0))
                    .map(|(_, item)| item)
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Ranged for (ByteRange, u64) {
        fn range(&self) -> ByteRange {
            self.0
        }

        fn id(&self) -> u64 {
            self.1
        }
    }

    #[test]
    fn finds_what_a_plain_search_finds() {
        let range = |seed: u64| {
            let start = seed * 37 % 101;
            ByteRange { start, end: start + 1 + seed * 13 % 40 }
        };
        let (mut set, mut plain) = (RangeSet::<_>::default(), Vec::new());
        for id in 0..400 {
            set.insert((range(id), id));
            plain.push((range(id), id));
            if id % 7 == 0 {
                let gone = plain.remove(plain.len() / 2);
                assert_eq!(set.get(gone.0, gone.1), Some(&gone));
                assert_eq!(set.remove(gone.0, gone.1), Some(gone));
            }
            let probe = range(id * 3 + 1);
            if id % 11 == 0 {
                set.remove_where(probe, |item| item.1 % 2 == 0);
                plain.retain(|item| !(item.0.overlaps(probe) && item.1 % 2 == 0));
            }
            let mut found: Vec<_> = set.overlapping(probe).copied().collect();
            found.sort_by_key(|item| item.1);
            let expected: Vec<_> =
                plain.iter().filter(|item| item.0.overlaps(probe)).copied().collect();
            assert_eq!(found, expected);
            assert_eq!((set.len(), set.iter().count()), (plain.len(), plain.len()));
        }
    }

    #[test]
    fn a_few_items_need_no_tree_and_a_search_of_many_looks_at_few() {
        let range = |id: u64| ByteRange { start: id * 4, end: id * 4 + 4 };
        let mut set = RangeSet::<_>::default();
        for id in 0..1000 {
            assert_eq!(set.only_mut().is_some(), id == 1);
            assert_eq!(set.recent.capacity(), RECENT.min(id as usize));
            assert_eq!((set.is_empty(), set.older.is_none()), (id == 0, id <= RECENT as u64));
            set.insert((range(id), id));
        }
        assert_eq!(set.older.unwrap().near(range(500)).len(), 2);
    }
}
