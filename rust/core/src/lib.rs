//! The ledger of who may touch each byte, over a [`backend::Backend`].
#![forbid(unsafe_code)]

pub mod backend;
mod error;
mod units;

pub use error::{Error, ErrorKind, Result};
pub use units::{ByteRange, Bytes, DeviceAddress, HostAddress};
