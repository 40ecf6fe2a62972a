//! What to show for the thing under the cursor.

mod allocation;
mod loop_nest;
mod memref;
mod names;
mod ops;
mod parametrics;
mod preview;
mod types;

use std::ops::Range;

use mlir_lens_ide_db::{Item, Member, NameLookup, Site, Snapshot};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ide_toolchain::op_name_at;
use mlir_lens_ir::{Op, Span};
use mlir_lens_syntax::index::MentionKind;
use mlir_lens_syntax::{NameKind, name_at};

pub(crate) use allocation::allocated_bytes;

use crate::scripts::describe_script_op;

const RULE: &str = "\n\n---\n\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: Range<usize>,
    pub markdown: String,
}

pub fn hover(snapshot: &Snapshot, settings: &Settings, offset: usize) -> Option<Hover> {
    let lookup = NameLookup::for_definition(snapshot, offset);
    let (item, site) = (snapshot.item_at(offset), lookup.as_ref().and_then(NameLookup::find_site));
    let placed = |(span, markdown)| Some(Hover { range: item?.range(span), markdown });
    let of_mention = || Some(Hover { range: site?.range(), markdown: names::describe(site?)? });
    let of_ir = item.and_then(|item| {
        parametrics::describe_name_at(item, offset)
            .or_else(|| on_name(item, settings, offset))
            .or_else(|| on_type(item, settings, offset))
    });
    match (of_ir.and_then(placed), site.map(|site| site.mention().kind)) {
        (Some(of_op), Some(MentionKind::Value)) if let Some(of_value) = of_mention() => {
            Some(Hover { markdown: [of_value.markdown, of_op.markdown].join(RULE), ..of_op })
        }
        // The alias is more to the point than the type that it stands in.
        (of_type, Some(MentionKind::AttributeAlias)) => of_mention().or(of_type),
        (of_ir, _) => of_ir.or_else(of_mention).or_else(|| ops::of_unread_op(snapshot, settings, offset)),
    }
}

/// Whether a hover here may wait for a tool: only previews and the docs of ops do.
pub fn hover_may_wait(snapshot: &Snapshot, settings: &Settings, offset: usize) -> bool {
    let is_previewed = |kind| matches!(kind, NameKind::Symbol | NameKind::Op | NameKind::Result);
    settings.tools.toolchain.is_some()
        && (name_at(snapshot.segments(), offset).is_some_and(|name| is_previewed(name.kind))
            || op_name_at(snapshot, offset).is_some())
}

fn on_type(item: Item<'_>, settings: &Settings, offset: usize) -> Option<(Span, String)> {
    let (span, ty) = memref::type_at(item, (offset - item.start()) as u32)?;
    let describe = if ty.as_memref().is_some() { memref::describe } else { types::describe };
    Some((span, describe(item, &ty, settings)?))
}

fn on_name(item: Item<'_>, settings: &Settings, offset: usize) -> Option<(Span, String)> {
    let name = name_at(item.snapshot.segments(), offset)?;
    let span = Span::new(name.range.start, name.range.end);
    let op = item.body().op_at(span.start)?;
    let markdown = match name.kind {
        NameKind::Symbol => symbol_at(item, span).and_then(|(item, op)| preview::of_symbol(item, op, settings)),
        NameKind::Op
            if op.name_span() == span
                && let Some(script) = describe_script_op(item, op, settings) =>
        {
            Some(script)
        }
        NameKind::Op if op.name_span() == span => on_op(item, op, settings),
        NameKind::Result if op.span().start <= span.start && span.end <= op.name_span().start => {
            on_op(item, op, settings)
        }
        _ => None,
    };
    Some((span, markdown?))
}

/// The op that defines the symbol which is written at `span`.
fn symbol_at(item: Item<'_>, span: Span) -> Option<Member<'_>> {
    let definition = Site::find_symbol(item.snapshot, item.range(span).start)?.definition()?;
    let item = definition.item()?;
    Some((item, item.body().op_at(definition.mention().range.start)?))
}

fn on_op(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Option<String> {
    let (lowered, allocated) = (preview::of_op(item, op, settings), allocation::describe(item, op, settings));
    let sections = [ops::doc(op, settings), loop_nest::describe(op), lowered, ops::generic_form(item, op), allocated];
    let sections: Vec<_> = sections.into_iter().flatten().collect();
    (!sections.is_empty()).then(|| sections.join(RULE))
}
