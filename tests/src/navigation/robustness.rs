//! Definitions are found where MLIR's parser gives up: after an error, and in dialects that it lacks.

use mlir_lens_ide as ide;
use mlir_lens_ide_db::Snapshot;
use mlir_lens_syntax::{Segments, TokenKind};

use super::{Chunk, moved};
use crate::support::tally::Tally;

const HALF_TYPED: [&str; 7] = [
    "%typed = arith.addi %\n",
    "%typed =\n",
    "%typed\n",
    "func.call @typed(\n",
    "%typed = \"arith.\n",
    "memref.store %typed, %other[%third,\n",
    "%typed = memref.alloc() : memref<4x\n",
];

/// Some files have a placeholder or a mistake in place of a definition.
const LEAST_SHARE_DEFINED: f64 = 0.998;

/// Types an error before the op that has a name, and asks again.
pub fn after_errors(chunks: &[&Chunk], tally: &mut Tally) {
    let mut errors = HALF_TYPED.iter().cycle();
    for chunk in chunks {
        let (snapshot, segments) = (Snapshot::new(&chunk.text), Segments::new(&chunk.text));
        for (token, error) in chunk.sample(12).into_iter().zip(&mut errors) {
            let offset = token.start as usize;
            let Some(at) = nested_op_start(&segments, offset) else { continue };
            let shift = |offset| moved(offset, &(at..at), error.len());
            let answer = |snapshot, offset| {
                ide::references(snapshot, offset).into_iter().map(|it| (it.range.start, it.is_definition))
            };
            let broken = snapshot.edit(at..at, error);
            let is_same =
                answer(&snapshot, offset).map(|(start, role)| (shift(start), role)).eq(answer(&broken, shift(offset)));
            tally.record(chunk.place(offset), (!is_same).then(|| format!("the answer changes after {error:?}")));
        }
    }
}

fn nested_op_start(segments: &Segments, offset: usize) -> Option<usize> {
    let at = segments.index_at(offset)?;
    let (start, index) = (segments.range(at).start, segments.as_slice()[at].index());
    let op = &index.ops[index.op_at(offset - start)? as usize];
    (op.within != 0).then_some(start + op.range.start as usize)
}

pub fn in_other_dialects(chunks: &[Chunk], verbose: bool, tally: &mut Tally) {
    let (mut all, mut defined) = (0_u32, 0_u32);
    for chunk in chunks {
        let snapshot = Snapshot::new(&chunk.text);
        for token in chunk.names().into_iter().filter(|token| matches!(token.kind, TokenKind::Value | TokenKind::Block))
        {
            let is_defined = ide::definition(&snapshot, token.start as usize).is_some();
            (all, defined) = (all + 1, defined + u32::from(is_defined));
            if verbose && !is_defined {
                println!("undefined {}: {}", chunk.place(token.start as usize), &chunk.text[token.range()]);
            }
        }
    }
    println!("{defined} of {all} values and blocks have a definition in StableHLO, CIRCT and IREE");
    let is_enough = f64::from(defined) >= LEAST_SHARE_DEFINED * f64::from(all);
    tally.record("other dialects", (!is_enough).then_some("too few definitions"));
}
