//! The areas that a launch may touch, and the check of an access against them.

use std::ops::Range;

use super::fault::{Fault, bytes, verb};
use super::order::{Access, Kind};
use super::shadow::{PAGE, Shadow};

/// An access that is farther than this from every area is not taken for an overrun of one.
const NEAR: usize = 1 << 30;
const NEAR_NULL: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rights {
    Write,
    /// Only reads are allowed. The words follow the part's name in the report of a write.
    Read(&'static str),
}

/// A region, a variable or a shared array.
#[derive(Clone)]
pub struct Part {
    pub range: Range<usize>,
    pub name: String,
    pub rights: Rights,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Heap,
    /// What the compiler keeps for itself, such as literals. It is not checked for races.
    Compiler,
}

/// One part, or several regions that overlap.
pub struct Area {
    pub range: Range<usize>,
    parts: Vec<Part>,
    pub space: Space,
    /// What cannot be written needs none.
    pub shadow: Option<Shadow>,
}

impl Area {
    pub fn new(space: Space, parts: Vec<Part>) -> Self {
        let start = parts.iter().map(|part| part.range.start).min().unwrap_or(0);
        let end = parts.iter().map(|part| part.range.end).max().unwrap_or(0);
        let can_race =
            space != Space::Compiler && parts.iter().any(|it| it.rights == Rights::Write);
        let shadow = can_race.then(|| Shadow::new(space == Space::Shared));
        Self { range: start..end, parts, space, shadow }
    }

    pub fn is_shared(&self) -> bool {
        self.space == Space::Shared
    }

    /// Where an address lies in the shadow.
    pub fn offset_of(&self, at: usize) -> usize {
        at - self.range.start / PAGE * PAGE
    }

    #[inline]
    pub fn allows(&self, at: usize, size: usize, kind: Kind) -> bool {
        let allows = |part: &Part| part.rights == Rights::Write || !kind.modifies();
        self.parts.iter().any(|part| part.holds(at, size) && allows(part))
    }

    fn part_near(&self, at: usize, size: usize) -> &Part {
        let rank = |part: &&Part| (!part.holds(at, size), distance(&part.range, at));
        self.parts.iter().min_by_key(rank).expect("an area has a part")
    }

    /// Such as "bytes 8 to 11 of argument 2".
    pub fn name_of(&self, at: usize, size: usize) -> String {
        let Part { range, name, .. } = self.part_near(at, size);
        let first = at as i128 - range.start as i128;
        match size {
            1 => format!("byte {first} of {name}"),
            _ => format!("bytes {first} to {} of {name}", first + size as i128 - 1),
        }
    }

    pub fn deed(&self, kind: Kind, at: usize, size: usize) -> String {
        format!("{} {}", verb(kind), self.name_of(at, size))
    }

    /// The fault of an access that this area does not allow.
    #[cold]
    pub fn refuse(&self, at: usize, size: usize, by: Access) -> Fault {
        let (part, deed) = (self.part_near(at, size), self.deed(by.kind, at, size));
        match part.rights {
            Rights::Read(why) if part.holds(at, size) => Fault::new(by, format!("{deed}, {why}")),
            _ => Fault::new(by, format!("{deed}, which has {}", bytes(part.range.len())))
                .advising("That is out of bounds."),
        }
    }
}

impl Part {
    #[inline]
    fn holds(&self, at: usize, size: usize) -> bool {
        self.range.contains(&at) && size <= self.range.end - at
    }
}

fn distance(range: &Range<usize>, at: usize) -> usize {
    range.start.saturating_sub(at).max((at.saturating_add(1)).saturating_sub(range.end))
}

pub struct Memory {
    /// In the order of their addresses. None overlaps another.
    pub areas: Vec<Area>,
    /// The area that an instruction last touched, by the low bits of its address.
    hints: [u32; 1024],
}

impl Memory {
    pub fn new(mut areas: Vec<Area>) -> Self {
        areas.sort_by_key(|area| (area.range.start, area.range.end));
        Self { areas, hints: [0; 1024] }
    }

    /// The index of the area that holds `at`.
    #[inline]
    pub fn find(&mut self, at: usize, code: u32) -> Option<usize> {
        let hint = &mut self.hints[code as usize % 1024];
        if !self.areas[*hint as usize].range.contains(&at) {
            *hint =
                self.areas.partition_point(|area| area.range.start <= at).checked_sub(1)? as u32;
        }
        Some(*hint as usize).filter(|index| self.areas[*index].range.contains(&at))
    }

    /// The part of `range` around `at` that no area holds.
    pub fn free_part(&self, range: Range<usize>, at: usize) -> Range<usize> {
        let (before, after) =
            self.areas.split_at(self.areas.partition_point(|it| it.range.start <= at));
        let start = before.last().map_or(0, |area| area.range.end);
        range.start.max(start)..range.end.min(after.first().map_or(!0, |area| area.range.start))
    }

    pub fn add(&mut self, area: Area) -> usize {
        let index = self.areas.partition_point(|other| other.range.start <= area.range.start);
        self.areas.insert(index, area);
        index
    }

    /// The user's area that an address is in, or has strayed from.
    pub fn near(&self, at: usize) -> Option<&Area> {
        let users = self.areas.iter().filter(|area| area.space != Space::Compiler);
        // An overrun is likelier than an underrun.
        let weight = |area: &&Area| distance(&area.range, at) << u32::from(at < area.range.start);
        users.filter(|area| distance(&area.range, at) < NEAR).min_by_key(weight)
    }

    /// The fault of an access to no area.
    #[cold]
    pub fn refuse(&self, at: usize, size: usize, by: Access) -> Fault {
        let deed = format!("{} {} at address {at:#x}", verb(by.kind), bytes(size));
        match self.near(at) {
            Some(area) => area.refuse(at, size, by),
            None if at < NEAR_NULL => Fault::new(by, format!("{deed}, through a null pointer")),
            None => Fault::new(by, format!("{deed}, which is in none of the launch's regions"))
                .advising("A pointer that an earlier launch stored holds only if this one is given the same region."),
        }
    }
}
