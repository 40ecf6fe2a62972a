use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::SegmentKind::{Alias, Close, Metadata, Open, Ops, Separator, Trivia};

/// Checks that the text is cut exactly at each `|`, into segments of the given kinds.
#[track_caller]
fn check(marked: &str, kinds: &[SegmentKind]) {
    let segments = Segments::new(&marked.replace('|', ""));
    let texts: Vec<_> = segments.as_slice().iter().map(|segment| &**segment.text()).collect();
    assert_eq!(texts.join("|"), marked);
    assert_eq!(segments.as_slice().iter().map(|segment| segment.kind()).collect::<Vec<_>>(), kinds);
}

#[test]
fn cuts_between_top_level_items() {
    check(
        "\u{feff}|// a\n#map = affine_set<(d0) : (d0 >= 0)>\n|module @m attributes {a.b} {|\n  func.func @f() {\n    a.b\n  }\n\n\
         |  memref.global @g : memref<1xi8>\n|} loc(#l)\n|{-# a: { b: \"#-}\" } #-}|\n|// -----|\n",
        &[Trivia, Alias, Open, Ops, Ops, Close, Metadata, Trivia, Separator, Trivia],
    );
}

#[test]
fn cuts_generic_containers() {
    check(
        "\"builtin.module\"() <{sym_name = \"m\"}> ({|\n  \"a.b\"() : () -> ()\n|}) {a} : () -> ()\n|%0 = a.b",
        &[Open, Ops, Close, Ops],
    );
    check("\"builtin.module\"() ({\n^bb0(%a: i1):\n}) : () -> ()", &[Ops]);
    check("\"builtin.module\"() ({|\n^bb0:\n|}) : () -> ()", &[Open, Ops, Close]);
}

#[test]
fn cuts_a_file_on_one_line() {
    check(
        "!t = i32 |#a = 1 : !t |module {| func.func @f() { return } |func.func @g() { return } |}",
        &[Alias, Alias, Open, Ops, Ops, Close],
    );
}

#[test]
fn locations_share_segments() {
    check("#loc = loc(a)\n#loc99 = loc(b)\n|#loc100 = loc(c)\n#loc101 = loc(d)\n|#map = 1", &[Alias, Alias, Alias]);
}

#[test]
fn keeps_continuations_together() {
    check("%0 =\n  a.b\n%1 = a.c [\n a.d],\n a.e <\n a.f> ->\n a.g \"{\" // {\n|a.h", &[Ops, Ops]);
    check("a.b {\n// ------\nfunc.func @f()\n}", &[Ops]);
    check("func.func @f() {\nbuiltin.module {\nfunc.func @g()\n}\n}", &[Ops]);
}

#[test]
fn damage_ends_at_the_next_function() {
    check("func.func @f() { // module\n  a.b {\n}\n|func.func @g(\n|func.func @h() {\n  a.b \"}\n}", &[Ops, Ops, Ops]);
    check("#a = affine_map<(d0\n|#b = {\n|func.func @f() {\r\n|// -----|\r\na.b", &[Alias, Alias, Ops, Separator, Ops]);
}

#[test]
fn records_symbols_and_run_lines() {
    let segments = Segments::new(
        "// RUN: opt\n%0 = a.b @f(@no) @\"g h\" { a.c @no { sym_name = \"no\" } } {sym_name = \"i\", other = \"no\"}",
    );
    let segment = &segments.as_slice()[0];
    assert_eq!(segment.symbol_candidates().collect::<Vec<_>>(), ["f", "g h", "i"]);
    assert_eq!(segment.run_lines().collect::<Vec<_>>(), ["// RUN: opt"]);
}

#[test]
fn an_edit_replaces_only_its_segment() {
    let text = "a.b \"data\"\nfunc.func @f() {\n}\na.c \"data\"\n";
    let segments = Segments::new(text);
    for needle in ["@f", "}"] {
        let at = text.find(needle).unwrap();
        assert_eq!(segments.edit(at..at, " ").1, Splice { removed: 1..2, inserted: 1 });
    }
}

fn fragments(most: usize) -> impl Strategy<Value = String> {
    const FRAGMENTS: &str = "func.func @f() {\n|func.func|module {|module|\"builtin.module\"() ({|gpu.module @g|attributes|\
        {|}|}\n|(|)|<|>|->|-|=|:|\n|\n|\n  |\r\n| |\"|\\|/|//|// -----|// -----\n|// RUN: x|{-#|#-}|#a = |#loc1 = |#loc|00|!t|#|%0 = |\
        a.b|\"a.b\"(|.|@|@g|^bb0:|sym_name = \"s\"|é|\u{feff}|\0";
    let mut pieces: Vec<String> = FRAGMENTS.split('|').map(String::from).collect();
    pieces.extend([" ".repeat(LOOKAHEAD), "é".repeat(LOOKAHEAD)]);
    prop::collection::vec(select(pieces), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn edits_give_the_segments_of_a_fresh_scan(
        mut text in fragments(60),
        edits in prop::collection::vec((any::<usize>(), 0..12_usize, fragments(3)), 1..8),
    ) {
        let mut segments = Segments::new(&text);
        for (start, len, replacement) in edits {
            let start = start % (text.len() + 1);
            segments = segments.edit(start..start + len, &replacement).0;
            text.replace_range(text.floor_char_boundary(start)..text.floor_char_boundary(start + len), &replacement);
            let describe = |segments: &Segments| -> Vec<_> {
                segments.as_slice().iter().map(|segment| (segment.text.clone(), segment.outline.clone())).collect()
            };
            prop_assert_eq!(describe(&segments), describe(&Segments::new(&text)));
            prop_assert_eq!(&segments.slice(0..usize::MAX), &text);
            for segment in segments.as_slice() {
                let written: Vec<_> = segment.outline.symbols.iter().map(|name| &segment.text[name.clone()]).collect();
                prop_assert!(written.iter().all(|name| text.contains(name)));
                prop_assert!(segment.symbol_candidates().eq(written.into_iter().map(unescaped)));
            }
        }
    }
}
