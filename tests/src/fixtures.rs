//! The verifier's fixtures say what `mlir-opt` says, and printed IR means to it what the original does.

use std::path::{Path, PathBuf};

use anyhow::Result;
use mlir_lens_dialects::{Builtin, EmitC};
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_dialects_tensor::linalg::StructuredOp;
use mlir_lens_ir::print::{Options, print};
use mlir_lens_ir::{Attr, OpKind, parse};
use rayon::prelude::*;

use crate::support::mlir_opt::MlirOpt;
use crate::support::tally::{Check, Tally};
use crate::support::{chunks, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of .mlir files to print as well
    corpus: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (tool, mut tally) = (MlirOpt::find()?, Tally::default());
    let mut paths = files::mlir_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/verify"))?;
    for path in &paths {
        tally.record(path.display(), tool.unmet_expectation(&files::read(path)?)?);
    }
    paths.extend(arguments.corpus.as_deref().map(files::mlir_files).transpose()?.unwrap_or_default());
    let outcomes: Result<Vec<_>> = paths.par_iter().map(|path| compare_printing(&tool, path)).collect();
    for (place, failure) in outcomes?.into_iter().flatten() {
        tally.record(place, failure);
    }
    Ok(tally)
}

/// The chunk in custom and in generic form, if it reads cleanly and holds only what the printer is for:
/// declared ops, without resources, or aliases hidden in the text of another dialect's types and attributes.
fn printed_forms(chunk: &str) -> Option<[String; 2]> {
    let unit = parse(chunk.into(), &BUILTIN_REGISTRY, &(), Some(Builtin::Module.definition()));
    let (body, mut is_printable) = (&unit.body, unit.diagnostics.is_empty() && unit.free_uses.is_empty());
    let mut has_generic_form = true;
    body.ops().for_each(|op| {
        op.walk(&mut |op| {
            // A named `linalg` op does not store the region that its generic form needs.
            has_generic_form &= StructuredOp::of(op).is_none_or(|it| it.get_body().is_some());
            is_printable &=
                op.definition().is_some() && !op.iter().any(|(_, value)| matches!(value, Attr::Resource(_)));
            // The custom form of an expression lists a repeated operand once, which MLIR then prints differently.
            let repeats = |(at, operand)| op.operands().take(at).any(|earlier| earlier == operand);
            is_printable &= !(op.is(EmitC::Expression) && op.operands().enumerate().any(repeats));
        })
    });
    let form = |generic| print(body, body.ops(), Options { generic, ..Options::default() }) + "\n";
    let forms = (is_printable && body.ops().len() > 0).then(|| [form(false), form(has_generic_form)])?;
    (!unit.aliases.iter().any(|(name, ..)| forms[0].contains(name.as_str()))).then_some(forms)
}

fn compare_printing(tool: &MlirOpt, path: &Path) -> Result<Vec<Check>> {
    let (text, mut places, mut texts) = (files::read(path)?, vec![], vec![]);
    for chunk in chunks::split(&text) {
        let Some(forms) = printed_forms(chunk.text) else { continue };
        places.push(format!("{}:{}", path.display(), chunk.lines.start));
        texts.push(format!("{}\n", chunk.text));
        texts.extend(forms);
    }
    let meanings = tool.reprint_each(&texts)?;
    let compared = places.into_iter().zip(meanings.chunks(3)).filter_map(|(place, meanings)| {
        let original = meanings[0].as_deref().filter(|original| !original.is_empty())?;
        let failure = ["custom", "generic"].iter().zip(&meanings[1..]).find_map(|(form, ours)| {
            let ours = ours.as_deref().unwrap_or_default();
            let (theirs, ours) = original.lines().zip(ours.lines().chain([""])).find(|(a, b)| a != b)?;
            Some(format!("in {form} form, `{}` became `{}`", theirs.trim(), ours.trim()))
        });
        Some((place, failure))
    });
    Ok(compared.collect())
}
