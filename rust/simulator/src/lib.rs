//! unibuf-simulator
