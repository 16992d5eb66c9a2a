//! Every queue's waiting work, the pauses that hold it, and the check that it is ordered.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};

use crate::clock::{Clock, Timeline};
use crate::footprint::{History, Record, Touch};
use crate::job::Job;

/// The part of a queue that is reached without the schedule's lock.
pub(crate) struct Stream {
    pub timeline: Arc<Timeline>,
    /// Its place among the card's queues, which unlike its handle is the same in every run.
    pub number: u64,
    /// All that its next work comes after: its own work so far, and what it was told to wait for.
    /// A wait is thus no item in the queue, and a pause cannot hold it up.
    pub clock: Mutex<Clock>,
    /// Where its worker parks, under the schedule's lock.
    pub wake: Condvar,
}

/// The part of a queue that the schedule's lock guards.
pub(crate) struct Lane {
    pub stream: Arc<Stream>,
    /// Each job with what it must come after.
    pub jobs: VecDeque<(Job, Clock)>,
    pub worker: Option<JoinHandle<()>>,
    /// How many `Queue` objects stand for it.
    pub owners: usize,
    /// While paused, the last position that may run. Work from before the pause is let through,
    /// so what a pause holds does not depend on how quick the worker was.
    pub paused_after: Option<u64>,
    history: History,
}

/// When a timed event was reached.
pub(crate) type Stamp = Arc<OnceCell<Instant>>;

#[derive(Default)]
pub(crate) struct Schedule {
    lanes: BTreeMap<u64, Lane>,
    lanes_opened: u64,
    /// Each open pause's queue, or `None` for all.
    pauses: BTreeMap<u64, Option<u64>>,
    pauses_opened: u64,
    timers: Vec<(Clock, Stamp)>,
}

impl Schedule {
    pub fn open_lane(&mut self) -> Arc<Stream> {
        self.lanes_opened += 1;
        let stream = Arc::new(Stream {
            timeline: Arc::new(Timeline::new()),
            number: self.lanes_opened,
            clock: Mutex::default(),
            wake: Condvar::new(),
        });
        let lane = Lane {
            stream: stream.clone(),
            jobs: VecDeque::new(),
            worker: None,
            owners: 1,
            paused_after: self.pauses.values().any(Option::is_none).then_some(0),
            history: History::default(),
        };
        self.lanes.insert(stream.timeline.handle, lane);
        stream
    }

    pub fn find_lane(&mut self, handle: u64) -> Option<&mut Lane> {
        self.lanes.get_mut(&handle)
    }

    /// The lane of a stream that still has an owner.
    pub fn lane(&mut self, stream: &Stream) -> &mut Lane {
        self.find_lane(stream.timeline.handle).expect("a lane outlives its owners")
    }

    pub fn retire(&mut self, stream: &Stream) -> Option<Lane> {
        stream.clock.lock().observe();
        stream.timeline.retire();
        self.lanes.remove(&stream.timeline.handle)
    }

    /// Adds a job, unless it conflicts with work that nothing orders it after.
    pub fn push(&mut self, stream: &Stream, job: Job) -> Result<(), (Job, String)> {
        let timeline = &stream.timeline;
        let mut clock = stream.clock.lock();
        let conflict = job.claims().find_map(|(work, touch)| {
            let earlier = self.unordered_conflict(&clock, &touch)?;
            Some(format!("{work} on {timeline} {touch}, but nothing orders it after {earlier}"))
        });
        if let Some(cause) = conflict {
            return Err((job, cause));
        }
        let after = clock.clone();
        let position = timeline.extend();
        clock.advance(timeline, position);
        let lane = self.lane(stream);
        lane.history.forget_up_to(timeline.observed());
        for (work, touch) in job.claims() {
            lane.history.push(Record { position, work, touch });
        }
        lane.jobs.push_back((job, after));
        Ok(())
    }

    /// Describes work that conflicts with `touch`, and that neither `clock` covers nor the host
    /// has seen done.
    pub fn unordered_conflict(&self, clock: &Clock, touch: &Touch) -> Option<String> {
        self.lanes.values().find_map(|lane| {
            let timeline = &lane.stream.timeline;
            let record = lane.history.conflict_after(clock.position_in(timeline), touch)?;
            Some(format!("{} on {timeline}, which {}", record.work, record.touch))
        })
    }

    pub fn forget_range(&mut self, freed: &Touch) {
        self.lanes.values_mut().for_each(|lane| lane.history.forget_range(freed));
    }

    pub fn timelines(&self) -> impl Iterator<Item = &Arc<Timeline>> {
        self.lanes.values().map(|lane| &lane.stream.timeline)
    }

    pub fn wake_workers(&self) {
        for lane in self.lanes.values() {
            lane.stream.wake.notify_one();
        }
    }

    pub fn pause(&mut self, queue: Option<u64>) -> u64 {
        self.pauses_opened += 1;
        self.pauses.insert(self.pauses_opened, queue);
        self.apply_pauses();
        self.pauses_opened
    }

    pub fn resume(&mut self, pause: u64) {
        self.pauses.remove(&pause);
        self.apply_pauses();
    }

    pub fn resume_all(&mut self) {
        self.pauses.clear();
        self.apply_pauses();
    }

    fn apply_pauses(&mut self) {
        for (handle, lane) in &mut self.lanes {
            if self.pauses.values().any(|queue| queue.is_none_or(|queue| queue == *handle)) {
                lane.paused_after.get_or_insert(lane.stream.timeline.enqueued());
            } else if lane.paused_after.take().is_some() {
                lane.stream.wake.notify_one();
            }
        }
    }

    /// A stamp that is set when `clock` is reached.
    pub fn start_timer(&mut self, clock: &Clock) -> Stamp {
        if clock.is_reached() {
            return Arc::new(OnceCell::with_value(Instant::now()));
        }
        let stamp = Stamp::default();
        self.timers.push((clock.clone(), stamp.clone()));
        stamp
    }

    pub fn complete_one(&mut self, timeline: &Timeline) {
        // Read first, so that no stamp is later than the moment at which a poll could say "done".
        let now = Instant::now();
        timeline.complete_one();
        for (_, stamp) in self.timers.extract_if(.., |(clock, _)| clock.is_reached()) {
            stamp.get_or_init(|| now);
        }
    }
}
