//! Where a `memref.global` keeps its elements, and what they start as.

use std::sync::Arc;

use mlir_lens_analysis::reach;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Op, Shaped, Type};

use crate::{LegalizationError, LegalizationResult, ModuleContext};

/// An initializer lists every element that is not zero, however short the splat that it comes from.
pub const MAX_SPLAT_ELEMENTS: i64 = 1 << 24;

fn is_plain(memref: &Shaped) -> bool {
    memref.layout.is_none() || memref.strided() == Shaped::new(&memref.dims, Type::None).strided()
}

/// The shape that the global is declared with: its own, or one row that its layout fits in. It is never empty.
pub fn global_storage(op: Op<'_>, memref: &Shaped, target: &str) -> LegalizationResult<Shaped> {
    let dims = match reach(memref) {
        _ if memref.dims.contains(&0) => &[1][..],
        _ if is_plain(memref) => &memref.dims,
        Some(count) => &[count],
        None => return Err(create_layout_error(op, target, "its layout does not fit in an array of a known size")),
    };
    Ok(Shaped::new(dims, memref.element.clone()))
}

fn create_layout_error(op: Op<'_>, target: &str, cause: &str) -> LegalizationError {
    LegalizationError::new(op, target, cause).with_help("declare it plain and view it")
}

/// The elements that the global `op` of type `memref` lists in `value`; nothing if they are all zeros.
pub fn initial_elements(
    op: Op<'_>,
    value: &Attr,
    memref: &Shaped,
    target: &str,
    module_context: &dyn ModuleContext,
) -> LegalizationResult<Option<Arc<Dense>>> {
    let dense = dense_elements(value, module_context).map_err(|why| LegalizationError::new(op, target, why))?;
    if dense.is_zero() || memref.dims.contains(&0) {
        return Ok(None);
    }
    if dense.stored().len() > 1 && !is_plain(memref) {
        return Err(create_layout_error(op, target, "MLIR does not say where a layout puts the listed elements"));
    }
    if dense.stored().len() == 1
        && global_storage(op, memref, target)?.count().is_none_or(|count| count > MAX_SPLAT_ELEMENTS)
    {
        let cause = format!("its initializer would list one value more than {MAX_SPLAT_ELEMENTS} times");
        return Err(LegalizationError::new(op, target, cause).with_help("leave it uninitialized and fill it in a loop"));
    }
    Ok(Some(dense))
}

/// The elements that `value` lists or names as a resource, or why they cannot be had.
pub fn dense_elements(value: &Attr, module_context: &dyn ModuleContext) -> Result<Arc<Dense>, String> {
    let resource = match value {
        Attr::Dense(dense) => return Ok(dense.clone()),
        Attr::Resource(resource) => resource,
        _ => return Err("its elements are not plain integers or floats".into()),
    };
    let key = &resource.text;
    let digits =
        module_context.resource(key).ok_or_else(|| format!("the data of dense_resource<{key}> is not in the file"))?;
    // A blob starts with its alignment, in four bytes.
    let data = digits.get(8..).and_then(|digits| const_hex::decode(digits).ok());
    let count = resource.ty.as_shaped().and_then(|shaped| shaped.count());
    let size = Dense::element_bytes(resource.ty.element())
        .zip(count)
        .and_then(|(bytes, count)| bytes.checked_mul(count as usize));
    match data.filter(|data| Some(data.len()) == size) {
        Some(data) => Ok(Arc::new(Dense { ty: resource.ty.clone(), data })),
        None => Err(format!("the data of dense_resource<{key}> does not fit {}", resource.ty)),
    }
}
