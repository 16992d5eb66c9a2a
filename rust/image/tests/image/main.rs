//! Names, scanners and signatures. What needs NVRTC is tested with the CUDA backend.

mod catalogue;
#[cfg(target_os = "linux")]
mod compiled;
mod names;

use unibuf_core::backend::{Parameter, ParameterKind};
use unibuf_core::{ErrorKind, Result};

/// Each parameter as its size, its kind and its type.
fn shown(parameters: &[Parameter]) -> Vec<String> {
    let show = |parameter: &Parameter| {
        let kind = match parameter.kind {
            ParameterKind::Pointer { alignment, to_pointers: false } => format!("To{alignment}"),
            ParameterKind::Pointer { alignment, to_pointers: true } => format!("Table{alignment}"),
            kind => format!("{kind:?}"),
        };
        format!("{} {kind} {}", parameter.size.0, parameter.type_name.as_deref().unwrap_or("?"))
    };
    parameters.iter().map(show).collect()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.err().expect("the call fails");
    assert!(error.kind() == kind && error.message().contains(words), "{error:?}");
}
