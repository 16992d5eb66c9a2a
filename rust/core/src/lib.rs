//! unibuf's core: it decides who may touch each byte, and queues work on a [`backend::Backend`].
//!
//! Java names everything here by a [`Handle`]. No call waits for the GPU beyond a short
//! [`Polling`], or calls Java: it returns an [`Obstacle`] for Java to clear, and Java then calls again. Start with [`conflict`],
//! [`attach`] and [`freshness`], which hold the rules.
//!
//! # Layers
//!
//! Each folder uses only those below it. `tests/layers.rs` checks that.
//!
//! | Folder | Holds |
//! |---|---|
//! | `ops` | What a `Gpu` and a stream can do: allocation, copies, BLAS, kernels, graphs, sharing |
//! | `ledger` | Who holds each allocation, and the checks that let the host and GPU work in |
//! | `pool` | Budgets, and blocks kept for reuse |
//! | `time` | How far each stream has come, waits, and the thread that frees |
//! | `backend` | The traits that CUDA and the simulator implement |
//! | `rules` | The conflict rule, the attach states and the freshness rule |
//! | `base` | Errors, units, handles, ranges and locks |
//!
//! # Lock order
//!
//! `docs/architecture.md` has it, together with Java's and the backends'.
#![forbid(unsafe_code)]

pub mod backend;
mod base;
mod ledger;
mod ops;
mod pool;
mod rules;
mod time;

pub use base::{ByteRange, Bytes, DeviceAddress, Error, ErrorKind, Handle, HostAddress, Result};
pub use ledger::{
    AttachStatus, BufferName, ClaimId, EntryHandle, GpuHandle, LARGEST_BRIEF_ACCESS, LoanHandle,
    Machine, MirroredStats, Movement, MovementKind, Obstacle, Opened, Outcome, Region,
    StreamHandle, Ticket, ViewRequest,
};
pub use ops::{
    AllocationRequest, ArrayRequest, BoxContainer, BoxRequest, Descriptor, DescriptorHandle,
    DescriptorSocketHandle, ImportHandle, KernelArgument, KernelName, NumberType, Owner,
    RegistrationRequest, SamplingRequest, ShapeRequest, TransferHandle, TransferLayout,
    TransferRequest, blas, no_descriptors,
};
pub use pool::{BudgetSettings, HeldBy, Stats, Usage};
pub use rules::{attach, conflict, freshness};
pub use time::{Card, Polling, WaitHandle};
