//! Three mirrored allocations on a card with room for two. Each has one thread that writes it, with
//! ever higher stamps, so any thread can tell a lost write or another allocation's bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use shuttle::thread;
use unibuf_core::backend::MemoryKind::{Device, Mapped};
use unibuf_core::backend::{Pattern, Place, Visibility};
use unibuf_core::conflict::Holder;
use unibuf_core::freshness::Intent::{self, Overwrite, Read, Write};
use unibuf_core::{
    BudgetSettings, Bytes, Card, ErrorKind, GpuHandle, Polling, Region, Result, StreamHandle,
    ViewRequest,
};

use crate::java::{Java, finish};
use crate::toy::{PIECE, Toy, ToyCard};
use crate::world::{pick, request};

const SIZE: Bytes = Bytes(2 * PIECE.0);

/// Each allocation's stamps start at a multiple of this.
const STAMPS: u32 = 1000;

pub struct Mirrors {
    java: Java,
    gpu: GpuHandle,
    streams: [StreamHandle; 2],
    /// Each with the stamp of the last write that has returned.
    memories: [(Region, AtomicU32); 3],
}

impl Mirrors {
    pub fn open(limited: bool) -> Self {
        let java = Java::new(Toy::new(limited));
        let card = Card::new(Arc::new(ToyCard::new(&java.toy)));
        let (pinned, device) = (Some(Bytes(1 << 20)), Some(Bytes(2 * SIZE.0)));
        let gpu = GpuHandle::open(&card, BudgetSettings { pinned, device, ..Default::default() })
            .unwrap();
        let memories = [1, 2, 3].map(|number| {
            let memory = gpu.allocate_mirrored(request(Mapped, Visibility::Host, SIZE.0)).unwrap();
            java.toy.set_stamp(memory.host_address().unwrap().0, number * STAMPS);
            (Region { memory, offset: 0, size: SIZE }, AtomicU32::new(number * STAMPS))
        });
        java.toy.fails_some_work.store(true, SeqCst);
        Self { java, gpu, streams: [(); 2].map(|()| gpu.new_stream(None).unwrap()), memories }
    }

    pub fn act_as_writer_of(&self, own: usize) {
        let (java, stream, any) = (&self.java, pick(&self.streams), pick(&[0, 1, 2]));
        let ((region, latest), other) = (&self.memories[own], self.memories[any].0);
        let stamp = latest.load(SeqCst) + 1;
        let outcome = match pick(&[0, 0, 0, 1, 2, 2, 3, 3, 4, 5, 6]) {
            0 => java
                .call(|ticket| stream.fill(*region, Pattern::Int(stamp), ticket))
                .map(|()| latest.store(stamp, SeqCst)),
            1 => self.view(own, pick(&[Write, Overwrite])),
            2 => self.view(any, Read),
            3 => self.read_on_card(stream, any),
            4 => {
                let to = pick(&[Place::Host, Place::Device]);
                java.call(|ticket| stream.prefetch(other, to, ticket)).map(drop)
            }
            5 => other.writers().map(finish),
            _ => self.allocate_and_close(),
        };
        if let Err(error) = outcome {
            use ErrorKind::{Conflict, Driver, OutOfMemory};
            assert!(matches!(error.kind(), Conflict | Driver | OutOfMemory), "{error:?}");
        }
    }

    fn check(&self, which: usize, at: u64, at_least: u32) {
        let stamp = self.java.toy.stamp(at);
        assert!(
            stamp >= at_least && stamp / STAMPS == which as u32 + 1,
            "{stamp} is not {at_least}"
        );
    }

    fn view(&self, which: usize, intent: Intent) -> Result<()> {
        let (java, (region, latest), holder) = (&self.java, &self.memories[which], Holder::View(0));
        let before = latest.load(SeqCst);
        let request = ViewRequest { holder, intent, only_if_ready: pick(&[false, false, true]) };
        let Some(opened) = java.call(|_| region.open(request))? else { return Ok(()) };
        let settle = |_| region.settle(opened.claim, intent, Polling::default());
        let granted = if opened.settled { Ok(()) } else { java.call(settle) };
        if granted.is_ok() {
            let at = region.memory.host_address()?.0;
            let _touch = java.toy.touch(at, holder, intent.access());
            if intent.fetches() {
                self.check(which, at, before);
            }
            thread::yield_now();
            if intent != Read {
                java.toy.set_stamp(at, latest.fetch_add(1, SeqCst) + 1);
            }
        }
        region.end_claim(opened.claim);
        granted
    }

    fn read_on_card(&self, stream: StreamHandle, which: usize) -> Result<()> {
        let (region, latest) = &self.memories[which];
        let before = latest.load(SeqCst);
        let memory =
            self.java.call(|_| self.gpu.allocate(request(Mapped, Visibility::Host, SIZE.0)))?;
        let target = Region { memory, offset: 0, size: SIZE };
        let copied = self.java.call(|ticket| stream.copy(*region, target, ticket));
        if copied.is_ok() {
            self.check(which, memory.host_address()?.0, before);
        }
        self.java.call(|_| memory.close())?;
        copied
    }

    fn allocate_and_close(&self) -> Result<()> {
        let memory =
            self.java.call(|_| self.gpu.allocate(request(Device, Visibility::Host, SIZE.0)))?;
        self.java.call(|_| memory.close())
    }

    pub fn check_and_close(self) {
        self.java.toy.fails_some_work.store(false, SeqCst);
        for (which, (region, latest)) in self.memories.iter().enumerate() {
            self.read_on_card(self.streams[0], which).unwrap();
            self.java.view(*region, Read.access(), false).unwrap();
            assert_eq!(
                self.java.toy.stamp(region.memory.host_address().unwrap().0),
                latest.load(SeqCst)
            );
        }
        self.java.close_gpu(self.gpu);
        self.java.await_all_released();
    }
}
