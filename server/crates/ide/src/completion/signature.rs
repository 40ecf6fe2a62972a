//! The signature of the function that is being called. It comes from the callee's text, so any dialect has one.

use std::ops::Range;

use mlir_lens_ide_db::{Site, Snapshot, symbol_owner};
use mlir_lens_ir::attr::symbol;
use mlir_lens_syntax::index::{MentionKind, widened};
use mlir_lens_syntax::{TokenKind, tokens};

use super::Spot;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    /// Parts of the label.
    pub parameters: Vec<Range<usize>>,
    /// The argument that the cursor is in. There may be no parameter for it.
    pub active: usize,
}

pub fn signature_help(snapshot: &Snapshot, offset: usize) -> Option<Signature> {
    let spot = Spot::at(snapshot, offset)?;
    let (callee, active) = call_at(&spot)?;
    let op = &callee.index.ops[symbol_owner(callee)? as usize];
    let text = &callee.text()[..op.range.end as usize];
    let from = match text[widened(&op.name)].starts_with('"') {
        true => tokens(text, op.name.end as usize).find(|it| &text[it.range()] == "function_type")?.end,
        false => callee.mention().range.end,
    };
    let mut all = tokens(text, from as usize)
        .filter(|it| it.kind != TokenKind::Comment)
        .skip_while(|it| &text[it.range()] == "=");
    let mut end = all.next().filter(|open| &text[open.range()] == "(")?.end;
    let mut signature = Signature { label: format!("{}(", symbol(callee.name())), parameters: vec![], active };
    let (mut depth, mut is_in_parameters, mut start) = (1_usize, true, None);
    for token in all {
        let (spelling, label) = (&text[token.range()], &mut signature.label);
        if depth == 0 && matches!(spelling, "{" | "}" | "," | "attributes" | "loc") {
            break;
        }
        depth = (depth + usize::from(matches!(spelling, "(" | "[" | "<" | "{")))
            .saturating_sub(usize::from(matches!(spelling, ")" | "]" | ">" | "}")));
        let ends_parameter = is_in_parameters && (depth == 0 || (depth == 1 && spelling == ","));
        if ends_parameter {
            signature.parameters.extend(start.take().map(|start| start..label.len()));
        } else if token.start > end && !label.ends_with('(') {
            label.push(' ');
        }
        if is_in_parameters && !ends_parameter {
            start.get_or_insert(label.len());
        }
        is_in_parameters &= depth > 0;
        label.push_str(spelling);
        end = token.end;
    }
    Some(signature)
}

/// The definition of the symbol that the op at the cursor refers to, and which of its arguments the cursor is in.
pub(super) fn call_at<'a>(spot: &'a Spot<'_>) -> Option<(Site<'a>, usize)> {
    let (open, commas) = *spot.open_brackets().first().filter(|(open, _)| spot.spelling(*open) == "(")?;
    let op = &spot.index.ops[spot.op? as usize];
    let before = spot.text[..open.start as usize].trim_end();
    let mention = if before.len() == op.name.end as usize {
        // In generic form the callee is an attribute.
        let after = spot.index.mentions.partition_point(|it| it.range.start < open.start);
        let later = (after..).zip(&spot.index.mentions[after..]).take_while(|(_, it)| it.range.start < op.range.end);
        later.filter(|_| !op.has_region).find(|(_, it)| it.kind == MentionKind::Symbol)?.0
    } else {
        let is_callee = |end: u32| end as usize == before.len() || before.ends_with("args");
        spot.own_mentions(MentionKind::Symbol).filter(|(_, it)| is_callee(it.range.end)).last()?.0
    };
    let site = spot.site(mention);
    Some((site.definition().filter(|&callee| callee != site)?, commas))
}
