//! Analyses of verified IR. Each keeps its results in side tables, and none changes the IR or knows a target.

mod constants;
mod control_flow;
mod counter_overflow;
mod dominators;
mod integer_range;
mod liveness;
mod memref_types;
mod sign;
mod stack;
mod uses;

pub use constants::{constant_int, signed_constant};
pub use control_flow::{dominance_order, dominance_order_with_unreachable, get_successors, is_unreachable};
pub use counter_overflow::can_counter_overflow;
pub use dominators::{Subtree, dominator_subtrees};
pub use integer_range::{Interval, infer_signed_range, infer_unsigned_range};
pub use liveness::Liveness;
pub use memref_types::{MAX_ELEMENTS, is_contiguous, is_plain_memory, reach};
pub use sign::{Applied, is_non_negative};
pub use stack::{Escapes, StackPlan, is_in_entry_block};
pub use uses::{UseMap, referenced_symbols};
