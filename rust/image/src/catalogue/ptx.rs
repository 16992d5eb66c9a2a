//! Finds the kernels and variables in PTX.

use std::collections::BTreeMap;

use unibuf_core::backend::{Parameter, ParameterKind};
use unibuf_core::{Bytes, Result, refuse};

use super::{Catalogue, ListedVariable, PRINT};
use crate::text::{self, is_word, parenthesised};

pub(super) fn scan(text: &str) -> Result<Catalogue> {
    let tokens = text::split(text);
    if tokens.iter().find(|token| !token.starts_with('#')) != Some(&".version") {
        refuse!(Kernel, "cannot load the module: it is not PTX, a CUBIN or a fatbin");
    }
    let count = |mark| tokens.iter().filter(|token| **token == mark).count();
    let mut whole = count(".target") > 0 && count("{") == count("}");
    let (variables, prints) = (variables(&tokens), count(PRINT) > 0);
    let mut catalogue = Catalogue { variables, prints, ..Catalogue::default() };
    for entry in tokens.split(|token| *token == ".entry").skip(1) {
        whole &= entry.contains(&"}") || entry.contains(&";");
        if let [name, rest @ ..] = entry {
            let parameters = match parenthesised(rest) {
                None | Some(([], _)) => Some(Vec::new()),
                Some((list, _)) => list.split(|token| *token == ",").map(parameter).collect(),
            };
            catalogue.add(name, parameters);
        }
    }
    if !whole {
        refuse!(Kernel, "cannot load the module: its PTX is cut short");
    }
    Ok(catalogue)
}

/// Reads `.param .u64 .ptr .align 4 x` or `.param .align 8 .b8 x[16]`.
fn parameter(tokens: &[&str]) -> Option<Parameter> {
    let (type_name, bits) = tokens.iter().find_map(|token| {
        let bits: u64 =
            token.strip_prefix('.')?.strip_prefix(['b', 's', 'u', 'f'])?.parse().ok()?;
        Some((*token, bits))
    })?;
    let count = match tokens.iter().position(|token| *token == "[").map(|at| &tokens[at..]) {
        None => None,
        Some(["[", count, "]"]) => Some(count.parse().ok()?),
        Some(_) => return None,
    };
    let kind = match (&type_name[..2], bits) {
        _ if count.is_some() => ParameterKind::Struct,
        _ if tokens.contains(&".ptr") => {
            let stated = tokens.iter().skip_while(|token| **token != ".ptr");
            let stated = stated.skip_while(|token| **token != ".align").nth(1);
            let alignment = stated.and_then(|bytes| bytes.parse::<u64>().ok());
            let alignment = alignment.filter(|bytes| bytes.is_power_of_two()).unwrap_or(1);
            ParameterKind::Pointer { alignment, to_pointers: false }
        }
        (".f", 32 | 64) => ParameterKind::Float,
        (".u" | ".s", 64) => ParameterKind::IntegerOrPointer,
        (".u" | ".s", _) => ParameterKind::Integer,
        // Bits of no type, or half a float, for which Java has only `short`.
        _ => ParameterKind::Unknown,
    };
    let size = Bytes((bits / 8).checked_mul(count.unwrap_or(1))?);
    Some(Parameter { size, kind, type_name: count.is_none().then(|| type_name.into()) })
}

/// The variables that are declared outside all functions.
fn variables(tokens: &[&str]) -> BTreeMap<String, ListedVariable> {
    let mut found = BTreeMap::<String, ListedVariable>::new();
    let (mut depth, mut declaring_constant) = (0, None);
    for token in tokens {
        depth += i32::from(matches!(*token, "{" | "(")) - i32::from(matches!(*token, "}" | ")"));
        if depth == 0 && matches!(*token, ".global" | ".const") {
            declaring_constant = Some(*token == ".const");
        } else if let Some(variable) = found.get_mut(*token) {
            (variable.used, declaring_constant) = (true, None);
        } else if is_word(token)
            && !token.starts_with(|c: char| c.is_ascii_digit())
            && let Some(constant) = declaring_constant.take()
        {
            found.insert((*token).into(), ListedVariable { constant, used: false });
        }
    }
    found
}
