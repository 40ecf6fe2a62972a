//! Has the callers of a function allocate the memrefs that it returns, which stock MLIR cannot return in C.
//!
//! ```text
//! func.func @f() -> memref<4xf32> {        ->    func.func @f(%out: memref<4xf32>) {
//!   %m = memref.alloc() : memref<4xf32>
//!   return %m : memref<4xf32>                      return
//! ```

use mlir_lens_dialects::{Func, MemRef};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::types::result_list;
use mlir_lens_ir::{Op, Span, Type, Value, comma_separated};
use mlir_lens_syntax::tokens;

use super::retype::{Affected, Patch, Signature, Signatures, after_brackets, is_return, offer_patches};
use super::{Cursor, Offer};

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let signature = Signature::at(cursor).filter(|it| it.ty.results.iter().any(moves))?;
    let function = signature.function;
    let has_attributes = function.has("res_attrs");
    if !function.is(Func::Func) || function.region(0).is_empty() || has_attributes || !cursor.is_meant_for_c() {
        return None;
    }
    let mut patches = vec![];
    for Affected { item, calls, .. } in Signatures::with_callers([signature]).by_item.into_values() {
        let mut patch = Patch::new(item);
        // Every name is settled before any op is written anew.
        let results: Vec<_> = calls.iter().map(|&call| name_results(&mut patch, call)).collect();
        if item.id == signature.home.id {
            take_buffers(&mut patch, signature)?;
        }
        calls.into_iter().zip(results).try_for_each(|(call, names)| pass_buffers(&mut patch, call, &names))?;
        patches.push(patch);
    }
    let title = format!("Return the memrefs of {} through out-parameters", symbol(signature.name));
    // A result may have been the same memory as an argument or a global, and is now a copy.
    Some(offer_patches(title, patches)?.changing_meaning())
}

/// Whether a caller knows enough to allocate a result of `ty`.
fn moves(ty: &Type) -> bool {
    ty.as_memref().is_some_and(|memref| memref.is_static() && memref.layout.is_none())
}

fn take_buffers<'a>(patch: &mut Patch<'a>, Signature { function, ty, .. }: Signature<'a>) -> Option<()> {
    let outs: Vec<_> = ty.results.iter().filter(|ty| moves(ty)).map(|ty| (patch.fresh_name("out"), ty)).collect();
    rewrite_header(patch, function, &outs)?;
    let blocks = function.region(0).blocks();
    let exits: Vec<_> = blocks.filter_map(|block| block.last_op()).filter(|&op| is_return(op)).collect();
    for &exit in &exits {
        let (moved, kept): (Vec<_>, Vec<_>) = exit.operands().partition(|value| moves(value.ty()));
        for (&value, (out, ty)) in moved.iter().zip(&outs) {
            let is_returned_once = exits.len() == 1 && moved.iter().filter(|other| other.id == value.id).count() == 1;
            match plain_allocation(value).filter(|alloc| is_returned_once && alloc.parent() == Some(function)) {
                Some(alloc) if function.region(0).blocks().len() == 1 => {
                    patch.rename(value, out.clone());
                    patch.remove(alloc);
                }
                _ => patch.insert_before(exit, &format!("memref.copy {}, {out} : {ty} to {ty}", patch.name_of(value))),
            }
        }
        let names = kept.iter().map(|&value| patch.name_of(value)).collect::<Vec<_>>().join(", ");
        let types = comma_separated(kept.iter().map(|value| value.ty()));
        patch.rewrite(exit, if kept.is_empty() { "return".into() } else { format!("return {names} : {types}") });
    }
    Some(())
}

fn plain_allocation(value: Value<'_>) -> Option<Op<'_>> {
    value.defining_op().filter(|op| op.is(MemRef::Alloc) && !op.has("alignment"))
}

fn rewrite_header(patch: &mut Patch<'_>, function: Op<'_>, outs: &[(String, &Type)]) -> Option<()> {
    let (text, ty) = (function.body.text(), function.attrs().ty("function_type").as_function()?);
    let name = tokens(text, function.name_span().end as usize).take(2).find(|it| text[it.range()].starts_with('@'))?;
    let close = after_brackets(text, name.end as usize, "(", ")")?;
    let arrow = tokens(text, close).next().filter(|token| &text[token.range()] == "->")?;
    let last_type = || {
        function.written_types().into_iter().map(|it| it.0).filter(|it| it.start >= arrow.end).min_by_key(|it| it.start)
    };
    let end = after_brackets(text, arrow.end as usize, "(", ")").or_else(|| Some(last_type()?.end as usize))?;
    let separator = if ty.inputs.is_empty() { "" } else { ", " };
    let parameters = outs.iter().map(|(name, ty)| format!("{name}: {ty}")).collect::<Vec<_>>().join(", ");
    let kept: Vec<_> = ty.results.iter().filter(|ty| !moves(ty)).cloned().collect();
    let results = if kept.is_empty() { String::new() } else { format!(" -> {}", result_list(&kept)) };
    patch.replace(Span::new(close - 1, end), format!("{separator}{parameters}){results}"));
    Some(())
}

/// A name of its own for each result of `call`, as `%r:2` cannot be defined by two ops.
fn name_results(patch: &mut Patch<'_>, call: Op<'_>) -> Vec<String> {
    let name = |result: Value<'_>| {
        if result.pack_index().is_none() && !result.span().is_empty() {
            return result.to_string();
        }
        let name = patch.fresh_name(if result.name().is_empty() { "result" } else { result.name() });
        patch.rename(result, name.clone());
        name
    };
    call.results().map(name).collect()
}

fn pass_buffers(patch: &mut Patch<'_>, call: Op<'_>, names: &[String]) -> Option<()> {
    if call.iter().any(|(name, _)| name != "callee") {
        return None;
    }
    let mut arguments: Vec<_> = call.operands().map(|it| (patch.name_of(it), it.ty().clone())).collect();
    let mut results = vec![];
    for (name, ty) in names.iter().zip(call.result_types()) {
        if moves(ty) {
            patch.insert_before(call, &format!("{name} = memref.alloc() : {ty}"));
        }
        if moves(ty) { &mut arguments } else { &mut results }.push((name.clone(), ty.clone()));
    }
    let (arguments, inputs): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let (results, outputs): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let defined = if results.is_empty() { String::new() } else { format!("{} = ", results.join(", ")) };
    let name_start = call.body.text()[..call.name_span().start as usize].trim_end_matches('"').len();
    let (callee, ty) = (symbol(call.attrs().text("callee")), Type::function(inputs, outputs));
    if name_start > call.span().start as usize {
        patch.replace(Span::new(call.span().start as usize, name_start), "");
    }
    patch.rewrite(call, format!("{defined}func.call {callee}({}) : {ty}", arguments.join(", ")));
    Some(())
}
