//! The ops that read the layout of a ranked memref, which every target converts alike.

use mlir_lens_analysis::constant_int;
use mlir_lens_ir::{Op, Value, ValueId};
use mlir_lens_transforms::{Extent, IndexMath};

use crate::layout::Layout;
use crate::{Conversion, LegalizationError, LegalizationResult};

pub trait MemRefQueries<'e>: Conversion<'e> + IndexMath {
    /// The layout of the ranked `memref`.
    fn get_layout(&mut self, memref: Value<'_>) -> Layout;

    /// `extent` as a value for `op` to use. It fails on a target that does not have every extent at run time.
    fn materialize_extent(&mut self, _op: Op<'_>, extent: Extent) -> LegalizationResult<ValueId> {
        Ok(self.index(extent))
    }

    /// Converts a `memref.dim`. The expansion stage leaves only those with a constant dimension.
    fn convert_dim(&mut self, op: Op<'_>) -> LegalizationResult {
        let sizes = self.get_layout(op.operand(0)).sizes;
        let size = constant_int(op.operand(1)).and_then(|dim| sizes.get(usize::try_from(dim).ok()?));
        let size = size.ok_or_else(|| LegalizationError::new(op, Self::TARGET, "the memref has no such dimension"))?;
        let size = self.materialize_extent(op, *size)?;
        self.replace_op(op, size)
    }

    /// Maps the results of a `memref.extract_strided_metadata` after its base buffer to the parts of `layout`.
    fn map_layout_results(&mut self, op: Op<'_>, layout: &Layout) -> LegalizationResult {
        for (result, extent) in op.results().skip(1).zip(layout.parts()) {
            let value = self.materialize_extent(op, extent)?;
            self.map_value(result, value);
        }
        Ok(())
    }
}
