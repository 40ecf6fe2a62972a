//! `lower --to c`: what the output requires of its compiler and target, and that it states no more than it needs.

use super::run_on;

#[track_caller]
fn lower_to_c(text: &str, flags: &str) -> String {
    let outcome = run_on(text, format!("lower --to c a.mlir {flags}").trim_end());
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

/// The conditions and pragmas in the C of a function with these `arguments` and this `body`.
#[track_caller]
fn list_directives(arguments: &str, body: &str, flags: &str) -> Vec<String> {
    let code = lower_to_c(&format!("func.func @f({arguments}) {{\n{body}\nreturn\n}}"), flags);
    let subjects = ["SIZE_MAX", "DBL_MANT_DIG", "FLT_EVAL_METHOD", "FP_CONTRACT"];
    let directives = code.lines().filter(|line| subjects.iter().any(|subject| line.contains(subject)));
    directives.map(|line| line.split(' ').skip(1).take(3).collect::<Vec<_>>().join(" ")).collect()
}

const EXCESS_PRECISION: &str = "FLT_EVAL_METHOD != 0";
const CONTRACTION: &str = "STDC FP_CONTRACT OFF";

#[test]
fn size_t_must_be_as_wide_as_the_function_shows_an_index_to_be() {
    let (at_least_32, at_least_64) = ("SIZE_MAX < UINT32_MAX", "SIZE_MAX < UINT64_MAX");
    for (body, expected) in [
        ("%0 = arith.muli %i, %i : index", None),
        ("%0 = arith.index_cast %i : index to i64", None),
        ("%0 = arith.index_cast %n : i64 to index\n%1 = memref.load %m[%0] : memref<?xi8>", None),
        ("%c = arith.constant 70000 : index\n%0 = arith.addi %i, %c : index", Some(at_least_32)),
        ("%0 = memref.alloc() : memref<10000xi64>", Some(at_least_32)),
        ("%c = arith.constant 5000000000 : index\n%0 = arith.addi %i, %c : index", Some(at_least_64)),
        ("%0 = arith.index_cast %n : i64 to index\n%1 = arith.remsi %0, %i : index", Some(at_least_64)),
        ("%0 = arith.index_castui %i : index to i64", Some(at_least_64)),
        ("%0 = arith.shli %i, %i : index", Some(at_least_64)),
        ("%0 = math.ctlz %i : index", Some(at_least_64)),
        ("%0 = index.sizeof", Some(at_least_64)),
    ] {
        assert_eq!(list_directives("%i: index, %n: i64, %m: memref<?xi8>", body, ""), expected.as_slice(), "{body}");
    }
}

#[test]
fn a_stated_index_width_applies_and_is_required() {
    let function = "func.func @f(%i: index) -> (index, index, index) {
      %bits = index.sizeof
      %zeros = math.ctlz %i : index
      %all = arith.constant 4294967295 : index
      return %bits, %zeros, %all : index, index, index
    }";
    let module = format!("module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>}} {{\n{function}\n}}");
    for code in [lower_to_c(function, "--index-bitwidth 32"), lower_to_c(&module, "")] {
        for expected in ["#if SIZE_MAX != UINT32_MAX", "r0 = 32;", "leading_zeros(i, 32)", "r2 = -1;"] {
            assert!(code.contains(expected), "{expected} in {code}");
        }
    }
    assert!(lower_to_c(&module, "--index-bitwidth 16").contains("r0 = 16;"));
    run_on(function, "lower --to c a.mlir --index-bitwidth 24").assert_fails(1, "size_t has 16, 32 or 64");
}

#[test]
fn a_negative_constant_is_widened_from_the_width_of_its_type() {
    let text = "func.func @f() -> (index, i32) {
      %index = arith.constant -3 : index
      %word = arith.constant -3 : i32
      %0 = math.ctlz %index : index
      %1 = math.ctlz %word : i32
      return %0, %1 : index, i32
    }";
    let code = lower_to_c(text, "--index-bitwidth 32");
    assert!(
        code.contains("leading_zeros((size_t)-3, 32)") && code.contains("leading_zeros(4294967293u, 32)"),
        "{code}"
    );
}

#[test]
fn float_directives_appear_only_where_they_can_matter() {
    let fused = "%0 = arith.mulf %x, %x FLAGS : f32\n%1 = arith.addf %0, %x FLAGS : f32";
    for (body, expected) in [
        ("", &[][..]),
        ("%0 = arith.mulf %x, %x : f32", &[EXCESS_PRECISION]),
        ("%0 = arith.extf %x : f32 to f64", &["DBL_MANT_DIG != 53", EXCESS_PRECISION]),
        (&fused.replace("FLAGS", "fastmath<contract>"), &[EXCESS_PRECISION]),
        (&fused.replace("FLAGS", ""), &[EXCESS_PRECISION, CONTRACTION]),
    ] {
        assert_eq!(list_directives("%x: f32", body, ""), expected, "{body}");
    }
}

#[test]
fn lowering_the_emitc_again_repeats_no_directive() {
    let text = "func.func @f(%x: f64) -> f64 {\n%0 = arith.mulf %x, %x : f64\n%1 = arith.addf %0, %x : f64\nreturn %1 : f64\n}";
    assert_eq!(lower_to_c(&run_on(text, "lower --to emitc a.mlir").stdout, ""), lower_to_c(text, ""));
}

#[test]
fn a_view_that_stays_in_sight_leaves_other_accesses_plain() {
    let text = "func.func @f(%bytes: memref<4xi8>, %other: memref<1xf32>, %i: index) {
      %view = memref.view %bytes[%i][] : memref<4xi8> to memref<1xf32>
      %x = memref.load %view[%i] : memref<1xf32>
      memref.store %x, %other[%i] : memref<1xf32>
      return
    }";
    assert!(lower_to_c(text, "").contains("other[i] = "));
}

#[test]
fn a_bf16_fma_is_rounded_to_odd_first() {
    let text = "func.func @f(%x: bf16) -> bf16 {\n%0 = math.fma %x, %x, %x : bf16\nreturn %0 : bf16\n}";
    assert!(lower_to_c(text, "").contains("fma_rounded_to_odd(x, x, x)"));
}

#[test]
fn an_argument_of_an_overloaded_function_has_its_own_type() {
    let text = r#"emitc.func @f(%a: i8) {
      %0 = bitwise_and %a, %a : (i8, i8) -> i8
      call_opaque "w"(%0) : (i8) -> ()
      return
    }"#;
    assert!(lower_to_c(text, "--cpp").contains("  int8_t v0 = a & a;\n  w(v0);"));
}

#[test]
fn the_help_for_a_leftover_cast_or_a_standard_function_lowers_when_followed() {
    let cast = |from: &str, to: &str, op: &str| {
        format!("func.func @f(%a: {from}) -> {to} {{\n%0 = {op} %a : {from} to {to}\nreturn %0 : {to}\n}}")
    };
    for (from, to) in [("!emitc.size_t", "index"), ("!emitc.ptr<i8>", "!emitc.ptr<f32>")] {
        let leftover = cast(from, to, "builtin.unrealized_conversion_cast");
        run_on(&leftover, "lower --to c a.mlir").assert_fails(1, "help: use emitc.cast");
        lower_to_c(&cast(from, to, "emitc.cast"), "");
    }
    let refusal = run_on("func.func private @strncmp(i32)", "lower --to c a.mlir").stderr;
    let (_, suggested) = refusal.split_once("or the type ").unwrap();
    assert!(!lower_to_c(&format!("func.func private @strncmp{}", suggested.trim()), "").contains("extern"));
}

#[test]
fn a_macro_of_a_header_can_capture_no_variable() {
    let text = r#"emitc.include "gain.h"
    emitc.func @f(%gain: f64) -> f64 {
      %0 = sub %gain, %gain : (f64, f64) -> f64
      %1 = call_opaque "round"(%0) : (f64) -> f64
      %2 = call_opaque "APPLY"(%1) : (f64) -> f64
      return %2 : f64
    }"#;
    let code = lower_to_c(text, "");
    assert!(code.contains("f(double v_gain)") && code.contains("= round(v_v0);"), "{code}");
}
