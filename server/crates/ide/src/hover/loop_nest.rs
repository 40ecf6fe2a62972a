//! The loops that a structured op of `linalg` stands for.

use mlir_lens_dialects_tensor::StructuredOp;
use mlir_lens_ir::{DYNAMIC, Op, comma_separated};

pub(super) fn describe(op: Op<'_>) -> Option<String> {
    let structured = StructuredOp::of(op).filter(|it| !it.iterators.is_empty())?;
    let mut markdown = String::from("| Loop | Iterator | Trip count |\n|---|---|---|\n");
    for (index, (iterator, size)) in structured.iterators.iter().zip(structured.get_static_loop_sizes()).enumerate() {
        let trip_count = match structured.find_loop_source(index)? {
            (operand_index, dim) if size == DYNAMIC => format!("dimension {dim} of `{}`", op.operand(operand_index)),
            _ => size.to_string(),
        };
        markdown += &format!("| `d{index}` | {} | {trip_count} |\n", iterator.get_keyword());
    }
    let accesses = op.operands().zip(&structured.indexing_maps);
    let accesses: Vec<_> =
        accesses.map(|(value, map)| format!("`{value}[{}]`", comma_separated(&map.results))).collect();
    Some(format!("{markdown}\nAccesses {}", accesses.join(", ")))
}
