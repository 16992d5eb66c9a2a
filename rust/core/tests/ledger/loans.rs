//! Lending a stream and regions to a borrower.

use unibuf_core::ErrorKind::{Conflict, Driver, State};
use unibuf_core::backend::Visibility::{Global, Host};
use unibuf_core::backend::{Backend, MemoryKind, Pattern, Work};
use unibuf_core::conflict::Access::{self, Read, Write};
use unibuf_core::{LoanHandle, Region, Result, StreamHandle, Ticket};
use unibuf_simulator::Call;

use crate::java::*;
use crate::rig::*;

fn lend(stream: StreamHandle, region: Region, access: Access) -> Result<LoanHandle> {
    call(|ticket| stream.lend(&[(region, access.into())], ticket))
}

/// What a borrower does: it queues work that the ledger does not see.
fn fill_as_borrower(rig: &Rig, loan: LoanHandle, region: Region, byte: u8) {
    let (queue, addresses) = loan.terms().unwrap();
    let work = Work::Fill { target: addresses[0], size: region.size, pattern: Pattern::Byte(byte) };
    rig.simulator.wrap_queue(queue).unwrap().enqueue(&work).unwrap();
}

#[test]
fn a_borrowers_work_is_ordered_like_any_other() {
    on_both_cards(|rig| {
        let (x, y) = (rig.mapped(), rig.mapped());
        let pause = rig.pause(rig.b);
        fill(rig.b, x, 1).unwrap();
        let loan = lend(rig.a, part(x, 8, 16), Write).unwrap();
        fill_as_borrower(rig, loan, part(x, 8, 16), 2);
        loan.end();
        assert_refused(loan.terms(), State, "has ended");
        copy(rig.b, x, y).unwrap();
        drop(pause);
        assert_eq!(read(part(y, 7, 9)), [1, 2]);
    });
}

#[test]
fn a_loan_guards_its_regions_as_a_view_does() {
    let rig = Rig::full();
    let x = rig.mapped();
    let old = buffer(x).unwrap();
    let loan = lend(rig.a, x, Read).unwrap();
    assert_eq!(old.revoked_by().unwrap(), "lend on stream \"a\"");
    let words = "a loan to foreign code to read bytes [0, 64). Let the call to lend return first.";
    assert_refused(view(x, Write), Conflict, words);
    assert_refused(lend(rig.b, x, Write), Conflict, words);
    let _guard = view(x, Read).unwrap();
    loan.end();
    assert_refused(lend(rig.a, x, Write), Conflict, "read view");
}

#[test]
fn what_is_lent_outlasts_the_loan_and_its_work() {
    let rig = Rig::full();
    let (x, pause) = (rig.mapped(), rig.pause(rig.a));
    let loan = lend(rig.a, x, Write).unwrap();
    close(x);
    let returned = awaited(rig.a.close(Ticket::none()));
    fill_as_borrower(&rig, loan, x, 1);
    loan.end();
    assert!(is_over(returned));
    assert!(close_stream(rig.a));
    let usage = rig.usage(MemoryKind::Mapped);
    assert_eq!((usage.allocations, usage.cached), (0, 0));
    drop(pause);
    eventually("the block came back", || rig.usage(MemoryKind::Mapped).cached == 256);
}

#[test]
fn a_closing_gpu_takes_no_more_work_and_waits_for_a_loan() {
    let rig = Rig::full();
    let (x, y) = (rig.mapped(), rig.mapped());
    let loan = lend(rig.a, x, Write).unwrap();
    awaited(rig.gpu.close_streams()).end();
    assert_refused(fill(rig.a, y, 1), State, "this Gpu is closed");
    loan.end();
}

#[test]
fn a_limited_card_keeps_exposed_memory_from_the_host_during_a_loan_and_its_work() {
    let rig = Rig::limited();
    let (x, global, _pause) = (rig.mapped(), rig.managed(Global), rig.pause(rig.a));
    let loan = lend(rig.a, x, Write).unwrap();
    synchronize(rig.a).unwrap();
    assert_refused(view(global, Read), Conflict, "stream \"a\" is lent to foreign code");
    assert!(is_ready(rig.managed(Host), Write));
    for held in [x, global] {
        assert_refused(held.peek(drop), Conflict, "in a loan");
    }
    fill_as_borrower(&rig, loan, x, 1);
    loan.end();
    assert!(!is_ready(global, Read));
}

#[test]
fn a_loan_that_fails_holds_nothing() {
    let rig = Rig::full();
    let (x, _pause) = (rig.mapped(), rig.pause(rig.b));
    fill(rig.b, x, 1).unwrap();
    rig.simulator.fail(Call::WaitForEvent, 0);
    assert_refused(lend(rig.a, x, Write), Driver, "injected");
    assert!(fill(rig.b, x, 2).is_ok() && close_stream(rig.a));
}

#[test]
fn a_wait_from_within_a_loan_ends_after_the_loan() {
    let rig = Rig::full();
    let loan = lend(rig.a, rig.mapped(), Write).unwrap();
    let wait = rig.a.work_so_far().unwrap();
    loan.end();
    assert!(is_over(wait));
}

#[test]
fn a_wait_for_work_on_a_lent_stream_leaves_out_the_borrowers_later_work() {
    let rig = Rig::full();
    let (lent, own) = (rig.mapped(), rig.mapped());
    let loan = lend(rig.a, lent, Write).unwrap();
    fill(rig.a, own, 1).unwrap();
    let pause = rig.pause(rig.a);
    fill_as_borrower(&rig, loan, lent, 2);
    assert_eq!(read(part(own, 0, 1)), [1]);
    drop(pause);
    loan.end();
}
