//! The names of values in the text, which an edit must follow or keep clear of.

use mlir_lens_dialects::EmitC;
use mlir_lens_ide_db::Item;
use mlir_lens_ir::{Block, Op, Region, Span, Value};
use mlir_lens_syntax::{TokenKind, tokens};
use rustc_hash::FxHashMap;

/// `%name`, or `%name#index`.
pub(super) struct WrittenValue<'a> {
    pub span: Span,
    pub name: &'a str,
    pub index: u32,
}

/// Those from `from` on that are not in a string or a comment.
pub(super) fn written_values(text: &str, from: usize) -> impl Iterator<Item = WrittenValue<'_>> {
    let mut tokens = tokens(text, from).peekable();
    std::iter::from_fn(move || {
        let value = tokens.find(|token| token.kind == TokenKind::Value)?;
        let index = tokens.next_if(|token| token.kind == TokenKind::ResultIndex);
        Some(WrittenValue {
            span: Span { start: value.start, end: index.unwrap_or(value).end },
            name: &text[value.range()][1..],
            index: index.and_then(|index| text[index.range()][1..].parse().ok()).unwrap_or(0),
        })
    })
}

/// Where an item first defines each name.
pub(super) struct Definitions<'a>(FxHashMap<&'a str, Span>);

impl<'a> Definitions<'a> {
    pub fn of(item: Item<'a>) -> Self {
        let mut first = FxHashMap::<_, Span>::default();
        for outermost in item.body().ops() {
            outermost.walk(&mut |op| {
                for value in op.results().chain(op.regions().flat_map(Region::blocks).flat_map(Block::arguments)) {
                    let known = first.entry(value.name()).or_insert(value.span());
                    *known = value.span().min(*known);
                }
            });
        }
        Self(first)
    }

    /// Whether the name of `value` may mean another value to `user`: above its definition, where the next of that name
    /// counts, or in an expression, whose body may define it anew.
    pub fn may_hide(&self, value: Value<'_>, user: Op<'_>) -> bool {
        let is_first = self.0.get(value.name()).is_none_or(|first| *first == value.span());
        let expressions = [user].into_iter().chain(user.parent()).filter(|op| op.is(EmitC::Expression));
        let mut inside = expressions.flat_map(|op| op.region(0).blocks()).flat_map(Block::ops).flat_map(Op::results);
        (value.span().start > user.span().start && !is_first)
            || inside.any(|it| it.name() == value.name() && it != value)
    }
}
