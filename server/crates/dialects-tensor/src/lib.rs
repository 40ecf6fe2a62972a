//! The dialects that compute on tensors, vectors and complex numbers, and the registry of all built-in dialects.

pub mod bufferization;
pub mod complex;
pub mod linalg;
pub mod tensor;
pub mod vector;

use std::sync::{Arc, LazyLock};

pub use bufferization::Bufferization;
pub use complex::Complex;
pub use linalg::{Linalg, StructuredOp};
use mlir_lens_dialects as core_dialects;
use mlir_lens_ir::parametric::StaticDefinition;
use mlir_lens_ir::{Dialect, DialectRegistry};
pub use tensor::Tensor;
pub use vector::Vector;

/// The registry with no loaded dialect.
pub static BUILTIN_REGISTRY: LazyLock<Arc<DialectRegistry>> = LazyLock::new(|| {
    static ALL_DIALECTS: LazyLock<Vec<&Dialect>> = LazyLock::new(|| [core_dialects::DIALECTS, DIALECTS].concat());
    static ALL_PARAMETRICS: LazyLock<Vec<&StaticDefinition>> =
        LazyLock::new(|| [core_dialects::PARAMETRICS, PARAMETRICS].concat());
    let registry = DialectRegistry::new(&ALL_DIALECTS).with_builtin_parametrics(&ALL_PARAMETRICS);
    Arc::new(registry.with_removed_ops(core_dialects::REMOVED_OPS))
});

static DIALECTS: &[&Dialect] =
    &[&linalg::DIALECT, &tensor::DIALECT, &vector::DIALECT, &complex::DIALECT, &bufferization::DIALECT];

static PARAMETRICS: &[&StaticDefinition] = &[
    &linalg::ITERATOR_TYPE,
    &linalg::TYPE_FN,
    &linalg::ELEMENTWISE_KIND,
    &vector::constraints::ITERATOR_TYPE_ATTR,
    &vector::constraints::PUNCTUATION_ATTR,
];
