//! Ranks device copies for eviction: stale ones, then clean ones, then dirty ones. Within each, the
//! one that is likely to be needed last goes first.
//!
//! Evicting the least recently used would miss every time in a repeated scan. So a copy is expected
//! back after the interval at which it has been used, and only one that is overdue is judged by age.

use std::cmp::Reverse;

use crate::base::Bytes;
use crate::ledger::{EntryGuard, EntryHandle};
use crate::rules::Place;
use crate::time::Points;

/// When an allocation is used, by a clock that counts misses.
#[derive(Default)]
pub(super) struct Rhythm {
    last_use: Option<u64>,
    interval: u64,
    /// Whether it has been prefetched since its last use.
    pub is_expected: bool,
}

impl Rhythm {
    #[inline]
    pub fn note_use(&mut self, now: u64) {
        if let Some(last) = self.last_use.replace(now).filter(|last| *last < now) {
            // A burst of uses does not at once hide the long gap between bursts.
            self.interval = (now - last).max(self.interval / 2);
        }
        self.is_expected = false;
    }

    /// How many misses away its next use is likely to be.
    fn distance(&self, now: u64) -> u64 {
        match now.saturating_sub(self.last_use.unwrap_or(0)) {
            _ if self.is_expected => 0,
            // Its work may be the very work that the next copy could overlap with.
            0 => 0,
            age if age < self.interval => self.interval - age,
            age => age,
        }
    }
}

/// What it costs to give a device copy up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Nothing,
    AnUpload,
    AWriteBack,
}

/// Why a device copy cannot be evicted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keeper {
    Graph,
    Loan,
    /// A transfer or a copy that is being queued, which ends by itself.
    Call,
}

/// A device copy, as it was a moment ago.
pub(super) struct Candidate {
    pub memory: EntryHandle,
    pub capacity: Bytes,
    pub keeper: Option<Keeper>,
    pub work: Points,
    loss: Loss,
    distance: u64,
}

impl Candidate {
    pub fn of(entry: &EntryGuard, now: u64) -> Option<Self> {
        let (mirror, whole) = (entry.mirror()?, entry.whole().range);
        let work = entry.all_work_on(whole);
        let keeper = match () {
            () if mirror.is_pinned() => Some(Keeper::Graph),
            () if entry.is_lent() => Some(Keeper::Loan),
            () => (!work.are_queued()).then_some(Keeper::Call),
        };
        let loss = match &mirror.freshness {
            it if !it.is_fresh(Place::Host, whole) => Loss::AWriteBack,
            it if it.is_all_stale(Place::Device, whole) => Loss::Nothing,
            _ => Loss::AnUpload,
        };
        let (capacity, distance) =
            (mirror.copy.as_ref()?.block.capacity(), mirror.rhythm.distance(now));
        Some(Self { memory: entry.handle(), capacity, keeper, work, loss, distance })
    }

    pub fn is_dirty(&self) -> bool {
        self.loss == Loss::AWriteBack
    }

    /// The lowest goes first. A block that `fits` changes hands on the GPU, and any other must go
    /// back to the driver, for which the host waits.
    pub fn rank(&self, fits: bool) -> impl Ord + use<> {
        (self.loss, !fits, Reverse(self.distance))
    }
}
