//! The ledger: for each allocation, its attach state, who holds it and the work in flight on it.
//!
//! [`host`] lets the host in, [`submit`] lets GPU work in, and [`closing`] lets go.

mod closing;
mod entry;
mod host;
mod limited;
mod managed;
mod reservation;
mod submit;
mod uses;

pub(crate) use closing::{close_all, close_stream};
pub(crate) use entry::{Backing, ENTRIES, Entry, EntryGuard};
pub use entry::{ClaimId, EntryHandle};
pub use host::{Opened, ViewRequest};
pub(crate) use limited::LimitedRecord;
pub use managed::AttachStatus;
pub(crate) use managed::Managed;
pub use reservation::{BufferName, Ticket};
pub(crate) use submit::{Effect, Job, Operand, submit};
pub(crate) use uses::Call;
