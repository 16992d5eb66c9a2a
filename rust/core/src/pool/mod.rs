//! Each `Gpu`'s memory: its budgets, and the blocks that it keeps for reuse.
//!
//! A block is one whole driver allocation. The driver takes about 1.5 ms for a mapped one, and
//! cannot attach part of a managed one, so blocks are reused and never carved up. Memory that is
//! not a block, such as an array, still gets its [`Charge`] on a budget here.
//!
//! This layer uses `time`, `backend` and `base`. It knows nothing of who holds a block.

mod block;
pub(crate) mod block_map;
mod budget;
mod classes;
mod free_list;
mod growth;
mod staging;
mod usage;

use std::sync::Arc;

pub(crate) use self::block::PooledBlock;
pub use self::budget::BudgetSettings;
use self::budget::Budgets;
pub(crate) use self::budget::{Budget, Charge};
use self::free_list::FreeList;
pub(crate) use self::growth::NoRoom;
use self::growth::Taken;
pub(crate) use self::staging::Staging;
pub use self::usage::{Stats, Usage};
use crate::backend::{Backend, MemoryKind};
use crate::base::sync::Mutex;
use crate::base::{Bytes, LANES, Padded, Result, lanes};
use crate::time::{Card, Freeing, Points};

type FreeListLock = Padded<Mutex<FreeList>>;

/// One `Gpu`'s budgets and idle blocks.
pub(crate) struct Pool {
    card: Arc<Card>,
    budgets: Arc<Budgets>,
    /// One for each lane.
    free_lists: Vec<FreeListLock>,
    /// Blocks that were closed while work on them was running, each with its lane.
    retiring: Mutex<Vec<(Points, usize, Returned)>>,
}

/// A block that has come back.
pub(crate) struct Returned {
    pub block: Box<PooledBlock>,
    /// The closed allocation to name to [`Block::hold_back`](crate::backend::Block::hold_back).
    pub owner: Option<String>,
}

impl From<Box<PooledBlock>> for Returned {
    fn from(block: Box<PooledBlock>) -> Self {
        Self { block, owner: None }
    }
}

impl Pool {
    pub fn new(card: &Arc<Card>, settings: BudgetSettings) -> Result<Self> {
        Ok(Self {
            card: Arc::clone(card),
            budgets: Budgets::new(card, settings)?,
            free_lists: (0..LANES).map(|_| Padded::default()).collect(),
            retiring: Mutex::default(),
        })
    }

    /// An idle block, or a new one. If the budget is spent, `retry_when_full` chooses
    /// [`NoRoom::BudgetSpent`] over a refusal.
    pub fn take(
        &self,
        lane: usize,
        kind: MemoryKind,
        size: Bytes,
        retry_when_full: bool,
    ) -> Taken<Box<PooledBlock>> {
        let mut free_list = self.free_lists[lane].lock();
        let block = match free_list.take(kind, size) {
            Some(block) => block,
            None => {
                drop(free_list);
                let block = self.find_or_allocate(kind, size, retry_when_full)?;
                free_list = self.free_lists[lane].lock();
                block
            }
        };
        free_list.count_allocation(Budget::of(kind), size);
        Ok(block)
    }

    /// Takes back a block that `lane` handed out. It is reused only once `work` is done.
    pub fn give_back(&self, lane: usize, returned: Returned, size: Bytes, work: Points) {
        let mut free_list = self.free_lists[lane].lock();
        free_list.count_release(Budget::of(returned.block.kind), size);
        self.put_back(&mut free_list, lane, returned, work);
    }

    /// Like [`take`](Self::take), for unibuf's own use, which is no allocation of the user's.
    pub fn take_uncounted(&self, kind: MemoryKind, size: Bytes) -> Taken<Box<PooledBlock>> {
        let own = self.free_lists[lanes::current()].lock().take(kind, size);
        own.map_or_else(|| self.find_or_allocate(kind, size, false), Ok)
    }

    /// Like [`give_back`](Self::give_back), for a block that was never counted.
    pub fn give_back_uncounted(&self, block: Box<PooledBlock>, work: Points) {
        let lane = lanes::current();
        self.put_back(&mut self.free_lists[lane].lock(), lane, block.into(), work);
    }

    #[inline]
    fn put_back(&self, free_list: &mut FreeList, lane: usize, returned: Returned, work: Points) {
        if work.is_empty() {
            self.cache_or_free(free_list, returned);
        } else if free_list.closed {
            self.free(work, returned.block);
        } else {
            self.retiring.lock().push((work, lane, returned));
        }
    }

    fn cache_or_free(&self, free_list: &mut FreeList, Returned { mut block, owner }: Returned) {
        if let Some(owner) = owner {
            block.hold_back(owner);
        }
        if block.reusable && !free_list.closed {
            free_list.put(block);
        } else {
            self.free(Points::default(), block);
        }
    }

    fn free(&self, after: Points, block: Box<PooledBlock>) {
        self.card.reaper.free(after, Freeing::WhenIdle, block);
    }

    /// Moves the closed blocks whose work is done to their free lists.
    pub fn sweep(&self) {
        let retiring = self.retiring.lock();
        let mut streams = Points::default();
        retiring.iter().flat_map(|(work, ..)| work.clone()).for_each(|point| streams.add(&point));
        let oldest: Vec<_> = retiring.iter().map(|(work, ..)| work.clone()).collect();
        drop(retiring);
        // The driver is asked with no lock held. Mostly one question to each stream settles all.
        if !streams.are_over() {
            oldest.iter().for_each(|work| _ = work.are_over());
        }
        let lost = self.card.check().is_err();
        let is_over = |(work, ..): &mut (Points, _, _)| {
            work.forget_done();
            lost || work.is_empty()
        };
        let over: Vec<_> = self.retiring.lock().extract_if(.., is_over).collect();
        for (_, lane, returned) in over {
            self.cache_or_free(&mut self.free_lists[lane].lock(), returned);
        }
    }

    #[cold]
    fn find_or_allocate(
        &self,
        kind: MemoryKind,
        size: Bytes,
        retry_when_full: bool,
    ) -> Taken<Box<PooledBlock>> {
        if let Some(block) = self.find_idle(kind, size) {
            return Ok(block);
        }
        let sizes = [classes::class_of(size).1, size];
        let allocate = |backend: &dyn Backend, size| backend.allocate(kind, size);
        let (memory, charge) =
            self.allocate_within_budget(Budget::of(kind), &sizes, retry_when_full, allocate)?;
        Ok(PooledBlock::new(memory, kind, charge))
    }

    fn find_idle(&self, kind: MemoryKind, size: Bytes) -> Option<Box<PooledBlock>> {
        self.sweep();
        self.free_lists.iter().find_map(|free_list| free_list.lock().take(kind, size))
    }

    /// Starts to free every idle block.
    pub fn trim(&self) {
        self.sweep();
        self.evict(&Budget::ALL, 0, u64::MAX);
    }

    /// Frees every block, now or as it comes back.
    pub fn close(&self) {
        self.free_lists.iter().for_each(|free_list| free_list.lock().closed = true);
        self.trim();
        for (work, _, returned) in std::mem::take(&mut *self.retiring.lock()) {
            self.free(work, returned.block);
        }
    }
}
