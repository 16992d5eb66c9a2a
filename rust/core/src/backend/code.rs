//! Loaded GPU code: modules, their kernels and their variables.

use std::any::Any;
use std::sync::Arc;

use crate::base::{Bytes, DeviceAddress, Result};

/// Loaded GPU code. Its kernels keep it loaded.
pub trait Module: Any + Send + Sync {
    /// Finds a kernel. An unknown name is an [`Argument`](crate::ErrorKind::Argument) error. All
    /// names of one kernel give kernels that behave as one.
    fn kernel(&self, name: &str) -> Result<Arc<dyn Kernel>>;

    /// Finds a `__device__` or `__constant__` variable. An unknown name is an
    /// [`Argument`](crate::ErrorKind::Argument) error. All names of one variable give one address.
    fn global(&self, name: &str) -> Result<Global>;

    /// Bytes that [`load_module`](super::Backend::load_module) turns into a module like this one.
    fn image(&self) -> Result<Vec<u8>>;

    /// What the compiler has warned of since this was last called, or nothing.
    fn take_warnings(&self) -> String {
        String::new()
    }
}

/// A module's variable. It is device memory, and lasts as long as the module is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its first byte.
    pub at: DeviceAddress,
    /// Its size.
    pub size: Bytes,
    /// Whether it is known to be `__constant__`, which no kernel of the module writes.
    pub constant: bool,
}

/// One kernel of a [`Module`].
pub trait Kernel: Any + Send + Sync {
    /// Refuses a kernel that this backend cannot run. The ledger asks this first, before it changes
    /// anything and with no lock held: the simulator builds the kernel here, and the other methods
    /// may know more afterwards.
    fn require_runnable(&self) -> Result<()>;

    /// The parameters, or `None` where the backend cannot tell.
    fn parameters(&self) -> Option<&[Parameter]>;

    /// The most threads that one block of this kernel can have.
    fn max_threads_per_block(&self) -> u32;

    /// The most dynamic shared memory that a launch can ask for.
    fn max_shared_memory(&self) -> Bytes;
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its size.
    pub size: Bytes,
    /// What it holds.
    pub kind: ParameterKind,
    /// Its type as a message names it, such as `float const*`, if that is known.
    pub type_name: Option<Box<str>>,
}

impl Parameter {
    /// A parameter of which only the size is known.
    pub fn of_size(size: Bytes) -> Self {
        Self { size, kind: ParameterKind::Unknown, type_name: None }
    }
}

/// What a [`Parameter`] holds, as far as the source or the PTX tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// An integer, a `bool` or a character. A texture or a surface is an integer of 8 bytes.
    Integer,
    /// PTX's word for an integer or a pointer, which it does not tell apart.
    IntegerOrPointer,
    /// A `float` or a `double`.
    Float,
    /// A pointer.
    Pointer {
        /// What its address must be a multiple of: 1 where the pointee's alignment is unknown.
        alignment: u64,
        /// Whether it is known to point to pointers.
        to_pointers: bool,
    },
    /// A struct, a union or a vector type.
    Struct,
    /// Anything: only its size is known.
    Unknown,
}
