//! The user's own host memory, pinned. A closed registration ends only when the driver unpins it,
//! which waits for the whole card.

use std::any::Any;
use std::sync::Arc;

use crate::backend::Block;
use crate::base::sync::Mutex;
use crate::base::{ByteRange, Bytes, Classes, HostAddress, RangeSet, Ranged, Result, limits};
use crate::ledger::{
    Backing, Entry, EntryHandle, Gpu, GpuHandle, OVERLAP_CHECK, Obstacle, Outcome, Placement,
    Released, Resource, Side, addresses, enter,
};
use crate::pool::{Budget, Charge, ChargeState};
use crate::time::{Card, Charged, Freeing, Points, Wait, WaitHandle, new_source};

/// Registrations that are closed but still pinned. The driver refuses a new one that overlaps them.
static CLOSED: Mutex<RangeSet<Arc<ClosedRegistration>>> = Mutex::new(RangeSet::new());

/// What keeps registered memory alive until it is dropped.
pub type Owner = Box<dyn Any + Send>;

/// The fields are dropped in this order.
struct Registration {
    block: Box<dyn Block>,
    read_only: bool,
    /// Whether the user may free the memory as soon as `close()` returns.
    freed_after_close: bool,
    addresses: ByteRange,
    owner: Owner,
    charge: Charge,
}

struct ClosedRegistration {
    id: u64,
    addresses: ByteRange,
    gpu: GpuHandle,
    card: Arc<Card>,
    work: Points,
    /// Taken by the reaper, or by a new registration of the same buffer.
    registration: Mutex<Option<Box<Registration>>>,
}

impl Ranged for Arc<ClosedRegistration> {
    fn range(&self) -> ByteRange {
        self.addresses
    }

    fn id(&self) -> u64 {
        self.id
    }
}

impl ClosedRegistration {
    fn unlist(&self) {
        let listed = CLOSED.lock().remove(self.addresses, self.id);
        drop(listed);
    }
}

/// Dropping this unpins the memory, and lets its owner go.
struct Unpinning {
    closed: Arc<ClosedRegistration>,
    _counted: Arc<()>,
}

impl Charged for Unpinning {
    fn note_closed(&mut self, is_idle: bool) {
        if let Some(registration) = &mut *self.closed.registration.lock() {
            registration.charge.set_state(ChargeState::closed(is_idle));
        }
    }
}

impl Drop for Unpinning {
    fn drop(&mut self) {
        let registration = self.closed.registration.lock().take();
        drop(registration);
        self.closed.unlist();
    }
}

impl Resource for Registration {
    fn kind(&self) -> &'static str {
        "registered"
    }

    fn placement(&self) -> Option<Placement> {
        let (device, host) = (self.block.device_address(), self.block.host_address());
        Some(Placement { device, host, read_only: self.read_only })
    }

    /// Has the reaper unpin the memory once its work is done.
    fn release(self: Box<Self>, Released { gpu_ref, size, work }: Released<'_>) {
        let gpu = &gpu_ref.gpu;
        gpu.pool.count_release(gpu_ref.lane, Budget::Pinned, size);
        let freeing = if self.freed_after_close { Freeing::Urgent } else { Freeing::WhenIdle };
        let counted = gpu.pending_unpins.add(&work);
        let closed = Arc::new(ClosedRegistration {
            id: new_source(),
            addresses: self.addresses,
            gpu: gpu.handle,
            card: Arc::clone(&gpu.card),
            work: work.clone(),
            registration: Mutex::new(Some(self)),
        });
        CLOSED.lock().insert(Arc::clone(&closed));
        let unpinning = Unpinning { closed, _counted: counted };
        gpu.card.reaper.free(work, freeing, Box::new(unpinning));
    }
}

/// Whether the driver takes some of these addresses for those of a closed registration, whose
/// memory may have been freed since.
pub(super) fn is_still_pinned(addresses: ByteRange) -> bool {
    CLOSED.lock().overlapping(addresses, Classes::ALL).next().is_some()
}

fn closed_in(addresses: ByteRange) -> Vec<Arc<ClosedRegistration>> {
    CLOSED.lock().overlapping(addresses, Classes::ALL).cloned().collect()
}

/// Host memory to register.
pub struct RegistrationRequest<'a> {
    /// Its first byte.
    pub at: HostAddress,
    /// Its size.
    pub size: Bytes,
    /// Whether nobody may write it.
    pub read_only: bool,
    /// The user's name for it.
    pub label: Option<String>,
    /// Whether a spent budget is an [obstacle](crate::Obstacle::BudgetSpent), and no refusal.
    pub retry_when_full: bool,
    /// Gives what keeps the memory alive.
    pub owner: &'a dyn Fn() -> Result<Owner>,
    /// Whether an earlier registration's owner is this one's. Equal addresses are not enough: they
    /// may have been freed, and handed out again with other pages behind them.
    pub is_owner: &'a dyn Fn(&Owner) -> bool,
}

impl RegistrationRequest<'_> {
    fn check(&self, card: &Card) -> Result<()> {
        self.label.as_deref().map(limits::check_label).transpose()?;
        let can = card.capabilities();
        let needs = [
            ("canMapHostMemory", can.can_map_host_memory),
            ("hostRegister", can.host_register),
            ("readOnlyHostRegister", can.read_only_host_register || !self.read_only),
        ];
        let instead = "Copy the bytes into memory from the Gpu instead.";
        let lacking = needs.into_iter().find(|(_, has)| !has);
        lacking.map_or(Ok(()), |(capability, _)| Err(card.lacks("register", capability, instead)))
    }

    /// Takes over a closed and idle registration of just this memory, or stops until it has ended.
    fn take_over(&self, gpu: GpuHandle, closed: &ClosedRegistration) -> Outcome<Box<Registration>> {
        let is_same = |old: &mut Box<Registration>| {
            (closed.gpu, old.addresses, old.read_only)
                == (gpu, ByteRange::at(self.at.0, self.size), self.read_only)
                && (self.is_owner)(&old.owner)
        };
        let taken = closed.registration.lock().take_if(is_same);
        let Some(mut registration) = taken else { return Wait::for_frees(&closed.card).first() };
        closed.unlist();
        registration.charge.set_state(ChargeState::Open);
        Ok(registration)
    }

    fn pin(&self, gpu: &Gpu) -> Outcome<Box<Registration>> {
        let &Self { at, size, read_only, retry_when_full, .. } = self;
        let owner = (self.owner)()?;
        let (block, charge) =
            gpu.pool.allocate_within_budget(Budget::Pinned, size, retry_when_full, |backend| {
                backend.register(at, size, read_only)
            })?;
        let (addresses, freed_after_close) = (ByteRange::at(at.0, size), false);
        Ok(Box::new(Registration { block, read_only, freed_after_close, addresses, owner, charge }))
    }
}

impl GpuHandle {
    /// Pins the user's own host memory, and makes it a region.
    pub fn register(self, request: RegistrationRequest<'_>) -> Outcome<EntryHandle> {
        let gpu_ref = self.gpu_ref()?;
        gpu_ref.gpu.check()?;
        request.check(&gpu_ref.gpu.card)?;
        let _overlap_check = OVERLAP_CHECK.lock();
        let addresses = ByteRange::at(request.at.0, request.size);
        addresses::check_apart("register", Side::Host, addresses)?;
        let all_closed = closed_in(addresses);
        if let Some(closed) = all_closed.iter().find(|closed| !closed.work.are_over()) {
            return Wait::for_work_or_fault(&closed.card, closed.work.clone()).first();
        }
        // Simulated cards that were opened apart each have a driver of their own.
        let registration =
            match all_closed.iter().find(|it| it.card.shares_driver(&gpu_ref.gpu.card)) {
                Some(closed) => request.take_over(self, closed)?,
                None => request.pin(&gpu_ref.gpu)?,
            };
        gpu_ref.gpu.pool.count_allocation(gpu_ref.lane, Budget::Pinned, request.size);
        let backing = Backing::of(registration);
        Ok(enter(Entry::new(gpu_ref, backing, request.size, request.label))?)
    }

    /// A wait for the work of the registrations that are closed by now.
    pub fn work_of_closed_registrations(self) -> Result<WaitHandle> {
        let gpu = self.gpu()?;
        let work = gpu.pending_unpins.work();
        Wait::for_work_or_fault(&gpu.card, work).publish()
    }

    /// A wait for what the driver can free now. It is over at once if the card has work.
    pub fn frees_unless_busy(self) -> Result<Option<WaitHandle>> {
        self.card().ok().map(|card| Wait::for_frees_unless_busy(&card).publish()).transpose()
    }
}

impl EntryHandle {
    /// Like [`close`](Self::close), for the registration at `at`, whose owner is about to free the
    /// memory. The wait is for its work, unless a pause or a semaphore holds that.
    ///
    /// A borrower may queue more work until it returns, so this waits for that first, unless the
    /// caller `is_borrower` itself.
    pub fn close_before_free(
        self,
        at: HostAddress,
        is_borrower: bool,
    ) -> Outcome<Option<WaitHandle>> {
        let Some(mut entry) = self.mark_closed()? else {
            return self.work_of_released(ByteRange::at(at.0, Bytes(1)));
        };
        if let Some(registration) = entry.resource_mut::<Registration>() {
            registration.freed_after_close = true;
        }
        if entry.is_lent() && !is_borrower {
            return Err(Obstacle::Busy);
        }
        let mut work = Points::default();
        entry.conflicting_work(entry.whole(), &mut work);
        let wait = Wait::for_work_unless_held(&entry.gpu().card, work);
        entry.release_if_unclaimed();
        Ok(Some(wait.publish()?))
    }

    /// A wait for the work of an entry that another thread has released, by ending a loan or by
    /// closing the `Gpu`.
    fn work_of_released(self, addresses: ByteRange) -> Outcome<Option<WaitHandle>> {
        if addresses::is_listed(self, addresses) {
            return Err(Obstacle::Busy);
        }
        let all_closed = closed_in(addresses);
        let mut work = Points::default();
        all_closed.iter().for_each(|closed| work.add_all(&closed.work));
        let wait = all_closed.first().map(|closed| Wait::for_work_unless_held(&closed.card, work));
        Ok(wait.map(Wait::publish).transpose()?)
    }
}
