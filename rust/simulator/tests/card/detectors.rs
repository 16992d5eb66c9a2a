use unibuf_core::backend::{Backend, Block, Pattern, Visibility, Work};
use unibuf_core::{Bytes, DeviceAddress, HostAddress};

use crate::rig::*;

fn attach(block: &dyn Block, to: Visibility) -> Work {
    Work::Attach { memory: block.device_address(), to }
}

#[test]
fn a_stray_address_loses_the_device() {
    assert_lost(Rig::full().run(&fill(DeviceAddress(64), 1, 0)), &["a fill", "no live block"]);

    let rig = Rig::full();
    let block = rig.managed();
    assert_lost(rig.run(&fill(block.device_address(), 9, 0)), &["9 B", "runs past"]);

    let rig = Rig::full();
    let block = rig.managed();
    let target = block.device_address().offset(1);
    let misaligned = Work::Fill { target, size: Bytes(4), pattern: Pattern::Int(1) };
    assert_lost(rig.run(&misaligned), &["not aligned"]);

    let rig = Rig::full();
    assert_lost(rig.run(&attach(&*rig.holding(&[0]), Visibility::Host)), &["managed block"]);
}

#[test]
fn writing_read_only_memory_loses_the_device() {
    static CONSTANT: [u8; 4] = [1, 2, 3, 4];
    let rig = Rig::full();
    let constant =
        rig.card.register(HostAddress(CONSTANT.as_ptr() as u64), Bytes(4), true).unwrap();
    let block = rig.holding(&[0_u8; 4]);
    rig.run(&copy(&*constant, &*block, 4)).unwrap();
    assert_eq!(read::<u8>(&*block, 4), CONSTANT);
    assert_lost(rig.run(&copy(&*block, &*constant, 4)), &["read-only"]);
}

#[test]
fn an_unordered_conflict_loses_the_device_even_if_the_first_work_has_ended() {
    let rig = Rig::full();
    let (shared, target, other) = (rig.managed(), rig.managed(), rig.card.new_queue().unwrap());
    rig.queue.enqueue(&copy(&*shared, &*target, 8)).unwrap();
    // This waits for the copy, but tells the host nothing.
    drop(rig.managed());
    let names = [("a fill", other.handle()), ("a copy", rig.queue.handle())]
        .map(|(work, handle)| format!("{work} on stream {handle:#x}"));
    let write = fill(shared.device_address().offset(7), 1, 0);
    assert_lost(other.enqueue(&write), &[&names[0], &names[1], "nothing orders"]);
}

#[test]
fn shared_reads_adjacent_writes_and_observed_work_do_not_conflict() {
    let rig = Rig::full();
    let (source, target) = (rig.holding(&[1_u8; 4]), rig.holding(&[0_u8; 8]));
    let other = rig.card.new_queue().unwrap();
    rig.queue.enqueue(&copy(&*source, &*target, 4)).unwrap();
    let (from, upper) = (source.device_address(), target.device_address().offset(4));
    other
        .enqueue(&Work::Copy { source: from, target: upper, size: Bytes(4), has_device_end: false })
        .unwrap();
    let event = rig.mark(&*other);
    until(|| event.is_done()).unwrap();
    rig.run(&fill(upper, 2, 2)).unwrap();
    assert_eq!(read::<u8>(&*target, 8), [1, 1, 1, 1, 2, 2, 1, 1]);
}

#[test]
fn zeroing_under_unfinished_work_loses_the_device() {
    let rig = Rig::full();
    let block = rig.managed();
    rig.queue.enqueue(&fill(block.device_address().offset(4), 4, 1)).unwrap();
    block.zero_on_host(Bytes(4)).unwrap();
    assert_lost(block.zero_on_host(Bytes(5)), &["zeroing", "a fill"]);
}

#[test]
fn a_limited_card_stops_work_on_memory_that_its_stream_cannot_see() {
    let rig = Rig::limited();
    let block = rig.managed();
    assert_lost(rig.run(&fill(block.device_address(), 8, 1)), &["attached to the host"]);

    for dropped in [false, true] {
        let rig = Rig::limited();
        let (block, owner) = (rig.managed(), rig.card.new_queue().unwrap());
        let work = fill(block.device_address(), 8, 1);
        owner.enqueue(&attach(&*block, Visibility::Stream)).unwrap();
        owner.enqueue(&work).unwrap();
        drain(&*owner).unwrap();
        let _owner = (!dropped).then_some(owner);
        assert_lost(rig.run(&work), &[if dropped { "to the host" } else { "attached to stream" }]);
    }
}

#[test]
fn a_limited_card_stops_the_host_while_a_stream_that_sees_the_memory_is_busy() {
    use Visibility::{Global, Host, Stream};
    for (make, to, owner_is_busy, fatal) in [
        (Rig::limited as fn() -> Rig, Host, true, false),
        (Rig::limited, Stream, false, false),
        (Rig::limited, Stream, true, true),
        (Rig::limited, Global, false, true),
        (Rig::full, Global, true, false),
    ] {
        let rig = make();
        let (block, unrelated) = (rig.managed(), rig.holding(&[0_u8]));
        let other = rig.card.new_queue().unwrap();
        rig.run(&attach(&*block, to)).unwrap();
        block.zero_on_host(Bytes(8)).unwrap();
        let busy = if owner_is_busy { &rig.queue } else { &other };
        busy.enqueue(&fill(unrelated.device_address(), 1, 1)).unwrap();
        match block.zero_on_host(Bytes(8)) {
            zeroed if fatal => assert_lost(zeroed, &["is busy", "concurrentManagedAccess"]),
            zeroed => assert_eq!(zeroed, Ok(())),
        }
    }
}
