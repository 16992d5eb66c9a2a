//! Reservations. Only Java can revoke a buffer, so a call that needs that stops half way. Its
//! memory stays reserved meanwhile, and so it cannot be refused after it has revoked something.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::entry::{Claim, ClaimId, ENTRIES, EntryGuard, EntryHandle};
use super::gpu::Gpu;
use super::limited::LimitedRecord;
use super::obstacle::{Obstacle, Outcome};
use super::submit::Operand;
use crate::base::sync::{Mutex, MutexGuard};
use crate::base::{ByteRange, Guard, Handle, Result, Table, error};

static RESERVATIONS: Table<Reservation> = Table::new();

/// A buffer from `asByteBuffer()`, as Java and the ledger both know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferName {
    /// Its allocation.
    pub memory: EntryHandle,
    /// Its claim.
    pub claim: ClaimId,
    /// Its bytes.
    pub range: ByteRange,
}

impl BufferName {
    pub(super) fn of(memory: EntryHandle, claim: &Claim) -> Self {
        Self { memory, claim: claim.id, range: claim.touch.range }
    }
}

/// The buffers in a call's way, and what is kept for it meanwhile.
#[derive(Default)]
pub struct Reservation {
    buffers: Vec<BufferName>,
    cause: String,
    entries: Vec<EntryHandle>,
    /// What the call will do to those entries, or nothing if it needs the whole of each.
    operands: Vec<Operand>,
    limited_record: Option<Arc<Mutex<LimitedRecord>>>,
}

/// Names a call's reservation, and the buffers that the call needs revoked.
pub type Ticket = Handle<Reservation>;

impl Ticket {
    /// What a call's first try passes.
    pub fn none() -> Self {
        Self::from_bits(0)
    }

    /// A ticket that no call holds, so that what it reserves is busy for every call.
    pub(super) fn unheld() -> Self {
        Self::from_bits(1)
    }

    /// The buffers to revoke.
    pub fn buffers(self) -> Result<Vec<BufferName>> {
        Ok(self.lock()?.buffers.clone())
    }

    /// The call that wants them revoked.
    pub fn cause(self) -> Result<String> {
        Ok(self.lock()?.cause.clone())
    }

    /// Gives up whatever is still reserved.
    pub fn cancel(self) {
        let Some(reservation) = RESERVATIONS.lock(self).map(Guard::remove) else { return };
        let give_up = |holder: &mut Self| {
            if *holder == self {
                *holder = Self::none();
            }
        };
        if let Some(record) = &reservation.limited_record {
            give_up(&mut record.lock().reserved_by);
        }
        for mut entry in reservation.entries.into_iter().filter_map(|entry| ENTRIES.lock(entry)) {
            give_up(&mut entry.reserved_by);
        }
    }

    /// Ends a reservation that holds nothing any more. It takes no lock of the ledger.
    pub(super) fn forget(self) {
        drop(RESERVATIONS.lock(self).map(Guard::remove));
    }

    /// Answers `Busy` if this is a reservation, and not that of the caller, who holds `ticket`.
    pub(super) fn yield_to(self, ticket: Self) -> Outcome<()> {
        if self == Self::none() || self == ticket { Ok(()) } else { Err(Obstacle::Busy) }
    }

    /// Answers `Busy` unless the call that holds this ticket has no conflict with the host's use.
    #[inline]
    pub(super) fn admit_host(self, host: Operand) -> Outcome<()> {
        let is_clear = |reservation: Guard<'_, Reservation>| {
            let operands = &reservation.operands;
            !operands.is_empty() && !operands.iter().any(|operand| operand.conflicts_with(host))
        };
        let admits = self == Self::none() || RESERVATIONS.lock(self).is_some_and(is_clear);
        if admits { Ok(()) } else { Err(Obstacle::Busy) }
    }

    fn lock(self) -> Result<Guard<'static, Reservation>> {
        RESERVATIONS.lock(self).ok_or_else(|| error!(State, "this reservation has ended."))
    }
}

/// Stops a call that needs nothing reserved until `buffers` are revoked.
pub(super) fn revoke_first<T>(buffers: Vec<BufferName>, cause: String) -> Outcome<T> {
    let reservation = Reservation { buffers, cause, ..Reservation::default() };
    Err(Obstacle::Revoke(RESERVATIONS.insert(reservation)?))
}

/// The entries that one call checks and changes, all locked at once.
#[derive(Default)]
pub(super) struct LockedEntries<'a> {
    /// By ascending handle.
    pub entries: SmallVec<[EntryGuard; 6]>,
    pub limited: Option<(&'a Arc<Mutex<LimitedRecord>>, MutexGuard<'a, LimitedRecord>)>,
    /// Whether one that was asked for no longer exists.
    pub lacks_some: bool,
}

impl<'a> LockedEntries<'a> {
    pub fn new(gpu: &'a Gpu, handles: impl Iterator<Item = EntryHandle>) -> Self {
        let mut locked = Self::default();
        locked.lock(gpu, handles);
        locked
    }

    pub fn of(entry: EntryGuard) -> Self {
        Self { entries: smallvec![entry], ..Self::default() }
    }

    /// Locks those of `handles` that still exist, and the limited cards' record if there is one.
    /// Nothing may be locked yet.
    #[inline]
    pub fn lock(&mut self, gpu: &'a Gpu, handles: impl Iterator<Item = EntryHandle>) {
        let mut sorted = SmallVec::<[_; 8]>::new();
        handles.for_each(|handle| sorted.push(handle));
        sorted.sort_unstable();
        self.limited = gpu.limited_record.as_ref().map(|record| (record, record.lock()));
        for (at, &handle) in sorted.iter().enumerate() {
            // Of two handles to one slot only the younger can be live, and a slot is locked once.
            match sorted.get(at + 1).filter(|next| next.slot() == handle.slot()) {
                Some(&next) => self.lacks_some |= next != handle,
                None => match ENTRIES.lock(handle) {
                    Some(entry) => self.entries.push(entry),
                    None => self.lacks_some = true,
                },
            }
        }
    }

    #[inline]
    pub fn unlock(&mut self) {
        self.entries.clear();
        (self.limited, self.lacks_some) = (None, false);
    }

    #[inline]
    pub fn entry(&mut self, handle: EntryHandle) -> Option<&mut EntryGuard> {
        if !self.entries.spilled() {
            return self.entries.iter_mut().find(|entry| entry.handle() == handle);
        }
        let at = self.entries.binary_search_by_key(&handle, Guard::handle).ok()?;
        Some(&mut self.entries[at])
    }

    /// Stops if another call has reserved any of this.
    pub fn yield_to(&self, ticket: Ticket) -> Outcome<()> {
        let card = self.limited.iter().map(|(_, record)| record.reserved_by);
        let entries = self.entries.iter().map(|entry| entry.reserved_by);
        card.chain(entries).try_for_each(|holder| holder.yield_to(ticket))
    }

    /// Keeps all this for the caller while it is unlocked.
    pub fn reserve(
        &mut self,
        mut buffers: Vec<BufferName>,
        operands: &[Operand],
        cause: String,
    ) -> Result<Ticket> {
        buffers.sort_unstable_by_key(|buffer| (buffer.memory, buffer.claim.0));
        buffers.dedup();
        let entries = self.entries.iter().map(Guard::handle).collect();
        let limited_record = self.limited.as_ref().map(|(record, _)| Arc::clone(record));
        let operands = operands.to_vec();
        let ticket = RESERVATIONS.insert(Reservation {
            buffers,
            cause,
            entries,
            operands,
            limited_record,
        })?;
        self.set_reserved_by(ticket);
        Ok(ticket)
    }

    /// Stops the call, with all this reserved, if there are `buffers` to revoke.
    pub fn revoke_first(
        &mut self,
        buffers: Vec<BufferName>,
        operands: &[Operand],
        cause: impl FnOnce() -> String,
    ) -> Outcome<()> {
        if buffers.is_empty() {
            Ok(())
        } else {
            Err(Obstacle::Revoke(self.reserve(buffers, operands, cause())?))
        }
    }

    pub fn set_reserved_by(&mut self, ticket: Ticket) {
        self.entries.iter_mut().for_each(|entry| entry.reserved_by = ticket);
        if let Some((_, record)) = &mut self.limited {
            record.reserved_by = ticket;
        }
    }
}
