//! Which values may refer to a stack allocation.

use mlir_lens_dialects::{Func, Llvm, MemRef, cf};
use mlir_lens_ir::{Op, Trait, Type, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::{Numbering, is_unranked};
use super::{Content, GetDefinition};
use crate::{UseMap, referenced_symbols};

/// How many functions are searched for a store of an address, before one is assumed.
const MAX_SEARCHED_CALLEES: usize = 64;

/// For each value that may refer to an allocation of `content`, the lowest number of a used value that it may flow to.
/// That is 0 if it may be stored in memory.
pub(super) fn find_earliest_aliases(
    numbering: &Numbering<'_>,
    content: Content,
    get_definition: GetDefinition<'_>,
) -> FxHashMap<ValueId, u32> {
    let allocations = numbering.allocations.iter().filter(|it| it.content == content);
    let mut pending: Vec<_> =
        allocations.filter(|it| it.is_in_cycle || it.scope.is_some()).map(|it| it.value).collect();
    if pending.is_empty() {
        return FxHashMap::default();
    }
    let mut graph = FlowGraph { content, forwarded: FxHashMap::default() };
    numbering.function.walk(&mut |op| graph.add_op(op));
    let use_map = UseMap::new([numbering.function]);
    let mut callees = Callees { get_definition, answers: FxHashMap::default() };
    let mut reached: FxHashSet<_> = pending.iter().map(|value| value.id).collect();
    let (mut sources, mut sinks) = (FxHashMap::<ValueId, Vec<ValueId>>::default(), vec![]);
    while let Some(value) = pending.pop() {
        let uses @ [_, ..] = use_map.get_users(value) else { continue };
        let is_captured = uses.iter().any(|&user| is_captured_by(user, value, &mut callees));
        sinks.push((if is_captured { 0 } else { numbering.get_number(value) }, value.id));
        let derived = uses.iter().flat_map(|&user| graph.get_derived_results(user, value));
        for target in derived.chain(graph.forwarded.get(&value.id).into_iter().flatten().copied()) {
            sources.entry(target.id).or_default().push(value.id);
            pending.extend(reached.insert(target.id).then_some(target));
        }
    }
    // Lowest first, so that each value is visited once.
    sinks.sort_unstable_by_key(|&(number, _)| number);
    let mut earliest = FxHashMap::default();
    for (number, sink) in sinks {
        let mut pending = vec![sink];
        while let Some(value) = pending.pop() {
            earliest.entry(value).or_insert_with(|| {
                pending.extend(sources.get(&value).into_iter().flatten());
                number
            });
        }
    }
    earliest
}

struct FlowGraph<'a> {
    content: Content,
    /// The block arguments and results that control flow passes each value to.
    forwarded: FxHashMap<ValueId, Vec<Value<'a>>>,
}

impl<'a> FlowGraph<'a> {
    fn forward(&mut self, pairs: impl IntoIterator<Item = (Value<'a>, Value<'a>)>) {
        for (source, target) in pairs {
            self.forwarded.entry(source.id).or_default().push(target);
        }
    }

    fn add_op(&mut self, op: Op<'a>) {
        if op.is_verified() && op.successors().len() > 0 {
            cf::edges(op).for_each(|(block, passed)| self.forward(passed.into_iter().zip(block.arguments())));
        } else {
            self.forward(op.list_forwarded_operands());
        }
    }

    /// The results of `user` that may refer to the same allocation as its `operand`.
    fn get_derived_results(&self, user: Op<'a>, operand: Value<'a>) -> impl Iterator<Item = Value<'a>> {
        let is_possible = !user.is_load() && !user.is_region_branch();
        user.results().filter(move |&result| match self.content {
            // A call's result is a copy of the descriptor.
            Content::Descriptor => is_possible && is_unranked(result) && !is_call(user),
            // What is computed from an address may be one too.
            Content::Buffer => {
                is_possible
                    && (operand.ty().as_memref().is_none()
                        || can_hold_address(result.ty())
                        || user.is(MemRef::ExtractAlignedPointerAsIndex))
            }
        })
    }
}

fn is_call(op: Op<'_>) -> bool {
    matches!(op.kind(), Some(Func::Call | Func::CallIndirect)) || op.is(Llvm::Call)
}

fn can_hold_address(ty: &Type) -> bool {
    matches!(ty, Type::MemRef(_) | Type::Dialect(_) | Type::Opaque(_))
}

/// Whether `user` may keep the address that its `operand` holds, other than in its results.
fn is_captured_by(user: Op<'_>, operand: Value<'_>, callees: &mut Callees<'_>) -> bool {
    let is_memref = operand.ty().as_memref().is_some();
    match () {
        () if !user.is_verified() => true,
        () if user.is_region_branch() => false,
        () if user.has_trait(Trait::Terminator) => {
            user.parent().is_some_and(|parent| !parent.is_region_branch() && !parent.has_trait(Trait::Function))
        }
        () if is_call(user) => {
            user.operand_types().any(|ty| ty.as_memref().is_some() && can_hold_address(ty.element()))
                || callees.can_store_address(user)
        }
        () if let Some(stored) = user.get_stored_value() => stored == operand,
        () if user.regions().len() > 0 => true,
        () if is_memref => user.kind::<MemRef>().is_none() && user.result_types().any(Type::is_dialect_type),
        () => !user.has_trait(Trait::Pure) && !user.is_load(),
    }
}

struct Callees<'a> {
    get_definition: GetDefinition<'a>,
    answers: FxHashMap<String, bool>,
}

impl Callees<'_> {
    /// Whether the function that `call` runs may store an address. One that is only declared is taken not to.
    fn can_store_address(&mut self, call: Op<'_>) -> bool {
        let address_op = || call.operands().next()?.defining_op().filter(|op| op.is(Func::Constant));
        let name = match call.attrs().text("callee") {
            "" => address_op().map_or("", |op| op.attrs().text("value")),
            name => name,
        };
        let get_definition = self.get_definition;
        *self.answers.entry(name.into()).or_insert_with(|| {
            let (mut pending, mut visited, mut has_store) = (vec![name], FxHashSet::default(), false);
            while !has_store && let Some(name) = pending.pop() {
                let Some(callee) = visited.insert(name).then(|| get_definition(name)).flatten() else {
                    continue;
                };
                has_store = callee.has_trait(Trait::Function) && visited.len() > MAX_SEARCHED_CALLEES;
                callee.walk(&mut |op| {
                    has_store |= op.get_stored_value().is_some_and(|value| can_hold_address(value.ty()));
                });
                pending.extend(referenced_symbols(callee));
            }
            has_store
        })
    }
}
