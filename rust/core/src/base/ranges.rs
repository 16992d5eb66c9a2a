//! A set of byte ranges that finds those overlapping a given one, quickly at any count.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::units::ByteRange;

/// Items kept in a plain list. Most allocations never have more, and never pay for a tree.
const RECENT: usize = 8;

const CLASSES: usize = 3;

pub(crate) const EVERYTHING: ByteRange = ByteRange { start: 0, end: u64::MAX };

/// Which classes of item a search takes in. It spends no time on the others.
#[derive(Clone, Copy)]
pub(crate) struct Classes(u8);

impl Classes {
    pub const ALL: Self = Self::of(&[0, 1, 2]);

    pub const fn of(classes: &[u8]) -> Self {
        match classes {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first | Self::of(rest).0),
        }
    }

    fn include(self, class: u8) -> bool {
        (self.0 >> class) & 1 == 1
    }
}

/// Something with a range, and an id that tells it from others of its class with the same range.
pub(crate) trait Ranged {
    fn range(&self) -> ByteRange;
    fn id(&self) -> u64;

    /// 0, 1 or 2.
    fn class(&self) -> u8 {
        0
    }
}

/// The first `INLINE` items need no allocation.
pub(crate) struct RangeSet<T, const INLINE: usize = 0> {
    recent: SmallVec<[T; INLINE]>,
    older: Option<Box<Tree<T>>>,
}

/// Ordered by class, by the magnitude of the length, and then by start. Within one magnitude, a
/// search need only look a known distance back.
struct Tree<T> {
    items: BTreeMap<Key, T>,
    /// For each class, a bit for each magnitude that it has had.
    magnitudes: [u64; CLASSES],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    class: u8,
    magnitude: u32,
    start: u64,
    end: u64,
    id: u64,
}

impl Key {
    fn new(class: u8, range: ByteRange, id: u64) -> Self {
        let magnitude = range.size().0.max(1).ilog2();
        Self { class, magnitude, start: range.start, end: range.end, id }
    }

    fn of(item: &impl Ranged) -> Self {
        Self::new(item.class(), item.range(), item.id())
    }
}

impl<T, const INLINE: usize> Default for RangeSet<T, INLINE> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, const INLINE: usize> RangeSet<T, INLINE> {
    pub const fn new() -> Self {
        Self { recent: SmallVec::new_const(), older: None }
    }
}

impl<T: Ranged, const INLINE: usize> RangeSet<T, INLINE> {
    pub fn len(&self) -> usize {
        self.recent.len() + self.older.as_ref().map_or(0, |tree| tree.items.len())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.recent.is_empty() && self.older.is_none()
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
        let empty = || Box::new(Tree { items: BTreeMap::new(), magnitudes: [0; CLASSES] });
        let tree = self.older.get_or_insert_with(empty);
        for item in self.recent.drain(..) {
            let key = Key::of(&item);
            tree.magnitudes[usize::from(key.class)] |= 1 << key.magnitude;
            tree.items.insert(key, item);
        }
    }

    /// The items of a set that has only a few. Their classes, ranges and ids may be changed.
    #[inline]
    pub fn few_mut(&mut self) -> Option<&mut [T]> {
        self.older.is_none().then_some(&mut self.recent)
    }

    /// The item with this range and id, in a set whose ids are unique across classes.
    pub fn get(&self, range: ByteRange, id: u64) -> Option<&T> {
        let older = |class| self.older.as_ref()?.items.get(&Key::new(class, range, id));
        let recent = self.recent.iter().find(|item| item.id() == id && item.range() == range);
        recent.or_else(|| (0..CLASSES as u8).find_map(older))
    }

    /// Any item of this class with just this range.
    pub fn find(&self, class: u8, range: ByteRange) -> Option<&T> {
        let (first, last) = (Key::new(class, range, 0), Key::new(class, range, u64::MAX));
        let recent = self.recent.iter().find(|item| (item.class(), item.range()) == (class, range));
        recent.or_else(|| Some(self.older.as_ref()?.items.range(first..=last).next()?.1))
    }

    /// Removes what [`get`](Self::get) finds.
    #[inline(always)]
    pub fn remove(&mut self, range: ByteRange, id: u64) -> Option<T> {
        match self.recent.iter().position(|item| item.id() == id && item.range() == range) {
            Some(at) => Some(self.recent.swap_remove(at)),
            None => (0..CLASSES as u8).find_map(|it| self.remove_older(Key::new(it, range, id))),
        }
    }

    /// Removes the item that has the class, range and id of `like`.
    pub fn remove_like(&mut self, like: &T) -> Option<T> {
        let key = Key::of(like);
        match self.recent.iter().position(|item| Key::of(item) == key) {
            Some(at) => Some(self.recent.swap_remove(at)),
            None => self.remove_older(key),
        }
    }

    #[inline(never)]
    fn remove_older(&mut self, key: Key) -> Option<T> {
        let tree = self.older.as_mut()?;
        let item = tree.items.remove(&key);
        if tree.items.is_empty() {
            self.older = None;
        }
        item
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.recent.iter().chain(self.older.iter().flat_map(|tree| tree.items.values()))
    }

    /// It finds each item only when asked for it, so a caller that stops early pays for no more.
    #[inline]
    pub fn overlapping(&self, range: ByteRange, classes: Classes) -> impl Iterator<Item = &T> {
        let is_wanted =
            move |item: &&T| item.range().overlaps(range) && classes.include(item.class());
        // A search of the tree has some 200 bytes of state, which most callers need not set up.
        let mut older = self.older.as_ref().map(|tree| tree.overlapping(range, classes));
        self.recent
            .iter()
            .filter(is_wanted)
            .chain(std::iter::from_fn(move || older.as_mut()?.next()))
    }

    /// Removes the items that overlap `range` and are `unwanted`.
    pub fn remove_where(&mut self, range: ByteRange, unwanted: impl Fn(&T) -> bool) {
        self.remove_recent_where(range, &unwanted);
        if let Some(tree) = &self.older {
            let found = tree.overlapping(range, Classes::ALL).filter(|item| unwanted(item));
            for key in found.map(Key::of).collect::<Vec<_>>() {
                self.remove_older(key);
            }
        }
    }

    /// Like [`remove_where`](Self::remove_where), but looks only at the last few items added.
    pub fn remove_recent_where(&mut self, range: ByteRange, unwanted: impl Fn(&T) -> bool) {
        self.recent.retain(|item| !(item.range().overlaps(range) && unwanted(item)));
    }
}

impl<T> Tree<T> {
    #[inline(never)]
    fn overlapping(&self, range: ByteRange, classes: Classes) -> Box<dyn Iterator<Item = &T> + '_> {
        let groups = (0..CLASSES as u8).filter(move |&it| classes.include(it)).flat_map(|class| {
            let magnitudes = self.magnitudes[usize::from(class)];
            let top = u64::BITS - magnitudes.leading_zeros();
            (0..top).filter(move |bit| (magnitudes >> bit) & 1 == 1).map(move |bit| (class, bit))
        });
        Box::new(groups.flat_map(move |(class, magnitude)| self.search(class, magnitude, range)))
    }

    fn search(&self, class: u8, magnitude: u32, range: ByteRange) -> impl Iterator<Item = &T> {
        // The first key with this start that reaches into the range.
        let reaching = move |start| Key { class, magnitude, start, end: range.start + 1, id: 0 };
        let past = Key { end: 0, ..reaching(range.end) };
        let farthest = range.start.saturating_sub(u64::MAX >> (63 - magnitude));
        let mut rest = self.items.range(reaching(farthest).min(past)..past);
        std::iter::from_fn(move || {
            loop {
                match rest.next()? {
                    (key, item) if key.end > range.start => return Some(item),
                    (key, _) => rest = self.items.range(reaching(key.start)..past),
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local!(static LOOKS: Cell<usize> = const { Cell::new(0) });

    impl Ranged for (ByteRange, u64) {
        fn range(&self) -> ByteRange {
            LOOKS.set(LOOKS.get() + 1);
            self.0
        }

        fn id(&self) -> u64 {
            self.1
        }

        fn class(&self) -> u8 {
            (self.1 % 3) as u8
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
                assert_eq!(set.find(gone.class(), gone.0), Some(&gone));
                let removed =
                    if id % 2 == 0 { set.remove(gone.0, gone.1) } else { set.remove_like(&gone) };
                assert_eq!((removed, set.find(gone.class(), gone.0)), (Some(gone), None));
            }
            let probe = range(id * 3 + 1);
            if id % 11 == 0 {
                set.remove_where(probe, |item| item.1 % 2 == 0);
                plain.retain(|item| !(item.0.overlaps(probe) && item.1 % 2 == 0));
            }
            for classes in [&[0, 1, 2][..], &[1], &[0, 2]] {
                let mut found: Vec<_> = set.overlapping(probe, Classes::of(classes)).collect();
                found.sort_by_key(|item| item.1);
                let is_wanted =
                    |it: &&(ByteRange, u64)| it.0.overlaps(probe) && classes.contains(&it.class());
                assert_eq!(found, plain.iter().filter(is_wanted).collect::<Vec<_>>());
            }
            assert_eq!((set.len(), set.iter().count()), (plain.len(), plain.len()));
        }
    }

    #[test]
    fn a_few_items_need_no_tree_and_a_search_of_many_looks_at_few() {
        let range = |id: u64| ByteRange { start: id * 4, end: id * 4 + 4 };
        let mut set = RangeSet::<_>::default();
        for id in 0..1000 {
            assert_eq!(set.few_mut().is_some(), id <= RECENT as u64);
            assert_eq!(set.recent.capacity(), RECENT.min(id as usize));
            assert_eq!((set.is_empty(), set.older.is_none()), (id == 0, id <= RECENT as u64));
            set.insert((range(id), id));
        }
        LOOKS.set(0);
        assert_eq!(set.overlapping(range(500), Classes::ALL).count(), 1);
        assert!(LOOKS.get() <= RECENT);
    }
}
