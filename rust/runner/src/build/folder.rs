//! The temporary folder of one build, and running the compiler in it.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use unibuf_runner::options::{self, Choice};
use unibuf_runner::{Refusal, Source, Tools};

use super::compiler::Compiler;
use crate::leftovers::{new_folder, output_of};
use crate::lines::OUR_FOLDER;

const CUDA_HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// NVIDIA's headers of which the prelude has all that a kernel uses.
const IN_THE_PRELUDE: &str = "builtin_types.h common_functions.h cuda_runtime_api.h \
    device_atomic_functions.h device_double_functions.h device_functions.h device_types.h \
    driver_types.h host_defines.h math_functions.h sm_20_atomic_functions.h sm_20_intrinsics.h \
    sm_30_intrinsics.h sm_32_atomic_functions.h sm_32_intrinsics.h sm_35_atomic_functions.h \
    sm_35_intrinsics.h sm_60_atomic_functions.h sm_61_intrinsics.h surface_indirect_functions.h \
    surface_types.h texture_indirect_functions.h texture_types.h vector_functions.h vector_types.h";

/// Holds the copies of the user's headers, each under its absolute path.
const COPIES: &str = "copies";

/// A folder with one of these is NVIDIA's, whose headers only NVIDIA's compilers can read.
const TOOLKIT_FILES: [&str; 2] = ["cuda_runtime_api.h", "cub/cub.cuh"];

pub struct Folder {
    pub compiler: Compiler,
    folder: TempDir,
    /// What the user's options come to.
    flags: Vec<OsString>,
}

/// What a run of the compiler printed, as `Ok` if it succeeded.
pub type Log = Result<String, String>;

impl Folder {
    pub fn new(tools: &Tools, source: &Source) -> Result<Self, Refusal> {
        let compiler = Compiler::find(tools.compiler.as_deref())?;
        let folder = new_folder(&tools.temporary_folder).map_err(|cause| {
            Refusal::Unavailable(format!(
                "it cannot make a folder in {}: {cause}. Set unibuf.tmpdir to one that is writable",
                tools.temporary_folder
            ))
        })?;
        let mut new = Self { compiler, folder, flags: Vec::new() };
        for (name, text) in unibuf_image::C_HEADERS.iter().chain(CUDA_HEADERS) {
            new.write(Path::new(OUR_FOLDER).join(name), text)?;
        }
        for name in IN_THE_PRELUDE.split(' ') {
            new.write(Path::new(OUR_FOLDER).join(name), "")?;
        }
        for (path, bytes) in &source.headers {
            // The compiler goes through each folder of "kernels/../common/types.h".
            for folder in Path::new(path).ancestors().skip(1) {
                fs::create_dir_all(new.copy_of(folder))?;
            }
            new.write_source(new.copy_of(Path::new(path)), bytes)?;
        }
        new.flags = new.flags_for(source);
        Ok(new)
    }

    fn flags_for(&self, source: &Source) -> Vec<OsString> {
        let prelude = self.folder.path().join(OUR_FOLDER).join("unibuf/prelude.h");
        let mut flags: Vec<OsString> = vec!["-std=c++17".into()];
        flags.extend(["-isystem".into(), OUR_FOLDER.into(), "-include".into(), prelude.into()]);
        let working = Path::new(&source.working_folder);
        let place = |path: &Path| {
            let path = working.join(path);
            if source.headers.is_empty() { path } else { self.copy_of(&path) }.into_os_string()
        };
        flags.extend(["-iquote".into(), place(working)]);
        for choice in options::read(&source.options) {
            match choice {
                Choice::Define(definition) => flags.push(format!("-D{definition}").into()),
                Choice::Undefine(name) => flags.push(format!("-U{name}").into()),
                // Our headers need C++11, which takes all but a few words of older code.
                Choice::Standard("c++03") => flags.push("-std=c++11".into()),
                Choice::Standard(name) => flags.push(format!("-std={name}").into()),
                Choice::Include(name) if Path::new(name).is_absolute() => {
                    flags.extend(["-include".into(), place(name.as_ref())]);
                }
                Choice::Include(name) => flags.push(format!("--include={name}").into()),
                Choice::IncludeFolder(path) => {
                    if !TOOLKIT_FILES.iter().any(|file| working.join(path).join(file).exists()) {
                        flags.extend(["-I".into(), place(path.as_ref())]);
                    }
                }
            }
        }
        flags
    }

    /// No path, however many `..` it has, leads out of the folder.
    fn copy_of(&self, path: &Path) -> PathBuf {
        let mut inside = PathBuf::new();
        for component in path.components() {
            match component {
                Component::Normal(name) => inside.push(name),
                Component::ParentDir => drop(inside.pop()),
                _ => {}
            }
        }
        self.folder.path().join(COPIES).join(inside)
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.is_relative() || path.starts_with(self.folder.path())
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.folder.path().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, bytes)
    }

    /// Hides `#pragma unroll` from clang++, which rejects one that NVRTC only warns of.
    pub fn write_source(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) -> io::Result<()> {
        match std::str::from_utf8(text.as_ref()) {
            Ok(text) if self.compiler.is_clang() => {
                self.write(name, text.replace("#pragma unroll", "#pragma UNROLL"))
            }
            _ => self.write(name, text),
        }
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        fs::read(self.folder.path().join(name))
    }

    /// Runs the compiler on a file of CUDA C, with the user's options.
    pub fn compile(&self, file: &str, flags: &[&str]) -> io::Result<Log> {
        let ours = [&self.compiler.dialect(), flags, &["-x", "c++", file]].concat();
        self.run(self.flags.iter().cloned().chain(ours.into_iter().map(OsString::from)))
    }

    pub fn run(&self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> io::Result<Log> {
        let path = self.folder.path();
        let mut command = self.compiler.command();
        command.args(flags.into_iter().map(Into::into)).current_dir(path).env("TMPDIR", path);
        let output = output_of(&mut command)?;
        let log = String::from_utf8_lossy(&output.stderr)
            .trim_end()
            .replace(&format!("{}/{COPIES}", path.display()), "")
            .replace(&format!("{}/", path.display()), "");
        Ok(if output.status.success() { Ok(log) } else { Err(log) })
    }
}
