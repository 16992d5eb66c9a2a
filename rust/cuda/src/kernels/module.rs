//! Modules, and finding their kernels by name.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

use unibuf_core::backend::{Global, Kernel, Module};
use unibuf_core::{Error, Result, error};

use super::kernel::CudaKernel;
use super::loaded::LoadedImage;
use crate::context::{Context, Current};
use crate::driver::{Handle, status, text};

/// A library can hold thousands of kernels, too many for a message.
const MOST_NAMES: usize = 32;

/// A share in a module, which is unloaded with the last one.
#[derive(Clone)]
pub(crate) struct CudaModule(Arc<LoadedImage>);

impl CudaModule {
    pub(crate) fn load(context: &Arc<Context>, bytes: &[u8]) -> Result<Self> {
        Ok(Self(Arc::new(LoadedImage::load(context, bytes)?)))
    }

    pub(crate) fn find(&self, name: &str) -> Result<CudaKernel> {
        let cuda = self.0.context.enter()?;
        let c_name = CString::new(name).ok().filter(|name| !name.is_empty());
        let c_name = c_name.ok_or_else(|| self.unknown(&cuda, name))?;
        let mut function = ptr::null_mut();
        // SAFETY: the module is loaded, the name is a C string, and it writes one handle.
        match unsafe {
            (cuda.api.cuModuleGetFunction)(&mut function, self.0.raw(), c_name.as_ptr())
        } {
            status::SUCCESS => CudaKernel::new(&cuda, self.0.clone(), Handle(function)),
            status::NOT_FOUND => Err(self.unknown(&cuda, name)),
            code => Err(cuda.failure("cuModuleGetFunction", code)),
        }
    }

    fn unknown(&self, cuda: &Current, name: &str) -> Error {
        let known = match self.kernel_names(cuda) {
            None => String::new(),
            Some(names) if names.is_empty() => " It has none at all.".to_owned(),
            Some(names) if names.len() <= MOST_NAMES => format!(" It has: {}.", names.join(", ")),
            Some(names) => {
                format!(" It has {}, such as: {}.", names.len(), names[..MOST_NAMES].join(", "))
            }
        };
        error!(
            Argument,
            "The module has no kernel named {name:?}.{known} C++ mangles a kernel's name unless it \
             is declared extern \"C\"."
        )
    }

    /// The names of all kernels, where the driver can list them.
    fn kernel_names(&self, cuda: &Current) -> Option<Vec<String>> {
        let (get_count, get_name) = (cuda.api.cuModuleGetFunctionCount?, cuda.api.cuFuncGetName?);
        let enumerate = cuda.api.cuModuleEnumerateFunctions?;
        let succeeded = |code| (code == status::SUCCESS).then_some(());
        let module = self.0.raw();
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
        let mut names = functions.into_iter().map(name_of).collect::<Option<Vec<_>>>()?;
        names.sort();
        Some(names)
    }
}

impl Module for CudaModule {
    fn global(&self, name: &str) -> Result<Global> {
        Err(error!(Unsupported, "the variable {name:?} cannot be looked up yet."))
    }

    fn image(&self) -> Result<Vec<u8>> {
        Err(error!(Unsupported, "the image is not kept yet."))
    }

    fn kernel(&self, name: &str) -> Result<Arc<dyn Kernel>> {
        Ok(Arc::new(self.find(name)?))
    }
}
