use unibuf_core::backend::{Backend, MemoryKind};
use unibuf_core::{Bytes, ErrorKind};
use unibuf_simulator::Call;

use crate::rig::*;

#[test]
fn an_injected_failure_fires_once_and_adds_no_work() {
    let rig = Rig::full();
    let block = rig.holding(&[0_u8]);
    rig.card.fail(Call::Fill, 1);
    rig.card.fail(Call::Allocate, 0);
    rig.run(&fill(block.device_address(), 1, 1)).unwrap();
    let refused = rig.run(&fill(block.device_address(), 1, 2));
    assert_fails(refused, ErrorKind::Driver, &["fill", "injected"]);
    assert!(rig.queue.is_idle().unwrap() && rig.card.failure_pending());
    assert_eq!(read::<u8>(&*block, 1), [1]);

    let allocate = || rig.card.allocate(MemoryKind::Device, Bytes(1));
    assert_fails(allocate(), ErrorKind::OutOfMemory, &["injected"]);
    assert!(allocate().is_ok() && !rig.card.failure_pending());
}

#[test]
fn any_counts_every_call_but_the_polls() {
    let rig = Rig::full();
    rig.card.fail(Call::Any, 2);
    let event = rig.mark(&*rig.queue);
    assert!(event.is_done().unwrap() && rig.queue.is_idle().unwrap());
    assert_fails(rig.card.free_device_memory(), ErrorKind::Driver, &["free memory", "injected"]);
}

#[test]
fn a_fault_spoils_half_the_output_and_every_later_call_names_it() {
    let rig = Rig::full();
    let (block, later) = (rig.holding(&[0_u8; 4]), rig.holding(&[0_u8]));
    let held = rig.card.new_queue().unwrap();
    rig.card.pause(Some(held.handle()));
    held.enqueue(&fill(later.device_address(), 1, 1)).unwrap();
    let event = rig.mark(&*held);
    rig.card.fault_next_work();
    let first = rig.run(&fill(block.device_address(), 4, 1));

    assert_lost(first.clone(), &["a fill", "injected"]);
    assert!(matches!(read::<u8>(&*block, 4)[..], [1..=255, 1..=255, 0, 0]));
    assert_eq!(event.is_done().map(drop), first);
    assert_eq!(rig.card.allocate(MemoryKind::Device, Bytes(u64::MAX)).map(drop), first);
    assert_eq!(held.enqueue(&fill(later.device_address(), 1, 1)), first);
    // Returns although the queue is still paused.
    drop(block);
    assert_eq!(read::<u8>(&*later, 1), [0]);
}
