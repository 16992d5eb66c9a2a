//! How GPU work gets in. [`submit`] is the only way from a [`Job`] to a stream, and lists the
//! steps.

mod accepted;
mod admit;
mod job;
mod parents;
mod setup;

use std::sync::Arc;

use self::accepted::Accepted;
use self::admit::admit;
pub(crate) use self::job::{Effect, Job, Operand};
use super::managed::PendingAttach;
use super::obstacle::Outcome;
use super::reservation::Ticket;
use super::stream::Stream;
use crate::base::limits::QUEUED_WORK;
use crate::time::{Point, Points, Timeline, Wait};

/// Queues a job, and returns its place on the stream. `ticket` is from the last try, if that ended
/// in a request to revoke buffers.
pub(crate) fn submit(stream: &Arc<Stream>, mut job: Job, ticket: Ticket) -> Outcome<Point> {
    job.operands.retain(|operand| !operand.touch.range.is_empty());
    limit_backlog(&stream.timeline, ticket)?;
    let mut turn = stream.timeline.take_turn()?;
    stream.gpu.check()?;
    turn.mark_last()?;

    // With the entries locked: check the rules, and record the job.
    let locked = parents::lock_with_parents(stream, &mut job);
    let job = &job;
    let mut locked = admit(stream, job, locked, ticket)?;
    if setup::is_needed(job, &locked) {
        locked = setup::queue_and_readmit(stream, &mut turn, job, locked)?;
    }
    locked.set_reserved_by(Ticket::none());
    let point = if job.is_work() { turn.begin_work() } else { turn.begin() };
    let accepted = Accepted::record(&mut locked, &job.operands, &job.call, point);
    accepted::record_lasting_effect(stream, job, &turn, &mut locked);
    let attaches = setup::deferred_attaches(job, &locked);
    let pending_attach = job.attaches().map(|to| PendingAttach::begin(&mut locked.entries[0], to));
    drop(locked);

    // With only the turn held, as the driver may block.
    let queued = accepted.enqueue(&mut turn, &attaches, &job.effect);
    if let (Ok(()), Some(attach)) = (&queued, pending_attach) {
        attach.complete(stream, &accepted.point);
    }
    if queued.is_ok() {
        accepted.forget_superseded_uses(&job.operands);
    }
    setup::poll_housekeeping(&stream.gpu.housekeeping);
    Ok(queued.map(|()| accepted.point)?)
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
