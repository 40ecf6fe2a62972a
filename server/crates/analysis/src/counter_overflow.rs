//! Whether adding the step to a loop's counter can exceed the counter's type.

use mlir_lens_ir::Op;

use crate::integer_range::get_bits;
use crate::{Interval, infer_signed_range, infer_unsigned_range};

/// Whether the last increment of the counter of the `scf.for` op `for_op` may overflow, so that `counter + step` cannot
/// be compared with the upper bound. If so, a target must end the loop once `upper_bound - counter <= step`, unsigned.
pub fn can_counter_overflow(for_op: Op<'_>, index_bits: u32) -> bool {
    let (bits, is_unsigned) = (get_bits(for_op.operand(0), index_bits), for_op.has("unsignedCmp"));
    let [lower, upper, step] = [0, 1, 2].map(|index| match is_unsigned {
        true => infer_unsigned_range(for_op.operand(index), index_bits),
        false => infer_signed_range(for_op.operand(index), index_bits),
    });
    let mut last_counter = upper.max - 1;
    if let (Some(lower), Some(step @ 1..)) = (lower.get_constant(), step.get_constant()) {
        last_counter -= (last_counter - lower).rem_euclid(step);
    }
    let limit = if is_unsigned { Interval::unsigned(bits) } else { Interval::signed(bits) }.max;
    lower.min < upper.max && last_counter + step.max > limit
}
