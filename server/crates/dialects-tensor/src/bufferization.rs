//! The `bufferization` dialect: the boundary between tensors and buffers.

mod rules;
mod syntax;

use mlir_lens_dialects::memref::ANY_MEMREF;
use mlir_lens_ir::definition::MemoryEffect::{Allocate, Read, Write};
use mlir_lens_ir::definition::constraints::{ANY_ATTR, I1, INDEX, UNIT};
use mlir_lens_ir::definition::{TypeConstraint, TypePredicate, op};
use mlir_lens_ir::{Trait, dialect};

use crate::tensor::constraints::ANY_TENSOR;
use crate::vector::constraints::SHAPED;

const TENSOR_LIKE: &TypeConstraint = &TypeConstraint::new("tensor-like", TypePredicate::Tensor);
const BUFFER_LIKE: &TypeConstraint = &TypeConstraint::new("buffer-like", TypePredicate::MemRef);

dialect! { Bufferization, "bufferization", Complete;
    AllocTensor = op("alloc_tensor", "A tensor in a new buffer: uninitialized, or a copy of another tensor.")
        .operands("dynamic_sizes", INDEX)
        .optional_operand("copy", ANY_TENSOR)
        .optional_operand("size_hint", INDEX)
        .result("result", ANY_TENSOR)
        .optional_attr("memory_space", ANY_ATTR)
        .prop_dict_since(24)
        .directive("AllocatedType", syntax::read_allocated_type, |printer, op| printer.types(op.result_types()))
        .format(
            "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? prop-dict attr-dict `:` \
             custom<AllocatedType>(type($copy), type($result))",
        )
        .verify(rules::verify_alloc_tensor);
    DeallocTensor = op("dealloc_tensor", "Releases the storage of a tensor.")
        .operand("tensor", ANY_TENSOR)
        .format("$tensor attr-dict `:` type($tensor)");
    ToTensor = op("to_tensor", "The contents of a buffer, as a tensor.")
        .effects(&[Read])
        .operand("buffer", BUFFER_LIKE)
        .result("result", TENSOR_LIKE)
        .optional_attr("restrict", UNIT)
        .optional_attr("writable", UNIT)
        .directive("ToTensorTypes", syntax::read_to_tensor_types, syntax::print_to_tensor_types)
        .format(
            "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` \
             custom<ToTensorTypes>(type($buffer), type($result))",
        )
        .form(19..=19, "a 'bufferization.to_tensor' without a result type", syntax::omits_result_type)
        .verify(rules::verify_conversion);
    ToBuffer = op("to_buffer", "The buffer that holds a tensor.")
        .traits(&[Trait::Pure])
        .operand("tensor", TENSOR_LIKE)
        .result("buffer", BUFFER_LIKE)
        .optional_attr("read_only", UNIT)
        .format("$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)")
        .verify(rules::verify_conversion);
    MaterializeInDestination = op("materialize_in_destination", "Stores a tensor in a buffer, or in the buffer of another tensor.")
        .operand("source", ANY_TENSOR)
        .operand("dest", SHAPED)
        .results("result", ANY_TENSOR)
        .optional_attr("restrict", UNIT)
        .optional_attr("writable", UNIT)
        .destinations("dest")
        .format(
            "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict `:` \
             functional-type(operands, results)",
        )
        .verify(rules::verify_materialize);
    Clone = op("clone", "A copy of a buffer, in a new allocation.")
        .effects(&[Allocate, Read, Write])
        .operand("input", ANY_MEMREF)
        .result("output", ANY_MEMREF)
        .format("$input attr-dict `:` type($input) `to` type($output)");
    Dealloc = op("dealloc", "Frees each buffer whose condition holds, unless a retained buffer aliases it.")
        .without_lowering()
        .operands("memrefs", ANY_MEMREF)
        .operands("conditions", I1)
        .operands("retained", ANY_MEMREF)
        .results("updatedConditions", I1)
        .directive("Retained", syntax::read_retained, syntax::print_retained)
        .format(
            "(`(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)? `` \
             custom<Retained>($retained, type($retained), type($updatedConditions)) attr-dict",
        )
        .verify(rules::verify_dealloc);
}
