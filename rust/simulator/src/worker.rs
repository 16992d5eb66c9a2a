//! The thread that runs one queue's work.

use std::any::Any;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use unibuf_core::{Result, error};

use crate::clock::Timeline;
use crate::device::Device;
use crate::job::Job;
use crate::schedule::Stream;

/// How long a worker looks out for more work before it parks. Waking it would cost more than most
/// small jobs do.
const LINGER: Duration = Duration::from_micros(50);

pub(crate) fn start(device: &Arc<Device>, stream: &Arc<Stream>) -> Result<JoinHandle<()>> {
    let (device, stream) = (device.clone(), stream.clone());
    thread::Builder::new()
        .name(format!("unibuf-sim-{}", stream.number))
        .spawn(move || serve(&device, &stream))
        .map_err(|cause| error!(Driver, "the simulator cannot start a stream's thread: {cause}"))
}

fn serve(device: &Device, stream: &Stream) {
    let timeline = &stream.timeline;
    let mut jitter = device.model.schedule_seed.map(|seed| Jitter(seed ^ (stream.number << 32)));
    while let Some(job) = next_job(device, stream) {
        if let Some(jitter) = &mut jitter {
            jitter.dawdle();
        }
        let outcome = catch_unwind(AssertUnwindSafe(move || job.run(device, timeline)))
            .unwrap_or_else(|panic| Err(format!("{timeline} panicked: {}", text_of(&*panic))));
        if let Err(cause) = outcome {
            device.lose(&cause);
        }
        device.schedule.lock().complete_one(timeline);
        device.progressed.notify_all();
        linger(timeline);
    }
}

/// Waits for a job that may start. `None` ends the thread.
fn next_job(device: &Device, stream: &Stream) -> Option<Job> {
    let mut schedule = device.schedule.lock();
    loop {
        let lane = schedule.find_lane(stream.timeline.handle)?;
        if device.is_lost() {
            let abandoned = mem::take(&mut lane.jobs);
            drop(schedule);
            drop(abandoned);
            return None;
        }
        let paused = lane.paused_after.is_some_and(|last| stream.timeline.done() >= last);
        match lane.jobs.front() {
            None if lane.owners == 0 => {
                schedule.retire(stream);
                return None;
            }
            Some((_, after)) if !paused => {
                if after.is_reached() {
                    return lane.jobs.pop_front().map(|(job, _)| job);
                }
                device.progressed.wait(&mut schedule);
            }
            _ => stream.wake.wait(&mut schedule),
        }
    }
}

fn linger(timeline: &Timeline) {
    let start = Instant::now();
    while timeline.done() == timeline.enqueued() && start.elapsed() < LINGER {
        thread::yield_now();
    }
}

fn text_of(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Seeded delays, from a linear congruential generator.
struct Jitter(u64);

impl Jitter {
    fn dawdle(&mut self) {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        // Only the high bits are random enough.
        match self.0 >> 58 {
            0..32 => {}
            draw @ 32..62 => (0..=draw % 4).for_each(|_| thread::yield_now()),
            _ => thread::sleep(Duration::from_micros((self.0 >> 50) % 128)),
        }
    }
}
