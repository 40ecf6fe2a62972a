//! Which releases have an op, whatever its spelling.

use std::ops::RangeInclusive;

use mlir_lens_ir::{Op, Release};

/// A part of an op that only some releases accept.
pub struct ReleaseRequirement {
    pub releases: RangeInclusive<Release>,
    /// A noun phrase for diagnostics.
    pub summary: String,
}

/// The requirements of `op` itself that exclude a release from the baseline on.
pub fn list_release_requirements(op: Op<'_>) -> Vec<ReleaseRequirement> {
    let Some(definition) = op.definition() else { return vec![] };
    let mut requirements = vec![];
    let mut require_since = |release: Release, summary: &dyn Fn() -> String| {
        if release > Release::BASELINE {
            requirements.push(ReleaseRequirement { releases: release..=Release::LATEST, summary: summary() });
        }
    };
    require_since(definition.releases.since, &|| format!("'{}'", op.name()));
    for attr in definition.attrs.iter().filter(|attr| attr.since > Release::BASELINE && !attr.is_hint) {
        if op.has(&attr.name) {
            require_since(attr.since, &|| format!("'{}' on '{}'", attr.name, op.name()));
        }
    }
    let forms = op.list_release_forms();
    requirements
        .extend(forms.map(|it| ReleaseRequirement { releases: it.releases.clone(), summary: it.summary.into() }));
    requirements
}
