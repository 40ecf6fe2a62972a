use expect_test::expect;
use mlir_lens_ide as ide;
use mlir_lens_ide_db::Snapshot;

use crate::fixture::{Fixture, at, fixture};

/// `marked` has its definition in `«»` and its uses in `‹›`, and each of them leads to all.
#[track_caller]
fn finds(marked: &str) {
    let snapshot = Snapshot::new(&marked.replace(['«', '»', '‹', '›'], ""));
    let (mut wanted, mut offset, mut start) = (Vec::new(), 0, 0);
    for character in marked.chars() {
        match character {
            '«' | '‹' => start = offset,
            '»' | '›' => wanted.push(ide::Reference { range: start..offset, is_definition: character == '»' }),
            _ => offset += character.len_utf8(),
        }
    }
    let definition = wanted.iter().find(|it| it.is_definition).unwrap().range.clone();
    for cursor in wanted.iter().flat_map(|it| [it.range.start, it.range.end]) {
        assert_eq!(ide::references(&snapshot, cursor), wanted, "from {cursor}");
        assert_eq!(ide::definition(&snapshot, cursor), Some(definition.clone()));
    }
}

fn renamed(marked: &str, name: &str) -> Result<String, String> {
    let file = fixture(marked);
    Ok(file.with(ide::rename(&file.snapshot, file.cursor.unwrap(), name)?))
}

#[test]
fn values_and_blocks_follow_their_regions() {
    finds("func.func @f() {\n  «%r»:2 = a.b\n  a.use ‹%r#1›, ‹%r#0›, %rr // %r\n}\nfunc.func @g(%r: i1) { a.use %r }");
    finds("func.func @f() {\n  scf.if %c {\n    «%x» = a.b\n    a.use ‹%x›\n  } else {\n    %x = a.b\n  }\n}");
    finds(
        "func.func @f() {\n  scf.for «%i» = %a to %b step %c {\n a.use ‹%i›\n }\n scf.for %i = %a to %b step %c {}\n}",
    );
    finds("hw.module @m() {\r\n\ta.use ‹%late›\r\n\t«%late» = a.b \"é\"\r\n}");
    finds("func.func @f() {\n  cf.br ‹^b›(%x : i1)\n«^b»(%y: i1):\n  a.op { ^b: cf.br ^b }\n  cf.br ‹^b›\n}");
    finds("llvm.func @f() {\n  llvm.invoke @f() to ^a unwind ‹^b› : () -> ()\n«^b»:\n  llvm.return\n}");
    finds("«%top» = a.b\na.use ‹%top›\na.use ‹%top›\n// -----\na.use %top");
}

#[test]
fn headers_declare_arguments_in_any_syntax() {
    finds("func.func @f() {\n  gpu.launch blocks(«%x») in (%g = %s)\n  module(@m) function(@k) {\n a.use ‹%x›\n }\n}");
    finds("hw.module.extern @e(in «%a»: i4)\nhw.module.extern @f(in %a: i4)");
    finds("vm.module @m {\n  vm.import private @i(«%a» : i32)\n  vm.import private @j(%a : i32)\n}");
    finds("a.match %e {\n  case a(%x) {\n    a.use %x\n  }\n  case b(«%x») {\n    a.use ‹%x›\n  }\n}");
    finds("rtg.sequence @s(«%a»: i1) {}");
}

#[test]
fn an_indented_keyword_continues_its_op() {
    finds("memref.global \"private\"\n    constant «@g» : memref<i8> = dense<1>\nfunc.func @f() { a.use ‹@g› }");
    finds("func.func @f() {\n  a.loop («%i» = %n)\n      bounds 1\n      order 2 {\n    a.use ‹%i›\n  }\n}");
    finds("module {\n  a.global\n    constant «@g»\n  a.use ‹@g›\n}");
}

#[test]
fn names_resolve_across_the_runs_of_a_large_function() {
    let ops: String = (0..1000).map(|number| format!("  %v{number} = arith.addi %a, %a : i32\n")).collect();
    finds(&format!("func.func @f(%a: i32) {{\n  «%x» = a.b\n{ops}  a.use ‹%x›\n  a.b %a\n}}"));
    finds(&format!("func.func @f(%a: i32) {{\n  cf.br ‹^b›\n{ops}«^b»:\n  a.b %a\n  return\n}}"));
    finds(&format!("func.func «@f»(%a: i32) {{\n  a.call ‹@f›()\n{ops}  return\n}}"));
    let text = format!("func.func @f(%a: i32) {{\n  %first = a.b\n{ops}  %$0last = a.b\n  return\n}}");
    assert!(renamed(&text, "%first").is_err() && renamed(&text, "v500").is_err() && renamed(&text, "other").is_ok());
}

#[test]
fn a_half_typed_op_hides_nothing() {
    for typed in ["%t =", "func.call @g(", "memref.store %t, %m[%i,", "%t = \"a.", "%t = a.b : memref<4x"] {
        finds(&format!("func.func @f() {{\n  {typed}\n  «%x» = call @g()\n  {typed}\n  a.use ‹%x›\n}}"));
        finds(&format!("func.func @f() {{\n  {typed}\n  a.loop («%k») = (0) {{\n  a.use ‹%k›\n  }}\n}}"));
        finds(&format!("a.module @m {{\n  {typed}\n  a.func private «@h»()\n  {typed}\n  call ‹@h›()\n}}"));
        finds(&format!("a.func @f() {{\n  {typed}\n  «%x»,\n  %z = fork [2] %y\n  a.use ‹%x›\n}}"));
    }
}

#[test]
fn symbols_and_aliases_follow_their_tables_and_chunks() {
    finds("module @m {\n  func.func private «@f»()\n}\nfunc.func @f() {\n  a.b @m::‹@f›\n  call @f()\n}");
    finds("flow.executable @e {\n  flow.executable.export «@x»\n}\nutil.func @f() {\n  flow.dispatch @e::‹@x›()\n}");
    finds("\"func.func\"() <{sym_name = «\"f\"»}> ({}) : () -> ()\nfunc.func @g() { call ‹@\"f\"›() }");
    finds("llvm.comdat @c {\n  llvm.comdat_selector «@f» any\n}\nllvm.func @f() comdat(@c::‹@f›) {\n llvm.return\n}");
    finds("«!t» = i32\n#t = 1\nfunc.func private @f(‹!t›, !t.x)\n// *** IR Dump After X ***\n!t = i1");
}

#[test]
fn a_symbol_is_one_name_however_it_is_spelt() {
    finds(
        r#"func.func private «@"\C3\A9"»()
func.func @g() { call ‹@"\C3\A9"›() }
func.func @h() { call ‹@"é"›() }"#,
    );
    finds("module @m {\n  func.func private «@f»()\n}\na.b @\"\\6D\"::‹@\"\\66\"›");
    finds(
        r#"vm.module @m { vm.func «@"a\22"»() {}
vm.call ‹@"a\""›() }"#,
    );

    let text =
        "func.func private @\"$0\\C3\\A9\"()\nfunc.func private @\"\\C3\\BC\"()\nfunc.func @g() { call @\"é\"() }";
    let file = fixture(text);
    assert_eq!(&file.text[ide::prepare_rename(&file.snapshot, file.cursor.unwrap()).unwrap()], r"\C3\A9");
    assert_eq!(renamed(text, r"\C3\A9s").unwrap().matches("@\"és\"").count(), 2);
    assert!(renamed(text, "ü").is_err());
    assert!(outline(&file.text).starts_with("@\"é\" Function"));
    assert!(outline(r#"func.func private @"a\ff"()"#).starts_with(r#"@"a\FF" Function"#));
}

#[test]
fn renaming_keeps_result_numbers_and_quotes_what_needs_it() {
    assert_eq!(renamed("%r:2 = a.b\na.c %r#$01", "%p").unwrap(), "%p:2 = a.b\na.c %p#1");
    assert_eq!(renamed("func.func @$0f() { call @f() }", "a b").unwrap(), "func.func @\"a b\"() { call @\"a b\"() }");
    assert!(renamed("%$0r = a.b", "1x").is_err());
    assert!(renamed("#$0a = 1", "a.b").is_err());
    assert!(renamed("func.func @f() { call @$0elsewhere() }", "g").is_err());
}

#[test]
fn renaming_refuses_only_a_real_collision() {
    let siblings = "func.func @f(%a: i1) {\n scf.if %a {\n %$0x = a.b\n } else {\n %y = a.b\n }\n %z = a.b\n}";
    assert_eq!(renamed(siblings, "a").unwrap_err(), "%a is already in use there");
    assert!(renamed(siblings, "y").is_ok());
    assert!(renamed("func.func @f(%$0a: i1) {\n scf.if %a {\n %x = a.b\n }\n}", "x").is_err());
    assert!(renamed("func.func @f() {\n^$0a:\n cf.br ^b\n^b:\n return\n}", "b").is_err());
    let used_earlier = "\"a.use\"(%h) : (i1) -> ()\nmodule {\n  func.func @f(%$0x: i1) { return }\n}\n%h = a.b";
    assert!(renamed(used_earlier, "h").is_err());
    let nested = "%c = a.b\nmodule {\n  func.func @f(%x: i1) { return }\n}";
    assert!(
        renamed(&nested.replace("%c", "%$0c"), "x").is_err() && renamed(&nested.replace("%x", "%$0x"), "c").is_err()
    );
    assert!(renamed("!$0a = i1\n!b = i2", "b").is_err());
    for module in ["module", "spirv.module Logical GLSL450"] {
        let text = format!("func.func private @f()\n{module} {{\n  a.func @$0g()\n  a.func @h()\n}}");
        assert!(renamed(&text, "f").is_ok() && renamed(&text, "h").is_err());
    }
}

fn outline(text: &str) -> String {
    let symbols = ide::document_symbols(&Snapshot::new(text));
    let line = |(symbol, parent): &(ide::Symbol, Option<usize>)| {
        let indent = "  ".repeat(std::iter::successors(*parent, |&at| symbols[at].1).count());
        format!("{indent}{} {:?}, {} lines\n", symbol.name, symbol.kind, text[symbol.range.clone()].lines().count())
    };
    symbols.iter().map(line).collect()
}

#[test]
fn the_outline_nests_symbols_and_leaves_out_locations() {
    let text = "#map = 1\n#loc = loc(unknown)\nmodule @m {\n  memref.global @g : memref<f32>\n  func.func @f() {\n    call @f()\n  }\n}
vm.module @v {\n  vm.func @k() {\n    vm.return\n  }\n}";
    expect![[r#"
        #map Attribute, 1 lines
        @m Module, 6 lines
          @g Variable, 1 lines
          @f Function, 3 lines
        @v Module, 5 lines
          @k Function, 3 lines
    "#]]
    .assert_eq(&outline(text));
}

#[test]
fn a_dump_has_one_entry_for_each_pass() {
    let text = "// -----// IR Dump After CSE (cse) ('func.func' operation: @f) //----- //\nfunc.func private @f()\n
// -----// IR Dump After CSE (cse) ('func.func' operation: @g) //----- //\nfunc.func private @g()\n
// -----// IR Dump After CSE (cse) //----- //\nfunc.func private @f()\n
// *** IR Dump After Inliner ***\nmodule {\n  func.func private @f()\n}\n";
    expect![[r#"
        After CSE (cse) Pass, 5 lines
          @f Function, 1 lines
          @g Function, 1 lines
        After CSE (cse) Pass, 2 lines
          @f Function, 1 lines
        After Inliner Pass, 4 lines
          @f Function, 1 lines
    "#]]
    .assert_eq(&outline(text));
}

#[test]
fn calls_are_grouped_by_function() {
    let text = "gpu.module @m {\n  gpu.func @k() kernel { gpu.return }\n}\nmemref.global @v : memref<f32>
func.func @f() {\n  call @f()\n  %0 = memref.get_global @v\n  gpu.launch_func @m::@k\n  call @f()\n}";
    let listed = |word, calls: fn(&Snapshot, usize) -> Vec<ide::Calls>| {
        let all = calls(&Snapshot::new(text), text.find(word).unwrap()).into_iter();
        all.map(|calls| format!("{} {}", calls.function.name, calls.ranges.len())).collect::<Vec<_>>()
    };
    assert_eq!(listed("@f", ide::outgoing_calls), ["@f 2", "@k 1"]);
    assert_eq!(listed("@k", ide::incoming_calls), ["@f 1"]);
    assert_eq!(ide::callable(&Snapshot::new(text), text.find("@v").unwrap()), None);
}

#[test]
fn the_selection_grows_through_brackets_ops_and_modules() {
    let Fixture { text, cursor, snapshot, .. } = at("module { func.func @f() { a.b(%x, %y) : i1 } }\n", "y");
    let ranges = ide::selection_ranges(&snapshot, cursor.unwrap());
    let texts: Vec<_> = ranges.into_iter().map(|range| &text[range]).collect();
    let (op, function) = ("a.b(%x, %y) : i1", "func.func @f() { a.b(%x, %y) : i1 }");
    let outer = [&format!("{{ {op} }}"), function, &format!("{{ {function} }}"), text.trim(), &text];
    assert_eq!(texts, [&["%y", "%x, %y", "(%x, %y)", op][..], &outer].concat());
}

#[test]
fn links_are_found_in_every_kind_of_location() {
    let snapshot = Snapshot::new(r#"a.b loc(callsite("n"("\C3\A9.py":1:2) at fused["c\\d.py":3])) // loc("no":1:1)"#);
    let links: Vec<_> = ide::source_links(&snapshot).into_iter().map(|it| (it.path, it.line, it.column)).collect();
    assert_eq!(links, [("é.py".into(), 1, 2), ("c\\d.py".into(), 3, 1)]);
}
