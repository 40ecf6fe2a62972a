use crate::fixture::{at, fixture};
use crate::spirv_target::{ENV, kernel, targeted};

const TO_FUNCTION: &str = "Set the storage class to Function";
const TO_ALLOCA: &str = "Use memref.alloca in Function storage";
const FUNCTION: &str = ", #spirv.storage_class<Function>";

fn is_offered(text: &str, word: &str, title: &str) -> bool {
    at(text, word).action_titles().iter().any(|it| it == title)
}

/// `§` marks each place that must gain the storage class.
fn check_move(marked: &str) {
    let after = at(&targeted(&marked.replace('§', "")), "memref.alloca").after(TO_FUNCTION);
    assert_eq!(after, targeted(&marked.replace('§', FUNCTION)));
}

#[test]
fn the_class_follows_views_and_spares_other_buffers_of_the_type() {
    check_move(
        "func.func @f(%other: memref<4xf32>, %i: index) {
  %m = memref.alloca() : memref<4xf32§>
  %v = memref.subview %m[%i] [2] [1] : memref<4xf32§> to memref<2xf32, strided<[1], offset: ?>§>
  %x = memref.load %v[%i] : memref<2xf32, strided<[1], offset: ?>§>
  memref.store %x, %other[%i] : memref<4xf32>
  memref.copy %other, %m : memref<4xf32> to memref<4xf32§>
  return
}
",
    );
}

#[test]
fn the_class_follows_loops_branches_and_calls() {
    check_move(
        "func.func @f(%o: memref<4xf32>, %i: index, %c: i1) {
  %m = memref.alloca() : memref<4xf32§>
  %r:2 = scf.for %k = %i to %i step %i iter_args(%a = %o, %b = %m) -> (memref<4xf32>, memref<4xf32§>) {
    scf.yield %a, %b : memref<4xf32>, memref<4xf32§>
  }
  %w = scf.while (%a = %r#1) : (memref<4xf32§>) -> memref<4xf32§> {
    scf.condition(%c) %a : memref<4xf32§>
  } do {
  ^bb0(%b: memref<4xf32§>):
    scf.yield %b : memref<4xf32§>
  }
  %s = call @g(%o, %w) : (memref<4xf32>, memref<4xf32§>) -> memref<4xf32§>
  cf.cond_br %c, ^a(%s : memref<4xf32§>), ^b(%o : memref<4xf32>)
^a(%x: memref<4xf32§>):
  return
^b(%y: memref<4xf32>):
  return
}
func.func @g(%p: memref<4xf32>, %q: memref<4xf32§>) -> memref<4xf32§> {
  return %q : memref<4xf32§>
}
func.func @h(%p: memref<4xf32>, %q: memref<4xf32§>) {
  %s = call @g(%p, %q) : (memref<4xf32>, memref<4xf32§>) -> memref<4xf32§>
  return
}
",
    );
}

#[test]
fn the_class_follows_generic_ops() {
    check_move(
        r#""func.func"() <{function_type = () -> (), sym_name = "f"}> ({
  %m = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4xf32§>
  "func.call"(%m) <{callee = @g}> : (memref<4xf32§>) -> ()
  "func.return"() : () -> ()
}) : () -> ()
"func.func"() <{function_type = (memref<4xf32§>) -> (), sym_name = "g"}> ({
^bb0(%m: memref<4xf32§>):
  "func.return"() : () -> ()
}) : () -> ()
"#,
    );
}

#[test]
fn an_alias_stays_for_its_other_users() {
    let text = format!(
        "!row = memref<4xf32>\n{}",
        targeted("func.func @f(%o: !row) {\n%m = memref.alloca() : !row\nreturn\n}\n")
    );
    let expected = text.replace("() : !row", &format!("() : memref<4xf32{FUNCTION}>"));
    assert_eq!(at(&text, "memref.alloca").after(TO_FUNCTION), expected);
}

#[test]
fn the_notation_of_the_space_stays() {
    for (old, new) in [("3", "6"), ("#gpu.address_space<workgroup>", "#gpu.address_space<private>")] {
        let text = |space| kernel(&format!("%m = memref.alloca() : memref<4xf32, {space}>\n"), "");
        assert_eq!(at(&text(old), "memref.alloca").after(&format!("{TO_FUNCTION} (changes meaning)")), text(new));
        assert!(!is_offered(&text(new), "memref.alloca", TO_FUNCTION));
    }
}

#[test]
fn a_buffer_stays_where_others_rely_on_its_type() {
    for user in [
        "\"some.op\"(%m) : (memref<4xf32>) -> ()",
        "func.call @outside(%m) : (memref<4xf32>) -> ()",
        "%c = arith.constant true\n%s = arith.select %c, %m, %out : memref<4xf32>",
    ] {
        let body = format!("%m = memref.alloca() : memref<4xf32>\n{user}\n");
        let text = kernel(&body, "func.func private @outside(memref<4xf32>)\n");
        assert!(!is_offered(&text, "memref.alloca", TO_FUNCTION), "{user}");
    }
}

#[test]
fn alloc_becomes_alloca_unless_it_escapes() {
    let text = kernel("  %m = memref.alloc() : memref<4xf32>\n  memref.dealloc %m : memref<4xf32>\n", "");
    let expected = kernel(&format!("  %m = memref.alloca() : memref<4xf32{FUNCTION}>\n"), "");
    assert_eq!(at(&text, "memref.alloc").after(TO_ALLOCA), expected);
    assert_eq!(at(&text.replace('\n', "\r\n"), "memref.alloc").after(TO_ALLOCA), expected.replace('\n', "\r\n"));
    let shared = at(&text, "memref.alloc").after("Set the storage class to Workgroup (changes meaning)");
    assert_eq!(fixture(&targeted(&shared)).diagnostics(), "");
    let callee = "func.func @free(%m: memref<4xf32>) {\nmemref.dealloc %m : memref<4xf32>\nreturn\n}\n";
    assert!(!is_offered(
        &kernel("%m = memref.alloc() : memref<4xf32>\nfunc.call @free(%m) : (memref<4xf32>) -> ()\n", callee),
        "memref.alloc",
        TO_ALLOCA
    ));
    let returned =
        "func.func @f() -> memref<4xf32> {\n%m = memref.alloc() : memref<4xf32>\nreturn %m : memref<4xf32>\n}\n";
    assert!(!is_offered(&targeted(returned), "memref.alloc", TO_ALLOCA));
}

#[test]
fn a_feature_is_added_where_the_target_is_written() {
    let function = "func.func @f(%x: i64) {\n  return\n}\n";
    let aliased = format!("#env = {ENV}\n{}", targeted(function).replace(ENV, "#env"));
    for text in [targeted(function), aliased] {
        let after = at(&text, "@f").after("Add the capability Int64 to spirv.target_env (changes meaning)");
        assert_eq!(after, text.replace("[Shader]", "[Shader, Int64]"));
    }
    let (old, name) = (targeted(&kernel("", "")).replace("v1.3", "v1.0"), "SPV_KHR_storage_buffer_storage_class");
    let after = at(&old, "@k(").after(&format!("Add the extension {name} to spirv.target_env (changes meaning)"));
    assert_eq!(after, old.replace("[]", &format!("[{name}]")));
}

#[test]
fn a_gpu_module_is_replaced_unless_it_is_launched() {
    let (text, title) = (kernel("    // Idle.\n", ""), "Lower module @kernels to the SPIR-V dialect");
    let after = at(&text, "gpu.module").after(title);
    assert!(after.starts_with("// Idle.\nspirv.module @__spv__kernels Logical") && !after.contains("gpu."), "{after}");
    let host = "func.func @main(%n: index, %m: memref<4xf32>) {
  gpu.launch_func @kernels::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<4xf32>)
  return
}
";
    let launched = format!("module attributes {{gpu.container_module}} {{\n{text}{host}}}\n");
    for (word, title) in [("gpu.module", title), ("@k(", "Lower @k to the SPIR-V dialect")] {
        let after = at(&launched, word).after(title);
        assert!(after.contains("spirv.EntryPoint") && after.contains(&text), "{after}");
        assert!(!is_offered(&after, word, title));
    }
}

#[test]
fn a_gpu_module_stays_if_the_new_one_lacks_a_part_of_it() {
    for beside in ["memref.global @unused : memref<4xi32> = dense<1>\n", "\"a.note\"() : () -> ()\n"] {
        let text = kernel("", beside);
        let after = at(&text, "gpu.module").after("Lower module @kernels to the SPIR-V dialect");
        assert!(after.contains("spirv.EntryPoint") && after.contains(&text), "{after}");
    }
}

#[test]
fn comments_in_and_above_the_target_are_not_part_of_it() {
    let text = targeted("func.func @f(%x: i64) {\n  return\n}\n")
        .replace("{spirv.target_env", "{\n// #spirv.vce<v1.0, [], []>\nspirv.target_env")
        .replace("[Shader]", "[Shader // not [Int64], yet\n]");
    let after = at(&text, "@f").after("Add the capability Int64 to spirv.target_env (changes meaning)");
    assert_eq!(after, text.replace("[Shader //", "[Shader, Int64 //"));
    assert_eq!(fixture(&after).diagnostics(), "");
}

#[test]
fn a_plain_function_becomes_a_module() {
    let text = targeted("func.func @f(%x: i32) -> i32 {\n  return %x : i32\n}\n");
    let after = at(&text, "@f").after("Lower @f to the SPIR-V dialect");
    assert!(after.contains("spirv.func @f") && !after.contains("func.func"), "{after}");
}

#[test]
fn a_function_used_as_a_value_is_not_offered_as_emitc() {
    let text = "func.func @f() {\n  return\n}\nfunc.func @g() {\n  %f = constant @f : () -> ()\n  return\n}\n";
    assert!(!is_offered(text, "@f", "Lower @f to EmitC"));
    assert!(is_offered(text, "@f", "Lower @f to the LLVM dialect"));
}
