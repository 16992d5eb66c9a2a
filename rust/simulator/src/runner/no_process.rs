//! Stands in for `process` where there is no runner.

use std::io::{self, Empty};
use std::time::Duration;

use unibuf_runner::Refusal;

pub(super) enum Process {}

impl Process {
    pub fn start() -> Result<Self, Refusal> {
        Err(Refusal::Unavailable("it runs kernels only on Linux".into()))
    }

    pub fn line(&self, _: Duration, _: &dyn Fn() -> bool) -> Empty {
        match *self {}
    }

    pub fn explain(&mut self, _: io::Error) -> String {
        match *self {}
    }
}
