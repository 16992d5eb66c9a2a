//! The rules that the ledger enforces, as pure functions with no lock and no driver: which uses of
//! the same bytes [`conflict`], which streams each [`attach`] state admits, and what
//! [`freshness`] has mirrored memory copy.
//!
//! This layer uses only `base`.

pub mod attach;
pub mod conflict;
pub mod freshness;

pub use self::attach::Visibility;
pub(crate) use self::attach::{Attachment, Exposure};
pub(crate) use self::conflict::{Access, Holder, Touch, Verdict};
pub use self::freshness::Place;
pub(crate) use self::freshness::{Freshness, Intent};
