//! The template instances that are built when they are asked for. The driver cannot add code to a
//! module that it has loaded, so each is a module of its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use unibuf_core::{ErrorKind, Result};
use unibuf_image::{names, signature};

use super::kernel::CudaKernel;
use super::loaded::LoadedImage;
use crate::nvrtc::{Build, Source, Warnings};

pub(super) struct Instances {
    source: Source,
    /// What the source makes by itself.
    main: Arc<LoadedImage>,
    /// By the name that each was asked for by.
    found: BTreeMap<String, Instance>,
}

struct Instance {
    address: String,
    module: Arc<LoadedImage>,
    symbol: String,
}

impl Instances {
    pub(super) fn new(source: Source, main: &Arc<LoadedImage>) -> Self {
        Self { source, main: main.clone(), found: BTreeMap::new() }
    }

    /// Takes a name that fits none of the kernels that the source makes by itself.
    pub(super) fn find(&mut self, name: &str, warnings: &Mutex<Warnings>) -> Result<CudaKernel> {
        let key = names::on_one_line(name);
        if !self.found.contains_key(&key) {
            let Some(address) = self.source.catalogue.instance(name)? else {
                return Err(names::unknown("kernel", name, &self.choices()));
            };
            let build =
                self.source.build_instance(&address).map_err(|error| match error.kind() {
                    ErrorKind::Kernel => {
                        names::no_such_instance(name, &self.choices(), error.message())
                    }
                    _ => error,
                })?;
            warnings.lock().add(&build.log);
            let (module, symbol) = self.place(name, build)?;
            self.found.insert(key.clone(), Instance { address, module, symbol });
        }
        let Instance { module, symbol, .. } = &self.found[&key];
        CudaKernel::find(module, symbol)
    }

    /// One image with every kernel that has been found.
    pub(super) fn image(&mut self) -> Result<Vec<u8>> {
        if self.found.is_empty() {
            return Ok(self.main.catalogue.appended_to(&self.main.image.to_vec()));
        }
        let addresses: Vec<_> = self.found.values().map(|found| found.address.clone()).collect();
        let Build { cubin, mut catalogue, instances, .. } = self.source.build(&addresses)?;
        catalogue.aliases = self.found.keys().cloned().zip(instances).collect();
        Ok(catalogue.appended_to(&cubin))
    }

    /// The module and the symbol of the instance in `build`. That is loaded unless a module has the
    /// instance already, under another spelling of its name.
    fn place(&self, name: &str, mut build: Build) -> Result<(Arc<LoadedImage>, String)> {
        let symbol = build.instances.remove(0);
        if !build.catalogue.kernels.contains_key(&symbol) {
            return Err(names::no_such_instance(name, &self.choices(), "It is not __global__."));
        }
        // The symbols of what is private to a file differ from build to build.
        let address = signature::address_of(&symbol);
        let is_same = |other: &&String| {
            **other == symbol || (address.is_some() && signature::address_of(other) == address)
        };
        for module in [&self.main].into_iter().chain(self.found.values().map(|it| &it.module)) {
            if let Some(same) = module.catalogue.kernels.keys().find(is_same) {
                return Ok((module.clone(), same.clone()));
            }
        }
        let mut variables = build.catalogue.variables.iter();
        if let Some((variable, _)) = variables.find(|it| it.1.used && names::is_users_own(it.0)) {
            return Err(names::instance_would_copy_variables(name, Some(&symbol), variable));
        }
        Ok((
            LoadedImage::with_catalogue(&self.main.context, &build.cubin, build.catalogue)?,
            symbol,
        ))
    }

    /// What a refusal lists.
    fn choices(&self) -> Vec<String> {
        let templates = self.source.catalogue.templates.iter().map(|name| format!("{name}<...>"));
        self.main.catalogue.kernels.keys().cloned().chain(templates).collect()
    }
}
