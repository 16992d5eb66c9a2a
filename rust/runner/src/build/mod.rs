//! Builds CUDA C into a shared library in which each access calls a hook.
//!
//! A first pass of the compiler finds the kernels. A second adds the checks, and for each kernel a
//! function that calls it and a symbol that spells out its parameters.

mod compiler;
mod folder;
mod link;
mod symbols;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io, thread};

use object::{File, Object, ObjectSymbol};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use unibuf_image::{Catalogue, signature};
use unibuf_runner::{Header, Kernel, Program, Refusal, Source, Tools};

use self::compiler::Compiler;
use self::folder::Folder;
pub use self::symbols::is_users;
use self::symbols::{Reach, Symbols};
use crate::lines::{Line, OUR_FOLDER, SOURCE_FILE};

/// What every card allows a kernel without asking.
const MOST_STATIC_SHARED_MEMORY: u64 = 48 << 10;

/// Source such as `#include "/dev/zero"` would take all of the machine's.
const MOST_COMPILER_MEMORY: u64 = 4 << 30;

/// How the names of NVIDIA's headers begin, for those that we have nothing in the place of.
const NVIDIA_HEADERS: [&str; 10] = [
    "cub/",
    "thrust/",
    "cuda/",
    "cuda_",
    "curand",
    "cooperative_groups/",
    "cutlass/",
    "cute/",
    "nv/",
    "library_types.h",
];

const INSTANCE: &str = "__unibuf_instance";

pub fn describe_compiler(tools: &Tools) -> Result<String, Refusal> {
    Ok(Compiler::find(tools.compiler.as_deref())?.version().into())
}

/// Reads the user's own headers, which may change or go before the first launch.
pub fn read_headers(tools: &Tools, source: &Source) -> Result<Vec<Header>, Refusal> {
    limit_memory()?;
    let folder = Folder::new(tools, source)?;
    folder.write_source(SOURCE_FILE, &source.text)?;
    folder.compile(SOURCE_FILE, &["-E", "-o", "expanded"])?.map_err(rejection)?;
    let expanded = folder.read("expanded")?;
    let paths: BTreeSet<_> = (String::from_utf8_lossy(&expanded).lines().filter_map(entered_file))
        .filter(|path| !folder.holds(Path::new(path)))
        .collect();
    Ok(paths
        .into_iter()
        .map(|path| Ok((path.clone(), fs::read(path)?)))
        .collect::<io::Result<_>>()?)
}

/// Reads the mark of an `#include`, whose path is a C literal: `# 1 "/donn\303\251es/a.h" 1`.
fn entered_file(line: &str) -> Option<String> {
    let (literal, flags) = line.strip_prefix("# 1 \"")?.rsplit_once('"')?;
    let (mut rest, mut path) = (literal.bytes(), Vec::new());
    while let Some(byte) = rest.next() {
        path.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            Some(first @ b'0'..=b'3') => {
                rest.by_ref().take(2).fold(first & 7, |value, digit| value << 3 | digit & 7)
            }
            escaped => escaped.unwrap_or(byte),
        });
    }
    String::from_utf8(path).ok().filter(|_| flags.starts_with(" 1"))
}

pub fn build(tools: &Tools, source: &Source, instance: Option<&str>) -> Result<Program, Refusal> {
    limit_memory()?;
    let folder = Folder::new(tools, source)?;
    let mut text = source.text.clone() + "\n\n";
    if let Some(address) = instance {
        text += &format!("#line 1 \"{OUR_FOLDER}/instance\"\nauto {INSTANCE} = {address};\n");
    }
    let (found, glue) = thread::scope(|scope| {
        let glue = scope.spawn(|| build_glue(&folder));
        (find_kernels(&folder, &text), glue.join().expect("building the glue has panicked"))
    });
    glue?;
    let (kernels, warnings) = found?;
    add_entries(&folder, &text, &kernels)?;

    let object = folder.read("checked.o")?;
    let symbols = Symbols::read(&object)?;
    let signatures: Vec<_> =
        (0..kernels.len()).map(|index| symbols.target_of(&signature_name(index))).collect();
    let markers: Vec<_> = signatures.iter().flatten().copied().collect();
    link::link(&folder, ["checked.o", "glue.o"], &symbols, &markers)?.map_err(|log| {
        // A linker names the object file at fault. If it names none, the machine lacks something.
        if log.contains("checked.o") { Refusal::Rejected(log) } else { unfit(&folder, &log) }
    })?;
    let library = folder.read(link::LIBRARY)?;

    let describe = |(symbol, signature): (String, Option<&str>)| {
        let reach = symbols.reach_of(&symbol);
        Kernel {
            static_shared_memory: reach.shared.values().sum(),
            refusal: refusal_of(&library, &symbol, &reach, signature.is_some()),
            signature: signature.map(String::from),
            symbol,
        }
    };
    Ok(Program {
        kernels: kernels.into_iter().zip(signatures).map(describe).collect(),
        variables: symbols.variables().into_iter().map(|placed| placed.variable).collect(),
        instance: symbols.target_of(INSTANCE).map(String::from),
        text: source.text.clone(),
        library,
        warnings,
    })
}

/// The function that calls this kernel with an array of pointers to its arguments.
pub fn entry_name(kernel: usize) -> String {
    format!("__unibuf_entry_{kernel}")
}

fn signature_name(kernel: usize) -> String {
    format!("__unibuf_signature_{kernel}")
}

fn limit_memory() -> io::Result<()> {
    let Rlimit { current, maximum } = getrlimit(Resource::As);
    let current = Some(current.unwrap_or(u64::MAX).min(MOST_COMPILER_MEMORY));
    Ok(setrlimit(Resource::As, Rlimit { current, maximum })?)
}

fn build_glue(folder: &Folder) -> Result<(), Refusal> {
    folder.write("glue.cpp", include_str!("glue.cpp"))?;
    let flags = "-c -O1 -foptimize-sibling-calls -w -fPIC -fvisibility=hidden -fno-builtin \
                 -fno-exceptions -fno-stack-protector -std=c++17 -o glue.o glue.cpp";
    folder.run(flags.split(' '))?.map(drop).map_err(|log| unfit(folder, &log))
}

/// Gives the kernels' symbols, and the compiler's warnings.
fn find_kernels(folder: &Folder, text: &str) -> Result<(Vec<String>, String), Refusal> {
    folder.write_source(SOURCE_FILE, text)?;
    let warnings = folder.compile(SOURCE_FILE, &["-c", "-o", "plain.o"])?.map_err(rejection)?;
    Ok((Symbols::read(&folder.read("plain.o")?)?.kernels(), warnings))
}

/// A kernel that C++ cannot name from outside, or cannot call, is left without an entry.
fn add_entries(folder: &Folder, text: &str, kernels: &[String]) -> Result<(), Refusal> {
    let file_of = |index: usize| format!("{OUR_FOLDER}/entry-{index}:");
    let catalogue = Catalogue::of_source(text);
    let mut entries: Vec<_> = (kernels.iter().enumerate())
        .filter_map(|(index, symbol)| Some((index, catalogue.address_of(symbol)?)))
        .collect();
    let flags = [&folder.compiler.checks()[..], &["-w", "-c", "-o", "checked.o"]].concat();
    loop {
        let mut whole = format!(
            "{text}#line 1 \"{OUR_FOLDER}/entries\"\n{}\n{}",
            signature::DECLARATIONS,
            include_str!("entries.h")
        );
        for (index, address) in &entries {
            whole += &format!(
                "#line 1 \"{}\"\n\
                 extern \"C\" void {}(void** __unibuf_values) {{ __unibuf_call({address}, __unibuf_values); }}\n\
                 const void* {} = (const void*) {};\n",
                file_of(*index).trim_end_matches(':'),
                entry_name(*index),
                signature_name(*index),
                signature::marker_of(address),
            );
        }
        folder.write_source(SOURCE_FILE, whole)?;
        let Err(log) = folder.compile(SOURCE_FILE, &flags)? else { return Ok(()) };
        let before = entries.len();
        entries.retain(|(index, _)| !log.contains(&file_of(*index)));
        if entries.len() == before {
            return Err(unfit(folder, &log));
        }
    }
}

fn refusal_of(library: &[u8], kernel: &str, reach: &Reach, has_entry: bool) -> Option<Refusal> {
    let shared: u64 = reach.shared.values().sum();
    if shared > MOST_STATIC_SHARED_MEMORY {
        let start = File::parse(library).ok()?.symbol_by_name(kernel)?.address();
        return Some(Refusal::Rejected(format!(
            "the kernel at {} has {shared} bytes of static __shared__ memory, and a card allows \
             {MOST_STATIC_SHARED_MEMORY}. Declare it extern __shared__, and give its size in the \
             launch's shape.",
            Line::at(library, start)
        )));
    }
    if !reach.uncovered.is_empty() {
        let features = Vec::from_iter(reach.uncovered.iter().map(String::as_str));
        return Some(Refusal::Uncovered(format!("it uses {}", features.join(" and "))));
    }
    (!has_entry).then(|| Refusal::Uncovered("C++ cannot name it or call it from outside".into()))
}

fn rejection(log: String) -> Refusal {
    let fatal = log.lines().find_map(|line| Some(line.split_once("fatal error: ")?.1));
    let missing = fatal.and_then(|cause| cause.trim_start_matches('\'').split(['\'', ':']).next());
    match missing.filter(|name| NVIDIA_HEADERS.iter().any(|start| name.starts_with(start))) {
        Some(name) if name.starts_with("cub/") => {
            Refusal::Uncovered(format!("it uses CUB ({name})"))
        }
        Some(name) => Refusal::Uncovered(format!("it includes {name}")),
        None => Refusal::Rejected(log),
    }
}

fn unfit(folder: &Folder, log: &str) -> Refusal {
    Refusal::Unavailable(format!(
        "{} cannot build a checked kernel. Name a whole install of g++ 12, clang++ 14 or later in \
         unibuf.simulator.compiler. It says: {log}",
        folder.compiler.version()
    ))
}

#[cfg(test)]
mod tests {
    use super::entered_file;

    #[test]
    fn only_the_mark_of_an_include_gives_a_path_and_its_escapes_are_undone() {
        let read = entered_file(r#"# 1 "/donn\303\251es/\"é\\.h" 1 3"#);
        assert_eq!(read.as_deref(), Some(r#"/données/"é\.h"#));
        assert_eq!(entered_file(r#"# 1 "/named/by/a/line/directive.cu""#), None);
    }
}
