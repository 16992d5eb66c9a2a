//! Keeps the same shared bytes from being in one `Gpu`'s ledger twice.
//!
//! Two entries over the same bytes would not be ordered against each other. So a mapping that
//! overlaps an open one is refused, and one that overlaps a closed one inherits its work.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use crate::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::ledger::{Backing, Call, Entry};
use crate::memory::enter;
use crate::sync::Mutex;
use crate::wait::Points;
use crate::{ByteRange, Card, EntryHandle, GpuHandle, Result, refuse};

/// Held from the search for an overlap until the new entry can be found by the next search.
static MAPPING: Mutex<()> = Mutex::new(());

/// No other lock is taken under this one.
static RECORD: Mutex<Record> = Mutex::new(Record { open: Vec::new(), unfinished: BTreeMap::new() });

struct Record {
    open: Vec<(SharedBytes, Option<EntryHandle>)>,
    /// Work on shared bytes that no entry may stand for.
    unfinished: BTreeMap<u64, (SharedBytes, Points)>,
}

/// Tells one shared allocation from the others, in every process that it is sent to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Origin(pub u64);

impl Origin {
    pub fn unique() -> Self {
        Self(RandomState::new().hash_one(std::process::id()))
    }
}

/// Part of a shared allocation, as one `Gpu` sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SharedBytes {
    pub gpu: GpuHandle,
    pub origin: Origin,
    pub range: ByteRange,
}

impl SharedBytes {
    fn overlaps(self, other: Self) -> bool {
        (self.gpu, self.origin) == (other.gpu, other.origin) && self.range.overlaps(other.range)
    }

    /// The entries over these bytes, and the other work on them that is unfinished.
    pub fn users(self) -> (Vec<EntryHandle>, Points) {
        let record = RECORD.lock();
        let open = record.open.iter().filter(|(bytes, _)| bytes.overlaps(self));
        let unfinished = record.unfinished.values().filter(|(bytes, _)| bytes.overlaps(self));
        let mut work = Points::default();
        unfinished.flat_map(|(_, points)| points.clone()).for_each(|point| work.add(&point));
        (open.filter_map(|(_, entry)| *entry).collect(), work)
    }

    /// Makes later mappings of these bytes wait for `work`.
    pub fn leave(self, card: &Card, work: &Points) {
        static LEFT: AtomicU64 = AtomicU64::new(0);
        if !work.is_empty() {
            let id = LEFT.fetch_add(1, Relaxed);
            RECORD.lock().unfinished.insert(id, (self, work.clone()));
            card.reaper.dispose(work.clone(), Unfinished(id));
        }
    }

    /// Puts an [`Unpooled`](crate::unpooled::Unpooled) entry over these bytes in the ledger.
    pub fn enter(self, call: &str, mut entry: Entry) -> Result<EntryHandle> {
        let _mapping = MAPPING.lock();
        let (open, work) = self.users();
        if let Some(other) = open.first() {
            let other = other.subject();
            entry.home.gpu.card.reaper.dispose(Points::default(), entry.backing);
            refuse!(
                Argument,
                "{call} cannot take {} of this import: they overlap {other}, and unibuf could not \
                 order the two. Use that one, or first close it and its textures and surfaces.",
                self.range
            );
        }
        inherit(&mut entry, work);
        if let Backing::Unpooled(unpooled) = &mut entry.backing {
            RECORD.lock().open.push((self, None));
            unpooled.hold = Some(Hold(self));
        }
        let handle = enter(entry)?;
        let mut record = RECORD.lock();
        if let Some((_, entry)) = record.open.iter_mut().find(|(bytes, _)| *bytes == self) {
            *entry = Some(handle);
        }
        Ok(handle)
    }
}

/// Makes all later work on `entry` follow `work`.
pub(super) fn inherit(entry: &mut Entry, work: Points) {
    let whole = entry.whole();
    for point in work {
        entry.add_use(whole, &point, &Call::Method("earlier work on these bytes"));
    }
}

/// Some work's place in the record, which the reaper drops when that work is done.
struct Unfinished(u64);

impl Drop for Unfinished {
    fn drop(&mut self) {
        let finished = RECORD.lock().unfinished.remove(&self.0);
        drop(finished);
    }
}

/// An entry's place in the record.
pub(crate) struct Hold(SharedBytes);

impl Hold {
    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    /// Frees the bytes for another mapping, which will follow `work`.
    pub fn end(self, card: &Card, work: &Points) {
        self.0.leave(card, work);
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        RECORD.lock().open.retain(|(bytes, _)| *bytes != self.0);
    }
}
