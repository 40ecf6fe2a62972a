//! Getting past custom syntax that we do not know, or that is broken, and still reading its regions.

use mlir_lens_syntax::lexer::{is_word_start, string_end};

use super::{Context, Parser, Use};
use crate::body::{OpData, OpName};
use crate::{Attr, Code, Diagnostic, OpDefinition, Span};

/// Words whose brackets hold no values or regions, and may be megabytes long.
const SELF_CONTAINED: [&str; 5] = ["dense", "sparse", "array", "affine_map", "affine_set"];

/// More results than this are not looked through for an `=`.
const MAX_LOOKAHEAD_NAMES: usize = 4096;

/// Short names that begin an op even where they lack their dialect, unlike `do` or `constant`.
const NEVER_CLAUSES: [&str; 3] = ["call", "call_indirect", "return"];

impl<'a> Parser<'a> {
    /// If `%a, %b:2 =` is at `at`, where the token after it starts.
    fn after_results(&self, mut at: usize) -> Option<usize> {
        for _ in 0..MAX_LOOKAHEAD_NAMES {
            if self.byte_at(at) != b'%' {
                break;
            }
            at = self.skip_trivia(self.name_end(at));
            if self.byte_at(at) == b':' {
                at = self.skip_trivia(self.digits_end(self.skip_trivia(at + 1)));
            }
            match self.byte_at(at) {
                b'=' => return Some(self.skip_trivia(at + 1)),
                b',' => at = self.skip_trivia(at + 1),
                _ => break,
            }
        }
        None
    }

    /// Whether results and an op's name are at `at`.
    pub(super) fn defines_results(&self, at: usize) -> bool {
        self.after_results(at).is_some_and(|name| self.names_op(name))
    }

    /// Whether `dialect.op`, `"dialect.op"(` or a short name that we know is at `at`.
    fn names_op(&self, at: usize) -> bool {
        if self.byte_at(at) == b'"' {
            return string_end(self.text.as_bytes(), at).is_ok_and(|end| self.byte_at(self.skip_trivia(end)) == b'(');
        }
        if !is_word_start(self.byte_at(at)) {
            return false;
        }
        let end = self.word_end(at);
        let word = &self.text[at..end];
        self.byte_at(self.skip_trivia(end)) != b'=' && (word.contains('.') || self.declaration(word).is_some())
    }

    /// Whether `^name:` or `^name(…):` is next, and not a successor before its op's type.
    pub(super) fn at_label(&mut self) -> bool {
        // This may look any distance ahead.
        self.doubt();
        let mark = self.mark();
        self.advance(self.token_span().len());
        let is_label = (!self.at("(") || self.skip_bracketed().is_ok()) && self.eat(":") && !self.at_type();
        self.rewind(mark);
        is_label
    }

    /// Whether the last token leaves its op unfinished.
    fn awaits_more(&self) -> bool {
        let before = &self.text.as_bytes()[..self.previous_end];
        matches!(before, [.., b',' | b'=' | b':' | b'<' | b'(' | b'['] | [.., b'-', b'>'])
    }

    /// Whether what is next cannot belong to the op before it. In a `broken` op, that may well be unfinished.
    fn at_next_item(&mut self, broken: bool) -> bool {
        let may_start = !self.awaits_more() || (broken && self.at_line_start());
        match self.peek() {
            _ if self.at_end() => true,
            b'}' => true,
            b'{' => self.at("{-#"),
            _ if !may_start => false,
            b'^' => self.at_label(),
            b'%' if self.at_line_start() => self.after_results(self.position).is_some_and(|name| {
                let first = self.byte_at(name);
                broken || first == b'"' || is_word_start(first)
            }),
            // A list that goes on over the line's end is operands, and then the next op's results.
            b'%' => self
                .after_results(self.position)
                .is_some_and(|name| self.names_op(name) && !self.text[self.position..name].contains('\n')),
            b'#' | b'!' => {
                self.block == self.body.root
                    && self.at_line_start()
                    && self.byte_at(self.skip_trivia(self.name_end(self.position))) == b'='
            }
            _ if !self.at_line_start() => false,
            _ => self.names_op(self.position) || (broken && NEVER_CLAUSES.contains(&self.peek_word())),
        }
    }

    /// Whether an op that was read by a declaration has nothing more to it.
    pub(super) fn at_op_end(&mut self) -> bool {
        self.at_next_item(false) || self.names_op(self.position)
    }

    /// Whether the `{` that is next opens a region, and not a dictionary or some syntax of the op's own.
    fn at_region(&self) -> bool {
        let first = self.skip_trivia(self.position + 1);
        match self.byte_at(first) {
            b'^' => true,
            b'%' => self
                .after_results(first)
                .is_some_and(|name| self.byte_at(name) == b'"' || is_word_start(self.byte_at(name))),
            b'"' => self.names_op(first),
            _ => {
                let end = self.word_end(first);
                let follower = self.skip_trivia(end);
                // `{arith.addf}` and `{arith.addf {…}}` only name an op.
                let is_alone =
                    !self.text[self.position..first].contains('\n') && matches!(self.byte_at(follower), b'}' | b'{');
                let is_key = self.byte_at(follower) == b','
                    || (self.byte_at(follower) == b'}' && self.declaration(&self.text[first..end]).is_none());
                self.names_op(first) && !is_alone && !is_key
            }
        }
    }

    /// Skips to the next op, past text that belongs to none.
    pub(super) fn skip_broken_text(&mut self) {
        self.doubt();
        let mut scratch = OpData::new(OpName::Opaque(Default::default()), self.block, Span::default(), Span::default());
        self.skip_op(&mut scratch, None, true);
    }

    /// Skips to the end of the op, giving it the values, blocks and regions found on the way.
    /// `broken` says that an error has been reported for it, so its brackets may not match.
    pub(super) fn skip_op(&mut self, op: &mut OpData, definition: Option<&'a OpDefinition>, broken: bool) {
        let outer_context = std::mem::replace(&mut self.context.opaque, true);
        let scope = self.names.bindings.scope_start();
        let mut mentions: Vec<Use<'a>> = vec![];
        let (mut brackets, mut braces) = (vec![], vec![]);
        loop {
            if self.at("}") && braces.pop().is_some() {
                self.advance(1);
                continue;
            }
            let surely_next = |parser: &Self| {
                parser.at_end() || parser.at("}") || (parser.at_line_start() && parser.defines_results(parser.position))
            };
            let at_end = match (braces.is_empty(), brackets.is_empty()) {
                (false, _) => self.at_end() || (broken && surely_next(self)),
                (true, false) if !(broken && self.at_line_start()) => surely_next(self),
                _ => self.at_next_item(broken),
            };
            if at_end {
                break;
            }
            match self.peek() {
                b'{' if self.region_follows(definition) => self.opaque_region(op, definition, &mut mentions),
                b'{' => braces.push(self.take_token()),
                b'(' | b'[' => brackets.push(self.take_token()),
                b')' | b']' => drop((brackets.pop(), self.take_token())),
                b'%' => match self.value_use() {
                    Ok(used) => {
                        match self.names.get(used) {
                            Some(value) => op.operands.push(value),
                            None => {
                                self.doubt();
                                self.names.maybe_defined.insert(used.name);
                            }
                        }
                        mentions.push(used);
                    }
                    Err(_) => drop(self.take_token()),
                },
                _ => self.skip_token(op, broken),
            }
        }
        self.names.bindings.end_scope(scope);
        self.context.opaque = outer_context;
        if let Some(&open) = braces.first().or(brackets.first()).filter(|_| !broken) {
            self.report(Diagnostic::error(
                Code::Syntax,
                open,
                format!("unbalanced '{}' character", &self.text[open.range()]),
            ));
        }
    }

    fn take_token(&mut self) -> Span {
        let span = self.token_span();
        self.advance(span.len());
        span
    }

    fn region_follows(&mut self, definition: Option<&'a OpDefinition>) -> bool {
        let default_dialect = Context::inside(self.registry, definition).default_dialect;
        let outer = std::mem::replace(&mut self.context.default_dialect, default_dialect);
        let follows = self.nesting < crate::MAX_NESTING && self.at_region();
        self.context.default_dialect = outer;
        follows
    }

    /// Any of the values that the op has mentioned may be an argument of the region.
    fn opaque_region(&mut self, op: &mut OpData, definition: Option<&'a OpDefinition>, mentions: &mut Vec<Use<'a>>) {
        self.doubt();
        for mention in mentions.drain(..) {
            self.define_guess(mention);
        }
        let context = Context { opaque: true, ..Context::inside(self.registry, definition) };
        let isolated = definition.filter(|definition| definition.has(crate::Trait::Isolated));
        op.regions.extend(self.region_of(isolated, &[], context, true));
    }

    fn skip_token(&mut self, op: &mut OpData, broken: bool) {
        let (start, first) = (self.position, self.peek());
        if first == b'@'
            && let Ok(name) = self.symbol_name()
        {
            if !op.attrs.has("sym_name") {
                op.attrs.set("sym_name", Attr::String(name.into()));
            }
            return;
        }
        if self.position != start {
            return;
        }
        if first == b'"'
            && !broken
            && let Err(end) = string_end(self.text.as_bytes(), start)
        {
            self.report(Diagnostic::error(Code::Syntax, Span::new(start, end), "expected '\"' in string literal"));
        }
        let span = self.take_token();
        let token = &self.text[span.range()];
        if first == b'^' {
            op.successors.push(self.block_named(&token[1..]));
        } else if self.byte_at(span.end as usize) == b'<' && matches!(first, b'#' | b'!') {
            drop(self.skip_dialect_body());
        } else if self.byte_at(span.end as usize) == b'<' && SELF_CONTAINED.contains(&token) {
            drop(self.skip_bracketed());
        }
    }
}
