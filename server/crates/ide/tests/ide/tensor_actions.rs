use crate::fixture::{at, fixture};

const FUNCTION: &str = "func.func @ones(%one: f32) -> tensor<4xf32> {
  // The buffer.
  %empty = tensor.empty() : tensor<4xf32>
  %filled = linalg.fill ins(%one : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %filled : tensor<4xf32>
}
";

#[test]
fn bufferization_and_loops_keep_names_and_comments() {
    let bufferized = at(FUNCTION, "@ones").after("Bufferize @ones");
    assert!(bufferized.contains("(%one: f32) -> memref<4xf32>") && !bufferized.contains("tensor"), "{bufferized}");
    let loops = at(&bufferized, "@ones").after("Lower linalg in @ones to loops");
    assert!(loops.contains("memref.store %one") && !loops.contains("linalg"), "{loops}");
    assert_eq!((loops.matches("// The buffer.").count(), fixture(&loops).diagnostics()), (1, String::new()));
}

#[test]
fn a_function_with_a_caller_keeps_its_signature() {
    let caller = "func.func @user(%x: f32) {\n  %t = call @ones(%x) : (f32) -> tensor<4xf32>\n  return\n}\n";
    let titles = at(&[FUNCTION, caller].concat(), "@ones").action_titles();
    assert!(!titles.iter().any(|title| title.starts_with("Bufferize") || title.starts_with("Lower @")), "{titles:?}");
}

#[test]
fn an_unused_private_symbol_of_another_dialect_is_left_out() {
    let global = "ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>\n";
    assert_eq!(fixture(&[global, FUNCTION].concat()).lower(None), fixture(FUNCTION).lower(None));
}

#[test]
fn a_named_op_becomes_a_generic_one() {
    let generic = at(FUNCTION, "linalg.fill").after("Write linalg.fill as linalg.generic");
    assert!(generic.contains("%filled = linalg.generic") && generic.contains("linalg.yield %in : f32"), "{generic}");
    assert_eq!(fixture(&generic).diagnostics(), "");
}
