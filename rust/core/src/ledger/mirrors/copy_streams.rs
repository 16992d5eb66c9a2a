//! The streams that mirrored memory's copies run on. A stream runs in order, so a copy goes only
//! where all that is ahead of it waits for nothing that the copy need not wait for itself.

use std::sync::Arc;

use crate::base::Result;
use crate::base::sync::Mutex;
use crate::ledger::Gpu;
use crate::rules::Place;
use crate::time::{Point, Points, Query, Timeline};

/// For each direction. Past this, copies that wait for work share a stream, unless a thread is
/// waiting for them.
const MOST_STREAMS: usize = 64;

#[derive(Default)]
pub(crate) struct CopyStreams([Mutex<Vec<CopyStream>>; 2]);

struct CopyStream {
    timeline: Arc<Timeline>,
    /// What its copies have been told to wait for.
    behind: Points,
}

pub(super) fn is_over(point: &Point) -> bool {
    !point.may_be_running(Query::NonBlocking)
}

impl CopyStream {
    fn suits(&mut self, earlier: &Points, must_be_idle: bool) -> bool {
        self.behind.forget_done();
        let is_no_delay =
            |it: &Point| it.timeline == self.timeline || earlier.include(it) || is_over(it);
        (!must_be_idle || is_over(&self.timeline.end())) && self.behind.iter().all(is_no_delay)
    }
}

impl CopyStreams {
    /// A stream for a copy that must follow `earlier`.
    pub(super) fn pick(
        &self,
        gpu: &Gpu,
        to: Place,
        earlier: &Points,
        must_be_idle: bool,
    ) -> Result<Arc<Timeline>> {
        let mut streams = self.0[to as usize].lock();
        let suitable = streams.iter_mut().position(|it| it.suits(earlier, must_be_idle));
        let must_share = streams.len() >= MOST_STREAMS && !must_be_idle && !earlier.is_empty();
        let shared = || streams.iter().rposition(|it| must_share && !it.behind.is_empty());
        if let Some(at) = suitable.or_else(shared) {
            streams[at].behind.add_all(earlier);
            return Ok(Arc::clone(&streams[at].timeline));
        }
        drop(streams);
        let timeline = gpu.new_own_timeline()?;
        let stream = CopyStream { timeline: Arc::clone(&timeline), behind: earlier.clone() };
        self.0[to as usize].lock().push(stream);
        // Either the closing of the `Gpu` finds the stream, or this finds the `Gpu` closed.
        if gpu.is_closed() {
            timeline.take_turn()?.close();
        }
        Ok(timeline)
    }

    pub fn all(&self) -> Vec<Arc<Timeline>> {
        let mut all = Vec::new();
        for streams in &self.0 {
            all.extend(streams.lock().iter().map(|it| Arc::clone(&it.timeline)));
        }
        all
    }
}
