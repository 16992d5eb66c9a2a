//! The GPU work in flight on one allocation.

use std::fmt;
use std::sync::Arc;

use crate::ByteRange;
use crate::conflict::Touch;
use crate::ranges::{EVERYTHING, RangeSet, Ranged};
use crate::wait::{Point, Points};

/// What the user called, for messages.
#[derive(Clone, PartialEq)]
pub(crate) enum Call {
    Method(&'static str),
    Kernel(Arc<str>),
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Method(name) => f.write_str(name),
            Self::Kernel(name) => write!(f, "kernel \"{name}\""),
        }
    }
}

pub(crate) struct Use {
    pub touch: Touch,
    pub point: Point,
    pub call: Call,
    id: u64,
}

impl Ranged for Use {
    fn range(&self) -> ByteRange {
        self.touch.range
    }

    fn id(&self) -> u64 {
        self.id
    }
}

#[derive(Default)]
pub(crate) struct Uses {
    set: RangeSet<Use, 1>,
    added: u64,
    /// The count at which finished uses are next cleared out of the whole set.
    sweep_at: usize,
}

impl Uses {
    /// Adds the unfinished work that conflicts with `touch` to `into`.
    pub fn conflicting(&self, touch: Touch, into: &mut Points) {
        for earlier in self.set.overlapping(touch.range) {
            if earlier.touch.conflicts_with(touch) {
                into.add(&earlier.point);
            }
        }
    }

    /// Another stream's use is kept until it is done, even if this one is ordered after it, because
    /// that ordering can still fail.
    pub fn add(&mut self, touch: Touch, point: &Point, call: &Call) {
        let is_obsolete = |earlier: &Use| {
            let stands_for = earlier.point.timeline == point.timeline
                && earlier.point.operation <= point.operation
                && touch.subsumes(earlier.touch);
            stands_for || earlier.point.is_done()
        };
        self.added += 1;
        // The usual case, in which no reference count need move.
        if let Some(only) = self.set.only_mut()
            && only.point.timeline == point.timeline
            && is_obsolete(only)
        {
            (only.touch, only.point.operation, only.id) = (touch, point.operation, self.added);
            if only.call != *call {
                only.call = call.clone();
            }
            return;
        }
        self.set.remove_where(touch.range, is_obsolete);
        if self.set.len() >= self.sweep_at {
            self.set.remove_where(EVERYTHING, |earlier| earlier.point.is_done());
            self.sweep_at = 2 * self.set.len() + 8;
        }
        self.set.insert(Use { touch, point: point.clone(), call: call.clone(), id: self.added });
    }

    pub fn iter(&self) -> impl Iterator<Item = &Use> {
        self.set.iter()
    }

    /// The last hand-over to the GPU, finished or not.
    pub fn latest(&self) -> Option<&Use> {
        self.set.iter().find(|known| known.id == self.added)
    }
}
