//! Reads the parameters of CUDA C whose types need no compiler: numbers and pointers.

use std::ffi::c_long;

use unibuf_core::Bytes;
use unibuf_core::backend::{Parameter, ParameterKind};

use crate::names::integer_type;
use crate::text::is_word;

const QUALIFIERS: [&str; 5] =
    ["const", "volatile", "__restrict__", "__restrict", "__grid_constant__"];
const POINTER_SIZE: u64 = 8;

pub(super) fn list(tokens: &[&str]) -> Option<Vec<Parameter>> {
    match tokens {
        [] | ["void"] => Some(Vec::new()),
        _ => tokens.split(|token| *token == ",").map(parameter).collect(),
    }
}

fn parameter(tokens: &[&str]) -> Option<Parameter> {
    if !tokens.iter().all(|token| is_word(token) || matches!(*token, "*" | "[" | "]" | ":")) {
        return None;
    }
    let base = tokens.split(|token| matches!(*token, "*" | "[")).next()?;
    let words: Vec<_> = base.iter().copied().filter(|word| !QUALIFIERS.contains(word)).collect();
    // The last word may be the parameter's name.
    let value = number(&words).or_else(|| number(words.split_last()?.1));
    if base.len() == tokens.len() {
        return value;
    }
    let mut declarator = tokens.split(|token| *token == "[");
    let stars = declarator.next()?.iter().filter(|token| **token == "*").count();
    let dimensions = declarator.count();
    let to_pointers = stars + dimensions.min(1) > 1;
    let alignment = match &value {
        _ if to_pointers => POINTER_SIZE,
        Some(pointee) => pointee.size.0,
        None => 1,
    };
    let pointee = value.and_then(|value| value.type_name).filter(|_| dimensions < 2);
    let constness = if base.contains(&"const") { " const" } else { "" };
    let stars = "*".repeat(stars + dimensions);
    Some(Parameter {
        size: Bytes(POINTER_SIZE),
        kind: ParameterKind::Pointer { alignment, to_pointers },
        type_name: pointee.map(|pointee| format!("{pointee}{constness}{stars}").into()),
    })
}

fn number(words: &[&str]) -> Option<Parameter> {
    let is_implied = |word: &&str| matches!(*word, "signed" | "unsigned" | "int");
    let width: Vec<_> = words.iter().copied().filter(|word| !is_implied(word)).collect();
    let size = match width[..] {
        [] if !words.is_empty() => 4,
        ["char" | "bool" | "int8_t" | "uint8_t"] => 1,
        ["short" | "int16_t" | "uint16_t"] => 2,
        ["float" | "int32_t" | "uint32_t"] => 4,
        // Device code follows the host's compiler here.
        ["long"] => size_of::<c_long>() as u64,
        ["long", "long"] | ["double" | "int64_t" | "uint64_t" | "size_t" | "ptrdiff_t"] => 8,
        ["cudaTextureObject_t" | "cudaSurfaceObject_t"] => 8,
        _ => return None,
    };
    let is_float = matches!(width[..], ["float" | "double"]);
    Some(Parameter {
        size: Bytes(size),
        kind: if is_float { ParameterKind::Float } else { ParameterKind::Integer },
        type_name: Some(integer_type(words).unwrap_or_else(|| words.concat()).into()),
    })
}
