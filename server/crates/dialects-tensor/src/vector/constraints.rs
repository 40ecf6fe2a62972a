//! The types and attributes that the ops of `vector` take.

use std::sync::LazyLock;

use mlir_lens_ir::definition::TypePredicate::{AllOf, Any, Float, Is, Not, Rank, Scalable, ShapedOf, Vector};
use mlir_lens_ir::definition::{AttrConstraint, AttrForm, AttrPredicate, TypeConstraint, TypePredicate};
use mlir_lens_ir::parametric::{StaticDefinition, define_keyword};
use mlir_lens_ir::{Type, shared};

use mlir_lens_dialects::enums::VECTOR_KIND;

type Constraint = &'static TypeConstraint;

pub const VECTOR: Constraint = &TypeConstraint::new("vector of any type values", Vector);
pub const WITH_DIMENSIONS: Constraint = mlir_lens_dialects::elementwise::RANKED_VECTOR;
pub const FIXED: Constraint =
    &TypeConstraint::new("fixed-length vector of any type values", AllOf(shared!([Vector, Not(shared!(Scalable))])));
pub const FLOATS: Constraint =
    &TypeConstraint::new("vector of floating-point values", AllOf(shared!([Vector, ShapedOf(shared!(Float))])));
/// MLIR after 22 counts in integers too.
pub const INDICES: Constraint = &TypeConstraint::new(
    "vector of index values of ranks 1",
    AllOf(shared!([Vector, Rank(1..=1), ShapedOf(shared!(TypePredicate::SIGNLESS_OR_INDEX))])),
);
pub const MASK: Constraint = &TypeConstraint::new(
    "vector of 1-bit signless integer values",
    AllOf(shared!([Vector, ShapedOf(shared!(Is(Type::I1)))])),
);
pub const LANE_MASK: Constraint = &TypeConstraint::new(
    "vector of 1-bit signless integer values",
    AllOf(shared!([Vector, Rank(1..=usize::MAX), ShapedOf(shared!(Is(Type::I1)))])),
);
pub const SHAPED: Constraint = &TypeConstraint::new("shaped of any type values", ShapedOf(shared!(Any)));
pub const OFFSETS: Constraint = &TypeConstraint::new(
    "vector of integer or index values",
    AllOf(shared!([
        Vector,
        Rank(1..=usize::MAX),
        ShapedOf(shared!(TypePredicate::AnyOf(shared!([TypePredicate::Integer, Is(Type::Index)]))))
    ])),
);
pub const ONE_DIMENSIONAL: Constraint =
    &TypeConstraint::new("vector of ranks 1", AllOf(shared!([Vector, Rank(1..=1)])));
pub const SCALABLE: Constraint =
    &TypeConstraint::new("scalable vector of ranks 1", AllOf(shared!([Vector, Scalable, Rank(1..=1)])));

pub static ITERATOR_TYPE_ATTR: StaticDefinition =
    LazyLock::new(|| define_keyword("#vector.iterator_type", "Whether a contraction keeps or reduces a dimension."));
pub static PUNCTUATION_ATTR: StaticDefinition =
    LazyLock::new(|| define_keyword("#vector.punctuation", "What `vector.print` writes after its value."));

pub const ITERATOR_TYPE: &AttrConstraint =
    &AttrConstraint::keywords("Iterator type", AttrForm::flags(&ITERATOR_TYPE_ATTR, &["parallel", "reduction"]));
pub const PUNCTUATION: &AttrConstraint = &AttrConstraint::keywords(
    "Punctuation for separating vectors or vector elements",
    AttrForm::flags(&PUNCTUATION_ATTR, &["no_punctuation", "newline", "comma", "open", "close"]),
);
pub const I64_ATTR: &AttrConstraint = &AttrConstraint::with_form(
    "64-bit signless integer attribute",
    AttrPredicate::integer(Type::I64),
    AttrForm::Number(Type::I64),
);
pub const BOOLS: &AttrConstraint =
    &AttrConstraint::new("1-bit boolean array attribute", AttrPredicate::ArrayOf(shared!(AttrPredicate::Bool)));
pub const COMBINING_KIND: &AttrConstraint = &AttrConstraint::keywords(
    "Kind of combining function for contractions and reductions",
    AttrForm::flags(
        &VECTOR_KIND,
        &[
            "add",
            "mul",
            "minui",
            "minsi",
            "minnumf",
            "maxui",
            "maxsi",
            "maxnumf",
            "and",
            "or",
            "xor",
            "minimumf",
            "maximumf",
            "minimumnumf",
            "maximumnumf",
        ],
    ),
);
