//! Imported semaphores, which order work with an exporter.

use std::sync::Arc;

use super::aliases;
use super::descriptors::ImportHandle;
use crate::backend::{Semaphore, SemaphoreHandle, SemaphoreSource, SemaphoreStep, Work};
use crate::base::{ErrorKind, Result, refuse};
use crate::ledger::{
    self, Call, ENTRIES, Effect, EntryHandle, GpuHandle, Job, Obstacle, Operand, Outcome, Resource,
    StreamHandle, Ticket,
};
use crate::rules::Access;

#[derive(Clone)]
struct ImportedSemaphore {
    semaphore: Arc<dyn Semaphore>,
    source: SemaphoreSource,
}

impl Resource for ImportedSemaphore {
    fn kind(&self) -> &'static str {
        "semaphore"
    }
}

impl GpuHandle {
    /// Imports a semaphore or a keyed mutex.
    pub fn import_semaphore(
        self,
        given: &ImportHandle,
        source: SemaphoreSource,
    ) -> Result<EntryHandle> {
        let handle = SemaphoreHandle { os: given.check("importSemaphore")?, source };
        let semaphore = self.card()?.call(|backend| backend.sharing().import_semaphore(handle))?;
        self.add_object(ImportedSemaphore { semaphore, source }, None)
    }
}

impl StreamHandle {
    /// Signals a semaphore or waits for it. That counts as writing all of each `guarded` import.
    pub fn use_semaphore(
        self,
        semaphore: EntryHandle,
        signals: bool,
        value: u64,
        guarded: &[EntryHandle],
        ticket: Ticket,
    ) -> Outcome<()> {
        let name = if signals { "queueSignal" } else { "queueWait" };
        let (stream, call) = (self.live(name)?, Call::Method(name));
        // A read, or a signal on one stream would wait for the wait on another that it is to end.
        let mut operands = vec![Operand::object(semaphore, &stream, &call, Access::Read)?];
        let ImportedSemaphore { semaphore, source } = semaphore.object("semaphore")?;
        if source == SemaphoreSource::Binary && value != 0 {
            refuse!(
                Argument,
                "{call} cannot use the value {value}: a binary semaphore has none. Pass 0, or \
                 import it as a timeline semaphore if it is one."
            );
        }
        let (mut shared, mut mappings) = (Vec::with_capacity(guarded.len()), Vec::new());
        for &import in guarded {
            operands.push(Operand::object(import, &stream, &call, Access::Write)?);
            let bytes = import.imported()?.bytes;
            let (open, work_of_closed) = bytes.users();
            aliases::inherit(&mut *import.lock()?, work_of_closed);
            mappings.extend(open);
            shared.push(bytes);
        }
        // The user did not name the mappings, so one that is closed meanwhile is no mistake of theirs.
        for &memory in &mappings {
            let touch = ENTRIES.lock(memory).ok_or(Obstacle::Busy)?.whole();
            operands.push(Operand::new(memory, touch));
        }
        let effect = Effect::Run(Work::Semaphore(SemaphoreStep { semaphore, signals, value }));
        let point = match ledger::submit(&stream, &mut Job { call, operands, effect }, ticket) {
            Err(Obstacle::Refused(error))
                if error.kind() == ErrorKind::State
                    && mappings.iter().any(|&memory| ENTRIES.lock(memory).is_none()) =>
            {
                return Err(Obstacle::Busy);
            }
            submitted => submitted?,
        };
        mappings.sort_unstable();
        shared.into_iter().for_each(|bytes| bytes.order_after(&point, &mappings));
        Ok(())
    }
}
