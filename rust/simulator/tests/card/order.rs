//! The search for unordered conflicts, against one that remembers everything and compares it all.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;
use unibuf_core::Bytes;
use unibuf_core::backend::{Argument, Backend, Block, Event, Kernel, Queue};
use unibuf_simulator::set_stand_in;

use crate::rig::*;

const SIZE: u64 = 48;

/// Numbers of jobs.
type Jobs = BTreeSet<usize>;

struct Program {
    rig: Rig,
    random: Rng,
    block: Box<dyn Block>,
    kernel: Arc<dyn Kernel>,
    /// Each with all that its next job comes after.
    queues: Vec<(Box<dyn Queue>, Jobs)>,
    /// One event after each job, and more after waits.
    events: Vec<(Box<dyn Event>, Jobs)>,
    /// Each job's range, whether it writes, and its event.
    jobs: Vec<(Range<u64>, bool, usize)>,
    observed: Jobs,
}

impl Program {
    fn new(seed: u64) -> Self {
        let (rig, mut random) = (Rig::full(), Rng::with_seed(seed));
        let module = rig.card.compile("__global__ void k(char *x) {}", &[]).unwrap();
        let kernel = module.kernel("k").unwrap();
        set_stand_in(&*kernel, Arc::new(|_, _| Ok(()))).unwrap();
        let queues = (0..random.usize(2..12))
            .map(|_| (rig.card.new_queue().unwrap(), Jobs::new()))
            .collect();
        let block = rig.holding(&[0_u8; SIZE as usize]);
        Self {
            rig,
            random,
            block,
            kernel,
            queues,
            events: vec![],
            jobs: vec![],
            observed: Jobs::new(),
        }
    }

    fn record(&mut self, queue: usize) {
        let (queue, earlier) = &self.queues[queue];
        self.events.push((self.rig.mark(&**queue), earlier.clone()));
    }

    fn wait(&mut self, queue: usize, event: usize) {
        let ((queue, earlier), (event, jobs)) = (&mut self.queues[queue], &self.events[event]);
        queue.wait_for(&**event).unwrap();
        earlier.extend(jobs);
    }

    fn observe(&mut self, event: usize) {
        let (event, jobs) = &self.events[event];
        until(|| event.is_done()).unwrap();
        self.observed.extend(jobs);
    }

    /// The new queue takes the old one's place in the clocks.
    fn replace(&mut self, queue: usize) {
        let (old, earlier) = self.queues.swap_remove(queue);
        drain(&*old).unwrap();
        drop(old);
        self.observed.extend(earlier);
        self.queues.push((self.rig.card.new_queue().unwrap(), Jobs::new()));
    }

    /// The events of the jobs that a touch conflicts with, and that nothing orders it after.
    fn unordered(&self, queue: usize, range: &Range<u64>, writes: bool) -> Vec<usize> {
        let is_earlier = |job| self.observed.contains(&job) || self.queues[queue].1.contains(&job);
        let conflicts = self.jobs.iter().enumerate().filter(|(job, (other, wrote, _))| {
            !is_earlier(*job)
                && (writes || *wrote)
                && other.start < range.end
                && range.start < other.end
        });
        conflicts.map(|(_, (.., event))| *event).collect()
    }

    /// Adds a job with the waits that it needs, but for one if `careless`. Returns whether the
    /// card is still alive.
    fn work(&mut self, queue: usize, careless: bool) -> bool {
        let grain = [1, 16][self.random.usize(..2)];
        let start = self.random.u64(..SIZE / grain) * grain;
        let range = start..SIZE.min(start + self.random.u64(1..12) * grain);
        let writes = self.random.u8(..4) == 0;
        while let needed = self.unordered(queue, &range, writes)
            && needed.len() > usize::from(careless)
        {
            let event = needed[self.random.usize(..needed.len())];
            self.wait(queue, event);
        }
        let (at, size) = (self.block.device_address().offset(start), Bytes(range.end - start));
        let work = launch(self.kernel.clone(), vec![Argument::Region { at, size, writes }]);
        let outcome = self.queues[queue].0.enqueue(&work);
        if !self.unordered(queue, &range, writes).is_empty() {
            assert_lost(outcome, &["nothing orders"]);
            return false;
        }
        assert_eq!(outcome, Ok(()));
        self.queues[queue].1.insert(self.jobs.len());
        self.jobs.push((range, writes, self.events.len()));
        self.record(queue);
        true
    }

    fn step(&mut self, careless: bool) -> bool {
        let queue = self.random.usize(..self.queues.len());
        let event = self.random.choice(0..self.events.len());
        match (self.random.u8(..60), event) {
            (0, _) => self.replace(queue),
            (1, Some(event)) => self.observe(event),
            (2..8, _) => self.record(queue),
            (8..18, Some(event)) => self.wait(queue, event),
            _ => return self.work(queue, careless),
        }
        true
    }
}

#[test]
fn work_is_refused_exactly_when_a_conflict_is_unordered() {
    for seed in 0..200 {
        println!("seed {seed}");
        let mut program = Program::new(seed);
        for _ in 0..seed / 2 {
            assert!(program.step(false));
        }
        while program.step(true) {}
    }
}

#[test]
fn a_queues_last_read_is_remembered_however_many_others_follow() {
    let rig = Rig::full();
    let (shared, writer) = (rig.holding(&[0_u8]), &rig.queue);
    let readers = [(); 3].map(|()| (rig.card.new_queue().unwrap(), rig.holding(&[0_u8])));
    let read_on = |reader: usize| {
        let (queue, target) = &readers[reader];
        queue.enqueue(&copy(&*shared, &**target, 1)).unwrap();
        rig.mark(&**queue)
    };
    writer.wait_for(&*read_on(0)).unwrap();
    read_on(1);
    read_on(0);
    (0..50).for_each(|turn| writer.wait_for(&*read_on(1 + turn % 2)).unwrap());
    let missed = format!("a copy on stream {:#x}", readers[0].0.handle());
    assert_lost(writer.enqueue(&fill(shared.device_address(), 1, 1)), &[&missed]);
}
