//! Compiles CUDA C with NVRTC, which needs no card and no context.
//!
//! It may use `library`, and the helpers for C calls in `driver`. A [`Source`] is run through NVRTC,
//! one `Program` at a time, until that gives a [`Build`].

mod architecture;
mod build;
mod headers;
mod program;
mod source;
mod warnings;

use std::ffi::{CString, c_char, c_int, c_uint};
use std::path::{Path, PathBuf};
use std::ptr;

use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};
use unibuf_core::{ErrorKind, Result, error, refuse};

pub(crate) use self::build::Build;
pub(crate) use self::source::Source;
pub(crate) use self::warnings::Warnings;
use crate::driver::{call, text};
use crate::library::{Library, LibraryCache, LibraryInfo, LibrarySpec, Target, symbols};

const SPEC: LibrarySpec = LibrarySpec {
    title: "NVRTC, the CUDA C compiler,",
    setting: "nvrtc",
    file_name: |major| {
        if cfg!(windows) {
            format!("nvrtc64_{major}0_0.dll")
        } else {
            format!("libnvrtc.so.{major}")
        }
    },
    wheel: Some("cuda_nvrtc"),
    companion: None,
    remedy: "Install the CUDA toolkit 12 or 13 and name it in CUDA_HOME",
    when_missing: ErrorKind::Unavailable,
};

const SUCCESS: u32 = nvrtcResult::NVRTC_SUCCESS as u32;
const OUT_OF_MEMORY: u32 = nvrtcResult::NVRTC_ERROR_OUT_OF_MEMORY as u32;
const INVALID_OPTION: u32 = nvrtcResult::NVRTC_ERROR_INVALID_OPTION as u32;
const COMPILATION: u32 = nvrtcResult::NVRTC_ERROR_COMPILATION as u32;
const NO_BUILTINS: u32 = nvrtcResult::NVRTC_ERROR_BUILTIN_OPERATION_FAILURE as u32;

type InstallHeaders = unsafe extern "C" fn(*const c_char, c_uint, *mut *const c_char) -> u32;

symbols! {
    /// NVRTC's functions.
    struct Api {
        fn nvrtcVersion(*mut c_int, *mut c_int);
        fn nvrtcGetNumSupportedArchs(*mut c_int);
        fn nvrtcGetSupportedArchs(*mut c_int);
        fn nvrtcCreateProgram(
            *mut nvrtcProgram, *const c_char, *const c_char,
            c_int, *const *const c_char, *const *const c_char,
        );
        fn nvrtcDestroyProgram(*mut nvrtcProgram);
        fn nvrtcAddNameExpression(nvrtcProgram, *const c_char);
        fn nvrtcGetLoweredName(nvrtcProgram, *const c_char, *mut *const c_char);
        fn nvrtcCompileProgram(nvrtcProgram, c_int, *const *const c_char);
        fn nvrtcGetProgramLogSize(nvrtcProgram, *mut usize);
        fn nvrtcGetProgramLog(nvrtcProgram, *mut c_char);
        fn nvrtcGetCUBINSize(nvrtcProgram, *mut usize);
        fn nvrtcGetCUBIN(nvrtcProgram, *mut c_char);
        fn nvrtcGetPTXSize(nvrtcProgram, *mut usize);
        fn nvrtcGetPTX(nvrtcProgram, *mut c_char);
        // Since 13.3.
        optional fn nvrtcInstallBundledHeaders(*const c_char, c_uint, *mut *const c_char);
    }
}

pub(crate) struct Nvrtc {
    api: Api,
    status_name: Option<unsafe extern "C" fn(u32) -> *const c_char>,
    file: PathBuf,
    major: u32,
    version: String,
    /// What it compiles for, such as 86 for `sm_86`, if it was loaded for a card.
    architecture: Option<u32>,
}

impl Nvrtc {
    pub(crate) fn load(setting: Option<&Path>, target: Target) -> Result<&'static Self> {
        static LOADED: LibraryCache<Nvrtc> = LibraryCache::new();
        let bind = |library: &Library| Self::bind(library, target);
        LOADED.get_or_load(setting, target, || SPEC.load(setting, target, bind))
    }

    fn bind(library: &Library, target: Target) -> Result<Self> {
        let api = Api::bind(library)?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two integers.
        unsafe { (api.nvrtcVersion)(&mut major, &mut minor) };
        // The driver would refuse every CUBIN of a later major version.
        target.check_driver(major as u32)?;
        let file = library.file_of(api.nvrtcVersion as _);
        // NVRTC opens this by its bare name, which finds it in a private folder only if it is
        // already loaded. If it is nowhere, compiling says so.
        let _ = Library::open(&file.with_file_name(if cfg!(windows) {
            format!("nvrtc-builtins64_{major}{minor}.dll")
        } else {
            format!("libnvrtc-builtins.so.{major}.{minor}")
        }));
        // SAFETY: the field has the signature that NVIDIA's header gives the symbol.
        let status_name = unsafe { library.function("nvrtcGetErrorString") };
        let version = format!("{major}.{minor}");
        let nvrtc =
            Self { api, status_name, file, major: major as u32, version, architecture: None };
        let architecture = target.compute_capability.map(|card| nvrtc.architecture_for(card));
        Ok(Self { architecture: architecture.transpose()?, ..nvrtc })
    }

    pub(crate) fn info(&self) -> LibraryInfo {
        LibraryInfo { path: self.file.display().to_string(), version: self.version.clone() }
    }

    /// Has NVRTC write the headers that it carries to the user's cache, unless they are there. It
    /// locks the folder against other threads and processes.
    fn unpack_headers(&self, install: InstallHeaders) -> Result<PathBuf> {
        const SKIP_IF_PRESENT: c_uint = 0;
        let folder = headers::cache_folder(&self.version)?;
        let path = c_string(&folder.display().to_string(), "The cache's path")?;
        let mut why = ptr::null();
        // SAFETY: the path is a C string. It writes null, or a C string that lasts until this
        // thread's next call.
        match unsafe { (install(path.as_ptr(), SKIP_IF_PRESENT, &mut why), text(why)) } {
            (SUCCESS, _) => Ok(folder),
            (code, why) => {
                let why = why.unwrap_or_else(|| format!("status {code}"));
                refuse!(Unavailable, "writing to {} failed ({why})", folder.display())
            }
        }
    }

    /// The architecture that this NVRTC is to compile for, on a card of that compute capability.
    fn architecture_for(&self, card: (u32, u32)) -> Result<u32> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(self, nvrtcGetNumSupportedArchs(&mut count)) }?;
        let mut known = vec![0u32; count as usize];
        // SAFETY: it writes `count` integers.
        unsafe { call!(self, nvrtcGetSupportedArchs(known.as_mut_ptr().cast())) }?;
        architecture::best_for(card, &known).ok_or_else(|| {
            error!(
                Unsupported,
                "version {} cannot compile for this card, sm_{}{}, as it knows only {known:?}; use \
                 one that can, or load PTX",
                self.version,
                card.0,
                card.1
            )
        })
    }

    fn check(&self, call: &str, code: u32) -> Result<()> {
        if code == SUCCESS {
            return Ok(());
        }
        // SAFETY: it gives a static C string for any code.
        let name = self.status_name.and_then(|name| unsafe { text(name(code)) });
        let name = name.as_deref().unwrap_or("a status");
        match code {
            OUT_OF_MEMORY => refuse!(OutOfMemory, "{call} ran out of host memory: {name}."),
            _ => refuse!(Driver, "{call} failed with {name} ({code})."),
        }
    }
}

fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|zero| {
        let at = zero.nul_position();
        error!(Argument, "{what} holds a NUL at byte {at}, where NVRTC would stop. Remove it.")
    })
}
