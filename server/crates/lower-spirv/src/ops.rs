//! The ops of the `spirv` dialect that we emit. They are printed and never read, and most bear their instruction's name.

use std::sync::LazyLock;

use mlir_lens_dialects::cf;
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::definition::constraints::{ANY, ANY_ATTR, STRING, SYMBOL_NAME};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, Blocks, CustomDirectivePrinter, op};
use mlir_lens_ir::parametric::{StaticDefinition, define_keyword};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Op, OpDefinition, Trait, Type, dialect};

static SCOPE_ATTR: StaticDefinition = LazyLock::new(|| define_keyword("#spirv.scope", ""));
static SEMANTICS_ATTR: StaticDefinition = LazyLock::new(|| define_keyword("#spirv.memory_semantics", ""));

const SCOPE: &AttrConstraint = &AttrConstraint::keywords("", AttrForm::flags(&SCOPE_ATTR, &[]));
const SEMANTICS: &AttrConstraint = &AttrConstraint::keywords("", AttrForm::flags(&SEMANTICS_ATTR, &[]));
const NUMBER: &AttrConstraint = &AttrConstraint::with_form("", AttrPredicate::Any, AttrForm::Number(Type::I32));

dialect! { Spirv, "spirv", Partial;
    Func = printed(op("func", "").attr("sym_name", SYMBOL_NAME).region("body", Blocks::Any), print_function, &["sym_name", "function_type"]);
    GlobalVariable = op("GlobalVariable", "")
        .attr("sym_name", SYMBOL_NAME)
        .attr("type", ANY_ATTR)
        .optional_attr("descriptor_set", NUMBER)
        .optional_attr("binding", NUMBER)
        .optional_attr("built_in", STRING)
        .format(
            "$sym_name (`bind` `(` $descriptor_set^ `,` $binding `)`)? (`built_in` `(` $built_in^ `)`)? attr-dict \
             `:` $type",
        );
    AddressOf = pure("mlir.addressof").attr("variable", ANY_ATTR).format("$variable `:` type($result)");
    Constant = pure("Constant").attr("value", ANY_ATTR).optional_attr("array", ANY_ATTR)
        .format("$value (`:` $array^)?");
    Undef = pure("Undef").format("`:` type($result)");
    Variable = value("Variable").format("(`init` `(` $operands^ `)`)? `:` type($result)");
    AccessChain = chain("AccessChain");
    PtrAccessChain = chain("PtrAccessChain");
    Load = value("Load").attr("class", STRING).format("$class $operands `:` type($result)");
    Store = op("Store", "").operand("ptr", ANY).operand("value", ANY).attr("class", STRING)
        .format("$class $ptr `,` $value `:` type($value)");
    ControlBarrier = op("ControlBarrier", "").attr("execution_scope", SCOPE).attr("scope", SCOPE).attr("semantics", SEMANTICS)
        .format("$execution_scope `,` $scope `,` $semantics");
    AtomicCompareExchange = first_apart("AtomicCompareExchange").attr("scope", SCOPE).attr("semantics", SEMANTICS).attr("unequal", SEMANTICS)
        .format("$scope $semantics $unequal $first `,` $rest `:` type($first)");

    Selection = construct("mlir.selection");
    Loop = construct("mlir.loop");
    Merge = end("mlir.merge").format("($operands^ `:` type($operands))?");
    Branch = cf::branch(op("Branch", ""));
    BranchConditional = cf::conditional_branch(op("BranchConditional", ""));
    Switch = cf::switch(op("Switch", ""));
    Return = end("Return").format("");
    ReturnValue = end("ReturnValue").format("$operands `:` type($operands)");
    FunctionCall = op("FunctionCall", "").operands("operands", ANY).results("results", ANY).attr("callee", ANY_ATTR)
        .format("$callee `(` $operands `)` `:` functional-type(operands, results)");

    Select = first_apart("Select").traits(&[Trait::Pure]).format("$first `,` $rest `:` type($first) `,` type($result)");
    CompositeConstruct = pure("CompositeConstruct").format("$operands `:` functional-type(operands, results)");
    CompositeExtract = pure("CompositeExtract").attr("index", ANY_ATTR)
        .format("$operands `[` $index `]` `:` type($operands)");
    VectorExtractDynamic = first_apart("VectorExtractDynamic")
        .format("$first `[` $rest `]` `:` type($first) `,` type($rest)");
    VectorInsertDynamic = op("VectorInsertDynamic", "").operand("vector", ANY).operand("element", ANY).operand("index", ANY).result("result", ANY)
        .format("$element `,` $vector `[` $index `]` `:` type($vector) `,` type($index)");
    SMulExtended = uniform("SMulExtended");
    UMulExtended = uniform("UMulExtended");

    IAdd = uniform("IAdd");
    ISub = uniform("ISub");
    IMul = uniform("IMul");
    SDiv = uniform("SDiv");
    UDiv = uniform("UDiv");
    SRem = uniform("SRem");
    UMod = uniform("UMod");
    SNegate = uniform("SNegate");
    FAdd = uniform("FAdd");
    FSub = uniform("FSub");
    FMul = uniform("FMul");
    FDiv = uniform("FDiv");
    FRem = uniform("FRem");
    FNegate = uniform("FNegate");
    BitwiseAnd = uniform("BitwiseAnd");
    BitwiseOr = uniform("BitwiseOr");
    BitwiseXor = uniform("BitwiseXor");
    BitCount = uniform("BitCount");
    LogicalAnd = uniform("LogicalAnd");
    LogicalOr = uniform("LogicalOr");
    LogicalNot = uniform("LogicalNot");
    LogicalNotEqual = uniform("LogicalNotEqual");

    IEqual = test("IEqual");
    INotEqual = test("INotEqual");
    SLessThan = test("SLessThan");
    SLessThanEqual = test("SLessThanEqual");
    SGreaterThan = test("SGreaterThan");
    SGreaterThanEqual = test("SGreaterThanEqual");
    ULessThan = test("ULessThan");
    ULessThanEqual = test("ULessThanEqual");
    UGreaterThan = test("UGreaterThan");
    UGreaterThanEqual = test("UGreaterThanEqual");
    IsNan = test("IsNan");
    FOrdEqual = test("FOrdEqual");
    FOrdNotEqual = test("FOrdNotEqual");
    FOrdLessThan = test("FOrdLessThan");
    FOrdLessThanEqual = test("FOrdLessThanEqual");
    FOrdGreaterThan = test("FOrdGreaterThan");
    FOrdGreaterThanEqual = test("FOrdGreaterThanEqual");
    FUnordEqual = test("FUnordEqual");
    FUnordNotEqual = test("FUnordNotEqual");
    FUnordLessThan = test("FUnordLessThan");
    FUnordLessThanEqual = test("FUnordLessThanEqual");
    FUnordGreaterThan = test("FUnordGreaterThan");
    FUnordGreaterThanEqual = test("FUnordGreaterThanEqual");

    ShiftLeftLogical = shift("ShiftLeftLogical");
    ShiftRightLogical = shift("ShiftRightLogical");
    ShiftRightArithmetic = shift("ShiftRightArithmetic");
    SConvert = cast("SConvert");
    UConvert = cast("UConvert");
    FConvert = cast("FConvert");
    ConvertSToF = cast("ConvertSToF");
    ConvertUToF = cast("ConvertUToF");
    ConvertFToS = cast("ConvertFToS");
    ConvertFToU = cast("ConvertFToU");
    Bitcast = cast("Bitcast");

    AtomicIAdd = atomic("AtomicIAdd");
    AtomicAnd = atomic("AtomicAnd");
    AtomicOr = atomic("AtomicOr");
    AtomicXor = atomic("AtomicXor");
    AtomicSMin = atomic("AtomicSMin");
    AtomicSMax = atomic("AtomicSMax");
    AtomicUMin = atomic("AtomicUMin");
    AtomicUMax = atomic("AtomicUMax");
    AtomicExchange = atomic("AtomicExchange");
    AtomicFAdd = atomic("EXT.AtomicFAdd");

    GlFAbs = uniform("GL.FAbs");
    GlSAbs = uniform("GL.SAbs");
    GlCeil = uniform("GL.Ceil");
    GlFloor = uniform("GL.Floor");
    GlRoundEven = uniform("GL.RoundEven");
    GlSqrt = uniform("GL.Sqrt");
    GlInverseSqrt = uniform("GL.InverseSqrt");
    GlExp = uniform("GL.Exp");
    GlExp2 = uniform("GL.Exp2");
    GlLog = uniform("GL.Log");
    GlLog2 = uniform("GL.Log2");
    GlPow = uniform("GL.Pow");
    GlFma = uniform("GL.Fma");
    GlSin = uniform("GL.Sin");
    GlCos = uniform("GL.Cos");
    GlTan = uniform("GL.Tan");
    GlAsin = uniform("GL.Asin");
    GlAcos = uniform("GL.Acos");
    GlAtan = uniform("GL.Atan");
    GlSinh = uniform("GL.Sinh");
    GlCosh = uniform("GL.Cosh");
    GlTanh = uniform("GL.Tanh");
    GlAsinh = uniform("GL.Asinh");
    GlAcosh = uniform("GL.Acosh");
    GlAtanh = uniform("GL.Atanh");
    GlFMin = uniform("GL.FMin");
    GlFMax = uniform("GL.FMax");
    GlSMin = uniform("GL.SMin");
    GlSMax = uniform("GL.SMax");
    GlUMin = uniform("GL.UMin");
    GlUMax = uniform("GL.UMax");
    GlFindUMsb = uniform("GL.FindUMsb");

    ClFabs = uniform("CL.fabs");
    ClSAbs = uniform("CL.s_abs");
    ClCeil = uniform("CL.ceil");
    ClFloor = uniform("CL.floor");
    ClRint = uniform("CL.rint");
    ClRound = uniform("CL.round");
    ClSqrt = uniform("CL.sqrt");
    ClRsqrt = uniform("CL.rsqrt");
    ClExp = uniform("CL.exp");
    ClLog = uniform("CL.log");
    ClPow = uniform("CL.pow");
    ClFma = uniform("CL.fma");
    ClErf = uniform("CL.erf");
    ClSin = uniform("CL.sin");
    ClCos = uniform("CL.cos");
    ClTan = uniform("CL.tan");
    ClAsin = uniform("CL.asin");
    ClAcos = uniform("CL.acos");
    ClAtan = uniform("CL.atan");
    ClAtan2 = uniform("CL.atan2");
    ClSinh = uniform("CL.sinh");
    ClCosh = uniform("CL.cosh");
    ClTanh = uniform("CL.tanh");
    ClAsinh = uniform("CL.asinh");
    ClAcosh = uniform("CL.acosh");
    ClAtanh = uniform("CL.atanh");
    ClFmin = uniform("CL.fmin");
    ClFmax = uniform("CL.fmax");
    ClSMin = uniform("CL.s_min");
    ClSMax = uniform("CL.s_max");
    ClUMin = uniform("CL.u_min");
    ClUMax = uniform("CL.u_max");
}

fn value(name: &str) -> OpDefinition {
    op(name, "").operands("operands", ANY).result("result", ANY)
}

fn pure(name: &str) -> OpDefinition {
    value(name).traits(&[Trait::Pure])
}

fn first_apart(name: &str) -> OpDefinition {
    op(name, "").operand("first", ANY).operands("rest", ANY).result("result", ANY)
}

fn uniform(name: &str) -> OpDefinition {
    pure(name).format("$operands attr-dict `:` type($result)")
}

fn test(name: &str) -> OpDefinition {
    let definition = pure(name).directive("OperandType", |_, _| Ok(()), |printer, op| printer.text(op.operand(0).ty()));
    definition.format("$operands `:` custom<OperandType>(type($operands))")
}

fn shift(name: &str) -> OpDefinition {
    pure(name).format("$operands `:` type($operands)")
}

fn cast(name: &str) -> OpDefinition {
    pure(name).format("$operands `:` type($operands) `to` type($result)")
}

fn chain(name: &str) -> OpDefinition {
    first_apart(name)
        .traits(&[Trait::Pure])
        .format("$first `[` $rest `]` `:` type($first) `,` type($rest) `->` type($result)")
}

fn atomic(name: &str) -> OpDefinition {
    let definition = first_apart(name).attr("scope", SCOPE).attr("semantics", SEMANTICS);
    definition.format("$scope $semantics $first `,` $rest `:` type($first)")
}

fn construct(name: &str) -> OpDefinition {
    op(name, "").results("results", ANY).region("body", Blocks::Any).format("(`->` type($results)^)? $body")
}

fn end(name: &str) -> OpDefinition {
    op(name, "").operands("operands", ANY).traits(&[Trait::Terminator])
}

fn printed(definition: OpDefinition, print: CustomDirectivePrinter, shown: &[&'static str]) -> OpDefinition {
    definition.custom(|_, _| Ok(()), print, shown)
}

fn print_function<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(format_args!("{}(", symbol(op.text("sym_name"))));
    printer.separated(op.region(0).arguments(), Printer::argument);
    printer.text(")");
    for result in op.ty("function_type").as_function().into_iter().flat_map(|ty| &ty.results) {
        printer.text(format_args!(" -> {result}"));
    }
    printer.text(" \"None\" ");
    printer.region(op.region(0), false);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_format_compiles() {
        for definition in super::DIALECT.ops() {
            assert_eq!(definition.compile_format().map(Result::err), Some(None), "{}", definition.name);
        }
    }
}
