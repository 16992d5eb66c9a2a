//! What a kernel did wrong, and the report that tells it.

use unibuf_runner::Launch;

use super::library::Library;
use super::order::{Access, Kind};

/// One thread's part in a fault. The words complete "the thread ...".
pub struct Deed(pub Access, pub String);

pub struct Fault {
    deeds: Vec<Deed>,
    advice: &'static str,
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

    /// What each thread did, the advice, and then the lines of source.
    pub fn report(&self, launch: &Launch, library: &Library) -> String {
        let (mut sentences, mut quotes) = (Vec::new(), Vec::new());
        for Deed(by, what) in &self.deeds {
            let line = library.line_at(by.code);
            let thread = place(by.thread.into(), launch.block);
            let block = place(u64::from(by.block).saturating_sub(1), launch.grid);
            sentences.push(format!("At {line}, thread {thread} of block {block} {what}."));
            quotes.extend(line.quote(&library.program.text));
        }
        sentences.extend((!self.advice.is_empty()).then(|| self.advice.into()));
        quotes.sort();
        quotes.dedup();
        sentences.join("\n") + &quotes.concat()
    }
}

/// Where the thread or block with this rank lies along x, y and z.
pub fn coordinates(rank: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [rank % width, rank / width % height, rank / width / height].map(|along| along as u32)
}

fn place(rank: u64, size: [u32; 3]) -> String {
    match (coordinates(rank, size), size) {
        ([x, ..], [_, 1, 1]) => x.to_string(),
        ([x, y, _], [_, _, 1]) => format!("({x}, {y})"),
        ([x, y, z], _) => format!("({x}, {y}, {z})"),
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
