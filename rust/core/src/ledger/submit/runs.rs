//! Which operations may share a mark with their neighbours, in a *run*. Whoever needs one of a run
//! gets it only at the run's end, so nothing that the host may soon want is left in the middle.

use super::job::{Effect, Job};
use crate::backend::{BlasCall, Work};
use crate::ledger::reservation::LockedEntries;
use crate::ledger::{EntryGuard, Gpu};
use crate::time::InRun;

/// How a job may join a run, with its last step, unless something outside the card could hold it up.
#[inline]
pub(super) fn place_of<'a>(
    gpu: &Gpu,
    job: &'a Job,
    locked: &LockedEntries<'_>,
) -> Option<(&'a Work, InRun)> {
    // Staging, tables and the results of reductions are pinned memory that no operand names.
    let (work, names_all) = match &job.effect {
        Effect::Run(Work::Semaphore(_)) => return None,
        Effect::Run(work @ Work::Blas(BlasCall::Reduce { .. })) => (work, false),
        Effect::Run(work) => (work, !job.operands.is_empty()),
        Effect::RunAll(steps) => (steps.last()?, false),
        _ => return None,
    };
    let can_wait = |entry: &EntryGuard| {
        entry.is_object() || (entry.is_pooled_device_memory() && entry.size <= gpu.largest_in_run)
    };
    if names_all && locked.entries.iter().all(can_wait) {
        Some((work, InRun::Anywhere))
    } else {
        locked.entries.iter().all(|entry| entry.is_private()).then_some((work, InRun::Last))
    }
}
