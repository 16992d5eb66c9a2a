//! What a `Gpu` and a stream can do, one feature to a file. These are the calls that Java makes.
//!
//! A stream operation checks its arguments, lists the bytes that it reads and writes in a
//! [`Job`](crate::ledger::Job), and passes that to `Stream::run`. [`copies`] has the simplest. What
//! a feature creates, such as a module or an array, enters the ledger as a
//! [`Resource`](crate::ledger::Resource).
//!
//! This is the top layer, and may use every other.

mod allocation;
mod arrays;
pub mod blas;
mod copies;
mod describe;
mod events;
mod gpu;
mod graphs;
mod hints;
mod kernels;
mod registration;
mod sharing;
mod streams;
mod transfers;
mod unpooled;

pub use self::allocation::AllocationRequest;
pub use self::arrays::{ArrayRequest, BoxContainer, BoxRequest, SamplingRequest};
pub use self::kernels::{KernelArgument, KernelName, NumberType, ShapeRequest};
pub use self::registration::{Owner, RegistrationRequest};
pub use self::sharing::{
    Descriptor, DescriptorHandle, DescriptorSocketHandle, ImportHandle, no_descriptors,
};
pub use self::transfers::{TransferHandle, TransferLayout, TransferRequest};
