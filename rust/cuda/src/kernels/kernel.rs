//! Kernels and their launches.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::{CUfunc_st, CUfunction, CUstream};
use unibuf_core::backend::{Argument, Kernel, LaunchShape, Parameter};
use unibuf_core::{Bytes, Result};
use unibuf_image::names;

use super::loaded::LoadedImage;
use crate::context::Current;
use crate::driver::{Handle, call, status};

pub(crate) struct CudaKernel {
    function: Handle<CUfunc_st>,
    parameters: Option<Vec<Parameter>>,
    max_threads_per_block: u32,
    max_shared_memory: Bytes,
    module: Arc<LoadedImage>,
}

impl CudaKernel {
    /// The kernel of `module` that has exactly this symbol.
    pub(crate) fn find(module: &Arc<LoadedImage>, symbol: &str) -> Result<Self> {
        let unknown = || names::unknown("kernel", symbol, &module.catalogue.kernel_names());
        let function = module.function(symbol)?.ok_or_else(unknown)?;
        let cuda = &module.context.enter()?;
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: the function is loaded, and it writes one integer.
            unsafe { call!(cuda, cuFuncGetAttribute(&mut value, which, function.0)) }
                .map(|()| value)
        };
        // A kernel gets over 48 KiB of shared memory only if it asks. Asking costs nothing, since a
        // launch takes only what it names.
        let per_block = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
        let offered = cuda.attribute(cuda.context.device, per_block)? as i32
            - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let dynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        if offered > attribute(dynamic)? {
            // SAFETY: the function is loaded. If this is refused, the limit read below stays true.
            unsafe { (cuda.api.cuFuncSetAttribute)(function.0, dynamic, offered) };
        }
        let listed = module.catalogue.kernels.get(symbol).and_then(|it| it.parameters.as_deref());
        Ok(Self {
            parameters: parameter_sizes(cuda, function.0)?.map(|sizes| typed(sizes, listed)),
            max_threads_per_block: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as u32,
            max_shared_memory: Bytes(attribute(dynamic)? as u64),
            function,
            module: module.clone(),
        })
    }

    pub(crate) fn prints(&self) -> bool {
        self.module.catalogue.prints
    }

    pub(crate) fn launch(
        &self,
        cuda: &Current,
        stream: CUstream,
        shape: LaunchShape,
        arguments: &[Argument],
    ) -> Result<()> {
        let (mut few, mut many) = ([ptr::null_mut(); 16], Vec::new());
        let values = if arguments.len() <= few.len() {
            few.iter_mut().zip(arguments).for_each(|(value, it)| *value = value_of(it));
            few.as_mut_ptr()
        } else {
            many.extend(arguments.iter().map(value_of));
            many.as_mut_ptr()
        };
        let LaunchShape { grid: [gx, gy, gz], block: [bx, by, bz], shared_memory } = shape;
        // SAFETY: there is one argument of the right size for each parameter: the ledger checked, or
        // with a driver too old to tell, the user vouches. The driver copies them before it returns.
        unsafe {
            call!(
                cuda,
                cuLaunchKernel(
                    self.function.0,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared_memory.0 as u32,
                    stream,
                    values,
                    ptr::null_mut(),
                )
            )
        }
    }
}

impl Kernel for CudaKernel {
    fn parameters(&self) -> Option<&[Parameter]> {
        self.parameters.as_deref()
    }

    fn max_threads_per_block(&self) -> u32 {
        self.max_threads_per_block
    }

    fn max_shared_memory(&self) -> Bytes {
        self.max_shared_memory
    }

    /// Given too few arguments the driver reads past them, so an unchecked launch is not offered.
    fn require_runnable(&self) -> Result<()> {
        if self.parameters.is_none() {
            unibuf_core::refuse!(
                Unsupported,
                "this driver cannot tell a kernel's parameters, so a launch cannot be checked. Install \
                 a driver for CUDA 12.4 or later (550 or newer)."
            );
        }
        Ok(())
    }
}

/// Where an argument's value lies. The driver only reads it.
fn value_of(argument: &Argument) -> *mut c_void {
    let value: *const u8 = match argument {
        Argument::Region { at, .. } | Argument::Table { at, .. } => ptr::from_ref(&at.0).cast(),
        Argument::Scalar { bytes, .. } => bytes.as_ptr(),
        Argument::Struct(bytes) => bytes.as_ptr(),
    };
    value.cast_mut().cast()
}

/// The driver reads arguments by its own sizes, so a list that differs from them is not believed.
fn typed(sizes: Vec<Bytes>, listed: Option<&[Parameter]>) -> Vec<Parameter> {
    match listed {
        Some(listed) if listed.iter().map(|each| &each.size).eq(&sizes) => listed.to_vec(),
        _ => sizes.into_iter().map(Parameter::of_size).collect(),
    }
}

fn parameter_sizes(cuda: &Current, function: CUfunction) -> Result<Option<Vec<Bytes>>> {
    let Some(get_info) = cuda.api.cuFuncGetParamInfo else { return Ok(None) };
    let mut sizes = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: the function is loaded, and it writes two integers.
        match unsafe { get_info(function, sizes.len(), &mut offset, &mut size) } {
            status::SUCCESS => sizes.push(Bytes(size as u64)),
            // The driver gives no count: it refuses the index after the last.
            status::INVALID_VALUE => return Ok(Some(sizes)),
            code if status::is_sticky(code) => return Err(cuda.failure("cuFuncGetParamInfo", code)),
            // Such as a compatibility library that is newer than the kernel's driver.
            _ => return cuda.context.loss("cuFuncGetParamInfo").map_or(Ok(None), Err),
        }
    }
}
