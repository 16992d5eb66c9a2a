//! Modules and launches.

use std::sync::Arc;

use unibuf_core::backend::Backend;
use unibuf_core::freshness::Intent;
use unibuf_core::{
    Bytes, EntryHandle, GpuHandle, KernelArgument, KernelName, NumberType, Outcome, Region, Result,
    ShapeRequest, StreamHandle, Ticket,
};
use unibuf_simulator::SimulatedCard;

use super::simulator::card_of;
use crate::bridge::words::Series;
use crate::bridge::{choices, from_java, natives, to_java};

from_java! {
    /// A launch's grid, block and shared memory, not yet checked.
    struct LaunchShape = ShapeRequest { grid: [i64; 3], block: [i64; 3], shared_memory: i64 }
}

choices! {
    /// The type of a number that a launch is given.
    NumberType = NumberType { Boolean, Byte, Char, Short, Int, Long, Float, Double }
}

from_java! {
    /// One argument of a launch. A binding is a texture or a surface, and a scalar's bits have zeroes
    /// above them.
    enum KernelArgument = KernelArgument {
        Pointer { region: Region, intent: Intent } => KernelArgument::Region(region, intent),
        Table { rows: Vec<(Region, Intent)> } => KernelArgument::Table(rows),
        Binding { entry: EntryHandle } => KernelArgument::Binding(entry),
        Scalar { kind: NumberType, bits: u64 } => KernelArgument::Number(kind, bits),
        Struct { bytes: Box<[u8]> } => KernelArgument::Struct(bytes),
    }
}

struct Variable(Region);

to_java! {
    /// A module's variable.
    struct Variable = Variable, from Variable(Region { memory, size, .. }) => {
        memory: EntryHandle, size: Bytes,
    }
}

struct Launch {
    module: EntryHandle,
    kernel: usize,
    shape: ShapeRequest,
}

from_java! {
    /// A launch of the kernel that has this index in its module.
    struct Launch = Launch {
        module: EntryHandle, kernel: usize, shape: ShapeRequest,
    }
}

natives!(
    fn compile(gpu: GpuHandle, source: String, options: Box<[String]>) -> Result<EntryHandle> {
        // The host's compiler takes some source that a card's does not.
        let judge = |card: Arc<SimulatedCard>| {
            unibuf_cuda::check_source(&source, &options, card.capabilities().compute_capability)
        };
        let warnings = card_of(gpu).map_or(Ok(None), judge)?;
        gpu.compile_judged(&source, &options, warnings)
    }

    fn load_module(gpu: GpuHandle, image: Box<[u8]>, label: Option<String>) -> Result<EntryHandle> {
        gpu.load_module(&image, label)
    }

    /// Returns the kernel's index in its module.
    fn find_kernel(module: EntryHandle, name: String) -> Result<usize> {
        Ok(module.kernel(&name)?.index)
    }

    /// Gives one entry for all names of a variable, which the caller closes with the module.
    fn find_variable(module: EntryHandle, name: String) -> Result<Variable> {
        module.variable(&name).map(Variable)
    }

    fn module_image(module: EntryHandle) -> Result<Box<[u8]>> {
        module.image().map(Into::into)
    }

    /// Returns what the compiler has warned of since the last call, or null.
    fn take_warnings(module: EntryHandle) -> Option<String> {
        module.take_warnings()
    }

    /// Takes a `Layouts.Launch`, a count, and that many of `Layouts.KernelArgument`.
    fn launch(
        stream: StreamHandle,
        launch: Series<Launch, KernelArgument>,
        ticket: Ticket,
    ) -> Outcome<()> {
        launch.read(|Launch { module, kernel, shape }, arguments| {
            stream.launch(KernelName { module, index: kernel }, shape, arguments, ticket)
        })
    }
);
