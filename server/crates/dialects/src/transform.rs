//! The part of the transform dialect that steers a conversion to the `llvm` dialect.

mod rules;
mod syntax;

use mlir_lens_ir::definition::constraints::{ANY, ANY_ATTR, STRING, STRING_ARRAY, UNIT};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, Blocks, op};
use mlir_lens_ir::{Trait, dialect};

use crate::function_like::function;

/// MLIR counts the modes from 1.
const FAILURE_MODE: &AttrConstraint = &AttrConstraint::keywords(
    "Silenceable error propagation policy",
    AttrForm::integer_enum(32, &["", "propagate", "suppress"]),
);

dialect! { Transform, "transform", Partial;
    NamedSequence = function(op("named_sequence", "A transform script with a name. `@__transform_main` is the one that runs."))
        .verify_uses(|op, _| rules::verify_consumption(op));
    Sequence = op("sequence", "Applies the transform ops in it, one after another.")
        .optional_operand("root", ANY)
        .operands("extra_bindings", ANY)
        .results("results", ANY)
        .attr("failure_propagation_mode", FAILURE_MODE)
        .region("body", Blocks::One)
        .ends_with("transform.yield")
        .default_dialect("transform")
        .directive("Body", syntax::read_body, syntax::print_body)
        .format(
            "($root^ `:` type($root))? (`->` type($results)^)? `failures` `(` $failure_propagation_mode `)` \
             attr-dict-with-keyword custom<Body>($body)",
        );
    Yield = op("yield", "Ends a transform region with these handles.")
        .operands("operands", ANY)
        .traits(&[Trait::Terminator])
        .format("$operands attr-dict (`:` type($operands)^)?");
    Match = op("structured.match", "A handle to the ops with these names, in the one op of another handle.")
        .operand("target", ANY)
        .result("matched", ANY)
        .optional_attr("ops", STRING_ARRAY)
        .optional_attr("interface", ANY_ATTR)
        .optional_attr("op_attrs", ANY_ATTR)
        .optional_attr("filter_result_type", ANY_ATTR)
        .optional_attr("filter_operand_types", ANY_ATTR)
        .directive("OpNames", syntax::read_names, syntax::print_names)
        .format("custom<OpNames>($ops) `in` $target attr-dict `:` functional-type(operands, results)");
    ApplyConversionPatterns = op("apply_conversion_patterns", "Converts the ops of a handle, and those inside them, until all are legal.")
        .operand("target", ANY)
        .optional_attr("legal_ops", ANY_ATTR)
        .optional_attr("illegal_ops", ANY_ATTR)
        .optional_attr("legal_dialects", ANY_ATTR)
        .optional_attr("illegal_dialects", ANY_ATTR)
        .optional_attr("partial_conversion", UNIT)
        .optional_attr("preserve_handles", UNIT)
        .region("patterns", Blocks::AtMostOne)
        .regions("default_type_converter_region", Blocks::AtMostOne)
        .traits(&[Trait::NoTerminator, Trait::Graph])
        .directive("Converter", syntax::read_converter, syntax::print_converter)
        .format("`to` $target $patterns custom<Converter>($default_type_converter_region) attr-dict `:` type($target)")
        .verify_uses(|op, _| rules::verify_children(op));
    DialectToLlvm = op("apply_conversion_patterns.dialect_to_llvm", "The patterns that convert one dialect to the llvm dialect.")
        .attr("dialect_name", STRING)
        .format("$dialect_name attr-dict")
        .verify(rules::verify_dialect)
        .verify_uses(|op, _| rules::verify_converter_kind(op));
    FuncToLlvm = op("apply_conversion_patterns.func.func_to_llvm", "The patterns that convert functions, calls and returns to the llvm dialect.")
        .format("attr-dict")
        .verify_uses(|op, _| rules::verify_converter_kind(op));
    TypeConverter = op("apply_conversion_patterns.memref.memref_to_llvm_type_converter", "Says how memrefs and indices become LLVM types, and how memory is allocated.")
        .optional_attr("use_aligned_alloc", ANY_ATTR)
        .optional_attr("index_bitwidth", ANY_ATTR)
        .optional_attr("use_generic_functions", ANY_ATTR)
        .optional_attr("use_bare_ptr_call_conv", ANY_ATTR)
        .optional_attr("data_layout", ANY_ATTR)
        .format("attr-dict")
        .verify(rules::verify_options);
}

pub use rules::{children, type_converter};
