//! Which items may refer to a symbol, and in what way.

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Name};
use rustc_hash::FxHashSet;

use crate::item::Item;
use crate::symbols::SymbolIndex;

/// The key of every name in quotes or behind an alias, which may be any name.
const QUOTED: &str = "@\"";

/// The items in the scope of `home` whose text may refer to the symbol `name`, in order. Finding them reads none.
pub fn items_that_mention<'a>(home: Item<'a>, name: &str) -> impl Iterator<Item = Item<'a>> + use<'a> {
    items_that_mention_any(home, &[name])
}

/// The same, for any of `names`.
pub fn items_that_mention_any<'a>(home: Item<'a>, names: &[&str]) -> impl Iterator<Item = Item<'a>> + use<'a> {
    let index = home.scope().mentions.get_or_init(|| {
        let mut index = SymbolIndex::default();
        let is_symbol = |text: &str| {
            text.split_once('=')
                .is_some_and(|(_, value)| value.trim_start().starts_with(['@', '{']) && value.contains('@'))
        };
        let has_alias = home.chunk().alias_items.iter().any(|&id| is_symbol(home.snapshot.item(id).segment().text()));
        for item in home.siblings() {
            if has_alias && item.segment().text().contains('#') {
                index.entry(QUOTED.into()).or_default().push(item.id);
            }
            written_symbols(item.segment().text()).for_each(|it| index.entry(it.into()).or_default().push(item.id));
        }
        index
    });
    let keys = names.iter().map(|name| symbol(name).to_string()).chain([QUOTED.into()]);
    let mut ids: Vec<_> = keys.filter_map(|key| index.get(key.as_str())).flatten().copied().collect();
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().map(move |id| home.snapshot.item(id))
}

/// Whether the chunk of `home` has `@name` in a path, an array or a dictionary.
pub fn is_mentioned_indirectly(home: Item<'_>, name: &str) -> bool {
    fn add(names: &mut FxHashSet<Name>, attr: &Attr, is_inner: bool) {
        match attr {
            Attr::Symbol(name) if is_inner => _ = names.insert(name.clone()),
            Attr::NestedSymbol(path) => names.extend(path.iter().cloned()),
            Attr::Array(items) => items.iter().for_each(|item| add(names, item, true)),
            Attr::Dict(entries) => entries.iter().for_each(|(_, value)| add(names, value, true)),
            _ => {}
        }
    }
    let names = home.chunk().indirect_symbols.get_or_init(|| {
        let mut names = FxHashSet::default();
        for outermost in home.chunk().items.clone().flat_map(|id| home.snapshot.item(id).body().ops()) {
            outermost.walk(&mut |op| op.attrs().iter().for_each(|(_, value)| add(&mut names, value, false)));
        }
        names
    });
    names.contains(name)
}

/// Each `@name` of `text` that is not on a line of comment.
fn written_symbols(text: &str) -> impl Iterator<Item = &str> {
    let (mut line_start, mut searched) = (0, 0);
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(move |at| {
        line_start = memchr::memrchr(b'\n', &text.as_bytes()[searched..at]).map_or(line_start, |it| searched + it + 1);
        searched = at;
        let rest = text[at + 1..].trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "_$.".contains(it));
        let written = if text[at..].starts_with(QUOTED) { QUOTED } else { &text[at..text.len() - rest.len()] };
        (!text[line_start..at].trim_start().starts_with("//")).then_some(written)
    })
}
