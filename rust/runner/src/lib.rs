//! What the simulator and the runner say to each other. The runner, this package's executable,
//! builds CUDA C with the host's compiler and runs it with every access checked.
//!
//! The simulator starts a runner with a socket as its standard input, and sends [`Request`]s. A
//! runner ends when that socket closes. Both ends are of one build, so only [`Source`] has a format
//! that must last.

pub mod options;

use std::io::{self, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// What the simulator asks of a runner.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Answered with the compiler's name and version, or a [`Refusal`].
    DescribeCompiler(Tools),
    /// Answered with the user's own headers that the source includes, or a [`Refusal`].
    ReadHeaders(Tools, Source),
    /// Answered with a [`Program`] or a [`Refusal`]. The text is the C++ for the address of a
    /// template instance to add.
    Build(Tools, Source, Option<String>),
    /// Answered with [`Event`]s, which write each variable's first value to its address here.
    Load(Program, Vec<u64>),
    /// Answered with [`Event`]s.
    Launch(Launch),
}

/// What a build works with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tools {
    /// The C++ compiler, if the user has named one.
    pub compiler: Option<String>,
    /// Where a build keeps its files while it runs.
    pub temporary_folder: String,
}

/// All that goes into a module. Users store it, in a module's image: its fields must not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The CUDA C.
    pub text: String,
    /// NVRTC's options.
    pub options: Vec<String>,
    /// What relative paths in those options start from.
    pub working_folder: String,
    /// The user's own headers, as they were when the source was compiled.
    pub headers: Vec<Header>,
}

/// A header's absolute path, and its bytes.
pub type Header = (String, Vec<u8>);

/// Why there is no [`Program`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// The source is at fault: the compiler's log.
    Rejected(String),
    /// It needs what the simulator does not have: "it includes cub/cub.cuh".
    Uncovered(String),
    /// This machine cannot build or run any kernel: "there is no C++ compiler".
    Unavailable(String),
}

impl From<io::Error> for Refusal {
    fn from(cause: io::Error) -> Self {
        Self::Unavailable(format!("its runner failed: {cause}"))
    }
}

/// A built module.
#[derive(Clone, Serialize, Deserialize)]
pub struct Program {
    /// A shared library.
    pub library: Vec<u8>,
    /// The CUDA C, which reports quote.
    pub text: String,
    /// Its kernels.
    pub kernels: Vec<Kernel>,
    /// Its `__device__` and `__constant__` variables.
    pub variables: Vec<Variable>,
    /// The symbol of the template instance that was asked for.
    pub instance: Option<String>,
    /// What the compiler warned of.
    pub warnings: String,
}

/// One kernel of a [`Program`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Kernel {
    /// Its symbol.
    pub symbol: String,
    /// The symbol that spells out its parameters.
    pub signature: Option<String>,
    /// The bytes of its `__shared__` variables.
    pub static_shared_memory: u64,
    /// Why it cannot run, if it cannot.
    pub refusal: Option<Refusal>,
}

/// One variable of a [`Program`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Variable {
    /// Its symbol.
    pub symbol: String,
    /// Its size.
    pub size: u64,
    /// Whether it is `__constant__`.
    pub is_constant: bool,
    /// Whether it is `const`, so that all copies of it are alike.
    pub is_fixed: bool,
}

/// One launch of a loaded [`Program`].
#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// The kernel's index in the program.
    pub kernel: usize,
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads in a block along x, y and z.
    pub block: [u32; 3],
    /// Bytes of dynamic shared memory.
    pub shared_memory: u64,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// How long it may run.
    pub time_limit: Duration,
}

/// One argument of a [`Launch`].
#[derive(Serialize, Deserialize)]
pub enum Argument {
    /// A pointer to this region.
    Region(Region),
    /// A pointer to pointers to these regions.
    Table(Vec<Region>),
    /// These bytes.
    Value(Vec<u8>),
}

/// Memory of the simulated card.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Region {
    /// Its first byte, in the simulator's process.
    pub at: u64,
    /// Its size.
    pub size: u64,
    /// Whether the kernel may write it.
    pub writes: bool,
}

/// What a runner sends while it loads or launches.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// Answered with this many bare bytes from this address.
    Read(u64, u64),
    /// Followed by this many bare bytes for this address.
    Write(u64, u64),
    /// Answered with the [`Region`] of the allocation around this address, if there is one.
    Find(u64),
    /// The request is done.
    Done,
    /// The request has failed, and the runner ends.
    Failed(String),
}

/// Turns a message into bytes.
pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_allocvec(message).map_err(io::Error::other)
}

/// Turns bytes into a message.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    postcard::from_bytes(bytes).map_err(io::Error::other)
}

/// Sends one message.
pub fn send(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = encode(message)?;
    socket.write_all(&[&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat())
}

/// Waits for one message.
pub fn receive<T: DeserializeOwned>(mut socket: impl Read) -> io::Result<T> {
    let mut size = [0; 8];
    socket.read_exact(&mut size)?;
    // A wild kernel can garble the size, so nothing is set aside for it.
    let mut bytes = Vec::new();
    socket.take(u64::from_le_bytes(size)).read_to_end(&mut bytes)?;
    decode(&bytes)
}
