use crate::fixture::{at, fixture};

pub const ENV: &str = "#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>";
const HEAP: &str = "func.func @f() {\n  %m = memref.alloc() : memref<4xf32>\n  return\n}\n";

pub fn targeted(body: &str) -> String {
    format!("module attributes {{spirv.target_env = {ENV}}} {{\n{body}}}\n")
}

pub fn kernel(body: &str, beside: &str) -> String {
    let abi = "spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>";
    let header = format!("gpu.func @k(%out: memref<4xf32>) kernel attributes {{{abi}}}");
    format!("gpu.module @kernels {{\n  {header} {{\n{body}    gpu.return\n  }}\n{beside}}}\n")
}

#[test]
fn a_kernel_previews_as_spirv_with_its_demands() {
    let text = kernel("%m = memref.alloc() : memref<8xf32, 3>\n", "");
    let hover = at(&text, "@k(").hover();
    for part in ["```spirv", "OpEntryPoint", "Shader", "32 bytes of workgroup memory", "Assumes Vulkan 1.1"] {
        assert!(hover.contains(part), "{part} in {hover}");
    }
    assert!(!at(&targeted(&text), "@k(").hover().contains("Vulkan"));
    assert!(at(&text, "@k(").for_c().hover().contains("to C"));
}

#[test]
fn a_long_preamble_gives_way_to_the_function() {
    let line = |n| format!("%c{n} = arith.constant {n}.5 : f32\nmemref.store %c{n}, %out[%i] : memref<4xf32>\n");
    let text = kernel(&format!("%i = gpu.thread_id x\n{}", (0..250).map(line).collect::<String>()), "");
    assert!(at(&text, "@k(").hover().contains("```spirv\n%k = OpFunction"));
    let store = at(&text, "memref.store").hover();
    assert_eq!(store.matches("OpStore").count(), 1, "{store}");
}

#[test]
fn a_target_env_makes_warnings_but_not_for_the_host() {
    assert_eq!(fixture(HEAP).diagnostics(), "");
    assert!(fixture(&targeted(HEAP)).diagnostics().contains("Warning"));
    let own = HEAP.replace("@f()", &format!("@f() attributes {{spirv.target_env = {ENV}}}"));
    assert!(fixture(&own).diagnostics().contains("Warning"));
    let host = targeted(HEAP).replace("attributes {", "attributes {gpu.container_module, ");
    assert_eq!(fixture(&host).diagnostics(), "");
    assert!(at(&host, "@f").hover().contains("```c"));
}

#[test]
fn what_stock_mlir_may_convert_draws_no_warning() {
    let text = "func.func @f(%t: tensor<2xf32>, %v: vector<8xf32>, %h: f16) {
  \"some.op\"() : () -> ()
  return
}
func.func @g() {
  %m = memref.alloc() : memref<2xcomplex<f32>, 3>
  cf.br ^next
^next:
  return
}
";
    assert_eq!(fixture(&targeted(text)).diagnostics(), "");
}

#[test]
fn each_fault_that_stock_mlir_shares_is_a_warning() {
    for (op, cause) in [
        ("%m = memref.alloca() : memref<2xf32>", "can reserve only"),
        ("%m = memref.alloca() : memref<2xf32, 6>\n  memref.dealloc %m : memref<2xf32, 6>", "cannot free"),
        ("%m = memref.alloca(%n) : memref<?xf32, 6>", "dynamic"),
        ("%m = memref.alloca() : memref<0xf32, 6>", "zero"),
        ("%m = memref.alloca() : memref<2xi128, 6>", "64 bits"),
        ("%m = memref.alloc() : memref<8192xf32, 3>", "32768 bytes"),
        ("%c = arith.constant 1 : i64", "Int64"),
        ("call @f(%n) : (index) -> ()", "recursion"),
    ] {
        let found = fixture(&targeted(&format!("func.func @f(%n: index) {{\n  {op}\n  return\n}}\n"))).diagnostics();
        assert!(found.contains("Warning") && found.contains(cause), "{op}: {found}");
    }
}

#[test]
fn a_missing_version_is_a_warning_and_a_feature_that_stock_mlir_does_without_is_not() {
    let function = |op: &str| targeted(&format!("func.func @f() {{\n  {op}\n  return\n}}\n"));
    let old = function("%n = gpu.subgroup_size : index").replace("v1.3, [Shader]", "v1.0, [Shader, GroupNonUniform]");
    assert!(fixture(&old).diagnostics().contains("lacks version"));
    let halves = targeted(&kernel("", "")).replace("4xf32", "4xf16");
    let no_model = targeted(&kernel("", "")).replace("[Shader]", "[]");
    for text in [function("%c = arith.constant 1.0 : f16"), halves.replace("[Shader]", "[Shader, Float16]"), no_model] {
        let mut configured = fixture(&text);
        configured.settings.targets.push(mlir_lens_ide_diagnostics::Target::Spirv);
        assert!(configured.diagnostics().contains(" lacks "), "{text}");
        assert_eq!(fixture(&text).diagnostics(), "");
    }
}

#[test]
fn the_target_is_found_behind_aliases_that_expand_exponentially() {
    let pair = |n: usize| format!("#a{} = [#a{n}, #a{}]\n", n + 2, n + 1);
    let aliases = format!("#a0 = 0\n#a1 = 1\n{}#env = {ENV}\n", (0..80).map(pair).collect::<String>());
    let function = "func.func @f() {\n  %c = arith.constant 1 : i64\n  return\n}\n";
    let text = format!("{aliases}module attributes {{a.b = #a81, spirv.target_env = #env}} {{\n{function}}}\n");
    let title = "Add the capability Int64 to spirv.target_env (changes meaning)";
    assert_eq!(at(&text, "arith.constant").after(title), text.replace("[Shader]", "[Shader, Int64]"));
}

#[test]
fn editing_a_callee_or_the_target_refreshes_a_kernel() {
    let callee = "func.func @g(%m: memref<4xf32>) {\n  %c = arith.constant 7 : i32\n  return\n}\n";
    let mut file = at(&targeted(&kernel("func.call @g(%out) : (memref<4xf32>) -> ()\n", callee)), "@k(");
    assert_eq!(file.diagnostics(), "");
    assert!(file.hover().contains("```spirv"));
    file.replace("7 : i32", "7 : i64");
    assert!(file.diagnostics().contains("Int64"));
    assert!(file.hover().contains("cannot be lowered"));
    file.replace("[Shader]", "[Shader, Int64]");
    file.cursor = file.text.find("@k(");
    assert_eq!(file.diagnostics(), "");
    assert!(file.hover().contains("```spirv"));
}
