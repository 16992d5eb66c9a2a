//! NVRTC's object for one compilation.

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use cudarc::nvrtc::sys::nvrtcProgram;
use unibuf_core::Result;

use super::{Nvrtc, c_string};
use crate::driver::{call, text, text_in};

type Getter<T> = unsafe extern "C" fn(nvrtcProgram, *mut T) -> u32;

pub(super) struct Program<'a> {
    nvrtc: &'a Nvrtc,
    handle: nvrtcProgram,
}

impl<'a> Program<'a> {
    /// `headers` are names and texts, which NVRTC takes before any file of the same name.
    pub(super) fn new(nvrtc: &'a Nvrtc, source: &str, headers: &[(&str, &str)]) -> Result<Self> {
        let source = c_string(source, "The source")?;
        let names = c_strings(headers.iter().map(|header| header.0), "A header's name")?;
        let texts = c_strings(headers.iter().map(|header| header.1), "A header")?;
        let (names, texts, count) = (pointers(&names), pointers(&texts), headers.len() as c_int);
        let (source, name) = (source.as_ptr(), c"kernel.cu".as_ptr());
        let mut handle = ptr::null_mut();
        // SAFETY: all are C strings, which it copies, and both lists have `count` of them.
        unsafe {
            let (texts, names) = (texts.as_ptr(), names.as_ptr());
            call!(nvrtc, nvrtcCreateProgram(&mut handle, source, name, count, texts, names))
        }?;
        Ok(Self { nvrtc, handle })
    }

    /// Has the compilation make what a C++ expression points to, and keep its symbol.
    pub(super) fn ask_for(&self, address: &str) -> Result<()> {
        let address = c_string(address, "A kernel's name")?;
        // SAFETY: the program is alive, and it copies the C string.
        unsafe { call!(self.nvrtc, nvrtcAddNameExpression(self.handle, address.as_ptr())) }
    }

    /// The symbol of an address that was asked for.
    pub(super) fn symbol_of(&self, address: &str) -> Option<String> {
        let (address, mut symbol) = (CString::new(address).ok()?, ptr::null());
        // SAFETY: the program is alive. It writes a C string that lives as long, or nothing.
        unsafe {
            (self.nvrtc.api.nvrtcGetLoweredName)(self.handle, address.as_ptr(), &mut symbol);
            text(symbol)
        }
    }

    /// Gives NVRTC's status.
    pub(super) fn compile(&self, options: &[String]) -> Result<u32> {
        let options = c_strings(options.iter().map(String::as_str), "An option")?;
        let (options, count) = (pointers(&options), options.len() as c_int);
        // SAFETY: the program is alive, and there are `count` C strings.
        Ok(unsafe { (self.nvrtc.api.nvrtcCompileProgram)(self.handle, count, options.as_ptr()) })
    }

    pub(super) fn log(&self) -> Result<String> {
        let api = &self.nvrtc.api;
        let log =
            self.read("nvrtcGetProgramLog", api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
        Ok(text_in(&log?))
    }

    pub(super) fn ptx(&self) -> Result<Vec<u8>> {
        self.read("nvrtcGetPTX", self.nvrtc.api.nvrtcGetPTXSize, self.nvrtc.api.nvrtcGetPTX)
    }

    pub(super) fn cubin(&self) -> Result<Vec<u8>> {
        self.read("nvrtcGetCUBIN", self.nvrtc.api.nvrtcGetCUBINSize, self.nvrtc.api.nvrtcGetCUBIN)
    }

    /// Takes the two functions that NVRTC has for one of its outputs.
    fn read(&self, call: &str, get_size: Getter<usize>, get: Getter<c_char>) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the buffer has the size that NVRTC asked for.
        unsafe {
            self.nvrtc.check(call, get_size(self.handle, &mut size))?;
            let mut bytes = vec![0u8; size];
            if size > 0 {
                self.nvrtc.check(call, get(self.handle, bytes.as_mut_ptr().cast()))?;
            }
            Ok(bytes)
        }
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        unsafe { (self.nvrtc.api.nvrtcDestroyProgram)(&mut self.handle) };
    }
}

fn c_strings<'a>(texts: impl Iterator<Item = &'a str>, what: &str) -> Result<Vec<CString>> {
    texts.map(|text| c_string(text, what)).collect()
}

fn pointers(texts: &[CString]) -> Vec<*const c_char> {
    texts.iter().map(|text| text.as_ptr()).collect()
}
