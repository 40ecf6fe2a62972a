//! `scf`. Values that regions carry or yield live in variables.

use mlir_lens_analysis::{can_counter_overflow, constant_int};
use mlir_lens_dialects::{EmitC, Scf};
use mlir_lens_export_c::SizeWidth;
use mlir_lens_ir::{Attr, Op, Region, RegionId, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::arith::{Sign, needed_sign, with_sign};
use super::{Converter, MappedValue};
use crate::TARGET;
use crate::index_width::count_constant_bits;

type Variables = Vec<Vec<ValueId>>;

/// The variables that a region yields one value into.
#[derive(Clone)]
pub(super) struct Slot {
    variables: Vec<ValueId>,
    /// The source value that they hold when the region starts.
    content: Option<ValueId>,
}

fn variables_of(slots: &[Slot]) -> Variables {
    slots.iter().map(|slot| slot.variables.clone()).collect()
}

/// Whether the results of an `scf.execute_region` are just what its only block yields.
fn needs_no_variables(op: Op<'_>) -> bool {
    let yields = |end: Op<'_>| end.operands().len() == op.results().len();
    op.region(0).blocks().len() == 1 && op.region(0).terminator().is_none_or(yields)
}

/// The name of the source op whose loop nest starts at `for_op`, if that is a `linalg` or `tensor` op.
fn find_source_op_name(for_op: Op<'_>) -> Option<&str> {
    let name = for_op.body.text().get(for_op.name_span().range())?.trim_matches('"');
    let is_outermost = for_op.parent().is_none_or(|parent| parent.name_span() != for_op.name_span());
    (is_outermost && matches!(name.split_once('.'), Some(("linalg" | "tensor", _)))).then_some(name)
}

impl Converter<'_> {
    pub(super) fn scf(&mut self, op: Op<'_>, kind: Scf) -> LegalizationResult {
        match kind {
            Scf::For if *op.operand(0).ty() == Type::I1 => {
                return Err(
                    LegalizationError::new(op, TARGET, "C cannot count in a bool").with_help("extend the bounds to i8")
                );
            }
            Scf::For => self.with_stack_slots(op, Self::for_loop),
            Scf::If => self.if_else(op),
            Scf::While => self.with_stack_slots(op, Self::while_loop),
            Scf::IndexSwitch => self.index_switch(op),
            Scf::ExecuteRegion if needs_no_variables(op) => self.inline_block(op),
            Scf::ExecuteRegion => self.inline_blocks(op),
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        }
        Ok(())
    }

    pub(super) fn all_variables_for<'a>(&mut self, sources: impl Iterator<Item = Value<'a>>) -> Variables {
        sources.map(|source| self.variables_for(source)).collect()
    }

    /// Where `result` is wanted by the region around its op, or else new variables named after `namesake`.
    fn slot_for(&mut self, result: Value<'_>, namesake: Value<'_>) -> Slot {
        self.slots.remove(&result.id).unwrap_or_else(|| Slot { variables: self.variables_for(namesake), content: None })
    }

    fn slots_for(&mut self, op: Op<'_>) -> Vec<Slot> {
        op.results().map(|result| self.slot_for(result, result)).collect()
    }

    /// Assigns each of `sources` to its slot, unless it is there already.
    fn fill<'a>(&mut self, slots: &[Slot], sources: impl Iterator<Item = Value<'a>>) {
        let changing = slots.iter().zip(sources).filter(|(slot, source)| slot.content != Some(source.id));
        let (variables, sources): (Vec<_>, Vec<_>) =
            changing.map(|(slot, source)| (slot.variables.clone(), source)).unzip();
        self.assign_all(&variables, sources);
    }

    /// Converts the one block of `region`, and leaves what it yields in `slots`. A loop or branch whose result is
    /// yielded works in that slot directly, which is safe because carried values are loaded as the region starts.
    fn yield_into(&mut self, region: Region<'_>, slots: &[Slot]) {
        let mut slots = slots.to_vec();
        for (slot, value) in slots.iter_mut().zip(region.terminator().into_iter().flat_map(Op::operands)) {
            let takes_slot = value.defining_op().is_some_and(|op| {
                matches!(op.kind(), Some(Scf::For | Scf::If | Scf::IndexSwitch)) && Some(op.block()) == region.entry()
            });
            if takes_slot && !self.slots.contains_key(&value.id) {
                self.slots.insert(value.id, slot.clone());
                slot.content = Some(value.id);
            }
        }
        if let Some(terminator) = region.entry().and_then(|block| self.block_body(block)) {
            self.abort_if_unreachable(terminator);
            self.fill(&slots, terminator.operands());
        }
    }

    fn branch(&mut self, region: Region<'_>, slots: &[Slot]) -> RegionId {
        if region.is_empty() { self.state.builder.new_region() } else { self.region(|it| it.yield_into(region, slots)) }
    }

    /// Converts an op whose one block simply runs.
    pub(super) fn inline_block(&mut self, op: Op<'_>) {
        let Some(terminator) = op.region(0).entry().and_then(|block| self.block_body(block)) else { return };
        self.abort_if_unreachable(terminator);
        for (result, yielded) in op.results().zip(terminator.operands()) {
            let mapped = self.lookup_mapped(yielded);
            self.bind(result, mapped);
        }
    }

    fn for_loop(&mut self, op: Op<'_>) {
        let bounds = || op.operands().take(3);
        let sign = if op.has("unsignedCmp") { Sign::Unsigned } else { needed_sign(bounds().take(2), Sign::Signed) };
        let (body, carried) = (op.region(0), || op.region(0).arguments().skip(1));
        // The variables are named after the results, unless those have only a number.
        let has_word = |value: &Value<'_>| {
            value.name().starts_with(|first: char| !first.is_ascii_digit()) && value.pack_index().is_none()
        };
        let slot = |(result, inner)| self.slot_for(result, Some(result).filter(has_word).unwrap_or(inner));
        let mut slots: Vec<_> = op.results().zip(carried()).map(slot).collect();
        let variables = variables_of(&slots);
        self.fill(&slots, op.operands().skip(3));
        slots.iter_mut().zip(carried()).for_each(|(slot, inner)| slot.content = Some(inner.id));
        if let Some(name) = find_source_op_name(op) {
            self.verbatim(&format!("// {name}"), &[]);
        }
        let needs_exit_test = self.needs_exit_test(op, sign);
        let bounds: Vec<_> = bounds().map(|bound| self.read_as(bound, sign)).collect();
        let region = self.region(|converter| {
            let counter = converter.state.builder.add_argument(converter.state.builder.block, converter.ty(bounds[0]));
            body.arguments().take(1).for_each(|source| converter.bind(source, MappedValue::Scalar(counter)));
            converter.bind_loaded(carried(), &variables);
            converter.free_stack_slots(op);
            converter.yield_into(body, &slots);
            if needs_exit_test {
                converter.state.builder.set_location(op);
                converter.break_after_last_iteration(op, counter, bounds[1], bounds[2]);
                // The comments at the end of the body stay with its terminator.
                body.terminator().into_iter().for_each(|terminator| converter.state.builder.set_location(terminator));
            }
        });
        self.state.builder.set_location(op);
        self.state.builder.op(EmitC::For).operands(bounds).region(region).build();
        self.bind_loaded(op.results(), &variables);
    }

    /// Whether the last increment of the counter of `op`, which counts with `sign`, may overflow.
    fn needs_exit_test(&self, op: Op<'_>, sign: Sign) -> bool {
        // Signed bounds that are counted as unsigned leave room for any positive step.
        if sign == Sign::Unsigned && !op.has("unsignedCmp") {
            return false;
        }
        // Where a constant needs more bits, `size_t` must have them.
        let constants = op.operands().take(3).filter_map(constant_int).map(count_constant_bits);
        let min_bits = constants.fold(SizeWidth::MIN_BITS, u32::max);
        let widths = [16, 32, 64]
            .into_iter()
            .filter(|&bits| self.profile.get_stated_index_bits().map_or(bits >= min_bits, |it| it == bits));
        widths.into_iter().any(|bits| can_counter_overflow(op, bits))
    }

    fn break_after_last_iteration(&mut self, op: Op<'_>, counter: ValueId, bound: ValueId, step: ValueId) {
        let unsigned = with_sign(op.operand(0).ty(), Sign::Unsigned);
        let [counter, bound, step] = [counter, bound, step].map(|value| self.cast(value, unsigned.clone()));
        let remaining = self.binary(EmitC::Sub, bound, counter);
        let is_last = self.compare("le", remaining, step);
        self.if_then(is_last, |converter| converter.verbatim("break;", &[]));
    }

    fn if_else(&mut self, op: Op<'_>) {
        let slots = self.slots_for(op);
        let condition = self.lookup_value(op.operand(0));
        let mut regions = [0, 1].map(|position| self.branch(op.region(position), &slots));
        let otherwise = self.state.builder.body.region(regions[1]);
        if otherwise.entry().is_some_and(|block| block.ops().nth(1).is_none()) {
            regions[1] = self.state.builder.new_region();
        }
        self.state.builder.set_location(op);
        self.state.builder.op(EmitC::If).operand(condition).regions(regions).build();
        self.bind_loaded(op.results(), &variables_of(&slots));
    }

    fn index_switch(&mut self, op: Op<'_>) {
        let slots = self.slots_for(op);
        let cases = op.attrs().ints("cases");
        let selector =
            self.read_as(op.operand(0), if cases.iter().any(|&case| case < 0) { Sign::Signed } else { Sign::Unsigned });
        let mut regions: Vec<_> =
            op.regions().skip(1).chain([op.region(0)]).map(|region| self.branch(region, &slots)).collect();
        regions.rotate_right(1);
        self.state.builder.set_location(op);
        self.state
            .builder
            .op(EmitC::Switch)
            .operand(selector)
            .attr("cases", Attr::Ints(64, cases.into()))
            .regions(regions)
            .build();
        self.bind_loaded(op.results(), &variables_of(&slots));
    }

    /// An endless loop that breaks between the two regions.
    fn while_loop(&mut self, op: Op<'_>) {
        let (before, after) = (op.region(0), op.region(1));
        let carried = self.all_variables_for(before.arguments());
        self.assign_all(&carried, op.operands());
        let forwarded: Vec<_> =
            before.terminator().into_iter().flat_map(|condition| condition.operands().skip(1)).collect();
        // A result that is a carried value is still in that variable after the loop.
        let carried_as = |value: &Value<'_>| before.arguments().position(|argument| argument == *value);
        let place = |(result, value): (Value<'_>, &Value<'_>)| {
            carried_as(value).map_or_else(|| self.variables_for(result), |at| carried[at].clone())
        };
        let results: Variables = op.results().zip(&forwarded).map(place).collect();
        let body = self.bare_region(|converter| {
            converter.bind_loaded(before.arguments(), &carried);
            converter.free_stack_slots(op);
            let Some(condition) = before.entry().and_then(|block| converter.block_body(block)) else { return };
            let goes_on = converter.lookup_value(condition.operand(0));
            let stops = converter.unary(EmitC::LogicalNot, goes_on);
            converter.if_then(stops, |converter| {
                for (variables, value) in
                    results.iter().zip(&forwarded).filter(|(_, value)| carried_as(value).is_none())
                {
                    converter.assign_all(std::slice::from_ref(variables), [*value]);
                }
                converter.verbatim("break;", &[]);
            });
            for (argument, &value) in after.arguments().zip(&forwarded) {
                let mapped = converter.lookup_mapped(value);
                converter.bind(argument, mapped);
            }
            let slot = |(variables, argument): (&Vec<ValueId>, Value<'_>)| {
                let alias = after.arguments().zip(&forwarded).find(|(_, value)| **value == argument);
                Slot { variables: variables.clone(), content: alias.map(|(alias, _)| alias.id) }
            };
            converter.yield_into(after, &carried.iter().zip(before.arguments()).map(slot).collect::<Vec<_>>());
        });
        self.state.builder.set_location(op);
        let forever = self.bare_region(|converter| {
            let truth = converter.bare_region(|converter| {
                let truth = converter.new_constant(Attr::Bool(true));
                converter.state.builder.op(EmitC::Yield).operand(truth).build();
            });
            let truth = converter.state.builder.op(EmitC::Expression).region(truth).value(Type::I1);
            converter.state.builder.op(EmitC::Yield).operand(truth).build();
        });
        self.state.builder.op(EmitC::Do).regions([body, forever]).build();
        self.bind_loaded(op.results(), &results);
    }
}
