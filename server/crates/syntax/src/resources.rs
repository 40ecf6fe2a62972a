//! The blobs in a file's metadata: `{-# dialect_resources: { builtin: { key: "0x…" } } #-}`.

use std::ops::Range;

use crate::lexer::{TokenKind, string_contents, tokens};

/// The key of each blob that `dense_resource` can name, as written but without quotes, and where its hex digits are.
pub fn resource_blobs(metadata: &str) -> Vec<(&str, Range<usize>)> {
    let mut blobs = Vec::new();
    let mut sections = Vec::new();
    let mut word = "";
    let mut key = None;
    let start = metadata.find("{-#").map_or(metadata.len(), |start| start + 3);
    for token in tokens(metadata, start).filter(|token| token.kind != TokenKind::Comment) {
        let pending = key.take();
        match (token.kind, &metadata[token.range()]) {
            (_, ":") => key = Some(word),
            (_, "{") => sections.push(pending.unwrap_or_default()),
            (_, "}") => drop(sections.pop()),
            (TokenKind::String, _) => {
                let contents = string_contents(metadata.as_bytes(), token.range());
                word = &metadata[contents.clone()];
                if sections == ["dialect_resources", "builtin"] && word.starts_with("0x") {
                    blobs.extend(pending.map(|key| (key, contents.start + 2..contents.end)));
                }
            }
            (TokenKind::Word | TokenKind::Number, spelling) => word = spelling,
            _ => {}
        }
    }
    blobs
}

#[cfg(test)]
mod tests {
    use super::resource_blobs;

    #[test]
    fn finds_only_the_builtin_dialects_blobs() {
        let text = r#"{-# external_resources: { builtin: { a: "0x00" } }, // b: "0x11"
            dialect_resources: { other: { c: "0x22" }, builtin: { d.e: "0x33", "f é" : "0x44", g: "text" } } #-}"#;
        let blobs: Vec<_> = resource_blobs(text).into_iter().map(|(key, digits)| (key, &text[digits])).collect();
        assert_eq!(blobs, [("d.e", "33"), ("f é", "44")]);
    }
}
