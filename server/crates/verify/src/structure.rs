//! Where ops may stand, and how blocks begin and end.

use mlir_lens_ir::{Block, Op, OpDefinition, Region, Trait, VerifyResult, ensure};

use crate::Place;

fn may_stand_in(definition: &OpDefinition, parent: &OpDefinition) -> bool {
    definition.parents.is_empty() || definition.parents.iter().any(|name| *name == parent.name)
}

pub(crate) fn verify_place(op: Op<'_>, definition: &OpDefinition, place: Place<'_>) -> VerifyResult {
    let is_terminator = definition.has(Trait::Terminator);
    // An opaque op without a dialect is stray text, and has been reported.
    if let Some(next) = place.next.filter(|next| is_terminator && next.name().contains('.')) {
        let error = match op.successors().len() {
            0 => op.op_error("must be the last operation in the parent block"),
            _ => op.error("operation with block successors must terminate its parent block"),
        };
        return Err(error.with_note(next.name_span(), "this op follows it"));
    }
    let Some(parent) = place.parent.filter(|parent| !may_stand_in(definition, parent)) else { return Ok(()) };
    if is_terminator && place.parent_failed {
        return Ok(());
    }
    let choice = if definition.parents.len() == 1 { "" } else { "to be one of " };
    let error = op.op_error(format_args!("expects parent op {choice}'{}'", definition.parents.join(", ")));
    Err(error.with_label(format!("it stands in {}", parent.name)))
}

fn needs_terminator(parent: &OpDefinition, region: Region<'_>) -> bool {
    !parent.has(Trait::NoTerminator) || region.blocks().len() > 1
}

pub(crate) fn verify_block_end(op: Op<'_>, definition: &OpDefinition, place: Place<'_>) -> VerifyResult {
    if place.next.is_some() || place.parent_failed || definition.has(Trait::Terminator) {
        return Ok(());
    }
    let needed = place.parent.zip(op.block().region()).is_some_and(|(parent, region)| needs_terminator(parent, region));
    // A terminator that comes too early has been reported.
    if !needed || op.block().ops().any(|op| op.has_trait(Trait::Terminator)) {
        return Ok(());
    }
    let error = op.error(format_args!("block with no terminator, has '{}' as its last op", definition.name));
    Err(error.with_help("end the block with a return, a yield or a branch"))
}

pub(crate) fn verify_regions(op: Op<'_>, definition: &OpDefinition) -> VerifyResult {
    for (position, region) in op.regions().enumerate() {
        if definition.has(Trait::NoRegionArguments) && region.arguments().len() > 0 {
            ensure!(op, op.regions().len() == 1, "region #{position} should have no arguments");
            return Err(op.op_error("region should have no arguments"));
        }
        for block in region.blocks() {
            verify_block(op, definition, region, block)?;
        }
    }
    Ok(())
}

fn verify_block(op: Op<'_>, definition: &OpDefinition, region: Region<'_>, block: Block<'_>) -> VerifyResult {
    let Some(last) = block.last_op() else {
        if !needs_terminator(definition, region) {
            return Ok(());
        }
        let error = op.error("empty block: expect at least a terminator");
        return Err(if block.span().is_empty() { error } else { error.at(block.span()) });
    };
    if let Some(entry) = last.successors().find(|&successor| Some(successor) == region.entry()) {
        let error = op.error("entry block of region may not have predecessors");
        return Err(error.at(last.name_span()).with_label(format!("^{} is the entry block", entry.name())));
    }
    // A terminator that may not stand here at all is the one to report it.
    if let Some((expected, found)) = definition.implicit_terminator.as_deref().zip(last.definition())
        && may_stand_in(found, definition)
    {
        ensure!(op, found.name == expected, "expects regions to end with '{expected}', found '{}'", found.name);
    }
    Ok(())
}
