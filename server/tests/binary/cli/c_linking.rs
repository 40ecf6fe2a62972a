//! `lower --to c`: the names and headers by which the output meets other code.

use super::run_on;

#[track_caller]
fn lowered(text: &str, flags: &str) -> String {
    let outcome = run_on(text, format!("lower --to c a.mlir {flags}").trim_end());
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    outcome.stdout
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    run_on(text, "lower --to c a.mlir").assert_fails(1, cause);
}

fn calling(name: &str) -> String {
    format!("func.func private @\"{name}\"()\nfunc.func @f() {{\ncall @\"{name}\"() : () -> ()\nreturn\n}}\n")
}

#[test]
fn an_external_keeps_any_name_that_compilers_take() {
    for name in ["__nv_sync", "_Z3barv", "v1", "größe", "a$b"] {
        let c = lowered(&calling(name), "");
        assert!(c.contains(&format!("extern void {name}(void);")) && c.contains(&format!("  {name}();")), "{c}");
    }
}

#[test]
fn an_external_that_would_need_another_name_is_refused_where_it_is_used() {
    assert_refused(&calling("größe 名"), "is not a C identifier");
    assert_refused(&calling("_Bool"), "is a keyword");
    assert_refused(&calling("a.b"), "'func.call' cannot be lowered");
    assert_refused(&calling("errno"), "belongs to a standard header");
    let global = "memref.global @a.b : memref<f32>
        func.func @f() -> memref<f32> {
          %m = memref.get_global @a.b : memref<f32>
          return %m : memref<f32>
        }";
    assert_refused(global, "@a.b must keep its name to link");
    assert_refused(&calling("a.b").replace("func.func", "emitc.func"), "@a.b must keep its name to link");
    assert!(lowered("func.func private @a.b()", "").contains("a_b(void);"));
}

#[test]
fn a_standard_function_must_have_the_type_that_its_header_gives_it() {
    for fitting in ["@lround(f64) -> i64", "@ldexpf(f32, i32) -> f32", "@ilogb(f64) -> i32", "@erf(f64) -> f64"] {
        assert!(!lowered(&format!("func.func private {fitting}"), "").contains("extern"), "{fitting}");
    }
    for unfit in ["@lround(f64) -> f64", "@frexp(f64) -> f64", "@sqrtl(f32) -> f32", "@nan(f64) -> f64"] {
        assert_refused(&format!("func.func private {unfit}"), "<math.h> declares");
    }
}

#[test]
fn an_external_of_several_modules_is_declared_once_before_all_its_uses() {
    let module = format!("module {{\n{}}}\n", calling("e"));
    let c = lowered(&module.repeat(2), "");
    assert!(c.matches("extern").count() == 1 && c.find("extern") < c.find("  e();"), "{c}");
    let other = "module {\nfunc.func private @e(i32)\n}\n";
    assert!(lowered(&format!("{module}{other}"), "").contains("extern void e(void);"));
    assert_refused(&format!("{other}{module}"), "another module gives @e another type");
}

#[test]
fn an_external_is_what_another_module_defines_in_public_with_its_type() {
    let user = format!("module {{\n{}}}\n", calling("e"));
    let library = |head: &str| format!("module {{\nfunc.func {head} {{\nreturn\n}}\n}}\n");
    for text in [library("@e()") + &user, user.clone() + &library("@e()")] {
        let c = lowered(&text, "");
        assert!(c.contains("\nvoid e(void) {") && c.contains("  e();") && !c.contains("e_1"), "{c}");
        assert!(c.find("void e(void)") < c.find("  e();") && !c.contains("extern"), "{c}");
    }
    for other in [library("private @e()"), library("@e(%x: i32)"), library("@e()").repeat(2)] {
        assert!(lowered(&(other.clone() + &user), "").contains("void e_1("), "{other}");
    }
    let globals = "module { memref.global @g : memref<2xi8> }\nmodule { memref.global @g : memref<2xi8> = dense<1> }";
    let c = lowered(globals, "");
    assert!(c.contains("\nint8_t g[2] = {") && c.matches("int8_t g").count() == 1, "{c}");
}

const ROOT: &str = r#"emitc.func @f(%x: f32) -> f32 {
  %0 = call_opaque "sqrtf"(%x) : (f32) -> f32
  call_opaque "assert"(%0) : (f32) -> ()
  return %0 : f32
}"#;

#[test]
fn an_opaque_call_of_a_standard_function_gets_its_header() {
    let c = lowered(ROOT, "");
    assert!(c.contains("#include <math.h>") && c.contains("#include <assert.h>"), "{c}");
    assert!(!lowered(ROOT, "--style upstream").contains("#include"));
}

#[test]
fn a_file_that_may_declare_a_standard_function_itself_gets_no_header_for_it() {
    let own = [
        r#"emitc.include "fast.h""#,
        r#"emitc.include <"fast.h">"#,
        r##"emitc.verbatim "#define sqrtf fast""##,
        "emitc.func private @sqrtf(f32) -> f32",
    ];
    for declaration in own {
        assert!(!lowered(&format!("{declaration}\n{ROOT}"), "").contains("math.h"), "{declaration}");
    }
    let c = lowered(&format!("emitc.verbatim \"#define _USE_MATH_DEFINES\"\nemitc.include <\"math.h\">\n{ROOT}"), "");
    assert!(c.find("#define") < c.find("<math.h>"), "{c}");
}

#[test]
fn no_header_is_added_that_would_clash_with_a_symbol() {
    let text = "func.func @time() {\n%t = emitc.call_opaque \"clock\"() : () -> i64\nreturn\n}";
    assert!(!lowered(text, "").contains("time.h"));
    assert!(lowered(&text.replace("@time", "@timed"), "").contains("time.h"));
    assert!(lowered(&format!("emitc.func private @cosf(f32) -> f32\n{ROOT}"), "").contains("math.h"));
}

#[test]
fn memory_that_nothing_uses_is_discarded_without_a_warning() {
    let text = "func.func @f(%n: index) {
      %a = memref.alloc() : memref<4xf32>
      %b = memref.alloc() {alignment = 64} : memref<4xf32>
      %c = memref.alloca(%n) : memref<?xf32>
      return
    }";
    let c = lowered(text, "");
    for allocator in ["malloc", "aligned_alloc"] {
        assert!(c.contains(&format!("(void)!{allocator}(")), "{c}");
    }
    assert!(!c.contains("alloca"), "{c}");
}
