//! Checks a module's bytes, so that both backends refuse the same images.
//!
//! The driver is given no length: it believes an image's headers, and would read past the end of
//! one that is cut short. This checks the extents that the headers claim, not the code inside.

use object::LittleEndian;
use object::elf::{ELFMAG, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};
use unibuf_core::{Result, error};

use crate::text::BYTE_ORDER_MARK;

/// How an image that the simulator has made begins.
pub const SIMULATOR_MAGIC: &[u8] = b"unibuf simulator module ";

const FATBIN_MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
/// `EM_CUDA`.
const CUDA_MACHINE: u16 = 190;
/// NVIDIA's section types for global, local, shared and reserved shared variables. Like `.bss`,
/// they have a size but take no room in the file.
const UNSTORED_SECTIONS: [u32; 4] = [0x7000_0007, 0x7000_0009, 0x7000_000A, 0x7000_0015];

type Check<T = ()> = std::result::Result<T, String>;

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text for the driver to compile.
    Ptx,
    /// Machine code for one kind of card.
    Cubin,
    /// Several of the other two.
    Fatbin,
}

/// Tells an image's format, or refuses one that is cut short, damaged or something else.
pub fn check(bytes: &[u8]) -> Result<Format> {
    if bytes.starts_with(SIMULATOR_MAGIC) {
        return Err(error!(
            Kernel,
            "This image was saved on the simulator, and a card cannot load it. Compile its source \
             on the card, and keep one image for each backend."
        ));
    }
    format_of(bytes).map_err(|why| {
        error!(
            Kernel,
            "The module of {} bytes cannot be loaded: {why}. Pass the whole of a file made by \
             nvcc with -ptx, -cubin or -fatbin.",
            bytes.len()
        )
    })
}

fn format_of(bytes: &[u8]) -> Check<Format> {
    if bytes.starts_with(&ELFMAG) {
        check_cubin(bytes).map(|()| Format::Cubin)
    } else if bytes.starts_with(&FATBIN_MAGIC) {
        fatbin_entries(bytes).ok_or("it is a fatbin that is cut short or damaged")?;
        Ok(Format::Fatbin)
    } else if is_ptx(bytes.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(bytes)) {
        Ok(Format::Ptx)
    } else if bytes.is_empty() {
        Err("it is empty".to_owned())
    } else {
        Err("it is not PTX, a CUBIN or a fatbin".to_owned())
    }
}

fn check_cubin(bytes: &[u8]) -> Check {
    let damaged = |why: &str| format!("it is a CUBIN that is cut short or damaged ({why})");
    let unreadable = |error: object::Error| damaged(&error.to_string());
    let header = FileHeader64::<LittleEndian>::parse(bytes).map_err(unreadable)?;
    let endian = header.endian().map_err(unreadable)?;
    if header.e_machine(endian).0 != CUDA_MACHINE {
        return Err("it is an ELF file, but not for a GPU".to_owned());
    }
    for segment in header.program_headers(endian, bytes).map_err(unreadable)? {
        segment.data(endian, bytes).map_err(|()| damaged("a segment lies past its end"))?;
    }
    let sections = header.sections(endian, bytes).map_err(unreadable)?;
    if sections.is_empty() {
        return Err(damaged("it has no sections"));
    }
    for section in sections.iter() {
        sections.section_name(endian, section).map_err(unreadable)?;
        if !UNSTORED_SECTIONS.contains(&section.sh_type(endian).0) {
            section.data(endian, bytes).map_err(unreadable)?;
        }
    }
    Ok(())
}

/// A fatbin is a header and then entries, each a header and a payload. `None` if they do not fit.
pub(crate) fn fatbin_entries(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let header_size = u16::from_le_bytes(field(bytes, 6)?);
    let (mut entries, _) = payload(bytes, header_size.into(), 16)?;
    if entries.is_empty() {
        return None;
    }
    let mut payloads = Vec::new();
    while !entries.is_empty() {
        let (code, rest) = payload(entries, u32::from_le_bytes(field(entries, 4)?), 64)?;
        // A compressed payload does not begin as ELF, and the driver unpacks it within its size.
        if code.starts_with(&ELFMAG) && check_cubin(code).is_err() {
            return None;
        }
        payloads.push(code);
        entries = rest;
    }
    Some(payloads)
}

/// Splits off what follows a header. Both kinds of header hold that size at offset 8.
fn payload(bytes: &[u8], header_size: u32, least_header_size: u32) -> Option<(&[u8], &[u8])> {
    if header_size < least_header_size {
        return None;
    }
    let size = usize::try_from(u64::from_le_bytes(field(bytes, 8)?)).ok()?;
    bytes.get(header_size as usize..)?.split_at_checked(size)
}

fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// PTX begins with a comment or a directive, which none of the driver's binary formats does.
fn is_ptx(bytes: &[u8]) -> bool {
    let mut parts = bytes.split(|&byte| byte == 0);
    let text = parts.next().unwrap_or_default().trim_ascii_start();
    parts.all(<[u8]>::is_empty)
        && matches!(text.first(), Some(b'/' | b'.' | b'#'))
        && text.windows(8).any(|word| word == b".version")
}

#[cfg(test)]
mod tests {
    use unibuf_core::ErrorKind;

    use super::*;

    const PTX: &[u8] = include_bytes!("../../cuda/tests/data/nop.ptx");
    const CUBIN: &[u8] = include_bytes!("../../cuda/tests/data/nop.cubin");
    const FATBIN: &[u8] = include_bytes!("../../cuda/tests/data/nop.fatbin");

    fn patched(image: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
        let mut image = image.to_vec();
        image[offset..offset + bytes.len()].copy_from_slice(bytes);
        image
    }

    #[test]
    fn whole_images_pass_with_or_without_trailing_zeroes() {
        for (image, format) in
            [(PTX, Format::Ptx), (CUBIN, Format::Cubin), (FATBIN, Format::Fatbin)]
        {
            assert_eq!(check(image), Ok(format));
            assert_eq!(check(&[image, &[0, 0]].concat()), Ok(format));
        }
    }

    #[test]
    fn ptx_may_begin_with_a_byte_order_mark() {
        assert_eq!(check(&[BYTE_ORDER_MARK.as_bytes(), PTX].concat()), Ok(Format::Ptx));
    }

    #[test]
    fn a_binary_cut_anywhere_is_refused() {
        for image in [CUBIN, FATBIN] {
            for length in 0..image.len() {
                assert!(check(&image[..length]).is_err(), "{length} of {}", image.len());
            }
        }
    }

    #[test]
    fn headers_that_claim_too_much_are_refused() {
        let sections = u64::from_le_bytes(field(CUBIN, 40).unwrap()) as usize;
        let huge = u64::MAX.to_le_bytes();
        for (what, image) in [
            ("section table", patched(CUBIN, 40, &huge)),
            ("section size", patched(CUBIN, sections + 4 * 64 + 32, &huge)),
            ("fatbin size", patched(FATBIN, 8, &huge)),
            ("entry size", patched(FATBIN, 24, &huge)),
            ("empty entry", patched(FATBIN, 20, &[0; 12])),
            ("inner section table", patched(FATBIN, 80 + 40, &huge)),
        ] {
            assert!(check(&image).is_err(), "{what}");
        }
    }

    #[test]
    fn other_things_are_refused() {
        let for_x86 = patched(CUBIN, 18, &[62, 0]);
        let source = b"// CUDA C\n__global__ void nop() {}";
        for bytes in [&b""[..], b"\xb1\x43\x62\x46 .version", b".version\0more", source, &for_x86] {
            assert_eq!(check(bytes).err().map(|error| error.kind()), Some(ErrorKind::Kernel));
        }
    }
}
