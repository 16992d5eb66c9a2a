//! The simulated card, through the backend contract and its own controls.

mod blas;
mod detectors;
mod failures;
mod kernels;
mod memory;
mod queues;
mod rig;
