//! The passes for `tosa`, and the bufferization of the toolchain engine. There are few command lines, so that a spare is likely waiting.

use mlir_lens_ide_db::Diagnostic;
use mlir_lens_syntax::tokens;
use mlir_lens_toolchain::contains_any_spelling;
use rustc_hash::FxHashSet;

use super::printed::Printed;
use super::{Job, OF_TENSORS, ownership};

const TO_LINALG: &[&str] = &[
    "expand-realloc",
    "func.func(tosa-optional-decompositions)",
    "func.func(tosa-to-scf)",
    "func.func(tosa-to-linalg-named)",
    "func.func(tosa-to-linalg)",
    "func.func(tosa-to-arith{include-apply-rescale})",
    "func.func(tosa-to-tensor)",
    "canonicalize",
];
const TO_BUFFERS: &[&str] = &[
    "convert-elementwise-to-linalg",
    "convert-tensor-to-linalg",
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map \
     allow-return-allocs-from-loops}",
];
/// The deallocation pass rejects `cf` loops and switches.
const TO_STRUCTURED_CONTROL_FLOW: &str = "lift-cf-to-scf";
const BRANCHES: [&str; 3] = ["cf.br", "cf.cond_br", "cf.switch"];
/// `buffer-deallocation-pipeline` canonicalizes first, which drops the attributes of an allocation that it rewrites.
const DEALLOCATION: &[&str] = &[
    "ownership-based-buffer-deallocation",
    "canonicalize",
    "buffer-deallocation-simplification",
    "bufferization-lower-deallocations",
    "cse",
    "canonicalize",
    "convert-bufferization-to-memref",
];
const TO_LOOPS: &[&str] = &["convert-linalg-to-loops", "canonicalize"];

/// No pass of a release build decomposes these ops, so a script does.
pub(super) const COMPOSITES: [&str; 3] = ["linalg.softmax", "linalg.pack", "linalg.unpack"];
const SCRIPT: &str = include_str!("decompose.mlir");
const SCRIPT_START: &str = "module @mlir_lens_script ";
const SCRIPT_ENTRY_POINT: &str = "mlir_lens_decompose";

/// The names of ops and types in a text.
pub(super) struct Words<'a>(FxHashSet<&'a str>);

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Self {
        let words = tokens(text, 0).map(|token| text[token.range()].trim_matches('"'));
        Words(words.filter(|word| word.starts_with(char::is_alphabetic)).collect())
    }

    /// Whether there is an op of `dialect`, or a type of that name.
    pub fn has(&self, dialect: &str) -> bool {
        self.0.iter().any(|word| word.split(['.', '<']).next() == Some(dialect))
    }

    fn has_any_op(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.0.contains(name))
    }

    pub fn are_beyond_core(&self) -> bool {
        OF_TENSORS.iter().any(|dialect| self.has(dialect))
    }
}

/// The excerpt after the pipeline `name`.
pub(super) fn named(job: &mut Job<'_>, name: &str) -> Result<Printed, Vec<Diagnostic>> {
    let flags = job.settings.tools.pipelines.get(name);
    let flags = flags.ok_or_else(|| job.fail(format!("no trusted pipeline is named '{name}'")))?;
    job.run_pipeline(flags, &job.excerpt.text.clone())
}

/// Lowers `tosa` in `input` to `linalg` on tensors.
pub(super) fn lower_to_linalg(job: &mut Job<'_>, input: &str) -> Result<Printed, Vec<Diagnostic>> {
    job.run_passes(TO_LINALG, input)
}

/// Lowers `linalg` on memrefs in `input`.
pub(super) fn lower_to_loops(job: &mut Job<'_>, input: &str) -> Result<Printed, Vec<Diagnostic>> {
    job.run_passes(TO_LOOPS, input)
}

/// Lowers the tensors in `input` to loops on memrefs, under the convention in [`ownership`].
pub(super) fn bufferize(job: &mut Job<'_>, input: &str) -> Result<Printed, Vec<Diagnostic>> {
    let words = Words::of(input);
    let Printed(linalg) = match words.has_any_op(&COMPOSITES) {
        true => decompose(job, input)?,
        false => lower_to_linalg(job, input)?,
    };
    let structuring = words.has_any_op(&BRANCHES).then_some(TO_STRUCTURED_CONTROL_FLOW);
    let passes = [TO_BUFFERS, structuring.as_slice(), DEALLOCATION, TO_LOOPS].concat();
    let Printed(loops) = job.run_passes(&passes, &ownership::add_annotations(&linalg))?;
    match ownership::remove_annotations(&loops) {
        (loops, true) => job.run_passes(&["canonicalize"], &loops),
        (loops, false) => Ok(Printed(loops)),
    }
}

/// Runs our transform script and then [`TO_LINALG`].
fn decompose(job: &mut Job<'_>, input: &str) -> Result<Printed, Vec<Diagnostic>> {
    // The interpreter could pick the file's sequence of that name, and so run an untrusted script.
    if contains_any_spelling(input.as_bytes(), SCRIPT_ENTRY_POINT) {
        return Err(job.fail(format!("the symbol name @{SCRIPT_ENTRY_POINT} is reserved")));
    }
    let interpreter = format!("transform-interpreter{{entry-point={SCRIPT_ENTRY_POINT}}}");
    let Printed(mut text) = job.run_passes(&[&[&*interpreter], TO_LINALG].concat(), &format!("{input}\n{SCRIPT}"))?;
    if let Some(script) = super::stock::op_lines(&text, SCRIPT_START) {
        text.replace_range(script, "");
    }
    Ok(Printed(text))
}
