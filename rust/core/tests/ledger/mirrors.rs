//! What only a probe of the driver shows of mirrored memory, and of managed memory's own prefetch.

use std::thread;

use unibuf_core::backend::{Advice, MemoryKind, Place, Visibility};
use unibuf_core::conflict::Access::{Read, Write};
use unibuf_core::{AllocationRequest, Obstacle, Region, Ticket};
use unibuf_simulator::Call;

use crate::java::*;
use crate::rig::*;

const LARGE: u64 = 64 << 10;

fn mirrored(rig: &Rig, byte: u8) -> Region {
    let memory =
        whole(call(|_| rig.gpu.allocate_mirrored(asking(MemoryKind::Mapped, SIZE))).unwrap(), SIZE);
    view(memory, Write).unwrap().set(byte);
    memory
}

fn managed(rig: &Rig) -> Region {
    let request = || AllocationRequest {
        visibility: Visibility::Global,
        ..asking(MemoryKind::Managed, 4 * LARGE)
    };
    whole(call(|_| rig.gpu.allocate(request())).unwrap(), 4 * LARGE)
}

/// The sizes that are prefetched for a fill of `used`, once the host has written `written`.
fn prefetched(rig: &Rig, written: Region, used: Region) -> Vec<u64> {
    drop(view(written, Write).unwrap());
    rig.probe.prefetches.lock().clear();
    fill(rig.a, used, 1).unwrap();
    std::mem::take(&mut rig.probe.prefetches.lock())
}

#[test]
fn a_round_trip_on_an_idle_stream_needs_no_other_stream() {
    let rig = Rig::full();
    let (x, y) = (mirrored(&rig, 7), mirrored(&rig, 0));
    copy(rig.a, x, y).unwrap();
    assert_eq!(read(y), [7; 64]);
    assert_eq!((rig.probe.enqueued.get(), rig.probe.waits.get()), (3, 0));
}

#[test]
fn work_that_repeats_its_mirrored_operands_needs_no_event_between() {
    let rig = Rig::full();
    let (x, y) = (mirrored(&rig, 7), mirrored(&rig, 0));
    copy(rig.a, x, y).unwrap();
    let (_pause, before) = (rig.pause(rig.a), rig.probe.records.get());
    (0..10).for_each(|_| copy(rig.a, x, y).unwrap());
    assert_eq!(rig.probe.records.get(), before);
}

#[test]
fn a_stream_goes_on_making_runs_after_a_copy_has_waited_for_it() {
    let rig = Rig::full();
    let (x, y) = (mirrored(&rig, 7), mirrored(&rig, 0));
    let _pause = rig.pause(rig.a);
    fill(rig.a, x, 1).unwrap();
    x.writers().unwrap().end();
    fill(rig.a, y, 1).unwrap();
    let before = rig.probe.records.get();
    (0..10).for_each(|_| fill(rig.a, y, 1).unwrap());
    assert_eq!((rig.probe.waits.get(), rig.probe.records.get()), (1, before));
}

#[test]
fn work_that_leaves_out_an_operand_of_the_last_is_not_waited_for_with_it() {
    let later: [fn(&Rig, Region, Region); 3] = [
        |rig, x, y| copy(rig.a, y, x).unwrap(),
        |rig, x, y| copy(rig.a, part(x, 0, 8), part(y, 8, 16)).unwrap(),
        |rig, _, _| fill(rig.a, rig.device(), 1).unwrap(),
    ];
    for queue_later in later {
        let rig = Rig::full();
        let (x, y) = (mirrored(&rig, 7), mirrored(&rig, 0));
        copy(rig.a, x, y).unwrap();
        let _pause = rig.pause(rig.a);
        queue_later(&rig, x, y);
        assert_eq!(read(part(y, 0, 8)), [7; 8]);
    }
}

#[test]
fn nothing_relies_on_a_copy_that_the_driver_has_yet_to_take() {
    let rig = Rig::full();
    let (x, target, other) = (mirrored(&rig, 7), rig.mapped(), rig.b);
    rig.probe.during_next_enqueue(move || {
        let meanwhile = move || {
            assert!(matches!(other.copy(x, target, Ticket::none()), Err(Obstacle::Busy)));
            assert!(is_ready(x, Read) && !is_ready(x, Write));
        };
        thread::spawn(meanwhile).join().unwrap();
    });
    rig.simulator.fail(Call::Copy, 0);

    assert!(copy(rig.a, x, target).is_err());

    copy(rig.b, x, target).unwrap();
    assert_eq!(read(target), [7; 64]);
}

#[test]
fn managed_memory_is_prefetched_where_the_host_has_written_enough_of_it() {
    let rig = Rig::full();
    let x = managed(&rig);
    assert_eq!(prefetched(&rig, x, part(x, 0, LARGE)), [LARGE]);
    assert_eq!(prefetched(&rig, part(x, 0, 0), part(x, 0, 2 * LARGE - 1)), []);
    assert_eq!(prefetched(&rig, part(x, 0, 0), x), [2 * LARGE + 1]);
    drop(view(x, Read).unwrap());
    assert_eq!(prefetched(&rig, part(x, 1, LARGE), x), []);
    assert_eq!(prefetched(&rig, part(x, 1, LARGE + 1), x), [LARGE]);
}

#[test]
fn managed_memory_is_not_prefetched_after_a_hint_or_on_a_limited_card() {
    let (rig, limited) = (Rig::full(), Rig::limited());
    let [advised, moved, unable] = [&rig, &rig, &limited].map(managed);
    part(advised, 0, 1).advise(Advice::ReadMostly).unwrap();
    call(|ticket| rig.a.prefetch(part(moved, 0, 1), Place::Host, ticket)).unwrap();

    assert_eq!(prefetched(&rig, advised, advised), []);
    assert_eq!(prefetched(&rig, moved, moved), []);
    assert_eq!(prefetched(&limited, unable, unable), []);
}
