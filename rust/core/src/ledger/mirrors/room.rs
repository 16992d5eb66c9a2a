//! Makes room on the card, for an operation's device copies or for any other allocation. It plans
//! for all that is needed at once, so a refusal comes before anything is evicted.

use std::fmt::Display;

use super::victims::{Candidate, Keeper};
use crate::backend::MemoryKind;
use crate::base::sync::MutexGuard;
use crate::base::sync::atomic::Ordering::Relaxed;
use crate::base::{Bytes, Error, ErrorKind, Result, error};
use crate::ledger::{ENTRIES, EntryHandle, Gpu, Obstacle, Outcome};
use crate::pool::{Budget, HeldBy, NoRoom, rounded};
use crate::time::{Points, Wait, may_stall};

/// Victims are chosen among this many device copies, if those are enough.
const SAMPLE: usize = 128;

/// While they can, device copies leave this much of the card, or a sixteenth, to kernels' stacks,
/// cuBLAS and other libraries, none of which can evict.
const MOST_LEFT_FREE: u64 = 1 << 30;

/// The right to give and take device copies.
pub(in crate::ledger) struct Room<'a> {
    pub(super) gpu: &'a Gpu,
    next_to_sample: MutexGuard<'a, u64>,
}

/// An allocation that is to have a device copy, and its size.
type Need = (EntryHandle, Bytes);

#[derive(Default)]
struct Plan {
    /// Whether there is room only for blocks of just the sizes needed.
    is_tight: bool,
    needs: Vec<Need>,
    victims: Vec<EntryHandle>,
}

impl Plan {
    fn size_for(&self, size: Bytes) -> Bytes {
        if self.is_tight { size } else { rounded(size) }
    }

    /// Which of `needs` can take a block as it is.
    fn taker(&self, needs: &[Need], capacity: Bytes) -> Option<usize> {
        needs.iter().position(|&(_, size)| (size..=self.size_for(size)).contains(&capacity))
    }

    /// Adds the victims that make up for `short` bytes, and returns whether there are enough.
    fn choose(&mut self, mut candidates: Vec<&Candidate>, mut short: u64) -> bool {
        candidates.sort_by_cached_key(|it| it.rank(self.taker(&self.needs, it.capacity).is_some()));
        let (mut unmatched, mut held) = (self.needs.clone(), Vec::new());
        let mut ranked = candidates.into_iter();
        // The new owner would wait for whatever holds up the victim's work, so those come last.
        while short > 0 {
            let victim = match ranked.next() {
                Some(victim) if may_stall(&victim.work) => {
                    held.insert(0, victim);
                    continue;
                }
                next => next.or_else(|| held.pop()),
            };
            let Some(victim) = victim else { return false };
            let taker = self.taker(&unmatched, victim.capacity).map(|at| unmatched.swap_remove(at));
            short = short.saturating_sub(taker.map_or(victim.capacity, |it| self.size_for(it.1)).0);
            self.victims.push(victim.memory);
        }
        true
    }
}

fn is_shortage(no_room: &NoRoom) -> bool {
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

    /// The answer to a request for `size` of a budget that the pool has not met. If evictions can
    /// make room, this makes them, and has the caller wait for their work and then ask again.
    #[cold]
    pub(crate) fn evict_for(&self, budget: Budget, size: Bytes, no_room: NoRoom) -> Obstacle {
        if budget == Budget::Pinned
            || !is_shortage(&no_room)
            || self.mirrors.resident.lock().is_empty()
        {
            return no_room.into();
        }
        let mut room = self.take_room();
        let is_last_try = matches!(no_room, NoRoom::Refused(_));
        match (room.evict_for_allocation(budget, size, is_last_try), no_room) {
            (Err(obstacle), _) => obstacle,
            (Ok(kept), NoRoom::Refused(error)) => error!(OutOfMemory, "{error}{kept}").into(),
            (Ok(_), no_room) => no_room.into(),
        }
    }
}

impl Room<'_> {
    /// Gives each of these mirrored allocations a device copy. They are in order, and each is there once.
    pub fn place(&mut self, operands: &[EntryHandle], call: &dyn Display) -> Outcome<()> {
        let (needs, _) = self.needs_of(operands, false);
        if !needs.is_empty() && !self.place_in_idle_blocks(&needs) {
            let plan = self.plan(operands, call, 0)?;
            self.carry_out(plan, operands, call)?;
        }
        Ok(())
    }

    /// Refuses what [`place`](Self::place) would refuse, and changes nothing.
    pub fn check(&mut self, operands: &[EntryHandle], call: &dyn Display) -> Result<()> {
        match self.plan(operands, call, 0) {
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
    fn survey(&mut self, operands: &[EntryHandle], most: usize) -> Outcome<Vec<Candidate>> {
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
            let short = needed.saturating_sub(spare.now + spare.after_work + own).max(at_least);
            if plan.choose(candidates.iter().filter(|it| it.keeper.is_none()).collect(), short) {
                return Ok(plan);
            }
            if is_tight && may_come_free(&candidates) >= short {
                return Err(Obstacle::Busy);
            }
        }
        Err(self.refusal(operands, &candidates, call).into())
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
        let evicted =
            plan.victims.iter().try_for_each(|&it| self.evict(it, call).map(|it| vacated.push(it)));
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
                    let plan = self.plan(operands, call, 1)?;
                    return self.carry_out(plan, operands, call);
                }
                Err(no_room) => return Err(no_room.into()),
            }
        }
        Ok(())
    }

    fn await_closed_memory(&self) -> Outcome<()> {
        let next = self.gpu.pool.next_work_on_closed(Budget::Device);
        if next.is_empty() {
            Err(Obstacle::Busy)
        } else {
            Wait::for_any(&self.gpu.card, next).first()
        }
    }

    /// Stops the caller if there is room to make. Otherwise it says what keeps device copies.
    fn evict_for_allocation(
        &mut self,
        budget: Budget,
        size: Bytes,
        is_last_try: bool,
    ) -> Outcome<String> {
        let (gpu, mut candidates) = (self.gpu, Vec::new());
        for most in [SAMPLE, usize::MAX] {
            candidates = self.survey(&[], most)?;
            let spare = gpu.pool.spare(budget, 0)?;
            let short =
                size.0.saturating_sub(spare.now + if is_last_try { 0 } else { spare.after_work });
            // Only the card's room can be made for managed memory, and not its budget's.
            if size.0 > spare.most || (short == 0 && budget == Budget::Managed) {
                break;
            }
            let mut plan = Plan::default();
            if plan
                .choose(candidates.iter().filter(|it| it.keeper.is_none()).collect(), short.max(1))
            {
                let mut work = gpu.pool.work_on_closed(Budget::Device);
                for victim in plan.victims {
                    let (block, its_work) =
                        self.evict(victim, &format_args!("an allocation of {size}"))?;
                    work.add_all(&its_work);
                    gpu.pool.give_back_uncounted(block, its_work);
                }
                return Wait::for_work(&gpu.card, work).first();
            }
            if most == usize::MAX && may_come_free(&candidates) >= short.max(1) {
                return Err(Obstacle::Busy);
            }
        }
        Ok(name_keepers(&candidates))
    }

    #[cold]
    fn refusal(&self, operands: &[EntryHandle], others: &[Candidate], call: &dyn Display) -> Error {
        let sized = operands.iter().filter_map(|&it| Some((ENTRIES.lock(it)?.size, it)));
        let mut sized: Vec<_> = sized.collect();
        let total = Bytes(sized.iter().map(|(size, _)| size.0).sum());
        sized.sort_unstable_by(|a, b| b.cmp(a));
        let usage = self.gpu.pool.usage(Budget::Device);
        let card = match self.gpu.card.call(|backend| backend.free_device_memory()) {
            Ok(free) if free.0 < usage.budget.saturating_sub(usage.reserved) => {
                format!(" The card has only {free} free.")
            }
            _ => String::new(),
        };
        error!(
            OutOfMemory,
            "{call} needs {total} on the card at once, for the whole of {}: the device budget is {}, \
             of which {} other open allocation(s) hold {}.{}{card} Split the memory into smaller \
             allocations, close what holds the budget, or raise Gpu.builder().deviceBudget.",
            list(sized.iter().map(|(_, memory)| memory.subject())),
            Bytes(usage.budget),
            usage.allocations,
            Bytes(usage.requested),
            name_keepers(others)
        )
    }
}

/// The bytes that can be evicted, now or in a moment.
fn may_come_free(candidates: &[Candidate]) -> u64 {
    let is_lasting = |it: &&Candidate| matches!(it.keeper, Some(Keeper::Graph | Keeper::Loan));
    candidates.iter().filter(|it| !is_lasting(it)).map(|it| it.capacity.0).sum()
}

/// Sentences on the device copies that cannot be evicted, each after a space.
fn name_keepers(candidates: &[Candidate]) -> String {
    let mut text = String::new();
    for (keeper, name) in [(Keeper::Graph, "Graphs"), (Keeper::Loan, "Loans")] {
        let kept = candidates.iter().filter(|it| it.keeper == Some(keeper));
        let total = Bytes(kept.clone().map(|it| it.capacity.0).sum());
        if total.0 > 0 {
            let names = list(kept.map(|it| it.memory.subject()));
            text += &format!(" {name} keep {total} of mirrored memory on the card: {names}.");
        }
    }
    text
}

fn list(mut names: impl Iterator<Item = String>) -> String {
    let first = names.by_ref().take(4).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
