//! Orders work on memory that is part of an object against the work that uses that object: an
//! upload to a module's variable, against launches that never name it.
//!
//! Each launch reads all of its module's notional bytes, so launches never conflict with each other.
//! Work on a variable writes one of them, which puts it after every launch so far and before every
//! later one. Each stream and each loan has a byte of its own, so that only the variables' entries
//! order such work among itself.

use super::job::{Effect, Job, Operand};
use crate::base::Bytes;
use crate::ledger::backing::Parent;
use crate::ledger::reservation::LockedEntries;
use crate::ledger::{Region, Stream};

/// The loans' bytes start here, past any stream's.
const LOANS: u64 = 1 << 63;

/// Adds the objects that any of a job's operands is part of, and locks those as well.
pub(super) fn lock_parents_too<'a>(
    stream: &'a Stream,
    job: &mut Job,
    locked: &mut LockedEntries<'a>,
) {
    if locked.entries.iter().any(|entry| entry.parent().is_some()) {
        add_parents(stream, job, locked);
        locked.unlock();
        locked.lock(&stream.gpu, job.memories());
    }
}

fn add_parents(stream: &Stream, job: &mut Job, locked: &mut LockedEntries<'_>) {
    let offset = match job.effect {
        Effect::Lend { loan, .. } => LOANS + u64::from(loan.slot()),
        _ => stream.timeline.id,
    };
    let use_of_parent = |part: &Operand| {
        let Parent { object, access } = locked.entry(part.memory)?.parent()?;
        // Where both only read, this conflicts with nothing, but is refused once the object is closed.
        let access = access.max(part.touch.access);
        Some(Region { memory: object, offset, size: Bytes(1) }.used_to(access))
    };
    let parents: Vec<_> = job.operands.iter().filter_map(use_of_parent).collect();
    job.operands.extend(parents);
}
