//! The core against the simulated card, called as Java calls it.

mod attaching;
mod brief;
mod closing;
mod driver;
mod failures;
mod freed_by_owner;
mod growth;
mod host_access;
mod java;
mod limited_card;
mod loans;
mod machines;
mod mirrors;
mod objects;
mod pools;
mod reservations;
mod rig;
mod runs;
mod streams;
mod transfers;
