//! The `math` dialect: the functions of a math library, and bit counts.

use mlir_lens_ir::{Op, OpDefinition, VerifyResult, dialect, ensure};

use crate::casts::shapes_agree;
use crate::elementwise::{
    BOOL_LIKE, BOOLS_LIKE, FASTMATH, FLOAT_LIKE, INTEGER_LIKE, elementwise, float_binary, float_unary, integer_binary,
    uniform,
};

dialect! { Math, "math", Complete;
    Absi = integer_unary("absi", "The magnitude of a signed integer.");
    Ctlz = integer_unary("ctlz", "How many zero bits stand above the highest set bit.");
    Cttz = integer_unary("cttz", "How many zero bits stand below the lowest set bit.");
    Ctpop = integer_unary("ctpop", "How many bits are set.");
    Ipowi = integer_binary("ipowi", "Raises a signed integer to a signed integer power.");

    Absf = float_unary("absf", "The magnitude of a float.");
    Copysign = float_binary("copysign", "The magnitude of the first float with the sign of the second.");
    Ceil = float_unary("ceil", "Rounds up to a whole number.");
    Floor = float_unary("floor", "Rounds down to a whole number.");
    Round = float_unary("round", "Rounds to the nearest whole number; a tie goes away from zero.");
    Roundeven = float_unary("roundeven", "Rounds to the nearest whole number; a tie goes to the even one.");
    Trunc = float_unary("trunc", "Rounds toward zero to a whole number.");
    Clampf = uniform("clampf", "Limits a float to a range.", &["value", "min", "max"], FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .format("$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)");
    Fma = uniform("fma", "`a * b + c`, rounded once.", &["a", "b", "c"], FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .optional_attr("roundingmode", crate::arith::ROUNDING_MODE)
        .attr_since("roundingmode", 23)
        .format("$a `,` $b `,` $c ($roundingmode^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($result)");

    Sqrt = float_unary("sqrt", "The square root.");
    Rsqrt = float_unary("rsqrt", "One divided by the square root.");
    Cbrt = float_unary("cbrt", "The cube root.");
    Powf = float_binary("powf", "Raises a float to a float power.");
    Fpowi = elementwise("fpowi", "Raises a float to a signed integer power.")
        .operand("lhs", FLOAT_LIKE)
        .operand("rhs", INTEGER_LIKE)
        .result("result", FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .same_type(&["lhs", "result"])
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)")
        .verify(verify_power_shape);
    Exp = float_unary("exp", "Raises e to a power.");
    Exp2 = float_unary("exp2", "Raises 2 to a power.");
    Expm1 = float_unary("expm1", "`exp(x) - 1`, accurate near zero.");
    Log = float_unary("log", "The logarithm to base e.");
    Log2 = float_unary("log2", "The logarithm to base 2.");
    Log10 = float_unary("log10", "The logarithm to base 10.");
    Log1p = float_unary("log1p", "`log(1 + x)`, accurate near zero.");
    Erf = float_unary("erf", "The Gauss error function.");
    Erfc = float_unary("erfc", "`1 - erf(x)`, accurate for large x.");

    Sin = float_unary("sin", "The sine of an angle in radians.");
    Cos = float_unary("cos", "The cosine of an angle in radians.");
    Tan = float_unary("tan", "The tangent of an angle in radians.");
    Sincos = elementwise("sincos", "The sine and the cosine of an angle in radians.")
        .operand("operand", FLOAT_LIKE)
        .result("sin", FLOAT_LIKE)
        .result("cos", FLOAT_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .same_type(&["operand", "sin", "cos"])
        .format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)");
    Asin = float_unary("asin", "The angle, in radians, that has this sine.");
    Acos = float_unary("acos", "The angle, in radians, that has this cosine.");
    Atan = float_unary("atan", "The angle, in radians, that has this tangent.");
    Atan2 = float_binary("atan2", "The angle, in radians, of the point with this y and this x.");
    Sinh = float_unary("sinh", "The hyperbolic sine.");
    Cosh = float_unary("cosh", "The hyperbolic cosine.");
    Tanh = float_unary("tanh", "The hyperbolic tangent.");
    Asinh = float_unary("asinh", "The number that has this hyperbolic sine.");
    Acosh = float_unary("acosh", "The number that has this hyperbolic cosine.");
    Atanh = float_unary("atanh", "The number that has this hyperbolic tangent.");

    Isfinite = float_test("isfinite", "Whether a float is neither infinite nor NaN.");
    Isinf = float_test("isinf", "Whether a float is infinite, of either sign.");
    Isnan = float_test("isnan", "Whether a float is NaN.");
    Isnormal = float_test("isnormal", "Whether a float is finite, and neither zero nor subnormal.");
}

fn integer_unary(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["operand"], INTEGER_LIKE).format("$operand attr-dict `:` type($result)")
}

fn float_test(name: &str, doc: &'static str) -> OpDefinition {
    elementwise(name, doc)
        .operand("operand", FLOAT_LIKE)
        .result("result", BOOL_LIKE)
        .optional_attr("fastmath", FASTMATH)
        .derived("result", "operand", BOOLS_LIKE, "result type has i1 element type and same shape as operands")
        .clause_since("fastmath", 24)
        .format("$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")
}

fn verify_power_shape(op: Op<'_>) -> VerifyResult {
    let agree = shapes_agree(op.operand(0).ty(), op.operand(1).ty());
    ensure!(op, agree, "requires the same shape for all operands and results");
    Ok(())
}
