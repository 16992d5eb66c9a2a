//! How streams order themselves, and what that costs in events.

use std::sync::Arc;
use std::thread;

use unibuf_core::ErrorKind::{Argument, State};
use unibuf_core::backend::{Backend, MemoryKind, Pattern, Work};
use unibuf_core::conflict::Access::{Read, Write};
use unibuf_core::conflict::Holder;
use unibuf_core::{BudgetSettings, GpuHandle, Obstacle, Polling, Ticket};

use crate::java::*;
use crate::rig::*;

#[test]
fn work_waits_on_the_gpu_for_another_streams_conflicting_work() {
    on_both_cards(|rig| {
        let (x, y) = (rig.mapped(), rig.mapped());
        let pause = rig.pause(rig.a);
        fill(rig.a, x, 1).unwrap();
        copy(rig.b, x, y).unwrap();
        fill(rig.a, x, 2).unwrap();
        assert!(!is_ready(y, Read));
        drop(pause);
        assert_eq!([read(x), read(y)], [[2; 64], [1; 64]]);
    });
}

#[test]
fn work_that_does_not_conflict_overtakes_another_streams() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let _pause = rig.pause(rig.a);
    copy(rig.a, part(x, 0, 8), part(y, 0, 8)).unwrap();
    copy(rig.b, part(x, 0, 8), part(y, 8, 16)).unwrap();
    synchronize(rig.b).unwrap();
    assert_eq!(rig.probe.waits.get(), 0);
    assert!(!is_ready(part(x, 0, 8), Write), "the read on \"a\" is still in flight");
}

#[test]
fn a_narrower_or_weaker_use_does_not_hide_an_earlier_one() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    fill(rig.a, part(x, 0, 8), 1).unwrap();
    copy(rig.a, x, y).unwrap();
    assert!(!is_ready(part(x, 8, 16), Read));
}

#[test]
fn a_use_stands_for_the_earlier_ones_that_it_covers() {
    let rig = Rig::full();
    let x = rig.mapped();
    let _pause = rig.pause(rig.a);
    (0..20).for_each(|at| fill(rig.a, part(x, at, at + 1), 1).unwrap());
    let in_flight = || rig.gpu.describe().unwrap().matches("in flight").count();
    assert_eq!(in_flight(), 20);
    copy(rig.a, rig.mapped(), x).unwrap();
    rig.assert_describes(
        "in flight: copy on stream \"a\" writes bytes [0, 64)\n  last hand-over: copy",
    );
    assert_eq!(in_flight(), 2);
}

#[test]
fn a_stream_waits_once_for_work_that_it_keeps_meeting() {
    let rig = Rig::full();
    let x = rig.mapped();
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    assert_eq!(rig.probe.records.get(), 0, "a lone operation needs no event");
    (0..3).for_each(|_| copy(rig.b, x, rig.mapped()).unwrap());
    assert_eq!(rig.probe.waits.get(), 1);
    let records = rig.probe.records.get();
    fill(rig.a, rig.mapped(), 1).unwrap();
    assert_eq!(rig.probe.records.get(), records, "the first fill has its event already");
}

#[test]
fn work_follows_an_operation_that_another_thread_is_still_queuing() {
    let rig = Rig::full();
    let (x, y, gpu, b) = (rig.mapped(), rig.mapped(), rig.gpu, rig.b);
    let (sender, follower) = std::sync::mpsc::channel();
    rig.probe.during_next_enqueue(move || {
        sender.send(thread::spawn(move || copy(b, x, y))).unwrap();
        eventually("the copy was accepted", || gpu.describe().unwrap().contains("hand-over: copy"));
        assert!(!is_ready(x, Read), "an idle stream says nothing of work that it has yet to get");
    });
    fill(rig.a, x, 6).unwrap();
    let follower = follower.recv().unwrap();
    eventually("the copy was queued", || follower.is_finished());
    assert_eq!(read(y), [6; 64]);
}

#[test]
fn a_stream_that_nobody_waits_for_reuses_its_events() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    for count in 0..200 {
        fill(rig.a, if count == 30 { y } else { x }, 1).unwrap();
        rig.drain_unseen(rig.a);
        if count == 65 {
            let claim = Claim::enter(y, request(Holder::View(7), Read)).unwrap().unwrap();
            assert!(claim.settled, "one poll has settled the older half");
        }
    }
    assert_eq!(rig.probe.events_made.get(), 64);
}

#[test]
fn a_full_queue_holds_its_caller_back_until_half_of_it_is_done() {
    const LIMIT: usize = 16_384;
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    // An announcement counts as an operation, and gives the card nothing to do.
    let pad = |count| (0..count).for_each(|_| rig.a.announce(y, Read, Ticket::none()).unwrap());
    let c = rig.gpu.new_stream(None).unwrap();
    let start = rig.pause(c);
    fill(c, x, 0).unwrap();
    rig.a.announce(x, Read, Ticket::none()).unwrap();
    pad(LIMIT / 2 - 2);
    let first_half = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    let gate = rig.pause(rig.b);
    fill(rig.b, x, 2).unwrap();
    fill(rig.a, x, 3).unwrap();
    pad(LIMIT / 2 - 2);
    let old = buffer(part(rig.mapped(), 0, 1)).unwrap();
    let ticket = reservation(try_fill(rig.a, old.region, Ticket::none()));
    pad(1);

    let Err(Obstacle::Wait(room)) = try_fill(rig.a, x, Ticket::none()) else { panic!("no wait") };
    revoke(ticket);
    try_fill(rig.a, old.region, ticket).expect("a call that has revoked buffers goes through");
    ticket.cancel();
    drop(start);
    synchronize(c).unwrap();
    assert_eq!(room.poll(Polling::default()), Ok(false));
    drop(first_half);
    finish(room).unwrap();
    drop(gate);
}

#[test]
fn a_wait_for_a_wrapped_stream_takes_in_its_owners_work() {
    let rig = Rig::full();
    let queue = rig.simulator.new_queue().unwrap();
    let block = rig.simulator.allocate(MemoryKind::Device, unibuf_core::Bytes(SIZE)).unwrap();
    let (stream, x) = (rig.gpu.wrap_stream(queue.handle()).unwrap(), rig.mapped());
    fill(stream, x, 1).unwrap();
    let pause = rig.pause(stream);
    let (target, size) = (block.device_address(), x.size);
    queue.enqueue(&Work::Fill { target, size, pattern: Pattern::Byte(2) }).unwrap();
    assert_eq!(read(x), [1; 64]);
    assert!(!is_over(stream.work_so_far().unwrap()));
    drop(pause);
    synchronize(stream).unwrap();

    let wrapped = whole(call(|_| rig.gpu.wrap_memory(target, SIZE as i64)).unwrap(), SIZE);
    assert!(wrapped.memory.subject().ends_with("(foreign, 64 B)"));
    copy(rig.a, wrapped, x).unwrap();
    assert_eq!(read(x), [2; 64]);
}

#[test]
fn a_closed_stream_finishes_its_work_and_only_then_is_destroyed() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    assert!(close_stream(rig.a) && !close_stream(rig.a));
    assert_refused(fill(rig.a, x, 2), State, "closed this stream");
    copy(rig.b, x, y).unwrap();
    finish(rig.gpu.trim().unwrap()).unwrap();
    assert_eq!(rig.probe.queues_dropped.get(), 0);
    drop(pause);
    assert_eq!(read(y), [1; 64]);
    eventually("the stream was destroyed", || rig.probe.queues_dropped.get() == 1);
}

#[test]
fn a_stream_refuses_another_gpus_memory() {
    let rig = Rig::full();
    let other = GpuHandle::open(&rig.gpu.card().unwrap(), BudgetSettings::default()).unwrap();
    let theirs = allocate(other, MemoryKind::Mapped, SIZE).unwrap();
    assert_refused(fill(rig.a, theirs, 1), Argument, "belongs to another Gpu");
    close_gpu(other);
}

#[test]
fn equal_reads_on_two_streams_are_told_apart_among_many_uses() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let (_pause, others) = (rig.pause(rig.a), rig.pause(rig.b));
    copy(rig.a, part(x, 0, 1), part(y, 0, 1)).unwrap();
    copy(rig.b, part(x, 0, 1), part(y, 1, 2)).unwrap();
    (1..12).for_each(|at| fill(rig.b, part(x, at, at + 1), 1).unwrap());
    rig.b.announce(part(x, 12, 13), Write, Ticket::none()).unwrap();
    rig.assert_describes("last hand-over: upload on stream \"b\"");
    drop(others);
    synchronize(rig.b).unwrap();
    assert!(!is_ready(part(x, 0, 1), Write));
}

#[test]
fn only_a_short_queue_of_unibufs_own_on_a_full_card_is_given_a_signal() {
    let signals = |rig: Rig, backlog, lent: bool| {
        let (x, _pause) = (rig.mapped(), rig.pause(rig.a));
        if lent {
            call(|ticket| rig.a.lend(&[], ticket)).unwrap().end();
        }
        (0..backlog).for_each(|_| fill(rig.a, x, 1).unwrap());
        assert!(!is_ready(x, Read) && rig.probe.signals.get() == 0, "one question needs none");
        assert!(!is_over(rig.a.work_so_far().unwrap()));
        rig.probe.signals.get()
    };
    assert_eq!(signals(Rig::full(), 64, false), 1);
    assert_eq!(signals(Rig::full(), 65, false), 0);
    assert_eq!(signals(Rig::full(), 1, true), 0);
    assert_eq!(signals(Rig::limited(), 1, false), 0);
}

#[test]
fn set_up_that_has_ended_orders_nothing_more() {
    let rig = Rig::full();
    let x = rig.device();
    for _ in 0..2 {
        fill(rig.a, part(x, 0, 8), 1).unwrap();
        rig.drain_unseen(rig.a);
    }
    let waits = rig.probe.waits.get();
    fill(rig.b, part(x, 8, 16), 1).unwrap();
    assert_eq!(rig.probe.waits.get(), waits);
}

#[test]
fn a_lone_use_takes_the_name_of_the_call_that_replaces_it() {
    let rig = Rig::full();
    let x = rig.mapped();
    fill(rig.a, x, 1).unwrap();
    rig.a.announce(x, Write, Ticket::none()).unwrap();
    rig.assert_describes("last hand-over: upload");
}

#[test]
fn no_signal_is_added_to_a_queue_that_another_thread_is_adding_to() {
    let rig = Rig::full();
    let (x, probe, _pause) = (rig.mapped(), Arc::clone(&rig.probe), rig.pause(rig.a));
    fill(rig.a, x, 1).unwrap();
    rig.probe.during_next_enqueue(move || {
        assert!(!is_over(x.writers().unwrap()) && probe.signals.get() == 0);
    });
    fill(rig.a, x, 2).unwrap();
}

#[test]
fn streams_that_take_turns_at_writing_each_wait_for_one_other() {
    let rig = Rig::full();
    let (x, pause) = (rig.mapped(), rig.pause(rig.a));
    fill(rig.a, x, 0).unwrap();
    (1..=50).for_each(|byte| fill(rig.gpu.new_stream(None).unwrap(), x, byte).unwrap());
    assert_eq!(rig.probe.waits.get(), 50);
    drop(pause);
    assert_eq!(read(x), [50; 64]);
}

#[test]
fn a_wait_with_a_time_limit_adds_nothing_to_the_stream() {
    let rig = Rig::full();
    let (x, _pause) = (rig.mapped(), rig.pause(rig.a));
    fill(rig.a, x, 1).unwrap();
    let wait = rig.a.work_so_far().unwrap();
    assert_eq!(
        (wait.poll(Polling { is_timed: true, ..Polling::default() }), rig.probe.signals.get()),
        (Ok(false), 0)
    );
    wait.end();
}
