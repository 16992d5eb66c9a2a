//! A built module, loaded into this process, and where its parts have come to lie.

use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;

use object::{File, Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustix::fs::{MemfdFlags, memfd_create};
use unibuf_image::names::readable;
use unibuf_runner::{Program, Variable};

use super::memory::{Area, Part, Rights, Space};
use crate::build::{entry_name, is_users};
use crate::lines::Line;

const HOOKS: &str = "__unibuf_hooks";
const DYNAMIC_SHARED: &str = "__unibuf_dynamic_shared";
/// Where literals, tables of virtual functions and our headers' own data lie.
const COMPILERS_SECTIONS: [&str; 4] = [".rodata", ".data.rel.ro", ".data", ".bss"];

pub struct Library {
    pub program: Program,
    base: usize,
    /// Each symbol but the thread-local ones, with its offsets from `base`.
    symbols: Vec<(String, Range<usize>)>,
    /// Each variable, and its address on the card.
    pub variables: Vec<(Part, u64)>,
    /// The static shared arrays, and what is the compiler's.
    fixed: Vec<(Space, Part)>,
    dynamic_shared: usize,
}

fn other(cause: impl ToString) -> io::Error {
    io::Error::other(cause.to_string())
}

/// Loads a library for good, and gives the address of its table of hooks.
fn open(library: &[u8]) -> io::Result<usize> {
    let mut file = fs::File::from(memfd_create("unibuf-module", MemfdFlags::CLOEXEC)?);
    file.write_all(library)?;
    // SAFETY: running the user's code is what this process is for, and nothing relies on it.
    unsafe {
        let loaded = libloading::Library::new(format!("/proc/self/fd/{}", file.as_raw_fd()));
        let loaded = Box::leak(Box::new(loaded.map_err(other)?));
        Ok(*loaded.get::<usize>(HOOKS).map_err(other)?)
    }
}

impl Library {
    pub fn load(program: Program, variables_at: &[u64]) -> io::Result<Self> {
        let bytes = program.library.clone();
        let file = File::parse(&*bytes).map_err(other)?;
        let listed = |thread_local: bool| {
            let all = file.symbols().filter(|it| !it.is_undefined());
            let chosen = all.filter(|it| (it.kind() == SymbolKind::Tls) == thread_local);
            Vec::from_iter(chosen.map(|it| {
                let start = it.address() as usize;
                (it.name().unwrap_or_default().to_owned(), start..start + it.size() as usize)
            }))
        };
        let (symbols, variables, fixed) = (listed(false), Vec::new(), Vec::new());
        let mut new = Self { program, base: 0, symbols, variables, fixed, dynamic_shared: 0 };
        new.base = open(&bytes)? - new.address_of(HOOKS)?;
        for (variable, on_card) in new.program.variables.iter().zip(variables_at) {
            new.variables.push((part_of(variable, new.address_of(&variable.symbol)?), *on_card));
        }
        for section in COMPILERS_SECTIONS.iter().filter_map(|name| file.section_by_name(name)) {
            let start = new.base + section.address() as usize;
            let is_fixed = section.name().is_ok_and(|name| name.contains("ro"));
            let rights = if is_fixed { Rights::Read("which is const") } else { Rights::Write };
            let (range, name) =
                (start..start + section.size() as usize, "the module's data".into());
            new.fixed.push((Space::Compiler, Part { range, name, rights }));
        }
        new.find_shared_memory(listed(true))?;
        Ok(new)
    }

    fn find_shared_memory(&mut self, thread_locals: Vec<(String, Range<usize>)>) -> io::Result<()> {
        let find = self.address_of("__unibuf_find_dynamic_shared")?;
        // SAFETY: that is the function's type in `glue.cpp`.
        self.dynamic_shared =
            unsafe { std::mem::transmute::<usize, extern "C" fn() -> usize>(find) }();
        let dynamic = thread_locals.iter().find(|(name, _)| name == DYNAMIC_SHARED);
        let dynamic = dynamic.ok_or_else(|| other("it has no dynamic shared memory"))?.1.start;
        for (symbol, range) in thread_locals.into_iter().filter(|(_, it)| it.start != dynamic) {
            let start = self.dynamic_shared - dynamic + range.start;
            let space = if is_users(&symbol) { Space::Shared } else { Space::Compiler };
            let (range, name) =
                (start..start + range.len(), format!("__shared__ {}", short(&symbol)));
            self.fixed.extend(
                (!range.is_empty()).then_some((space, Part { range, name, rights: Rights::Write })),
            );
        }
        Ok(())
    }

    pub fn address_of(&self, symbol: &str) -> io::Result<usize> {
        let found = self.symbols.iter().find(|(name, _)| name == symbol);
        Ok(self.base + found.ok_or_else(|| other(format!("it has no {symbol}")))?.1.start)
    }

    pub fn hooks(&self) -> io::Result<usize> {
        self.address_of(HOOKS)
    }

    pub fn entry(&self, kernel: usize) -> io::Result<unsafe extern "C" fn(*const usize)> {
        // SAFETY: that is the type that the build gives to each entry.
        Ok(unsafe {
            std::mem::transmute::<usize, unsafe extern "C" fn(*const usize)>(
                self.address_of(&entry_name(kernel))?,
            )
        })
    }

    /// Where the byte of a variable that has this address on the card lies here.
    pub fn variable_at(&self, on_card: u64) -> Option<usize> {
        self.variables.iter().find_map(|(Part { range, .. }, start)| {
            let offset = on_card.checked_sub(*start)? as usize;
            (offset < range.len()).then(|| range.start + offset)
        })
    }

    /// The areas of a launch that are no copies of the card's memory.
    pub fn areas(&self, dynamic_shared: usize) -> impl Iterator<Item = Area> {
        let range = self.dynamic_shared..self.dynamic_shared + dynamic_shared;
        let dynamic =
            Part { range, name: "the dynamic shared memory".into(), rights: Rights::Write };
        let all = self.fixed.iter().cloned().chain([(Space::Shared, dynamic)]);
        all.map(|(space, part)| Area::new(space, vec![part]))
    }

    /// The offset of an instruction in the library.
    #[inline]
    pub fn code_at(&self, address: usize) -> u32 {
        u32::try_from(address.wrapping_sub(self.base)).unwrap_or(0)
    }

    pub fn line_at(&self, code: u32) -> Line {
        Line::at(&self.program.library, code.into())
    }

    /// Whether an instruction is in a constructor or an assignment that copies a whole struct.
    pub fn is_in_copy_of_struct(&self, code: u32) -> bool {
        let found = self.symbols.iter().find(|(_, range)| range.contains(&(code as usize)));
        found.is_some_and(|(symbol, _)| copies_a_struct(symbol))
    }

    /// Where its functions and variables lie.
    pub fn range(&self) -> Range<usize> {
        self.base..self.base + self.symbols.iter().map(|(_, it)| it.end).max().unwrap_or(0)
    }
}

/// Its one parameter is a reference to its own class, as in `_ZN6float4C2ERKS_`.
fn copies_a_struct(symbol: &str) -> bool {
    ["C1E", "C2E", "aSE"].iter().filter_map(|name| symbol.rsplit_once(name)).any(|(_, rest)| {
        let class = rest.trim_start_matches(['R', 'O', 'V', 'K']);
        class.starts_with('S') && class.find('_') == Some(class.len() - 1)
    })
}

/// A variable's name as its own function writes it.
fn short(symbol: &str) -> String {
    readable(symbol).rsplit("::").next().unwrap_or_default().into()
}

fn part_of(variable: &Variable, start: usize) -> Part {
    let (keyword, rights) = match variable {
        Variable { is_constant: true, .. } => {
            ("__constant__", Rights::Read("which a kernel may only read"))
        }
        Variable { is_fixed: true, .. } => ("const", Rights::Read("which may only be read")),
        _ => ("__device__", Rights::Write),
    };
    let name = format!("{keyword} {}", short(&variable.symbol));
    Part { range: start..start + variable.size as usize, name, rights }
}
