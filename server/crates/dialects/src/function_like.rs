//! The syntax and rules that functions, calls and returns share, whatever their dialect.

mod rules;
mod syntax;

use mlir_lens_ir::definition::constraints::{STRING, SYMBOL_NAME, SYMBOL_REF};
use mlir_lens_ir::definition::{
    AttrConstraint, AttrPredicate, Blocks, CustomDirectiveParser, CustomDirectivePrinter, TypeConstraint, TypePredicate,
};
use mlir_lens_ir::{Attrs, FunctionType, OpDefinition, Trait, shared};
use rules::verify_function;
pub(crate) use rules::{referenced, verify_call, verify_return};
pub(crate) use syntax::{Clauses, print_from_name, read_arguments, read_from_name};
use syntax::{print_function, read_function};

const FUNCTION_TYPE: &AttrConstraint =
    &AttrConstraint::new("type attribute of function type", AttrPredicate::Type(TypePredicate::Function));
pub const DICTIONARIES: &AttrConstraint =
    &AttrConstraint::new("Array of dictionary attributes", AttrPredicate::ArrayOf(shared!(AttrPredicate::Dictionary)));

/// The attributes that the header shows. The first two may not be repeated in the dictionary.
const SHOWN: [&str; 4] = ["sym_name", "function_type", "arg_attrs", "res_attrs"];

/// Makes `decl` a function: `private @name(%a: t {…}) -> (t {…}) attributes {…} { body }`.
pub fn function(definition: OpDefinition) -> OpDefinition {
    function_with(definition, read_function, print_function, &["sym_visibility"])
}

/// Makes `decl` a function whose parser and printer show the attributes `shown` before they go on from its name.
pub fn function_with(
    definition: OpDefinition,
    read: CustomDirectiveParser,
    print: CustomDirectivePrinter,
    shown: &[&'static str],
) -> OpDefinition {
    definition
        .attr("sym_name", SYMBOL_NAME)
        .attr("function_type", FUNCTION_TYPE)
        .optional_attr("sym_visibility", STRING)
        .optional_attr("arg_attrs", DICTIONARIES)
        .optional_attr("res_attrs", DICTIONARIES)
        .region("body", Blocks::Any)
        .traits(&[Trait::Symbol, Trait::Function, Trait::Isolated, Trait::AllocationScope])
        .custom(read, print, &[&SHOWN, shown].concat())
        .verify_uses(|op, _| verify_function(op))
}

/// The clauses of [`with_value_attrs`] in a format.
pub const VALUE_ATTR_CLAUSES: &str = "oilist(`arg_attrs` `=` $arg_attrs | `res_attrs` `=` $res_attrs)";

/// Adds the attributes of a call's arguments and results.
pub fn with_value_attrs(definition: OpDefinition) -> OpDefinition {
    let add_attr = |definition: OpDefinition, name| definition.optional_attr(name, DICTIONARIES).clause_since(name, 24);
    ["arg_attrs", "res_attrs"].into_iter().fold(definition, add_attr)
}

/// Makes `definition` a call with the groups `operands` and `results`. Add a format and [`verify_call`] to it.
pub fn call(definition: OpDefinition, types: &'static TypeConstraint) -> OpDefinition {
    with_value_attrs(definition.operands("operands", types).results("results", types).attr("callee", SYMBOL_REF))
}

/// The type in a function's attributes, unless it is opaque.
pub fn function_type(attrs: &Attrs) -> Option<&FunctionType> {
    attrs.ty("function_type").as_function()
}
