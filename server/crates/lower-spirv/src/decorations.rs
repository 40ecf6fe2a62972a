//! What a Vulkan driver may not assume of a kernel's buffers.

use mlir_lens_ir::{Attr, Name};

use crate::convert::Lowered;
use crate::ops::Spirv;

/// The unit attributes that stand for decorations, as the `spirv` dialect spells them.
pub(crate) const ALIASED: &str = "aliased";
pub(crate) const COHERENT: &str = "coherent";
pub(crate) const NO_CONTRACTION: &str = "no_contraction";

/// Decorates the variables of the memref arguments of `kernel`.
///
/// A driver may assume that buffers do not overlap unless they are `Aliased`, while memrefs may overlap. And a barrier
/// or an atomic, which `is_synchronized` tells of, makes only the writes to `Coherent` buffers visible.
pub(crate) fn decorate_buffers(kernel: &mut Lowered, is_synchronized: bool) {
    let may_overlap = |name: &Name| kernel.overlapping_buffers.contains(name);
    let has_aliased_write = kernel.overlapping_buffers.len() > 1 && kernel.written_buffers.iter().any(may_overlap);
    let variables = kernel.body.ops().filter(|op| op.is(Spirv::GlobalVariable) && op.has("binding"));
    let variables: Vec<_> = variables.map(|op| (op.id, Name::from(op.text("sym_name")))).collect();
    for (variable, name) in variables {
        let is_aliased = has_aliased_write && may_overlap(&name);
        let is_coherent = is_synchronized && (is_aliased || kernel.written_buffers.contains(&name));
        for (decoration, _) in [(ALIASED, is_aliased), (COHERENT, is_coherent)].into_iter().filter(|it| it.1) {
            kernel.body.set_attr(variable, decoration, Attr::Unit);
        }
    }
}
