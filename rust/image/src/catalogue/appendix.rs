//! What a saved image holds after its CUBIN. Users keep images, so every release must read this.
//!
//! It is lines of fields with tabs between. A line or a kind that is not known is passed over.

use unibuf_core::Bytes;
use unibuf_core::backend::{Parameter, ParameterKind};

use super::Catalogue;
use crate::names;

const START: &str = "\nunibuf appendix\n";
/// An appendix that is cut short would tell of too few parameters.
const END: &str = "end\n";

pub(super) fn write(catalogue: &Catalogue) -> String {
    let mut text = String::from(START);
    for (symbol, kernel) in &catalogue.kernels {
        if let Some(parameters) = &kernel.parameters {
            let fields: String = parameters.iter().map(field_of).collect();
            text += &format!("kernel\t{symbol}{fields}\n");
        }
    }
    for (name, symbol) in &catalogue.aliases {
        text += &format!("alias\t{}\t{symbol}\n", names::on_one_line(name));
    }
    text + END
}

pub(super) fn read(image: &[u8], catalogue: &mut Catalogue) {
    let Some(image) = image.strip_suffix(END.as_bytes()) else { return };
    let Some(at) = image.windows(START.len()).rposition(|bytes| bytes == START.as_bytes()) else {
        return;
    };
    for line in String::from_utf8_lossy(&image[at..]).lines() {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["kernel", symbol, ref fields @ ..] => {
                if let Some(kernel) = catalogue.kernels.get_mut(symbol) {
                    kernel.parameters = fields.iter().copied().map(parameter_of).collect();
                }
            }
            ["alias", name, symbol] => drop(catalogue.aliases.insert(name.into(), symbol.into())),
            _ => {}
        }
    }
}

fn field_of(parameter: &Parameter) -> String {
    let (kind, alignment) = match parameter.kind {
        ParameterKind::Integer => ("integer", 1),
        ParameterKind::IntegerOrPointer => ("integer-or-pointer", 1),
        ParameterKind::Float => ("float", 1),
        ParameterKind::Pointer { alignment, to_pointers: false } => ("pointer", alignment),
        ParameterKind::Pointer { alignment, to_pointers: true } => ("table", alignment),
        ParameterKind::Struct => ("struct", 1),
        ParameterKind::Unknown => ("unknown", 1),
    };
    let type_name = parameter.type_name.as_deref().unwrap_or_default();
    format!("\t{} {kind} {alignment} {type_name}", parameter.size.0)
}

fn parameter_of(field: &str) -> Option<Parameter> {
    let [size, kind, alignment, type_name] = field.splitn(4, ' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    let alignment = alignment.parse().ok().filter(|bytes: &u64| bytes.is_power_of_two())?;
    let kind = match kind {
        "integer" => ParameterKind::Integer,
        "integer-or-pointer" => ParameterKind::IntegerOrPointer,
        "float" => ParameterKind::Float,
        "pointer" | "table" => ParameterKind::Pointer { alignment, to_pointers: kind == "table" },
        "struct" => ParameterKind::Struct,
        _ => ParameterKind::Unknown,
    };
    let type_name = (!type_name.is_empty()).then(|| type_name.into());
    Some(Parameter { size: Bytes(size.parse().ok()?), kind, type_name })
}
