//! One launch while it runs: what becomes of each step, access and call of its threads.

use std::io::{self, Write};
use std::ops::Range;
use std::time::Instant;

use unibuf_runner::Launch;

use super::block::Block;
use super::card::Card;
use super::copies::Copies;
use super::fault::{Fault, Outcome, Stop, bytes, verb};
use super::fibres::MOST_LOCAL_MEMORY;
use super::heap::Heap;
use super::library::Library;
use super::memory::{Area, Memory, Part, Rights, Space};
use super::order::{Access, Kind};
use super::races::Races;
use crate::lines::Line;

/// How many steps, which are straight runs of code, a thread takes before the others get a turn.
const TURN: u64 = 1 << 14;
const STEPS_BETWEEN_LOOKS_AT_THE_CLOCK: u64 = 1 << 16;
/// How many steps a thread goes past a limit, to show which of the user's lines it is going round.
const GRACE: usize = 64;
/// The size of a card's buffer for `printf`.
const MOST_OUTPUT: usize = 8 << 20;

pub struct Run<'a> {
    card: Card<'a>,
    launch: &'a Launch,
    pub library: &'a Library,
    heap: &'a mut Heap,
    pub copies: Copies<'a>,
    memory: Memory,
    pub block: Block,
    pub races: Races,
    all_stacks: Range<usize>,
    stack: Range<usize>,
    began: Instant,
    pub steps: u64,
    turn_ends: u64,
    next_look: u64,
    steps_past_limit: Vec<u32>,
    /// An atomic works its new value out in steps, which must not end the turn.
    pub is_in_atomic: bool,
    /// The code of the last step.
    pub code: u32,
    output: Vec<u8>,
    pub must_begin_again: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        card: Card<'a>,
        launch: &'a Launch,
        library: &'a Library,
        heap: &'a mut Heap,
        mut copies: Copies<'a>,
        all_stacks: Range<usize>,
    ) -> Self {
        let mut areas = copies.take_areas();
        areas.extend(library.areas(launch.shared_memory as usize));
        let whole =
            Part { range: heap.range(), name: "malloc's heap".into(), rights: Rights::Write };
        areas.push(Area::new(Space::Heap, vec![whole]));
        let mut races = Races::default();
        races.are_allowed = library.address_of("__unibuf_allows_races").is_ok();
        Self {
            card,
            launch,
            library,
            heap,
            copies,
            memory: Memory::new(areas),
            block: Block::default(),
            races,
            all_stacks,
            stack: 0..0,
            began: Instant::now(),
            steps: 0,
            turn_ends: 0,
            next_look: STEPS_BETWEEN_LOOKS_AT_THE_CLOCK,
            steps_past_limit: Vec::new(),
            is_in_atomic: false,
            code: 0,
            output: Vec::new(),
            must_begin_again: false,
        }
    }

    /// What the running thread did at `code`.
    pub fn fault(&self, code: u32, what: impl Into<String>) -> Fault {
        Fault::new(self.block.now(code, Kind::Read), what)
    }

    /// Ends the process for a fault. Otherwise the scheduler gives the launch up.
    #[cold]
    pub fn stop(&mut self, stop: Stop) {
        match stop {
            Stop::Fault(fault) => self.report(*fault),
            Stop::NeedsRealAddresses => self.must_begin_again = true,
        }
    }

    pub fn report(&mut self, fault: Fault) -> ! {
        self.print_output();
        let causes = self.races.take_unwritten_read().into_iter().chain([fault]);
        let reports = Vec::from_iter(causes.map(|it| it.report(self.launch, self.library)));
        self.card.fail(reports.join("\n"))
    }

    pub fn print(&mut self, text: &[u8]) {
        if self.output.len() + text.len() <= MOST_OUTPUT {
            self.output.extend(text);
        }
    }

    pub fn print_output(&self) {
        // As on a card, a closed standard output is no fault of the kernel's.
        let _ = io::stdout().write_all(&self.output).and_then(|()| io::stdout().flush());
    }

    /// Picks the thread to run, unless the block is done.
    pub fn next_thread(&mut self) -> Outcome<Option<usize>> {
        self.races.after_store()?;
        let has_met = self.block.open_barrier_if_full();
        let next = self.block.next()?;
        if has_met || next.is_none() {
            self.races.take_unwritten_read().map_or(Ok(()), Err)?;
        }
        Ok(next)
    }

    pub fn begin_turn(&mut self, stack: Range<usize>) {
        (self.stack, self.turn_ends) = (stack, self.steps + TURN);
    }

    /// Says whether the thread has given way.
    #[inline]
    pub fn step(&mut self, code: u32, stack_pointer: usize) -> Outcome<bool> {
        (self.code, self.steps) = (code, self.steps + 1);
        self.races.after_store()?;
        let is_too_deep = stack_pointer + MOST_LOCAL_MEMORY < self.stack.end;
        if self.steps < self.turn_ends.min(self.next_look) && !is_too_deep {
            return Ok(false);
        }
        self.check_limits(is_too_deep)
    }

    #[cold]
    fn check_limits(&mut self, is_too_deep: bool) -> Outcome<bool> {
        if is_too_deep || self.is_late() {
            self.steps_past_limit.push(self.code);
            if self.steps_past_limit.len() < GRACE {
                return Ok(false);
            }
            // A step with no statement has the line before it. A loop's last one is its own.
            self.steps_past_limit.sort_unstable();
            let mut steps = self.steps_past_limit.iter().copied();
            let is_users = |code: &u32| self.library.line_at(*code) != Line::Unknown;
            self.code = steps.rfind(is_users).unwrap_or(self.code);
            return Err(
                if is_too_deep { self.stack_overflow() } else { self.late(self.code) }.into()
            );
        }
        self.next_look = self.steps + STEPS_BETWEEN_LOOKS_AT_THE_CLOCK;
        let gives_way = self.steps >= self.turn_ends && !self.is_in_atomic;
        if gives_way {
            self.block.give_way();
        }
        Ok(gives_way)
    }

    pub fn is_late(&self) -> bool {
        self.began.elapsed() > self.launch.time_limit
    }

    pub fn late(&self, code: u32) -> Fault {
        self.fault(code, format!("was still running after {:?}", self.launch.time_limit)).advising(
            "Is a loop endless? Blocks run one at a time here, so none can wait for a later one. If \
             the launch is only long, raise unibuf.simulator.timeout.",
        )
    }

    fn stack_overflow(&self) -> Fault {
        self.fault(self.code, format!("had more than {} KiB of stack", MOST_LOCAL_MEMORY >> 10))
            .advising("Is a recursion endless, or a local array too large?")
    }

    /// The fault of an access that no hook saw, and that the processor refused.
    pub fn crash(&self, at: usize) -> Fault {
        if self.all_stacks.contains(&at) {
            return self.stack_overflow();
        }
        self.fault(self.code, format!("crashed soon after, at the bad address {at:#x}"))
    }

    #[inline]
    pub fn is_own_stack(&self, at: usize, size: usize) -> bool {
        self.stack.contains(&at) && size <= self.stack.end - at
    }

    /// Gives way before an access that may be a spin-wait's, and says whether it did.
    pub fn give_way_before(&mut self, at: usize, kind: Kind, code: u32) -> bool {
        let last = &mut self.block.threads[self.block.current].last_poll;
        let polls = matches!(kind, Kind::VolatileRead | Kind::Select | Kind::Exchange);
        // Taking turns at each volatile access also keeps lanes in lockstep.
        let gives_way = (polls && std::mem::replace(last, (code, at)) == (code, at))
            || (kind.is_volatile() && self.races.are_allowed);
        if gives_way {
            self.block.give_way();
        }
        gives_way
    }

    /// Checks an access to anything but the thread's stack, which is about to be made.
    #[inline]
    pub fn access(&mut self, at: usize, size: usize, kind: Kind, code: u32) -> Outcome {
        if kind.modifies() {
            self.races.after_store()?;
        }
        self.block.note_access(code)?;
        // After a fence, a volatile write sets a flag.
        let is_flag = kind == Kind::VolatileWrite && self.block.order.is_fenced(self.block.current);
        let new = self.block.now(code, if is_flag { Kind::Exchange } else { kind });
        let index = match self.memory.find(at, code) {
            Some(index) => index,
            None => self.find_elsewhere(at, size, new)?,
        };
        let area = &mut self.memory.areas[index];
        if !area.allows(at, size, kind) {
            return Err(area.refuse(at, size, new).into());
        }
        if area.space == Space::Heap && !self.heap.holds(at, size) {
            let what =
                format!("{} {} outside every live block of malloc's", verb(kind), bytes(size));
            return Err(Fault::new(new, what).into());
        }
        let offset = area.offset_of(at);
        let Some(shadow) = &mut area.shadow else { return Ok(()) };
        let findings = shadow.record(offset, size, &new, &self.block.order);
        // SAFETY: the area allows the access, and `self` keeps it mapped.
        unsafe { self.races.judge(findings, area, (at, size), &new)? };
        if !kind.is_plain() {
            self.block.order.synchronize(&new);
        }
        Ok(())
    }

    #[cold]
    fn find_elsewhere(&mut self, at: usize, size: usize, by: Access) -> Outcome<usize> {
        if self.all_stacks.contains(&at) {
            let what =
                format!("{} {} of local memory that is not its own", verb(by.kind), bytes(size));
            return Err(Fault::new(by, what).into());
        }
        let found = self.copies.fetch_around(at, &mut self.memory)?;
        found.ok_or_else(|| self.memory.refuse(at, size, by).into())
    }

    /// The fault of using `what`, which must be aligned to `alignment`, at `at`.
    pub fn misaligned(&self, at: usize, what: &str, alignment: usize, code: u32) -> Fault {
        let place = match self.memory.near(at) {
            _ if self.is_own_stack(at, 1) => "a local variable".into(),
            Some(area) => area.name_of(at, 1),
            None => format!("address {at:#x}"),
        };
        self.fault(
            code,
            format!(
                "used a misaligned {what} at {place}: its address must be a multiple of {alignment}"
            ),
        )
    }

    /// Gives null if the heap is full, as a card does.
    pub fn allocate(&mut self, size: usize) -> usize {
        let Some(start) = self.heap.allocate(size) else { return 0 };
        if let Some(area) = self.memory.areas.iter_mut().find(|area| area.space == Space::Heap) {
            let offset = area.offset_of(start);
            area.shadow.iter_mut().for_each(|shadow| shadow.forget(offset, size));
        }
        start
    }

    pub fn release(&mut self, start: usize, code: u32) -> Outcome {
        if start == 0 || self.heap.release(start) {
            return Ok(());
        }
        Err(self.fault(code, "freed what is not the start of a live block of malloc's").into())
    }
}
