//! Messages that carry a large document, read without holding it several times over.

use std::io::{self, Read, Take};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::notification::{DidChangeTextDocument, DidOpenTextDocument, Notification};

use super::documents::TEXT_WAS_DROPPED;

/// How much of a string is unescaped at a time.
const PIECE: usize = 64 << 10;
/// A surrogate pair.
const LONGEST_ESCAPE: usize = r"\ud83d\ude00".len();

#[derive(Deserialize)]
struct Message<T> {
    method: String,
    params: Params<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<T> {
    text_document: TextDocument<T>,
}

#[derive(Deserialize)]
struct TextDocument<T> {
    uri: String,
    version: i32,
    text: Option<T>,
}

/// The message in `body`, if it opens a long document. Parsed whole, that would pass through a buffer that keeps
/// doubling, and be copied from there.
pub fn opening(body: &[u8]) -> Option<Value> {
    let message: Message<&RawValue> = serde_json::from_slice(Some(body).filter(|body| body.len() > PIECE)?).ok()?;
    let quoted = message.params.text_document.text?.get();
    let text = unescaped(quoted.strip_circumfix('"', '"')?)?;
    let place = body.subslice_range(quoted.as_bytes())?;
    let mut message: Value = serde_json::from_slice(&[&body[..place.start], b"0", &body[place.end..]].concat()).ok()?;
    *message.pointer_mut("/params/textDocument/text")? = text.into();
    Some(message)
}

fn unescaped(mut rest: &str) -> Option<String> {
    let mut text = String::with_capacity(rest.len());
    while !rest.is_empty() {
        let cut = (PIECE..rest.len()).find(|&at| rest.is_char_boundary(at) && splits_no_escape(rest.as_bytes(), at));
        let piece;
        (piece, rest) = rest.split_at(cut.unwrap_or(rest.len()));
        match memchr::memchr(b'\\', piece.as_bytes()) {
            Some(_) => text += &serde_json::from_str::<String>(&format!("\"{piece}\"")).ok()?,
            None => text += piece,
        }
    }
    Some(text)
}

/// False also where the nearest bytes do not tell.
fn splits_no_escape(string: &[u8], at: usize) -> bool {
    match string[at - 1..] {
        [before, b'\\', escaped, ..] if before != b'\\' && escaped != b'u' => true,
        _ => !string[at - LONGEST_ESCAPE..at].contains(&b'\\'),
    }
}

/// Reads a message that is too large to keep. If it opens or changes a document, gives one that opens the document
/// without its text.
pub fn without_text(mut body: Take<impl Read>) -> io::Result<Option<Value>> {
    let (mut head, mut tail, middle) = (vec![], vec![], body.limit().saturating_sub(2 * PIECE as u64));
    body.by_ref().take(PIECE as u64).read_to_end(&mut head)?;
    io::copy(&mut body.by_ref().take(middle), &mut io::sink())?;
    body.read_to_end(&mut tail)?;
    Ok(from_ends(&head, &tail))
}

/// What lies between them is all text, so they make a message by themselves.
fn from_ends(head: &[u8], tail: &[u8]) -> Option<Value> {
    let end = (LONGEST_ESCAPE..head.len()).rfind(|&at| splits_no_escape(head, at))?;
    let start = (LONGEST_ESCAPE..tail.len()).find(|&at| splits_no_escape(tail, at))?;
    let Message::<IgnoredAny> { method, params } =
        serde_json::from_slice(&[&head[..end], &tail[start..]].concat()).ok()?;
    let TextDocument { uri, version, .. } = params.text_document;
    let document = json!({ "uri": uri, "version": version, "languageId": TEXT_WAS_DROPPED, "text": "" });
    let message =
        json!({ "jsonrpc": "2.0", "method": DidOpenTextDocument::METHOD, "params": { "textDocument": document } });
    [DidOpenTextDocument::METHOD, DidChangeTextDocument::METHOD].contains(&method.as_str()).then_some(message)
}

#[cfg(test)]
mod tests {
    use mlir_lens_lsp_client::open_message;

    use super::*;

    #[test]
    fn a_long_text_is_the_same_wherever_its_escapes_fall() {
        let stretch = r#"\ud83d\ude00\\\"\n\u00e9é😀 and then plain text "#;
        for shift in 0..stretch.len() {
            let text = "x".repeat(shift) + &stretch.repeat(2 * PIECE / stretch.len());
            let body = open_message("file:///a", "TEXT").to_string().replace("TEXT", &text);
            assert!(opening(body.as_bytes()) == Some(serde_json::from_str(&body).unwrap()), "shifted by {shift}");
        }
    }
}
