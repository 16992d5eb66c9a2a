//! Gets out what kernels print. The driver holds it until one of its own blocking waits, and unibuf
//! waits by polling.
//!
//! It may use `driver`, whose context must be current.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use cudarc::driver::sys::{CUevent_flags, CUevent_st, CUstream};
use parking_lot::Mutex;

use crate::driver::{Driver, Handle, status};

/// The launches in a context whose lines may still be held. A failure here is left for the next
/// query to report, since the work that it is about has been queued.
#[derive(Default)]
pub(crate) struct Printing {
    /// By stream, an event that follows its last such launch.
    ends: Mutex<BTreeMap<usize, Handle<CUevent_st>>>,
    /// Whether there is any, which is all that other launches and their waits pay to learn.
    pending: AtomicBool,
}

impl Printing {
    #[inline]
    pub(crate) fn is_pending(&self) -> bool {
        self.pending.load(Acquire)
    }

    /// Notes that the last work in `stream` may print.
    #[cold]
    pub(crate) fn follow(&self, cuda: &Driver, stream: CUstream) {
        let Some(end) = new_event(cuda) else { return };
        // SAFETY: the event and the stream are alive.
        unsafe { (cuda.api.cuEventRecord)(end.0, stream) };
        let mut ends = self.ends.lock();
        self.pending.store(true, Release);
        if let Some(earlier) = ends.insert(stream as usize, end) {
            destroy(cuda, earlier);
        }
    }

    /// Has the driver write all that it holds, without waiting for any work.
    #[cold]
    pub(crate) fn flush(&self, cuda: &Driver) {
        let mut ends = self.ends.lock();
        // SAFETY: the event is alive.
        let runs = |end: &Handle<_>| unsafe { (cuda.api.cuEventQuery)(end.0) } == status::NOT_READY;
        let (running, done) =
            std::mem::take(&mut *ends).into_iter().partition(|(_, end)| runs(end));
        *ends = running;
        done.into_values().for_each(|end| destroy(cuda, end));
        if let Some(never_recorded) = new_event(cuda) {
            // SAFETY: the event is alive.
            unsafe { (cuda.api.cuEventSynchronize)(never_recorded.0) };
            destroy(cuda, never_recorded);
        }
        self.pending.store(!ends.is_empty(), Release);
    }

    /// Releases the events, as the context ends.
    pub(crate) fn forget(&self, cuda: &Driver) -> u32 {
        std::mem::take(&mut *self.ends.lock()).into_values().for_each(|end| destroy(cuda, end));
        status::SUCCESS
    }
}

fn new_event(cuda: &Driver) -> Option<Handle<CUevent_st>> {
    let (mut event, flags) = (ptr::null_mut(), CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
    // SAFETY: it writes one handle.
    let code = unsafe { (cuda.api.cuEventCreate)(&mut event, flags) };
    (code == status::SUCCESS).then_some(Handle(event))
}

fn destroy(cuda: &Driver, event: Handle<CUevent_st>) {
    // SAFETY: the event is ours, and is not used again.
    unsafe { (cuda.api.cuEventDestroy_v2)(event.0) };
}
