use expect_test::expect;

use crate::fixture::at;

const TYPES: &str = "
!row = memref<3xi16>
func.func @f(%a: memref<4x8xf32>, %b: memref<?xindex, strided<[?], offset: ?>>, %c: memref<*xf64>, %d: !row) {
  // memref<1xi1>
  cf.br ^next(%d : !row)
^next(%e: memref<3 x i16>):
  return
}";

#[test]
fn a_memref_type_shows_its_c_type_descriptor_and_bytes() {
    expect![[r#"
        [memref<4x8xf32>]
        `memref<4x8xf32>`: 128 bytes in 32 elements (built-in engine)

        In C, as a parameter

        ```c
        float m[4][8]
        ```

        In LLVM IR, as a descriptor (allocated pointer, aligned pointer, offset, sizes, strides)

        ```llvm
        { ptr, ptr, i64, [2 x i64], [2 x i64] }
        ```
        [memref<?xindex, strided<[?], offset: ?>>]
        `memref<?xindex, strided<[?], offset: ?>>`: 8 bytes for each element (built-in engine)

        In C, as a parameter

        ```c
        size_t* m, size_t m_offset, size_t m_size0, size_t m_stride0
        ```

        In LLVM IR, as a descriptor (allocated pointer, aligned pointer, offset, sizes, strides)

        ```llvm
        { ptr, ptr, i64, [1 x i64], [1 x i64] }
        ```
        [memref<*xf64>]
        `memref<*xf64>`: 8 bytes for each element (built-in engine)

        In C, as a parameter

        ```c
        size_t m_rank, void* m
        ```

        In LLVM IR, as a descriptor (rank, pointer to a ranked descriptor)

        ```llvm
        { i64, ptr }
        ```
    "#]]
    .assert_eq(&["xf32", "strided", "*x"].map(|word| at(TYPES, word).hover()).concat());
}

#[test]
fn a_memref_type_is_found_in_aliases_and_labels_but_not_in_comments() {
    for (word, range) in
        [("row =", "!row"), ("3xi16", "memref<3xi16>"), ("row) {", "!row"), ("x i16", "memref<3 x i16>")]
    {
        let hover = at(TYPES, word).hover();
        assert!(hover.starts_with(&format!("[{range}]\n`memref<3xi16>`: 6 bytes in 3 elements")), "{word}: {hover}");
    }
    assert_eq!(at(TYPES, "1xi1").hover(), "");
}

#[test]
fn an_allocation_shows_its_call_size_and_alignment() {
    let mut shown = String::new();
    for (op, is_aligned) in [
        ("alloc() : memref<5xf32>", false),
        ("alloc() {alignment = 64} : memref<5xf32>", false),
        ("alloc(%n) {alignment = 64} : memref<?x3xf64>", false),
        ("alloc() : memref<5xf32>", true),
        ("alloc(%n) : memref<?x3xf64>", true),
        ("alloc(%n) : memref<?x4xf64>", true),
        ("alloc() : memref<2xi24>", false),
        ("alloca() {alignment = 32} : memref<5xi8>", true),
    ] {
        let mut file = at(&format!("func.func @f(%n: index) {{\n  %m = memref.{op}\n  return\n}}"), "alloc");
        file.settings.llvm.aligned_alloc = is_aligned;
        shown += &file.hover().split_once("- Call: ").unwrap().1.replace("\n- ", "; ");
    }
    expect![[r#"
        `malloc(20)`; Size: 20 bytes; Alignment: the allocator's own
        `malloc(84)`; Size: 20 bytes; Alignment: 64 bytes, by rounding the pointer up
        `malloc(%n * 3 * 8 + 64)`; Size: `%n * 3 * 8` bytes; Alignment: 64 bytes, by rounding the pointer up
        `aligned_alloc(16, 32)`; Size: 20 bytes; Alignment: 16 bytes
        `aligned_alloc(16, round_up(%n * 3 * 8, 16))`; Size: `%n * 3 * 8` bytes; Alignment: 16 bytes
        `aligned_alloc(16, %n * 4 * 8)`; Size: `%n * 4 * 8` bytes; Alignment: 16 bytes
        `malloc(2 * sizeof(i24))`; Size: `2 * sizeof(i24)` bytes; Alignment: the allocator's own
        `alloca i8, 5`; Size: 5 bytes; Alignment: 32 bytes
    "#]]
    .assert_eq(&shown);
}

#[test]
fn a_data_layout_is_applied_or_reported() {
    let create_module = |entry: &str| {
        format!(
            "module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32, {entry}>}} {{\n  func.func private @f(index)\n}}"
        )
    };
    let alignment =
        "\"dlti.function_pointer_alignment\" = #dlti.function_pointer_alignment<32, function_dependent = 1>";
    let output = at(&create_module(alignment), "@f").for_llvm().hover();
    assert!(output.contains("@f(i32"), "{output}");
    let malformed = create_module("\"x.y\" = #undefined");
    for file in [at(&malformed, "@f").for_llvm(), at(&malformed, "@f").for_c()] {
        assert!(file.diagnostics().contains("'#dlti.dl_spec' has a syntax error"), "{}", file.diagnostics());
    }
}

#[test]
fn editing_the_data_layout_refreshes_what_was_cached() {
    let text = "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 64>} {\n  func.func private @f(index)\n}";
    let mut file = at(text, "@f").for_llvm();
    assert!(file.hover().contains("@f(i64"));
    file.replace("= 64", "= 32");
    assert!(file.hover().contains("@f(i32"));

    let body = "func.func @f() {\n  %m = memref.alloc() : memref<5000000000xi8>\n  return\n}";
    let mut file = at(&text.replace("func.func private @f(index)", body), "@f").for_llvm();
    assert_eq!(file.diagnostics(), "");
    file.replace("= 64", "= 32");
    assert!(file.diagnostics().contains("does not fit an index"));
}
