use expect_test::expect;

use crate::fixture::{at, fixture};

const HEAP: &str = "
// The file's own comment.

// About @scratch.
func.func @scratch(%k: index, %v: i16) -> i16 {
  // A buffer.
  %b = memref.alloc() : memref<12xi16> // Twelve is plenty.

  memref.store %v, %b[%k] : memref<12xi16>
  %r = memref.load %b[%k] : memref<12xi16> loc(\"a.c\":1:2)
  memref.dealloc %b : memref<12xi16>
  return %r : i16
  // The end.
}
";

#[test]
fn an_allocation_is_lowered_with_its_uses() {
    let lowered = at(HEAP, "memref.alloc").after("Lower memref.alloc to EmitC");
    expect![[r#"
        // The file's own comment.

        emitc.include <"stdlib.h">
        // About @scratch.
        func.func @scratch(%k: index, %v: i16) -> i16 {
          // A buffer.
          %0 = emitc.call_opaque "sizeof"() {args = [i16]} : () -> index
          %1 = "emitc.constant"() <{value = 12 : index}> : () -> index
          %2 = emitc.mul %0, %1 : (index, index) -> index
          %3 = emitc.call_opaque "malloc"(%2) : (index) -> !emitc.ptr<!emitc.opaque<"void">>
          %b = emitc.cast %3 : !emitc.ptr<!emitc.opaque<"void">> to !emitc.ptr<i16> // Twelve is plenty.

          %4 = emitc.subscript %b[%k] : (!emitc.ptr<i16>, index) -> !emitc.lvalue<i16>
          emitc.assign %v : i16 to %4 : !emitc.lvalue<i16>
          %5 = emitc.subscript %b[%k] : (!emitc.ptr<i16>, index) -> !emitc.lvalue<i16> loc("a.c":1:2)
          %r = emitc.load %5 : !emitc.lvalue<i16> loc("a.c":1:2)
          emitc.call_opaque "free"(%b) : (!emitc.ptr<i16>) -> ()
          return %r : i16
          // The end.
        }
    "#]]
    .assert_eq(&lowered);
    assert_eq!(at(HEAP, "  memref.store").after("Lower memref.store to EmitC"), lowered);
}

#[test]
fn a_function_keeps_its_comments_names_and_line_ends() {
    let lowered = at(HEAP, "@scratch(").after("Lower @scratch to EmitC");
    expect![[r#"
        // The file's own comment.

        emitc.include <"stdbool.h">
        emitc.include <"stddef.h">
        emitc.include <"stdint.h">
        emitc.include <"stdlib.h">
        // About @scratch.
        emitc.func @scratch(%k: index, %v: i16) -> i16 {
          // A buffer.
          %0 = emitc.call_opaque "sizeof"() {args = [i16]} : () -> index
          %1 = "emitc.constant"() <{value = 12 : index}> : () -> index
          %2 = emitc.mul %0, %1 : (index, index) -> index
          %3 = emitc.call_opaque "malloc"(%2) : (index) -> !emitc.ptr<!emitc.opaque<"void">>
          %b = emitc.cast %3 : !emitc.ptr<!emitc.opaque<"void">> to !emitc.ptr<i16> // Twelve is plenty.

          %4 = emitc.subscript %b[%k] : (!emitc.ptr<i16>, index) -> !emitc.lvalue<i16>
          emitc.assign %v : i16 to %4 : !emitc.lvalue<i16>
          %5 = emitc.subscript %b[%k] : (!emitc.ptr<i16>, index) -> !emitc.lvalue<i16> loc("a.c":1:2)
          %r = emitc.load %5 : !emitc.lvalue<i16> loc("a.c":1:2)
          emitc.call_opaque "free"(%b) : (!emitc.ptr<i16>) -> ()
          emitc.return %r : i16
          // The end.
        }
    "#]]
    .assert_eq(&lowered);
    let windows = |text: &str| text.trim_start().replace('\n', "\r\n").replace("  ", "\t");
    assert_eq!(at(&windows(HEAP), "@scratch(").after("Lower @scratch to EmitC"), windows(&lowered));
}

#[test]
fn callers_and_globals_follow_a_function() {
    let text = "
module {
  memref.global \"private\" @state : memref<i32> = dense<7>
  func.func @both(%m: memref<2xi32>, %i: index) -> (i32, i32) {
    %g = memref.get_global @state : memref<i32>
    %a = memref.load %g[] : memref<i32>
    %b = memref.load %m[%i] : memref<2xi32>
    return %a, %b : i32, i32
  }
  func.func @caller(%m: memref<2xi32>, %i: index) -> i32 {
    %r:2 = call @both(%m, %i) : (memref<2xi32>, index) -> (i32, i32)
    %sum = arith.addi %r#0, %r#1 : i32
    return %sum : i32
  }
}
";
    let lowered = at(text, "@both").after("Lower @both to EmitC");
    expect![[r#"
        module {
          emitc.include <"stdbool.h">
          emitc.include <"stddef.h">
          emitc.include <"stdint.h">
          emitc.verbatim "typedef struct { int32_t r0; int32_t r1; } results_i32_i32;"
          emitc.global static @state : i32 = 7
          emitc.func @both(%m: !emitc.array<2xi32>, %i: index) -> !emitc.opaque<"results_i32_i32"> {
            %g = emitc.get_global @state : !emitc.lvalue<i32>
            %a = emitc.load %g : !emitc.lvalue<i32>
            %0 = emitc.subscript %m[%i] : (!emitc.array<2xi32>, index) -> !emitc.lvalue<i32>
            %b = emitc.load %0 : !emitc.lvalue<i32>
            %results = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<!emitc.opaque<"results_i32_i32">>
            %1 = "emitc.member"(%results) <{member = "r0"}> : (!emitc.lvalue<!emitc.opaque<"results_i32_i32">>) -> !emitc.lvalue<i32>
            emitc.assign %a : i32 to %1 : !emitc.lvalue<i32>
            %2 = "emitc.member"(%results) <{member = "r1"}> : (!emitc.lvalue<!emitc.opaque<"results_i32_i32">>) -> !emitc.lvalue<i32>
            emitc.assign %b : i32 to %2 : !emitc.lvalue<i32>
            %3 = emitc.load %results : !emitc.lvalue<!emitc.opaque<"results_i32_i32">>
            emitc.return %3 : !emitc.opaque<"results_i32_i32">
          }
          func.func @caller(%m: memref<2xi32>, %i: index) -> i32 {
            %0 = builtin.unrealized_conversion_cast %m : memref<2xi32> to !emitc.ptr<i32>
            %1 = emitc.call_opaque "both"(%0, %i) : (!emitc.ptr<i32>, index) -> !emitc.opaque<"results_i32_i32">
            %results = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<!emitc.opaque<"results_i32_i32">>
            emitc.assign %1 : !emitc.opaque<"results_i32_i32"> to %results : !emitc.lvalue<!emitc.opaque<"results_i32_i32">>
            %2 = "emitc.member"(%results) <{member = "r0"}> : (!emitc.lvalue<!emitc.opaque<"results_i32_i32">>) -> !emitc.lvalue<i32>
            %3 = "emitc.member"(%results) <{member = "r1"}> : (!emitc.lvalue<!emitc.opaque<"results_i32_i32">>) -> !emitc.lvalue<i32>
            %r_0 = emitc.load %2 : !emitc.lvalue<i32>
            %r_1 = emitc.load %3 : !emitc.lvalue<i32>
            %sum = arith.addi %r_0, %r_1 : i32
            return %sum : i32
          }
        }
    "#]].assert_eq(&lowered);
    assert_eq!(fixture(&lowered).for_c().diagnostics(), "");
}

#[test]
fn nothing_is_offered_for_what_is_broken_refused_or_done() {
    let titles = |body: &str| {
        fixture(&format!("func.func @f(%x: i32, %v: vector<2xi32>) {{\n  {body}\n  return\n}}")).action_titles()
    };
    assert_eq!(titles("%y = $0arith.addi %x, %x : i32"), ["Lower arith.addi to EmitC", "Lower @f to the LLVM dialect"]);
    assert_eq!(titles("%y = $0arith.addi %v, %v : vector<2xi32>"), ["Lower @f to the LLVM dialect"]);
    assert_eq!(titles("%y = $0arith.addi %x, %missing : i32"), ["Add an expected-error line"]);
    assert!(fixture("emitc.func $0@f() {\n  emitc.return\n}").action_titles().is_empty());
}

#[test]
fn comments_stay_in_their_regions_and_attributes_on_their_function() {
    let text = "
func.func @f(%a: index {my.a}) attributes {my.tag} {
  scf.for %i = %a to %a step %a { // head
    // todo
  } // end
  return
}
";
    expect![[r#"
        emitc.include <"stdbool.h">
        emitc.include <"stddef.h">
        emitc.include <"stdint.h">
        emitc.func @f(%a: index {my.a}) attributes {my.tag} {
          %0 = emitc.cast %a : index to !emitc.ptrdiff_t
          %1 = emitc.cast %a : index to !emitc.ptrdiff_t
          %2 = emitc.cast %a : index to !emitc.ptrdiff_t
          emitc.for %i = %0 to %1 step %2 : !emitc.ptrdiff_t { // head
            %3 = emitc.cast %i : !emitc.ptrdiff_t to index
            %4 = emitc.cast %1 : !emitc.ptrdiff_t to index
            %5 = emitc.cast %2 : !emitc.ptrdiff_t to index
            %6 = emitc.sub %4, %3 : (index, index) -> index
            %7 = emitc.cmp le, %6, %5 : (index, index) -> i1
            emitc.if %7 {
              emitc.verbatim "break;"
            }
            // todo
          } // end
          emitc.return
        }
    "#]]
    .assert_eq(&at(text, "@f").after("Lower @f to EmitC"));
}

#[test]
fn lowering_a_caller_and_then_its_callee_leaves_no_cast() {
    let text = "
func.func @caller() {
  %m = memref.alloca() : memref<4xi32>
  call @callee(%m) : (memref<4xi32>) -> ()
  return
}
func.func @callee(%m: memref<4xi32>) {
  return
}
";
    let half = at(text, "@caller").after("Lower @caller to EmitC");
    expect![[r#"
        emitc.include <"stdbool.h">
        emitc.include <"stddef.h">
        emitc.include <"stdint.h">
        emitc.declare_func @callee
        emitc.func @caller() {
          %m = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.array<4xi32>
          emitc.call @callee(%m) : (!emitc.array<4xi32>) -> ()
          emitc.return
        }
        emitc.func @callee(%m: !emitc.array<4xi32>) {
          emitc.return
        }
    "#]]
    .assert_eq(&at(&half, "@callee(%m: ").after("Lower @callee to EmitC"));
}

#[test]
fn a_use_that_c_has_no_type_for_stays_behind() {
    let text = "memref.global @g : memref<2xi8>\nfunc.func @f() {\n  %m = memref.get_global @g : memref<2xi8>\n  \
        %u = memref.cast %m : memref<2xi8> to memref<*xi8>\n  %i = arith.constant 0 : index\n  \
        %v = vector.load %m[%i] : memref<2xi8>, vector<2xi8>\n  return\n}";
    let lowered = at(text, "@g").after("Lower @g to EmitC");
    assert!(lowered.contains("emitc.get_global") && lowered.contains("%u = memref.cast"), "{lowered}");
}

#[test]
fn the_body_of_an_atomic_update_is_not_lowered_by_itself() {
    let text = "func.func @f(%m: memref<i32>) {
  %old = memref.generic_atomic_rmw %m[] : memref<i32> {
  ^bb0(%x: i32):
    %y = $0math.absi %x : i32
    memref.atomic_yield %y : i32
  }
  return
}";
    assert!(!fixture(text).action_titles().contains(&"Lower math.absi to EmitC".into()));
}

#[test]
fn views_that_form_a_ring_in_an_unreachable_block_are_not_followed_for_ever() {
    let text = "func.func @f(%i: index, %c: i1) {
  %m = memref.alloc() : memref<4xf32>
  return
^dead:
  %a = memref.cast %b : memref<4xf32> to memref<?xf32>
  %b = memref.cast %a : memref<?xf32> to memref<4xf32>
  %x = memref.load %a[%i] : memref<?xf32>
  %either = arith.select %c, %m, %b : memref<4xf32>
  memref.dealloc %b : memref<4xf32>
  return
}";
    assert_eq!(fixture(text).diagnostics(), "");
    for word in ["memref.load", "memref.alloc"] {
        assert!(!at(text, word).action_titles().iter().any(|title| title.starts_with("Use memref.alloca")));
    }
}
