//! Ends this process when the simulator's socket closes, as it does however the JVM ends, and takes
//! its compilers and their files along.

use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{self, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, getpgrp, getpid, kill_process_group, setrlimit,
};
use tempfile::TempDir;

use crate::lines::BUILD_FOLDER;

struct Leftovers {
    groups: Vec<Pid>,
    folders: Vec<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { groups: Vec::new(), folders: Vec::new() });

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The JVM's files and sockets are inherited, and a port would stay taken after Java has closed it.
pub fn let_go_of_the_jvms_files() -> io::Result<()> {
    let names =
        fs::read_dir("/proc/self/fd")?.filter_map(|it| it.ok()?.file_name().into_string().ok());
    for descriptor in Vec::from_iter(names.filter_map(|name| name.parse().ok())) {
        if descriptor > libc::STDERR_FILENO {
            // SAFETY: this process has opened nothing yet but the list, which is closed by now.
            unsafe { libc::close(descriptor) };
        }
    }
    Ok(())
}

pub fn forbid_core_files() -> io::Result<()> {
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

pub fn end_with_simulator(socket: UnixStream) -> io::Result<()> {
    let watch = move || {
        while poll(&mut [PollFd::new(&socket, PollFlags::RDHUP)], None).is_err() {}
        end()
    };
    thread::Builder::new().spawn(watch).map(drop)
}

pub fn end() -> ! {
    // Held to the end, so that nothing new is started.
    let leftovers = leftovers();
    for group in &leftovers.groups {
        let _ = kill_process_group(*group, Signal::KILL);
    }
    for folder in &leftovers.folders {
        // A compiler may write one more file before it dies.
        for _ in 0..100 {
            if fs::remove_dir_all(folder).is_ok() || !folder.exists() {
                break;
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
    // A kernel can fork.
    if getpgrp() == getpid() {
        let _ = kill_process_group(getpid(), Signal::KILL);
    }
    process::exit(0)
}

/// Makes a folder that only this user can enter, and that goes when it is dropped or at the end.
pub fn new_folder(parent: &str) -> io::Result<TempDir> {
    use std::os::unix::fs::PermissionsExt;
    let mut leftovers = leftovers();
    let folder = tempfile::Builder::new()
        .prefix(BUILD_FOLDER)
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(parent)?;
    leftovers.folders.push(folder.path().into());
    Ok(folder)
}

/// Runs a command that is killed, with all that it has started, if the end comes first.
pub fn output_of(command: &mut Command) -> io::Result<Output> {
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (child, group) = {
        let mut leftovers = leftovers();
        let child = command.spawn()?;
        let group = Pid::from_child(&child);
        leftovers.groups.push(group);
        (child, group)
    };
    let output = child.wait_with_output();
    leftovers().groups.retain(|other| *other != group);
    output
}
