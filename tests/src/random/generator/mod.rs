//! Random programs without undefined behaviour or poison, each a function that returns a checksum of its values.

/// Appends a formatted line.
macro_rules! emit {
    ($generator:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $generator.text += &line;
        $generator.text.push('\n');
    }};
}

/// Appends an op with one result, and gives the name of that.
macro_rules! define {
    ($generator:expr, $($format:tt)*) => {{
        let op = format!($($format)*);
        let name = $generator.name();
        emit!($generator, "{name} = {op}");
        name
    }};
}

mod affine;
mod buffer;
mod control;
mod floats;
mod integers;
mod memrefs;
mod scalars;
mod views;

use std::fmt::Display;
use std::mem;
use std::ops::Range;

use fastrand::Rng;

use buffer::Buffer;
use scalars::{Scalar, is_float};

/// What the programs may use. Checksums and loop counters need `i1`, `i64` and `index` in any case.
pub struct Profile {
    pub types: &'static [Scalar],
    pub families: &'static [Family],
    pub index_bits: u32,
    pub recurses: bool,
    /// Whether float ops are only those that a Vulkan driver computes as LLVM IR does, to the last bit.
    pub has_device_floats: bool,
    /// Whether the target has the host's libm, so that inexact functions agree to the last bit.
    pub has_host_libm: bool,
}

/// The ops that can be left out. Those of `arith` and `index` cannot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Math,
    Scf,
    Cf,
    Affine,
    Calls,
    Memrefs,
    Poison,
}

impl Profile {
    pub const FULL: Self = {
        use Family::*;
        Self {
            types: &["i1", "i8", "i16", "i32", "i64", "index", "f32", "f64"],
            families: &[Math, Scf, Cf, Affine, Calls, Memrefs, Poison],
            index_bits: 64,
            recurses: true,
            has_device_floats: false,
            has_host_libm: true,
        }
    };

    pub const ILP32: Self = Self { index_bits: 32, has_host_libm: false, ..Self::FULL };

    /// Its `double` has 32 bits, and its C library lacks much of `<math.h>`.
    pub const AVR: Self = Self { types: &["i1", "i8", "i16", "i32", "i64", "index"], index_bits: 16, ..Self::FULL };

    /// What a kernel can do, and lavapipe computes to the last bit.
    pub const DEVICE: Self = {
        use Family::*;
        Self {
            types: &["i1", "i8", "i16", "i32", "i64", "index", "f32", "f64"],
            families: &[Math, Scf, Affine, Calls, Poison],
            index_bits: 32,
            recurses: false,
            has_device_floats: true,
            has_host_libm: false,
        }
    };
}

#[derive(Clone)]
enum Kind {
    Scalar(Scalar),
    Memref(Buffer),
}

#[derive(Clone)]
struct Value {
    name: String,
    kind: Kind,
}

/// What the current op can see.
#[derive(Default)]
struct Scope {
    values: Vec<Value>,
    /// Scalars that nothing uses yet.
    unused: Vec<String>,
    allocations: Vec<Value>,
}

struct Generator {
    profile: &'static Profile,
    rng: Rng,
    seed: u64,
    traces: bool,
    /// Finished globals and functions.
    symbols: String,
    text: String,
    count: usize,
    depth: usize,
    scope: Scope,
}

/// A module whose `@run` prints the checksum of each program. If it `traces`, each observed value is printed too,
/// after a number that the text shows beside it.
pub fn module(profile: &'static Profile, seeds: Range<u64>, traces: bool) -> String {
    let (mut text, mut calls) = (scalars::prelude(profile, traces), String::new());
    for seed in seeds {
        let (rng, symbols, scope) = (Rng::with_seed(seed), String::new(), Scope::default());
        let generator =
            Generator { profile, rng, seed, traces, symbols, text: String::new(), count: 0, depth: 0, scope };
        text += &generator.program();
        calls += &format!("%s{seed} = call @seed{seed}() : () -> i64\ncall @print(%s{seed}) : (i64) -> ()\n");
    }
    text + &format!("func.func @run() -> i64 {{\n{calls}%0 = arith.constant 0 : i64\nreturn %0 : i64\n}}\n")
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn names(values: &[Value]) -> String {
    list(values.iter().map(|value| &value.name))
}

fn types(values: &[Value]) -> String {
    list(values.iter().map(Value::ty))
}

/// `%a, %b : A, B`
fn operands(values: &[Value]) -> String {
    if values.is_empty() { String::new() } else { format!("{} : {}", names(values), types(values)) }
}

/// `%a: A, %b: B`
fn parameters(values: &[Value]) -> String {
    list(values.iter().map(|value| format!("{}: {}", value.name, value.ty())))
}

impl Value {
    fn scalar(name: &str, ty: Scalar) -> Self {
        Self { name: name.into(), kind: Kind::Scalar(ty) }
    }

    fn ty(&self) -> String {
        match &self.kind {
            Kind::Scalar(ty) => ty.to_string(),
            Kind::Memref(buffer) => buffer.to_string(),
        }
    }
}

impl Generator {
    fn program(mut self) -> String {
        emit!(self, "func.func @seed{}() -> i64 {{", self.seed);
        self.block(&[], 5, &[]);
        let checksum = define!(self, "func.call @take_checksum() : () -> i64");
        emit!(self, "return {checksum} : i64\n}}");
        // Either order, so that symbols are used before and after their definitions.
        if self.rng.bool() { self.symbols + &self.text } else { self.text + &self.symbols }
    }

    fn number(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    /// The lowering folds numbered values and keeps named ones, whose names may clash in C.
    fn name(&mut self) -> String {
        let number = self.number();
        format!("%{}{number}", self.pick(&["", "", "", "", "v", "i", "x.", "x_"]))
    }

    fn symbol(&mut self, kind: &str) -> String {
        let number = self.number();
        format!("@{kind}{}.{number}", self.seed)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    fn has(&self, family: Family) -> bool {
        self.profile.families.contains(&family)
    }

    fn some_type(&mut self, fits: impl Fn(Scalar) -> bool) -> Option<Scalar> {
        self.rng.choice(self.profile.types.iter().copied().filter(|ty| fits(ty)).collect::<Vec<_>>())
    }

    fn any_type(&mut self) -> Scalar {
        self.pick(self.profile.types)
    }

    /// Lets later ops use `values`. The scalars that none does are observed at the end of the block.
    fn offer(&mut self, values: &[Value]) {
        self.scope.values.extend_from_slice(values);
        self.scope.unused.extend(values.iter().map(|value| value.name.clone()));
    }

    fn statement(&mut self) {
        let families = self.profile.families;
        let family = if self.one_in(4) { None } else { self.rng.choice(families.iter().copied()) };
        let may_nest = self.depth < 2 || self.depth == 2 && self.one_in(6);
        match family {
            Some(Family::Scf) if may_nest => self.structured(),
            Some(Family::Cf) if may_nest && self.has(Family::Scf) => self.region_of_blocks(),
            Some(Family::Affine) if may_nest => self.affine_function(),
            Some(Family::Calls) if may_nest => self.call(),
            Some(Family::Memrefs) => self.memory(),
            Some(Family::Poison) if self.one_in(4) => {
                let ty = self.any_type();
                define!(self, "ub.poison : {ty}");
            }
            _ => {
                let ty = self.any_type();
                let name = self.compute(ty);
                self.offer(&[Value::scalar(&name, ty)]);
            }
        }
    }

    fn compute(&mut self, ty: Scalar) -> String {
        if is_float(ty) { self.float_op(ty) } else { self.integer_op(ty) }
    }

    /// Writes ops that see `arguments`, and gives values with the types of `wanted` that outlive them.
    fn block(&mut self, arguments: &[Value], statements: usize, wanted: &[Value]) -> Vec<Value> {
        let (outer, allocated) = (self.scope.values.len(), self.scope.allocations.len());
        self.offer(arguments);
        self.depth += 1;
        (0..statements).for_each(|_| self.statement());
        self.depth -= 1;
        let lasting = outer + arguments.len();
        let results = wanted.iter().map(|value| self.another(value, lasting)).collect();
        for value in self.scope.values.split_off(outer) {
            match &value.kind {
                Kind::Scalar(ty) if self.scope.unused.contains(&value.name) => self.observe(&value.name, ty),
                Kind::Scalar(_) => {}
                Kind::Memref(buffer) => self.observe_memref(&value.name, buffer),
            }
        }
        for value in self.scope.allocations.split_off(allocated) {
            emit!(self, "memref.dealloc {}", operands(&[value]));
        }
        results
    }

    /// A value with the type of `model`. A memref is one of the first `lasting` values in scope.
    fn another(&mut self, model: &Value, lasting: usize) -> Value {
        let name = match &model.kind {
            Kind::Scalar(ty) => self.operand(ty),
            Kind::Memref(buffer) => self.memref_of_type(buffer, lasting),
        };
        Value { name, kind: model.kind.clone() }
    }

    /// New names for whatever may arrive in the place of `values`.
    fn renamed(&mut self, values: &[Value]) -> Vec<Value> {
        let mut values = values.to_vec();
        for value in &mut values {
            value.name = self.name();
            if let Kind::Memref(buffer) = &mut value.kind {
                buffer.is_exact = false;
            }
        }
        values
    }

    /// Runs `write`, which writes a function, outside the current one.
    fn outside(&mut self, write: impl FnOnce(&mut Self)) {
        let (text, scope) = (mem::take(&mut self.text), mem::take(&mut self.scope));
        write(self);
        self.symbols += &mem::replace(&mut self.text, text);
        self.scope = scope;
    }
}
