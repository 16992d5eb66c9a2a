//! What crosses to and from other libraries: registered buffers, loans, wrapped pointers.

use std::sync::Arc;

use jni::JavaVM;
use unibuf_core::backend::MemoryKind;
use unibuf_core::freshness::Intent;
use unibuf_core::{
    Bytes, DeviceAddress, EntryHandle, GpuHandle, HostAddress, LoanHandle, Outcome, Owner, Region,
    RegistrationRequest, Result, StreamHandle, Ticket, WaitHandle,
};

use crate::bridge::values::{BufferAddress, KeptObject, Word, or_zero};
use crate::bridge::{choices, from_java, natives, to_java};

#[derive(Clone, Copy)]
enum AddressKind {
    Mapped,
    Managed,
    Device,
    Unknown,
}

choices! {
    /// What an address lies in.
    AddressKind = AddressKind { Mapped, Managed, Device, Unknown }
}

struct Lent {
    uses: Vec<(Region, Intent)>,
}

from_java! {
    /// The regions of a loan.
    struct Lent = Lent { uses: Vec<(Region, Intent)> }
}

to_java! {
    /// What a borrower is told: the stream's handle, and each region's address.
    struct LoanTerms = (u64, Vec<DeviceAddress>), from (stream, addresses) => {
        stream: u64, addresses: Vec<DeviceAddress>,
    }
}

fn are_same(one: &KeptObject, other: &KeptObject) -> bool {
    let ask = |jvm: JavaVM| jvm.attach_current_thread(|env| env.is_same_object(&one.0, &other.0));
    JavaVM::singleton().and_then(ask).unwrap_or(false)
}

natives!(
    /// Pins `size` bytes from the start of `first`. `owner` keeps them alive.
    fn register(
        gpu: GpuHandle,
        owner: KeptObject,
        first: BufferAddress,
        size: Bytes,
        read_only: bool,
        retry_when_full: bool,
        label: Option<String>,
    ) -> Outcome<EntryHandle> {
        let owner = Arc::new(owner);
        gpu.register(RegistrationRequest {
            at: first.0,
            size,
            label,
            read_only,
            retry_when_full,
            owner: &|| Ok(Box::new(Arc::clone(&owner))),
            is_owner: &|earlier: &Owner| {
                earlier.downcast_ref::<Arc<KeptObject>>().is_some_and(|it| are_same(it, &owner))
            },
        })
    }

    /// Closes a registration, and returns a wait for its work, or 0 if it has ended.
    fn close_before_free(
        memory: EntryHandle,
        at: HostAddress,
        is_borrower: bool,
    ) -> Outcome<WaitHandle> {
        memory.close_before_free(at, is_borrower).map(or_zero)
    }

    /// Returns a wait.
    fn work_of_closed_registrations(gpu: GpuHandle) -> Result<WaitHandle> {
        gpu.work_of_closed_registrations()
    }

    /// Returns a wait, or 0 if the `Gpu` has gone.
    fn frees_unless_busy(gpu: GpuHandle) -> Result<WaitHandle> {
        gpu.frees_unless_busy().map(or_zero)
    }

    fn wrap_memory(gpu: GpuHandle, at: DeviceAddress, bytes: i64) -> Outcome<EntryHandle> {
        gpu.wrap_memory(at, bytes)
    }

    fn wrap_stream(gpu: GpuHandle, stream: u64) -> Result<StreamHandle> {
        gpu.wrap_stream(stream)
    }

    fn kind_at(gpu: GpuHandle, address: DeviceAddress) -> Result<AddressKind> {
        Ok(match gpu.kind_at(address)? {
            Some(MemoryKind::Mapped | MemoryKind::WriteCombined) => AddressKind::Mapped,
            Some(MemoryKind::Managed) => AddressKind::Managed,
            Some(MemoryKind::Device) => AddressKind::Device,
            None => AddressKind::Unknown,
        })
    }

    /// Returns a loan, which the caller must end.
    fn lend(stream: StreamHandle, lent: Lent, ticket: Ticket) -> Outcome<LoanHandle> {
        stream.lend(&lent.uses, ticket)
    }

    fn terms_of(loan: LoanHandle) -> Result<(u64, Vec<DeviceAddress>)> {
        loan.terms()
    }

    /// Returns the memory for which `revert` is due.
    fn end_loan(loan: LoanHandle) -> Box<[i64]> {
        loan.end().into_iter().map(Word::into_word).collect()
    }
);
