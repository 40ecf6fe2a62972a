use expect_test::expect;

use crate::fixture::at;

const FILE: &str = r#"
// The file's own comment.

memref.global "private" constant @table : memref<2xi32> = dense<[3, 4]>
func.func private @next(index) -> index
// About @pick.
func.func @pick(%k: index, %ok: i1) -> i32 { // On the header.
  // Ask first.
  %at = call @next(%k) : (index) -> index
  cf.assert %ok, "no" // Or stop.
  %t = memref.get_global @table : memref<2xi32>
  %r = memref.load %t[%at] : memref<2xi32>
  return %r : i32
}
func.func @user(%n: index, %ok: i1) -> i32 {
  %got = call @pick(%n, %ok) : (index, i1) -> i32 // Kept.
  cf.assert %ok, "never"
  return %got : i32
}
"#;

fn lowered(text: &str, name: &str) -> String {
    at(text, &format!("{name}(")).after(&format!("Lower {name} to the LLVM dialect"))
}

#[test]
fn a_function_goes_with_its_globals_and_its_callers_follow() {
    expect![[r#"
        // The file's own comment.

        llvm.func @abort()
        llvm.func @puts(!llvm.ptr)
        llvm.mlir.global private constant @table(dense<[3, 4]> : tensor<2xi32>) : !llvm.array<2 x i32>
        func.func private @next(index) -> index
        // About @pick.
        llvm.func @pick(%k: i64, %ok: i1) -> i32 { // On the header.
          // Ask first.
          %0 = builtin.unrealized_conversion_cast %k : i64 to index
          %at = func.call @next(%0) : (index) -> index
          llvm.cond_br %ok, ^assert.ok, ^assert.fail
        ^assert.fail:
          %1 = llvm.mlir.addressof @pick.message1 : !llvm.ptr
          llvm.call @puts(%1) : (!llvm.ptr) -> ()
          llvm.call @abort() : () -> ()
          llvm.unreachable
        ^assert.ok: // Or stop.
          %t = llvm.mlir.addressof @table : !llvm.ptr
          %2 = builtin.unrealized_conversion_cast %at : index to i64
          %3 = llvm.getelementptr inbounds %t[%2] : (!llvm.ptr, i64) -> !llvm.ptr, i32
          %r = llvm.load %3 : !llvm.ptr -> i32
          llvm.return %r : i32
        }
        llvm.mlir.global private constant @pick.message1(dense<[110, 111, 0]> : tensor<3xi8>) : !llvm.array<3 x i8>
        func.func @user(%n: index, %ok: i1) -> i32 {
          %0 = builtin.unrealized_conversion_cast %n : index to i64
          %got = llvm.call @pick(%0, %ok) : (i64, i1) -> i32 // Kept.
          cf.assert %ok, "never"
          return %got : i32
        }
    "#]]
    .assert_eq(&lowered(FILE, "@pick"));
}

#[test]
fn step_by_step_no_cast_is_left_and_nothing_is_declared_twice() {
    let text = ["@pick", "@user", "@next"].iter().fold(FILE.to_owned(), |text, name| lowered(&text, name));
    assert!(!text.contains("func.") && !text.contains("unrealized"), "{text}");
    assert_eq!(text.matches("llvm.func @abort").count(), 1);
    assert_eq!(at(&text, "@pick").diagnostics(), "");
}

#[test]
fn the_modules_own_runtime_function_is_lowered_too() {
    let text = "func.func @f(%ok: i1) {\n  cf.assert %ok, \"no\"\n  return\n}\nfunc.func private @abort()\n";
    let text = lowered(text, "@f");
    assert!(!text.contains("func.func") && text.matches("llvm.func @abort").count() == 1, "{text}");
}

#[test]
fn a_module_or_the_file_is_lowered_at_once() {
    let file = at(FILE, "func.func").after("Lower the file to the LLVM dialect");
    assert!(!file.contains("func.") && !file.contains("memref") && !file.contains("unrealized"), "{file}");
    let nested = format!("module @m {{{FILE}module {{{FILE}}}\n}}\nfunc.func private @outside()\n");
    let module = at(&nested, "module").after("Lower module @m to the LLVM dialect");
    assert_eq!((module.matches("func.func").count(), module.matches("llvm.func @puts").count()), (1, 2));
}

#[test]
fn line_ends_and_settings_are_followed() {
    let mut file = at(&FILE.replace('\n', "\r\n"), "@pick(");
    file.settings.llvm.index_bitwidth = Some(32);
    let text = file.after("Lower @pick to the LLVM dialect");
    assert!(text.contains("llvm.func @pick(%k: i32") && !text.replace("\r\n", "").contains('\n'), "{text}");
}

#[test]
fn nothing_is_offered_for_what_is_refused_or_done() {
    let blocked = "module {\nfunc.func private @f(tuple<i32>)\nfunc.func private @g()\nllvm.func @h()\n}";
    for word in ["module", "@f", "@h"] {
        assert_eq!(at(blocked, word).action_titles(), [""; 0]);
    }
}
