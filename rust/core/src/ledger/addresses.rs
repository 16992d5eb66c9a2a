//! Finds the open allocation, of any `Gpu`, that some addresses lie in, so that no bytes are put in
//! the ledger twice.

use super::backing::Backing;
use super::entry::{ENTRIES, Entry, EntryGuard, EntryHandle};
use super::gpu::GpuHandle;
use super::obstacle::{Obstacle, Outcome};
use crate::base::sync::Mutex;
use crate::base::sync::atomic::{AtomicBool, Ordering::SeqCst};
use crate::base::{ByteRange, Classes, RangeSet, Ranged, refuse};
use crate::pool::block_map;

/// Blocks are listed only once there has been a search, so that most programs never pay for that.
static LISTS_BLOCKS: AtomicBool = AtomicBool::new(false);

/// The addresses of all memory that is not a pool's block.
static UNPOOLED: Mutex<RangeSet<Listed>> = Mutex::new(RangeSet::new());

/// Held from the search for an overlap until the new entry can be found by the next search.
pub(crate) static OVERLAP_CHECK: Mutex<()> = Mutex::new(());

/// Whose addresses are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Host,
    /// The card's, among the memory of one `Gpu`.
    Device(GpuHandle),
}

struct Listed {
    side: Side,
    addresses: ByteRange,
    entry: EntryHandle,
}

impl Ranged for Listed {
    fn range(&self) -> ByteRange {
        self.addresses
    }

    fn id(&self) -> u64 {
        self.entry.bits()
    }

    fn class(&self) -> u8 {
        u8::from(self.side == Side::Host)
    }
}

fn addresses_of(entry: &Entry, side: Side) -> Option<ByteRange> {
    let start = match side {
        Side::Host => entry.host_address()?.0,
        Side::Device(gpu) if gpu == entry.gpu().handle => entry.device_address().0,
        Side::Device(_) => return None,
    };
    (start != 0).then(|| ByteRange::at(start, entry.size))
}

/// The places that an entry takes in the list of unpooled memory.
pub(crate) struct Listing(Vec<Listed>);

impl Listing {
    /// `None` for an entry that takes none.
    #[inline]
    pub fn of(entry: &Entry, handle: EntryHandle) -> Option<Self> {
        if entry.is_private() {
            return None;
        }
        let listed =
            |side| Some(Listed { side, addresses: addresses_of(entry, side)?, entry: handle });
        let sides = [Side::Host, Side::Device(entry.gpu().handle)];
        Some(Self(sides.into_iter().filter_map(listed).collect()))
    }

    pub fn remove(self) {
        let mut unpooled = UNPOOLED.lock();
        self.0.iter().for_each(|listed| _ = unpooled.remove_like(listed));
    }
}

/// Whether an entry over these host addresses is open, or is being released just now.
pub(crate) fn is_listed(entry: EntryHandle, addresses: ByteRange) -> bool {
    UNPOOLED.lock().overlapping(addresses, Classes::ALL).any(|listed| listed.entry == entry)
}

/// Lists a new entry, whose slot is locked: either the first search finds the entry, or the entry
/// finds that there has been a search.
#[inline]
pub(crate) fn list(entry: &mut Entry, handle: EntryHandle) {
    if let Some(listing) = Listing::of(entry, handle) {
        let mut unpooled = UNPOOLED.lock();
        listing.0.into_iter().for_each(|listed| unpooled.insert(listed));
    } else {
        list_blocks(entry);
    }
}

#[inline]
pub(super) fn list_blocks(entry: &mut Entry) {
    if LISTS_BLOCKS.load(SeqCst) {
        let gpu = entry.gpu_ref.gpu.handle.0;
        match &mut entry.backing {
            Backing::Pooled(block) => block.list(gpu),
            Backing::Mirrored(mirror) => {
                mirror.host.list(gpu);
                mirror.copy.iter_mut().for_each(|copy| copy.block.list(gpu));
            }
            Backing::Other(_) => {}
        }
    }
}

/// Refuses `wanted` if it overlaps memory that the ledger has. The caller holds [`OVERLAP_CHECK`].
pub(crate) fn check_apart(call: &str, side: Side, wanted: ByteRange) -> Outcome<()> {
    if !LISTS_BLOCKS.swap(true, SeqCst) {
        ENTRIES.each().for_each(|mut entry| list_blocks(&mut entry));
    }
    let listed = UNPOOLED
        .lock()
        .overlapping(wanted, Classes::of(&[u8::from(side == Side::Host)]))
        .find(|listed| listed.side == side)
        .map(|listed| listed.entry);
    if let Some(listed) = listed {
        // An entry that is gone is about to leave the list.
        return check_entry(call, side, wanted, &ENTRIES.lock(listed).ok_or(Obstacle::Busy)?);
    }
    if block_map::any_overlaps(wanted, |gpu| {
        side == Side::Host || side == Side::Device(GpuHandle(gpu))
    }) {
        ENTRIES.each().try_for_each(|entry| check_entry(call, side, wanted, &entry))?;
    }
    Ok(())
}

fn check_entry(call: &str, side: Side, wanted: ByteRange, entry: &EntryGuard) -> Outcome<()> {
    // The card can reach mirrored memory's host block too.
    let mirror = entry.mirror().filter(|_| side == Side::Device(entry.gpu().handle));
    let host_block = mirror.map(|mirror| ByteRange::at(mirror.host.address.0, entry.size));
    if let Some(theirs) =
        addresses_of(entry, side).into_iter().chain(host_block).find(|it| it.overlaps(wanted))
    {
        let both = wanted.within(theirs);
        let shared = ByteRange::at(both.start - theirs.start, both.size());
        refuse!(
            Argument,
            "{call} cannot take these {} bytes: they overlap {shared} of {entry}, which unibuf \
             already guards. Use that memory, or a slice of it.",
            wanted.size().0
        );
    }
    Ok(())
}
