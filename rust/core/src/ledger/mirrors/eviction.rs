//! Gives an allocation its device copy, and takes one away. The caller has the [`Room`].

use std::fmt::Display;

use super::DeviceCopy;
use super::moves::Move;
use super::room::Room;
use super::traffic::MovementKind;
use super::victims::Candidate;
use crate::ledger::{ENTRIES, EntryHandle, Obstacle, Outcome, addresses};
use crate::pool::PooledBlock;
use crate::rules::Place;
use crate::time::Points;

/// A device block, and the work that its next owner must follow.
pub(crate) type Vacated = (Box<PooledBlock>, Points);

impl Room<'_> {
    /// Makes a block the device copy of `memory`, unless that has been closed.
    pub(super) fn install(&self, memory: EntryHandle, (block, inherited): Vacated) {
        let mut entry = ENTRIES.lock(memory);
        let Some(mirror) = entry.as_mut().and_then(|entry| entry.mirror_mut()) else {
            return self.gpu.pool.give_back_uncounted(block, inherited);
        };
        mirror.copy = Some(DeviceCopy { block, inherited, graphs: Default::default() });
        self.gpu.mirrors.resident.lock().insert(memory);
        entry.iter_mut().for_each(|entry| addresses::list_blocks(entry));
    }

    /// Takes the victims' device copies away, and gives each to `reuse`. What only they hold is copied
    /// back first, as that alone can be refused. It answers `Busy` if another thread has just closed
    /// a victim, or given it work or a keeper.
    pub(super) fn evict(
        &self,
        victims: &[EntryHandle],
        need: &dyn Display,
        reuse: &mut dyn FnMut(Vacated),
    ) -> Outcome<()> {
        let cause = &format_args!("an eviction for {need}");
        for &memory in victims {
            let range = ENTRIES.lock(memory).ok_or(Obstacle::Busy)?.whole().range;
            Move { gpu: self.gpu, memory, range, to: Place::Host, cause }.queue_aside()?;
        }
        victims.iter().try_for_each(|&memory| self.vacate(memory, need).map(&mut *reuse))
    }

    fn vacate(&self, memory: EntryHandle, need: &dyn Display) -> Outcome<Vacated> {
        let mut entry = ENTRIES.lock(memory).ok_or(Obstacle::Busy)?;
        let is_free = |it: &Candidate| it.keeper.is_none() && !it.is_dirty();
        let mut work = Candidate::of(&entry, 0).filter(is_free).ok_or(Obstacle::Busy)?.work;
        work.resolve_transfers();
        let (mirrors, range) = (&self.gpu.mirrors, entry.whole().range);
        let label = mirrors.traffic.is_noted().then(|| entry.label());
        let mirror = entry.mirror_mut().ok_or(Obstacle::Busy)?;
        let copy = mirror.copy.take().ok_or(Obstacle::Busy)?;
        mirror.freshness.note_written(Place::Host, range);
        mirrors.resident.lock().remove(&memory);
        mirrors.traffic.add(MovementKind::Eviction, range, label.as_deref(), need);
        Ok((copy.block, work))
    }
}
