//! From outermost ops to text: one op for the editor, or all of them as a module.

use std::collections::BTreeSet;

use mlir_lens_ir::attr::quoted;
use mlir_lens_ir::print::{self, print};
use mlir_lens_ir::{Body, Diagnostic, Op, Release, comma_separated};
use mlir_lens_lower::{Code, Item, ModuleContext, Problem, all_or_problems, join, lower_items};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convert::lower_symbol;
use crate::export::{Exported, check, export, string_text, type_text};
use crate::merge::merge_modules;
use crate::result_structs::ResultStructs;
use crate::{Options, RuntimeFunction, TargetInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Ir,
    Dialect(Release),
}

/// Why the verified outermost `op` cannot become LLVM IR.
pub fn check_legality(op: Op<'_>, module_context: &dyn ModuleContext, options: &Options) -> Vec<Diagnostic> {
    match lower_symbol(op, module_context, options, false) {
        // What the conversion makes can always be exported.
        Ok(lowered) if lowered.has_copies => check(&lowered.body).err().unwrap_or_default(),
        outcome => outcome.err().unwrap_or_default(),
    }
}

/// The functions of the C library that the verified outermost `op` calls once it is lowered.
pub fn runtime_calls(op: Op<'_>, module_context: &dyn ModuleContext, options: &Options) -> Vec<RuntimeFunction> {
    lower_symbol(op, module_context, options, false).map(|lowered| lowered.runtime).unwrap_or_default()
}

/// The LLVM IR of the verified outermost `op` alone, without the declarations that it needs.
pub fn preview(op: Op<'_>, module_context: &dyn ModuleContext, options: &Options) -> Result<Code, Vec<Diagnostic>> {
    Ok(export(&lower_symbol(op, module_context, options, false)?.body)?.code)
}

/// The same in the `llvm` dialect.
pub fn dialect_preview(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    options: &Options,
    release: Release,
) -> Result<Code, Vec<Diagnostic>> {
    let lowered = lower_symbol(op, module_context, options, false)?;
    if lowered.has_copies {
        check(&lowered.body)?;
    }
    Ok(Code::printed(&lowered.body, release))
}

/// The verified `items` as one module. With `only`, just that item and what it needs; a function that it calls and
/// that has no LLVM IR is then only declared.
pub fn program(
    items: &[Item<'_>],
    only: Option<usize>,
    output: Output,
    options: &Options,
) -> Result<String, Vec<Problem>> {
    let is_blocked = |item: &Item<'_>| !check_legality(item.op, item.module_context, options).is_empty();
    let lower = |item: &Item<'_>, only_declared| lower_symbol(item.op, item.module_context, options, only_declared);
    let mut lowered = lower_items(items, only, |_| false, is_blocked, lower)?;
    if lowered.iter().any(|(at, _)| items[*at].scope != items[lowered[0].0].scope) {
        merge_modules(items, &mut lowered)?;
    }
    let mut declared: FxHashSet<_> =
        lowered.iter().flat_map(|(_, it)| it.body.ops()).filter_map(Op::symbol_name).collect();
    let runtime = lowered.iter().flat_map(|(_, it)| &it.runtime).filter(|function| declared.insert(&function.name));
    let runtime: Vec<_> = runtime.map(|function| function.to_ir()).collect();
    let own = lowered.iter().map(|(at, it)| (*at, &it.body, it.has_copies));
    let bodies: Vec<_> = runtime.iter().map(|body| (0, body, false)).chain(own).collect();
    let target_info = items.get(only.unwrap_or(0)).map(|item| TargetInfo::new(options, item.module_context));
    let facts = target_info.map_or([None, None], |target_info| [target_info.data_layout, target_info.triple]);
    let structs: ResultStructs = lowered.iter().flat_map(|(_, it)| it.result_structs.clone()).collect();
    match output {
        Output::Ir => ir_module(&bodies, facts, &structs),
        Output::Dialect(release) => {
            let aliases: String = structs.iter().map(|(name, ty)| format!("!{name} = {ty}\n")).collect();
            dialect_module(&bodies, facts, release).map(|text| if aliases.is_empty() { text } else { aliases + &text })
        }
    }
}

/// A body, with the item that it is for and whether it has ops that the user wrote in the dialect.
type Piece<'a> = (usize, &'a Body, bool);

/// The data layout and the triple.
type Facts = [Option<String>; 2];

fn ir_module(pieces: &[Piece<'_>], facts: Facts, structs: &ResultStructs) -> Result<String, Vec<Problem>> {
    let exported = all_or_problems(pieces.par_iter().map(|&(at, body, _)| (at, export(body))).collect())?;
    let facts = ["datalayout", "triple"].into_iter().zip(facts);
    let header = facts.filter_map(|(key, value)| Some(format!("target {key} = {}\n", string_text(value?.bytes()))));
    let (mut texts, mut intrinsics) = (header.collect::<Vec<_>>(), BTreeSet::new());
    texts.extend(structs.iter().filter_map(|(name, ty)| Some(format!("%{name} = type {}\n", type_text(ty)?))));
    for (_, Exported { code, intrinsics: used }) in exported {
        texts.push(code.text);
        intrinsics.extend(used);
    }
    // LLVM takes one declaration of a name, and finds an intrinsic's overload by itself if there is none.
    let name_in = |line: &str| line.split(['@', '(']).find(|it| it.starts_with("llvm.")).unwrap_or_default().to_owned();
    let own = pieces.iter().flat_map(|(_, body, _)| body.ops()).filter_map(Op::symbol_name);
    let mut declarations = FxHashMap::<String, usize>::default();
    for name in
        own.filter(|name| name.starts_with("llvm.")).map(String::from).chain(intrinsics.iter().map(|it| name_in(it)))
    {
        *declarations.entry(name).or_default() += 1;
    }
    texts.extend(intrinsics.into_iter().filter(|line| declarations[&name_in(line)] == 1));
    Ok(join(texts, Some(|text| text.starts_with("target "))))
}

fn dialect_module(pieces: &[Piece<'_>], facts: Facts, release: Release) -> Result<String, Vec<Problem>> {
    let facts = ["llvm.data_layout", "llvm.target_triple"].into_iter().zip(facts);
    let facts: Vec<_> = facts.filter_map(|(key, value)| Some(format!("{key} = {}", quoted(&value?)))).collect();
    let margin = if facts.is_empty() { "" } else { "  " };
    let printed = |&(at, body, has_copies): &Piece<'_>| {
        let checked = if has_copies { check(body) } else { Ok(()) };
        let text = || print(body, body.ops(), print::Options { margin, release, ..Default::default() });
        (at, checked.map(|()| if body.ops().len() == 0 { String::new() } else { format!("{margin}{}\n", text()) }))
    };
    let texts = all_or_problems(pieces.par_iter().map(printed).collect())?;
    let text = join(texts.into_iter().map(|(_, text)| text).collect(), Some(|_| false));
    Ok(if facts.is_empty() {
        text
    } else {
        format!("module attributes {{{}}} {{\n{text}}}\n", comma_separated(&facts))
    })
}
