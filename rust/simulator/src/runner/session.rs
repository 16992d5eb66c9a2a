//! A runner that has loaded one program, and runs its launches one at a time.

use std::io::{self, Read, Write};
use std::slice;
use std::time::Duration;

use parking_lot::Mutex;
use unibuf_core::backend::{self, Row};
use unibuf_core::{Bytes, DeviceAddress};
use unibuf_runner::{Argument, Event, Launch, Program, Refusal, Region, Request, receive, send};

use super::KernelSettings;
use super::process::Process;
use crate::memory::raw::pointer;
use crate::memory::{AddressSpace, Touch};

/// A runner keeps the time limit itself, and can tell the line. It is killed this much later, as it
/// must be if the kernel has left its own code.
const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Session {
    process: Mutex<Process>,
    time_limit: Duration,
}

impl Session {
    /// Gives each of the program's variables, which lie at `variables_at`, its first value.
    pub fn start(
        settings: &KernelSettings,
        program: &Program,
        variables_at: Vec<u64>,
        memory: &AddressSpace,
    ) -> Result<Self, Refusal> {
        let new = Self { process: Mutex::new(Process::start()?), time_limit: settings.time_limit };
        let loaded = new.ask(&Request::Load(program.clone(), variables_at), memory, &|| false);
        loaded.map_err(|why| Refusal::Unavailable(format!("its build does not load: {why}")))?;
        Ok(new)
    }

    /// An error is the report of the fault.
    pub fn launch(
        &self,
        kernel: usize,
        launch: &backend::Launch,
        memory: &AddressSpace,
        is_lost: &dyn Fn() -> bool,
    ) -> Result<(), String> {
        let launch = Launch {
            kernel,
            grid: launch.shape.grid,
            block: launch.shape.block,
            shared_memory: launch.shape.shared_memory.0,
            arguments: launch.arguments.iter().map(argument_of).collect(),
            time_limit: self.time_limit,
        };
        self.ask(&Request::Launch(launch), memory, is_lost)
    }

    fn ask(
        &self,
        request: &Request,
        memory: &AddressSpace,
        is_lost: &dyn Fn() -> bool,
    ) -> Result<(), String> {
        let mut process = self.process.lock();
        let line = process.line(self.time_limit.saturating_add(GRACE), is_lost);
        let answer = serve(line, request, memory);
        answer.map_err(|cause| format!("Its process {}.", process.explain(cause)))?
    }
}

fn argument_of(argument: &backend::Argument) -> Argument {
    let region = |&Row { at, size, writes }| Region { at: at.0, size: size.0, writes };
    match argument {
        &backend::Argument::Region { at, size, writes } => {
            Argument::Region(region(&Row { at, size, writes }))
        }
        backend::Argument::Table { rows, .. } => Argument::Table(rows.iter().map(region).collect()),
        backend::Argument::Scalar { bytes, size } => {
            Argument::Value(bytes[..usize::from(*size)].into())
        }
        backend::Argument::Struct(bytes) => Argument::Value(bytes.to_vec()),
    }
}

/// Sends a request, and moves the card's bytes for the runner until it is done or has failed.
fn serve(
    mut line: impl Read + Write,
    request: &Request,
    memory: &AddressSpace,
) -> io::Result<Result<(), String>> {
    // A wild kernel can garble what its runner says.
    let hold = |at: u64, size: u64, writes: bool| {
        let touch = at.checked_add(size).map(|_| Touch::read(DeviceAddress(at), Bytes(size)));
        let found = touch.and_then(|touch| memory.containing(&touch).ok());
        found.filter(|it| !(writes && it.is_read_only())).ok_or_else(|| {
            io::Error::other(format!("asked for {} at {at:#x}, which it may not use", Bytes(size)))
        })
    };
    send(&mut line, request)?;
    loop {
        match receive(&mut line)? {
            Event::Read(at, size) => {
                let (_held, start) = (hold(at, size, false)?, pointer(DeviceAddress(at)));
                // SAFETY: the bytes lie in an allocation that is held.
                line.write_all(unsafe { slice::from_raw_parts(start, size as usize) })?;
            }
            Event::Write(at, size) => {
                let (_held, start) = (hold(at, size, true)?, pointer(DeviceAddress(at)));
                // SAFETY: the bytes lie in a writable allocation that is held.
                line.read_exact(unsafe { slice::from_raw_parts_mut(start, size as usize) })?;
            }
            Event::Find(at) => {
                let found = memory.find(DeviceAddress(at)).map(|it| Region {
                    at: it.base.0,
                    size: it.size.0,
                    writes: !it.is_read_only(),
                });
                send(&mut line, &found)?;
            }
            Event::Done => return Ok(Ok(())),
            Event::Failed(report) => return Ok(Err(report)),
        }
    }
}
