//! The simulator's image of a module: its source, with the options and the user's headers.

use unibuf_core::{Result, error};
use unibuf_image::{Catalogue, SIMULATOR_MAGIC, without_byte_order_mark};
use unibuf_runner::options::{self, Choice};
use unibuf_runner::{Source, decode, encode};

use crate::runner::{KernelSettings, headers_of};

/// Follows [`SIMULATOR_MAGIC`]. Users store images, so each later format must read this one too.
const FORMAT: &[u8] = b"1\n";

pub(in crate::backend) fn image_of(
    settings: &KernelSettings,
    text: &str,
    options: &[String],
) -> Result<Vec<u8>> {
    let mut source = Source {
        text: without_byte_order_mark(text).into(),
        options: options.into(),
        working_folder: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
        headers: Vec::new(),
    };
    source.headers = headers_of(settings, &source);
    let encoded = encode(&source).map_err(|cause| error!(Kernel, "cannot keep source: {cause}"))?;
    Ok([SIMULATOR_MAGIC, FORMAT, &encoded].concat())
}

/// What an image tells of its kernels, and its source if it is the simulator's.
pub(super) fn read(image: &[u8]) -> Result<(Catalogue, Option<Source>)> {
    let Some(rest) = image.strip_prefix(SIMULATOR_MAGIC) else {
        return Ok((Catalogue::of_image(image)?, None));
    };
    let source = rest.strip_prefix(FORMAT).and_then(|bytes| decode(bytes).ok()).ok_or_else(|| {
        error!(
            Kernel,
            "This image of the simulator's is cut short, damaged, or of a later unibuf. Compile \
             its source again."
        )
    })?;
    Ok((catalogue_of(&source), Some(source)))
}

fn catalogue_of(source: &Source) -> Catalogue {
    let directives = options::read(&source.options).into_iter().map(|choice| match choice {
        Choice::Define(definition) => format!("#define {}\n", definition.replacen('=', " ", 1)),
        Choice::Include(name) => format!("#include \"{name}\"\n"),
        _ => String::new(),
    });
    Catalogue::of_source(&(directives.collect::<String>() + &source.text))
}
