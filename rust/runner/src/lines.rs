//! Finds the line of the user's source that an instruction came from.

use std::fmt;
use std::path::Path;

use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, NativeEndian};
use object::{File, Object, ObjectSection};

/// The name under which the user's source is compiled.
pub const SOURCE_FILE: &str = "kernel.cu";
/// How the name of the folder that it is compiled in begins.
pub const BUILD_FOLDER: &str = "unibuf-build-";
/// The folder of the code that is ours, and not the user's.
pub const OUR_FOLDER: &str = "unibuf-include";

#[derive(Clone, PartialEq, Eq)]
pub enum Line {
    Source(u32),
    Header(u32, String),
    Unknown,
}

impl Line {
    /// Looks through what was inlined at `offset`, for the innermost code that is the user's.
    pub fn at(library: &[u8], offset: u64) -> Self {
        Self::find(library, offset).unwrap_or(Self::Unknown)
    }

    fn find(library: &[u8], offset: u64) -> Option<Self> {
        let file = File::parse(library).ok()?;
        let dwarf = Dwarf::load(|id| {
            let bytes = file.section_by_name(id.name()).map_or(Ok(&[][..]), |found| found.data());
            bytes.map(|bytes| EndianSlice::new(bytes, NativeEndian))
        });
        let context = Context::from_dwarf(dwarf.ok()?).ok()?;
        let mut frames = context.find_frames(offset).skip_all_loads().ok()?;
        loop {
            let location = frames.next().ok()??.location?;
            let (path, line) = (Path::new(location.file?), location.line?);
            if !path.iter().any(|folder| folder == OUR_FOLDER) {
                let folder = path.parent()?.file_name().unwrap_or_default().to_string_lossy();
                return Some(match path.file_name()?.to_str()? {
                    SOURCE_FILE if folder.starts_with(BUILD_FOLDER) => Self::Source(line),
                    header => Self::Header(line, header.into()),
                });
            }
        }
    }

    /// The line as a compiler would show it, on a line of its own.
    pub fn quote(&self, source: &str) -> Option<String> {
        const MOST_CHARACTERS: usize = 200;
        let Self::Source(number) = *self else { return None };
        let text = source.lines().nth(number.checked_sub(1)? as usize)?.trim();
        Some(format!("\n{number:>5} | {text:.MOST_CHARACTERS$}"))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(line) => write!(f, "line {line}"),
            Self::Header(line, name) => write!(f, "line {line} of {name}"),
            Self::Unknown => f.write_str("an unknown line"),
        }
    }
}
