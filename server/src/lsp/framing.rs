//! Bytes to JSON messages. No malformed message costs more than itself.

use std::io::{self, BufRead, Read};

use serde_json::Value;

use super::large_messages;

const MAX_HEADER_LINE: u64 = 1 << 16;

/// The next message, or why it cannot be read. None past `limit` bytes is held. Fails at the end of the input.
pub fn read_message(input: &mut impl BufRead, limit: usize) -> io::Result<Result<Value, String>> {
    let length = read_headers(input)?;
    if length > limit as u64 {
        let message = large_messages::without_text(input.take(length))?;
        return Ok(message.ok_or_else(|| format!("the message is larger than the limit of {} MiB", limit >> 20)));
    }
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body)?;
    let message = large_messages::opening(&body).map_or_else(|| serde_json::from_slice(&body), Ok);
    Ok(message.or_else(|_| serde_json::from_str(&repair_unicode(&body))).map_err(|error| error.to_string()))
}

/// The length of the next body. Whatever comes before its header is skipped, to get in step again after a bad one.
fn read_headers(input: &mut impl BufRead) -> io::Result<u64> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.take(MAX_HEADER_LINE).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        line.make_ascii_lowercase();
        let line = String::from_utf8_lossy(&line);
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            return Ok(length);
        }
    }
}

/// Puts U+FFFD for bytes that are not UTF-8 and for escapes of lone surrogates. Editors hold both in their buffers,
/// and dropping such an edit would leave our text behind theirs.
fn repair_unicode(body: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(body).into_owned();
    let mut at = 0;
    while let Some(distance) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
        at += distance;
        match (escaped_unit(&text, at), escaped_unit(&text, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 12,
            (Some(0xd800..0xe000), _) => text.replace_range(at..at + 6, "\\ufffd"),
            _ => at += 2,
        }
    }
    text
}

fn escaped_unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use mlir_lens_lsp_client::{change_message, open_message};
    use mlir_lens_syntax::Encoding;
    use serde_json::{from_value, json};

    use super::*;
    use crate::lsp::documents::Document;

    #[test]
    fn a_document_past_the_limit_is_too_large_until_its_text_comes_again() {
        let long = "// é\n".repeat(50_000);
        let (opening, change) =
            (open_message("file:///a", &long), change_message("file:///a", 2, &[json!({ "text": long })]));
        let bodies = [opening, change, json!([long]), json!(1)].map(|message| message.to_string());
        let frames = bodies.map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).concat();
        let mut input = frames.as_bytes();
        for version in [1, 2] {
            let mut message = read_message(&mut input, 200).unwrap().unwrap();
            let item = from_value(message["params"]["textDocument"].take()).unwrap();
            let mut document = Document::open(item, Encoding::Utf8);
            assert_eq!(document.version, version);
            let start = json!({ "line": 0, "character": 0 });
            document
                .change(3, from_value(json!([{ "range": { "start": start, "end": start }, "text": "a" }])).unwrap());
            assert!(document.is_too_large() && document.snapshot.is_none());
            document.change(4, from_value(json!([{ "text": "a" }])).unwrap());
            assert!(!document.is_too_large() && document.snapshot.is_some());
        }
        assert!(read_message(&mut input, 200).unwrap().unwrap_err().contains("larger than the limit"));
        assert_eq!(read_message(&mut input, 200).unwrap(), Ok(json!(1)));
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let body = br#"\ud83d\ude00 \ud83d \ude00\ud83d\ud83d\ude00 \\ud83d \u00e9 \"#;
        assert_eq!(repair_unicode(body), r"\ud83d\ude00 \ufffd \ufffd\ufffd\ud83d\ude00 \\ud83d \u00e9 \");
    }
}
