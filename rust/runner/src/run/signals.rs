//! Turns what the processor refuses into a report.

use std::ffi::{c_int, c_void};
use std::{io, ptr};

use super::hooks;
use super::mapping::Mapping;

/// The fault may be that the thread's own stack is spent.
const STACK_SIZE: usize = 1 << 20;

extern "C" fn handle(signal: c_int, about: *mut libc::siginfo_t, _: *mut c_void) {
    // Otherwise the instruction runs again, and the signal now ends the process.
    if !hooks::is_running() {
        return;
    }
    // SAFETY: the kernel gives each of these signals an address.
    let at = unsafe { (*about).si_addr() }.addr();
    // The interrupted code never goes on. If it held a lock, the simulator's own limit ends this.
    hooks::with(|run| {
        let code = Some(run.library.code_at(at)).filter(|code| *code != 0).unwrap_or(run.code);
        let fault = match signal {
            libc::SIGFPE => run.fault(code, "divided the most negative integer by -1"),
            libc::SIGSEGV | libc::SIGBUS => run.crash(at),
            _ => run.fault(code, "trapped").advising("Does a function end without its return?"),
        };
        run.report(fault)
    })
}

pub fn report_crashes() -> io::Result<()> {
    let stack = Box::leak(Box::new(Mapping::open_near(0, STACK_SIZE)?));
    let stack =
        libc::stack_t { ss_sp: stack.0.start as *mut c_void, ss_flags: 0, ss_size: STACK_SIZE };
    let check = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    // SAFETY: the stack lasts for ever, zeroes are an empty action, and `handle` takes SA_SIGINFO's
    // arguments.
    unsafe {
        check(libc::sigaltstack(&stack, ptr::null_mut()))?;
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESETHAND;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP] {
            check(libc::sigaction(signal, &action, ptr::null_mut()))?;
        }
    }
    Ok(())
}
