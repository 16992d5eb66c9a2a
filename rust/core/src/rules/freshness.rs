//! The freshness rule, for memory with a copy on each side: a use first fetches what is stale in
//! its range, and a write makes the other side stale. No byte is ever stale on both.

use rangemap::RangeSet;

use super::conflict::Access;
use crate::base::{ByteRange, Bytes};

/// Where bytes can live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the host's memory.
    Host,
    /// On this card.
    Device,
}

impl Place {
    /// The other one.
    pub fn other(self) -> Self {
        if self == Self::Host { Self::Device } else { Self::Host }
    }
}

/// What a user says that they will do to some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Only read them.
    Read,
    /// Write any of them, and read them too.
    Write,
    /// Write every one of them, and read none before that.
    Overwrite,
}

impl From<Access> for Intent {
    fn from(access: Access) -> Self {
        if access == Access::Read { Self::Read } else { Self::Write }
    }
}

impl Intent {
    /// What that is to the conflict rule.
    pub fn access(self) -> Access {
        if self == Self::Read { Access::Read } else { Access::Write }
    }

    /// Whether what the bytes hold now matters.
    pub fn fetches(self) -> bool {
        self != Self::Overwrite
    }
}

/// For each place, the bytes of one allocation that are stale there.
pub struct Freshness([RangeSet<u64>; 2]);

impl Freshness {
    /// An allocation that only the host has.
    pub fn on_host(size: Bytes) -> Self {
        let mut freshness = Self(Default::default());
        freshness.note_written(Place::Host, ByteRange::whole(size));
        freshness
    }

    /// What a use of `range` in `place` must fetch, in order.
    pub fn stale(&self, place: Place, range: ByteRange) -> impl Iterator<Item = ByteRange> {
        let found = self.0[place as usize].overlapping(range.start..range.end);
        found.map(move |it| range.within(it.clone().into()))
    }

    /// Whether that is nothing.
    #[inline]
    pub fn is_fresh(&self, place: Place, range: ByteRange) -> bool {
        self.0[place as usize].is_empty() || self.stale(place, range).next().is_none()
    }

    /// Whether it is all of `range`.
    #[inline]
    pub fn is_all_stale(&self, place: Place, range: ByteRange) -> bool {
        self.0[place as usize].get(&range.start).is_some_and(|it| it.end >= range.end)
    }

    /// The bytes have been copied to `place`, and so are fresh on both sides.
    pub fn note_fetched(&mut self, place: Place, range: ByteRange) {
        if !self.is_fresh(place, range) {
            self.0[place as usize].remove(range.into());
        }
    }

    /// The bytes are now fresh only in `place`.
    pub fn note_written(&mut self, place: Place, range: ByteRange) {
        if !self.is_all_stale(place.other(), range) {
            self.note_fetched(place, range);
            self.0[place.other() as usize].insert(range.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Place::{Device, Host};
    use super::*;

    #[test]
    fn agrees_with_a_version_number_for_each_byte_on_each_side() {
        const SIZE: u64 = 24;
        let mut random = fastrand::Rng::with_seed(1);
        let mut freshness = Freshness::on_host(Bytes(SIZE));
        let mut versions = [[1, 0]; SIZE as usize];
        for version in 2..5000 {
            let (place, start) = ([Host, Device][random.usize(..2)], random.u64(..=SIZE));
            let range = ByteRange { start, end: random.u64(start..=SIZE) };
            let (here, there) = if place == Host { (0, 1) } else { (1, 0) };
            let is_old = |at: &u64| versions[*at as usize][here] < versions[*at as usize][there];
            let old: Vec<_> = (start..range.end).filter(is_old).collect();

            let stale: Vec<_> = freshness.stale(place, range).collect();
            assert_eq!(stale.iter().flat_map(|it| it.start..it.end).collect::<Vec<_>>(), old);
            assert!(stale.windows(2).all(|pair| pair[0].end < pair[1].start));
            assert_eq!(freshness.is_fresh(place, range), old.is_empty());
            if !range.is_empty() {
                assert_eq!(freshness.is_all_stale(place, range), stale == [range]);
            }

            let bytes = versions[start as usize..range.end as usize].iter_mut();
            if random.bool() {
                freshness.note_written(place, range);
                bytes.for_each(|byte| byte[here] = version);
            } else {
                freshness.note_fetched(place, range);
                bytes.for_each(|byte| byte[here] = byte[here].max(byte[there]));
            }
        }
    }

    #[test]
    fn only_an_overwrite_skips_the_fetch_and_it_conflicts_as_a_write() {
        let intents = [Intent::Read, Intent::Write, Intent::Overwrite];
        assert_eq!(intents.map(Intent::fetches), [true, true, false]);
        assert_eq!(intents.map(Intent::access), [Access::Read, Access::Write, Access::Write]);
        assert_eq!([Access::Read, Access::Write].map(Intent::from), intents[..2]);
    }
}
