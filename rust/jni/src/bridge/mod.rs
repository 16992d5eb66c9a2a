//! The means of crossing between Java and Rust. It knows no native method, and of the core only
//! its errors, handles and units.

pub mod arrays;
mod declare;
pub mod description;
mod entry;
pub mod outcomes;
pub mod values;
pub mod words;

pub(crate) use declare::{choices, from_java, given_or, natives, to_java};
pub use entry::{Failure, Jvm, Result, register, run};
