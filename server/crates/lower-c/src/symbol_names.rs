//! The C names of functions and globals.

use mlir_lens_export_c::identifiers::{objection, sanitize};
use mlir_lens_export_c::{UserText, is_external, is_library_name};
use mlir_lens_ir::{Attr, Lookup, Op, Symbol, Type};
use mlir_lens_lower::Namer;
use rustc_hash::{FxHashMap, FxHashSet};

/// `mlir-translate` calls its locals `v1` and `i2`, whatever else has that name.
pub fn looks_generated(name: &str) -> bool {
    name.strip_prefix(['v', 'i']).is_some_and(|number| number.parse::<u32>().is_ok())
}

fn is_entry_point(symbol: &Symbol) -> bool {
    let fits = |inputs: &[Type]| inputs.is_empty() || matches!(inputs, [Type::Int(32, _), Type::Ptr(_)]);
    let is_static = symbol.attrs.text("sym_visibility") == "private" || !symbol.attrs.array("specifiers").is_empty();
    let signature = symbol.attrs.ty("function_type").as_function();
    !is_static && signature.is_some_and(|it| it.results == [Type::I32] && fits(&it.inputs))
}

/// Whether the lowered `definition` is what a `declaration` of its name in another module links to.
fn defines(definition: &Symbol, declaration: &Symbol) -> bool {
    let (own, declared) = (&definition.attrs, &declaration.attrs);
    let is_local = own.has("static_specifier") || own.array("specifiers").contains(&Attr::string("static"));
    !is_local && ["function_type", "type", "const_specifier"].iter().all(|key| own.get(key) == declared.get(key))
}

/// The name that C can give to `symbol`, unless another one has taken it.
pub(crate) fn preferred(name: &str, symbol: &Symbol) -> String {
    if is_external(symbol) {
        // A use of one that cannot keep its name is rejected, so only an idle declaration gets another.
        return if objection(name).is_none() { name.into() } else { sanitize(name) };
    }
    let identifier = sanitize(name);
    let clashes = is_library_name(&identifier)
        || looks_generated(&identifier)
        || (identifier == "main" && !is_entry_point(symbol));
    if clashes { identifier + "_" } else { identifier }
}

/// The name that the function or global `op` must take when it is lowered where it stands, if not its own.
pub fn name_in_place(op: Op<'_>, is_taken: impl Fn(&str) -> bool) -> Option<String> {
    let (name, Lookup::Found(symbol)) = (op.symbol_name()?, op.as_symbol()) else { return None };
    let wish = Some(preferred(name, &symbol)).filter(|wish| wish != name && name != "main")?;
    std::iter::once(wish.clone()).chain((1..).map(|suffix| format!("{wish}_{suffix}"))).find(|name| !is_taken(name))
}

/// Gives every symbol of a program its own name. C has one scope for all the modules.
#[derive(Default)]
pub(crate) struct SymbolNames<'a> {
    names: FxHashMap<(usize, &'a str), String>,
    namer: Namer,
}

impl<'a> SymbolNames<'a> {
    /// Names the lowered ops, each given with its scope. `reserved` is what the prelude defines.
    pub fn new(
        symbols: &[(usize, &'a str, Op<'_>)],
        reserved: impl Iterator<Item = String>,
        user_text: &UserText,
    ) -> SymbolNames<'a> {
        let mut table = SymbolNames::default();
        reserved.for_each(|name| _ = table.namer.reserve(name.into()));
        let wish = |&(scope, name, op): &(usize, &'a str, Op<'_>)| {
            let Lookup::Found(symbol) = op.as_symbol() else { return None };
            // Opaque text would go on naming the library's symbol.
            let is_pinned = is_library_name(name) && objection(name).is_none() && user_text.words.contains(name);
            Some((scope, name, if is_pinned { name.into() } else { preferred(name, &symbol) }, symbol))
        };
        let mut wishes: Vec<_> = symbols.iter().filter_map(wish).collect();
        // Those that need no change choose first, and externals before them.
        wishes.sort_by_key(|(_, name, wish, symbol)| (name != wish, !is_external(symbol)));
        let (mut declared, mut defined) = (FxHashMap::default(), FxHashSet::default());
        for (scope, name, wish, symbol) in wishes {
            let name_in_c = if is_external(&symbol) {
                declared.entry(name).or_insert_with(|| (table.claim(wish), symbol)).0.clone()
            } else if let Some((shared, declaration)) = declared.get(name)
                && *shared == wish
                && defines(&symbol, declaration)
                && defined.insert(name)
            {
                wish
            } else {
                table.claim(wish)
            };
            table.names.insert((scope, name), name_in_c);
        }
        table
    }

    fn claim(&mut self, name: String) -> String {
        self.namer.claim(name.into(), '_').into()
    }

    pub fn get(&self, scope: usize, name: &'a str) -> Option<&str> {
        self.names.get(&(scope, name)).map(String::as_str)
    }
}
