//! What the target offers, and what the code needs of that.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use mlir_lens_dialects::spirv::{RESOURCE_LIMITS, TARGET_ENV, VCE};
use mlir_lens_ir::parametric::{Parameter, ParametricValue};
use mlir_lens_ir::{Attr, Name, Op, comma_separated};
use mlir_lens_lower::ModuleContext;
use rspirv::dr::Operand;
use rspirv::spirv::Capability;

/// The least workgroup memory that Vulkan promises.
const DEFAULT_WORKGROUP_BYTES: i64 = 16384;
const MAX_INVOCATIONS: &str = "max_compute_workgroup_invocations";
const MAX_WORKGROUP_SIZE: &str = "max_compute_workgroup_size";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Capability(Capability),
    /// With the minor version that has it without an extension, if there is one.
    Extension(&'static str, Option<u8>),
    /// A minor version.
    Version(u8),
}

impl Feature {
    pub(crate) const STORAGE_BUFFERS: Feature = Feature::Extension("SPV_KHR_storage_buffer_storage_class", Some(3));
    pub(crate) const FLOAT_CONTROLS: Feature = Feature::Extension("SPV_KHR_float_controls", Some(4));

    /// How `#spirv.vce` spells it.
    pub fn get_name(self) -> Name {
        match self {
            Feature::Capability(capability) => format!("{capability:?}").into(),
            Feature::Extension(name, _) => name.into(),
            Feature::Version(minor) => format!("v1.{minor}").into(),
        }
    }
}

impl Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Feature::Capability(capability) => write!(f, "the capability {capability:?}"),
            Feature::Extension(name, _) => write!(f, "the extension {name}"),
            Feature::Version(minor) => write!(f, "version 1.{minor}"),
        }
    }
}

/// A `#spirv.target_env`.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetEnv {
    minor_version: u8,
    /// With those that they imply.
    capabilities: BTreeSet<Capability>,
    extensions: BTreeSet<String>,
    pub workgroup_bytes: i64,
    /// The limits on a workgroup's size that the source states: in all, and for each dimension.
    max_invocations: Option<i64>,
    max_workgroup_size: Vec<i64>,
    /// Whether the source names no target, so that this is Vulkan 1.1.
    pub is_assumed: bool,
}

/// The integer, or the integers of the array, that is the parameter `name` of `value`.
pub(crate) fn get_integers(value: Option<&ParametricValue>, name: &str) -> Vec<i64> {
    let attr = value.and_then(|value| value.get_parameter(name).as_attribute());
    let items = attr.map_or(&[][..], |attr| attr.as_array().unwrap_or(std::slice::from_ref(attr)));
    items.iter().filter_map(Attr::as_int).collect()
}

fn with_implied(capabilities: impl IntoIterator<Item = Capability>) -> BTreeSet<Capability> {
    let (mut all, mut pending) = (BTreeSet::new(), Vec::from_iter(capabilities));
    while let Some(capability) = pending.pop() {
        if all.insert(capability) {
            pending.extend(Operand::Capability(capability).required_capabilities());
        }
    }
    all
}

impl TargetEnv {
    /// The attribute that names the target of the outermost `op`.
    pub fn stated_for(op: Op<'_>, module_context: &dyn ModuleContext) -> Option<Attr> {
        let is_env = |attr: &&Attr| attr.as_instance_of(&TARGET_ENV).is_some();
        let listed = || module_context.module_attr("targets")?.as_array()?.iter().find(is_env).cloned();
        op.get("spirv.target_env").cloned().or_else(listed).or_else(|| module_context.module_attr("spirv.target_env"))
    }

    /// Nothing if the attribute cannot be read.
    pub fn of(op: Op<'_>, module_context: &dyn ModuleContext) -> Option<TargetEnv> {
        let Some(attr) = TargetEnv::stated_for(op, module_context) else { return Some(TargetEnv::vulkan()) };
        let target = attr.as_instance_of(&TARGET_ENV)?;
        let triple = target.get_parameter("triple").as_attribute()?.as_instance_of(&VCE)?;
        let limits = target.get_parameter("limits").as_attribute().and_then(|it| it.as_instance_of(&RESOURCE_LIMITS));
        let get_keywords = |name| triple.get_parameter(name).get_items().iter().filter_map(Parameter::as_keyword);
        Some(TargetEnv {
            minor_version: triple.get_parameter("version").as_keyword()?.strip_prefix("v1.")?.parse().ok()?,
            capabilities: with_implied(get_keywords("capabilities").filter_map(|name| name.parse().ok())),
            extensions: get_keywords("extensions").map(String::from).collect(),
            workgroup_bytes: get_integers(limits, "max_compute_shared_memory_size")
                .pop()
                .unwrap_or(DEFAULT_WORKGROUP_BYTES),
            max_invocations: get_integers(limits, MAX_INVOCATIONS).pop(),
            max_workgroup_size: get_integers(limits, MAX_WORKGROUP_SIZE),
            is_assumed: false,
        })
    }

    /// Vulkan 1.1 with the options that cannot be emulated. Only those that the code uses are declared.
    fn vulkan() -> TargetEnv {
        use Capability::*;
        let options = [Int64, Int64Atomics, Float16, Float64, StorageBuffer16BitAccess, GroupNonUniform];
        TargetEnv {
            minor_version: 3,
            capabilities: with_implied([Shader].into_iter().chain(options)),
            extensions: BTreeSet::new(),
            workgroup_bytes: DEFAULT_WORKGROUP_BYTES,
            max_invocations: None,
            max_workgroup_size: vec![],
            is_assumed: true,
        }
    }

    /// How a workgroup of `size` exceeds a stated limit, and the name of that limit.
    pub(crate) fn find_exceeded_limit(&self, size: [i64; 3]) -> Option<(String, &'static str)> {
        let count: i128 = size.into_iter().map(i128::from).product();
        if let Some(limit) = self.max_invocations.filter(|&limit| count > limit.into()) {
            let cause = format!("its workgroup has {count} invocations, and the target's limit is {limit}");
            return Some((cause, MAX_INVOCATIONS));
        }
        let mut dimensions = size.iter().zip(&self.max_workgroup_size).zip(["x", "y", "z"]);
        let ((size, limit), name) = dimensions.find(|((size, limit), _)| size > limit)?;
        Some((
            format!("its workgroup has size {size} in {name}, and the target's limit is {limit}"),
            MAX_WORKGROUP_SIZE,
        ))
    }

    /// Whether the target is OpenCL's kind and not Vulkan's.
    pub fn is_kernel(&self) -> bool {
        self.has(Capability::Kernel)
    }

    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// `feature` as the target offers it, which for an extension may be as a version.
    pub(crate) fn offer(&self, feature: Feature) -> Option<Feature> {
        match feature {
            Feature::Capability(capability) => self.has(capability).then_some(feature),
            Feature::Extension(name, _) if self.extensions.contains(name) => Some(feature),
            Feature::Extension(_, since) => self.offer(Feature::Version(since?)),
            Feature::Version(minor) => (minor <= self.minor_version).then_some(feature),
        }
    }
}

/// The features that some code uses.
#[derive(Clone, Debug, Default)]
pub(crate) struct Needs(pub BTreeSet<Feature>);

impl Needs {
    pub fn minor_version(&self) -> u8 {
        self.0
            .iter()
            .filter_map(|it| if let Feature::Version(minor) = it { Some(*minor) } else { None })
            .max()
            .unwrap_or(0)
    }

    pub fn capabilities(&self) -> impl Iterator<Item = Capability> + Clone {
        self.0.iter().filter_map(|it| if let Feature::Capability(capability) = it { Some(*capability) } else { None })
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static str> + Clone {
        let version = self.minor_version();
        self.0.iter().filter_map(move |feature| match *feature {
            Feature::Extension(name, since) if since.is_none_or(|since| since > version) => Some(name),
            _ => None,
        })
    }
}

/// As `#spirv.vce` has them.
impl Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let capabilities = comma_separated(self.capabilities().map(|it| format!("{it:?}")));
        write!(f, "v1.{}, [{capabilities}], [{}]", self.minor_version(), comma_separated(self.extensions()))
    }
}
