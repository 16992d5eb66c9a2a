//! Graphs. A queued replay is two pointers, however many steps and kernels there are.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use unibuf_core::backend::{Graph, Work};
use unibuf_core::{Result, refuse};

use super::kernel::bind_kernels;
use crate::device::Device;
use crate::failures::Call;
use crate::work::{BoundKernel, Job, Plan, identify};

pub(crate) struct SimulatedGraph {
    plan: Arc<Plan>,
    /// The kernels of the last replay, for as long as it is queued.
    last_bound: Mutex<Weak<Vec<BoundKernel>>>,
}

impl SimulatedGraph {
    pub fn new(device: &Device, steps: &[Work]) -> Result<Self> {
        for work in steps {
            if let (Call::Attach | Call::Prefetch | Call::LaunchGraph, name) = identify(work) {
                refuse!(Argument, "{name} cannot be a step of a graph");
            }
        }
        let plan = Plan::new(&device.model, &device.memory, steps)?;
        Ok(Self { plan: Arc::new(plan), last_bound: Mutex::default() })
    }

    /// One replay, with the stand-ins that the kernels have now.
    pub fn replay(&self) -> Result<Job> {
        let current = bind_kernels(&self.plan)?;
        let last = self.last_bound.lock().upgrade();
        let unchanged =
            last.filter(|last| last.iter().zip(&current).all(|(a, b)| a.has_same_body(b)));
        let kernels = unchanged.unwrap_or_else(|| Arc::new(current));
        *self.last_bound.lock() = Arc::downgrade(&kernels);
        Ok(Job::new(self.plan.clone(), kernels))
    }
}

impl Graph for SimulatedGraph {}
