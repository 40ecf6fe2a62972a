//! Renaming changes nothing that `mlir-opt` prints, but for the names of symbols.

use anyhow::Result;
use mlir_lens_ide as ide;
use mlir_lens_ide_db::Snapshot;
use mlir_lens_syntax::TokenKind;
use rayon::prelude::*;

use super::{Chunk, moved};
use crate::support::mlir_opt::MlirOpt;
use crate::support::tally::Tally;

/// Ends every new name, so that it can be taken out of the output again.
const MARK: &str = "_rnmd";

pub fn check(chunks: &[Chunk], tally: &mut Tally) -> Result<()> {
    let opt = MlirOpt::find()?;
    let batches: Vec<_> = chunks.par_chunks(100).map(|batch| failures(batch, &opt)).collect::<Result<_>>()?;
    for (chunk, failure) in chunks.iter().zip(batches.into_iter().flatten()) {
        tally.record(format!("renaming in {}", chunk.place(0)), failure);
    }
    println!("Renamed in {} chunks", chunks.len());
    Ok(())
}

fn failures(batch: &[Chunk], opt: &MlirOpt) -> Result<Vec<Option<String>>> {
    let renamed: Vec<_> = batch.iter().map(renamed).collect();
    let before = opt.reprint_each(&batch.iter().map(|chunk| chunk.text.clone()).collect::<Vec<_>>())?;
    let after = opt.reprint_each(&renamed.iter().map(|text| text.clone().unwrap_or_default()).collect::<Vec<_>>())?;
    let outcomes = renamed.into_iter().zip(before.into_iter().zip(after));
    let failures = outcomes.map(|(text, (before, after))| match text {
        Err(refusal) => Ok(Some(refusal)),
        // The tool accepts some ops with too few operands, and then prints whatever is in memory.
        Ok(_) if before.as_ref().is_none_or(|printed| printed.contains("<<UNKNOWN SSA VALUE>>")) => Ok(None),
        Ok(_) if before == after.map(|printed| printed.replace(MARK, "")) => Ok(None),
        Ok(text) => Ok(Some(opt.judge(&text)?).map(|verdict| match verdict {
            super::Verdict::Rejected(error) => error,
            _ => "the output differs".into(),
        })),
    });
    failures.collect()
}

fn renamed(chunk: &Chunk) -> Result<String, String> {
    let (mut text, mut snapshot) = (chunk.text.clone(), Snapshot::new(&chunk.text));
    let sample = chunk.sample(24);
    let mut offsets: Vec<_> = sample.iter().map(|token| token.start as usize).collect();
    for (at, token) in sample.iter().enumerate() {
        let place = || chunk.place(token.start as usize);
        let old = match ide::prepare_rename(&snapshot, offsets[at]) {
            Some(range) => &text[range],
            None if matches!(token.kind, TokenKind::Value | TokenKind::Block) => {
                return Err(format!("{}: no definition", place()));
            }
            None => continue,
        };
        if old.ends_with(MARK) || old.contains('\\') {
            continue;
        }
        let name = if token.kind == TokenKind::Symbol { format!("{old}{MARK}") } else { format!("n{at}{MARK}") };
        let edits = ide::rename(&snapshot, offsets[at], &name).map_err(|refusal| format!("{}: {refusal}", place()))?;
        for edit in edits.into_iter().rev() {
            offsets.iter_mut().for_each(|offset| *offset = moved(*offset, &edit.range, edit.text.len()));
            snapshot = snapshot.edit(edit.range.clone(), &edit.text);
            text.replace_range(edit.range, &edit.text);
        }
    }
    Ok(text)
}
