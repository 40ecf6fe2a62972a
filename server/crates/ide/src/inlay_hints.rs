//! The types that the syntax does not show, the bytes of allocations, and the copies that bufferization inserts.

use std::ops::Range;

use mlir_lens_ide_db::{Item, Snapshot, counted, line_around};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::{Op, Region, Span, Type, Value, comma_separated};
use mlir_lens_transforms_tensor::bufferize::{CopyCause, InsertedCopy, list_copies};

use crate::hover::allocated_bytes;

const MAX_LABEL_BYTES: usize = 60;

/// An op with no region that is longer holds a constant, whose type is written.
const MAX_OP_BYTES: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Type,
    Bytes,
    Copy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlayHint {
    pub offset: usize,
    pub kind: HintKind,
    pub label: String,
    pub tooltip: Option<String>,
}

/// The hints in `range`, in the order of the text.
pub fn inlay_hints(snapshot: &Snapshot, settings: &Settings, range: Range<usize>) -> Vec<InlayHint> {
    let mut hints = vec![];
    for segment in snapshot.segments_in(&range) {
        let Some(item) = snapshot.item_at(snapshot.segments().range(segment).start) else { continue };
        let (start, mut pending) = (item.start(), vec![]);
        let is_seen = |op: &Op<'_>| {
            start + op.span().start as usize <= range.end && range.start <= start + op.span().end as usize
        };
        pending.extend(item.lowerable_ops().filter(is_seen));
        for &op in pending.iter().filter(|&&op| item.errors_in(op).is_empty()) {
            hints.extend(list_copies(op).iter().map(|copy| create_copy_hint(item, copy)));
        }
        while let Some(op) = pending.pop() {
            hints.extend(hints_of(item, op, settings));
            pending.extend(op.regions().flat_map(Region::blocks).flat_map(|block| block.ops()).filter(is_seen));
        }
    }
    hints.retain(|hint| (range.start..=range.end).contains(&hint.offset));
    hints.sort_by_key(|hint| hint.offset);
    hints
}

fn hints_of(item: Item<'_>, op: Op<'_>, settings: &Settings) -> Vec<InlayHint> {
    if op.definition().is_none() || (op.regions().len() == 0 && op.span().len() > MAX_OP_BYTES) {
        return vec![];
    }
    let results: Vec<_> = op.results().collect();
    let shown = if results.is_empty() { vec![] } else { shown_types(op) };
    let packs = results.chunk_by(|a, b| a.name() == b.name());
    let hidden = packs.filter(|pack| pack.iter().any(|result| !shown.contains(result.ty())));
    let mut hints: Vec<_> = hidden.filter_map(|pack| type_hint(item, pack)).collect();

    let is_bare = |it: &Value<'_>| !text_after(item, it.span()).trim_start().starts_with(':');
    let arguments = op.regions().filter_map(Region::entry).flat_map(|block| block.arguments());
    hints.extend(arguments.filter(is_bare).filter_map(|argument| type_hint(item, &[argument])));
    hints.extend(allocated_bytes(item, op, settings).map(|bytes| InlayHint {
        offset: item.range(op.span()).end,
        kind: HintKind::Bytes,
        label: counted(bytes, "byte"),
        tooltip: None,
    }));
    hints
}

fn create_copy_hint(item: Item<'_>, copy: &InsertedCopy<'_>) -> InlayHint {
    let InsertedCopy { op, value, cause } = *copy;
    let tooltip = match cause {
        CopyCause::Read(reader) if reader == op => {
            format!("This op also reads the buffer of {value} through another operand.")
        }
        CopyCause::Read(reader) => {
            let line = line_around(item.body().text(), reader.name_span().start as usize);
            format!("The buffer of {value} is still read by: {line}")
        }
        CopyCause::Borrowed => format!(
            "This block does not own the buffer of {value}: it is an argument or a constant, or is also used elsewhere."
        ),
        CopyCause::Layout => format!("{value} is a strided view, and this op requires a whole row-major buffer."),
        CopyCause::Unconditional => format!("The result of '{}' is always a copy.", op.name()),
    };
    // An op with a region ends far from its operands.
    let span = if op.regions().len() == 0 { op.span() } else { op.name_span() };
    InlayHint {
        offset: item.range(span).end,
        kind: HintKind::Copy,
        label: format!("copies {value}"),
        tooltip: Some(tooltip),
    }
}

/// The types that `op` spells by themselves, and not as part of another.
fn shown_types(op: Op<'_>) -> Vec<Type> {
    let (mut shown, mut outer) = (vec![], None::<Span>);
    for (span, ty) in op.written_types().into_iter().rev() {
        if outer.is_some_and(|outer| outer.contains(span)) {
            continue;
        }
        outer = Some(span);
        shown.push(ty);
    }
    shown
}

fn text_after(item: Item<'_>, span: Span) -> &str {
    item.body().text().get(span.end as usize..).unwrap_or_default()
}

/// The hint after the one name that `values` have.
fn type_hint(item: Item<'_>, values: &[Value<'_>]) -> Option<InlayHint> {
    let (span, types) = (values[0].span(), values.iter().map(|value| value.ty()));
    let is_named = item.body().text().get(span.range())?.starts_with('%');
    if !is_named || types.clone().any(|ty| ty.contains(&|part| *part == Type::Unknown)) {
        return None;
    }
    let count = text_after(item, span).strip_prefix(':').map(|it| it.bytes().take_while(u8::is_ascii_digit).count());
    let types = comma_separated(types);
    let mut label = if values.len() == 1 { format!(": {types}") } else { format!(": ({types})") };
    if label.len() > MAX_LABEL_BYTES {
        label.replace_range(label.floor_char_boundary(MAX_LABEL_BYTES).., "…");
    }
    Some(InlayHint {
        offset: item.range(span).end + count.map_or(0, |digits| 1 + digits),
        kind: HintKind::Type,
        label,
        tooltip: None,
    })
}
