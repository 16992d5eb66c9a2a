//! Modules, and the kernels that are found in them.

use std::sync::Arc;

use crate::backend::{Kernel, Module};
use crate::base::sync::Mutex;
use crate::base::{DeviceAddress, Result, error, limits};
use crate::ledger::{Call, EntryGuard, EntryHandle, GpuHandle, Operand, Resource, Stream};
use crate::rules::Access;

type NamedKernel = (Arc<str>, Arc<dyn Kernel>);

/// A module, with the variables that have been asked for.
pub(super) struct LoadedModule {
    pub module: Box<dyn Module>,
    /// Locked before any entry.
    pub variables: Mutex<Vec<(DeviceAddress, EntryHandle)>>,
    /// Present if another compiler has judged the source: what is left to tell of its warnings.
    judged: Option<Mutex<String>>,
}

/// What a module's entry holds. The entry's lock is all that a launch needs to find its kernel.
struct ModuleEntry {
    loaded: Arc<LoadedModule>,
    kernels: Vec<NamedKernel>,
}

impl Resource for ModuleEntry {
    fn kind(&self) -> &'static str {
        "module"
    }
}

/// Names a kernel. It lasts as long as its module.
#[derive(Clone, Copy, Debug)]
pub struct KernelName {
    /// Its module.
    pub module: EntryHandle,
    /// Its place among that module's kernels.
    pub index: usize,
}

impl GpuHandle {
    /// Compiles CUDA C for this card, and loads it.
    pub fn compile(self, source: &str, options: &[String]) -> Result<EntryHandle> {
        self.compile_judged(source, options, None)
    }

    /// Like [`compile`](Self::compile), for source that another compiler may have accepted. Its
    /// `warnings` then take the place of the backend's.
    pub fn compile_judged(
        self,
        source: &str,
        options: &[String],
        warnings: Option<String>,
    ) -> Result<EntryHandle> {
        let module = self.gpu()?.card.call(|backend| backend.compile(source, options))?;
        self.add_module(module, None, warnings)
    }

    /// Loads PTX, a CUBIN or a fatbin.
    pub fn load_module(self, image: &[u8], label: Option<String>) -> Result<EntryHandle> {
        label.as_deref().map(limits::check_label).transpose()?;
        let module = self.gpu()?.card.call(|backend| backend.load_module(image))?;
        self.add_module(module, label, None)
    }

    fn add_module(
        self,
        module: Box<dyn Module>,
        label: Option<String>,
        warnings: Option<String>,
    ) -> Result<EntryHandle> {
        let loaded =
            LoadedModule { module, variables: Mutex::default(), judged: warnings.map(Mutex::new) };
        self.add_object(ModuleEntry { loaded: Arc::new(loaded), kernels: Vec::new() }, label)
    }
}

impl EntryHandle {
    fn with_module<T>(self, act: impl FnOnce(&mut ModuleEntry) -> T) -> Result<T> {
        let acted = self.lock()?.resource_mut().map(act);
        acted.ok_or_else(|| error!(Argument, "this handle names no module."))
    }

    pub(super) fn module(self) -> Result<Arc<LoadedModule>> {
        self.with_module(|module| Arc::clone(&module.loaded))
    }

    /// Finds a kernel in this module.
    pub fn kernel(self, name: &str) -> Result<KernelName> {
        let known = |module: &mut ModuleEntry| {
            module.kernels.iter().position(|(known, _)| **known == *name)
        };
        if let Some(index) = self.with_module(known)? {
            return Ok(KernelName { module: self, index });
        }
        let loaded = self.module()?;
        let kernel = self.card()?.call(|_| loaded.module.kernel(name))?;
        let index = self.with_module(|module| {
            known(module).unwrap_or_else(|| {
                module.kernels.push((name.into(), Arc::clone(&kernel)));
                module.kernels.len() - 1
            })
        })?;
        Ok(KernelName { module: self, index })
    }

    /// Bytes that [`GpuHandle::load_module`] turns into a module like this one.
    pub fn image(self) -> Result<Vec<u8>> {
        let module = self.module()?;
        self.card()?.call(|_| module.module.image())
    }

    /// What the compiler has warned of in this module since this was last called, if it is open.
    pub fn take_warnings(self) -> Option<String> {
        let module = self.module().ok()?;
        let warnings = match &module.judged {
            Some(warnings) => std::mem::take(&mut *warnings.lock()),
            None => module.module.take_warnings(),
        };
        Some(warnings.trim().to_owned()).filter(|text| !text.is_empty())
    }
}

impl KernelName {
    /// The kernel's name, and the backend's object for it.
    pub fn find(self) -> Result<NamedKernel> {
        self.find_in(&self.module.lock()?)
    }

    /// Like [`find`](Self::find), for a launch on `stream`, which reads all of the module.
    #[inline]
    pub(super) fn find_for(self, stream: &Stream) -> Result<(Call, Arc<dyn Kernel>, Operand)> {
        let entry = self.module.lock()?;
        let (name, kernel) = self.find_in(&entry)?;
        let call = Call::Kernel(name);
        entry.check_is_of(stream, &call)?;
        Ok((call, kernel, Operand::whole_object(self.module, Access::Read)))
    }

    #[inline]
    fn find_in(self, entry: &EntryGuard) -> Result<NamedKernel> {
        let kernel = entry.resource::<ModuleEntry>().and_then(|it| it.kernels.get(self.index));
        kernel.cloned().ok_or_else(|| error!(Argument, "this handle names no kernel."))
    }
}
