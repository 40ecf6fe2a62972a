//! The symbols of several MLIR modules in LLVM's one scope.

use mlir_lens_dialects::Llvm;
use mlir_lens_ir::{Attr, Builder, Op};
use mlir_lens_lower::{Item, LegalizationError, Problem, check_redeclarations};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convert::Lowered;
use crate::{RuntimeFunction, TARGET};

fn is_declaration(op: Op<'_>) -> bool {
    if op.is(Llvm::Func) { op.region(0).is_empty() } else { !op.has("value") }
}

/// Whether `op` defines what other modules cannot refer to.
fn is_local(op: Op<'_>) -> bool {
    let is_hidden = op.text("sym_visibility") == "private" || matches!(op.keyword("linkage"), "private" | "internal");
    is_hidden && !is_declaration(op)
}

/// A definition gets a suffix if its name is taken, and a declaration of what is already there goes. A name belongs to
/// its first public definition, or else to its declarations, or else to its first local definition.
pub(crate) fn merge_modules(items: &[Item<'_>], lowered: &mut [(usize, Lowered)]) -> Result<(), Vec<Problem>> {
    check_calls(items, lowered)?;
    let symbols = lowered.iter().flat_map(|(at, it)| it.body.ops().map(|op| (items[*at].scope, op)));
    let mut taken: FxHashSet<String> = symbols.clone().map(|(_, op)| op.text("sym_name").into()).collect();
    let (mut present, mut renamed) = (FxHashMap::default(), FxHashMap::default());
    let mut suffixes = 1..;
    let declared = symbols.clone().filter(|(_, op)| is_declaration(*op));
    let mut declared: FxHashSet<_> = declared.map(|(_, op)| op.attrs().text("sym_name")).collect();
    declared.extend(lowered.iter().flat_map(|(_, it)| &it.runtime).map(|function| function.name.as_str()));
    let mut definitions: Vec<_> = symbols.filter(|(_, op)| !is_declaration(*op)).collect();
    definitions.sort_by_key(|(_, op)| is_local(*op));
    for (scope, op) in definitions {
        let name = op.text("sym_name").to_owned();
        if (is_local(op) && declared.contains(name.as_str())) || *present.entry(name.clone()).or_insert(scope) != scope
        {
            let fresh = suffixes.by_ref().map(|suffix| format!("{name}.{suffix}")).find(|it| taken.insert(it.clone()));
            renamed.insert((scope, name), fresh.unwrap_or_default());
        }
    }
    for (at, Lowered { body, .. }) in lowered {
        let (scope, mut changes) = (items[*at].scope, vec![]);
        let repeats = |op: &Op<'_>| is_declaration(*op) && present.insert(op.text("sym_name").into(), scope).is_some();
        let repeated: Vec<_> = body.ops().filter(repeats).map(|op| op.id).collect();
        let mut editor = Builder::default();
        editor.body = std::mem::take(body);
        editor.retain(editor.body.root().id, |op| !repeated.contains(&op));
        *body = editor.body;
        body.ops().for_each(|outermost| {
            outermost.walk(&mut |op| {
                for key in ["sym_name", "callee", "global_name"].into_iter().filter(|key| op.has(key)) {
                    let Some(name) = renamed.get(&(scope, op.text(key).to_owned())) else { continue };
                    changes.push((
                        op.id,
                        key,
                        if key == "sym_name" { Attr::string(name) } else { Attr::Symbol(name.into()) },
                    ));
                }
            });
        });
        changes.into_iter().for_each(|(op, key, value)| body.set_attr(op, key, value));
    }
    Ok(())
}

/// A declared function becomes the first public definition of its name, or else the first declaration, so must have that type.
fn check_calls<'a>(items: &[Item<'_>], lowered: &'a [(usize, Lowered)]) -> Result<(), Vec<Problem>> {
    let symbols = lowered.iter().flat_map(|(at, it)| it.body.ops().map(|op| (*at, op)));
    let mut first = FxHashMap::default();
    let public = symbols.clone().filter(|(_, op)| !is_local(*op));
    for (_, op) in public.clone().filter(|(_, op)| !is_declaration(*op)).chain(public) {
        first.entry(op.attrs().text("sym_name")).or_insert(op);
    }
    let misfit = |(at, it): &(usize, Lowered)| {
        let differs = |call: &&RuntimeFunction| {
            first.get(call.name.as_str()).is_some_and(|op| *op.attrs().ty("function_type") != call.ty)
        };
        let cause =
            format!("it needs {}, which another module gives another type", it.runtime.iter().find(differs)?.name);
        Some((
            *at,
            LegalizationError::new(items[*at].op, TARGET, cause)
                .with_help("rename that symbol, or make it private")
                .into(),
        ))
    };
    let misfits: Vec<_> = lowered.iter().filter_map(misfit).collect();
    if !misfits.is_empty() {
        return Err(misfits);
    }
    let chosen = |op: Op<'a>| if op.is(Llvm::Func) && is_declaration(op) { first[op.text("sym_name")] } else { op };
    check_redeclarations(items, symbols, chosen, TARGET)
}
