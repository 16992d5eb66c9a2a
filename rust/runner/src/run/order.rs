//! Which of a launch's accesses are ordered before which: by program order, by a barrier, by a
//! warp's collective, or by a fence and an atomic.
//!
//! Blocks run one after another, and each has a clock that ticks at every such event. Where the rule
//! is not exact it errs towards order: an atomic acquires all that any thread has released so far.

use std::collections::HashMap;

pub const WARP: usize = 32;

/// The first four are `kind` in `glue.cpp`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    #[default]
    Read,
    Write,
    #[expect(dead_code, reason = "only kernels make it")]
    VolatileRead,
    VolatileWrite,
    /// These three are `__unibuf_atomic_kind` in `hooks.h`.
    Accumulate,
    Select,
    Exchange,
}

impl Kind {
    pub fn modifies(self) -> bool {
        !matches!(self, Self::Read | Self::VolatileRead)
    }

    pub fn uses_old_value(self) -> bool {
        !matches!(self, Self::Write | Self::VolatileWrite | Self::Exchange)
    }

    pub fn is_plain(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }

    pub fn is_volatile(self) -> bool {
        matches!(self, Self::VolatileRead | Self::VolatileWrite)
    }
}

/// What one thread did at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    /// Counted from 1, so that the default is no access.
    pub block: u32,
    time: u32,
    /// The instruction's offset in the library.
    pub code: u32,
    pub thread: u16,
    pub kind: Kind,
}

impl Access {
    pub fn shares_warp_with(&self, other: &Self) -> bool {
        self.block == other.block && self.warp() == other.warp()
    }

    fn warp(&self) -> usize {
        usize::from(self.thread) / WARP
    }

    fn lane(&self) -> usize {
        usize::from(self.thread) % WARP
    }
}

/// The lanes in a mask, lowest first.
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// When the lanes of a warp last came together.
#[derive(Clone, Default)]
struct Meetings {
    all: u32,
    /// For each lane, when it last heard from each other, directly or not.
    pairs: Option<Box<[[u32; WARP]; WARP]>>,
}

impl Meetings {
    fn add(&mut self, mask: Option<u32>, time: u32) {
        let Some(mask) = mask else { return self.all = time };
        let pairs = self.pairs.get_or_insert_default();
        let mut joined = [0; WARP];
        for lane in lanes(mask) {
            joined = std::array::from_fn(|other| joined[other].max(pairs[lane][other]));
            joined[lane] = time;
        }
        lanes(mask).for_each(|lane| pairs[lane] = joined);
    }

    fn between(&self, lane: usize, other: usize) -> u32 {
        self.pairs.as_ref().map_or(0, |pairs| pairs[lane][other]).max(self.all)
    }
}

#[derive(Clone, Default)]
struct Warp {
    /// Any collective ends the lanes' earlier reads, whose values they have by then.
    met: Meetings,
    /// Only `__syncwarp` orders their writes.
    synced: Meetings,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Thread(u16),
    Warp(usize),
    Block,
}

fn scopes_of(access: &Access) -> [Scope; 3] {
    [Scope::Thread(access.thread), Scope::Warp(access.warp()), Scope::Block]
}

/// The accesses in some scope that a fence and then an atomic have published.
struct Release {
    plain_before: u32,
    atomics_before: u32,
    number: u64,
}

#[derive(Clone, Copy, Default)]
struct Thread {
    /// The number of the last release that it knows of.
    acquired: u64,
    /// For each of its scopes, the time up to which its next atomic releases.
    fence: Option<[u32; 3]>,
}

#[derive(Default)]
pub struct Order {
    block: u32,
    time: u32,
    barrier: u32,
    threads: Vec<Thread>,
    warps: Vec<Warp>,
    /// By block and scope, in the order of their times.
    releases: HashMap<(u32, Scope), Vec<Release>>,
    release_count: u64,
    has_fences: bool,
}

impl Order {
    pub fn begin_block(&mut self, threads: usize) {
        (self.block, self.time, self.barrier) = (self.block.saturating_add(1), 0, 0);
        self.threads.clear();
        self.threads.resize(threads, Thread::default());
        self.warps.clear();
        self.warps.resize(threads.div_ceil(WARP), Warp::default());
    }

    pub fn now(&self, thread: usize, code: u32, kind: Kind) -> Access {
        Access { block: self.block, time: self.time, code, thread: thread as u16, kind }
    }

    fn tick(&mut self) -> u32 {
        self.time = self.time.saturating_add(1);
        self.time
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        self.pool_knowledge(0..self.threads.len());
    }

    /// The lanes in `mask`, or else all of the warp's, have done a collective.
    pub fn meet(&mut self, warp: usize, mask: Option<u32>, orders_writes: bool) {
        let time = self.tick();
        self.warps[warp].met.add(mask, time);
        if orders_writes {
            self.warps[warp].synced.add(mask, time);
        }
        let count = self.threads.len();
        let threads = lanes(mask.unwrap_or(!0)).map(|lane| warp * WARP + lane);
        self.pool_knowledge(threads.filter(move |thread| *thread < count));
    }

    /// Threads that come together know what any of them knew, and can release for each other.
    fn pool_knowledge(&mut self, threads: impl Iterator<Item = usize> + Clone) {
        if !self.has_fences {
            return;
        }
        let acquired = threads.clone().map(|thread| self.threads[thread].acquired).max();
        let is_fenced = threads.clone().any(|thread| self.threads[thread].fence.is_some());
        for thread in threads {
            let fence = is_fenced.then(|| self.fence_now(thread));
            self.threads[thread] = Thread { acquired: acquired.unwrap_or(0), fence };
        }
    }

    fn fence_now(&self, thread: usize) -> [u32; 3] {
        let met = &self.warps[thread / WARP].met;
        [self.time, met.between(thread % WARP, thread % WARP), self.barrier]
    }

    pub fn fence(&mut self, thread: usize) {
        self.tick();
        self.has_fences = true;
        self.threads[thread].fence = Some(self.fence_now(thread));
    }

    pub fn is_fenced(&self, thread: usize) -> bool {
        self.threads[thread].fence.is_some()
    }

    /// Takes note of an access that is atomic or volatile.
    pub fn synchronize(&mut self, access: &Access) {
        let thread = &mut self.threads[usize::from(access.thread)];
        thread.acquired = self.release_count;
        let Some(fence) = thread.fence.take_if(|_| access.kind.modifies()) else { return };
        self.release_count += 1;
        // The atomic releases itself too, so that the last block may reset a counter of blocks.
        let atomics = [self.tick(), fence[1], fence[2]];
        for (index, scope) in scopes_of(access).into_iter().enumerate() {
            let earlier = self.releases.entry((self.block, scope)).or_default();
            if earlier.last().is_none_or(|last| last.atomics_before < atomics[index]) {
                earlier.push(Release {
                    plain_before: fence[index],
                    atomics_before: atomics[index],
                    number: self.release_count,
                });
            }
        }
    }

    /// Whether `earlier` is sure to come first on a card too. `later` is happening now.
    #[inline]
    pub fn is_ordered(&self, earlier: &Access, later: &Access) -> bool {
        let in_step = earlier.thread == later.thread || earlier.time < self.barrier;
        (earlier.block == later.block && in_step)
            || self.is_ordered_in_warp(earlier, later)
            || (self.has_fences && self.is_published(earlier, later))
    }

    fn is_ordered_in_warp(&self, earlier: &Access, later: &Access) -> bool {
        let warp = &self.warps[later.warp()];
        let meetings = if earlier.kind.uses_old_value() { &warp.met } else { &warp.synced };
        earlier.shares_warp_with(later)
            && earlier.time < meetings.between(later.lane(), earlier.lane())
    }

    fn is_published(&self, earlier: &Access, later: &Access) -> bool {
        let acquired = self.threads[usize::from(later.thread)].acquired;
        let misses = |release: &Release| {
            earlier.time
                >= if earlier.kind.is_plain() {
                    release.plain_before
                } else {
                    release.atomics_before
                }
        };
        let all = scopes_of(earlier).into_iter();
        acquired > 0
            && all.filter_map(|scope| self.releases.get(&(earlier.block, scope))).any(|releases| {
                let first = releases.get(releases.partition_point(misses));
                first.is_some_and(|release| release.number <= acquired)
            })
    }
}
