//! Arrays of complex numbers as arrays of their parts, with a last dimension of 2.

use std::sync::Arc;

use mlir_lens_ir::attr::{Dense, TypedText};
use mlir_lens_ir::types::Strided;
use mlir_lens_ir::{Attr, DYNAMIC, Shaped, Type, parse};

use super::get_part_type;
use crate::BUILTIN_REGISTRY;

/// A splat with two different parts is no splat once it is split, so each element is stored.
const MAX_REPEATED_ELEMENTS: i64 = 1 << 20;

/// The memref of parts with the same bytes as `memref`. `None` unless that has complex elements and a strided layout.
pub fn split_memref(memref: &Shaped) -> Option<Shaped> {
    let mut split = Shaped { element: get_part_type(&memref.element)?.clone(), ..memref.clone() };
    if memref.ranked {
        split.dims.push(2);
    }
    if memref.layout.is_some() {
        let double = |extent: i64| extent.checked_mul(2).unwrap_or(DYNAMIC);
        let Strided { offset, strides } = memref.strided()?;
        let strides = strides.into_iter().map(double).chain([1]).collect();
        split.layout = Some(Attr::Strided(Arc::new(Strided { offset: double(offset), strides })));
    }
    Some(split)
}

/// The parts of the complex elements `value`. `None` if they are sparse, malformed or of an uncommon type.
pub fn split_elements(value: &Attr) -> Option<Attr> {
    let (Attr::Literal(typed) | Attr::Resource(typed)) = value else { return None };
    let shaped = typed.ty.as_shaped()?;
    let split = split_memref(&Shaped::new(&shaped.dims, shaped.element.clone()))?;
    let pair_type = Type::Tensor(Arc::new(Shaped::new(&[2], split.element.clone())));
    let ty = Type::Tensor(Arc::new(split));
    if let Attr::Resource(_) = value {
        return Some(Attr::Resource(Arc::new(TypedText { text: typed.text.clone(), ty })));
    }
    let rows = typed.text.replace('(', "[").replace(')', "]");
    if let Some(dense) = parse_dense(&rows, &ty) {
        return Some(Attr::Dense(dense));
    }
    let pair = parse_dense(&rows, &pair_type)?;
    let data = match pair.splat() {
        Some(_) => pair.data[..Dense::element_bytes(ty.element())?].to_vec(),
        None => pair.data.repeat(shaped.count().filter(|&count| count <= MAX_REPEATED_ELEMENTS)? as usize),
    };
    Some(Attr::Dense(Arc::new(Dense { ty, data })))
}

fn parse_dense(literal: &str, ty: &Type) -> Option<Arc<Dense>> {
    let parsed = parse(format!("%0 = arith.constant {literal} : {ty}").into(), &BUILTIN_REGISTRY, &(), None);
    let constant = parsed.body.ops().next()?;
    if let Attr::Dense(dense) = constant.get("value")? { Some(dense.clone()) } else { None }
}
