//! What the LLVM IR reads like. The conformance runs show that it is right.

use super::run_on;

/// Each of `parts` is in the IR of `text`, in this order.
#[track_caller]
fn assert_has(text: &str, flags: &str, parts: &[&str]) {
    let outcome = run_on(text, format!("lower --to llvm a.mlir {flags}").trim_end());
    let mut rest = outcome.stdout.as_str();
    for part in parts {
        rest =
            rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in\n{}{}", outcome.stdout, outcome.stderr)).1;
    }
}

fn allocating(op: &str, ty: &str) -> String {
    format!("func.func @f(%n: index) -> {ty} {{\n  %m = memref.{op} : {ty}\n  return %m : {ty}\n}}\n")
}

#[test]
fn names_come_from_the_source() {
    let text = "func.func @square(%m: memref<?xf32>, %at: index) -> f32 {
      %element = memref.load %m[%at] : memref<?xf32>
      cf.br ^finish(%element : f32)
    ^finish(%side: f32):
      %0 = arith.mulf %side, %side : f32
      return %0 : f32
    }";
    let header = "@square(ptr %m_allocated, ptr %m, i64 %m_offset, i64 %m_size0, i64 %m_stride0, i64 %at)";
    assert_has(text, "", &[header, "%element = load", "finish:", "%side = phi", "%v0 = fmul float %side, %side"]);
}

#[test]
fn malloc_asks_for_more_and_rounds_the_pointer_up() {
    assert_has(&allocating("alloc()", "memref<5xf32>"), "", &["%m = call ptr @malloc(i64 20)"]);
    let aligned = allocating("alloc() {alignment = 64}", "memref<5xf32>");
    assert_has(
        &aligned,
        "",
        &["%m_allocated = call ptr @malloc(i64 84)", ", 63", "urem i64 %bumped, 64", "%m = inttoptr"],
    );
    assert_has(&allocating("alloc()", "memref<2xvector<8xf32>>"), "", &["@malloc(i64 96)", "urem i64 %bumped, 32"]);
}

#[test]
fn aligned_alloc_rounds_the_size_up_unless_it_is_a_multiple() {
    let flag = "--aligned-alloc";
    assert_has(&allocating("alloc()", "memref<5xf32>"), flag, &["%m = call ptr @aligned_alloc(i64 16, i64 32)"]);
    assert_has(&allocating("alloc(%n)", "memref<?xf32>"), flag, &["urem i64 %bumped, 16", "@aligned_alloc(i64 16,"]);
    let whole = run_on(&allocating("alloc(%n)", "memref<?x4xf32>"), "lower --to llvm --aligned-alloc a.mlir").stdout;
    assert!(whole.contains("@aligned_alloc(i64 16,") && !whole.contains("urem"), "{whole}");
}

#[test]
fn alloca_has_its_alignment() {
    assert_has(&allocating("alloca(%n) {alignment = 32}", "memref<?xi16>"), "", &["%m = alloca i16, i64 %n, align 32"]);
}

#[test]
fn an_intrinsic_is_declared_once() {
    let text = "llvm.func @llvm.sqrt.f32(f32) -> f32
    func.func @f(%x: f32) -> f32 {
      %root = math.sqrt %x : f32
      return %root : f32
    }";
    assert_eq!(run_on(text, "lower --to llvm a.mlir").stdout.matches("declare float @llvm.sqrt.f32").count(), 1);
}

#[test]
fn what_would_lose_its_meaning_is_refused_but_is_no_error() {
    for (text, cause) in [
        ("llvm.func @f() attributes {nvvm.kernel} {\n llvm.return\n}", "nvvm.kernel"),
        ("llvm.func @f() -> !llvm.void {\n llvm.return\n}", "!llvm.void"),
        ("llvm.func @f(%c: i1) {\n llvm.cond_br %c weights([1, 2]), ^a, ^a\n^a:\n llvm.return\n}", "branch_weights"),
        ("module attributes {llvm.module_asm = [\"nop\"]} {\n llvm.func @f()\n}", "llvm.module_asm"),
    ] {
        run_on(text, "lower --to llvm a.mlir").assert_fails(1, cause);
        assert_eq!(run_on(text, "check a.mlir").code, 0, "{text}");
    }
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let outcome = run_on(text, "lower --to llvm --engine builtin a.mlir");
    assert!(
        outcome.stdout.is_empty() && outcome.stderr.contains(cause),
        "{text}\n{}{}",
        outcome.stdout,
        outcome.stderr
    );
}

#[test]
fn a_function_attribute_is_translated_or_refused() {
    let with = |attrs: &str| format!("func.func @f() attributes {{{attrs}}} {{\n  return\n}}\n");
    assert_has(&with(r#"passthrough = ["cold", ["target-cpu", "x"]]"#), "", &[r#"@f() cold "target-cpu"="x" {"#]);
    assert_has(&with("always_inline, llvm.readnone, mine"), "", &["@f() alwaysinline memory(none) {"]);
    assert_has(&with("linkage = #llvm.linkage<internal>"), "", &["define internal void @f() {"]);
    assert_refused(&with("nvvm.kernel"), "nvvm.kernel");
    assert_refused(&with("CConv = #llvm.cconv<fastcc>"), "CConv");
    assert_refused(&with(r#"passthrough = [["alignstack", "16"]]"#), "alignstack");
    assert_refused(&with("no_inline, always_inline"), "never and always");
}

#[test]
fn what_llvm_rejects_is_refused() {
    for (op, cause) in [
        ("llvm.switch %i : i32, ^end [1: ^end, 1: ^end]\n^end:", "same value"),
        ("%0 = llvm.getelementptr %p[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, f32)>", "each index"),
        ("%0 = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i32)>", "each index"),
        (r#"llvm.call_intrinsic "llvm.fake.use"(%i) : (i32) -> ()"#, "variadic"),
        ("%0 = llvm.fadd %i, %i : i32", "takes floats"),
        ("%0 = llvm.zext %i : i32 to i8", "between these types"),
        ("%0 = llvm.load %p {alignment = 3} : !llvm.ptr -> i32", "power of two"),
        ("%0 = llvm.atomicrmw fadd %p, %i monotonic : !llvm.ptr, i32", "no atomic access"),
        ("llvm.call @f(%i) : (i32) -> ()", "function that it calls"),
    ] {
        assert_refused(&format!("llvm.func @f(%i: i32, %p: !llvm.ptr) {{\n{op}\nllvm.return\n}}\n"), cause);
    }
}

#[test]
fn a_private_symbol_gives_way_to_those_that_link() {
    let calling =
        |head: &str| format!("module {{\n{head}\nfunc.func @user() {{\ncall @g() : () -> ()\nreturn\n}}\n}}\n");
    let private = calling("func.func private @g() {\nreturn\n}").replace("@user", "@own");
    let own = "@own() {\nentry:\n  call void @g.1()";
    assert_has(&format!("{private}{}", calling("func.func private @g()")), "", &[own, "declare void @g()"]);
    assert_has(&format!("{private}{}", calling("func.func @g() {\nreturn\n}")), "", &[own, "define void @g()"]);
    let other = "module {\nfunc.func private @g(%x: i32) {\nreturn\n}\n}\n";
    assert_has(&format!("{other}{}", calling("func.func private @g()")), "", &["@g.1(i32 %x)", "declare void @g()"]);
    assert_refused(&format!("{}{}", other.replace("private ", ""), calling("func.func private @g()")), "another type");
    let globals = "module {\nmemref.global \"private\" @g : memref<i8> = dense<1>\n}\nmodule {\nmemref.global @g : memref<f32>\n}\n";
    assert_has(globals, "", &["@g.1 = private global i8 1", "@g = external global float"]);
}

#[test]
fn a_strided_buffer_ends_at_its_last_element() {
    assert_has(&allocating("alloc()", "memref<3x2xi8, strided<[10, 2], offset: 5>>"), "", &["@malloc(i64 28)"]);
    let one_row = "memref<1x4xi64, strided<[4611686018427387904, 1]>>";
    assert_has(&allocating("alloc()", one_row), "", &["@malloc(i64 32)"]);
}

#[test]
fn another_module_does_not_take_the_place_of_the_c_library() {
    let freeing = "module {\nfunc.func @f(%m: memref<i8>) {\nmemref.dealloc %m : memref<i8>\nreturn\n}\n}\n";
    let own = "module {\nfunc.func private @free(%x: i32) {\nreturn\n}\n}\n";
    assert_has(&format!("{own}{freeing}"), "", &["declare void @free(ptr)", "@free.1(i32 %x)", "call void @free(ptr"]);
    assert_refused(&format!("{}{freeing}", own.replace("private ", "")), "it needs free, which another module gives");
}

#[test]
fn the_index_width_comes_from_any_spelling_of_the_layout() {
    let function = "func.func private @f(index)";
    let in_module = |spec: &str, body: &str| format!("module attributes {{dlti.dl_spec = {spec}}} {{\n{body}\n}}");
    let inner = in_module(r#"#dlti.dl_spec<"dlti.endianness" = "little">"#, function);
    for text in [
        format!("#entry = #dlti.dl_entry<index, 32 : i32>\n{}", in_module("#dlti.dl_spec<#entry>", function)),
        format!("!key = index\n#bits = 32\n#spec = #dlti.dl_spec<!key = #bits>\n{}", in_module("#spec", function)),
        in_module("#dlti.dl_spec<index = 0x20>", function),
        in_module("#dlti<dl_spec<#dlti<dl_entry<index, 32>>>>", function),
        in_module(r#"#dlti.dl_spec<"own.key" = ">,", index = 32>"#, function),
        in_module("#dlti.dl_spec<index = 32>", function).replace("dlti.dl_spec =", "own.layout ="),
        in_module("#dlti.dl_spec<index = 32>", &inner),
        in_module("#dlti.dl_spec<index = 16>", &in_module("#dlti.dl_spec<index = 32>", function)),
    ] {
        assert_has(&text, "", &["@f(i32)"]);
    }
    assert_has(&in_module(r#"#dlti.dl_spec<"index" = 32>"#, function), "", &["@f(i64)"]);
}

#[test]
fn a_data_layout_that_llvm_rejects_is_an_error() {
    for (layout, cause) in [("i64:3", "power of two"), ("m:z", "mangling mode"), ("p:32:32:32:64", "index size")] {
        let function = "func.func private @f()";
        run_on(function, &format!("lower --to llvm --data-layout {layout} a.mlir")).assert_fails(2, cause);
        let module = format!("module attributes {{llvm.data_layout = \"{layout}\"}} {{\n{function}\n}}");
        run_on(&module, "lower --to llvm a.mlir").assert_fails(1, cause);
    }
}

/// A function with one loop, whose bounds may be its arguments `%n` and `%byte`, a size or a constant.
fn format_loop(header: &str, body: &str) -> String {
    format!(
        "func.func @f(%n: index, %byte: i8, %m: memref<?xf32>) {{
%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c4 = arith.constant 4 : index
%size = memref.dim %m, %c0 : memref<?xf32>\n{header} {{\n{body}\n}}\nreturn\n}}"
    )
}

#[test]
fn only_a_counter_that_can_overflow_is_guarded() {
    for (header, flags, is_guarded) in [
        ("scf.for %i = %c0 to %n step %c1", "", false),
        ("scf.for %i = %c0 to %size step %c4", "", false),
        ("affine.for %i = 0 to 127 step 100", "", false),
        ("affine.for %i = 0 to 127 step 100", " --index-bitwidth 8", true),
        ("scf.for %i = %c0 to %n step %c4", "", true),
        ("scf.for unsigned %i = %byte to %byte step %byte : i8", "", true),
        ("scf.forall (%i) = (0) to (%n) step (2)", "", true),
    ] {
        let outcome = run_on(&format_loop(header, ""), &format!("lower --to llvm a.mlir{flags}"));
        assert_eq!((outcome.code, outcome.stdout.contains("icmp ule")), (0, is_guarded), "{header}: {outcome:#?}");
    }
}

#[test]
fn iterations_share_their_stack_memory() {
    let assert_loop_has = |body, parts| assert_has(&format_loop("affine.for %i = 0 to 9", body), "", parts);
    assert_loop_has("%a = memref.alloca() : memref<8xi32>", &["entry:", "%a = alloca", "for.cond:"]);
    assert_loop_has("%a = memref.cast %m : memref<?xf32> to memref<*xf32>", &["entry:", "%a = alloca", "for.cond:"]);
    assert_loop_has(
        "%a = memref.alloca(%n) : memref<?xi32>",
        &["@llvm.stacksave", "for.body:", "%a = alloca", "@llvm.stackrestore", "for.end:"],
    );
}

#[test]
fn output_grows_linearly_with_the_result_count() {
    for target in ["llvm", "llvm-dialect"] {
        let [small, large] = [200, 2000].map(|count| {
            let [values, types] = ["%a", "i32"].map(|item| vec![item; count].join(", "));
            let text = format!(
                "func.func @f(%a: i32) -> ({types}) {{
%r:{count} = call @f(%a) : (i32) -> ({types})\nreturn {values} : {types}\n}}"
            );
            run_on(&text, &format!("lower --to {target} a.mlir")).stdout.len()
        });
        assert!(small > 0 && large < 12 * small, "{target}: {small} bytes, and then {large}");
    }
}
