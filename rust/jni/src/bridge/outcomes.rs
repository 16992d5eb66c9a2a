//! How a call that may meet an obstacle tells Java its outcome, in one `long`.

use jni::sys::jlong;
use unibuf_core::{HeldBy, Obstacle, Outcome};

use super::description::{Constant, Described, JavaType};
use super::values::{IntoJava, Word};
use super::{Jvm, Result};

pub const BUSY: Constant = Constant {
    name: "BUSY",
    doc: "The outcome of a call that another thread is in the way of for now.",
    value: -1,
};

pub const HELD_BY_OPEN_MEMORY: Constant = Constant {
    name: "HELD_BY_OPEN_MEMORY",
    doc: "The outcome of a call whose budget has room only once memory is closed or reclaimed.",
    value: -2,
};

pub const HELD_BY_WORK: Constant = Constant {
    name: "HELD_BY_WORK",
    doc: "The same, where work that is in flight will free enough.",
    value: -3,
};

pub const HELD_BY_IDLE_BLOCKS: Constant = Constant {
    name: "HELD_BY_IDLE_BLOCKS",
    doc: "The same, where the driver will free enough once the card is idle. No plain code is lower.",
    value: -4,
};

pub const OBSTACLE_SHIFT: Constant = Constant {
    name: "OBSTACLE_SHIFT",
    doc: "Any other outcome below zero is minus a handle that is shifted left by this.",
    value: 1,
};

pub const IS_RESERVATION: Constant = Constant {
    name: "IS_RESERVATION",
    doc: "The bit beside that handle which tells a reservation from a wait.",
    value: 1,
};

/// The result of a call that may meet an obstacle. It is never negative.
pub trait Success {
    fn into_outcome(self) -> i64;
}

impl<T: Word> Success for T {
    fn into_outcome(self) -> i64 {
        self.into_word()
    }
}

impl Success for () {
    fn into_outcome(self) -> i64 {
        0
    }
}

impl Success for bool {
    fn into_outcome(self) -> i64 {
        self.into()
    }
}

impl<T> Described for Outcome<T> {
    const JAVA: JavaType = JavaType::Named("long");
}

/// Java's `Outcomes` takes this apart.
impl<T: Success> IntoJava for Outcome<T> {
    type Raw<'a> = jlong;

    #[inline]
    fn into_java(self, _: &mut Jvm<'_>) -> Result<jlong> {
        let obstacle = |handle: i64, kind: i64| -((handle << OBSTACLE_SHIFT.value) | kind);
        match self {
            Ok(value) => Ok(value.into_outcome()),
            Err(Obstacle::Refused(error)) => Err(error.into()),
            Err(Obstacle::Busy) => Ok(BUSY.value),
            Err(Obstacle::BudgetSpent(HeldBy::OpenMemory)) => Ok(HELD_BY_OPEN_MEMORY.value),
            Err(Obstacle::BudgetSpent(HeldBy::Work)) => Ok(HELD_BY_WORK.value),
            Err(Obstacle::BudgetSpent(HeldBy::IdleBlocks)) => Ok(HELD_BY_IDLE_BLOCKS.value),
            Err(Obstacle::Wait(wait)) => Ok(obstacle(wait.into_word(), 0)),
            Err(Obstacle::Revoke(ticket)) => Ok(obstacle(ticket.into_word(), IS_RESERVATION.value)),
        }
    }
}
