//! The launch's copies of the card's memory: where each lies, filling them, and writing them back.
//!
//! Regions are placed far apart, so that an overrun from one slice into the next is seen. Those that
//! overlap share a copy. Memory that a kernel reaches by a bare address is copied to that address.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::ops::Range;

use rustix::param::page_size;
use unibuf_runner::{Argument, Region};

use super::card::Card;
use super::fault::{Outcome, Stop};
use super::library::Library;
use super::mapping::{Mapping, REGIONS_AT, bytes_in, pages_of};
use super::memory::{Area, Memory, Part, Rights, Space};

/// A region's slot depends on its address alone, so a pointer that one launch stores is good in
/// the next that has that region.
const SLOTS: u64 = 1 << 12;
const SLOT_SIZE: usize = 1 << 32;
/// Keeps copies apart even where they do not get their slots.
const GUARD: usize = 1 << 20;
/// As much as any parameter may ask for.
const VALUE_ALIGNMENT: usize = 256;

const DECLARED_READ: Rights = Rights::Read("which the launch declared as read");

/// Bytes that go back to the card when the launch is done.
struct Output {
    range: Range<usize>,
    on_card: u64,
    /// For memory that the launch did not declare, of which only what has changed goes back.
    before: Option<Vec<u8>>,
}

pub struct Copies<'a> {
    card: Card<'a>,
    at_real_addresses: bool,
    mappings: Vec<Mapping>,
    /// The first and last pages of what is mapped at real addresses, which neighbours may share.
    edge_pages: BTreeSet<usize>,
    outputs: Vec<Output>,
    /// What has been copied to another address than its own.
    moved: Vec<Range<u64>>,
    areas: Vec<Area>,
}

impl<'a> Copies<'a> {
    pub fn new(card: Card<'a>, at_real_addresses: bool) -> Self {
        let (mappings, edge_pages, outputs, moved, areas) = Default::default();
        Self { card, at_real_addresses, mappings, edge_pages, outputs, moved, areas }
    }

    pub fn take_areas(&mut self) -> Vec<Area> {
        std::mem::take(&mut self.areas)
    }

    /// Fetches the module's variables and the launch's regions, and gives a pointer to each value.
    pub fn fetch(&mut self, library: &Library, arguments: &[Argument]) -> io::Result<Vec<usize>> {
        for (part, on_card) in &library.variables {
            self.moved.push(*on_card..on_card + part.range.len() as u64);
            self.fill(part.range.clone(), *on_card, part.rights == Rights::Write);
            self.areas.push(Area::new(Space::Global, vec![part.clone()]));
        }
        let mut regions = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            match argument {
                Argument::Region(region) => regions.push((*region, format!("argument {index}"))),
                Argument::Table(rows) => regions.extend(
                    (rows.iter().enumerate())
                        .map(|(row, region)| (*region, format!("row {row} of argument {index}"))),
                ),
                Argument::Value(_) => {}
            }
        }
        let mut pointers = self.place_regions(library, regions)?.into_iter();
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let mut next = |count| {
                pointers.by_ref().take(count).flat_map(usize::to_ne_bytes).collect::<Vec<_>>()
            };
            values.push(match argument {
                Argument::Region(_) => next(1),
                Argument::Table(rows) => {
                    let name = format!("the table of pointers in argument {index}");
                    self.keep(&next(rows.len()), Space::Global, name)?.to_ne_bytes().into()
                }
                Argument::Value(bytes) => bytes.clone(),
            });
        }
        let (mut block, mut offsets) = (Vec::new(), Vec::new());
        for value in values {
            offsets.push(block.len());
            block.extend(value);
            block.resize(block.len().next_multiple_of(VALUE_ALIGNMENT), 0);
        }
        let start = self.keep(&block, Space::Compiler, "the launch's arguments".into())?;
        Ok(offsets.into_iter().map(|offset| start + offset).collect())
    }

    /// Gives the pointer that the kernel gets for each region.
    fn place_regions(
        &mut self,
        library: &Library,
        regions: Vec<(Region, String)>,
    ) -> io::Result<Vec<usize>> {
        let mut pointers = vec![0; regions.len()];
        let mut sorted = Vec::from_iter(regions.into_iter().enumerate());
        sorted.retain(|(index, (region, _))| {
            library.variable_at(region.at).inspect(|pointer| pointers[*index] = *pointer).is_none()
        });
        sorted.sort_by_key(|(_, (region, _))| (region.at, region.size == 0));
        let mut sorted = sorted.into_iter().peekable();
        while let Some(first) = sorted.next() {
            let (_, (Region { at: start, size, .. }, _)) = first;
            let (mut end, mut group) = (start + size, vec![first]);
            // An empty region may mark the end of another, as in `k(begin, end)`.
            while let Some(next) =
                sorted.next_if(|(_, (it, _))| it.at < end + u64::from(it.size == 0))
            {
                end = end.max(next.1.0.at + next.1.0.size);
                group.push(next);
            }
            let copy = self.place(start..end)?;
            let mut parts = Vec::new();
            for (index, (Region { at, size, writes }, name)) in group {
                pointers[index] = copy + (at - start) as usize;
                let range = pointers[index]..pointers[index] + size as usize;
                self.fill(range.clone(), at, writes);
                let rights = if writes { Rights::Write } else { DECLARED_READ };
                parts.push(Part { range, name, rights });
            }
            self.areas.push(Area::new(Space::Global, parts));
        }
        Ok(pointers)
    }

    fn place(&mut self, on_card: Range<u64>) -> io::Result<usize> {
        let range = on_card.start as usize..on_card.end as usize;
        if self.at_real_addresses && !range.is_empty() {
            return self.map_exactly(range.clone()).map(|()| range.start);
        }
        self.moved.push(on_card);
        self.map_apart(range)
    }

    /// The copy is aligned as the original is.
    fn map_apart(&mut self, original: Range<usize>) -> io::Result<usize> {
        let mut hasher = DefaultHasher::new();
        original.start.hash(&mut hasher);
        let slot = REGIONS_AT + (hasher.finish() % SLOTS) as usize * SLOT_SIZE;
        let mapping = Mapping::near(slot, original.len() + 2 * GUARD)?;
        let start = mapping.0.start + GUARD + original.start % page_size();
        mapping.open(start..start + original.len())?;
        self.mappings.push(mapping);
        Ok(start)
    }

    fn map_exactly(&mut self, range: Range<usize>) -> io::Result<()> {
        let Range { mut start, mut end } = pages_of(range);
        let (first, last) = (start, end - page_size());
        start += if self.edge_pages.contains(&first) { page_size() } else { 0 };
        end -= if self.edge_pages.contains(&last) { page_size() } else { 0 };
        self.edge_pages.extend([first, last]);
        if start < end {
            let mapping = Mapping::open_near(start, end - start)?;
            if mapping.0.start != start {
                return Err(io::Error::other(format!("address {start:#x} is taken")));
            }
            self.mappings.push(mapping);
        }
        Ok(())
    }

    /// Makes an area of bytes that may only be read.
    fn keep(&mut self, bytes: &[u8], space: Space, name: String) -> io::Result<usize> {
        let unique = self.mappings.len() * page_size();
        let start = self.map_apart(unique..unique + bytes.len())?;
        let range = start..start + bytes.len();
        // SAFETY: the range has just been mapped.
        unsafe { bytes_in(&range) }.copy_from_slice(bytes);
        let rights = Rights::Read("which may only be read");
        self.areas.push(Area::new(space, vec![Part { range, name, rights }]));
        Ok(start)
    }

    fn fill(&mut self, range: Range<usize>, on_card: u64, goes_back: bool) {
        if !range.is_empty() {
            // SAFETY: each caller has mapped the range, and no kernel is running on it.
            self.card.read(on_card, unsafe { bytes_in(&range) });
            self.outputs.extend(goes_back.then_some(Output { range, on_card, before: None }));
        }
    }

    /// Fetches the allocation that a bare address points into, and gives the index of its area.
    #[cold]
    pub fn fetch_around(&mut self, at: usize, memory: &mut Memory) -> Outcome<Option<usize>> {
        let Some(found) = self.card.allocation_at(at as u64) else { return Ok(None) };
        let end = found.at + found.size;
        if self.moved.iter().any(|it| !it.is_empty() && it.start < end && found.at < it.end) {
            // What is still moved then is a variable, which its symbol ties to the library.
            return if self.at_real_addresses { Ok(None) } else { Err(Stop::NeedsRealAddresses) };
        }
        let range = memory.free_part(found.at as usize..end as usize, at);
        if let Err(cause) = self.map_exactly(range.clone()) {
            self.card.fail(format!("The simulator cannot map the memory at {at:#x}: {cause}."));
        }
        let on_card = range.start as u64;
        self.fill(range.clone(), on_card, false);
        // SAFETY: the range has just been mapped.
        let before = found.writes.then(|| unsafe { bytes_in(&range) }.to_vec());
        self.outputs.extend(before.map(|it| Output {
            range: range.clone(),
            on_card,
            before: Some(it),
        }));
        let rights = if found.writes { Rights::Write } else { Rights::Read("which is read-only") };
        let name = format!("the memory at address {on_card:#x}");
        Ok(Some(memory.add(Area::new(Space::Global, vec![Part { range, name, rights }]))))
    }

    pub fn write_back(&self) {
        for Output { range, on_card, before } in &self.outputs {
            // SAFETY: the range is still mapped, and the kernel has ended.
            let now = unsafe { bytes_in(range) };
            let Some(before) = before else {
                self.card.write(*on_card, now);
                continue;
            };
            let mut at = 0;
            while let Some(start) = (at..now.len()).find(|at| now[*at] != before[*at]) {
                at = (start..now.len()).find(|at| now[*at] == before[*at]).unwrap_or(now.len());
                self.card.write(on_card + start as u64, &now[start..at]);
            }
        }
    }
}
