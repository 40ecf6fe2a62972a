//! Names for the structs of many results. Each `insertvalue` and `extractvalue` spells its struct's type, so without a
//! name the output would be quadratic in the number of results.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use mlir_lens_ir::Type;

pub(crate) const MAX_UNNAMED_RESULTS: usize = 16;
const PREFIX: &str = "results_struct_";

/// The struct that each name stands for. A name has no sigil.
pub(crate) type ResultStructs = BTreeMap<String, Type>;

/// Adds `definition` to `structs`, and returns its alias. Functions are lowered one by one, so the name is a hash.
pub(crate) fn define_result_struct(structs: &mut ResultStructs, definition: Type) -> Type {
    let mut hasher = DefaultHasher::new();
    definition.to_string().hash(&mut hasher);
    let name = format!("{PREFIX}{:016x}", hasher.finish());
    let alias = Type::Opaque(Arc::new(format!("!{name}").into()));
    structs.insert(name, definition);
    alias
}

/// The name of `ty`, if it is an alias from [`define_result_struct`].
pub(crate) fn get_result_struct_name(ty: &Type) -> Option<&str> {
    let Type::Opaque(text) = ty else { return None };
    text.strip_prefix('!').filter(|name| name.starts_with(PREFIX))
}
