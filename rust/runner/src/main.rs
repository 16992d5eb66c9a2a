//! The process in which the simulator builds and runs kernels, so that none can harm the JVM.
//!
//! | Module | Holds |
//! |---|---|
//! | `serve` | The loop that answers the simulator |
//! | `build` | From CUDA C to a shared library in which each access calls a hook |
//! | `run` | Those hooks: threads as fibres, and the checks |
//! | `lines` | From an address in that library to the user's line |
//! | `leftovers` | Ending with the simulator, and leaving no process or file |

#[cfg(target_os = "linux")]
mod build;
#[cfg(target_os = "linux")]
mod leftovers;
#[cfg(target_os = "linux")]
mod lines;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod serve;

fn main() -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    return serve::serve();
    #[cfg(not(target_os = "linux"))]
    Err(std::io::Error::other("kernels run only on Linux"))
}
