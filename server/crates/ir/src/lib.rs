//! MLIR in memory: ops, their definitions, the parser and the printer. Types and attributes are re-exported.

mod body;
mod build;
pub mod definition;
mod diagnostic;
mod handles;
mod locate;
pub mod parse;
pub mod print;
mod span;
mod symbols;

pub use body::{BlockId, Body, Definition, OpId, RegionId, ValueId};
pub use build::{Builder, OpBuilder};
pub use definition::{DefinitionId, Dialect, DialectRegistry, OpDefinition, OpKind, Release, Trait};
pub use diagnostic::{Code, Diagnostic, Error, LegalizationReason, Severity, VerifyResult};
pub use handles::{Block, List, Op, Region, Value};
pub use mlir_lens_syntax::spelt_characters;
pub use mlir_lens_types::*;
pub use parse::{Alias, AliasValue, Aliases, ParseResult, parse, reparse};
pub use span::Span;
pub use symbols::{Lookup, Symbol, Symbols};

/// How deeply regions, types, attributes and expressions may nest.
pub const MAX_NESTING: u32 = 2000;

/// The stack that a thread needs to read, verify or lower input nested [`MAX_NESTING`] deep.
pub const STACK_SIZE: usize = 64 << 20;

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let tolerance = (word.len() / 3).clamp(1, 3);
    // An edit adds or removes at most one kind of letter, which is far quicker to count than the edits are.
    let letters = |text: &str| text.chars().fold(0_u128, |set, letter| set | 1 << (letter as u32 % 128));
    let own = letters(word);
    let may_be_near = |other: u128| (own & !other).count_ones().max((other & !own).count_ones()) as usize <= tolerance;
    let near = candidates.into_iter().filter(|candidate| {
        word.len() < 64 && candidate.len().abs_diff(word.len()) <= tolerance && may_be_near(letters(candidate))
    });
    let (distance, best) = near.map(|candidate| (strsim::osa_distance(word, candidate), candidate)).min()?;
    (distance <= tolerance && distance < word.len()).then_some(best)
}
