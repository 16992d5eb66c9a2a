//! Why a call did not go through this time.

use super::reservation::Ticket;
use crate::base::Error;
use crate::pool::{HeldBy, NoRoom};
use crate::time::{Wait, WaitHandle};

/// The result of a call that Java may have to repeat.
pub type Outcome<T> = std::result::Result<T, Obstacle>;

/// What stands in a call's way. All but `Refused` ask Java to clear it and call again.
#[derive(Debug)]
pub enum Obstacle {
    /// The call is wrong, or failed.
    Refused(Error),
    /// Buffers must be revoked. The call's memory is reserved meanwhile: pass the ticket with the
    /// next try, and cancel it in the end.
    Revoke(Ticket),
    /// Something must finish first. Poll the wait, and drop it in the end.
    Wait(WaitHandle),
    /// Another thread is in the way for now.
    Busy,
    /// A budget has no room. Only a call that was told to retry when full gets this.
    BudgetSpent(HeldBy),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<NoRoom> for Obstacle {
    fn from(no_room: NoRoom) -> Self {
        match no_room {
            NoRoom::Refused(error) => Self::Refused(error),
            NoRoom::UntilFreed(wait) => Self::Wait(wait),
            NoRoom::BudgetSpent(held_by) => Self::BudgetSpent(held_by),
        }
    }
}

impl Wait {
    /// Stops the call until this wait is over.
    pub(crate) fn first<T>(self) -> Outcome<T> {
        Err(Obstacle::Wait(self.publish()?))
    }
}
