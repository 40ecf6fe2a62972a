//! The order of the loops of a structured op.

use mlir_lens_dialects_tensor::StructuredOp;
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{DYNAMIC, Value};

use super::aliasing::AliasAnalysis;
use crate::structured_body::{list_body_reads, list_projected_loops};

/// A shorter loop fills no SIMD register, so an accumulator is faster.
const MIN_VECTORIZED_SIZE: i64 = 4;

/// The loops from outermost to innermost, without those that run once.
pub struct Schedule {
    pub outer_loops: Vec<usize>,
    /// The loops that index no output, in their source order.
    pub reduction_loops: Vec<usize>,
    /// A parallel loop inside the reductions. If there is none, they accumulate in scalars.
    pub vectorized_loop: Option<usize>,
    /// Whether the op's stores cannot change what it loads from its inputs.
    pub is_independent: bool,
}

impl Schedule {
    pub fn new(structured: &StructuredOp<'_>, aliases: &AliasAnalysis) -> Self {
        let sizes = structured.get_static_loop_sizes();
        let loops = (0..sizes.len()).filter(|&index| sizes[index] != 1);
        let Some(mut outer_loops) = find_independent_loops(structured, aliases) else {
            let outer_loops = loops.collect();
            return Self { outer_loops, reduction_loops: vec![], vectorized_loop: None, is_independent: false };
        };
        outer_loops.retain(|&index| sizes[index] != 1);
        let reduction_loops: Vec<_> = loops.filter(|index| !outer_loops.contains(index)).collect();
        let vectorized_loop = outer_loops.pop_if(|&mut index| {
            let Some(&reduction) = reduction_loops.last() else { return false };
            let strided_count = count_strided_inputs(structured, index);
            (sizes[index] == DYNAMIC || sizes[index] >= MIN_VECTORIZED_SIZE)
                && (strided_count == 0 || strided_count < count_strided_inputs(structured, reduction))
        });
        Self { outer_loops, reduction_loops, vectorized_loop, is_independent: true }
    }

    pub fn list_loops(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.outer_loops.iter().chain(&self.reduction_loops).chain(&self.vectorized_loop).copied()
    }
}

/// The loops that index the outputs, in the order of the first output's dimensions, if their iterations access disjoint
/// elements and change no input. The iterator types are not trusted, since stock MLIR's loops ignore them.
pub fn find_independent_loops(structured: &StructuredOp<'_>, aliases: &AliasAnalysis) -> Option<Vec<usize>> {
    let output_maps = &structured.indexing_maps[structured.inputs.len()..];
    let loops = list_projected_loops(output_maps.first()?)?;
    let mut accessed = list_body_reads(structured)?;
    accessed.extend(structured.inputs.iter().filter(|input| input.ty().as_memref().is_some()));
    for (&output, map) in structured.outputs.iter().zip(output_maps) {
        let own_loops = list_projected_loops(map)?;
        let has_same_loops = own_loops.len() == loops.len() && own_loops.iter().all(|index| loops.contains(index));
        let is_distinct = accessed.iter().all(|&other| aliases.are_distinct(output, other));
        if !(has_same_loops && is_distinct && aliases.is_injective(output)) {
            return None;
        }
        accessed.push(output);
    }
    Some(loops)
}

pub fn depends_on_loop(expr: &AffineExpr, loop_index: usize) -> bool {
    match expr {
        AffineExpr::Binary(_, sides) => depends_on_loop(&sides.0, loop_index) || depends_on_loop(&sides.1, loop_index),
        leaf => *leaf == AffineExpr::Dim(loop_index as u32),
    }
}

/// How many inputs the loop indexes in another dimension than the innermost one that has several elements.
fn count_strided_inputs(structured: &StructuredOp<'_>, loop_index: usize) -> usize {
    let is_strided = |(input, map): &(&Value<'_>, &AffineMap)| {
        let last_dim = input.ty().as_memref().and_then(|memref| memref.dims.iter().rposition(|&size| size != 1));
        map.results.iter().take(last_dim.unwrap_or(0)).any(|result| depends_on_loop(result, loop_index))
    };
    structured.inputs.iter().zip(&structured.indexing_maps).filter(is_strided).count()
}
