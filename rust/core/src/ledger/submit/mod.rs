//! How GPU work gets in. [`submit`] is the only way from a [`Job`] to a stream, and lists the
//! steps.

mod accepted;
mod admit;
mod job;
mod parents;
mod runs;
mod setup;

use std::sync::Arc;

use self::accepted::Accepted;
use self::admit::{admit, is_unobstructed};
pub(crate) use self::job::{Effect, Job, Operand};
use super::entry::EntryHandle;
use super::managed::PendingAttach;
use super::obstacle::Outcome;
use super::reservation::{LockedEntries, Ticket};
use super::stream::Stream;
use crate::backend::Work;
use crate::base::limits::QUEUED_WORK;
use crate::time::{Point, Points, Timeline, Turn, Wait};

/// Queues a job, and returns its place on the stream. `ticket` is from the last try, if that ended
/// in a request to revoke buffers.
pub(crate) fn submit(stream: &Arc<Stream>, job: &mut Job, ticket: Ticket) -> Outcome<Point> {
    job.operands.retain(|operand| !operand.touch.range.is_empty());
    limit_backlog(&stream.timeline, ticket)?;
    let mut turn = stream.timeline.take_turn()?;
    stream.gpu.check()?;

    // With the entries locked: check the rules, and record the job.
    let mut locked = LockedEntries::default();
    locked.lock(&stream.gpu, job.memories());
    let mut attaches = Vec::new();
    if !is_unobstructed(stream, job, &locked) {
        attaches = judge(stream, &mut turn, job, &mut locked, ticket)?;
    }
    let point = if job.is_work() { turn.begin_work() } else { turn.begin() };
    let accepted = Accepted::record(&mut locked, &job.operands, &job.call, point);
    accepted::record_lasting_effect(stream, job, &turn, &mut locked);
    let pending_attach = job.attaches().map(|to| PendingAttach::begin(&mut locked.entries[0], to));
    let in_run = runs::place_of(&stream.gpu, job, &locked);
    locked.unlock();

    // With only the turn held, as the driver may block.
    match in_run {
        Some((work, place)) => turn.mark_last_unless_in_run(work, place)?,
        None => turn.mark_last()?,
    }
    accepted.enqueue(&mut turn, &attaches, &job.effect)?;
    if let Some(attach) = pending_attach {
        attach.complete(stream, &accepted.point);
    }
    accepted.forget_superseded_uses(&job.operands);
    setup::poll_housekeeping(&stream.gpu.housekeeping);
    Ok(accepted.point)
}

/// Applies every rule, and queues any set-up. It returns the attaches that must precede the job.
#[inline(never)]
fn judge<'a>(
    stream: &'a Arc<Stream>,
    turn: &mut Turn<'_>,
    job: &mut Job,
    locked: &mut LockedEntries<'a>,
    ticket: Ticket,
) -> Outcome<Vec<(EntryHandle, Work)>> {
    parents::lock_parents_too(stream, job, locked);
    admit(stream, job, locked, ticket)?;
    if setup::is_needed(job, locked) {
        setup::queue_and_readmit(stream, turn, job, locked)?;
    }
    locked.set_reserved_by(Ticket::none());
    Ok(setup::deferred_attaches(job, locked))
}

/// Has the caller wait while the stream has too much unfinished work, unless the call has already
/// revoked buffers and so holds a reservation that others wait for.
fn limit_backlog(timeline: &Arc<Timeline>, ticket: Ticket) -> Outcome<()> {
    if ticket == Ticket::none() && timeline.backlog() >= QUEUED_WORK {
        let half_way = timeline.at(timeline.end().operation - QUEUED_WORK / 2);
        return Wait::for_work(&timeline.card, Points::of(&half_way)).first();
    }
    Ok(())
}
