//! The places in source files that locations name.

use std::ops::Range;
use std::sync::LazyLock;

use mlir_lens_ide_db::{Snapshot, shifted};
use mlir_lens_syntax::{Token, TokenKind, tokens, unescaped};
use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLink {
    pub range: Range<usize>,
    pub path: String,
    /// From 1, as the column is.
    pub line: u32,
    pub column: u32,
}

/// Every `"file":line:column`, also inside fused, named and call site locations, and each `file:line:column` in a log.
pub fn source_links(snapshot: &Snapshot) -> Vec<SourceLink> {
    let (mut links, finder) = (Vec::new(), memchr::memmem::Finder::new("loc("));
    for (at, segment) in snapshot.segments().as_slice().iter().enumerate() {
        let text = segment.text();
        if segment.is_foreign() {
            links.extend(
                list_log_links(text)
                    .map(|link| SourceLink { range: shifted(snapshot, at, link.range.clone()), ..link }),
            );
        } else if finder.find(text.as_bytes()).is_some() {
            let all: Vec<_> = tokens(text, 0).collect();
            let found = (0..all.len()).filter_map(|first| link(text, &all[first..]));
            links.extend(found.map(|link| SourceLink { range: shifted(snapshot, at, link.range.clone()), ..link }));
        }
    }
    links
}

fn list_log_links(text: &str) -> impl Iterator<Item = SourceLink> {
    static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:\x1b\[[0-9;]*m)*((?:[A-Za-z]:[\\/])?[^\s:"'()<>\x1b]+)"?:(\d+):(\d+)"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    LOCATION.captures_iter(text).filter_map(|found| {
        let (path, parse_number) = (found.get(1)?, |group: usize| found[group].parse().ok().map(|it: u32| it.max(1)));
        let range = path.start()..found.get_match().end();
        Some(SourceLink { range, path: path.as_str().into(), line: parse_number(2)?, column: parse_number(3)? })
    })
}

fn link(text: &str, tokens: &[Token]) -> Option<SourceLink> {
    let file = tokens.first().filter(|token| token.kind == TokenKind::String)?;
    let number = |at: usize| {
        let [colon, digits] = tokens.get(at..at + 2)? else { return None };
        Some((text[digits.range()].parse::<u32>().ok().filter(|_| &text[colon.range()] == ":")?, digits.end))
    };
    let (line, line_end) = number(1)?;
    let (column, end) = number(3).unwrap_or((1, line_end));
    let path = unescaped(text[file.range()].strip_circumfix('"', '"')?).into();
    Some(SourceLink { range: file.start as usize..end as usize, path, line: line.max(1), column: column.max(1) })
}
