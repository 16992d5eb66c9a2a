//! A card without concurrent managed access, where unrelated work endangers the host.

use unibuf_core::ErrorKind::{Conflict, State};
use unibuf_core::backend::MemoryKind;
use unibuf_core::backend::Visibility::{Global, Host, Stream};
use unibuf_core::conflict::Access::{Read, Write};
use unibuf_core::{BudgetSettings, GpuHandle, Region};

use crate::java::*;
use crate::rig::*;

/// Memory of the host, of every stream, of stream "a" and of stream "b".
fn one_in_each_state(rig: &Rig) -> [Region; 4] {
    let memories = [Host, Global, Host, Host].map(|visibility| rig.managed(visibility));
    for (stream, memory) in [(rig.a, memories[2]), (rig.b, memories[3])] {
        attach(stream, memory, Stream).unwrap();
        synchronize(stream).unwrap();
    }
    memories
}

#[test]
fn the_host_waits_for_the_unrelated_work_that_its_memory_is_exposed_to() {
    for (rig, ready) in [(Rig::limited(), [true, false, false, true]), (Rig::full(), [true; 4])] {
        let memories = one_in_each_state(&rig);
        let _pause = rig.pause(rig.a);
        fill(rig.a, rig.mapped(), 1).unwrap();
        assert_eq!(memories.map(|memory| is_ready(memory, Read)), ready);
        assert_eq!(memories.map(|memory| is_over(memory.writers().unwrap())), ready);
    }
}

#[test]
fn unrelated_work_revokes_the_buffers_that_are_exposed_to_it() {
    for (rig, revoked) in [(Rig::limited(), [false, true, true, false]), (Rig::full(), [false; 4])]
    {
        let buffers = one_in_each_state(&rig).map(|memory| buffer(memory).unwrap());
        fill(rig.a, rig.mapped(), 1).unwrap();
        assert_eq!(buffers.map(|buffer| buffer.revoked_by().is_some()), revoked);
    }
}

#[test]
fn an_exposed_view_refuses_unrelated_work_until_it_ends() {
    let rig = Rig::limited();
    let ([_, global, of_a, _], other) = (one_in_each_state(&rig), rig.mapped());
    let guard = view(global, Read).unwrap();
    assert_refused(fill(rig.b, other, 1), Conflict, "\"x\" (managed, 64 B) is global and has an");
    drop(guard);
    let _guard = view(of_a, Read).unwrap();
    assert_refused(fill(rig.a, other, 1), Conflict, "is attached to that stream");
    fill(rig.b, other, 1).unwrap();
}

#[test]
fn gpus_on_one_card_share_the_record() {
    let rig = Rig::limited();
    let other = GpuHandle::open(&rig.gpu.card().unwrap(), BudgetSettings::default()).unwrap();
    let stream = other.new_stream(None).unwrap();
    let (ours, theirs) = (rig.managed(Global), allocate(other, MemoryKind::Mapped, SIZE).unwrap());
    let guard = view(ours, Read).unwrap();
    assert_refused(fill(stream, theirs, 1), Conflict, "no concurrentManagedAccess");
    drop(guard);
    let pause = rig.pause(stream);
    fill(stream, theirs, 1).unwrap();
    close_stream(stream);
    assert!(!is_ready(ours, Read));
    drop(pause);
    close_gpu(other);
}

#[test]
fn allocating_gives_the_card_no_work_under_a_global_view() {
    let rig = Rig::limited();
    let guard = view(rig.managed(Global), Write).unwrap();
    let (device, global) = (rig.device(), rig.managed(Global));
    assert_eq!(rig.probe.enqueued.get(), 0);
    view(global, Write).unwrap().set(8);
    drop(guard);
    copy(rig.a, part(global, 0, 8), part(device, 0, 8)).unwrap();
    copy(rig.b, part(device, 0, 16), part(global, 0, 16)).unwrap();
    assert_eq!(read(part(global, 7, 9)), [8, 0]);
    assert_eq!(rig.probe.enqueued.get(), 4, "each is set up once");
}

#[test]
fn global_memory_is_attached_once_just_before_its_first_use() {
    // A full card has a new block as global already, and so is told only of one that was attached.
    for (rig, attaches) in [(Rig::limited(), 1), (Rig::full(), 0)] {
        let global = rig.managed(Global);
        assert_eq!(rig.probe.enqueued.get(), 0);
        fill(rig.a, global, 1).unwrap();
        assert_eq!(rig.probe.enqueued.get(), attaches + 1);
        fill(rig.a, global, 2).unwrap();
        assert_eq!(rig.probe.enqueued.get(), attaches + 2);
        let x = rig.managed(Global);
        attach(rig.a, x, Stream).unwrap();
        fill(rig.a, x, 1).unwrap();
        assert_eq!(rig.probe.enqueued.get(), attaches + 4);
        synchronize(rig.a).unwrap();
        close(x);
        fill(rig.a, rig.managed(Global), 1).unwrap();
        assert_eq!(rig.probe.enqueued.get(), attaches + 6);
    }
}

#[test]
fn only_host_attached_blocks_are_reused() {
    for (rig, cached) in [(Rig::limited(), [0, 0, 256]), (Rig::full(), [256; 3])] {
        let cached_after = |last| {
            let x = rig.managed(Global);
            fill(rig.a, x, 1).unwrap();
            attach(rig.a, x, last).unwrap();
            synchronize(rig.a).unwrap();
            close(x);
            rig.usage(MemoryKind::Managed).cached
        };
        assert_eq!([Global, Stream, Host].map(cached_after), cached);
    }
}

#[test]
fn a_block_that_is_closed_while_it_is_being_made_global_is_not_reused() {
    let rig = Rig::limited();
    let (x, global) = (rig.managed(Global), rig.managed(Global));
    rig.probe.during_next_enqueue(move || close(x));
    assert_refused(fill(rig.a, x, 1), State, "closed");
    // This waits for all work on the card.
    read(global);
    assert_eq!(rig.usage(MemoryKind::Managed).cached, 0);
}

#[test]
fn mapped_memory_is_reached_without_the_cards_lock() {
    let rig = Rig::limited();
    let x = rig.mapped();
    // A peek at managed memory holds that lock.
    let read_meanwhile = |_| {
        let reader = std::thread::spawn(move || read(x));
        eventually("the read was over", || reader.is_finished());
        reader.join().unwrap()
    };
    assert_eq!(rig.managed(Global).peek(read_meanwhile), Ok(vec![0; 64]));
}
