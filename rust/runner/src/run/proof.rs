//! Proves that a module calls the hooks, which are no stable interface of its compiler.

use std::cell::Cell;
use std::io;

use super::hooks::{BadIndex, Caller, HOOKS, Hooks, Misalignment};
use super::library::Library;
use super::order::Kind;

const CHECKS: [&str; 7] =
    ["loops", "reads", "writes", "alignment", "the bounds of local arrays", "calls", "returns"];

thread_local! {
    static SEEN: [Cell<bool>; CHECKS.len()] = Default::default();
}

fn see(check: usize) {
    SEEN.with(|seen| seen[check].set(true));
}

extern "C" fn step(_: Caller) {
    see(0);
}

extern "C" fn access(at: usize, _: usize, kind: Kind, _: Caller) {
    if at % 2 == 1 {
        see(if kind.modifies() { 2 } else { 1 });
    }
}

extern "C" fn misaligned(_: &Misalignment, _: usize, _: Caller) {
    see(3);
}

extern "C" fn out_of_bounds(_: &BadIndex, _: u64, _: Caller) {
    see(4);
}

extern "C" fn enter(_: Caller, _: Caller) {
    see(5);
}

extern "C" fn leave() {
    see(6);
}

/// Runs the bugs that `entries.h` plants, and then gives the module its real hooks.
pub fn prove_and_install_hooks(library: &Library) -> io::Result<()> {
    let table = library.hooks()? as *mut Hooks;
    let bugs = library.address_of("__unibuf_planted_bugs")?;
    let mut seeing = HOOKS;
    (seeing.step, seeing.access, seeing.enter, seeing.leave) = (step, access, enter, leave);
    (seeing.misaligned, seeing.out_of_bounds) = (misaligned, out_of_bounds);
    let mut room = [0u32; 3];
    // SAFETY: these are the types of both in C++, and the bugs stay within `room`.
    unsafe {
        table.write(seeing);
        std::mem::transmute::<usize, extern "C" fn(*mut u32, i32)>(bugs)(
            room.as_mut_ptr().byte_add(1),
            1,
        );
        table.write(HOOKS);
    }
    match SEEN.with(|seen| seen.iter().position(|seen| !seen.get())) {
        Some(missed) => Err(io::Error::other(format!(
            "its compiler does not check {}. Name another in unibuf.simulator.compiler",
            CHECKS[missed]
        ))),
        None => Ok(()),
    }
}
