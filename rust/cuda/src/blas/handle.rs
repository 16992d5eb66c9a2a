//! A cuBLAS handle, bound to one stream for good.

use std::ptr;
use std::sync::Arc;

use cudarc::cublas::sys::{cublasContext, cublasPointerMode_t, cublasStatus_t};
use cudarc::driver::sys::CUstream_st;
use unibuf_core::backend::Block;
use unibuf_core::{Bytes, Error, Result, error};

use super::Cublas;
use super::api::Api;
use crate::block::CudaBlock;
use crate::context::{CAPTURE_OR_SYNCHRONISE, Context};
use crate::driver::{Handle, call, status};
use crate::stream::Stream;

const SUCCESS: u32 = cublasStatus_t::CUBLAS_STATUS_SUCCESS as u32;
const NOT_INITIALIZED: u32 = cublasStatus_t::CUBLAS_STATUS_NOT_INITIALIZED as u32;
const ALLOC_FAILED: u32 = cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED as u32;

/// Its owner drops it before the stream. It keeps the default math mode, which never uses TF32.
pub(crate) struct BlasHandle {
    pub(super) api: &'static Api,
    pub(super) raw: Handle<cublasContext>,
    library: &'static Cublas,
    context: Arc<Context>,
    stream: Handle<CUstream_st>,
    pointer_mode: cublasPointerMode_t,
    workspace: Option<CudaBlock>,
}

impl BlasHandle {
    pub(crate) fn new(library: &'static Cublas, stream: &Stream) -> Result<Self> {
        let _current = stream.context.enter()?;
        let mut blas = Self {
            api: &library.api,
            raw: Handle(ptr::null_mut()),
            library,
            context: stream.context.clone(),
            stream: Handle(stream.raw()),
            pointer_mode: cublasPointerMode_t::CUBLAS_POINTER_MODE_HOST,
            workspace: None,
        };
        let mut raw = ptr::null_mut();
        // SAFETY: it writes one handle, which belongs to the current context.
        unsafe { call!(blas, cublasCreate_v2(&mut raw)) }?;
        blas.raw = Handle(raw);
        // SAFETY: the handle and the stream are alive.
        unsafe { call!(blas, cublasSetStream_v2(raw, stream.raw())) }?;
        Ok(blas)
    }

    /// Makes every later call take its scratch memory from `block`, which holds `size` bytes.
    pub(crate) fn set_workspace(&mut self, block: CudaBlock, size: Bytes) -> Result<()> {
        let _current = self.context.enter()?;
        let at = block.device_address().0;
        // SAFETY: the block is aligned to 256 bytes, and is kept until the handle is destroyed.
        unsafe { call!(self, cublasSetWorkspace_v2(self.raw.0, at, size.0 as usize)) }?;
        self.workspace = Some(block);
        Ok(())
    }

    pub(super) fn set_pointer_mode(&mut self, mode: cublasPointerMode_t) -> Result<()> {
        if self.pointer_mode != mode {
            // SAFETY: the handle is alive, and borrowed by this thread alone.
            unsafe { call!(self, cublasSetPointerMode_v2(self.raw.0, mode)) }?;
            self.pointer_mode = mode;
        }
        Ok(())
    }

    /// Checks a status. The context is current.
    #[inline]
    pub(super) fn check(&self, call: &str, code: u32) -> Result<()> {
        if code == SUCCESS { Ok(()) } else { Err(self.failure(call, code)) }
    }

    #[cold]
    fn failure(&self, call: &str, code: u32) -> Error {
        // cuBLAS reports a lost context under several codes, "allocation failed" among them, so the
        // driver is asked, unless the question would spoil a capture.
        let driver = self.context.driver;
        let mut capturing = 0;
        // SAFETY: the stream outlives the handle, and the first call writes one integer.
        let state = unsafe {
            match (driver.api.cuStreamIsCapturing)(self.stream.0, &mut capturing) {
                status::SUCCESS if capturing == 0 => (driver.api.cuStreamQuery)(self.stream.0),
                state => state,
            }
        };
        if status::is_sticky(state) {
            return driver.failure(call, state);
        }
        let described = self.library.describe(code);
        match code {
            ALLOC_FAILED => error!(
                OutOfMemory,
                "{call} failed with {described}: cuBLAS needs device memory of its own. Close or \
                 trim memory that is not needed."
            ),
            NOT_INITIALIZED => error!(
                Driver,
                "{call} failed with {described}. Check that the card has memory free, and that {} \
                 supports this card and driver.",
                self.library.file.display()
            ),
            _ => error!(Driver, "{call} failed with {described}."),
        }
    }
}

impl Drop for BlasHandle {
    fn drop(&mut self) {
        if !self.raw.0.is_null() {
            // Destroying a handle synchronises the context.
            let _no_capture = CAPTURE_OR_SYNCHRONISE.lock();
            // SAFETY: the handle is ours, and is not used again. Its context is current.
            self.context.clean_up(|_| unsafe { (self.api.cublasDestroy_v2)(self.raw.0) });
        }
    }
}
