//! Frees things off the caller's thread, because the driver blocks a free behind unrelated work.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::sync::thread;
use crate::sync::{Condvar, Mutex, MutexGuard};
use crate::wait::Points;

const POLL: Duration = Duration::from_millis(1);
const LINGER: Duration = Duration::from_millis(250);

type Remains = Box<dyn Send>;

/// A queue of things to drop, with a thread for as long as there are any.
#[derive(Default)]
pub(crate) struct Reaper {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    in_use: Vec<(Points, Remains)>,
    ready: VecDeque<Remains>,
    accepted: u64,
    dropped: u64,
    running: bool,
    /// Whether a sweep has taken `in_use` away to poll it.
    sweeping: bool,
}

impl Reaper {
    /// Drops `remains` once the work up to `after` is done.
    pub fn dispose(self: &Arc<Self>, after: Points, remains: impl Send + 'static) {
        let mut state = self.state.lock();
        if after.is_empty() {
            state.accept(Box::new(remains));
        } else {
            state.in_use.push((after, Box::new(remains)));
        }
        self.wake(&mut state);
    }

    /// A count that [`has_dropped`](Self::has_dropped) reaches when all that can go now has gone.
    pub fn backlog(self: &Arc<Self>) -> u64 {
        let mut state = self.state.lock();
        while state.sweeping {
            MutexGuard::unlocked(&mut state, thread::yield_now);
        }
        Self::sweep(&mut state);
        self.wake(&mut state);
        state.accepted
    }

    pub fn has_dropped(self: &Arc<Self>, count: u64) -> bool {
        let mut state = self.state.lock();
        self.wake(&mut state);
        state.dropped >= count
    }

    /// If no thread can be started now, the next call tries again.
    fn wake(self: &Arc<Self>, state: &mut State) {
        if state.running {
            self.arrived.notify_one();
        } else if !state.is_empty() {
            let reaper = Arc::clone(self);
            let thread = thread::Builder::new().name("unibuf-reaper".into());
            state.running = thread.spawn(move || reaper.run()).is_ok();
        }
    }

    fn run(&self) {
        let mut state = self.state.lock();
        loop {
            Self::sweep(&mut state);
            while let Some(remains) = state.ready.pop_front() {
                MutexGuard::unlocked(&mut state, || drop(remains));
                state.dropped += 1;
            }
            let pause = if state.is_empty() { LINGER } else { POLL };
            if self.arrived.wait_for(&mut state, pause).timed_out() && state.is_empty() {
                state.running = false;
                return;
            }
        }
    }

    /// Makes ready what its work has let go. The driver is polled with the lock released.
    fn sweep(state: &mut MutexGuard<'_, State>) {
        if state.sweeping || state.in_use.is_empty() {
            return;
        }
        state.sweeping = true;
        let waiting = std::mem::take(&mut state.in_use);
        let (over, in_use): (Vec<_>, Vec<_>) = MutexGuard::unlocked(state, || {
            waiting.into_iter().partition(|(after, _)| after.are_over())
        });
        state.in_use.extend(in_use);
        over.into_iter().for_each(|both| state.accept(Box::new(both)));
        state.sweeping = false;
    }
}

impl State {
    fn accept(&mut self, remains: Remains) {
        self.ready.push_back(remains);
        self.accepted += 1;
    }

    fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.in_use.is_empty() && !self.sweeping
    }
}
