//! Finds a kernel's or a variable's symbol by the name that a user writes.
//!
//! The closest of these wins: the symbol itself, the qualified name, the name with outer namespaces
//! left out, and a template's name with no arguments. Parameters may follow, to pick an overload.

mod demangled;
mod spelling;

use unibuf_core::{Error, Result, error, refuse};

use self::demangled::split_parameters;
pub(crate) use self::demangled::{Demangled, split_list};
use self::spelling::canonical;
pub(crate) use self::spelling::integer_type;
use crate::text::{self, is_word};

/// A library can hold thousands of kernels, too many for a message.
const MOST_NAMES: usize = 32;

/// The symbol of the kernel that `asked` means. A qualified name may stand in for a symbol.
///
/// # Errors
/// `Argument`, with the choices, if it means none or several.
pub fn find<'a>(asked: &str, symbols: &'a [impl AsRef<str>]) -> Result<&'a str> {
    try_find(asked, symbols)?.ok_or_else(|| unknown("kernel", asked, symbols))
}

/// As [`find`], but a name that means no kernel is `None`: it may be an [`instance`] to build.
pub fn try_find<'a>(asked: &str, symbols: &'a [impl AsRef<str>]) -> Result<Option<&'a str>> {
    closest("kernel", asked, &as_strs(symbols))
}

/// As [`find`], for a `__device__` or `__constant__` variable.
pub fn find_variable<'a>(asked: &str, symbols: &'a [impl AsRef<str>]) -> Result<&'a str> {
    closest("variable", asked, &as_strs(symbols))?.ok_or_else(|| {
        let own = symbols.iter().filter(|symbol| is_users_own(symbol.as_ref()));
        unknown("variable", asked, &own.collect::<Vec<_>>())
    })
}

/// A symbol's qualified name with its template arguments, such as `image::blur<3>`.
pub fn readable(symbol: &str) -> String {
    Demangled::of(symbol).name
}

/// Whether a variable is the user's, and not the compiler's or one of CUDA's headers'.
pub fn is_users_own(symbol: &str) -> bool {
    let name = readable(symbol);
    let others = ["$", "__", "cuda::", "std::", "nv::", "nvcuda::", "cooperative_groups::"];
    !others.iter().any(|start| name.starts_with(start))
}

/// A name with no space at its ends, and single spaces within.
pub fn on_one_line(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// If `asked` has the form of a template's instance, such as `seven<int>`, the C++ expression for
/// its address. That is one line of words and balanced brackets, and is safe to put into source.
pub fn instance(asked: &str) -> Option<String> {
    let asked = on_one_line(asked);
    if !asked.chars().all(|c| c.is_ascii_alphanumeric() || "_:<>,*&()[]+- ".contains(c)) {
        return None;
    }
    let (name, parameters) = split_parameters(&asked);
    let (template, arguments) = name.trim_end().strip_suffix('>')?.split_once('<')?;
    let mut scopes = template.trim_start_matches("::").split("::");
    let named = scopes.all(|scope| matches!(text::split(scope)[..], [word] if is_word(word)));
    if !named || !is_balanced(arguments) || !parameters.is_none_or(is_balanced) {
        return None;
    }
    Some(match parameters {
        Some(list) => format!("static_cast<void (*)({list})>(&{name})"),
        None => format!("&{name}"),
    })
}

/// The refusal of an instance that the compiler cannot make.
pub fn no_such_instance(asked: &str, symbols: &[impl AsRef<str>], log: &str) -> Error {
    let unknown = unknown("kernel", asked, symbols);
    error!(Argument, "{unknown} Nor can it be made from a template:\n{}", log.trim_end())
}

/// The refusal of an instance that the source does not make, in a module that has `variable`.
pub fn instance_would_copy_variables(asked: &str, symbol: Option<&str>, variable: &str) -> Error {
    let declared = symbol.map(|symbol| Demangled::of(symbol).with_parameters());
    error!(
        Argument,
        "The source does not instantiate the kernel {asked:?}. Built on its own, it would get its \
         own copy of the module's variables, such as {}. Add this line to the source: \
         template __global__ void {};",
        readable(variable),
        declared.unwrap_or_else(|| format!("{}(its parameters)", asked.trim()))
    )
}

/// The refusal of a `noun`, which is "kernel" or "variable", that none of `symbols` is.
pub fn unknown(noun: &str, asked: &str, symbols: &[impl AsRef<str>]) -> Error {
    let known = match listed(symbols.iter().map(|symbol| readable(symbol.as_ref())).collect()) {
        list if list.is_empty() => "It has none at all".to_owned(),
        list => format!("It has: {list}"),
    };
    error!(Argument, "The module has no {noun} named {asked:?}. {known}.")
}

fn as_strs(symbols: &[impl AsRef<str>]) -> Vec<&str> {
    symbols.iter().map(AsRef::as_ref).collect()
}

fn closest<'a>(noun: &str, asked: &str, symbols: &[&'a str]) -> Result<Option<&'a str>> {
    let trimmed = text::without_byte_order_mark(asked).trim();
    if let Some(symbol) = symbols.iter().find(|symbol| **symbol == trimmed) {
        return Ok(Some(symbol));
    }
    let (name, parameters) = split_parameters(trimmed);
    let from_the_top = name.starts_with("::");
    let (name, parameters) = (canonical(name.trim_start_matches("::")), parameters.map(types));
    let distance = |symbol: &str| {
        let found = Demangled::of(symbol);
        if parameters.is_some() && parameters != found.parameters.as_deref().map(types) {
            return None;
        }
        let whole = canonical(&found.name);
        let template =
            whole.split(|token| token == "<").next().filter(|_| found.name.ends_with('>'));
        let within = |full: &[String]| {
            let outer = full.strip_suffix(&name[..]).and_then(<[String]>::last);
            !from_the_top && outer.is_some_and(|mark| mark == ":")
        };
        let fits =
            [whole == name, within(&whole), template == Some(&name), template.is_some_and(within)];
        fits.iter().position(|fits| *fits)
    };
    let found: Vec<_> = symbols.iter().filter_map(|each| Some((distance(each)?, *each))).collect();
    let least = found.iter().map(|(distance, _)| *distance).min();
    let found: Vec<_> = found.iter().filter(|(distance, _)| Some(*distance) == least).collect();
    if found.iter().any(|other| *other != found[0]) {
        let choices = found.iter().map(|(_, symbol)| Demangled::of(symbol).with_parameters());
        refuse!(
            Argument,
            "The name {asked:?} fits more than one {noun} of the module. Ask for one of these: {}.",
            listed(choices.collect())
        );
    }
    Ok(found.first().map(|(_, symbol)| *symbol))
}

fn types(list: &str) -> Vec<String> {
    if list.trim() == "void" { Vec::new() } else { canonical(list) }
}

fn listed(mut names: Vec<String>) -> String {
    names.sort_unstable();
    names.dedup();
    match names.len().saturating_sub(MOST_NAMES) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..MOST_NAMES].join(", ")),
    }
}

fn is_balanced(text: &str) -> bool {
    let mut open = Vec::new();
    let closes_the_last = |c| match c {
        '(' | '<' | '[' => {
            open.push(c);
            true
        }
        ')' | '>' | ']' => {
            matches!((open.pop(), c), (Some('('), ')') | (Some('<'), '>') | (Some('['), ']'))
        }
        _ => true,
    };
    text.chars().all(closes_the_last) && open.is_empty()
}
