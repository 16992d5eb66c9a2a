//! What the ledger knows of one allocation.

use std::fmt;
use std::sync::Arc;

use super::backing::Backing;
use super::gpu::{Gpu, GpuRef};
use super::managed::Managed;
use super::permits::Permits;
use super::reservation::Ticket;
use super::uses::{Call, Uses};
use crate::base::{
    ByteRange, Bytes, Classes, EVERYTHING, Error, Guard, Handle, RangeSet, Ranged, Result, Table,
    error,
};
use crate::rules::{Access, Holder, Touch};
use crate::time::{Card, Point, Points};

pub(crate) static ENTRIES: Entries = Entries(Table::new());

/// All entries. Whoever locks one has it alone, because that ends its [`Permits`].
pub(crate) struct Entries(Table<Entry>);

impl Entries {
    #[inline(always)]
    pub fn lock(&'static self, handle: EntryHandle) -> Option<EntryGuard> {
        self.0.lock(handle).map(Self::without_permits)
    }

    /// Locks an entry that brief accesses may go on using. Nothing that they heed may be changed.
    #[inline]
    pub(super) fn lock_beside_permits(&'static self, handle: EntryHandle) -> Option<EntryGuard> {
        self.0.lock(handle)
    }

    /// Locks each in turn.
    pub fn each(&'static self) -> impl Iterator<Item = EntryGuard> {
        self.0.each().map(Self::without_permits)
    }

    pub fn insert_with(&self, make: impl FnOnce(EntryHandle) -> Entry) -> Result<EntryHandle> {
        self.0.insert_with(make)
    }

    #[inline(always)]
    fn without_permits(mut entry: EntryGuard) -> EntryGuard {
        let handle = entry.handle();
        entry.permits.end(handle);
        entry
    }
}

/// Names an allocation.
pub type EntryHandle = Handle<Entry>;

pub(crate) type EntryGuard = Guard<'static, Entry>;

/// Tells a claim from the others on its allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClaimId(pub u64);

/// A hold on bytes from outside a stream's queue: a buffer, a view or a loan.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub id: ClaimId,
    pub touch: Touch,
    pub holder: Holder,
}

impl Ranged for Claim {
    fn range(&self) -> ByteRange {
        self.touch.range
    }

    fn id(&self) -> u64 {
        self.id.0
    }

    fn class(&self) -> u8 {
        match (self.holder, self.touch.access) {
            (Holder::Buffer, _) => BUFFER,
            (_, Access::Read) => READING_GUARD,
            (_, Access::Write) => WRITING_GUARD,
        }
    }
}

// The classes of claim. A guard is a view or a loan.
const BUFFER: u8 = 0;
const READING_GUARD: u8 = 1;
const WRITING_GUARD: u8 = 2;
const GUARDS: Classes = Classes::of(&[READING_GUARD, WRITING_GUARD]);

impl Claim {
    /// The error for an `attempt` that this view or loan is in the way of.
    #[cold]
    pub fn refusal(&self, attempt: impl fmt::Display) -> Error {
        let cure = match self.holder {
            Holder::Borrower => "Let the call to lend return first.",
            _ => "Close that view first.",
        };
        error!(Conflict, "{attempt}: it has {self}. {cure}").blaming(self.holder.thread())
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, range) = (self.touch.access.verb(), self.touch.range);
        match self.holder {
            Holder::Buffer => write!(f, "a buffer from asByteBuffer() over {range}"),
            Holder::View(thread) => write!(f, "an open {verb} view of {range} (thread #{thread})"),
            Holder::Borrower => write!(f, "a loan to foreign code to {verb} {range}"),
        }
    }
}

/// An allocation, with everything that decides who may touch it. Modules, graphs and events are
/// entries too, of notional bytes, so that they are ordered and outlive their work in the same
/// way.
pub struct Entry {
    pub(crate) gpu_ref: Arc<GpuRef>,
    #[expect(clippy::box_collection, reason = "a thin pointer keeps the slot to 128 bytes")]
    pub(crate) label: Option<Box<String>>,
    pub(crate) size: Bytes,
    pub(crate) backing: Backing,
    pub(crate) managed: Option<Box<Managed>>,
    pub(crate) claims: RangeSet<Claim>,
    pub(crate) uses: Option<Box<Uses>>,
    /// The call that is revoking buffers, if any. Other calls on this allocation wait for it.
    pub(super) reserved_by: Ticket,
    claims_made: u64,
    pub(super) permits: Permits,
    /// A closed entry stays for as long as it has claims.
    pub(crate) closed: bool,
    /// Device memory is zeroed just before its first use. On a limited card any earlier moment
    /// could fall within another thread's view of global memory.
    pub(crate) awaits_zeroing: bool,
}

impl Entry {
    pub(crate) fn new(
        gpu_ref: Arc<GpuRef>,
        backing: Backing,
        size: Bytes,
        label: Option<String>,
    ) -> Self {
        Self {
            gpu_ref,
            label: label.map(Box::new),
            size,
            backing,
            managed: None,
            claims: RangeSet::default(),
            uses: None,
            reserved_by: Ticket::none(),
            claims_made: 0,
            permits: Permits::default(),
            closed: false,
            awaits_zeroing: false,
        }
    }

    pub(crate) fn gpu(&self) -> &Arc<Gpu> {
        &self.gpu_ref.gpu
    }

    /// A write of the whole allocation.
    pub(crate) fn whole(&self) -> Touch {
        Touch { range: ByteRange::whole(self.size), access: Access::Write }
    }

    /// The views and loans that conflict with `touch`.
    #[inline]
    pub(crate) fn conflicting_guards(&self, touch: Touch) -> impl Iterator<Item = &Claim> {
        const WRITERS: Classes = Classes::of(&[WRITING_GUARD]);
        self.claims
            .overlapping(touch.range, if touch.access == Access::Read { WRITERS } else { GUARDS })
    }

    /// The buffers over any of `range`. Each counts as writing.
    #[inline]
    pub(crate) fn buffers_over(&self, range: ByteRange) -> impl Iterator<Item = &Claim> {
        self.claims.overlapping(range, const { Classes::of(&[BUFFER]) })
    }

    pub(crate) fn buffer_over_just(&self, range: ByteRange) -> Option<&Claim> {
        self.claims.find(BUFFER, range)
    }

    #[inline(always)]
    pub(crate) fn add_claim(&mut self, touch: Touch, holder: Holder) -> Claim {
        self.claims_made += 1;
        let claim = Claim { id: ClaimId(self.claims_made), touch, holder };
        self.claims.insert(claim);
        claim
    }

    /// Whether a view or a loan is open.
    pub(crate) fn is_guarded(&self) -> bool {
        self.claims.overlapping(EVERYTHING, GUARDS).next().is_some()
    }

    pub(crate) fn is_lent(&self) -> bool {
        self.claims.overlapping(EVERYTHING, GUARDS).any(|claim| claim.holder == Holder::Borrower)
    }

    /// Adds the unfinished work that conflicts with `touch` to `into`.
    #[inline]
    pub(crate) fn conflicting_work(&self, touch: Touch, into: &mut Points) {
        if let Some(uses) = &self.uses {
            uses.conflicting(touch, into);
        }
    }

    pub(crate) fn add_use(&mut self, touch: Touch, point: &Point, call: &Call) {
        self.uses.get_or_insert_default().add(touch, point, call);
    }
}

impl EntryGuard {
    pub fn label(&self) -> String {
        let unlabelled = || format!("{}-{}", self.kind(), self.handle().slot());
        self.label.as_deref().map_or_else(unlabelled, String::clone)
    }

    /// Ends a closed entry, if nothing holds it any more.
    #[inline(always)]
    pub fn release_if_unclaimed(self) {
        if self.closed && self.claims.is_empty() {
            self.release();
        }
    }

    #[inline(never)]
    fn release(self) {
        let is_watched = self.claims_made > 0 && self.gpu().card.holds_back_closed_memory;
        let owner = (is_watched && self.host_address().is_some()).then(|| self.to_string());
        let handle = self.handle();
        self.remove().release(handle, owner);
    }
}

impl fmt::Display for EntryGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_object() {
            write!(f, "{} \"{}\"", self.kind(), self.label())
        } else {
            write!(f, "\"{}\" ({}, {})", self.label(), self.kind(), self.size)
        }
    }
}

impl EntryHandle {
    /// Locks the entry of an open allocation.
    #[inline(always)]
    pub(crate) fn lock(self) -> Result<EntryGuard> {
        ENTRIES.lock(self).filter(|entry| !entry.closed).ok_or_else(closed)
    }

    pub(crate) fn card(self) -> Result<Arc<Card>> {
        Ok(Arc::clone(&self.lock()?.gpu().card))
    }

    /// The allocation as messages name it.
    pub fn subject(self) -> String {
        ENTRIES.lock(self).map_or_else(|| "closed memory".to_owned(), |entry| entry.to_string())
    }
}

/// Java, which still knows the label, reports all but a race with `close()` itself.
#[cold]
pub(super) fn closed() -> Error {
    error!(
        State,
        "another thread closed this call's memory, or its Gpu: close it after its last use."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(feature = "shuttle", ignore = "the model checker's locks are larger")]
    fn an_entry_and_its_lock_fit_one_pair_of_cache_lines() {
        assert_eq!(Table::<Entry>::SLOT_SIZE, 128);
    }
}
