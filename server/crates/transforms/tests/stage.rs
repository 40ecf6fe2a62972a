//! The stage driver, with a stage that splits each `complex` value into its two parts.

use expect_test::expect;
use mlir_lens_dialects::{Arith, Builtin, MemRef};
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::print::print;
use mlir_lens_ir::{Attr, Op, OpKind, Type, parse};
use mlir_lens_transforms::{ConvertedTypes, Rewriter, Stage, apply_stage};

/// It also drops `none` values, fails at `arith.select`, and turns each `memref.alloc` into a global.
struct SplitComplex;

impl Stage for SplitComplex {
    type Error = String;

    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        match ty {
            Type::Complex(part) => std::iter::repeat_n((**part).clone(), 2).collect(),
            Type::None => ConvertedTypes::new(),
            _ => ConvertedTypes::from_iter([ty.clone()]),
        }
    }

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), String> {
        if op.is(Arith::Select) {
            return Err(format!("cannot split {}", op.result()));
        }
        if !op.is(MemRef::Alloc) {
            rewriter.copy_op(op);
            return Ok(());
        }
        let ty = op.result().ty();
        rewriter.add_global("arena", |builder| {
            let global = builder.op(MemRef::Global).attr("sym_name", Attr::string("arena"));
            global.attr("type", Attr::Type(ty.clone())).build();
        });
        let buffer =
            rewriter.builder.op(MemRef::GetGlobal).attr("name", Attr::Symbol("arena".into())).value(ty.clone());
        rewriter.map_values(op.results(), &[buffer]);
        Ok(())
    }
}

/// Transforms each outermost op of `text` by itself. Returns the errors, or else the printed ops, which must verify.
fn transform(text: &str) -> Result<String, Vec<String>> {
    let parse_valid = |text: &str| {
        let parsed = parse(text.into(), &BUILTIN_REGISTRY, &(), Some(Builtin::Module.definition()));
        assert_eq!(parsed.diagnostics, [], "{text}");
        assert_eq!(mlir_lens_verify::verify(&parsed.body, &parsed.body.root()), [], "{text}");
        parsed.body
    };
    let mut printed = String::new();
    for op in parse_valid(text).ops() {
        let output = apply_stage(SplitComplex, op);
        if !output.errors.is_empty() {
            return Err(output.errors);
        }
        printed += &(print(&output.body, output.body.ops(), Default::default()) + "\n");
    }
    parse_valid(&printed);
    Ok(printed)
}

#[test]
fn callers_and_callees_convert_to_the_same_signature() {
    let text = "
        func.func private @callee(none, complex<f32> {a.first}, i8 {a.second}) -> complex<f32>
        func.func @caller(%z: complex<f32>, %unit: none, %n: i8) -> complex<f32> {
          %w = func.call @callee(%unit, %z, %n) : (none, complex<f32>, i8) -> complex<f32>
          func.return %w : complex<f32>
        }";
    expect![[r#"
        func.func private @callee(f32 {a.first}, f32 {a.first}, i8 {a.second}) -> (f32, f32)
        func.func @caller(%z: f32, %0: f32, %n: i8) -> (f32, f32) {
          %w, %1 = func.call @callee(%z, %0, %n) : (f32, f32, i8) -> (f32, f32)
          func.return %w, %1 : f32, f32
        }
    "#]]
    .assert_eq(&transform(text).unwrap());
}

#[test]
fn branches_pass_every_replacement_value() {
    let text = "
        func.func @f(%condition: i1, %n: i32, %z: complex<f32>) {
          cf.cond_br %condition, ^exit(%z : complex<f32>), ^choose(%n : i32)
        ^choose(%m: i32):
          cf.switch %m : i32, [
            default: ^choose(%m : i32),
            1: ^exit(%z : complex<f32>),
            2: ^choose(%n : i32)
          ]
        ^exit(%w: complex<f32>):
          func.return
        }";
    expect![[r#"
        func.func @f(%condition: i1, %n: i32, %z: f32, %0: f32) {
          cf.cond_br %condition, ^exit(%z, %0 : f32, f32), ^choose(%n : i32)
        ^choose(%m: i32):
          cf.switch %m : i32, [
            default: ^choose(%m : i32),
            1: ^exit(%z, %0 : f32, f32),
            2: ^choose(%n : i32)
          ]
        ^exit(%w: f32, %1: f32):
          func.return
        }
    "#]]
    .assert_eq(&transform(text).unwrap());
}

#[test]
fn a_global_is_added_once_before_the_function() {
    let text = "
        func.func @f() {
          %a = memref.alloc() : memref<4xi8>
          %b = memref.alloc() : memref<4xi8>
          memref.copy %a, %b : memref<4xi8> to memref<4xi8>
          func.return
        }";
    expect![[r#"
        memref.global @arena : memref<4xi8>
        func.func @f() {
          %a = memref.get_global @arena : memref<4xi8>
          %b = memref.get_global @arena : memref<4xi8>
          memref.copy %a, %b : memref<4xi8> to memref<4xi8>
          func.return
        }
    "#]]
    .assert_eq(&transform(text).unwrap());
}

#[test]
fn a_stage_reports_every_error() {
    let text = "
        func.func @f(%condition: i1, %z: complex<f32>) -> complex<f32> {
          %a = arith.select %condition, %z, %z : complex<f32>
          %b = arith.select %condition, %a, %z : complex<f32>
          func.return %b : complex<f32>
        }";
    assert_eq!(transform(text).unwrap_err(), ["cannot split %a", "cannot split %b"]);
}
