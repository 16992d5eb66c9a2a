//! The threads of the block that is running: which is next, and how they wait for each other.

use std::collections::VecDeque;

use super::calls::{Calls, Place};
use super::fault::{Fault, Outcome};
use super::order::{Access, Kind, Order, WARP, lanes};

const SAME_BARRIER: &str =
    "Each thread of a block that has not returned must come to the same __syncthreads().";

/// What a shuffle reads from a lane that takes no part. It is NaN in every format.
const GARBAGE: u64 = 0x7ff7_7fb7_7fb7_7fb7;

/// `__unibuf_warp_operation` in `hooks.h`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "only kernels make these")]
pub enum Operation {
    #[default]
    Sync,
    Shuffle,
    Ballot,
    Match,
    Active,
}

/// One lane's part in a collective.
#[derive(Clone, Copy, Default)]
pub struct Collective {
    pub operation: Operation,
    pub mask: u32,
    pub value: u64,
    pub source: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Thread {
    /// Where it last waited.
    waited_at: Place,
    collective: Collective,
    /// What its barrier or collective gives.
    pub result: u64,
    /// Its last access to anything but its stack.
    last_access: Option<Place>,
    /// The code and the address of its last access that could be a turn of a spin-wait.
    pub last_poll: (u32, usize),
}

/// Masks of lanes.
#[derive(Clone, Copy)]
struct Warp {
    live: u32,
    in_collective: u32,
}

#[derive(Default)]
pub struct Block {
    pub order: Order,
    pub calls: Calls,
    pub threads: Vec<Thread>,
    pub current: usize,
    warps: Vec<Warp>,
    ready: VecDeque<u16>,
    live: usize,
    /// The first thread at the barrier, how many are there, and how many gave a true predicate.
    barrier: Option<(usize, usize, usize)>,
    passed_barriers: Vec<Place>,
    detour: Option<Detour>,
}

/// A thread's last access before it returned, and a barrier before that which it did not come to.
/// If the others come to that access too, it went round the barrier, and did not just return.
#[derive(Clone, Copy)]
struct Detour {
    place: Place,
    access: Access,
    barrier: Access,
}

impl Block {
    pub fn begin(&mut self, size: usize) {
        self.order.begin_block(size);
        self.calls.begin_block(size);
        self.threads.clear();
        self.threads.resize(size, Thread::default());
        self.warps.clear();
        let live = |first: usize| !0 >> (WARP - (size - first).min(WARP));
        self.warps.extend(
            (0..size).step_by(WARP).map(|first| Warp { live: live(first), in_collective: 0 }),
        );
        self.ready.extend(0..size as u16);
        self.passed_barriers.clear();
        (self.live, self.detour) = (size, None);
    }

    /// What the running thread does now.
    #[inline]
    pub fn now(&self, code: u32, kind: Kind) -> Access {
        self.order.now(self.current, code, kind)
    }

    fn waiting(&self, thread: usize) -> Access {
        self.order.now(thread, self.threads[thread].waited_at.code, Kind::Read)
    }

    /// What two threads did, each at its line in the innermost function that both were inside.
    fn parting(&self, one: (usize, Place), other: (usize, Place)) -> (Access, Access) {
        let codes = self.calls.parting(one.1, other.1);
        (self.order.now(one.0, codes.0, Kind::Read), self.order.now(other.0, codes.1, Kind::Read))
    }

    /// Picks the thread to run, unless all have returned.
    pub fn next(&mut self) -> Outcome<Option<usize>> {
        let Some(thread) = self.ready.pop_front().map(usize::from) else {
            return if self.live == 0 { Ok(None) } else { Err(self.deadlock().into()) };
        };
        self.current = thread;
        if self.warps[thread / WARP].in_collective & (1 << (thread % WARP)) != 0 {
            self.finish_active_mask();
        }
        Ok(Some(thread))
    }

    /// Lets every other thread that can run go first.
    pub fn give_way(&mut self) {
        self.ready.push_back(self.current as u16);
    }

    #[inline]
    pub fn note_access(&mut self, code: u32) -> Outcome {
        let here = self.calls.place(self.current, code);
        self.threads[self.current].last_access = Some(here);
        match self.detour {
            Some(Detour { place, access, barrier }) if place == here => {
                let fault = Fault::new(barrier, "waited at a barrier");
                Err(fault.and(access, "had gone round that barrier").advising(SAME_BARRIER).into())
            }
            _ => Ok(()),
        }
    }

    pub fn end_thread(&mut self) {
        let warp = self.current / WARP;
        self.live -= 1;
        self.warps[warp].live &= !(1 << (self.current % WARP));
        for lane in lanes(self.warps[warp].in_collective) {
            self.finish_collective_if_full(warp * WARP + lane);
        }
    }

    pub fn wait_at_barrier(&mut self, code: u32, predicate: bool) -> Outcome {
        let here = self.calls.place(self.current, code);
        self.threads[self.current].waited_at = here;
        let (first, count, votes) = self.barrier.get_or_insert((self.current, 0, 0));
        let (first, there) = (*first, self.threads[*first].waited_at);
        if there != here {
            let (one, other) = self.parting((first, there), (self.current, here));
            let fault = Fault::new(one, "waited at one barrier").and(other, "came to another");
            return Err(fault.advising(SAME_BARRIER).into());
        }
        (*count, *votes) = (*count + 1, *votes + usize::from(predicate));
        Ok(())
    }

    /// Lets the threads at the barrier go on if no other is left, and says whether it did.
    pub fn open_barrier_if_full(&mut self) -> bool {
        let live = self.live;
        let Some((first, count, votes)) = self.barrier.take_if(|(_, count, _)| *count == live)
        else {
            return false;
        };
        // In a loop, a thread that has left may have come to that access in an earlier round.
        let place = self.threads[first].waited_at;
        if !self.passed_barriers.contains(&place) {
            self.passed_barriers.push(place);
            self.look_for_detour((first, place));
        }
        self.order.pass_barrier();
        for (index, warp) in self.warps.iter().enumerate() {
            for thread in lanes(warp.live).map(|lane| index * WARP + lane) {
                self.threads[thread].result = (count << 16 | votes) as u64;
                self.ready.push_back(thread as u16);
            }
        }
        true
    }

    /// Unoptimized code lies in the order of its source.
    fn look_for_detour(&mut self, waiter: (usize, Place)) {
        if self.live == self.threads.len() || self.detour.is_some() {
            return;
        }
        let has_returned =
            |thread: &usize| self.warps[thread / WARP].live & (1 << (thread % WARP)) == 0;
        self.detour = (0..self.threads.len()).filter(has_returned).find_map(|thread| {
            let place = self.threads[thread].last_access?;
            let (barrier, access) = self.parting(waiter, (thread, place));
            (barrier.code < access.code).then_some(Detour { place, access, barrier })
        });
    }

    pub fn wait_in_collective(&mut self, code: u32, collective: Collective) -> Outcome {
        let (thread, lane) = (self.current, 1 << (self.current % WARP));
        self.threads[thread].waited_at = self.calls.place(thread, code);
        self.threads[thread].collective = collective;
        self.warps[thread / WARP].in_collective |= lane;
        if collective.operation == Operation::Active {
            self.give_way();
        } else if collective.mask & lane == 0 {
            let what =
                format!("gave the mask {:#010x}, which leaves out its own lane", collective.mask);
            return Err(Fault::new(self.waiting(thread), what).into());
        } else {
            self.finish_collective_if_full(thread);
        }
        Ok(())
    }

    /// The lanes that `thread`'s collective still waits for.
    fn missing_lanes(&self, thread: usize) -> u32 {
        let (warp, own) = (self.warps[thread / WARP], self.threads[thread].collective);
        let wanted = own.mask & warp.live;
        if wanted & !warp.in_collective != 0 {
            return wanted & !warp.in_collective;
        }
        let differs = |lane: &usize| {
            let other = &self.threads[thread / WARP * WARP + lane].collective;
            other.operation != own.operation || other.mask & warp.live != wanted
        };
        lanes(wanted).filter(differs).fold(0, |mask, lane| mask | 1 << lane)
    }

    fn finish_collective_if_full(&mut self, thread: usize) {
        let Collective { operation, mask, .. } = self.threads[thread].collective;
        if operation == Operation::Active || self.missing_lanes(thread) != 0 {
            return;
        }
        let (index, first) = (thread / WARP, thread / WARP * WARP);
        let warp = &mut self.warps[index];
        let members = mask & warp.live;
        warp.in_collective &= !members;
        let some = (members != warp.live).then_some(members);
        self.order.meet(index, some, operation == Operation::Sync);

        let mut values = [GARBAGE; WARP];
        lanes(members).for_each(|lane| values[lane] = self.threads[first + lane].collective.value);
        let having = |value| {
            lanes(members).fold(0, |mask, lane| mask | u64::from(values[lane] == value) << lane)
        };
        let ballot = u64::from(members) & !having(0);
        for lane in lanes(members) {
            let member = &mut self.threads[first + lane];
            member.result = match operation {
                Operation::Shuffle => values[member.collective.source as usize % WARP],
                Operation::Match => having(values[lane]),
                _ => ballot,
            };
            self.ready.push_back((first + lane) as u16);
        }
    }

    /// Every other lane has had a turn since the running one asked, so those that come are there.
    fn finish_active_mask(&mut self) {
        let (first, here) = (self.current / WARP * WARP, self.threads[self.current].waited_at);
        let warp = &mut self.warps[self.current / WARP];
        let there =
            lanes(warp.in_collective).filter(|lane| self.threads[first + lane].waited_at == here);
        let members = there.fold(0, |mask, lane| mask | 1 << lane);
        warp.in_collective &= !members;
        lanes(members).for_each(|lane| self.threads[first + lane].result = members.into());
    }

    /// No thread can run and the barrier is not full, so some lane is in a collective.
    fn deadlock(&self) -> Fault {
        let stuck = self
            .warps
            .iter()
            .enumerate()
            .find_map(|(index, warp)| Some(index * WARP + lanes(warp.in_collective).next()?));
        let thread = stuck.unwrap_or(self.current);
        let absent = lanes(self.missing_lanes(thread))
            .next()
            .map_or(thread, |lane| thread / WARP * WARP + lane);
        let what = format!(
            "waited for the lanes in the mask {:#010x}",
            self.threads[thread].collective.mask
        );
        Fault::new(self.waiting(thread), what).and(self.waiting(absent), "waited for something else").advising(
            "Neither can go on. Each lane in a mask must make the same call, with the same mask.",
        )
    }
}
