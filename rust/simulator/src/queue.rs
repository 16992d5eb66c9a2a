//! Streams.

use std::sync::Arc;

use unibuf_core::backend::{Event, Queue, Work};
use unibuf_core::{Result, refuse};

use crate::device::Device;
use crate::event::SimulatedEvent;
use crate::job::{self, Job};
use crate::schedule::Stream;
use crate::{Call, worker};

pub(crate) struct SimulatedQueue {
    device: Arc<Device>,
    stream: Arc<Stream>,
}

impl SimulatedQueue {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), stream: device.schedule.lock().open_lane() }
    }

    pub fn wrap(device: &Arc<Device>, handle: u64) -> Result<Self> {
        let mut schedule = device.schedule.lock();
        let Some(lane) = schedule.find_lane(handle).filter(|lane| lane.owners > 0) else {
            refuse!(
                Argument,
                "{handle:#x} is not the handle of an open stream of this simulated card"
            );
        };
        lane.owners += 1;
        Ok(Self { device: device.clone(), stream: lane.stream.clone() })
    }
}

impl Queue for SimulatedQueue {
    fn handle(&self) -> u64 {
        self.stream.timeline.handle
    }

    fn enqueue(&self, work: &Work) -> Result<()> {
        let (call, name) = job::identify(work);
        self.device.admit(call, name)?;
        let mut job = Job::prepare(&self.device, work)?;

        let mut schedule = self.device.schedule.lock();
        // The worker may have seen a loss and gone since `admit`.
        self.device.require_alive()?;
        let lane = schedule.lane(&self.stream);
        if lane.worker.is_none() {
            lane.worker = Some(worker::start(&self.device, &self.stream)?);
        }
        job.faults = self.device.count_work();
        let pushed = schedule.push(&self.stream, job);
        drop(schedule);
        self.stream.wake.notify_one();
        pushed.map_err(|(_job, cause)| self.device.lose(&cause))
    }

    fn record(&self, event: &dyn Event) -> Result<()> {
        self.device.admit(Call::RecordEvent, "recording an event")?;
        let clock = self.stream.clock.lock().clone();
        SimulatedEvent::of(&self.device, event)?.stand_for(clock);
        Ok(())
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        self.device.admit(Call::WaitForEvent, "waiting for an event")?;
        let clock = SimulatedEvent::of(&self.device, event)?.clock();
        self.stream.clock.lock().join(&clock);
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        let idle = self.stream.clock.lock().observe();
        // Asked second: work that faults loses the device before it counts as done.
        self.device.require_alive().map(|()| idle)
    }
}

impl Drop for SimulatedQueue {
    fn drop(&mut self) {
        let timeline = &self.stream.timeline;
        let mut schedule = self.device.schedule.lock();
        let lane = schedule.lane(&self.stream);
        lane.owners -= 1;
        // As in CUDA, remaining work still runs. The worker then retires the lane.
        if lane.owners > 0 || timeline.done() < timeline.enqueued() {
            return;
        }
        let lane = schedule.retire(&self.stream);
        drop(schedule);
        self.stream.wake.notify_one();
        if let Some(worker) = lane.and_then(|lane| lane.worker) {
            // A worker turns its panics into a lost device, so there is nothing to pass on.
            let _ = worker.join();
        }
    }
}
