use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tree_sitter::{InputEdit, Parser, Point, Query, QueryCursor, StreamingIterator, Tree};

use super::*;

/// A test from `test/corpus`, in the format that the tree-sitter CLI reads.
struct Case {
    name: String,
    text: String,
    tree: String,
}

fn cases() -> Vec<Case> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/test/corpus")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let file = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        let sections: Vec<_> = file.split(&"=".repeat(80)).skip(1).collect();
        for section in sections.chunks(2) {
            let (text, tree) = section[1].split_once(&"-".repeat(80)).unwrap();
            let tree = tree.split_whitespace().collect::<Vec<_>>().join(" ");
            cases.push(Case { name: section[0].trim().into(), text: text.into(), tree });
        }
    }
    assert!(!cases.is_empty());
    cases
}

fn parse(text: impl AsRef<[u8]>, old: Option<&Tree>) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&LANGUAGE.into()).unwrap();
    parser.parse(text, old).unwrap()
}

fn outline(text: impl AsRef<[u8]>) -> String {
    parse(text, None).root_node().to_sexp()
}

/// The first line of each node that `query` captures under a name that starts with `prefix`.
fn captured(query: &str, prefix: &str) -> Vec<&'static str> {
    const TEXT: &str = "#map = affine_map<(d0) -> (d0)>
memref.global \"private\" constant @table : memref<4xi32>
func.func private @sum(%n: index) attributes {inline} {
  %total = scf.for %i = %n to %n step %n iter_args(%acc = %n) -> index {
    func.call @log(%i) : (index) -> ()
  }
^exit(%code: i32):
  cf.br ^exit(%code : i32)
}";
    let query = Query::new(&LANGUAGE.into(), query).unwrap();
    let (tree, mut cursor) = (parse(TEXT, None), QueryCursor::new());
    let mut ranges = Vec::new();
    cursor.matches(&query, tree.root_node(), TEXT.as_bytes()).for_each(|found| {
        let wanted = found.captures().iter().filter(|it| query.capture_names()[it.index as usize].starts_with(prefix));
        ranges.extend(wanted.map(|capture| capture.node.byte_range()));
    });
    ranges.sort_by_key(|range| range.start);
    ranges.dedup();
    ranges.into_iter().filter_map(|range| TEXT[range].lines().next()).collect()
}

#[test]
fn corpus_gives_the_expected_trees() {
    for Case { name, text, tree } in cases() {
        assert_eq!(outline(text), tree, "{name}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for Case { name, text, tree } in cases() {
        assert_eq!(outline(format!("\u{feff}{}", text.replace('\n', "\r\n"))), tree, "{name}");
    }
}

#[test]
fn nul_is_white_space_and_strings_hold_any_bytes() {
    assert_eq!(outline(b"a.b \0 \"\xff\" // \xfe\n"), outline("a.b \"x\" // y\n"));
}

#[test]
fn highlights_tell_keywords_from_names() {
    assert_eq!(captured(HIGHLIGHTS_QUERY, "keyword"), ["constant", "private", "attributes", "to", "step", "iter_args"]);
    assert_eq!(captured(HIGHLIGHTS_QUERY, "property"), ["inline"]);
}

#[test]
fn locals_find_what_custom_ops_bind() {
    assert_eq!(captured(LOCALS_QUERY, "local.definition"), ["#map", "%n", "%total", "%i", "%acc", "^exit", "%code"]);
}

#[test]
fn tags_name_definitions_and_calls() {
    assert_eq!(captured(TAGS_QUERY, "name"), ["#map", "@table", "@sum", "@log"]);
    assert_eq!(captured(TAGS_QUERY, "reference.call"), ["func.call @log(%i) : (index) -> ()"]);
}

#[test]
fn blocks_fold_and_their_labels_outdent() {
    assert!(captured(FOLDS_QUERY, "fold").contains(&"^exit(%code: i32):"));
    assert!(captured(INDENTS_QUERY, "outdent").contains(&"^exit"));
}

fn point_at(text: &[u8], offset: usize) -> Point {
    let lines: Vec<_> = text[..offset].split(|&byte| byte == b'\n').collect();
    Point { row: lines.len() - 1, column: lines[lines.len() - 1].len() }
}

/// Replaces `removed` bytes at `start`, and reparses.
fn edit(text: &mut Vec<u8>, tree: &mut Tree, start: usize, removed: usize, inserted: &[u8]) {
    let (old_end_byte, new_end_byte) = (start + removed, start + inserted.len());
    let old_end_position = point_at(text, old_end_byte);
    text.splice(start..old_end_byte, inserted.iter().copied());
    let (start_position, new_end_position) = (point_at(text, start), point_at(text, new_end_byte));
    tree.edit(&InputEdit {
        start_byte: start,
        old_end_byte,
        new_end_byte,
        start_position,
        old_end_position,
        new_end_position,
    });
    *tree = parse(&text, Some(tree));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_edit_and_its_undo_reparse_as_fresh_text_does(
        (case, at) in any::<(prop::sample::Index, prop::sample::Index)>(),
        removed in 0..6usize,
        inserted in "[a.%^#\"=:,(){}<>/ \n]{0,3}",
    ) {
        static CASES: std::sync::LazyLock<Vec<Case>> = std::sync::LazyLock::new(cases);
        let original = case.get(&CASES).text.as_bytes();
        let start = at.index(original.len());
        let old = &original[start..original.len().min(start + removed)];
        let (mut text, mut tree) = (original.to_vec(), parse(original, None));
        for (removed, inserted) in [(old.len(), inserted.as_bytes()), (inserted.len(), old)] {
            edit(&mut text, &mut tree, start, removed, inserted);
            let fresh = parse(&text, None);
            prop_assert_eq!(tree.root_node().has_error(), fresh.root_node().has_error());
            // Tree-sitter does not promise the same recovery from an error both ways.
            if !fresh.root_node().has_error() {
                prop_assert_eq!(tree.root_node().to_sexp(), fresh.root_node().to_sexp());
            }
        }
    }
}
