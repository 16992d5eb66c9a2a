//! Each `Gpu`'s memory: its budgets, and the blocks that it keeps for reuse.
//!
//! A *block* is what one allocation gets: a whole driver allocation, or part of a pinned one that
//! is carved up, a *slab*. Memory that is not a block, such as an array, still gets its [`Charge`]
//! on a budget here. A request tries these in turn:
//!
//! | Module | Has |
//! |---|---|
//! | [`lane_cache`] | Blocks of the request's own size class, with no lock that threads share |
//! | [`store`] | All other [`idle`] memory, as far as [`sizing`] allows, and what is [`in_flight`] |
//! | [`growth`] | The driver, within the budgets. [`shortage`] says why there is no room, and [`spare`] how much there is |
//!
//! This layer uses `time`, `backend` and `base`. It knows nothing of who holds a block.

mod block;
pub(crate) mod block_map;
mod budget;
mod classes;
mod growth;
mod holes;
mod idle;
mod in_flight;
mod lane_cache;
mod reuse;
mod shortage;
mod sizing;
mod spare;
mod staging;
mod store;
mod usage;

use std::sync::Arc;

pub(crate) use self::block::{PooledBlock, Returned};
pub use self::budget::BudgetSettings;
use self::budget::Budgets;
pub(crate) use self::budget::{Budget, Charge, ChargeState};
pub(crate) use self::classes::rounded;
use self::lane_cache::LaneCache;
pub use self::shortage::HeldBy;
pub(crate) use self::shortage::NoRoom;
use self::shortage::Taken;
use self::sizing::Sizing;
pub(crate) use self::staging::{Slot, Staging, StagingRequest};
use self::store::Store;
pub use self::usage::{Stats, Usage};
use crate::backend::MemoryKind;
use crate::base::sync::Mutex;
use crate::base::sync::atomic::AtomicU64;
use crate::base::{Bytes, LANES, Padded, Result, lanes};
use crate::time::{Card, Point, Points, Query};

/// One `Gpu`'s budgets and idle blocks.
pub(crate) struct Pool {
    card: Arc<Card>,
    budgets: Arc<Budgets>,
    /// False if each allocation is to have just its size from the driver, and to go back there.
    reuses: bool,
    /// What was pinned at the open, and stays so.
    reserve: Bytes,
    /// Locked before a lane, so that no block is out of sight on its way from there.
    store: Mutex<Store>,
    lanes: Vec<Padded<Mutex<LaneCache>>>,
    /// The pageable memory that holds queued uploads.
    spilled: Arc<AtomicU64>,
}

impl Pool {
    pub fn new(card: &Arc<Card>, settings: BudgetSettings) -> Result<Self> {
        let free = card.call(|backend| backend.free_device_memory())?;
        let budgets = Budgets::new(card, settings, free);
        let reserve = settings.pinned_reserve.filter(|_| !settings.unpooled).unwrap_or_default();
        let sizing = Sizing::new(settings, &budgets, reserve, free);
        let pool = Self {
            card: Arc::clone(card),
            budgets,
            reuses: !settings.unpooled,
            reserve,
            store: Mutex::new(Store::new(card, sizing)),
            lanes: (0..LANES).map(|_| Padded::default()).collect(),
            spilled: Arc::default(),
        };
        pool.pin_reserve()?;
        Ok(pool)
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
        let mut cache = self.lanes[lane].lock();
        let block = match cache.take(kind, size) {
            Some(block) => block,
            None => {
                drop(cache);
                let block = self.find_or_allocate(lane, kind, size, retry_when_full)?;
                cache = self.lanes[lane].lock();
                block
            }
        };
        cache.count_allocation(Budget::of(kind), size);
        Ok(block)
    }

    /// A device block that `stream` was the last to use, with its unfinished work, all of which
    /// `is_ordered` before what the stream gets next.
    pub fn take_in_stream_order(
        &self,
        lane: usize,
        stream: u64,
        size: Bytes,
        is_ordered: impl Fn(&Point) -> bool,
    ) -> Option<(Box<PooledBlock>, Points)> {
        let taken = self.store.lock().take_in_flight(stream, size, is_ordered)?;
        self.count_allocation(lane, Budget::Device, size);
        Some(taken)
    }

    /// Takes back a block that `lane` handed out.
    pub fn give_back(&self, lane: usize, mut returned: Returned, size: Bytes) {
        let mut cache = self.lanes[lane].lock();
        cache.count_release(Budget::of(returned.block.kind), size);
        if returned.work.is_empty() && cache.has_room_for(&returned.block) {
            returned.hold_back();
            cache.put(returned.block);
        } else {
            drop(cache);
            self.store.lock().give_back(returned);
        }
    }

    /// Like [`take`](Self::take), for unibuf's own use, which is no allocation of the user's.
    pub fn take_uncounted(&self, kind: MemoryKind, size: Bytes) -> Taken<Box<PooledBlock>> {
        self.find_or_allocate(lanes::current(), kind, size, false)
    }

    /// Like [`give_back`](Self::give_back), for a block that was never counted.
    pub fn give_back_uncounted(&self, block: Box<PooledBlock>, work: Points) {
        self.store.lock().give_back(Returned { work, ..block.into() });
    }

    /// Starts to free every idle block.
    pub fn trim(&self) {
        self.evict(&Budget::ALL, 0, u64::MAX);
    }

    /// Counts one more second, and starts to free what has been idle for long.
    pub fn age(&self) {
        // A program that is at work finds its finished blocks by itself.
        if self.store.lock().in_flight.has_waited_since_last_asked() {
            self.sweep(usize::MAX, Query::NonBlocking);
        }
        let mut store = self.store.lock();
        self.empty_lanes(&mut store);
        store.age();
    }

    /// Frees every block, now or as it comes back.
    pub fn close(&self) {
        self.lanes.iter().for_each(|cache| cache.lock().closed = true);
        self.trim();
        self.store.lock().close();
    }
}
