//! Bookkeeping that must not grow with the work that has been done.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;

use unibuf_core::Ticket;

use crate::java::*;
use crate::rig::*;

thread_local!(static LARGEST_GROWTH: Cell<usize> = const { Cell::new(0) });

/// Notes the largest size that a thread has made a list grow to.
struct Watched;

#[global_allocator]
static HEAP: Watched = Watched;

// SAFETY: every call is passed to the system's allocator as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, at: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(at, layout) }
    }

    unsafe fn realloc(&self, at: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        LARGEST_GROWTH.set(LARGEST_GROWTH.get().max(size));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(at, layout, size) }
    }
}

#[test]
fn no_list_remembers_every_stream_that_was_ever_opened() {
    const STREAMS: usize = 320;
    let rig = Rig::limited();
    LARGEST_GROWTH.set(0);
    for _ in 0..STREAMS / 32 {
        (0..32).for_each(|_| assert!(close_stream(rig.gpu.new_stream(None).unwrap())));
        finish(rig.gpu.trim().unwrap()).unwrap();
    }
    assert!(LARGEST_GROWTH.get() < STREAMS * size_of::<usize>());
}

#[test]
fn memory_forgets_finished_work_and_the_streams_that_did_it() {
    let rig = Rig::full();
    let (x, card) = (rig.mapped(), rig.gpu.card().unwrap());
    // Each stream that is remembered holds the card.
    let holders = || {
        finish(rig.gpu.trim().unwrap()).unwrap();
        Arc::strong_count(&card)
    };
    let before = holders();
    for at in 0..SIZE {
        let stream = rig.gpu.new_stream(None).unwrap();
        fill(stream, part(x, at, at + 1), 1).unwrap();
        synchronize(stream).unwrap();
        close_stream(stream);
        assert!(holders() <= before + 8);
    }
    fill(rig.a, x, 1).unwrap();
    assert_eq!(holders(), before);
}

#[test]
fn setting_memory_up_leaves_no_reservation_behind() {
    let rig = Rig::full();
    (0..200).for_each(|_| fill(rig.a, rig.device(), 1).unwrap());
    let old = buffer(rig.mapped()).unwrap();
    let ticket = reservation(try_fill(rig.a, old.region, Ticket::none()));
    ticket.cancel();
    assert!((ticket.bits() as u32) < 200, "the slots of {ticket:?}'s table are reused");
}
