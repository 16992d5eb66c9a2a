//! A launch's arguments, checked against its kernel's parameters. Where a correct program could
//! mean what it gave, the argument passes.

use std::fmt;
use std::ops::Range;

use crate::backend::{Parameter, ParameterKind};
use crate::base::{DeviceAddress, Error, Result, error, refuse};
use crate::ledger::{Call, EntryHandle, Region};
use crate::rules::Intent;
use crate::time::Card;

/// The numbers that are taken for addresses on trust. Asking the driver would slow the launch, and
/// it does not know every address that a kernel may use, such as one from a kernel's `malloc`.
const USUAL_ADDRESSES: Range<u64> = 1 << 32..1 << 57;

/// One argument of a launch, as the user gave it.
pub enum KernelArgument {
    /// A region, which the kernel receives as a pointer.
    Region(Region, Intent),
    /// Several regions, which the kernel receives as a pointer to their pointers.
    Table(Vec<(Region, Intent)>),
    /// A texture or a surface.
    Binding(EntryHandle),
    /// A number's bits, with zeroes above them.
    Number(NumberType, u64),
    /// The bytes of anything that is passed by value.
    Struct(Box<[u8]>),
}

/// Java's primitive types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the type of that name")]
pub enum NumberType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl NumberType {
    pub(super) fn size(self) -> u8 {
        match self {
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float => 4,
            Self::Long | Self::Double => 8,
        }
    }
}

impl KernelArgument {
    fn size(&self) -> u64 {
        match self {
            Self::Number(kind, _) => kind.size().into(),
            Self::Struct(bytes) => bytes.len() as u64,
            Self::Region(..) | Self::Table(_) | Self::Binding(_) => 8,
        }
    }
}

impl fmt::Display for KernelArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Region(..) => f.write_str("a region's pointer"),
            Self::Table(_) => f.write_str("a table of pointers"),
            Self::Binding(_) => f.write_str("a texture or a surface"),
            Self::Struct(_) => f.write_str("a struct"),
            Self::Number(kind, bits) => match kind {
                NumberType::Boolean => write!(f, "the boolean {}", bits != 0),
                NumberType::Byte => write!(f, "the byte {}", bits as i8),
                NumberType::Char => write!(f, "the char {bits}"),
                NumberType::Short => write!(f, "the short {}", bits as i16),
                NumberType::Int => write!(f, "the int {}", bits as i32),
                NumberType::Long => write!(f, "the long {}", bits as i64),
                NumberType::Float => write!(f, "the float {:?}", f32::from_bits(bits as u32)),
                NumberType::Double => write!(f, "the double {:?}", f64::from_bits(bits)),
            },
        }
    }
}

/// Refuses a wrong count, which the driver would read past.
#[inline]
pub(super) fn check_count(call: &Call, parameters: &[Parameter], given: usize) -> Result<()> {
    if parameters.len() != given {
        refuse!(
            Argument,
            "{call} takes {} argument(s), of [{}] bytes, but was given {given}.",
            parameters.len(),
            sizes_of(parameters)
        );
    }
    Ok(())
}

/// Refuses a wrong size or type.
#[inline]
pub(super) fn check(
    call: &Call,
    card: &Card,
    parameters: &[Parameter],
    index: usize,
    argument: &KernelArgument,
) -> Result<()> {
    let parameter = &parameters[index];
    if argument.size() != parameter.size.0 {
        return Err(wrong_size(call, parameters, index, argument));
    }
    if !fits(card, parameter, argument)? {
        return Err(wrong_type(call, index, parameter, argument));
    }
    Ok(())
}

/// Refuses a region at `address` that the parameter's elements would not be aligned in.
#[inline]
pub(super) fn check_alignment(
    call: &Call,
    index: usize,
    parameter: &Parameter,
    region: Region,
    address: DeviceAddress,
) -> Result<()> {
    let ParameterKind::Pointer { alignment, .. } = parameter.kind else { return Ok(()) };
    // A division would take longer than all the other checks of an argument.
    if alignment.is_power_of_two() && address.0 & (alignment - 1) == 0 {
        return Ok(());
    }
    let what =
        format_args!("{call} takes {} for {}, but its region", Taken(parameter), Position(index));
    region.check_alignment(address, alignment, what)
}

/// Whether an argument of the parameter's size can be meant for it.
#[inline]
fn fits(card: &Card, parameter: &Parameter, argument: &KernelArgument) -> Result<bool> {
    use KernelArgument::{Binding, Number, Region, Struct, Table};
    use ParameterKind::{Float, IntegerOrPointer, Pointer, Unknown};
    Ok(match (argument, parameter.kind) {
        (Struct(_) | Number(_, 0), _) | (_, Unknown) => true,
        (Table(_), kind) => kind == IntegerOrPointer || may_point_to_pointers(parameter),
        (_, ParameterKind::Struct) => true,
        (Number(NumberType::Float | NumberType::Double, _), kind) => kind == Float,
        (&Number(kind, bits), Float) => may_be_bits_of_a_float(kind, bits),
        (Region(..) | Binding(_), Float) => false,
        (&Number(_, bits), Pointer { alignment, .. }) => {
            // The driver knows no function's address, and that may be a small number.
            parameter.type_name.as_deref().is_some_and(|name| name.contains("(*"))
                || (bits.is_multiple_of(alignment) && may_be_address(card, bits)?)
        }
        (Binding(_), Pointer { alignment, .. }) => alignment == 1,
        (Number(..) | Region(..) | Binding(_), _) => true,
    })
}

/// A `void*`, and a pointer to something unknown, may.
fn may_point_to_pointers(parameter: &Parameter) -> bool {
    let ParameterKind::Pointer { alignment, to_pointers } = parameter.kind else { return false };
    let names_its_pointee = |name: &str| name.contains('*') && !name.contains("void");
    to_pointers
        || (alignment == 1 && !parameter.type_name.as_deref().is_some_and(names_its_pointee))
}

/// As a float, a small positive integer is subnormal and a small negative one is a NaN, which no
/// program means. The one exception is the NaN that x86 gives for 0 / 0.
fn may_be_bits_of_a_float(kind: NumberType, bits: u64) -> bool {
    let (value, fraction_bits) = match kind {
        NumberType::Int => (i64::from(bits as i32), f32::MANTISSA_DIGITS - 1),
        NumberType::Long => (bits as i64, f64::MANTISSA_DIGITS - 1),
        _ => return true,
    };
    value.unsigned_abs() >= 1 << fraction_bits || value == -(1 << (fraction_bits - 1))
}

/// An address may be one past the end of its allocation.
fn may_be_address(card: &Card, number: u64) -> Result<bool> {
    let is_known = |at| Result::Ok(card.call(|it| it.locate(DeviceAddress(at)))?.is_some());
    Ok(USUAL_ADDRESSES.contains(&number) || is_known(number)? || is_known(number - 1)?)
}

#[cold]
fn wrong_size(
    call: &Call,
    parameters: &[Parameter],
    index: usize,
    given: &KernelArgument,
) -> Error {
    let parameter = &parameters[index];
    let known = match (&parameter.type_name, parameter.kind) {
        (None, ParameterKind::Unknown) => String::new(),
        _ => format!(" which is {},", Taken(parameter)),
    };
    error!(
        Argument,
        "{call} takes {} bytes for {},{known} but was given {given} of {} bytes. {} Its parameters \
         have [{}] bytes.",
        parameter.size.0,
        Position(index),
        given.size(),
        what_to_pass(parameter),
        sizes_of(parameters)
    )
}

#[cold]
fn wrong_type(call: &Call, index: usize, parameter: &Parameter, given: &KernelArgument) -> Error {
    use NumberType::{Double, Float, Int, Long};
    let why = match (given, parameter.kind) {
        (&KernelArgument::Number(Int, bits), ParameterKind::Float) => {
            format!(", which it would read as {:?}", f32::from_bits(bits as u32))
        }
        (&KernelArgument::Number(Long, bits), ParameterKind::Float) => {
            format!(", which it would read as {:?}", f64::from_bits(bits))
        }
        (&KernelArgument::Number(Long, bits), ParameterKind::Pointer { alignment, .. }) => {
            match USUAL_ADDRESSES.contains(&bits) {
                true => format!(", an address that is not aligned to {alignment} bytes"),
                false => ", which is no address that the card can use".to_owned(),
            }
        }
        (&KernelArgument::Number(Float, bits), _) => {
            format!(", which it would read as {}", bits as i32)
        }
        (&KernelArgument::Number(Double, bits), _) => {
            format!(", which it would read as {}", bits as i64)
        }
        (KernelArgument::Table(_), _) => ", which is for a pointer to pointers".to_owned(),
        _ => String::new(),
    };
    error!(
        Argument,
        "{call} takes {} for {}, but was given {given}{why}. {}",
        Taken(parameter),
        Position(index),
        what_to_pass(parameter)
    )
}

fn what_to_pass(parameter: &Parameter) -> String {
    use ParameterKind::{Float, Integer, IntegerOrPointer, Pointer, Struct};
    let what = match (parameter.kind, parameter.size.0) {
        (Pointer { to_pointers: true, .. }, _) => "a List of regions, or 0L for a null pointer",
        (Pointer { .. }, _) => "a region, or 0L for a null pointer",
        (Float, 4) => "a float, such as 3f or (float) x",
        (Float, 8) => "a double, such as 3.0 or (double) x",
        (Integer | IntegerOrPointer, 1) => "a byte or a boolean",
        (Integer | IntegerOrPointer, 2) => "a short or a char",
        (Integer | IntegerOrPointer, 4) => "an int, such as 3 or (int) x",
        (Integer, 8) => "a long, such as 3L or (long) x",
        (IntegerOrPointer, 8) => "a long or a region",
        (Struct, size) => return format!("Pass its {size} bytes, padding included, as a byte[]."),
        _ => return "An int or a float has 4 bytes; a long, a double or a pointer 8.".to_owned(),
    };
    format!("Pass {what}.")
}

fn sizes_of(parameters: &[Parameter]) -> String {
    parameters.iter().map(|it| it.size.0.to_string()).collect::<Vec<_>>().join(", ")
}

struct Position(usize);

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "argument {} (counted from 0)", self.0)
    }
}

/// A parameter's type, as far as it is known.
struct Taken<'a>(&'a Parameter);

impl fmt::Display for Taken<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match (self.0.kind, self.0.size.0) {
            (ParameterKind::IntegerOrPointer, 8) => "an integer or a pointer",
            (ParameterKind::Integer | ParameterKind::IntegerOrPointer, _) => "an integer",
            (ParameterKind::Float, 8) => "a double",
            (ParameterKind::Float, _) => "a float",
            (ParameterKind::Pointer { .. }, _) => "a pointer",
            (ParameterKind::Struct, _) => "a struct",
            (ParameterKind::Unknown, _) => "a value",
        };
        match &self.0.type_name {
            Some(name) if kind.strip_prefix("a ") != Some(name) => write!(f, "{kind} ({name})"),
            _ => f.write_str(kind),
        }
    }
}
