//! Runs: operations on device memory that are queued with no events between them.

use std::sync::Arc;

use unibuf_core::backend::{MemoryKind, Precision, Reduction, Vector};
use unibuf_core::blas::HostReduction;
use unibuf_core::conflict::Access::{Read, Write};
use unibuf_core::{BudgetSettings, Bytes, Region, TransferRequest};
use unibuf_simulator::{Call, CardModel};

use crate::java::*;
use crate::rig::*;

/// Device memory whose zeroing is known to be done, by the stream "a".
fn zeroed(rig: &Rig) -> Region {
    let memory = rig.device();
    fill(rig.a, memory, 0).unwrap();
    synchronize(rig.a).unwrap();
    memory
}

fn events_in(rig: &Rig, act: impl FnOnce()) -> usize {
    let before = rig.probe.records.get();
    act();
    rig.probe.records.get() - before
}

#[test]
fn work_on_device_memory_gets_one_event_in_thirty_two() {
    let rig = Rig::full();
    let (x, y) = (zeroed(&rig), zeroed(&rig));
    let _pause = rig.pause(rig.a);
    let copies = |count| (0..count).for_each(|_| copy(rig.a, x, y).unwrap());
    assert_eq!(events_in(&rig, || copies(32)), 0);
    assert_eq!(events_in(&rig, || copies(1)), 1);
    assert_eq!(events_in(&rig, || copies(64)), 2);
}

#[test]
fn work_that_the_host_can_see_ends_its_run() {
    let rig = Rig::full();
    let (x, result) = (zeroed(&rig), rig.mapped());
    fill(rig.a, x, 7).unwrap();
    assert_eq!(events_in(&rig, || copy(rig.a, x, result).unwrap()), 0);
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 8).unwrap();
    assert_eq!(read(result), [7; 64]);
}

#[test]
fn a_wait_for_the_stream_does_not_take_in_later_work() {
    let rig = Rig::full();
    let x = zeroed(&rig);
    fill(rig.a, x, 1).unwrap();
    let so_far = rig.a.work_so_far().unwrap();
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 2).unwrap();
    finish(so_far).unwrap();
}

#[test]
fn a_question_about_a_run_ends_it() {
    let rig = Rig::full();
    let x = zeroed(&rig);
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    assert!(!is_over(x.writers().unwrap()));
    assert_eq!(events_in(&rig, || fill(rig.a, x, 2).unwrap()), 1);
}

#[test]
fn a_run_ends_before_its_stream_waits_for_another() {
    let rig = Rig::full();
    let (x, late, result) = (zeroed(&rig), zeroed(&rig), rig.mapped());
    let _pause = rig.pause(rig.b);
    fill(rig.b, late, 1).unwrap();
    fill(rig.a, x, 7).unwrap();
    fill(rig.a, late, 2).unwrap();
    copy(rig.gpu.new_stream(None).unwrap(), x, result).unwrap();
    assert_eq!(read(result), [7; 64]);
}

#[test]
fn a_run_ends_before_a_loan_and_before_work_on_memory_that_others_can_write() {
    let rig = Rig::full();
    let (x, bytes) = (zeroed(&rig), Arc::from([0; SIZE as usize]));
    let registered = rig.register(&bytes, false).unwrap();
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    assert_eq!(events_in(&rig, || copy(rig.a, registered, x).unwrap()), 1);
    fill(rig.a, x, 2).unwrap();
    let lend = || drop(call(|ticket| rig.a.lend(&[(x, Write.into())], ticket)).unwrap().end());
    assert!(events_in(&rig, lend) >= 2, "one before the borrower's work, and one after");
    fill(rig.a, x, 3).unwrap();
    assert_eq!(events_in(&rig, || fill(rig.a, x, 4).unwrap()), 1, "the borrower may still queue");
}

#[test]
fn a_stream_that_another_has_waited_for_has_no_more_runs() {
    let rig = Rig::full();
    let (x, y, result) = (zeroed(&rig), zeroed(&rig), rig.mapped());
    let pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    fill(rig.a, y, 1).unwrap();
    copy(rig.b, x, result).unwrap();
    assert!(!is_ready(result, Read));
    drop(pause);
    assert_eq!(read(result), [1; 64]);
    synchronize(rig.a).unwrap();

    fill(rig.a, x, 2).unwrap();
    let _pause = rig.pause(rig.a);
    fill(rig.a, y, 2).unwrap();
    copy(rig.b, x, result).unwrap();
    assert_eq!(read(result), [2; 64]);
}

/// Whether the last operation on "a" gets an event before later work on `other` is queued.
fn has_ended_its_run(rig: &Rig, other: Region) -> bool {
    events_in(rig, || fill(rig.a, other, 1).unwrap()) == 1
}

#[test]
fn a_transfer_and_a_reduction_end_their_runs_though_they_name_only_device_memory() {
    let rig = Rig::full();
    let (x, y) = (zeroed(&rig), zeroed(&rig));
    let _pause = rig.pause(rig.a);
    for access in [Read, Write] {
        let request = TransferRequest {
            region: x,
            access,
            delivery: None,
            piece: x.size,
            slots: 1,
            retry_when_full: false,
        };
        let transfer = call(|_| rig.a.stage(request)).unwrap();
        call(|ticket| transfer.begin(ticket)).unwrap();
        transfer.end();
        assert!(has_ended_its_run(&rig, y));
    }
    for n in [4, 0] {
        let (precision, reduction) = (Precision::Single, Reduction::Asum);
        let sum = HostReduction { precision, reduction, n, x: Vector { at: x, inc: 1 } };
        let wait = call(|ticket| rig.a.reduce("sasum", sum, ticket)).unwrap();
        assert!(has_ended_its_run(&rig, y));
        wait.end();
    }
}

#[test]
fn later_work_keeps_no_memory_that_a_budget_could_miss() {
    let set = BudgetSettings { device: Some(Bytes(1 << 20)), ..BudgetSettings::default() };
    let rig = Rig::new(CardModel::default(), set);
    let (x, y) = (zeroed(&rig), zeroed(&rig));
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    assert!(has_ended_its_run(&rig, y));

    let rig = Rig::full();
    let share = rig.gpu.card().unwrap().capabilities().total_memory.0 / 1024;
    let y = zeroed(&rig);
    for (size, ends) in [(share, false), (share + 1, true)] {
        let x = part(allocate(rig.gpu, MemoryKind::Device, size).unwrap(), 0, 8);
        fill(rig.a, x, 1).unwrap();
        synchronize(rig.a).unwrap();
        fill(rig.a, x, 2).unwrap();
        assert_eq!(has_ended_its_run(&rig, y), ends);
    }
}

#[test]
fn an_event_that_could_not_be_recorded_is_tried_again() {
    let rig = Rig::full();
    let (y, result) = (zeroed(&rig), rig.mapped());
    fill(rig.a, result, 7).unwrap();
    rig.simulator.fail(Call::RecordEvent, 0);
    assert!(fill(rig.a, y, 1).is_err());
    let _pause = rig.pause(rig.a);
    fill(rig.a, y, 1).unwrap();
    assert_eq!(read(result), [7; 64]);
}
