//! The `emitc` dialect: C and C++ as ops.

mod constraints;
mod control;
mod expression;
mod functions;
mod globals;
mod legacy;
mod operators;
mod text;

pub use expression::has_side_effects;
use mlir_lens_ir::definition::constraints::{
    ANY, ARRAY, I1, I64_ARRAY, STRING, STRING_ARRAY, SYMBOL_NAME, SYMBOL_REF, TYPE_ATTR, UNIT,
};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, Blocks, TypeConstraint, TypeDerivation, op};
use mlir_lens_ir::{OpDefinition, Trait, Type, dialect};
pub use text::{Piece, verbatim_pieces};

use self::constraints::*;
use crate::function_like::{VALUE_ATTR_CLAUSES, call, function, verify_call};
use crate::switch_cases;

pub const PREDICATES: &[&str] = &["eq", "ne", "lt", "le", "gt", "ge", "three_way"];
pub const PREDICATE: &AttrConstraint = &AttrConstraint::keywords(
    "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6",
    AttrForm::integer_enum(64, PREDICATES),
);

const CLASS_TYPE: &AttrConstraint =
    &AttrConstraint::keywords("C++ class type", AttrForm::integer_enum(32, &["class", "struct", "union"]));

const SAME_REFERENT: &str = "input and result reference the same type";

dialect! { EmitC, "emitc", Complete;
    Add = binary("add", "C's `a + b`.", SUPPORTED).verify(operators::verify_add);
    Sub = binary("sub", "C's `a - b`.", SUPPORTED).verify(operators::verify_sub);
    Mul = binary("mul", "C's `a * b`.", NUMBER);
    Div = binary("div", "C's `a / b`.", NUMBER);
    Rem = binary("rem", "C's `a % b`.", INTEGRAL);
    BitwiseAnd = binary("bitwise_and", "C's `a & b`.", SUPPORTED);
    BitwiseOr = binary("bitwise_or", "C's `a | b`.", SUPPORTED);
    BitwiseXor = binary("bitwise_xor", "C's `a ^ b`.", SUPPORTED);
    BitwiseLeftShift = binary("bitwise_left_shift", "C's `a << b`.", SUPPORTED);
    BitwiseRightShift = binary("bitwise_right_shift", "C's `a >> b`.", SUPPORTED);
    BitwiseNot = unary("bitwise_not", "C's `~a`.");
    UnaryMinus = unary("unary_minus", "C's `-a`.");
    UnaryPlus = unary("unary_plus", "C's `+a`.");
    LogicalAnd = logical("logical_and", "C's `a && b`.", &["lhs", "rhs"])
        .format("$lhs `,` $rhs attr-dict `:` type(operands)");
    LogicalOr = logical("logical_or", "C's `a || b`.", &["lhs", "rhs"])
        .format("$lhs `,` $rhs attr-dict `:` type(operands)");
    LogicalNot = logical("logical_not", "C's `!a`.", &["operand"]).format("$operand attr-dict `:` type(operands)");
    Cmp = c_expression("cmp", "Compares two values with one of C's operators, or with C++'s `<=>`.")
        .attr("predicate", PREDICATE)
        .operand("lhs", SUPPORTED)
        .operand("rhs", SUPPORTED)
        .result("result", SUPPORTED)
        .format("$predicate `,` $lhs `,` $rhs attr-dict `:` functional-type(operands, results)");
    Conditional = c_expression("conditional", "C's `condition ? a : b`.")
        .operand("condition", I1)
        .operand("true_value", SUPPORTED)
        .operand("false_value", SUPPORTED)
        .result("result", SUPPORTED)
        .same_type(&["true_value", "false_value", "result"])
        .format("$condition `,` $true_value `,` $false_value attr-dict `:` type($result)");
    Cast = c_expression("cast", "C's `(T) a`.")
        .operand("source", SUPPORTED)
        .result("dest", SUPPORTED)
        .optional_attr("pure", UNIT)
        .hint_since("pure", 23)
        .clause_since("pure", 24)
        .format("$source (`pure` $pure^)? attr-dict `:` type($source) `to` type($dest)")
        .verify(operators::verify_cast);
    Expression = op("expression", "Several operators that are written as one C expression.")
        .operands("defs", SUPPORTED_OR_LVALUE)
        .result("result", SUPPORTED_OR_LVALUE)
        .optional_attr("do_not_inline", UNIT)
        .form(19..=21, "an 'emitc.expression' that does not list its operands", legacy::captures_operands)
        .form(23..=24, "subscripts, members, literals or lvalue results in an 'emitc.expression'", expression::has_designators)
        .region("region", Blocks::One)
        .traits(&[Trait::Isolated, Trait::ShadowsNames])
        .ends_with("emitc.yield")
        .default_dialect("emitc")
        .custom(expression::read, expression::print, &["do_not_inline"])
        .verify(expression::verify);

    Constant = c_expression("constant", "A value that is fixed in the text: a number, or C text as `#emitc.opaque`.")
        .attr("value", OPAQUE_OR_TYPED)
        .result("result", SUPPORTED)
        .traits(&[Trait::Constant])
        .verify(globals::verify_initializer)
        .verify(text::verify_not_empty);
    Literal = c_expression("literal", "C text that is written out wherever the value is used.")
        .attr("value", STRING)
        .result("result", SUPPORTED)
        .traits(&[Trait::Pure])
        .format("$value attr-dict `:` type($result)")
        .verify(text::verify_not_empty);
    Variable = legacy::designator(op("variable", "Declares a local variable or array; an empty `#emitc.opaque` leaves it uninitialized."))
        .attr("value", OPAQUE_OR_TYPED)
        .result("result", PLACE)
        .verify(globals::verify_initializer);
    Load = reads_lvalue(c_expression("load", "The value that an lvalue holds now."));
    Assign = assignment("assign", "Stores a value in an lvalue.")
        .form(19..=19, legacy::NO_LVALUES, legacy::has_designator_operand);
    AddAssign = assignment("add_assign", "C's `a += b`.").since(24);
    SubAssign = assignment("sub_assign", "C's `a -= b`.").since(24);
    MulAssign = assignment("mul_assign", "C's `a *= b`.").since(24);
    DivAssign = assignment("div_assign", "C's `a /= b`.").since(24);
    RemAssign = assignment("rem_assign", "C's `a %= b`.").since(24);
    PreIncrement = increment("pre_increment", "C's `++a`.");
    PreDecrement = increment("pre_decrement", "C's `--a`.");
    PostIncrement = increment("post_increment", "C's `a++`.");
    PostDecrement = increment("post_decrement", "C's `a--`.");
    AddressOf = c_expression("address_of", "C's `&a`.")
        .operand("reference", LVALUE)
        .result("result", POINTER)
        .derived("result", "reference", TypeDerivation::Native(|ty| held_by(ty).map(Type::ptr)), SAME_REFERENT)
        .format("$reference `:` type($reference) attr-dict");
    Dereference = c_expression("dereference", "C's `*p`, as an lvalue.")
        .operand("pointer", POINTER)
        .result("result", LVALUE)
        .derived("result", "pointer", TypeDerivation::Native(|ty| pointee(ty).map(Type::lvalue)), SAME_REFERENT)
        .format("$pointer `:` type($pointer) attr-dict");
    Apply = c_expression("apply", "C's `&a` or `*p`, as a value; the older form of `address_of` and `dereference`.")
        .attr("applicableOperator", STRING)
        .operand("operand", SUPPORTED_OR_LVALUE)
        .result("result", SUPPORTED)
        .format("$applicableOperator `(` $operand `)` attr-dict `:` functional-type(operands, results)")
        .form(19..=19, legacy::NO_LVALUES, legacy::takes_address)
        .verify(operators::verify_apply);
    Subscript = legacy::designator(c_expression("subscript", "C's `a[i]`, as an lvalue."))
        .operand("value", SUBSCRIPTABLE)
        .operands("indices", SUPPORTED)
        .result("result", LVALUE)
        .format("$value `[` $indices `]` attr-dict `:` functional-type(operands, results)")
        .verify(operators::verify_subscript);
    Member = member("member", "C's `a.member`.", STRUCT, SUPPORTED_OR_LVALUE)
        .form(23..=24, "an 'emitc.member' of a value", |op| matches!(op.operand(0).ty(), Type::COpaque(_)))
        .verify(operators::verify_member);
    MemberOfPtr = legacy::designator(member("member_of_ptr", "C's `p->member`.", POINTER_LVALUE, PLACE));

    Func = function(op("func", "Defines a C function, or declares one that is defined elsewhere."))
        .optional_attr("specifiers", STRING_ARRAY)
        .default_dialect("emitc")
        .verify_uses(functions::verify_func);
    DeclareFunc = op("declare_func", "Writes the prototype of an `emitc.func`.")
        .attr("sym_name", SYMBOL_REF)
        .format("$sym_name attr-dict")
        .verify_uses(functions::verify_declared);
    Call = call(c_expression("call", "Calls an `emitc.func`."), SUPPORTED)
        .format(format!("$callee `(` $operands `)` {VALUE_ATTR_CLAUSES} attr-dict `:` functional-type(operands, results)"))
        .verify_uses(|op, symbols| verify_call(op, symbols, EmitC::Func));
    CallOpaque = opaque_call(c_expression("call_opaque", "Calls a C function or macro by name, with no declaration in the IR."))
        .format("$callee `(` $operands `)` prop-dict attr-dict `:` functional-type(operands, results)");
    MemberCallOpaque = opaque_call(
            c_expression("member_call_opaque", "C++'s `a.method(…)` or `p->method(…)`, with no declaration in the IR.")
                .operand("receiver", SUPPORTED),
        )
        .format(
            "$receiver $callee `(` $operands `)` prop-dict attr-dict `:` type($receiver) `,` \
             functional-type($operands, results)",
        )
        .since(23);
    Return = op("return", "Leaves an `emitc.func`, with its result if it has one.")
        .optional_operand("operand", SUPPORTED)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["emitc.func"])
        .format("attr-dict ($operand^ `:` type($operand))?")
        .verify_uses(functions::verify_return);

    For = op("for", "C's `for (T i = lower; i < upper; i += step)`.")
        .operand("lowerBound", INTEGRAL)
        .operand("upperBound", INTEGRAL)
        .operand("step", INTEGRAL)
        .same_type(&["lowerBound", "upperBound", "step"])
        .region("region", Blocks::One)
        .ends_with("emitc.yield")
        .default_dialect("emitc")
        .directive("Loop", control::read_for, control::print_for)
        .format("custom<Loop>($lowerBound, $upperBound, $step, $region) attr-dict")
        .verify(control::verify_for);
    If = op("if", "C's `if`, with or without an `else`.")
        .operand("condition", I1)
        .region("thenRegion", Blocks::One)
        .region("elseRegion", Blocks::AtMostOne)
        .traits(&[Trait::NoRegionArguments])
        .ends_with("emitc.yield")
        .default_dialect("emitc")
        .format("$condition $thenRegion (`else` $elseRegion^)? attr-dict");
    Do = op("do", "C's `do … while`; the second region yields the condition as one expression.")
        .region("bodyRegion", Blocks::One)
        .region("conditionRegion", Blocks::One)
        .traits(&[Trait::NoTerminator])
        .default_dialect("emitc")
        .format("$bodyRegion `while` $conditionRegion attr-dict-with-keyword")
        .verify(control::verify_do);
    Switch = op("switch", "C's `switch`; no case falls through to the next.")
        .operand("arg", INTEGRAL)
        .attr("cases", I64_ARRAY)
        .region("defaultRegion", Blocks::One)
        .regions("caseRegions", Blocks::One)
        .ends_with("emitc.yield")
        .default_dialect("emitc")
        .directive("Cases", switch_cases::read, switch_cases::print)
        .format("$arg `:` type($arg) attr-dict custom<Cases>($cases, regions)")
        .verify(control::verify_switch);
    Yield = op("yield", "Ends a region, giving the value of an expression or of a `do` loop's condition.")
        .optional_operand("result", SUPPORTED)
        .traits(&[Trait::Terminator, Trait::Pure])
        .inside(&["emitc.do", "emitc.expression", "emitc.for", "emitc.if", "emitc.switch"])
        .format("attr-dict ($result^ `:` type($result))?")
        .verify(control::verify_yield);

    Global = variable_symbol("global", "Declares or defines a variable at file scope.")
        .optional_attr("extern_specifier", UNIT)
        .optional_attr("static_specifier", UNIT)
        .optional_attr("const_specifier", UNIT)
        .optional_attr("sym_visibility", STRING)
        .clause_since("sym_visibility", 24)
        .format(
            "($sym_visibility^)? (`extern` $extern_specifier^)? (`static` $static_specifier^)? \
             (`const` $const_specifier^)? $sym_name `:` custom<TypeAndValue>($type, $initial_value) attr-dict",
        )
        .verify(globals::verify_global);
    GetGlobal = legacy::designator(c_expression("get_global", "An `emitc.global`, as an lvalue or an array."))
        .attr("name", SYMBOL_REF)
        .result("result", PLACE)
        .traits(&[Trait::Pure])
        .format("$name `:` type($result) attr-dict")
        .verify_uses(globals::verify_get_global);
    Class = op("class", "A C++ class with fields and methods.")
        .attr("sym_name", SYMBOL_NAME)
        .optional_attr("final_specifier", UNIT)
        .region("body", Blocks::AtMostOne)
        .traits(&[Trait::Symbol, Trait::AllocationScope])
        .traits(CONTAINER)
        .optional_attr("class_type", CLASS_TYPE)
        .attr_since("class_type", 23)
        .format("($class_type^)? (`final` $final_specifier^)? $sym_name attr-dict-with-keyword $body");
    Field = variable_symbol("field", "A data member of an `emitc.class`.")
        .format("$sym_name `:` custom<TypeAndValue>($type, $initial_value) attr-dict")
        .verify(globals::verify_field);
    GetField = op("get_field", "A field of the class around this op.")
        .attr("field_name", SYMBOL_REF)
        .result("result", SUPPORTED)
        .traits(&[Trait::Pure])
        .format("$field_name `:` type($result) attr-dict")
        .verify_uses(globals::verify_get_field);
    File = op("file", "The contents of one output file, which is written only when its id is asked for.")
        .attr("id", FILE_ID)
        .region("bodyRegion", Blocks::One)
        .traits(&[Trait::NoRegionArguments])
        .traits(CONTAINER)
        .default_dialect("emitc")
        .format("$id attr-dict-with-keyword $bodyRegion");
    Include = op("include", "An `#include` line.")
        .attr("include", STRING)
        .optional_attr("is_standard_include", UNIT)
        .custom(text::read_include, text::print_include, &["include", "is_standard_include"]);
    Verbatim = op("verbatim", "C text that is written as it is, with an operand in the place of each `{}`.")
        .attr("value", STRING)
        .operands("fmtArgs", SUPPORTED_OR_LVALUE)
        .format("$value (`args` $fmtArgs^ `:` type($fmtArgs))? attr-dict")
        .verify(text::verify_verbatim);
}

const CONTAINER: &[Trait] = &[Trait::Isolated, Trait::SymbolTable, Trait::NoTerminator, Trait::Graph];

fn c_expression(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc).traits(&[Trait::CExpression])
}

fn unary(name: &str, doc: &'static str) -> OpDefinition {
    c_expression(name, doc)
        .operand("operand", SUPPORTED)
        .result("result", SUPPORTED)
        .format("$operand attr-dict `:` functional-type(operands, results)")
}

fn binary(name: &str, doc: &'static str, ty: &'static TypeConstraint) -> OpDefinition {
    c_expression(name, doc)
        .operand("lhs", ty)
        .operand("rhs", ty)
        .result("result", ty)
        .format("$lhs `,` $rhs attr-dict `:` functional-type(operands, results)")
}

fn logical(name: &str, doc: &'static str, operands: &[&'static str]) -> OpDefinition {
    operands
        .iter()
        .fold(c_expression(name, doc), |definition, operand| definition.operand(operand, SUPPORTED))
        .result("result", I1)
}

fn member(
    name: &str,
    doc: &'static str,
    owner: &'static TypeConstraint,
    result: &'static TypeConstraint,
) -> OpDefinition {
    c_expression(name, doc).attr("member", STRING).operand("operand", owner).result("result", result)
}

fn assignment(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc)
        .operand("var", SHORT_LVALUE)
        .operand("value", SUPPORTED)
        .format("$value `:` type($value) `to` $var `:` type($var) attr-dict")
        .verify(operators::verify_assign)
}

fn increment(name: &str, doc: &'static str) -> OpDefinition {
    reads_lvalue(c_expression(name, doc)).since(24)
}

fn reads_lvalue(definition: OpDefinition) -> OpDefinition {
    definition
        .operand("operand", SHORT_LVALUE)
        .result("result", ANY)
        .derived("result", "operand", TypeDerivation::Native(held_by), "result type matches value type of 'operand'")
        .format("$operand attr-dict `:` type($operand)")
}

fn opaque_call(definition: OpDefinition) -> OpDefinition {
    definition
        .attr("callee", STRING)
        .optional_attr("args", ARRAY)
        .optional_attr("template_args", ARRAY)
        .operands("operands", SUPPORTED)
        .results("results", SUPPORTED)
        .prop_dict_since(23)
        .verify(functions::verify_call_opaque)
}

/// The binary op that the compound assignment or increment `kind` applies, and its C operator.
pub fn get_update_operator(kind: EmitC) -> Option<(EmitC, &'static str)> {
    Some(match kind {
        EmitC::AddAssign => (EmitC::Add, "+="),
        EmitC::SubAssign => (EmitC::Sub, "-="),
        EmitC::MulAssign => (EmitC::Mul, "*="),
        EmitC::DivAssign => (EmitC::Div, "/="),
        EmitC::RemAssign => (EmitC::Rem, "%="),
        EmitC::PreIncrement | EmitC::PostIncrement => (EmitC::Add, "++"),
        EmitC::PreDecrement | EmitC::PostDecrement => (EmitC::Sub, "--"),
        _ => return None,
    })
}

/// A global or a field. Its custom directive is `type = value`.
fn variable_symbol(name: &str, doc: &'static str) -> OpDefinition {
    op(name, doc)
        .attr("sym_name", SYMBOL_NAME)
        .attr("type", TYPE_ATTR)
        .optional_attr("initial_value", OPAQUE_OR_TYPED)
        .traits(&[Trait::Symbol])
        .directive("TypeAndValue", globals::read_type_and_value, globals::print_type_and_value)
}

/// The `T` of `!emitc.lvalue<T>`.
fn held_by(lvalue: &Type) -> Option<Type> {
    if let Type::LValue(value) = lvalue { Some((**value).clone()) } else { None }
}

fn pointee(pointer: &Type) -> Option<Type> {
    if let Type::Ptr(pointee) = pointer { Some((**pointee).clone()) } else { None }
}
