//! The core's locks, atomics and threads. With the feature `shuttle` they are a model checker's,
//! which decides who runs at each of them: see `scripts/check-locks`.

#[cfg(feature = "shuttle")]
mod explored;

#[cfg(feature = "shuttle")]
pub(crate) use {
    explored::{Condvar, Mutex, MutexGuard},
    shuttle::{sync::atomic, thread, thread_local},
};
#[cfg(not(feature = "shuttle"))]
pub(crate) use {
    parking_lot::{Condvar, Mutex, MutexGuard},
    std::{sync::atomic, thread, thread_local},
};

/// Takes a lock that is held for well under a microsecond. Threads that fill slices of one batch
/// meet at such a lock in bursts, and one that went to sleep on it would hold the whole batch up.
#[inline]
pub(crate) fn lock_eagerly<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    #[cfg(not(feature = "shuttle"))]
    {
        /// Some tens of microseconds, which is what sleeping and waking would cost.
        const SPINS: u32 = 1024;
        for _ in 0..SPINS {
            if !mutex.is_locked()
                && let Some(guard) = mutex.try_lock()
            {
                return guard;
            }
            std::hint::spin_loop();
        }
    }
    mutex.lock()
}
