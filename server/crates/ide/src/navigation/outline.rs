//! The symbols and aliases that a document defines, under the passes of an IR dump.

use std::ops::Range;

use mlir_lens_ide_db::{Chunk, Site, Snapshot, defines_symbol, index_in_parallel, op_range, symbol_owner};
use mlir_lens_ir::Trait;
use mlir_lens_ir::attr::symbol;
use mlir_lens_syntax::index::{MentionKind, Role};
use mlir_lens_syntax::{SegmentKind, dump_title};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Pass,
    Module,
    Function,
    Variable,
    Type,
    Attribute,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// With its sigil.
    pub name: String,
    /// The op that defines it.
    pub op: Option<String>,
    pub kind: SymbolKind,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
}

/// In the order of the text, each with the position in the list of the one around it.
pub fn document_symbols(snapshot: &Snapshot) -> Vec<(Symbol, Option<usize>)> {
    index_in_parallel(snapshot, |segment| _ = segment.symbol_index());
    let (mut outline, mut around) = (Vec::<(Symbol, _)>::new(), Vec::<usize>::new());
    for symbol in with_passes(snapshot) {
        while around.pop_if(|outer| outline[*outer].0.range.end < symbol.range.end).is_some() {}
        outline.push((symbol, around.last().copied()));
        around.push(outline.len() - 1);
    }
    outline
}

fn with_passes(snapshot: &Snapshot) -> Vec<Symbol> {
    let (mut all, mut last_pass, mut dumped) = (Vec::<Symbol>::new(), None::<usize>, FxHashSet::default());
    for chunk in &snapshot.layout().chunks {
        let symbols: Vec<_> = chunk.segments.clone().flat_map(|segment| in_segment(snapshot, segment)).collect();
        let subject = symbols.iter().find(|symbol| symbol.op.is_some()).map(|symbol| symbol.name.clone());
        let is_new_subject = subject.as_ref().is_some_and(|name| !dumped.contains(name));
        match (pass(snapshot, chunk), last_pass) {
            // A pass on functions is dumped once for each.
            (Some(pass), Some(last)) if all[last].name == pass.name && is_new_subject => {
                all[last].range.end = pass.range.end
            }
            (pass, _) => {
                dumped.clear();
                last_pass = pass.is_some().then_some(all.len());
                all.extend(pass);
            }
        }
        dumped.extend(subject);
        all.extend(symbols);
    }
    all
}

/// The pass whose banner is above `chunk`, up to the chunk's last character.
pub(super) fn pass(snapshot: &Snapshot, chunk: &Chunk) -> Option<Symbol> {
    let banner = chunk.segments.start.checked_sub(1)?;
    let (title, name_range) = (dump_title(snapshot.segment(banner).text())?, snapshot.segments().range(banner));
    let end = (banner..chunk.segments.end).rev().find_map(|segment| {
        let length = snapshot.segment(segment).text().trim_end().len();
        (length > 0).then(|| snapshot.segments().range(segment).start + length)
    });
    let range = name_range.start..end?.max(name_range.end);
    Some(Symbol { name: title.into(), op: None, kind: SymbolKind::Pass, range, name_range })
}

fn in_segment(snapshot: &Snapshot, segment: usize) -> Vec<Symbol> {
    let own = snapshot.segment(segment);
    if !matches!(own.kind(), SegmentKind::Ops | SegmentKind::Open | SegmentKind::Alias) {
        return vec![];
    }
    let first = Site::in_symbol_index(snapshot, segment);
    let mentions = first.index.symbol_ops.iter().filter_map(|&op| first.index.ops[op as usize].symbol);
    let sites = mentions.map(|mention| Site { mention: mention as usize, ..first });
    let mut symbols: Vec<_> = sites.filter(|&site| defines_symbol(site)).filter_map(Symbol::of_op).collect();
    if own.may_define_aliases() {
        symbols.extend(Site::all_in(snapshot, segment).filter_map(Symbol::of_alias));
        symbols.sort_by_key(|symbol| symbol.range.start);
    }
    symbols
}

impl Symbol {
    pub(super) fn of_op(site: Site<'_>) -> Option<Symbol> {
        let id = symbol_owner(site)?;
        let (op, name_range) = (&site.index.ops[id as usize], site.range());
        let (name, range) = (op.name(site.text()), op_range(site.snapshot, site.segment, op));
        let kind = match site.snapshot.registry().op(name) {
            Some(definition) if definition.has(Trait::Function) => SymbolKind::Function,
            _ if name.ends_with("module") || name.ends_with("executable") || name.ends_with("circuit") => {
                SymbolKind::Module
            }
            _ if name.contains("func") || op.has_region && !name.to_lowercase().contains("global") => {
                SymbolKind::Function
            }
            _ => SymbolKind::Variable,
        };
        let range = range.start..range.end.max(name_range.end);
        Some(Symbol { name: symbol(site.name()).to_string(), op: Some(name.into()), kind, range, name_range })
    }

    fn of_alias(site: Site<'_>) -> Option<Symbol> {
        let (kind, sigil) = match (site.mention().role, site.mention().kind) {
            (Role::Definition, MentionKind::TypeAlias) => (SymbolKind::Type, '!'),
            (Role::Definition, MentionKind::AttributeAlias) => (SymbolKind::Attribute, '#'),
            _ => return None,
        };
        // There is a location for each op, and they would bury the rest.
        let value = site.text()[site.mention().range.end as usize..].trim_start().strip_prefix('=')?;
        let name = format!("{sigil}{}", site.name());
        (!value.trim_start().starts_with("loc(")).then(|| Symbol {
            name,
            op: None,
            kind,
            range: site.range(),
            name_range: site.range(),
        })
    }
}
