//! What an object file tells: its kernels and variables, and what each kernel can reach.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use object::{
    File, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, Symbol, SymbolKind,
};
use unibuf_runner::Variable;

/// The alignments that `keywords.h` gives to `__global__` and to `__constant__`.
const KERNEL_MARK: u64 = 256;
const CONSTANT_MARK: u64 = 2048;

const UNCOVERED: &str = "__unibuf_uncovered_";

/// An object file in which each function and each variable has a section of its own.
pub struct Symbols<'a>(File<'a>);

/// What a kernel uses, itself or through the functions that it can call.
#[derive(Default)]
pub struct Reach {
    pub uncovered: BTreeSet<String>,
    /// The size of each `__shared__` variable, by its symbol.
    pub shared: BTreeMap<String, u64>,
}

/// A variable, and the section that holds it.
pub struct Placed {
    pub variable: Variable,
    pub section: String,
    pub is_zeroed: bool,
}

/// Tells the user's variables from the compiler's and ours: tables, guards, literals and markers.
pub fn is_users(symbol: &str) -> bool {
    let prefixes = ["_ZT", "_ZG", "__tls_guard"];
    let parts = [".", "__unibuf", "__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];
    !symbol.is_empty()
        && !prefixes.iter().any(|prefix| symbol.starts_with(prefix))
        && !parts.iter().any(|part| symbol.contains(part))
}

fn name_of<'a>(symbol: &Symbol<'a, '_>) -> &'a str {
    symbol.name().unwrap_or_default()
}

impl<'a> Symbols<'a> {
    pub fn read(bytes: &'a [u8]) -> io::Result<Self> {
        File::parse(bytes).map(Self).map_err(|cause| io::Error::other(cause.to_string()))
    }

    fn section_of(&self, symbol: &Symbol) -> Option<object::Section<'a, '_>> {
        self.0.section_by_index(symbol.section_index()?).ok()
    }

    pub fn kernels(&self) -> Vec<String> {
        let is_kernel = |symbol: &Symbol| {
            symbol.kind() == SymbolKind::Text
                && self.section_of(symbol).is_some_and(|section| section.align() == KERNEL_MARK)
        };
        self.0.symbols().filter(is_kernel).map(|symbol| name_of(&symbol).into()).collect()
    }

    pub fn variables(&self) -> Vec<Placed> {
        let place = |symbol: Symbol| {
            let section = self.section_of(&symbol)?;
            let name = section.name().ok()?;
            let variable = Variable {
                symbol: name_of(&symbol).into(),
                size: symbol.size(),
                is_constant: section.align() == CONSTANT_MARK,
                is_fixed: name.starts_with(".rodata") || name.starts_with(".data.rel.ro"),
            };
            (symbol.kind() == SymbolKind::Data && variable.size > 0 && is_users(&variable.symbol))
                .then(|| Placed {
                    variable,
                    section: name.into(),
                    is_zeroed: name.starts_with(".bss"),
                })
        };
        self.0.symbols().filter_map(place).collect()
    }

    fn undefined(&self) -> impl Iterator<Item = Symbol<'a, '_>> {
        self.0.symbols().filter(ObjectSymbol::is_undefined)
    }

    /// The names that the source gives to its `extern __shared__` memory.
    pub fn dynamic_shared(&self) -> impl Iterator<Item = &'a str> {
        self.undefined().filter(|symbol| symbol.kind() == SymbolKind::Tls).map(|it| name_of(&it))
    }

    pub fn uncovered(&self) -> impl Iterator<Item = &'a str> {
        self.undefined().map(|symbol| name_of(&symbol)).filter(|name| name.starts_with(UNCOVERED))
    }

    fn used_by(&self, section: SectionIndex) -> impl Iterator<Item = Symbol<'a, '_>> {
        let relocations =
            self.0.section_by_index(section).into_iter().flat_map(|it| it.relocations());
        relocations.filter_map(|(_, relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => self.0.symbol_by_index(index).ok(),
            _ => None,
        })
    }

    /// A symbol that is local to the file may be referred to by its section.
    fn named(&self, symbol: Symbol<'a, '_>) -> Option<&'a str> {
        if symbol.kind() != SymbolKind::Section {
            return Some(name_of(&symbol));
        }
        let inside = |other: &Symbol| other.section() == symbol.section() && other.size() > 0;
        self.0.symbols().find(inside).map(|found| name_of(&found))
    }

    /// The symbol whose address the variable `pointer` holds.
    pub fn target_of(&self, pointer: &str) -> Option<&'a str> {
        self.named(self.used_by(self.0.symbol_by_name(pointer)?.section_index()?).next()?)
    }

    pub fn reach_of(&self, kernel: &str) -> Reach {
        let (mut reach, mut seen) = (Reach::default(), BTreeSet::new());
        let mut ahead = Vec::from_iter(self.0.symbol_by_name(kernel));
        while let Some(symbol) = ahead.pop() {
            let name = name_of(&symbol);
            if let Some(feature) = name.strip_prefix(UNCOVERED) {
                reach.uncovered.insert(feature.replace('_', " "));
            }
            let Some(section) = symbol.section_index().filter(|index| seen.insert(index.0)) else {
                continue;
            };
            if symbol.kind() == SymbolKind::Tls && is_users(name) {
                reach.shared.insert(name.into(), symbol.size());
            }
            ahead.extend(self.used_by(section));
        }
        reach
    }
}
