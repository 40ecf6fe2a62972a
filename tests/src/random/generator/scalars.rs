//! Scalar types, constants and operands, and the checksum.

use super::{Generator, Kind, Profile};

pub type Scalar = &'static str;

#[rustfmt::skip]
const FLOATS: [f64; 20] = [
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 255.0, -128.0, 16777217.0, -2147483648.0, 1e19, 3e38, 1e-40,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

pub fn is_float(ty: Scalar) -> bool {
    ty.starts_with('f')
}

pub fn is_fixed_integer(ty: Scalar) -> bool {
    !is_float(ty) && ty != "index"
}

pub fn width(ty: Scalar) -> u32 {
    ty[1..].parse().unwrap_or(64)
}

pub fn float_literal(ty: Scalar, value: f64) -> String {
    if ty == "f32" { format!("0x{:08X}", (value as f32).to_bits()) } else { format!("0x{:016X}", value.to_bits()) }
}

/// What the programs share: `@observe_T` adds a value to the checksum, and `@hide_T` keeps one from being folded.
pub fn prelude(profile: &Profile, traces: bool) -> String {
    let trace = if traces { "call @print(%x) : (i64) -> ()" } else { "" };
    let mut text = format!(
        "func.func private @printI64(i64)
func.func private @printNewline()
memref.global \"private\" @checksum : memref<i64> = dense<1>
func.func @print(%x: i64) {{
call @printI64(%x) : (i64) -> ()
call @printNewline() : () -> ()
return
}}
func.func @take_checksum() -> i64 {{
%place = memref.get_global @checksum : memref<i64>
%sum = memref.load %place[] : memref<i64>
%one = arith.constant 1 : i64
memref.store %one, %place[] : memref<i64>
return %sum : i64
}}
func.func @mix(%x: i64) {{
{trace}
%place = memref.get_global @checksum : memref<i64>
%0 = memref.load %place[] : memref<i64>
%1 = arith.addi %0, %x : i64
%odd = arith.constant 0x2545F4914F6CDD1D : i64
%2 = arith.muli %1, %odd : i64
%half = arith.constant 32 : i64
%3 = arith.shrui %2, %half : i64
%4 = arith.xori %2, %3 : i64
memref.store %4, %place[] : memref<i64>
return
}}
"
    );
    for &ty in profile.types {
        let widen = match ty {
            "i64" | "f64" => format!("arith.bitcast %x : {ty} to i64"),
            "index" => "arith.index_cast %x : index to i64".into(),
            "f32" => "arith.bitcast %wide : f64 to i64".into(),
            _ => format!("arith.extsi %x : {ty} to i64"),
        };
        let wide = if ty == "f32" { "%wide = arith.extf %x : f32 to f64\n" } else { "" };
        // The sign and payload of a NaN are unspecified.
        let (settle, bits) = if is_float(ty) {
            let test = format!("%nan = arith.cmpf uno, %x, %x : {ty}\n%any = arith.constant -1 : i64\n");
            (test + "%settled = arith.select %nan, %any, %bits : i64\n", "%settled")
        } else {
            (String::new(), "%bits")
        };
        text += &format!("func.func @hide_{ty}(%x: {ty}) -> {ty} {{\nreturn %x : {ty}\n}}\n");
        text += &format!("func.func @observe_{ty}(%x: {ty}) {{\n{wide}%bits = {widen}\n{settle}");
        text += &format!("call @mix({bits}) : (i64) -> ()\nreturn\n}}\n");
    }
    text
}

impl Generator {
    pub(super) fn width(&self, ty: Scalar) -> u32 {
        if ty == "index" { self.profile.index_bits } else { width(ty) }
    }

    pub(super) fn minimum(&self, ty: Scalar) -> i64 {
        -1 << (self.width(ty) - 1)
    }

    /// `value`, wrapped around to fit `ty`.
    pub(super) fn integer_literal(&self, ty: Scalar, value: i64) -> String {
        let spare = 64 - self.width(ty);
        if ty == "i1" { (value & 1 == 1).to_string() } else { (value << spare >> spare).to_string() }
    }

    pub(super) fn observe(&mut self, value: &str, ty: Scalar) {
        if self.traces {
            let mark = self.text.len() + 1_000_000 * self.count;
            emit!(self, "%mark{mark} = arith.constant {mark} : i64\nfunc.call @print(%mark{mark}) : (i64) -> ()");
        }
        emit!(self, "func.call @observe_{ty}({value}) : ({ty}) -> ()");
    }

    pub(super) fn constant(&mut self, ty: Scalar, literal: &str) -> String {
        match ty {
            "i1" if self.one_in(4) => define!(self, "index.bool.constant {literal}"),
            "i1" => define!(self, "arith.constant {literal}"),
            "index" if self.one_in(4) => define!(self, "index.constant {literal}"),
            _ => define!(self, "arith.constant {literal} : {ty}"),
        }
    }

    pub(super) fn int(&mut self, ty: Scalar, value: i64) -> String {
        self.constant(ty, &self.integer_literal(ty, value))
    }

    pub(super) fn float(&mut self, ty: Scalar, value: f64) -> String {
        self.constant(ty, &float_literal(ty, value))
    }

    pub(super) fn hide(&mut self, value: &str, ty: Scalar) -> String {
        define!(self, "func.call @hide_{ty}({value}) : ({ty}) -> {ty}")
    }

    /// `value`, hidden half of the time.
    pub(super) fn given(&mut self, ty: Scalar, value: i64) -> String {
        let constant = self.int(ty, value);
        if self.rng.bool() { self.hide(&constant, ty) } else { constant }
    }

    pub(super) fn given_in(&mut self, ty: Scalar, range: std::ops::Range<i64>) -> String {
        let value = self.rng.i64(range);
        self.given(ty, value)
    }

    pub(super) fn literal(&mut self, ty: Scalar) -> String {
        if is_float(ty) {
            let value = if self.one_in(3) { (self.rng.f64() - 0.5) * 20.0 } else { self.pick(&FLOATS) };
            return float_literal(ty, value);
        }
        let (least, any, small) = (self.minimum(ty), self.rng.i64(..), self.rng.i64(-9..40));
        let edges =
            [0, 1, -1, -1, 2, least, least, least + 1, !least, 1 << (self.width(ty) / 2), any, any, small, small];
        let value = self.pick(&edges);
        self.integer_literal(ty, value)
    }

    /// A value in scope, the result of a new op, or a constant.
    pub(super) fn operand(&mut self, ty: Scalar) -> String {
        let fitting = self.scope.values.iter().filter(|value| matches!(value.kind, Kind::Scalar(it) if it == ty));
        let fitting: Vec<_> = fitting.rev().take(4).map(|value| value.name.clone()).collect();
        if !fitting.is_empty() && !self.one_in(3) {
            let name = self.pick(&fitting);
            if self.rng.bool() {
                self.scope.unused.retain(|unused| *unused != name);
            }
            return name;
        }
        if self.one_in(3) {
            return self.compute(ty);
        }
        let literal = self.literal(ty);
        let constant = self.constant(ty, &literal);
        if self.one_in(3) { constant } else { self.hide(&constant, ty) }
    }

    pub(super) fn select(&mut self, ty: Scalar) -> String {
        let [condition, a, b] = ["i1", ty, ty].map(|ty| self.operand(ty));
        define!(self, "arith.select {condition}, {a}, {b} : {ty}")
    }

    /// An operand, as `op` with `constant` leaves it.
    pub(super) fn bounded(&mut self, op: &str, ty: Scalar, constant: i64) -> String {
        let (value, constant) = (self.operand(ty), self.int(ty, constant));
        define!(self, "arith.{op} {value}, {constant} : {ty}")
    }
}
