//! Budgets: how many bytes a `Gpu` may hold from the driver, cached blocks included.

use std::sync::Arc;

use once_cell::sync::Lazy;
use sysinfo::System;

use crate::backend::{Capabilities, MemoryKind};
use crate::base::Bytes;
use crate::base::sync::Mutex;
use crate::base::sync::atomic::{AtomicU64, Ordering::Relaxed};
use crate::time::Card;

/// Half of what the machine, or the container, has: pinned pages cannot be swapped or reclaimed.
static DEFAULT_PINNED: Lazy<Bytes> = Lazy::new(|| {
    let mut system = System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    Bytes(container.unwrap_or(system.total_memory()) / 2)
});

/// The budgets that the user chose. `None` takes the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct BudgetSettings {
    /// For mapped and registered memory.
    pub pinned: Option<Bytes>,
    /// For managed memory.
    pub managed: Option<Bytes>,
    /// For device memory.
    pub device: Option<Bytes>,
    /// Whether managed memory may go past what the card has free.
    pub oversubscribe: bool,
    /// What to pin at the open, and carve mapped memory from.
    pub pinned_reserve: Option<Bytes>,
    /// Whether each allocation gets just its size from the driver, and is never reused.
    pub unpooled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Budget {
    Pinned,
    Managed,
    Device,
}

impl Budget {
    pub const ALL: [Self; 3] = [Self::Pinned, Self::Managed, Self::Device];

    pub fn of(kind: MemoryKind) -> Self {
        match kind {
            MemoryKind::Mapped | MemoryKind::WriteCombined => Self::Pinned,
            MemoryKind::Managed => Self::Managed,
            MemoryKind::Device => Self::Device,
        }
    }

    pub(super) fn kinds(self) -> &'static [MemoryKind] {
        match self {
            Self::Pinned => &[MemoryKind::Mapped, MemoryKind::WriteCombined],
            Self::Managed => &[MemoryKind::Managed],
            Self::Device => &[MemoryKind::Device],
        }
    }

    pub fn name(self) -> &'static str {
        ["pinned", "managed", "device"][self as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Account {
    pub limit: u64,
    pub reserved: u64,
    pub peak: u64,
    /// The part of `reserved` that the reaper will free once its work is done.
    pub closed: u64,
    /// The part of `reserved` that the reaper is about to free.
    pub draining: u64,
}

pub(super) struct Budgets {
    accounts: Mutex<[Account; 3]>,
    /// The most that the card has been seen to have for this `Gpu`, unless the user allows
    /// oversubscription.
    card_room: Option<AtomicU64>,
    integrated: bool,
}

/// Why a charge was not made.
pub(super) struct Shortfall {
    pub missing: u64,
    /// Whether the `Gpu` held that much at the time. By now the reaper may have freed it.
    pub is_held: bool,
    /// The card's free memory, if that and not the budget is what falls short.
    pub card_free: Option<Bytes>,
}

impl Budgets {
    pub fn new(card: &Card, settings: BudgetSettings, free: Bytes) -> Arc<Self> {
        let &Capabilities { total_memory, integrated, .. } = card.capabilities();
        let managed = if settings.oversubscribe { Bytes(i64::MAX as u64) } else { total_memory };
        let limits = [
            settings.pinned.unwrap_or_else(|| *DEFAULT_PINNED),
            settings.managed.unwrap_or(managed),
            settings.device.unwrap_or(total_memory),
        ];
        let accounts = limits.map(|limit| Account { limit: limit.0, ..Account::default() });
        let card_room = (!settings.oversubscribe).then(|| AtomicU64::new(free.0));
        Arc::new(Self { accounts: Mutex::new(accounts), card_room, integrated })
    }

    /// The budgets that draw on the same physical memory as this one.
    pub fn neighbours(&self, budget: Budget) -> &'static [Budget] {
        match budget {
            _ if self.integrated => &Budget::ALL,
            Budget::Pinned => &[Budget::Pinned],
            Budget::Managed | Budget::Device => &[Budget::Managed, Budget::Device],
        }
    }

    pub fn account(&self, budget: Budget) -> Account {
        self.accounts.lock()[budget as usize]
    }

    /// Whether a charge must be checked against the card's free memory. The driver hands out
    /// managed memory without taking it from the card, so it cannot do that check itself.
    pub fn guards_card(&self, budget: Budget) -> bool {
        self.card_room.is_some()
            && match budget {
                Budget::Pinned if !self.integrated => false,
                Budget::Managed => true,
                Budget::Pinned | Budget::Device => self.account(Budget::Managed).reserved > 0,
            }
    }

    /// Takes `size` from a budget. `card_free` is given if the card must have room for it too.
    pub fn charge(
        self: &Arc<Self>,
        budget: Budget,
        size: Bytes,
        card_free: Option<Bytes>,
    ) -> Result<Charge, Shortfall> {
        let mut accounts = self.accounts.lock();
        let [pinned, managed, device] = accounts.map(|account| account.reserved);
        let on_card = if self.integrated { pinned + device } else { device };
        let account = &mut accounts[budget as usize];
        let missing = size.0.saturating_sub(account.limit - account.reserved);
        if missing > 0 {
            return Err(Shortfall {
                missing,
                is_held: missing <= account.reserved,
                card_free: None,
            });
        }
        if let Some((most, Bytes(free))) = self.card_room.as_ref().zip(card_free) {
            // Managed pages may or may not be on the card, and so missing from `free`, right now.
            let most = most.fetch_max(free + on_card, Relaxed).max(free + on_card);
            let room = most.saturating_sub(managed + on_card).min(free);
            if size.0 > room {
                let missing = size.0 - room;
                return Err(Shortfall {
                    missing,
                    is_held: missing <= managed + on_card,
                    card_free: Some(Bytes(room)),
                });
            }
        }
        account.reserved += size.0;
        Ok(Charge { budgets: Arc::clone(self), budget, size, state: ChargeState::Open })
    }
}

/// Bytes taken from a budget, until this is dropped.
pub(crate) struct Charge {
    budgets: Arc<Budgets>,
    budget: Budget,
    size: Bytes,
    state: ChargeState,
}

/// How near charged bytes are to coming back.
#[derive(Clone, Copy)]
pub(crate) enum ChargeState {
    Open,
    /// The reaper has them, and waits for their work.
    Closed,
    /// Only the free is left, so that an allocation waits for them.
    Draining,
}

impl ChargeState {
    pub fn closed(is_idle: bool) -> Self {
        if is_idle { Self::Draining } else { Self::Closed }
    }
}

impl Account {
    fn total_in(&mut self, state: ChargeState) -> Option<&mut u64> {
        match state {
            ChargeState::Open => None,
            ChargeState::Closed => Some(&mut self.closed),
            ChargeState::Draining => Some(&mut self.draining),
        }
    }
}

impl Charge {
    pub fn size(&self) -> Bytes {
        self.size
    }

    /// Notes that the driver did give the bytes, so that they count towards the peak.
    pub fn confirm(&self) {
        let account = &mut self.budgets.accounts.lock()[self.budget as usize];
        account.peak = account.peak.max(account.reserved);
    }

    pub fn set_state(&mut self, state: ChargeState) {
        let account = &mut self.budgets.accounts.lock()[self.budget as usize];
        if let Some(total) = account.total_in(std::mem::replace(&mut self.state, state)) {
            *total -= self.size.0;
        }
        if let Some(total) = account.total_in(state) {
            *total += self.size.0;
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let account = &mut self.budgets.accounts.lock()[self.budget as usize];
        account.reserved -= self.size.0;
        if let Some(total) = account.total_in(self.state) {
            *total -= self.size.0;
        }
    }
}
