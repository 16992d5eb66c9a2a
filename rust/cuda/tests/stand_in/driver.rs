//! Builds a stand-in driver, and steers it.

use std::ffi::{CStr, CString, c_char, c_int};
use std::process::Command;

use libloading::Library;
use parking_lot::{Mutex, MutexGuard};
use tempfile::TempDir;
use unibuf_core::{ErrorKind, Result};
use unibuf_cuda::{Paths, set_paths};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/stand_in_driver.c");

/// The process's driver, until it is dropped. That fails the test if anything was not released.
pub struct StandIn {
    library: Library,
    _folder: TempDir,
    _settings: MutexGuard<'static, ()>,
}

impl StandIn {
    /// `definitions` are those that the top of the source lists.
    pub fn install(definitions: &[&str]) -> Self {
        static SETTINGS: Mutex<()> = Mutex::new(());
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let file = folder.path().join("libcuda.so.1");
        let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
        compiler.args(["-shared", "-fPIC", "-pthread", SOURCE, "-o"]).arg(&file);
        compiler.args(definitions.iter().map(|definition| format!("-D{definition}")));
        assert!(compiler.status().expect("there is a C compiler").success());
        let _settings = SETTINGS.lock();
        // SAFETY: the stand-in has no initialisers.
        let library = unsafe { Library::new(file.as_os_str()) }.unwrap();
        set_paths(Paths { driver: Some(file), ..Paths::default() });
        Self { library, _folder: folder, _settings }
    }

    /// Makes `function`, or all of them for `*`, answer `status` from now on.
    pub fn fail(&self, function: &str, status: c_int) {
        let function = CString::new(function).unwrap();
        // SAFETY: this is its signature in the source, and it copies the string.
        unsafe {
            let fail =
                self.library.get::<unsafe extern "C" fn(*const c_char, c_int)>("stand_in_fail");
            fail.unwrap()(function.as_ptr(), status);
        }
    }

    /// What the last hint or launch was given.
    pub fn note(&self) -> String {
        // SAFETY: this is its signature in the source, and it gives a static C string.
        unsafe {
            let note = self.library.get::<unsafe extern "C" fn() -> *const c_char>("stand_in_note");
            CStr::from_ptr(note.unwrap()()).to_string_lossy().into_owned()
        }
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        // SAFETY: this is its signature in the source.
        let unreleased = unsafe {
            self.library.get::<unsafe extern "C" fn() -> c_int>("stand_in_objects").unwrap()()
        };
        assert!(unreleased == 0 || std::thread::panicking(), "{unreleased} were not released");
    }
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("the call fails");
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}
