//! Graphs: work recorded once, and guarded at each replay as the union of its uses.

use std::sync::Arc;

use crate::backend::{Graph, Work};
use crate::base::sync::Mutex;
use crate::base::{Result, refuse};
use crate::ledger::{
    Call, Effect, EntryHandle, Job, Operand, Outcome, Recording, Released, Resource, Scratch,
    StreamHandle, Ticket,
};
use crate::rules::Access;
use crate::time::Freeing;

struct Recorded {
    /// Absent if none of its operations has anything to do.
    graph: Option<Arc<dyn Graph>>,
    operands: Vec<Operand>,
    scratch: Mutex<Vec<Scratch>>,
}

impl Resource for Arc<Recorded> {
    fn kind(&self) -> &'static str {
        "graph"
    }

    fn release(self: Box<Self>, entry: Released<'_>) {
        let scratch = std::mem::take(&mut *self.scratch.lock());
        scratch.into_iter().for_each(|mut scratch| scratch.work = entry.work.clone());
        entry.gpu_ref.gpu.card.reaper.dispose(entry.work, Freeing::WhenIdle, self);
    }
}

/// Joins the operands that touch neighbouring bytes of one allocation in the same way.
fn union(mut operands: Vec<Operand>) -> Vec<Operand> {
    operands.sort_unstable_by_key(|operand| {
        (operand.memory, operand.touch.access, operand.touch.range.start)
    });
    operands.dedup_by(|next, kept| {
        let joins = (next.memory, next.touch.access) == (kept.memory, kept.touch.access)
            && next.touch.range.start <= kept.touch.range.end;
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
        let Some(Recording { steps, operands, scratch, operations: 1.. }) = recorded else {
            refuse!(
                State,
                "nothing was recorded: queue work on {} itself, from the thread that calls record().",
                stream.timeline
            );
        };
        let build = || stream.gpu.card.call(|backend| backend.build_graph(&steps)).map(Arc::from);
        let graph = (!steps.is_empty()).then(build).transpose()?;
        let recorded = Recorded { graph, operands: union(operands), scratch: Mutex::new(scratch) };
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
