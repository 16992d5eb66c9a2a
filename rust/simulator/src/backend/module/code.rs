//! A module's own code: built when it is first needed, and loaded when it is first used.

use std::collections::BTreeMap;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use unibuf_core::backend::{Global, MemoryKind, Parameter};
use unibuf_core::{Bytes, Error, Result, error};
use unibuf_image::{Catalogue, names, signature};
use unibuf_runner::{Program, Refusal, Source};

use crate::device::Device;
use crate::memory::Allocation;
use crate::runner::{self, Session};

type Refusable<T> = std::result::Result<T, Refusal>;

pub(in crate::backend) struct Code {
    pub device: Arc<Device>,
    pub catalogue: Catalogue,
    source: Option<Arc<Source>>,
    main: OnceCell<Arc<Build>>,
    /// As on a card, each template instance that the source does not make is built by itself. They
    /// are kept by their symbols.
    instances: Mutex<BTreeMap<String, Arc<Build>>>,
    warnings: Mutex<String>,
}

struct Build {
    device: Arc<Device>,
    program: Arc<Program>,
    loaded: OnceCell<(Arc<Session>, Variables)>,
}

/// The memory of a program's variables, in the program's order.
struct Variables(Arc<Device>, Vec<Arc<Allocation>>);

impl Drop for Variables {
    fn drop(&mut self) {
        self.1.iter().for_each(|variable| self.0.memory.remove(variable));
    }
}

/// One kernel of a build.
pub(in crate::backend) struct OwnKernel {
    /// Its qualified name, or its symbol if it shares that name with another.
    pub name: String,
    pub parameters: Option<Vec<Parameter>>,
    pub index: usize,
    build: Arc<Build>,
}

fn cannot_run(kernel: &str, refusal: Refusal) -> Error {
    const STAND_IN: &str = "a Java stand-in: gpu.simulator().standIn(kernel, ...)";
    match refusal {
        Refusal::Rejected(log) => error!(
            Kernel,
            "The simulator cannot build kernel {kernel:?}. Mend it, or if a card takes it, give it \
             {STAND_IN}.\n{log}"
        ),
        Refusal::Uncovered(why) | Refusal::Unavailable(why) => error!(
            Unsupported,
            "The simulator cannot run kernel {kernel:?}: {why}. What serves instead is {STAND_IN}."
        ),
    }
}

fn cannot_find(variable: &str, refusal: Refusal) -> Error {
    let what = format!("The simulator must build the module to find the variable {variable:?}");
    match refusal {
        Refusal::Rejected(log) => error!(Kernel, "{what}, and cannot:\n{log}"),
        Refusal::Uncovered(why) | Refusal::Unavailable(why) => {
            error!(Unsupported, "{what}, and cannot: {why}.")
        }
    }
}

impl Code {
    pub(super) fn new(device: &Arc<Device>, catalogue: Catalogue, source: Option<Source>) -> Self {
        let (main, instances, warnings) = Default::default();
        let (device, source) = (device.clone(), source.map(Arc::new));
        Self { device, catalogue, source, main, instances, warnings }
    }

    fn build(&self, instance: Option<String>) -> Refusable<Arc<Build>> {
        let compiled = || Refusal::Uncovered("its module is PTX or a CUBIN, not CUDA C".into());
        let source = self.source.as_ref().ok_or_else(compiled)?;
        let program = runner::build(&self.device.kernel_settings, source, instance)?;
        Ok(Arc::new(Build { device: self.device.clone(), program, loaded: OnceCell::new() }))
    }

    fn main(&self) -> Refusable<&Arc<Build>> {
        self.main.get_or_try_init(|| {
            self.build(None).inspect(|it| self.warnings.lock().clone_from(&it.program.warnings))
        })
    }

    pub(super) fn take_warnings(&self) -> String {
        std::mem::take(&mut self.warnings.lock())
    }

    /// An `Argument` error means that the module builds, and has no such kernel.
    pub fn find(&self, asked: &str) -> Result<OwnKernel> {
        let main = self.main().map_err(|refusal| cannot_run(asked, refusal))?;
        let symbols = Vec::from_iter(main.program.kernels.iter().map(|it| it.symbol.as_str()));
        match names::try_find(asked, &symbols)?.and_then(|symbol| main.kernel(symbol)) {
            Some(kernel) => Ok(kernel),
            None => self.find_instance(asked, main),
        }
    }

    fn find_instance(&self, asked: &str, main: &Arc<Build>) -> Result<OwnKernel> {
        let templates = self.catalogue.templates.iter().map(|name| format!("{name}<...>"));
        let symbols = main.program.kernels.iter().map(|kernel| kernel.symbol.clone());
        let choices = Vec::from_iter(symbols.chain(templates));
        let address = self.catalogue.instance(asked)?;
        let address = address.ok_or_else(|| names::unknown("kernel", asked, &choices))?;
        let build = self.build(Some(address)).map_err(|refusal| match refusal {
            Refusal::Rejected(log) => names::no_such_instance(asked, &choices, &log),
            other => cannot_run(asked, other),
        })?;
        let symbol = build.program.instance.clone().unwrap_or_default();
        if let Some(kernel) = main.kernel(&symbol) {
            return Ok(kernel);
        }
        let mut variables = build.program.variables.iter();
        if let Some(copied) = variables.find(|it| !it.is_fixed && names::is_users_own(&it.symbol)) {
            return Err(names::instance_would_copy_variables(asked, Some(&symbol), &copied.symbol));
        }
        let kernel = self.instances.lock().entry(symbol.clone()).or_insert(build).kernel(&symbol);
        kernel.ok_or_else(|| names::no_such_instance(asked, &choices, "It is not __global__."))
    }

    pub(super) fn variable(&self, asked: &str) -> Result<Global> {
        let main = self.main().map_err(|refusal| cannot_find(asked, refusal))?;
        let listed = &main.program.variables;
        let symbols = Vec::from_iter(listed.iter().map(|it| it.symbol.as_str()));
        let symbol = names::find_variable(asked, &symbols)?;
        let (_, Variables(_, memory)) = main.load(|refusal| cannot_find(asked, refusal))?;
        let found = listed.iter().zip(memory).find(|(variable, _)| variable.symbol == symbol);
        let (variable, memory) =
            found.ok_or_else(|| names::unknown("variable", asked, &symbols))?;
        Ok(Global { at: memory.base, size: memory.size, constant: variable.is_constant })
    }
}

impl Build {
    fn kernel(self: &Arc<Self>, symbol: &str) -> Option<OwnKernel> {
        let kernels = &self.program.kernels;
        let index = kernels.iter().position(|kernel| kernel.symbol == symbol)?;
        let name = names::readable(symbol);
        let namesakes = kernels.iter().filter(|other| names::readable(&other.symbol) == name);
        Some(OwnKernel {
            name: if namesakes.count() == 1 { name } else { symbol.into() },
            parameters: kernels[index].signature.as_deref().and_then(signature::parameters),
            index,
            build: self.clone(),
        })
    }

    fn load(&self, refuse: impl FnOnce(Refusal) -> Error) -> Result<&(Arc<Session>, Variables)> {
        self.loaded.get_or_try_init(|| {
            let Device { memory, kernel_settings, .. } = &*self.device;
            let mut variables = Variables(self.device.clone(), Vec::new());
            for variable in &self.program.variables {
                variables.1.push(memory.allocate(
                    MemoryKind::Device,
                    Bytes(variable.size),
                    false,
                )?);
            }
            let addresses = variables.1.iter().map(|variable| variable.base.0).collect();
            let session = Session::start(kernel_settings, &self.program, addresses, memory);
            Ok((Arc::new(session.map_err(refuse)?), variables))
        })
    }
}

impl OwnKernel {
    pub fn static_shared_memory(&self) -> Bytes {
        Bytes(self.build.program.kernels[self.index].static_shared_memory)
    }

    /// The runner that has this kernel loaded.
    pub fn session(&self) -> Result<&Arc<Session>> {
        let refuse = |refusal| cannot_run(&names::readable(&self.name), refusal);
        match &self.build.program.kernels[self.index].refusal {
            Some(refusal) => Err(refuse(refusal.clone())),
            None => Ok(&self.build.load(refuse)?.0),
        }
    }
}
