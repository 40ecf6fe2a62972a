//! Gives each value and block its definition.
//!
//! A name may be used before its definition, anywhere in the region that defines it. An op's header may declare its
//! regions' arguments in any syntax at all; but MLIR lets no name hide another, so one that is not yet defined there is
//! being declared.

use super::{Index, MentionKind, NameOccurrence, OpOutline, Role, widened};
use crate::lexer::{byte_at, skip_trivia};
use crate::{NameId, NameTable};

/// What the text around a value in an op's header says of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hint {
    None,
    /// In brackets, where arguments are declared as well as operands listed.
    Bracketed,
    /// Before an `=`, or among the arguments of a function.
    Declared,
}

#[derive(Clone, Copy)]
struct Entry {
    mention: u32,
    /// Where its scope ends.
    end: u32,
    /// The entry that it hides.
    hidden: Option<u32>,
}

/// The names that are in scope at one point of a walk through the text.
struct Visible {
    entries: Vec<Entry>,
    /// By name.
    latest: Vec<Option<u32>>,
}

impl Visible {
    fn add(&mut self, name: NameId, mention: u32, end: u32) {
        let hidden = self.latest[name.index()].replace(self.entries.len() as u32);
        self.entries.push(Entry { mention, end, hidden });
    }

    fn get(&mut self, name: NameId, at: u32) -> Option<u32> {
        let latest = self.latest[name.index()].as_mut()?;
        while self.entries[*latest as usize].end <= at {
            *latest = self.entries[*latest as usize].hidden?;
        }
        Some(self.entries[*latest as usize].mention)
    }
}

pub(super) fn resolve_names(index: &mut Index, is_bracketed: &[bool], text: &str) {
    let is_local = |mention: &NameOccurrence| matches!(mention.kind, MentionKind::Value | MentionKind::Block);
    let mut table = NameTable::with_capacity(index.ops.len());
    let names: Vec<_> = index.mentions.iter().map(|it| table.get_or_add(&text[widened(&it.range)])).collect();
    // What a region defines is in scope from its opening brace on.
    let is_definition = |&at: &usize| is_local(&index.mentions[at]) && index.mentions[at].role != Role::Use;
    let mut definitions: Vec<_> = (0..names.len()).rev().filter(is_definition).collect();
    definitions.sort_by_key(|&at| index.mentions[at].within);
    let mut visible = Visible { entries: Vec::with_capacity(definitions.len()), latest: vec![None; table.count()] };
    let mut definitions = definitions.into_iter().peekable();
    for (at, &name) in names.iter().enumerate() {
        if !is_local(&index.mentions[at]) {
            continue;
        }
        let start = index.mentions[at].range.start;
        let braces = |at: usize| &index.braces[index.mentions[at].within as usize].range;
        while let Some(definition) = definitions.next_if(|&next| braces(next).start <= start) {
            visible.add(names[definition], definition as u32, braces(definition).end);
        }
        let found = visible.get(name, start);
        let role = match index.mentions[at].role {
            Role::Use => infer_header_role(index, at, is_bracketed[at], found, text),
            role => role,
        };
        let mention = &mut index.mentions[at];
        let is_new = role != mention.role || (role != Role::Use && found != Some(at as u32));
        (mention.role, mention.definition) = (role, if role == Role::Use { found } else { Some(at as u32) });
        if is_new {
            visible.add(name, at as u32, index.scope(&index.mentions[at]).end);
        }
    }
}

fn compute_hint(op: &OpOutline, value: &NameOccurrence, is_bracketed: bool, text: &str) -> Hint {
    let bytes = text.as_bytes();
    let is_function = || {
        let name = op.name(text);
        op.symbol.is_some()
            && !op.has_results
            && !["launch", "call", "instance"].iter().any(|part| name.contains(part))
            && name.split('.').any(|part| ["func", "module", "import"].iter().any(|suffix| part.ends_with(suffix)))
    };
    match byte_at(bytes, skip_trivia(bytes, value.range.end as usize)) {
        _ if byte_at(bytes, op.name.start as usize) == b'"' => Hint::None,
        b'=' => Hint::Declared,
        b':' if is_bracketed && is_function() => Hint::Declared,
        _ if is_bracketed => Hint::Bracketed,
        _ => Hint::None,
    }
}

/// Whether the value at `at`, which looks like a use and would refer to `found`, declares an argument.
fn infer_header_role(index: &Index, at: usize, is_bracketed: bool, found: Option<u32>, text: &str) -> Role {
    let mention = &index.mentions[at];
    let Some(op) = mention.op.map(|op| &index.ops[op as usize]).filter(|_| mention.kind == MentionKind::Value) else {
        return Role::Use;
    };
    let hint = compute_hint(op, mention, is_bracketed, text);
    if hint == Hint::None && !op.has_region {
        return Role::Use;
    }
    let is_generic = byte_at(text.as_bytes(), op.name.start as usize) == b'"';
    // A function that is only declared may name its arguments too.
    let ends_in_braces = text[..op.range.end as usize].ends_with('}');
    let may_declare = !is_generic && (op.has_region || op.symbol.is_some() || ends_in_braces);
    let is_typed = text[mention.range.end as usize..].trim_start().starts_with(':');
    let fits_empty_body = hint == Hint::Bracketed && ends_in_braces && (op.symbol.is_none() || is_typed);
    let Some(found) = found.map(|found| &index.mentions[found as usize]) else {
        return match hint {
            Hint::Declared if !is_generic => Role::Argument,
            _ if may_declare && (op.has_region || fits_empty_body) => Role::LikelyArgument,
            _ => Role::Use,
        };
    };
    let is_own_result = found.role == Role::Result && found.op == mention.op;
    let is_defined_later = found.range.start > mention.range.start || is_own_result;
    let is_for_earlier_region = found.op == mention.op
        && !is_own_result
        && text[found.range.end as usize..mention.range.start as usize].contains('}');
    let is_used_inside = || {
        let inner = index.mentions[at + 1..].iter().take_while(|inner| inner.range.start < op.range.end);
        inner
            .filter(|inner| inner.within != mention.within)
            .any(|inner| text[widened(&inner.range)] == text[widened(&mention.range)])
    };
    match hint {
        Hint::Declared if may_declare => Role::Argument,
        Hint::Bracketed if op.has_region && is_for_earlier_region && is_typed => Role::Argument,
        Hint::Bracketed if op.has_region && is_defined_later && (is_own_result || is_used_inside()) => Role::Argument,
        _ => Role::Use,
    }
}
