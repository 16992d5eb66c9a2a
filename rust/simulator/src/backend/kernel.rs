//! Kernels, and which stand-in each one has.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use unibuf_core::backend::{Kernel, Parameter};
use unibuf_core::{Bytes, Error, Result, error};

use crate::device::Device;
use crate::downcast::downcast;
use crate::failures::Call;
use crate::work::{BoundKernel, Plan, StandIn, StandInFn};

/// Gives a kernel's stand-in when work that needs it is enqueued, and no queued work has it. It is
/// not called once it has been replaced, and must not call the simulator.
pub type StandInSource = Box<dyn Fn() -> Result<StandIn> + Send + Sync>;

/// Makes `stand_in` run for the launches of `kernel` that are enqueued from now on.
pub fn set_stand_in(kernel: &dyn Kernel, stand_in: StandIn) -> Result<()> {
    set_stand_in_source(kernel, Box::new(move || Ok(stand_in.clone())))
}

/// Like [`set_stand_in`], for a stand-in that only queued work may keep alive.
pub fn set_stand_in_source(kernel: &dyn Kernel, source: StandInSource) -> Result<()> {
    let kernel: &SimulatedKernel = downcast(kernel, "kernel")?;
    // Bound to a name, so that it is dropped after the lock is released.
    let _replaced = kernel.stand_in.lock().replace(CachedSource { source, last_given: None });
    Ok(())
}

struct CachedSource {
    source: StandInSource,
    last_given: Option<Weak<StandInFn>>,
}

impl CachedSource {
    fn get(&mut self) -> Result<StandIn> {
        let queued = self.last_given.as_ref().and_then(Weak::upgrade);
        let stand_in = queued.map_or_else(&self.source, Ok)?;
        self.last_given = Some(Arc::downgrade(&stand_in));
        Ok(stand_in)
    }
}

pub(super) struct SimulatedKernel {
    device: Arc<Device>,
    name: Arc<str>,
    parameters: Option<Vec<Parameter>>,
    stand_in: Mutex<Option<CachedSource>>,
}

impl SimulatedKernel {
    pub fn new(device: &Arc<Device>, name: &str, parameter_sizes: Option<Vec<Bytes>>) -> Self {
        Self {
            device: device.clone(),
            name: name.into(),
            parameters: parameter_sizes
                .map(|sizes| sizes.into_iter().map(Parameter::of_size).collect()),
            stand_in: Mutex::default(),
        }
    }

    fn lacks_stand_in(&self) -> Error {
        error!(
            Unsupported,
            "the simulator does not run GPU code; give kernel \"{}\" a Java stand-in with \
             gpu.simulator().standIn(kernel, ...)",
            self.name
        )
    }
}

impl Kernel for SimulatedKernel {
    fn parameters(&self) -> Option<&[Parameter]> {
        self.parameters.as_deref()
    }

    fn max_threads_per_block(&self) -> u32 {
        1024
    }

    fn max_shared_memory(&self) -> Bytes {
        Bytes(227 << 10)
    }

    fn require_runnable(&self) -> Result<()> {
        self.device.begin_call(Call::Any, "checking a kernel")?;
        self.stand_in.lock().as_ref().map(drop).ok_or_else(|| self.lacks_stand_in())
    }
}

/// Each of a plan's kernels, with the stand-in that it has now.
pub(super) fn bind_kernels(plan: &Plan) -> Result<Vec<BoundKernel>> {
    plan.kernels().iter().map(|kernel| bind(&**kernel)).collect()
}

fn bind(kernel: &dyn Kernel) -> Result<BoundKernel> {
    let kernel: &SimulatedKernel = downcast(kernel, "kernel")?;
    let stand_in = kernel.stand_in.lock().as_mut().ok_or_else(|| kernel.lacks_stand_in())?.get()?;
    Ok(BoundKernel::new(kernel.name.clone(), stand_in))
}
