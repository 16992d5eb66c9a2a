//! A number in mapped memory that a stream writes when it gets there.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};

use once_cell::sync::OnceCell;
use unibuf_core::Result;
use unibuf_core::backend::{Event, Scalar};

use crate::driver::{call, status};
use crate::event::CudaEvent;
use crate::memory::CudaScalar;
use crate::stream::Stream;

/// How many operations may pass between [reminders](Signal::remind_driver).
const BETWEEN_REMINDERS: u64 = 32;

pub(crate) struct Signal {
    slot: CudaScalar,
    last_sent: AtomicU64,
    /// Some cards and hypervisors have no stream memory operations.
    refused: AtomicBool,
    reminder: OnceCell<CudaEvent>,
    last_reminder: AtomicU64,
}

impl Signal {
    pub(crate) fn new(mut slot: CudaScalar) -> Self {
        slot.clear();
        Self {
            slot,
            last_sent: AtomicU64::new(0),
            refused: AtomicBool::new(false),
            reminder: OnceCell::new(),
            last_reminder: AtomicU64::new(0),
        }
    }

    /// A failure that loses the card is left for the next query to report.
    pub(crate) fn send(&self, stream: &Stream, number: u64) -> bool {
        let at = self.slot.device_address().0;
        let sent = !self.refused.load(Relaxed)
            && stream.context.enter().is_ok_and(|cuda| {
                // SAFETY: the stream is alive, and its queue keeps the slot until the write is done.
                // With no flags, the GPU makes the stream's earlier writes visible first.
                unsafe {
                    (cuda.api.cuStreamWriteValue64_v2)(stream.raw(), at, number, 0)
                        == status::SUCCESS
                }
            });
        if !sent {
            self.refused.store(true, Relaxed);
            return false;
        }
        self.last_sent.store(number, Relaxed);
        if number >= self.last_reminder.load(Relaxed) + BETWEEN_REMINDERS {
            self.last_reminder.store(number, Relaxed);
            _ = self.remind_driver(stream);
        }
        true
    }

    /// Lets the driver see that earlier work is done, which a wait for a signal never does. Once a
    /// process has attached any memory, driver 580 makes each launch after a copy go through all work
    /// that it has not seen done: 85 µs after 2,000 round trips. Asking about a stream does not help.
    #[cold]
    fn remind_driver(&self, stream: &Stream) -> Result<()> {
        let event = self.reminder.get_or_try_init(|| CudaEvent::new(&stream.context, false))?;
        event.is_done()?;
        let (cuda, event) = (stream.context.enter()?, CudaEvent::handle_of(event)?);
        // SAFETY: the event and the stream are alive.
        unsafe { call!(cuda, cuEventRecord(event, stream.raw())) }
    }

    pub(crate) fn is_pending(&self) -> bool {
        self.last() < self.last_sent.load(Relaxed)
    }

    pub(crate) fn last(&self) -> u64 {
        let number = u64::from_ne_bytes(self.slot.read());
        fence(Acquire);
        number
    }
}
