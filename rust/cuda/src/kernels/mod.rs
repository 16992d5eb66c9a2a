//! Loading GPU code, and launching it.
//!
//! It may use `context`, `nvrtc` and `driver`.

mod image;
mod instances;
mod kernel;
mod loaded;
mod module;

pub(crate) use self::kernel::CudaKernel;
pub(crate) use self::loaded::LoadedImage;
pub(crate) use self::module::CudaModule;
