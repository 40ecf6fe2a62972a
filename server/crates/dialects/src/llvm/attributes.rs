//! The dialect's constant and memory effect attributes.

use std::sync::LazyLock;

use mlir_lens_ir::Attr;
use mlir_lens_ir::parametric::{
    Parameter, ParameterDefinition, ParameterKind, ParametricDefinition, ParametricValue, StaticDefinition,
};

pub static ZERO: StaticDefinition =
    LazyLock::new(|| ParametricDefinition::builder("#llvm.zero", "A value whose bits are all zero.").build_lenient(""));
pub static UNDEF: StaticDefinition =
    LazyLock::new(|| ParametricDefinition::builder("#llvm.undef", "An unspecified value.").build_lenient(""));
pub static POISON: StaticDefinition =
    LazyLock::new(|| ParametricDefinition::builder("#llvm.poison", "A poison value.").build_lenient(""));

const MEMORY_KINDS: [&str; 6] = ["other", "argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1"];

pub static MEMORY_EFFECTS: StaticDefinition = LazyLock::new(|| {
    let builder = ParametricDefinition::builder("#llvm.memory_effects", "How a function accesses each kind of memory.");
    let parameters = MEMORY_KINDS.map(|name| ParameterDefinition::new(name, ParameterKind::Keyword(vec![])));
    parameters.into_iter().fold(builder, |builder, it| builder.parameter(it)).build_lenient("`<` struct(params) `>`")
});

/// The `memory_effects` of a function that accesses no memory.
pub static NO_MEMORY_EFFECTS: LazyLock<Attr> = LazyLock::new(|| {
    ParametricValue::new(&MEMORY_EFFECTS, vec![Parameter::Keyword("none".into()); MEMORY_KINDS.len()]).into()
});
