//! Budgets, and the reuse of blocks.

use unibuf_core::ErrorKind::{Argument, OutOfMemory};
use unibuf_core::backend::Backend;
use unibuf_core::backend::MemoryKind::{Device, Managed, Mapped};
use unibuf_core::{AllocationRequest, BudgetSettings, Bytes};
use unibuf_simulator::CardModel;

use crate::java::*;
use crate::rig::*;

fn with_pinned_budget(bytes: u64) -> Rig {
    let budgets = BudgetSettings { pinned: Some(Bytes(bytes)), ..BudgetSettings::default() };
    Rig::new(CardModel::default(), budgets)
}

#[test]
fn reused_device_memory_is_zeroed_before_its_first_use() {
    on_both_cards(|rig| {
        let (old, y) = (rig.device(), rig.mapped());
        fill(rig.a, old, 7).unwrap();
        synchronize(rig.a).unwrap();
        close(old);
        let x = rig.device();
        assert_eq!(rig.usage(Device).reserved, 256);
        let _pause = rig.pause(rig.a);
        fill(rig.a, part(x, 0, 8), 1).unwrap();
        copy(rig.b, part(x, 8, 64), part(y, 8, 64)).unwrap();
        assert_eq!(read(y), [0; 64]);
    });
}

#[test]
fn a_budget_is_met_exactly_and_cached_blocks_make_way() {
    let rig = with_pinned_budget(1000);
    close(rig.mapped());
    let all = allocate(rig.gpu, Mapped, 1000).unwrap();
    assert_refused(allocate(rig.gpu, Mapped, 1), OutOfMemory, "the pinned budget is 1000 B");
    let patiently =
        |size| rig.gpu.allocate(AllocationRequest { patient: true, ..asking(Mapped, size) });
    assert!(is_busy(patiently(1)) && !is_busy(patiently(1001)));
    close(all);
    assert!(call(|_| patiently(1)).is_ok());
}

#[test]
fn absurd_sizes_are_refused() {
    let rig = Rig::full();
    for kind in [Mapped, Managed, Device] {
        for size in [0, -1, i64::MIN] {
            assert_refused(allocate(rig.gpu, kind, size as u64), Argument, "at least 1");
        }
        assert_refused(allocate(rig.gpu, kind, i64::MAX as u64), OutOfMemory, "cannot take");
    }
}

#[test]
fn a_large_block_is_not_rounded_up_past_what_the_card_has_left() {
    const MIB: u64 = 1 << 20;
    let model = CardModel { total_memory: Bytes(1024 * MIB), ..CardModel::default() };
    let rig = Rig::new(model, BudgetSettings::default());
    let _theirs = rig.simulator.allocate(Device, Bytes(100 * MIB)).unwrap();
    assert_refused(allocate(rig.gpu, Device, 925 * MIB), OutOfMemory, "");
    allocate(rig.gpu, Device, 924 * MIB).unwrap();
}

#[test]
fn a_block_that_was_closed_under_work_makes_way_for_a_registration() {
    let rig = with_pinned_budget(256);
    let x = rig.mapped();
    fill(rig.a, x, 1).unwrap();
    close(x);
    synchronize(rig.a).unwrap();
    assert_eq!(read(rig.register(&[2; 8].into(), false).unwrap()), [2; 8]);
}

#[test]
fn a_registration_that_was_closed_under_work_makes_way_for_a_block() {
    let rig = with_pinned_budget(256);
    for _ in 0..20 {
        let x = rig.register(&[2; 256].into(), false).unwrap();
        fill(rig.a, x, 1).unwrap();
        close(x);
        synchronize(rig.a).unwrap();
        close(rig.mapped());
    }
}
