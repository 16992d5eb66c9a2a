//! Reports what no hook sees: an instruction that the processor refuses, and an empty loop.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::{io, ptr};

use super::hooks;
use super::mapping::Mapping;

/// The fault may be that the thread's own stack is spent.
const STACK_SIZE: usize = 1 << 20;

/// How much of the processor's time passes between two looks at what it is running.
const TICK: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 100_000 };

type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

thread_local! {
    static STEPS_AT_LAST_TICK: Cell<u64> = const { Cell::new(0) };
    /// Where the module's code lies.
    static CODE: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// g++ puts no step in `while (true) {}`.
extern "C" fn tick(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: that is what the kernel gives a handler.
    let registers = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    let at = registers.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    let at = registers.pc as usize;
    // In the module's own code, no hook is using the run.
    let (start, end) = CODE.get();
    if hooks::is_running() && (start..end).contains(&at) {
        hooks::with(|run| {
            if STEPS_AT_LAST_TICK.replace(run.steps) == run.steps && run.is_late() {
                run.report(run.late(run.library.code_at(at)))
            }
        });
    }
}

extern "C" fn crash(signal: c_int, about: *mut libc::siginfo_t, _: *mut c_void) {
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

pub fn report_crashes_and_hangs(code: Range<usize>) -> io::Result<()> {
    CODE.set((code.start, code.end));
    let stack = Box::leak(Box::new(Mapping::open_near(0, STACK_SIZE)?));
    let stack =
        libc::stack_t { ss_sp: stack.0.start as *mut c_void, ss_flags: 0, ss_size: STACK_SIZE };
    let check = |status| if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) };
    let handle = |signal, handler: Handler, flag| {
        // SAFETY: zeroes are an empty action, and a `Handler` takes SA_SIGINFO's arguments.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = handler as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | flag;
            check(libc::sigaction(signal, &action, ptr::null_mut()))
        }
    };
    // SAFETY: the stack lasts for ever.
    check(unsafe { libc::sigaltstack(&stack, ptr::null_mut()) })?;
    for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP] {
        handle(signal, crash, libc::SA_RESETHAND)?;
    }
    handle(libc::SIGVTALRM, tick, libc::SA_RESTART)?;
    let timer = libc::itimerval { it_interval: TICK, it_value: TICK };
    // SAFETY: the timer is only read.
    check(unsafe { libc::setitimer(libc::ITIMER_VIRTUAL, &timer, ptr::null_mut()) })
}
