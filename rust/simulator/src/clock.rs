//! Positions in queues, and vector clocks over them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

/// How far one queue has come, in pieces of work: `observed <= done <= enqueued`.
pub(crate) struct Timeline {
    pub handle: u64,
    enqueued: AtomicU64,
    done: AtomicU64,
    /// What the host has been told is done. Ordering is judged by this and not by `done`, so a
    /// missing wait is reported even when the work happened to finish in time.
    observed: AtomicU64,
    retired: AtomicBool,
}

impl Timeline {
    pub fn new() -> Self {
        // Unique in the process, so that no card takes another's handle for its own, and clear of
        // the small numbers that stand for CUDA's default streams.
        static NEXT_HANDLE: AtomicU64 = AtomicU64::new(0x1000);
        Self {
            handle: NEXT_HANDLE.fetch_add(1, Relaxed),
            enqueued: AtomicU64::new(0),
            done: AtomicU64::new(0),
            observed: AtomicU64::new(0),
            retired: AtomicBool::new(false),
        }
    }

    pub fn enqueued(&self) -> u64 {
        self.enqueued.load(Acquire)
    }

    pub fn done(&self) -> u64 {
        self.done.load(Acquire)
    }

    pub fn observed(&self) -> u64 {
        self.observed.load(Acquire)
    }

    /// Counts one more piece of work, and returns its position.
    pub fn extend(&self) -> u64 {
        self.enqueued.fetch_add(1, AcqRel) + 1
    }

    pub fn complete_one(&self) {
        self.done.fetch_add(1, Release);
    }

    /// Whether it has work that the host has not seen done, which is what a limited card goes by.
    pub fn is_busy(&self) -> bool {
        self.observed() < self.enqueued()
    }

    /// Ends a queue that is dropped and drained. Nobody can poll it now, so it counts as observed.
    pub fn retire(&self) {
        self.observed.fetch_max(self.done(), AcqRel);
        self.retired.store(true, Release);
    }

    pub fn is_retired(&self) -> bool {
        self.retired.load(Acquire)
    }
}

impl fmt::Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "stream {:#x}", self.handle)
    }
}

/// All work up to a position in each of some queues. Observed positions are left out, as they
/// come before everything still to be enqueued; that keeps clocks short.
#[derive(Clone, Default)]
pub(crate) struct Clock(Vec<(Arc<Timeline>, u64)>);

impl Clock {
    pub fn advance(&mut self, timeline: &Arc<Timeline>, position: u64) {
        match self.0.iter_mut().find(|(known, _)| Arc::ptr_eq(known, timeline)) {
            Some((_, reached)) => *reached = position.max(*reached),
            None => self.0.push((timeline.clone(), position)),
        }
        self.0.retain(|(timeline, position)| timeline.observed() < *position);
    }

    pub fn join(&mut self, other: &Self) {
        for (timeline, position) in &other.0 {
            self.advance(timeline, *position);
        }
    }

    /// The last position in `timeline` that comes before work enqueued now with this clock.
    pub fn position_in(&self, timeline: &Arc<Timeline>) -> u64 {
        let entry = self.0.iter().find(|(known, _)| Arc::ptr_eq(known, timeline));
        entry.map_or(0, |(_, position)| *position).max(timeline.observed())
    }

    pub fn is_reached(&self) -> bool {
        self.0.iter().all(|(timeline, position)| timeline.done() >= *position)
    }

    /// Like `is_reached`, and remembers that the host was told so.
    pub fn observe(&self) -> bool {
        let reached = self.is_reached();
        if reached {
            for (timeline, position) in &self.0 {
                timeline.observed.fetch_max(*position, AcqRel);
            }
        }
        reached
    }
}
