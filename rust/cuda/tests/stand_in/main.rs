//! The backend against a stand-in driver, which these tests compile with `cc` or `$CC`. Rust links
//! with that compiler, so it is there wherever they can be built. They need no GPU.
#![cfg(unix)]

mod broken;
mod driver;
mod working;
