//! A kernel for each float op and for each atomic, beside Rust's own arithmetic.

use super::Case;
use super::launch::{Buffer, Launch};

/// An op on `%a` and `%b`, and its meaning.
type Operation = (&'static str, fn(f64, f64) -> f64);

const FINITE: [f64; 14] = [0.0, 0.001, -0.03, 0.25, 0.5, -0.5, -0.75, 1.0, -1.0, 1.5, 2.0, 2.5, -2.5, -3.0];
const SPECIAL: [f64; 6] = [0.0, -1.5, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// They exist for `f64` too.
const ALGEBRAIC: &[Operation] = &[
    ("arith.addf %a, %b", |a, b| a + b),
    ("arith.subf %a, %b", |a, b| a - b),
    ("arith.mulf %a, %b", |a, b| a * b),
    ("arith.divf %a, %b", |a, b| a / b),
    ("arith.negf %a", |a, _| -a),
    ("math.absf %a", |a, _| a.abs()),
    ("math.ceil %a", |a, _| a.ceil()),
    ("math.floor %a", |a, _| a.floor()),
    ("math.trunc %a", |a, _| a.trunc()),
    ("math.round %a", |a, _| a.round()),
    ("math.roundeven %a", |a, _| a.round_ties_even()),
    ("math.sqrt %a", |a, _| a.sqrt()),
    ("math.rsqrt %a", |a, _| a.sqrt().recip()),
    ("math.fma %a, %b, %a", |a, b| a * b + a),
    ("math.copysign %a, %b", f64::copysign),
    ("math.clampf %a to [%b, %b]", |_, b| b),
];
const OF_F32: &[Operation] = &[
    ("math.exp %a", |a, _| a.exp()),
    ("math.exp2 %a", |a, _| a.exp2()),
    ("math.expm1 %a", |a, _| a.exp_m1()),
    ("math.log %a", |a, _| a.ln()),
    ("math.log2 %a", |a, _| a.log2()),
    ("math.log10 %a", |a, _| a.log10()),
    ("math.log1p %a", |a, _| a.ln_1p()),
    ("math.cbrt %a", |a, _| a.cbrt()),
    ("math.powf %a, %b", f64::powf),
    ("math.atan2 %a, %b", f64::atan2),
    ("math.sin %a", |a, _| a.sin()),
    ("math.cos %a", |a, _| a.cos()),
    ("math.tan %a", |a, _| a.tan()),
    ("math.asin %a", |a, _| a.asin()),
    ("math.acos %a", |a, _| a.acos()),
    ("math.atan %a", |a, _| a.atan()),
    ("math.sinh %a", |a, _| a.sinh()),
    ("math.cosh %a", |a, _| a.cosh()),
    ("math.tanh %a", |a, _| a.tanh()),
    ("math.asinh %a", |a, _| a.asinh()),
    ("math.acosh %a", |a, _| a.acosh()),
    ("math.atanh %a", |a, _| a.atanh()),
];
/// They say what becomes of a NaN.
const EXTREMES: &[Operation] = &[
    ("arith.maxnumf %a, %b", f64::max),
    ("arith.minnumf %a, %b", f64::min),
    ("arith.maximumf %a, %b", |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }),
    ("arith.minimumf %a, %b", |a, b| if a.is_nan() || b.is_nan() { f64::NAN } else { a.min(b) }),
];

fn kernel(name: &str, parameters: &str, size: usize, body: &str) -> String {
    format!(
        "gpu.func @{name}({parameters}) kernel attributes {{known_block_size = array<i32: {size}, 1, 1>}} {{
%i = gpu.global_id x\n{body}\ngpu.return\n}}\n"
    )
}

fn case(name: String, kernels: impl Iterator<Item = (String, Launch)>) -> Case {
    let (text, launches): (String, _) = kernels.unzip();
    Case { name, module: format!("gpu.module @kernels {{\n{text}}}\n"), launches }
}

/// Each op on all pairs of `values`. Unless `is_total`, only on those that give a finite number, as Vulkan has it.
fn floats(name: &str, ty: &str, operations: &[Operation], values: &[f64], is_total: bool) -> Case {
    let kernels = operations.iter().map(|&(op, meaning)| {
        let name = op.split([' ', '.']).nth(1).unwrap_or_default();
        let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
        let (a, b): (Vec<_>, Vec<_>) = pairs.filter(|&(a, b)| is_total || meaning(a, b).is_finite()).unzip();
        let results = Buffer::output(ty, a.iter().zip(&b).map(|(&a, &b)| meaning(a, b)));
        let buffer = format!("memref<?x{ty}>");
        let body = format!(
            "%a = memref.load %x[%i] : {buffer}\n%b = memref.load %y[%i] : {buffer}
%r = {op} : {ty}\nmemref.store %r, %z[%i] : {buffer}"
        );
        let launch = Launch::new(name, a.len() as u32, vec![Buffer::input(ty, &a), Buffer::input(ty, &b), results]);
        (kernel(name, &format!("%x: {buffer}, %y: {buffer}, %z: {buffer}"), 1, &body), launch)
    });
    case(format!("{name} ops on {ty}"), kernels)
}

/// The kind of an atomic, and what it makes of an element and a value.
type Atomic = (&'static str, fn(i64, i64) -> i64);

const ATOMICS: [Atomic; 10] = [
    ("addi", i64::wrapping_add),
    ("muli", i64::wrapping_mul),
    ("andi", |a, b| a & b),
    ("ori", |a, b| a | b),
    ("xori", |a, b| a ^ b),
    ("maxs", i64::max),
    ("mins", i64::min),
    ("maxu", |a, b| (a as u64).max(b as u64) as i64),
    ("minu", |a, b| (a as u64).min(b as u64) as i64),
    ("assign", |_, b| b),
];

/// Sixteen invocations update four neighbouring elements.
fn atomics(bits: u32) -> Case {
    let (ty, spare) = (format!("i{bits}"), 64 - bits);
    let kernels = ATOMICS.iter().map(|&(kind, meaning)| {
        // Which assignment comes last is open, so all to one element agree.
        let value = |at: i64| if kind == "assign" { at % 4 - 2 } else { at * 37 % 101 - 45 };
        let initial = [5, -7, 100, -1];
        let last = |slot: i64| (0..4).fold(initial[slot as usize], |old, round| meaning(old, value(round * 4 + slot)));
        let after = (0..4).map(|slot| (last(slot) << spare >> spare) as f64).collect();
        let values: Vec<_> = (0..16).map(|at| value(at) as f64).collect();
        let buffers =
            vec![Buffer::input(&ty, &values), Buffer::changed(&ty, initial.map(|it| it as f64).into(), after)];
        let body = format!(
            "%v = memref.load %x[%i] : memref<16x{ty}>\n%slot = affine.apply affine_map<(i) -> (i mod 4)>(%i)
%old = memref.atomic_rmw {kind} %v, %y[%slot] : ({ty}, memref<4x{ty}>) -> {ty}"
        );
        (kernel(kind, &format!("%x: memref<16x{ty}>, %y: memref<4x{ty}>"), 8, &body), Launch::new(kind, 2, buffers))
    });
    let case = case(format!("atomics on {ty}"), kernels);
    // SPIR-V has no atomics on narrow integers of its own, so those must be packed.
    let target = "#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>";
    let packed = format!("module attributes {{spirv.target_env = {target}}} {{\n{}}}\n", case.module);
    if bits < 32 { Case { module: packed, ..case } } else { case }
}

pub fn cases() -> Vec<Case> {
    let of_each_type = ["f32", "f64"].into_iter().flat_map(|ty| {
        [floats("algebraic", ty, ALGEBRAIC, &FINITE, false), floats("extreme", ty, EXTREMES, &SPECIAL, true)]
    });
    let others = floats("other", "f32", OF_F32, &FINITE, false);
    of_each_type.chain([others]).chain([8, 16, 32, 64].map(atomics)).collect()
}
