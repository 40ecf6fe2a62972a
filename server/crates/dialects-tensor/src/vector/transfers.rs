//! The syntax and the rules of `vector.transfer_read` and `vector.transfer_write`.

use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::definition::SEGMENT_SIZES;
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Op, Shaped, Type, VerifyResult, ensure};

use super::memory::verify_index_count;
use super::shapes::minor_bits;
use super::{Vector, is_scalable, shape_of};

/// The attributes that the custom form leaves out when they have their default.
const IMPLIED: &[&str] = &["permutation_map", "in_bounds"];

/// How many of the vector's dimensions run along those of `base`, and not inside its elements.
fn transfer_rank(base: &Shaped, vector: &Shaped) -> Option<usize> {
    vector.rank().checked_sub(if let Type::Vector(element) = &base.element { element.rank() } else { 0 })
}

/// The map to the last dimensions of `base`, if it has enough.
fn default_map(base: &Shaped, vector: &Shaped) -> Option<AffineMap> {
    let dims = base.rank() as u32;
    let first = dims.checked_sub(transfer_rank(base, vector).unwrap_or(0) as u32)?;
    Some(AffineMap { dims, symbols: 0, results: (first..dims).map(AffineExpr::Dim).collect() })
}

/// A mask has the dimensions that are not broadcast, in the order that they have in memory.
pub fn mask_type(vector: &Shaped, map: &AffineMap) -> Type {
    let along = |(position, result): (usize, &AffineExpr)| match result {
        AffineExpr::Dim(dim) if position < vector.rank() => Some((*dim, position)),
        _ => None,
    };
    let mut order: Vec<_> = map.results.iter().enumerate().filter_map(along).collect();
    order.sort_unstable();
    let mut mask = Shaped::new(if order.is_empty() { &[1] } else { &[] }, Type::I1);
    for (_, position) in order {
        mask.scalable |= u64::from(is_scalable(vector, position)).checked_shl(mask.rank() as u32).unwrap_or(0);
        mask.dims.push(vector.dims[position]);
    }
    Type::Vector(mask.into())
}

/// The padding, the mask, the attributes and the two types, from which all other types follow.
pub fn read_tail<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let is_read = state.definition.name.ends_with("read");
    if is_read {
        parser.expect(",")?;
        state.add_operands("padding", [parser.value_use()?]);
    }
    let is_masked = parser.eat(",");
    if is_masked {
        state.add_operands("mask", [parser.value_use()?]);
    }
    parser.optional_dictionary(&mut state.attrs)?;
    parser.expect(":")?;
    let Ok([first, second]) = <[Type; 2]>::try_from(parser.types()?) else {
        return Err(state.op_error("requires two types"));
    };
    let (base, vector) = if is_read { (first, second) } else { (second, first) };
    let is_buffer = matches!(&base, Type::MemRef(shape) | Type::Tensor(shape) if shape.ranked);
    if !is_buffer && !base.is_opaque() {
        return Err(state.op_error("requires memref or ranked tensor type"));
    }
    if !matches!(vector, Type::Vector(_)) && !vector.is_opaque() {
        return Err(state.op_error("requires vector type"));
    }
    if let Some((base, vector)) = base.as_shaped().zip(vector.as_shaped()).filter(|(base, _)| base.element.is_known()) {
        set_defaults(state, base, vector)?;
    }
    if is_read {
        state.add_types("padding", [base.as_shaped().map_or(Type::Unknown, |base| base.element.clone())]);
    } else if matches!(base, Type::Tensor(_)) || (base.is_opaque() && state.named_results > 0) {
        state.add_types("result", [base.clone()]);
    }
    if is_masked {
        let mask =
            vector.as_shaped().zip(state.attrs.map("permutation_map")).map(|(vector, map)| mask_type(vector, map));
        state.add_types("mask", [mask.unwrap_or(Type::Unknown)]);
    }
    state.add_types("base", [base]);
    state.add_types(if is_read { "vector" } else { "valueToStore" }, [vector]);
    Ok(())
}

fn set_defaults(state: &mut OperationState<'_>, base: &Shaped, vector: &Shaped) -> VerifyResult {
    if !state.attrs.has("permutation_map") {
        let missing = || state.op_error("expected a custom permutation_map when rank(source) != rank(destination)");
        let map = default_map(base, vector).ok_or_else(missing)?;
        state.attrs.set("permutation_map", Attr::Map(map.into()));
    }
    if let Some(map) = state.attrs.map("permutation_map").filter(|_| !state.attrs.has("in_bounds")) {
        state.attrs.set("in_bounds", Attr::Array(vec![Attr::Bool(false); map.results.len()].into()));
    }
    Ok(())
}

pub fn print_tail<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let is_read = op.is(Vector::TransferRead);
    let types = [op.operand(0).ty(), if is_read { op.result().ty() } else { op.operand(1).ty() }];
    let (base, vector) = (types[usize::from(!is_read)], types[usize::from(is_read)]);
    let mut attrs = op.attrs().clone();
    attrs.remove(SEGMENT_SIZES);
    let default = base.as_shaped().zip(vector.as_shaped()).and_then(|(base, vector)| default_map(base, vector));
    if default.is_some() && op.map("permutation_map") == default.as_ref() {
        attrs.remove("permutation_map");
    }
    if op.array("in_bounds").iter().all(|flag| *flag == Attr::Bool(false)) {
        attrs.remove("in_bounds");
    }
    for operand in op.operands().skip(op.group("indices").len() + if is_read { 1 } else { 2 }) {
        printer.text(", ");
        printer.value(operand);
    }
    if !attrs.is_empty() {
        printer.text(format_args!(" {}", Attr::Dict(attrs.into())));
    }
    printer.text(" : ");
    printer.types(types);
}

fn verify_transfer(op: Op<'_>, base: &Shaped, vector: &Shaped) -> VerifyResult {
    for name in IMPLIED {
        ensure!(op, op.has(name), "requires attribute '{name}'");
    }
    verify_index_count(op, base)?;
    ensure!(op, !op.has("masked"), "masked attribute has been removed. Use in_bounds instead.");
    let is_buffer = base.ranked && op.group("base").all(|base| !matches!(base.ty(), Type::Vector(_)));
    ensure!(op, is_buffer, "requires source to be a memref or ranked tensor type");
    verify_elements(op, base, vector)?;
    let Some(map) = op.map("permutation_map") else { return Ok(()) };
    let ranks_agree = transfer_rank(base, vector) == Some(map.results.len());
    ensure!(op, ranks_agree, "requires a permutation_map with result dims of the same rank as the vector type");
    ensure!(op, map.symbols == 0, "requires permutation_map without symbols");
    let inputs_agree = map.inputs() == base.rank();
    ensure!(op, inputs_agree, "requires a permutation_map with input dims of the same rank as the source type");
    verify_permutation(op, map)?;
    if let Some(given) = op.group("mask").next().map(|mask| mask.ty()) {
        let inferred = mask_type(vector, map);
        ensure!(
            op,
            inferred == *given,
            "inferred mask type ('{inferred}') and mask operand type ('{given}') don't match"
        );
    }
    let flags = op.attrs().get("in_bounds").and_then(Attr::as_array).map_or(map.results.len(), <[_]>::len);
    ensure!(
        op,
        flags == map.results.len(),
        "expects the in_bounds attr of same rank as permutation_map results: affine_map<{map}> vs inBounds of size: {flags}"
    );
    Ok(())
}

fn verify_elements(op: Op<'_>, base: &Shaped, vector: &Shaped) -> VerifyResult {
    let (bits, what) = match &base.element {
        Type::Vector(element) => (minor_bits(element), "minor 1-D vector of the source"),
        scalar => (minor_bits(&Shaped::new(&[], scalar.clone())), "source element type"),
    };
    let divides = minor_bits(vector).zip(bits).is_none_or(|(whole, part)| part == 0 || whole % part == 0);
    ensure!(
        op,
        divides,
        "requires the bitwidth of the minor 1-D vector to be an integral multiple of the bitwidth of the {what}"
    );
    ensure!(
        op,
        transfer_rank(base, vector).is_some(),
        "requires source vector element and vector result ranks to match."
    );
    let masks_vectors = matches!(base.element, Type::Vector(_)) && op.group("mask").len() > 0;
    ensure!(op, !masks_vectors, "does not support masks with vector element type");
    Ok(())
}

fn verify_permutation(op: Op<'_>, map: &AffineMap) -> VerifyResult {
    let mut seen = vec![false; map.inputs()];
    for result in &map.results {
        match *result {
            AffineExpr::Const(0) if op.is(Vector::TransferRead) => {}
            AffineExpr::Const(0) => return Err(op.op_error("should not have broadcast dimensions")),
            AffineExpr::Dim(dim) => {
                let is_new = !std::mem::replace(&mut seen[dim as usize], true);
                ensure!(
                    op,
                    is_new,
                    "requires a permutation_map that is a permutation (found one dim used more than once)"
                );
            }
            _ => {
                return Err(op.op_error(
                    "requires a projected permutation_map (at most one dim or the zero constant can appear in each result)",
                ));
            }
        }
    }
    Ok(())
}

pub fn verify_read(op: Op<'_>) -> VerifyResult {
    let base = shape_of(op.operand(0));
    verify_transfer(op, base, shape_of(op.result()))?;
    let message = match base.element {
        Type::Vector(_) => "requires source element type and padding type to match.",
        _ => "requires formal padding and source of the same elemental type",
    };
    ensure!(op, op.group("padding").all(|padding| *padding.ty() == base.element), "{message}");
    Ok(())
}

pub fn verify_write(op: Op<'_>) -> VerifyResult {
    verify_transfer(op, shape_of(op.operand(1)), shape_of(op.operand(0)))
}
