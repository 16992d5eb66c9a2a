//! A launch's dimensions, checked against its kernel and the card.

use crate::backend::{Kernel, LaunchLimits, LaunchShape};
use crate::base::{Bytes, Result, refuse};
use crate::ledger::Call;

const AXES: [&str; 3] = ["x", "y", "z"];

/// A launch's dimensions, as the user gave them.
#[derive(Clone, Copy, Debug)]
pub struct ShapeRequest {
    /// Blocks along x, y and z.
    pub grid: [i64; 3],
    /// Threads in a block along x, y and z.
    pub block: [i64; 3],
    /// Bytes of dynamic shared memory.
    pub shared_memory: i64,
}

impl ShapeRequest {
    /// A grid may have no blocks.
    #[inline]
    pub(super) fn check(
        self,
        call: &Call,
        kernel: &dyn Kernel,
        limits: LaunchLimits,
    ) -> Result<LaunchShape> {
        let within = |what: &str, counts: [i64; 3], least: i64, most: [u32; 3]| {
            for ((count, most), axis) in counts.into_iter().zip(most).zip(AXES) {
                if !(least..=i64::from(most)).contains(&count) {
                    refuse!(
                        Argument,
                        "{call} cannot run with {count} {what} along {axis}: this card takes {least} to {most}."
                    );
                }
            }
            Result::Ok(counts.map(|count| count as u32))
        };
        let grid = within("blocks", self.grid, 0, limits.grid)?;
        let block = within("threads in a block", self.block, 1, limits.block)?;
        let (threads, most) = (self.block.iter().product::<i64>(), kernel.max_threads_per_block());
        if threads > i64::from(most) {
            refuse!(
                Argument,
                "{call} cannot run with {threads} threads in a block: on this card it takes at most {most}."
            );
        }
        let (asked, Bytes(most)) = (self.shared_memory, kernel.max_shared_memory());
        match u64::try_from(asked) {
            Ok(bytes) if bytes <= most => {
                Ok(LaunchShape { grid, block, shared_memory: Bytes(bytes) })
            }
            _ => refuse!(
                Argument,
                "{call} cannot have {asked} bytes of dynamic shared memory: on this card it takes 0 to {most}."
            ),
        }
    }
}
