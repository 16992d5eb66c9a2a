//! Copies and fills that never make the host wait.
//!
//! The driver has no fill of eight bytes, and it does a copy between two host ranges on the calling
//! thread, after waiting for the stream. Small kernels do those instead.
//!
//! It may use `kernels`, `memory`, `context` and `driver`.

use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use unibuf_core::backend::{Argument, LaunchShape, Pattern, Pitched};
use unibuf_core::{Bytes, DeviceAddress, Result};

use crate::context::{Context, Current};
use crate::driver::call;
use crate::kernels::{CudaKernel, LoadedImage};
use crate::memory::is_pinned;

const THREADS: u32 = 256;
/// Enough to fill the bus, and few enough to leave most of the card to other streams.
const COPY_BLOCKS: u64 = 32;
/// Single bytes need more threads to keep as much on the bus.
const BYTE_COPY_BLOCKS: u64 = 256;
pub(crate) const FILL_BLOCKS: u64 = 4096;
/// The bytes that a thread of the copy kernel moves at once, where alignment allows.
const PIECE: u64 = 16;

/// The kernels of `copies.ptx`.
pub(crate) struct CopyKernels {
    /// A failure is kept for the work that needs a kernel, so that a card with its PTX compiler
    /// missing or switched off still does everything else.
    copy: Result<CudaKernel>,
    copy_rows: Result<CudaKernel>,
    fill: Result<CudaKernel>,
}

impl CopyKernels {
    /// Loading code can wait for all work on the card, so it is not left to the first use.
    pub(crate) fn load(context: &Arc<Context>) -> Self {
        let module = LoadedImage::load(context, include_bytes!("copies.ptx"));
        let find = |name| CudaKernel::find(&module.clone()?, name);
        Self {
            copy: find("unibuf_copy"),
            copy_rows: find("unibuf_copy_rows"),
            fill: find("unibuf_fill"),
        }
    }

    pub(crate) fn copy(
        &self,
        cuda: &Current,
        stream: CUstream,
        source: DeviceAddress,
        target: DeviceAddress,
        size: Bytes,
    ) -> Result<()> {
        if is_pinned(cuda, source)? && is_pinned(cuda, target)? {
            let (head, body) = aligned_middle(source, target, size);
            let rest = size.0 - body;
            let arguments = [target.0, source.0, head, body, rest].map(long);
            let shape = match body {
                0 => shape(rest, BYTE_COPY_BLOCKS),
                _ => shape(body / PIECE, COPY_BLOCKS),
            };
            return self
                .copy
                .as_ref()
                .map_err(Clone::clone)?
                .launch(cuda, stream, shape, &arguments);
        }
        copy_by_driver(cuda, stream, source, target, size)
    }

    /// Copies a box between two host ranges.
    pub(crate) fn copy_rows(
        &self,
        cuda: &Current,
        stream: CUstream,
        source: Pitched,
        target: Pitched,
        [width, height, depth]: [u64; 3],
    ) -> Result<()> {
        let aligned =
            (source.at.0 | source.pitch | target.at.0 | target.pitch | width).is_multiple_of(PIECE);
        let (piece, blocks) = if aligned { (PIECE, COPY_BLOCKS) } else { (1, BYTE_COPY_BLOCKS) };
        let (width, count) = (width / piece, width / piece * height * depth);
        let ends = [target, source].map(|rows| [rows.at.0, rows.pitch, rows.rows]);
        let words = ends.into_iter().flatten().chain([piece, width, height, count]);
        let kernel = self.copy_rows.as_ref().map_err(Clone::clone)?;
        kernel.launch(cuda, stream, shape(count, blocks), &words.map(long).collect::<Vec<_>>())
    }

    pub(crate) fn fill(
        &self,
        cuda: &Current,
        stream: CUstream,
        target: DeviceAddress,
        size: Bytes,
        pattern: Pattern,
    ) -> Result<()> {
        let (at, count) = (target.0, (size.0 / pattern.size().0) as usize);
        // SAFETY: the stream is alive, and the ledger keeps the aligned range until it is filled.
        unsafe {
            match pattern {
                Pattern::Byte(value) => call!(cuda, cuMemsetD8Async(at, value, count, stream)),
                Pattern::Short(value) => call!(cuda, cuMemsetD16Async(at, value, count, stream)),
                Pattern::Int(value) => call!(cuda, cuMemsetD32Async(at, value, count, stream)),
                Pattern::Long(value) => {
                    let kernel = self.fill.as_ref().map_err(Clone::clone)?;
                    let arguments = [at, count as u64, value].map(long);
                    kernel.launch(cuda, stream, shape(count as u64, FILL_BLOCKS), &arguments)
                }
            }
        }
    }
}

pub(crate) fn copy_by_driver(
    cuda: &Current,
    stream: CUstream,
    source: DeviceAddress,
    target: DeviceAddress,
    size: Bytes,
) -> Result<()> {
    // SAFETY: the stream is alive, and the ledger keeps both ranges until the copy is done.
    unsafe { call!(cuda, cuMemcpyAsync(target.0, source.0, size.0 as usize, stream)) }
}

/// The offset and size of the part of a copy that is whole, aligned pieces at both ends.
fn aligned_middle(source: DeviceAddress, target: DeviceAddress, size: Bytes) -> (u64, u64) {
    if source.0 % PIECE != target.0 % PIECE {
        return (0, 0);
    }
    let head = (source.0.wrapping_neg() % PIECE).min(size.0);
    (head, (size.0 - head) / PIECE * PIECE)
}

/// A launch of a built-in kernel, whose threads stride over `items`.
pub(crate) fn shape(items: u64, most_blocks: u64) -> LaunchShape {
    let blocks = items.div_ceil(THREADS.into()).clamp(1, most_blocks) as u32;
    LaunchShape { grid: [blocks, 1, 1], block: [THREADS, 1, 1], shared_memory: Bytes(0) }
}

pub(crate) fn long(value: u64) -> Argument {
    Argument::Scalar { bytes: value.to_ne_bytes(), size: 8 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_aligned_at_both_ends_moves_in_pieces() {
        let middle = |source, target, size| {
            aligned_middle(DeviceAddress(source), DeviceAddress(target), Bytes(size))
        };
        assert_eq!(middle(256, 512, 40), (0, 32));
        assert_eq!(middle(259, 515, 50), (13, 32));
        assert_eq!(middle(259, 515, 5), (5, 0));
        assert_eq!(middle(256, 516, 40), (0, 0));
    }
}
