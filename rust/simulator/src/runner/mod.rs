//! The simulator's end of the runner, the process that builds and runs kernels.
//!
//! It may use `memory` and `order`.

mod builds;
#[cfg(not(target_os = "linux"))]
#[path = "no_process.rs"]
mod process;
#[cfg(target_os = "linux")]
mod process;
mod session;

use std::time::Duration;

use once_cell::sync::OnceCell;
use unibuf_runner::{Refusal, Tools};

pub(crate) use self::builds::{build, headers_of};
pub(crate) use self::session::Session;

static EXECUTABLE: OnceCell<Box<[u8]>> = OnceCell::new();

/// Gives the simulator the bytes of the runner's executable. The first call counts.
pub fn set_runner(executable: Box<[u8]>) {
    EXECUTABLE.get_or_init(|| executable);
}

/// How a card builds and runs kernels.
#[derive(Clone, Debug, Default)]
pub struct KernelSettings {
    /// The C++ compiler, if the user has named one.
    pub compiler: Option<String>,
    /// Where a build keeps its files while it runs.
    pub temporary_folder: String,
    /// How long one launch may run.
    pub time_limit: Duration,
}

impl KernelSettings {
    fn tools(&self) -> Tools {
        Tools { compiler: self.compiler.clone(), temporary_folder: self.temporary_folder.clone() }
    }

    /// The compiler's name and version, or why no kernel can be built.
    pub fn describe_compiler(&self) -> Result<String, String> {
        builds::describe_compiler(self).map_err(|refusal| {
            let (Refusal::Rejected(why) | Refusal::Uncovered(why) | Refusal::Unavailable(why)) =
                refusal;
            why
        })
    }
}
