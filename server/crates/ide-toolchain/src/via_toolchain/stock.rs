//! Exactly what the user's tools emit for a target.

use std::ops::Range;
use std::sync::LazyLock;

use mlir_lens_ide_db::{Diagnostic, in_text_order};
use mlir_lens_ide_diagnostics::{Format, Settings};
use regex::Regex;

use super::passes::lacks_conversion;
use super::pipelines::{self, Words};
use super::printed::{Plain, Printed};
use super::{Consumer, Job, Mapped, lower_to_core};

const TO_EMITC: &str = "fold-memref-alias-ops lower-affine scf-parallel-for-to-nested-fors convert-math-to-libm \
    arith-expand convert-to-emitc convert-arith-to-emitc reconcile-unrealized-casts";
const TO_CONVERT: [&str; 7] = ["affine", "arith", "index", "math", "memref", "scf", "ub"];
const TO_LLVM: &str =
    "expand-realloc expand-strided-metadata lower-affine convert-scf-to-cf convert-to-llvm reconcile-unrealized-casts";
const VECTORS_TO_LLVM: &str = "func.func(lower-vector-mask) func.func(lower-vector-multi-reduction) \
    convert-vector-to-scf expand-realloc expand-strided-metadata lower-affine convert-vector-to-llvm convert-scf-to-cf \
    convert-to-llvm reconcile-unrealized-casts";
const TO_SPIRV: &str = "inline,symbol-dce,fold-memref-alias-ops,lower-affine,gpu.module(convert-math-to-spirv),\
    convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce)";
const CAST: &str = "builtin.unrealized_conversion_cast";

pub(super) struct Emitted {
    pub code: Vec<u8>,
    /// Where each line came from. `mlir-translate` does not say.
    origins: Vec<Option<usize>>,
}

impl Emitted {
    pub fn listing(self) -> Mapped {
        let origins = self
            .origins
            .into_iter()
            .zip(0..)
            .filter_map(|(origin, line)| Some(mlir_lens_lower::Mapping::new(origin?, line..line + 1)));
        Mapped { text: String::from_utf8_lossy_owned(self.code), demands: None, origins: origins.collect() }
    }
}

pub(super) fn emit(job: &mut Job<'_>, format: Format, function: Option<&str>) -> Result<Emitted, Vec<Diagnostic>> {
    if let Some(option) = find_unsupported_option(job.settings, format) {
        return Err(job.fail(format!(
            "the toolchain engine cannot apply the option {option}: remove it, or use the auto engine"
        )));
    }
    let mut lowered = match &job.settings.tools.pipeline {
        Some(name) => pipelines::named(job, name)?,
        None => convert(job, format, function)?,
    };
    let dialects = match format {
        Format::C | Format::EmitC => "emitc func cf",
        Format::Llvm | Format::LlvmDialect => "llvm nvvm rocdl omp acc ptr gpu amx x86vector arm_neon arm_sve arm_sme",
        Format::Spirv | Format::SpirvBinary | Format::SpirvDialect => {
            let module = op_lines(&lowered.0, "spirv.module ");
            let module = module.ok_or_else(|| job.fail("the pipeline made no spirv.module: it needs a GPU kernel"))?;
            lowered = Printed(lowered.0[module].into());
            "spirv"
        }
    };
    let plain = lowered.plain(job);
    check_converted(job, &plain, dialects)?;
    let flags: &[_] = match format {
        Format::C if Words::of(&plain.text).has("cf") => &["--mlir-to-cpp", "--declare-variables-at-top"],
        Format::C => &["--mlir-to-cpp"],
        Format::Llvm => &["--mlir-to-llvmir"],
        Format::SpirvBinary => &["--no-implicit-module", "--serialize-spirv"],
        Format::Spirv => {
            return Err(job.fail("MLIR's tools write no SPIR-V assembly: ask for the binary or the dialect"));
        }
        Format::EmitC | Format::LlvmDialect | Format::SpirvDialect => {
            let origins = plain.lines.iter().map(|(_, origin)| *origin).collect();
            return Ok(Emitted { code: plain.text.into_bytes(), origins });
        }
    };
    Ok(Emitted { code: job.translate(flags, &lowered.0)?, origins: vec![] })
}

/// An option that changes the meaning or the ABI of `format`, and that the stock pipelines do not receive.
fn find_unsupported_option(settings: &Settings, format: Format) -> Option<&'static str> {
    let (options, is_llvm) = (&settings.llvm, matches!(format, Format::Llvm | Format::LlvmDialect));
    let is_c = matches!(format, Format::C | Format::EmitC);
    let candidates = [
        ("llvm.index-bitwidth", (is_llvm || is_c) && options.index_bitwidth.is_some_and(|bits| bits != 64)),
        ("llvm.aligned-alloc", is_llvm && options.aligned_alloc),
        ("llvm.generic-functions", is_llvm && options.generic_functions),
        ("llvm.bare-ptr", is_llvm && options.bare_ptr),
        ("llvm.data-layout", is_llvm && options.data_layout.is_some()),
    ];
    candidates.into_iter().find_map(|(name, is_set)| is_set.then_some(name))
}

fn convert(job: &mut Job<'_>, format: Format, function: Option<&str>) -> Result<Printed, Vec<Diagnostic>> {
    let source = job.excerpt.text.clone();
    let words = Words::of(&source);
    let input = if words.are_beyond_core() {
        lower_to_core(job, Consumer::Toolchain)?.to_tool_input(job)
    } else {
        source.clone()
    };
    let needs_passes = words.are_beyond_core() || !words.has("emitc") || TO_CONVERT.iter().any(|it| words.has(it));
    let passes = match format {
        Format::C if !needs_passes => "",
        Format::C | Format::EmitC => TO_EMITC,
        Format::Llvm | Format::LlvmDialect if words.has("vector") => VECTORS_TO_LLVM,
        Format::Llvm | Format::LlvmDialect => TO_LLVM,
        Format::Spirv | Format::SpirvBinary | Format::SpirvDialect => {
            let kernels = function.map_or_else(|| kernels(&source), |name| vec![name]);
            // A name must not be read as more of the pipeline.
            let plain =
                kernels.into_iter().filter(|name| name.chars().all(|it| it.is_alphanumeric() || "_.$".contains(it)));
            let kept = Vec::from_iter(plain).join(",");
            let flag =
                format!("--pass-pipeline=builtin.module(gpu.module(symbol-privatize{{exclude={kept}}}),{TO_SPIRV})");
            return job.opt(&[&flag], &input);
        }
    };
    let passes = Vec::from_iter(passes.split_whitespace());
    let conversion = passes.iter().find(|pass| pass.starts_with("convert-to-"));
    if let Some(conversion) = conversion.filter(|pass| job.toolchain().is_ok_and(|it| lacks_conversion(it, pass))) {
        return Err(job.fail(format!(
            "the toolchain has no --{conversion}, nor the passes that replace it: use the auto engine"
        )));
    }
    job.run_passes(&passes, &input)
}

fn kernels(source: &str) -> Vec<&str> {
    static KERNEL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"gpu\.func\s+@([\w.$]+)").expect("it is valid"));
    KERNEL.captures_iter(source).map(|found| found.extract::<1>().1[0]).collect()
}

/// The tool exits with 0 when it leaves ops as they are.
fn check_converted(job: &Job<'_>, lowered: &Plain, dialects: &str) -> Result<(), Vec<Diagnostic>> {
    static OP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^ *(?:%[^=]* = )?"?((\w+)\.[\w.]+)(?:[ "(<]|$)"#).expect("it is valid"));
    let (mut ops, mut casts) = (vec![], vec![]);
    let code = lowered.text.lines().take_while(|line| !line.starts_with("{-#"));
    for (line, &(_, origin)) in code.zip(&lowered.lines) {
        let Some((_, [name, dialect])) = OP.captures(line).map(|found| found.extract()) else { continue };
        if name == CAST {
            let types = line.split_once(" : ").map_or("a type", |(_, types)| types);
            casts.push(job.error(origin, format!("the toolchain cannot convert {types}")));
        } else if dialect != "builtin" && !dialects.split(' ').any(|allowed| allowed == dialect) {
            let source = origin.and_then(|offset| job.snapshot.op_at(offset)).map(|(_, op)| op.name());
            let cause =
                source.filter(|source| *source != name).map(|source| format!(", which it generated from '{source}'"));
            ops.push(
                job.error(origin, format!("the toolchain does not convert '{name}'{}", cause.unwrap_or_default())),
            );
        }
    }
    // Casts are mostly the consequence of an op that is left.
    [ops, casts].into_iter().find(|found| !found.is_empty()).map_or(Ok(()), |found| Err(in_text_order(found)))
}

/// The lines of the first printed op that begins with `start` and has a region.
pub(super) fn op_lines(text: &str, start: &str) -> Option<Range<usize>> {
    let at = text.find(start)?;
    let first = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let last = at + text[at..].find(&format!("\n{}}}", &text[first..at]))? + 1;
    Some(first..text[last..].find('\n').map_or(text.len(), |end| last + end + 1))
}
