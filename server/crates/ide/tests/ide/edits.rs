//! Whatever was cached on the way, an edited document answers like one that was opened with the final text.

use mlir_lens_ide::{diagnostics, hover};
use mlir_lens_ide_db::{Cancel, Snapshot};
use mlir_lens_ide_diagnostics::{Settings, Target};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const DOCUMENT: &str = r#"// RUN: mlir-opt
!t = i32
!u = memref<2x!t>
#one = 1 : !t
module @m attributes {a.b = #one} {
  memref.global constant @g : !u = dense_resource<blob>
  func.func private @callee(!t) -> !t
  func.func @caller(%a: i32) -> i32 {
    %g = memref.get_global @g : memref<2xi32>
    %one = arith.constant #one
    %r = call @callee(%a) : (i32) -> i32
    return %r : i32
  }
  "builtin.module"() ({
    emitc.func @inner(%a: !t) {
      return
    }
  }) : () -> ()
  %top = arith.constant true
  "a.use"(%top) : (i1) -> ()
}
{-# dialect_resources: { builtin: { blob: "0x040000000100000002000000" } } #-}
// -----
func.func @callee(%é: tensor<?xf80>) {
  return
}
"#;

const FRAGMENTS: &str = "|||\n| |{|}|}\n|\"|(|<|//|// -----\n|i64|i11|!t|@g|@callee|00|é|module {\n|gpu.module @k {\n|\
    !t = i64\n|#one = 2.0\n|func.func private @callee()\n|func.func @h() {\n|%top = a.b\n| --convert-to-emitc|{-#";

#[derive(Clone, Debug)]
struct Edit {
    place: Index,
    /// Whether it starts at a word and replaces all of it, which keeps more of the document valid.
    is_whole_word: bool,
    removed: usize,
    inserted: &'static str,
    is_undone: bool,
    is_checked: bool,
}

fn edit() -> impl Strategy<Value = Edit> {
    let inserted = select(FRAGMENTS.split('|').collect::<Vec<_>>());
    (any::<(Index, bool, bool, bool)>(), select(&[0, 0, 1, 3, 40][..]), inserted).prop_map(
        |((place, is_whole_word, is_undone, is_checked), removed, inserted)| Edit {
            place,
            is_whole_word,
            removed,
            inserted,
            is_undone,
            is_checked,
        },
    )
}

fn range(edit: &Edit, text: &str) -> std::ops::Range<usize> {
    let start = text.floor_char_boundary(edit.place.index(text.len() + 1));
    if !edit.is_whole_word {
        return start..text.floor_char_boundary(start + edit.removed);
    }
    let is_edge = |char: char| " \n():,".contains(char);
    text[..start].rfind(is_edge).map_or(0, |at| at + 1)..text[start..].find(is_edge).map_or(text.len(), |at| start + at)
}

fn answers(snapshot: &Snapshot, text: &str, settings: &Settings) -> impl PartialEq + std::fmt::Debug + use<> {
    let found = diagnostics(snapshot, settings, &Cancel::default()).unwrap();
    for range in found.iter().flat_map(|found| found.notes.iter().map(|note| &note.range).chain([&found.range])) {
        assert!(text.get(range.clone()).is_some(), "{range:?} is not a range of the text");
    }
    let hovers: Vec<_> = text.match_indices('@').map(|(offset, _)| hover(snapshot, settings, offset)).collect();
    (found, hovers)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn edits_give_the_answers_of_a_fresh_document(edits in prop::collection::vec(edit(), 1..8), for_c: bool) {
        let settings = Settings { targets: for_c.then_some(Target::C).into_iter().collect(), ..Settings::default() };
        let mut text = DOCUMENT.to_string();
        let mut snapshot = Snapshot::new(&text);
        answers(&snapshot, &text, &settings);
        for edit in edits {
            let range = range(&edit, &text);
            let mut steps = vec![(range.clone(), edit.inserted.to_string())];
            steps.extend(edit.is_undone.then(|| (range.start..range.start + edit.inserted.len(), text[range].into())));
            for (range, inserted) in steps {
                snapshot = snapshot.edit(range.clone(), &inserted);
                text.replace_range(range, &inserted);
                if edit.is_checked {
                    let fresh = answers(&Snapshot::new(&text), &text, &settings);
                    prop_assert_eq!(answers(&snapshot, &text, &settings), fresh, "in {}", text);
                }
            }
        }
        prop_assert_eq!(answers(&snapshot, &text, &settings), answers(&Snapshot::new(&text), &text, &settings), "in {}", text);
    }
}
