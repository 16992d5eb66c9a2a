//! A card and a queue, with short ways to put data in and get it out.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use unibuf_core::backend::*;
use unibuf_core::{Bytes, DeviceAddress, Error, ErrorKind, Result};

const HOLD: &str = r#"
extern "C" __global__ void hold(long long cycles) {
  for (long long start = clock64(); clock64() - start < cycles;) {}
}"#;

pub struct Rig {
    pub card: Arc<dyn Backend>,
    pub queue: Box<dyn Queue>,
    /// Tests take turns, because one's allocations can make another's calls wait.
    _turn: MutexGuard<'static, ()>,
}

impl Rig {
    /// Opens the first card, with the libraries that the usual variables name.
    pub fn open() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock();
        let [driver, cublas, nvrtc] = ["DRIVER", "CUBLAS", "NVRTC"]
            .map(|name| std::env::var_os(format!("UNIBUF_{name}_PATH")).map(Into::into));
        unibuf_cuda::set_paths(unibuf_cuda::Paths { driver, cublas, nvrtc });
        let card = unibuf_cuda::open(0).unwrap();
        Self { queue: card.new_queue().unwrap(), card, _turn: turn }
    }

    pub fn allocate(&self, kind: MemoryKind, size: u64) -> Box<dyn Block> {
        let free = self.card.free_device_memory().unwrap();
        assert!(free.0 > 2 * size + (1 << 30), "the card has only {free} free");
        self.card.allocate(kind, Bytes(size)).unwrap()
    }

    /// Mapped memory that holds `values`.
    pub fn mapped<T: Copy>(&self, values: &[T]) -> Box<dyn Block> {
        let block = self.card.allocate(MemoryKind::Mapped, Bytes(size_of_val(values) as u64));
        let block = block.unwrap();
        let host = block.host_address().unwrap().0 as *mut T;
        // SAFETY: the block is new, aligned, and as large as the values.
        unsafe { host.copy_from(values.as_ptr(), values.len()) };
        block
    }

    /// Queues `work` and waits for it.
    pub fn run(&self, work: Work) {
        self.queue.enqueue(&work).unwrap();
        wait(&*self.queue);
    }

    pub fn kernel(&self, source: &str, name: &str) -> Arc<dyn Kernel> {
        self.card.compile(source, &[]).unwrap().kernel(name).unwrap()
    }

    /// Work that keeps a queue busy for a fifth of a second or more.
    pub fn hold(&self) -> Work {
        let cycles = Argument::Scalar { bytes: 500_000_000u64.to_ne_bytes(), size: 8 };
        launch(&self.kernel(HOLD, "hold"), Bytes(0), vec![cycles])
    }
}

pub fn wait(queue: &dyn Queue) {
    let start = Instant::now();
    while !queue.is_idle().unwrap() {
        assert!(start.elapsed() < Duration::from_secs(30), "the queue never became idle");
        std::thread::yield_now();
    }
}

/// The first `N` numbers of an idle block that holds at least as many.
pub fn read<T: Copy, const N: usize>(block: &dyn Block) -> [T; N] {
    // SAFETY: the tests read only numbers, within the block and after its work.
    unsafe { (block.host_address().unwrap().0 as *const [T; N]).read() }
}

#[track_caller]
pub fn assert_holds<T: Copy + Debug + PartialEq, const N: usize>(
    block: &dyn Block,
    expected: [T; N],
) {
    assert_eq!(read::<T, N>(block), expected);
}

pub fn copy(source: DeviceAddress, target: DeviceAddress, size: u64) -> Work {
    Work::Copy { source, target, size: Bytes(size), has_device_end: false }
}

pub fn fill(target: DeviceAddress, size: u64, pattern: Pattern) -> Work {
    Work::Fill { target, size: Bytes(size), pattern }
}

/// A launch on one thread.
pub fn launch(kernel: &Arc<dyn Kernel>, shared_memory: Bytes, arguments: Vec<Argument>) -> Work {
    let shape = LaunchShape { grid: [1; 3], block: [1; 3], shared_memory };
    Work::Launch(Launch { kernel: kernel.clone(), shape, arguments })
}

pub fn vector(block: &dyn Block, inc: i64) -> Vector {
    Vector { at: block.device_address(), inc }
}

/// The dot product of `n` floats with themselves.
pub fn square(block: &dyn Block, n: i64, result: &dyn Scalar) -> Work {
    let (x, result) = (vector(block, 1), result.device_address());
    let reduction = Reduction::Dot(x);
    Work::Blas(BlasCall::Reduce { precision: Precision::Single, reduction, n, x, result })
}

pub fn float(scalar: &dyn Scalar) -> f32 {
    f32::from_ne_bytes(*scalar.read().first_chunk().unwrap())
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ErrorKind, naming: &str) {
    let error: Error = result.err().expect("it was not refused");
    assert!(error.kind() == kind && error.message().contains(naming), "{error:?}");
}
