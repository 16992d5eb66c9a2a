//! One `Gpu` with a little of everything, and the calls that threads make on it.

use std::sync::Arc;

use shuttle::rand::{Rng, thread_rng};
use shuttle::sync::Mutex;
use unibuf_core::backend::MemoryKind::{self, Device, Managed, Mapped};
use unibuf_core::backend::Pattern;
use unibuf_core::backend::Visibility::{self, Global, Host, Stream};
use unibuf_core::conflict::Access::{self, Read, Write};
use unibuf_core::{
    AllocationRequest, BudgetSettings, Bytes, Card, ErrorKind, GpuHandle, Obstacle, Region, Result,
    StreamHandle, Ticket, TransferRequest,
};

use crate::java::{Java, finish};
use crate::toy::{PIECE, Toy, ToyCard};

/// It is no size class, so a block that takes all of it is cut to fit.
pub const MANAGED_BUDGET: u64 = 4000;

pub struct World {
    java: Java,
    pub gpu: GpuHandle,
    streams: [StreamHandle; 2],
    /// Two managed allocations, a mapped one and one on the device.
    pub memories: [Region; 4],
    closed: Mutex<bool>,
}

pub fn pick<T: Copy>(choices: &[T]) -> T {
    choices[thread_rng().gen_range(0..choices.len())]
}

pub fn request(kind: MemoryKind, visibility: Visibility, size: u64) -> AllocationRequest {
    let bytes = size as i64;
    AllocationRequest { kind, bytes, visibility, label: None, zeroed: true, retry_when_full: false }
}

fn allocate(
    java: &Java,
    gpu: GpuHandle,
    (kind, visibility): (MemoryKind, Visibility),
    size: u64,
) -> Result<Region> {
    let memory = java.call(|_| gpu.allocate(request(kind, visibility, size)))?;
    Ok(Region { memory, offset: 0, size: Bytes(size) })
}

/// Another thread can make a call wrong, or close what it names. The toy fails some attaches.
fn allow_refusal(result: Result<()>) {
    use ErrorKind::{Attach, Conflict, Driver, State};
    if let Err(error) = result {
        assert!(matches!(error.kind(), Attach | Conflict | State | Driver), "{error:?}");
    }
}

impl World {
    pub fn open(limited: bool) -> Self {
        let java = Java::new(Toy::new(limited));
        let card = Card::new(Arc::new(ToyCard::new(&java.toy)));
        let (pinned, managed) = (Some(Bytes(1 << 20)), Some(Bytes(MANAGED_BUDGET)));
        let pinned_reserve = pick(&[None, Some(Bytes(8 * PIECE.0))]);
        let defaults = BudgetSettings::default();
        let budgets =
            BudgetSettings { pinned, managed, oversubscribe: true, pinned_reserve, ..defaults };
        let gpu = GpuHandle::open(&card, budgets).unwrap();
        let streams = [(); 2].map(|()| gpu.new_stream(None).unwrap());
        let memories = [(Managed, Global), (Managed, Host), (Mapped, Host), (Device, Host)]
            .map(|what| allocate(&java, gpu, what, 2 * PIECE.0).unwrap());
        Self { java, gpu, streams, memories, closed: Mutex::new(false) }
    }

    pub fn allocate(&self, kind: MemoryKind, visibility: Visibility, size: u64) -> Result<Region> {
        allocate(&self.java, self.gpu, (kind, visibility), size)
    }

    /// Asks for the whole managed budget until it is there, as `waitingUpTo` does.
    pub fn wait_for_managed_budget(&self) -> Result<()> {
        let patient = || AllocationRequest {
            retry_when_full: true,
            ..request(Managed, Host, MANAGED_BUDGET)
        };
        let allocate = |_| match self.gpu.allocate(patient()) {
            Err(Obstacle::BudgetSpent(_)) => Err(Obstacle::Busy),
            outcome => outcome,
        };
        self.java.call(allocate).map(drop)
    }

    pub fn close(&self, region: Region) {
        self.java.call(|_| region.memory.close()).unwrap();
    }

    /// Makes a call that leaves everything open.
    pub fn use_at_random(&self) {
        let (java, stream, any) = (&self.java, pick(&self.streams), pick(&self.memories));
        let (managed, on_host) = (pick(&self.memories[..2]), pick(&self.memories[..3]));
        allow_refusal(match thread_rng().gen_range(0..15) {
            0 | 1 => java.view(on_host, pick(&[Read, Write]), pick(&[false, false, true])),
            2 | 3 => java.buffer(on_host),
            4 => java.call(|ticket| stream.fill(any, Pattern::Byte(1), ticket)),
            5 | 6 if any != on_host => {
                let (source, target) = pick(&[(any, on_host), (on_host, any)]);
                java.call(|ticket| stream.copy(source, target, ticket))
            }
            10..13 => self.transfer(stream, any, pick(&[Read, Write])),
            13 | 14 => java.access(on_host, pick(&[Read, Write])),
            7 => self.lend(stream, any),
            _ => {
                let to = pick(&[Host, Global, Stream, Stream]);
                java.call(|ticket| stream.attach(managed.memory, to, ticket))
            }
        });
    }

    pub fn act_at_random(&self) {
        let stream = pick(&self.streams);
        match thread_rng().gen_range(0..24) {
            0 | 1 => self.close(pick(&self.memories)),
            2 | 3 => _ = self.java.call(|ticket| stream.close(ticket)).unwrap(),
            4 => self.close_gpu(),
            5 | 6 => allow_refusal(
                self.allocate(pick(&[Managed, Mapped]), Global, 2 * PIECE.0).map(drop),
            ),
            7 => allow_refusal(self.gpu.describe().and(self.gpu.new_stream(None)).map(drop)),
            8..11 => allow_refusal(self.use_scratch(stream)),
            11 => (0..10).for_each(|_| self.gpu.age_pool()),
            _ => self.use_at_random(),
        }
    }

    /// Allocates in stream order, and closes that under the work of any stream.
    pub fn use_scratch(&self, stream: StreamHandle) -> Result<()> {
        let size = Bytes(2 * PIECE.0);
        let memory = self.java.call(|_| stream.allocate(request(Device, Host, size.0)))?;
        let (scratch, user) = (Region { memory, offset: 0, size }, pick(&self.streams));
        let used = self.java.call(|ticket| user.fill(scratch, Pattern::Byte(1), ticket));
        self.close(scratch);
        used
    }

    /// Mostly accesses the mapped memory briefly, and otherwise does something that ends permits.
    pub fn access_or_interfere(&self) {
        let (java, stream, mapped) = (&self.java, self.any_stream(), self.memories[2]);
        allow_refusal(match thread_rng().gen_range(0..16) {
            0 => java.call(|_| mapped.memory.close()),
            1 | 2 => java.call(|ticket| stream.fill(mapped, Pattern::Byte(1), ticket)),
            3 => java.call(|ticket| stream.copy(mapped, self.memories[3], ticket)),
            4 => java.view(mapped, pick(&[Read, Write]), false),
            5 => java.buffer(mapped),
            6 => java.access(self.memories[0], Write),
            _ => java.access(mapped, pick(&[Read, Write])),
        });
    }

    pub fn any_stream(&self) -> StreamHandle {
        pick(&self.streams)
    }

    fn lend(&self, stream: StreamHandle, region: Region) -> Result<()> {
        let loan = self.java.call(|ticket| stream.lend(&[(region, Write.into())], ticket))?;
        let (queue, addresses) = loan.terms().unwrap();
        self.java.toy.run(queue as usize, &[(addresses[0].0, Write)]);
        loan.end();
        Ok(())
    }

    fn transfer(&self, stream: StreamHandle, region: Region, access: Access) -> Result<()> {
        let request = TransferRequest {
            region,
            access,
            delivery: None,
            piece: PIECE,
            slots: 2,
            retry_when_full: false,
        };
        let transfer = self.java.call(|_| stream.stage(request))?;
        transfer.layout()?.slots.into_iter().for_each(|slot| self.java.toy.fill_slot(slot));
        let begun = self.java.call(|ticket| transfer.begin(ticket)).map(|arrival| {
            arrival.into_iter().for_each(finish);
            (0..2).for_each(|slot| transfer.queue_piece(slot, slot as u64 * PIECE.0).unwrap());
        });
        transfer.end();
        begun
    }

    fn close_gpu(&self) {
        let mut closed = self.closed.lock().unwrap();
        if !std::mem::replace(&mut *closed, true) {
            self.java.close_gpu(self.gpu);
        }
    }

    /// Checks what must hold once every call has returned, and then that nothing leaks.
    pub fn check_and_close(self) {
        for region in self.memories {
            if let Some(owner) = region.memory.attach_status().ok().and_then(|it| it.stream) {
                assert!(owner.label().is_ok(), "memory stays attached to a closed stream");
            }
            for stream in self.streams {
                match stream.announce(region, Write, Ticket::none()) {
                    Err(Obstacle::Busy) => panic!("a reservation has outlived its call"),
                    Err(Obstacle::Wait(_)) => panic!("a transfer has outlived its call"),
                    Err(Obstacle::Revoke(ticket)) => ticket.cancel(),
                    Err(Obstacle::Refused(error)) if error.kind() == ErrorKind::Conflict => {
                        panic!("a claim has outlived its view: {error}")
                    }
                    _ => {}
                }
            }
        }
        self.close_gpu();
        self.java.await_all_released();
    }
}
