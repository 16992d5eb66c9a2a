//! A module's `__device__` and `__constant__` variables, as regions.

use std::sync::Arc;

use super::modules::LoadedModule;
use crate::backend::Global;
use crate::base::Result;
use crate::ledger::{Backing, Entry, EntryHandle, Parent, Placement, Region, Resource, enter};
use crate::rules::Access;

pub(in crate::ops) struct Variable {
    global: Global,
    module: EntryHandle,
    /// Its bytes last only as long as the code is loaded.
    _code: Arc<LoadedModule>,
}

impl Resource for Variable {
    fn kind(&self) -> &'static str {
        "variable"
    }

    fn placement(&self) -> Option<Placement> {
        Some(Placement { device: self.global.at, host: None, read_only: false })
    }

    fn parent(&self) -> Option<Parent> {
        let access = if self.global.constant { Access::Read } else { Access::Write };
        Some(Parent { object: self.module, access })
    }
}

impl EntryHandle {
    /// Finds a variable in this module. All names of one variable give one entry, which no work can
    /// use once the module is closed, and which the caller then closes too.
    pub fn variable(self, name: &str) -> Result<Region> {
        let (code, gpu) = (self.module()?, self.lock()?.gpu().handle);
        let global = gpu.card()?.call(|_| code.module.global(name))?;
        let mut known = code.variables.lock();
        // Java closes an entry that it has no heap to take charge of.
        known.retain(|(at, memory)| *at != global.at || memory.lock().is_ok());
        let memory = match known.iter().find(|(at, _)| *at == global.at) {
            Some(&(_, memory)) => memory,
            None => {
                let variable = Variable { global, module: self, _code: Arc::clone(&code) };
                let (backing, label) = (Backing::of(Box::new(variable)), Some(name.to_owned()));
                let memory = enter(Entry::new(gpu.gpu_ref()?, backing, global.size, label))?;
                known.push((global.at, memory));
                memory
            }
        };
        Ok(Region { memory, offset: 0, size: global.size })
    }
}
