//! The lexer, for any text, however broken. The segment scan, the IR parser and the editor features share it.
//!
//! It has no state: each function takes an offset and returns one, so a caller can look ahead or backtrack freely.

use std::ops::Range;

use memchr::{memchr2, memchr3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// `%name`.
    Value,
    /// The `#1` of `%r#1`.
    ResultIndex,
    /// `^name`.
    Block,
    /// `@name` or `@"name"`.
    Symbol,
    /// `#name`, an alias or a dialect's attribute.
    Attribute,
    /// `!name`, an alias or a dialect's type.
    Type,
    Word,
    /// It begins with a digit, so `4x4xf32` is one.
    Number,
    String,
    /// The list inside `dense<…>`.
    Elements,
    Comment,
    /// `->`, `::`, or any other character.
    Punctuation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Whether only white space is before it on its line.
    pub starts_line: bool,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The tokens of `text` from `from`, the start of a token or a line. Every byte but white space is in exactly one.
pub fn tokens(text: &str, from: usize) -> impl Iterator<Item = Token> {
    let bytes = text.as_bytes();
    let (mut offset, mut previous) = (from, None);
    std::iter::from_fn(move || {
        let start = skip_while(bytes, offset, |byte| byte.is_ascii_whitespace());
        let first = *bytes.get(start)?;
        let starts_line = previous.is_none() || bytes[offset..start].iter().any(|byte| matches!(byte, b'\n' | b'\r'));
        let (kind, end) = match first {
            b'#' if start == offset
                && previous == Some(TokenKind::Value)
                && byte_at(bytes, start + 1).is_ascii_digit() =>
            {
                (TokenKind::ResultIndex, digits_end(bytes, start + 1))
            }
            b'[' if bytes[..start].ends_with(b"dense<")
                && let Some(end) = find_elements_end(bytes, start) =>
            {
                (TokenKind::Elements, end)
            }
            _ => lex_token(text, start),
        };
        (offset, previous) = (end, Some(kind));
        Some(Token { kind, starts_line, start: start as u32, end: end as u32 })
    })
}

fn find_elements_end(bytes: &[u8], start: usize) -> Option<usize> {
    let end = skip_while(bytes, start, |byte| !matches!(byte, b'>' | b'"' | b'/' | b'%' | b'\n' | b'\r'));
    (byte_at(bytes, end) == b'>').then_some(end)
}

/// How many bytes past a token's end `lex_token` may read.
pub(crate) const TOKEN_LOOKAHEAD: usize = 2;

/// The kind and the end of the token at `start`; empty punctuation at the end of `text`. The kind is never
/// `ResultIndex` or `Elements`, which depend on the previous token.
#[inline]
pub fn lex_token(text: &str, start: usize) -> (TokenKind, usize) {
    use TokenKind::*;
    let bytes = text.as_bytes();
    let (first, next) = (byte_at(bytes, start), byte_at(bytes, start + 1));
    match first {
        b'%' | b'^' | b'#' | b'!' if is_name_byte(next) || next == b'-' => {
            let (kind, end) = match first {
                b'%' => (Value, suffix_id_end(bytes, start)),
                b'^' => (Block, suffix_id_end(bytes, start)),
                b'#' => (Attribute, dashed_name_end(bytes, start + 1)),
                _ => (Type, dashed_name_end(bytes, start + 1)),
            };
            // A final `-` before `>` belongs to the arrow.
            (kind, end - usize::from(bytes[end - 1] == b'-' && byte_at(bytes, end) == b'>'))
        }
        b'@' if next == b'"' => (Symbol, string_end(bytes, start + 1).unwrap_or_else(|end| end)),
        b'@' if is_name_byte(next) => (Symbol, word_end(bytes, start + 1)),
        b'"' => (String, string_end(bytes, start).unwrap_or_else(|end| end)),
        b'/' if next == b'/' => (Comment, line_end(bytes, start)),
        b'0'..=b'9' => {
            let end = word_end(bytes, start);
            let has_exponent = matches!(bytes[end - 1], b'e' | b'E') && matches!(byte_at(bytes, end), b'+' | b'-');
            let is_float = has_exponent && bytes[start..end].contains(&b'.');
            (Number, if is_float { word_end(bytes, end + 1) } else { end })
        }
        _ if is_name_byte(first) => (Word, word_end(bytes, start)),
        _ if matches!([first, next], [b'-', b'>'] | [b':', b':']) => (Punctuation, start + 2),
        _ => (Punctuation, text.ceil_char_boundary(start + 1)),
    }
}

/// A lookup table that is true for `members`.
pub(crate) const fn make_byte_set(members: &[u8]) -> [bool; 256] {
    let (mut set, mut index) = ([false; 256], 0);
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

#[inline]
pub fn is_word_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// Whether `byte` can be in a word, past its start.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    const NAME_BYTES: [bool; 256] = make_byte_set(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$.");
    NAME_BYTES[usize::from(byte)]
}

/// The byte at `offset`, or 0 past the end.
#[inline]
pub fn byte_at(bytes: &[u8], offset: usize) -> u8 {
    bytes.get(offset).copied().unwrap_or(0)
}

/// The first offset from `from` whose byte fails `predicate`, or the end of `bytes`.
#[inline]
pub fn skip_while(bytes: &[u8], from: usize, predicate: impl Fn(u8) -> bool) -> usize {
    let rest = bytes.get(from..).unwrap_or_default();
    from + rest.iter().position(|&byte| !predicate(byte)).unwrap_or(rest.len())
}

#[inline]
pub(crate) fn skip_blanks(bytes: &[u8], from: usize) -> usize {
    skip_while(bytes, from, |byte| matches!(byte, b' ' | b'\t'))
}

/// Skips what MLIR ignores: white space, NUL and comments. Also skips a byte order mark at offset 0.
#[inline]
pub fn skip_trivia(bytes: &[u8], mut offset: usize) -> usize {
    while let Some(&byte) = bytes.get(offset) {
        match byte {
            b' ' | b'\n' | b'\t' | b'\r' | 0 => offset += 1,
            b'/' if byte_at(bytes, offset + 1) == b'/' => offset = line_end(bytes, offset),
            0xEF if offset == 0 && bytes.starts_with(BYTE_ORDER_MARK) => offset = BYTE_ORDER_MARK.len(),
            _ => break,
        }
    }
    offset
}

pub(crate) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The offset of the next line break from `from`, or the end of `bytes`.
pub fn line_end(bytes: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &bytes[from..]).map_or(bytes.len(), |length| from + length)
}

#[inline]
pub fn word_end(bytes: &[u8], from: usize) -> usize {
    skip_while(bytes, from, is_name_byte)
}

#[inline]
pub fn digits_end(bytes: &[u8], from: usize) -> usize {
    skip_while(bytes, from, |byte| byte.is_ascii_digit())
}

#[inline]
fn dashed_name_end(bytes: &[u8], from: usize) -> usize {
    skip_while(bytes, from, |byte| is_name_byte(byte) || byte == b'-')
}

/// The end of MLIR's `suffix-id` after the sigil at `sigil`: digits, or a name that may contain `-`.
#[inline]
pub fn suffix_id_end(bytes: &[u8], sigil: usize) -> usize {
    match byte_at(bytes, sigil + 1) {
        b'0'..=b'9' => digits_end(bytes, sigil + 1),
        _ => dashed_name_end(bytes, sigil + 1),
    }
}

/// The end of the string that opens at `quote`. The error is the end of its line, if it is not closed.
pub fn string_end(bytes: &[u8], quote: usize) -> Result<usize, usize> {
    let mut offset = quote + 1;
    loop {
        offset = memchr3(b'"', b'\\', b'\n', &bytes[offset..]).map_or(bytes.len(), |distance| offset + distance);
        match bytes[offset..] {
            [b'"', ..] => return Ok(offset + 1),
            [b'\\', b'"' | b'\\', ..] => offset += 2,
            [b'\\', ..] => offset += 1,
            _ => return Err(offset - usize::from(bytes[offset - 1] == b'\r')),
        }
    }
}

/// The range between the quotes of `string`, whose closing quote may be missing.
pub(crate) fn string_contents(bytes: &[u8], string: Range<usize>) -> Range<usize> {
    let is_closed = string.len() > 1 && bytes[string.end - 1] == b'"';
    string.start + 1..string.end - usize::from(is_closed)
}

/// The comments within `range` of `text`, which starts outside any token. This is faster than filtering `tokens`.
pub fn find_comments(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let (text, mut offset) = (&text[..text.floor_char_boundary(range.end)], range.start);
    std::iter::from_fn(move || {
        loop {
            let start = offset + memchr2(b'"', b'/', text.as_bytes().get(offset..)?)?;
            let (kind, end) = lex_token(text, start);
            offset = end;
            if kind == TokenKind::Comment {
                return Some(start..end);
            }
        }
    })
}
