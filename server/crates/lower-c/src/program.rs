//! All outermost ops as one file that compiles: its includes, its prototypes, and one name for each symbol.

use std::collections::BTreeSet;
use std::sync::Arc;

use mlir_lens_dialects::{EmitC, MemRef};
use mlir_lens_export_c::identifiers::is_identifier_char;
use mlir_lens_export_c::{Context, Requirement, Style, UserText, header_of, is_external, is_users_header, to_c};
use mlir_lens_ir::{Attr, Body, Builder, Lookup, Op, Release, Symbols, Trait};
use mlir_lens_lower::{Code, Item, Problem, all_or_problems, check_redeclarations, join, lower_items};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convert::{Lowered, declaration_of, lower_symbol};
use crate::float_usage::FloatUsage;
use crate::prelude::{BASIC_HEADERS, Prelude};
use crate::preview::{check_legality, export, is_exported_as_is, print_emitc};
use crate::symbol_names::SymbolNames;
use crate::{Options, TARGET, find_punned_types};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    C,
    EmitC(Release),
}

/// The verified `items` as one file. With `only`, just that item and what it needs; a function that it calls and
/// that has no C is then only declared.
pub fn program(
    items: &[Item<'_>],
    only: Option<usize>,
    output: Output,
    options: &Options,
) -> Result<String, Vec<Problem>> {
    let no_context = Context::default();
    if options.style == Style::Upstream
        && output == Output::C
        && only.is_none()
        && items.iter().all(|item| is_exported_as_is(item.op, options))
    {
        let pieces = items
            .par_iter()
            .enumerate()
            .map(|(at, item)| (at, to_c(item.op, &options.to_export_options(), &no_context, item.module_context)));
        // `mlir-translate` ends each module with an empty line.
        let ended = |(at, code): (usize, Code)| code.text + &"\n".repeat(items[at].modules_ended);
        return Ok(all_or_problems(pieces.collect())?.into_iter().map(ended).collect());
    }
    let is_directive = |op: Op<'_>| matches!(op.kind(), Some(EmitC::Include | EmitC::Verbatim));
    let is_blocked = |item: &Item<'_>| !check_legality(item.op, item.module_context, options).is_empty();
    let mut punned_types: Vec<_> = items.par_iter().flat_map_iter(|item| find_punned_types(item.op)).collect();
    let mut seen_types = FxHashSet::default();
    punned_types.retain(|ty| seen_types.insert(ty.clone()));
    let mut lowered = lower_items(items, only, is_directive, is_blocked, |item, only_declared| match only_declared {
        true => declaration_of(item.op, item.module_context, options),
        false => lower_symbol(item.op, item.module_context, options, &punned_types),
    })?;
    lowered.iter_mut().filter(|(at, _)| Some(*at) == only).for_each(|(_, root)| root.make_visible());
    // C wants a global declared before its use, and one from a memref depends on nothing.
    // One of a listed type waits for the directives above it, which may define that type.
    let directives: Vec<_> = (0..items.len()).filter(|&at| is_directive(items[at].op)).collect();
    lowered.sort_by_cached_key(|&(at, _)| match items[at].op {
        op if !op.is(MemRef::Global) => (Some(at), false),
        op if !options.types.applies_to(op) => (None, false),
        _ => (directives[..directives.partition_point(|&directive| directive < at)].last().copied(), true),
    });
    let mut user_text = UserText::default();
    lowered.iter().filter(|(_, it)| it.has_written_emitc).for_each(|(at, _)| user_text.add(items[*at].op));
    rename(items, &mut lowered, &user_text);
    let user_text = Arc::new(user_text);
    lowered.iter_mut().for_each(|(_, it)| it.context.user_text = user_text.clone());
    // Several modules may declare one external. Its definition stands for all, or else the first declaration.
    let declared = lowered.iter().rev().filter_map(|(_, it)| it.symbol());
    let declared = declared.clone().chain(declared.filter(|op| !is_declaration(*op)));
    let symbols = SymbolTable(declared.map(|op| (op.attrs().text("sym_name"), op)).collect());
    let all = lowered.iter().filter_map(|(at, it)| Some((*at, it.symbol()?)));
    check_redeclarations(items, all, |op| symbols.0[op.text("sym_name")], TARGET)?;
    let pieces = arrange(items, &lowered, headers(&lowered, &symbols), &symbols);
    let texts = pieces.par_iter().map(|(at, piece)| {
        let (body, context) = match piece {
            Piece::Item(body, context) => (*body, *context),
            Piece::Added(body) => (&**body, &no_context),
        };
        let text = match output {
            Output::C => export(body, options, context, &symbols).map(|code| code.text),
            Output::EmitC(release) => print_emitc(body, options, release).map(|code| code.text),
        };
        (*at, text)
    });
    let texts = all_or_problems(texts.collect())?;
    let is_include = |text: &str| text.starts_with("#include") || text.starts_with("emitc.include");
    Ok(join(
        texts.into_iter().map(|(_, text)| text).collect(),
        (options.style == Style::Readable).then_some(is_include),
    ))
}

/// Gives symbols their C names.
fn rename(items: &[Item<'_>], lowered: &mut [(usize, Lowered)], user_text: &UserText) {
    let own_names: FxHashSet<_> = lowered.iter().filter_map(|(at, _)| items[*at].op.symbol_name()).collect();
    lowered.iter_mut().for_each(|(_, it)| it.rename_helpers(|name| own_names.contains(name)));
    let defined = lowered
        .iter()
        .flat_map(|(_, it)| &it.prelude)
        .filter_map(|need| if let Prelude::Definition { name, .. } = need { Some(name.clone()) } else { None });
    let symbols =
        lowered.iter().filter_map(|(at, it)| Some((items[*at].scope, items[*at].op.symbol_name()?, it.symbol()?)));
    let names = SymbolNames::new(&symbols.collect::<Vec<_>>(), defined, user_text);
    lowered.par_iter_mut().for_each(|(at, it)| it.rename(|name| names.get(items[*at].scope, name).map(String::from)));
}

/// The includes and the requirements that the file starts with.
fn headers(lowered: &[(usize, Lowered)], symbols: &SymbolTable<'_>) -> Vec<Prelude> {
    let needs = lowered.iter().flat_map(|(_, it)| &it.prelude).chain(&BASIC_HEADERS);
    let mut headers: BTreeSet<_> = needs.filter(|need| !matches!(need, Prelude::Definition { .. })).cloned().collect();
    let floats = lowered.iter().fold(FloatUsage::default(), |usage, (_, it)| usage.merge(it.floats));
    headers.extend(floats.get_requirements().flat_map(Prelude::for_requirement));
    if headers.contains(&Prelude::Requirement(Requirement::MinIndexBits(64))) {
        headers.remove(&Prelude::Requirement(Requirement::MinIndexBits(32)));
    }
    headers.extend(forgotten_headers(lowered, symbols).into_iter().map(Prelude::Include));
    headers.into_iter().collect()
}

/// The headers for opaque calls of standard functions, unless the file may declare those in a way of its own.
fn forgotten_headers(lowered: &[(usize, Lowered)], symbols: &SymbolTable<'_>) -> Vec<&'static str> {
    let (mut callees, mut includes_own, mut texts) = (FxHashSet::default(), false, vec![]);
    for outermost in lowered.iter().flat_map(|(_, it)| it.body.ops()) {
        outermost.walk(&mut |op| match op.kind() {
            Some(EmitC::CallOpaque) => _ = callees.insert(op.attrs().text("callee")),
            Some(EmitC::Include) => {
                includes_own |= is_users_header(op);
                texts.push(op.attrs().text("include"));
            }
            Some(EmitC::Verbatim) if op == outermost => texts.push(op.attrs().text("value")),
            _ => {}
        });
    }
    let words: FxHashSet<_> =
        texts.iter().flat_map(|text| text.split(|c| !is_identifier_char(c) && c != '.')).collect();
    // A definition of `time` would clash with <time.h>.
    let defined = symbols.0.iter().filter(|(_, op)| !is_declaration(**op));
    let clashing: FxHashSet<_> = defined.filter_map(|(name, _)| header_of(name)).collect();
    let header = |callee: &str| {
        let is_own = words.contains(callee) || symbols.0.contains_key(callee);
        header_of(callee).filter(|header| !(is_own || words.contains(header) || clashing.contains(header)))
    };
    if includes_own { vec![] } else { callees.into_iter().filter_map(header).collect() }
}

fn is_declaration(op: Op<'_>) -> bool {
    matches!(op.as_symbol(), Lookup::Found(symbol) if is_external(&symbol))
}

struct SymbolTable<'a>(FxHashMap<&'a str, Op<'a>>);

impl Symbols for SymbolTable<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        self.0.get(name).map_or(Lookup::Missing, |op| op.as_symbol())
    }
}

enum Piece<'a> {
    Item(&'a Body, &'a Context),
    /// An include, a helper or a prototype.
    Added(Box<Body>),
}

/// Puts each definition and prototype just before the first item that needs it. Each piece comes with its item.
fn arrange<'a>(
    items: &[Item<'_>],
    lowered: &'a [(usize, Lowered)],
    headers: Vec<Prelude>,
    symbols: &SymbolTable<'a>,
) -> Vec<(usize, Piece<'a>)> {
    let mut pieces: Vec<(usize, Piece<'a>)> =
        headers.iter().map(|header| (0, Piece::Added(header.to_ir().into()))).collect();
    let mut stated: FxHashSet<&Prelude> = FxHashSet::default();
    let mut verbatim: FxHashSet<&str> = FxHashSet::default();
    let mut declared: FxHashSet<&str> = FxHashSet::default();
    for (at, item) in lowered {
        let source = items[*at].op;
        let is_repeat = |need: &Prelude| need.is_stated_by(source);
        if !source.has_trait(Trait::Symbol) && (headers.iter().any(is_repeat) || stated.iter().copied().any(is_repeat))
        {
            continue;
        }
        for need in &item.prelude {
            if matches!(need, Prelude::Definition { text, .. } if !verbatim.contains(text.as_str()))
                && stated.insert(need)
            {
                pieces.push((*at, Piece::Added(need.to_ir().into())));
            }
        }
        if let Some(name) = item.symbol().map(|op| op.attrs().text("sym_name")) {
            let chosen = symbols.0[name];
            // A global has no prototype, so it stands where it is first declared.
            if chosen.is(EmitC::Global) && declared.insert(name) {
                pieces.push((*at, Piece::Item(chosen.body, &item.context)));
            }
            if chosen.is(EmitC::Global) || !std::ptr::eq(chosen.body, &item.body) {
                continue;
            }
        }
        for op in item.body.ops() {
            let name = op.attrs().text("sym_name");
            verbatim.extend(op.is(EmitC::Verbatim).then(|| op.attrs().text("value")));
            declared.insert(name);
        }
        for callee in item.callees().filter(|callee| symbols.0.get(callee).is_some_and(|op| op.is(EmitC::Func))) {
            if declared.insert(callee) {
                let mut builder = Builder::default();
                builder.op(EmitC::DeclareFunc).attr("sym_name", Attr::Symbol(callee.into())).build();
                pieces.push((*at, Piece::Added(builder.body.into())));
            }
        }
        pieces.push((*at, Piece::Item(&item.body, &item.context)));
    }
    pieces
}
