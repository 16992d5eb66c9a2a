//! An image that the driver has loaded, which a module and its kernels share.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{CUfunc_st, CUjit_option, CUmod_st};
use unibuf_core::backend::Global;
use unibuf_core::{Bytes, DeviceAddress, Error, Result, error};
use unibuf_image::Catalogue;

use super::image::Image;
use crate::context::{Context, Current};
use crate::driver::{Handle, status, text, text_in};

const LOG_SIZE: usize = 16 << 10;

pub(crate) struct LoadedImage {
    pub(super) context: Arc<Context>,
    pub(super) catalogue: Catalogue,
    /// The driver loads kernels lazily, and may read the image again to do so.
    pub(super) image: Image,
    handle: Handle<CUmod_st>,
}

impl LoadedImage {
    pub(crate) fn load(context: &Arc<Context>, bytes: &[u8]) -> Result<Arc<Self>> {
        Self::with_catalogue(context, bytes, Catalogue::of_image(bytes)?)
    }

    pub(super) fn with_catalogue(
        context: &Arc<Context>,
        bytes: &[u8],
        catalogue: Catalogue,
    ) -> Result<Arc<Self>> {
        let image = Image::new(bytes)?;
        let cuda = context.enter()?;
        let mut log = vec![0u8; LOG_SIZE];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_SIZE)];
        let mut handle = ptr::null_mut();
        // SAFETY: the image holds all that its headers claim, or ends in a zero if it is text. Each
        // of the two options has its value, and the log has the size given.
        let code = unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            (cuda.api.cuModuleLoadDataEx)(&mut handle, image.as_ptr(), 2, options, values)
        };
        if code != status::SUCCESS {
            return Err(rejection(&cuda, code, &text_in(&log)));
        }
        let mut loaded =
            Self { context: context.clone(), catalogue, image, handle: Handle(handle) };
        if loaded.catalogue.incomplete
            && let Some(symbols) = loaded.kernel_symbols(&cuda)
        {
            let mut known = std::mem::take(&mut loaded.catalogue.kernels);
            for symbol in symbols {
                let kernel = known.remove(&symbol).unwrap_or_default();
                loaded.catalogue.kernels.insert(symbol, kernel);
            }
        }
        Ok(Arc::new(loaded))
    }

    /// The kernel with exactly this symbol.
    pub(super) fn function(&self, symbol: &str) -> Result<Option<Handle<CUfunc_st>>> {
        let mut function = ptr::null_mut();
        // SAFETY: the module is loaded, the name is a C string, and it writes one handle.
        let found = self.look_up("cuModuleGetFunction", symbol, |cuda, name| unsafe {
            (cuda.api.cuModuleGetFunction)(&mut function, self.handle.0, name)
        })?;
        Ok(found.then_some(Handle(function)))
    }

    /// The variable with exactly this symbol.
    pub(super) fn variable(&self, symbol: &str) -> Result<Option<Global>> {
        let (mut at, mut size) = (0, 0);
        // SAFETY: the module is loaded, the name is a C string, and it writes two integers.
        let found = self.look_up("cuModuleGetGlobal_v2", symbol, |cuda, name| unsafe {
            (cuda.api.cuModuleGetGlobal_v2)(&mut at, &mut size, self.handle.0, name)
        })?;
        let constant = self.catalogue.variables.get(symbol).is_some_and(|listed| listed.constant);
        Ok(found.then_some(Global { at: DeviceAddress(at), size: Bytes(size as u64), constant }))
    }

    fn look_up(
        &self,
        call: &str,
        symbol: &str,
        ask: impl FnOnce(&Current, *const c_char) -> u32,
    ) -> Result<bool> {
        let Some(name) = CString::new(symbol).ok().filter(|name| !name.is_empty()) else {
            return Ok(false);
        };
        let cuda = self.context.enter()?;
        match ask(&cuda, name.as_ptr()) {
            // The second is the answer where a kernel is asked for as a variable.
            status::NOT_FOUND | status::INVALID_VALUE => Ok(false),
            code => cuda.check(call, code).map(|()| true),
        }
    }

    /// The symbols of all kernels, where the driver can list them. Only it reads a compressed fatbin.
    fn kernel_symbols(&self, cuda: &Current) -> Option<Vec<String>> {
        let (get_count, get_name) = (cuda.api.cuModuleGetFunctionCount?, cuda.api.cuFuncGetName?);
        let enumerate = cuda.api.cuModuleEnumerateFunctions?;
        let succeeded = |code| (code == status::SUCCESS).then_some(());
        let module = self.handle.0;
        let mut count = 0;
        // SAFETY: the module is loaded, and it writes one integer.
        succeeded(unsafe { get_count(&mut count, module) })?;
        let mut functions = vec![ptr::null_mut(); count as usize];
        if count > 0 {
            // SAFETY: it writes at most `count` handles.
            succeeded(unsafe { enumerate(functions.as_mut_ptr(), count, module) })?;
        }
        let name_of = |function| {
            let mut name = ptr::null();
            // SAFETY: it writes a C string that lives as long as the module.
            unsafe {
                succeeded(get_name(&mut name, function))?;
                text(name)
            }
        };
        functions.into_iter().map(name_of).collect()
    }
}

impl Drop for LoadedImage {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and each of its kernels held a share in it.
        self.context.clean_up(|cuda| unsafe { (cuda.api.cuModuleUnload)(self.handle.0) });
    }
}

fn rejection(cuda: &Current, code: u32, log: &str) -> Error {
    let failure = cuda.failure("cuModuleLoadDataEx", code);
    if status::is_about_the_card(&failure) {
        return failure;
    }
    let (major, minor) = cuda.context.capabilities.compute_capability;
    let remedy = match code {
        status::PTX_TOO_NEW => "Update the driver, or build a CUBIN",
        status::NO_BINARY_FOR_GPU => "Build it",
        _ => "Mend it, and build it",
    };
    let message = format!(
        "The module cannot be loaded: the driver reported {}. {remedy} for this card, \
         sm_{major}{minor}.\n{log}",
        cuda.describe(code)
    );
    error!(Kernel, "{}", message.trim_end())
}
