//! A symbol as C++ source would write it.

use cpp_demangle::{DemangleOptions, Symbol};

pub(crate) struct Demangled {
    /// With its namespaces and template arguments.
    pub(crate) name: String,
    /// What stands between a C++ function's parentheses.
    pub(crate) parameters: Option<String>,
}

impl Demangled {
    /// A symbol that is not mangled is its own name.
    pub(crate) fn of(symbol: &str) -> Self {
        let text = demangle(symbol).map_or_else(|| symbol.to_owned(), |text| as_source(&text));
        let (name, parameters) = split_parameters(&text);
        Self { name: name.to_owned(), parameters: parameters.map(str::to_owned) }
    }

    pub(crate) fn with_parameters(&self) -> String {
        match &self.parameters {
            Some(list) => format!("{}({list})", self.name),
            None => self.name.clone(),
        }
    }
}

fn demangle(symbol: &str) -> Option<String> {
    // Without this, a kernel named `f` would be taken for the type `float`.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol.as_bytes())?).ok()?;
    symbol.demangle_with_options(&DemangleOptions::new().no_return_type()).ok()
}

/// Removes the namespaces that no source names: unnamed ones, and those that NVIDIA's compilers
/// put around what is private to a file.
fn as_source(text: &str) -> String {
    let mut text = text.replace("(anonymous namespace)::", "");
    while let Some(start) = text.find("_INTERNAL_")
        && !text[..start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && let Some(length) = text[start..].find("::")
    {
        text.replace_range(start..start + length + 2, "");
    }
    text.replace(" restrict", " __restrict__")
}

/// Parts `k<int>(int*)` into `k<int>` and `int*`.
pub(super) fn split_parameters(text: &str) -> (&str, Option<&str>) {
    let mut depth = 0;
    let open = text.strip_suffix(')').and_then(|inner| {
        inner.rfind(|c| {
            depth += i32::from(c == ')') - i32::from(c == '(');
            depth < 0
        })
    });
    open.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..text.len() - 1])))
}

/// Parts a list of types at the commas that no bracket encloses.
pub(crate) fn split_list(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let parts = list.split(|c| {
        depth += i32::from("(<[".contains(c)) - i32::from(")>]".contains(c));
        c == ',' && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
