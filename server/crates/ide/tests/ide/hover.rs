use expect_test::expect;

use crate::fixture::{at, fixture};

const FILE: &str = "
func.func @broken( {
func.func @twice(%x: f32) -> f32 {
  %sum = arith.addf %x, %x : f32
  return %sum : f32
}
func.func @user(%x: f32) {
  // @twice
  %y = call @twice(%x) : (f32) -> f32
  a.unknown %y
  return
}";

/// The hover just inside the first `word`, with C as the target.
fn hover_at(word: &str) -> String {
    fixture(&FILE.replacen(word, &format!("{}$0{}", &word[..1], &word[1..]), 1)).for_c().hover()
}

#[test]
fn a_function_shows_its_c_beside_a_broken_one() {
    expect![[r#"
        [@twice]
        `@twice` in C (built-in engine)

        ```c
        float twice(float x) {
          float sum = x + x;
          return sum;
        }
        ```
    "#]]
    .assert_eq(&hover_at("@twice"));
    assert_eq!(hover_at("@twice(%x)"), hover_at("@twice"));
}

#[test]
fn a_function_shows_what_blocks_it() {
    expect![[r#"
        [@user]
        `@user` cannot be lowered to C (built-in engine):

        - 'a.unknown' cannot be lowered to C: the built-in engine does not know this op  
          in `a.unknown %y`  
          help: lower it to the core dialects with mlir-opt first
    "#]]
    .assert_eq(&hover_at("@user"));
    expect![[r#"
        [@broken]
        `@broken` cannot be lowered to C (built-in engine):

        - expected non-function type  
          in `func.func @broken( {`
    "#]]
    .assert_eq(&hover_at("@broken"));
}

#[test]
fn an_op_shows_its_doc_and_its_lines() {
    expect![[r#"
        [arith.addf]
        `arith.addf`: Adds two floats.

        ---

        In C (built-in engine)

        ```c
        float sum = x + x;
        ```

        ---

        In generic form

        ```mlir
        %sum = "arith.addf"(%x, %x) : (f32, f32) -> f32
        ```
    "#]]
    .assert_eq(&hover_at("arith.addf"));
    let of_value = "[%sum]\n`%sum: f32`, result of `arith.addf`\n\n---\n";
    assert_eq!(hover_at("%sum").replace(of_value, "[arith.addf]"), hover_at("arith.addf"));
    expect![[r#"
        [a.unknown]
        `a.unknown`: an op of the `a` dialect, for which the built-in engine has no definition.

        ---

        Cannot be lowered to C (built-in engine):

        - 'a.unknown' cannot be lowered to C: the built-in engine does not know this op  
          in `a.unknown %y`  
          help: lower it to the core dialects with mlir-opt first
    "#]]
    .assert_eq(&hover_at("a.unknown"));
}

#[test]
fn other_text_shows_nothing() {
    assert_eq!(hover_at("@twice\n"), "");
    assert_eq!(fixture("a.b @miss$0ing").hover(), "");
    assert_eq!(fixture("$0").hover(), "");
}

#[test]
fn nested_and_generic_names_are_followed() {
    let function = "module @m {\n  func.func private @f(i8)\n}\n";
    expect![[r#"
        [@f]
        `@f` in C (built-in engine)

        ```c
        extern void f(int8_t);
        ```
    "#]]
    .assert_eq(&fixture(&format!("{function}\"a.b\"() {{to = @m::@$0f}} : () -> ()")).hover());
    let generic =
        r#""func.func"() <{sym_name = "$0f", sym_visibility = "private", function_type = (i8) -> ()}> ({}) : () -> ()"#;
    expect![[r#"
        ["f"]
        `@f` in C (built-in engine)

        ```c
        extern void f(int8_t);
        ```
    "#]]
    .assert_eq(&fixture(generic).hover());
}

#[test]
fn the_users_text_stays_text() {
    expect![[r#"
        [@"`f`"]
        `` @"`f`" `` in C (built-in engine)

        ````c
        void _f_(void) {
          ```
          return;
        }
        ````
    "#]]
    .assert_eq(&fixture("func.func @\"$0`f`\"() {\n  emitc.verbatim \"```\"\n  return\n}").hover());
    expect![[r#"
        [@f]
        `@f` cannot be lowered to C (built-in engine):

        - '!a.b\<"\[x\](y) \*\`"\>' has no C type: the built-in engine does not know this type  
          in `` func.func private @f(!a.b<"[x](y) *`">) ``  
          help: convert it with your own mlir-opt first
    "#]]
    .assert_eq(&fixture("func.func private @$0f(!a.b<\"[x](y) *`\">)").hover());
}

#[test]
fn a_long_preview_is_cut() {
    let body = "  call @f() : () -> ()\n".repeat(5000);
    let hover = fixture(&format!("func.func @$0f() {{\n{body}  return\n}}")).hover();
    assert!(hover.lines().count() < 220 && hover.contains("more lines"), "{hover}");
}

#[test]
fn a_preview_follows_its_resource() {
    let mut file = fixture(
        r#"memref.global constant @$0g : memref<2xi8> = dense_resource<blob>
{-# dialect_resources: { builtin: { blob: "0x010000000102" } } #-}"#,
    );
    expect![[r#"
        [@g]
        `@g` in C (built-in engine)

        ```c
        const int8_t g[2] = {1, 2};
        ```
    "#]]
    .assert_eq(&file.hover());
    file.replace("0102", "0304");
    expect![[r#"
        [@g]
        `@g` in C (built-in engine)

        ```c
        const int8_t g[2] = {3, 4};
        ```
    "#]]
    .assert_eq(&file.hover());
}

#[test]
fn a_loop_ends_before_the_line_that_reads_its_result() {
    let file = fixture(
        "
func.func @power(%n: index, %x: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %0 = $0scf.for %i = %c1 to %n step %c1 iter_args(%product = %x) -> f32 {
    %1 = arith.mulf %product, %x : f32
    scf.yield %1 : f32
  }
  return %0 : f32
}
",
    );
    let shown = file.hover();
    assert!(shown.contains("float product = x;\nfor (") && shown.contains("\n}\n```"), "{shown}");
}

#[test]
fn a_huge_initializer_is_not_spelled_out() {
    let hover = |value| fixture(&format!("memref.global @w$0w : memref<4096x4096xf32> = {value}")).hover();
    for value in ["dense<1.5>", "dense_resource<blob>"] {
        assert_eq!(hover(value), "[@ww]\n`@ww` has 16777216 elements, too many for a preview.\n");
    }
    assert!(hover("dense<0.0>").contains("float ww[4096][4096]"));
}

#[test]
fn a_structured_op_shows_its_loops() {
    let text = "func.func @f(%a: memref<?x4xf32>, %x: memref<4xf32>, %y: memref<?xf32>) {
  linalg.matvec ins(%a, %x : memref<?x4xf32>, memref<4xf32>) outs(%y : memref<?xf32>)
  return
}";
    let actual = at(text, "inalg.matvec").hover();
    let expected = "| `d0` | parallel | dimension 0 of `%a` |\n| `d1` | reduction | 4 |\n\n\
                    Accesses `%a[d0, d1]`, `%x[d1]`, `%y[d0]`";
    assert!(actual.contains(expected) && !actual.contains("In generic form"), "{actual}");
}
