//! Every native method, and every code and layout that crosses, by subject. They may use the
//! bridge, the core and the backends.

mod arrays;
mod blas;
mod brief;
mod cards;
mod common;
mod copies;
mod descriptors;
mod gpu;
mod interop;
mod kernels;
mod memory;
mod obstacles;
mod ordering;
mod sharing;
mod simulator;
mod streams;
mod transfers;

use crate::bridge::description::Native;

/// Each module's natives, with its name.
pub const ALL: &[(&str, &[Native])] = &[
    ("arrays", arrays::NATIVES),
    ("blas", blas::NATIVES),
    ("brief", brief::NATIVES),
    ("cards", cards::NATIVES),
    ("copies", copies::NATIVES),
    ("descriptors", descriptors::NATIVES),
    ("gpu", gpu::NATIVES),
    ("interop", interop::NATIVES),
    ("kernels", kernels::NATIVES),
    ("memory", memory::NATIVES),
    ("obstacles", obstacles::NATIVES),
    ("ordering", ordering::NATIVES),
    ("sharing", sharing::NATIVES),
    ("simulator", simulator::NATIVES),
    ("streams", streams::NATIVES),
    ("transfers", transfers::NATIVES),
];

#[cfg(test)]
pub use {
    brief::{LARGEST_BRIEF_ACCESS, NOT_READ},
    descriptors::STILL_PASSING,
    memory::{CLAIM_IS_SETTLED, CLAIM_SHIFT},
    obstacles::SPIN_SLICE_NANOS,
    simulator::StandInCall,
};
