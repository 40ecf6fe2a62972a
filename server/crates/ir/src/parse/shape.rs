//! Whether an op has the parts that it declares. One that does not becomes opaque, so later code can count on them.

use crate::body::OpData;
use crate::definition::{Answer, Arity, Blocks, SEGMENT_SIZES, ValueDef};
use crate::{Attr, Body, OpDefinition};

/// What follows `'name' op ` if the op lacks a part or has one too many.
pub(super) fn find_error(definition: &OpDefinition, op: &OpData, result_count: usize, body: &Body) -> Option<String> {
    let most_regions =
        if definition.regions.last().is_some_and(|slot| slot.repeats) { usize::MAX } else { definition.regions.len() };
    let least_regions = definition.regions.iter().filter(|slot| !slot.repeats).count();
    find_count_error("region", op.regions.len(), (least_regions, most_regions))
        .or_else(|| find_count_error("result", result_count, bounds(&definition.results)))
        .or_else(|| find_count_error("successor", op.successors.len(), get_successor_bounds(definition)))
        .or_else(|| find_count_error("operand", op.operands.len(), bounds(&definition.operands)))
        .or_else(|| definition.has_segments().then(|| find_segment_error(definition, op))?)
        .or_else(|| find_attr_error(definition, op))
        .or_else(|| find_block_error(definition, op, body))
}

fn get_successor_bounds(definition: &OpDefinition) -> (usize, usize) {
    let count = definition.successors.len();
    if definition.successors.last().is_some_and(|last| last.is_variadic) {
        (count - 1, usize::MAX)
    } else {
        (count, count)
    }
}

fn bounds(groups: &[ValueDef]) -> (usize, usize) {
    groups.iter().fold((0, 0), |(least, most): (usize, usize), group| match group.arity {
        Arity::One => (least + 1, most.saturating_add(1)),
        Arity::Optional => (least, most.saturating_add(1)),
        Arity::Variadic => (least, usize::MAX),
    })
}

fn find_count_error(part: &str, found: usize, (least, most): (usize, usize)) -> Option<String> {
    Some(match (least, most) {
        _ if (least..=most).contains(&found) => return None,
        _ if part == "successor" && least == most => format!("requires {least} successors but found {found}"),
        (0, 0) => format!("requires zero {part}s"),
        (1, 1) if part == "operand" => "requires a single operand".into(),
        (1, 1) => format!("requires one {part}"),
        _ if least == most => format!("expected {least} {part}s, but found {found}"),
        _ if found < least => format!("expected {least} or more {part}s, but found {found}"),
        _ => format!("expected at most {most} {part}s, but found {found}"),
    })
}

fn find_segment_error(definition: &OpDefinition, op: &OpData) -> Option<String> {
    let Some(Attr::Ints(32, sizes)) = op.attrs.get(SEGMENT_SIZES) else {
        let all_empty = op.operands.is_empty() && !op.attrs.has(SEGMENT_SIZES);
        return (!all_empty).then(|| format!("requires dense i32 array attribute '{SEGMENT_SIZES}'"));
    };
    let (groups, total) = (definition.operands.len(), sizes.iter().sum::<i64>());
    if sizes.len() != groups {
        return Some(format!(
            "'{SEGMENT_SIZES}' attribute for specifying operand segments must have {groups} elements, but got {}",
            sizes.len()
        ));
    }
    if sizes.iter().any(|&size| size < 0) {
        return Some(format!("'{SEGMENT_SIZES}' attribute cannot have negative elements"));
    }
    if total != op.operands.len() as i64 {
        let count = op.operands.len();
        return Some(format!(
            "operand count ({count}) does not match with the total size ({total}) specified in attribute '{SEGMENT_SIZES}'"
        ));
    }
    definition.operands.iter().zip(sizes.iter()).find_map(|(group, &size)| {
        let (least, most) = bounds(std::slice::from_ref(group));
        (!(least..=most).contains(&(size as usize)))
            .then(|| format!("operand group '{}' cannot have {size} elements", group.name))
    })
}

fn find_attr_error(definition: &OpDefinition, op: &OpData) -> Option<String> {
    definition.attrs.iter().find_map(|slot| match op.attrs.get(&slot.name) {
        None => slot.required.then(|| format!("requires attribute '{}'", slot.name)),
        Some(value) => (slot.constraint.check(value) == Answer::No)
            .then(|| format!("attribute '{}' failed to satisfy constraint: {}", slot.name, slot.constraint.summary)),
    })
}

fn find_block_error(definition: &OpDefinition, op: &OpData, body: &Body) -> Option<String> {
    op.regions.iter().enumerate().find_map(|(position, &region)| {
        let slot = definition.regions.get(position).or(definition.regions.last())?;
        let wanted = match (slot.blocks, body.regions[region].blocks.len()) {
            (Blocks::One, 0 | 2..) => "1",
            (Blocks::AtMostOne, 2..) => "at most 1",
            _ => return None,
        };
        Some(format!("region #{position} ('{}') failed to verify constraint: region with {wanted} blocks", slot.name))
    })
}
