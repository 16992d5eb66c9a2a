//! Memory and streams that unibuf did not make: registered buffers and other libraries' objects.

use std::sync::Arc;

use crate::backend::{Block, MemoryKind};
use crate::ledger::{Backing, ENTRIES, Entry, EntryGuard};
use crate::memory::enter;
use crate::pool::{Budget, Charge};
use crate::sync::Mutex;
use crate::sync::atomic::{AtomicU64, Ordering::Relaxed};
use crate::wait::{Points, Wait};
use crate::{ByteRange, Bytes, Card, DeviceAddress, EntryHandle, GpuHandle, HostAddress};
use crate::{Outcome, Result, StreamHandle, error, limits, refuse};

/// Held from the search for an overlap until the new entry can be found by the next search.
static ADOPTING: Mutex<()> = Mutex::new(());

/// Registrations that are closed but that the driver still has, and so would call an overlap.
static ENDING: Mutex<Vec<Ending>> = Mutex::new(Vec::new());

struct Ending {
    id: u64,
    addresses: ByteRange,
    card: Arc<Card>,
    work: Points,
}

/// The user's own host memory, pinned. The fields are dropped in this order.
pub(crate) struct Registration {
    pub block: Box<dyn Block>,
    pub read_only: bool,
    addresses: ByteRange,
    _owner: Box<dyn Send>,
    charge: Charge,
    listed: Listed,
}

/// A registration's place in [`ENDING`].
struct Listed(u64);

impl Drop for Listed {
    fn drop(&mut self) {
        let ended: Vec<_> = ENDING.lock().extract_if(.., |ending| ending.id == self.0).collect();
        drop(ended);
    }
}

impl Registration {
    /// Unpins the memory, and lets its owner go, once `work` is done.
    pub fn end(mut self: Box<Self>, card: &Arc<Card>, work: Points) {
        let (id, addresses) = (self.listed.0, self.addresses);
        ENDING.lock().push(Ending { id, addresses, card: Arc::clone(card), work: work.clone() });
        if work.is_empty() {
            self.charge.drain();
        }
        card.reaper.dispose(work, self);
    }
}

/// Whether a closed registration on `card` waits for nothing but the reaper.
pub(crate) fn is_unpinning(card: &Arc<Card>) -> bool {
    let ending = ENDING.lock();
    let ours = ending.iter().filter(|ending| Arc::ptr_eq(&ending.card, card));
    let work: Vec<_> = ours.map(|ending| ending.work.clone()).collect();
    drop(ending);
    work.iter().any(Points::are_over)
}

/// Host memory to register.
pub struct RegistrationRequest<F> {
    /// Its first byte.
    pub at: HostAddress,
    /// Its size.
    pub size: Bytes,
    /// Whether nobody may write it.
    pub read_only: bool,
    /// The user's name for it.
    pub label: Option<String>,
    /// As for an allocation.
    pub patient: bool,
    /// Gives what keeps the memory alive until it is dropped.
    pub owner: F,
}

fn addresses(start: u64, size: Bytes) -> ByteRange {
    ByteRange { start, end: start.saturating_add(size.0) }
}

/// Refuses `wanted` if it overlaps an entry, whose first byte `start_of` gives if it counts.
fn check_apart(
    call: &str,
    wanted: ByteRange,
    start_of: impl Fn(&EntryGuard) -> Option<u64>,
) -> Result<()> {
    for entry in ENTRIES.each() {
        let Some(theirs) = start_of(&entry).map(|start| addresses(start, entry.size)) else {
            continue;
        };
        if theirs.overlaps(wanted) {
            let start = wanted.start.max(theirs.start) - theirs.start;
            let shared = ByteRange { start, end: wanted.end.min(theirs.end) - theirs.start };
            refuse!(
                Argument,
                "{call} cannot take these {} bytes: they overlap {shared} of {entry}, which unibuf \
                 already guards. Use that memory, or a slice of it.",
                wanted.size().0
            );
        }
    }
    Ok(())
}

impl GpuHandle {
    /// Pins the user's own host memory, and makes it a region.
    pub fn register(
        self,
        request: RegistrationRequest<impl FnOnce() -> Result<Box<dyn Send>>>,
    ) -> Outcome<EntryHandle> {
        static REGISTERED: AtomicU64 = AtomicU64::new(0);
        let RegistrationRequest { at, size, read_only, label, patient, owner } = request;
        let home = self.home()?;
        let (pool, card) = (&home.gpu.pool, &home.gpu.card);
        label.as_deref().map(limits::check_label).transpose()?;
        let can = card.capabilities();
        let needs = [
            ("canMapHostMemory", can.can_map_host_memory),
            ("hostRegister", can.host_register),
            ("readOnlyHostRegister", can.read_only_host_register || !read_only),
        ];
        if let Some((capability, _)) = needs.into_iter().find(|(_, has)| !has) {
            return Err(card
                .lacks("register", capability, "Copy the bytes into memory from the Gpu instead.")
                .into());
        }

        let _adopting = ADOPTING.lock();
        let addresses = addresses(at.0, size);
        check_apart("register", addresses, |entry| entry.host_address().map(|at| at.0))?;
        let ending = ENDING
            .lock()
            .iter()
            .find(|ending| ending.addresses.overlaps(addresses))
            .map(|ending| (Arc::clone(&ending.card), ending.work.clone()));
        match ending {
            Some((card, work)) if work.are_over() => return Wait::for_frees(&card).first(),
            Some((card, work)) => return Wait::for_work_or_fault(&card, work).first(),
            None => {}
        }
        let _owner = owner()?;
        pool.sweep();
        let (block, charge) = pool.obtain(Budget::Pinned, &[size], patient, |backend, size| {
            backend.register(at, size, read_only)
        })?;
        pool.count_out(home.lane, Budget::Pinned, size);
        let listed = Listed(REGISTERED.fetch_add(1, Relaxed));
        let registration = Registration { block, read_only, addresses, _owner, charge, listed };
        Ok(enter(Entry::new(home, Backing::Registered(Box::new(registration)), size, label))?)
    }

    /// Makes a region of memory that another library allocated, and goes on owning.
    pub fn wrap_memory(self, at: DeviceAddress, bytes: i64) -> Result<EntryHandle> {
        let home = self.home()?;
        if bytes <= 0 {
            refuse!(Argument, "cannot wrap {bytes} bytes: the size must be at least 1.");
        }
        let (size, start) = (Bytes(bytes as u64), at.0);
        let found = home.gpu.card.call(|backend| backend.locate(at))?.filter(|found| found.usable);
        let found = found.ok_or_else(|| {
            error!(Argument, "cannot wrap {start:#x}: it is in no CUDA allocation that this card can use. Pass a live device pointer.")
        })?;
        let (wanted, whole) = (addresses(start, size), addresses(found.base.0, found.size));
        if !whole.covers(wanted) {
            refuse!(
                Bounds,
                "cannot wrap {bytes} bytes at {start:#x}: its allocation ends after {}.",
                whole.end - start
            );
        }
        let _adopting = ADOPTING.lock();
        let ours =
            |entry: &EntryGuard| Arc::ptr_eq(entry.gpu(), &home.gpu) && entry.object().is_none();
        check_apart("wrapMemory", wanted, |entry| ours(entry).then(|| entry.device_address().0))?;
        enter(Entry::new(home, Backing::Wrapped(at), size, None))
    }

    /// Makes a stream of another library's, which goes on owning it.
    pub fn wrap_stream(self, handle: u64) -> Result<StreamHandle> {
        self.add_stream(Some(format!("foreign-{handle:#x}")), true, |backend| {
            backend.wrap_queue(handle)
        })
    }

    /// The kind of allocation that any address lies in, if the card knows of one.
    pub fn kind_at(self, address: DeviceAddress) -> Result<Option<MemoryKind>> {
        Ok(self.gpu()?.card.call(|backend| backend.locate(address))?.map(|found| found.kind))
    }
}
