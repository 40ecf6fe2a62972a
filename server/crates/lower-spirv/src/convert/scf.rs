//! `scf`, as SPIR-V's selections and loops.

use mlir_lens_analysis::can_counter_overflow;
use mlir_lens_dialects::{Arith, Gpu, Scf, cf};
use mlir_lens_ir::{Attrs, BlockId, Op, Region, RegionId, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use crate::ops::Spirv;
use crate::{PROFILE, TARGET};

/// Given the carried values, emits the test of a loop. Returns whether it goes on, and what it passes on either way.
type Test<'f, 'e> = &'f mut dyn FnMut(&mut Converter<'e>, &[ValueId]) -> (ValueId, Vec<ValueId>);
/// Given what the test passed on, emits the rest of a round and returns the next carried values.
type Round<'f, 'e> = &'f mut dyn FnMut(&mut Converter<'e>, &[ValueId]) -> Vec<ValueId>;
/// The same, given the counter and the carried values.
type CountedRound<'f, 'e> = &'f mut dyn FnMut(&mut Converter<'e>, ValueId, &[ValueId]) -> Vec<ValueId>;

/// Rejects an op with a region of several blocks.
pub(super) fn check_structured(op: Op<'_>) -> LegalizationResult {
    let branch = op.regions().filter(|region| region.blocks().len() > 1).find_map(Region::terminator);
    branch.filter(|it| it.successors().len() > 0).map_or(Ok(()), |branch| {
        let error = LegalizationError::new(branch, TARGET, "SPIR-V's control flow is structured");
        // That pass visits only `func.func`.
        let help = match op.is(Gpu::Func) || op.ancestors().any(|outer| outer.is(Gpu::Func)) {
            true => "use scf.if and scf.while, or move the branches to a func.func and run mlir-opt --lift-cf-to-scf",
            false => "use scf.if and scf.while, or run mlir-opt --lift-cf-to-scf first",
        };
        Err(error.with_help(help))
    })
}

impl<'e> Converter<'e> {
    pub(super) fn scf(&mut self, op: Op<'_>, kind: Scf) -> LegalizationResult {
        check_structured(op)?;
        if kind != Scf::ExecuteRegion && op.operand_types().chain(op.result_types()).any(|ty| ty.as_memref().is_some())
        {
            let error = LegalizationError::new(op, TARGET, "SPIR-V cannot choose a buffer at run time");
            return Err(error.with_help("carry an offset into one buffer instead"));
        }
        let operands = self.lookup_values(op.operands());
        let results = match kind {
            Scf::ExecuteRegion => {
                self.inline_block(op);
                return Ok(());
            }
            Scf::If | Scf::IndexSwitch => self.selection(op, operands[0])?,
            Scf::For => {
                let (predicate, bounds) =
                    (if op.has("unsignedCmp") { "ult" } else { "slt" }, [0, 1, 2].map(|at| operands[at]));
                self.counted_loop(
                    predicate,
                    op.operand(0).ty(),
                    bounds,
                    can_counter_overflow(op, PROFILE.index_bits),
                    &operands[3..],
                    &mut |converter, counter, carried| {
                        let next = converter.run(op.region(0), &[&[counter], carried].concat());
                        converter.set_location(op);
                        next
                    },
                )
            }
            Scf::While => {
                let test = &mut |converter: &mut Self, carried: &[ValueId]| {
                    let mut passed = converter.run(op.region(0), carried);
                    (passed.remove(0), passed)
                };
                self.loop_while(&operands, test, &mut |converter, passed| {
                    let next = converter.run(op.region(1), passed);
                    converter.set_location(op);
                    next
                })
            }
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        self.map_values(op.results(), &results);
        Ok(())
    }

    /// Converts the one block of `region` into the current block, and returns what its terminator passes on.
    pub(super) fn run(&mut self, region: Region<'_>, arguments: &[ValueId]) -> Vec<ValueId> {
        self.map_values(region.arguments(), arguments);
        let terminator = region.entry().and_then(|block| self.block_body(block));
        let passed = terminator.into_iter().flat_map(Op::operands);
        let passed = self.lookup_values(passed);
        if terminator.is_some() { passed } else { self.after_unknown_terminator(region) }
    }

    /// Stand-ins for what the last op of `region`, which has been rejected, would have passed on.
    fn after_unknown_terminator(&mut self, region: Region<'_>) -> Vec<ValueId> {
        let count = region.parent().map_or(0, |owner| owner.results().len()) + 1;
        vec![self.undefined(Type::I1); count]
    }

    /// Converts an op whose one block simply runs.
    pub(super) fn inline_block(&mut self, op: Op<'_>) {
        let terminator = op.region(0).entry().and_then(|block| self.block_body(block));
        for (result, yielded) in op.results().zip(terminator.into_iter().flat_map(Op::operands)) {
            self.state.mapping.set(result, self.state.mapping.get(yielded).cloned());
        }
    }

    /// A new region, whose first block is current while `fill` runs.
    pub(super) fn new_region<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> (RegionId, T) {
        let (region, entry) = self.state.builder.single_block_region();
        let outer = (self.state.builder.block, self.region, std::mem::take(&mut self.constants));
        (self.state.builder.block, self.region) = (entry, Some(region));
        let outcome = fill(self);
        (self.state.builder.block, self.region, self.constants) = outer;
        (region, outcome)
    }

    /// Puts `block` after those that are there, and goes on in it.
    fn enter(&mut self, block: BlockId) {
        self.region.into_iter().for_each(|region| self.state.builder.attach(region, block));
        self.state.builder.block = block;
        self.constants.clear();
    }

    fn jump(&mut self, block: BlockId, arguments: &[ValueId]) {
        self.state.builder.op(Spirv::Branch).operands(arguments.iter().copied()).successors([block]).build();
    }

    fn branch(&mut self, condition: ValueId, blocks: [BlockId; 2]) {
        self.state.builder.op(Spirv::BranchConditional).operand(condition).successors(blocks).build();
    }

    /// A selection or a loop. `fill` ends in the merge block, and returns the results.
    fn construct_of(&mut self, kind: Spirv, fill: impl FnOnce(&mut Self) -> Vec<ValueId>) -> Vec<ValueId> {
        let (region, types) = self.new_region(|converter| {
            let results = fill(converter);
            converter.state.builder.op(Spirv::Merge).operands(results.iter().copied()).build();
            results.into_iter().map(|result| converter.ty(result)).collect::<Vec<_>>()
        });
        let construct = self.state.builder.op(kind).region(region).results(types).build();
        self.state.builder.body.op(construct).results().map(|result| result.id).collect()
    }

    fn selection(&mut self, op: Op<'_>, selector: ValueId) -> LegalizationResult<Vec<ValueId>> {
        let cases = op.attrs().ints("cases");
        if let Some(case) = cases.iter().find(|&&case| i32::try_from(case).is_err()) {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("an index has {} bits here, which the case {case} does not fit", PROFILE.index_bits),
            ));
        }
        Ok(self.construct_of(Spirv::Selection, |converter| {
            let names = if op.is(Scf::If) { ["then", "else"] } else { ["default", "case"] };
            let merge = converter.state.builder.new_block("merge");
            let results: Vec<_> = op
                .result_types()
                .map(|ty| converter.state.builder.add_argument(merge, converter.convert(ty)))
                .collect();
            let start = |(at, region): (usize, Region<'_>)| {
                if region.is_empty() { merge } else { converter.state.builder.new_block(names[at.min(1)]) }
            };
            let starts: Vec<_> = op.regions().enumerate().map(start).collect();
            if op.is(Scf::If) {
                converter.branch(selector, [starts[0], starts[1]]);
            } else {
                let mut attrs = Attrs::default();
                cf::set_cases(&Type::I32, &cases.iter().map(|&case| (case, 0)).collect::<Vec<_>>(), &mut attrs);
                converter
                    .state
                    .builder
                    .op(Spirv::Switch)
                    .attrs(attrs)
                    .operand(selector)
                    .successors(starts.iter().copied())
                    .build();
            }
            for (region, start) in op.regions().zip(starts).filter(|(_, start)| *start != merge) {
                converter.enter(start);
                let yielded = converter.run(region, &[]);
                converter.set_location(op);
                converter.jump(merge, &yielded);
            }
            converter.enter(merge);
            results
        }))
    }

    /// A loop that ends when `test` says so, and then gives what that passes on.
    pub(super) fn loop_while(&mut self, initial: &[ValueId], test: Test<'_, 'e>, round: Round<'_, 'e>) -> Vec<ValueId> {
        self.construct_of(Spirv::Loop, |converter| {
            let [header, check, body, again, merge] =
                ["loop", "test", "body", "continue", "merge"].map(|name| converter.state.builder.new_block(name));
            let carried: Vec<_> = initial
                .iter()
                .map(|&value| converter.state.builder.add_argument(header, converter.ty(value)))
                .collect();
            converter.jump(header, initial);
            converter.enter(header);
            // A header is one block, which a test with a selection in it is not.
            converter.jump(check, &[]);
            converter.enter(check);
            let (goes_on, passed) = test(converter, &carried);
            converter.branch(goes_on, [body, merge]);
            converter.enter(body);
            let next = round(converter, &passed);
            converter.jump(again, &[]);
            converter.enter(again);
            converter.jump(header, &next);
            converter.enter(merge);
            passed
        })
    }

    /// Counts in the source type `ty` from `bounds[0]`, while `predicate` holds against `bounds[1]`, by `bounds[2]`.
    /// With `can_overflow`, the last increment stops at `bounds[1]`.
    pub(super) fn counted_loop(
        &mut self,
        predicate: &str,
        ty: &Type,
        bounds: [ValueId; 3],
        can_overflow: bool,
        initial: &[ValueId],
        round: CountedRound<'_, 'e>,
    ) -> Vec<ValueId> {
        let counter = std::cell::Cell::new(bounds[0]);
        let test = &mut |converter: &mut Self, carried: &[ValueId]| {
            counter.set(carried[0]);
            (converter.compare(predicate, ty, [carried[0], bounds[1]]), carried[1..].to_vec())
        };
        self.loop_while(&[&bounds[..1], initial].concat(), test, &mut |converter, carried| {
            let next = round(converter, counter.get(), carried);
            let mut stepped = converter.combine(Arith::Addi, ty, &[counter.get(), bounds[2]]);
            if can_overflow && let Some(remaining) = converter.combine(Arith::Subi, ty, &[bounds[1], counter.get()]) {
                let is_last = converter.compare("ule", ty, [remaining, bounds[2]]);
                stepped = stepped.map(|sum| converter.select(is_last, bounds[1], sum));
            }
            stepped.into_iter().chain(next).collect()
        })
    }
}
