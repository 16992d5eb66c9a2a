//! Finds the kernels in CUDA C. It is no parser: whatever it is unsure of, it leaves unknown.

use std::collections::BTreeSet;

use super::{Catalogue, parameter};
use crate::text::{self, is_word, parenthesised};

const ATTRIBUTES: [&str; 4] =
    ["__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__attribute__"];
const C_LINKAGE: &str = "\"C\"";

/// What the source has said before the token that is being read.
#[derive(Default)]
struct Scan<'a> {
    catalogue: Catalogue,
    macros: BTreeSet<&'a str>,
    /// What stands before each brace that is open, such as `namespace a` or `extern "C"`.
    scopes: Vec<&'a [&'a str]>,
    open_conditions: usize,
}

pub(super) fn scan(source: &str) -> Catalogue {
    let tokens = text::split(source);
    let mut scan = Scan::default();
    let mut start = 0;
    for (at, token) in tokens.iter().enumerate() {
        match *token {
            "{" => scan.scopes.push(&tokens[start..at]),
            "}" => drop(scan.scopes.pop()),
            "__global__" => scan.kernel(&tokens[start..at], &tokens[at + 1..]),
            _ => token.strip_prefix('#').into_iter().for_each(|line| scan.directive(line)),
        }
        if matches!(*token, ";" | "{" | "}") {
            start = at + 1;
        }
    }
    scan.catalogue
}

impl<'a> Scan<'a> {
    fn directive(&mut self, line: &'a str) {
        match text::split(line)[..] {
            ["define", name, ..] => {
                self.macros.insert(name);
                self.catalogue.incomplete |= line.contains("__global__");
            }
            // A header of the user's own may hold kernels.
            ["include", header, ..] => self.catalogue.incomplete |= header != "<",
            ["if" | "ifdef" | "ifndef", ..] => self.open_conditions += 1,
            ["endif", ..] => self.open_conditions = self.open_conditions.saturating_sub(1),
            _ => {}
        }
    }

    /// Takes what stands on either side of a `__global__`.
    fn kernel(&mut self, before: &[&str], after: &[&str]) {
        let Some((name, list, has_body)) =
            signature(after).filter(|(name, ..)| !self.macros.contains(name))
        else {
            return self.catalogue.incomplete = true;
        };
        let namespaces = self.scopes.iter().flat_map(|scope| {
            let names = scope.iter().skip_while(|token| **token != "namespace").skip(1);
            names.copied().filter(|token| is_word(token))
        });
        let qualified = namespaces.chain([name]).collect::<Vec<_>>().join("::");
        if before.contains(&"template") {
            self.catalogue.templates.push(qualified);
            return self.catalogue.incomplete = true;
        }
        // A definition has the linkage of its declaration.
        let declared_c = self.catalogue.kernels.get(name).is_some_and(|kernel| {
            kernel.extern_c && kernel.qualified_name.as_ref() == Some(&qualified)
        });
        let extern_c = declared_c
            || before.contains(&C_LINKAGE)
            || self.scopes.iter().any(|scope| scope.contains(&C_LINKAGE));
        let plain = !list.iter().any(|token| self.macros.contains(token));
        let parameters = parameter::list(list).filter(|_| plain);
        let kernel = self.catalogue.add(if extern_c { name } else { &qualified }, parameters);
        kernel.extern_c |= extern_c;
        kernel.definitions += usize::from(has_body && self.open_conditions == 0);
        kernel.qualified_name = Some(qualified);
    }
}

/// The name and the parameter list of the function that follows `__global__`, and whether its body
/// follows.
fn signature<'a>(mut tokens: &'a [&'a str]) -> Option<(&'a str, &'a [&'a str], bool)> {
    loop {
        let (word, rest) = tokens.split_first().filter(|(word, _)| is_word(word))?;
        tokens = match parenthesised(rest) {
            None => rest,
            Some((_, after)) if ATTRIBUTES.contains(word) => after,
            Some((list, [next @ ("{" | ";"), ..])) => return Some((word, list, *next == "{")),
            Some(_) => return None,
        };
    }
}
