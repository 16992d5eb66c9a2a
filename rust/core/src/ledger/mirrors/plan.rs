//! Which device copies are to make room, and for what.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::victims::{Candidate, Keeper};
use crate::base::Bytes;
use crate::ledger::EntryHandle;
use crate::pool::rounded;
use crate::time::may_stall;

/// An allocation that is to have a device copy, and its size.
pub(super) type Need = (EntryHandle, Bytes);

#[derive(Default)]
pub(super) struct Plan {
    /// Whether there is room only for blocks of just the sizes needed.
    pub is_tight: bool,
    pub needs: Vec<Need>,
    pub victims: Vec<EntryHandle>,
}

impl Plan {
    pub fn size_for(&self, size: Bytes) -> Bytes {
        if self.is_tight { size } else { rounded(size) }
    }

    /// Which of `needs` can take a block as it is.
    pub fn taker(&self, needs: &[Need], capacity: Bytes) -> Option<usize> {
        needs.iter().position(|&(_, size)| (size..=self.size_for(size)).contains(&capacity))
    }

    /// Adds the victims that make up for `short` bytes, and returns whether there are enough.
    pub fn choose(&mut self, candidates: &[Candidate], mut short: u64) -> bool {
        let free = candidates.iter().enumerate().filter(|(_, it)| it.keeper.is_none());
        let fits = |it: &Candidate| self.taker(&self.needs, it.capacity).is_some();
        let mut ranked: BinaryHeap<_> =
            free.map(|(at, it)| Reverse((it.rank(fits(it)), at))).collect();
        let (mut unmatched, mut held) = (self.needs.clone(), VecDeque::new());
        // The new owner would wait for whatever holds up the victim's work, so those come last.
        while short > 0 {
            let victim = match ranked.pop().map(|Reverse((_, at))| &candidates[at]) {
                Some(victim) if may_stall(&victim.work) => {
                    held.push_back(victim);
                    continue;
                }
                next => next.or_else(|| held.pop_front()),
            };
            let Some(victim) = victim else { return false };
            let taker = self.taker(&unmatched, victim.capacity).map(|at| unmatched.swap_remove(at));
            short = short.saturating_sub(taker.map_or(victim.capacity, |it| self.size_for(it.1)).0);
            self.victims.push(victim.memory);
        }
        true
    }
}

/// The bytes that can be evicted, now or in a moment.
pub(super) fn may_come_free(candidates: &[Candidate]) -> u64 {
    let is_lasting = |it: &&Candidate| matches!(it.keeper, Some(Keeper::Graph | Keeper::Loan));
    candidates.iter().filter(|it| !is_lasting(it)).map(|it| it.capacity.0).sum()
}
