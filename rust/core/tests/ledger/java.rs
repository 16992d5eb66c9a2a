//! Java's half of the protocol: clearing obstacles, and the life of a claim.

use std::cell::RefCell;
use std::fmt::Debug;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use unibuf_core::conflict::{Access, Holder};
use unibuf_core::freshness::Intent;
use unibuf_core::{
    BufferName, ClaimId, ErrorKind, Obstacle, Outcome, Polling, Region, Result, Ticket,
    ViewRequest, WaitHandle,
};

const PATIENCE: Duration = Duration::from_secs(10);

thread_local!(static REVOKED: RefCell<Vec<(BufferName, String)>> = RefCell::default());

/// Spins until `holds` does. After one test has hung, the others give up sooner.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    static HUNG: AtomicBool = AtomicBool::new(false);
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > if HUNG.load(Relaxed) { PATIENCE / 100 } else { PATIENCE } {
            HUNG.store(true, Relaxed);
            panic!("timed out before {what}");
        }
        thread::yield_now();
    }
}

/// Makes a call, and clears every obstacle that it meets.
pub fn call<T>(mut attempt: impl FnMut(Ticket) -> Outcome<T>) -> Result<T> {
    let (mut ticket, mut result) = (Ticket::none(), None);
    eventually("a call went through", || {
        match attempt(ticket) {
            Ok(value) => result = Some(Ok(value)),
            Err(Obstacle::Refused(error)) => result = Some(Err(error)),
            Err(Obstacle::Wait(wait)) => result = finish(wait).err().map(Err),
            Err(Obstacle::Busy | Obstacle::BudgetSpent(_)) => {}
            Err(Obstacle::Revoke(next)) => {
                std::mem::replace(&mut ticket, next).cancel();
                revoke(ticket);
            }
        }
        result.is_some()
    });
    ticket.cancel();
    result.unwrap()
}

/// Revokes the buffers that a reservation names.
pub fn revoke(ticket: Ticket) {
    for name @ BufferName { memory, claim, range } in ticket.buffers().unwrap() {
        assert!(!Region { memory, offset: range.start, size: range.size() }.end_claim(claim));
        REVOKED.with_borrow_mut(|revoked| revoked.push((name, ticket.cause().unwrap())));
    }
}

/// Waits, and ends the wait.
pub fn finish(wait: WaitHandle) -> Result<()> {
    let mut over = Ok(false);
    eventually("a wait was over", || {
        over = wait.poll(Polling::default());
        over != Ok(false)
    });
    wait.end();
    over.map(drop)
}

/// Polls once, and ends the wait.
pub fn is_over(wait: WaitHandle) -> bool {
    let over = wait.poll(Polling::default()).unwrap();
    wait.end();
    over
}

/// The reservation of a call that has stopped for buffers.
#[track_caller]
pub fn reservation<T>(outcome: Outcome<T>) -> Ticket {
    match outcome.err() {
        Some(Obstacle::Revoke(ticket)) => ticket,
        other => panic!("expected buffers to revoke, not {other:?}"),
    }
}

/// The wait of a call that has stopped for one, which is not over.
#[track_caller]
pub fn awaited<T>(outcome: Outcome<T>) -> WaitHandle {
    match outcome.err() {
        Some(Obstacle::Wait(wait)) if wait.poll(Polling::default()) == Ok(false) => wait,
        other => panic!("expected something to wait for, not {other:?}"),
    }
}

pub fn is_busy<T>(outcome: Outcome<T>) -> bool {
    matches!(outcome, Err(Obstacle::Busy))
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}

pub fn request(holder: Holder, access: Access) -> ViewRequest {
    ViewRequest { holder, intent: access.into(), only_if_ready: false }
}

/// A buffer or a view, which ends when it is dropped.
#[derive(Debug)]
pub struct Claim {
    pub region: Region,
    pub id: ClaimId,
    pub intent: Intent,
    pub settled: bool,
}

impl Claim {
    /// Enters a claim, and does not settle it.
    pub fn enter(region: Region, request: ViewRequest) -> Result<Option<Self>> {
        let opened = call(|_| region.open(request))?;
        Ok(opened.map(|opened| Self {
            region,
            id: opened.claim,
            intent: request.intent,
            settled: opened.settled,
        }))
    }

    pub fn settle(self) -> Result<Self> {
        if !self.settled {
            call(|_| self.region.settle(self.id, self.intent, Polling::default()))?;
        }
        Ok(self)
    }

    /// What revoked this buffer, if a call on this thread has.
    pub fn revoked_by(&self) -> Option<String> {
        let is_this =
            |name: &BufferName| (name.memory, name.claim) == (self.region.memory, self.id);
        REVOKED.with_borrow(|all| all.iter().find(|(name, _)| is_this(name)).map(|it| it.1.clone()))
    }

    fn first_byte(&self) -> *mut u8 {
        assert_eq!(self.revoked_by(), None);
        (self.region.memory.host_address().unwrap().0 + self.region.offset) as *mut u8
    }

    pub fn bytes(&self) -> Vec<u8> {
        // SAFETY: the claim keeps the region allocated, and keeps writers out of it.
        unsafe { std::slice::from_raw_parts(self.first_byte(), self.region.size.0 as usize) }.into()
    }

    pub fn set(&self, byte: u8) {
        // SAFETY: the claim keeps the region allocated, and keeps everyone else out of it.
        unsafe { self.first_byte().write_bytes(byte, self.region.size.0 as usize) }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.region.end_claim(self.id) && !thread::panicking() {
            call(|ticket| self.region.memory.revert(ticket)).unwrap();
        }
    }
}

pub fn view(region: Region, access: Access) -> Result<Claim> {
    Claim::enter(region, request(Holder::View(7), access))?.unwrap().settle()
}

pub fn buffer(region: Region) -> Result<Claim> {
    Claim::enter(region, request(Holder::Buffer, Access::Write))?.unwrap().settle()
}

/// Whether a view would open without waiting.
pub fn is_ready(region: Region, access: Access) -> bool {
    let request = ViewRequest { only_if_ready: true, ..request(Holder::View(7), access) };
    Claim::enter(region, request).unwrap().is_some()
}

pub fn read(region: Region) -> Vec<u8> {
    view(region, Access::Read).unwrap().bytes()
}
