//! The outermost ops of a file, which are lowered one by one and then put together.

use mlir_lens_analysis::referenced_symbols;
use mlir_lens_dialects::Func;
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Diagnostic, Lookup, Op, Symbols, Type};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{LegalizationError, find_layout_spec};

/// What a lowering may ask about the module around an op.
pub trait ModuleContext: Symbols + Sync {
    /// The hex digits of a `dense_resource` blob as the file has them, without `0x`.
    fn resource(&self, key: &str) -> Option<&str>;
    /// The attribute `name` of the nearest module around that has one.
    fn module_attr(&self, name: &str) -> Option<Attr>;
    /// The `#dlti.dl_spec` of each module around that has one, innermost first.
    fn get_layout_specs(&self) -> Vec<Attr>;
    /// The op that defines the symbol `name`, with its body, unless that has errors.
    fn definition(&self, name: &str) -> Option<Op<'_>>;
}

/// The symbols that `op` sees, which may stand in an op of another dialect inside `module`.
pub struct SeenFrom<'a> {
    pub op: Op<'a>,
    pub module: &'a dyn ModuleContext,
}

impl Symbols for SeenFrom<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        self.op.resolve(name, self.module)
    }
}

impl ModuleContext for SeenFrom<'_> {
    fn resource(&self, key: &str) -> Option<&str> {
        self.module.resource(key)
    }

    fn definition(&self, name: &str) -> Option<Op<'_>> {
        self.module.definition(name)
    }

    fn module_attr(&self, name: &str) -> Option<Attr> {
        self.op.ancestors().find_map(|outer| outer.get(name).cloned()).or_else(|| self.module.module_attr(name))
    }

    fn get_layout_specs(&self) -> Vec<Attr> {
        let specs = self.op.ancestors().filter_map(|outer| find_layout_spec(outer.attrs()));
        specs.chain(self.module.get_layout_specs()).collect()
    }
}

/// An op that stands directly in a module.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub op: Op<'a>,
    /// Items share a symbol table when this is equal.
    pub scope: usize,
    /// How many modules end between this item and the next, the file's own included.
    pub modules_ended: usize,
    pub module_context: &'a dyn ModuleContext,
}

/// An error, with the position of the item whose text it points into.
pub type Problem = (usize, Diagnostic);

/// Which items `root` needs, itself included. The needs of an item count only if `follow` says so.
pub fn reachable(items: &[Item<'_>], root: usize, mut follow: impl FnMut(usize) -> bool) -> Vec<bool> {
    let in_scope = items.iter().enumerate().filter(|(_, item)| item.scope == items[root].scope);
    let defined: FxHashMap<&str, usize> =
        in_scope.filter_map(|(at, item)| Some((item.op.symbol_name()?, at))).collect();
    let mut needed = vec![false; items.len()];
    let mut pending = vec![root];
    while let Some(item) = pending.pop() {
        if !std::mem::replace(&mut needed[item], true) && follow(item) {
            pending.extend(referenced_symbols(items[item].op).into_iter().filter_map(|name| defined.get(name)));
        }
    }
    needed
}

pub fn all_or_problems<T>(results: Vec<(usize, Result<T, Vec<Diagnostic>>)>) -> Result<Vec<(usize, T)>, Vec<Problem>> {
    let (mut values, mut problems) = (vec![], vec![]);
    for (at, result) in results {
        match result {
            Ok(value) => values.push((at, value)),
            Err(diagnostics) => problems.extend(diagnostics.into_iter().map(|diagnostic| (at, diagnostic))),
        }
    }
    if problems.is_empty() { Ok(values) } else { Err(problems) }
}

/// Lowers all of `items`, or `only` one with what it needs and what `is_directive`. `lower` is told to only declare a
/// function that is called and `is_blocked`.
pub fn lower_items<T: Send>(
    items: &[Item<'_>],
    only: Option<usize>,
    is_directive: fn(Op<'_>) -> bool,
    is_blocked: impl Fn(&Item<'_>) -> bool,
    lower: impl Fn(&Item<'_>, bool) -> Result<T, Vec<Diagnostic>> + Sync,
) -> Result<Vec<(usize, T)>, Vec<Problem>> {
    let mut only_declared = FxHashSet::default();
    let needed = only.map(|root| {
        // A callee on tensors reports its errors, since the toolchain may lower it.
        let has_tensor = |op: Op<'_>| op.attrs().ty("function_type").parts().any(|ty| matches!(ty, Type::Tensor(_)));
        let is_declarable = |op: Op<'_>| op.is(Func::Func) && !has_tensor(op);
        let is_blocked = |at: usize| at != root && is_declarable(items[at].op) && is_blocked(&items[at]);
        (items[root].scope, reachable(items, root, |at| !(is_blocked(at) && only_declared.insert(at))))
    });
    let wanted = items.par_iter().enumerate().filter(|(at, item)| {
        needed.as_ref().is_none_or(|(scope, needed)| needed[*at] || (item.scope == *scope && is_directive(item.op)))
    });
    all_or_problems(wanted.map(|(at, item)| (at, lower(item, only_declared.contains(&at)))).collect())
}

/// For a target with one scope for all modules, where `chosen` gives the op that stands for one of the lowered `symbols`.
/// Rejects each that has another type than that op, if its module uses it.
pub fn check_redeclarations<'a>(
    items: &[Item<'_>],
    symbols: impl Iterator<Item = (usize, Op<'a>)> + Clone,
    chosen: impl Fn(Op<'a>) -> Op<'a>,
    target: &str,
) -> Result<(), Vec<Problem>> {
    let differs = |&(_, op): &(usize, Op<'a>)| {
        let chosen = chosen(op);
        ["function_type", "type"].iter().any(|key| op.get(key) != chosen.get(key))
    };
    let mut clashes: Vec<_> = symbols.clone().filter(differs).collect();
    if !clashes.is_empty() {
        let uses =
            |(at, _): (usize, _)| referenced_symbols(items[at].op).into_iter().map(move |it| (items[at].scope, it));
        let uses: FxHashSet<_> = symbols.flat_map(uses).collect();
        clashes.retain(|(at, op)| uses.contains(&(items[*at].scope, op.text("sym_name"))));
    }
    let problem = |&(at, op): &(usize, Op<'_>)| {
        let name = symbol(op.text("sym_name"));
        let error = LegalizationError::new(
            op,
            target,
            format_args!("another module gives {name} another type, and all share one scope"),
        );
        (at, error.with_help("rename one of them, or lower a function at a time with --function").into())
    };
    if clashes.is_empty() { Ok(()) } else { Err(clashes.iter().map(problem).collect()) }
}

/// Given `is_header`, a blank line goes after the lines that it picks and around whatever has several lines.
pub fn join(texts: Vec<String>, is_header: Option<fn(&str) -> bool>) -> String {
    let mut joined = String::with_capacity(texts.iter().map(|text| text.len() + 1).sum());
    let mut previous = None;
    for text in texts.iter().filter(|text| !text.is_empty()) {
        let kind = is_header.map(|is_header| (is_header(text), text.trim_end().contains('\n')));
        if kind.zip(previous).is_some_and(|(this, last): (_, (bool, bool))| this.1 || last.1 || this.0 != last.0) {
            joined.push('\n');
        }
        joined += text;
        previous = kind;
    }
    joined
}
