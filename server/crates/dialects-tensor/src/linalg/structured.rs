//! The common form of all structured ops: operands, indexing maps, iterator types and a scalar body.

use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::{Attr, Block, Builder, DYNAMIC, Op, OpId, RegionId, Type, Value, ValueId};

use super::body::ScalarBody;
use super::indexing::compute_indexing;
use super::{ITERATOR_TYPE, Linalg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IteratorType {
    Parallel,
    Reduction,
}

impl IteratorType {
    pub fn get_keyword(self) -> &'static str {
        match self {
            IteratorType::Parallel => "parallel",
            IteratorType::Reduction => "reduction",
        }
    }
}

#[derive(Clone)]
pub struct StructuredOp<'a> {
    pub op: Op<'a>,
    pub inputs: Vec<Value<'a>>,
    pub outputs: Vec<Value<'a>>,
    /// One for each input, then one for each output. Strides and dilations are constants in them.
    pub indexing_maps: Vec<AffineMap>,
    pub iterators: Vec<IteratorType>,
}

/// The dimensions that an indexing map addresses. A vector, like a scalar, has none.
pub fn get_operand_dims(ty: &Type) -> &[i64] {
    if let Type::Tensor(shape) | Type::MemRef(shape) = ty { &shape.dims } else { &[] }
}

/// The type of the body's argument for an operand of type `ty`.
pub fn get_scalar_type(ty: &Type) -> &Type {
    if let Type::Tensor(shape) | Type::MemRef(shape) = ty { &shape.element } else { ty }
}

/// The inputs and the outputs.
pub(super) fn split_operands(op: Op<'_>) -> (Vec<Value<'_>>, Vec<Value<'_>>) {
    let mut inputs: Vec<_> = op.operands().collect();
    let output_count = op.get_destinations().map_or(inputs.len() / 2, Iterator::count);
    let outputs = inputs.split_off(inputs.len() - output_count);
    (inputs, outputs)
}

impl<'a> StructuredOp<'a> {
    /// The counts and ranks of the maps match the operands only if `op` passes verification.
    pub fn of(op: Op<'a>) -> Option<Self> {
        op.kind::<Linalg>()?;
        let (inputs, outputs) = split_operands(op);
        let (indexing_maps, iterators) = compute_indexing(op, &inputs, &outputs)?;
        Some(StructuredOp { op, inputs, outputs, indexing_maps, iterators })
    }

    /// Each operand dimension that is indexed by the loop alone, as `(operand_index, dim, size)`.
    pub(super) fn list_loop_sources(&self, loop_index: usize) -> impl Iterator<Item = (usize, usize, i64)> {
        self.op.operand_types().zip(&self.indexing_maps).enumerate().flat_map(move |(operand_index, (ty, map))| {
            let dims = map.results.iter().zip(get_operand_dims(ty)).enumerate();
            dims.filter(move |(_, (index, _))| **index == AffineExpr::Dim(loop_index as u32))
                .map(move |(dim, (_, &size))| (operand_index, dim, size))
        })
    }

    /// The trip count of each loop, or `DYNAMIC`.
    pub fn get_static_loop_sizes(&self) -> Vec<i64> {
        let find_size = |index| self.list_loop_sources(index).map(|(_, _, size)| size).find(|&size| size != DYNAMIC);
        (0..self.iterators.len()).map(|index| find_size(index).unwrap_or(DYNAMIC)).collect()
    }

    /// The `(operand_index, dim)` whose size is the loop's trip count. A static size is preferred.
    pub fn find_loop_source(&self, loop_index: usize) -> Option<(usize, usize)> {
        let (operand_index, dim, _) = self.list_loop_sources(loop_index).min_by_key(|&(_, _, size)| size == DYNAMIC)?;
        Some((operand_index, dim))
    }

    /// Whether the body uses the element of the output at `index`.
    pub fn reads_output(&self, index: usize) -> bool {
        let operand_index = self.inputs.len() + index;
        let Some(body) = self.get_body() else {
            return ScalarBody::of(self.op).is_ok_and(|body| body.uses_argument(operand_index));
        };
        let Some(argument) = body.arguments().nth(operand_index) else { return false };
        let mut is_used = false;
        for op in body.ops() {
            op.walk(&mut |user| is_used |= user.operands().any(|operand| operand.id == argument.id));
        }
        is_used
    }

    /// The block of the op's region. A named op has one only in generic form. Before MLIR 22, the block of
    /// `linalg.map` has no argument for the output.
    pub fn get_body(&self) -> Option<Block<'a>> {
        self.op.regions().next()?.entry()
    }

    /// Builds the body of a verified op that has no region from one scalar for each operand, and returns the scalar
    /// for each output.
    pub fn build_named_body(&self, builder: &mut Builder, scalars: &[ValueId]) -> Vec<ValueId> {
        vec![ScalarBody::of(self.op).expect("the verifier checks the scalar types").build(builder, scalars)]
    }
}

/// Builds a `linalg.generic` with one result for each tensor in `outputs`.
pub fn build_generic(
    builder: &mut Builder,
    inputs: &[ValueId],
    outputs: &[ValueId],
    maps: &[AffineMap],
    iterators: &[IteratorType],
    region: RegionId,
) -> OpId {
    let output_types = outputs.iter().map(|&output| builder.ty(output).clone());
    let result_types: Vec<_> = output_types.filter(|ty| matches!(ty, Type::Tensor(_))).collect();
    let maps = maps.iter().map(|map| Attr::Map(map.clone().into())).collect();
    let iterators = iterators.iter().map(|it| Attr::from_keyword(&ITERATOR_TYPE, it.get_keyword())).collect();
    builder
        .op(Linalg::Generic)
        .operands(inputs.iter().copied())
        .operands(outputs.iter().copied())
        .attr("indexing_maps", Attr::Array(maps))
        .attr("iterator_types", Attr::Array(iterators))
        .region(region)
        .results(result_types)
        .build()
}
