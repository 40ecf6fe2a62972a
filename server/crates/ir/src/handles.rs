//! Read-only views of the ops, values, blocks and regions in a [`Body`].

use std::fmt::{self, Display};
use std::ops::{Deref, Range};

use crate::body::{OpData, OpName, id_at};
use crate::definition::{Answer, Arity, SEGMENT_SIZES, ValueDef, VerificationLevel};
use crate::{
    Attr, Attrs, BlockId, Body, Code, Definition, DefinitionId, Diagnostic, Error, OpDefinition, OpId, OpKind,
    RegionId, Span, Trait, Type, ValueId,
};

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $id:ty, $getter:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            pub body: &'a Body,
            pub id: $id,
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id
            }
        }

        impl Body {
            pub fn $getter(&self, id: $id) -> $name<'_> {
                $name { body: self, id }
            }
        }
    };
}

handle! {
    /// An op. It dereferences to its attributes: `op.int("alignment")`.
    Op, OpId, op
}
handle!(Value, ValueId, value);
handle!(Block, BlockId, block);
handle!(Region, RegionId, region);

/// A list that can be counted, walked from either end and walked again.
pub trait List<T>: ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {}
impl<T, I: ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone> List<T> for I {}

impl Body {
    /// The block of the outermost ops.
    pub fn root(&self) -> Block<'_> {
        self.block(self.root)
    }

    /// The outermost ops.
    pub fn ops(&self) -> impl List<Op<'_>> {
        self.root().ops()
    }

    /// The innermost op whose text covers `offset`.
    pub fn op_at(&self, offset: u32) -> Option<Op<'_>> {
        self.root().op_at(offset)
    }

    fn values<'a>(&'a self, ids: &'a [ValueId]) -> impl List<Value<'a>> {
        ids.iter().map(|&id| self.value(id))
    }
}

impl Deref for Op<'_> {
    type Target = Attrs;

    fn deref(&self) -> &Attrs {
        self.attrs()
    }
}

impl<'a> Op<'a> {
    pub(crate) fn data(self) -> &'a OpData {
        &self.body.ops[self.id]
    }

    /// The declaration, unless the op is unknown or broken. An op that has one also has the operands, results,
    /// regions, successors and attributes that it declares. This says only that the op was parsed: see
    /// [`Op::is_verified`] and [`Op::is_lowerable`].
    pub fn definition(self) -> Option<&'a OpDefinition> {
        if let OpName::Declared(id) = self.data().name { Some(self.body.resolve(id)) } else { None }
    }

    pub fn name(self) -> &'a str {
        match &self.data().name {
            OpName::Declared(id) => &self.body.resolve(*id).name,
            OpName::Opaque(name) => name,
        }
    }

    /// Which op of the dialect `K` this is.
    pub fn kind<K: OpKind>(self) -> Option<K> {
        if let OpName::Declared(DefinitionId::Builtin(definition)) = self.data().name {
            K::of(definition)
        } else {
            None
        }
    }

    pub fn is<K: OpKind>(self, kind: K) -> bool {
        self.kind() == Some(kind)
    }

    pub fn has_trait(self, property: Trait) -> bool {
        self.definition().is_some_and(|definition| definition.has(property))
    }

    /// Whether the op has `property`. Only a verified op certainly lacks one that its definition does not list.
    pub fn check_trait(self, property: Trait) -> Answer {
        match self.has_trait(property) {
            false if !self.is_verified() => Answer::Unknown,
            has_trait => has_trait.into(),
        }
    }

    /// Whether the op's definition has the rules and traits that MLIR implements in C++, at least for this form.
    pub fn is_verified(self) -> bool {
        self.definition().is_some_and(|definition| definition.level >= VerificationLevel::CommonForms)
    }

    /// See [`OpDefinition::is_lowerable`].
    pub fn is_lowerable(self) -> bool {
        self.definition().is_some_and(OpDefinition::is_lowerable)
    }

    /// From the first result to the end, regions and location included. Empty for an implicit terminator.
    pub fn span(self) -> Span {
        self.data().span
    }

    pub fn name_span(self) -> Span {
        self.data().name_span
    }

    /// Whether the text has it in generic form.
    pub fn is_generic(self) -> bool {
        self.body.text().as_bytes().get(self.name_span().start as usize) == Some(&b'"')
    }

    /// The trailing `loc(…)`; empty if there is none.
    pub fn location(self) -> Span {
        self.data().location
    }

    pub fn attrs(self) -> &'a Attrs {
        &self.data().attrs
    }

    /// The word of an attribute that is declared as an enumeration; empty if it is absent.
    pub fn keyword(self, name: &str) -> &'a str {
        let declared = self.definition().and_then(|definition| definition.attr_named(name));
        declared
            .zip(self.attrs().get(name))
            .and_then(|(slot, value)| slot.constraint.keyword(value))
            .unwrap_or_default()
    }

    /// The words of an attribute that is declared as flags, without `none`.
    pub fn flags(self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let keyword = Some(self.keyword(name)).filter(|keyword| !keyword.is_empty());
        let (listed, enumerated) = match self.attrs().get(name) {
            Some(Attr::Dialect(value)) if keyword.is_some() => (Some(value.get_keywords()), None),
            _ => (None, keyword),
        };
        listed.into_iter().flatten().chain(enumerated).filter(|&word| word != "none")
    }

    pub fn operands(self) -> impl List<Value<'a>> {
        self.body.values(&self.data().operands)
    }

    pub fn operand(self, position: usize) -> Value<'a> {
        self.body.value(self.data().operands[position])
    }

    pub fn operand_types(self) -> impl List<&'a Type> {
        self.operands().map(Value::ty)
    }

    pub fn results(self) -> impl List<Value<'a>> {
        let data = self.data();
        (data.first_result..data.first_result + data.result_count).map(|index| self.body.value(id_at(index)))
    }

    /// The first result, which the op must have.
    pub fn result(self) -> Value<'a> {
        debug_assert!(self.data().result_count > 0);
        self.body.value(id_at(self.data().first_result))
    }

    pub fn result_types(self) -> impl List<&'a Type> {
        self.results().map(Value::ty)
    }

    /// The types of its operands, results and block arguments, and those that it declares as a function or a global.
    pub fn list_types(self) -> impl Iterator<Item = &'a Type> {
        let declared = self.attrs().ty("function_type").parts().chain([self.attrs().ty("type")]);
        let arguments = self.regions().flat_map(Region::blocks).flat_map(|block| block.argument_types());
        self.operand_types().chain(self.result_types()).chain(declared).chain(arguments)
    }

    /// The operands or results that the declaration lists under `name`.
    pub fn group(self, name: &str) -> impl List<Value<'a>> + use<'a> {
        self.group_at(self.definition().map_or(usize::MAX, |definition| definition.group_index(name)))
    }

    /// The values of the declaration's group number `index`, counting operand groups and then result groups.
    pub fn group_at(self, index: usize) -> impl List<Value<'a>> {
        let data = self.data();
        let (operands, results) =
            self.definition().map_or((&[][..], &[][..]), |definition| (&definition.operands, &definition.results));
        let range = match index.checked_sub(operands.len()) {
            None => group_range(operands, index, data.operands.len(), || data.attrs.ints(SEGMENT_SIZES)),
            Some(index) if index < results.len() => group_range(results, index, data.result_count as usize, || &[]),
            Some(_) => 0..0,
        };
        let is_operand = index < operands.len();
        range.map(move |at| {
            self.body.value(if is_operand { data.operands[at] } else { id_at(data.first_result + at as u32) })
        })
    }

    /// A list whose entries are numbers in the attribute `numbers`, with `DYNAMIC` marking those that come from `group`.
    /// `Ok` is a number, and `Err` a value.
    pub fn mixed(self, group: &str, numbers: &str) -> Vec<Result<i64, Value<'a>>> {
        let mut values = self.group(group);
        let entry = |&number: &i64| if number == crate::DYNAMIC { values.next().map(Err) } else { Some(Ok(number)) };
        self.attrs().ints(numbers).iter().filter_map(entry).collect()
    }

    pub fn regions(self) -> impl List<Region<'a>> {
        self.data().regions.iter().map(|&id| self.body.region(id))
    }

    pub fn region(self, position: usize) -> Region<'a> {
        self.body.region(self.data().regions[position])
    }

    pub fn successors(self) -> impl List<Block<'a>> {
        self.data().successors.iter().map(|&id| self.body.block(id))
    }

    pub fn block(self) -> Block<'a> {
        self.body.block(self.data().block)
    }

    /// The op around this one, unless this is outermost in its body.
    pub fn parent(self) -> Option<Op<'a>> {
        self.block().parent()
    }

    /// The ops around this one, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Op<'a>> {
        std::iter::successors(self.parent(), |op| op.parent())
    }

    /// Visits this op and then each op inside it, in the order of the text.
    pub fn walk(self, visit: &mut impl FnMut(Op<'a>)) {
        visit(self);
        for op in self.regions().flat_map(Region::blocks).flat_map(Block::ops) {
            op.walk(visit);
        }
    }

    /// Whether every type and declared attribute is one that we know, so that the op's rules can be judged.
    pub fn is_fully_known(self) -> bool {
        let Some(definition) = self.definition() else { return false };
        let known = |(name, value): (&str, &Attr)| match value {
            _ if value.is_opaque() => {
                definition.attr_named(name).is_none_or(|slot| slot.constraint.knows_opaque(value))
            }
            Attr::Type(ty) => ty.is_known() || definition.attr_named(name).is_none(),
            _ => true,
        };
        self.operand_types().chain(self.result_types()).all(Type::is_known) && self.iter().all(known)
    }

    /// An error on the op's name, worded `'dialect.name' op MESSAGE`.
    pub fn op_error(self, message: impl Display) -> Error {
        self.error(format_args!("'{}' op {message}", self.name()))
    }

    /// An error on the op's name with exactly this message.
    pub fn error(self, message: impl Display) -> Error {
        Diagnostic::error(Code::InvalidOp, self.name_span(), message.to_string())
    }
}

/// Where group `index` lies among `total` values. Without `sizes`, the variable groups share the spare values equally.
fn group_range<'a>(groups: &[ValueDef], index: usize, total: usize, sizes: impl Fn() -> &'a [i64]) -> Range<usize> {
    let variable = groups.iter().filter(|group| group.arity != Arity::One).count();
    if variable <= 1 && groups[..index].iter().all(|group| group.arity == Arity::One) {
        let size = if groups[index].arity == Arity::One { 1 } else { (total + 1).saturating_sub(groups.len()) };
        return index.min(total)..(index + size).min(total);
    }
    let sizes = if variable > 1 { sizes() } else { &[] };
    let share = (total + variable).saturating_sub(groups.len()) / variable.max(1);
    let size = |at: usize| match sizes.get(at) {
        Some(&size) => size as usize,
        None if groups[at].arity == Arity::One => 1,
        None => share,
    };
    let start: usize = (0..index).map(size).sum();
    start.min(total)..(start + size(index)).min(total)
}

impl<'a> Value<'a> {
    pub fn ty(self) -> &'a Type {
        &self.body.values[self.id].ty
    }

    /// The name without `%` or `#1`; empty if it has none.
    pub fn name(self) -> &'a str {
        &self.body.values[self.id].name
    }

    /// The `1` of `%r#1`.
    pub fn pack_index(self) -> Option<u32> {
        self.body.values[self.id].pack_index
    }

    /// The name where the source defines it; empty for a value that the source does not name.
    pub fn span(self) -> Span {
        self.body.values[self.id].span
    }

    /// A number below [`Body::value_count`], for side tables.
    pub fn index(self) -> usize {
        self.id.into_raw().into_u32() as usize
    }

    pub fn definition(self) -> Definition {
        self.body.values[self.id].definition
    }

    pub fn defining_op(self) -> Option<Op<'a>> {
        if let Definition::Result(op) = self.definition() { Some(self.body.op(op)) } else { None }
    }

    pub fn block(self) -> Option<Block<'a>> {
        match self.definition() {
            Definition::Result(op) => Some(self.body.op(op).block()),
            Definition::Argument(block) => Some(self.body.block(block)),
            Definition::Outside => None,
        }
    }

    /// The attribute of the constant op that defines this value.
    pub fn constant(self) -> Option<&'a Attr> {
        match self.defining_op() {
            Some(op) => op.attrs().get("value").filter(|_| op.has_trait(Trait::Constant)),
            None => self.body.outside_constants.get(&self.id),
        }
    }
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.name())?;
        self.pack_index().map_or(Ok(()), |index| write!(f, "#{index}"))
    }
}

impl<'a> Block<'a> {
    /// The label without `^`; empty if it has none.
    pub fn name(self) -> &'a str {
        &self.body.blocks[self.id].name
    }

    /// The label; empty if it has none. For a block that a conversion added, the op that it was added for.
    pub fn span(self) -> Span {
        self.body.blocks[self.id].span
    }

    pub fn arguments(self) -> impl List<Value<'a>> {
        self.body.values(&self.body.blocks[self.id].arguments)
    }

    pub fn argument_types(self) -> impl List<&'a Type> {
        self.arguments().map(Value::ty)
    }

    pub fn ops(self) -> impl List<Op<'a>> {
        self.body.blocks[self.id].ops.iter().map(|&id| self.body.op(id))
    }

    pub fn last_op(self) -> Option<Op<'a>> {
        self.ops().next_back()
    }

    pub fn region(self) -> Option<Region<'a>> {
        Some(self.body.region(self.body.blocks[self.id].region?))
    }

    pub fn parent(self) -> Option<Op<'a>> {
        self.region()?.parent()
    }

    fn op_at(self, offset: u32) -> Option<Op<'a>> {
        let ops = &self.body.blocks[self.id].ops;
        let following = ops.partition_point(|&op| self.body.ops[op].span.start <= offset);
        let op = self.body.op(ops[following.checked_sub(1)?]);
        let inner = || op.regions().find_map(|region| region.block_at(offset)?.op_at(offset));
        (offset <= op.span().end && !op.span().is_empty()).then(|| inner().unwrap_or(op))
    }
}

impl<'a> Region<'a> {
    pub fn blocks(self) -> impl List<Block<'a>> {
        self.body.regions[self.id].blocks.iter().map(|&id| self.body.block(id))
    }

    /// The last block whose label is not after `offset`, or else the entry block.
    pub fn block_at(self, offset: u32) -> Option<Block<'a>> {
        let blocks = &self.body.regions[self.id].blocks;
        let passed = blocks.get(1..)?.partition_point(|&block| self.body.blocks[block].span.start <= offset);
        Some(self.body.block(blocks[passed]))
    }

    pub fn entry(self) -> Option<Block<'a>> {
        self.blocks().next()
    }

    pub fn is_empty(self) -> bool {
        self.entry().is_none()
    }

    /// The entry block's arguments; none if the region is empty.
    pub fn arguments(self) -> impl List<Value<'a>> {
        self.body.values(self.entry().map_or(&[], |entry| &self.body.blocks[entry.id].arguments))
    }

    /// The last op of the entry block.
    pub fn terminator(self) -> Option<Op<'a>> {
        self.entry()?.last_op()
    }

    pub fn parent(self) -> Option<Op<'a>> {
        Some(self.body.op(self.body.regions[self.id].op?))
    }

    /// From brace to brace.
    pub fn span(self) -> Span {
        self.body.regions[self.id].span
    }
}
