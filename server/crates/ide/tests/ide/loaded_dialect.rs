//! A dialect that is defined at run time gets the features of a built-in one, and breaks no assumption about those.

use std::sync::Arc;

use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ide::{Completion, completions};
use mlir_lens_ir::definition::constraints::{ANY, INDEX};
use mlir_lens_ir::definition::{
    AttrConstraint, AttrPredicate, Blocks, Coverage, TypeConstraint, TypeDerivation, TypePredicate, op,
};
use mlir_lens_ir::parametric::{ParameterDefinition, ParameterKind, ParametricDefinition};
use mlir_lens_ir::{Dialect, DialectRegistry, OpDefinition, Trait, dialect};

use crate::fixture::{Fixture, fixture};

const FUNCTION: &str = "\
func.func @f(%x: f32, %t: tensor<4xf32>, %q: !toy.queue<f32, 4>) {
  BODY
  return
}
";
const PUSH: &str = "%r = toy.push %x into %q {order = #toy.order<fifo>} : f32, !toy.queue<f32, 4>";

/// Names and formats are heap strings, as they are when they come from a file.
fn define_ops() -> Vec<OpDefinition> {
    let dialect_name = String::from("toy");
    let queue = || TypeConstraint {
        summary: format!("{dialect_name} queue").into(),
        ..TypeConstraint::new("", TypePredicate::Dialect(format!("{dialect_name}.queue").into()))
    };
    let order = AttrConstraint::new("queue order", AttrPredicate::Dialect(format!("{dialect_name}.order").into()));
    vec![
        op("push", String::from("Appends a value to a queue."))
            .operand("value", TypeConstraint::new("floating-point", TypePredicate::Float))
            .operand("queue", queue())
            .result("result", queue())
            .attr("order", order)
            .same_type(&["queue", "result"])
            .format(String::from("$value `into` $queue attr-dict `:` type($value) `,` type($queue)")),
        op("first", "")
            .operand("input", TypeConstraint::new("a C++ predicate", TypePredicate::Unknown))
            .result("result", ANY)
            .derived("result", "input", TypeDerivation::ElementType, "result is an element")
            .format("$input attr-dict `:` type($input)"),
        op("fill", "").operands("outputs", ANY).results("results", ANY).destinations("outputs"),
        op("id", "").result("result", INDEX).format("attr-dict"),
        op("graph", "").region("body", Blocks::One).traits(&[Trait::NoTerminator]).format("$body attr-dict"),
        op("exit", "").traits(&[Trait::Terminator]).format("attr-dict"),
        op("native", "").operand("input", ANY).format("custom<WrittenInCpp>($input) attr-dict"),
    ]
}

fn load_toy_dialect() -> Arc<DialectRegistry> {
    let queue = ParametricDefinition::builder("!toy.queue", "A bounded queue.")
        .parameter(ParameterDefinition::new("element", ParameterKind::Type))
        .parameter(ParameterDefinition::new("capacity", ParameterKind::Integer(1..=i64::MAX)))
        .build("`<` $element `,` $capacity `>`");
    let order = ParametricDefinition::builder("#toy.order", "Which value leaves a queue first.")
        .parameter(ParameterDefinition::new("value", ParameterKind::Keyword(vec!["fifo".into(), "lifo".into()])))
        .build("`<` $value `>`");
    let dialect = Dialect::new("toy", Coverage::Complete, define_ops()).unwrap();
    Arc::new(BUILTIN_REGISTRY.with_dialect(dialect.with_parametric(queue.unwrap()).with_parametric(order.unwrap())))
}

fn create_unloaded_fixture(body: &str) -> Fixture {
    fixture(&FUNCTION.replace("BODY", body))
}

fn create_fixture(body: &str) -> Fixture {
    let mut fixture = create_unloaded_fixture(body);
    fixture.snapshot = fixture.snapshot.with_registry(&load_toy_dialect());
    fixture
}

fn get_first_completion(body: &str) -> Completion {
    let fixture = create_fixture(body);
    completions(&fixture.snapshot, &Default::default(), fixture.cursor.unwrap()).items.remove(0)
}

#[track_caller]
fn assert_contains(actual: &str, expected: &str) {
    assert!(actual.contains(expected), "expected {expected:?} in {actual:?}");
}

#[test]
fn valid_ir_has_no_diagnostics() {
    for body in [
        PUSH,
        "%e = toy.first %t : tensor<4xf32>\n  %s = arith.addf %e, %x : f32",
        "%r = \"toy.fill\"(%t) : (tensor<4xf32>) -> tensor<4xf32>",
        // What a definition cannot decide is not an error.
        "%e = toy.first %x : f32",
        "toy.native %x with any <syntax>",
        "%r = \"toy.push\"(%x, %q) {order = #other.order} : (f32, !toy.queue<f32, 4>) -> !toy.queue<f32, 4>",
        // A trait that the definition does not list may be implemented in C++.
        "toy.graph {\n %a = arith.negf %b : f32\n %b = arith.negf %a : f32\n}",
        "scf.forall (%i) in (4) {\n scf.forall.in_parallel {\n toy.id\n }\n}",
        "affine.for %i = 0 to 4 {\n %n = toy.id\n affine.for %j = 0 to %n {\n }\n}",
    ] {
        assert_eq!(create_fixture(body).diagnostics(), "", "{body}");
    }
}

#[test]
fn ops_types_and_attributes_are_parsed_and_verified() {
    for (body, expected) in [
        (PUSH.replace("into", "onto"), "`onto` Error: expected 'into'"),
        (PUSH.replace("push", "psuh"), "`toy.psuh` Warning: custom op 'toy.psuh' is unknown"),
        (PUSH.replace(" {order = #toy.order<fifo>}", ""), "'toy.push' op requires attribute 'order'"),
        (PUSH.replace("#toy.order<fifo>", "1"), "attribute 'order' failed to satisfy constraint: queue order"),
        (PUSH.replace("fifo", "random"), "`random` Error"),
        (PUSH.replace("f32, 4", "f32, 0"), "`0` Error"),
        (PUSH.replace("f32, 4", "f32, 8"), "use of value '%q' expects different type"),
        (PUSH.replace("%q", "%x").replace("!toy.queue<f32, 4>", "f32"), "operand #1 must be toy queue, but got 'f32'"),
        (format!("{PUSH}\n  %s = arith.negf %r : f32"), "use of value '%r' expects different type"),
        ("%s = arith.negf %q : !toy.queue<f32, 4>".into(), "operand #0 must be floating-point-like"),
        ("%e = toy.first %t : tensor<4xf32>\n  %s = arith.addi %e, %e : i32".into(), "'i32' vs 'f32'"),
        ("\"toy.fill\"(%t) : (tensor<4xf32>) -> ()".into(), "tensor results (0) to be equal to the number of output"),
        ("%r = \"toy.fill\"(%t) : (tensor<4xf32>) -> tensor<8xf32>".into(), "to match type of corresponding result"),
        ("toy.exit".into(), "'toy.exit' op must be the last operation in the parent block"),
    ] {
        assert_contains(&create_fixture(&body).diagnostics(), expected);
    }
}

#[test]
fn hover_shows_the_definition() {
    let get_hover = |name: &str| create_fixture(&PUSH.replace(name, &format!("$0{name}"))).hover();
    assert_contains(&get_hover("push"), "`toy.push`: Appends a value to a queue.");
    assert_contains(&get_hover("push"), "\"toy.push\"(%x, %q) <{order = #toy.order<fifo>}>");
    assert_eq!(
        get_hover("!toy.queue"),
        "[!toy.queue]\n`!toy.queue`: A bounded queue.\n\n```mlir\n!toy.queue<element, capacity>\n```\n\n\
         - `element`: a type\n- `capacity`: an integer of at least 1\n"
    );
    assert_contains(&get_hover("toy.order"), "[#toy.order]\n`#toy.order`: Which value leaves a queue first.");
    assert_contains(&get_hover("%r"), "!toy.queue<f32, 4>");
}

#[test]
fn completion_follows_the_definition() {
    for (body, label, snippet) in [
        ("%r = toy.pu$0", "toy.push", Some("toy.push %${1:value} into %${2:queue} : ${3:type}, ${4:type}")),
        ("%r = toy.push %$0", "%x", None),
        ("%r = toy.push %x into %$0", "%q", None),
        ("%r = toy.first %q : !toy.$0", "!toy.queue", Some("!toy.queue<${1:element}, ${2:capacity}>")),
        ("%r = toy.id {order = #toy.$0}", "#toy.order", Some("#toy.order<${1|fifo,lifo|}>")),
        ("%r = toy.id {order = #toy.order<li$0>}", "lifo", None),
    ] {
        let completion = get_first_completion(body);
        assert_eq!((completion.label.as_str(), completion.snippet.as_deref()), (label, snippet), "{body}");
    }
}

#[test]
fn replacing_the_registry_updates_the_snapshot_and_frees_the_old_definitions() {
    let mut fixture = create_unloaded_fixture(&PUSH.replace("into", "onto"));
    assert_eq!(fixture.diagnostics(), "");

    fixture.snapshot = fixture.snapshot.with_registry(&load_toy_dialect());
    assert_contains(&fixture.diagnostics(), "expected 'into'");
    fixture.replace("onto", "unto");
    assert_contains(&fixture.diagnostics(), "`unto` Error: expected 'into'");

    let registry = Arc::downgrade(fixture.snapshot.registry());
    fixture.snapshot = fixture.snapshot.with_registry(&BUILTIN_REGISTRY);
    assert_eq!(fixture.diagnostics(), "");
    assert_eq!(registry.strong_count(), 0);
}

#[test]
fn a_loaded_op_is_rejected_by_a_lowering_like_an_unknown_one() {
    for body in ["%n = toy.id\n  return", "toy.exit", "toy.graph {\n toy.id\n }\n  return"] {
        let mut fixture = fixture(&format!("func.func @f() {{\n  {body}\n}}\n")).for_c().for_llvm();
        let expected = (fixture.diagnostics(), fixture.lower(None));
        assert_contains(&expected.0, "cannot be lowered");
        fixture.snapshot = fixture.snapshot.with_registry(&load_toy_dialect());
        assert_eq!((fixture.diagnostics(), fixture.lower(None)), expected);
    }
}

dialect! { Tensor, "tensor", Complete, is_lowerable = false;
    Combine = op("combine", "").traits(&[Trait::ParallelCombining]).format("attr-dict");
}

#[test]
fn a_built_in_dialect_need_not_be_lowerable() {
    static DIALECTS: &[&Dialect] = &[
        &mlir_lens_dialects::builtin::DIALECT,
        &mlir_lens_dialects::func::DIALECT,
        &mlir_lens_dialects::scf::DIALECT,
        &DIALECT,
    ];
    let registry = Arc::new(DialectRegistry::new(DIALECTS));

    let mut parallel =
        create_unloaded_fixture("scf.forall (%i) in (4) {\n scf.forall.in_parallel {\n tensor.combine\n }\n}");
    parallel.snapshot = parallel.snapshot.with_registry(&registry);
    assert_eq!(parallel.diagnostics(), "");

    let mut plain = fixture("func.func @f() {\n  tensor.combine\n  return\n}\n");
    let expected = plain.lower(None);
    plain.snapshot = plain.snapshot.with_registry(&registry);
    assert_eq!(plain.lower(None), expected);
}

#[test]
fn a_malformed_definition_is_an_error() {
    for (definition, expected) in [
        (op("a", "").operand("lhs", ANY).same_type(&["lhs", "rhs"]), "no operand or result named 'rhs'"),
        (op("a", "").view_of("source"), "no operand or result named 'source'"),
        (op("a", "").traits(&[Trait::Function]), "a function needs a region"),
    ] {
        let error = Dialect::new("toy", Coverage::Complete, vec![definition]).err().unwrap();
        assert_contains(&error.to_string(), expected);
    }
}
