//! Reading, writing and migrating the syntax of each MLIR release.

use mlir_lens_ide_assists::fix_all;
use mlir_lens_ir::Release;

use crate::fixture::{Fixture, at, fixture};

fn wrap_in_function(body: &str) -> String {
    let arguments = "%m: memref<8xf32>, %i: index, %f: f32, %h: f16, %n: i32, %p: !emitc.ptr<i32>";
    format!("func.func private @g(f32)\nfunc.func @f({arguments}) {{\n  {body}\n  return\n}}\n")
}

fn with_release(mut file: Fixture, release: u8) -> Fixture {
    file.settings.release = Some(Release(release));
    file
}

fn migrate(text: &str, release: u8) -> String {
    let file = with_release(fixture(text), release);
    file.with(fix_all(&file.snapshot, &file.settings).edits)
}

#[test]
fn attributes_move_between_releases() {
    for (old, new) in [
        (
            "%0 = memref.alloc() {alignment = 64 : i64} : memref<4xf32>",
            "%0 = memref.alloc() alignment = 64 : memref<4xf32>",
        ),
        (
            "%0 = memref.load %m[%i] {nontemporal = true, a.b} : memref<8xf32>",
            "%0 = memref.load %m[%i] nontemporal(true) {a.b} : memref<8xf32>",
        ),
        ("call @g(%f) {no_inline} : (f32) -> ()", "call @g(%f) <no_inline> : (f32) -> ()"),
        (
            "emitc.call_opaque \"h\"() {args = [1 : i8]} : () -> ()",
            "emitc.call_opaque \"h\"() <args = [1 : i8]> : () -> ()",
        ),
        (
            "%v = vector.broadcast %f : f32 to vector<4xf32>\n  %0 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>",
            "%v = vector.broadcast %f : f32 to vector<4xf32>\n  %0 = vector.extract_strided_slice %v offsets = [1], sizes = [2], strides = [1] : vector<4xf32> to vector<2xf32>",
        ),
        (
            "linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%m : memref<8xf32>) outs(%m : memref<8xf32>)",
            "linalg.elementwise <exp> ins(%m : memref<8xf32>) outs(%m : memref<8xf32>)",
        ),
        ("%0 = arith.extui %n {nonNeg} : i32 to i64", "%0 = arith.extui %n nneg : i32 to i64"),
        (
            "%0 = \"gpu.thread_id\"() <{dimension = #gpu<dim x>}> : () -> index",
            "%0 = \"gpu.thread_id\"() <{dimension = #gpu.dim<x>}> : () -> index",
        ),
    ] {
        let (old, new) = (wrap_in_function(old), wrap_in_function(new));
        assert_eq!([fixture(&old).diagnostics(), fixture(&new).diagnostics()], ["", ""]);
        assert!(with_release(fixture(&old), 24).diagnostics().contains("MLIR 24 expects"), "{old}");
        assert_eq!(migrate(&old, 24), new);
        assert_eq!(migrate(&new, 22), old);
    }
}

#[test]
fn mlir_23_has_properties_only_in_braces() {
    let call = |properties| wrap_in_function(&format!("emitc.call_opaque \"h\"() {properties} : () -> ()"));
    assert_eq!(migrate(&call("<args = [1 : i8]>"), 23), call("<{args = [1 : i8]}>"));
    assert_eq!(migrate(&call("<{args = [1 : i8]}>"), 24), call("<{args = [1 : i8]}>"));
}

#[test]
fn what_a_release_lacks_is_reported_and_kept() {
    for (body, expected) in [
        ("%0 = arith.addf %f, %f downward : f32", "MLIR 22 does not accept 'roundingmode' on 'arith.addf'"),
        ("%0 = arith.convertf %h : f16 to bf16", "MLIR 22 does not accept 'arith.convertf'"),
        ("%0 = vector.splat %f : vector<4xf32>", "MLIR 22 replaced 'vector.splat' with vector.broadcast"),
    ] {
        let text = wrap_in_function(body);
        assert_eq!(fixture(&text).diagnostics(), "");
        assert!(with_release(fixture(&text), 22).diagnostics().contains(expected), "{body}");
        assert_eq!(migrate(&text, 22), text);
    }
}

#[test]
fn removed_ops_are_replaced() {
    let apply = wrap_in_function("%x = emitc.apply \"*\"(%p) : (!emitc.ptr<i32>) -> i32");
    let expected =
        "%object_x = emitc.dereference %p : !emitc.ptr<i32>\n  %x = emitc.load %object_x : !emitc.lvalue<i32>";
    assert_eq!(migrate(&apply, 23), wrap_in_function(expected));
    let convert =
        |op| format!("func.func @f(%t: tensor<4xi8>) {{\n  %m = bufferization.{op} memref<4xi8>\n  return\n}}");
    assert_eq!(migrate(&convert("to_memref %t :"), 22), convert("to_buffer %t : tensor<4xi8> to"));
    assert!(fixture(&convert("to_memref %t :")).lower(None).contains("to bufferization.to_buffer"));
}

#[test]
fn new_ops_are_verified() {
    for (body, expected) in [
        ("%0 = arith.convertf %h : f16 to f32", "are cast incompatible"),
        ("call @g(%f) <other> : (f32) -> ()", "duplicate or unknown property in properties dictionary: other"),
        ("%0 = memref.alloc() alignment = 3 : memref<4xf32>", "attribute 'alignment' failed to satisfy constraint"),
        ("emitc.member_call_opaque %p \"m\"(%n) <args = [1 : index]> : !emitc.ptr<i32>, (i32) -> ()", "out of range"),
    ] {
        let diagnostics = fixture(&wrap_in_function(body)).diagnostics();
        assert!(diagnostics.contains(expected), "{body}: {diagnostics}");
    }
}

#[test]
fn directed_rounding_is_not_lowered_as_nearest() {
    let output = fixture(&wrap_in_function("%0 = math.fma %f, %f, %f upward : f32")).lower(Some("f"));
    assert!(output.contains("it rounds upward"), "{output}");
}

#[test]
fn a_member_call_uses_the_operator_of_its_receiver() {
    let call = "emitc.member_call_opaque %p \"reset\"(%n) <template_args = [i8]> : !emitc.ptr<i32>, (i32) -> ()";
    let output = fixture(&wrap_in_function(call)).lower(Some("f"));
    assert!(output.contains("p->reset<int8_t>(n);"), "{output}");
}

#[test]
fn an_action_writes_the_syntax_of_its_file() {
    let generic =
        "%0 = \"memref.alloca\"() <{alignment = 8, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<f32>";
    let rewrite = |file: Fixture| file.after("Write memref.alloca in custom form");
    let (plain, trunk) =
        (wrap_in_function(generic), wrap_in_function(&format!("{generic}\n  call @g(%f) <no_inline> : (f32) -> ()")));
    assert!(rewrite(at(&plain, "memref.alloca")).contains("alloca() {alignment = 8 : i64} :"));
    assert!(rewrite(at(&trunk, "memref.alloca")).contains("alloca() alignment = 8 :"));
    assert!(rewrite(with_release(at(&plain, "memref.alloca"), 24)).contains("alloca() alignment = 8 :"));
}

#[test]
fn a_miscompile_warning_names_the_release() {
    let file = fixture("func.func @double() {\n  return\n}").for_c();
    assert!(with_release(file, 24).diagnostics().contains("stock MLIR 24 would"));
}
