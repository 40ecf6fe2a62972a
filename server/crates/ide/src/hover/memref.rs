//! A memref type: what it is in C and in LLVM IR, and how large.

use mlir_lens_ide_db::{Item, code_block, code_span, counted, escaped};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::{AliasValue, Block, DYNAMIC, Op, Region, Shaped, Span, Type, TypeError};
use mlir_lens_lower_c::memref_parameters;
use mlir_lens_lower_llvm::{TargetInfo, type_text};

/// The innermost memref that is written at `offset`, or else the innermost type. It may be written as an alias.
pub(super) fn type_at(item: Item<'_>, offset: u32) -> Option<(Span, Type)> {
    let text = item.body().text();
    let mentions = match item.body().op_at(offset) {
        Some(op) => op.written_types().into_iter().chain(label_types(op)).collect(),
        None => {
            let types = item.parsed().unit.aliases.iter().filter_map(|(_, name, alias)| match &alias.value {
                AliasValue::Type(ty) => Some((*name, ty)),
                AliasValue::Attr(_) => None,
            });
            let spans = |name: Span| [name].into_iter().chain(type_after(text, name, '='));
            types.flat_map(|(name, ty)| spans(name).map(|span| (span, ty.clone()))).collect::<Vec<_>>()
        }
    };
    let is_here = |(span, _): &(Span, Type)| (span.start..span.end).contains(&offset);
    mentions.into_iter().filter(is_here).min_by_key(|(span, ty)| (ty.as_memref().is_none(), span.len()))
}

/// The types of the arguments of the blocks of `op`.
fn label_types(op: Op<'_>) -> impl Iterator<Item = (Span, Type)> {
    let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
    arguments.filter_map(move |it| Some((type_after(op.body.text(), it.span(), ':')?, it.ty().clone())))
}

/// Where the type is that follows `name` and a `separator`.
pub(super) fn type_after(text: &str, name: Span, separator: char) -> Option<Span> {
    let rest = text.get(name.end as usize..)?.trim_start().strip_prefix(separator)?.trim_start();
    let (start, mut depth) = (text.len() - rest.len(), 0);
    let ends = |&(at, next): &(usize, char)| {
        let is_past = depth == 0 && !next.is_alphanumeric() && !"!_$.<".contains(next);
        depth += i32::from(next == '<') - i32::from(next == '>' && !rest[..at].ends_with('-'));
        is_past
    };
    Some(Span::new(start, start + rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at)))
}

pub(super) fn describe(item: Item<'_>, ty: &Type, settings: &Settings) -> Option<String> {
    let memref = ty.as_memref().filter(|_| !ty.contains(&|part| *part == Type::Unknown))?;
    let target_info = TargetInfo::new(&settings.llvm, &item.symbols());
    let size = size(memref, &target_info).map(|size| format!(": {size}")).unwrap_or_default();
    let c = match memref_parameters(memref, "m") {
        Ok(parameters) => format!("In C, as a parameter\n\n{}", code_block("c", &parameters.join(", "), "")),
        Err(type_error) => lacking("C", &type_error),
    };
    let llvm = match target_info.check_type_legality(ty) {
        None => descriptor(ty, memref, &target_info, settings)?,
        Some(type_error) => lacking("LLVM", &type_error),
    };
    Some(format!("{}{size} (built-in engine)\n\n{c}\n\n{llvm}", code_span(&ty.to_string())))
}

fn lacking(language: &str, type_error: &TypeError) -> String {
    format!("It has no {language} type: {}.", escaped(&type_error.why))
}

fn descriptor(ty: &Type, memref: &Shaped, target_info: &TargetInfo, settings: &Settings) -> Option<String> {
    let members = match (memref.ranked, memref.rank()) {
        (false, _) => "rank, pointer to a ranked descriptor",
        (true, 0) => "allocated pointer, aligned pointer, offset",
        (true, _) => "allocated pointer, aligned pointer, offset, sizes, strides",
    };
    let block = code_block("llvm", &type_text(&target_info.convert(ty))?, "");
    let bare = if settings.llvm.bare_ptr { "\n\nCalls pass only the aligned pointer." } else { "" };
    Some(format!("In LLVM IR, as a descriptor ({members})\n\n{block}{bare}"))
}

/// The bytes of one element, unless only the target's compiler can tell.
pub(super) fn element_bytes(memref: &Shaped, target_info: &TargetInfo) -> Option<i64> {
    target_info.check_type_legality(&memref.element).is_none().then(|| target_info.certain_bytes(&memref.element))?
}

fn size(memref: &Shaped, target_info: &TargetInfo) -> Option<String> {
    let count = memref.count().filter(|_| memref.ranked && !memref.dims.contains(&DYNAMIC));
    Some(match (count, element_bytes(memref, target_info)) {
        (Some(count), Some(each)) => {
            let gaps = if memref.layout.is_some() { ", not counting gaps" } else { "" };
            format!("{} in {}{gaps}", counted(count.checked_mul(each)?, "byte"), counted(count, "element"))
        }
        (Some(count), None) => counted(count, "element"),
        (None, each) => format!("{} for each element", counted(each?, "byte")),
    })
}
