//! Modules, and finding their kernels and variables by name.

use std::sync::Arc;

use parking_lot::Mutex;
use unibuf_core::backend::{Global, Kernel, Module};
use unibuf_core::{Result, refuse};
use unibuf_image::names;

use super::instances::Instances;
use super::kernel::CudaKernel;
use super::loaded::LoadedImage;
use crate::context::Context;
use crate::nvrtc::{Source, Warnings};

pub(crate) struct CudaModule {
    loaded: Arc<LoadedImage>,
    /// Only source can make more kernels. It is locked for as long as NVRTC runs.
    instances: Option<Mutex<Instances>>,
    warnings: Mutex<Warnings>,
}

impl CudaModule {
    pub(crate) fn load(context: &Arc<Context>, bytes: &[u8]) -> Result<Self> {
        let loaded = LoadedImage::load(context, bytes)?;
        Ok(Self { loaded, instances: None, warnings: Mutex::default() })
    }

    pub(crate) fn compile(context: &Arc<Context>, mut source: Source) -> Result<Self> {
        let build = source.build(&[])?;
        let loaded = LoadedImage::with_catalogue(context, &build.cubin, build.catalogue)?;
        let instances = Some(Mutex::new(Instances::new(source, &loaded)));
        Ok(Self { loaded, instances, warnings: Mutex::new(Warnings::of(&build.log)) })
    }

    fn find(&self, name: &str) -> Result<CudaKernel> {
        let catalogue = &self.loaded.catalogue;
        let symbols = catalogue.kernel_names();
        let alias = || catalogue.aliases.get(&names::on_one_line(name)).map(String::as_str);
        if let Some(symbol) = names::try_find(name, &symbols)?.or_else(alias) {
            return CudaKernel::find(&self.loaded, symbol);
        }
        match &self.instances {
            Some(instances) => instances.lock().find(name, &self.warnings),
            None if names::instance(name).is_some() => refuse!(
                Argument,
                "{} An image holds only the instances that its source made, or that were asked for \
                 before it was saved.",
                names::unknown("kernel", name, &symbols)
            ),
            // An old driver cannot list a compressed fatbin, but finds a symbol in it.
            None => CudaKernel::find(&self.loaded, name),
        }
    }
}

impl Module for CudaModule {
    fn kernel(&self, name: &str) -> Result<Arc<dyn Kernel>> {
        Ok(Arc::new(self.find(name)?))
    }

    fn global(&self, name: &str) -> Result<Global> {
        // The symbol itself is all that finds a variable in a compressed fatbin.
        if let Some(variable) = self.loaded.variable(name)? {
            return Ok(variable);
        }
        let symbols: Vec<_> = self.loaded.catalogue.variables.keys().collect();
        if symbols.is_empty() && self.loaded.catalogue.incomplete {
            refuse!(
                Argument,
                "The module has no variable with the symbol {name:?}. In a compressed fatbin, a \
                 variable in a namespace is found only by its mangled name."
            );
        }
        let variable = self.loaded.variable(names::find_variable(name, &symbols)?)?;
        variable.ok_or_else(|| names::unknown("variable", name, &symbols))
    }

    fn image(&self) -> Result<Vec<u8>> {
        match &self.instances {
            Some(instances) => instances.lock().image(),
            None => Ok(self.loaded.image.to_vec()),
        }
    }

    fn take_warnings(&self) -> String {
        self.warnings.lock().take()
    }
}
