//! The types and attributes of loaded dialects, and the keywords of their parameters.

use mlir_lens_ir::Name;
use mlir_lens_ir::parametric::{ParameterDefinition, ParameterKind};

use super::{Completion, CompletionKind, Completions, Spot, snippets};

/// Adds the definitions whose name starts with `sigil`.
pub(super) fn add_names(spot: &Spot<'_>, sigil: char, list: &mut Completions) {
    let definitions = spot.snapshot.registry().dialects().flat_map(|dialect| &dialect.parametrics);
    let has_parameters = spot.rest_of_line().starts_with('<');
    for definition in definitions.filter(|it| it.name.starts_with(sigil) && spot.admits(&it.name)) {
        let template = definition.build_template(format_placeholder);
        let kind = if definition.is_type() { CompletionKind::Type } else { CompletionKind::Keyword };
        list.items.push(Completion {
            doc: Some(definition.doc.clone()),
            snippet: (template != definition.name && !has_parameters).then(|| snippets::numbered(&template)),
            ..Completion::new(definition.name.as_str(), kind)
        });
    }
}

fn format_placeholder(parameter: &ParameterDefinition) -> String {
    match &parameter.kind {
        ParameterKind::Keyword(keywords) if !keywords.is_empty() => format!("‹|{}|›", keywords.join(",")),
        ParameterKind::String => format!("\"‹{}›\"", parameter.name),
        _ => format!("‹{}›", parameter.name),
    }
}

/// Adds the keywords of the type or attribute whose angle brackets the cursor is directly in.
pub(super) fn add_keywords(spot: &Spot<'_>, list: &mut Completions) {
    let mut owners = vec![];
    for (index, &token) in spot.line.iter().enumerate() {
        match spot.spelling(token) {
            "<" => owners.push(index.checked_sub(1).map_or("", |previous| spot.spelling(spot.line[previous]))),
            ">" => _ = owners.pop(),
            _ => {}
        }
    }
    let definition = owners.last().and_then(|name| spot.snapshot.registry().find_loaded_parametric(name));
    for parameter in definition.iter().flat_map(|definition| &definition.parameters) {
        let keywords = get_keywords(&parameter.kind).iter().filter(|keyword| spot.admits(keyword));
        list.items.extend(keywords.map(|keyword| Completion {
            detail: Some(parameter.name.to_string()),
            ..Completion::new(keyword.as_str(), CompletionKind::Keyword)
        }));
    }
}

fn get_keywords(kind: &ParameterKind) -> &[Name] {
    match kind {
        ParameterKind::Keyword(keywords) => keywords,
        ParameterKind::List(item) => get_keywords(item),
        _ => &[],
    }
}
