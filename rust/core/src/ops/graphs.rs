//! Graphs: work recorded once, and guarded at each replay as the union of its uses.

use std::sync::Arc;

use crate::backend::{Graph, Work};
use crate::base::sync::Mutex;
use crate::base::{Result, refuse};
use crate::ledger::{
    Call, Effect, EntryHandle, Job, Operand, Outcome, Pin, Recording, Released, Resource, Scratch,
    StreamHandle, Ticket,
};
use crate::rules::{Access, Touch};
use crate::time::Freeing;

struct Recorded {
    /// Absent if none of its operations has anything to do.
    graph: Option<Arc<dyn Graph>>,
    operands: Vec<Operand>,
    /// What it gives up as soon as it is closed.
    held: Mutex<(Vec<Scratch>, Vec<Pin>)>,
}

impl Resource for Arc<Recorded> {
    fn kind(&self) -> &'static str {
        "graph"
    }

    fn release(self: Box<Self>, entry: Released<'_>) {
        let (scratch, _pins) = std::mem::take(&mut *self.held.lock());
        scratch.into_iter().for_each(|mut scratch| scratch.work = entry.work.clone());
        entry.gpu_ref.gpu.card.reaper.dispose(entry.work, Freeing::WhenIdle, self);
    }
}

impl Recording {
    /// Adds a step's operands, which fetch only what no earlier step overwrites.
    pub(super) fn add_after_overwrites(&mut self, operands: &[Operand]) {
        for &operand in operands {
            let Some(overwritten) =
                self.overwritten.get(&operand.memory).filter(|_| operand.fetches)
            else {
                self.operands.push(operand);
                continue;
            };
            self.operands.push(Operand { fetches: false, ..operand });
            for gap in overwritten.gaps(&operand.touch.range.into()) {
                self.operands.push(Operand::new(
                    operand.memory,
                    Touch { range: gap.into(), ..operand.touch },
                ));
            }
        }
        for operand in operands.iter().filter(|operand| !operand.fetches) {
            self.overwritten.entry(operand.memory).or_default().insert(operand.touch.range.into());
        }
    }
}

/// Joins the operands that touch neighbouring bytes of one allocation in the same way.
fn union(mut operands: Vec<Operand>) -> Vec<Operand> {
    let kind = |operand: &Operand| (operand.memory, operand.touch.access, operand.fetches);
    operands.sort_unstable_by_key(|operand| (kind(operand), operand.touch.range.start));
    operands.dedup_by(|next, kept| {
        let joins = kind(next) == kind(kept) && next.touch.range.start <= kept.touch.range.end;
        if joins {
            kept.touch.range.end = kept.touch.range.end.max(next.touch.range.end);
        }
        joins
    });
    operands
}

impl StreamHandle {
    /// Returns a second handle to this stream, which records what it is given, until
    /// [`finish_recording`](Self::finish_recording) or [`end_recording`](Self::end_recording).
    pub fn begin_recording(self) -> Result<Self> {
        self.live("record")?.recorder()
    }

    /// Builds the graph of what was recorded.
    pub fn finish_recording(self) -> Result<EntryHandle> {
        let stream = self.stream()?;
        let recorded =
            stream.recording.as_ref().map(|recording| std::mem::take(&mut *recording.lock()));
        let Some(Recording { steps, operands, scratch, pins, operations: 1.., .. }) = recorded
        else {
            refuse!(
                State,
                "nothing was recorded: queue work on {} itself, from the thread that calls record().",
                stream.timeline
            );
        };
        let build = || stream.gpu.card.call(|backend| backend.build_graph(&steps)).map(Arc::from);
        let graph = (!steps.is_empty()).then(build).transpose()?;
        let recorded =
            Recorded { graph, operands: union(operands), held: Mutex::new((scratch, pins)) };
        stream.gpu.handle.add_object(Arc::new(recorded), None)
    }

    /// Queues all of a graph as one operation.
    pub fn replay(self, graph: EntryHandle, ticket: Ticket) -> Outcome<()> {
        let (stream, call) = (self.live("replay")?, Call::Method("replay"));
        // CUDA runs one replay of a graph at a time, so each writes the graph itself.
        let itself = Operand::object(graph, &stream, &call, Access::Write)?;
        let recorded = graph.object::<Arc<Recorded>>("graph")?;
        let Some(graph) = &recorded.graph else { return Ok(stream.skip(&call, &[])?) };
        let operands = recorded.operands.iter().copied().chain([itself]).collect();
        let effect = Effect::Run(Work::Graph(Arc::clone(graph)));
        stream.run(Job { call, operands, effect }, ticket)
    }
}
