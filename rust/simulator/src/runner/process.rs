//! One runner, started from memory so that no file is left, and the socket to it.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Signal, kill_process_group};
use unibuf_runner::Refusal;

const NAME: &str = "unibuf-runner";
/// How often a wait for the runner asks whether it should give up.
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// How long a runner has to end its compilers and remove their files.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(2);

pub(super) struct Process {
    child: Child,
    socket: UnixStream,
    ended: Option<io::Result<ExitStatus>>,
}

impl Process {
    pub fn start() -> Result<Self, Refusal> {
        let absent = || Refusal::Unavailable("this build of unibuf has no runner".into());
        let executable = super::EXECUTABLE.get().ok_or_else(absent)?;
        Self::spawn(executable)
            .map_err(|cause| Refusal::Unavailable(format!("it cannot start a process: {cause}")))
    }

    fn spawn(executable: &[u8]) -> io::Result<Self> {
        static FILE: OnceCell<File> = OnceCell::new();
        let file = FILE.get_or_try_init(|| {
            let mut file = File::from(memfd_create(NAME, MemfdFlags::CLOEXEC)?);
            file.write_all(executable).map(|()| file)
        })?;
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(LOOK_EVERY))?;
        socket.set_write_timeout(Some(LOOK_EVERY))?;
        let child = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()))
            .arg0(NAME)
            .stdin(OwnedFd::from(theirs))
            .process_group(0)
            .spawn()?;
        Ok(Self { child, socket, ended: None })
    }

    /// The socket, on which a wait fails after `patience`, or once `gives_up` says so.
    pub fn line<'a>(&'a self, patience: Duration, gives_up: &'a dyn Fn() -> bool) -> Line<'a> {
        Line { socket: &self.socket, patience, gives_up }
    }

    /// Ends the runner, whose line has failed with `cause`. The words complete "its process ...".
    pub fn explain(&mut self, cause: io::Error) -> String {
        let has_hung_up = matches!(
            cause.kind(),
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
        );
        match self.end() {
            Ok(status) if has_hung_up => format!("ended with {status}"),
            _ => cause.to_string(),
        }
    }

    fn end(&mut self) -> &io::Result<ExitStatus> {
        self.ended.get_or_insert_with(|| {
            let _ = self.socket.shutdown(Shutdown::Write);
            let until = Instant::now() + TIME_TO_CLEAN_UP;
            let gives_up = || Instant::now() > until;
            let mut line =
                Line { socket: &self.socket, patience: Duration::MAX, gives_up: &gives_up };
            let _ = io::copy(&mut line, &mut io::sink());
            // Its number is ours until it has been waited for.
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.kill();
            self.child.wait()
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

pub(super) struct Line<'a> {
    socket: &'a UnixStream,
    patience: Duration,
    gives_up: &'a dyn Fn() -> bool,
}

impl Line<'_> {
    fn retry<T>(&self, mut call: impl FnMut(&UnixStream) -> io::Result<T>) -> io::Result<T> {
        let began = Instant::now();
        while began.elapsed() < self.patience && !(self.gives_up)() {
            match call(self.socket) {
                Err(it) if matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                result => return result,
            }
        }
        let what = format!("gave no answer for {:.0?}, and was killed", began.elapsed());
        Err(io::Error::new(ErrorKind::TimedOut, what))
    }
}

impl Read for Line<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.read(into))
    }
}

impl Write for Line<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|mut socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
