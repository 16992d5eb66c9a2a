//! Evicts device copies for the sake of other memory: device allocations, arrays and tables.

use super::eviction::Vacated;
use super::plan::{Plan, may_come_free};
use super::refusal::name_keepers;
use super::room::{Room, SAMPLE, is_shortage};
use crate::base::sync::atomic::Ordering::Relaxed;
use crate::base::{Bytes, error};
use crate::ledger::{EntryHandle, Gpu, Obstacle, Outcome};
use crate::pool::{Budget, HeldBy, NoRoom};
use crate::time::{Points, Wait};

impl Gpu {
    /// The answer to a request for `size` of a budget that the pool has not met. If evictions can
    /// make room, this makes them, and has the caller wait for their work and then ask again.
    #[cold]
    pub(crate) fn evict_for(&self, budget: Budget, size: Bytes, no_room: NoRoom) -> Obstacle {
        match self.evict_and_take(budget, size, no_room, false) {
            Ok(_) => unreachable!("only a stream takes a block with work in flight"),
            Err(obstacle) => obstacle,
        }
    }

    /// Like [`evict_for`](Self::evict_for). But one who asks `in_stream_order` gets a victim's block
    /// at once, with its work, if that fits.
    #[cold]
    pub(crate) fn evict_and_take(
        &self,
        budget: Budget,
        size: Bytes,
        no_room: NoRoom,
        in_stream_order: bool,
    ) -> Outcome<Vacated> {
        let is_stuck =
            || matches!(no_room, NoRoom::BudgetSpent(HeldBy::Work)) && self.is_closed_memory_held();
        if budget == Budget::Pinned
            || self.mirrors.misses.load(Relaxed) == 0
            || !(is_shortage(&no_room) || is_stuck())
        {
            return Err(no_room.into());
        }
        let mut room = self.take_room();
        let plan = match (room.plan_allocation(budget, size)?, no_room) {
            (Ok(plan), _) => plan,
            (Err(kept), NoRoom::Refused(error)) => {
                return Err(error!(OutOfMemory, "{error}{kept}").into());
            }
            (Err(_), no_room) => return Err(no_room.into()),
        };
        let (mut taken, mut work) = (None, Points::default());
        let evicted = room.evict(
            &plan.victims,
            &format_args!("an allocation of {size}"),
            &mut |(block, its_work)| {
                if in_stream_order
                    && plan.victims.len() == 1
                    && plan.taker(&plan.needs, block.capacity()).is_some()
                {
                    taken = Some((block, its_work));
                } else {
                    work.add_all(&its_work);
                    self.pool.give_back_uncounted(block, its_work);
                }
            },
        );
        evicted?;
        taken.map_or_else(|| Wait::for_work(&self.card, work).first(), Ok)
    }
}

impl Room<'_> {
    /// Chooses the victims for an allocation, or says what keeps device copies where they are.
    fn plan_allocation(&mut self, budget: Budget, size: Bytes) -> Outcome<Result<Plan, String>> {
        let (gpu, mut candidates) = (self.gpu, Vec::new());
        for most in [SAMPLE, usize::MAX] {
            candidates = self.survey(&[], most)?;
            let spare = gpu.pool.spare(budget, 0)?;
            // Only the card's room can be made for managed memory, and not its budget's.
            if size.0 > spare.most || (size.0 <= spare.now && budget == Budget::Managed) {
                break;
            }
            let short = size.0.saturating_sub(spare.now).max(1);
            let mut plan =
                Plan { needs: vec![(EntryHandle::from_bits(0), size)], ..Plan::default() };
            if plan.choose(&candidates, short) {
                return Ok(Ok(plan));
            }
            let evictable = may_come_free(&candidates);
            if most == usize::MAX && evictable >= short {
                return Err(Obstacle::Busy);
            }
            // The copies are enough only once some closed memory has come back too.
            if most == usize::MAX && evictable > 0 && evictable + spare.after_work >= short {
                return self.await_closed_memory();
            }
        }
        Ok(Err(name_keepers(&candidates)))
    }
}
