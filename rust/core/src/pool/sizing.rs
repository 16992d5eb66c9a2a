//! How far a block may be from the size that was asked for.
//!
//! A block that serves other sizes saves calls to the driver, but what its owner does not use can
//! not be given back. So that is bounded, and under a budget that the user has set there is none,
//! unless they chose a reserve.
//!
//! Only pinned memory is carved. The driver cannot attach part of a managed allocation, and for an
//! address inside a device allocation `cuIpcGetMemHandle` exports that allocation's first byte.

use super::block::PooledBlock;
use super::budget::{Budget, BudgetSettings, Budgets};
use super::classes::rounded;
use super::idle::Reach;
use crate::backend::MemoryKind;
use crate::base::Bytes;

/// Smaller requests keep to their size class. The driver carves those itself, and quickly, and a
/// few long-lived ones would keep large slabs from ever going back.
const LARGE: Bytes = Bytes(64 << 10);

/// A block becomes a slab for a request that is at most this many times smaller.
const CARVED_RATIO: u64 = 64;

/// A block goes whole to a request that is at most this many times smaller.
const WHOLE_RATIO: u64 = 16;

/// Slabs take at most the default pinned budget divided by this.
const SLAB_SHARE: u64 = 8;

/// Slack is at most a default budget divided by this.
const SLACK_SHARE: u64 = 32;

/// The most that is added to a request for the sake of later ones.
const MOST_ADDED: u64 = 128 << 20;

/// When the pool grows, it keeps idle blocks of twice the most that has been in use, or this much.
const ALWAYS_KEPT: u64 = 64 << 20;

pub(super) struct Sizing {
    has_reserve: bool,
    most_in_slabs: u64,
    budgets: [BudgetSizing; 3],
}

#[derive(Clone, Copy, Default)]
struct BudgetSizing {
    /// What the blocks that are handed out have beyond the size classes of their requests.
    slack: u64,
    /// Zero if the user has set the budget.
    most_slack: u64,
    largest_request: Bytes,
    most_in_use: u64,
    /// Whether a large block has come back since the pool last grew. If so, and the pool must grow
    /// all the same, then sizes vary.
    has_turnover: bool,
}

fn slack_of(block: &PooledBlock) -> u64 {
    block.capacity().0.saturating_sub(block.class.size().0)
}

impl Sizing {
    pub fn new(settings: BudgetSettings, budgets: &Budgets, reserve: Bytes, free: Bytes) -> Self {
        let pinned = budgets.account(Budget::Pinned).limit;
        let share = |set: Option<Bytes>, of: u64, share| if set.is_some() { 0 } else { of / share };
        let rooms =
            [(settings.pinned, pinned), (settings.managed, free.0), (settings.device, free.0)];
        let has_reserve = reserve.0 > 0;
        Self {
            has_reserve,
            most_in_slabs: if has_reserve {
                pinned
            } else {
                share(settings.pinned, pinned, SLAB_SHARE)
            },
            budgets: rooms.map(|(set, room)| BudgetSizing {
                most_slack: share(set, room, SLACK_SHARE),
                ..BudgetSizing::default()
            }),
        }
    }

    pub fn may_carve(&self) -> bool {
        self.most_in_slabs > 0
    }

    /// What a request may take, while slabs come to `slab_bytes`.
    pub fn reach(&self, kind: MemoryKind, size: Bytes, slab_bytes: u64) -> Reach {
        let (Bytes(class), budget) = (rounded(size), Budget::of(kind));
        if size < LARGE {
            return Reach { holes: self.has_reserve, to_carve: Bytes(0), whole: Bytes(class) };
        }
        let BudgetSizing { slack, most_slack, .. } = self.budgets[budget as usize];
        let holes = budget == Budget::Pinned;
        let slab_room = if holes { self.most_in_slabs.saturating_sub(slab_bytes) } else { 0 };
        let with_slack = class.saturating_add(most_slack.saturating_sub(slack));
        Reach {
            holes,
            to_carve: Bytes(class.saturating_mul(CARVED_RATIO).min(slab_room)),
            whole: Bytes(class.saturating_mul(WHOLE_RATIO).min(with_slack)),
        }
    }

    /// What to ask the driver for so that later, larger requests are served too, if sizes vary.
    pub fn generous_size(&mut self, kind: MemoryKind, size: Bytes, reach: Reach) -> Option<Bytes> {
        let (budget, class) = (&mut self.budgets[Budget::of(kind) as usize], rounded(size));
        if size < LARGE || !std::mem::take(&mut budget.has_turnover) || size.0 > 1 << 60 {
            return None;
        }
        let power = size.0.next_power_of_two();
        let slab = budget.largest_request.max(size).0.next_power_of_two().min(2 * power);
        let whole = rounded(Bytes(size.0 + size.0 / 2)).0.min(power);
        let fitting = [(slab, reach.to_carve), (whole, reach.whole)].map(|(size, most)| {
            Some(Bytes(size.min(class.0 + MOST_ADDED))).filter(|it| *it <= most)
        });
        fitting.into_iter().flatten().next().filter(|generous| *generous > class)
    }

    /// How much may stay idle in whole blocks, now that the pool has grown to have `in_use`.
    pub fn most_idle(&mut self, budget: Budget, in_use: u64) -> u64 {
        let budget = &mut self.budgets[budget as usize];
        budget.most_in_use = budget.most_in_use.max(in_use);
        // Where size classes must serve alone, each needs its blocks, and the budget is the bound.
        if budget.most_slack == 0 { u64::MAX } else { (2 * budget.most_in_use).max(ALWAYS_KEPT) }
    }

    pub fn note_taken(&mut self, block: &PooledBlock) {
        let budget = &mut self.budgets[Budget::of(block.kind) as usize];
        budget.slack += slack_of(block);
        budget.largest_request = budget.largest_request.max(block.class.size());
    }

    pub fn note_returned(&mut self, block: &PooledBlock) {
        let budget = &mut self.budgets[Budget::of(block.kind) as usize];
        budget.slack -= slack_of(block);
        budget.has_turnover |= block.capacity() >= LARGE;
    }
}
