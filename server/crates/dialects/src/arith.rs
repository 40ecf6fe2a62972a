//! The `arith` dialect: integer and floating-point arithmetic.

mod casts;

use mlir_lens_ir::definition::constraints::{ANY, UNIT};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, TypeConstraint, TypePredicate, op};
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Code, Op, OpDefinition, Trait, Type, VerifyResult, dialect, ensure};

use self::casts::{BITS, INDEX_OR_INTEGER, cast, narrows, plain_cast, scaling_cast, widens};
use crate::elementwise::{
    BOOL_LIKE, BOOLS_LIKE, FASTMATH, FIXED_WIDTH_INTEGER_LIKE, FLOAT_LIKE, INTEGER_LIKE, elementwise, float_binary,
    float_unary, integer_binary, uniform,
};
use crate::enums::ARITH_OVERFLOW;
use crate::literals::{ConstantKind, constant_kind};
use mlir_lens_ir::{FloatKind, Span};
use mlir_lens_syntax::TokenKind;

pub const INTEGER_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
pub const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];

pub const INTEGER_PREDICATE: &AttrConstraint = &AttrConstraint::keywords(
    "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9",
    AttrForm::integer_enum(64, INTEGER_PREDICATES),
);
pub const FLOAT_PREDICATE: &AttrConstraint = &AttrConstraint::keywords(
    "allowed 64-bit signless integer cases: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
    AttrForm::integer_enum(64, FLOAT_PREDICATES),
);
const OVERFLOW: &AttrConstraint = &AttrConstraint::keywords(
    "Integer overflow arith flags",
    AttrForm::flags(&ARITH_OVERFLOW, &["none", "nsw", "nuw"]),
);
const ROUNDING_WORDS: &[&str] = &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];
pub(crate) const ROUNDING_MODE: &AttrConstraint =
    &AttrConstraint::keywords("Floating point rounding mode", AttrForm::integer_enum(32, ROUNDING_WORDS));
const TYPED: &AttrConstraint = &AttrConstraint::new("TypedAttr instance", AttrPredicate::Typed(TypePredicate::Any));

dialect! { Arith, "arith", Complete;
    Constant = op("constant", "An integer, a float, or a vector or tensor of them, fixed in the text.")
        .attr("value", TYPED)
        .result("result", ANY)
        .traits(&[Trait::Constant, Trait::Pure])
        .directive("Value", read_constant, |printer, op| printer.declared_attr(op, "value"))
        .format("attr-dict custom<Value>($value, type($result))")
        .form(19..=23, "a negative literal of the unsigned type f8E8M0FNU", |op| find_invalid_minus_sign(op).is_some())
        .verify(verify_constant);

    Addi = wrapping("addi", "Adds two integers, wrapping around on overflow.");
    Subi = wrapping("subi", "Subtracts the second integer from the first, wrapping around on overflow.");
    Muli = wrapping("muli", "Multiplies two integers, keeping the low bits.");
    Divsi = exact("divsi", "Divides signed integers, rounding toward zero.");
    Divui = exact("divui", "Divides unsigned integers, rounding down.");
    Ceildivsi = integer_binary("ceildivsi", "Divides signed integers, rounding up.");
    Ceildivui = integer_binary("ceildivui", "Divides unsigned integers, rounding up.");
    Floordivsi = integer_binary("floordivsi", "Divides signed integers, rounding down.");
    Remsi = integer_binary("remsi", "The remainder of a signed division, with the sign of the dividend.");
    Remui = integer_binary("remui", "The remainder of an unsigned division.");
    Andi = integer_binary("andi", "The bits that are set in both integers.");
    Ori = integer_binary("ori", "The bits that are set in either integer.");
    Xori = integer_binary("xori", "The bits that are set in exactly one of two integers.");
    Shli = wrapping("shli", "Shifts an integer left, filling with zeros.");
    Shrsi = exact("shrsi", "Shifts an integer right, repeating its sign bit.");
    Shrui = exact("shrui", "Shifts an integer right, filling with zeros.");
    Maxsi = integer_binary("maxsi", "The greater of two signed integers.");
    Maxui = integer_binary("maxui", "The greater of two unsigned integers.");
    Minsi = integer_binary("minsi", "The lesser of two signed integers.");
    Minui = integer_binary("minui", "The lesser of two unsigned integers.");
    AdduiExtended = integer_pair("addui_extended", "Adds unsigned integers, giving the sum and the carry bit.")
        .result("sum", INTEGER_LIKE)
        .result("overflow", BOOL_LIKE)
        .same_type(&["lhs", "rhs", "sum"])
        .format("$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)");
    SubuiExtended = integer_pair("subui_extended", "Subtracts unsigned integers, giving the difference and the borrow bit.")
        .result("diff", INTEGER_LIKE)
        .result("borrow", BOOL_LIKE)
        .same_type(&["lhs", "rhs", "diff"])
        .format("$lhs `,` $rhs attr-dict `:` type($diff) `,` type($borrow)")
        .since(23);
    MulsiExtended = full_product("mulsi_extended", "Multiplies signed integers, giving the low and high halves.");
    MuluiExtended = full_product("mului_extended", "Multiplies unsigned integers, giving the low and high halves.");

    Negf = float_unary("negf", "Flips the sign of a float.");
    Addf = rounded_binary("addf", "Adds two floats.");
    Subf = rounded_binary("subf", "Subtracts the second float from the first.");
    Mulf = rounded_binary("mulf", "Multiplies two floats.");
    Divf = rounded_binary("divf", "Divides the first float by the second.");
    Remf = float_binary("remf", "The remainder of a float division, with the sign of the dividend.");
    Maximumf = float_binary("maximumf", "The greater of two floats; NaN if either is, and +0 is above -0.");
    Minimumf = float_binary("minimumf", "The lesser of two floats; NaN if either is, and -0 is below +0.");
    Maxnumf = float_binary("maxnumf", "The greater of two floats; if one is NaN, the other.");
    Minnumf = float_binary("minnumf", "The lesser of two floats; if one is NaN, the other.");
    Maximumnumf = float_binary("maximumnumf", "The greater of two floats; if one is NaN, the other, and +0 is above -0.").since(24);
    Minimumnumf = float_binary("minimumnumf", "The lesser of two floats; if one is NaN, the other, and -0 is below +0.").since(24);
    FlushDenormals = float_unary("flush_denormals", "Replaces a subnormal float with a zero of the same sign.").since(23);

    Cmpi = comparison(integer_pair("cmpi", "Compares two integers, as signed or unsigned."), INTEGER_PREDICATE)
        .format("$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)");
    Cmpf = comparison(
            elementwise("cmpf", "Compares two floats; with a NaN, `o` predicates are false and `u` ones true.")
                .operand("lhs", FLOAT_LIKE)
                .operand("rhs", FLOAT_LIKE),
            FLOAT_PREDICATE,
        )
        .optional_attr("fastmath", FASTMATH)
        .format("$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)");
    Select = elementwise("select", "The first value where the condition is true, else the second.")
        .operand("condition", BOOL_LIKE)
        .operand("true_value", ANY)
        .operand("false_value", ANY)
        .result("result", ANY)
        .same_type(&["true_value", "false_value", "result"])
        .directive("SelectTypes", read_select_types, print_select_types)
        .format(
            "$condition `,` $true_value `,` $false_value attr-dict `:` \
             custom<SelectTypes>(type($condition), type($result))",
        )
        .verify(verify_select);

    Extsi = plain_cast("extsi", "Widens an integer, repeating its sign bit.", FIXED_WIDTH_INTEGER_LIKE, FIXED_WIDTH_INTEGER_LIKE)
        .verify(widens);
    Extui = unsigned_cast("extui", "Widens an integer, filling with zeros.", FIXED_WIDTH_INTEGER_LIKE, FIXED_WIDTH_INTEGER_LIKE)
        .verify(widens);
    Trunci = cast("trunci", "Narrows an integer to its low bits.", FIXED_WIDTH_INTEGER_LIKE, FIXED_WIDTH_INTEGER_LIKE)
        .optional_attr("overflowFlags", OVERFLOW)
        .format("$in (`overflow` `` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)")
        .verify(narrows);
    Extf = cast("extf", "Widens a float.", FLOAT_LIKE, FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .format("$in (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)")
        .verify(widens);
    Truncf = rounded_cast("truncf", "Rounds a float to a narrower type.").verify(narrows);
    Convertf = rounded_cast("convertf", "Rounds a float to another type of the same width.")
        .verify(casts::changes_format)
        .since(23);
    ScalingExtf = scaling_cast("scaling_extf", "Widens a float and multiplies it by a scale.")
        .format("$in `,` $scale (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` type($scale) `to` type($out)")
        .verify(widens);
    ScalingTruncf = scaling_cast("scaling_truncf", "Divides a float by a scale and rounds it to a narrower type.")
        .optional_attr("roundingmode", ROUNDING_MODE)
        .format(
            "$in `,` $scale ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `,` type($scale) \
             `to` type($out)",
        )
        .verify(narrows);
    Sitofp = plain_cast("sitofp", "The float nearest to a signed integer.", FIXED_WIDTH_INTEGER_LIKE, FLOAT_LIKE);
    Uitofp = unsigned_cast("uitofp", "The float nearest to an unsigned integer.", FIXED_WIDTH_INTEGER_LIKE, FLOAT_LIKE);
    Fptosi = plain_cast("fptosi", "Rounds a float toward zero, to a signed integer.", FLOAT_LIKE, FIXED_WIDTH_INTEGER_LIKE);
    Fptoui = plain_cast("fptoui", "Rounds a float toward zero, to an unsigned integer.", FLOAT_LIKE, FIXED_WIDTH_INTEGER_LIKE);
    IndexCast = plain_cast("index_cast", "Converts between an index and a signed integer.", INDEX_OR_INTEGER, INDEX_OR_INTEGER)
        .verify(casts::has_one_index);
    IndexCastui = unsigned_cast("index_castui", "Converts between an index and an unsigned integer.", INDEX_OR_INTEGER, INDEX_OR_INTEGER)
        .verify(casts::has_one_index);
    Bitcast = plain_cast("bitcast", "Reads the same bits as another type of that width.", BITS, BITS)
        .verify(casts::keeps_width);
}

fn wrapping(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["lhs", "rhs"], INTEGER_LIKE)
        .optional_attr("overflowFlags", OVERFLOW)
        .format("$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($result)")
}

fn rounded_binary(name: &str, doc: &'static str) -> OpDefinition {
    float_binary(name, doc)
        .optional_attr("roundingmode", ROUNDING_MODE)
        .attr_since("roundingmode", 23)
        .format("$lhs `,` $rhs ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

fn rounded_cast(name: &str, doc: &'static str) -> OpDefinition {
    cast(name, doc, FLOAT_LIKE, FLOAT_LIKE)
        .optional_attr("roundingmode", ROUNDING_MODE)
        .optional_attr("fastmath", FASTMATH)
        .format("$in ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($in) `to` type($out)")
}

fn unsigned_cast(
    name: &str,
    doc: &'static str,
    from: &'static TypeConstraint,
    to: &'static TypeConstraint,
) -> OpDefinition {
    cast(name, doc, from, to)
        .optional_attr("nonNeg", UNIT)
        .hint_since("nonNeg", 23)
        .format("$in (`nneg` $nonNeg^)? attr-dict `:` type($in) `to` type($out)")
}

fn exact(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["lhs", "rhs"], INTEGER_LIKE)
        .optional_attr("isExact", UNIT)
        .format("$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)")
}

fn integer_pair(name: &str, doc: &'static str) -> OpDefinition {
    elementwise(name, doc).operand("lhs", INTEGER_LIKE).operand("rhs", INTEGER_LIKE)
}

fn full_product(name: &str, doc: &'static str) -> OpDefinition {
    integer_pair(name, doc)
        .result("low", INTEGER_LIKE)
        .result("high", INTEGER_LIKE)
        .same_type(&["lhs", "rhs", "low", "high"])
        .format("$lhs `,` $rhs attr-dict `:` type($lhs)")
}

fn comparison(pair: OpDefinition, predicate: &'static AttrConstraint) -> OpDefinition {
    pair.all_same_type().attr("predicate", predicate).result("result", BOOL_LIKE).derived(
        "result",
        "lhs",
        BOOLS_LIKE,
        "result type has i1 element type and same shape as operands",
    )
}

fn read_constant<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let start = parser.position();
    let value = parser.attr()?;
    let Some(ty) = value.ty() else {
        let error = parser.error_from(start, "custom op 'arith.constant' invalid kind of attribute specified");
        return Err(error.with_label("this has no type"));
    };
    state.add_types("result", [ty]);
    state.attrs.set("value", value);
    Ok(())
}

/// The minus sign of a scalar constant whose float type has no sign bit.
pub fn find_invalid_minus_sign(op: Op<'_>) -> Option<Span> {
    let ty = op.results().next()?.ty();
    if !matches!(ty, Type::Float(FloatKind::Exotic(_))) || ty.to_string() != "f8E8M0FNU" || op.span().is_empty() {
        return None;
    }
    let (number, spelling) = op.find_tokens(TokenKind::Number).next()?;
    let end = number.start as usize + usize::from(spelling.starts_with('-'));
    op.body.text()[..end].ends_with('-').then(|| Span::new(end - 1, end))
}

fn verify_constant(op: Op<'_>) -> VerifyResult {
    let Some(value) = op.get("value") else { return Ok(()) };
    let ty = op.result().ty();
    if let Some(own) = value.ty().filter(|own| own.differs(ty)) {
        let error = op.op_error("failed to verify that all of {value, result} have same type");
        return Err(error.with_code(Code::TypeMismatch).with_label(format!("the value is {own}, and the result {ty}")));
    }
    if let (Type::Int(width, _), false) = (ty, ty.is_signless()) {
        let help = format!("write i{width}: the ops that use it say whether it is signed");
        return Err(op.op_error("integer return type must be signless").with_help(help));
    }
    ensure!(op, constant_kind(value) != ConstantKind::String, "value must be an integer, float, or elements attribute");
    if let (Type::Vector(vector), Attr::Dense(dense)) = (ty, value) {
        // The misspelling is MLIR's.
        ensure!(
            op,
            vector.scalable == 0 || dense.splat().is_some(),
            "intializing scalable vectors with elements attribute is not supported unless it's a vector splat"
        );
    }
    Ok(())
}

fn read_select_types<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let first = parser.ty()?;
    let (condition, result) = if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
    state.add_types("condition", [condition]);
    state.add_types("result", [result]);
    Ok(())
}

fn print_select_types<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let condition = Some(op.operand(0).ty()).filter(|ty| **ty != Type::I1);
    printer.types(condition.into_iter().chain([op.result().ty()]));
}

fn verify_select(op: Op<'_>) -> VerifyResult {
    let (condition, result) = (op.operand(0).ty(), op.result().ty());
    let Some(mask) = condition.as_shaped() else { return Ok(()) };
    ensure!(
        op,
        result.as_shaped().is_some_and(|shaped| shaped.dims == mask.dims),
        "failed to verify that condition is signless i1 or has matching shape"
    );
    // Containers of different kinds break the rule of elementwise ops.
    if std::mem::discriminant(condition) != std::mem::discriminant(result) {
        return Ok(());
    }
    let expected = result.with_element(Type::I1);
    ensure!(
        op,
        !expected.differs(condition),
        "expected condition type to have the same shape as the result type, expected '{expected}', but got '{condition}'"
    );
    Ok(())
}
