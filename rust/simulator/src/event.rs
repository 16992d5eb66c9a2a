//! Events.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use unibuf_core::backend::Event;
use unibuf_core::{Result, error, refuse};

use crate::Call;
use crate::clock::Clock;
use crate::device::{Device, simulated};
use crate::schedule::Stamp;

pub(crate) struct SimulatedEvent {
    device: Arc<Device>,
    timed: bool,
    recorded: Mutex<(Clock, Option<Stamp>)>,
}

impl SimulatedEvent {
    pub fn new(device: &Arc<Device>, timed: bool) -> Self {
        Self { device: device.clone(), timed, recorded: Mutex::default() }
    }

    pub fn of<'a>(device: &Arc<Device>, event: &'a dyn Event) -> Result<&'a Self> {
        let event: &Self = simulated(event, "event")?;
        if !Arc::ptr_eq(&event.device, device) {
            refuse!(Argument, "this event belongs to another simulated card");
        }
        Ok(event)
    }

    pub fn stand_for(&self, clock: Clock) {
        let stamp = self.timed.then(|| self.device.schedule.lock().start_timer(&clock));
        *self.recorded.lock() = (clock, stamp);
    }

    pub fn clock(&self) -> Clock {
        self.recorded.lock().0.clone()
    }

    fn reached_at(&self) -> Result<Instant> {
        // A worker marks work done and sets the stamps under one hold of this lock.
        let _schedule = self.device.schedule.lock();
        let reached = self.recorded.lock().1.as_ref().and_then(|stamp| stamp.get().copied());
        reached.ok_or_else(|| {
            error!(Driver, "elapsed time needs two events that are timed, recorded and done")
        })
    }
}

impl Event for SimulatedEvent {
    fn is_done(&self) -> Result<bool> {
        let done = self.recorded.lock().0.observe();
        // Asked second: work that faults loses the device before it counts as done.
        self.device.require_alive().map(|()| done)
    }

    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration> {
        self.device.admit(Call::Any, "measuring elapsed time")?;
        let start = Self::of(&self.device, start)?.reached_at()?;
        Ok(self.reached_at()?.saturating_duration_since(start))
    }
}
