//! Stand-ins: the host code that runs in the place of a kernel.

use std::sync::Arc;

use unibuf_core::backend::{Argument, Launch, LaunchShape, Row};
use unibuf_core::{Bytes, HostAddress};

/// One argument of a launch, as a [`StandIn`] receives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandInArgument<'a> {
    /// A region of any kind of memory, which stays allocated until the stand-in returns.
    Region {
        /// Its first byte.
        at: HostAddress,
        /// Its size.
        size: Bytes,
        /// Whether the stand-in may write it.
        writes: bool,
    },
    /// The bytes of a number or a struct, in native order.
    Value(&'a [u8]),
    /// A table of pointers, which the stand-in may only read.
    Table {
        /// The first pointer.
        at: HostAddress,
        /// What each points to. The simulator's addresses are the host's.
        rows: &'a [Row],
    },
}

/// Host code that does a kernel's job, once for each launch. It runs on a worker's thread with no
/// lock held, and an error loses the device.
pub type StandIn = Arc<StandInFn>;

pub(crate) type StandInFn =
    dyn Fn(&LaunchShape, &[StandInArgument]) -> Result<(), String> + Send + Sync;

pub(super) fn call(stand_in: &StandIn, launch: &Launch) -> Result<(), String> {
    let arguments = launch.arguments.iter().map(|argument| match argument {
        &Argument::Region { at, size, writes } => {
            StandInArgument::Region { at: HostAddress(at.0), size, writes }
        }
        Argument::Table { at, rows } => StandInArgument::Table { at: HostAddress(at.0), rows },
        Argument::Scalar { bytes, size } => StandInArgument::Value(&bytes[..usize::from(*size)]),
        Argument::Struct(bytes) => StandInArgument::Value(bytes),
    });
    stand_in(&launch.shape, &arguments.collect::<Vec<_>>())
}
