//! What Java needs to clear an obstacle: reservations and waits.

use std::time::Duration;

use unibuf_core::{BufferName, Bytes, ClaimId, EntryHandle, Polling, Result, Ticket, WaitHandle};

use crate::bridge::description::Constant;
use crate::bridge::values::or_zero;
use crate::bridge::{natives, to_java};

pub const SPIN_SLICE_NANOS: Constant = Constant {
    name: "SPIN_SLICE_NANOS",
    doc: "The longest that one native call polls for.",
    value: 50_000,
};

/// The first polling of a call with this timeout, which is `Long.MAX_VALUE` for none.
pub fn polling_within(timeout_nanos: i64) -> Polling {
    let limit = Duration::from_nanos(timeout_nanos.clamp(0, SPIN_SLICE_NANOS.value) as u64);
    Polling { limit, is_timed: timeout_nanos != i64::MAX }
}

to_java! {
    /// A buffer from `asByteBuffer()`.
    struct BufferName = BufferName, from BufferName { memory, range, claim } => {
        memory: EntryHandle, offset: u64 = range.start, size: Bytes = range.size(), claim: ClaimId,
    }
}

natives!(
    fn buffers_to_revoke(ticket: Ticket) -> Result<Vec<BufferName>> {
        ticket.buffers()
    }

    fn cause_of_revocation(ticket: Ticket) -> Result<String> {
        ticket.cause()
    }

    fn cancel_reservation(ticket: Ticket) {
        ticket.cancel();
    }

    /// Returns whether the wait is over. A `timed` poll makes no call that the driver could block.
    fn poll_wait(wait: WaitHandle, spin_nanos: u64, timed: bool) -> Result<bool> {
        wait.poll(Polling { limit: Duration::from_nanos(spin_nanos), is_timed: timed })
    }

    /// Returns the bits of a reduction's result.
    fn scalar_of(wait: WaitHandle) -> Result<i64> {
        wait.scalar().map(i64::from_le_bytes)
    }

    fn end_wait(wait: WaitHandle) {
        wait.end();
    }

    fn hand_to_poller(wait: WaitHandle) {
        wait.hand_to_poller();
    }

    /// Returns a wait that was handed to the poller and needs no more polling, or 0.
    fn next_finished_wait() -> WaitHandle {
        or_zero(WaitHandle::next_finished())
    }
);
