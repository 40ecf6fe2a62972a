//! From a name to its definition and its uses, in any dialect and in broken text.

mod calls;
mod folding;
mod links;
mod outline;
mod rename;
mod selection;

use std::ops::Range;

pub use calls::{Calls, callable, incoming_calls, outgoing_calls};
pub use folding::{FoldKind, folds};
pub use links::{SourceLink, source_links};
pub use outline::{Symbol, SymbolKind, document_symbols};
pub use rename::{prepare_rename, rename};
pub use selection::selection_ranges;

use mlir_lens_ide_db::{NameLookup, Site, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub range: Range<usize>,
    pub is_definition: bool,
}

/// Where the name at `offset` is defined.
pub fn definition(snapshot: &Snapshot, offset: usize) -> Option<Range<usize>> {
    Some(NameLookup::for_definition(snapshot, offset)?.find_site()?.definition()?.range())
}

/// Every mention of what is named at `offset`, in the order of the text. All results of a `%r:2` count as one name.
pub fn references(snapshot: &Snapshot, offset: usize) -> Vec<Reference> {
    let Some(lookup) = NameLookup::for_occurrences(snapshot, offset, None) else { return vec![] };
    let Some(definition) = lookup.find_site().and_then(Site::definition) else { return vec![] };
    let mentions = definition.mentions().into_iter();
    mentions.map(|site| Reference { range: site.whole_range(), is_definition: site == definition }).collect()
}
