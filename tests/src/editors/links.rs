//! The lines that an editor must link, from the listing that the server's own tests keep current.

use serde::Serialize;

const LISTINGS: &str = include_str!("line_owners.txt");

#[derive(Serialize)]
pub struct Case {
    file: &'static str,
    format: &'static str,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    /// A part of the line in the preview.
    text: &'static str,
    /// From 1, or 0 for a line that stands for no op.
    source_line: usize,
}

pub fn list_cases() -> Vec<Case> {
    let parse_line = |line: &'static str| {
        let (source, text) = line.split_once(" |")?;
        Some(Line { text: text.trim(), source_line: source[..2].trim().parse().unwrap_or(0) })
    };
    let parse_case = |listing: &'static str| {
        let (file, format) = listing.lines().next()?.trim_start_matches("== ").split_once(' ')?;
        Some(Case { file, format, lines: listing.lines().skip(1).map(parse_line).collect::<Option<_>>()? })
    };
    let mut cases =
        Vec::from_iter(LISTINGS.split("\n== ").map(|it| parse_case(it).expect("line_owners.txt is well formed")));
    // SPIR-V has no heap, so this preview is the one blocker.
    let lines = vec![Line { text: "'memref.alloc' cannot be lowered", source_line: 7 }];
    cases.push(Case { file: "squares.mlir", format: "spirv", lines });
    cases
}
