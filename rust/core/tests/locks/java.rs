//! Java's half of the protocol, for many threads: `Calls`, `Buffers` and `Claims`.

use std::sync::Arc;

use shuttle::sync::Mutex;
use shuttle::thread;
use unibuf_core::conflict::{Access, Holder};
use unibuf_core::{
    BufferName, ClaimId, EntryHandle, ErrorKind, GpuHandle, HostAddress, Obstacle, Outcome,
    Polling, Region, Result, Ticket, ViewRequest, WaitHandle,
};

use crate::toy::{HostTouch, Toy};

/// A buffer. Once it is settled, the host is taken to be touching it until it is revoked.
struct Scope {
    name: (EntryHandle, ClaimId),
    touch: Option<HostTouch>,
}

pub struct Java {
    pub toy: Arc<Toy>,
    scopes: Mutex<Vec<Scope>>,
}

pub fn finish(wait: WaitHandle) {
    while !wait.poll(Polling::default()).unwrap() {
        thread::yield_now();
    }
    wait.end();
}

impl Java {
    pub fn new(toy: Arc<Toy>) -> Self {
        Self { toy, scopes: Mutex::default() }
    }

    pub fn call<T>(&self, mut attempt: impl FnMut(Ticket) -> Outcome<T>) -> Result<T> {
        let mut ticket = Ticket::none();
        let result = loop {
            match attempt(ticket) {
                Ok(value) => break Ok(value),
                Err(Obstacle::Refused(error)) => break Err(error),
                Err(Obstacle::Wait(wait)) => finish(wait),
                Err(Obstacle::Busy | Obstacle::BudgetSpent(_)) => thread::yield_now(),
                Err(Obstacle::Revoke(next)) => {
                    std::mem::replace(&mut ticket, next).cancel();
                    next.buffers().unwrap().into_iter().for_each(|name| self.revoke(name));
                }
            }
        };
        if ticket != Ticket::none() {
            ticket.cancel();
            let refusal = result.as_ref().err().map(|error| error.kind());
            let by_a_rule = matches!(refusal, Some(ErrorKind::Conflict | ErrorKind::Attach));
            assert!(!by_a_rule, "a call revoked buffers, and was then refused");
        }
        result
    }

    pub fn close_gpu(&self, gpu: GpuHandle) {
        let work = self.call(|_| gpu.close_streams()).unwrap();
        self.call(|_| gpu.close_memory()).unwrap();
        finish(work);
        finish(gpu.finish_closing().unwrap());
    }

    /// Each of the toy's objects holds it. A leak exhausts the steps that a schedule may take.
    pub fn await_all_released(&self) {
        while Arc::strong_count(&self.toy) > 1 {
            thread::yield_now();
        }
    }

    fn revoke(&self, BufferName { memory, claim, range }: BufferName) {
        let mut scopes = self.scopes.lock().unwrap();
        scopes.retain(|scope| scope.name != (memory, claim));
        Region { memory, offset: range.start, size: range.size() }.end_claim(claim);
    }

    pub fn buffer(&self, region: Region) -> Result<()> {
        let (holder, access) = (Holder::Buffer, Access::Write);
        let opened = self.call(|_| {
            let mut scopes = self.scopes.lock().unwrap();
            let opened = region
                .open(ViewRequest { holder, intent: access.into(), only_if_ready: false })?
                .unwrap();
            scopes.push(Scope { name: (region.memory, opened.claim), touch: None });
            Ok(opened)
        })?;
        if !opened.settled {
            self.call(|_| region.settle(opened.claim, access.into(), Polling::default()))?;
        }
        let mut scopes = self.scopes.lock().unwrap();
        let name = (region.memory, opened.claim);
        if let Some(scope) = scopes.iter_mut().find(|scope| scope.name == name) {
            scope.touch = Some(self.toy.touch(region.memory.host_address()?.0, holder, access));
        }
        Ok(())
    }

    /// Like `getFloat` or `put`.
    pub fn access(&self, region: Region, access: Access) -> Result<()> {
        let touch = |at: HostAddress| {
            let _touch = self.toy.touch(at.0, Holder::View(0), access);
            thread::yield_now();
        };
        if region.access_briefly(access, Polling::default(), touch)? {
            return Ok(());
        }
        self.view(region, access, false)
    }

    pub fn view(&self, region: Region, access: Access, only_if_ready: bool) -> Result<()> {
        let holder = Holder::View(0);
        let request = ViewRequest { holder, intent: access.into(), only_if_ready };
        let Some(opened) = self.call(|_| region.open(request))? else { return Ok(()) };
        if !opened.settled {
            self.call(|_| region.settle(opened.claim, access.into(), Polling::default())).unwrap();
        }
        let touch = self.toy.touch(region.memory.host_address().unwrap().0, holder, access);
        thread::yield_now();
        drop(touch);
        if region.end_claim(opened.claim) {
            self.call(|ticket| region.memory.revert(ticket)).unwrap();
        }
        Ok(())
    }
}
