//! The syntax in an op that only some releases accept.

use std::ops::{Range, RangeInclusive};

use mlir_lens_dialects_tensor::Linalg;
use mlir_lens_dialects_tensor::linalg::{SHORT_KIND_RELEASE, format_kind_clause};
use mlir_lens_ir::definition::{AttrPosition, RemovedOp};
use mlir_lens_ir::{Op, OpId, Release, Span};
use mlir_lens_lower::list_release_requirements;
use mlir_lens_syntax::{TokenKind, tokens};

use super::spellings::{AttrSpelling, list_attr_spellings};

/// The two spellings of `#gpu.dim`, up to the keyword. The second replaces the first in MLIR 24.
pub const GPU_DIMENSION_PREFIXES: [&str; 2] = ["#gpu<dim ", "#gpu.dim<"];

#[derive(Clone, Debug)]
pub struct ReleaseConflict {
    pub op: OpId,
    pub span: Span,
    /// The releases that accept the syntax.
    pub releases: RangeInclusive<Release>,
    pub kind: ConflictKind,
}

#[derive(Clone, Debug)]
pub enum ConflictKind {
    /// The attribute with this name is in a part of the custom form where other releases do not have it.
    AttrPosition(String),
    GpuDimension,
    /// The clause of `linalg.elementwise` that names its function.
    ElementwiseKind,
    RemovedOp(&'static RemovedOp),
    /// An op, an attribute or a form that other releases lack, as a noun phrase.
    Missing(String),
}

impl ReleaseConflict {
    /// The message for `release`, which rejects the syntax of `op`.
    pub fn format_message(&self, op: Op<'_>, release: Release) -> String {
        match &self.kind {
            ConflictKind::AttrPosition(name) => {
                let expected = match op.definition().map(|it| it.get_attr_position(name, release)) {
                    Some(AttrPosition::Clause) => "as a clause of the op",
                    Some(AttrPosition::PropDict) if release >= Release::STRICT_PROPERTIES => "as a property, in '<…>'",
                    Some(AttrPosition::PropDict) => "as a property, in '<{…}>'",
                    _ => "in the attribute dictionary",
                };
                format!("{release} expects '{name}' of '{}' {expected}", op.name())
            }
            ConflictKind::GpuDimension => {
                let prefix = GPU_DIMENSION_PREFIXES[usize::from(release >= Release::STRICT_PROPERTIES)];
                format!("{release} expects this attribute as '{prefix}…>'")
            }
            ConflictKind::ElementwiseKind => {
                format!("{release} expects this clause as '{}'", format_kind_clause(op.keyword("kind"), release))
            }
            ConflictKind::RemovedOp(removed) => removed.to_string(),
            ConflictKind::Missing(summary) => format!("{release} does not accept {summary}"),
        }
    }
}

fn get_releases_before(release: Release) -> RangeInclusive<Release> {
    Release(0)..=Release(release.0 - 1)
}

/// Adds the conflicts of `op` itself to `conflicts`. This runs for every op, so common ones take the early exits.
pub(super) fn collect_conflicts(op: Op<'_>, conflicts: &mut Vec<ReleaseConflict>) {
    let mut add = |span, releases, kind| conflicts.push(ReleaseConflict { op: op.id, span, releases, kind });
    if let Some(removed) = op.find_removal() {
        add(op.name_span(), get_releases_before(removed.removed_in), ConflictKind::RemovedOp(removed));
    }
    for requirement in list_release_requirements(op) {
        add(op.name_span(), requirement.releases, ConflictKind::Missing(requirement.summary));
    }
    if op.is_empty() || op.span().is_empty() {
        return;
    }
    if !op.is_generic() {
        if let Some((span, releases)) = find_kind_clause(op) {
            add(span, releases, ConflictKind::ElementwiseKind);
        }
        for spelling in list_attr_spellings(op) {
            let kind = || ConflictKind::AttrPosition(spelling.name.into());
            get_accepting_releases(op, &spelling).into_iter().for_each(|releases| add(spelling.span, releases, kind()));
        }
    } else if op.name().starts_with("gpu.") {
        let [old, new] = GPU_DIMENSION_PREFIXES;
        for (token, _) in op.find_tokens(TokenKind::Attribute) {
            let (start, rest) = (token.start as usize, &op.body.text()[token.start as usize..]);
            let releases = match () {
                () if rest.starts_with(old) => get_releases_before(Release::STRICT_PROPERTIES),
                () if rest.starts_with(new) => Release::STRICT_PROPERTIES..=Release::LATEST,
                () => continue,
            };
            add(Span::new(start, start + old.len()), releases, ConflictKind::GpuDimension);
        }
    }
}

/// The span of the clause that follows the name of a `linalg.elementwise`, and the releases that accept its syntax.
fn find_kind_clause(op: Op<'_>) -> Option<(Span, RangeInclusive<Release>)> {
    if !op.is(Linalg::Elementwise) {
        return None;
    }
    let text = op.body.text();
    let is_in_clause = |range: Range<usize>| !matches!(&text[range], "indexing_maps" | "ins" | "outs" | "{");
    let mut clause = tokens(text, op.name_span().end as usize)
        .filter(|token| token.kind != TokenKind::Comment)
        .take_while(|token| is_in_clause(token.range()));
    let (first, last) = (clause.next()?, clause.last()?);
    let releases = match &text[first.range()] {
        "kind" => get_releases_before(SHORT_KIND_RELEASE),
        _ => SHORT_KIND_RELEASE..=Release::LATEST,
    };
    Some((Span { start: first.start, end: last.end }, releases))
}

/// `None` if every release from the baseline on accepts `spelling`.
fn get_accepting_releases(op: Op<'_>, spelling: &AttrSpelling<'_>) -> Option<RangeInclusive<Release>> {
    let definition = op.definition()?;
    let attr = definition.attr_named(spelling.name)?;
    let since = match spelling.position {
        // A release that lacks the attribute altogether has a conflict for that.
        _ if attr.since > Release::BASELINE && !attr.is_hint && spelling.position != AttrPosition::AttrDict => {
            return None;
        }
        AttrPosition::Clause => attr.clause_since,
        AttrPosition::PropDict if spelling.has_braces => definition.releases.prop_dict_since,
        AttrPosition::PropDict => Release::STRICT_PROPERTIES,
        AttrPosition::AttrDict => {
            let has_moved = definition.get_attr_position(spelling.name, Release::LATEST) != AttrPosition::AttrDict;
            let is_rejected = has_moved && definition.releases.has_strict_properties;
            return is_rejected.then(|| get_releases_before(Release::STRICT_PROPERTIES));
        }
    };
    (since > Release::BASELINE).then_some(since..=Release::LATEST)
}
