//! What a string literal spells. MLIR prints every byte outside ASCII as an escape, so one name has many spellings.

use std::borrow::Cow;

/// The bytes that the text between a string's quotes stands for, unless it has an unknown escape.
pub fn unescape(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let (byte, length) = match rest {
            [] => return Some(bytes),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'"' | b'\\'), ..] => (*byte, 2),
            [b'\\', high, low, ..] => {
                ((char::from(*high).to_digit(16)? << 4 | char::from(*low).to_digit(16)?) as u8, 3)
            }
            [b'\\', ..] => return None,
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Unicode leaves 32 code points from here on to a program's own use. A name holds a byte that is not UTF-8 as two of
/// them: one of the first 16 for its high digit, and one of the others for its low digit.
const DIGITS: u32 = 0xFDD0;

/// The same as text, from which `spelt_characters` gets all back. With an unknown escape, it stays as it is written.
pub fn unescaped(written: &str) -> Cow<'_, str> {
    let Some(bytes) = written.contains('\\').then(|| unescape(written.as_bytes())).flatten() else {
        return written.into();
    };
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        let digits = chunk.invalid().iter().flat_map(|byte| [byte / 16, 16 + byte % 16]);
        text.extend(digits.filter_map(|digit| char::from_u32(DIGITS + u32::from(digit))));
    }
    text.into()
}

/// The characters of what `unescaped` gave, with the bytes between them that are not UTF-8 as errors.
pub fn spelt_characters(text: &str) -> impl Iterator<Item = Result<char, u8>> {
    let digit = |character: char, first: u32| u32::from(character).checked_sub(first).filter(|&digit| digit < 16);
    let mut characters = text.chars().peekable();
    std::iter::from_fn(move || {
        let first = characters.next()?;
        let byte = digit(first, DIGITS).and_then(|high| Some(high * 16 + digit(*characters.peek()?, DIGITS + 16)?));
        Some(byte.inspect(|_| _ = characters.next()).map_or(Ok(first), |byte| Err(byte as u8)))
    })
}

/// Without its quotes, of which the second may be missing.
pub(crate) fn unquoted(written: &str) -> &str {
    written.strip_prefix('"').map_or(written, |quoted| quoted.trim_suffix('"'))
}

/// The name in `@name` or `@"name"`, with or without the `@`.
pub fn symbol_name(written: &str) -> Cow<'_, str> {
    unescaped(unquoted(written.trim_prefix('@')))
}
