//! Graphs, built by capturing work on a stream that nobody else sees.

use std::ptr;
use std::sync::Arc;

use cudarc::driver::sys::{CUgraphExec, CUgraphExec_st, CUstream, CUstreamCaptureMode};
use parking_lot::Mutex;
use unibuf_core::backend::{Graph, MemoryKind, Queue, Work};
use unibuf_core::{Bytes, Result, error};

use crate::blas::BlasHandle;
use crate::block::CudaBlock;
use crate::card::Toolset;
use crate::context::{CAPTURE_OR_SYNCHRONISE, Context, Current};
use crate::driver::{Handle, call, status};
use crate::queue::CudaQueue;
use crate::stream::Stream;

pub(crate) struct CudaGraph {
    /// Locked, because the driver's graph objects are not thread-safe.
    executable: Mutex<Handle<CUgraphExec_st>>,
    /// Keeps the cuBLAS handle, its workspace and the built-in kernels, which the nodes point into.
    queue: CudaQueue,
    /// Keeps the user's kernels loaded.
    _steps: Vec<Work>,
}

impl CudaGraph {
    pub(crate) fn build(
        context: &Arc<Context>,
        tools: &Arc<Toolset>,
        steps: &[Work],
    ) -> Result<Self> {
        let stream = Stream::new(context)?;
        let mut blas = None;
        if steps.iter().any(|step| matches!(step, Work::Blas(_))) {
            // Without a workspace, cuBLAS would put allocations into the graph. One is enough,
            // because the driver runs the launches of one graph in turn, whatever their streams.
            let handle = blas.insert(BlasHandle::new(tools.cublas()?, &stream)?);
            let size = workspace_size(context);
            handle.set_workspace(CudaBlock::allocate(context, MemoryKind::Device, size)?, size)?;
        }
        let queue = CudaQueue::new(stream, tools, blas);
        let executable = Mutex::new(Handle(capture(&queue, steps)?));
        Ok(Self { executable, queue, _steps: steps.to_vec() })
    }

    pub(crate) fn launch(&self, cuda: &Current, stream: CUstream) -> Result<()> {
        let executable = self.executable.lock();
        // SAFETY: the graph is locked, the stream is alive, and the ledger keeps the steps' memory.
        unsafe { call!(cuda, cuGraphLaunch(executable.0, stream)) }
    }
}

impl Graph for CudaGraph {}

impl Drop for CudaGraph {
    fn drop(&mut self) {
        let executable = self.executable.get_mut().0;
        let context = &self.queue.stream.context;
        // SAFETY: the graph is ours, and is not used again.
        context.clean_up(|cuda| unsafe { (cuda.api.cuGraphExecDestroy)(executable) });
    }
}

/// What cuBLAS's manual recommends: more from Hopper on.
fn workspace_size(context: &Context) -> Bytes {
    Bytes(if context.capabilities.compute_capability.0 >= 9 { 32 << 20 } else { 4 << 20 })
}

fn capture(queue: &CudaQueue, steps: &[Work]) -> Result<CUgraphExec> {
    let cuda = queue.stream.context.enter()?;
    let stream = queue.stream.raw();
    let capturing = CAPTURE_OR_SYNCHRONISE.lock();
    // The other modes forbid calls such as allocation meanwhile, which cuBLAS may make.
    let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the stream is alive, and only this thread knows it.
    unsafe { call!(cuda, cuStreamBeginCapture_v2(stream, mode)) }?;
    let queued = steps.iter().try_for_each(|step| queue.enqueue(step));

    let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the capture is ended on its own stream, even after a failure. It writes one handle.
    let ended = unsafe { (cuda.api.cuStreamEndCapture)(stream, &mut graph) };
    drop(capturing);
    let captured = match ended {
        status::CAPTURE_INVALIDATED => Err(error!(
            Driver,
            "The graph cannot be built: its capture was invalidated, as happens when another \
             library synchronises the whole device meanwhile. Build it again."
        )),
        _ => cuda.check("cuStreamEndCapture", ended).and(queued),
    };
    // SAFETY: the graph is used only if there is one, and the executable does not depend on it.
    unsafe {
        let built = captured
            .and_then(|()| call!(cuda, cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
        if !graph.is_null() {
            (cuda.api.cuGraphDestroy)(graph);
        }
        built.map(|()| executable)
    }
}
