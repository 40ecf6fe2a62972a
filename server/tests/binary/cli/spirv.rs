//! `lower --to spirv`: the text, and the refusals.

use super::{Outcome, run_on};

fn module(name: &str, parameters: &str, body: &str) -> String {
    format!(
        "gpu.module @{name} {{
  func.func @again() {{
    func.call @again() : () -> ()
    return
  }}
  gpu.func @{name}({parameters}) kernel attributes {{known_block_size = array<i32: 8, 1, 1>}} {{
    {body}
    gpu.return
  }}
}}
"
    )
}

fn lower(text: &str) -> Outcome {
    run_on(text, "lower --to spirv a.mlir")
}

#[track_caller]
fn assert_has(outcome: &Outcome, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(outcome.stdout.contains(part), "no {part} in {outcome:#?}"));
}

#[test]
fn a_kernel_states_its_interface_and_the_assumed_target() {
    let body = "%i = gpu.global_id x\nmemref.store %v, %x[%i] : memref<?xf32>";
    let outcome = lower(&module("fill", "%x: memref<?xf32>, %v: f32", body));
    assert_has(&outcome, &["the target is Vulkan 1.1", "GLCompute %fill \"fill\"", "LocalSize 8 1 1", "%x Binding 0"]);
    assert_eq!(outcome.stdout.matches("OpCapability").count(), 1);
}

#[test]
fn kernels_keep_their_names_unless_those_clash() {
    let again = module("a", "", "").replace("module @a", "module @c");
    let outcome = lower(&[module("a", "", ""), module("b", "", ""), again].concat());
    assert_has(&outcome, &["GLCompute %a \"a\"", "GLCompute %b \"b\"", "GLCompute %a_2 \"a.2\""]);
}

#[test]
fn a_plain_function_is_a_library() {
    let outcome = lower("func.func @nan() -> f32 {\n%x = arith.constant 0x7FC00000 : f32\nreturn %x : f32\n}");
    assert_has(&outcome, &["OpCapability Linkage", "OpConstant %f32 0x1.8p+128"]);
}

#[test]
fn a_refusal_names_its_cause() {
    for (body, cause) in [
        ("%m = memref.alloc() : memref<4xf32>", "its type has no storage class"),
        ("%m = memref.alloc() : memref<4xf32, 6>", "use memref.alloca"),
        ("%m = memref.alloca(%n) : memref<?xf32, 6>", "dynamic extent"),
        ("%m = memref.alloc() : memref<0xf32, 3>", "zero extent"),
        ("%m = memref.alloc() : memref<4xcomplex<f32>, 3>", "use integers, floats or vectors"),
        ("%m = memref.alloc() : memref<4097xf32, 3>", "16388 bytes of workgroup memory"),
        ("func.call @again() : () -> ()", "no recursion"),
    ] {
        lower(&module("k", "%n: index", body)).assert_fails(1, cause);
    }
}

#[test]
fn what_the_target_lacks_is_named() {
    let atomic = "%old = memref.atomic_rmw addf %v, %x[] : (f32, memref<f32>) -> f32";
    for (vce, parameters, body, cause) in [
        ("v1.3, [Shader], []", "%x: memref<4xf64>", "", "Float64"),
        ("v1.0, [Shader], []", "%x: memref<4xf32>", "", "SPV_KHR_storage_buffer_storage_class"),
        ("v1.3, [Shader], []", "%x: memref<f32>, %v: f32", atomic, "AtomicFloat32AddEXT"),
    ] {
        let target = format!("#spirv.target_env<#spirv.vce<{vce}>, #spirv.resource_limits<>>");
        let text = format!("module attributes {{spirv.target_env = {target}}} {{\n{}}}", module("k", parameters, body));
        lower(&text).assert_fails(1, cause);
    }
}

#[test]
fn a_step_counts_in_its_own_element_type() {
    let outcome =
        lower("func.func @f() -> vector<2xi64> {\n%v = vector.step : vector<2xi64>\nreturn %v : vector<2xi64>\n}");
    assert_has(&outcome, &["OpCompositeConstruct %v2i64 %i64_0 %i64_1"]);
}

fn with_target(vce: &str, limits: &str, text: &str) -> String {
    let target = format!("#spirv.target_env<#spirv.vce<{vce}>, #spirv.resource_limits<{limits}>>");
    format!("module attributes {{spirv.target_env = {target}}} {{\n{text}}}")
}

#[test]
fn float_arithmetic_is_exact_unless_fastmath_allows_reassociation() {
    let format_kernel = |flags| {
        let body = format!("%sum = arith.addf %v, %v {flags} : f32\nmemref.store %sum, %x[] : memref<f32>");
        module("k", "%x: memref<f32>, %v: f32", &body)
    };
    for (flags, is_exact) in
        [("", true), ("fastmath<contract>", true), ("fastmath<reassoc,contract>", false), ("fastmath<fast>", false)]
    {
        let vulkan = lower(&format_kernel(flags));
        assert_eq!((vulkan.code, vulkan.stdout.contains("OpDecorate %sum NoContraction")), (0, is_exact), "{flags}");
        let opencl = lower(&with_target("v1.0, [Kernel, Addresses], []", "", &format_kernel(flags)));
        assert_eq!((opencl.code, opencl.stdout.contains("%k ContractionOff")), (0, is_exact), "{flags}");
    }
    let offering = with_target("v1.4, [Shader, SignedZeroInfNanPreserve], []", "", &format_kernel(""));
    assert_has(&lower(&offering), &["OpExecutionMode %k SignedZeroInfNanPreserve 32"]);
}

#[test]
fn buffers_are_aliased_and_coherent_where_that_matters() {
    let copy = "memref.copy %x, %y : memref<f32> to memref<f32>";
    for (attribute, body, expected) in [
        ("", "", &[][..]),
        ("", "gpu.barrier", &[]),
        ("", copy, &["%x Aliased", "%y Aliased"]),
        ("{llvm.noalias}", copy, &[]),
        ("{llvm.noalias}", &format!("{copy}\ngpu.barrier"), &["%y Coherent"]),
        ("", &format!("{copy}\ngpu.barrier"), &["%x Aliased", "%x Coherent", "%y Aliased", "%y Coherent"]),
    ] {
        let outcome = lower(&module("k", &format!("%x: memref<f32> {attribute}, %y: memref<f32>, %n: i32"), body));
        let decorations = outcome.stdout.lines().filter_map(|line| line.strip_prefix("OpDecorate "));
        let actual: Vec<_> = decorations.filter(|it| it.ends_with("Aliased") || it.ends_with("Coherent")).collect();
        assert_eq!((outcome.code, &actual[..]), (0, expected), "{attribute} {body}");
    }
}

#[test]
fn a_unary_op_takes_a_constant_zero() {
    let body =
        "%zero = arith.constant 0.0 : f32\n%bits = arith.bitcast %zero : f32 to i32\n%negated = arith.negf %zero : f32";
    assert_eq!(lower(&module("k", "", body)).code, 0);
}

#[test]
fn an_index_that_does_not_fit_32_signed_bits_is_refused() {
    for body in [
        "%large = arith.constant 3000000000 : index",
        "%large = index.constant 3000000000",
        "%large = arith.constant dense<[1, 3000000000]> : vector<2xindex>",
        "affine.for %i = 0 to 3000000000 {\n}",
        "%v = memref.reinterpret_cast %x to offset: [0], sizes: [3000000000], strides: [0]
           : memref<?xf32> to memref<3000000000xf32, strided<[0]>>
         %c0 = arith.constant 0 : index
         %size = memref.dim %v, %c0 : memref<3000000000xf32, strided<[0]>>",
    ] {
        lower(&module("k", "%x: memref<?xf32>", body)).assert_fails(1, "which 3000000000 does not fit");
    }
    assert_eq!(lower(&module("k", "", "%greatest = arith.constant 2147483647 : index")).code, 0);
}

#[test]
fn a_workgroup_must_fit_the_stated_limits() {
    let lower_with = |limits| lower(&with_target("v1.3, [Shader], []", limits, &module("k", "", "")));
    lower_with("max_compute_workgroup_invocations = 0x7").assert_fails(1, "8 invocations, and the target's limit is 7");
    lower_with("max_compute_workgroup_size = [4 : i32, 8 : i32, 8 : i32]").assert_fails(1, "size 8 in x");
    assert_eq!(lower_with("max_compute_workgroup_invocations = 8, max_compute_workgroup_size = [8, 1, 1]").code, 0);
}

#[test]
fn inlining_is_refused_by_its_size_before_anything_is_inlined() {
    let format_function = |level: usize| {
        let call = format!("call @f{}(%m) : (memref<4xi32>) -> ()\n", level + 1);
        format!("func.func @f{level}(%m: memref<4xi32>) {{\n{}return\n}}\n", call.repeat(2))
    };
    // Inlining even one path would reach this op, and report it instead.
    let leaf = "func.func @f30(%m: memref<4xi32>) {\nmemref.dealloc %m : memref<4xi32>\nreturn\n}";
    let outcome =
        run_on(&((0..30).map(format_function).collect::<String>() + leaf), "lower --to spirv --function f0 a.mlir");
    outcome.assert_fails(1, "inlining stops at 262144 ops");
    assert!(!outcome.stderr.contains("in @f1,"), "{}", outcome.stderr);
}
