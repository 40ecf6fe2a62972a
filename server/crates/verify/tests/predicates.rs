//! Three-valued logic of constraint predicates.

use mlir_lens_ir::Type;
use mlir_lens_ir::definition::TypePredicate::{AllOf, AnyOf, Float, Integer, Not, Unknown};
use mlir_lens_ir::definition::{Answer, Shared, TypePredicate};

#[test]
fn an_unknown_operand_decides_only_if_the_others_do_not() {
    let evaluate = |predicate: TypePredicate| predicate.evaluate(&Type::F32);
    assert_eq!(evaluate(AnyOf(Shared::from_iter([Unknown, Float]))), Answer::Yes);
    assert_eq!(evaluate(AnyOf(Shared::from_iter([Unknown, Integer]))), Answer::Unknown);
    assert_eq!(evaluate(AllOf(Shared::from_iter([Unknown, Float]))), Answer::Unknown);
    assert_eq!(evaluate(AllOf(Shared::from_iter([Unknown, Integer]))), Answer::No);
    assert_eq!(evaluate(Not(Unknown.into())), Answer::Unknown);
}

#[test]
fn an_opaque_type_neither_satisfies_nor_violates_a_predicate() {
    assert_eq!(Float.evaluate(&Type::Unknown), Answer::Unknown);
    assert_eq!(Not(Float.into()).evaluate(&Type::Unknown), Answer::Unknown);
}
