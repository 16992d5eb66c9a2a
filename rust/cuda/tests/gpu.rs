//! Each method of the backend, once, on a real card:
//! `cargo test -p unibuf-cuda --test gpu -- --ignored`.
//!
//! The card may be shared. Managed memory stays small, and every kernel ends by itself.

mod on_gpu {
    mod blas;
    mod captures;
    mod code;
    mod memory;
    mod modules;
    mod printing;
    mod queues;
    mod rig;
}
