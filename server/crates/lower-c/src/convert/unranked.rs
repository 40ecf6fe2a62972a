//! Unranked memrefs. One is a struct that is copied by value, so its descriptor needs no lifetime of its own.
//!
//! The struct begins with MLIR's ranked descriptor. A parameter is a rank and the address of such a descriptor, which
//! is what functions of MLIR's runner library such as `printMemrefF32` take.

use std::sync::Arc;

use mlir_lens_dialects::{EmitC, MemRef};
use mlir_lens_ir::{Op, Shaped, Type, Value, ValueId};
use mlir_lens_lower::layout::{Layout, Part};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use mlir_lens_transforms::{Extent, IndexMath};

use super::emit::void_pointer;
use super::types::{mangle, spelled};
use super::{Converter, MappedValue};
use crate::{Prelude, TARGET};

const STRUCT_NAME: &str = "unranked_memref";
const MAX_RANK: usize = 16;

const CREATE: &str = "static inline unranked_memref unranked_create(size_t rank, void* base, size_t* layout) {
  unranked_memref memref = {base, base, {0}, rank};
  memcpy(memref.layout, layout, (1 + 2 * rank) * sizeof(size_t));
  return memref;
}";

const LOAD: &str = "static inline unranked_memref unranked_load(size_t rank, void* descriptor) {
  unranked_memref memref = {NULL, NULL, {0}, rank};
  if (1 + 2 * rank > sizeof memref.layout / sizeof(size_t)) abort();
  if (descriptor != NULL) memcpy(&memref, descriptor, offsetof(unranked_memref, layout) + (1 + 2 * rank) * sizeof(size_t));
  return memref;
}";

const COPY: &str = "static inline void unranked_copy(unranked_memref source, unranked_memref target, size_t bytes) {
  size_t count = 1;
  for (size_t dim = 1; dim <= source.rank; dim++) count *= source.layout[dim];
  for (size_t element = 0; element < count; element++) {
    size_t rest = element, from = source.layout[0], to = target.layout[0];
    for (size_t dim = source.rank; dim > 0; dim--) {
      size_t index = rest % source.layout[dim];
      rest /= source.layout[dim];
      from += index * source.layout[source.rank + dim];
      to += index * target.layout[source.rank + dim];
    }
    memmove((char*)target.aligned + to * bytes, (char*)source.aligned + from * bytes, bytes);
  }
}";

fn format_reshape(name: &str, size_type: &str) -> String {
    format!(
        "static inline unranked_memref {name}(void* base, size_t rank, {size_type}* sizes) {{
  unranked_memref memref = unranked_load(rank, NULL);
  memref.allocated = memref.aligned = base;
  for (size_t dim = rank, stride = 1; dim > 0; dim--) {{
    memref.layout[dim] = (size_t)sizes[dim - 1];
    memref.layout[rank + dim] = stride;
    stride *= memref.layout[dim];
  }}
  return memref;
}}"
    )
}

pub(super) fn is_unranked(ty: &Type) -> bool {
    ty.as_memref().is_some_and(|memref| !memref.ranked)
}

pub(super) fn get_unranked_type() -> Type {
    Type::c_opaque(STRUCT_NAME)
}

impl Converter<'_> {
    pub(super) fn define_unranked_type(&mut self) {
        let text = format!(
            "typedef struct {{\n  void* allocated;\n  void* aligned;\n  \
             size_t layout[1 + 2 * {MAX_RANK}]; /* offset, sizes, strides */\n  size_t rank;\n}} {STRUCT_NAME};"
        );
        self.need(Prelude::Definition { name: STRUCT_NAME.into(), text });
    }

    fn define_unranked_helper(&mut self, name: &str, text: &str) {
        self.include("stdlib.h");
        self.include("string.h");
        self.define_unranked_type();
        self.need(Prelude::Definition { name: name.into(), text: text.into() });
    }

    /// Copies the descriptor that a parameter points to.
    pub(super) fn load_unranked(&mut self, rank: ValueId, descriptor: ValueId) -> ValueId {
        self.define_unranked_helper("unranked_load", LOAD);
        self.call_for("unranked_load", &[rank, descriptor], get_unranked_type())
    }

    /// The rank of `source`, and the address of a copy of its descriptor.
    pub(super) fn pass_unranked(&mut self, source: Value<'_>) -> Vec<ValueId> {
        let value = self.raw(source);
        let variable = self.variable_of(value);
        let (rank, address) = (self.member(variable, "rank", Type::Index), self.address_of(variable));
        vec![self.load(rank), self.cast(address, void_pointer())]
    }

    fn read_member(&mut self, source: Value<'_>, name: &str, ty: Type) -> ValueId {
        let value = self.raw(source);
        let variable = self.variable_of(value);
        let member = self.member(variable, name, ty);
        self.load(member)
    }

    /// A pointer to the offset, the sizes and the strides of `source`.
    fn get_layout_pointer(&mut self, source: Value<'_>) -> ValueId {
        self.read_member(source, "layout", Type::ptr(Type::Index))
    }

    fn load_part(&mut self, layout_pointer: ValueId, index: ValueId) -> ValueId {
        let part = self.subscript(layout_pointer, &[index]);
        self.load(part)
    }

    /// The base of the ranked or unranked `source`, as a `void*`.
    fn get_untyped_base(&mut self, source: Value<'_>) -> ValueId {
        if is_unranked(source.ty()) {
            return self.read_member(source, "aligned", void_pointer());
        }
        let buffer = self.buffer(source);
        let base = self.pointer(&buffer);
        self.cast(base, void_pointer())
    }

    fn reshape_to_unranked(&mut self, op: Op<'_>) -> ValueId {
        let (shape, size_type) = (self.buffer(op.operand(1)), op.operand(1).ty().element());
        let arguments =
            [self.get_untyped_base(op.operand(0)), self.index(shape.layout.sizes[0]), self.first_element(&shape)];
        let name = format!("unranked_reshape_{}", mangle(size_type));
        self.define_unranked_helper("unranked_load", LOAD);
        self.define_unranked_helper(&name, &format_reshape(&name, &spelled(size_type)));
        self.call_for(&name, &arguments, get_unranked_type())
    }

    /// The ranked or unranked operand `index` of `op` as an unranked memref.
    fn erase_rank(&mut self, op: Op<'_>, index: usize) -> LegalizationResult<ValueId> {
        if is_unranked(op.operand(index).ty()) {
            return Ok(self.raw(op.operand(index)));
        }
        let buffer = self.buffer(op.operand(index));
        let rank = buffer.layout.sizes.len();
        if rank > MAX_RANK {
            let cause = format!("its operand has rank {rank}, and an unranked memref holds at most rank {MAX_RANK}");
            return Err(LegalizationError::new(op, TARGET, cause).with_help("collapse some dimensions first"));
        }
        let array = Type::Array(Arc::new(Shaped::new(&[1 + 2 * rank as i64], Type::Index)));
        let layout = self.variable(array, "layout");
        for (index, part) in buffer.layout.parts().enumerate() {
            let (index, part) = (self.index_constant(index as i64), self.index(part));
            let element = self.subscript(layout, &[index]);
            self.assign(element, part);
        }
        let arguments = [self.index_constant(rank as i64), self.get_untyped_base(op.operand(index)), layout];
        self.define_unranked_helper("unranked_create", CREATE);
        Ok(self.call_for("unranked_create", &arguments, get_unranked_type()))
    }

    /// Binds the result of `op` to the memory of its unranked operand, with `layout`.
    fn bind_ranked_view(&mut self, op: Op<'_>, layout: Layout) {
        let (base, element) = (self.get_untyped_base(op.operand(0)), op.result().ty().element());
        let base = self.cast(base, Type::ptr(element.clone()));
        self.bind_buffer(op.result(), base, layout, self.get_access(element));
    }

    /// Converts a `memref` op with an unranked operand or result.
    pub(super) fn convert_unranked(&mut self, op: Op<'_>, kind: MemRef) -> LegalizationResult {
        let ranked_result = op.result_types().next().and_then(Type::as_memref).filter(|memref| memref.ranked);
        match (kind, ranked_result) {
            (MemRef::Cast | MemRef::MemorySpaceCast, None) => {
                let value = self.erase_rank(op, 0)?;
                self.bind(op.result(), MappedValue::Scalar(value));
            }
            (MemRef::Cast, Some(memref)) => {
                let layout_pointer = self.get_layout_pointer(op.operand(0));
                let layout = Layout::of_type(memref, self, |converter, part| {
                    let index = Part::all(memref.rank()).position(|it| it == part).unwrap_or_default();
                    let index = converter.index_constant(index as i64);
                    Extent::Value(converter.load_part(layout_pointer, index))
                });
                self.bind_ranked_view(op, layout);
            }
            (MemRef::ReinterpretCast, _) => {
                let layout = Layout::scalar().viewed_by(op, TARGET, self)?;
                self.bind_ranked_view(op, layout);
            }
            (MemRef::Reshape, None) => {
                let value = self.reshape_to_unranked(op);
                self.map_value(op.result(), value);
            }
            (MemRef::Rank, _) => {
                let rank = self.read_member(op.operand(0), "rank", Type::Index);
                self.map_value(op.result(), rank);
            }
            (MemRef::Dim, _) => {
                let dim = self.lookup_value(op.operand(1));
                let index = self.with_int(EmitC::Add, dim, 1);
                let layout_pointer = self.get_layout_pointer(op.operand(0));
                let size = self.load_part(layout_pointer, index);
                self.map_value(op.result(), size);
            }
            (MemRef::ExtractAlignedPointerAsIndex, _) => {
                let pointer = self.get_untyped_base(op.operand(0));
                let address = self.cast(pointer, Type::Index);
                self.map_value(op.result(), address);
            }
            (MemRef::Dealloc, _) => {
                let pointer = self.read_member(op.operand(0), "allocated", void_pointer());
                self.free(pointer);
            }
            (MemRef::Copy, _) => {
                let arguments =
                    [self.erase_rank(op, 0)?, self.erase_rank(op, 1)?, self.size_of(op.operand(0).ty().element())];
                self.define_unranked_helper("unranked_copy", COPY);
                self.call_opaque("unranked_copy", &arguments, None);
            }
            _ => {
                return Err(LegalizationError::new(op, TARGET, "C has it only for ranked memrefs")
                    .with_help("use a ranked memref, with ? for the sizes that vary"));
            }
        }
        Ok(())
    }
}
