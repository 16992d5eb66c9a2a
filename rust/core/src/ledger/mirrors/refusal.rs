//! Says what holds the device budget, when evictions cannot make room.

use std::fmt::Display;

use super::victims::{Candidate, Keeper};
use crate::base::{Bytes, Error, error};
use crate::ledger::{ENTRIES, EntryHandle, Gpu};
use crate::pool::Budget;

/// The refusal of a call that needs its `operands` on the card, and `tables` bytes beside them.
#[cold]
pub(super) fn no_room_for(
    gpu: &Gpu,
    call: &dyn Display,
    operands: &[EntryHandle],
    tables: Bytes,
    others: &[Candidate],
) -> Error {
    let (mut total, mut in_copies) = (tables.0, others.iter().map(|it| it.capacity.0).sum::<u64>());
    for entry in operands.iter().filter_map(|&memory| ENTRIES.lock(memory)) {
        total += entry.size.0;
        in_copies += Candidate::of(&entry, 0).map_or(0, |own| own.capacity.0);
    }
    let usage = gpu.pool.usage(Budget::Device);
    let card = match gpu.card.call(|backend| backend.free_device_memory()) {
        Ok(free) if free.0 < usage.budget.saturating_sub(usage.reserved) => {
            format!(" The card has only {free} free.")
        }
        _ => String::new(),
    };
    error!(
        OutOfMemory,
        "{call} needs {} on the card at once, for {}the whole of {}: the device budget is {}, of \
         which {} are held by {} open allocation(s) of device memory, by closed ones and by tables \
         of pointers.{}{card} Split the memory into smaller allocations, close what holds the \
         budget, or raise Gpu.builder().deviceBudget.",
        Bytes(total),
        if tables.0 > 0 { "its tables and " } else { "" },
        list(operands.iter().map(|memory| memory.subject())),
        Bytes(usage.budget),
        Bytes(usage.reserved.saturating_sub(usage.cached + in_copies)),
        usage.allocations,
        name_keepers(others)
    )
}

/// Sentences on the device copies that cannot be evicted, each after a space.
pub(super) fn name_keepers(candidates: &[Candidate]) -> String {
    let mut text = String::new();
    for (keeper, name) in
        [(Keeper::Graph, "Graphs, open or being recorded,"), (Keeper::Loan, "Loans")]
    {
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
