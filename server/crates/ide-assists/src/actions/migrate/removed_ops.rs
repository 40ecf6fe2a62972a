//! Replaces ops that MLIR renamed or removed.
//!
//! ```text
//! %p = emitc.apply "&"(%v) : (!emitc.lvalue<i32>) -> !emitc.ptr<i32>    ->    %p = emitc.address_of %v : !emitc.lvalue<i32>
//! ```

use mlir_lens_dialects::EmitC;
use mlir_lens_ide_db::Item;
use mlir_lens_ir::definition::RemovedOp;
use mlir_lens_ir::{Op, Span, Type};
use mlir_lens_syntax::TokenKind;

use crate::actions::placement::margin;

pub(super) fn replace_removed_op(item: Item<'_>, op: Op<'_>, removed: &RemovedOp) -> Option<Vec<(Span, String)>> {
    if op.is(EmitC::Apply) {
        return replace_apply(item, op).map(|edit| vec![edit]);
    }
    if op.is_generic() || !removed.is_renamed {
        return None;
    }
    let mut edits = vec![(op.name_span(), removed.replacement.to_owned())];
    // MLIR 19 has only the result type here.
    if removed.name == "bufferization.to_memref" && !op.find_tokens(TokenKind::Word).any(|(_, word)| word == "to") {
        let (span, Type::MemRef(memref)) = op.annotations().pop()? else { return None };
        let tensor = mlir_lens_ir::Shaped { layout: None, space: None, ..(*memref).clone() };
        edits.push((Span { end: span.start, ..span }, format!("{} to ", Type::Tensor(tensor.into()))));
    }
    Some(edits)
}

fn replace_apply(item: Item<'_>, op: Op<'_>) -> Option<(Span, String)> {
    let (text, operand, result) = (op.body.text(), op.operand(0), op.result());
    let has_other_attrs = op.iter().any(|(name, _)| name != "applicableOperator");
    let end = if op.location().is_empty() {
        op.span().end as usize
    } else {
        text[..op.location().start as usize].trim_end().len()
    };
    match (operand.ty(), result.ty()) {
        _ if has_other_attrs => None,
        (ty @ Type::LValue(held), Type::Ptr(pointee)) if held == pointee => {
            Some((Span::new(op.name_span().start as usize, end), format!("emitc.address_of {operand} : {ty}")))
        }
        (ty @ Type::Ptr(pointee), loaded) if **pointee == *loaded => {
            let names = (1..).map(|count| format!("{}{}", "object_".repeat(count), result.name()));
            let name =
                names.into_iter().find(|name| !text.contains(&format!("%{name}")) && !item.is_module_value(name))?;
            let (lvalue, indentation) = (Type::lvalue(loaded.clone()), margin(text, op.span().start as usize));
            let assignment = &text[op.span().start as usize..op.name_span().start as usize];
            let replacement = format!(
                "%{name} = emitc.dereference {operand} : {ty}\n{indentation}{assignment}emitc.load %{name} : {lvalue}"
            );
            (!result.name().is_empty()).then(|| (Span::new(op.span().start as usize, end), replacement))
        }
        _ => None,
    }
}
