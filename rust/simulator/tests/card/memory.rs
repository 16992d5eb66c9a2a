use std::thread;

use unibuf_core::backend::{Advice, Backend, MemoryKind, Pattern, Place, Work};
use unibuf_core::{Bytes, ErrorKind, HostAddress};
use unibuf_simulator::{CardModel, SimulatedCard};

use crate::rig::*;

#[test]
fn a_missing_device_names_those_that_exist() {
    let model = CardModel { devices: 2, ..CardModel::default() };
    assert_eq!(SimulatedCard::open(model, 1).unwrap().capabilities().ordinal, 1);
    assert_fails(SimulatedCard::open(model, 2), ErrorKind::Argument, &["devices 0 to 1"]);
}

#[test]
fn fresh_memory_is_aligned_and_not_zero() {
    let rig = Rig::full();
    for (size, alignment) in [(3, 256), (4096, 4096), (5000, 4096)] {
        let block = rig.card.allocate(MemoryKind::Mapped, Bytes(size)).unwrap();
        assert_eq!(block.device_address().0 % alignment, 0);
        assert!(!read::<u8>(&*block, size as usize).contains(&0));
        block.zero_on_host(Bytes(size - 1)).unwrap();
        let bytes = read::<u8>(&*block, size as usize);
        assert_eq!(bytes.iter().position(|byte| *byte != 0), Some(size as usize - 1));
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    let card = Rig::of(CardModel { total_memory: Bytes(1000), ..CardModel::default() }).card;
    let block = card.allocate(MemoryKind::Device, Bytes(600)).unwrap();
    assert_eq!(block.host_address(), None);
    assert_fails(card.allocate(MemoryKind::Device, Bytes(401)), ErrorKind::OutOfMemory, &["400 B"]);
    drop(block);
    assert_eq!(card.free_device_memory(), Ok(Bytes(1000)));
    for size in [1 << 60, u64::MAX] {
        assert_fails(card.allocate(MemoryKind::Mapped, Bytes(size)), ErrorKind::OutOfMemory, &[]);
    }
}

#[test]
fn a_fill_repeats_its_pattern_within_its_range() {
    let rig = Rig::full();
    let block = rig.holding(&[9_u32; 4]);
    let target = block.device_address().offset(4);
    rig.run(&Work::Fill { target, size: Bytes(8), pattern: Pattern::Int(0x0102_0304) }).unwrap();
    assert_eq!(read::<u32>(&*block, 4), [9, 0x0102_0304, 0x0102_0304, 9]);
}

#[test]
fn dropping_a_block_waits_for_all_work_and_blocks_nothing_else() {
    let rig = Rig::full();
    let (busy, unrelated, free) =
        (rig.holding(&[0_u8]), rig.holding(&[0_u8]), rig.holding(&[0_u8]));
    rig.card.pause(Some(rig.queue.handle()));
    rig.queue.enqueue(&fill(busy.device_address(), 1, 2)).unwrap();
    let done = rig.mark(&*rig.queue);
    let dropper = thread::spawn(move || {
        drop(unrelated);
        done.is_done()
    });
    let other = rig.card.new_queue().unwrap();
    for value in 0..100 {
        other.enqueue(&fill(free.device_address(), 1, value)).unwrap();
        drain(&*other).unwrap();
    }
    rig.card.resume_all();
    assert_eq!(dropper.join().unwrap(), Ok(true));
}

#[test]
fn registered_ranges_are_located_and_cannot_overlap() {
    let card = Rig::full().card;
    let owned = [0_u8; 64];
    let at = |offset| HostAddress(owned.as_ptr() as u64 + offset);
    let block = card.register(at(16), Bytes(16), true).unwrap();
    for offset in [1, 16, 31] {
        assert_fails(
            card.register(at(offset), Bytes(16), true),
            ErrorKind::Argument,
            &["overlaps"],
        );
    }
    let _neighbour = card.register(at(0), Bytes(16), true).unwrap();
    let base = block.device_address();
    let found = card.locate(base.offset(15)).unwrap().unwrap();
    assert_eq!((found.kind, found.base, found.size), (MemoryKind::Mapped, base, Bytes(16)));
    assert_eq!(card.locate(base.offset(16)), Ok(None));
    drop(block);
    assert_eq!(card.locate(base), Ok(None));
}

#[test]
fn hints_check_their_range() {
    let rig = Rig::full();
    let block = rig.managed();
    let at = block.device_address();
    rig.card.advise(at, Bytes(8), Advice::ReadMostly).unwrap();
    rig.run(&Work::Prefetch { at, size: Bytes(8), to: Place::Device }).unwrap();
    assert_fails(rig.card.advise(at, Bytes(9), Advice::Clear), ErrorKind::Driver, &["runs past"]);
    assert_lost(rig.run(&Work::Prefetch { at, size: Bytes(9), to: Place::Host }), &["runs past"]);
}
