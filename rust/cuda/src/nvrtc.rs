//! Compiles CUDA C with NVRTC, which needs no card and no context.

use std::ffi::{CString, c_char, c_int};
use std::path::{Path, PathBuf};
use std::ptr;

use cudarc::nvrtc::sys::{nvrtcProgram, nvrtcResult};
use unibuf_core::{ErrorKind, Result, error, refuse};

use crate::driver::{call, text, text_in};
use crate::library::{Library, LibraryInfo, Loaded, Sought, symbols, toolkit_roots};

const SOUGHT: Sought = Sought {
    title: "NVRTC, the CUDA C compiler,",
    setting: "nvrtc",
    file_name: |major| {
        if cfg!(windows) {
            format!("nvrtc64_{major}0_0.dll")
        } else {
            format!("libnvrtc.so.{major}")
        }
    },
    companion: None,
    remedy: "Install the CUDA toolkit 12 or 13 and name it in CUDA_HOME",
    when_missing: ErrorKind::Unavailable,
};

const SUCCESS: u32 = nvrtcResult::NVRTC_SUCCESS as u32;
const OUT_OF_MEMORY: u32 = nvrtcResult::NVRTC_ERROR_OUT_OF_MEMORY as u32;
const INVALID_OPTION: u32 = nvrtcResult::NVRTC_ERROR_INVALID_OPTION as u32;
const COMPILATION: u32 = nvrtcResult::NVRTC_ERROR_COMPILATION as u32;
const NO_BUILTINS: u32 = nvrtcResult::NVRTC_ERROR_BUILTIN_OPERATION_FAILURE as u32;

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
        fn nvrtcCompileProgram(nvrtcProgram, c_int, *const *const c_char);
        fn nvrtcGetProgramLogSize(nvrtcProgram, *mut usize);
        fn nvrtcGetProgramLog(nvrtcProgram, *mut c_char);
        fn nvrtcGetCUBINSize(nvrtcProgram, *mut usize);
        fn nvrtcGetCUBIN(nvrtcProgram, *mut c_char);
    }
}

pub(crate) struct Nvrtc {
    api: Api,
    status_name: Option<unsafe extern "C" fn(u32) -> *const c_char>,
    file: PathBuf,
    version: String,
}

impl Nvrtc {
    pub(crate) fn load(setting: Option<&Path>, driver_major: Option<u32>) -> Result<&'static Self> {
        static LOADED: Loaded<Nvrtc> = Loaded::new();
        LOADED.get_or_load(setting, || {
            SOUGHT.load(&SOUGHT.candidates(setting, &toolkit_roots(), driver_major), Self::bind)
        })
    }

    fn bind(library: &Library) -> std::result::Result<Self, String> {
        let api = Api::bind(library)?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two integers.
        unsafe { (api.nvrtcVersion)(&mut major, &mut minor) };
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
        Ok(Self { api, status_name, file, version: format!("{major}.{minor}") })
    }

    pub(crate) fn info(&self) -> LibraryInfo {
        LibraryInfo { path: self.file.display().to_string(), version: self.version.clone() }
    }

    /// Compiles to a CUBIN, because a driver older than NVRTC would reject its PTX.
    pub(crate) fn compile(
        &self,
        source: &str,
        options: &[String],
        compute_capability: (u32, u32),
    ) -> Result<Vec<u8>> {
        let mut all = options.to_vec();
        if !options.iter().any(|option| names_architecture(option)) {
            all.push(self.architecture_option(compute_capability)?);
        }
        all.extend(self.include_folders().iter().map(|folder| format!("-I{}", folder.display())));
        let all = all.iter().map(|option| c_string(option, "An option"));
        let program = Program::new(self, &c_string(source, "The source")?)?;
        let code = program.compile(&all.collect::<Result<Vec<_>>>()?);
        let log = text_in(&program.log()?);
        match code {
            COMPILATION => refuse!(Kernel, "The CUDA source does not compile:\n{log}"),
            INVALID_OPTION => refuse!(Argument, "NVRTC refuses the options {options:?}:\n{log}"),
            NO_BUILTINS => refuse!(
                Unavailable,
                "NVRTC cannot use its nvrtc-builtins library. Put the one of version {} beside \
                 {}.\n{log}",
                self.version,
                self.file.display()
            ),
            _ => self.check("nvrtcCompileProgram", code)?,
        }
        let cubin = program.cubin()?;
        if cubin.is_empty() {
            refuse!(
                Argument,
                "NVRTC made no machine code with the options {options:?}. Leave out any that name \
                 a virtual architecture (compute_…) or ask for link-time optimisation."
            );
        }
        Ok(cubin)
    }

    fn architecture_option(&self, (major, minor): (u32, u32)) -> Result<String> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(self, nvrtcGetNumSupportedArchs(&mut count)) }?;
        let mut known = vec![0; count as usize];
        // SAFETY: it writes `count` integers.
        unsafe { call!(self, nvrtcGetSupportedArchs(known.as_mut_ptr())) }?;
        if !known.contains(&((major * 10 + minor) as c_int)) {
            refuse!(
                Unsupported,
                "NVRTC {} cannot compile for this card, sm_{major}{minor}: it knows {known:?}. Set \
                 unibuf.nvrtc.path to a version that can, or load PTX.",
                self.version
            );
        }
        Ok(format!("--gpu-architecture=sm_{major}{minor}"))
    }

    /// The folders with CUDA's headers, such as `cuda_fp16.h`: those installed with this NVRTC if
    /// there are any, since they match it.
    fn include_folders(&self) -> Vec<PathBuf> {
        let above = self.file.ancestors().skip(2).take(2).filter(|root| root.is_absolute());
        // CUDA 12's Python wheels keep the headers in a package of their own.
        let own = above.flat_map(|root| [root.to_owned(), root.join("cuda_runtime")]);
        let mut folders = own.chain(toolkit_roots()).map(|root| root.join("include"));
        let Some(include) = folders.find(|folder| folder.join("cuda_fp16.h").is_file()) else {
            return Vec::new();
        };
        // CUDA 13 moved the C++ standard library's headers into a folder of their own.
        vec![include.join("cccl"), include].into_iter().filter(|folder| folder.is_dir()).collect()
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

/// One compilation.
struct Program<'a> {
    nvrtc: &'a Nvrtc,
    handle: nvrtcProgram,
}

impl<'a> Program<'a> {
    fn new(nvrtc: &'a Nvrtc, source: &CString) -> Result<Self> {
        let (source, name, none) = (source.as_ptr(), c"kernel.cu".as_ptr(), ptr::null());
        let mut handle = ptr::null_mut();
        // SAFETY: both are C strings, which it copies. There are no headers.
        unsafe { call!(nvrtc, nvrtcCreateProgram(&mut handle, source, name, 0, none, none)) }?;
        Ok(Self { nvrtc, handle })
    }

    fn compile(&self, options: &[CString]) -> u32 {
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let count = options.len() as c_int;
        // SAFETY: the program is alive, and there are `count` C strings.
        unsafe { (self.nvrtc.api.nvrtcCompileProgram)(self.handle, count, options.as_ptr()) }
    }

    fn log(&self) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the buffer has the size that NVRTC asked for.
        unsafe {
            call!(self.nvrtc, nvrtcGetProgramLogSize(self.handle, &mut size))?;
            let mut log = vec![0u8; size.max(1)];
            call!(self.nvrtc, nvrtcGetProgramLog(self.handle, log.as_mut_ptr().cast()))?;
            Ok(log)
        }
    }

    fn cubin(&self) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the buffer has the size that NVRTC asked for.
        unsafe {
            call!(self.nvrtc, nvrtcGetCUBINSize(self.handle, &mut size))?;
            let mut cubin = vec![0u8; size];
            if size > 0 {
                call!(self.nvrtc, nvrtcGetCUBIN(self.handle, cubin.as_mut_ptr().cast()))?;
            }
            Ok(cubin)
        }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        unsafe { (self.nvrtc.api.nvrtcDestroyProgram)(&mut self.handle) };
    }
}

fn names_architecture(option: &str) -> bool {
    matches!(option.trim_start().split(['=', ' ']).next(), Some("-arch" | "--gpu-architecture"))
}

fn c_string(text: &str, what: &str) -> Result<CString> {
    CString::new(text).map_err(|zero| {
        let at = zero.nul_position();
        error!(Argument, "{what} holds a NUL at byte {at}, where NVRTC would stop. Remove it.")
    })
}
