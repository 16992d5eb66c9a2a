//! Finds the kernels and variables in a CUBIN's table of symbols.

use object::LittleEndian;
use object::elf::{FileHeader64, SHT_SYMTAB, STT_FUNC, STT_SECTION};
use object::read::elf::{FileHeader, Sym};

use super::{Catalogue, ListedVariable, PRINT};

/// The bit of `st_other` that tells a kernel from the functions that it calls.
const ENTRY: u8 = 0x10;

pub(super) fn scan(bytes: &[u8]) -> Option<Catalogue> {
    let header = FileHeader64::<LittleEndian>::parse(bytes).ok()?;
    let sections = header.sections(LittleEndian, bytes).ok()?;
    let symbols = sections.symbols(LittleEndian, bytes, SHT_SYMTAB).ok()?;
    let mut catalogue = Catalogue::default();
    for (index, symbol) in symbols.enumerate() {
        let name = String::from_utf8_lossy(symbols.symbol_name(LittleEndian, symbol).ok()?);
        catalogue.prints |= name == PRINT;
        let Ok(Some(section)) = symbols.symbol_section(LittleEndian, symbol, index) else {
            continue;
        };
        let section = sections.section_name(LittleEndian, sections.section(section).ok()?).ok()?;
        // The other banks of constant memory hold parameters, literals and addresses.
        let constant = section == b".nv.constant3";
        if symbol.st_type() == STT_FUNC && symbol.st_other().0 & ENTRY != 0 {
            catalogue.add(&name, None);
        } else if symbol.st_type() != STT_SECTION
            && (constant || section.starts_with(b".nv.global"))
        {
            catalogue.variables.insert(name.into(), ListedVariable { constant, used: true });
        }
    }
    Some(catalogue)
}
