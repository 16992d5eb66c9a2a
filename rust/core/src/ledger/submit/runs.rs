//! Which operations may share a mark with their neighbours, in a *run*. Whoever needs one of a run
//! gets it only at the run's end, so nothing that the host may soon want is left in the middle.

use super::job::{Effect, Job, Operand};
use crate::backend::{BlasCall, Work};
use crate::ledger::reservation::LockedEntries;
use crate::ledger::{EntryGuard, Gpu, Stream};
use crate::time::InRun;

const MOST_COMPARED: usize = 8;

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
    } else if names_all
        && job.operands.len() <= MOST_COMPARED
        && locked.entries.iter().all(|entry| can_wait(entry) || entry.mirror().is_some())
    {
        Some((work, InRun::BeforeItsLike))
    } else {
        locked.entries.iter().all(|entry| entry.is_private()).then_some((work, InRun::Last))
    }
}

/// Whether a job uses all the mirrored bytes that the stream's last such job did, and no more
/// weakly. Then whoever wants any of them must wait for both.
#[inline]
pub(super) fn repeats_last(stream: &Stream, job: &Job, locked: &mut LockedEntries<'_>) -> bool {
    if job.operands.len() > MOST_COMPARED {
        return false;
    }
    let mut last = stream.last_mirrored.lock();
    let is_repeated = |earlier: &Operand| {
        job.operands
            .iter()
            .any(|it| it.memory == earlier.memory && it.touch.subsumes(earlier.touch))
    };
    let repeats = last.iter().all(is_repeated);
    last.clear();
    let mut is_mirrored =
        |memory| locked.entry(memory).is_some_and(|entry| entry.mirror().is_some());
    last.extend(job.operands.iter().filter(|it| is_mirrored(it.memory)));
    repeats
}
