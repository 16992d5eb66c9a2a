//! Views and buffers, against each other and against GPU work.

use unibuf_core::ErrorKind::{Argument, Bounds, Conflict};
use unibuf_core::conflict::Access::{Read, Write};
use unibuf_core::conflict::Holder;
use unibuf_core::{Bytes, Polling, Region};

use crate::java::*;
use crate::rig::*;

#[test]
fn views_conflict_only_where_they_overlap_and_one_writes() {
    let rig = Rig::full();
    let x = rig.mapped();
    let _held =
        [view(part(x, 0, 8), Read), view(part(x, 4, 12), Read), view(part(x, 12, 16), Write)]
            .map(Result::unwrap);
    assert_refused(
        view(part(x, 0, 1), Write),
        Conflict,
        "a write view cannot write bytes [0, 1) of \"x\" (mapped, 64 B): it has an open read view \
         of bytes [0, 8) (thread #7). Close that view first.",
    );
    assert_refused(view(part(x, 15, 17), Read), Conflict, "an open write view of bytes [12, 16)");
    assert_refused(buffer(part(x, 11, 12)), Conflict, "asByteBuffer() cannot write");
}

#[test]
fn each_of_many_views_guards_its_own_bytes_until_it_ends() {
    let rig = Rig::full();
    let x = rig.mapped();
    let mut views: Vec<_> = (0..32).map(|at| view(part(x, at, at + 1), Write).unwrap()).collect();
    views.retain(|view| view.region.offset % 3 == 0);
    for at in 0..32 {
        assert_eq!(fill(rig.a, part(x, at, at + 1), 1).is_err(), at % 3 == 0, "{at}");
    }
}

#[test]
fn a_view_refuses_conflicting_work_and_nothing_changes() {
    on_both_cards(|rig| {
        let (x, y) = (rig.mapped(), rig.mapped());
        let (source, target) = (buffer(x).unwrap(), view(part(y, 0, 8), Read).unwrap());
        assert_refused(copy(rig.a, x, y), Conflict, "copy cannot write bytes [0, 64) of \"x\"");
        assert_eq!((source.revoked_by(), rig.probe.enqueued.get()), (None, 0));
        copy(rig.a, y, x).unwrap();
        assert_eq!(target.bytes(), [0; 8]);
    });
}

#[test]
fn work_revokes_only_the_buffers_that_it_touches() {
    let rig = Rig::full();
    let x = rig.mapped();
    let (low, high) = (buffer(part(x, 0, 8)).unwrap(), buffer(part(x, 8, 16)).unwrap());
    low.set(5);
    copy(rig.a, part(x, 0, 8), part(x, 16, 24)).unwrap();
    assert_eq!(low.revoked_by().unwrap(), "copy on stream \"a\"");
    assert_eq!(high.revoked_by(), None);
    assert_eq!(read(part(x, 16, 24)), [5; 8]);
}

#[test]
fn buffers_coexist_and_equal_ranges_share_one_claim() {
    let rig = Rig::full();
    let x = rig.mapped();
    let [first, same, other] = [x, x, part(x, 0, 8)].map(|region| buffer(region).unwrap());
    assert!(first.id == same.id && first.id != other.id && other.settled);
    rig.assert_describes("held by a buffer from asByteBuffer() over bytes [0, 8)");
}

#[test]
fn a_view_revokes_buffers_but_only_once_its_work_is_done() {
    let rig = Rig::full();
    let x = rig.mapped();
    let (old, pause) = (buffer(part(x, 0, 8)).unwrap(), rig.pause(rig.a));
    fill(rig.a, part(x, 8, 16), 1).unwrap();
    let waiting = Claim::enter(x, request(Holder::View(7), Read)).unwrap().unwrap();
    let Err(unibuf_core::Obstacle::Wait(work)) =
        x.settle(waiting.id, waiting.intent, Polling::default())
    else {
        panic!("no wait")
    };
    assert!(!is_over(work));
    drop(pause);
    let _view = waiting.settle().unwrap();
    assert_eq!(old.revoked_by().unwrap(), "a read view of bytes [0, 64)");
}

#[test]
fn a_view_revokes_buffers_on_idle_memory() {
    let rig = Rig::full();
    let x = rig.mapped();
    let old = buffer(x).unwrap();
    read(part(x, 0, 1));
    assert!(old.revoked_by().is_some());
}

#[test]
fn the_host_waits_for_conflicting_work_alone() {
    on_both_cards(|rig| {
        let (x, y) = (rig.mapped(), rig.mapped());
        let pause = rig.pause(rig.a);
        fill(rig.a, part(x, 0, 8), 3).unwrap();
        copy(rig.a, y, rig.mapped()).unwrap();
        assert!(!is_ready(x, Read) && is_ready(part(x, 8, 16), Write));
        assert!(is_ready(y, Read) && !is_ready(y, Write));
        assert!(!is_over(x.writers().unwrap()) && is_over(y.writers().unwrap()));
        drop(pause);
        rig.drain_unseen(rig.a);
        assert!(is_ready(x, Read));
        assert_eq!(read(part(x, 0, 8)), [3; 8]);
    });
}

#[test]
fn the_host_does_not_wait_for_work_queued_later() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    fill(rig.a, x, 1).unwrap();
    let _pause = rig.pause(rig.a);
    fill(rig.a, y, 2).unwrap();
    fill(rig.a, y, 3).unwrap();
    assert_eq!(read(x), [1; 64]);
    assert!(!is_ready(y, Read));
}

#[test]
fn work_refuses_to_overtake_a_waiting_view_and_revokes_a_waiting_buffer() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let _pause = rig.pause(rig.a);
    copy(rig.a, x, y).unwrap();
    let [_view, overtaken] = [(x, Holder::View(7)), (y, Holder::Buffer)]
        .map(|(region, holder)| Claim::enter(region, request(holder, Write)).unwrap().unwrap());
    assert_refused(fill(rig.b, x, 1), Conflict, "open write view");
    fill(rig.b, y, 1).unwrap();
    assert!(overtaken.settle().unwrap().revoked_by().is_some());
}

#[test]
fn regions_outside_their_allocation_are_refused() {
    let rig = Rig::full();
    let x = rig.mapped();
    for (offset, size) in [(65, 0), (0, 65), (64, 1), (u64::MAX, 1), (1, u64::MAX)] {
        let region = Region { offset, size: Bytes(size), ..x };
        assert_refused(view(region, Read), Bounds, "not a region of \"x\"");
        assert_refused(fill(rig.a, region, 1), Bounds, "not a region of \"x\"");
    }
    assert_refused(rig.device().memory.host_address(), Argument, "\"x\" (device, 64 B)");
}

#[test]
fn read_only_memory_is_read_by_all_and_written_by_none() {
    let rig = Rig::full();
    let (x, y) = (rig.register(&[9; 64].into(), true).unwrap(), rig.mapped());
    assert_refused(view(x, Write), Argument, "(registered, 64 B): it was registered read-only");
    assert_refused(fill(rig.a, x, 1), Argument, "registered read-only");
    assert_eq!(buffer(x).unwrap().bytes(), [9; 64]);
    copy(rig.a, x, y).unwrap();
    assert_eq!([read(x), read(y)], [[9; 64]; 2]);
}

#[test]
fn a_peek_sees_past_views_but_not_past_work() {
    let rig = Rig::full();
    let (x, pause) = (rig.mapped(), rig.pause(rig.a));
    let _guard = view(part(x, 8, 16), Write).unwrap();
    let first = x.memory.host_address().unwrap().0;
    assert_eq!(part(x, 8, 9).peek(|at| at.0), Ok(first + 8));
    fill(rig.a, part(x, 0, 8), 1).unwrap();
    assert_refused(x.peek(drop), Conflict, "work in flight");
    drop(pause);
    rig.drain_unseen(rig.a);
    assert_eq!(x.peek(drop), Ok(()));
}
