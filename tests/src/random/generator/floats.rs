//! Ops that give a float.

use super::scalars::{Scalar, is_fixed_integer, width};
use super::{Family, Generator};

const EXACT: [&str; 7] = ["absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt"];
/// Both sides call the same libm for these. Stock MLIR computes `expm1` and `log1p` by less precise formulas.
const FROM_LIBM: [&str; 21] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp", "exp2",
    "log", "log2", "log10", "cbrt", "erf", "erfc", "rsqrt",
];

impl Generator {
    pub(super) fn float_op(&mut self, ty: Scalar) -> String {
        match self.rng.u32(..10) {
            0 | 1 => self.cast_to_float(ty),
            2..=4 if self.has(Family::Math) => self.float_math(ty),
            5 if self.rng.bool() => self.select(ty),
            5 => define!(self, "arith.negf {} : {ty}", self.operand(ty)),
            _ => {
                let ops = ["addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "maxnumf", "minnumf"];
                let (op, a, b) = (self.pick(&ops), self.arithmetic_operand(ty), self.arithmetic_operand(ty));
                let result = define!(self, "arith.{op} {a}, {b} : {ty}");
                if op.ends_with("numf") { self.without_negative_zero(&result, ty) } else { result }
            }
        }
    }

    /// A driver may ignore special values in an op with an operand that it has folded to a constant zero. The lowering
    /// guards against that only for a literal.
    fn arithmetic_operand(&mut self, ty: Scalar) -> String {
        if !self.profile.has_device_floats {
            return self.operand(ty);
        }
        let literal = self.literal(ty);
        if self.one_in(4) { self.constant(ty, &literal) } else { self.hidden_operand(ty) }
    }

    /// For ops that may give either zero.
    fn without_negative_zero(&mut self, value: &str, ty: Scalar) -> String {
        let zero = self.float(ty, 0.0);
        define!(self, "arith.addf {value}, {zero} : {ty}")
    }

    /// `value` with one NaN in the place of all, whose bits are unspecified.
    pub(super) fn settled(&mut self, value: &str, ty: Scalar) -> String {
        let nan = self.float(ty, f64::NAN);
        let is_nan = define!(self, "arith.cmpf uno, {value}, {value} : {ty}");
        define!(self, "arith.select {is_nan}, {nan}, {value} : {ty}")
    }

    fn cast_to_float(&mut self, ty: Scalar) -> String {
        let Some(from) = self.some_type(|from| from != ty && from != "index") else { return self.select(ty) };
        let value = self.operand(from);
        if !is_fixed_integer(from) {
            let op = if width(from) < width(ty) { "extf" } else { "truncf" };
            return define!(self, "arith.{op} {value} : {from} to {ty}");
        }
        if width(from) == width(ty) && self.rng.bool() {
            let float = define!(self, "arith.bitcast {value} : {from} to {ty}");
            return self.settled(&float, ty);
        }
        define!(self, "arith.{} {value} : {from} to {ty}", self.pick(&["sitofp", "uitofp"]))
    }

    /// Compilers round differently from libm when they fold a call.
    fn hidden_operand(&mut self, ty: Scalar) -> String {
        let value = self.operand(ty);
        self.hide(&value, ty)
    }

    fn float_math(&mut self, ty: Scalar) -> String {
        match self.rng.u32(..12) {
            // Vulkan neither fuses `math.fma` nor has libm.
            choice @ (1 | 2 | 5..=7)
                if self.profile.has_device_floats || choice != 1 && !self.profile.has_host_libm =>
            {
                define!(self, "math.{} {} : {ty}", self.pick(&EXACT), self.operand(ty))
            }
            0 => {
                let (magnitude, sign) = (self.operand(ty), self.operand(ty));
                define!(self, "math.copysign {magnitude}, {} : {ty}", self.settled(&sign, ty))
            }
            1 => define!(self, "math.fma {} : {ty}", super::list([ty; 3].map(|ty| self.operand(ty)))),
            2 => {
                let (a, b) = (self.hidden_operand(ty), self.hidden_operand(ty));
                define!(self, "math.{} {a}, {b} : {ty}", self.pick(&["powf", "atan2"]))
            }
            3 => {
                // Every way to compute these powers is exact.
                let base = self.pick(&[2.0, -2.0, 0.5, -1.0, -0.0, f64::INFINITY]);
                let (base, exponent) = (self.float(ty, base), self.given_in("i32", -5..6));
                define!(self, "math.fpowi {base}, {exponent} : {ty}, i32")
            }
            4 => {
                let (value, least, most) = (self.operand(ty), self.float(ty, -1.5), self.float(ty, 2.0));
                define!(self, "math.clampf {value} to [{least}, {most}] : {ty}")
            }
            5..=7 => define!(self, "math.{} {} : {ty}", self.pick(&FROM_LIBM), self.hidden_operand(ty)),
            _ => define!(self, "math.{} {} : {ty}", self.pick(&EXACT), self.operand(ty)),
        }
    }
}
