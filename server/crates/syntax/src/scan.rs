//! Finds where the first segment of a text ends. No state passes from one segment to the next.
//!
//! The parser takes any run of ops and aliases, so a cut that is missed only costs time, while a wrong one would
//! report errors in valid text. Hence the scan cuts only where it is sure, or where the text is already broken.

use std::ops::Range;

use crate::cursor::{Cursor, Head};
use crate::foreign_text::{get_part_name, is_mlir_part};
use crate::lexer::{BYTE_ORDER_MARK, TokenKind, is_name_byte, make_byte_set, string_contents};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// Only white space and comments, or a byte order mark.
    Trivia,
    /// One or more ops.
    Ops,
    /// The definition of an attribute or type alias, or of several locations.
    Alias,
    /// A `module` or `gpu.module`, up to the `{` of its body.
    Open,
    /// A `}` that closes nothing in its own segment, with what trails it.
    Close,
    /// `// -----` or another marker between chunks, or text that is not MLIR.
    Separator,
    /// `{-# … #-}`
    Metadata,
}

/// What the scan learns about a segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Outline {
    pub kind: SegmentKind,
    pub len: usize,
    /// How many bytes from the segment's start the cut depends on. The end of the text counts as one.
    pub reach: usize,
    pub first_token: Range<usize>,
    pub symbols: Vec<Range<usize>>,
    pub run_lines: Vec<Range<usize>>,
    pub expectations: Vec<Range<usize>>,
    pub defines_aliases: bool,
    pub defines_values: bool,
    pub lacks_brace: bool,
    pub is_foreign: bool,
    pub starts_with_item: bool,
}

/// Outlines the first segment of `text`, which is not empty.
pub(crate) fn scan(text: &str, is_split_file: bool) -> Outline {
    let mut scanner = Scanner {
        cursor: Cursor::new(text, is_split_file),
        outline: Outline {
            kind: SegmentKind::Trivia,
            len: 0,
            reach: 0,
            first_token: 0..0,
            symbols: Vec::new(),
            run_lines: Vec::new(),
            expectations: Vec::new(),
            defines_aliases: false,
            defines_values: false,
            lacks_brace: false,
            is_foreign: false,
            starts_with_item: false,
        },
        at: 0,
        line_start: Some(0),
        head: None,
        indent: 0,
        parens: 0,
        angles: 0,
        previous: Previous::Other,
    };
    let len = scanner.segment();
    Outline { len, reach: scanner.cursor.reach.max(len), ..scanner.outline }
}

/// The last token, as far as it matters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Previous {
    /// `=`, `,`, `:` or `->`: more of the same item must follow.
    Continuation,
    OpenParen,
    CloseBrace,
    AttributesKeyword,
    Other,
}

struct Scanner<'a> {
    cursor: Cursor<'a>,
    outline: Outline,
    at: usize,
    /// The start of the line, until the line has had a token.
    line_start: Option<usize>,
    /// How the segment's first item begins, and how deep that is indented.
    head: Option<Head>,
    indent: usize,
    /// Open parentheses and square brackets, outside braces.
    parens: usize,
    /// Open angle brackets outside those, inside which `<` and `>` may be comparisons.
    angles: usize,
    previous: Previous,
}

/// A step of the scan, which may find the end of the segment.
type Cut = Option<usize>;

impl Scanner<'_> {
    fn segment(&mut self) -> usize {
        if self.cursor.has(0, BYTE_ORDER_MARK) {
            return BYTE_ORDER_MARK.len();
        }
        loop {
            self.at = self.cursor.skip_blanks(self.at);
            let cut = match self.cursor.byte(self.at) {
                _ if self.at == self.cursor.text.len() => Some(self.at),
                b'\n' | b'\r' => {
                    self.at += 1;
                    self.line_start = Some(self.at);
                    None
                }
                b'/' if self.cursor.has(self.at, b"//") => self.comment(),
                byte => self.cut_before_token(byte).or_else(|| self.token(byte)),
            };
            if let Some(cut) = cut {
                return cut;
            }
        }
    }

    /// A cut before the current token takes the token's indentation along.
    fn cut_here(&self) -> usize {
        self.line_start.unwrap_or(self.at)
    }

    fn comment(&mut self) -> Cut {
        let comment = self.cursor.comment(self.at);
        let end = self.at + comment.len();
        if self.cursor.is_separator(comment) {
            if self.cut_here() > 0 {
                return Some(self.cut_here());
            }
            self.outline.kind = SegmentKind::Separator;
            self.outline.is_foreign =
                get_part_name(comment, self.cursor.is_split_file).is_some_and(|name| !is_mlir_part(name));
            return Some(if self.outline.is_foreign { self.cursor.find_part_end(end) } else { end });
        }
        if comment[2..].trim_ascii_start().starts_with(b"RUN:") {
            self.outline.run_lines.push(self.at..end);
        } else if memchr::memmem::find(comment, b"expected-").is_some() {
            self.outline.expectations.push(self.at..end);
        }
        // In `#a.b<(http://c)>` this is no comment, and the brackets that it closes hide the ops that follow.
        let is_attached = self.cursor.text[..self.at].last().is_some_and(|byte| !byte.is_ascii_whitespace());
        self.outline.defines_values |= (is_attached || self.angles > 0) && comment.contains(&b'>');
        self.at = end;
        None
    }

    fn cut_before_token(&mut self, byte: u8) -> Cut {
        let is_metadata = self.cursor.has(self.at, b"{-#");
        let head = self.cursor.head(self.at);
        // A tool does not indent its messages, but for the number of a stack frame.
        if let Some(start) = self.line_start.filter(|&start| self.at == start || (byte == b'#' && head.is_none()))
            && byte != b'}'
            && !self.is_plain_item_start(head)
            && self.cursor.is_log_start(start)
        {
            if start > 0 {
                return Some(start);
            }
            (self.outline.kind, self.outline.is_foreign) = (SegmentKind::Separator, true);
            return Some(self.cursor.find_log_end());
        }
        if self.outline.kind == SegmentKind::Trivia {
            (self.head, self.outline.starts_with_item) = (head, head.is_some());
            self.indent = self.at - self.cut_here();
            self.outline.kind = match (byte, head) {
                _ if is_metadata => SegmentKind::Metadata,
                (b'}', _) => SegmentKind::Close,
                (_, Some(Head::Alias)) => SegmentKind::Alias,
                _ => SegmentKind::Ops,
            };
        } else if is_metadata
            || byte == b'}'
            || (head.is_none() && self.is_text_after_function())
            || head.is_some_and(|head| self.starts_item(head) && !self.joins_locations(head))
        {
            return Some(self.cut_here());
        }
        self.outline.defines_values |= head == Some(Head::Value) && self.parens == 0;
        self.outline.defines_aliases |= head == Some(Head::Alias) && self.previous != Previous::Continuation;
        None
    }

    /// Whether the current token, which is `head`, cannot be the start of a file name. The scan then looks no further.
    fn is_plain_item_start(&mut self, head: Option<Head>) -> bool {
        let name_end = self.cursor.skip(self.at + 1, is_name_byte);
        head.is_some() && !matches!(self.cursor.byte(name_end), b':' | b'/' | b'-' | b'\\')
    }

    /// Whether the current token starts a line after the `}` of a function or a module, and is not its location.
    fn is_text_after_function(&mut self) -> bool {
        self.previous == Previous::CloseBrace
            && self.line_start == Some(self.at)
            && self.parens == 0
            && (self.head == Some(Head::Function) || self.outline.kind == SegmentKind::Close)
            && !matches!(self.cursor.byte(self.at), b'{' | b')')
            && !self.cursor.has(self.at, b"loc")
    }

    /// Whether `head`, outside braces, surely begins the next item.
    fn starts_item(&self, head: Head) -> bool {
        if self.parens > 0 || self.angles > 0 || self.previous == Previous::Continuation {
            let is_container = matches!(head, Head::Container | Head::GenericContainer);
            return self.is_outdented() && (is_container || matches!(head, Head::Function | Head::Alias));
        }
        // An op's own syntax can hold anything, while an alias or the tail of a container cannot.
        self.outline.kind != SegmentKind::Ops
            || head != Head::Value && (self.line_start.is_some() || self.previous == Previous::CloseBrace)
    }

    /// A file with debug locations has an alias for each op, so a hundred of those share a segment. Going by their
    /// names and not by a count lets the cuts fall back into step after an edit.
    fn joins_locations(&mut self, head: Head) -> bool {
        if head != Head::Alias || !self.cursor.text[self.outline.first_token.clone()].starts_with(b"#loc") {
            return false;
        }
        let name = &self.cursor.text[self.at..self.cursor.lex_token(self.at).1];
        name.starts_with(b"#loc") && !name.ends_with(b"00") && self.parens == 0
    }

    /// Whether the current token is first on a line that is indented no deeper than the segment's first item.
    fn is_outdented(&self) -> bool {
        self.line_start.is_some_and(|start| self.at - start <= self.indent)
    }

    fn token(&mut self, byte: u8) -> Cut {
        let start = self.at;
        let previous = std::mem::replace(&mut self.previous, Previous::Other);
        self.line_start = None;
        let (kind, end) = self.cursor.lex_token(start);
        self.at = end;
        match byte {
            b'{' if self.outline.kind == SegmentKind::Metadata => return Some(self.metadata()),
            b'{' if self.opens_container(previous) => {
                self.outline.kind = SegmentKind::Open;
                return Some(self.at);
            }
            b'{' => {
                let cut = self.braces();
                self.outline.lacks_brace = cut.is_some();
                return cut;
            }
            b'(' | b'[' => {
                self.parens += 1;
                self.previous = Previous::OpenParen;
            }
            b')' | b']' => self.parens = self.parens.saturating_sub(1),
            b'<' if self.parens == 0 && self.cursor.byte(self.at) != b'=' => self.angles += 1,
            b'>' if self.parens == 0 => self.angles = self.angles.saturating_sub(1),
            b'-' if end - start == "->".len() => self.previous = Previous::Continuation,
            b'}' => self.previous = Previous::CloseBrace,
            b'=' | b',' | b':' => self.previous = Previous::Continuation,
            b'@' if self.parens == 0 && self.angles == 0 => {
                let (text, name) = (self.cursor.text, start + 1..end);
                let is_quoted = text[name.clone()].starts_with(b"\"");
                self.outline.symbols.push(if is_quoted { string_contents(text, name) } else { name });
            }
            _ if kind == TokenKind::Word && &self.cursor.text[start..end] == b"attributes" => {
                self.previous = Previous::AttributesKeyword;
            }
            _ => {}
        }
        if self.outline.first_token.is_empty() && byte.is_ascii() {
            self.outline.first_token = start..self.at;
        }
        None
    }

    /// Whether the `{` just passed opens a container's body. A body with block arguments is left to the parser.
    fn opens_container(&mut self, previous: Previous) -> bool {
        let is_body = match self.head {
            Some(Head::Container) => self.parens == 0 && previous != Previous::AttributesKeyword,
            Some(Head::GenericContainer) => self.parens == 1 && previous == Previous::OpenParen,
            _ => false,
        };
        if !is_body || self.angles > 0 {
            return false;
        }
        let next = self.cursor.skip_trivia(self.at);
        self.cursor.byte(next) != b'^' || {
            let label_end = self.cursor.lex_token(next).1;
            self.head == Some(Head::GenericContainer) && self.cursor.byte(label_end) == b':'
        }
    }

    /// Passes over the braces whose `{` was just passed. Nearly all of a file goes through this loop.
    fn braces(&mut self) -> Cut {
        const STOPS: [bool; 256] = make_byte_set(b"{}\"/\n\r");
        let mut depth = 1_usize;
        let mut may_recover = self.head == Some(Head::Function) || self.outline.kind == SegmentKind::Alias;
        let (opening, mut awaits_name) = (self.at, false);
        while depth > 0 {
            let start = self.cursor.skip(self.at, |byte| !STOPS[usize::from(byte)]);
            if start > self.at {
                self.line_start = None;
            }
            self.at = start;
            match self.cursor.byte(start) {
                b'\n' | b'\r' => {
                    self.line_start = Some(start + 1);
                    self.at = self.cursor.skip_blanks(start + 1);
                    if may_recover
                        && self.is_outdented()
                        && matches!(self.cursor.head(self.at), Some(Head::Function | Head::Alias))
                    {
                        may_recover = !mentions_module(&self.cursor.text[opening..start]);
                        if may_recover {
                            return self.line_start;
                        }
                    }
                    continue;
                }
                b'/' if self.cursor.has(start, b"//") => {
                    awaits_name |= ends_with_symbol_name_key(&self.cursor.text[opening..start]);
                    match self.comment() {
                        None => continue,
                        cut => return cut,
                    }
                }
                b'{' if self.cursor.has(start, b"{-#") => return Some(self.cut_here()),
                b'{' => depth += 1,
                b'}' => depth -= 1,
                b'"' => {
                    self.at = self.cursor.lex_token(start).1;
                    let is_name = std::mem::take(&mut awaits_name)
                        || ends_with_symbol_name_key(&self.cursor.text[opening..start]);
                    if depth == 1 && is_name {
                        self.outline.symbols.push(string_contents(self.cursor.text, start..self.at));
                    }
                }
                b'/' => {}
                _ => return Some(start),
            }
            self.at = self.at.max(start + 1);
            self.line_start = None;
        }
        self.previous = Previous::CloseBrace;
        None
    }

    fn metadata(&mut self) -> usize {
        loop {
            self.at = self.cursor.skip(self.at, |byte| !matches!(byte, b'"' | b'/' | b'#'));
            match self.cursor.byte(self.at) {
                b'"' => self.at = self.cursor.lex_token(self.at).1,
                b'#' if self.cursor.has(self.at, b"#-}") => return self.at + 3,
                b'/' if self.cursor.has(self.at, b"//") => {
                    if let Some(cut) = self.comment() {
                        return cut;
                    }
                }
                b'#' | b'/' => self.at += 1,
                _ => return self.at,
            }
        }
    }
}

/// Whether a body may hold a module, in which functions can rightly appear.
fn mentions_module(body: &[u8]) -> bool {
    body.split(|&byte| byte == b'\n').any(|line| {
        let code = &line[..memchr::memmem::find(line, b"//").unwrap_or(line.len())];
        code.split(|&byte| !is_name_byte(byte) && !matches!(byte, b'%' | b'@'))
            .any(|word| word == b"module" || word.ends_with(b".module"))
    })
}

fn ends_with_symbol_name_key(text: &[u8]) -> bool {
    let text = text.trim_ascii_end();
    let key = text.trim_suffix(b"=").trim_ascii_end();
    key.ends_with(b"sym_name") || key.ends_with(b"\"sym_name\"")
}
