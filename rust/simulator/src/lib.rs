//! A card made of threads and host memory, for testing GPU code where there is no GPU.
//!
//! Queues run side by side on other threads, so a missing wait gives stale data here too. The card
//! is stricter than a driver: what would corrupt data silently or kill the process loses the
//! device, with a message that says what happened. It computes true BLAS results. A kernel runs
//! its [`StandIn`] if it has one, and otherwise its CUDA C, in another process.
//!
//! A *queue* is a stream. A *limited* card is one without `concurrentManagedAccess`.
//!
//! Each module uses only those below it:
//!
//! | Module | Holds |
//! |---|---|
//! | `backend` | The card, its streams, events, blocks and so on, as the core sees them |
//! | `device` | What those objects share, and the threads that run their work |
//! | `schedule` | Which queued work may run next, and pauses |
//! | `work` | What a copy, a BLAS call or a launch touches and computes |
//! | `runner` | The processes that build and run kernels |
//! | `memory` | Allocations, and the checks on each access |
//! | `order` | Which work comes before which |
//! | `model`, `failures`, `downcast` | The card's features, injected failures, and one helper |

mod backend;
mod device;
mod downcast;
mod failures;
mod memory;
mod model;
mod order;
mod runner;
mod schedule;
mod work;

pub use backend::{SimulatedCard, StandInSource, set_stand_in, set_stand_in_source};
pub use failures::Call;
pub use model::CardModel;
pub use runner::{KernelSettings, set_runner};
pub use work::{StandIn, StandInArgument};
