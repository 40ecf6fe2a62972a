//! Fits a pipeline to the passes and flags that a tool has.

use mlir_lens_toolchain::Toolchain;

/// For a pass that a tool may lack, the passes that together do its work.
const SUBSTITUTES: [(&str, &[&str]); 2] = [
    (
        "convert-to-emitc",
        &["convert-memref-to-emitc", "convert-scf-to-emitc", "convert-math-to-emitc", "convert-arith-to-emitc"],
    ),
    (
        "convert-to-llvm",
        &[
            "convert-math-to-llvm",
            "convert-index-to-llvm",
            "convert-arith-to-llvm",
            "finalize-memref-to-llvm",
            "convert-func-to-llvm",
            "convert-cf-to-llvm",
        ],
    ),
];

/// A stock tool of this release or a later one has every pass that we use.
const FIRST_COMPLETE_RELEASE: u8 = 22;

/// The flags that run `passes`. Each is `name`, `name{options}` or `op.name(name)`.
pub(super) fn build_pipeline_flags(toolchain: &Toolchain, passes: &[&str]) -> Vec<String> {
    let is_complete = toolchain.is_stock() && toolchain.get_release() >= Some(FIRST_COMPLETE_RELEASE);
    let is_available = |pass: &&str| is_complete || !toolchain.lacks_option(get_pass_name(pass));
    let substitute = |pass: &&'_ str| -> Vec<String> {
        let substitutes = SUBSTITUTES.iter().filter(|(name, _)| name == pass).flat_map(|(_, passes)| *passes);
        if is_available(pass) {
            vec![pass.to_string()]
        } else {
            substitutes.copied().filter(is_available).map(String::from).collect()
        }
    };
    let available: Vec<_> = passes.iter().flat_map(substitute).collect();
    match available.is_empty() {
        true => vec![],
        false => vec![format!("--pass-pipeline=builtin.module({})", available.join(","))],
    }
}

/// Whether `toolchain` has neither the pass `conversion` nor any of its substitutes.
pub(super) fn lacks_conversion(toolchain: &Toolchain, conversion: &str) -> bool {
    build_pipeline_flags(toolchain, &[conversion]).is_empty()
}

fn get_pass_name(pass: &str) -> &str {
    let nested = pass.split('{').next().unwrap_or(pass);
    nested.rsplit('(').next().unwrap_or(nested).trim_end_matches(')')
}
