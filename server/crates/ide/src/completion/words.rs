//! Types and the keywords of enumerations.

use mlir_lens_ir::definition::AttrForm;

use super::{Completion, CompletionKind, Completions, Spot, names, parametrics, snippets};

/// Templates, the most common first.
const TYPES: &str = "i32 i64 index f32 f64 i1 i8 i16 f16 bf16 memref<‹4xf32›> tensor<‹4xf32›> vector<‹4xf32›> \
    complex<‹f32›> tuple<‹›> ui8 ui16 ui32 ui64 si8 si16 si32 si64 i4 i128 tf32 f80 f128 none \
    f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3B11FNUZ f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ f8E8M0FNU \
    !emitc.ptr<‹i32›> !emitc.lvalue<‹i32›> !emitc.array<‹4xi32›> !emitc.opaque<\"‹int›\"> !emitc.size_t \
    !emitc.ssize_t !emitc.ptrdiff_t !llvm.ptr !llvm.struct<(‹›)> !transform.any_op";

pub(super) fn add_types(spot: &Spot<'_>, list: &mut Completions) {
    names::add_aliases(spot, '!', list);
    let has_parameters = spot.rest_of_line().starts_with('<');
    for template in TYPES.split(' ') {
        let name = template.split('<').next().unwrap_or(template);
        if spot.admits(name) {
            let snippet = (name != template && !has_parameters).then(|| snippets::numbered(template));
            list.items.push(Completion { snippet, ..Completion::new(name, CompletionKind::Type) });
        }
    }
    parametrics::add_names(spot, '!', list);
}

pub(super) fn add_keywords(spot: &Spot<'_>, list: &mut Completions) {
    let Some(definition) = spot.op.and_then(|op| spot.definition_of(op)) else { return };
    let is_in_flags = spot.open_brackets().last().is_some_and(|(open, _)| spot.spelling(*open) == "<");
    let header = spot.header();
    let is_written = |word: &&str| header.iter().any(|&token| spot.spelling(token) == *word);
    for slot in &definition.attrs {
        let words = match &slot.constraint.form {
            AttrForm::Flags { words, .. } if is_in_flags => words,
            AttrForm::Enum(_, words) | AttrForm::DialectEnum { words, .. }
                if !is_in_flags && !words.iter().any(|word| is_written(&word)) =>
            {
                words
            }
            _ => continue,
        };
        let offered = words.iter().filter(|word| spot.admits(word) && !is_written(word));
        list.items.extend(offered.map(|word| Completion {
            detail: Some(slot.name.to_string()),
            ..Completion::new(word, CompletionKind::Keyword)
        }));
    }
}
