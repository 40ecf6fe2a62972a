//! Converts tensor constants. A large splat is filled at run time, because a global would list every element.

use mlir_lens_dialects::Arith;
use mlir_lens_dialects_tensor::{Linalg, StructuredOp};
use mlir_lens_ir::{Attr, Op, Value};

use super::ownership::Binding;
use super::{Bufferizer, Result, convert_type, get_shape};

const MAX_GLOBAL_SPLAT_ELEMENTS: i64 = 4096;

impl<'a> Bufferizer<'a> {
    pub fn convert_constant(&mut self, op: Op<'a>) -> Result {
        let tensor = op.result();
        // Each such user fills its own buffer, so that a model's weights are not all live at once.
        let fills_own_buffer = |&user: &Op<'_>| user.block() == op.block() && StructuredOp::of(user).is_some();
        if get_large_splat(tensor).is_some() && self.users.get_users(tensor).iter().all(fills_own_buffer) {
            return Ok(());
        }
        let binding = match self.fill_large_splat(tensor) {
            Some(binding) => binding,
            None => Binding::borrow(self.builder.like(op).value(convert_type(tensor.ty()))),
        };
        self.bind(tensor, binding);
        Ok(())
    }

    /// A new buffer with the elements of `tensor`, if that is a large splat constant.
    pub fn fill_large_splat(&mut self, tensor: Value<'a>) -> Option<Binding> {
        let element = get_large_splat(tensor)?;
        let scalar = self.builder.op(Arith::Constant).attr("value", element).value(tensor.ty().element().clone());
        let memref = self.emit_alloc(convert_type(tensor.ty()), vec![]);
        self.builder.suggest_name(memref, tensor.name());
        self.builder.op(Linalg::Fill).operand(scalar).operand(memref).build();
        Some(self.own_allocation(memref))
    }
}

/// The element of `tensor`, if it is a large splat constant. A global of zeros needs no initializer.
fn get_large_splat(tensor: Value<'_>) -> Option<Attr> {
    let Attr::Dense(dense) = tensor.constant()? else { return None };
    let shape = get_shape(tensor.ty());
    let is_scalar = shape.element.is_float() || shape.element.is_signless_or_index();
    let is_large = shape.count()? > MAX_GLOBAL_SPLAT_ELEMENTS;
    dense.splat().filter(|_| is_scalar && is_large && !dense.is_zero())
}
