//! What a launch runs.

use std::sync::Arc;

use unibuf_core::backend::Launch;

use super::stand_in::{self, StandIn};
use crate::memory::AddressSpace;
use crate::runner::Session;

pub(crate) enum Body {
    StandIn(StandIn),
    /// The kernel with this index in the runner's program.
    Own(Arc<Session>, usize),
}

/// A kernel with the body that it had when it was launched.
pub(crate) struct BoundKernel {
    pub name: Arc<str>,
    pub body: Body,
}

impl BoundKernel {
    /// Takes another binding of the same kernel.
    pub fn has_same_body(&self, other: &Self) -> bool {
        match (&self.body, &other.body) {
            (Body::StandIn(one), Body::StandIn(other)) => Arc::ptr_eq(one, other),
            (Body::Own(..), Body::Own(..)) => true,
            _ => false,
        }
    }

    pub fn run(
        &self,
        launch: &Launch,
        memory: &AddressSpace,
        is_lost: &dyn Fn() -> bool,
    ) -> Result<(), String> {
        let name = &self.name;
        match &self.body {
            Body::StandIn(body) => stand_in::call(body, launch)
                .map_err(|cause| format!("failed in the stand-in of \"{name}\": {cause}")),
            Body::Own(session, index) => (session.launch(*index, launch, memory, is_lost))
                .map_err(|report| format!("faulted in kernel \"{name}\".\n{report}")),
        }
    }
}
