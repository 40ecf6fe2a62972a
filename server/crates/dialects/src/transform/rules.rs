//! What makes a conversion script valid. An op that we do not know may be a pattern or a type converter.

use mlir_lens_ir::definition::constraints::{BOOL, STRING, STRING_ARRAY};
use mlir_lens_ir::definition::{Answer, AttrConstraint, AttrPredicate};
use mlir_lens_ir::{Attr, Block, Op, Region, Type, VerifyResult, ensure};

use super::Transform;

const BITS: &AttrConstraint =
    &AttrConstraint::new("64-bit signless integer attribute", AttrPredicate::integer(Type::I64));

/// The only type converter in MLIR that is not LLVM's.
const TEST_CONVERTER: &str = "transform.apply_conversion_patterns.transform.test_type_converter";

/// Dialects that are sure to have no conversion of their own to the `llvm` dialect.
const WITHOUT_PATTERNS: [&str; 7] = ["affine", "builtin", "linalg", "llvm", "scf", "tensor", "transform"];

/// The ops directly in `region`.
pub fn children(region: Region<'_>) -> impl Iterator<Item = Op<'_>> {
    region.blocks().flat_map(Block::ops)
}

/// The op after `with type_converter` in an `apply_conversion_patterns`.
pub fn type_converter(apply: Op<'_>) -> Option<Op<'_>> {
    children(apply.regions().nth(1)?).next()
}

/// In a partial dialect, a declared constraint that is broken only makes the op opaque. These are sure to be errors.
fn verify_attrs(op: Op<'_>, names: &[&str], constraint: &AttrConstraint) -> VerifyResult {
    for name in names {
        let fits = op.get(name).is_none_or(|value| constraint.check(value) != Answer::No);
        ensure!(op, fits, "attribute '{name}' failed to satisfy constraint: {}", constraint.summary);
    }
    Ok(())
}

pub(super) fn verify_options(op: Op<'_>) -> VerifyResult {
    verify_attrs(op, &["use_aligned_alloc", "use_generic_functions", "use_bare_ptr_call_conv"], BOOL)?;
    verify_attrs(op, &["index_bitwidth"], BITS)?;
    verify_attrs(op, &["data_layout"], STRING)
}

pub(super) fn verify_children(op: Op<'_>) -> VerifyResult {
    verify_attrs(op, &["legal_ops", "illegal_ops", "legal_dialects", "illegal_dialects"], STRING_ARRAY)?;
    ensure!(op, op.regions().len() <= 2, "expected 1 or 2 regions");
    let is_pattern = |child: &Op<'_>| matches!(child.kind(), Some(Transform::DialectToLlvm | Transform::FuncToLlvm));
    if let Some(child) = children(op.region(0)).find(|child| child.is_verified() && !is_pattern(child)) {
        let error = op.op_error("expected pattern children ops to implement ConversionPatternDescriptorOpInterface");
        return Err(error.at(child.name_span()).with_label("this is not a set of patterns"));
    }
    let Some(region) = op.regions().nth(1) else { return Ok(()) };
    // The end of an unknown op is a guess, so one may have been taken for two.
    let is_crowded = children(region).filter(|child| child.name().starts_with("transform.")).count() > 1;
    let Some(converter) = type_converter(op).filter(|_| !is_crowded) else {
        return Err(op.op_error("expected exactly one op in default type converter region"));
    };
    if converter.is_verified() && !converter.is(Transform::TypeConverter) {
        let error = op.op_error("expected default converter child op to implement TypeConverterBuilderOpInterface");
        return Err(error.at(converter.name_span()).with_label("this is not a type converter"));
    }
    Ok(())
}

pub(super) fn verify_converter_kind(pattern: Op<'_>) -> VerifyResult {
    let apply = pattern.parent().filter(|parent| parent.is(Transform::ApplyConversionPatterns));
    let Some(converter) = apply.and_then(type_converter).filter(|it| it.name() == TEST_CONVERTER) else {
        return Ok(());
    };
    Err(pattern
        .op_error("expected LLVMTypeConverter")
        .with_note(converter.name_span(), "this is another kind of type converter")
        .with_help("use transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter"))
}

pub(super) fn verify_dialect(op: Op<'_>) -> VerifyResult {
    let name = op.text("dialect_name");
    ensure!(
        op,
        !WITHOUT_PATTERNS.contains(&name),
        "dialect does not implement ConvertToLLVMPatternInterface or extension was not loaded: {name}"
    );
    Ok(())
}

pub(super) fn verify_consumption(op: Op<'_>) -> VerifyResult {
    let consumes = |step: &Op<'_>| step.is(Transform::ApplyConversionPatterns) && !step.has("preserve_handles");
    for (position, (argument, marks)) in op.region(0).arguments().zip(op.array("arg_attrs")).enumerate() {
        let is_readonly = matches!(marks, Attr::Dict(marks) if marks.has("transform.readonly"));
        let consumer = children(op.region(0)).filter(consumes).find(|step| step.operand(0) == argument);
        if let Some(consumer) = consumer.filter(|_| is_readonly) {
            let error =
                op.error(format_args!("argument #{position} is consumed in the body but is not marked as such"));
            return Err(error.with_note(consumer.name_span(), "this consumes it"));
        }
    }
    Ok(())
}
