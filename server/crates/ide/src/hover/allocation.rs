//! An allocation: the call, its size and its alignment.

use mlir_lens_ide_db::{Item, code_span, counted};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::definition::MemoryEffect;
use mlir_lens_ir::{DYNAMIC, Op, Shaped};
use mlir_lens_lower_llvm::{Allocation, Allocator, TargetInfo, type_text};

use super::memref::element_bytes;

pub(super) fn describe(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Option<String> {
    let (memref, target_info, plan) = planned(item, op, settings)?;
    let (each, element) = (element_bytes(memref, &target_info), type_text(&target_info.convert(&memref.element))?);
    let count = static_count(memref);
    let count_text = count.map_or_else(|| count_formula(op, memref), |count| count.to_string());
    let bytes = count.zip(each).and_then(|(count, each)| count.checked_mul(each));
    let size = match (bytes, each) {
        (Some(bytes), _) => bytes.to_string(),
        (None, Some(each)) => format!("{count_text} * {each}"),
        (None, None) => format!("{count_text} * sizeof({element})"),
    };
    let requested = match (bytes, plan.allocator, plan.alignment) {
        (Some(bytes), ..) => plan.requested(bytes)?.to_string(),
        (None, Allocator::Malloc, Some(alignment)) => format!("{size} + {alignment}"),
        (None, Allocator::AlignedAlloc, Some(alignment)) if !plan.fills_alignment => {
            format!("round_up({size}, {alignment})")
        }
        _ => size.clone(),
    };
    let function = plan.function;
    let call = match plan.allocator {
        Allocator::Malloc => format!("{function}({requested})"),
        Allocator::AlignedAlloc => format!("{function}({}, {requested})", plan.alignment?),
        Allocator::Alloca => format!("{function} {element}, {count_text}"),
    };
    let size = bytes.map_or_else(|| format!("{} bytes", code_span(&size)), |bytes| counted(bytes, "byte"));
    let (call, alignment) = (code_span(&call), alignment(plan));
    Some(format!("Allocation in LLVM IR (built-in engine)\n\n- Call: {call}\n- Size: {size}\n- Alignment: {alignment}"))
}

/// The size of what `op` allocates, if it allocates and the size is certain.
pub(crate) fn allocated_bytes(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Option<i64> {
    let (memref, target_info, _) = planned(item, op, settings)?;
    static_count(memref)?.checked_mul(element_bytes(memref, &target_info)?)
}

fn planned<'a>(item: Item<'_>, op: Op<'a>, settings: &Settings) -> Option<(&'a Shaped, TargetInfo, Allocation)> {
    let memref = op.result_types().next().filter(|_| op.is_lowerable())?.as_memref()?;
    let target_info =
        op.has_effect(MemoryEffect::Allocate).then(|| TargetInfo::new(&settings.llvm, &item.symbols()))?;
    if target_info.check_type_legality(op.result_types().next()?).is_some() || !item.errors_in(op).is_empty() {
        return None;
    }
    let plan = Allocation::of(op, &target_info, &settings.llvm)?;
    Some((memref, target_info, plan))
}

fn static_count(memref: &Shaped) -> Option<i64> {
    memref.count().filter(|_| memref.is_static() && memref.layout.is_none())
}

/// The number of elements, in terms of the op's operands.
fn count_formula(op: Op<'_>, memref: &Shaped) -> String {
    if memref.layout.is_some() {
        return "span_of_layout".into();
    }
    let mut dynamic = op.operands().filter(|operand| operand.ty().as_memref().is_none());
    let factor = |&size: &i64| match size {
        DYNAMIC => dynamic.next().map_or("?".into(), |operand| operand.to_string()),
        _ => size.to_string(),
    };
    memref.dims.iter().map(factor).collect::<Vec<_>>().join(" * ")
}

fn alignment(plan: Allocation) -> String {
    match (plan.allocator, plan.alignment) {
        (Allocator::Alloca, None) => "the element's own".into(),
        (_, None) => "the allocator's own".into(),
        (Allocator::Malloc, Some(bytes)) => format!("{}, by rounding the pointer up", counted(bytes, "byte")),
        (_, Some(bytes)) => counted(bytes, "byte"),
    }
}
