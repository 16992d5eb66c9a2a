//! Things to wait for. Java does the waiting, by polling, so that a wait can time out, be
//! interrupted and let a virtual thread's carrier go.

use std::sync::Arc;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use crate::backend::Scalar;
use crate::handles::{Guard, Handle, Table};
use crate::sync::thread;
use crate::timeline::Timeline;
use crate::{Card, Obstacle, Outcome, Result, error};

/// Polling for this long, about a short kernel's time, comes before the core is offered to others.
const BEFORE_YIELD: Duration = Duration::from_micros(16);

static WAITS: Table<Wait> = Table::new();

/// The end of one operation on one stream.
#[derive(Clone)]
pub(crate) struct Point {
    pub timeline: Arc<Timeline>,
    pub operation: u64,
}

impl Point {
    /// Whether the operation is known to be done, without asking the driver.
    pub fn is_done(&self) -> bool {
        self.timeline.has_done(self.operation)
    }

    /// Asks the driver. On a lost device, nothing runs any more.
    pub fn is_running(&self) -> bool {
        self.timeline.ask(self.operation) == Ok(false)
    }
}

/// Unfinished work: at most one point for each stream.
#[derive(Clone, Default)]
pub(crate) struct Points(SmallVec<[Point; 1]>);

impl Points {
    pub fn of(point: &Point) -> Self {
        let mut points = Self::default();
        points.add(point);
        points
    }

    pub fn add(&mut self, point: &Point) {
        if point.is_done() {
            return;
        }
        match self.0.iter_mut().find(|known| known.timeline == point.timeline) {
            Some(known) => known.operation = known.operation.max(point.operation),
            None => self.0.push(point.clone()),
        }
    }

    pub fn include(&self, point: &Point) -> bool {
        let covers = |p: &Point| p.timeline == point.timeline && p.operation >= point.operation;
        self.0.iter().any(covers)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn forget_done(&mut self) {
        self.0.retain(|point| !point.is_done());
    }

    /// Asks the driver whether the GPU has let go of all of it, by finishing or by being lost.
    pub fn are_over(&self) -> bool {
        !self.0.iter().any(Point::is_running)
    }

    fn poll(&self) -> Result<bool> {
        for point in &self.0 {
            if !point.timeline.poll(point.operation)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl IntoIterator for Points {
    type Item = Point;
    type IntoIter = smallvec::IntoIter<[Point; 1]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

/// Something that Java is waiting for.
pub struct Wait {
    card: Arc<Card>,
    until: Until,
}

enum Until {
    /// Work is done, and has perhaps written a scalar. A fault is an error.
    Done(Points, Option<Box<dyn Scalar>>),
    /// Work is done, or the device is lost.
    Over(Points),
    /// The reaper has dropped this many things.
    Reaped(u64),
}

impl Wait {
    pub(crate) fn for_work(card: &Arc<Card>, work: Points) -> Self {
        Self { card: Arc::clone(card), until: Until::Done(work, None) }
    }

    pub(crate) fn for_scalar(card: &Arc<Card>, work: Points, scalar: Box<dyn Scalar>) -> Self {
        Self { card: Arc::clone(card), until: Until::Done(work, Some(scalar)) }
    }

    pub(crate) fn for_work_or_fault(card: &Arc<Card>, work: Points) -> Self {
        Self { card: Arc::clone(card), until: Until::Over(work) }
    }

    pub(crate) fn for_frees(card: &Arc<Card>) -> Self {
        Self { card: Arc::clone(card), until: Until::Reaped(card.reaper.backlog()) }
    }

    /// Hands the wait to Java.
    pub(crate) fn publish(self) -> Result<WaitHandle> {
        WAITS.insert(self)
    }

    /// Stops the call until this wait is over.
    pub(crate) fn first<T>(self) -> Outcome<T> {
        Err(Obstacle::Wait(self.publish()?))
    }

    fn poll(&self) -> Result<bool> {
        match &self.until {
            Until::Done(work, _) => self.card.check().and_then(|()| work.poll()),
            Until::Over(work) => Ok(work.poll() != Ok(false)),
            Until::Reaped(count) => Ok(self.card.reaper.has_dropped(*count)),
        }
    }
}

impl Drop for Wait {
    /// A scalar that nobody waits for any more may still be written.
    fn drop(&mut self) {
        if let Until::Done(work, scalar @ Some(_)) = &mut self.until {
            work.forget_done();
            if !work.is_empty() {
                self.card.reaper.dispose(std::mem::take(work), scalar.take());
            }
        }
    }
}

/// Names a [`Wait`]. One thread uses it at a time.
pub type WaitHandle = Handle<Wait>;

impl WaitHandle {
    /// Whether the wait is over, after polling for at most `spin`.
    pub fn poll(self, spin: Duration) -> Result<bool> {
        let wait = self.lock()?;
        let mut start = None;
        while !wait.poll()? {
            let now = Instant::now();
            let spun = now - *start.get_or_insert(now);
            if spun >= spin {
                return Ok(false);
            }
            if spun >= BEFORE_YIELD {
                thread::yield_now();
            }
        }
        Ok(true)
    }

    /// The result of the reduction that this wait, now over, was for.
    pub fn scalar(self) -> Result<[u8; 8]> {
        match &self.lock()?.until {
            Until::Done(_, Some(scalar)) => Ok(scalar.read()),
            _ => Err(error!(State, "this wait has no result.")),
        }
    }

    /// Ends the wait, over or not.
    pub fn end(self) {
        drop(WAITS.lock(self).map(Guard::remove));
    }

    fn lock(self) -> Result<Guard<'static, Wait>> {
        WAITS.lock(self).ok_or_else(|| error!(State, "this wait has ended."))
    }
}
