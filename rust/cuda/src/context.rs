//! A card's primary context, which every object holds and every call enters.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;

use cudarc::driver::sys::{CUcontext, CUctx_st, CUdevice};
use parking_lot::Mutex;
use unibuf_core::backend::Capabilities;
use unibuf_core::{Result, error};

use crate::driver::{Driver, Handle, call};

/// Held during a capture, and during a call that synchronises the whole context, which would spoil
/// any capture in it. It is global because two backends on one card share the context.
pub(crate) static CAPTURE_OR_SYNCHRONISE: Mutex<()> = Mutex::new(());

/// One retention of the primary context. It is never reset, because other libraries share it.
pub(crate) struct Context {
    pub(crate) driver: &'static Driver,
    pub(crate) device: CUdevice,
    pub(crate) capabilities: Capabilities,
    handle: Handle<CUctx_st>,
}

impl Context {
    pub(crate) fn retain(driver: &'static Driver, ordinal: u32) -> Result<Self> {
        let (device, capabilities) = driver.device(ordinal)?;
        let mut handle = ptr::null_mut();
        // SAFETY: it writes one handle.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut handle, device)) }?;
        Ok(Self { driver, device, capabilities, handle: Handle(handle) })
    }

    /// Makes the context current until the guard is dropped. The driver binds a context to an OS
    /// thread, which a virtual thread leaves between calls, and on which another library may have
    /// bound its own.
    #[inline]
    pub(crate) fn enter(&self) -> Result<Current<'_>> {
        // SAFETY: the context is retained.
        unsafe { call!(self.driver, cuCtxPushCurrent_v2(self.handle.0)) }?;
        Ok(Current { context: self, same_thread: PhantomData })
    }

    /// Runs a drop's calls. Nobody could act on a failure, which is usual once the device is lost
    /// or the process is exiting.
    pub(crate) fn clean_up(&self, release: impl FnOnce(&Driver) -> u32) {
        if let Ok(cuda) = self.enter() {
            release(&cuda);
        }
    }

    pub(crate) fn is(&self, other: CUcontext) -> bool {
        self.handle.0 == other
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this balances the retain, and every object made in the context held `self`.
        unsafe { (self.driver.api.cuDevicePrimaryCtxRelease_v2)(self.device) };
    }
}

/// The driver, while a context is current on this thread.
pub(crate) struct Current<'a> {
    pub(crate) context: &'a Context,
    same_thread: PhantomData<*const ()>,
}

impl Deref for Current<'_> {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        self.context.driver
    }
}

impl Drop for Current<'_> {
    #[inline]
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: it writes one handle, and balances the push that this thread made.
        unsafe { (self.api.cuCtxPopCurrent_v2)(&mut popped) };
    }
}

/// Gets back one of this backend's objects from the trait object that it was handed out as.
#[inline]
pub(crate) fn own<'a, T: Any>(object: &'a dyn Any, noun: &str) -> Result<&'a T> {
    object.downcast_ref().ok_or_else(|| {
        error!(Argument, "The {noun} belongs to another backend. Use one that this Gpu made.")
    })
}
