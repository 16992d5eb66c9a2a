//! The user's source and options, and one run of NVRTC over them.

use std::path::PathBuf;

use unibuf_core::{Result, refuse};
use unibuf_image::{BYTE_ORDER_MARK, Catalogue, signature, without_byte_order_mark};

use super::program::Program;
use super::{COMPILATION, INVALID_OPTION, NO_BUILTINS, Nvrtc, architecture, headers};

/// Part of what NVRTC logs for an `#include` that it cannot find.
const MISSING_HEADER: &str = "open source file";

/// Source, with the headers that earlier runs have shown it to need.
pub(crate) struct Source {
    nvrtc: &'static Nvrtc,
    text: String,
    options: Vec<String>,
    /// What the text tells with no compiler.
    pub(crate) catalogue: Catalogue,
    folders: Vec<PathBuf>,
    /// NVRTC would take these even before a header beside the one that includes it. So source that
    /// compiles without them never gets them.
    c_headers: Option<Vec<(&'static str, &'static str)>>,
    /// NVRTC's own headers are thousands of files, so they are unpacked only if one is missed.
    has_bundled_headers: bool,
}

/// What a run is asked for.
#[derive(Clone, Copy, Default)]
pub(super) struct Request<'a> {
    /// The addresses of the template instances to make.
    pub(super) instances: &'a [String],
    /// The addresses of the kernels whose symbols and markers are wanted.
    pub(super) described: &'a [String],
    /// Whether the code itself is not wanted.
    pub(super) symbols_only: bool,
}

/// A run that has ended, well or not.
pub(super) struct Run {
    pub(super) program: Program<'static>,
    pub(super) log: String,
    status: u32,
}

impl Run {
    pub(super) fn has_errors(&self) -> bool {
        self.status == COMPILATION
    }

    pub(super) fn misses_a_header(&self) -> bool {
        self.has_errors() && self.log.contains(MISSING_HEADER)
    }
}

impl Source {
    pub(crate) fn new(nvrtc: &'static Nvrtc, text: &str, options: &[String]) -> Self {
        Self {
            nvrtc,
            text: without_byte_order_mark(text).into(),
            options: options.to_vec(),
            catalogue: Catalogue::of_source(text),
            folders: headers::installed(&nvrtc.file),
            c_headers: None,
            has_bundled_headers: false,
        }
    }

    /// Refuses what [`Self::build`] would, and gives NVRTC's log.
    pub(crate) fn check(&mut self) -> Result<String> {
        let run = self.run(Request::default())?;
        self.cubin_of(&run).map(|_| run.log)
    }

    /// Runs NVRTC, and again for as long as it misses a header and there are more to offer.
    pub(super) fn run(&mut self, request: Request) -> Result<Run> {
        loop {
            let run = self.run_once(request)?;
            if !run.misses_a_header() || !self.offer_more_headers(&run.log)? {
                return Ok(run);
            }
        }
    }

    /// The machine code, or why there is none. A driver older than NVRTC would reject its PTX.
    pub(super) fn cubin_of(&self, Run { program, log, status }: &Run) -> Result<Vec<u8>> {
        let options = &self.options;
        match *status {
            COMPILATION if log.contains(BYTE_ORDER_MARK) => refuse!(
                Kernel,
                "The CUDA source does not compile. NVRTC reads no header that begins with a byte \
                 order mark: save it as UTF-8 without one.\n{log}"
            ),
            COMPILATION => refuse!(Kernel, "The CUDA source does not compile:\n{log}"),
            INVALID_OPTION => refuse!(Argument, "NVRTC refuses the options {options:?}:\n{log}"),
            NO_BUILTINS => refuse!(
                Unavailable,
                "NVRTC cannot use its nvrtc-builtins library. Put the one of version {} beside \
                 {}.\n{log}",
                self.nvrtc.version,
                self.nvrtc.file.display()
            ),
            status => self.nvrtc.check("nvrtcCompileProgram", status)?,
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

    fn run_once(&self, Request { instances, described, symbols_only }: Request) -> Result<Run> {
        let mut options = self.options.clone();
        if !options.iter().any(|option| architecture::is_named_by(option)) {
            let own = self.nvrtc.architecture;
            options.extend(own.map(|number| format!("--gpu-architecture=sm_{number}")));
        }
        options.extend(self.folders.iter().map(|folder| format!("-I{}", folder.display())));
        if symbols_only && self.nvrtc.major >= 13 {
            options.push("--fdevice-syntax-only".into());
        }
        let declarations = if described.is_empty() { "" } else { signature::DECLARATIONS };
        let headers = self.c_headers.as_deref().unwrap_or_default();
        let program = Program::new(self.nvrtc, &[&self.text, declarations].concat(), headers)?;
        instances.iter().chain(described).try_for_each(|address| program.ask_for(address))?;
        described.iter().try_for_each(|address| program.ask_for(&signature::marker_of(address)))?;
        let status = program.compile(&options)?;
        Ok(Run { log: program.log()?, program, status })
    }

    /// Whether there were any more.
    fn offer_more_headers(&mut self, log: &str) -> Result<bool> {
        if self.c_headers.is_none() {
            self.c_headers = Some(headers::of_c_beside(&self.options));
            return Ok(true);
        }
        let install = self.nvrtc.api.nvrtcInstallBundledHeaders;
        let Some(install) = install.filter(|_| !self.has_bundled_headers) else { return Ok(false) };
        match self.nvrtc.unpack_headers(install) {
            Ok(folder) => drop(self.folders.splice(..0, headers::with_cccl(folder))),
            Err(why) => refuse!(
                Kernel,
                "The CUDA source does not compile:\n{log}\nNVRTC carries CUDA's headers, but \
                 {why}. If one of those is missing, set {} to a folder that can be written.",
                headers::CACHE_VARIABLE
            ),
        }
        self.has_bundled_headers = true;
        Ok(true)
    }
}
