use std::fmt::{self, Display, Formatter};

use rustc_apfloat::FloatConvert;
use rustc_apfloat::ieee::{BFloat, Double, Half};

use crate::FloatKind;

/// An f16, bf16, f32 or f64, as its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub kind: FloatKind,
    pub bits: u64,
}

fn convert<From: FloatConvert<To>, To: rustc_apfloat::Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

impl Float {
    /// The value of `kind` that is nearest to `value`.
    pub fn new(kind: FloatKind, value: f64) -> Float {
        let bits = match kind {
            FloatKind::F16 => convert::<Double, Half>(value.to_bits()),
            FloatKind::BF16 => convert::<Double, BFloat>(value.to_bits()),
            FloatKind::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Float { kind, bits }
    }

    pub fn value(self) -> f64 {
        match self.kind {
            FloatKind::F16 => f64::from_bits(convert::<Half, Double>(self.bits)),
            FloatKind::BF16 => f64::from_bits(convert::<BFloat, Double>(self.bits)),
            FloatKind::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    /// The shortest decimal that reads back as this finite value. It always has a point, as MLIR requires.
    pub fn decimal(self) -> String {
        let value = self.value();
        let as_single = format!("{:?}", value as f32);
        // MLIR rounds a decimal to f64 first, which can land on the other side of an f32 tie.
        let reads_back =
            self.kind != FloatKind::F64 && as_single.parse().is_ok_and(|read| Float::new(self.kind, read) == self);
        let text = if reads_back { as_single } else { format!("{value:?}") };
        if text.contains('.') { text } else { text.replace('e', ".0e") }
    }
}

impl Display for Float {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.value().is_finite() { f.write_str(&self.decimal()) } else { write!(f, "0x{:X}", self.bits) }
    }
}
