//! Modules, and launches checked against their kernel and the card.

use std::sync::Arc;

use crate::backend::{
    Argument, Kernel, Launch, LaunchLimits, LaunchShape, Module, Parameter, Work,
};
use crate::base::sync::Mutex;
use crate::base::{Bytes, Result, error, limits, refuse};
use crate::ledger::{
    Call, Effect, EntryHandle, GpuHandle, Job, Operand, Outcome, Region, Resource, StreamHandle,
    Ticket,
};
use crate::rules::Access;

const AXES: [&str; 3] = ["x", "y", "z"];

type NamedKernel = (Arc<str>, Arc<dyn Kernel>);

/// A module, with the kernels that have been asked for.
struct LoadedModule {
    module: Box<dyn Module>,
    kernels: Mutex<Vec<NamedKernel>>,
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

/// One argument of a launch, as the user gave it.
pub enum KernelArgument {
    /// A region, which the kernel receives as a pointer.
    Region(Region, Access),
    /// A texture or a surface.
    Binding(EntryHandle),
    /// Anything passed by value.
    Value(Argument),
}

/// A launch's dimensions, as the user gave them.
#[derive(Clone, Copy, Debug)]
pub struct ShapeRequest {
    /// Blocks along x, y and z.
    pub grid: [i64; 3],
    /// Threads in a block along x, y and z.
    pub block: [i64; 3],
    /// Bytes of dynamic shared memory.
    pub shared_memory: i64,
}

impl GpuHandle {
    /// Compiles CUDA C for this card, and loads it.
    pub fn compile(self, source: &str, options: &[String]) -> Result<EntryHandle> {
        let module = self.gpu()?.card.call(|backend| backend.compile(source, options))?;
        self.add_module(module, None)
    }

    /// Loads PTX, a CUBIN or a fatbin.
    pub fn load_module(self, image: &[u8], label: Option<String>) -> Result<EntryHandle> {
        label.as_deref().map(limits::check_label).transpose()?;
        let module = self.gpu()?.card.call(|backend| backend.load_module(image))?;
        self.add_module(module, label)
    }

    fn add_module(self, module: Box<dyn Module>, label: Option<String>) -> Result<EntryHandle> {
        let loaded = LoadedModule { module, kernels: Mutex::default() };
        self.add_object(Arc::new(loaded), label)
    }
}

impl EntryHandle {
    /// Finds a kernel in this module.
    pub fn kernel(self, name: &str) -> Result<KernelName> {
        let (module, card) = (self.object::<Arc<LoadedModule>>("module")?, self.card()?);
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

impl StreamHandle {
    /// Launches a kernel.
    pub fn launch(
        self,
        name: KernelName,
        shape: ShapeRequest,
        given: Vec<KernelArgument>,
        ticket: Ticket,
    ) -> Outcome<()> {
        let (stream, (text, kernel)) = (self.stream()?, name.find()?);
        let (call, card) = (Call::Kernel(text), &stream.gpu.card);
        let mut operands = Vec::with_capacity(given.len() + 1);
        operands.push(Operand::object(name.module, &stream, &call, Access::Read)?);
        card.call(|_| kernel.require_runnable())?;
        let shape = shape.check(&call, &*kernel, card.capabilities().launch)?;
        if let Some(parameters) = kernel.parameters() {
            check_arguments(&call, parameters, &given)?;
        }
        let mut arguments = Vec::with_capacity(given.len());
        for argument in given {
            arguments.push(match argument {
                KernelArgument::Value(value) => value,
                KernelArgument::Binding(binding) => binding.bind(&stream, &call, &mut operands)?,
                KernelArgument::Region(region, access) => {
                    operands.push(region.used_to(access));
                    let at = region.resolve(&stream, &call)?;
                    Argument::Region { at, size: region.size, writes: access == Access::Write }
                }
            });
        }
        let effect = Effect::Run(Work::Launch(Launch { kernel, shape, arguments }));
        stream.run(Job { call, operands, effect }, ticket)
    }
}

impl ShapeRequest {
    fn check(self, call: &Call, kernel: &dyn Kernel, limits: LaunchLimits) -> Result<LaunchShape> {
        let within = |what: &str, counts: [i64; 3], most: [u32; 3]| {
            for ((count, most), axis) in counts.into_iter().zip(most).zip(AXES) {
                if !(1..=i64::from(most)).contains(&count) {
                    refuse!(
                        Argument,
                        "{call} cannot run with {count} {what} along {axis}: this card takes 1 to {most}."
                    );
                }
            }
            Result::Ok(counts.map(|count| count as u32))
        };
        let grid = within("blocks", self.grid, limits.grid)?;
        let block = within("threads in a block", self.block, limits.block)?;
        let (threads, most) = (self.block.iter().product::<i64>(), kernel.max_threads_per_block());
        if threads > i64::from(most) {
            refuse!(
                Argument,
                "{call} cannot run with {threads} threads in a block: on this card it takes at most {most}."
            );
        }
        let (asked, Bytes(most)) = (self.shared_memory, kernel.max_shared_memory());
        match u64::try_from(asked) {
            Ok(bytes) if bytes <= most => {
                Ok(LaunchShape { grid, block, shared_memory: Bytes(bytes) })
            }
            _ => refuse!(
                Argument,
                "{call} cannot have {asked} bytes of dynamic shared memory: on this card it takes 0 to {most}."
            ),
        }
    }
}

/// The driver trusts the count and the sizes, and reads past what it is given.
fn check_arguments(call: &Call, sizes: &[Parameter], given: &[KernelArgument]) -> Result<()> {
    let expected =
        || sizes.iter().map(|size| size.size.0.to_string()).collect::<Vec<_>>().join(", ");
    if sizes.len() != given.len() {
        refuse!(
            Argument,
            "{call} takes {} argument(s), of [{}] bytes, but was given {}.",
            sizes.len(),
            expected(),
            given.len()
        );
    }
    for (index, (Parameter { size: Bytes(size), .. }, argument)) in
        sizes.iter().zip(given).enumerate()
    {
        let (what, actual) = match argument {
            KernelArgument::Value(Argument::Scalar { size, .. }) => ("a number", u64::from(*size)),
            KernelArgument::Value(Argument::Struct(bytes)) => ("a struct", bytes.len() as u64),
            KernelArgument::Binding(_) => ("a texture or a surface", 8),
            _ => ("a region's pointer", 8),
        };
        if actual != *size {
            refuse!(
                Argument,
                "{call} takes {size} bytes for argument {index} (counted from 0), but was given {what} \
                 of {actual} bytes. Its parameters have [{}] bytes: an int or a float has 4; a long, a \
                 double or a pointer 8.",
                expected()
            );
        }
    }
    Ok(())
}
