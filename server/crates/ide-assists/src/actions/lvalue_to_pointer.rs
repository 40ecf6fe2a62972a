//! Passes the lvalue arguments of a function by pointer, since C passes values and not places.
//!
//! ```text
//! emitc.func @f(%x: !emitc.lvalue<i32>) {    ->    emitc.func @f(%x_ptr: !emitc.ptr<i32>) {
//!                                                    %x = emitc.dereference %x_ptr : !emitc.ptr<i32>
//! ```

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Code, Op, Type, Value};

use super::fix_all::Fix;
use super::retype::{Affected, Patch, Place, Signature, Signatures, checked_edits, is_return, mentions, offer_patches};
use super::written_values::written_values;
use super::{Cursor, Offer};

pub(super) fn offer(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    let signature = with_lvalues(cursor)?;
    let title = format!("Pass the lvalue arguments of {} by pointer", symbol(signature.name));
    let offer = offer_patches(title, patches(Signatures::with_callers([signature]))?)?;
    Some(if is_ours(&signature) { offer } else { offer.changing_meaning() }.fixing(cursor.list_type_diagnostics()))
}

pub(super) fn offer_if_safe(cursor: Cursor<'_>) -> Option<Offer<'_>> {
    with_lvalues(cursor).filter(is_ours).and_then(|_| offer(cursor))
}

/// The safe fixes at all `cursors`, which share the edits to a caller. One at a time, each would rewrite it again.
pub(super) fn fix_together(cursors: &[Cursor<'_>]) -> Option<Fix> {
    let all = cursors.iter().filter_map(|&cursor| with_lvalues(cursor)).filter(is_ours);
    let signatures = Signatures::with_callers(all);
    Some(Fix { count: signatures.count, edits: checked_edits(patches(signatures)?)? })
}

fn with_lvalues(cursor: Cursor<'_>) -> Option<Signature<'_>> {
    Signature::at(cursor).filter(|it| !is_return(cursor.op) && it.ty.inputs.iter().any(|ty| pointer_for(ty).is_some()))
}

/// The definition of an external function is not ours to change. If the body disagrees with a type, the lvalue in the
/// signature may be a typo.
fn is_ours(signature: &Signature<'_>) -> bool {
    let Signature { home, function, .. } = *signature;
    !function.region(0).is_empty() && !home.errors_in(function).iter().any(|it| it.code == Code::TypeMismatch)
}

fn patches<'a>(signatures: Signatures<'a>) -> Option<Vec<Patch<'a>>> {
    let patch = |Affected { item, functions, calls }: Affected<'a>| {
        let mut patch = Patch::new(item);
        functions.into_iter().try_for_each(|function| take_pointers(&mut patch, function))?;
        calls.into_iter().try_for_each(|call| pass_addresses(&mut patch, call))?;
        Some(patch)
    };
    signatures.by_item.into_values().map(patch).collect()
}

fn pointer_for(ty: &Type) -> Option<Type> {
    if let Type::LValue(held) = ty { Some(Type::Ptr(held.clone())) } else { None }
}

fn respell<'a>(patch: &mut Patch<'a>, op: Op<'a>, chosen: &dyn Fn(Place<'a>) -> bool) -> Option<()> {
    for (span, ty) in mentions(patch.item, op, chosen)? {
        patch.replace(span, pointer_for(&ty)?.to_string());
    }
    Some(())
}

fn take_pointers<'a>(patch: &mut Patch<'a>, Signature { function, ty, .. }: Signature<'a>) -> Option<()> {
    let body = function.region(0);
    let lvalues: Vec<_> = body.arguments().filter_map(|it| Some((it, pointer_for(it.ty())?))).collect();
    respell(patch, function, &|place| match place {
        Place::Input(_, at) => pointer_for(&ty.inputs[at]).is_some(),
        Place::Value(_, id) => lvalues.iter().any(|(argument, _)| argument.id == id),
        Place::Output(..) => false,
    })?;
    for (argument, pointer) in lvalues {
        let name = patch.fresh_name(&format!("{}_ptr", argument.name()));
        patch.replace(argument.span(), &name);
        patch.insert_before(body.entry()?.ops().next()?, &format!("{argument} = emitc.dereference {name} : {pointer}"));
    }
    Some(())
}

fn pass_addresses<'a>(patch: &mut Patch<'a>, call: Op<'a>) -> Option<()> {
    let is_lvalue = |value: &Value<'_>| pointer_for(value.ty()).is_some();
    let is_passed = |id| call.operands().filter(is_lvalue).any(|it| it.id == id);
    respell(patch, call, &|place| matches!(place, Place::Value(_, id) if is_passed(id)))?;
    let written = written_values(call.body.text(), call.name_span().start as usize);
    for (operand, written) in call.operands().zip(written).filter(|(operand, _)| is_lvalue(operand)) {
        let name = patch.fresh_name(&format!("{}_ptr", operand.name()));
        patch.insert_before(call, &format!("{name} = emitc.address_of {operand} : {}", operand.ty()));
        patch.replace(written.span, name);
    }
    Some(())
}
