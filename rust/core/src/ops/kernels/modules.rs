//! Modules, and the kernels that are found in them.

use std::sync::Arc;

use crate::backend::{Kernel, Module};
use crate::base::sync::Mutex;
use crate::base::{DeviceAddress, Result, error, limits};
use crate::ledger::{EntryHandle, GpuHandle, Resource};

type NamedKernel = (Arc<str>, Arc<dyn Kernel>);

/// A module, with the kernels and the variables that have been asked for.
pub(super) struct LoadedModule {
    pub module: Box<dyn Module>,
    kernels: Mutex<Vec<NamedKernel>>,
    /// Locked before any entry.
    pub variables: Mutex<Vec<(DeviceAddress, EntryHandle)>>,
    /// Present if another compiler has judged the source: what is left to tell of its warnings.
    judged: Option<Mutex<String>>,
}

impl Resource for Arc<LoadedModule> {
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
        let (kernels, variables) = Default::default();
        let loaded = LoadedModule { module, kernels, variables, judged: warnings.map(Mutex::new) };
        self.add_object(Arc::new(loaded), label)
    }
}

impl EntryHandle {
    pub(super) fn module(self) -> Result<Arc<LoadedModule>> {
        self.object("module")
    }

    /// Finds a kernel in this module.
    pub fn kernel(self, name: &str) -> Result<KernelName> {
        let (module, card) = (self.module()?, self.card()?);
        let known =
            |kernels: &[NamedKernel]| kernels.iter().position(|(known, _)| **known == *name);
        if let Some(index) = known(&module.kernels.lock()) {
            return Ok(KernelName { module: self, index });
        }
        let kernel = card.call(|_| module.module.kernel(name))?;
        let mut kernels = module.kernels.lock();
        let index = known(&kernels).unwrap_or_else(|| {
            kernels.push((name.into(), kernel));
            kernels.len() - 1
        });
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
        let kernel = match self.module.lock()?.resource::<Arc<LoadedModule>>() {
            Some(module) => module.kernels.lock().get(self.index).cloned(),
            None => None,
        };
        kernel.ok_or_else(|| error!(Argument, "this handle names no kernel."))
    }
}
