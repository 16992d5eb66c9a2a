//! Sees a stream drain about 1 µs sooner than the driver tells, by watching for a signal from the
//! GPU. A fault sends no signal, so the driver is still asked now and then.

use std::time::{Duration, Instant};

use crate::Result;
use crate::backend::Queue;

/// Work younger than this is hardly done, and asking would only hold up its signal.
const TOO_FRESH: Duration = Duration::from_micros(3);
const BETWEEN_QUESTIONS: Duration = Duration::from_micros(50);

pub(crate) struct Lookout {
    /// The last operation that a signal was queued for.
    signalled: u64,
    ask_at: Instant,
}

impl Lookout {
    pub fn new() -> Self {
        Self { signalled: 0, ask_at: Instant::now() }
    }

    pub fn note_new_work(&mut self) {
        self.ask_at = Instant::now() + TOO_FRESH;
    }

    /// Whether `last`, the last operation in `queue`, is done. The answer may be a little late.
    pub fn is_drained(&mut self, queue: &dyn Queue, last: u64) -> Result<bool> {
        if queue.last_signal() >= last {
            return Ok(true);
        }
        let now = Instant::now();
        let asks = now >= self.ask_at;
        if asks && queue.is_idle()? {
            return Ok(true);
        }
        if self.signalled < last {
            if !queue.signal(last) {
                return if asks { Ok(false) } else { queue.is_idle() };
            }
            self.signalled = last;
        } else if !asks {
            return Ok(false);
        }
        self.ask_at = now + BETWEEN_QUESTIONS;
        Ok(false)
    }
}
