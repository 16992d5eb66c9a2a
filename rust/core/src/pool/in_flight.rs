//! Closed blocks whose work may still be running. Each stands in the line of one stream that it
//! waits for. A stream finishes its work in order, so only the front of a line is looked at.

use std::collections::BTreeMap;

use super::block::Returned;
use super::budget::Budget;
use crate::base::Bytes;
use crate::time::Point;

/// A block's stream, the operation on it, and a number that tells blocks apart.
type Place = (u64, u64, u64);

#[derive(Default)]
pub(super) struct InFlight {
    lines: BTreeMap<Place, Returned>,
    /// The places of the blocks that a stream may take early: by that stream, size and number.
    offers: BTreeMap<(u64, Bytes, u64), Place>,
    added: u64,
    /// The stream whose line was looked at last.
    last_line: u64,
    had_blocks: bool,
    /// For each budget. Staging is not counted here.
    pub bytes: [u64; 3],
}

/// What the first and the last block in one stream's line wait for.
pub(super) struct Line {
    pub first: Point,
    pub last: Point,
}

/// Of a block's work, the point whose line it stands in.
fn awaited(returned: &Returned) -> Option<&Point> {
    returned.work.iter().last()
}

impl InFlight {
    /// Lines a block up, or gives it back if it has no work left.
    pub fn add(&mut self, mut returned: Returned) -> Option<Returned> {
        returned.work.forget_over();
        let Some(point) = awaited(&returned) else { return Some(returned) };
        self.added += 1;
        let (place, block) = ((point.timeline.id, point.operation, self.added), &returned.block);
        if let Some(stream) = returned.offered_to {
            self.offers.insert((stream, block.capacity(), self.added), place);
        }
        if !block.is_staging {
            self.bytes[Budget::of(block.kind) as usize] += block.capacity().0;
        }
        self.lines.insert(place, returned)
    }

    fn remove(&mut self, place: Place) -> Option<Returned> {
        let returned = self.lines.remove(&place)?;
        let block = &returned.block;
        if let Some(stream) = returned.offered_to {
            self.offers.remove(&(stream, block.capacity(), place.2));
        }
        if !block.is_staging {
            self.bytes[Budget::of(block.kind) as usize] -= block.capacity().0;
        }
        Some(returned)
    }

    /// The smallest block from `least` to `most` that is offered to `stream`.
    pub fn take_offer(&mut self, stream: u64, least: Bytes, most: Bytes) -> Option<Returned> {
        let (_, &place) =
            self.offers.range((stream, least, 0)..=(stream, most, u64::MAX)).next()?;
        self.remove(place)
    }

    /// What the first block in a stream's line waits for.
    pub fn front(&self, stream: u64) -> Option<&Point> {
        self.line(stream).next().and_then(|(_, returned)| awaited(returned))
    }

    /// The first block in a stream's line, if that stream is known to be done with it.
    pub fn take_front_if_over(&mut self, stream: u64) -> Option<Returned> {
        let (&place, returned) = self.line(stream).next()?;
        if awaited(returned).is_none_or(Point::is_over) { self.remove(place) } else { None }
    }

    fn line(&self, stream: u64) -> impl DoubleEndedIterator<Item = (&Place, &Returned)> {
        self.lines.range((stream, 0, 0)..(stream + 1, 0, 0))
    }

    /// The next stream with a line, in a round of them all.
    pub fn next_stream(&mut self) -> Option<u64> {
        let later = self.lines.range((self.last_line + 1, 0, 0)..).next();
        self.last_line = later.or_else(|| self.lines.first_key_value())?.0.0;
        Some(self.last_line)
    }

    /// The next `most` lines of the round, or all if there are fewer.
    pub fn next_lines(&mut self, most: usize) -> Vec<Line> {
        let mut lines: Vec<Line> = Vec::new();
        while lines.len() < most
            && let Some(stream) = self.next_stream()
            && lines.first().is_none_or(|line| line.first.timeline.id != stream)
            && let Some(first) = self.front(stream)
            && let Some(last) = self.line(stream).next_back().and_then(|(_, it)| awaited(it))
        {
            lines.push(Line { first: first.clone(), last: last.clone() });
        }
        lines
    }

    /// Whether there are blocks now, and were when this was last called.
    pub fn has_waited_since_last_asked(&mut self) -> bool {
        std::mem::replace(&mut self.had_blocks, !self.lines.is_empty()) && self.had_blocks
    }

    /// The blocks of one budget, line by line, each with the point that it stands in line for.
    pub fn of(&self, budget: Budget) -> impl Iterator<Item = (&Returned, &Point)> {
        let blocks = self.lines.values().filter(move |it| Budget::of(it.block.kind) == budget);
        blocks.filter_map(|returned| Some((returned, awaited(returned)?)))
    }

    pub fn into_blocks(self) -> impl Iterator<Item = Returned> {
        self.lines.into_values()
    }
}
