//! `scf`, as blocks and branches. Values that regions carry or yield become block arguments.

use mlir_lens_analysis::{can_counter_overflow, is_unreachable};
use mlir_lens_dialects::{Llvm, Scf};
use mlir_lens_ir::{BlockId, Op, Region, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use mlir_lens_transforms::IndexMath;

use super::Converter;
use super::descriptor::Travel::Compact;
use crate::TARGET;

/// Emits a loop's body, given the counter and the carried values, and returns the next carried values.
type LoopBody<'f, 'e> = &'f mut dyn FnMut(&mut Converter<'e>, ValueId, &[ValueId]) -> Vec<ValueId>;

/// Whether `region` ends by leaving the whole function.
fn returns(region: Region<'_>) -> bool {
    region.terminator().is_some_and(|end| end.is(Llvm::Return))
}

impl<'e> Converter<'e> {
    pub(super) fn scf(&mut self, op: Op<'_>, kind: Scf) -> LegalizationResult {
        match kind {
            Scf::For => self.for_loop(op),
            Scf::If => self.if_else(op),
            Scf::While => self.while_loop(op),
            Scf::IndexSwitch => self.index_switch(op),
            Scf::ExecuteRegion if op.region(0).blocks().len() == 1 && !returns(op.region(0)) => self.inline_block(op),
            Scf::ExecuteRegion => {
                let end = self.block_for("region.end", op.results());
                self.graph(op.region(0), &mut |converter, exit| converter.yield_to(end, exit));
                self.join(op, end);
            }
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        }
        Ok(())
    }

    /// Makes each of `targets` what the same of `sources` is.
    pub(super) fn forward<'a>(
        &mut self,
        targets: impl Iterator<Item = Value<'a>>,
        sources: impl Iterator<Item = Value<'a>>,
    ) {
        for (target, source) in targets.zip(sources) {
            let mapped = self.lookup_mapped(source);
            self.bind(target, mapped);
        }
    }

    /// Converts the one block of `region`, and returns its terminator, unless that is never reached.
    fn run<'a>(&mut self, region: Region<'a>) -> Option<Op<'a>> {
        let terminator = self.block_body(region.entry()?)?;
        Some(terminator).filter(|&it| !is_unreachable(it))
    }

    /// Converts an op whose one block simply runs.
    pub(super) fn inline_block(&mut self, op: Op<'_>) {
        match self.run(op.region(0)) {
            Some(terminator) => self.forward(op.results(), terminator.operands()),
            None => {
                self.state.builder.op(Llvm::Unreachable).build();
                let end = self.block_for("region.end", op.results());
                self.join(op, end);
            }
        }
    }

    fn yield_to(&mut self, block: BlockId, terminator: Op<'_>) {
        let yielded = self.flattened(terminator.operands(), Compact);
        self.jump(block, yielded);
    }

    /// Converts the one block of `region` into the current block, and goes on to `next` with what it yields.
    fn run_then(&mut self, region: Region<'_>, next: BlockId) {
        match self.run(region) {
            Some(terminator) => self.yield_to(next, terminator),
            None => drop(self.state.builder.op(Llvm::Unreachable).build()),
        }
    }

    /// Goes on in `end`, whose arguments are the results of `op`.
    fn join(&mut self, op: Op<'_>, end: BlockId) {
        self.state.builder.set_location(op);
        self.enter(end);
        self.bind_arguments(op.results(), Compact);
    }

    /// Runs `body` from `bounds[0]` while `predicate` holds against `bounds[1]`, in steps of `bounds[2]`.
    /// With `can_overflow`, the last increment stops at `bounds[1]`.
    fn counted_loop(
        &mut self,
        name: &str,
        predicate: &str,
        bounds: [ValueId; 3],
        can_overflow: bool,
        initial: &[ValueId],
        body: LoopBody<'_, 'e>,
    ) -> Vec<ValueId> {
        let [test, round, end] =
            ["cond", "body", "end"].map(|part| self.state.builder.new_block(&format!("{name}.{part}")));
        let entering = [&bounds[..1], initial].concat();
        let carried: Vec<_> =
            entering.iter().map(|&value| self.state.builder.add_argument(test, self.ty(value))).collect();
        self.jump(test, entering);
        self.enter(test);
        let goes_on = self.compare(predicate, carried[0], bounds[1]);
        self.branch(goes_on, [(round, vec![]), (end, vec![])]);
        self.enter(round);
        let mut next = body(self, carried[0], &carried[1..]);
        let mut next_counter = self.binary(Llvm::Add, carried[0], bounds[2]);
        if can_overflow {
            let remaining = self.binary(Llvm::Sub, bounds[1], carried[0]);
            self.state.builder.suggest_name(remaining, "remaining");
            let is_last = self.compare("ule", remaining, bounds[2]);
            next_counter = self.select(is_last, bounds[1], next_counter);
        }
        next.insert(0, next_counter);
        self.jump(test, next);
        self.enter(end);
        carried[1..].to_vec()
    }

    /// Runs `body` for each index below `count`.
    pub(super) fn count_to(
        &mut self,
        name: &str,
        count: ValueId,
        initial: &[ValueId],
        body: LoopBody<'_, 'e>,
    ) -> Vec<ValueId> {
        let bounds = [self.index_constant(0), count, self.index_constant(1)];
        self.counted_loop(name, "slt", bounds, false, initial, body)
    }

    fn for_loop(&mut self, op: Op<'_>) {
        let bounds = [0, 1, 2].map(|at| self.lookup_value(op.operand(at)));
        let (initial, region) = (self.flattened(op.operands().skip(3), Compact), op.region(0));
        let predicate = if op.has("unsignedCmp") { "ult" } else { "slt" };
        let saved_stack = self.save_stack_for(op);
        let can_overflow = can_counter_overflow(op, self.target_info.profile.index_bits);
        let results =
            self.counted_loop("for", predicate, bounds, can_overflow, &initial, &mut |converter, counter, carried| {
                converter.bind_flattened(region.arguments(), &[&[counter], carried].concat(), Compact);
                let next = converter.run(region).map(|terminator| converter.flattened(terminator.operands(), Compact));
                converter.state.builder.set_location(op);
                saved_stack.into_iter().for_each(|saved| converter.end_stack_scope(saved));
                next.unwrap_or_else(|| carried.to_vec())
            });
        self.bind_flattened(op.results(), &results, Compact);
    }

    fn if_else(&mut self, op: Op<'_>) {
        let (condition, end) = (self.lookup_value(op.operand(0)), self.block_for("if.end", op.results()));
        let starts = [(0, "if.then"), (1, "if.else")]
            .map(|(at, name)| if op.region(at).is_empty() { end } else { self.state.builder.new_block(name) });
        self.branch(condition, starts.map(|start| (start, vec![])));
        for (region, start) in op.regions().zip(starts).filter(|(_, start)| *start != end) {
            self.enter(start);
            self.run_then(region, end);
        }
        self.join(op, end);
    }

    fn index_switch(&mut self, op: Op<'_>) {
        let (selector, end) = (self.lookup_value(op.operand(0)), self.block_for("switch.end", op.results()));
        let start = |at| self.state.builder.new_block(if at == 0 { "switch.default" } else { "switch.case" });
        let starts: Vec<_> = (0..op.regions().len()).map(start).collect();
        // The cases have 64 bits, however narrow an index is.
        let wide = if self.target_info.index.width() < Some(64) { Type::I64 } else { self.target_info.index.clone() };
        let selector = self.resize(Llvm::Sext, selector, wide);
        self.switch(selector, op.attrs().ints("cases"), starts.iter().map(|&start| (start, vec![])).collect());
        for at in (1..starts.len()).chain([0]) {
            self.enter(starts[at]);
            self.run_then(op.region(at), end);
        }
        self.join(op, end);
    }

    fn while_loop(&mut self, op: Op<'_>) {
        let (before, after) = (op.region(0), op.region(1));
        let test = self.block_for("while.cond", before.arguments());
        let [round, end] = ["while.body", "while.end"].map(|name| self.state.builder.new_block(name));
        let saved_stack = self.save_stack_for(op);
        self.yield_to(test, op);
        self.enter(test);
        self.bind_arguments(before.arguments(), Compact);
        let Some(condition) = self.run(before) else { return };
        let goes_on = self.lookup_value(condition.operand(0));
        self.forward(after.arguments(), condition.operands().skip(1));
        self.forward(op.results(), condition.operands().skip(1));
        self.branch(goes_on, [(round, vec![]), (end, vec![])]);
        self.enter(round);
        match self.run(after) {
            Some(terminator) => {
                saved_stack.into_iter().for_each(|saved| self.restore_stack(saved));
                self.yield_to(test, terminator);
            }
            None => drop(self.state.builder.op(Llvm::Unreachable).build()),
        }
        self.enter(end);
        self.state.builder.set_location(op);
        saved_stack.into_iter().for_each(|saved| self.end_stack_scope(saved));
    }
}
