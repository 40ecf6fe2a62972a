//! Lowering to SPIR-V, and what SPIRV-Tools make of that.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

use super::process::output;
use super::{routes, tools};

/// Has the narrow integers that the assumed target emulates.
const NATIVE: &str = "#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Int64Atomics, Float16, Float64, GroupNonUniform, \
    StorageBuffer8BitAccess, StorageBuffer16BitAccess], [SPV_KHR_8bit_storage]>";

/// `module` with a name for its target: as it is, and if it states none, also with native narrow integers.
pub fn for_each_target(module: &str) -> Vec<(&'static str, String)> {
    if module.contains("#spirv.target_env") {
        return vec![("its target", module.into())];
    }
    let target = format!("spirv.target_env = #spirv.target_env<{NATIVE}, #spirv.resource_limits<>>");
    vec![("emulated", module.into()), ("native", format!("module attributes {{{target}}} {{\n{module}\n}}\n"))]
}

fn tool(name: &str) -> Result<Command> {
    tools::find(name, "spirv-tools").map(Command::new)
}

/// The binary of `assembly`, which must be valid: for Vulkan 1.1 or OpenCL, or in general if it is a library.
pub fn assemble(assembly: &str) -> Result<NamedTempFile> {
    let version = assembly.lines().find_map(|line| line.strip_prefix("; Version: ")).unwrap_or_default();
    let (file, universal) = (NamedTempFile::new()?, format!("spv{version}"));
    output(tool("spirv-as")?.args(["--target-env", &universal, "-", "-o"]).arg(file.path()), assembly)?;
    let environment = match () {
        () if assembly.contains("OpCapability Linkage") => &universal,
        // `spirv-val` cannot be told that a device has `cl_khr_fp16`.
        () if assembly.contains("OpCapability Kernel") && assembly.contains("OpCapability Float16") => &universal,
        () if assembly.contains("OpCapability Kernel") => "opencl2.2",
        () => "vulkan1.1",
    };
    output(tool("spirv-val")?.args(["--target-env", environment]).arg(file.path()), "")?;
    Ok(file)
}

/// The instructions of a binary, with its ids numbered in the order in which they appear.
fn instructions(binary: &Path) -> Result<Vec<String>> {
    let text = output(tool("spirv-dis")?.arg("--raw-id").arg(binary), "")?;
    let mut ids = HashMap::new();
    let mut renumber = |word: &str| {
        let next = format!("%{}", ids.len());
        if word.starts_with('%') { ids.entry(word.to_owned()).or_insert(next).clone() } else { word.into() }
    };
    let lines = text.lines().filter(|line| !line.starts_with(';') || line.starts_with("; Version"));
    Ok(lines.map(|line| line.split_whitespace().map(&mut renumber).collect::<Vec<_>>().join(" ")).collect())
}

/// Our binary for `module`, which must be the valid one that `spirv-as` makes of our assembly.
pub fn binary(module: &str) -> Result<Vec<u8>> {
    let (assembled, folder) = (assemble(&routes::lower(module, &["spirv"])?)?, tempfile::tempdir()?);
    let path = folder.path().join("module.spv");
    routes::lower(module, &["spirv", "--binary", "-o", &path.to_string_lossy()])?;
    let (ours, theirs) = (instructions(&path)?, instructions(assembled.path())?);
    let difference = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
    ensure!(ours == theirs, "the binary and the assembly differ: {difference:?}");
    Ok(fs::read(path)?)
}
