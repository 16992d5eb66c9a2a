//! Frees things off the caller's thread, and if it can while the card is idle. The driver blocks a
//! free behind all work on the card, and meanwhile blocks every thread that would queue more.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::points::Points;
use super::stalls;
use super::timeline::Query;
use super::timeline_list::TimelineList;
use super::wait_list::{WaitList, new_source};
use crate::base::sync::thread;
use crate::base::sync::{Condvar, Mutex, MutexGuard};

const POLL: Duration = Duration::from_millis(4);
const LINGER: Duration = Duration::from_millis(250);

/// How long a free is put off for a card that keeps working.
const LONGEST_DELAY: Duration = Duration::from_secs(1);

/// How many frees are put off for a card whose work a pause or a semaphore holds.
const MOST_DELAYED: usize = 4096;

/// How long a run of frees goes on before the card is looked at again.
const RUN: Duration = Duration::from_millis(1);

/// How something is dropped, once its own work is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freeing {
    /// At once: that never blocks.
    Quick,
    /// When the card is idle, or after a delay.
    WhenIdle,
    /// With no delay, unless work on the card is held, or may come to be.
    Urgent,
}

/// Something that counts against a budget until it is dropped.
pub(crate) trait Charged: Send {
    /// Notes that the reaper has it, and later that its work is done, so that an allocation can
    /// count on its bytes.
    fn note_closed(&mut self, is_idle: bool);
}

enum Disposable {
    Plain { _kept: Box<dyn Send> },
    Charged(Box<dyn Charged>),
}

struct Item {
    after: Points,
    freeing: Freeing,
    disposable: Disposable,
}

/// A queue of things to drop, with a thread for as long as there are any.
pub(crate) struct Reaper {
    /// Its number as something to wait for.
    pub id: u64,
    /// The streams of every `Gpu` on the card.
    pub streams: Mutex<TimelineList>,
    /// What still waits for its work. It is locked while the driver is asked, and before `state`.
    in_use: Mutex<WaitList<Item>>,
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    arrivals: Vec<Item>,
    /// How many items still wait for their work, in `arrivals` and in `in_use`.
    unfinished: usize,
    ready: VecDeque<(Instant, Disposable)>,
    /// Of all that has ever been ready: how many, and how many of those are dropped.
    accepted: u64,
    dropped: u64,
    /// What `accepted` was just after the last urgent item, the last charged one, and the last call
    /// to `hurry`. Until `dropped` reaches one of these, some such item is left.
    urgent: u64,
    charged: u64,
    hurried: u64,
    running: bool,
}

impl Reaper {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            id: new_source(),
            streams: Mutex::default(),
            in_use: Mutex::default(),
            state: Mutex::default(),
            arrived: Condvar::new(),
        })
    }

    /// Drops `disposable` once the work up to `after` is done.
    pub fn dispose(
        self: &Arc<Self>,
        after: Points,
        freeing: Freeing,
        disposable: impl Send + 'static,
    ) {
        self.add(Item {
            after,
            freeing,
            disposable: Disposable::Plain { _kept: Box::new(disposable) },
        });
    }

    /// Like [`dispose`](Self::dispose), for memory.
    pub fn free(self: &Arc<Self>, after: Points, freeing: Freeing, memory: Box<dyn Charged>) {
        self.add(Item { after, freeing, disposable: Disposable::Charged(memory) });
    }

    fn add(self: &Arc<Self>, mut item: Item) {
        let is_ready = item.after.is_empty() && item.freeing != Freeing::Quick;
        item.note_closed(is_ready);
        let mut state = self.state.lock();
        // Otherwise the thread looks again within a poll.
        if state.is_empty() {
            self.arrived.notify_one();
        }
        if is_ready {
            state.accept(item);
        } else {
            state.unfinished += 1;
            state.arrivals.push(item);
        }
        self.start(&mut state);
    }

    /// A count that [`has_dropped`](Self::has_dropped) reaches when all that can go now has gone.
    pub fn backlog(self: &Arc<Self>) -> u64 {
        self.sweep();
        self.arrived.notify_one();
        self.state.lock().accepted
    }

    /// Like [`backlog`](Self::backlog), and none of that is put off any longer.
    pub fn hurry(self: &Arc<Self>) -> u64 {
        self.sweep();
        let mut state = self.state.lock();
        state.hurried = state.accepted;
        self.arrived.notify_one();
        state.accepted
    }

    pub fn has_dropped(self: &Arc<Self>, count: u64) -> bool {
        let mut state = self.state.lock();
        self.start(&mut state);
        state.dropped >= count
    }

    /// Whether memory of any `Gpu` waits for nothing but the reaper.
    pub fn has_memory_to_free(&self) -> bool {
        let state = self.state.lock();
        state.dropped < state.charged
    }

    /// Whether a free would wait for work that unibuf knows of.
    pub fn is_card_busy(&self) -> bool {
        let work = self.streams.lock().work();
        work.iter().any(|point| point.may_be_running(Query::BriefWait))
    }

    /// Finds the items whose work is done, and drops them or lines them up to be dropped.
    pub fn sweep(&self) {
        let mut in_use = self.in_use.lock();
        let arrivals = std::mem::take(&mut self.state.lock().arrivals);
        let over = in_use.sweep(arrivals, |item| Some(item.after.next_running()?.as_blocker()));
        for mut item in over {
            item.note_closed(true);
            let mut state = self.state.lock();
            state.unfinished -= 1;
            if item.freeing != Freeing::Quick {
                state.accept(item);
            }
        }
    }

    /// If no thread can be started now, the next call tries again.
    fn start(self: &Arc<Self>, state: &mut State) {
        if !state.running && !state.is_empty() {
            let reaper = Arc::clone(self);
            let thread = thread::Builder::new().name("unibuf-reaper".into());
            state.running = thread.spawn(move || reaper.run()).is_ok();
        }
    }

    fn run(&self) {
        let mut state = self.state.lock();
        loop {
            MutexGuard::unlocked(&mut state, || self.sweep());
            while self.may_free(&mut state) {
                let start = Instant::now();
                while let Some(disposable) = state.ready.pop_front() {
                    MutexGuard::unlocked(&mut state, || drop(disposable));
                    state.dropped += 1;
                    if start.elapsed() > RUN {
                        break;
                    }
                }
            }
            let pause = if state.is_empty() { LINGER } else { POLL };
            if self.arrived.wait_for(&mut state, pause).timed_out() && state.is_empty() {
                state.running = false;
                return;
            }
        }
    }

    /// Whether to free now, given that the driver may block the free and all launches behind it.
    fn may_free(&self, state: &mut MutexGuard<'_, State>) -> bool {
        let Some((since, _)) = state.ready.front() else { return false };
        let is_needed = |it: &State| it.dropped < it.hurried || it.ready.len() > MOST_DELAYED;
        let is_due = state.dropped < state.urgent || since.elapsed() >= LONGEST_DELAY;
        let is_harmless = || {
            // Whoever would end a stall may have to queue work for that, which the free would block.
            let work = || self.streams.lock().work();
            if is_due { !stalls::may_stall(&work()) } else { !self.is_card_busy() }
        };
        is_needed(state) || MutexGuard::unlocked(state, is_harmless) || is_needed(state)
    }
}

impl Item {
    fn note_closed(&mut self, is_idle: bool) {
        if let Disposable::Charged(memory) = &mut self.disposable {
            memory.note_closed(is_idle);
        }
    }
}

impl State {
    fn accept(&mut self, Item { freeing, disposable, .. }: Item) {
        self.accepted += 1;
        if freeing == Freeing::Urgent {
            self.urgent = self.accepted;
        }
        if matches!(disposable, Disposable::Charged(_)) {
            self.charged = self.accepted;
        }
        self.ready.push_back((Instant::now(), disposable));
    }

    fn is_empty(&self) -> bool {
        self.ready.is_empty() && self.unfinished == 0
    }
}
