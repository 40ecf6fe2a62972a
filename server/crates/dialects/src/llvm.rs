//! The part of the `llvm` dialect that lowering emits.

pub mod attributes;
mod syntax;
pub mod types;

use mlir_lens_ir::definition::constraints::{
    ANY, ANY_ATTR, I32_ARRAY, I64_ARRAY, STRING, SYMBOL_NAME, SYMBOL_REF, TYPE_ATTR, UNIT,
};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, MemoryEffect, TypeDerivation, op};
use mlir_lens_ir::{Attr, Code, Lookup, Op, OpDefinition, Symbols, Trait, Type, VerifyResult, dialect};

use crate::arith::INTEGER_PREDICATES;
use crate::cf::{self, CASE_SEGMENTS};
use crate::elementwise::{BOOLS_LIKE, FASTMATH_FLAGS};
use crate::enums::{LLVM_FASTMATH, LLVM_LINKAGE, LLVM_OVERFLOW};
use crate::function_like::{function_with, verify_return};

/// The generic form has other spellings of these, which are not errors.
const fn lenient(form: AttrForm) -> AttrConstraint {
    AttrConstraint::with_form("any attribute", AttrPredicate::Any, form)
}

const OVERFLOW: &AttrConstraint = &lenient(AttrForm::flags(&LLVM_OVERFLOW, &["none", "nsw", "nuw"]));
const FASTMATH: &AttrConstraint = &lenient(AttrForm::flags(&LLVM_FASTMATH, FASTMATH_FLAGS));
const INTEGER_PREDICATE: &AttrConstraint = &lenient(AttrForm::integer_enum(64, INTEGER_PREDICATES));
const FLOAT_PREDICATE: &AttrConstraint = &lenient(AttrForm::integer_enum(
    64,
    &[
        "_false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno",
        "_true",
    ],
));
const ORDERING: &AttrConstraint = &lenient(AttrForm::integer_enum(
    64,
    &["not_atomic", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"],
));
const ATOMIC_OPERATION: &AttrConstraint = &lenient(AttrForm::integer_enum(
    64,
    &[
        "xchg",
        "add",
        "sub",
        "_and",
        "nand",
        "_or",
        "_xor",
        "max",
        "min",
        "umax",
        "umin",
        "fadd",
        "fsub",
        "fmax",
        "fmin",
        "uinc_wrap",
        "udec_wrap",
        "usub_cond",
        "usub_sat",
        "fmaximum",
        "fminimum",
    ],
));
const ALIGNMENT: &AttrConstraint = &lenient(AttrForm::Number(Type::I64));
const LINKAGE: &AttrConstraint = &lenient(AttrForm::flags(&LLVM_LINKAGE, &[]));

/// On a variadic function or a call of one that a lowering builds, the number of arguments before the `...`.
pub const FIXED_ARGUMENTS: &str = "fixed_arguments";

dialect! { Llvm, "llvm", Partial;
    Func = function_with(
            op("func", "Defines or declares an LLVM function."),
            syntax::read_function,
            syntax::print_function,
            &["linkage", FIXED_ARGUMENTS],
        )
        .optional_attr(FIXED_ARGUMENTS, ANY_ATTR)
        .optional_attr("linkage", LINKAGE)
        .traits(&[Trait::AffineScope]);
    Global = op("mlir.global", "Defines or declares a global variable.")
        .attr("sym_name", SYMBOL_NAME)
        .attr("type", TYPE_ATTR)
        .optional_attr("linkage", LINKAGE)
        .optional_attr("constant", UNIT)
        .optional_attr("value", ANY_ATTR)
        .optional_attr("alignment", ANY_ATTR)
        .optional_attr("addr_space", ANY_ATTR)
        .traits(&[Trait::Symbol])
        .directive("Linkage", syntax::read_linkage, syntax::print_linkage)
        .directive("InitialValue", syntax::read_initial_value, |printer, op| printer.declared_attr(op, "value"))
        .format(
            "custom<Linkage>($linkage) (`constant` $constant^)? $sym_name `(` custom<InitialValue>($value) `)` \
             attr-dict `:` $type",
        )
        .without_strict_properties();
    AddressOf = value("mlir.addressof", "The address of a global or a function.")
        .attr("global_name", SYMBOL_REF)
        .format("$global_name attr-dict `:` type($res)");
    Constant = value("mlir.constant", "A number or a vector, fixed in the text.")
        .attr("value", ANY_ATTR)
        .form(19..=23, "an integer constant whose value has another type than its result", has_other_integer_type)
        .directive("Value", |parser, state| parser.declared_attr(state, "value"), syntax::print_constant)
        .format("`(` custom<Value>($value) `)` attr-dict `:` type($res)");
    Zero = value("mlir.zero", "A value whose bits are all zero, such as the null pointer.")
        .format("attr-dict `:` type($res)");
    Poison = value("mlir.poison", "A value that spoils whatever is computed from it.")
        .format("attr-dict `:` type($res)");
    Undef = value("mlir.undef", "A value whose bits may be anything.").format("attr-dict `:` type($res)");

    Add = wrapping("add", "Adds two integers.");
    Sub = wrapping("sub", "Subtracts the second integer from the first.");
    Mul = wrapping("mul", "Multiplies two integers.");
    Shl = wrapping("shl", "Shifts an integer left.");
    Sdiv = binary("sdiv", "Divides signed integers, rounding toward zero.");
    Udiv = binary("udiv", "Divides unsigned integers.");
    Srem = binary("srem", "The remainder of a signed division.");
    Urem = binary("urem", "The remainder of an unsigned division.");
    And = binary("and", "The bits that are set in both integers.");
    Or = binary("or", "The bits that are set in either integer.");
    Xor = binary("xor", "The bits that are set in exactly one of two integers.");
    Ashr = binary("ashr", "Shifts an integer right, repeating its sign bit.");
    Lshr = binary("lshr", "Shifts an integer right, filling with zeros.");
    Fadd = float_binary("fadd", "Adds two floats.");
    Fsub = float_binary("fsub", "Subtracts the second float from the first.");
    Fmul = float_binary("fmul", "Multiplies two floats.");
    Fdiv = float_binary("fdiv", "Divides two floats.");
    Frem = float_binary("frem", "The remainder of a float division.");
    Fneg = fast(computed("fneg", "Flips the sign of a float.", &["operand"]).same_type(&["operand", "res"]))
        .format("$operand (`fastmath` `` $fastmathFlags^)? attr-dict `:` type($res)");
    Icmp = comparison("icmp", "Compares integers or pointers.", INTEGER_PREDICATE);
    Fcmp = fast(comparison("fcmp", "Compares floats.", FLOAT_PREDICATE))
        .format("custom<Predicate>($predicate) $lhs `,` $rhs (`fastmath` `` $fastmathFlags^)? attr-dict `:` type($lhs)");
    Select = fast(computed("select", "One of two values, by a condition.", &["condition", "trueValue", "falseValue"]))
        .same_type(&["trueValue", "falseValue", "res"])
        .format(
            "$condition `,` $trueValue `,` $falseValue (`fastmath` `` $fastmathFlags^)? attr-dict `:` \
             type($condition) `,` type($res)",
        );

    Trunc = cast("trunc", "Keeps the low bits of an integer.");
    Zext = cast("zext", "Widens an integer with zeros.");
    Sext = cast("sext", "Widens an integer, repeating its sign bit.");
    Fptrunc = float_cast("fptrunc", "Rounds a float to a narrower type.");
    Fpext = float_cast("fpext", "Widens a float.");
    Fptosi = cast("fptosi", "Rounds a float toward zero to a signed integer.");
    Fptoui = cast("fptoui", "Rounds a float toward zero to an unsigned integer.");
    Sitofp = cast("sitofp", "The float nearest to a signed integer.");
    Uitofp = cast("uitofp", "The float nearest to an unsigned integer.");
    Bitcast = cast("bitcast", "The same bits as another type.");
    Ptrtoint = cast("ptrtoint", "A pointer's address.");
    Inttoptr = cast("inttoptr", "A pointer to an address.");
    Addrspacecast = cast("addrspacecast", "The same location, addressed in another address space.");

    Alloca = op("alloca", "Reserves elements on the stack.")
        .operand("arraySize", ANY)
        .result("res", ANY)
        .attr("elem_type", TYPE_ATTR)
        .optional_attr("alignment", ANY_ATTR)
        .format("$arraySize `x` $elem_type attr-dict `:` functional-type(operands, results)");
    Load = access(op("load", "Reads from memory."))
        .result("res", ANY)
        .effects(&[MemoryEffect::Read])
        .format("$addr prop-dict attr-dict `:` type($addr) `->` type($res)");
    Store = access(op("store", "Writes to memory.").operand("value", ANY))
        .stores("value")
        .format("$value `,` $addr prop-dict attr-dict `:` type($value) `,` type($addr)");
    Gep = op("getelementptr", "The address of an element or a member.")
        .operand("base", ANY)
        .operands("dynamicIndices", ANY)
        .result("res", ANY)
        .attr("indices", I64_ARRAY)
        .attr("elem_type", TYPE_ATTR)
        .optional_attr("promises", STRING)
        .traits(&[Trait::Pure])
        .directive("NoWrapFlags", syntax::read_promises, |printer, op| printer.text(op.text("promises")))
        .format(
            "custom<NoWrapFlags>($promises) $base `` custom<DynamicIndexList>($dynamicIndices, $indices) attr-dict \
             `:` functional-type(operands, results) `,` $elem_type",
        );
    AtomicRmw = aligned(op("atomicrmw", "Combines a location with a value in one indivisible step, giving what it held."))
        .operand("ptr", ANY)
        .operand("val", ANY)
        .result("res", ANY)
        .attr("bin_op", ATOMIC_OPERATION)
        .attr("ordering", ORDERING)
        .same_type(&["val", "res"])
        .format("$bin_op $ptr `,` $val $ordering prop-dict attr-dict `:` type($ptr) `,` type($val)");
    Cmpxchg = aligned(op("cmpxchg", "Stores a value if the location holds the expected one, in one indivisible step."))
        .operand("ptr", ANY)
        .operand("cmp", ANY)
        .operand("val", ANY)
        .result("res", ANY)
        .attr("success_ordering", ORDERING)
        .attr("failure_ordering", ORDERING)
        .same_type(&["cmp", "val"])
        .derived("res", "val", TypeDerivation::Native(|ty| Some(types::exchanged(ty))), "result #0 is a struct of the value and a flag")
        .format("$ptr `,` $cmp `,` $val $success_ordering $failure_ordering prop-dict attr-dict `:` type($ptr) `,` type($val)");

    ExtractValue = computed("extractvalue", "A member of a struct or an array.", &["container"])
        .attr("position", I64_ARRAY)
        .directive("InferMember", |_, state| syntax::infer_member(state, "res"), |_, _| {})
        .format("$container `` $position attr-dict `:` type($container) `` custom<InferMember>(type($res))");
    InsertValue = computed("insertvalue", "A struct or an array with one member replaced.", &["container", "value"])
        .attr("position", I64_ARRAY)
        .same_type(&["container", "res"])
        .directive("InferMember", |_, state| syntax::infer_member(state, "value"), |_, _| {})
        .format(
            "$value `,` $container `` $position attr-dict `:` type($container) `` custom<InferMember>(type($value))",
        );
    ExtractElement = computed("extractelement", "An element of a vector.", &["vector", "position"])
        .derived("res", "vector", TypeDerivation::ElementType, "result type matches vector element type")
        .format("$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)");
    InsertElement = computed("insertelement", "A vector with one element replaced.", &["vector", "value", "position"])
        .same_type(&["vector", "res"])
        .derived("value", "vector", TypeDerivation::ElementType, "argument type matches vector element type")
        .format("$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)");
    ShuffleVector = computed("shufflevector", "A vector of elements picked from two others.", &["v1", "v2"])
        .attr("mask", I32_ARRAY)
        .same_type(&["v1", "v2"])
        .directive("InferShuffled", |_, state| syntax::infer_shuffled(state), |_, _| {})
        .format("$v1 `,` $v2 $mask attr-dict `:` type($v1) `` custom<InferShuffled>(type($res))");

    Call = fast(op("call", "Calls a function, by name or through a pointer.").operands("operands", ANY).results("results", ANY))
        .optional_attr("callee", SYMBOL_REF)
        .optional_attr(FIXED_ARGUMENTS, ANY_ATTR)
        .custom(syntax::read_call, syntax::print_call, &["callee", FIXED_ARGUMENTS])
        .verify_uses(verify_callee);
    CallIntrinsic = fast(op("call_intrinsic", "Calls one of LLVM's intrinsics.").operands("args", ANY).results("results", ANY))
        .attr("intrin", STRING)
        .optional_attr("arg_attrs", ANY_ATTR)
        .format("$intrin `(` $args `)` attr-dict `:` functional-type(operands, results)");
    Return = op("return", "Leaves the function.")
        .operands("arg", ANY)
        .traits(&[Trait::Terminator, Trait::Pure])
        .format("attr-dict ($arg^ `:` type($arg))?")
        .verify_uses(|op, _| if op.parent().is_some_and(lists_its_results) { verify_return(op) } else { Ok(()) });
    Unreachable = op("unreachable", "Ends a block that the program never gets to the end of.")
        .traits(&[Trait::Terminator])
        .format("attr-dict");
    Br = cf::branch(op("br", "Jumps to a block."));
    CondBr = cf::conditional_branch(op("cond_br", "Jumps to the first block if the condition holds, else to the second."));
    Switch = op("switch", "Jumps to the block of the case that equals the value, else to the default.")
        .operand("flag", ANY)
        .operands("defaultOperands", ANY)
        .operands("caseOperands", ANY)
        .optional_attr("case_values", ANY_ATTR)
        .attr(CASE_SEGMENTS, I32_ARRAY)
        .successor("defaultDest")
        .successors("caseDests")
        .traits(&[Trait::Terminator, Trait::Pure])
        .directive("Cases", syntax::read_cases, syntax::print_cases)
        .format(
            "$flag `:` type($flag) `,` \
             custom<Cases>(successors, $defaultOperands, $caseOperands, $case_values, $case_operand_segments) \
             attr-dict",
        )
        .verify_uses(|op, _| cf::verify_edges(op));
}

fn value(name: &str, doc: &'static str) -> OpDefinition {
    computed(name, doc, &[])
}

fn computed(name: &str, doc: &'static str, operands: &[&'static str]) -> OpDefinition {
    operands
        .iter()
        .fold(op(name, doc), |definition, name| definition.operand(name, ANY))
        .result("res", ANY)
        .traits(&[Trait::Pure])
}

fn pair(name: &str, doc: &'static str) -> OpDefinition {
    computed(name, doc, &["lhs", "rhs"]).all_same_type()
}

fn binary(name: &str, doc: &'static str) -> OpDefinition {
    pair(name, doc).format("$lhs `,` $rhs attr-dict `:` type($res)")
}

fn wrapping(name: &str, doc: &'static str) -> OpDefinition {
    let definition = pair(name, doc).optional_attr("overflowFlags", OVERFLOW);
    definition.format("$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($res)")
}

fn fast(definition: OpDefinition) -> OpDefinition {
    definition.optional_attr("fastmathFlags", FASTMATH).clause_since("fastmathFlags", 24)
}

fn float_binary(name: &str, doc: &'static str) -> OpDefinition {
    fast(pair(name, doc)).format("$lhs `,` $rhs (`fastmath` `` $fastmathFlags^)? attr-dict `:` type($res)")
}

fn float_cast(name: &str, doc: &'static str) -> OpDefinition {
    fast(cast(name, doc))
        .hint_since("fastmathFlags", 24)
        .format("$arg (`fastmath` `` $fastmathFlags^)? attr-dict `:` type($arg) `to` type($res)")
}

fn comparison(name: &str, doc: &'static str, predicate: &'static AttrConstraint) -> OpDefinition {
    computed(name, doc, &["lhs", "rhs"])
        .attr("predicate", predicate)
        .same_type(&["lhs", "rhs"])
        .derived("res", "lhs", BOOLS_LIKE, "result type has i1 element type and same shape as operands")
        .directive("Predicate", |parser, state| parser.declared_attr(state, "predicate"), syntax::print_predicate)
        .format("custom<Predicate>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)")
}

fn cast(name: &str, doc: &'static str) -> OpDefinition {
    computed(name, doc, &["arg"]).format("$arg attr-dict `:` type($arg) `to` type($res)")
}

fn access(definition: OpDefinition) -> OpDefinition {
    aligned(definition).operand("addr", ANY).optional_attr("nontemporal", UNIT)
}

fn aligned(definition: OpDefinition) -> OpDefinition {
    definition.optional_attr("alignment", ALIGNMENT).prop_dict_since(24)
}

/// Whether `op` is like `llvm.mlir.constant(1 : index) : i64`.
pub fn has_other_integer_type(op: Op<'_>) -> bool {
    matches!(op.get("value"), Some(Attr::Int(_, ty)) if op.result().ty().is_int() && ty != op.result().ty())
}

/// `-> !llvm.void` is another way to have no result.
fn lists_its_results(op: Op<'_>) -> bool {
    let mut results = op.attrs().ty("function_type").as_function().into_iter().flat_map(|ty| &ty.results);
    op.is(Llvm::Func) && !results.any(|ty| ty.as_instance_of(&types::VOID).is_some())
}

fn verify_callee(op: Op<'_>, symbols: &dyn Symbols) -> VerifyResult {
    let Some(Attr::Symbol(name)) = op.get("callee") else { return Ok(()) };
    let message = match op.resolve(name, symbols) {
        Lookup::Missing => "does not reference a symbol in the current scope",
        Lookup::Found(found) if !found.is(Llvm::Func) => "does not reference a valid LLVM function or IFunc",
        _ => return Ok(()),
    };
    Err(op.op_error(format_args!("'{name}' {message}")).with_code(Code::Undefined).at(op.symbol_span(name)))
}
