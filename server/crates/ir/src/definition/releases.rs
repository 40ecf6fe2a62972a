//! How an op differs between MLIR releases. A format is the union of all releases' syntax, so one parser reads them
//! all, and this data says which release accepts which part.

use std::fmt;
use std::ops::RangeInclusive;

use super::{AttributeDef, OpDefinition};
use crate::{Attrs, Op};

/// A major version of MLIR. Trunk has the number of the next release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u8);

impl Release {
    /// The oldest release that is parsed.
    pub const OLDEST: Release = Release(19);
    /// The oldest release that is printed.
    pub const BASELINE: Release = Release(22);
    pub const LATEST: Release = Release(24);
    /// From here on, a custom form takes no property in its dictionary, and prints `prop-dict` as `<name = value>`.
    pub const STRICT_PROPERTIES: Release = Release(24);

    /// The nearest release that is printed.
    pub fn clamp_to_printable(self) -> Release {
        self.clamp(Release::BASELINE, Release::LATEST)
    }
}

impl Default for Release {
    fn default() -> Release {
        Release::BASELINE
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MLIR {}", self.0)
    }
}

/// A use of an op that only some releases accept.
pub struct ReleaseForm {
    pub releases: RangeInclusive<Release>,
    /// A noun phrase for diagnostics.
    pub summary: &'static str,
    pub matches: fn(Op<'_>) -> bool,
}

/// Whether a generic op with these attributes and this result count has the parts that an older release declared.
type IsLegacyShape = fn(&Attrs, usize) -> bool;

pub struct OpReleases {
    /// The first release that has the op.
    pub since: Release,
    pub forms: Vec<ReleaseForm>,
    /// The first release whose custom form has the format's `prop-dict`.
    pub prop_dict_since: Release,
    /// Whether [`Release::STRICT_PROPERTIES`] applies. MLIR's hand-written parsers are exempt.
    pub has_strict_properties: bool,
    pub(crate) is_legacy_shape: Option<IsLegacyShape>,
}

impl Default for OpReleases {
    fn default() -> OpReleases {
        OpReleases {
            since: Release::OLDEST,
            forms: vec![],
            prop_dict_since: Release::OLDEST,
            has_strict_properties: true,
            is_legacy_shape: None,
        }
    }
}

/// An op that MLIR renamed or removed. It needs no definition.
#[derive(Clone, Copy, Debug)]
pub struct RemovedOp {
    pub name: &'static str,
    /// The first release without it.
    pub removed_in: Release,
    pub replacement: &'static str,
    /// Whether writing `replacement` in place of the name is all that the custom form needs.
    pub is_renamed: bool,
}

impl fmt::Display for RemovedOp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_renamed { "renamed '{}' to" } else { "replaced '{}' with" };
        write!(f, "{} {} {}", self.removed_in, verb.replace("{}", self.name), self.replacement)
    }
}

/// The part of a custom form that holds an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrPosition {
    Clause,
    PropDict,
    AttrDict,
}

impl OpDefinition {
    pub fn since(mut self, release: u8) -> Self {
        self.releases.since = Release(release);
        self
    }

    fn update_attr(mut self, name: &str, update: impl FnOnce(&mut AttributeDef)) -> Self {
        update(self.attrs.iter_mut().find(|attr| attr.name == name).expect("the attribute is declared first"));
        self
    }

    /// `release` added the attribute `name`, and its clause.
    pub fn attr_since(self, name: &str, release: u8) -> Self {
        self.update_attr(name, |attr| (attr.since, attr.clause_since) = (Release(release), Release(release)))
    }

    /// The same, for an attribute that only permits optimizations.
    pub fn hint_since(self, name: &str, release: u8) -> Self {
        self.attr_since(name, release).update_attr(name, |attr| attr.is_hint = true)
    }

    /// Before `release`, the attribute `name` is in the dictionary.
    pub fn clause_since(self, name: &str, release: u8) -> Self {
        self.update_attr(name, |attr| attr.clause_since = Release(release))
    }

    pub fn prop_dict_since(mut self, release: u8) -> Self {
        self.releases.prop_dict_since = Release(release);
        self
    }

    pub fn without_strict_properties(mut self) -> Self {
        self.releases.has_strict_properties = false;
        self
    }

    /// Only `releases` accept an op that `matches`. If they end before the baseline, the op is not verified.
    pub fn form(mut self, releases: RangeInclusive<u8>, summary: &'static str, matches: fn(Op<'_>) -> bool) -> Self {
        let releases = Release(*releases.start())..=Release(*releases.end());
        self.releases.forms.push(ReleaseForm { releases, summary, matches });
        self
    }

    /// A generic op that `matches` is opaque, and not an error.
    pub fn legacy_shape(mut self, matches: IsLegacyShape) -> Self {
        self.releases.is_legacy_shape = Some(matches);
        self
    }

    /// Where the custom form of `release` has the attribute `name`.
    pub fn get_attr_position(&self, name: &str, release: Release) -> AttrPosition {
        let Some(format) = self.get_format() else { return AttrPosition::AttrDict };
        let attr = self.attr_named(name);
        let is_elided = format.elided_attributes.iter().any(|elided| elided == name);
        if is_elided && attr.is_none_or(|attr| attr.clause_since <= release) {
            return AttrPosition::Clause;
        }
        let is_property = attr.map_or(name == super::SEGMENT_SIZES, |attr| attr.since <= release);
        let has_prop_dict = format.has_prop_dict && self.releases.prop_dict_since <= release;
        if is_property && has_prop_dict { AttrPosition::PropDict } else { AttrPosition::AttrDict }
    }
}

impl<'a> Op<'a> {
    /// The forms that this op has, of those that only some releases accept.
    pub fn list_release_forms(self) -> impl Iterator<Item = &'a ReleaseForm> {
        self.definition().into_iter().flat_map(|it| &it.releases.forms).filter(move |form| (form.matches)(self))
    }

    /// The entry for this op, if some release renamed or removed it.
    pub fn find_removal(self) -> Option<&'static RemovedOp> {
        self.body.registry().find_removed_op(self.name())
    }

    pub fn find_rejected_form(self, release: Release) -> Option<&'a ReleaseForm> {
        self.list_release_forms().find(|form| !form.releases.contains(&release))
    }

    /// Whether only releases before the baseline accept this op, so that its definition's rules do not apply.
    pub fn is_legacy_form(self) -> bool {
        let is_match = |form: &ReleaseForm| *form.releases.end() < Release::BASELINE && (form.matches)(self);
        self.definition().is_some_and(|definition| definition.releases.forms.iter().any(is_match))
    }
}
