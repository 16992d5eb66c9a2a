//! `c = beta * c`, which is all that a `gemm` with `k = 0` does.
//!
//! Before 12.6, cuBLAS can raise SIGFPE on such a call, which kills the JVM. Its `scal` would take a
//! call for each column of each matrix, and keeps a NaN that `beta = 0` must overwrite.

use std::sync::Arc;

use cudarc::driver::sys::CUstream;
use unibuf_core::Result;
use unibuf_core::backend::{Matrix, Precision};

use crate::context::{Context, Current};
use crate::copies::{FILL_BLOCKS, long, shape};
use crate::kernels::{CudaKernel, LoadedImage};

pub(crate) struct ScaleKernel(CudaKernel);

impl ScaleKernel {
    pub(crate) fn load(context: &Arc<Context>) -> Result<Self> {
        let module = LoadedImage::load(context, include_bytes!("scale.ptx"))?;
        CudaKernel::find(&module, "unibuf_scale").map(Self)
    }

    pub(crate) fn launch(
        &self,
        cuda: &Current,
        stream: CUstream,
        precision: Precision,
        beta: f64,
        c: Matrix,
        counts: [i64; 3],
    ) -> Result<()> {
        let beta = if precision == Precision::Single { f64::from(beta as f32) } else { beta };
        let [rows, columns, batch] = counts.map(i64::cast_unsigned);
        // An output's elements are all distinct and in one allocation, so this cannot overflow.
        let count = rows * columns * batch;
        let (size, ld, stride) = (precision.element().size(), c.ld as u64, c.stride as u64);
        let arguments = [c.at.0, size, rows, columns, ld, stride, count, beta.to_bits()].map(long);
        self.0.launch(cuda, stream, shape(count, FILL_BLOCKS), &arguments)
    }
}
