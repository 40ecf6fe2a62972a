use super::*;
use crate::Segments;
use crate::index::{MentionKind, Role};

/// A function with blocks, short and long regions, multi-line ops and calls.
fn generate_function() -> String {
    let generate_ops = |prefix: &str, count: usize| -> String {
        let generate_op = |number: usize| match number % 50 {
            10 => format!("  %{prefix}{number} = a.loop %i = %arg {{\n    a.use %i, %{prefix}1\n  }}\n"),
            20 => format!("  %{prefix}{number},\n  %pair{prefix}{number}:2 = a.b %arg // }}\n"),
            30 => format!("  cf.br ^{prefix}{number}(%arg : i32)\n^{prefix}{number}(%{prefix}{number}: i32):\n"),
            40 if number < 100 => format!("  %{prefix}{number} = call @f(%arg) {{key = \"{{\"}}\n"),
            _ => format!("  %{prefix}{number} = arith.addi %arg, %{prefix}{} : i32\n", number / 2),
        };
        (0..count).map(generate_op).collect()
    };
    let (outer, inner) = (generate_ops("a", 600), generate_ops("b", 600));
    format!("func.func @f(%arg: i32) {{\n{outer}  scf.for %j = %a1 {{\n{inner}  a.use %j\n  }}\n  return %a599\n}}\n")
}

fn get_segment(segments: &Segments) -> &Segment {
    &segments.as_slice()[0]
}

/// The role of the name at `offset`, and where its definition starts.
fn describe_name(index: &Index, offset: usize) -> (Role, Option<u32>) {
    let name = &index.mentions[index.mention_at(offset).unwrap()];
    (name.role, name.definition.map(|definition| index.mentions[definition as usize].range.start))
}

#[test]
fn runs_give_the_same_index_as_one_tree() {
    let valid = generate_function();
    let broken = ["(", " \"", " {"].map(|typed| valid.replacen("%a150 : i32", &format!("%a150{typed}"), 1));
    for text in broken.iter().chain([&valid]) {
        let segments = Segments::new(text);
        assert!(get_segment(&segments).get_partition().unwrap().runs.len() > 10);
        let mut builder = IndexBuilder::new(text);
        flatten_tree(&TreeCache::default().parse(text, &[]), text).into_iter().for_each(|node| builder.add_node(node));
        let (actual, expected) = (format!("{:#?}", get_segment(&segments).index()), format!("{:#?}", builder.finish()));
        assert_eq!(actual.lines().zip(expected.lines()).find(|(left, right)| left != right), None);
    }
}

#[test]
fn the_location_of_a_module_is_not_an_op() {
    let segments = Segments::new("module {\n} loc(#loc)\n");
    let index = segments.as_slice()[1].index();
    assert_eq!((index.ops.len(), index.mentions.len()), (0, 1));
}

#[test]
fn partial_indexes_agree_with_the_complete_one() {
    let text = generate_function();
    let (complete, partial) = (Segments::new(&text), Segments::new(&text));
    let (complete, partial) = (get_segment(&complete).index(), get_segment(&partial));
    for name in complete.mentions.iter().filter(|name| name.kind != MentionKind::Symbol).step_by(7) {
        let offset = name.range.start as usize;
        let expected = describe_name(complete, offset);
        let index = partial.index_range(offset..offset);
        assert!(index.ops.len() < complete.ops.len());
        assert_eq!(describe_name(&index, offset), expected);
        let count_occurrences = |index: &Index| {
            let definition = index.mentions[index.mention_at(offset).unwrap()].definition;
            index.mentions.iter().filter(|other| definition.is_some() && other.definition == definition).count()
        };
        assert_eq!(count_occurrences(&partial.index_occurrences(offset, None)), count_occurrences(complete));
    }
    let count_symbols = |index: &Index| index.mentions.iter().filter(|it| it.kind == MentionKind::Symbol).count();
    assert_eq!(count_symbols(partial.symbol_index()), count_symbols(complete));
    assert!(partial.symbol_index().ops.len() < complete.ops.len() / 2);
}

#[test]
fn an_edit_parses_nothing_and_keeps_the_other_runs() {
    let text = generate_function();
    let original = Segments::new(&text);
    assert!(get_segment(&original).syntax.partition.get().is_none());
    get_segment(&original).index();
    let offset = text.find("  %a301").unwrap();
    let edited = original.edit(offset..offset, "  %new = a.b\n").0.edit(offset + 3..offset + 3, "z").0;
    assert!(get_segment(&edited).syntax.partition.get().is_none());
    let runs = &get_segment(&edited).get_partition().unwrap().runs;
    assert!((1..=2).contains(&runs.iter().filter(|run| !run.is_parsed()).count()));
    assert_eq!(describe_name(get_segment(&edited).index(), offset + 2), (Role::Result, Some(offset as u32 + 2)));
}
