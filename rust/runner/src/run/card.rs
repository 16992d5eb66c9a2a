//! The simulated card's memory, which lies in the simulator's process.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use unibuf_runner::{Event, Region, receive, send};

use crate::leftovers;

#[derive(Clone, Copy)]
pub struct Card<'a>(pub &'a UnixStream);

/// The socket fails only when the simulator has gone.
fn or_end<T>(result: io::Result<T>) -> T {
    result.unwrap_or_else(|_| leftovers::end())
}

impl Card<'_> {
    pub fn read(mut self, at: u64, into: &mut [u8]) {
        or_end(send(self.0, &Event::Read(at, into.len() as u64)));
        or_end(self.0.read_exact(into));
    }

    pub fn write(mut self, at: u64, bytes: &[u8]) {
        or_end(send(self.0, &Event::Write(at, bytes.len() as u64)));
        or_end(self.0.write_all(bytes));
    }

    pub fn allocation_at(self, address: u64) -> Option<Region> {
        or_end(send(self.0, &Event::Find(address)));
        or_end(receive(self.0))
    }

    pub fn done(self) {
        or_end(send(self.0, &Event::Done));
    }

    pub fn fail(self, cause: String) -> ! {
        or_end(send(self.0, &Event::Failed(cause)));
        leftovers::end()
    }
}
