//! A transform script does to its payload what `mlir-opt --transform-interpreter` does.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::support::tally::Tally;
use crate::support::{files, llvm, process, tools};

#[derive(clap::Args)]
pub struct Arguments {
    /// Payloads: files of functions, with no module around them
    #[arg(default_value = "tests/fixtures/transform")]
    folder: PathBuf,
}

/// One conversion: the ops to match, the dialects whose patterns apply, the converter's options and the op's own.
type Step = (&'static str, &'static str, Option<&'static str>, &'static str);

const FUNCTIONS: &str = r#""func.func""#;
const SYMBOLS: &str = r#""func.func", "memref.global""#;
const ALL: &str = "arith cf func index math memref ub";
const PARTIAL: &str = r#"legal_dialects = ["llvm"], partial_conversion"#;
const FULL: &str = r#"legal_dialects = ["llvm"]"#;

const OPTIONS: [&str; 10] = [
    "",
    "use_aligned_alloc = true",
    "use_generic_functions = true",
    "use_generic_functions = true, use_aligned_alloc = true",
    "use_aligned_alloc = false, use_opaque_pointers = true",
    "use_bare_ptr_call_conv = true",
    "index_bitwidth = 32",
    "index_bitwidth = 32, use_aligned_alloc = true",
    r#"index_bitwidth = 32, data_layout = "e-p:32:32""#,
    r#"index_bitwidth = 0, data_layout = "e-p:32:32""#,
];

const TARGETS: [&str; 13] = [
    FULL,
    "",
    "partial_conversion",
    r#"legal_dialects = ["func"], partial_conversion"#,
    r#"legal_dialects = ["llvm", "func", "arith", "scf", "affine", "math", "cf", "index", "ub"]"#,
    r#"legal_dialects = ["llvm", "arith"], partial_conversion"#,
    r#"legal_dialects = ["llvm"], legal_ops = ["memref.load", "memref.dealloc"], partial_conversion"#,
    r#"legal_dialects = ["llvm"], illegal_ops = ["scf.for", "memref.subview"], partial_conversion"#,
    r#"legal_dialects = ["llvm"], illegal_dialects = ["memref"], partial_conversion"#,
    r#"legal_dialects = ["llvm"], illegal_dialects = ["math"], legal_ops = ["math.sqrt"], partial_conversion"#,
    r#"legal_dialects = ["llvm", "arith"], illegal_ops = ["arith.addi"], partial_conversion"#,
    r#"illegal_dialects = ["memref"], partial_conversion"#,
    r#"legal_dialects = ["llvm"], partial_conversion, preserve_handles"#,
];

fn scripts() -> Vec<Vec<Step>> {
    let mut steps: Vec<Step> = vec![
        (FUNCTIONS, "memref", None, PARTIAL),
        (SYMBOLS, ALL, Some(""), FULL),
        (r#""memref.alloc", "scf.for""#, "memref arith", Some(""), PARTIAL),
        (r#""builtin.module""#, ALL, Some(""), PARTIAL),
        (r#""no.such_op""#, ALL, Some(""), FULL),
    ];
    steps.extend(ALL.split(' ').map(|dialect| (FUNCTIONS, dialect, Some(""), PARTIAL)));
    steps.extend(OPTIONS.map(|options| (SYMBOLS, ALL, Some(options), PARTIAL)));
    steps.extend(TARGETS.map(|target| (FUNCTIONS, "arith memref", Some(""), target)));
    let in_turn = ["memref", "arith", "cf"].map(|dialect| (FUNCTIONS, dialect, Some(""), PARTIAL));
    steps.into_iter().map(|step| vec![step]).chain([in_turn.to_vec()]).collect()
}

fn script_text(steps: &[Step]) -> String {
    let (prefix, handle) = ("transform.apply_conversion_patterns", "!transform.any_op");
    let step = |(at, &(names, dialects, options, target)): (usize, &Step)| {
        let patterns = |dialect| match dialect {
            "func" => format!("{prefix}.func.func_to_llvm\n"),
            _ => format!("{prefix}.dialect_to_llvm \"{dialect}\"\n"),
        };
        let patterns: String = dialects.split(' ').map(patterns).collect();
        let converter = |options| {
            format!("with type_converter {{\n{prefix}.memref.memref_to_llvm_type_converter {{{options}}}\n}}")
        };
        format!(
            "%ops{at} = transform.structured.match ops{{[{names}]}} in %root : ({handle}) -> {handle}\n\
             {prefix} to %ops{at} {{\n{patterns}}} {} {{{target}}} : {handle}\n",
            options.map(converter).unwrap_or_default()
        )
    };
    format!(
        "{SCRIPT_MODULE} {{\ntransform.named_sequence @__transform_main(%root: {handle} {{transform.readonly}}) {{\n\
         {}transform.yield\n}}\n}}\n",
        steps.iter().enumerate().map(step).collect::<String>()
    )
}

const SCRIPT_MODULE: &str = "module attributes {transform.with_named_sequence}";

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (mut tally, scripts) = (Tally::default(), scripts());
    for path in files::mlir_files(&arguments.folder)? {
        let payload = files::read(&path)?;
        let outcomes: Vec<_> =
            scripts.par_iter().map(|steps| compare(&(payload.clone() + &script_text(steps)))).collect();
        for (steps, outcome) in scripts.iter().zip(outcomes) {
            tally.record_outcome(format!("{} {steps:?}", path.display()), outcome);
        }
    }
    Ok(tally)
}

fn compare(text: &str) -> Result<()> {
    let opt = |flags: &[&str]| -> Result<Command> {
        let mut command = Command::new(tools::mlir("mlir-opt")?);
        command.args(flags);
        Ok(command)
    };
    let stock = process::run(&mut opt(&["--transform-interpreter", "--reconcile-unrealized-casts"])?, text)?;
    let ours = process::run(Command::new(tools::mlir_lens()?).args(["transform", "-"]), text)?;
    ensure!(
        ours.code == stock.code,
        "we exit with {:?} and MLIR with {:?}\n{}{}",
        ours.code,
        stock.code,
        ours.stderr,
        stock.stderr
    );
    if ours.code != Some(0) {
        return Ok(());
    }
    let ours = process::output(&mut opt(&["--reconcile-unrealized-casts"])?, &ours.stdout)?;
    crate::options::agree(&facts(&ours)?, &facts(&stock.stdout)?)
}

/// The functions of a printed module and how many of each op are left in it. If none is, its allocations too.
fn facts(module: &str) -> Result<Vec<String>> {
    let payload = module.split(SCRIPT_MODULE).next().unwrap_or_default();
    let (mut facts, mut left) = (vec![], std::collections::BTreeMap::<&str, usize>::new());
    for line in payload.lines().map(str::trim) {
        let op = if line.starts_with('%') { line.split_once(" = ").map_or(line, |(_, op)| op) } else { line };
        let name = op.split([' ', '(']).next().unwrap_or_default();
        if name == "llvm.func" {
            facts.push(line.to_owned());
        } else if name.starts_with(char::is_alphabetic)
            && !["llvm.", "builtin.", "module"].iter().any(|it| name.starts_with(it))
        {
            *left.entry(name).or_default() += 1;
        }
    }
    if left.is_empty() {
        facts.extend(crate::options::facts(&llvm::translate(&format!("{payload}}}\n"))?)?);
    }
    facts.extend(left.iter().map(|(name, count)| format!("{count} of {name}")));
    facts.sort();
    Ok(facts)
}
