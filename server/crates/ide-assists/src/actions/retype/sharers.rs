//! Which items must stop using a type together.

use std::sync::Arc;

use mlir_lens_ide_db::{Item, ScopeSymbols};
use mlir_lens_ir::{Name, Op, Type};
use mlir_lens_syntax::{TokenKind, symbol_name, tokens};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::occurrences::{head, spellings};

/// For each symbol and alias that carries a type, the items that name it and use that type, by the name's scope.
/// An alias has none, nor has a symbol that we cannot find, which may be any.
type Sharers = FxHashMap<Name, FxHashMap<Option<usize>, Vec<usize>>>;

/// By the text of the type.
#[derive(Default)]
struct SharerCache(Mutex<FxHashMap<String, Arc<Sharers>>>);

/// `home` and the items that share `ty` with it, through the types of symbols and through aliases.
pub(super) fn items_sharing<'a>(home: Item<'a>, ty: &Type) -> Vec<Item<'a>> {
    let sharers = {
        let mut known = home.chunk().extensions.get::<SharerCache>().0.lock();
        known.entry(ty.to_string()).or_insert_with(|| Arc::new(sharers(home, ty))).clone()
    };
    let (mut pending, mut items) = (vec![home.id], vec![]);
    let (mut seen, mut followed) = (FxHashSet::default(), FxHashSet::default());
    while let Some(item) = pending.pop().map(|id| home.snapshot.item(id)) {
        if !seen.insert(item.id) {
            continue;
        }
        items.push(item);
        for (name, place) in names(item).into_iter().filter(|name| followed.insert(name.clone())) {
            match (sharers.get(&name), place) {
                (Some(users), None) => pending.extend(users.values().flatten()),
                (Some(users), _) if users.contains_key(&place) => {
                    pending.extend([place, None].iter().filter_map(|place| users.get(place)).flatten())
                }
                _ => {}
            }
        }
    }
    items
}

fn sharers(home: Item<'_>, ty: &Type) -> Sharers {
    let (head, mut sharers, mut users) = (head(ty), Sharers::default(), vec![]);
    let mut has_alias = false;
    for item in home.chunk().items.clone().map(|id| home.snapshot.item(id)) {
        let text = item.segment().text();
        let spells_it = text.contains(&head) && !spellings(item, ty).is_empty();
        let may_use_alias = has_alias && text.contains(['!', '#']);
        if !(spells_it || may_use_alias && item.body().aliases_used().any(|(name, _)| sharers.contains_key(name))) {
            continue;
        }
        users.push(item);
        let mut add_carrier = |name: &str, place| _ = sharers.entry(name.into()).or_default().insert(place, vec![]);
        for (name, ..) in &item.parsed().unit.aliases {
            add_carrier(name, None);
            has_alias = true;
        }
        for outermost in item.lowerable_ops() {
            outermost.walk(&mut |op| {
                if let Some(name) = op.symbol_name().filter(|_| may_declare(op, ty)) {
                    add_carrier(name, Some(item.scope_id()));
                }
            });
        }
    }
    // An alias may stand for a callee, or hold one.
    for item in home.chunk().alias_items.iter().map(|&id| home.snapshot.item(id)) {
        let may_name_carrier = has_alias || item.segment().text().contains('@');
        if may_name_carrier && names(item).iter().any(|(name, _)| sharers.contains_key(name)) {
            for (name, ..) in &item.parsed().unit.aliases {
                sharers.entry(name.clone()).or_default().insert(None, vec![]);
            }
            users.push(item);
            has_alias = true;
        }
    }
    for item in users {
        for (name, place) in names(item) {
            if let Some(users) = sharers.get_mut(&name).filter(|users| place.is_none() || users.contains_key(&place)) {
                users.entry(place).or_default().push(item.id);
            }
        }
    }
    sharers
}

fn may_declare(symbol: Op<'_>, ty: &Type) -> bool {
    let holds_it = |name: &&str| symbol.attrs().ty(name).contains(&|part| part == ty || *part == Type::Unknown);
    !symbol.is_verified() || ["function_type", "type"].iter().filter(|name| symbol.has(name)).any(holds_it)
}

/// The symbols and the aliases that `item` defines or mentions, each with its scope.
fn names(item: Item<'_>) -> Vec<(Name, Option<usize>)> {
    let (text, mut names) = (item.body().text(), vec![]);
    // A symbol in an alias is looked up wherever the alias is used.
    let place = |home: Option<Item<'_>>| home.filter(|_| item.parsed().unit.aliases.is_empty()).map(Item::scope_id);
    // The symbols inside the last one, and how many colons have followed it, if nothing else has.
    let (mut inside, mut colons) = (None, None);
    for token in tokens(text, 0).filter(|token| token.kind != TokenKind::Comment) {
        let written = &text[token.range()];
        match token.kind {
            TokenKind::Symbol => {
                let (name, symbols) =
                    (symbol_name(written), if colons == Some(2) { inside } else { Some(item.symbols()) });
                let home = symbols.and_then(|it| it.find(&name)).map(|(home, _)| home);
                inside = home.and_then(Item::inner_scope).map(|scope| ScopeSymbols { snapshot: item.snapshot, scope });
                names.push((name.into(), place(home)));
            }
            TokenKind::Type | TokenKind::Attribute => names.push((written.into(), None)),
            _ => {}
        }
        colons = match written {
            ":" | "::" => colons.map(|count| count + written.len()),
            _ => (token.kind == TokenKind::Symbol).then_some(0),
        };
    }
    names.extend(item.lowerable_ops().filter_map(Op::symbol_name).map(|name| (name.into(), place(Some(item)))));
    names
}
