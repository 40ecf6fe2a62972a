//! Settings, strongest first: flags or editor settings, the nearest `mlir-lens.toml`, defaults.

mod cache;
mod file;
#[cfg(test)]
mod schema_tests;
mod suggestion;
mod tool_layers;
mod tools;

use std::collections::BTreeMap;
use std::fmt;

use clap::ValueEnum;
use clap::builder::TypedValueParser;
use mlir_lens_ide_diagnostics::{COptions, CStyle, LlvmOptions, Settings, Target, TypeTable, check_data_layout};
use mlir_lens_ir::Release;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserializer, IntoDeserializer, SeqAccess, Visitor};
use serde_json::Value;

pub use cache::ToolCache;
pub use file::{FILE_NAME, SettingsFiles, find_settings_directory};
pub use tool_layers::{EngineName, ToolchainLayer};
use tool_layers::{Named, TablegenLayer, Words};
pub use tools::{HEAD_SIZE, Query, ResolvedTools, ToolHost, head_run_lines};

const EDITOR_KEYS: [&str; 8] =
    ["target", "mlirVersion", "c", "llvm", "toolchain", "pipelines", "tablegen", "untrustedWorkspace"];

/// The JSON schema of `mlir-lens.toml`.
pub const SCHEMA: &str = include_str!("../../mlir-lens.schema.json");

/// Where editors keep our settings.
pub const EDITOR_SECTION: &str = "mlir-lens";

/// What one source of settings says. Whatever it leaves out falls to a weaker source.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings")]
pub struct Layer {
    pub target: Option<Targets>,
    #[serde(rename = "mlir-version", alias = "mlirVersion")]
    pub mlir_version: Option<MlirVersion>,
    pub c: CLayer,
    pub llvm: LlvmLayer,
    pub toolchain: ToolchainLayer,
    pub pipelines: BTreeMap<String, Named<Words>>,
    pub tablegen: TablegenLayer,
    /// The editor does not trust the workspace, so the user is not asked to.
    #[serde(rename = "untrusted-workspace", alias = "untrustedWorkspace")]
    pub untrusted_workspace: Option<bool>,
    /// Only in `mlir-lens.toml`: stronger settings, each for its own `paths`.
    #[serde(rename = "override")]
    pub overrides: Vec<Layer>,
    pub paths: Vec<file::Pattern>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of C settings")]
pub struct CLayer {
    pub style: Option<StyleName>,
    #[serde(alias = "foldExpressions")]
    pub fold_expressions: Option<bool>,
    pub cpp: Option<bool>,
    pub types: Option<CTypes>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct CTypes(TypeTable);

impl TryFrom<BTreeMap<String, String>> for CTypes {
    type Error = String;

    fn try_from(entries: BTreeMap<String, String>) -> Result<Self, String> {
        TypeTable::new(entries.iter().map(|(ty, spelling)| (ty.as_str(), spelling.as_str()))).map(Self)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table of LLVM settings")]
pub struct LlvmLayer {
    #[serde(alias = "alignedAlloc")]
    pub aligned_alloc: Option<bool>,
    #[serde(alias = "indexBitwidth")]
    pub index_bitwidth: Option<IndexBitwidth>,
    #[serde(alias = "genericFunctions")]
    pub generic_functions: Option<bool>,
    #[serde(alias = "barePtr")]
    pub bare_ptr: Option<bool>,
    #[serde(alias = "dataLayout")]
    pub data_layout: Option<DataLayout>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u32")]
pub struct MlirVersion(Release);

impl TryFrom<u32> for MlirVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let release = u8::try_from(version).ok().map(Release).filter(|it| it.clamp_to_printable() == *it);
        let (first, last) = (Release::BASELINE.0, Release::LATEST.0);
        release.map(Self).ok_or_else(|| format!("the MLIR version must be from {first} to {last}, but is {version}"))
    }
}

/// The flag that several commands share.
#[derive(clap::Args)]
pub struct MlirVersionFlag {
    /// The MLIR release whose syntax is expected and written: 22, 23 or 24 (trunk) [default: the toolchain's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).try_map(MlirVersion::try_from))]
    pub mlir_version: Option<MlirVersion>,
}

/// 0 leaves it to the data layout, as in MLIR.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u32")]
pub struct IndexBitwidth(u32);

impl TryFrom<u32> for IndexBitwidth {
    type Error = &'static str;

    fn try_from(bits: u32) -> Result<Self, Self::Error> {
        matches!(bits, 0 | 8..=128).then_some(Self(bits)).ok_or("an index has from 8 to 128 bits")
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct DataLayout(String);

impl TryFrom<String> for DataLayout {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        check_data_layout(&text).map(|()| Self(text))
    }
}

/// Written as one name or as a list.
#[derive(Clone, Debug)]
pub struct Targets(pub Vec<TargetName>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum TargetName {
    C,
    Llvm,
    Spirv,
}

#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum StyleName {
    /// Like C that a person wrote
    Readable,
    /// As mlir-translate prints it
    Upstream,
}

impl Layer {
    /// Whether an editor's `settings` have our section, or one of its keys at their top level.
    pub fn is_mentioned_in(settings: &Value) -> bool {
        EDITOR_KEYS.iter().chain([&EDITOR_SECTION]).any(|key| settings.get(key).is_some())
    }

    /// An editor's settings, with or without our section around them.
    pub fn from_editor(mut settings: Value) -> Result<Self, String> {
        if let Some(section) = settings.get_mut(EDITOR_SECTION) {
            settings = section.take();
        }
        if let Some(settings) = settings.as_object_mut() {
            // The editor keeps its own settings, and other servers', beside ours.
            settings.retain(|key, value| EDITOR_KEYS.contains(&key.as_str()) && !value.is_null());
        }
        let layer = Option::<Self>::deserialize(settings)
            .map_err(|error| format!("editor settings: {}", suggestion::add_suggestion(&error.to_string())))?;
        Ok(layer.unwrap_or_default())
    }

    /// This layer, with its gaps filled from `weaker`.
    pub fn over(&self, weaker: Self) -> Self {
        let c = CLayer {
            style: self.c.style.or(weaker.c.style),
            fold_expressions: self.c.fold_expressions.or(weaker.c.fold_expressions),
            cpp: self.c.cpp.or(weaker.c.cpp),
            types: Some(CTypes(self.c.types.clone().unwrap_or_default().0.over(&weaker.c.types.unwrap_or_default().0))),
        };
        let llvm = LlvmLayer {
            aligned_alloc: self.llvm.aligned_alloc.or(weaker.llvm.aligned_alloc),
            index_bitwidth: self.llvm.index_bitwidth.or(weaker.llvm.index_bitwidth),
            generic_functions: self.llvm.generic_functions.or(weaker.llvm.generic_functions),
            bare_ptr: self.llvm.bare_ptr.or(weaker.llvm.bare_ptr),
            data_layout: self.llvm.data_layout.clone().or(weaker.llvm.data_layout),
        };
        Self {
            target: self.target.clone().or(weaker.target),
            mlir_version: self.mlir_version.or(weaker.mlir_version),
            c,
            llvm,
            toolchain: self.toolchain.clone().over(weaker.toolchain),
            pipelines: weaker.pipelines.into_iter().chain(self.pipelines.clone()).collect(),
            tablegen: self.tablegen.clone().over(weaker.tablegen),
            // No later setting lifts it, since that may come from the workspace.
            untrusted_workspace: self.untrusted_workspace.max(weaker.untrusted_workspace),
            ..Self::default()
        }
    }

    /// This layer, with its gaps filled by the defaults.
    pub fn into_settings(self, found: &ResolvedTools) -> Settings {
        let mut names = self.target.map_or_else(Vec::new, |targets| targets.0);
        names.sort();
        names.dedup();
        let targets = names.into_iter().map(|name| match name {
            TargetName::C => Target::C,
            TargetName::Llvm => Target::Llvm,
            TargetName::Spirv => Target::Spirv,
        });
        let style = self.c.style.map(|name| match name {
            StyleName::Readable => CStyle::Readable,
            StyleName::Upstream => CStyle::Upstream,
        });
        let index_bitwidth = self.llvm.index_bitwidth.map(|bits| bits.0).filter(|&bits| bits != 0);
        let c = COptions {
            index_bitwidth,
            style: style.unwrap_or_default(),
            fold_expressions: self.c.fold_expressions.unwrap_or_default(),
            cpp: self.c.cpp.unwrap_or_default(),
            types: self.c.types.unwrap_or_default().0,
        };
        let llvm = LlvmOptions {
            aligned_alloc: self.llvm.aligned_alloc.unwrap_or_default(),
            index_bitwidth,
            generic_functions: self.llvm.generic_functions.unwrap_or_default(),
            bare_ptr: self.llvm.bare_ptr.unwrap_or_default(),
            data_layout: self.llvm.data_layout.map(|layout| layout.0).filter(|layout| !layout.is_empty()),
        };
        Settings {
            targets: targets.collect(),
            c,
            llvm,
            tools: found.tools.clone(),
            release: self.mlir_version.map(|it| it.0),
        }
    }
}

// By hand, because the error of an untagged enum does not say which name is wrong.
impl<'de> Deserialize<'de> for Targets {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TargetsVisitor).map(Self)
    }
}

struct TargetsVisitor;

impl<'de> Visitor<'de> for TargetsVisitor {
    type Value = Vec<TargetName>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a target's name or a list of names")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        TargetName::deserialize(name.into_deserializer()).map(|name| vec![name])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(names))
    }
}
