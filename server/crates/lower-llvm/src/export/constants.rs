//! Numbers, strings and aggregates as LLVM IR spells them.

use std::fmt::Write;

use mlir_lens_dialects::llvm::attributes::{POISON, UNDEF, ZERO};
use mlir_lens_dialects::llvm::types::{Composite, composite};
use mlir_lens_ir::attr::{Dense, Float, TypedText};
use mlir_lens_ir::{Attr, FloatKind, Op, Type};
use mlir_lens_lower::{LegalizationError, LegalizationResult, MAX_SPLAT_ELEMENTS};
use rustc_apfloat::ieee::{Double, Quad, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert};

use super::{Exporter, Purpose, type_text};
use crate::TARGET;

/// `bytes` in quotes.
pub(crate) fn string_text(bytes: impl Iterator<Item = u8>) -> String {
    let mut text = String::from('"');
    for byte in bytes {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text + "\""
}

/// A name in quotes. It need not be UTF-8.
pub(super) fn name_text(name: &str) -> String {
    let bytes = |part: Result<char, u8>| part.map_or_else(|byte| vec![byte], |it| it.to_string().into_bytes());
    string_text(mlir_lens_ir::spelt_characters(name).flat_map(bytes))
}

fn float_text(float: Float) -> String {
    match float.kind {
        FloatKind::F16 => format!("0xH{:04X}", float.bits),
        FloatKind::BF16 => format!("0xR{:04X}", float.bits),
        // A float is written as the double that equals it.
        _ if float.value().is_finite() => Float::new(FloatKind::F64, float.value()).decimal(),
        FloatKind::F32 => {
            format!("0x{:016X}", (float.bits >> 31 << 63) | (0x7FF << 52) | ((float.bits & 0x7F_FFFF) << 29))
        }
        _ => format!("0x{:016X}", float.bits),
    }
}

/// A number that is too wide to be kept as anything but its text.
fn literal_text(text: &str, ty: &Type) -> Option<String> {
    let hex = text.strip_prefix("0x");
    if ty.is_int() {
        let is_decimal = text.trim_prefix('-').bytes().all(|digit| digit.is_ascii_digit());
        return hex.map(|digits| format!("u0x{digits}")).or_else(|| is_decimal.then(|| text.into()));
    }
    fn bits<Wide: rustc_apfloat::Float>(text: &str, hex: Option<&str>) -> Option<u128>
    where
        Double: FloatConvert<Wide>,
    {
        // MLIR reads a decimal as a double first.
        let widened = |value: f64| -> Wide { Double::from_bits(value.to_bits().into()).convert(&mut false).value };
        hex.map_or_else(|| Some(widened(text.parse().ok()?).to_bits()), |digits| u128::from_str_radix(digits, 16).ok())
    }
    match ty {
        Type::Float(FloatKind::F80) => Some(format!("0xK{:020X}", bits::<X87DoubleExtended>(text, hex)?)),
        // The low half comes first.
        Type::Float(FloatKind::F128) => Some(format!("0xL{:032X}", bits::<Quad>(text, hex)?.rotate_left(64))),
        _ => None,
    }
}

/// The numbers that a `dense<…>` of more than 64 bits each lists, as signless ones.
pub(crate) fn wide_elements(literal: &TypedText) -> Option<Vec<Attr>> {
    let element = literal.ty.as_shaped().map(|shaped| &shaped.element)?;
    let width = element.width().filter(|&bits| bits > 64)?;
    let ty = if element.is_float() { element.clone() } else { Type::int(width) };
    let listed = literal.text.strip_circumfix("dense<", '>')?.lines();
    let numbers = listed.flat_map(|line| line.split("//").next().unwrap_or_default().split(['[', ']', ',']));
    let number = |text: &str| {
        literal_text(text, &ty).map(|_| Attr::Literal(TypedText { text: text.into(), ty: ty.clone() }.into()))
    };
    numbers.map(str::trim).filter(|text| !text.is_empty()).map(number).collect()
}

/// Whether LLVM IR need not list `dense`.
pub fn has_short_form(dense: &Dense) -> bool {
    dense.is_zero() || matches!(&dense.ty, Type::Vector(vector) if vector.rank() == 1)
}

/// `value` as a constant of type `ty`, without the type.
pub(crate) fn constant_text(value: &Attr, ty: &Type, purpose: Purpose) -> Option<String> {
    Some(match (value, ty) {
        (Attr::Bool(_) | Attr::Int(..), Type::Int(1, _)) => (value.as_int()? & 1 == 1).to_string(),
        (Attr::Int(number, _), Type::Int(..)) => Attr::int(*number, ty.clone()).as_int()?.to_string(),
        (Attr::Float(float), Type::Float(kind)) if float.kind == *kind => float_text(*float),
        (Attr::Literal(literal), _) if let Some(elements) = wide_elements(literal) => {
            aggregate_text(&literal.ty, elements.len(), &mut elements.iter().cycle().cloned(), ty, purpose)?
        }
        (Attr::Literal(literal), _) if literal.ty == *ty => literal_text(&literal.text, ty)?,
        (Attr::String(text), _) if composite(ty) == Some(Composite::Array(text.len() as u64, Type::I8)) => {
            format!("c{}", string_text(text.bytes()))
        }
        (Attr::Dense(dense), _) if dense.is_zero() => "zeroinitializer".into(),
        (Attr::Dense(dense), Type::Vector(vector)) if let Some(element) = dense.splat() => {
            format!("splat ({} {})", type_text(&vector.element)?, constant_text(&element, &vector.element, purpose)?)
        }
        (Attr::Dense(dense), _) => aggregate_text(&dense.ty, dense.stored().len(), &mut dense.elements(), ty, purpose)?,
        (Attr::Dialect(value), _) if value.is_instance_of(&ZERO) => zero_text(ty).into(),
        (Attr::Dialect(value), _) if value.is_instance_of(&UNDEF) => "undef".into(),
        (Attr::Dialect(value), _) if value.is_instance_of(&POISON) => "poison".into(),
        _ => return None,
    })
}

pub(super) fn zero_text(ty: &Type) -> &'static str {
    match ty {
        Type::Int(..) => "0",
        _ if matches!(composite(ty), Some(Composite::Pointer(_))) => "null",
        _ => "zeroinitializer",
    }
}

impl Exporter {
    pub(super) fn constant(&self, op: Op<'_>, value: &Attr, ty: &Type) -> LegalizationResult<String> {
        let text = constant_text(value, ty, self.purpose);
        text.ok_or_else(|| LegalizationError::new(op, TARGET, "the built-in engine cannot translate this constant"))
    }
}

/// One level of an array or a vector.
struct Level {
    count: u64,
    brackets: [char; 2],
    element: Type,
    element_text: String,
}

/// `elements`, of which `listed` stand in a constant of type `source`, as an array or a vector.
fn aggregate_text(
    source: &Type,
    listed: usize,
    elements: &mut impl Iterator<Item = Attr>,
    ty: &Type,
    purpose: Purpose,
) -> Option<String> {
    let (mut levels, mut ty) = (vec![], ty.clone());
    loop {
        let (count, brackets, element) = match (&ty, composite(&ty)) {
            (Type::Vector(vector), _) => (*vector.dims.first()? as u64, ['<', '>'], vector.element.clone()),
            (_, Some(Composite::Array(count, element))) => (count, ['[', ']'], element),
            _ => break,
        };
        ty = element.clone();
        levels.push(Level { count, brackets, element_text: type_text(&element)?, element });
    }
    let count = levels.iter().try_fold(1i64, |all, level| all.checked_mul(level.count as i64))?;
    let fits = source.as_shaped()?.count() == Some(count) && (listed > 1 || count <= MAX_SPLAT_ELEMENTS);
    if purpose == Purpose::Checking {
        levels.iter_mut().for_each(|level| level.count = level.count.min(1));
    }
    let mut text = String::new();
    write_level(&mut text, fits.then_some(&levels[..])?, elements, listed == 1)?;
    Some(text)
}

fn write_level(
    text: &mut String,
    levels: &[Level],
    elements: &mut impl Iterator<Item = Attr>,
    is_splat: bool,
) -> Option<()> {
    let (level, inner) = levels.split_first()?;
    if level.element == Type::I8 && level.brackets[0] == '[' {
        let bytes = elements.take(level.count as usize).map(|element| element.as_int().unwrap_or_default() as u8);
        _ = write!(text, "c{}", string_text(bytes));
        return Some(());
    }
    text.push(level.brackets[0]);
    let start = text.len();
    for position in 0..level.count {
        if is_splat && position == 1 {
            let again = format!(", {}", &text[start..]);
            text.reserve(again.len() * (level.count - 1) as usize + levels.len());
            text.extend((1..level.count).map(|_| &*again));
            break;
        }
        text.extend([if position == 0 { "" } else { ", " }, &level.element_text, " "]);
        match inner {
            [] => *text += &constant_text(&elements.next()?, &level.element, Purpose::Output)?,
            _ => write_level(text, inner, elements, is_splat)?,
        }
    }
    text.push(level.brackets[1]);
    Some(())
}
