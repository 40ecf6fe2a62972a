//! Renaming a value, a block, a symbol or an alias.

use std::ops::Range;

use mlir_lens_ide_db::{NameLookup, Site, Snapshot, TextEdit, find_visible_symbol, symbol_owner};
use mlir_lens_ir::attr::{quoted, symbol};
use mlir_lens_syntax::index::{MentionKind, Role};
use mlir_lens_syntax::unescaped;

fn sigil(kind: MentionKind) -> char {
    match kind {
        MentionKind::Value => '%',
        MentionKind::Block => '^',
        MentionKind::Symbol => '@',
        MentionKind::AttributeAlias => '#',
        MentionKind::TypeAlias => '!',
    }
}

/// The name at `offset` without its sigil and quotes, if it can be renamed.
pub fn prepare_rename(snapshot: &Snapshot, offset: usize) -> Option<Range<usize>> {
    let lookup = NameLookup::for_definition(snapshot, offset)?;
    let site = lookup.find_site().filter(|site| site.definition().is_some())?;
    let spelling = site.mention().spelling(site.text());
    let written = &site.text()[site.mention().range.start as usize..];
    let start = site.range().start + written.substr_range(spelling)?.start;
    Some(start..start + spelling.len())
}

/// The edits that give what is named at `offset` the name `new_name`, with or without its sigil; or why there are none.
pub fn rename(snapshot: &Snapshot, offset: usize, new_name: &str) -> Result<Vec<TextEdit>, String> {
    let lookup = NameLookup::for_occurrences(snapshot, offset, Some(new_name));
    let site =
        lookup.as_ref().and_then(NameLookup::find_site).ok_or("there is no value, block, symbol or alias here")?;
    let (kind, sigil) = (site.mention().kind, sigil(site.mention().kind));
    let definition = site.definition().ok_or_else(|| format!("{sigil}{} is not defined in this file", site.name()))?;
    let name = new_name.trim_prefix(sigil);
    let name = name.strip_circumfix('"', '"').filter(|_| kind == MentionKind::Symbol).unwrap_or(name);
    check_spelling(kind, name)?;
    let name = &*unescaped(name);
    let mentions = definition.mentions();
    if name != definition.name() && collides(definition, &mentions, name) {
        return Err(format!("{sigil}{name} is already in use there"));
    }
    let spelling = |site: Site<'_>| match site.mention().role {
        Role::SymbolName => quoted(name).to_string(),
        _ if kind == MentionKind::Symbol => symbol(name).to_string(),
        _ => format!("{sigil}{name}"),
    };
    Ok(mentions.into_iter().map(|site| TextEdit { range: site.range(), text: spelling(site) }).collect())
}

fn check_spelling(kind: MentionKind, name: &str) -> Result<(), String> {
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = !name.starts_with(|first: char| first.is_ascii_digit())
        && !name.ends_with('-')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.-".contains(&byte));
    let message = match kind {
        _ if name.is_empty() => "a name cannot be empty",
        MentionKind::Symbol => return Ok(()),
        MentionKind::AttributeAlias | MentionKind::TypeAlias if name.contains('.') => {
            "a dot is only for the names of dialects"
        }
        _ if is_number || is_word => return Ok(()),
        _ => "a name is a number, or has letters, digits and _ $ . - and does not begin with a digit",
    };
    Err(message.into())
}

/// Whether `name` is defined or used where the renamed `definition` would meet it.
fn collides<'a>(definition: Site<'a>, mentions: &[Site<'a>], name: &'a str) -> bool {
    match definition.mention().kind {
        MentionKind::AttributeAlias | MentionKind::TypeAlias => definition.named_in_chunk(name).next().is_some(),
        MentionKind::Symbol => {
            let mut met = mentions
                .iter()
                .filter(|&&site| !is_qualified(site))
                .filter_map(|&site| find_visible_symbol(site, name));
            met.next().is_some() && !may_hide(definition, mentions, name)
        }
        MentionKind::Value if definition.item().is_some_and(|item| item.follows_module_value(name)) => true,
        _ if definition.is_shared() => {
            definition.named_in(name, rest_of_module(definition)).next().is_some()
                || definition.named_in_module(name).next().is_some()
        }
        _ => {
            let (index, scope) = (definition.index, definition.index.scope(definition.mention()));
            let meets = |other: Site<'_>| {
                let theirs = other.mention().definition.map(|at| index.scope(&index.mentions[at as usize]));
                scope.contains(&other.mention().range.start)
                    || theirs.is_some_and(|theirs| theirs.contains(&scope.start))
            };
            definition.named_in(name, [definition.segment].into_iter()).any(meets)
                || definition.shared_value(name).is_some()
        }
    }
}

/// The segments from that of `site` to the end of its module, with those of inner modules.
fn rest_of_module(site: Site<'_>) -> Range<usize> {
    site.segment..site.item().map_or(0, |item| item.scope().close.unwrap_or(item.chunk().segments.end))
}

/// Whether the symbol and its uses are in a module that we do not know as one, and that has no mention of `name`.
fn may_hide(definition: Site<'_>, mentions: &[Site<'_>], name: &str) -> bool {
    let index = definition.index;
    let table = symbol_owner(definition).and_then(|op| index.parent(op)).map(|op| &index.ops[op as usize]);
    table.filter(|op| op.name(definition.text()).ends_with("module")).is_some_and(|table| {
        let is_inside =
            |site: Site<'_>| site.segment == definition.segment && table.range.contains(&site.mention().range.start);
        mentions.iter().all(|&site| is_inside(site) || is_qualified(site))
            && !definition.named_in(name, [definition.segment].into_iter()).any(is_inside)
    })
}

fn is_qualified(site: Site<'_>) -> bool {
    site.text()[..site.mention().range.start as usize].trim_end().ends_with("::")
}
