//! Counts what mirrored memory moves, and keeps a note of each move until Java takes it.

use std::fmt::Display;

use crate::base::ByteRange;
use crate::base::sync::Mutex;
use crate::base::sync::atomic::Ordering::Relaxed;
use crate::base::sync::atomic::{AtomicBool, AtomicU64};

/// What has been done for one `Gpu`'s mirrored memory. A copy counts when it is queued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MirroredStats {
    /// The bytes copied to the card.
    pub to_device: u64,
    /// The bytes copied to the host, for evictions too.
    pub to_host: u64,
    /// The device copies that had to make room.
    pub evictions: u64,
}

/// What happened to some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MovementKind {
    /// They were copied to the card.
    ToDevice,
    /// They were copied to the host.
    ToHost,
    /// Their device copy was given up.
    Eviction,
}

/// One copy or eviction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Movement {
    /// Which.
    pub kind: MovementKind,
    /// The allocation's label.
    pub label: String,
    /// The bytes of it.
    pub range: ByteRange,
    /// What needed the bytes, or the room.
    pub cause: String,
}

#[derive(Default)]
pub(crate) struct Traffic {
    /// For each kind.
    totals: [AtomicU64; 3],
    is_noted: AtomicBool,
    notes: Mutex<Vec<Movement>>,
}

impl Traffic {
    pub(super) fn is_noted(&self) -> bool {
        self.is_noted.load(Relaxed)
    }

    /// It has a `label` if it is to be noted.
    pub(super) fn add(
        &self,
        kind: MovementKind,
        range: ByteRange,
        label: Option<&str>,
        cause: &dyn Display,
    ) {
        let amount = if kind == MovementKind::Eviction { 1 } else { range.size().0 };
        self.totals[kind as usize].fetch_add(amount, Relaxed);
        if let Some(label) = label {
            let (label, cause) = (label.to_owned(), cause.to_string());
            self.notes.lock().push(Movement { kind, label, range, cause });
        }
    }

    pub fn stats(&self) -> MirroredStats {
        let [to_device, to_host, evictions] = self.totals.each_ref().map(|it| it.load(Relaxed));
        MirroredStats { to_device, to_host, evictions }
    }

    /// The notes since the last call. More are made only if it is to `go_on`.
    pub fn take_notes(&self, go_on: bool) -> Vec<Movement> {
        self.is_noted.store(go_on, Relaxed);
        std::mem::take(&mut *self.notes.lock())
    }
}
