//! `lower --to c`: the signatures and the limits of vectors, unranked memrefs and integers of unusual widths.

use super::run_on;

#[track_caller]
fn assert_c_contains(text: &str, expected: &str) {
    let outcome = run_on(text, "lower --to c a.mlir");
    assert!(outcome.code == 0 && outcome.stdout.contains(expected), "{outcome:#?}");
}

#[test]
fn a_signature_follows_from_its_types() {
    for (ty, expected) in [
        ("vector<2xf32>", "void f(float a, float a_1)"),
        ("memref<3xvector<2xf32>>", "void f(float a[3][2])"),
        ("memref<*xf32>", "void f(size_t a_rank, void* a_descriptor)"),
        ("ui48", "void f(uint64_t a)"),
        ("memref<3xi4>", "void f(int8_t a[3])"),
    ] {
        assert_c_contains(&format!("func.func @f(%a: {ty}) {{\n  return\n}}"), expected);
    }
}

#[test]
fn a_type_beyond_the_limits_is_refused_with_the_cause() {
    for (ty, cause) in [
        ("vector<[4]xf32>", "C has no scalable vectors"),
        ("vector<1025xf32>", "the limit is 1024 lanes"),
        ("i65", "use i64"),
    ] {
        run_on(&format!("func.func @f(%a: {ty}) {{\n  return\n}}"), "lower --to c a.mlir").assert_fails(1, cause);
    }
    let ranked = format!("memref<{}f32>", "1x".repeat(17));
    let text =
        format!("func.func @f(%a: {ranked}) {{\n  %b = memref.cast %a : {ranked} to memref<*xf32>\n  return\n}}");
    run_on(&text, "lower --to c a.mlir").assert_fails(1, "at most rank 16");
}

#[test]
fn printed_text_is_escaped_for_c_and_for_printf() {
    let text = r#"func.func @f() {
  vector.print str "100%s \"a\\b\" ??/ {} \011\n"
  return
}"#;
    assert_c_contains(text, r#""100%%s \"a\\b\" \?\?/ {} \0011\n""#);
}
