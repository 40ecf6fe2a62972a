//! Values, blocks, aliases and symbols: what the IR knows of them, or else what their definition's text tells.

use mlir_lens_ide_db::{Site, code_block, code_span, counted, line_around};
use mlir_lens_ir::{AliasValue, Block, Region, Span, Type, Value, comma_separated};
use mlir_lens_syntax::index::{MentionKind, Role};

use super::memref::type_after;

/// A longer alias holds a constant that nobody reads in a hover.
const MAX_ALIAS_BYTES: usize = 1 << 16;

pub(super) fn describe(site: Site<'_>) -> Option<String> {
    let definition = site.definition()?;
    let line = line_around(definition.text(), definition.mention().range.start as usize);
    let source = code_block("mlir", line, "");
    Some(match site.mention().kind {
        MentionKind::Value if site == definition => value(site, definition),
        MentionKind::Value => format!("{}\n\n{source}", value(site, definition)),
        MentionKind::Block => {
            let occurrences = crate::references(site.snapshot, site.range().start);
            let branches = counted(occurrences.len().saturating_sub(1) as i64, "reference");
            format!("{}: a block{}, with {branches}\n\n{source}", code_span(written(site)), owner(definition))
        }
        // An unknown op is only guessed to define its symbol.
        MentionKind::Symbol if site == definition => return None,
        MentionKind::Symbol => format!("{}: a symbol{}\n\n{source}", code_span(written(site)), owner(definition)),
        MentionKind::AttributeAlias | MentionKind::TypeAlias => match expansion(definition) {
            Some(value) => code_block("mlir", &format!("{} = {value}", written(site)), ""),
            None => source,
        },
    })
}

fn span(site: Site<'_>) -> Span {
    Span { start: site.mention().range.start, end: site.mention().range.end }
}

fn written(site: Site<'_>) -> &str {
    &site.text()[span(site).range()]
}

/// " of `op`", for the op whose text holds `definition`.
fn owner(definition: Site<'_>) -> String {
    let (index, mention) = (definition.index, definition.mention());
    let op = mention.op.or(index.braces[mention.within as usize].op);
    op.map(|op| format!(" of {}", code_span(index.ops[op as usize].name(definition.text())))).unwrap_or_default()
}

fn value(site: Site<'_>, definition: Site<'_>) -> String {
    let mut values = values(definition).unwrap_or_default();
    let mut name = written(site).to_owned();
    if site != definition && (values.len() > 1 || site.result_index() > 0) {
        name += &format!("#{}", site.result_index());
        values = values.get(site.result_index()).copied().into_iter().collect();
    }
    let is_result = definition.mention().role == Role::Result;
    let is_known = |value: &Value<'_>| !value.ty().contains(&|part| *part == Type::Unknown);
    let ty = match !values.is_empty() && values.iter().all(is_known) {
        true => Some(comma_separated(values.iter().map(|value| value.ty())).to_string()),
        false if is_result => None,
        false => type_after(definition.text(), span(definition), ':').map(|ty| definition.text()[ty.range()].into()),
    };
    let ty = ty.filter(|ty| !ty.is_empty()).map(|ty| format!(": {ty}")).unwrap_or_default();
    let role = match (is_result, &values[..]) {
        (true, [_, _, ..]) => "results".into(),
        (true, [only]) if only.defining_op().is_some_and(|op| op.results().len() > 1) => {
            format!("result #{}", position(*only))
        }
        (true, _) => "result".into(),
        (false, [only]) if definition.mention().op.is_none() => format!("argument #{} of a block", position(*only)),
        (false, [only]) => format!("argument #{}", position(*only)),
        (false, _) => "argument".into(),
    };
    format!("{}, {role}{}", code_span(&format!("{name}{ty}")), owner(definition))
}

/// Which result of its op, or which argument of its block, `value` is.
fn position(value: Value<'_>) -> usize {
    let among_results = value.defining_op().and_then(|op| op.results().position(|it| it == value));
    among_results.or_else(|| value.block()?.arguments().position(|it| it == value)).unwrap_or_default()
}

/// The values that `definition` names, if the parser got as far.
fn values(definition: Site<'_>) -> Option<Vec<Value<'_>>> {
    let start = span(definition).start;
    let op = definition.snapshot.op_at(definition.range().start)?.1;
    let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
    Some(op.results().chain(arguments).filter(|value| value.span().start == start).collect())
}

/// What an alias stands for, with the aliases in it written out.
fn expansion(definition: Site<'_>) -> Option<String> {
    let item = definition.snapshot.item_at(definition.range().start)?;
    let aliases = (definition.text().len() <= MAX_ALIAS_BYTES).then(|| &item.parsed().unit)?;
    let (.., alias) = aliases.aliases.iter().find(|(_, name, _)| name.start == span(definition).start)?;
    match &alias.value {
        _ if !aliases.diagnostics.is_empty() => None,
        AliasValue::Type(ty) => (!ty.contains(&|part| *part == Type::Unknown)).then(|| ty.to_string()),
        AliasValue::Attr(attr) => Some(attr.to_string()),
    }
}
