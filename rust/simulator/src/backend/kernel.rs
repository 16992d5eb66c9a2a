//! Kernels, and what each one runs: its stand-in if it has one, or else its own code.

use std::sync::{Arc, Weak};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use unibuf_core::backend::{Kernel, Parameter};
use unibuf_core::{Bytes, Result};
use unibuf_image::names;

use super::module::{Code, OwnKernel};
use crate::downcast::downcast;
use crate::failures::Call;
use crate::work::{Body, BoundKernel, Plan, StandIn, StandInFn};

const MOST_SHARED_MEMORY: u64 = 227 << 10;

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
    code: Arc<Code>,
    /// What finds it in `code`.
    key: String,
    /// What a fault calls it.
    name: Arc<str>,
    own: OnceCell<OwnKernel>,
    stand_in: Mutex<Option<CachedSource>>,
}

impl SimulatedKernel {
    pub fn new(code: &Arc<Code>, key: &str, own: Option<OwnKernel>) -> Self {
        Self {
            code: code.clone(),
            key: key.into(),
            name: names::readable(key).into(),
            own: own.map_or_else(OnceCell::new, OnceCell::with_value),
            stand_in: Mutex::default(),
        }
    }

    /// Builds and loads it, the first time.
    fn own_body(&self) -> Result<Body> {
        let own = self.own.get_or_try_init(|| self.code.find(&self.key))?;
        Ok(Body::Own(own.session()?.clone(), own.index))
    }
}

impl Kernel for SimulatedKernel {
    fn parameters(&self) -> Option<&[Parameter]> {
        let built = self.own.get().and_then(|own| own.parameters.as_deref());
        built.or_else(|| self.code.catalogue.kernels.get(&self.key)?.parameters.as_deref())
    }

    fn max_threads_per_block(&self) -> u32 {
        1024
    }

    fn max_shared_memory(&self) -> Bytes {
        let taken = self.own.get().map_or(0, |own| own.static_shared_memory().0);
        Bytes(MOST_SHARED_MEMORY.saturating_sub(taken))
    }

    fn require_runnable(&self) -> Result<()> {
        self.code.device.begin_call(Call::Any, "checking a kernel")?;
        let has_stand_in = self.stand_in.lock().is_some();
        if has_stand_in { Ok(()) } else { self.own_body().map(drop) }
    }
}

/// Each of a plan's kernels, with what it runs now.
pub(super) fn bind_kernels(plan: &Plan) -> Result<Vec<BoundKernel>> {
    plan.kernels().iter().map(|kernel| bind(&**kernel)).collect()
}

fn bind(kernel: &dyn Kernel) -> Result<BoundKernel> {
    let kernel: &SimulatedKernel = downcast(kernel, "kernel")?;
    let stand_in = kernel.stand_in.lock().as_mut().map(CachedSource::get).transpose()?;
    let body = stand_in.map_or_else(|| kernel.own_body(), |it| Ok(Body::StandIn(it)))?;
    Ok(BoundKernel { name: kernel.name.clone(), body })
}
