//! Has a C++ compiler tell a kernel's parameters, in the mangled name of a *marker*.
//!
//! Put [`DECLARATIONS`] after the source, name [`marker_of`] the kernel's address, and give the
//! marker's symbol to [`parameters`]. NVRTC, g++ and clang++ all mangle alike.

use unibuf_core::Bytes;
use unibuf_core::backend::{Parameter, ParameterKind};

use crate::names::{Demangled, split_list};

/// C++11 that needs no header. It begins with a new line, and may follow any source.
pub const DECLARATIONS: &str = include_str!("signature.h");

/// The C++ expression for the address of the kernel with this symbol.
///
/// An `extern "C"` kernel's symbol does not tell its namespace:
/// [`Catalogue::address_of`](crate::Catalogue::address_of) knows that too.
pub fn address_of(symbol: &str) -> Option<String> {
    let Demangled { name, parameters } = Demangled::of(symbol);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_$:<>,*&()[]- ".contains(c);
    if name.is_empty() || !name.chars().all(is_plain) {
        return None;
    }
    // The cast picks among overloads. What a template computes its parameters from, such as a
    // pack or an expression, does not read back as C++, and such a kernel goes without.
    let computed = |list: &str| name.ends_with('>') && list.contains(['.', '(', '{']);
    Some(match parameters.filter(|list| !computed(list)) {
        Some(list) => format!("static_cast<void (*)({list})>(&::{name})"),
        None => format!("&::{name}"),
    })
}

/// The C++ expression for the address of the marker of the kernel at `address`. The marker is a
/// function that does nothing. Kernels with the same parameters share one.
pub fn marker_of(address: &str) -> String {
    format!("&__unibuf_marker<__unibuf_signature<decltype({address})>::__is>")
}

/// Reads a marker's symbol. It gives `None` for any other symbol.
pub fn parameters(marker_symbol: &str) -> Option<Vec<Parameter>> {
    // The numbers are read from the symbol itself, so they do not depend on a type that the
    // demangler does not know.
    let numbers = numbers(marker_symbol)?;
    let (kinds, rest) = numbers.split_at(numbers.len() / 3);
    let (sizes, alignments) = rest.split_at(kinds.len());
    let name = Demangled::of(marker_symbol).name;
    let list = name.split_once("void (").and_then(|(_, list)| Some(list.rsplit_once(')')?.0));
    let types = list.map(split_list).filter(|types| types.len() == kinds.len());
    let describe = |index: usize| {
        let alignment = alignments[index];
        let kind = match kinds[index] {
            1 => ParameterKind::Integer,
            2 => ParameterKind::Float,
            3 => ParameterKind::Struct,
            kind @ (4 | 5) => ParameterKind::Pointer { alignment, to_pointers: kind == 5 },
            _ => ParameterKind::Unknown,
        };
        let type_name = types.as_ref().map(|types| types[index].into());
        Parameter { size: Bytes(sizes[index]), kind, type_name }
    };
    Some((0..kinds.len()).map(describe).collect())
}

/// The kinds, then the sizes, then the alignments. `Lj4ELj8E` is 4 and 8.
fn numbers(marker_symbol: &str) -> Option<Vec<u64>> {
    let (_, mut rest) = marker_symbol.split_once("__unibuf_numbersIJ")?;
    let mut numbers = Vec::new();
    while let Some(literal) = rest.strip_prefix("Lj") {
        let (digits, after) = literal.split_once('E')?;
        numbers.push(digits.parse().ok()?);
        rest = after;
    }
    Some(numbers)
}
