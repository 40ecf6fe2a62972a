//! The data layout that the `#dlti.dl_spec` attributes of the modules around an op specify.

use mlir_lens_dialects::dlti::{FUNCTION_POINTER_ALIGNMENT, SPEC, get_key_and_value};
use mlir_lens_dialects::llvm::types::{Composite, composite};
use mlir_lens_ir::FloatKind::{F16, F32, F64, F80, F128};
use mlir_lens_ir::Signedness::Signless;
use mlir_lens_ir::parametric::Parameter;
use mlir_lens_ir::{Attr, Op, Type};
use rustc_hash::FxHashMap;

use crate::{LegalizationError, LegalizationResult, ModuleContext};

/// The entries that apply in `module_context`. Those of a module override those of the modules around it.
fn collect_entries(module_context: &dyn ModuleContext) -> Vec<(Attr, Attr)> {
    let (mut entries, mut indices) = (Vec::<(Attr, Attr)>::new(), FxHashMap::<&Attr, usize>::default());
    let specs = module_context.get_layout_specs();
    let lists = specs.iter().rev().filter_map(|spec| spec.as_instance_of(&SPEC));
    for (key, value) in lists.flat_map(|spec| spec.get_parameter("entries").get_items()).filter_map(get_key_and_value) {
        let index = *indices.entry(key).or_insert(entries.len());
        match entries.get_mut(index) {
            Some(inherited) => inherited.1 = value.clone(),
            None => entries.push((key.clone(), value.clone())),
        }
    }
    entries
}

/// The numbers of `8 : i32`, `dense<[8, 16]> : vector<2xi64>` or `array<i32: 8, 16>`. A splat has one.
fn get_numbers(value: &Attr) -> Vec<u32> {
    let numbers: Vec<i64> = match value {
        Attr::Dense(dense) => dense.stored().filter_map(|element| element.as_int()).collect(),
        Attr::Ints(_, numbers) => numbers.to_vec(),
        _ if let Some(alignment) = value.as_instance_of(&FUNCTION_POINTER_ALIGNMENT) => {
            Vec::from_iter(alignment.get_parameter("alignment").as_integer())
        }
        _ => Vec::from_iter(value.as_int()),
    };
    numbers.into_iter().filter_map(|number| number.try_into().ok()).collect()
}

/// The width of `index`, if a module around `module_context` states one.
pub fn get_index_bits(module_context: &dyn ModuleContext) -> Option<u32> {
    let (_, value) = collect_entries(module_context).into_iter().find(|(key, _)| *key == Attr::Type(Type::Index))?;
    get_numbers(&value).first().copied().filter(|&bits| bits > 0)
}

/// One entry in LLVM's notation, unless LLVM has no counterpart of it.
fn format_llvm_entry((key, value): &(Attr, Attr)) -> Option<String> {
    let numbers = get_numbers(value);
    let get_number = |index: usize| numbers.get(index).or(numbers.last()).copied();
    match key {
        Attr::String(name) => format_named_entry(name, value, &numbers),
        Attr::Type(ty) if let Some(Composite::Pointer(space)) = composite(ty) => {
            let offset = numbers.get(3).or(numbers.first())?;
            Some(format!("p{space}:{}:{}:{}:{offset}", get_number(0)?, get_number(1)?, get_number(2)?))
        }
        Attr::Type(ty @ (Type::Int(_, Signless) | Type::Float(F16 | F32 | F64 | F80 | F128))) => {
            let (abi, preferred) = (get_number(0)?, get_number(1)?);
            Some(if abi == preferred { format!("{ty}:{abi}") } else { format!("{ty}:{abi}:{preferred}") })
        }
        _ => None,
    }
}

fn format_named_entry(name: &str, value: &Attr, numbers: &[u32]) -> Option<String> {
    let format_nonzero = |prefix| numbers.first().filter(|&&it| it != 0).map(|it| format!("{prefix}{it}"));
    match name {
        "dlti.endianness" => Some(if value.as_text() == Some("big") { "E" } else { "e" }.into()),
        "dlti.mangling_mode" => Some(format!("m:{}", value.as_text()?)),
        "dlti.program_memory_space" => format_nonzero("P"),
        "dlti.global_memory_space" => format_nonzero("G"),
        "dlti.alloca_memory_space" => format_nonzero("A"),
        "dlti.stack_alignment" => format_nonzero("S"),
        "dlti.function_pointer_alignment" => {
            let alignment = value.as_instance_of(&FUNCTION_POINTER_ALIGNMENT)?;
            format_nonzero(if *alignment.get_parameter("function_dependent") == Parameter::Bool(true) {
                "Fn"
            } else {
                "Fi"
            })
        }
        "dlti.legal_int_widths" if !numbers.is_empty() => {
            Some(format!("n{}", numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(":")))
        }
        _ => None,
    }
}

/// The LLVM data layout that `mlir-translate` derives from the modules around `module_context`, if there is any.
pub fn get_llvm_data_layout(module_context: &dyn ModuleContext) -> Option<String> {
    let entries = collect_entries(module_context);
    let (named, typed): (Vec<_>, Vec<_>) = entries.iter().partition(|(key, _)| matches!(key, Attr::String(_)));
    let parts: Vec<_> = named.into_iter().chain(typed).filter_map(format_llvm_entry).collect();
    (!parts.is_empty()).then(|| parts.join("-"))
}

fn is_malformed_spec(attr: &Attr) -> bool {
    matches!(attr, Attr::Opaque(text) if text.starts_with("#dlti.dl_spec") || text.starts_with("#dlti<dl_spec"))
}

/// Fails if the layout of a module around `op` did not parse, since it may state the width of `index`.
pub fn check_layout_specs(op: Op<'_>, target: &str, module_context: &dyn ModuleContext) -> LegalizationResult<()> {
    if !module_context.get_layout_specs().iter().any(is_malformed_spec) {
        return Ok(());
    }
    let error =
        LegalizationError::new(op, target, "its module's '#dlti.dl_spec' has a syntax error or an undefined alias");
    Err(error.with_help("correct the data layout specification"))
}

/// The layout specification among `attrs`, which are those of a module. As in MLIR, its name does not matter.
pub fn find_layout_spec(attrs: &mlir_lens_ir::Attrs) -> Option<Attr> {
    let specs = attrs.iter().filter(|(_, value)| value.as_instance_of(&SPEC).is_some() || is_malformed_spec(value));
    specs.min_by_key(|(name, _)| *name).map(|(_, value)| value.clone())
}
