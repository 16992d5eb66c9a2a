//! A stack for each thread that has begun and not returned, and switching between them.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::ptr;

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use rustix::param::page_size;

use super::mapping::{Mapping, STACKS_AT};

const MOST_THREADS: usize = 1024;
const STACK_SIZE: usize = 1 << 20;
/// What a card allows a thread. The rest of a stack is room for the hooks and their reports.
pub const MOST_LOCAL_MEMORY: usize = 512 << 10;

thread_local! {
    static RUNNING: Cell<*const Yielder<(), ()>> = const { Cell::new(ptr::null()) };
}

struct Slot(Range<usize>);

// SAFETY: the range is aligned and open but for its lowest page, and only one fibre has it.
unsafe impl Stack for Slot {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0.end).expect("a stack is not at null")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0.start).expect("a stack is not at null")
    }
}

pub struct Fibre {
    coroutine: Coroutine<(), (), (), Slot>,
    pub stack: Range<usize>,
}

pub struct Stacks {
    mapping: Mapping,
    opened: usize,
    /// The last is the warmest.
    free: Vec<Slot>,
}

impl Stacks {
    pub fn new() -> io::Result<Self> {
        let mapping = Mapping::near(STACKS_AT, MOST_THREADS * STACK_SIZE)?;
        Ok(Self { mapping, opened: 0, free: Vec::new() })
    }

    pub fn range(&self) -> Range<usize> {
        self.mapping.0.clone()
    }

    fn open_another(&mut self) -> io::Result<Slot> {
        let start = self.mapping.0.start + self.opened * STACK_SIZE;
        self.mapping.open(start + page_size()..start + STACK_SIZE)?;
        self.opened += 1;
        // Tops that all fell on the same cache sets would push each other out.
        Ok(Slot(start..start + STACK_SIZE - self.opened % 128 * 448))
    }

    pub fn begin(&mut self, body: impl FnOnce() + 'static) -> io::Result<Fibre> {
        let slot = self.free.pop().map_or_else(|| self.open_another(), Ok)?;
        let stack = slot.0.clone();
        let coroutine = Coroutine::with_stack(slot, move |yielder, ()| {
            RUNNING.set(yielder);
            body();
        });
        Ok(Fibre { coroutine, stack })
    }

    /// Takes a fibre's stack back, whether or not it has returned.
    pub fn end(&mut self, mut fibre: Fibre) {
        // SAFETY: a suspended fibre's frames are the kernel's and a hook's, which own nothing.
        unsafe { fibre.coroutine.force_reset() };
        self.free.push(fibre.coroutine.into_stack());
    }
}

impl Fibre {
    /// Runs it until it is suspended, or returns. It says whether it has returned.
    pub fn resume(&mut self) -> bool {
        matches!(self.coroutine.resume(()), CoroutineResult::Return(()))
    }
}

/// Goes back to whoever resumed the running fibre.
///
/// # Safety
/// A fibre is running.
pub unsafe fn suspend() {
    let yielder = RUNNING.get();
    // SAFETY: it is the running fibre's, and lies on that fibre's stack.
    unsafe { &*yielder }.suspend(());
    RUNNING.set(yielder);
}
