//! Device memory that is not the pool's: arrays' storage, exportable memory and mapped imports.

use std::sync::Arc;

use crate::backend::{Array, ArrayName, Exportable, Import, Work};
use crate::external::Hold;
use crate::gpu::Home;
use crate::pool::{Budget, Charge};
use crate::sync::Mutex;
use crate::wait::Points;
use crate::{Bytes, Card, DeviceAddress};

/// The work that closed memory with a charge is waiting for, until the reaper has freed it.
static ENDING: Mutex<Vec<Arc<Ending>>> = Mutex::new(Vec::new());

struct Ending {
    card: Arc<Card>,
    work: Points,
}

/// A place in [`ENDING`].
struct Listed(Arc<Ending>);

impl Drop for Listed {
    fn drop(&mut self) {
        ENDING.lock().retain(|ending| !Arc::ptr_eq(ending, &self.0));
    }
}

/// Whether some closed memory on `card` waits for nothing but the reaper.
pub(crate) fn is_freeing(card: &Arc<Card>) -> bool {
    let all = ENDING.lock().clone();
    all.iter().any(|ending| Arc::ptr_eq(&ending.card, card) && ending.work.are_over())
}

pub(crate) enum Contents {
    Array(Arc<dyn Array>),
    Exportable(Arc<dyn Exportable>),
    Imported { at: DeviceAddress, _import: Arc<dyn Import> },
}

pub(crate) struct Unpooled {
    pub contents: Contents,
    /// Present where an import could reach the same bytes.
    pub hold: Option<Hold>,
    /// Absent where the bytes are the exporter's. It is last, so that the budget gets them back
    /// only after the driver has.
    charge: Option<Charge>,
}

impl Unpooled {
    pub fn new(contents: Contents, charge: Option<Charge>) -> Box<Self> {
        Box::new(Self { contents, hold: None, charge })
    }

    pub fn kind(&self) -> &'static str {
        match self.contents {
            Contents::Array(_) => "array storage",
            Contents::Exportable(_) => "shareable",
            Contents::Imported { .. } => "imported",
        }
    }

    /// Null for an array, which has no address.
    pub fn device_address(&self) -> DeviceAddress {
        match &self.contents {
            Contents::Array(_) => DeviceAddress(0),
            Contents::Exportable(memory) => memory.device_address(),
            Contents::Imported { at, .. } => *at,
        }
    }

    /// The work that zeroes this, if it is an array.
    pub fn clearing(&self) -> Option<Work> {
        let Contents::Array(array) = &self.contents else { return None };
        Some(Work::Clear(ArrayName(Arc::downgrade(array))))
    }

    /// Frees this, which was entered with `size`, once `work` is done.
    pub fn end(mut self: Box<Self>, home: &Home, size: Bytes, work: Points) {
        if let Some(hold) = self.hold.take() {
            hold.end(&home.gpu.card, &work);
        }
        let mut listed = None;
        if let Some(charge) = &mut self.charge {
            home.gpu.pool.count_in(home.lane, Budget::Device, size);
            if work.is_empty() {
                charge.drain();
            } else {
                let ending =
                    Arc::new(Ending { card: Arc::clone(&home.gpu.card), work: work.clone() });
                ENDING.lock().push(Arc::clone(&ending));
                listed = Some(Listed(ending));
            }
        }
        home.gpu.card.reaper.dispose(work, (self, listed));
    }
}
