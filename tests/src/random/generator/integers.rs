//! Ops that give an integer or an index.

use super::scalars::{Scalar, is_fixed_integer, is_float};
use super::{Family, Generator};

/// Each as `arith` and as `index` spell it.
type Spellings = (&'static str, &'static str);

#[rustfmt::skip]
const TOTAL: [Spellings; 10] = [
    ("addi", "add"), ("subi", "sub"), ("muli", "mul"), ("andi", "and"), ("ori", "or"), ("xori", "xor"),
    ("maxsi", "maxs"), ("maxui", "maxu"), ("minsi", "mins"), ("minui", "minu"),
];
#[rustfmt::skip]
const DIVISIONS: [Spellings; 7] = [
    ("divsi", "divs"), ("divui", "divu"), ("remsi", "rems"), ("remui", "remu"), ("ceildivsi", "ceildivs"),
    ("ceildivui", "ceildivu"), ("floordivsi", "floordivs"),
];
const SHIFTS: [Spellings; 3] = [("shli", "shl"), ("shrsi", "shrs"), ("shrui", "shru")];
const PREDICATES: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: [&str; 16] =
    ["false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"];

impl Generator {
    pub(super) fn integer_op(&mut self, ty: Scalar) -> String {
        if ty == "i1" && self.rng.bool() {
            return self.comparison();
        }
        match self.rng.u32(..14) {
            0 | 1 => self.division(ty),
            2 | 3 => {
                let (op, value) = (self.pick(&SHIFTS), self.operand(ty));
                let bits = i64::from(self.width(ty));
                let amount =
                    if self.rng.bool() { self.given_in(ty, 0..bits) } else { self.bounded("andi", ty, bits - 1) };
                self.binary(op, &value, &amount, ty)
            }
            4..=6 => self.cast_to_integer(ty),
            7 if ty != "index" => self.extended(ty),
            7 if self.one_in(4) => define!(self, "index.sizeof"),
            8 if self.has(Family::Math) => self.integer_math(ty),
            9 => self.select(ty),
            _ => {
                let (op, a, b) = (self.pick(&TOTAL), self.operand(ty), self.operand(ty));
                self.binary(op, &a, &b, ty)
            }
        }
    }

    fn binary(&mut self, (arith, index): Spellings, a: &str, b: &str, ty: Scalar) -> String {
        if ty == "index" && self.rng.bool() {
            return define!(self, "index.{index} {a}, {b}");
        }
        define!(self, "arith.{arith} {a}, {b} : {ty}")
    }

    fn comparison(&mut self) -> String {
        let ty = self.any_type();
        let (a, b) = (self.operand(ty), self.operand(ty));
        if !is_float(ty) {
            let predicate = self.pick(&PREDICATES);
            if ty == "index" && self.rng.bool() {
                return define!(self, "index.cmp {predicate}({a}, {b})");
            }
            return define!(self, "arith.cmpi {predicate}, {a}, {b} : {ty}");
        }
        if self.has(Family::Math) && self.one_in(4) {
            // Stock MLIR cannot lower `isinf` and `isnormal` to LLVM.
            return define!(self, "math.{} {a} : {ty}", self.pick(&["isnan", "isfinite"]));
        }
        define!(self, "arith.cmpf {}, {a}, {b} : {ty}", self.pick(&FLOAT_PREDICATES))
    }

    /// `value`, or `replacement` if it is `unwanted`.
    fn unless(&mut self, value: &str, ty: Scalar, unwanted: i64, replacement: &str) -> String {
        let unwanted = self.int(ty, unwanted);
        let is_unwanted = define!(self, "arith.cmpi eq, {value}, {unwanted} : {ty}");
        define!(self, "arith.select {is_unwanted}, {replacement}, {value} : {ty}")
    }

    fn division(&mut self, ty: Scalar) -> String {
        let (op, mut dividend) = (self.pick(&DIVISIONS), self.operand(ty));
        let is_signed = op.0.ends_with("si");
        let is_constant = ty != "i1" && self.one_in(3);
        // Stock MLIR negates the dividend of `index.ceildivs`, which overflows for the least one.
        if is_signed && (!is_constant && self.rng.bool() || ty == "i1") || (ty, op.0) == ("index", "ceildivsi") {
            let next = self.int(ty, self.minimum(ty) + 1);
            dividend = self.unless(&dividend, ty, self.minimum(ty), &next);
            // It also adds 1 to the greatest one, and then traps on dividing that by -1.
            if (ty, op.0) == ("index", "ceildivsi") {
                dividend = self.unless(&dividend, ty, !self.minimum(ty), &next);
            }
            let divisor = self.nonzero(ty);
            return self.binary(op, &dividend, &divisor, ty);
        }
        let divisor = if is_constant {
            let value = self.pick(&[1, 2, 3, 8, -2, -7, self.minimum(ty), !self.minimum(ty)]);
            self.int(ty, value)
        } else if is_signed {
            let (divisor, other) = (self.nonzero(ty), self.int(ty, -3));
            self.unless(&divisor, ty, -1, &other)
        } else {
            self.nonzero(ty)
        };
        self.binary(op, &dividend, &divisor, ty)
    }

    fn nonzero(&mut self, ty: Scalar) -> String {
        let (value, one) = (self.operand(ty), self.int(ty, 1));
        self.unless(&value, ty, 0, &one)
    }

    fn extended(&mut self, ty: Scalar) -> String {
        let (a, b, low, high) = (self.operand(ty), self.operand(ty), self.name(), self.name());
        if self.one_in(3) {
            emit!(self, "{low}, {high} = arith.addui_extended {a}, {b} : {ty}, i1");
            self.observe(&high, "i1");
            return low;
        }
        emit!(self, "{low}, {high} = arith.{}_extended {a}, {b} : {ty}", self.pick(&["mulsi", "mului"]));
        if self.one_in(4) { low } else { high }
    }

    fn integer_math(&mut self, ty: Scalar) -> String {
        let value = self.operand(ty);
        if is_fixed_integer(ty) && ty != "i1" && self.one_in(4) {
            let exponent = self.given_in(ty, 0..70);
            return define!(self, "math.ipowi {value}, {exponent} : {ty}");
        }
        define!(self, "math.{} {value} : {ty}", self.pick(&["absi", "ctlz", "cttz", "ctpop"]))
    }

    fn cast_to_integer(&mut self, ty: Scalar) -> String {
        let from = self.any_type();
        let value = self.operand(from);
        let op = match (from, ty) {
            _ if from == ty || is_float(from) && ty == "index" => return self.select(ty),
            _ if is_float(from) => return self.float_to_integer(&value, from, ty),
            ("index", _) | (_, "index") => {
                self.pick(&["arith.index_cast", "arith.index_castui", "index.casts", "index.castu"])
            }
            _ if self.width(from) > self.width(ty) => "arith.trunci",
            _ => self.pick(&["arith.extsi", "arith.extui"]),
        };
        define!(self, "{op} {value} : {from} to {ty}")
    }

    fn float_to_integer(&mut self, value: &str, from: Scalar, ty: Scalar) -> String {
        if self.width(from) == self.width(ty) && self.rng.bool() {
            let value = self.settled(value, from);
            return define!(self, "arith.bitcast {value} : {from} to {ty}");
        }
        let half = -(self.minimum(ty) as f64);
        let (op, least, limit) = self.pick(&[("fptosi", -half, half), ("fptoui", -0.75, half * 2.0)]);
        let [least, limit] = [least, limit].map(|bound| self.float(from, bound));
        let above = define!(self, "arith.cmpf oge, {value}, {least} : {from}");
        let below = define!(self, "arith.cmpf olt, {value}, {limit} : {from}");
        let fits = define!(self, "arith.andi {above}, {below} : i1");
        let value = define!(self, "arith.select {fits}, {value}, {least} : {from}");
        define!(self, "arith.{op} {value} : {from} to {ty}")
    }
}
