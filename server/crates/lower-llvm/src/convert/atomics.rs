//! `memref.atomic_rmw` and `memref.generic_atomic_rmw`.

use mlir_lens_dialects::llvm::types::exchanged;
use mlir_lens_dialects::{Llvm, MemRef};
use mlir_lens_ir::{FloatKind, Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use crate::TARGET;

/// What `atomicrmw` calls a kind of `memref.atomic_rmw`. It cannot multiply, and LLVM 19 has no `fmaximum`.
fn operation(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "addf" => "fadd",
        "addi" => "add",
        "assign" => "xchg",
        "maxnumf" => "fmax",
        "minnumf" => "fmin",
        "maxs" => "max",
        "maxu" => "umax",
        "mins" => "min",
        "minu" => "umin",
        "andi" => "_and",
        "ori" => "_or",
        "xori" => "_xor",
        _ => return None,
    })
}

impl Converter<'_> {
    pub(super) fn atomic(&mut self, op: Op<'_>) -> LegalizationResult {
        let ty = self.converted(op.result());
        let is_small_float = matches!(op.result().ty(), Type::Float(FloatKind::Exotic(_)));
        if is_small_float || !ty.width().is_some_and(|bits| bits >= 8 && bits.is_power_of_two()) {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("LLVM has no atomics on {}", op.result().ty()),
            )
            .with_help("use 8, 16, 32 or 64 bits"));
        }
        // MLIR's verifier lets these two kinds through on integers.
        if op.is(MemRef::AtomicRmw) && matches!(op.keyword("kind"), "maxnumf" | "minnumf") && !ty.is_float() {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("{} takes floats, and this is {ty}", op.keyword("kind")),
            ));
        }
        let address =
            self.element_address(op.operand(usize::from(op.is(MemRef::AtomicRmw))), op.group("indices"), true);
        let old = if op.is(MemRef::GenericAtomicRmw) {
            self.update_until_undisturbed(op, address, |converter, old| {
                op.region(0).arguments().for_each(|current| converter.map_value(current, old));
                let yielded = op.region(0).entry().and_then(|block| converter.block_body(block));
                yielded.and_then(|it| it.operands().next()).map_or(old, |new| converter.lookup_value(new))
            })
        } else {
            let value = self.lookup_value(op.operand(0));
            match operation(op.keyword("kind")) {
                Some(operation) => {
                    let update =
                        self.state.builder.op(Llvm::AtomicRmw).operands([address, value]).keyword("bin_op", operation);
                    update.keyword("ordering", "acq_rel").value(ty)
                }
                None => self.update_until_undisturbed(op, address, |converter, old| match op.keyword("kind") {
                    kind @ ("maximumf" | "minimumf") => {
                        converter.intrinsic(kind.trim_end_matches('f'), &[&ty], &[old, value]).value(ty.clone())
                    }
                    _ => converter.binary(if ty.is_float() { Llvm::Fmul } else { Llvm::Mul }, old, value),
                }),
            }
        };
        self.replace_op(op, old)
    }

    /// Stores what `update` makes of the element at `address`, again until nothing else has changed it meanwhile.
    /// Returns the element that was replaced.
    fn update_until_undisturbed(
        &mut self,
        op: Op<'_>,
        address: ValueId,
        update: impl FnOnce(&mut Self, ValueId) -> ValueId,
    ) -> ValueId {
        let ty = self.converted(op.result());
        let bits = Type::int(self.target_info.profile.get_width(&ty));
        let (attempt, done) = (self.state.builder.new_block("atomic.try"), self.state.builder.new_block("atomic.end"));
        let (first, expected) =
            (self.load(address, bits.clone()), self.state.builder.add_argument(attempt, bits.clone()));
        self.jump(attempt, vec![first]);
        self.enter(attempt);
        // Bits are compared, so that a NaN equals itself.
        let old = self.cast(Llvm::Bitcast, expected, ty);
        let new = update(self, old);
        self.state.builder.set_location(op);
        let new = self.cast(Llvm::Bitcast, new, bits.clone());
        let exchange = self
            .state
            .builder
            .op(Llvm::Cmpxchg)
            .operands([address, expected, new])
            .keyword("success_ordering", "acq_rel");
        let outcome = exchange.keyword("failure_ordering", "monotonic").value(exchanged(&bits));
        let (found, succeeded) = (self.extract(outcome, &[0], bits), self.extract(outcome, &[1], Type::I1));
        self.branch(succeeded, [(done, vec![]), (attempt, vec![found])]);
        self.enter(done);
        old
    }
}
