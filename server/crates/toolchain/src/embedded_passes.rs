//! IR can itself specify what a tool runs: in a transform script, or in the pipeline of a crash reproducer.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{Toolchain, is_bytecode};

/// The resource that holds a reproducer's pipeline. MLIR 16 and earlier run it without a flag.
const REPRODUCER_KEY: &str = "mlir_reproducer";
/// Of the same length, so that positions in text and offsets in bytecode stay valid.
const DISABLED_REPRODUCER_KEY: &str = "mlir_reproduce_";

static REPRODUCER: LazyLock<Regex> = LazyLock::new(|| Regex::new(REPRODUCER_KEY).expect("the pattern is valid"));

/// Whether `input` contains the ASCII `name`, with any of its characters written as a hexadecimal string escape.
pub fn contains_any_spelling(input: &[u8], name: &str) -> bool {
    let pattern: String = name.bytes().map(|byte| format!(r"(?:\x{byte:02x}|\\(?i:{byte:02x}))")).collect();
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid").is_match(input)
}

/// It does not parse `input`, so that no disagreement with the tool's parser can hide an op.
fn may_embed_passes(input: &[u8]) -> bool {
    // Bytecode stores the name of a dialect separately from the names of its ops.
    REPRODUCER.is_match(input)
        || contains_any_spelling(input, if is_bytecode(input) { "transform" } else { "transform." })
}

impl Toolchain {
    /// Whether `input` needs trust that the workspace lacks, in a run with the configured flags and `pipeline`.
    ///
    /// Any argument that mlir-lens did not choose may be one that interprets `input`, whoever configured it.
    pub fn requires_trust(&self, input: &[u8], pipeline: &[String]) -> bool {
        !self.trusts_file_passes && !(self.flags.is_empty() && pipeline.is_empty()) && may_embed_passes(input)
    }

    /// `input`, with its reproducer resources renamed unless the workspace is trusted.
    pub fn disable_reproducers<'a>(&self, input: &'a [u8]) -> Cow<'a, [u8]> {
        let resources_start = if is_bytecode(input) { Some(0) } else { memchr::memmem::find(input, b"{-#") };
        let Some(start) = resources_start.filter(|_| !self.trusts_file_passes) else { return input.into() };
        match REPRODUCER.replace_all(&input[start..], DISABLED_REPRODUCER_KEY.as_bytes()) {
            Cow::Borrowed(_) => input.into(),
            Cow::Owned(resources) => [&input[..start], &resources].concat().into(),
        }
    }
}
