//! Makes room on the card for an operation's device copies. It plans for all of them at once, so
//! a refusal comes before anything is evicted.

use std::fmt::Display;

use super::plan::{Need, Plan, may_come_free};
use super::refusal::no_room_for;
use super::victims::Candidate;
use crate::backend::MemoryKind;
use crate::base::sync::MutexGuard;
use crate::base::sync::atomic::Ordering::Relaxed;
use crate::base::{Bytes, ErrorKind, Result};
use crate::ledger::{ENTRIES, EntryHandle, Gpu, Obstacle, Outcome};
use crate::pool::{Budget, HeldBy, NoRoom};
use crate::time::{Points, Wait, may_stall};

/// Victims are chosen among this many device copies, if those are enough.
pub(super) const SAMPLE: usize = 128;

/// While they can, device copies leave this much of the card, or a sixteenth, to kernels' stacks,
/// cuBLAS and other libraries, none of which can evict.
const MOST_LEFT_FREE: u64 = 1 << 30;

/// The right to give and take device copies.
pub(in crate::ledger) struct Room<'a> {
    pub(super) gpu: &'a Gpu,
    next_to_sample: MutexGuard<'a, u64>,
}

pub(super) fn is_shortage(no_room: &NoRoom) -> bool {
    match no_room {
        NoRoom::Refused(error) => error.kind() == ErrorKind::OutOfMemory,
        NoRoom::BudgetSpent(held_by) => *held_by == HeldBy::OpenMemory,
        NoRoom::UntilFreed(_) => false,
    }
}

impl Gpu {
    pub(in crate::ledger) fn take_room(&self) -> Room<'_> {
        Room { gpu: self, next_to_sample: self.mirrors.room.lock() }
    }

    /// Whether a pause or a semaphore may keep closed device memory from coming back.
    pub(super) fn is_closed_memory_held(&self) -> bool {
        may_stall(&self.pool.work_on_closed(Budget::Device))
    }
}

impl Room<'_> {
    /// Gives each of these mirrored allocations a device copy. They are in order, and each is there once.
    pub fn place(&mut self, operands: &[EntryHandle], call: &dyn Display) -> Outcome<()> {
        let (needs, _) = self.needs_of(operands, false);
        if !needs.is_empty() && !self.place_in_idle_blocks(&needs) {
            let plan = self.plan(operands, Bytes(0), call, 0)?;
            self.carry_out(plan, operands, call)?;
        }
        Ok(())
    }

    /// Refuses what [`place`](Self::place) would refuse once `tables` more bytes were taken. It changes nothing.
    pub fn check(
        &mut self,
        operands: &[EntryHandle],
        tables: Bytes,
        call: &dyn Display,
    ) -> Result<()> {
        match self.plan(operands, tables, call, 0) {
            Err(Obstacle::Refused(error)) => Err(error),
            _ => Ok(()),
        }
    }

    fn place_in_idle_blocks(&self, needs: &[Need]) -> bool {
        let (pool, mut blocks) = (&self.gpu.pool, Vec::new());
        let idle = needs.iter().map_while(|need| pool.take_idle(MemoryKind::Device, need.1));
        blocks.extend(idle);
        let are_enough = blocks.len() == needs.len();
        for (block, (memory, _)) in blocks.into_iter().zip(needs) {
            match are_enough {
                true => self.install(*memory, (block, Points::default())),
                false => pool.give_back_uncounted(block, Points::default()),
            }
        }
        self.gpu.mirrors.misses.fetch_add(are_enough.into(), Relaxed);
        are_enough
    }

    /// The operands that lack a device copy. In a tight spot, so do those whose copy is larger than
    /// they are, which are returned too.
    fn needs_of(&self, operands: &[EntryHandle], is_tight: bool) -> (Vec<Need>, Vec<Candidate>) {
        let (mut needs, mut oversized) = (Vec::new(), Vec::new());
        for entry in operands.iter().filter_map(|&memory| ENTRIES.lock(memory)) {
            let has_copy = entry.mirror().is_some_and(|mirror| mirror.copy.is_some());
            let copy = (is_tight && has_copy).then(|| Candidate::of(&entry, 0)).flatten();
            let wasteful = copy.filter(|it| it.capacity > entry.size && it.keeper.is_none());
            if !has_copy || wasteful.is_some() {
                needs.push((entry.handle(), entry.size));
            }
            oversized.extend(wasteful);
        }
        (needs, oversized)
    }

    /// Up to `most` device copies, other than the operands'.
    pub(super) fn survey(
        &mut self,
        operands: &[EntryHandle],
        most: usize,
    ) -> Outcome<Vec<Candidate>> {
        let mirrors = &self.gpu.mirrors;
        let (resident, from) =
            (mirrors.resident.lock(), EntryHandle::from_bits(*self.next_to_sample));
        let round = resident.range(from..).chain(resident.range(..from)).copied();
        let handles: Vec<_> =
            round.filter(|it| operands.binary_search(it).is_err()).take(most).collect();
        drop(resident);
        *self.next_to_sample = handles.last().unwrap_or(&from).bits();
        let now = mirrors.misses.load(Relaxed);
        // One that is gone is on its way to the pool.
        let look = |memory| Candidate::of(&ENTRIES.lock(memory)?, now);
        handles.into_iter().map(|memory| look(memory).ok_or(Obstacle::Busy)).collect()
    }

    /// Chooses victims, which come to `at_least` bytes even if the budget seems to need none.
    fn plan(
        &mut self,
        operands: &[EntryHandle],
        tables: Bytes,
        call: &dyn Display,
        at_least: u64,
    ) -> Outcome<Plan> {
        let gpu = self.gpu;
        let left_free = MOST_LEFT_FREE.min(gpu.card.capabilities().total_memory.0 / 16);
        let mut candidates = Vec::new();
        for (is_tight, most) in
            [(false, 0), (false, SAMPLE), (false, usize::MAX), (true, usize::MAX)]
        {
            candidates = self.survey(operands, most)?;
            let (needs, oversized) = self.needs_of(operands, is_tight);
            let victims = oversized.iter().map(|it| it.memory).collect();
            let mut plan = Plan { is_tight, needs, victims };
            let needed = plan.needs.iter().map(|need| plan.size_for(need.1).0).sum::<u64>();
            let spare = gpu.pool.spare(Budget::Device, if is_tight { 0 } else { left_free })?;
            let own = oversized.iter().map(|it| it.capacity.0).sum::<u64>();
            let is_coming = spare.after_work > 0 && (is_tight || !gpu.is_closed_memory_held());
            let room = spare.now + own + if is_coming { spare.after_work } else { 0 };
            let short = (needed + tables.0).saturating_sub(room).max(at_least);
            if plan.choose(&candidates, short) {
                return Ok(plan);
            }
            if is_tight && may_come_free(&candidates) >= short {
                return Err(Obstacle::Busy);
            }
        }
        Err(no_room_for(gpu, call, operands, tables, &candidates).into())
    }

    fn carry_out(
        &mut self,
        plan: Plan,
        operands: &[EntryHandle],
        call: &dyn Display,
    ) -> Outcome<()> {
        let (gpu, mut needs) = (self.gpu, plan.needs.clone());
        gpu.mirrors.misses.fetch_add(1, Relaxed);
        let mut vacated = Vec::new();
        let evicted = self.evict(&plan.victims, call, &mut |it| vacated.push(it));
        for (block, work) in vacated {
            match plan.taker(&needs, block.capacity()).filter(|_| evicted.is_ok()) {
                Some(at) => self.install(needs.swap_remove(at).0, (block, work)),
                None => gpu.pool.give_back_uncounted(block, work),
            }
        }
        evicted?;
        for (memory, size) in needs {
            match gpu.pool.take_for_device_copy(size, plan.is_tight) {
                Ok(block) => self.install(memory, (block, Points::default())),
                Err(NoRoom::BudgetSpent(HeldBy::Work)) => return self.await_closed_memory(),
                Err(no_room) if is_shortage(&no_room) => {
                    if gpu.pool.spare(Budget::Device, 0)?.after_work > 0 {
                        return self.await_closed_memory();
                    }
                    // The driver has less than it said, or another thread has just taken some.
                    let plan = self.plan(operands, Bytes(0), call, 1)?;
                    return self.carry_out(plan, operands, call);
                }
                Err(no_room) => return Err(no_room.into()),
            }
        }
        Ok(())
    }

    pub(super) fn await_closed_memory<T>(&self) -> Outcome<T> {
        let next = self.gpu.pool.next_work_on_closed(Budget::Device);
        if next.is_empty() {
            Err(Obstacle::Busy)
        } else {
            Wait::for_any(&self.gpu.card, next).first()
        }
    }
}
