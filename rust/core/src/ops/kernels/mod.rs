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
use crate::ledger::{
    self, Call, Effect, Job, Operand, Outcome, Region, Stream, StreamHandle, Ticket,
};
use crate::rules::Intent;

impl StreamHandle {
    /// Launches a kernel. With no blocks, it only makes the checks.
    pub fn launch(
        self,
        name: KernelName,
        shape: ShapeRequest,
        given: impl ExactSizeIterator<Item = Result<KernelArgument>>,
        ticket: Ticket,
    ) -> Outcome<()> {
        let stream = self.stream()?;
        let ((call, kernel, module), card) = (name.find_for(&stream)?, &stream.gpu.card);
        let mut operands = Vec::with_capacity(given.len() + 1);
        operands.push(module);
        // This may teach the backend the parameters. Its refusal waits for those that any backend makes.
        let runnable = card.call(|_| kernel.require_runnable());
        let shape = shape.check(&call, &*kernel, card.capabilities().launch)?;
        let parameters = kernel.parameters();
        if let Some(parameters) = parameters {
            arguments::check_count(&call, parameters, given.len())?;
        }
        // Each is written in its place. A push would copy it there, and stall on that.
        let mut arguments: Vec<_> =
            (0..given.len()).map(|_| Argument::Scalar { bytes: [0; 8], size: 0 }).collect();
        let mut has_tables = false;
        for (index, (argument, place)) in given.zip(&mut arguments).enumerate() {
            let argument = argument?;
            if let Some(parameters) = parameters {
                arguments::check(&call, card, parameters, index, &argument)?;
            }
            match argument {
                KernelArgument::Number(kind, bits) => {
                    *place = Argument::Scalar { bytes: bits.to_le_bytes(), size: kind.size() };
                }
                KernelArgument::Struct(bytes) => *place = Argument::Struct(bytes),
                KernelArgument::Binding(binding) => {
                    *place = binding.bind(&stream, &call, &mut operands)?
                }
                KernelArgument::Region(region, intent) => {
                    let Row { at, size, writes } =
                        row(&stream, &call, &mut operands, region, intent)?;
                    if let Some(parameters) = parameters {
                        arguments::check_alignment(&call, index, &parameters[index], region, at)?;
                    }
                    *place = Argument::Region { at, size, writes };
                }
                KernelArgument::Table(uses) => {
                    has_tables |= !uses.is_empty();
                    let rows = uses
                        .into_iter()
                        .map(|(region, intent)| row(&stream, &call, &mut operands, region, intent));
                    *place = Argument::Table {
                        at: DeviceAddress(0),
                        rows: rows.collect::<Result<_>>()?,
                    };
                }
            }
        }
        runnable?;
        let launch = Launch { kernel, shape, arguments };
        if shape.grid.contains(&0) {
            return Ok(stream.skip(&call, &operands)?);
        }
        let mut steps = ledger::spoiling(&stream, &operands);
        if has_tables {
            return tables::launch(&stream, call, operands, steps, launch, ticket);
        }
        let effect = if steps.is_empty() {
            Effect::Run(Work::Launch(launch))
        } else {
            steps.push(Work::Launch(launch));
            Effect::RunAll(steps)
        };
        stream.run(Job { call, operands, effect }, ticket)
    }
}

/// Makes a region one of the launch's operands, and finds its address.
#[inline(always)]
fn row(
    stream: &Stream,
    call: &Call,
    operands: &mut Vec<Operand>,
    region: Region,
    intent: Intent,
) -> Result<Row> {
    operands.push(region.meant_to(intent));
    Ok(Row { at: region.resolve(stream, call)?, size: region.size, writes: intent != Intent::Read })
}
