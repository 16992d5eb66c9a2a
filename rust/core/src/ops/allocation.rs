//! Allocates mapped, managed, device and mirrored memory from the pool.

use std::sync::Arc;

use crate::backend::MemoryKind;
use crate::base::{Bytes, Result, limits, refuse};
use crate::ledger::{
    Backing, Call, Entry, EntryHandle, GpuHandle, GpuRef, Managed, Mirror, Outcome, StreamHandle,
    enter,
};
use crate::pool::Budget;
use crate::rules::Visibility;
use crate::time::{Card, Point, Points, Timeline};

/// What to allocate.
pub struct AllocationRequest {
    /// The kind of memory.
    pub kind: MemoryKind,
    /// The size, as the user gave it.
    pub bytes: i64,
    /// Whom managed memory starts attached to.
    pub visibility: Visibility,
    /// The user's name for it.
    pub label: Option<String>,
    /// Whether it must read as zeroes.
    pub zeroed: bool,
    /// Whether a spent budget is an [obstacle](crate::Obstacle::BudgetSpent), and no refusal.
    pub retry_when_full: bool,
}

impl AllocationRequest {
    fn check(&self, card: &Card) -> Result<Bytes> {
        if self.bytes <= 0 {
            refuse!(Argument, "cannot allocate {} bytes: the size must be at least 1.", self.bytes);
        }
        self.label.as_deref().map(limits::check_label).transpose()?;
        let capabilities = card.capabilities();
        match self.kind {
            MemoryKind::Mapped | MemoryKind::WriteCombined if !capabilities.can_map_host_memory => {
                let instead = "Use allocateManaged instead, and copy to allocateDevice if need be.";
                Err(card.lacks("allocateMapped", "canMapHostMemory", instead))
            }
            MemoryKind::Managed if !capabilities.managed_memory => {
                let instead = "Use allocateMapped, or allocateDevice and copies, instead.";
                Err(card.lacks("allocateManaged", "managedMemory", instead))
            }
            MemoryKind::Managed if self.visibility == Visibility::Stream => refuse!(
                Argument,
                "managed memory cannot be allocated with Attach.STREAM, which needs a stream. \
                 Allocate it with Attach.HOST or Attach.GLOBAL, then call stream.attach(memory, \
                 Attach.STREAM)."
            ),
            _ => Ok(Bytes(self.bytes as u64)),
        }
    }
}

impl GpuHandle {
    /// Allocates from the pool.
    pub fn allocate(self, request: AllocationRequest) -> Outcome<EntryHandle> {
        Ok(enter(allocate(self.gpu_ref()?, request, None)?)?)
    }

    /// Allocates mirrored memory. The request is for its host block, of mapped memory.
    pub fn allocate_mirrored(self, request: AllocationRequest) -> Outcome<EntryHandle> {
        let gpu_ref = self.gpu_ref()?;
        if !gpu_ref.gpu.card.capabilities().can_map_host_memory {
            let instead = "Use allocateManaged instead.";
            return Err(gpu_ref
                .gpu
                .card
                .lacks("allocateMirrored", "canMapHostMemory", instead)
                .into());
        }
        let mut entry =
            allocate(gpu_ref, AllocationRequest { kind: MemoryKind::Mapped, ..request }, None)?;
        if let Backing::Pooled(host) = entry.backing {
            entry.backing = Backing::Mirrored(Mirror::new(host, entry.size));
        }
        Ok(enter(entry)?)
    }
}

impl StreamHandle {
    /// Allocates device memory that this stream will use first. It may be a block on which the
    /// stream still has work, which the new entry inherits.
    pub fn allocate(self, request: AllocationRequest) -> Outcome<EntryHandle> {
        let stream = self.stream()?;
        if request.kind != MemoryKind::Device {
            refuse!(Argument, "only device memory is allocated in stream order.");
        }
        Ok(enter(allocate(stream.gpu.handle.gpu_ref()?, request, Some(&stream.timeline))?)?)
    }
}

#[inline]
fn allocate(
    gpu_ref: Arc<GpuRef>,
    request: AllocationRequest,
    stream: Option<&Timeline>,
) -> Outcome<Entry> {
    let (gpu, kind) = (&gpu_ref.gpu, request.kind);
    gpu.check()?;
    let size = request.check(&gpu.card)?;
    let in_flight = stream.and_then(|stream| {
        // Housekeeping waits for no user's stream, and so ties this one to none.
        let is_ordered =
            |it: &Point| it.timeline == gpu.housekeeping || stream.is_ordered_after(it);
        gpu.pool.take_in_stream_order(gpu_ref.lane, stream.id, size, is_ordered)
    });
    let (block, inherited) = match in_flight {
        Some(in_flight) => in_flight,
        None => match gpu.pool.take(gpu_ref.lane, kind, size, request.retry_when_full) {
            Ok(block) => (block, Points::default()),
            Err(no_room) => {
                let evicted =
                    gpu.evict_and_take(Budget::of(kind), size, no_room, stream.is_some())?;
                gpu.pool.count_allocation(gpu_ref.lane, Budget::Device, size);
                evicted
            }
        },
    };
    // The block is idle, and on a limited card host-attached, so the host may write it.
    if request.zeroed
        && kind != MemoryKind::Device
        && let Err(error) = gpu.card.call(|_| block.memory.zero_on_host(size))
    {
        gpu.pool.give_back(gpu_ref.lane, block.into(), size);
        return Err(error.into());
    }
    let global = request.visibility == Visibility::Global;
    let managed = (kind == MemoryKind::Managed)
        .then(|| Box::new(Managed::new(global, gpu.card.is_limited(), block.is_attached)));
    let mut entry = Entry::new(gpu_ref, Backing::Pooled(block), size, request.label);
    entry.awaits_zeroing = request.zeroed && kind == MemoryKind::Device;
    entry.managed = managed;
    if let Some(stream) = stream {
        inherit(&mut entry, &inherited, stream);
    }
    Ok(entry)
}

/// Has all use of a new entry follow `work`. The stream's own comes last, so that the block is
/// offered to it again if it is closed unused.
fn inherit(entry: &mut Entry, work: &Points, stream: &Timeline) {
    let (whole, call) = (entry.whole(), Call::Method("an earlier owner's work"));
    for is_own in [false, true] {
        let points = work.iter().filter(|point| (*point.timeline == *stream) == is_own);
        points.for_each(|point| entry.add_use(whole, point, &call));
    }
}
