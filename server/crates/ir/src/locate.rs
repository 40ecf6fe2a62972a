//! Where in an op's text a type or an operand is written. The IR does not store that: only diagnostics ask.

use std::ops::Range;
use std::sync::Arc;

use mlir_lens_syntax::{TokenKind, symbol_name, tokens};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::parse::Parser;
use crate::{Diagnostic, Error, Op, OpId, Span, Type, TypeError, Value};

/// The shortest of the `mentions` within `bounds` that is `part` or has it inside, as an alias may.
pub(crate) fn narrowest(mentions: &[(Span, Type)], bounds: Span, part: &Type) -> Option<Span> {
    let mut inside: Vec<_> = mentions.iter().filter(|(span, _)| bounds.contains(*span)).collect();
    inside.sort_by_key(|(span, _)| span.len());
    let holding = || inside.iter().find(|(_, ty)| ty.contains(&|inner| inner == part));
    inside.iter().find(|(_, ty)| ty == part).or_else(holding).map(|(span, _)| *span)
}

/// The types that one op spells, indexed for [`Op::type_span`].
#[derive(Debug)]
struct TypeMentions {
    op_span: Span,
    all: Vec<(Span, Type)>,
    /// For each occurrence of a type that is part of no other, the range in `all` of it and its parts.
    outermost: FxHashMap<Type, Vec<Range<usize>>>,
}

impl TypeMentions {
    fn new(op: Op<'_>) -> Self {
        let (all, mut outermost) = (op.written_types(), FxHashMap::<_, Vec<_>>::default());
        let mut end = all.len();
        while let Some(((span, ty), earlier)) = all[..end].split_last() {
            let start = earlier.iter().rposition(|(other, _)| !span.contains(*other)).map_or(0, |index| index + 1);
            outermost.entry(ty.clone()).or_default().push(start..end);
            end = start;
        }
        outermost.values_mut().for_each(|ranges| ranges.reverse());
        Self { op_span: op.span(), all, outermost }
    }
}

/// The mentions of the op that was last asked about, since one op may get an error for each of its types.
#[derive(Debug, Default)]
pub(crate) struct MentionCache(Mutex<Option<(OpId, Arc<TypeMentions>)>>);

impl MentionCache {
    fn get(&self, op: Op<'_>) -> Arc<TypeMentions> {
        let mut cached = self.0.lock();
        cached.take_if(|(id, mentions)| *id != op.id || mentions.op_span != op.span());
        cached.get_or_insert_with(|| (op.id, Arc::new(TypeMentions::new(op)))).1.clone()
    }
}

/// A copy of a body may be changed, so it starts with an empty cache.
impl Clone for MentionCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Diagnostic {
    /// Adds the cause and the way out that `type_error` gives.
    pub fn explained_by(self: Error, type_error: TypeError) -> Error {
        let error = self.with_label(type_error.why);
        match type_error.help {
            Some(help) => error.with_help(help),
            None => error,
        }
    }
}

impl<'a> Op<'a> {
    /// The stretches of the op's text that lie outside its regions.
    fn own_text(self) -> Vec<Span> {
        let mut start = self.name_span().end.max(self.span().start);
        let mut stretches = vec![];
        for region in self.regions().map(|region| region.span()).filter(|span| !span.is_empty()) {
            stretches.push(Span { start, end: region.start });
            start = region.end;
        }
        stretches.push(Span { start, end: self.span().end });
        stretches.retain(|stretch| !stretch.is_empty());
        stretches
    }

    /// Every type that the op's own text spells, inner ones before the one around them.
    pub fn written_types(self) -> Vec<(Span, Type)> {
        let mut parser = Parser::new(self.body.text(), self.body.registry(), self.body);
        self.own_text().into_iter().flat_map(|stretch| parser.types_within(stretch)).collect()
    }

    /// The written types that belong to no attribute dictionary and no location.
    pub fn annotations(self) -> Vec<(Span, Type)> {
        let (text, mut skipped) = (self.body.text(), Vec::<Span>::new());
        for stretch in self.own_text() {
            let (mut depth, mut start) = (0_usize, stretch.start);
            for token in tokens(&text[..stretch.end as usize], stretch.start as usize) {
                start = if depth == 0 { token.start } else { start };
                match &text[token.range()] {
                    "{" => depth += 1,
                    "}" if depth > 1 => depth -= 1,
                    "}" => {
                        depth = 0;
                        skipped.push(Span { start, end: token.end });
                    }
                    "loc" if depth == 0 => skipped.push(Span { start, end: stretch.end }),
                    _ => {}
                }
            }
        }
        let mut written = self.written_types();
        skipped.dedup_by(|next, previous| previous.contains(*next));
        written.retain(|(span, _)| {
            let preceding = &skipped[..skipped.partition_point(|other| other.start <= span.start)];
            !preceding.last().is_some_and(|other| other.contains(*span))
        });
        written
    }

    /// Where `part` is written inside occurrence `nth` (from 0) of `whole`, or as near to that as the text allows.
    pub fn type_span(self, whole: &Type, nth: usize, part: &Type) -> Span {
        let mentions = self.body.mention_cache.get(self);
        let occurrence = mentions.outermost.get(whole).and_then(|ranges| ranges.get(nth).or(ranges.last()));
        let searched = occurrence.map_or(&mentions.all[..], |range| &mentions.all[range.clone()]);
        narrowest(searched, self.span(), part).unwrap_or(self.name_span())
    }

    /// Where the op first mentions `operand`.
    pub fn operand_span(self, operand: Value<'_>) -> Span {
        self.mention_span(TokenKind::Value, |written| &written[1..] == operand.name())
    }

    /// Where the op first mentions the symbol `name`.
    pub fn symbol_span(self, name: &str) -> Span {
        self.mention_span(TokenKind::Symbol, |written| symbol_name(written) == name)
    }

    fn mention_span(self, kind: TokenKind, is_match: impl Fn(&str) -> bool) -> Span {
        self.find_tokens(kind).find(|(_, text)| is_match(text)).map_or(self.name_span(), |(span, _)| span)
    }

    /// The tokens of `kind` that follow the op's name and lie outside its regions.
    pub fn find_tokens(self, kind: TokenKind) -> impl Iterator<Item = (Span, &'a str)> {
        let text = self.body.text();
        let within = move |stretch: Span| tokens(&text[..stretch.end as usize], stretch.start as usize);
        let matching = self.own_text().into_iter().flat_map(within).filter(move |token| token.kind == kind);
        matching.map(move |token| (Span { start: token.start, end: token.end }, &text[token.range()]))
    }

    /// Points `fault` at the part of `whole` that `type_error` blames, with its cause and way out.
    pub fn blame(self, error: Error, whole: &Type, nth: usize, type_error: TypeError) -> Error {
        error.at(self.type_span(whole, nth, &type_error.ty)).explained_by(type_error)
    }
}
