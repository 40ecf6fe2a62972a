//! Random EmitC programs without undefined behaviour, each a function that mixes its values into a global checksum.

mod expression;
mod opaque;

use std::ops::Range;

use fastrand::Rng;

const SIZE: &str = "!emitc.size_t";
const INTEGERS: [&str; 11] = ["i1", "i8", "ui8", "i16", "ui16", "i32", "ui32", "i64", "ui64", SIZE, "!emitc.ptrdiff_t"];
const WRAPPING: [&str; 3] = ["ui32", "ui64", SIZE];
/// C computes with these in `int`, where a sum or a difference cannot overflow.
const NARROW: [&str; 5] = ["i1", "i8", "ui8", "i16", "ui16"];
const EDGES: [i64; 12] = [0, 1, -1, 2, -3, 127, 128, 255, 65535, i32::MAX as i64, i32::MIN as i64, i64::MIN];

/// What the programs share: `mix` changes `state`, so the order of calls and loads shows in the result.
const PRELUDE: &str = r#"emitc.global static @state : ui64 = 1
emitc.func @mix(%x: ui64) -> ui64 {
  %state = get_global @state : !emitc.lvalue<ui64>
  %0 = load %state : <ui64>
  %1 = "emitc.constant"() {value = 1099511628211 : ui64} : () -> ui64
  %2 = mul %0, %1 : (ui64, ui64) -> ui64
  %3 = add %2, %x : (ui64, ui64) -> ui64
  assign %3 : ui64 to %state : <ui64>
  return %3 : ui64
}
"#;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Language {
    C,
    Cpp,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: &'static str,
}

struct Generator {
    language: Language,
    rng: Rng,
    text: String,
    count: usize,
    values: Vec<Value>,
    lvalues: Vec<Value>,
}

/// For each of `seeds`, a function `@programN` that takes a `ui64`. The C function `reset` initializes the globals.
pub fn generate_module(seeds: Range<u64>, statement_count: usize, language: Language) -> String {
    let functions: String = seeds.map(|seed| generate_function(seed, statement_count, language)).collect();
    format!("{PRELUDE}{}{functions}", opaque::generate_definitions(language))
}

fn generate_function(seed: u64, statement_count: usize, language: Language) -> String {
    let text = format!("emitc.func @program{seed}(%seed: ui64) -> ui64 {{\n");
    let values = vec![Value { name: "%seed".into(), ty: "ui64" }];
    let mut generator = Generator { language, rng: Rng::with_seed(seed), text, count: 0, values, lvalues: vec![] };
    let state = generator.define("ui64", "get_global @state : !emitc.lvalue<ui64>");
    generator.lvalues.push(state);
    generator.text +=
        "%cells = \"emitc.variable\"() {value = dense<7> : !emitc.array<4xi16>} : () -> !emitc.array<4xi16>\n";
    generator.redefine_scale();
    generator.block(statement_count, 0);
    generator.text + "return %seed : ui64\n}\n"
}

impl Generator {
    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn define(&mut self, ty: &'static str, op: &str) -> Value {
        self.count += 1;
        let name = format!("%{}{}", self.pick(&["", "", "", "", "x"]), self.count);
        self.text += &format!("{name} = {op}\n");
        Value { name, ty }
    }

    fn constant(&mut self, ty: &'static str, number: i64) -> Value {
        let attribute = match ty.trim_start_matches(['u', 'i']).parse::<u32>() {
            Ok(1) => (number & 1 == 1).to_string(),
            Ok(bits) if ty.starts_with('u') => format!("{} : {ty}", (number as u64) << (64 - bits) >> (64 - bits)),
            Ok(bits) => format!("{} : {ty}", number << (64 - bits) >> (64 - bits)),
            Err(_) => format!("{} : index", number.max(-i64::MAX)),
        };
        self.define(ty, &format!("\"emitc.constant\"() {{value = {attribute}}} : () -> {ty}"))
    }

    fn cast(&mut self, value: Value, ty: &'static str) -> Value {
        self.define(ty, &format!("cast {} : {} to {ty}", value.name, value.ty))
    }

    /// A value of one of `types`. Most values are used once, so that they can be folded.
    fn operand(&mut self, types: &[&'static str]) -> Value {
        let (ty, edge) = (self.pick(types), self.pick(&EDGES));
        let recent = self.values.len() - 1 - self.rng.usize(..self.values.len().min(3));
        let value = match self.rng.u8(..10) {
            0 | 1 => return self.constant(ty, edge),
            2 => {
                let any = self.pick(&INTEGERS);
                self.constant(any, edge)
            }
            3..8 if recent > 0 => self.values.remove(recent),
            _ => self.values[self.rng.usize(..self.values.len())].clone(),
        };
        if types.contains(&value.ty) && self.rng.bool() { value } else { self.cast(value, ty) }
    }

    fn binary(&mut self, op: &str, lhs: &Value, rhs: &Value, ty: &'static str) -> Value {
        self.define(ty, &format!("{op} {}, {} : ({}, {}) -> {ty}", lhs.name, rhs.name, lhs.ty, rhs.ty))
    }

    /// A value from 0 to `mask`.
    fn small(&mut self, types: &[&'static str], mask: i64) -> Value {
        let value = self.operand(types);
        let mask = self.constant(value.ty, mask);
        self.binary("bitwise_and", &value, &mask, value.ty)
    }

    fn computation(&mut self) -> Value {
        let (op, left, right): (_, &[_], &[_]) = match self.rng.u8(..11) {
            0 | 1 => (self.pick(&["add", "sub", "mul"]), &WRAPPING, &INTEGERS[..7]),
            2 => (self.pick(&["add", "sub", "mul"]), &NARROW[..4], &NARROW[..4]),
            3 => (self.pick(&["add", "sub"]), &["i64"], &["i1"]),
            4 => (self.pick(&["bitwise_and", "bitwise_or", "bitwise_xor"]), &INTEGERS, &INTEGERS),
            5 => (self.pick(&["cmp eq,", "cmp ne,", "cmp lt,", "cmp ge,", "cmp gt,"]), &INTEGERS, &INTEGERS),
            _ => return self.special_computation(),
        };
        let (mut lhs, rhs) = (self.operand(left), self.operand(right));
        if left == ["i64"] {
            let half = self.cast(lhs, "i32");
            lhs = self.cast(half, "i64");
        }
        let any = self.pick(&INTEGERS);
        let ty = self.pick(&[if op.starts_with("cmp") { "i1" } else { lhs.ty }, any]);
        if self.rng.bool() { self.binary(op, &lhs, &rhs, ty) } else { self.binary(op, &rhs, &lhs, ty) }
    }

    fn special_computation(&mut self) -> Value {
        let value = self.operand(&INTEGERS);
        let Value { name, ty } = value.clone();
        match self.rng.u8(..8) {
            0 => {
                let op = if WRAPPING.contains(&ty) { "bitwise_left_shift" } else { "bitwise_right_shift" };
                let count = self.small(&INTEGERS, 31);
                self.binary(op, &value, &count, ty)
            }
            1 => {
                let small = self.small(&INTEGERS, 63);
                let (one, op) = (self.constant(small.ty, 1), self.pick(&["div", "rem"]));
                let divisor = self.binary("bitwise_or", &small, &one, small.ty);
                self.binary(op, &value, &divisor, ty)
            }
            2 => {
                let (condition, other) = (self.operand(&["i1"]), self.operand(&[ty]));
                self.define(ty, &format!("conditional {}, {name}, {} : {ty}", condition.name, other.name))
            }
            3 => {
                let (other, op) = (self.operand(&INTEGERS), self.pick(&["logical_and", "logical_or"]));
                self.define("i1", &format!("{op} {name}, {} : {ty}, {}", other.name, other.ty))
            }
            4 => self.define("i1", &format!("logical_not {name} : {ty}")),
            5 => {
                let op = if WRAPPING.contains(&ty) || NARROW.contains(&ty) { "unary_minus" } else { "bitwise_not" };
                self.define(ty, &format!("{op} {name} : ({ty}) -> {ty}"))
            }
            6 => {
                let (wide, other, float) = (self.cast(value, "i32"), self.operand(&NARROW), self.pick(&["f32", "f64"]));
                let (wide, other) = (self.cast(wide, float), self.cast(other, "f32"));
                let product = self.binary("mul", &wide, &other, float);
                self.cast(product, "i64")
            }
            _ => self.mix(value),
        }
    }

    fn mix(&mut self, value: Value) -> Value {
        let wide = self.cast(value, "ui64");
        self.define("ui64", &format!("call @mix({}) : (ui64) -> ui64", wide.name))
    }

    fn pick_lvalue(&mut self) -> Value {
        if self.rng.u8(..4) > 0 {
            return self.lvalues[self.rng.usize(..self.lvalues.len())].clone();
        }
        let Value { name, ty } = self.small(&INTEGERS[1..], 3);
        self.define("i16", &format!("subscript %cells[{name}] : (!emitc.array<4xi16>, {ty}) -> !emitc.lvalue<i16>"))
    }

    fn load(&mut self, lvalue: &Value) -> Value {
        self.define(lvalue.ty, &format!("load {} : <{}>", lvalue.name, lvalue.ty))
    }

    fn assign(&mut self, lvalue: &Value) {
        let value = self.operand(&[lvalue.ty]);
        self.text += &format!("assign {} : {ty} to {} : <{ty}>\n", value.name, lvalue.name, ty = lvalue.ty);
    }

    /// Writes `length` statements, and then mixes what they leave into the checksum.
    fn block(&mut self, length: usize, depth: usize) {
        let (outer_values, outer_lvalue_count) = (self.values.clone(), self.lvalues.len());
        (0..length).for_each(|_| self.statement(depth));
        for value in self.values.split_off(outer_values.len().min(self.values.len())) {
            self.mix(value);
        }
        for lvalue in self.lvalues.split_off(outer_lvalue_count) {
            let value = self.load(&lvalue);
            self.mix(value);
        }
        self.values = outer_values;
    }

    fn statement(&mut self, depth: usize) {
        match self.rng.u8(..30) {
            0 => {
                let ty = self.pick(&INTEGERS);
                let op = format!("\"emitc.variable\"() {{value = #emitc.opaque<\"\">}} : () -> !emitc.lvalue<{ty}>");
                let variable = self.define(ty, &op);
                self.assign(&variable);
                self.lvalues.push(variable);
            }
            1..4 => {
                let lvalue = self.pick_lvalue();
                self.assign(&lvalue);
            }
            4..8 => {
                let lvalue = self.pick_lvalue();
                let value = self.load(&lvalue);
                self.values.push(value);
            }
            8 if depth < 2 => {
                let bound =
                    if self.rng.bool() { self.small(&INTEGERS[1..], 3) } else { self.define_literal("limit", "ui32") };
                let (ty, zero, one) = (bound.ty, self.constant(bound.ty, 0), self.constant(bound.ty, 1));
                let counter = Value { name: format!("%i{depth}"), ty };
                self.text +=
                    &format!("for {} = {} to {} step {} : {ty} {{\n", counter.name, zero.name, bound.name, one.name);
                self.values.push(counter.clone());
                self.block(6, depth + 1);
                self.values.retain(|value| value.name != counter.name);
                self.text += "}\n";
            }
            9 if depth < 2 => {
                let condition = self.operand(&["i1"]);
                for opening in [format!("if {} {{\n", condition.name), "} else {\n".into()] {
                    self.text += &opening;
                    let length = self.rng.usize(..5);
                    self.block(length, depth + 1);
                }
                self.text += "}\n";
            }
            10..14 => self.generate_opaque_statement(depth),
            kind => {
                let value = match kind {
                    14..20 => self.generate_opaque_value(),
                    20..22 => self.generate_expression(),
                    _ => self.computation(),
                };
                self.values.push(value);
            }
        }
    }
}
