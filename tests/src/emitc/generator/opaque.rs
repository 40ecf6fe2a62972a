//! Statements that involve C text which the exporter cannot analyze: macros, mutable globals and overloads.
//!
//! No statement has two unsequenced side effects, so `mlir-translate`'s output has exactly one meaning.

use super::{Generator, INTEGERS, Language, Value, WRAPPING};

/// `tick` changes every global. `limit` stays below 4, so it is a valid index and loop bound.
const DEFINITIONS: [&str; 16] = [
    "static uint64_t ticks; static int8_t level; static uint32_t limit;",
    "static void reset(void) { state = 1; ticks = 0; level = 0; limit = 2; }",
    "static uint64_t tick(void) { level = (int8_t)(++ticks * 37); limit = ticks & 3; return mix(ticks); }",
    "static uint64_t record(uint64_t x) { tick(); return mix(x); }",
    "static uint64_t combine(uint64_t x, uint64_t y) { return x * 31 + y; }",
    "#define SUM 3u + 4u",
    "#define BITS 1u | 2u",
    "#define SQUARE(x) (x * x)",
    "#define SUCCESSOR(x) x + 1u",
    "#define COMPLEMENT(x) ~x",
    "#define DIFFERENCE(x, y) x - y",
    "#define FIRST(x, y) x",
    "#define IGNORE(x) 5u",
    "#define AROUND_TICK(x) (mix(x), tick(), mix(x))",
    "#define READ_BY_ADDRESS(x) (*&x)",
    "#define TOGGLE(p) (*p = *p ^ (tick() & 1))",
];
const C_DEFINITIONS: [&str; 1] = ["#define classify(x) _Generic((x), bool: 1u, int8_t: 2u, uint8_t: 3u, int16_t: 4u, \
    uint16_t: 5u, int32_t: 6u, uint32_t: 7u, int64_t: 8u, uint64_t: 9u, default: 10u)"];
const CPP_DEFINITIONS: [&str; 5] = [
    "static uint64_t classify(bool) { return 1; } static uint64_t classify(int8_t) { return 2; }",
    "static uint64_t classify(uint8_t) { return 3; } static uint64_t classify(int16_t) { return 4; }",
    "template <class T> static uint64_t classify(T) { return sizeof(T) * 8 + (T(-1) < T(0)); }",
    "template <class T> static uint64_t read_reference(T& x) { return x + sizeof(T); }",
    "template <class T, int N> static uint64_t convert(uint64_t x) { return uint64_t(T(x)) + N; }",
];

/// Expressions without side effects, with their types. Their values depend on where they are evaluated.
const PURE_EXPRESSIONS: [(&str, &str); 8] = [
    ("SUM", "ui32"),
    ("BITS", "ui32"),
    ("SCALE", "ui32"),
    ("ticks", "ui64"),
    ("state", "ui64"),
    ("level", "i8"),
    ("limit", "ui32"),
    ("ticks + 1u", "ui64"),
];

/// The `emitc.verbatim` ops that define what the statements refer to.
pub(super) fn generate_definitions(language: Language) -> String {
    let specific: &[_] = if language == Language::C { &C_DEFINITIONS } else { &CPP_DEFINITIONS };
    DEFINITIONS.iter().chain(specific).map(|line| format!("emitc.verbatim \"{line}\"\n")).collect()
}

impl Generator {
    pub(super) fn emit_verbatim(&mut self, text: &str, operands: &[Value]) {
        self.text += &format!("verbatim \"{text}\"");
        if !operands.is_empty() {
            let (names, types) = join_operands(operands);
            self.text += &format!(" args {names} : {types}");
        }
        self.text.push('\n');
    }

    pub(super) fn redefine_scale(&mut self) {
        let number = self.rng.u8(1..9);
        self.emit_verbatim("#undef SCALE", &[]);
        self.emit_verbatim(&format!("#define SCALE {number}u + 1u"), &[]);
    }

    pub(super) fn define_literal(&mut self, text: &str, ty: &'static str) -> Value {
        self.define(ty, &format!("literal \"{text}\" : {ty}"))
    }

    fn define_opaque_constant(&mut self, text: &str, ty: &'static str) -> Value {
        self.define(ty, &format!("\"emitc.constant\"() {{value = #emitc.opaque<\"{text}\">}} : () -> {ty}"))
    }

    pub(super) fn call_opaque(&mut self, callee: &str, operands: &[Value], attrs: &str, ty: &'static str) -> Value {
        let (names, types) = join_operands(operands);
        self.define(ty, &format!("call_opaque \"{callee}\"({names}) {attrs} : ({types}) -> {ty}"))
    }

    /// A value of one of `types` that is often the direct result of an operator, with no cast in between.
    fn generate_argument(&mut self, types: &[&'static str]) -> Value {
        let value = if self.rng.bool() { self.computation() } else { self.operand(types) };
        if types.contains(&value.ty) {
            return value;
        }
        let ty = self.pick(types);
        let (lhs, rhs, op) = (self.cast(value, ty), self.operand(&[ty]), self.pick(&["bitwise_xor", "bitwise_or"]));
        self.binary(op, &lhs, &rhs, ty)
    }

    pub(super) fn generate_opaque_value(&mut self) -> Value {
        let (text, ty) = self.pick(&PURE_EXPRESSIONS);
        match self.rng.u8(..8) {
            0 => self.define_literal(text, ty),
            1 => self.define_opaque_constant(text, ty),
            2 => {
                let (text, ty) = (self.pick(&["tick()", "ticks++", "SUM", "level"]), self.pick(&INTEGERS));
                self.define_opaque_constant(text, ty)
            }
            3 | 4 => self.call_type_dependent_function(),
            _ => self.call_macro(),
        }
    }

    fn call_macro(&mut self) -> Value {
        let (callee, operand_count, attrs) = self.pick(&[
            ("tick", 0, ""),
            ("record", 1, ""),
            ("SQUARE", 1, ""),
            ("SUCCESSOR", 1, ""),
            ("COMPLEMENT", 1, ""),
            ("IGNORE", 1, ""),
            ("AROUND_TICK", 1, ""),
            ("DIFFERENCE", 2, ""),
            ("FIRST", 2, ""),
            ("combine", 1, "{args = [0 : index, 0 : index]}"),
            ("DIFFERENCE", 2, r#"{args = [1 : index, #emitc.opaque<"SUM">]}"#),
        ]);
        let operands: Vec<_> = (0..operand_count).map(|_| self.generate_argument(&WRAPPING)).collect();
        let ty = if self.rng.bool() { "ui64" } else { self.pick(&INTEGERS) };
        self.call_opaque(callee, &operands, attrs, ty)
    }

    /// Calls something that depends on the C type of its argument, or that requires an lvalue.
    fn call_type_dependent_function(&mut self) -> Value {
        let choices = [
            ("classify", ""),
            ("sizeof", ""),
            ("READ_BY_ADDRESS", ""),
            ("read_reference", ""),
            ("convert", "{template_args = [i8, 3 : i32]}"),
        ];
        let (callee, attrs) = self.pick(&choices[..if self.language == Language::C { 3 } else { 5 }]);
        let mut argument = self.generate_argument(&INTEGERS);
        if callee.to_lowercase().starts_with("read") {
            // Unlike a literal, the result of a cast is a variable.
            let ty = argument.ty;
            argument = self.cast(argument, ty);
        }
        self.call_opaque(callee, &[argument], attrs, "ui64")
    }

    pub(super) fn generate_opaque_statement(&mut self, depth: usize) {
        match self.rng.u8(..10) {
            0 => {
                let text = self.pick(&["tick();", "ticks += 3;", "state ^= ticks;"]);
                self.emit_verbatim(text, &[]);
            }
            1 => self.redefine_scale(),
            2 | 3 => {
                let text = self.pick(&["mix({} * 3u);", "tick(); mix({});", "mix(sizeof({}));", "if (limit) mix({});"]);
                let operand = self.generate_argument(if text.contains('*') { &WRAPPING } else { &INTEGERS });
                self.emit_verbatim(text, &[operand]);
            }
            4 => {
                let (target, operand) = (self.pick_lvalue(), self.generate_argument(&INTEGERS));
                let text = "{} ^= 1 & ({});";
                self.text += &format!(
                    "verbatim \"{text}\" args {}, {} : !emitc.lvalue<{}>, {}\n",
                    target.name, operand.name, target.ty, operand.ty
                );
            }
            5 => {
                // Each use of the literal calls `tick` again.
                let literal = self.define_literal("tick()", "ui64");
                for _ in 0..self.rng.u8(..3) {
                    let ty = self.pick(&INTEGERS);
                    let value = self.cast(literal.clone(), ty);
                    self.values.push(value);
                }
            }
            6 if depth < 2 => {
                let (opening, closing) = self.pick(&[
                    ("if (ticks & 1) {", "}"),
                    ("for (int repeat = 0; repeat < 2; ++repeat) {", "}"),
                    ("#if 0", "#endif"),
                ]);
                self.emit_verbatim(opening, &[]);
                self.block(3, depth + 1);
                self.emit_verbatim(closing, &[]);
            }
            7 => {
                let Value { name, .. } = self.define_literal("limit", "ui32");
                let op = format!("subscript %cells[{name}] : (!emitc.array<4xi16>, ui32) -> !emitc.lvalue<i16>");
                let element = self.define("i16", &op);
                self.lvalues.push(element);
            }
            _ => self.generate_pointer_access(),
        }
    }

    /// Takes the address of an lvalue, and then passes it to a macro or keeps it as an alias.
    fn generate_pointer_access(&mut self) {
        let Value { name, ty } = self.pick_lvalue();
        let pointer = self.define(ty, &format!("address_of {name} : !emitc.lvalue<{ty}>")).name;
        // `tick` writes `state`, which would be unsequenced with the macro's own read of it.
        if ty != "ui64" && self.rng.bool() {
            self.text += &format!("call_opaque \"TOGGLE\"({pointer}) : (!emitc.ptr<{ty}>) -> ()\n");
        } else {
            let alias = self.define(ty, &format!("dereference {pointer} : !emitc.ptr<{ty}>"));
            self.lvalues.push(alias);
        }
    }
}

/// The comma-separated names of `operands`, and their types.
pub(super) fn join_operands(operands: &[Value]) -> (String, String) {
    let (names, types): (Vec<_>, Vec<_>) = operands.iter().map(|value| (value.name.as_str(), value.ty)).unzip();
    (names.join(", "), types.join(", "))
}
