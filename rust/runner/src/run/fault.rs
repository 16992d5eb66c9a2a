//! What a kernel did wrong.

use super::order::{Access, Kind};

/// One thread's part in a fault. The words complete "the thread ...".
pub struct Deed(pub Access, pub String);

pub struct Fault {
    pub deeds: Vec<Deed>,
    pub advice: &'static str,
}

/// Why a launch cannot go on.
pub enum Stop {
    Fault(Box<Fault>),
    /// It has used a bare address in an allocation of which it also has a region, and must begin
    /// again with every region at its own address.
    NeedsRealAddresses,
}

pub type Outcome<T = ()> = Result<T, Stop>;

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl Fault {
    pub fn new(by: Access, what: impl Into<String>) -> Self {
        Self { deeds: vec![Deed(by, what.into())], advice: "" }
    }

    /// Adds what another thread did.
    pub fn and(mut self, by: Access, what: impl Into<String>) -> Self {
        self.deeds.push(Deed(by, what.into()));
        self
    }

    pub fn advising(self, advice: &'static str) -> Self {
        Self { advice, ..self }
    }
}

pub fn verb(kind: Kind) -> &'static str {
    match kind {
        Kind::Read | Kind::VolatileRead => "read",
        Kind::Write | Kind::VolatileWrite => "wrote",
        Kind::Accumulate | Kind::Select | Kind::Exchange => "atomically updated",
    }
}

pub fn bytes(count: usize) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
