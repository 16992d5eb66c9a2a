//! What a module's glue calls, on the stack of the thread that is running.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr;

use super::block::{Collective, Operation};
use super::fault::Outcome;
use super::fibres;
use super::launch::Run;
use super::order::Kind;

/// The address that a hook's caller returns to.
pub type Caller = usize;

/// `hooks` in `glue.cpp`.
#[repr(C)]
pub struct Hooks {
    pub step: extern "C" fn(Caller),
    pub enter: extern "C" fn(Caller, Caller),
    pub leave: extern "C" fn(),
    pub access: extern "C" fn(usize, usize, Kind, Caller),
    pub misaligned: extern "C" fn(&Misalignment, usize, Caller),
    pub out_of_bounds: extern "C" fn(&BadIndex, u64, Caller),
    fail: extern "C" fn(*const c_char, *const c_char, Caller),
    barrier: extern "C" fn(i32, Caller) -> u32,
    warp: extern "C" fn(Operation, u32, u64, u32, Caller) -> u64,
    atomic_begin: extern "C" fn(usize, u32, u32, Caller) -> u64,
    atomic_end: extern "C" fn(u64),
    fence: extern "C" fn(),
    give_way: extern "C" fn(),
    clock: extern "C" fn() -> u64,
    print: extern "C" fn(*const u8, usize),
    allocate: extern "C" fn(usize) -> usize,
    release: extern "C" fn(usize, Caller),
}

pub const HOOKS: Hooks = Hooks {
    step,
    enter,
    leave,
    access,
    misaligned,
    out_of_bounds,
    fail,
    barrier,
    warp,
    atomic_begin,
    atomic_end,
    fence,
    give_way,
    clock,
    print,
    allocate,
    release,
};

/// These three are laid out as both compilers' undefined-behaviour sanitizers have them.
#[repr(C)]
struct Type {
    family: u16,
    /// An integer's is the logarithm of its bits, doubled, and 1 more if it is signed.
    detail: u16,
    name: [c_char; 0],
}

#[repr(C)]
pub struct Misalignment {
    location: [usize; 2],
    of: *const Type,
    alignment_bits: u8,
}

#[repr(C)]
pub struct BadIndex {
    location: [usize; 2],
    array: *const Type,
    index: *const Type,
}

/// # Safety
/// The compiler has made the description.
unsafe fn name_of(described: *const Type) -> String {
    // SAFETY: the name that follows the description ends in a zero.
    let name = unsafe { CStr::from_ptr((&raw const (*described).name).cast()) }.to_string_lossy();
    // It is in quotes, and may be followed by "(aka ...)".
    name.split('\'').nth(1).unwrap_or(&name).into()
}

thread_local! {
    static RUN: Cell<*mut Run<'static>> = const { Cell::new(ptr::null_mut()) };
    /// The address and the size of the atomic that has begun.
    static ATOMIC: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Makes `run` the launch that the hooks, and [`with`] in `body`, work on.
pub fn during<T>(run: &mut Run, body: impl FnOnce() -> T) -> T {
    RUN.set(ptr::from_mut(run).cast());
    let result = body();
    RUN.set(ptr::null_mut());
    result
}

pub fn is_running() -> bool {
    !RUN.get().is_null()
}

/// `body` must not call this again, resume a fibre or suspend one.
#[inline]
pub fn with<T>(body: impl FnOnce(&mut Run) -> T) -> T {
    // SAFETY: `during` has lent the run, and no other use of it is under way.
    body(unsafe { RUN.get().as_mut() }.expect("no launch is running"))
}

fn suspend() {
    // SAFETY: only a kernel calls a hook, and it runs in a fibre.
    unsafe { fibres::suspend() }
}

/// Does not return if the launch must stop. `body` is given the code of the call.
#[inline]
fn checked<T>(caller: Caller, body: impl FnOnce(&mut Run, u32) -> Outcome<T>) -> T {
    let code_of =
        |run: &Run| run.block.calls.place(run.block.current, run.library.code_at(caller - 1)).code;
    match with(|run| body(run, code_of(run))) {
        Ok(value) => value,
        Err(stop) => {
            with(|run| run.stop(stop));
            suspend();
            unreachable!("a launch that has stopped is not resumed")
        }
    }
}

fn wait() -> u64 {
    suspend();
    with(|run| run.block.threads[run.block.current].result)
}

extern "C" fn step(caller: Caller) {
    let on_stack = 0u8;
    if checked(caller, |run, code| run.step(code, (&raw const on_stack).addr())) {
        suspend();
    }
}

extern "C" fn enter(from: Caller, function: Caller) {
    with(|Run { block, library, .. }| {
        let [code, function] = [from, function].map(|it| library.code_at(it - 1));
        block.calls.enter(block.current, code, function, library);
    });
}

extern "C" fn leave() {
    with(|run| run.block.calls.leave(run.block.current));
}

extern "C" fn access(at: usize, size: usize, kind: Kind, caller: Caller) {
    if size > 0 && !with(|run| run.is_own_stack(at, size)) {
        access_beyond_stack(at, size, kind, caller);
    }
}

#[inline(never)]
fn access_beyond_stack(at: usize, size: usize, kind: Kind, caller: Caller) {
    if !kind.is_plain() && checked(caller, |run, code| Ok(run.give_way_before(at, kind, code))) {
        suspend();
    }
    checked(caller, |run, code| run.access(at, size, kind, code));
}

extern "C" fn misaligned(about: &Misalignment, at: usize, caller: Caller) {
    // SAFETY: the compiler has made `about`.
    let (what, alignment) = (unsafe { name_of(about.of) }, 1 << about.alignment_bits);
    // A card's compiler aligns `float pair[2]` for the float2 that it is used as, or keeps it in
    // registers. The host's aligns only arrays of 16 bytes or more.
    if alignment >= 16 || !with(|run| run.is_own_stack(at, 1)) {
        checked(caller, |run, code| Err(run.misaligned(at, &what, alignment, code).into()))
    }
}

extern "C" fn out_of_bounds(about: &BadIndex, bits: u64, caller: Caller) {
    // SAFETY: the compiler has made `about`.
    let (array, detail) = unsafe { (name_of(about.array), (*about.index).detail) };
    let unused = 64u32.saturating_sub(1 << (detail >> 1));
    let index = if detail & 1 == 1 { (bits << unused) as i64 >> unused } else { bits as i64 };
    let what = format!("used the index {index} on an array of the type {array}");
    checked(caller, |run, code| {
        Err(run.fault(code, what).advising("That is out of bounds.").into())
    })
}

extern "C" fn fail(what: *const c_char, detail: *const c_char, caller: Caller) {
    // SAFETY: both are literals.
    let parts = [what, detail].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    checked(caller, |run, code| Err(run.fault(code, parts.concat()).into()))
}

extern "C" fn barrier(predicate: i32, caller: Caller) -> u32 {
    checked(caller, |run, code| run.block.wait_at_barrier(code, predicate != 0));
    wait() as u32
}

extern "C" fn warp(
    operation: Operation,
    mask: u32,
    value: u64,
    source: u32,
    caller: Caller,
) -> u64 {
    let collective = Collective { operation, mask, value, source };
    checked(caller, |run, code| run.block.wait_in_collective(code, collective));
    wait()
}

extern "C" fn atomic_begin(at: usize, size: u32, kind: u32, caller: Caller) -> u64 {
    let size = size as usize;
    checked(caller, |run, code| {
        if !at.is_multiple_of(size) {
            return Err(run.misaligned(at, "atomic", size, code).into());
        }
        if run.is_own_stack(at, size) {
            return Err(run.fault(code, "used an atomic on a local variable").into());
        }
        Ok(())
    });
    access_beyond_stack(
        at,
        size,
        [Kind::Accumulate, Kind::Select, Kind::Exchange][kind as usize],
        caller,
    );
    ATOMIC.set((at, size));
    with(|run| run.is_in_atomic = true);
    let mut bits = [0; 8];
    // SAFETY: the access has passed its checks.
    bits[..size].copy_from_slice(unsafe { std::slice::from_raw_parts(at as *const u8, size) });
    u64::from_le_bytes(bits)
}

extern "C" fn atomic_end(bits: u64) {
    let (at, size) = ATOMIC.get();
    // SAFETY: `atomic_begin` has checked the access, and that it is of at most 8 bytes.
    unsafe { ptr::copy_nonoverlapping(bits.to_le_bytes().as_ptr(), at as *mut u8, size) };
    with(|run| run.is_in_atomic = false);
}

extern "C" fn fence() {
    with(|run| run.block.order.fence(run.block.current));
}

extern "C" fn give_way() {
    with(|run| run.block.give_way());
    suspend();
}

extern "C" fn clock() -> u64 {
    with(|run| run.steps)
}

extern "C" fn print(text: *const u8, size: usize) {
    // SAFETY: the glue has just written the text.
    with(|run| run.print(unsafe { std::slice::from_raw_parts(text, size) }));
}

extern "C" fn allocate(size: usize) -> usize {
    with(|run| run.allocate(size))
}

extern "C" fn release(start: usize, caller: Caller) {
    checked(caller, |run, code| run.release(start, code));
}
