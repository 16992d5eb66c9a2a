//! The host's C++ compiler, and the flags that make it call a hook before each access.

use std::path::{self, PathBuf};
use std::process::Command;

use unibuf_runner::Refusal;

use crate::leftovers::output_of;

const USUAL_NAMES: [&str; 3] = ["g++", "clang++", "c++"];

/// Makes the host's C++ mean what the card's does.
const DIALECT: &[&str] = &[
    // From -O1 on, accesses vanish before they are given their hooks.
    "-O0",
    "-nostdinc",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-builtin",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-threadsafe-statics",
    "-fno-stack-protector",
    "-fsigned-char",
    "-ffp-contract=off",
    "-ffunction-sections",
    "-fdata-sections",
    "-fdiagnostics-color=never",
    "-Wunused-variable",
    "-Wno-attributes",
    "-Wno-narrowing",
];

pub struct Compiler {
    program: PathBuf,
    version: String,
}

impl Compiler {
    pub fn find(named: Option<&str>) -> Result<Self, Refusal> {
        let found = match named {
            Some(name) => Self::ask(name).map_err(|cause| {
                format!("unibuf.simulator.compiler names {name:?}, which does not run: {cause}")
            }),
            None => USUAL_NAMES.iter().find_map(|name| Self::ask(name).ok()).ok_or_else(|| {
                "there is no C++ compiler on the PATH. Install g++ or clang++, or name one in \
                 unibuf.simulator.compiler"
                    .to_owned()
            }),
        };
        found.map_err(Refusal::Unavailable)
    }

    fn ask(name: &str) -> std::io::Result<Self> {
        // It will run in another folder.
        let program = if name.contains('/') { path::absolute(name)? } else { name.into() };
        let output = output_of(Command::new(&program).arg("--version"))?;
        match String::from_utf8_lossy(&output.stdout).lines().next() {
            Some(version) if output.status.success() => {
                Ok(Self { program, version: version.into() })
            }
            _ => Err(std::io::Error::other("it gives no --version")),
        }
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn is_clang(&self) -> bool {
        self.version.contains("clang")
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Its messages are searched for words.
        command.env("LC_ALL", "C");
        command
    }

    pub fn dialect(&self) -> Vec<&'static str> {
        let own: &[&str] = if self.is_clang() {
            &["-ferror-limit=20", "-Wno-undefined-internal"]
        } else {
            // Else an `extern __shared__` in an unnamed namespace calls an undefined initializer.
            &["-fmax-errors=20", "-fno-extern-tls-init"]
        };
        [DIALECT, own].concat()
    }

    /// No sanitizer's runtime is linked: `glue.cpp` defines what these flags call.
    pub fn checks(&self) -> Vec<&'static str> {
        let common = [
            "-fsanitize=thread,alignment,integer-divide-by-zero",
            "-fstack-clash-protection",
            "-gdwarf-4",
            "-gz=none",
        ];
        let own: &[&str] = if self.is_clang() {
            &[
                "-fsanitize=array-bounds",
                "-fsanitize-coverage=trace-pc,bb,no-prune",
                "-mllvm",
                "-tsan-distinguish-volatile",
                // Else the read in `x += 1` has no hook, and a read of unwritten memory is missed.
                "-mllvm",
                "-tsan-instrument-read-before-write",
            ]
        } else {
            &[
                "-fsanitize=bounds-strict",
                // Else a struct that is passed by value is read with no hook.
                "-fno-elide-constructors",
                "-fsanitize-coverage=trace-pc",
                "--param=tsan-distinguish-volatile=1",
            ]
        };
        let mut flags = [&common, own].concat();
        // Later ones than clang++ 14 take a struct's last array to have no end, unless told.
        if self.is_clang() && !self.version.contains("clang version 14.") {
            flags.push("-fstrict-flex-arrays=1");
        }
        flags
    }
}
