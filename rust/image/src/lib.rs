//! What both backends must agree on about GPU code: which images are whole, what a name means,
//! what a kernel's parameters are, and which C headers there are.
//!
//! Of unibuf it may use only the core's errors and its description of a parameter. Each module uses
//! only those below it, or to its right:
//!
//! | Module | Holds |
//! |---|---|
//! | `catalogue` | What source or an image tells of its kernels and variables, with no compiler |
//! | `signature` | Asking a C++ compiler for a kernel's parameters |
//! | `names` | Finding a symbol by the name that a user writes |
//! | `format`, `text`, `headers` | Whole images, tokens, and the C headers |
#![forbid(unsafe_code)]

mod catalogue;
mod format;
mod headers;
pub mod names;
pub mod signature;
mod text;

pub use crate::catalogue::{Catalogue, ListedKernel, ListedVariable};
pub use crate::format::{Format, SIMULATOR_MAGIC, check};
pub use crate::headers::C_HEADERS;
pub use crate::text::{BYTE_ORDER_MARK, without_byte_order_mark};
