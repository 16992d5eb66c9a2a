//! What each kind of [`Work`](unibuf_core::backend::Work) does: which bytes it touches, and the
//! host code that computes its result. Nothing here decides when work runs.
//!
//! It may use `runner`, `memory`, `order`, `model`, `failures` and `downcast`.

mod blas;
mod boxes;
mod job;
mod kernel;
mod semaphore;
mod stand_in;
mod step;

pub(crate) use self::job::{Job, Plan};
pub(crate) use self::kernel::{Body, BoundKernel};
pub(crate) use self::semaphore::SimulatedSemaphore;
pub(crate) use self::stand_in::StandInFn;
pub use self::stand_in::{StandIn, StandInArgument};
pub(crate) use self::step::{RunContext, identify};
