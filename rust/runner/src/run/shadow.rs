//! The earlier accesses to each byte of one area, against which a new one is checked.

use std::mem::replace;

use super::order::{Access, Kind, Order};

pub const PAGE: usize = 1 << 10;
/// No instruction moves more than 16 bytes.
const WIDEST_CELL: u32 = 4;

/// The latest access, and the oldest that was not ordered before it.
type Pair = [Access; 2];

/// A cell is as wide as the narrowest access to its page. A layer is empty until it is needed.
struct Page {
    cell_bits: u32,
    writes: Vec<Access>,
    /// The volatile ones too.
    reads: Vec<Pair>,
    /// The atomic and the volatile writes.
    atomics: Vec<Pair>,
}

pub struct Shadow {
    pages: Vec<Option<Box<Page>>>,
    /// Each block has shared memory of its own.
    is_shared: bool,
}

/// What the earlier accesses say about a new one.
#[derive(Default)]
pub struct Findings {
    /// One that conflicts with it, and is not ordered before it.
    pub race: Option<Access>,
    /// The same, where one is a plain read and the other a [`Kind::Select`].
    pub race_with_select: Option<Access>,
    /// The code of the same thread's plain read before a [`Kind::Select`].
    pub guess: Option<u32>,
    /// Whether any of the bytes had been written.
    pub was_written: bool,
}

impl Shadow {
    pub fn new(is_shared: bool) -> Self {
        Self { pages: Vec::new(), is_shared }
    }

    #[inline]
    pub fn record(&mut self, offset: usize, size: usize, new: &Access, order: &Order) -> Findings {
        let is_shared = self.is_shared;
        let mut check = Check { new, order, is_shared, findings: Findings::default() };
        self.each_cell(offset, size, |page, cell| check.cell(page, cell));
        check.findings
    }

    pub fn forget(&mut self, offset: usize, size: usize) {
        self.each_cell(offset, size, |page, cell| {
            page.writes.get_mut(cell).map(std::mem::take);
            page.reads.get_mut(cell).map(std::mem::take);
            page.atomics.get_mut(cell).map(std::mem::take);
        });
    }

    #[inline]
    fn each_cell(&mut self, offset: usize, size: usize, mut visit: impl FnMut(&mut Page, usize)) {
        let bits = (offset | size).trailing_zeros().min(WIDEST_CELL);
        let (mut at, end) = (offset, offset + size);
        if self.pages.len() <= end / PAGE {
            self.pages.resize_with(end / PAGE + 1, || None);
        }
        while at < end {
            let page = self.pages[at / PAGE].get_or_insert_with(|| Page::new(bits));
            if bits < page.cell_bits {
                page.split_cells(bits);
            }
            visit(page, (at % PAGE) >> page.cell_bits);
            at += 1 << page.cell_bits;
        }
    }
}

impl Page {
    fn new(cell_bits: u32) -> Box<Self> {
        Box::new(Self { cell_bits, writes: Vec::new(), reads: Vec::new(), atomics: Vec::new() })
    }

    #[cold]
    fn split_cells(&mut self, bits: u32) {
        fn repeated<T: Copy>(cells: &[T], times: usize) -> Vec<T> {
            cells.iter().flat_map(|cell| std::iter::repeat_n(*cell, times)).collect()
        }
        let times = 1 << (self.cell_bits - bits);
        self.writes = repeated(&self.writes, times);
        self.reads = repeated(&self.reads, times);
        self.atomics = repeated(&self.atomics, times);
        self.cell_bits = bits;
    }
}

fn cell_of<T: Copy + Default>(layer: &mut Vec<T>, cell_bits: u32, cell: usize) -> &mut T {
    if layer.is_empty() {
        layer.resize(PAGE >> cell_bits, T::default());
    }
    &mut layer[cell]
}

struct Check<'a> {
    new: &'a Access,
    order: &'a Order,
    is_shared: bool,
    findings: Findings,
}

impl Check<'_> {
    #[inline]
    fn cell(&mut self, page: &mut Page, cell: usize) {
        let kind = self.new.kind;
        if let Some(write) = page.writes.get_mut(cell) {
            self.against(write);
        }
        if let Some(reads) = page.reads.get_mut(cell).filter(|_| kind.modifies()) {
            let is_own = (reads[0].block, reads[0].thread) == (self.new.block, self.new.thread);
            if kind == Kind::Select && is_own {
                self.findings.guess = Some(reads[0].code);
            }
            reads.iter_mut().for_each(|read| self.against(read));
        }
        if let Some(atomics) = page.atomics.get_mut(cell) {
            atomics.iter_mut().for_each(|atomic| self.against(atomic));
        }
        match kind {
            Kind::Write => {
                let earlier = replace(cell_of(&mut page.writes, page.cell_bits, cell), *self.new);
                // It is not ordered, so it stored the same value. Like a read, it races with a change.
                if self.counts(&earlier) {
                    cell_of(&mut page.reads, page.cell_bits, cell)[1] = earlier;
                }
            }
            Kind::Read | Kind::VolatileRead => {
                self.add(cell_of(&mut page.reads, page.cell_bits, cell))
            }
            _ => self.add(cell_of(&mut page.atomics, page.cell_bits, cell)),
        }
    }

    fn counts(&self, earlier: &Access) -> bool {
        if self.is_shared { earlier.block == self.new.block } else { earlier.block != 0 }
    }

    #[inline]
    fn against(&mut self, earlier: &mut Access) {
        if !self.counts(earlier) {
            return;
        }
        let kinds = [earlier.kind, self.new.kind];
        self.findings.was_written |= earlier.kind.modifies();
        // Lanes that trade values through volatile shared memory rely on running in lockstep.
        let needs_order = kinds.iter().any(|kind| kind.is_plain())
            || (self.is_shared
                && kinds.iter().all(|kind| kind.is_volatile())
                && earlier.shares_warp_with(self.new));
        if !needs_order || !kinds.iter().any(|kind| kind.modifies()) {
            return;
        }
        if self.order.is_ordered(earlier, self.new) {
            // Whatever is ordered after this write is ordered after that access too.
            if self.new.kind == Kind::Write {
                *earlier = Access::default();
            }
        } else if kinds.contains(&Kind::Read) && kinds.contains(&Kind::Select) {
            self.findings.race_with_select = Some(*earlier);
        } else {
            self.findings.race = Some(*earlier);
        }
    }

    #[inline]
    fn add(&self, [latest, oldest]: &mut Pair) {
        let is_open =
            |earlier: &Access| self.counts(earlier) && !self.order.is_ordered(earlier, self.new);
        if is_open(latest) && !is_open(oldest) {
            *oldest = *latest;
        }
        *latest = *self.new;
    }
}
