//! The native methods of `dev.unibuf.Native`. They only convert arguments, errors and panics.

mod blas;
mod bridge;
mod cards;
mod gpu;
mod memory;
mod obstacles;
mod simulator;
mod streams;
mod words;
