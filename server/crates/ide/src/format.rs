//! A formatter that changes only white space. It neither joins nor splits lines, which `expected-error @+2` counts.
//!
//! MLIR's printers have habits, such as two spaces where an optional part is absent. Those stay, so that formatting
//! what `mlir-opt` printed changes nothing.

use std::ops::Range;

use mlir_lens_ide_db::{Chunk, Snapshot, TextEdit};
use mlir_lens_ir::parse::is_builtin_type;
use mlir_lens_ir::{DialectRegistry, OpDefinition};
use mlir_lens_syntax::index::{Index, Role};
use mlir_lens_syntax::{SegmentKind, Token, TokenKind, tokens};

/// The prefixes of the built-in dialects that MLIR prints with irregular spacing.
const IRREGULAR_DIALECTS: [&str; 5] = ["llvm.", "linalg.", "tensor.", "bufferization.", "complex."];

const INDENT: &str = "  ";

/// The edits that format what `wanted` touches. A chunk whose braces do not match stays as it is.
pub fn format(snapshot: &Snapshot, wanted: Range<usize>) -> Vec<TextEdit> {
    let text = snapshot.segments().slice(0..snapshot.segments().text_len());
    let mut formatter = Formatter { text: &text, ..Formatter::default() };
    let mut chunks = snapshot.layout().chunks.iter().peekable();
    let (mut is_kept, mut earlier_edits) = (false, 0);
    for (at, segment) in snapshot.segments().as_slice().iter().enumerate() {
        while let Some(chunk) = chunks.next_if(|chunk| chunk.segments.start <= at) {
            (is_kept, earlier_edits, formatter.frames) = (is_broken(snapshot, chunk), formatter.edits.len(), vec![]);
        }
        let range = snapshot.segments().range(at);
        match segment.kind() {
            _ if is_kept || segment.text().starts_with('\u{feff}') => formatter.previous = None,
            _ if segment.is_foreign() => formatter.previous = None,
            SegmentKind::Metadata => formatter.previous = None,
            // Modules are few, and give the others their depth.
            SegmentKind::Ops | SegmentKind::Alias if range.end < wanted.start || range.start > wanted.end => {
                formatter.previous = None
            }
            _ => formatter.segment(range, segment.index(), snapshot.registry()),
        }
        if formatter.is_too_deep() {
            formatter.edits.truncate(earlier_edits);
            (is_kept, formatter.previous) = (true, None);
        }
    }
    formatter.end();
    formatter.edits.retain(|edit| edit.range.end >= wanted.start && edit.range.start < wanted.end);
    formatter.edits
}

fn is_broken(snapshot: &Snapshot, chunk: &Chunk) -> bool {
    chunk.is_unbalanced
        || chunk.too_deep.is_some()
        || chunk.segments.clone().any(|at| snapshot.segment(at).lacks_brace())
}

/// An open brace, and the state of the op outside it.
struct Frame {
    /// How far it indents; a dictionary does not.
    levels: usize,
    shift: isize,
    is_foreign: bool,
}

#[derive(Default)]
struct Formatter<'a> {
    text: &'a str,
    edits: Vec<TextEdit>,
    /// The last token, unless what follows it must stay as it is.
    previous: Option<Token>,
    frames: Vec<Frame>,
    /// How far the first line of the current op has moved, which its other lines follow.
    shift: isize,
    /// The angle brackets that are open on this line.
    angles: usize,
    /// Whether the current op's printer may have any habit: we do not know it, or know it to have several.
    is_foreign: bool,
    /// Whether this line is a region's arguments, one level below their op, as in `linalg.reduce`.
    is_hanging: bool,
    /// Whether the last `=` follows a keyword with no space, as in `size_hint=%n`.
    is_tight: bool,
}

impl<'a> Formatter<'a> {
    fn spelling(&self, token: Token) -> &'a str {
        &self.text[token.range()]
    }

    /// Indenting takes the square of the depth.
    fn is_too_deep(&self) -> bool {
        self.frames.len() > mlir_lens_ir::MAX_NESTING as usize
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        if self.text[range.clone()] != *text {
            self.edits.push(TextEdit { range, text: text.into() });
        }
    }

    fn segment(&mut self, range: Range<usize>, index: &Index, registry: &DialectRegistry) {
        let base = range.start as u32;
        let mut all = tokens(&self.text[..range.end], range.start).peekable();
        let (mut ops, mut braces) = (index.ops.iter().peekable(), index.braces.iter().skip(1));
        let mut is_first = true;
        while let Some(mut token) = all.next().filter(|_| !self.is_too_deep()) {
            let starts_op = std::iter::from_fn(|| ops.next_if(|op| base + op.range.start <= token.start)).last();
            let started = starts_op.filter(|op| base + op.range.start == token.start);
            let opens = (self.spelling(token) == "{").then(|| braces.find(|it| base + it.range.start >= token.start));
            // Only a module's brace is left open by its segment.
            let opens = opens.map(|it| it.is_some_and(|it| it.is_region || it.range.end - it.range.start <= 1));
            let is_comment = token.kind == TokenKind::Comment;
            self.space_before(token, started.is_some() || (is_first && !is_comment), index, base);
            if let Some(name) = started.map(|op| op.name(&self.text[range.clone()])) {
                // Spacing can matter to a syntax that was loaded at run time, as it can to an unknown one.
                let is_builtin = registry.op(name).is_some_and(OpDefinition::is_builtin);
                self.is_foreign = (!is_builtin && !matches!(name, "return" | "call" | "module"))
                    || IRREGULAR_DIALECTS.iter().any(|prefix| name.starts_with(prefix))
                    || matches!(name, "scf.index_switch" | "vector.contract" | "vector.mask" | "vector.print");
            }
            is_first &= is_comment;
            match (self.spelling(token), opens) {
                (_, Some(is_region)) => {
                    let levels = usize::from(is_region) << usize::from(self.is_hanging);
                    self.frames.push(Frame { levels, shift: self.shift, is_foreign: self.is_foreign })
                }
                ("<", _) => self.angles += 1,
                (">", _) => self.angles = self.angles.saturating_sub(1),
                ("}", _) => self.is_foreign = self.frames.pop().is_some_and(|it| it.is_foreign),
                (comment, _) if is_comment => {
                    token.end = token.start + comment.trim_end_matches([' ', '\t']).len() as u32
                }
                _ => {}
            }
            // The body of a dialect's type or attribute is text that only the dialect reads.
            if matches!(token.kind, TokenKind::Type | TokenKind::Attribute)
                && self.text[token.end as usize..].starts_with('<')
            {
                let mut depth = 0;
                while let Some(inner) =
                    all.next_if(|inner| depth > 0 || inner.start == token.end && self.spelling(*inner) == "<")
                {
                    depth += i32::from(self.spelling(inner) == "<") - i32::from(self.spelling(inner) == ">");
                    token = inner;
                }
            }
            self.previous = Some(token);
        }
    }

    fn space_before(&mut self, token: Token, starts_item: bool, index: &Index, base: u32) {
        let start = self.previous.map_or_else(
            || self.text[..token.start as usize].trim_end_matches([' ', '\t']).len(),
            |it| it.end as usize,
        );
        let gap = start..token.start as usize;
        let is_first_line = self.text[..start].trim_start_matches('\u{feff}').is_empty();
        let line_start = match self.text[gap.clone()].rfind(['\n', '\r']) {
            Some(line_break) => start + line_break + 1,
            None if is_first_line || self.text[..start].ends_with(['\n', '\r']) => start,
            None => return self.space_within_line(gap, token, index, base),
        };
        self.angles = 0;
        self.trim_lines(start + self.kept_blanks()..line_start);
        let (old, depth) = (token.start as usize - line_start, self.frames.iter().map(|it| it.levels).sum::<usize>());
        let is_label = token.kind == TokenKind::Block
            && index.mention_at((token.start - base) as usize).is_some_and(|at| index.mentions[at].op.is_none());
        let closes = self.spelling(token) == "}";
        let level = match token.kind {
            _ if !self.is_in_region() => None,
            _ if closes || is_label => Some(depth.saturating_sub(1)),
            TokenKind::Comment => Some(depth),
            _ => starts_item.then_some(depth),
        };
        self.is_hanging = self.is_foreign
            && level.is_none()
            && self.spelling(token) == "("
            && old.saturating_add_signed(self.shift) == INDENT.len() * (depth + 1);
        let margin = match level {
            Some(level) => INDENT.repeat(level),
            None if self.shift == 0 => return,
            None => " ".repeat(old.saturating_add_signed(self.shift)),
        };
        match self.frames.last() {
            Some(frame) if closes => self.shift = frame.shift,
            _ if level.is_some() && token.kind != TokenKind::Comment => {
                self.shift = margin.len() as isize - old as isize
            }
            _ => {}
        }
        self.replace(line_start..token.start as usize, &margin);
    }

    fn is_in_region(&self) -> bool {
        self.frames.last().is_none_or(|it| it.levels > 0)
    }

    /// How many blanks after the last token a printer may have left at the end of its line.
    fn kept_blanks(&self) -> usize {
        self.previous.map_or(0, |last| {
            let (spelling, rest) = (self.spelling(last), &self.text[last.end as usize..]);
            let may_have_more = match last.kind {
                TokenKind::Comment => false,
                TokenKind::Word if spelling.contains('.') => true,
                TokenKind::Value | TokenKind::ResultIndex => true,
                _ => self.is_foreign && spelling != "{" && !(spelling == "}" && last.starts_line),
            };
            let after = rest.trim_start_matches(' ');
            let blanks = rest.len() - after.len();
            let is_habit =
                may_have_more && blanks <= 1 + usize::from(self.is_foreign) && after.starts_with(['\n', '\r']);
            if is_habit { blanks } else { 0 }
        })
    }

    /// Takes the blanks off the ends of the lines in `range`, which is all white space.
    fn trim_lines(&mut self, range: Range<usize>) {
        self.replace(range.clone(), &self.text[range].replace([' ', '\t'], ""));
    }

    fn space_within_line(&mut self, gap: Range<usize>, token: Token, index: &Index, base: u32) {
        let Some(previous) = self.previous.filter(|_| token.kind != TokenKind::Comment) else { return };
        let is_last = self.text[token.end as usize..].trim_start_matches([' ', '\t']).starts_with(['\n', '\r']);
        let opens_region =
            is_last && (previous.kind != TokenKind::Punctuation || matches!(self.spelling(previous), ")" | ">"));
        if self.spelling(token) == "=" {
            self.is_tight = self.is_foreign
                && (self.is_in_region() || self.text[token.end as usize..].starts_with('%'))
                && previous.kind == TokenKind::Word
                && gap.is_empty();
        }
        let is_after_absent_part = &self.text[gap.clone()] == "  "
            && (self.spelling(token) == ":" || !matches!(self.spelling(previous), "," | ":" | "->" | "(" | "["))
            && (self.spelling(previous) != "=" || self.spelling(token) == "{")
            && !matches!(self.spelling(token), "," | "=" | ")" | "]")
            && (self.is_foreign || token.kind != TokenKind::Value);
        let is_before_keyword = self.is_foreign
            && token.kind == TokenKind::Word
            && matches!(self.spelling(previous), ":" | "=")
            && &self.text[gap.clone()] == "  ";
        if is_after_absent_part || is_before_keyword {
            return;
        }
        let is_operator = |token: Token| matches!(self.spelling(token), "=" | "<" | ">" | "!");
        let is_spaced = match (self.spelling(previous), self.spelling(token)) {
            // MLIR prints `fastmath<nnan,ninf>` and `dense<(1.0,2.0)>`.
            _ if self.angles > 0 => !gap.is_empty(),
            ("(", ":") | (":", ")") => !gap.is_empty(),
            (_, "," | ")" | "]") | ("(" | "[", _) => false,
            (_, ":") if gap.is_empty() && self.is_glued_to_type(token) => {
                let name = index.mention_at((previous.start - base) as usize).map(|at| &index.mentions[at]);
                // `%x: i32` declares, and `%x : i32` annotates.
                name.is_none_or(|name| name.role == Role::Use)
            }
            (":", _) if self.is_glued_to_type(previous) => true,
            (",", _) | ("->", _) | (_, "->") => true,
            ("=", _) | (_, "=") if self.is_tight => !gap.is_empty(),
            // `==`, `<=` and `>=` are two tokens.
            ("=", _) | (_, "=") if !(is_operator(previous) && is_operator(token)) => true,
            // `wasmssa.if` prints `"else "{`.
            (_, "{") if opens_region && !(self.is_foreign && previous.kind == TokenKind::String) => true,
            _ => !gap.is_empty(),
        };
        self.replace(gap, if is_spaced { " " } else { "" });
    }

    /// Whether a type follows `colon` at once. That leaves out `%r:2`, `"a.py":1:2` and a label before an op.
    fn is_glued_to_type(&self, colon: Token) -> bool {
        let next = tokens(self.text, colon.end as usize).next().filter(|next| next.start == colon.end);
        !self.is_foreign
            && next.is_some_and(|next| match (next.kind, self.spelling(next)) {
                (TokenKind::Word, word) => is_builtin_type(word),
                (kind, spelling) => kind == TokenKind::Type || spelling == "(",
            })
    }

    /// Ends the text with one line break, of the kind that it uses.
    fn end(&mut self) {
        let from_first_break = self.text.trim_start_matches(|it| !matches!(it, '\n' | '\r'));
        let line_break = ["\r\n", "\r"].into_iter().find(|it| from_first_break.starts_with(it)).unwrap_or("\n");
        if let Some(last) = self.previous {
            self.replace(last.end as usize..self.text.len(), line_break);
        }
    }
}
