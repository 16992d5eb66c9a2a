//! Decides which of the shadow's findings are faults. Some are known to be only later.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::fault::{Fault, Outcome, verb};
use super::mapping::bytes_in;
use super::memory::Area;
use super::order::{Access, Kind};
use super::shadow::Findings;

/// A store that races, unless it turns out to leave the bytes as they were.
struct DoubtfulStore {
    range: Range<usize>,
    before: Vec<u8>,
    fault: Fault,
}

#[derive(Default)]
pub struct Races {
    /// Whether the source has turned the check off.
    pub are_allowed: bool,
    store: Option<DoubtfulStore>,
    /// Held back until the next barrier: if another thread writes those bytes by then, the race
    /// tells more.
    unwritten_read: Option<Fault>,
    /// By the code of the read. Reading is the usual way to guess the value for a compare and swap,
    /// or to spare an `atomicMax`, so these count only if no thread goes on from there to an atomic.
    reads_among_selects: BTreeMap<u32, Fault>,
    guesses: HashSet<u32>,
}

impl Races {
    /// # Safety
    /// The `size` bytes at `at` are in `area`, which stays mapped while this is in use.
    #[inline]
    pub unsafe fn judge(
        &mut self,
        findings: Findings,
        area: &Area,
        (at, size): (usize, usize),
        new: &Access,
    ) -> Outcome {
        let is_unwritten = area.is_shared() && !findings.was_written && new.kind.uses_old_value();
        if is_unwritten && self.unwritten_read.is_none() {
            let what = format!("{}, which no thread had written", area.deed(new.kind, at, size));
            let advice = "Shared memory holds garbage when a block starts.";
            self.unwritten_read = Some(Fault::new(*new, what).advising(advice));
        }
        if self.are_allowed {
            return Ok(());
        }
        if let Some(code) = findings.guess {
            self.guesses.insert(code);
        }
        let race = |earlier| race(area, at, size, new, earlier);
        if let Some(earlier) = findings.race_with_select {
            let read = if new.kind == Kind::Read { new } else { &earlier };
            self.reads_among_selects.entry(read.code).or_insert_with(|| race(earlier));
        }
        let Some(earlier) = findings.race else { return Ok(()) };
        let is_simple = |kind: Kind| kind.is_plain() || kind.is_volatile();
        let is_store = is_simple(new.kind) && new.kind.modifies();
        if !is_store || !is_simple(earlier.kind) || self.unwritten_read.is_some() {
            self.unwritten_read = None;
            return Err(race(earlier).into());
        }
        // SAFETY: the caller vouches for the range.
        let before = unsafe { bytes_in(&(at..at + size)) }.to_vec();
        self.store = Some(DoubtfulStore { range: at..at + size, before, fault: race(earlier) });
        Ok(())
    }

    /// To be called when the last store that was announced has been made.
    #[inline]
    pub fn after_store(&mut self) -> Outcome {
        if self.store.is_none() {
            return Ok(());
        }
        // SAFETY: the caller of `judge` vouched for the range.
        let changed = |it: &DoubtfulStore| unsafe { bytes_in(&it.range) } != it.before;
        self.store.take().filter(changed).map_or(Ok(()), |store| Err(store.fault.into()))
    }

    /// A read of unwritten shared memory. It may be the cause of any fault that follows it.
    pub fn take_unwritten_read(&mut self) -> Option<Fault> {
        self.unwritten_read.take()
    }

    pub fn end_launch(&mut self) -> Outcome {
        self.reads_among_selects.retain(|code, _| !self.guesses.contains(code));
        self.reads_among_selects.pop_first().map_or(Ok(()), |(_, fault)| Err(fault.into()))
    }
}

#[cold]
fn race(area: &Area, at: usize, size: usize, new: &Access, earlier: Access) -> Fault {
    let advice = if new.block != earlier.block {
        "That is a race: blocks run in any order. Give each its own bytes, or use atomics."
    } else if new.kind.is_volatile() && earlier.kind.is_volatile() {
        "That is a race: a warp's lanes need not run in lockstep. Put a __syncwarp() between the \
         two, or compile with -DUNIBUF_ALLOW_RACES."
    } else {
        "That is a race: nothing orders the two. Is a __syncthreads() or an atomic missing?"
    };
    Fault::new(earlier, area.deed(earlier.kind, at, size))
        .and(*new, format!("{} the same bytes", verb(new.kind)))
        .advising(advice)
}
