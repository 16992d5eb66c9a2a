//! unibuf-cuda
