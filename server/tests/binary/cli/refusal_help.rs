//! The edit that a refusal's help names removes that refusal, for LLVM IR and SPIR-V.

use super::run_on;

/// Each `[[before=>after]]` in `template` is an edit. The text before them must be refused with `help`, and the text
/// after them must lower.
#[track_caller]
fn assert_help_works(flags: &str, help: &str, template: &str) {
    let [before, after] = [0, 1].map(|side| {
        let resolve = |part: &str| match part.split_once("]]") {
            Some((edit, rest)) if edit.contains("=>") => format!("{}{rest}", edit.split("=>").nth(side).unwrap()),
            _ => part.into(),
        };
        run_on(&template.split("[[").map(resolve).collect::<String>(), &format!("lower --to {flags} a.mlir"))
    });
    before.assert_fails(1, help);
    assert_eq!(after.code, 0, "after \"{help}\": {}", after.stderr);
}

#[test]
fn help_for_llvm_types_works() {
    for (help, ty) in [
        ("use another width", "[[i0=>i1]]"),
        ("use f32", "[[tf32=>f32]]"),
        ("use vectors of one dimension", "memref<vector<[[2x4=>8]]xf32>>"),
        ("use a memref", "[[vector=>memref]]<5000000000xi8>"),
        ("use the target's number", "memref<4xf32, [[#gpu.address_space<workgroup>=>3]]>"),
        ("use smaller sizes", "memref<[[5000000000x5000000000=>5x5]]xi8>"),
        ("pass the members one by one", "[[tuple<i32, f32>=>i32, f32]]"),
    ] {
        assert_help_works("llvm", help, &format!("func.func private @f({ty})"));
    }
    assert_help_works("llvm --bare-ptr", "use a static memref", "func.func private @f(memref<[[?=>4]]xf32>)");
}

#[test]
fn help_for_llvm_symbols_works() {
    let allocating = "func.func @f() {\n%m = memref.alloc() : memref<4xf32>\nreturn\n}";
    for (help, text) in [
        ("rename it", "func.func @[[llvm.f=>f]]() {\nreturn\n}"),
        ("put it in a func.func", "[[=>func.func @f() {]]\n%c = arith.constant 0 : i32\n[[=>return }]]"),
        ("remove one of the two", "func.func @f() attributes {no_inline[[, always_inline=>]]} {\nreturn\n}"),
        (
            "rename one of them",
            "func.func private @f() attributes {llvm.emit_c_interface}\nfunc.func private @[[_mlir_ciface_f=>g]]()",
        ),
        ("rename @malloc", &format!("func.func private @[[malloc=>other]]()\n{allocating}")),
        ("or give it that type", &format!("func.func private @malloc([[=>i64]])[[=> -> !llvm.ptr]]\n{allocating}")),
        ("rename that symbol", &format!("module {{\nfunc.func @[[malloc=>other]]() {{\nreturn\n}}\n}}\n{allocating}")),
    ] {
        assert_help_works("llvm", help, text);
    }
}

#[test]
fn help_for_llvm_ops_works() {
    for (help, parameters, body) in [
        ("convert with an arith op", "%a: i32", "[[builtin.unrealized_conversion_cast=>arith.extsi]] %a : i32 to i64"),
        ("apply it to each element", "%a: [[vector<2xi32>=>i32]]", "math.ipowi %a, %a : [[vector<2xi32>=>i32]]"),
        (
            "use 8, 16, 32 or 64 bits",
            "%a: i[[24=>32]], %m: memref<i[[24=>32]]>",
            "memref.atomic_rmw addi %a, %m[] : [[(i24, memref<i24>) -> i24=>(i32, memref<i32>) -> i32]]",
        ),
        ("loop over shorter vectors", "%a: f32", "vector.broadcast %a : f32 to vector<[[100000000=>16]]xf32>"),
    ] {
        assert_help_works("llvm", help, &format!("func.func @f({parameters}) {{\n%r = {body}\nreturn\n}}"));
    }
}

fn format_kernel(target: &str, parameters: &str, body: &str) -> String {
    format!(
        "module attributes {{spirv.target_env = #spirv.target_env<{target}>}} {{
memref.global @table : memref<4xf32> = dense<1.0>
func.func @k({parameters}) attributes {{gpu.kernel, known_block_size = array<i32: 8, 1, 1>}} {{
%c0 = arith.constant 0 : index\n{body}\nreturn\n}}\n}}"
    )
}

const VULKAN: &str = "#spirv.vce<v1.3, [Shader, Int64, Float64], []>, #spirv.resource_limits<>";

#[test]
fn help_for_spirv_arguments_works() {
    for (help, ty) in [
        ("use i64", "[[i128=>i64]]"),
        ("use one of those", "[[bf16=>f32]]"),
        ("split it into vectors", "[[vector<8xf32>=>vector<4xf32>, %b: vector<4xf32>]]"),
        ("use integers, floats or vectors", "[[complex<f32>=>vector<2xf32>]]"),
        ("use a 32-bit type", "[[f16=>f32]]"),
        ("use a ranked memref", "memref<[[*=>?]]xf32>"),
        ("use #spirv.storage_class", "memref<4xf32, [[99=>#spirv.storage_class<StorageBuffer>]]>"),
        ("pass a flat memref", "[[memref<?x?xf32>=>memref<?xf32>, %stride: index]]"),
        ("give it at least one", "memref<[[0=>1]]xf32>"),
        ("elements such as vector<4xf32>", "memref<4x[[f32=>vector<4xf32>]], 4>"),
        ("use smaller sizes and forward strides", "memref<[[3000000000=>3]]xf32>"),
    ] {
        assert_help_works("spirv", help, &format_kernel(VULKAN, &format!("%a: {ty}"), ""));
    }
}

#[test]
fn help_for_spirv_ops_works() {
    for (help, parameters, body) in [
        ("allocate it in the kernel", "[[%m: memref<4xf32, 3>=>]]", "[[=>%m = memref.alloc() : memref<4xf32, 3>]]"),
        ("use memref.alloc for", "", "%m = memref.[[alloca=>alloc]]() : memref<4xf32, 3>"),
        ("use memref.alloca for", "", "%m = memref.[[alloc=>alloca]]() : memref<4xf32, 6>"),
        ("give it #spirv", "", "%m = memref.alloca() : memref<4xf32[[=>, #spirv.storage_class<Function>]]>"),
        ("share it in Workgroup storage", "", "%m = memref.alloc() : memref<4xf32[[=>, 3]]>"),
        ("give it a static shape", "", "%m = memref.alloca[[(%c0) : memref<?=>() : memref<4]]xf32, 6>"),
        ("give it at least one element", "", "%m = memref.alloca() : memref<[[0=>1]]xf32, 6>"),
        ("use smaller buffers", "", "%m = memref.alloc() : memref<[[5000=>4000]]xf32, 3>"),
        ("remove it", "%m: memref<4xf32>", "[[memref.dealloc %m : memref<4xf32>=>]]"),
        ("pass it to the kernel", "[[=>%m: memref<4xf32>]]", "[[%m = memref.get_global @table : memref<4xf32>=>]]"),
        ("pass the size", "%m: memref<?xf32>[[=>, %n: index]]", "[[%n = memref.dim %m, %c0 : memref<?xf32>=>]]"),
        ("compute in i64", "", "%large = arith.constant 3000000000 : [[index=>i64]]"),
        (
            "convert with arith.truncf",
            "%x: f64",
            "[[%r = math.exp %x : f64=>%y = arith.truncf %x : f64 to f32\n%r = math.exp %y : f32]]",
        ),
        (
            "mark it in_bounds",
            "%m: memref<?xf32>, %p: f32",
            "%v = vector.transfer_read %m[%c0], %p [[=>{in_bounds = [true]}]] : memref<?xf32>, vector<4xf32>",
        ),
    ] {
        assert_help_works("spirv", help, &format_kernel(VULKAN, parameters, body));
    }
}

#[test]
fn help_for_spirv_targets_works() {
    for (help, capabilities, limits, body) in [
        ("add it to spirv.target_env", "[[=>, Float64]]", "", "%x = arith.constant 1.0 : f64"),
        ("add it to spirv.target_env", "[[=>, GroupNonUniform]]", "", "%x = gpu.lane_id"),
        ("raise max_compute_workgroup_invocations", "", "max_compute_workgroup_invocations = [[4=>8]]", ""),
        ("raise max_compute_workgroup_size", "", "max_compute_workgroup_size = [ [[4=>8]], 1, 1]", ""),
        (
            "state max_compute_shared_memory_size",
            "",
            "[[=>max_compute_shared_memory_size = 20000]]",
            "%m = memref.alloc() : memref<5000xf32, 3>",
        ),
    ] {
        let target = format!("#spirv.vce<v1.3, [Shader{capabilities} ], []>, #spirv.resource_limits<{limits}>");
        assert_help_works("spirv", help, &format_kernel(&target, "", body));
    }
    let abi = "spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>";
    let kernel = format!("gpu.module @m {{\ngpu.func @k() kernel [[=>attributes {{{abi}}}]] {{\ngpu.return\n}}\n}}");
    assert_help_works("spirv", abi, &kernel);
}

#[test]
fn help_for_branches_in_a_gpu_function_names_what_the_pass_needs() {
    let kernel = "gpu.module @m {\ngpu.func @k(%c: i1) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
        [[cf.cond_br %c, ^exit, ^exit\n^exit:=>scf.if %c {\n}]]\ngpu.return\n}\n}";
    assert_help_works("spirv", "use scf.if and scf.while, or move the branches to a func.func", kernel);
}
