//! What the float ops of a program require of the C compiler.

use mlir_lens_dialects::{Arith, EmitC, Math};
use mlir_lens_export_c::Requirement;
use mlir_lens_ir::{Op, Type};

/// How some ops use floats. A compiler can fuse across the functions that it inlines, so those of a file are merged.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatUsage {
    has_f64: bool,
    has_arithmetic: bool,
    has_product: bool,
    pub has_addition: bool,
    has_subtraction: bool,
    /// Whether a product or a sum lacks the `contract` flag.
    forbids_contraction: bool,
}

impl FloatUsage {
    pub fn add_op(&mut self, op: Op<'_>) {
        let declared = ["function_type", "type"].map(|name| op.attrs().ty(name));
        let mut is_float = false;
        for ty in op.operand_types().chain(op.result_types()) {
            is_float |= ty.is_float();
            self.has_f64 |= ty.contains(&|part| *part == Type::F64);
        }
        self.has_f64 |= declared.iter().any(|ty| ty.contains(&|part| *part == Type::F64));
        if !is_float {
            return;
        }
        // Compilers turn a division by a power of two, and a square, into a product.
        let is_product = matches!(op.kind(), Some(Arith::Mulf | Arith::Divf))
            || matches!(op.kind(), Some(EmitC::Mul | EmitC::Div))
            || op.is(Math::Powf);
        let (is_addition, is_subtraction) =
            (op.is(Arith::Addf) || op.is(EmitC::Add), op.is(Arith::Subf) || op.is(EmitC::Sub));
        let is_sum = is_addition || is_subtraction;
        self.has_product |= is_product;
        self.has_addition |= is_addition;
        self.has_subtraction |= is_subtraction;
        self.forbids_contraction |=
            (is_product || is_sum) && !op.flags("fastmath").any(|flag| matches!(flag, "contract" | "fast"));
        self.has_arithmetic |= is_product
            || is_sum
            || op.kind::<Math>().is_some()
            || op.kind::<Arith>().is_some_and(|kind| !matches!(kind, Arith::Constant | Arith::Select | Arith::Bitcast))
            || matches!(op.kind(), Some(EmitC::Cmp | EmitC::Cast));
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            has_f64: self.has_f64 || other.has_f64,
            has_arithmetic: self.has_arithmetic || other.has_arithmetic,
            has_product: self.has_product || other.has_product,
            has_addition: self.has_addition || other.has_addition,
            has_subtraction: self.has_subtraction || other.has_subtraction,
            forbids_contraction: self.forbids_contraction || other.forbids_contraction,
        }
    }

    pub fn get_requirements(self) -> impl Iterator<Item = Requirement> {
        let can_fuse = self.has_product && (self.has_addition || self.has_subtraction) && self.forbids_contraction;
        [
            self.has_f64.then_some(Requirement::Double64),
            self.has_arithmetic.then_some(Requirement::NoExcessPrecision),
            can_fuse.then_some(Requirement::NoContraction),
            (can_fuse && self.has_addition && self.has_subtraction).then_some(Requirement::NoAddSubFusion),
        ]
        .into_iter()
        .flatten()
    }
}
