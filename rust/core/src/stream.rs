//! Streams as users know them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::backend::{Backend, Queue};
use crate::gpu::{self, Gpu};
use crate::handles::{Guard, Handle, Table};
use crate::ledger::{self, Job};
use crate::timeline::Timeline;
use crate::wait::{Points, Wait};
use crate::{EntryHandle, GpuHandle, Outcome, Result, Ticket, WaitHandle, error, limits, refuse};

static STREAMS: Table<Arc<Stream>> = Table::new();

/// A timeline, with the managed memory that is attached to it.
pub struct Stream {
    pub(crate) handle: StreamHandle,
    pub(crate) gpu: Arc<Gpu>,
    pub(crate) timeline: Arc<Timeline>,
    pub(crate) attached: Mutex<BTreeSet<EntryHandle>>,
}

/// Names a stream.
pub type StreamHandle = Handle<Arc<Stream>>;

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl Stream {
    pub(crate) fn run(self: &Arc<Self>, job: Job, ticket: Ticket) -> Outcome<()> {
        ledger::submit(self, &job, ticket).map(drop)
    }

    /// Makes the handle of a closed stream stale. Closing the `Gpu` still waits for its work.
    pub(crate) fn forget(&self) {
        let mut draining = self.gpu.draining.lock();
        draining.forget_done();
        draining.add(&self.timeline.end());
        drop(draining);
        self.gpu.streams.lock().retain(|&open| open != self.handle);
        drop(STREAMS.lock(self.handle).map(Guard::remove));
    }
}

impl GpuHandle {
    /// Creates a stream. Without a label it gets a number.
    pub fn new_stream(self, label: Option<String>) -> Result<StreamHandle> {
        self.add_stream(label, |backend| backend.new_queue())
    }

    pub(crate) fn add_stream(
        self,
        label: Option<String>,
        queue: impl FnOnce(&dyn Backend) -> Result<Box<dyn Queue>>,
    ) -> Result<StreamHandle> {
        let gpu = self.gpu()?;
        gpu.check()?;
        label.as_deref().map(limits::check_label).transpose()?;
        if gpu.streams.lock().len() >= limits::STREAMS {
            refuse!(State, "this Gpu has {} open streams, the limit: close some.", limits::STREAMS);
        }
        let queue = gpu.card.call(queue)?;
        let number = gpu.streams_made.fetch_add(1, Relaxed);
        let timeline = Timeline::new(&gpu.card, label.unwrap_or(format!("stream-{number}")), queue);
        let mut streams = gpu.streams.lock();
        if gpu.is_closed() {
            return Err(gpu::closed());
        }
        let handle = STREAMS.insert_with(|handle| {
            Arc::new(Stream { handle, gpu: Arc::clone(&gpu), timeline, attached: Mutex::default() })
        })?;
        streams.push(handle);
        Ok(handle)
    }
}

impl StreamHandle {
    pub(crate) fn stream(self) -> Result<Arc<Stream>> {
        let stream = STREAMS.lock(self).map(|stream| Arc::clone(&stream));
        stream.ok_or_else(|| {
            error!(
                State,
                "another thread closed this stream, or its Gpu: close it after its last use."
            )
        })
    }

    /// The stream's label.
    pub fn label(self) -> Result<String> {
        Ok(self.stream()?.timeline.label.clone())
    }

    /// The handle that the backend, and other CUDA libraries, know the stream by.
    pub fn queue_handle(self) -> Result<u64> {
        Ok(self.stream()?.timeline.take_turn()?.queue().handle())
    }

    /// A wait for all work queued so far.
    pub fn work_so_far(self) -> Result<WaitHandle> {
        let stream = self.stream()?;
        stream.gpu.check()?;
        Wait::for_work(&stream.gpu.card, Points::of(&stream.timeline.end())).publish()
    }

    /// Closes the stream, and returns whether it was open. Its work goes on.
    pub fn close(self, ticket: Ticket) -> Outcome<bool> {
        let Ok(stream) = self.stream() else { return Ok(false) };
        ledger::close_stream(&stream, ticket)?;
        stream.forget();
        Ok(true)
    }
}
