//! Brief accesses, with and without the permit that an earlier one leaves.

use std::sync::Arc;

use unibuf_core::backend::{MemoryKind, Visibility};
use unibuf_core::conflict::Access::{self, Read, Write};
use unibuf_core::{Bytes, LARGEST_BRIEF_ACCESS, Polling, Region, Ticket};

use crate::java::*;
use crate::rig::*;

/// Whether the access is made, which is then at the region's first byte.
fn is_made(region: Region, access: Access) -> bool {
    let mut seen = None;
    let made = region.access_briefly(access, Polling::default(), |at| seen = Some(at.0)).unwrap();
    assert_eq!(seen, made.then(|| region.memory.host_address().unwrap().0 + region.offset));
    made
}

/// Runs `test` on new memory, and on some for which this thread has a permit.
fn with_and_without_permit(test: impl Fn(&Rig, Region)) {
    for has_permit in [false, true] {
        on_both_cards(|rig| {
            let x = rig.mapped();
            assert!(!has_permit || is_made(part(x, 8, 16), Write));
            test(rig, x);
        });
    }
}

#[test]
fn only_a_conflicting_view_is_in_the_way() {
    with_and_without_permit(|_, x| {
        let reading = view(part(x, 0, 8), Read).unwrap();
        assert!(is_made(part(x, 8, 16), Write) && is_made(x, Read));
        assert!(!is_made(part(x, 7, 16), Write));
        drop(reading);
        let _writing = view(part(x, 0, 8), Write).unwrap();
        assert!(is_made(part(x, 8, 16), Read) && !is_made(x, Read));
    });
}

#[test]
fn a_buffer_is_left_for_a_view_to_revoke() {
    with_and_without_permit(|_, x| {
        let _buffer = buffer(part(x, 0, 8)).unwrap();
        assert!(is_made(part(x, 8, 16), Write) && !is_made(x, Read));
    });
}

#[test]
fn only_conflicting_work_is_in_the_way_and_only_until_it_is_done() {
    with_and_without_permit(|rig, x| {
        let pause = rig.pause(rig.a);
        copy(rig.a, part(x, 0, 8), part(x, 8, 16)).unwrap();
        assert!(is_made(part(x, 0, 8), Read) && is_made(part(x, 16, 24), Write));
        assert!(!is_made(part(x, 0, 8), Write) && !is_made(part(x, 8, 16), Read));
        drop(pause);
        rig.drain_unseen(rig.a);
        assert!(is_made(x, Write));
    });
}

#[test]
fn a_permit_to_read_beside_work_lets_nobody_write() {
    let rig = Rig::full();
    let (x, _pause) = (rig.mapped(), rig.pause(rig.a));
    copy(rig.a, x, rig.mapped()).unwrap();
    assert!(is_made(x, Read) && is_made(x, Read) && !is_made(x, Write));
}

#[test]
fn memory_that_another_call_has_reserved_is_left_to_it() {
    with_and_without_permit(|rig, x| {
        let _buffer = buffer(part(x, 0, 8)).unwrap();
        let ticket = reservation(try_fill(rig.a, x, Ticket::none()));
        assert!(!is_made(part(x, 8, 16), Read));
        ticket.cancel();
    });
}

#[test]
fn no_access_reaches_past_its_allocation_or_into_closed_memory() {
    with_and_without_permit(|rig, x| {
        assert!(!is_made(part(x, 1, SIZE + 1), Read));
        assert!(!is_made(Region { offset: u64::MAX, size: Bytes(2), ..x }, Read));
        assert!(is_made(x, Write));
        close(x);
        assert!(is_made(rig.mapped(), Read) && !is_made(x, Read));
    });
}

#[test]
fn a_permit_is_of_no_use_once_the_card_is_lost() {
    let mut rig = Rig::full();
    rig.expects_loss = true;
    let (x, y) = (rig.mapped(), rig.mapped());
    assert!(is_made(x, Write));
    rig.simulator.fault_next_work();
    fill(rig.a, y, 1).unwrap();
    assert!(synchronize(rig.a).is_err());
    assert!(!is_made(x, Read));
}

#[test]
fn what_needs_more_than_the_entrys_lock_is_left_to_a_view() {
    let (full, limited) = (Rig::full(), Rig::limited());
    assert!(is_made(full.managed(Visibility::Global), Write));
    assert!(!is_made(limited.managed(Visibility::Global), Read));
    assert!(!is_made(full.device(), Read));
    let bytes = Arc::from([0; SIZE as usize]);
    assert!(!is_made(full.register(&bytes, false).unwrap(), Read));
    let most = LARGEST_BRIEF_ACCESS as u64;
    let large = allocate(full.gpu, MemoryKind::Mapped, 1 << 20).unwrap();
    assert!((0..512).all(|at| is_made(part(large, at * 1021, at * 1021 + most), Write)));
    assert!(!is_made(part(large, 0, most + 1), Read));
}
