//! Size classes: eight to each doubling, so that rounding wastes less than an eighth.

use crate::base::Bytes;

const SMALLEST: u64 = 256;

/// A size class, counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Class(u16);

impl Class {
    pub fn of(size: Bytes) -> Self {
        let last = size.0.max(SMALLEST) - 1;
        let shift = last.ilog2() - 3;
        Self(shift as u16 * 8 + (last >> shift) as u16 - 47)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The largest size in this class, which is what its requests are rounded up to.
    pub fn size(self) -> Bytes {
        Bytes((8 + u64::from(self.0 % 8)) << (5 + self.0 / 8))
    }
}

pub(crate) fn rounded(size: Bytes) -> Bytes {
    Class::of(size).size()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_wastes_less_than_an_eighth_and_keeps_a_class_together() {
        assert_eq!((Class::of(Bytes(1)), rounded(Bytes(1))), (Class(0), Bytes(256)));
        assert_eq!((Class::of(Bytes(257)), rounded(Bytes(257))), (Class(1), Bytes(288)));
        let near_powers = (9..63).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        for size in (256..5000).chain(near_powers).chain([i64::MAX as u64]) {
            let (class, Bytes(most)) = (Class::of(Bytes(size)), rounded(Bytes(size)));
            assert!(most >= size && most - size < size.div_ceil(8), "{size}");
            assert_eq!(Class::of(Bytes(most)), class);
            if size < 1 << 62 {
                assert_eq!(Class::of(Bytes(most + 1)).index(), class.index() + 1);
            }
        }
    }
}
