//! The `complex` dialect: arithmetic and elementary functions on complex numbers.

mod storage;

use mlir_lens_dialects::elementwise::{FASTMATH, elementwise, uniform};
use mlir_lens_ir::definition::constraints::{ANY, ARRAY};
use mlir_lens_ir::definition::{TypeConstraint, TypeDerivation, TypePredicate, op};
use mlir_lens_ir::{Attr, Op, OpDefinition, Trait, Type, VerifyResult, dialect, ensure};
pub use storage::{split_elements, split_memref};

const ANY_COMPLEX: &TypeConstraint =
    &TypeConstraint::new("complex-type", TypePredicate::Native(|ty| get_part_type(ty).is_some()));
const FLOAT_COMPLEX: &TypeConstraint = &TypeConstraint::new(
    "complex type with floating-point elements",
    TypePredicate::Native(|ty| get_part_type(ty).is_some_and(|part| part.is_float() || part.is_opaque())),
);
const FLOAT: &TypeConstraint = &TypeConstraint::new("floating-point", TypePredicate::Float);
const BOOL: &TypeConstraint = &TypeConstraint::new("1-bit signless integer", TypePredicate::Is(Type::I1));
const INTEGER: &TypeConstraint = &TypeConstraint::new("signless integer", TypePredicate::SignlessInteger);
const PART_TYPE: TypeDerivation = TypeDerivation::Native(|ty| get_part_type(ty).cloned());

const UNARY_FORMAT: &str = "$complex (`fastmath` `` $fastmath^)? attr-dict `:` type($complex)";

dialect! { Complex, "complex", Partial;
    Constant = op("constant", "A complex number, as its real and imaginary parts.")
        .attr("value", ARRAY)
        .result("complex", ANY_COMPLEX)
        .traits(&[Trait::Pure])
        .format("$value attr-dict `:` type($complex)")
        .verify(verify_constant);
    Create = op("create", "The complex number with the given real and imaginary parts.")
        .operand("real", FLOAT)
        .operand("imaginary", FLOAT)
        .result("complex", FLOAT_COMPLEX)
        .traits(&[Trait::Pure])
        .derived("real", "complex", PART_TYPE, "complex element type matches real operand type")
        .derived("imaginary", "complex", PART_TYPE, "complex element type matches imaginary operand type")
        .format("$real `,` $imaginary attr-dict `:` type($complex)");
    Bitcast = op("bitcast", "The bits of a complex number as an integer or a float, or the reverse.")
        .operand("operand", ANY)
        .result("result", ANY)
        .traits(&[Trait::Pure])
        .without_lowering()
        .format("$operand attr-dict `:` type($operand) `to` type($result)")
        .verify(verify_bitcast);

    Re = define_real_valued("re", "The real part.", "real");
    Im = define_real_valued("im", "The imaginary part.", "imaginary");
    Abs = define_real_valued("abs", "The modulus.", "result");
    Angle = define_real_valued("angle", "The argument, in radians.", "result");
    Eq = define_comparison("eq", "Whether both parts are equal.");
    Neq = define_comparison("neq", "Whether either part differs or is NaN.");

    Add = define_binary("add", "Adds two complex numbers.");
    Sub = define_binary("sub", "Subtracts the second complex number from the first.");
    Mul = define_binary("mul", "Multiplies two complex numbers.");
    Div = define_binary("div", "Divides the first complex number by the second.");
    Pow = define_binary("pow", "Raises a complex number to a complex power.");
    Atan2 = define_binary("atan2", "The two-argument arctangent.");
    Powi = elementwise("powi", "Raises a complex number to a signed integer power.")
        .operand("lhs", FLOAT_COMPLEX)
        .operand("rhs", INTEGER)
        .result("result", FLOAT_COMPLEX)
        .optional_attr("fastmath", FASTMATH)
        .same_type(&["lhs", "result"])
        .since(22)
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)");

    Neg = define_unary("neg", "Negates both parts.");
    Conj = define_unary("conj", "Negates the imaginary part.");
    Sign = define_unary("sign", "The number divided by its modulus, or zero for zero.");
    Sqrt = define_unary("sqrt", "The principal square root.");
    Rsqrt = define_unary("rsqrt", "One divided by the principal square root.");
    Exp = define_unary("exp", "Raises e to a complex power.");
    Expm1 = define_unary("expm1", "`exp(z) - 1`, accurate near zero.");
    Log = define_unary("log", "The principal logarithm to base e.");
    Log1p = define_unary("log1p", "`log(1 + z)`, accurate near zero.");
    Sin = define_unary("sin", "The sine.");
    Cos = define_unary("cos", "The cosine.");
    Tan = define_unary("tan", "The tangent.");
    Tanh = define_unary("tanh", "The hyperbolic tangent.");
}

/// The `T` of `complex<T>`.
pub fn get_part_type(ty: &Type) -> Option<&Type> {
    if let Type::Complex(part) = ty { Some(part) } else { None }
}

fn define_unary(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["complex"], FLOAT_COMPLEX).optional_attr("fastmath", FASTMATH).format(UNARY_FORMAT)
}

fn define_binary(name: &str, doc: &'static str) -> OpDefinition {
    uniform(name, doc, &["lhs", "rhs"], FLOAT_COMPLEX)
        .optional_attr("fastmath", FASTMATH)
        .format("$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")
}

fn define_real_valued(name: &str, doc: &'static str, result_name: &'static str) -> OpDefinition {
    elementwise(name, doc)
        .operand("complex", FLOAT_COMPLEX)
        .result(result_name, FLOAT)
        .optional_attr("fastmath", FASTMATH)
        .derived(result_name, "complex", PART_TYPE, "complex element type matches result type")
        .format(UNARY_FORMAT)
}

fn define_comparison(name: &str, doc: &'static str) -> OpDefinition {
    elementwise(name, doc)
        .operand("lhs", FLOAT_COMPLEX)
        .operand("rhs", FLOAT_COMPLEX)
        .result("result", BOOL)
        .same_type(&["lhs", "rhs"])
        .format("$lhs `,` $rhs attr-dict `:` type($lhs)")
}

fn verify_constant(op: Op<'_>) -> VerifyResult {
    let (Some(items), Some(part)) = (op.get("value").and_then(Attr::as_array), get_part_type(op.result().ty())) else {
        return Ok(());
    };
    let [real, imaginary] = items else {
        return Err(op.op_error("requires 'value' to be a complex constant, represented as array of two values"));
    };
    let get_number_type =
        |item: &Attr| item.ty().filter(|ty| ty.width().is_some() || *ty == Type::Index || ty.is_opaque());
    let (Some(real), Some(imaginary)) = (get_number_type(real), get_number_type(imaginary)) else {
        return Err(op.op_error("requires attribute's elements to be float or integer attributes"));
    };
    ensure!(
        op,
        !real.differs(part) && !imaginary.differs(part),
        "requires attribute's element types ('{real}', '{imaginary}') to match the element type of the op's return \
         type ('{part}')"
    );
    Ok(())
}

fn verify_bitcast(op: Op<'_>) -> VerifyResult {
    let (source, result) = (op.operand(0).ty(), op.result().ty());
    if source == result || !source.is_known() || !result.is_known() {
        return Ok(());
    }
    let get_width = |ty: &Type| get_part_type(ty).map_or(ty.width(), |part| Some(2 * part.width()?));
    ensure!(op, get_width(source).is_some(), "operand must be int/float/complex");
    ensure!(op, get_width(result).is_some(), "result must be int/float/complex");
    let has_one_complex_side = get_part_type(source).is_some() != get_part_type(result).is_some();
    ensure!(op, has_one_complex_side, "requires that either input or output has a complex type");
    ensure!(op, get_width(source) == get_width(result), "casting bitwidths do not match");
    Ok(())
}
