//! Each option of the LLVM target gives the declarations, alignments and sizes that stock MLIR gives.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::support::tally::Tally;
use crate::support::{files, llvm, routes};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of functions, with no module around them
    #[arg(default_value = "tests/fixtures/options")]
    folder: PathBuf,
}

/// Our flags, and the attributes of the module.
const CASES: [(&str, &str); 17] = [
    ("", ""),
    ("--aligned-alloc", ""),
    ("--generic-functions", ""),
    ("--generic-functions --aligned-alloc", ""),
    ("--index-bitwidth=32", ""),
    ("--index-bitwidth=32 --aligned-alloc", ""),
    ("--bare-ptr", ""),
    ("--data-layout=e-p:32:32-i64:32", ""),
    ("--data-layout=e-p:32:32-i64:32 --index-bitwidth=32", ""),
    ("--data-layout=e-i64:32-f80:32 --aligned-alloc", ""),
    ("--data-layout=E-i16:32-f32:64", ""),
    ("", r#"llvm.data_layout = "e-p:32:32-i64:64""#),
    ("", "dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 32>>"),
    ("--aligned-alloc", "dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>"),
    ("--index-bitwidth=64", "dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>"),
    (
        "",
        r#"dlti.dl_spec = #dlti.dl_spec<!llvm.ptr = dense<32> : vector<4xi64>, i64 = dense<[32, 64]> : vector<2xi64>>"#,
    ),
    ("", FULL_SPEC),
];
const FULL_SPEC: &str = r#"dlti.dl_spec = #dlti.dl_spec<
    #dlti.dl_entry<f80, dense<32> : vector<2xi64>>, !llvm.ptr<1> = dense<[32, 32, 64]> : vector<3xi64>,
    "dlti.endianness" = "big", "dlti.mangling_mode" = "e", "dlti.stack_alignment" = 128 : i64,
    "dlti.legal_int_widths" = array<i32: 8, 32>,
    "dlti.function_pointer_alignment" = #dlti.function_pointer_alignment<32, function_dependent = true>>"#;

/// A valid and an invalid form of each rule.
const DATA_LAYOUTS: &str = "e E e1 e- e--E z s0 m:e m:a m:z m: me S0 S128 S24 S P1 A5 G16777215 G16777216 A Fi8 Fn32 Fi0 \
    Fx8 F n8:16:32 n0 n8: ni:1:2 ni:0 ni i64:64 i64:3 i64:0 i64 i0:8 i8:8 i8:16 i32:32:64 i32:64:32 i32:32:32:32 i+32:32 \
    f80:128 f80:65536 v128:128 v128:96 a:0:64 a0:8 a1:8 a:64:8 a p:32:32 p:32 p:0:8 p1:32:32:64:16 p:32:32:32:64 \
    p:32:64:32 p:32:32:32:32:32 pu1:32:32 pe2:32:32 pu:32:32 pz1:32:32 p1(g):32:32 p1():32:32 p1(P):32:32 \
    p1(g):32:32-p2(g):32:32 p1(g):32:32-p1(g):64:64";

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let mut tally = Tally::default();
    for path in files::mlir_files(&arguments.folder)? {
        let functions = files::read(&path)?;
        let check = |(flags, attrs): &(&str, &str)| {
            let flags: Vec<_> = flags.split_whitespace().collect();
            compare(&format!("module attributes {{{attrs}}} {{\n{functions}}}\n"), &flags)
        };
        for ((flags, attrs), outcome) in CASES.iter().zip(CASES.par_iter().map(check).collect::<Vec<_>>()) {
            tally.record_outcome(format!("{} {flags} {attrs}", path.display()), outcome);
        }
    }
    let verdicts: Vec<_> =
        DATA_LAYOUTS.par_split_whitespace().map(|layout| (layout, compare_verdicts(layout))).collect();
    verdicts.into_iter().for_each(|(layout, outcome)| tally.record_outcome(format!("--data-layout {layout}"), outcome));
    Ok(tally)
}

/// Fails unless we accept `layout` exactly when `opt` does.
fn compare_verdicts(layout: &str) -> Result<()> {
    let is_valid = llvm::opt(&[], &format!("target datalayout = \"{layout}\"")).is_ok();
    let is_accepted = routes::lower("func.func private @f()", &["llvm", &format!("--data-layout={layout}")]).is_ok();
    ensure!(is_accepted == is_valid, "accepted by us: {is_accepted}, by opt: {is_valid}");
    Ok(())
}

/// The passes of `mlir-opt` that stand for our `flags`.
fn stock_passes(module: &str, flags: &[&str]) -> Vec<String> {
    let value = |flag| flags.iter().find_map(|it| it.strip_prefix(flag));
    let is_set = |flag| flags.contains(&flag);
    let index = format!("index-bitwidth={}", value("--index-bitwidth=").unwrap_or("0"));
    let (aligned, generic) = (is_set("--aligned-alloc"), is_set("--generic-functions"));
    // The pass for `arith` alone does not read the module's width.
    let stated =
        value("--index-bitwidth=").is_none() && ["<index, 32", "<index = 32"].iter().any(|it| module.contains(it));
    let conversions = [
        format!("--finalize-memref-to-llvm={index} use-aligned-alloc={aligned} use-generic-functions={generic}"),
        format!("--convert-arith-to-llvm={}", if stated { "index-bitwidth=32" } else { &index }),
        format!("--convert-func-to-llvm={index} use-bare-ptr-memref-call-conv={}", is_set("--bare-ptr")),
    ];
    let layout = value("--data-layout=").map(|layout| format!("--set-llvm-module-datalayout=data-layout={layout}"));
    layout.into_iter().chain(conversions).collect()
}

fn compare(module: &str, flags: &[&str]) -> Result<()> {
    let passes = stock_passes(module, flags);
    let stock = routes::lower_with_stock(module, &passes.iter().map(String::as_str).collect::<Vec<_>>())?;
    let stock = facts(&llvm::translate(&stock)?)?;
    let ours = facts(&routes::lower(module, &[&["llvm"], flags].concat())?)?;
    ensure!(stock.iter().any(|fact| fact.contains("call ")), "there is no call to compare");
    agree(&ours, &stock)
}

/// Fails with the facts that only one side has.
pub fn agree(ours: &[String], stock: &[String]) -> Result<()> {
    let only_in = |one: &[String], other: &[String]| -> Vec<_> {
        one.iter().filter(|fact| !other.contains(fact)).cloned().collect()
    };
    ensure!(ours == stock, "{:#?} should be {:#?}", only_in(ours, stock), only_in(stock, ours));
    Ok(())
}

/// The layout, symbols, calls and allocas of `ir`, once its sizes are folded and its values have lost their names.
pub fn facts(ir: &str) -> Result<Vec<String>> {
    let (mut facts, mut function) = (vec![], String::new());
    for line in llvm::opt(&["-passes=instsimplify"], ir)?.lines().filter(|line| !line.contains("@llvm.")) {
        let unnamed = |word: &str| if word.starts_with('%') { "%" } else { word }.to_owned();
        let fact = line.split([' ', ',', '(', ')']).filter(|it| !it.is_empty()).map(unnamed).collect::<Vec<_>>();
        if line.starts_with("define") {
            function = fact.iter().find(|word| word.starts_with('@')).cloned().unwrap_or_default();
        }
        if ["define", "declare", "@", "target datalayout"].iter().any(|start| line.starts_with(start)) {
            facts.push(fact.join(" "));
        } else if line.contains(" call ") || line.contains(" alloca ") {
            facts.push(format!("{function}: {}", fact.join(" ")));
        }
    }
    facts.sort();
    Ok(facts)
}
