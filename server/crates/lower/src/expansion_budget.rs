//! A bound on the text that constants expand to. C and LLVM IR list every element of a splat, and open every row.

use mlir_lens_analysis::reach;
use mlir_lens_dialects::{Arith, Llvm};
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Code, Error, Op, Shaped, Value};

use crate::MAX_SPLAT_ELEMENTS;

/// Room for one splat of [`MAX_SPLAT_ELEMENTS`] of `f32`, while the output and a copy of it fit in 2 GiB.
const MAX_BYTES: i64 = 320 << 20;
/// An element that the source lists by itself may take this much, since the output then grows only as the source does.
const FREE_BYTES_PER_LISTED: i64 = 256;

/// Whether a target has a short form for these elements of the op.
type IsShort<'a> = &'a dyn Fn(Op<'_>, &Dense) -> bool;

/// The bytes by which constants may still grow.
pub struct ExpansionBudget(i64);

impl Default for ExpansionBudget {
    fn default() -> Self {
        Self(MAX_BYTES)
    }
}

impl ExpansionBudget {
    /// Takes what the constants in `outermost` need, or blames the op that needs more than is left.
    pub fn spend(&mut self, outermost: Op<'_>, is_short: IsShort<'_>) -> Result<(), Error> {
        let mut over_budget_op = None;
        outermost.walk(&mut |op| {
            // LLVM IR writes a constant out at each use.
            let used = op.operands().filter_map(Value::defining_op).filter(|it| it.is(Llvm::Constant));
            for holder in used.chain([op]) {
                self.0 = self.0.saturating_sub(growth_of_op(holder, is_short));
            }
            over_budget_op = over_budget_op.or((self.0 < 0).then_some(op));
        });
        let Some(op) = over_budget_op else { return Ok(()) };
        let error = op.error(format_args!("with this, constants would expand to more than {} MiB", MAX_BYTES >> 20));
        Err(error.with_code(Code::Limit).with_help("fill the arrays in loops, or lower less at a time with --function"))
    }
}

fn growth_of_op(op: Op<'_>, is_short: IsShort<'_>) -> i64 {
    // A tensor that is a value is the toolchain's to bufferize or fold.
    if !op.is_lowerable() || op.is(Arith::Constant) {
        return 0;
    }
    op.attrs().iter().map(|(_, value)| growth(op, value, is_short)).fold(0, i64::saturating_add)
}

fn growth(op: Op<'_>, value: &Attr, is_short: IsShort<'_>) -> i64 {
    let (ty, splat_bytes) = match value {
        Attr::Array(items) => return items.iter().map(|it| growth(op, it, is_short)).fold(0, i64::saturating_add),
        Attr::Dense(dense) if is_short(op, dense) => return 0,
        Attr::Dense(dense) if dense.stored().len() == 1 => (&dense.ty, dense.splat().map(|it| it.to_string().len())),
        Attr::Dense(dense) => (&dense.ty, None),
        // A wide float takes 32 digits, however short it is written.
        Attr::Literal(literal) => (&literal.ty, (!literal.text.contains(',')).then(|| literal.text.len() + 32)),
        Attr::Resource(resource) => (&resource.ty, None),
        _ => return 0,
    };
    let Some(shaped) = ty.as_shaped() else { return 0 };
    let Some(count) = op.attrs().ty("type").as_memref().and_then(reach).or(shaped.count()) else { return 0 };
    match splat_bytes {
        // Each lowering rejects this by itself.
        Some(_) if count > MAX_SPLAT_ELEMENTS => 0,
        Some(bytes) => count.saturating_mul((bytes + shaped.rank() / 2) as i64).saturating_add(row_bytes(shaped)),
        None => row_bytes(shaped).saturating_sub(count.saturating_mul(FREE_BYTES_PER_LISTED)).max(0),
    }
}

fn row_bytes(shaped: &Shaped) -> i64 {
    let (mut rows, mut bytes) = (1i64, 0i64);
    for (&size, depth) in shaped.dims.iter().zip(1..shaped.rank() as i64) {
        // Its brackets, its indentation in C, and in LLVM IR its type, which has each inner level.
        let each = 10 + 2 * depth + 7 * (shaped.rank() as i64 - depth);
        rows = rows.saturating_mul(size.max(0));
        bytes = bytes.saturating_add(rows.saturating_mul(each));
    }
    bytes
}
