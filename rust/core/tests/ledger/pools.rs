//! Budgets, and the reuse of blocks.

use std::sync::Arc;

use unibuf_core::ErrorKind::{Argument, OutOfMemory};
use unibuf_core::backend::MemoryKind::{self, Device, Managed, Mapped};
use unibuf_core::backend::{Backend, Capabilities};
use unibuf_core::{AllocationRequest, BudgetSettings, Bytes, Card, GpuHandle, HeldBy, Obstacle};
use unibuf_simulator::{CardModel, SimulatedCard};

use crate::driver::Probed;
use crate::java::*;
use crate::rig::*;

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
    let rig = Rig::with_pinned_budget(1000);
    close(rig.mapped());
    let all = allocate(rig.gpu, Mapped, 1000).unwrap();
    assert_refused(allocate(rig.gpu, Mapped, 1), OutOfMemory, "the pinned budget is 1000 B");
    let patiently = |size| {
        rig.gpu.allocate(AllocationRequest { retry_when_full: true, ..asking(Mapped, size) })
    };
    assert!(matches!(patiently(1), Err(Obstacle::BudgetSpent(HeldBy::OpenMemory))));
    assert!(matches!(patiently(1001), Err(Obstacle::Refused(_))));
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
    let rig = Rig::with_pinned_budget(256);
    let x = rig.mapped();
    fill(rig.a, x, 1).unwrap();
    close(x);
    synchronize(rig.a).unwrap();
    assert_eq!(read(rig.register(&[2; 8].into(), false).unwrap()), [2; 8]);
}

#[test]
fn a_registration_that_was_closed_under_work_makes_way_for_a_block() {
    let rig = Rig::with_pinned_budget(256);
    for _ in 0..20 {
        let x = rig.register(&[2; 256].into(), false).unwrap();
        fill(rig.a, x, 1).unwrap();
        close(x);
        synchronize(rig.a).unwrap();
        close(rig.mapped());
    }
}

#[test]
fn managed_memory_may_take_what_has_come_free_since_the_gpu_was_opened() {
    const MIB: u64 = 1 << 20;
    let model = CardModel { total_memory: Bytes(1024 * MIB), ..CardModel::default() };
    let rig = Rig::new(model, BudgetSettings::default());
    let theirs = rig.simulator.allocate(Device, Bytes(960 * MIB)).unwrap();
    let late = GpuHandle::open(&rig.gpu.card().unwrap(), BudgetSettings::default()).unwrap();
    assert_refused(allocate(late, Managed, 128 * MIB), OutOfMemory, "only 64 MiB free");
    drop(theirs);
    allocate(late, Managed, 512 * MIB).unwrap();
    // As the first block's pages would, once a real card had touched them.
    let _moved_in = rig.simulator.allocate(Device, Bytes(512 * MIB)).unwrap();
    allocate(late, Managed, 256 * MIB).unwrap();
    close_gpu(late);
}

#[test]
fn on_an_integrated_card_pinned_memory_cannot_take_the_room_of_managed_memory() {
    const MIB: u64 = 1 << 20;
    let model = CardModel { total_memory: Bytes(8 * MIB), ..CardModel::default() };
    let simulator = SimulatedCard::open(model, 0).unwrap();
    let capabilities = Capabilities { integrated: true, ..simulator.capabilities().clone() };
    let card = Card::new(Arc::new(Probed(simulator, Arc::default(), capabilities)));
    let gpu = GpuHandle::open(&card, BudgetSettings::default()).unwrap();
    allocate(gpu, Managed, 8 * MIB).unwrap();
    assert_refused(allocate(gpu, Mapped, MIB), OutOfMemory, "the card has only 0 B free");
    close_gpu(gpu);
}

fn held_by(rig: &Rig, kind: MemoryKind, size: u64) -> Option<HeldBy> {
    match rig.gpu.allocate(AllocationRequest { retry_when_full: true, ..asking(kind, size) }) {
        Err(Obstacle::BudgetSpent(held_by)) => Some(held_by),
        _ => None,
    }
}

#[test]
fn a_spent_budget_tells_whether_work_will_free_enough() {
    let rig = Rig::with_pinned_budget(1024);
    let [_open, closed] = [768, 256].map(|size| allocate(rig.gpu, Mapped, size).unwrap());
    let _pause = rig.pause(rig.a);
    fill(rig.a, closed, 1).unwrap();
    close(closed);
    assert_eq!(held_by(&rig, Mapped, 256), Some(HeldBy::Work));
    assert_eq!(held_by(&rig, Mapped, 257), Some(HeldBy::OpenMemory));
}

#[test]
fn a_spent_budget_finds_finished_blocks_on_any_number_of_streams() {
    let rig = Rig::with_pinned_budget(40 * 256);
    let streams: Vec<_> = (0..40).map(|_| rig.gpu.new_stream(None).unwrap()).collect();
    let blocks: Vec<_> = streams.iter().map(|_| rig.mapped()).collect();
    let mut pauses: Vec<_> = streams.iter().map(|stream| rig.pause(*stream)).collect();
    for (stream, block) in streams.iter().zip(blocks) {
        fill(*stream, block, 1).unwrap();
        close(block);
    }
    drop(pauses.remove(30));
    rig.drain_unseen(streams[30]);
    assert!(rig.gpu.allocate(asking(Mapped, 256)).is_ok());
}

#[test]
fn a_block_is_idle_only_once_each_of_its_streams_is_done_with_it() {
    let rig = Rig::full();
    let x = rig.mapped();
    let pause = rig.pause(rig.a);
    fill(rig.a, part(x, 0, 8), 1).unwrap();
    fill(rig.b, part(x, 8, 16), 1).unwrap();
    close(x);
    rig.drain_unseen(rig.b);
    assert_eq!(rig.usage(Mapped).cached, 0);
    drop(pause);
    rig.drain_unseen(rig.a);
    assert_eq!(rig.usage(Mapped).cached, 256);
}

#[test]
fn a_block_goes_back_after_ten_seconds_without_use() {
    let rig = Rig::full();
    let seconds = |count| (0..count).for_each(|_| rig.gpu.age_pool());
    close(rig.mapped());
    close(rig.device());
    seconds(9);
    close(rig.device());
    assert_eq!([Mapped, Device].map(|kind| rig.usage(kind).cached), [256, 256]);
    seconds(1);
    assert_eq!([Mapped, Device].map(|kind| rig.usage(kind).cached), [0, 256]);
    eventually("the driver had it back", || rig.usage(Mapped).reserved == 0);
}

#[test]
fn a_block_whose_work_nobody_waits_for_goes_back_too() {
    let rig = Rig::full();
    let x = rig.mapped();
    fill(rig.a, x, 1).unwrap();
    close(x);
    rig.drain_unseen(rig.a);
    (0..12).for_each(|_| rig.gpu.age_pool());
    eventually("the driver had it back", || rig.usage(Mapped).reserved == 0);
}
