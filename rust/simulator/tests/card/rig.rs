//! A card with one queue, and short ways to use it.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{ptr, slice, thread};

use unibuf_core::backend::{
    Argument, Backend, Block, Event, Kernel, Launch, LaunchShape, MemoryKind, Pattern, Queue, Work,
};
use unibuf_core::{Bytes, DeviceAddress, ErrorKind, Result};
use unibuf_simulator::{CardModel, SimulatedCard, StandIn, set_stand_in};

pub struct Rig {
    pub card: Arc<SimulatedCard>,
    pub queue: Box<dyn Queue>,
}

impl Rig {
    pub fn of(model: CardModel) -> Self {
        let card = SimulatedCard::open(model, 0).unwrap();
        Self { queue: card.new_queue().unwrap(), card }
    }

    pub fn full() -> Self {
        Self::of(CardModel::default())
    }

    pub fn limited() -> Self {
        Self::of(CardModel { concurrent_managed_access: false, ..CardModel::default() })
    }

    pub fn managed(&self) -> Box<dyn Block> {
        self.card.allocate(MemoryKind::Managed, Bytes(8)).unwrap()
    }

    pub fn holding<T: Copy>(&self, values: &[T]) -> Box<dyn Block> {
        let size = Bytes(size_of_val(values) as u64);
        let block = self.card.allocate(MemoryKind::Mapped, size).unwrap();
        // SAFETY: the block is new, aligned and as large as the values.
        unsafe { host::<T>(&*block).copy_from(values.as_ptr(), values.len()) };
        block
    }

    pub fn run(&self, work: &Work) -> Result<()> {
        self.queue.enqueue(work)?;
        drain(&*self.queue)
    }

    /// A timed event, recorded now.
    pub fn mark(&self, queue: &dyn Queue) -> Box<dyn Event> {
        let event = self.card.new_event(true).unwrap();
        queue.record(&*event).unwrap();
        event
    }
}

fn host<T>(block: &dyn Block) -> *mut T {
    ptr::with_exposed_provenance_mut(block.host_address().unwrap().0 as usize)
}

pub fn read<T: Copy>(block: &dyn Block, count: usize) -> Vec<T> {
    // SAFETY: tests read within their blocks, while no work is running on them.
    unsafe { slice::from_raw_parts(host(block), count) }.to_vec()
}

pub fn fill(target: DeviceAddress, size: u64, value: u8) -> Work {
    Work::Fill { target, size: Bytes(size), pattern: Pattern::Byte(value) }
}

pub fn copy(source: &dyn Block, target: &dyn Block, size: u64) -> Work {
    Work::Copy {
        source: source.device_address(),
        target: target.device_address(),
        size: Bytes(size),
        has_device_end: false,
    }
}

pub fn launch(kernel: Arc<dyn Kernel>, arguments: Vec<Argument>) -> Work {
    let shape = LaunchShape { grid: [2, 1, 1], block: [1; 3], shared_memory: Bytes(0) };
    Work::Launch(Launch { kernel, shape, arguments })
}

pub fn launch_of(rig: &Rig, stand_in: StandIn, arguments: Vec<Argument>) -> Work {
    let module = rig.card.compile("__global__ void k() {}", &[]).unwrap();
    let kernel = module.kernel("k").unwrap();
    set_stand_in(&*kernel, stand_in).unwrap();
    launch(kernel, arguments)
}

pub fn until(mut condition: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !condition()? {
        assert!(start.elapsed() < Duration::from_secs(60), "the card hangs");
        thread::yield_now();
    }
    Ok(())
}

pub fn drain(queue: &dyn Queue) -> Result<()> {
    until(|| queue.is_idle())
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, phrases: &[&str]) {
    let error = result.err().expect("the call succeeded");
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(error.message().contains(phrase), "{phrase:?} is not in: {error}");
    }
}

#[track_caller]
pub fn assert_lost<T>(result: Result<T>, phrases: &[&str]) {
    assert_fails(result, ErrorKind::DeviceLost, phrases);
}
