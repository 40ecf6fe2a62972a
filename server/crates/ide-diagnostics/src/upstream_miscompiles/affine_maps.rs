//! The maps and sets of affine ops, with the values that they are applied to.

use mlir_lens_dialects::Affine;
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Op, Value};

/// The value that a dimension or symbol of `map` stands for.
pub(super) fn input<'a>(leaf: &AffineExpr, map: &AffineMap, inputs: &[Value<'a>]) -> Option<Value<'a>> {
    match *leaf {
        AffineExpr::Dim(at) => inputs.get(at as usize).copied(),
        AffineExpr::Symbol(at) => inputs.get((map.dims + at) as usize).copied(),
        _ => None,
    }
}

/// The maps of an affine op, each with its inputs; for a loop, the lower bounds and then the upper.
pub(super) fn affine_maps(op: Op<'_>) -> Vec<(&AffineMap, Vec<Value<'_>>)> {
    let (names, skipped): (&[&str], _) = match op.kind() {
        Some(Affine::Apply | Affine::Min | Affine::Max) => (&["map"], 0),
        Some(Affine::Load) => (&["map"], 1),
        Some(Affine::Store) => (&["map"], 2),
        Some(Affine::If) => (&["condition"], 0),
        Some(Affine::For) => (&["lowerBoundMap", "upperBoundMap"], 0),
        Some(Affine::Parallel) => (&["lowerBoundsMap", "upperBoundsMap"], 0),
        _ => return vec![],
    };
    let mut operands = op.operands().skip(skipped);
    let maps = names.iter().map_while(|name| match op.attrs().get(name)? {
        Attr::Set(set) => Some(&set.map),
        _ => op.attrs().map(name),
    });
    maps.map(|map| (map, operands.by_ref().take(map.inputs()).collect())).collect()
}
