//! The values in scope: those of the right type first, and then the nearest.

use mlir_lens_dialects::function_like::function_type;
use mlir_lens_ide_db::Site;
use mlir_lens_ir::definition::format::{ElementKind, Slot};
use mlir_lens_ir::definition::{Answer, Arity, Shared, TypeConstraint};
use mlir_lens_ir::{Op, OpDefinition, Trait, Type};
use mlir_lens_syntax::index::{MentionKind, Role};

use super::signature::call_at;
use super::spot::has_in_order;
use super::{Completion, CompletionKind, Completions, MAX_NAMES, Spot, excerpt};

/// How many of the nearest values are ranked by type.
const MAX_RANKED: usize = 1000;

/// What is known of the operand at the cursor.
#[derive(Default)]
struct ExpectedType {
    ty: Option<Type>,
    constraint: Option<Shared<TypeConstraint>>,
}

pub(super) fn add(spot: &Spot<'_>, list: &mut Completions) {
    let typed = spot.typed().split('#').next().unwrap_or_default();
    let definitions = in_scope(spot).filter(|site| has_in_order(site.name(), typed.trim_start_matches('%')));
    let results = definitions.flat_map(|site| (0..pack_size(site).unwrap_or(1)).map(move |result| (site, result)));
    let expected = get_expected_type(spot).unwrap_or_default();
    // In any dialect, the types after the colon are likely to be the operands'.
    let annotation = spot.rest_of_line().split_once(':').map_or(String::new(), |(_, types)| excerpt(types));
    let annotation = annotation.split("->").next().and_then(|it| it.split(" to ").next()).unwrap_or_default();
    let mut ranked = vec![];
    for (site, result) in list.first(MAX_RANKED, results) {
        let label = match pack_size(site) {
            Some(_) => format!("%{}#{result}", site.name()),
            None => format!("%{}", site.name()),
        };
        let ty = type_of(site, result);
        let detail = ty.map(|ty| excerpt(&ty.to_string()));
        let is_annotated =
            |ty: &String| annotation.split([',', '(', ')']).any(|it| it.trim() == ty) || annotation.trim() == ty;
        let rank = match ty {
            Some(ty) if expected.ty.as_ref() == Some(ty) => 0,
            Some(ty) if expected.constraint.as_ref().is_some_and(|it| it.predicate.evaluate(ty) == Answer::No) => 4,
            Some(_) if expected.ty.is_some() => 4,
            Some(_) if detail.as_ref().is_some_and(is_annotated) => 1,
            Some(_) if expected.constraint.is_some() => 2,
            _ => 3,
        };
        if spot.admits(&label) {
            ranked.push((rank, Completion { detail, ..Completion::new(label, CompletionKind::Value) }));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let best = list.first(MAX_NAMES, ranked.into_iter().map(|(_, value)| value));
    list.items.extend(best);
}

/// The definitions that the cursor can name, the nearest first.
fn in_scope<'a>(spot: &'a Spot<'_>) -> impl Iterator<Item = Site<'a>> {
    let (index, at) = (&*spot.index, spot.start as u32);
    let is_isolated =
        |&op: &u32| spot.definition_of(op).map_or(spot.name_of(op).ends_with("func"), |it| it.has(Trait::Isolated));
    let wall = spot.parents().find(is_isolated).map(|op| index.ops[op as usize].range.start);
    // The body of a module, in hardware dialects too, is a graph: it may use what it defines later.
    let is_graph = spot.parents().next().is_some_and(|op| spot.name_of(op).ends_with("module"));
    let parents: Vec<_> = spot.parents().collect();
    let is_visible = move |&mention: &usize| {
        let it = &index.mentions[mention];
        let is_ready = match (it.role, it.op) {
            (Role::Use, _) => false,
            (Role::Result, Some(op)) => Some(op) != spot.op.filter(|_| !spot.begins_op()) && !parents.contains(&op),
            (_, Some(op)) => return it.kind == MentionKind::Value && parents.contains(&op),
            (_, None) => true,
        };
        let scope = index.scope(it);
        it.kind == MentionKind::Value
            && is_ready
            && scope.start <= at
            && (at < scope.end || it.within == spot.within || scope.end as usize == spot.text.len())
    };
    let first = index.mentions.partition_point(|it| it.range.start < wall.unwrap_or(0));
    let here = index.mentions.partition_point(|it| it.range.start < at);
    let later = (here..if is_graph { index.mentions.len() } else { here })
        .filter(move |&it| index.mentions[it].range.start != at);
    let own = (first..here).rev().chain(later).filter(is_visible).map(|mention| spot.site(mention));

    let siblings = spot.item().filter(|_| wall.is_none()).map_or(&[][..], |item| &item.scope().value_items);
    let segments = siblings.iter().rev().map(|&id| spot.snapshot.layout().entries[id].segment);
    let makers = segments.filter(|&it| it < spot.segment);
    let shared = makers.flat_map(|segment| Site::all_in(spot.snapshot, segment));
    own.chain(shared.filter(|site| site.mention().role == Role::Result && site.mention().within == 0))
}

/// The 2 of `%r:2`.
fn pack_size(site: Site<'_>) -> Option<usize> {
    let rest = site.text()[site.mention().range.end as usize..].strip_prefix(':')?.trim_start();
    let digits = &rest[..rest.find(|it: char| !it.is_ascii_digit())?];
    digits.parse().ok().filter(|&size| size > 1 && site.mention().role == Role::Result)
}

fn read_op<'a>(beside: Site<'a>, offset: u32) -> Option<Op<'a>> {
    beside.snapshot.item_at(beside.snapshot.segments().range(beside.segment).start)?.body().op_at(offset)
}

fn type_of(definition: Site<'_>, result: usize) -> Option<&Type> {
    let start = definition.mention().range.start;
    let op = read_op(definition, start)?;
    let value = match definition.mention().role {
        Role::Result => op.results().filter(|value| value.name() == definition.name()).nth(result),
        _ => {
            let mut arguments =
                op.regions().filter_map(|region| region.block_at(start)).flat_map(|block| block.arguments());
            arguments.find(|value| (value.span().start..value.span().end).contains(&start))
        }
    };
    value.map(|value| value.ty()).filter(|ty| **ty != Type::Unknown)
}

fn get_expected_type(spot: &Spot<'_>) -> Option<ExpectedType> {
    let exactly = |ty: Option<&Type>| Some(ExpectedType { ty: ty.cloned(), constraint: None });
    if let Some((callee, argument)) = call_at(spot) {
        let function = read_op(callee, callee.mention().range.start)?;
        return exactly(function_type(function.attrs())?.inputs.get(argument));
    }
    let definition = spot.definition_of(spot.op?)?;
    let uses = spot.own_mentions(MentionKind::Value).filter(|(_, it)| it.role == Role::Use);
    let earlier: Vec<_> =
        uses.take_while(|(_, it)| (it.range.start as usize) < spot.start).map(|(at, _)| spot.site(at)).collect();
    if definition.name.ends_with("return") || definition.name.ends_with("yield") {
        let parent = read_op(spot.site(0), spot.index.ops[spot.parents().next()? as usize].name.start)?;
        return match function_type(parent.attrs()) {
            Some(function) => exactly(function.results.get(earlier.len())),
            None => exactly(parent.result_types().nth(earlier.len())),
        };
    }
    if spot.open_brackets().last().is_some_and(|(open, _)| spot.spelling(*open) == "[") {
        return exactly(Some(&Type::Index));
    }
    let groups = written_groups(definition);
    let position = groups
        .iter()
        .position(|&group| definition.group(group).arity != Arity::One)
        .unwrap_or(usize::MAX)
        .min(earlier.len());
    let group = *groups.get(position)?;
    let is_tied = |other: usize| {
        definition
            .type_rules
            .iter()
            .any(|it| it.derive.is_none() && it.groups.contains(&group) && it.groups.contains(&other))
    };
    let mut tied = groups[..position].iter().zip(earlier).filter(|(other, _)| is_tied(**other));
    let ty = tied.find_map(|(_, site)| type_of(site.definition()?, site.result_index()));
    Some(ExpectedType { ty: ty.cloned(), constraint: Some(definition.group(group).constraint.clone()) })
}

/// The operand groups, in the order that the custom form has them.
fn written_groups(definition: &OpDefinition) -> Vec<usize> {
    let elements = definition.get_format().into_iter().flat_map(|format| &format.elements);
    let mut groups: Vec<_> = elements
        .filter_map(
            |element| if let ElementKind::Operands(Slot::Group(group)) = element.kind { Some(group) } else { None },
        )
        .collect();
    let others: Vec<_> = (0..definition.operands.len()).filter(|group| !groups.contains(group)).collect();
    groups.extend(others);
    groups
}
