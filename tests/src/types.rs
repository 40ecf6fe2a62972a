//! Random nested types in EmitC ops: we report an error exactly where `mlir-opt` does.

use anyhow::Result;
use fastrand::Rng;
use rayon::prelude::*;

use crate::support::chunks;
use crate::support::lens::{Lens, first_in};
use crate::support::mlir_opt::{MlirOpt, Verdict};
use crate::support::tally::Tally;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many cases to try
    #[arg(long, default_value_t = 10_000)]
    count: usize,
}

const BATCH: usize = 500;
const MAX_DEPTH: usize = 4;

const LEGAL_LEAVES: &str = r#"i1 i8 i16 i32 i64 si8 si32 ui1 ui16 ui64 f16 bf16 f32 f64 index
    !emitc.size_t !emitc.ssize_t !emitc.ptrdiff_t !emitc.opaque<"FILE"> !emitc.opaque<"std::vector<int>">"#;
const ODD_LEAVES: &str = r#"i0 i2 i11 si7 ui24 i128 f80 f128 tf32 f8E5M2 none tuple<>
    !emitc.opaque<""> !emitc.opaque<"char*">"#;

/// Each `$` is another type. The forms that EmitC has come twice.
const WRAPPERS: &[&str] = &[
    "!emitc.ptr<$>",
    "!emitc.ptr<$>",
    "!emitc.lvalue<$>",
    "!emitc.lvalue<$>",
    "!emitc.array<4x$>",
    "!emitc.array<2x3x$>",
    "!emitc.array<0x$>",
    "!emitc.array<?x$>",
    "tensor<$>",
    "tensor<2x3x$>",
    "tensor<?x$>",
    "tensor<*x$>",
    "tuple<$>",
    "tuple<$, $>",
    "vector<4x$>",
    "memref<4x$>",
    "complex<$>",
];

/// The body of a function whose argument `%a` has the type `$`.
const USES: &[&str] = &[
    r#"emitc.call_opaque "g"(%a) : ($) -> ()"#,
    r#"%r = emitc.call_opaque "g"() : () -> $"#,
    r#"%r = "emitc.constant"() {value = #emitc.opaque<"x">} : () -> $"#,
    r#"%r = "emitc.variable"() {value = #emitc.opaque<"">} : () -> $"#,
    r#"%r = emitc.literal "x" : $"#,
    r#"emitc.verbatim "{};" args %a : $"#,
    "%r = emitc.add %a, %a : ($, $) -> $",
    "%r = emitc.sub %a, %a : ($, $) -> $",
    "%r = emitc.mul %a, %a : ($, $) -> $",
    "%r = emitc.rem %a, %a : ($, $) -> $",
    "%r = emitc.bitwise_not %a : ($) -> $",
    "%r = emitc.logical_not %a : $",
    "%r = emitc.cmp eq, %a, %a : ($, $) -> i1",
    "%r = emitc.cast %a : $ to i32",
    "%r = emitc.cast %a : $ to !emitc.ptr<i32>",
    "%r = emitc.conditional %c, %a, %a : $",
    "%r = emitc.load %a : $",
];

/// Ops that stand outside any function.
const DECLARATIONS: &[&str] = &[
    "emitc.global @g : $",
    "emitc.func @f(%a: $) { emitc.return }",
    r#"emitc.func private @f() -> $ attributes {specifiers = ["extern"]}"#,
];

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (lens, mlir_opt) = (Lens::find()?, MlirOpt::find()?);
    let mut random = Rng::with_seed(arguments.seed);
    let cases: Vec<_> = (0..arguments.count).map(|_| random_case(&mut random)).collect();
    let batches: Vec<_> =
        cases.par_chunks(BATCH).map(|batch| compare(batch, &lens, &mlir_opt)).collect::<Result<_>>()?;

    let mut tally = Tally::default();
    let (mut accepted, mut rejected) = (0, 0);
    for (case, (is_accepted, our_error)) in cases.iter().zip(batches.into_iter().flatten()) {
        let Some(is_accepted) = is_accepted else { continue };
        *(if is_accepted { &mut accepted } else { &mut rejected }) += 1;
        let failure = match (is_accepted, our_error) {
            (true, Some(error)) => Some(format!("mlir-opt accepts it, but we say {error}")),
            (false, None) => match mlir_opt.judge(case)? {
                Verdict::Rejected(error) => Some(format!("we accept it, but mlir-opt says {error}")),
                _ => Some("mlir-opt rejects it only among other chunks".into()),
            },
            _ => None,
        };
        tally.record(case.trim().replace('\n', " "), failure);
    }
    let crashed = cases.len() - accepted - rejected;
    println!("seed {}: mlir-opt accepts {accepted}, rejects {rejected} and crashes on {crashed}", arguments.seed);
    Ok(tally)
}

/// For each case, whether `mlir-opt` accepts it, and our first error.
pub fn compare(cases: &[String], lens: &Lens, mlir_opt: &MlirOpt) -> Result<Vec<(Option<bool>, Option<String>)>> {
    let text = chunks::join(cases);
    let errors = lens.errors_in_text(&text)?;
    let ours = chunks::split(&text).into_iter().map(|chunk| first_in(&chunk, &errors).map(ToString::to_string));
    Ok(mlir_opt.accepts_each(cases)?.into_iter().zip(ours).collect())
}

fn random_case(random: &mut Rng) -> String {
    let mut aliases = Vec::new();
    let depth = random.usize(..=MAX_DEPTH);
    let ty = random_type(random, depth, &mut aliases);
    let template = match random.usize(..USES.len() + DECLARATIONS.len()) {
        index if index < USES.len() => format!("func.func @f(%a: $, %c: i1) {{\n  {}\n  return\n}}", USES[index]),
        index => DECLARATIONS[index - USES.len()].into(),
    };
    format!("{}{}\n", aliases.concat(), template.replace('$', &ty))
}

/// Adds the definitions of the aliases that the type uses to `aliases`.
fn random_type(random: &mut Rng, depth: usize, aliases: &mut Vec<String>) -> String {
    let ty = if depth == 0 || random.u8(..4) == 0 {
        let leaves = if random.u8(..5) == 0 { ODD_LEAVES } else { LEGAL_LEAVES };
        random.choice(leaves.split_whitespace().collect::<Vec<_>>()).expect("there are leaves").into()
    } else {
        let mut parts = WRAPPERS[random.usize(..WRAPPERS.len())].split('$');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |ty, part| ty + &random_type(random, depth - 1, aliases) + part)
    };
    if random.u8(..5) > 0 {
        return ty;
    }
    let name = format!("!t{}", aliases.len());
    aliases.push(format!("{name} = {ty}\n"));
    name
}
