//! Copies of boxes, between levels of arrays and pitched regions.

use crate::backend::{BoxCopy, BoxEnd, Pitched, Work};
use crate::base::{Bytes, Result, refuse};
use crate::ledger::{
    Call, Effect, EntryHandle, Job, Operand, Outcome, Region, Stream, StreamHandle, Ticket,
};
use crate::rules::Access;

const CALL: &str = "copyBox";

/// The most that the driver takes for a pitch, for a count of rows and for one of slices.
const LONGEST: i64 = i32::MAX as i64;

/// What a box lies in.
#[derive(Clone, Copy, Debug)]
pub enum BoxContainer {
    /// Rows of bytes in a region.
    Pitched {
        /// The region, whose first byte is the corner (0, 0, 0).
        region: Region,
        /// The bytes from one row's start to the next one's.
        pitch: i64,
        /// The rows from one slice's start to the next one's.
        rows: i64,
    },
    /// Elements in a level.
    Level {
        /// Its array.
        array: EntryHandle,
        /// Which level.
        level: i64,
    },
}

/// A box, as the user gave it.
#[derive(Clone, Copy, Debug)]
pub struct BoxRequest {
    /// What it lies in.
    pub container: BoxContainer,
    /// Its first corner.
    pub origin: [i64; 3],
    /// Its width, height and depth.
    pub extent: [i64; 3],
}

/// A box that has been checked.
struct Placed {
    end: BoxEnd,
    /// With the width in bytes.
    extent: [u64; 3],
    /// The size of an element, if this is in a level.
    element: Option<Bytes>,
    /// The array or the memory.
    owner: EntryHandle,
}

impl BoxRequest {
    fn place(self, stream: &Stream, access: Access, uses: &mut Vec<Operand>) -> Result<Placed> {
        let [width, height, depth] = self.extent;
        if self.extent.iter().any(|length| !(1..=LONGEST).contains(length))
            || self.origin.iter().any(|start| !(0..=LONGEST).contains(start))
        {
            refuse!(
                Argument,
                "{CALL} cannot use a box of {width}x{height}x{depth} at {:?}: each side must be \
                 from 1 to {LONGEST}, and no corner below 0.",
                self.origin
            );
        }
        match self.container {
            BoxContainer::Pitched { region, pitch, rows } => {
                let at = region.resolve(stream, CALL)?;
                let reached = self.reach_in(region, pitch, rows)?;
                let has_gaps = reached.size.0 > self.extent.iter().map(|&it| it as u64).product();
                let fetches = access == Access::Read || has_gaps;
                uses.push(Operand { fetches, ..reached.used_to(access) });
                let at = at.offset(reached.offset - region.offset);
                let end = BoxEnd::Pitched(Pitched { at, pitch: pitch as u64, rows: rows as u64 });
                let extent = self.extent.map(|length| length as u64);
                Ok(Placed { end, extent, element: None, owner: region.memory })
            }
            BoxContainer::Level { array, level } => {
                uses.push(Operand::object(array, stream, &Call::Method(CALL), Access::Read)?);
                let storage = array.storage()?;
                let level = storage.shape.check_level(CALL, level)?;
                let most = storage.shape.extent_of(level);
                if (0..3).any(|axis| (self.origin[axis] + self.extent[axis]) as u64 > most[axis]) {
                    refuse!(
                        Bounds,
                        "{CALL} cannot use a box of {width}x{height}x{depth} at {:?}: level {level} \
                         of {} is {}x{}x{}.",
                        self.origin,
                        array.subject(),
                        most[0],
                        most[1],
                        most[2]
                    );
                }
                uses.push(storage.used_to(access, [level; 2]));
                let element = storage.shape.element_size();
                let bytes = |[x, y, z]: [i64; 3]| [x as u64 * element.0, y as u64, z as u64];
                let origin = bytes(self.origin);
                let end = BoxEnd::Level { array: storage.array.clone(), level, origin };
                Ok(Placed { end, extent: bytes(self.extent), element: Some(element), owner: array })
            }
        }
    }

    /// The part of `region` from the box's first byte to its last.
    fn reach_in(self, region: Region, pitch: i64, rows: i64) -> Result<Region> {
        let ([x, y, z], [width, height, depth]) = (self.origin, self.extent);
        if !(x + width..=LONGEST).contains(&pitch) {
            refuse!(
                Argument,
                "{CALL} cannot use a pitch of {pitch} bytes for rows of {} bytes: the pitch is the \
                 distance between the starts of two rows, from a row's length to {LONGEST}.",
                x + width
            );
        }
        if !(y + height..=LONGEST).contains(&rows) {
            refuse!(
                Argument,
                "{CALL} cannot use {rows} rows per slice for slices of {} rows: it must be from a \
                 slice's height to {LONGEST}.",
                y + height
            );
        }
        let offset =
            |x: i64, y: i64, z: i64| i128::from(z * rows + y) * i128::from(pitch) + i128::from(x);
        let (start, end) = (offset(x, y, z), offset(x + width, y + height - 1, z + depth - 1));
        if end > i128::from(region.size.0) {
            refuse!(
                Bounds,
                "{CALL} cannot use a box of {width}x{height}x{depth} bytes with a pitch of {pitch}: \
                 it reaches {end} bytes, but its region of {} has {}.",
                region.memory.subject(),
                region.size.0
            );
        }
        let size = Bytes((end - start) as u64);
        Ok(Region { memory: region.memory, offset: region.offset + start as u64, size })
    }
}

/// Whether two boxes of one extent, in the same array or memory, have a byte in common.
fn share_bytes(one: &BoxEnd, other: &BoxEnd, extent: [u64; 3]) -> bool {
    match (one, other) {
        (
            BoxEnd::Level { level, origin, .. },
            BoxEnd::Level { level: other_level, origin: other_origin, .. },
        ) => {
            level == other_level
                && (0..3).all(|axis| origin[axis].abs_diff(other_origin[axis]) < extent[axis])
        }
        (&BoxEnd::Pitched(one), &BoxEnd::Pitched(other)) => {
            let end = |rows: Pitched| rows.at.offset(rows.reach(extent).0);
            if end(one) <= other.at || end(other) <= one.at {
                return false;
            }
            // The rows may interleave, as those of an image's two halves do.
            let mut theirs = other.row_starts(extent).peekable();
            one.row_starts(extent).any(|row| {
                while theirs.next_if(|their| their.offset(extent[0]) <= row).is_some() {}
                theirs.peek().is_some_and(|&their| their < row.offset(extent[0]))
            })
        }
        _ => false,
    }
}

impl StreamHandle {
    /// Copies between boxes of equal extent that share no byte.
    pub fn copy_box(self, source: BoxRequest, target: BoxRequest, ticket: Ticket) -> Outcome<()> {
        let (stream, mut operands) = (self.stream()?, Vec::with_capacity(4));
        let from = source.place(&stream, Access::Read, &mut operands)?;
        let to = target.place(&stream, Access::Write, &mut operands)?;
        if from.extent != to.extent {
            let text = |[width, height, depth]: [u64; 3]| {
                format!("{depth} slice(s) of {height} row(s) of {width} bytes")
            };
            refuse!(
                Argument,
                "{CALL} needs boxes of equal extent, but the source has {} and the target {}. \
                 Slice the larger one.",
                text(from.extent),
                text(to.extent)
            );
        }
        if let (Some(Bytes(read)), Some(Bytes(written))) = (from.element, to.element)
            && read != written
        {
            refuse!(
                Argument,
                "{CALL} cannot copy from an array with elements of {read} bytes to one with \
                 elements of {written}. Copy through a region."
            );
        }
        if from.owner == to.owner && share_bytes(&from.end, &to.end, from.extent) {
            refuse!(
                Argument,
                "{CALL} cannot copy between these two boxes of {}: they overlap. Copy through \
                 another region.",
                from.owner.subject()
            );
        }
        let copy = BoxCopy { source: from.end, target: to.end, extent: from.extent };
        let effect = Effect::Run(Work::CopyBox(Box::new(copy)));
        stream.run(Job { call: Call::Method(CALL), operands, effect }, ticket)
    }
}
