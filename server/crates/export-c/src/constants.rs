//! How C spells attributes.

use mlir_lens_dialects::MemRef;
use mlir_lens_ir::attr::{Dense, Float};
use mlir_lens_ir::{Attr, FloatKind, Op, Shaped, Signedness, Type, comma_separated};
use rustc_apfloat::Float as _;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};

use super::arithmetic::CType;
use super::{Style, types};

/// Where a row of an initializer is broken into lines.
const ROW_WIDTH: usize = 80;

pub fn spell(attr: &Attr, style: Style) -> String {
    match (attr, style) {
        (Attr::Bool(_) | Attr::Int(_, Type::Int(1, _)), _) => (attr.as_int() != Some(0)).to_string(),
        (Attr::Int(value, ty), Style::Upstream) => number(*value, ty).to_string(),
        (Attr::Int(value, ty), Style::Readable) => integer(number(*value, ty), CType::of(ty, Default::default())).0,
        (Attr::Float(value), _) => float(*value, style),
        (Attr::Dense(dense), Style::Upstream) => {
            format!("{{{}}}", comma_separated(dense.spelled(|element| spell(&element, style))))
        }
        (Attr::Dense(dense), Style::Readable) => initializer(dense, &dense.ty),
        (Attr::Type(ty), _) => types::declaration(ty, ""),
        (Attr::COpaque(text) | Attr::Symbol(text), _) => text.to_string(),
        (Attr::NestedSymbol(path), _) => path[0].to_string(),
        (Attr::Literal(literal), _) => literal.text.to_string(),
        _ => String::new(),
    }
}

/// The initial value of a global of type `ty`, whose elements MLIR keeps as a tensor.
pub fn initial_value(attr: &Attr, ty: &Type, style: Style) -> String {
    match attr {
        Attr::Dense(dense) if style == Style::Readable => initializer(dense, ty),
        _ => spell(attr, style),
    }
}

/// The number that an integer attribute stands for.
pub fn number(stored: i64, ty: &Type) -> i128 {
    if matches!(ty, Type::Int(_, Signedness::Unsigned)) { (stored as u64).into() } else { stored.into() }
}

/// The plainest literal for a `value` of type `ty`, and the type that C gives that literal.
pub fn integer(value: i128, ty: CType) -> (String, CType) {
    let named = |name: &str, ty| (name.to_owned(), ty);
    let is = |bits, signed| ty == CType::int(bits, signed);
    match value {
        _ if ty == CType::Bool => ((value != 0).to_string(), ty),
        // C has no negative literals, and the magnitudes of these two do not fit their types.
        -0x8000_0000 => named("INT32_MIN", CType::int(32, true)),
        -0x8000_0000_0000_0000 => named("INT64_MIN", CType::int(64, true)),
        0x7FFF_FFFF if is(32, true) => named("INT32_MAX", ty),
        0xFFFF_FFFF if is(32, false) => named("UINT32_MAX", ty),
        0x7FFF_FFFF_FFFF_FFFF if is(64, true) => named("INT64_MAX", ty),
        0xFFFF_FFFF_FFFF_FFFF => named("UINT64_MAX", CType::int(64, false)),
        -0x7FFF..=0x7FFF => (value.to_string(), CType::INT),
        _ if i32::try_from(value).is_ok() => (value.to_string(), CType::int(32, true)),
        _ if is(32, false) => (format!("{value}u"), ty),
        _ if i64::try_from(value).is_ok() => (value.to_string(), CType::int(64, true)),
        _ => (format!("{value}u"), CType::int(64, false)),
    }
}

/// A literal that has the very type `ty`, if C has one.
pub fn typed_integer(value: i128, ty: CType) -> Option<String> {
    let sign = if value < 0 { "-" } else { "" };
    match ty {
        _ if value == i64::MIN.into() => None,
        _ if ty == CType::int(32, true) => Some(format!("{sign}INT32_C({})", value.abs())),
        _ if ty == CType::int(32, false) => Some(format!("UINT32_C({value})")),
        _ if ty == CType::int(64, true) => Some(format!("{sign}INT64_C({})", value.abs())),
        _ if ty == CType::int(64, false) => Some(format!("UINT64_C({value})")),
        _ => None,
    }
}

/// The type that C gives the readable spelling of `value`.
pub fn float_type(value: Float) -> CType {
    let is_macro = !value.value().is_finite() && spell_nan(value).is_none();
    if value.kind == FloatKind::F64 && !is_macro { CType::DOUBLE } else { CType::FLOAT }
}

/// A constant expression with the bits of `float`, if that is a NaN other than `NAN` and `-NAN`. C has no standard one.
fn spell_nan(float: Float) -> Option<String> {
    let (mantissa_bits, signaling_suffix) = match float.kind {
        FloatKind::F16 => (10, "f16"),
        FloatKind::BF16 => (7, "f16b"),
        FloatKind::F32 => (23, "f"),
        _ => (52, ""),
    };
    let quiet_bit = 1 << (mantissa_bits - 1);
    let payload = float.bits & (quiet_bit - 1);
    if payload == 0 || !float.value().is_nan() {
        return None;
    }
    let sign = if float.bits >> (float.kind.width() - 1) == 1 { "-" } else { "" };
    Some(match float.kind {
        _ if float.bits & quiet_bit == 0 => format!("{sign}__builtin_nans{signaling_suffix}(\"{payload:#X}\")"),
        FloatKind::F64 => format!("{sign}__builtin_nan(\"{payload:#X}\")"),
        // Narrowing a quiet NaN keeps the high bits of its payload.
        _ => format!("{sign}__builtin_nanf(\"{:#X}\")", payload << (23 - mantissa_bits)),
    })
}

/// The initializer of `count` elements of a global of type `ty`, if `dense` has a NaN that `mlir-translate` would
/// print as `NAN` with other bits.
pub fn spell_with_nan_bits(dense: &Dense, ty: &Type, count: i64) -> Option<String> {
    let is_lossy =
        |element| matches!(element, Attr::Float(it) if it.value().is_nan() && it != Float::new(it.kind, f64::NAN));
    if !(dense.ty.element().is_float() && dense.stored().any(is_lossy)) {
        return None;
    }
    let flat = Type::Tensor(Shaped::new(&[count], dense.ty.element().clone()).into());
    match ty {
        Type::Array(_) => Some(initializer(&Dense { ty: flat, data: dense.data.clone() }, ty)),
        _ => dense.stored().next().map(|element| spell(&element, Style::Readable)),
    }
}

fn float(float: Float, style: Style) -> String {
    let value = float.value();
    if !value.is_finite() {
        if let Some(text) = spell_nan(float).filter(|_| style == Style::Readable) {
            return text;
        }
        let is_signed = value.is_sign_negative() && (value.is_infinite() || style == Style::Readable);
        return [if is_signed { "-" } else { "" }, if value.is_nan() { "NAN" } else { "INFINITY" }].concat();
    }
    let bits = float.bits.into();
    // A width of zero asks for the scientific form that LLVM prints.
    match (style, float.kind) {
        (Style::Readable, FloatKind::F64) => format!("{value:?}"),
        (Style::Readable, _) => format!("{:?}f", value as f32),
        (_, FloatKind::F16) => format!("{:#1$}f16", Half::from_bits(bits), 0),
        (_, FloatKind::BF16) => format!("{:#1$}bf16", BFloat::from_bits(bits), 0),
        (_, FloatKind::F32) => format!("{:#1$}f", Single::from_bits(bits), 0),
        _ => format!("{:#1$}", Double::from_bits(bits), 0),
    }
}

/// Whether C need not list `dense`, which `op` holds.
pub fn has_short_form(op: Op<'_>, dense: &Dense, style: Style) -> bool {
    if op.is(MemRef::Global) {
        return dense.is_zero();
    }
    style == Style::Readable && op.has("initial_value") && is_zeroed_array(dense, op.attrs().ty("type"))
}

/// Whether `{0}` stands for all of `dense` in a variable of type `ty`.
fn is_zeroed_array(dense: &Dense, ty: &Type) -> bool {
    matches!(ty, Type::Array(_)) && !dense.data.is_empty() && dense.is_zero()
}

fn initializer(dense: &Dense, ty: &Type) -> String {
    if is_zeroed_array(dense, ty) {
        return "{0}".into();
    }
    let mut elements = dense.spelled(|element| match element {
        // C++ does not narrow between braces.
        Attr::Int(value @ ..0, Type::Index) => format!("(size_t){}", integer(value.into(), CType::int(64, true)).0),
        _ => spell(&element, Style::Readable),
    });
    let flat = [dense.ty.as_shaped().and_then(|shaped| shaped.count()).unwrap_or(0)];
    let dims = match ty {
        Type::Array(array) if flat[0] > 0 => &array.dims[..],
        _ => &flat,
    };
    let mut items: Vec<String> = vec![];
    for (level, &size) in dims.iter().rev().enumerate() {
        let groups: i64 = dims[..dims.len() - 1 - level].iter().product();
        let mut rows = std::mem::take(&mut items).into_iter();
        let inner: &mut dyn Iterator<Item = String> = if level == 0 { &mut elements } else { &mut rows };
        items = (0..groups).map(|_| braced(inner.take(size as usize), level > 0)).collect();
    }
    items.pop().unwrap_or_default()
}

/// The items between braces: on one line if they fit, else with each row, or each lineful of numbers, on its own.
fn braced(mut items: impl Iterator<Item = String>, are_rows: bool) -> String {
    // Each takes more than a column, so these decide.
    let first: Vec<String> = items.by_ref().take(ROW_WIDTH).collect();
    if first.iter().map(|item| item.len() + 2).sum::<usize>() <= ROW_WIDTH {
        return format!("{{{}}}", first.join(", "));
    }
    let (mut text, mut line_start) = (String::from("{"), None);
    for item in first.into_iter().chain(items) {
        if are_rows || line_start.is_none_or(|start| text.len() - start + item.len() > ROW_WIDTH) {
            line_start = Some(text.len());
            text.push_str("\n ");
        }
        text.push(' ');
        text.push_str(&if are_rows { item.replace('\n', "\n  ") } else { item });
        text.push(',');
    }
    text + "\n}"
}
