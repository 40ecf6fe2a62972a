//! Whether what a tool objects to is wrong, or only of another dialect or release.

use std::ops::Range;
use std::sync::LazyLock;

use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ide_db::{Diagnostic, Item, Note, Snapshot};
use mlir_lens_ir::{Op, Severity};
use mlir_lens_syntax::index::widened;
use mlir_lens_syntax::{TokenKind, tokens};
use mlir_lens_toolchain::{Level, Message};
use regex::Regex;

use crate::excerpt::Excerpt;

pub(super) const REJECTED: &str = "toolchain";
pub const MISSING_DIALECT: &str = "toolchain-dialect";
pub(super) const OTHER_RELEASE: &str = "toolchain-release";

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
}

static NO_DIALECT: LazyLock<Regex> = LazyLock::new(|| pattern(&["Dialect `([^']*)' not found"]));
static UNKNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        "^custom op '[^']*' is unknown",
        "^unregistered operation",
        r"(?i)^unknown (\S+ )?(attribute|type)",
        "provides no (attribute|type) parsing hook",
    ])
});
/// Errors in names, which are errors in every release.
static NAME_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&["^use of (undeclared|value)", "^redefinition of", "^undefined symbol alias", "^reference to "])
});
static TYPE_MISMATCH: LazyLock<Regex> =
    LazyLock::new(|| pattern(&["expects different type than prior uses: '(.*)' vs '(.*)'$"]));
static VERIFIER_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(&["^'[^']*' op ", "does not dominate", "^type of return operand", "^block with no term"]));
/// An error by the rules of a dialect that releases agree on.
static STABLE_RULE_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^'(affine|arith|bufferization|builtin|cf|complex|func|index|linalg|math|memref|scf|tensor|tosa|vector)\.[^']*' op ",
        "does not dominate",
        "^type of return operand",
        "^block with no terminator",
    ])
});
/// What a verifier says of an op whose parts are those of another release.
static SIGNATURE_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        "op requires attribute",
        "op (attribute|property) '[^']*' failed to satisfy constraint",
        r"op (expected|requires) (\d+|zero|one|a single)( or more)? (operand|result|region)",
        r"op (operand|result) #\d+ must be",
        "op (operand|result) (group|count)",
        "SegmentSizes",
        "arity of mapper",
        "requires an ancestor op",
    ])
});

/// What puts a tool's messages about one excerpt into the document.
pub(super) struct MessageClassifier<'a> {
    pub snapshot: &'a Snapshot,
    pub excerpt: &'a Excerpt,
    pub tool: &'a str,
    pub lacks_dialect: &'a dyn Fn(&str) -> bool,
}

impl MessageClassifier<'_> {
    pub fn offset(&self, message: &Message) -> Option<usize> {
        message.location.and_then(|location| self.excerpt.offset(location.line, location.column))
    }

    pub fn diagnostic(&self, message: &Message) -> Option<Diagnostic> {
        let (anchor, tool, reported) = (self.offset(message)?, self.tool, &message.text);
        let range = token_at(self.snapshot, anchor);
        let note = |note: &Message| Note {
            range: self.offset(note).map_or(range.clone(), |at| token_at(self.snapshot, at)),
            message: note.text.clone(),
        };
        let plain =
            |severity, code, message| Diagnostic { anchor, ..Diagnostic::new(severity, code, range.clone(), message) };
        let found = |severity| Diagnostic {
            notes: message.notes.iter().map(note).collect(),
            ..plain(severity, REJECTED, reported.clone())
        };
        let hint =
            |code, message, help: &str| Diagnostic { help: Some(help.into()), ..plain(Severity::Hint, code, message) };
        if message.level != Level::Error {
            return Some(found(Severity::Warning));
        }
        let named = NO_DIALECT.captures(reported).map(|parts| parts[1].to_owned());
        if let Some(dialect) =
            named.clone().filter(|it| !it.is_empty()).or_else(|| self.find_missing_dialect(anchor, reported))
        {
            return Some(create_missing_dialect_hint(tool, &dialect, range.clone(), anchor));
        }
        if named.is_some() || UNKNOWN_NAME.is_match(reported) || self.is_valid_in_builtin_engine(anchor, reported) {
            let message = format!("{tool} does not check this, which may be for another release of MLIR: {reported}");
            return Some(hint(OTHER_RELEASE, message, "set `toolchain.path` to the release that the file is for"));
        }
        // A project's own tool is of the project's release. A stock one is whichever is installed.
        let may_have_changed = !NAME_ERROR.is_match(reported)
            && (!STABLE_RULE_ERROR.is_match(reported) || SIGNATURE_ERROR.is_match(reported));
        if tool.starts_with("mlir-opt") && may_have_changed {
            let label = format!("{tool} rejects this; another release of MLIR may not");
            return Some(Diagnostic { label: Some(label), ..found(Severity::Warning) });
        }
        Some(found(Severity::Error))
    }

    /// A dialect that the tool lacks, and that the message or the op at `offset` involves.
    fn find_missing_dialect(&self, offset: usize, reported: &str) -> Option<String> {
        if let Some((_, [used, defined])) = TYPE_MISMATCH.captures(reported).map(|found| found.extract()) {
            // A tool compares the types and attributes of a dialect that it lacks as text, but one may have two spellings.
            let is_uncertain = remove_foreign_parts(used) == remove_foreign_parts(defined);
            let dialect = foreign_dialects(used).find(|dialect| is_uncertain && (self.lacks_dialect)(dialect));
            return dialect.map(String::from);
        }
        let item = self.snapshot.item_at(offset).filter(|_| !NAME_ERROR.is_match(reported))?;
        let (text, index) = (item.segment().text(), item.segment().index());
        let op = index.op_at(offset - item.start());
        let own = op.map_or(&**text, |op| &text[widened(&index.ops[op as usize].range)]);
        // An alias hides its dialect, and an unregistered op hides the symbol that it defines.
        let looks_further = reported.contains('@') || reported.contains("symbol") || reported.contains("reference");
        let uses_alias = tokens(own, 0).any(|it| own[it.range()].starts_with(['!', '#']));
        let further =
            if looks_further || (uses_alias && !VERIFIER_ERROR.is_match(reported)) { &*self.excerpt.text } else { "" };
        let around = index.ancestry(op).map(|op| &text[widened(&index.ops[op as usize].name)]);
        let around = around.filter_map(|name| Some(name.strip_prefix('"')?.split_once('.')?.0));
        let around = around.filter(|_| reported.contains("parent"));
        let mut involved = [own, reported, further].into_iter().flat_map(foreign_dialects).chain(around);
        involved.find(|dialect| (self.lacks_dialect)(dialect)).map(String::from)
    }

    /// Whether the built-in engine knows all that bears on the op and finds no error.
    fn is_valid_in_builtin_engine(&self, offset: usize, reported: &str) -> bool {
        let Some(item) = self.snapshot.item_at(offset) else { return false };
        let is_read_in_full = || {
            item.body().op_at((offset - item.start()) as u32).is_some_and(|op| {
                let text = &item.body().text()[op.span().start as usize..op.span().end as usize];
                is_known_throughout(op) && foreign_dialects(text).next().is_none()
            })
        };
        let is_syntax = !NAME_ERROR.is_match(reported) && !VERIFIER_ERROR.is_match(reported);
        !reported.starts_with("redefinition of symbol")
            && item.verified().value.diagnostics.is_empty()
            && ((is_syntax && is_read_in_full()) || is_fully_verified(item))
    }
}

pub(super) fn create_missing_dialect_hint(tool: &str, dialect: &str, range: Range<usize>, anchor: usize) -> Diagnostic {
    let message = format!("{tool} has no '{dialect}' dialect, so it does not check the ops that use it");
    let help = Some("set `toolchain.path` to your project's own *-opt tool".into());
    Diagnostic { anchor, help, ..Diagnostic::new(Severity::Hint, MISSING_DIALECT, range, message) }
}

/// Whether the built-in engine knows everything in `item`, and finds no error.
pub(super) fn is_fully_verified(item: Item<'_>) -> bool {
    item.verified().value.diagnostics.is_empty()
        && item.body().ops().all(is_known_throughout)
        && foreign_dialects(item.segment().text()).next().is_none()
}

fn is_known_throughout(op: Op<'_>) -> bool {
    let mut is_known = true;
    op.walk(&mut |inner| is_known &= inner.is_verified() && inner.is_fully_known());
    is_known
}

/// The dialects outside the core that have types, attributes or generic ops in `text`.
fn foreign_dialects(text: &str) -> impl Iterator<Item = &str> {
    let names = tokens(text, 0).filter_map(|token| {
        let (spelling, rest) = (&text[token.range()], &text[token.end as usize..]);
        let name =
            spelling.strip_prefix(['!', '#']).or(spelling.strip_prefix('"').filter(|_| rest.starts_with('(')))?;
        name.split_once('.').map(|(dialect, _)| dialect).or(rest.starts_with('<').then_some(name))
    });
    names.filter(|name| BUILTIN_REGISTRY.dialect(name).is_none())
}

/// The tokens of the type `text`, with only the sigil of each dialect type and attribute.
fn remove_foreign_parts(text: &str) -> Vec<&str> {
    let (mut kept, mut spellings) = (vec![], tokens(text, 0).map(|token| &text[token.range()]).peekable());
    while let Some(spelling) = spellings.next() {
        let is_foreign = spelling.starts_with(['!', '#']);
        kept.push(if is_foreign { &spelling[..1] } else { spelling });
        let mut depth = usize::from(is_foreign && spellings.next_if_eq(&"<").is_some());
        while depth > 0
            && let Some(inner) = spellings.next()
        {
            depth = depth + usize::from(inner == "<") - usize::from(inner == ">");
        }
    }
    kept
}

/// The token at `offset`, or the last on its line before it. For the start of an op, the op's name.
fn token_at(snapshot: &Snapshot, offset: usize) -> Range<usize> {
    let Some(at) = snapshot.segments().index_at(offset) else { return offset..offset };
    let (segment, base) = (snapshot.segment(at), snapshot.segments().range(at).start);
    let (text, index, within) = (segment.text(), segment.index_op_at(offset - base), offset - base);
    let op = index.op_at(within).map(|op| &index.ops[op as usize]).filter(|op| op.range.start as usize == within);
    let on_line = || {
        let line_start = text.get(..within)?.rfind('\n').map_or(0, |at| at + 1);
        let line = tokens(text, line_start).take_while(|token| token.start as usize <= within);
        line.filter(|token| token.kind != TokenKind::Comment).last().map(|token| token.range())
    };
    op.map(|op| widened(&op.name)).or_else(on_line).map_or(offset..offset, |own| base + own.start..base + own.end)
}
