//! Where the type of a value is written, and how to write another there.

use mlir_lens_ide_db::Item;
use mlir_lens_ir::{Block, Op, Span, Type, Value};

use super::flow::Place;

/// The types in the text of `op` and of its blocks' labels that belong to the `chosen` places.
pub(in crate::actions) fn mentions<'a>(
    item: Item<'a>,
    op: Op<'a>,
    chosen: &dyn Fn(Place<'a>) -> bool,
) -> Option<Vec<(Span, Type)>> {
    let slot = |value: Value<'a>| (value.ty(), chosen(Place::Value(item.id, value.id)));
    let mut found = vec![];
    for region in op.regions() {
        let arguments = region.blocks().flat_map(Block::arguments);
        for argument in arguments.filter(|&it| slot(it).1 && region.span().contains(it.span())) {
            found.push((type_after(argument)?, argument.ty().clone()));
        }
    }
    let (inputs, outputs): (Vec<_>, Vec<_>) = match op.symbol_name().zip(op.attrs().ty("function_type").as_function()) {
        Some((name, ty)) => {
            let attributions = op.regions().flat_map(|body| body.arguments()).skip(ty.inputs.len()).map(slot);
            let results = ty.results.iter().enumerate().map(|(at, ty)| (ty, chosen(Place::Output(name, at))));
            let inputs = ty.inputs.iter().enumerate().map(|(at, ty)| (ty, chosen(Place::Input(name, at))));
            (inputs.collect(), results.chain(attributions).collect())
        }
        None => (op.operands().map(slot).collect(), op.results().map(slot).collect()),
    };
    let mut types: Vec<&Type> = vec![];
    for &(ty, is_chosen) in inputs.iter().chain(&outputs) {
        if is_chosen && !types.contains(&ty) {
            types.push(ty);
        }
    }
    let mut written = if types.is_empty() { vec![] } else { op.written_types() };
    // Drops the parts of types other than function types. A type follows its parts.
    written.reverse();
    written.dedup_by(|(inner, _), (outer, ty)| inner != outer && outer.contains(*inner) && ty.as_function().is_none());
    written.reverse();
    for ty in types {
        let spans: Vec<_> = written.iter().filter(|(_, it)| it == ty).map(|it| it.0).collect();
        let of_type = |slots: &[(&Type, bool)]| slots.iter().filter(|it| it.0 == ty).map(|it| it.1).collect::<Vec<_>>();
        let all = [of_type(&inputs), of_type(&outputs)].concat();
        // A syntax spells the types of the operands, of the results, or of both, in that order.
        let owners = match all.contains(&false) {
            true => [all, of_type(&outputs), of_type(&inputs)].into_iter().find(|list| list.len() == spans.len())?,
            false => vec![true; spans.len()],
        };
        found.extend(spans.into_iter().zip(owners).filter(|it| it.1).map(|(span, _)| (span, ty.clone())));
    }
    Some(found)
}

/// The offsets of the characters of `text` that are outside all brackets, with a closing one that has no partner.
fn unbracketed(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0usize;
    text.char_indices().filter(move |&(at, char)| {
        let is_outside = depth == 0;
        match char {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

/// The type in a label's `%argument: type`.
pub(in crate::actions) fn type_after(argument: Value<'_>) -> Option<Span> {
    let text = argument.body.text();
    let rest = text[argument.span().end as usize..].trim_start().strip_prefix(':')?.trim_start();
    let (length, _) = unbracketed(rest).find(|&(_, char)| char == ',' || char == ')' || char.is_whitespace())?;
    Some(Span::new(text.len() - rest.len(), text.len() - rest.len() + length))
}

/// `new`, in place of `old`, which is `written` so. If only a memory space changes, the aliases inside stay.
pub(super) fn respelled(written: &str, old: &Type, new: &Type) -> String {
    let with_new_space = || {
        let (old, new) = (old.as_memref()?, new.as_memref()?);
        let inside = written.strip_circumfix("memref<", '>')?;
        let last_comma = unbracketed(inside).filter(|&(_, char)| char == ',').last().map(|(at, _)| at);
        // The default space may be written as 0, which the type does not show.
        let has_space = |&at: &usize| old.space.is_some() || inside[at + 1..].trim_start().starts_with('0');
        let kept = &inside[..last_comma.filter(has_space).unwrap_or(inside.len())];
        let is_alike = (&old.dims, &old.element, &old.layout) == (&new.dims, &new.element, &new.layout);
        let space = new.space.as_ref().filter(|_| is_alike)?.to_string();
        Some(format!("memref<{kept}, {}>", space.trim_end_matches(" : i64")))
    };
    with_new_space().unwrap_or_else(|| new.to_string())
}
