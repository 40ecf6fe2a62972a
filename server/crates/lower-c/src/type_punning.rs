//! The element types that `memref.view` lets share memory. C's aliasing rules allow only `memcpy` on such memory.

use mlir_lens_dialects::{Affine, EmitC, MemRef};
use mlir_lens_ir::{Op, Type};
use rustc_hash::FxHashSet;

/// Whether the MLIR `text` may have a `memref.view`, or the EmitC of one.
pub fn may_have_view(text: &str) -> bool {
    text.contains("memref.view") || text.contains("\"void\"")
}

/// The element types of the views in `root` that leave its sight, by a call, a branch, a yield or a return.
/// Any function may then receive a memref of such a type that overlaps one of another type.
pub fn find_punned_types(root: Op<'_>) -> Vec<Type> {
    let (mut views, mut punned) = (FxHashSet::default(), vec![]);
    let mut visit = |op: Op<'_>| {
        let is_view = op.is(MemRef::View) && *op.result().ty().element() != Type::I8;
        let used = op.operands().filter(|operand| views.contains(&operand.id)).collect::<Vec<_>>();
        let is_tracked = op.kind::<MemRef>().is_some_and(|kind| kind != MemRef::AllocaScopeReturn)
            || matches!(op.kind(), Some(Affine::Load | Affine::Store));
        if is_view || is_tracked && !used.is_empty() {
            views.extend(op.results().filter(|result| result.ty().as_memref().is_some()).map(|result| result.id));
        }
        // A view in a later block may be visited after its use, and lives in a variable.
        let is_in_graph = is_view && op.block().region().is_some_and(|region| region.blocks().len() > 1);
        let escaping = used.iter().filter(|_| !is_tracked).copied().chain(is_in_graph.then(|| op.result()));
        for element in escaping.map(|view| view.ty().element()).chain(get_lowered_view_type(op)) {
            if !punned.contains(element) {
                punned.push(element.clone());
            }
        }
    };
    if may_have_view(root.body.text()) {
        root.walk(&mut visit);
    }
    punned
}

/// The element type of a view that is EmitC already: a cast from a pointer to bytes, through `void*`.
fn get_lowered_view_type(op: Op<'_>) -> Option<&Type> {
    let inner = Some(op).filter(|op| op.is(EmitC::Cast))?.operand(0).defining_op().filter(|it| it.is(EmitC::Cast))?;
    let Type::Ptr(element) = op.result().ty() else { return None };
    (*inner.operand(0).ty() == Type::ptr(Type::I8) && **element != Type::I8).then_some(element)
}
