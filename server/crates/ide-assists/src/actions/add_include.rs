//! Includes the standard headers that an EmitC op's C needs and its module does not name.
//!
//! ```text
//! emitc.call_opaque "free"(%p) …    ->    emitc.include <"stdlib.h">
//! ```

use std::collections::{BTreeMap, BTreeSet};

use mlir_lens_dialects::EmitC;
use mlir_lens_export_c::{header_of, is_users_header};
use mlir_lens_ide_db::{Item, Snapshot, TextEdit};
use mlir_lens_ir::types::SizeKind;
use mlir_lens_ir::{Op, Type};
use mlir_lens_lower_c::Prelude;

use super::in_place::Rewrite;
use super::retype::ops_of;
use super::{ActionKind, Cursor, Offer};

pub(super) fn offer(Cursor { item, op, .. }: Cursor<'_>) -> Option<Offer<'_>> {
    let mut headers = needed_headers(item, op);
    headers.retain(|header| !is_included(item, header));
    if headers.is_empty() {
        return None;
    }
    let names: Vec<_> = headers.iter().map(|header| format!("<{header}>")).collect();
    let is_safe = !headers.iter().any(|header| may_conflict(item, header));
    let edits = move || Some(including(item, headers));
    let offer = Offer::new(format!("Include {}", names.join(" and ")), ActionKind::QuickFix, edits);
    Some(if is_safe { offer } else { offer.changing_meaning() })
}

/// One fix for each module that lacks headers, unless it includes one of the user's, which may declare anything.
pub(super) fn all_missing(snapshot: &Snapshot) -> Vec<Vec<TextEdit>> {
    let mut modules = BTreeMap::<_, (Item<'_>, BTreeSet<&'static str>)>::new();
    for item in snapshot.items() {
        let headers = ops_of(item).into_iter().flat_map(|op| needed_headers(item, op));
        for header in headers {
            modules.entry(item.scope_id()).or_insert((item, BTreeSet::new())).1.insert(header);
        }
    }
    let is_users = |op: Op<'_>| op.is(EmitC::Include) && is_users_header(op);
    let fix = |(item, mut headers): (Item<'_>, BTreeSet<&'static str>)| {
        headers.retain(|header| !is_included(item, header) && !may_conflict(item, header));
        (!headers.is_empty() && !directives(item).any(is_users)).then(|| including(item, headers))
    };
    modules.into_values().filter_map(fix).collect()
}

/// Whether the module of `item` may define a name that `header` declares, or a macro that configures it.
fn may_conflict(item: Item<'_>, header: &str) -> bool {
    let is_declared = |name: &str| header_of(name) == Some(header);
    let is_conflict = |word: &str| is_declared(word) || word == "NDEBUG" || word.ends_with("_SOURCE");
    let mut texts = directives(item).filter(|op| op.is(EmitC::Verbatim)).map(|op| op.attrs().text("value"));
    texts.any(|text| text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').any(is_conflict))
        || item.symbols().index().keys().any(|name| is_declared(name) && item.symbols().find(name).is_some())
}

fn including(item: Item<'_>, headers: impl IntoIterator<Item = &'static str>) -> Vec<TextEdit> {
    Rewrite::needing(headers.into_iter().map(Prelude::Include).collect()).finish(item)
}

fn needed_headers(item: Item<'_>, op: Op<'_>) -> Vec<&'static str> {
    match op.kind() {
        Some(EmitC::CallOpaque) if item.symbols().find(op.text("callee")).is_none() => {
            Vec::from_iter(header_of(op.text("callee")))
        }
        Some(EmitC::Func | EmitC::Global) => type_headers(op),
        _ => vec![],
    }
}

/// The headers that spell the types in the declaration `op`.
fn type_headers(op: Op<'_>) -> Vec<&'static str> {
    let header = |ty: &Type| match ty {
        Type::Size(SizeKind::SignedSize) => Some("sys/types.h"),
        Type::Size(_) | Type::Index => Some("stddef.h"),
        _ if ty.is_float() => None,
        _ => ty.width().map(|width| if width == 1 { "stdbool.h" } else { "stdint.h" }),
    };
    let declared = ["function_type", "type"].map(|name| op.attrs().ty(name));
    let is_needed = |name: &&str| declared.iter().any(|ty| ty.contains(&|part| header(part) == Some(name)));
    ["stdbool.h", "stddef.h", "stdint.h", "sys/types.h"].into_iter().filter(is_needed).collect()
}

/// Whether the module of `item`, or one around it, includes `header` under its C or its C++ name.
fn is_included(item: Item<'_>, header: &str) -> bool {
    let cpp_name = format!("c{}", header.trim_end_matches(".h"));
    let names_it = |op: Op<'_>| match op.kind() {
        Some(EmitC::Include) => [header, &cpp_name].contains(&op.text("include")),
        Some(EmitC::Verbatim) => op.text("value").contains(header) || op.text("value").contains(&cpp_name),
        _ => false,
    };
    directives(item).any(names_it)
}

/// The ops of `item`, and of the includes and verbatim lines in the modules around it.
fn directives(item: Item<'_>) -> impl Iterator<Item = Op<'_>> {
    let items = [item].into_iter().chain(item.containers()).flat_map(Item::siblings);
    let is_directive =
        |it: &Item<'_>| matches!(it.segment().first_token().trim_matches('"'), "emitc.include" | "emitc.verbatim");
    items.filter(is_directive).chain([item]).flat_map(|it| it.body().ops())
}
