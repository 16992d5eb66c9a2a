//! Allocations, and the host's claims on them. These are the calls that must be quickest, so a
//! region crosses as three numbers and not as a layout.

use unibuf_core::backend::{MemoryKind, Visibility};
use unibuf_core::conflict::Holder;
use unibuf_core::freshness::Intent;
use unibuf_core::{
    AllocationRequest, AttachStatus, Bytes, ClaimId, EntryHandle, GpuHandle, HostAddress, Opened,
    Outcome, Region, Result, StreamHandle, Ticket, ViewRequest,
};

use super::obstacles::polling_within;
use crate::bridge::description::Constant;
use crate::bridge::values::{Word, or_zero};
use crate::bridge::{choices, natives, to_java};

pub const CLAIM_SHIFT: Constant = Constant {
    name: "CLAIM_SHIFT",
    doc: "`openClaim` returns a claim's id shifted left by this.",
    value: 1,
};

pub const CLAIM_IS_SETTLED: Constant = Constant {
    name: "CLAIM_IS_SETTLED",
    doc: "The bit beside that id which says that `settleClaim` is not needed.",
    value: 1,
};

choices! {
    /// What the pools hand out.
    MemoryKind = MemoryKind { Mapped, WriteCombined, Managed, Device }
}

#[derive(Clone, Copy)]
enum ClaimKind {
    Buffer,
    ReadView,
    WriteView,
    OverwriteView,
}

impl ClaimKind {
    fn intent(self) -> Intent {
        match self {
            Self::ReadView => Intent::Read,
            Self::Buffer | Self::WriteView => Intent::Write,
            Self::OverwriteView => Intent::Overwrite,
        }
    }
}

choices! {
    /// How the host holds some bytes.
    ClaimKind = ClaimKind { Buffer, ReadView, WriteView, OverwriteView }
}

to_java! {
    /// The last attach of some managed memory. Its stream is 0 unless it is attached to one.
    struct AttachStatus = AttachStatus, from AttachStatus { visibility, stream, pending } => {
        visibility: Visibility, stream: StreamHandle = or_zero(stream), pending: bool,
    }
}

natives!(
    /// Where the budget is spent, this says why if it `retryWhenFull`, and otherwise throws.
    fn allocate(
        gpu: GpuHandle,
        kind: MemoryKind,
        visibility: Visibility,
        bytes: i64,
        label: Option<String>,
        zeroed: bool,
        retry_when_full: bool,
    ) -> Outcome<EntryHandle> {
        gpu.allocate(AllocationRequest { kind, visibility, bytes, label, zeroed, retry_when_full })
    }

    /// Like `allocate`, for device memory in stream order.
    fn allocate_on_stream(
        stream: StreamHandle,
        bytes: i64,
        label: Option<String>,
        zeroed: bool,
        retry_when_full: bool,
    ) -> Outcome<EntryHandle> {
        let (kind, visibility) = (MemoryKind::Device, Visibility::Host);
        stream.allocate(AllocationRequest {
            kind,
            visibility,
            bytes,
            label,
            zeroed,
            retry_when_full,
        })
    }

    /// Like `allocate`, for mirrored memory.
    fn allocate_mirrored(
        gpu: GpuHandle,
        bytes: i64,
        label: Option<String>,
        zeroed: bool,
        retry_when_full: bool,
    ) -> Outcome<EntryHandle> {
        let (kind, visibility) = (MemoryKind::Mapped, Visibility::Host);
        gpu.allocate_mirrored(AllocationRequest {
            kind,
            visibility,
            bytes,
            label,
            zeroed,
            retry_when_full,
        })
    }

    fn close_entry(entry: EntryHandle) -> Outcome<()> {
        entry.close()
    }

    /// Returns how to name the entry in a leak report, if it was still open.
    fn reclaim_entry(entry: EntryHandle) -> Option<String> {
        entry.reclaim()
    }

    /// Returns the entry as messages name it.
    fn subject_of(entry: EntryHandle) -> String {
        entry.subject()
    }

    fn host_address(memory: EntryHandle) -> Result<HostAddress> {
        memory.host_address()
    }

    /// Returns the claim, as `CLAIM_SHIFT` says, or 0 if `onlyIfReady` and work is in the way.
    fn open_claim(
        memory: EntryHandle,
        offset: u64,
        size: Bytes,
        kind: ClaimKind,
        only_if_ready: bool,
        thread: u64,
    ) -> Outcome<i64> {
        let holder =
            if matches!(kind, ClaimKind::Buffer) { Holder::Buffer } else { Holder::View(thread) };
        let request = ViewRequest { holder, intent: kind.intent(), only_if_ready };
        let opened = Region { memory, offset, size }.open(request)?;
        Ok(opened.map_or(0, |Opened { claim, settled }| {
            (claim.into_word() << CLAIM_SHIFT.value) | (i64::from(settled) * CLAIM_IS_SETTLED.value)
        }))
    }

    /// Succeeds once the host may touch the claim's bytes.
    fn settle_claim(
        memory: EntryHandle,
        offset: u64,
        size: Bytes,
        kind: ClaimKind,
        claim: ClaimId,
        timeout_nanos: i64,
    ) -> Outcome<()> {
        Region { memory, offset, size }.settle(claim, kind.intent(), polling_within(timeout_nanos))
    }

    /// Returns whether `revert` is due.
    fn end_claim(memory: EntryHandle, offset: u64, size: Bytes, claim: ClaimId) -> bool {
        Region { memory, offset, size }.end_claim(claim)
    }

    /// Completes, for this memory, the closing of a stream that a claim held up.
    fn revert(memory: EntryHandle, ticket: Ticket) -> Outcome<()> {
        memory.revert(ticket)
    }

    fn attach_status(memory: EntryHandle) -> Result<AttachStatus> {
        memory.attach_status()
    }

    /// Returns the bytes if the host may read them just now. It claims nothing.
    fn peek(region: Region) -> Result<Box<[u8]>> {
        region.peek(|start| {
            // SAFETY: the ledger has checked the range, and holds the memory allocated and open to the
            // host until this returns. Java may be writing it, so the reads are volatile.
            let read = |at| unsafe { std::ptr::read_volatile((start.0 + at) as *const u8) };
            (0..region.size.0).map(read).collect()
        })
    }
);
