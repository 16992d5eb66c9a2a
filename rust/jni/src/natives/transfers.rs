//! Uploads and downloads.

use unibuf_core::conflict::Access;
use unibuf_core::{
    Bytes, EntryHandle, HostAddress, Outcome, Region, Result, StreamHandle, Ticket, TransferHandle,
    TransferLayout, TransferRequest, WaitHandle,
};

use super::obstacles::polling_within;
use crate::bridge::values::{BufferAddress, or_zero};
use crate::bridge::{from_java, natives, to_java};

from_java! {
    /// An upload, which writes its region, or a download. That has a delivery if it goes into a
    /// buffer that it may revoke.
    struct TransferRequest = TransferRequest {
        region: Region,
        access: Access,
        delivery: Option<Region>,
        piece: Bytes,
        slots: usize,
        retry_when_full: bool,
    }
}

to_java! {
    /// The staging that a transfer has got: the size of a piece, and each slot's address.
    struct Staging = TransferLayout, from TransferLayout { piece, slots, begins_with_its_piece } => {
        piece: Bytes, slots: Vec<HostAddress>, begins_with_its_piece: bool,
    }
}

struct BufferStart(Region);

to_java! {
    /// Where in an allocation a buffer starts.
    struct BufferStart = BufferStart, from BufferStart(Region { memory, offset, .. }) => {
        memory: EntryHandle, offset: u64,
    }
}

natives!(
    /// Finds staging, and returns a transfer that the caller must end.
    fn stage(stream: StreamHandle, request: TransferRequest) -> Outcome<TransferHandle> {
        stream.stage(request)
    }

    fn staging_of(transfer: TransferHandle) -> Result<TransferLayout> {
        transfer.layout()
    }

    /// Returns a wait for the stream to come to the transfer, or 0 if there is no need.
    fn begin_transfer(transfer: TransferHandle, ticket: Ticket) -> Outcome<WaitHandle> {
        transfer.begin(ticket).map(or_zero)
    }

    fn queue_piece(transfer: TransferHandle, slot: usize, offset: u64) -> Result<()> {
        transfer.queue_piece(slot, offset)
    }

    /// Returns a wait for the last copy through a slot, or 0 if that ends while this polls.
    fn slot_free(transfer: TransferHandle, slot: usize) -> Result<WaitHandle> {
        transfer.slot_free(slot, polling_within(i64::MAX)).map(or_zero)
    }

    fn end_transfer(transfer: TransferHandle) {
        transfer.end();
    }

    /// Returns null unless the buffer lies under one of unibuf's that work on `region` would revoke.
    fn revocable_bytes_at(
        stream: StreamHandle,
        region: Region,
        buffer: BufferAddress,
    ) -> Result<Option<BufferStart>> {
        Ok(stream.revocable_bytes_at(region, buffer.0)?.map(BufferStart))
    }
);
