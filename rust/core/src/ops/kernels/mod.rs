//! Modules, and launches checked against their kernel and the card.

mod arguments;
mod modules;
mod shape;
mod tables;
mod variables;

pub use self::arguments::{KernelArgument, NumberType};
pub use self::modules::KernelName;
pub use self::shape::ShapeRequest;
pub(super) use self::variables::Variable;
use crate::backend::{Argument, Launch, Row, Work};
use crate::base::{DeviceAddress, Result};
use crate::ledger::{Call, Effect, Job, Operand, Outcome, Region, StreamHandle, Ticket};
use crate::rules::Access;

impl StreamHandle {
    /// Launches a kernel. With no blocks, it only makes the checks.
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
        // This may teach the backend the parameters. Its refusal waits for those that any backend makes.
        let runnable = card.call(|_| kernel.require_runnable());
        let shape = shape.check(&call, &*kernel, card.capabilities().launch)?;
        let parameters = kernel.parameters();
        if let Some(parameters) = parameters {
            arguments::check(&call, card, parameters, &given)?;
        }
        let (mut arguments, mut has_tables) = (Vec::with_capacity(given.len()), false);
        for (index, argument) in given.into_iter().enumerate() {
            let mut row = |(region, access): (Region, Access)| {
                operands.push(region.used_to(access));
                let (at, writes) = (region.resolve(&stream, &call)?, access == Access::Write);
                Result::Ok(Row { at, size: region.size, writes })
            };
            arguments.push(match argument {
                KernelArgument::Number(kind, bits) => {
                    Argument::Scalar { bytes: bits.to_le_bytes(), size: kind.size() }
                }
                KernelArgument::Struct(bytes) => Argument::Struct(bytes),
                KernelArgument::Binding(binding) => binding.bind(&stream, &call, &mut operands)?,
                KernelArgument::Region(region, access) => {
                    let Row { at, size, writes } = row((region, access))?;
                    if let Some(parameters) = parameters {
                        arguments::check_alignment(&call, index, &parameters[index], region, at)?;
                    }
                    Argument::Region { at, size, writes }
                }
                KernelArgument::Table(uses) => {
                    has_tables |= !uses.is_empty();
                    let rows = uses.into_iter().map(row).collect::<Result<_>>()?;
                    Argument::Table { at: DeviceAddress(0), rows }
                }
            });
        }
        runnable?;
        let launch = Launch { kernel, shape, arguments };
        if shape.grid.contains(&0) {
            Ok(stream.skip(&call, &operands)?)
        } else if has_tables {
            tables::launch(&stream, call, operands, launch, ticket)
        } else {
            stream.run(Job { call, operands, effect: Effect::Run(Work::Launch(launch)) }, ticket)
        }
    }
}
