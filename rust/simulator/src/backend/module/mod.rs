//! Modules. No GPU code runs: an image only tells which kernels there are.

mod cuda_c;
mod ptx;
mod tokens;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use unibuf_core::backend::{Global, Kernel, Module};
use unibuf_core::{Bytes, Result, error, refuse};
use unibuf_image::Format;

use super::kernel::SimulatedKernel;
use crate::device::Device;
use crate::failures::Call;

const SOURCE_MAGIC: &str = "// CUDA C for the unibuf simulator\n";

/// What `compile` returns: the source itself, after the macros that the options define.
pub(crate) fn image_of(source: &str, options: &[String]) -> Vec<u8> {
    let mut image = String::from(SOURCE_MAGIC);
    let mut words = options.iter().flat_map(|option| option.split_whitespace());
    while let Some(word) = words.next() {
        let definition = match word {
            "-D" | "--define-macro" => words.next(),
            _ => word.strip_prefix("-D").or_else(|| word.strip_prefix("--define-macro=")),
        };
        if let Some(definition) = definition {
            image += &format!("#define {}\n", definition.replacen('=', " ", 1));
        }
    }
    (image + source).into_bytes()
}

/// What an image tells about its kernels.
#[derive(Default)]
struct Catalogue {
    /// Each kernel's parameter sizes, where they are certain.
    kernels: BTreeMap<String, Option<Vec<Bytes>>>,
    /// Whether there may be other kernels too.
    incomplete: bool,
}

impl Catalogue {
    fn read(image: &[u8]) -> Result<Self> {
        if let Some(source) = image.strip_prefix(SOURCE_MAGIC.as_bytes()) {
            return Ok(cuda_c::scan(&String::from_utf8_lossy(source)));
        }
        match unibuf_image::check(image)? {
            Format::Ptx => ptx::scan(&String::from_utf8_lossy(image)),
            Format::Cubin | Format::Fatbin => Ok(Self { incomplete: true, ..Self::default() }),
        }
    }

    fn add(&mut self, name: &str, sizes: Option<Vec<Bytes>>) {
        let known = self.kernels.entry(name.into()).or_insert_with(|| sizes.clone());
        // Overloads, or the branches of an `#if`.
        if *known != sizes {
            *known = None;
        }
    }
}

pub(crate) struct SimulatedModule {
    device: Arc<Device>,
    image: Vec<u8>,
    catalogue: Catalogue,
    /// Kept so that a stand-in is still there when its kernel is asked for again.
    found: Mutex<BTreeMap<String, Arc<SimulatedKernel>>>,
}

impl SimulatedModule {
    pub fn load(device: &Arc<Device>, image: &[u8]) -> Result<Self> {
        let catalogue = Catalogue::read(image)?;
        Ok(Self { device: device.clone(), image: image.into(), catalogue, found: Mutex::default() })
    }
}

impl Module for SimulatedModule {
    fn global(&self, name: &str) -> Result<Global> {
        Err(error!(Unsupported, "the variable {name:?} cannot be looked up yet."))
    }

    fn image(&self) -> Result<Vec<u8>> {
        Ok(self.image.clone())
    }

    fn kernel(&self, name: &str) -> Result<Arc<dyn Kernel>> {
        self.device.begin_call(Call::Any, "finding a kernel")?;
        let Catalogue { kernels, incomplete } = &self.catalogue;
        if !incomplete && !kernels.contains_key(name) {
            let known: Vec<_> = kernels.keys().map(|known| format!("{known:?}")).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            refuse!(Argument, "the module has no kernel {name:?}: it has {known}");
        }
        let mut found = self.found.lock();
        let kernel = found.entry(name.into()).or_insert_with(|| {
            Arc::new(SimulatedKernel::new(&self.device, name, kernels.get(name).cloned().flatten()))
        });
        Ok(kernel.clone())
    }
}
