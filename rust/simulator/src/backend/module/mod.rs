//! Modules. A name is looked up in what the text or the image tells, and the source is built only
//! where that leaves a doubt: a kernel with a stand-in needs no compiler.

mod code;
mod image;

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use unibuf_core::backend::{Global, Kernel, Module, ParameterKind};
use unibuf_core::{ErrorKind, Result};
use unibuf_image::{Catalogue, ListedKernel, names};

pub(super) use self::code::{Code, OwnKernel};
pub(super) use self::image::image_of;
use super::kernel::SimulatedKernel;
use crate::device::Device;
use crate::failures::Call;

pub(crate) struct SimulatedModule {
    image: Vec<u8>,
    code: Arc<Code>,
    /// Kept so that a stand-in is still there when its kernel is asked for again, by any name.
    found: Mutex<BTreeMap<String, Arc<SimulatedKernel>>>,
}

impl SimulatedModule {
    pub fn load(device: &Arc<Device>, image: &[u8]) -> Result<Self> {
        let (catalogue, source) = image::read(image)?;
        let code = Arc::new(Code::new(device, catalogue, source));
        Ok(Self { image: image.into(), code, found: Mutex::default() })
    }
}

/// The kernel that `asked` means, if no compiler could say more about it.
fn certain<'a>(catalogue: &'a Catalogue, asked: &str) -> Option<&'a String> {
    let is_whole = |kernel: &ListedKernel| {
        let parameters = kernel.parameters.as_ref();
        kernel.definitions == 1
            && (kernel.extern_c || !catalogue.incomplete)
            && parameters.is_some_and(|all| all.iter().all(|it| it.kind != ParameterKind::Unknown))
    };
    let keys = catalogue.kernel_names();
    let (key, kernel) = catalogue.kernels.get_key_value(names::try_find(asked, &keys).ok()??)?;
    is_whole(kernel).then_some(key)
}

/// The kernel that `asked` most likely means, in a module that cannot be built.
fn likely(catalogue: &Catalogue, asked: &str) -> Result<String> {
    let (keys, one_line) = (catalogue.kernel_names(), names::on_one_line(asked));
    let alias = || catalogue.aliases.get(&one_line).map(String::as_str);
    if let Some(key) = names::try_find(asked, &keys)?.or_else(alias) {
        return Ok(key.into());
    }
    // Source tells neither a kernel's symbol nor its parameters as a compiler spells them.
    let plain = names::readable(one_line.split('(').next().unwrap_or_default());
    let is_of_source = |key: &&str| catalogue.kernels[*key].qualified_name.is_some();
    match names::try_find(&plain, &keys)?.filter(is_of_source) {
        Some(key) => Ok(key.into()),
        None if catalogue.incomplete => Ok(one_line),
        None => Err(names::unknown("kernel", asked, &keys)),
    }
}

impl Module for SimulatedModule {
    fn kernel(&self, asked: &str) -> Result<Arc<dyn Kernel>> {
        let Code { device, catalogue, .. } = &*self.code;
        device.begin_call(Call::Any, "finding a kernel")?;
        let (name, own) = match certain(catalogue, asked) {
            Some(key) => (key.clone(), None),
            None => match self.code.find(asked) {
                Ok(own) => (own.name.clone(), Some(own)),
                Err(error) if error.kind() == ErrorKind::Argument => return Err(error),
                Err(_) => (likely(catalogue, asked)?, None),
            },
        };
        let mut found = self.found.lock();
        let new = |name: &String| Arc::new(SimulatedKernel::new(&self.code, name, own));
        Ok(found.entry(name).or_insert_with_key(new).clone())
    }

    fn global(&self, name: &str) -> Result<Global> {
        self.code.device.begin_call(Call::Any, "finding a variable")?;
        self.code.variable(name)
    }

    fn image(&self) -> Result<Vec<u8>> {
        Ok(self.image.clone())
    }

    fn take_warnings(&self) -> String {
        self.code.take_warnings()
    }
}
