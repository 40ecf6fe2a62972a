//! C's rules for the types of arithmetic, on all targets at once: `int` has 16 or 32 bits, and `size_t` 16 to 64.

use std::array::from_fn;

use mlir_lens_ir::types::SizeKind;
use mlir_lens_ir::{FloatKind, Signedness, Type};

/// The data models that a rule must hold in, as the widths of `int` and of `size_t`.
const DATA_MODELS: [(u8, u8); 4] = [(16, 16), (16, 32), (32, 32), (32, 64)];

/// The widths that `size_t` may have where the code compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeWidth {
    pub min: u32,
    pub max: u32,
}

impl SizeWidth {
    pub const MIN_BITS: u32 = 16;
}

impl Default for SizeWidth {
    fn default() -> Self {
        Self { min: Self::MIN_BITS, max: 64 }
    }
}

/// The type that a C compiler gives an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CType {
    Bool,
    Int(Integer),
    Float(FloatKind),
    /// Just what the op declares, which is not arithmetic.
    Declared,
    /// Something that converts to what the op declares.
    Unknown,
}

/// An integer type in one data model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Format {
    bits: u8,
    is_signed: bool,
}

/// An integer type in each of [`DATA_MODELS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer([Format; DATA_MODELS.len()]);

impl Integer {
    const INT: Integer = {
        let (mut formats, mut model) = ([Format { bits: 0, is_signed: true }; _], 0);
        while model < DATA_MODELS.len() {
            formats[model].bits = DATA_MODELS[model].0;
            model += 1;
        }
        Integer(formats)
    };

    fn holds_in_all_models(self, other: Integer, test: fn(Format, Format) -> bool) -> bool {
        self.0.into_iter().zip(other.0).all(|(own, other)| test(own, other))
    }

    pub fn is_no_wider_than(self, other: Integer) -> bool {
        self.holds_in_all_models(other, |own, other| own.bits <= other.bits)
    }

    pub fn get_max_bits(self) -> u8 {
        self.0.iter().fold(0, |bits, format| bits.max(format.bits))
    }

    pub fn to_signed(self) -> Integer {
        Integer(self.0.map(|format| Format { is_signed: true, ..format }))
    }

    /// What `value` converts to, if that is the same on every target.
    pub fn wrap(self, value: i128) -> Option<i128> {
        let wrapped = self.0.map(|format| {
            let spare = 128 - u32::from(format.bits);
            if format.is_signed { value << spare >> spare } else { ((value << spare) as u128 >> spare) as i128 }
        });
        wrapped.iter().all(|&other| other == wrapped[0]).then_some(wrapped[0])
    }

    /// The usual arithmetic conversions, for promoted types. At equal widths the unsigned type wins.
    fn convert_with(self, other: Integer) -> Integer {
        Integer(from_fn(|model| {
            std::cmp::max_by_key(self.0[model], other.0[model], |format| (format.bits, !format.is_signed))
        }))
    }
}

impl CType {
    pub const INT: CType = CType::Int(Integer::INT);
    pub const FLOAT: CType = CType::Float(FloatKind::F32);
    pub const DOUBLE: CType = CType::Float(FloatKind::F64);

    pub const fn int(bits: u8, is_signed: bool) -> CType {
        CType::Int(Integer([Format { bits, is_signed }; _]))
    }

    /// `ptrdiff_t` or `size_t`, which is never narrower than `int`.
    pub fn size(width: SizeWidth, is_signed: bool) -> CType {
        let get_bits = |(int_bits, bits): (u8, u8)| bits.clamp(width.min as u8, width.max as u8).max(int_bits);
        CType::Int(Integer(DATA_MODELS.map(|model| Format { bits: get_bits(model), is_signed })))
    }

    pub fn of(ty: &Type, width: SizeWidth) -> CType {
        match ty {
            Type::Int(1, _) => CType::Bool,
            Type::Int(bits, signedness) => CType::int(*bits as u8, *signedness != Signedness::Unsigned),
            Type::Index | Type::Size(SizeKind::Size) => CType::size(width, false),
            Type::Size(_) => CType::size(width, true),
            Type::Float(kind) => CType::Float(*kind),
            _ => CType::Declared,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, CType::Bool | CType::Int(_))
    }

    pub fn is_arithmetic(self) -> bool {
        !matches!(self, CType::Declared | CType::Unknown)
    }

    /// Whether each value of this type is also one of `other`.
    pub fn fits_in(self, other: CType) -> bool {
        match (self, other) {
            (CType::Unknown, _) => false,
            _ if self == other => true,
            (CType::Bool, _) => other.is_arithmetic(),
            (CType::Int(from), CType::Int(to)) => from.holds_in_all_models(to, |from, to| {
                if from.is_signed == to.is_signed { from.bits <= to.bits } else { to.is_signed && from.bits < to.bits }
            }),
            (CType::Int(from), CType::FLOAT) => from.get_max_bits() <= 16,
            (CType::Int(from), CType::DOUBLE) => from.get_max_bits() <= 32,
            (CType::Float(from), CType::Float(to)) => from.width() < to.width(),
            _ => false,
        }
    }

    /// The type in which an operator works on a lone operand of this type.
    pub fn promoted(self) -> CType {
        match self {
            CType::Bool => CType::INT,
            CType::Int(integer) => CType::Int(integer.convert_with(Integer::INT)),
            // Compilers may carry out half-precision arithmetic in `float`.
            CType::Float(FloatKind::F16 | FloatKind::BF16) | CType::Declared => CType::Unknown,
            _ => self,
        }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: CType) -> CType {
        match (self.promoted(), other.promoted()) {
            (CType::Unknown, _) | (_, CType::Unknown) => CType::Unknown,
            (CType::DOUBLE, _) | (_, CType::DOUBLE) => CType::DOUBLE,
            (CType::Int(a), CType::Int(b)) => CType::Int(a.convert_with(b)),
            _ => CType::FLOAT,
        }
    }
}
