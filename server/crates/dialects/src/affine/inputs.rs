//! Which values may be the dimensions and the symbols of a map.

use mlir_lens_ir::affine::AffineMap;
use mlir_lens_ir::definition::Answer;
use mlir_lens_ir::{Op, Trait, Type, Value, VerifyResult};

use super::Affine;
use crate::{EmitC, MemRef, Ub};

/// What a value may be used as. Each role includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Neither,
    Dimension,
    Symbol,
}

/// How many definitions are followed from one use, which keeps verifying linear. Past that, the role is unknown.
const REACH: u32 = 128;

const DIMENSION_HELP: &str = "a dimension is a symbol, the counter of an affine loop, or `affine.apply` of those; \
                              the ops of `memref` and `scf` take any index";
const SYMBOL_HELP: &str =
    "a symbol is a constant, an index defined directly in the function, or a pure op's result from other symbols";

/// Whether `value` is defined directly in an op that is, or may be, an affine scope.
fn is_top_level(value: Value<'_>) -> bool {
    let parent = value.block().and_then(|block| block.parent());
    parent.is_none_or(|parent| parent.check_trait(Trait::AffineScope) != Answer::No)
}

fn argument_role(value: Value<'_>) -> Role {
    let is_counter = |owner: Op<'_>| match owner.kind() {
        Some(Affine::For) => owner.region(0).arguments().next().is_some_and(|first| first.id == value.id),
        kind => kind == Some(Affine::Parallel),
    };
    if value.block().and_then(|block| block.parent()).is_some_and(is_counter) { Role::Dimension } else { Role::Neither }
}

/// `None` if it depends on something that we do not know.
fn role(value: Value<'_>, reach: &mut u32) -> Option<Role> {
    *reach = reach.checked_sub(1)?;
    if *value.ty() != Type::Index {
        return (!value.ty().is_opaque()).then_some(Role::Neither);
    }
    if is_top_level(value) {
        return Some(Role::Symbol);
    }
    let Some(op) = value.defining_op() else { return Some(argument_role(value)) };
    let definition = op.definition().filter(|_| op.is_verified())?;
    // `tensor` is defined in a crate that depends on this one.
    if op.is(MemRef::Dim) || op.name() == "tensor.dim" {
        let source = op.operand(0);
        return if is_top_level(source) {
            Some(Role::Symbol)
        } else {
            source.defining_op().is_none().then_some(Role::Neither)
        };
    }
    if definition.has(Trait::Constant) || op.is(Ub::Poison) {
        return Some(Role::Symbol);
    }
    let may_be_pure = definition.has(Trait::Pure) || op.regions().len() > 0 || op.kind::<EmitC>().is_some();
    if !may_be_pure {
        return Some(Role::Neither);
    }
    let keeps_dimensions = matches!(op.kind(), Some(Affine::Apply | Affine::LinearizeIndex | Affine::DelinearizeIndex));
    let mut least = Role::Symbol;
    for operand in op.operands() {
        least = least.min(role(operand, reach)?);
        if least == Role::Neither || (least == Role::Dimension && !keeps_dimensions) {
            return Some(Role::Neither);
        }
    }
    Some(least)
}

/// The first of `values` whose role is certainly one that `is_wrong`.
fn first_wrong<'a>(
    user: Op<'a>,
    mut values: impl Iterator<Item = Value<'a>>,
    is_wrong: fn(Role) -> bool,
) -> Option<Value<'a>> {
    let wrong = values.find(|&value| role(value, &mut { REACH }).is_some_and(is_wrong))?;
    // An op without verified traits around the use may open a scope of its own.
    let mut around = user.ancestors().take_while(|parent| !parent.has_trait(Trait::AffineScope));
    around.all(|parent| parent.is_verified()).then_some(wrong)
}

pub fn verify_dims<'a>(op: Op<'a>, values: impl Iterator<Item = Value<'a>>, message: &str) -> VerifyResult {
    let Some(wrong) = first_wrong(op, values, |role| role == Role::Neither) else { return Ok(()) };
    Err(op.op_error(message).with_label(format!("{wrong} is not affine")).with_help(DIMENSION_HELP))
}

/// `inputs` are the dimensions of `map`, and then its symbols.
pub fn verify_inputs<'a>(
    op: Op<'a>,
    map: &AffineMap,
    mut inputs: impl Iterator<Item = Value<'a>> + Clone,
) -> VerifyResult {
    verify_dims(op, inputs.by_ref().take(map.dims as usize), "operand cannot be used as a dimension id")?;
    let Some(wrong) = first_wrong(op, inputs, |role| role != Role::Symbol) else { return Ok(()) };
    let error = op.op_error("operand cannot be used as a symbol");
    Err(error.with_label(format!("{wrong} is not a symbol")).with_help(SYMBOL_HELP))
}

/// `affine.apply` takes any index, but no dimension as a symbol.
pub fn verify_applied_symbols(op: Op<'_>, map: &AffineMap) -> VerifyResult {
    let symbols = op.operands().skip(map.dims as usize);
    let Some(wrong) = first_wrong(op, symbols, |role| role == Role::Dimension) else { return Ok(()) };
    let error = op.error("dimensional operand cannot be used as a symbol");
    Err(error.with_label(format!("{wrong} is a dimension")).with_help("pass it in the parentheses"))
}
