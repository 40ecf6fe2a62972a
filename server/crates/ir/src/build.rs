//! Making new IR.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::body::{BlockData, OpData, OpName, RegionData};
use crate::definition::SEGMENT_SIZES;
use crate::{
    Attr, Attrs, BlockId, Body, Definition, DefinitionId, Op, OpId, OpKind, RegionId, Span, Type, Value, ValueId,
};

/// Appends ops to one block of a body at a time.
pub struct Builder {
    pub body: Body,
    /// Where new ops go.
    pub block: BlockId,
    /// The span, name span and location of the source op that new ops stand for.
    origin: (Span, Span, Span),
}

impl Default for Builder {
    fn default() -> Builder {
        Builder::over(Body::default())
    }
}

impl Builder {
    fn over(body: Body) -> Builder {
        Builder { block: body.root, body, origin: Default::default() }
    }

    /// A builder of ops that stand for those of `source`, and whose diagnostics point into its text.
    pub fn derived_from(source: &Body) -> Builder {
        let mut body = Body::over(source.text.clone());
        (body.aliases, body.container, body.registry) =
            (source.aliases.clone(), source.container, source.registry.clone());
        Builder::over(body)
    }

    /// Gives the ops built from now on the source position of `op`.
    pub fn set_location(&mut self, op: Op<'_>) {
        self.origin = (op.span(), op.name_span(), op.location());
    }

    pub fn ty(&self, value: ValueId) -> &Type {
        self.body.value(value).ty()
    }

    pub fn op(&mut self, kind: impl OpKind) -> OpBuilder<'_> {
        self.op_from_definition(kind.definition())
    }

    /// An op with the built-in `definition`.
    pub fn op_from_definition(&mut self, definition: &'static crate::OpDefinition) -> OpBuilder<'_> {
        self.named(OpName::Declared(DefinitionId::Builtin(definition)))
    }

    fn named(&mut self, name: OpName) -> OpBuilder<'_> {
        let (span, name_span, location) = self.origin;
        let data = OpData { location, ..OpData::new(name, self.block, span, name_span) };
        OpBuilder { builder: self, data, result_types: SmallVec::new(), group_sizes: SmallVec::new() }
    }

    /// An op with the name and attributes of `source`, which may be opaque. All sources must have one registry.
    pub fn like(&mut self, source: Op<'_>) -> OpBuilder<'_> {
        if let OpName::Declared(DefinitionId::Loaded { .. }) = source.data().name
            && !std::ptr::eq(self.body.registry(), source.body.registry())
        {
            self.body.registry.clone_from(&source.body.registry);
        }
        self.named(source.data().name.clone()).attrs(source.attrs().clone())
    }

    /// A region with no blocks.
    pub fn new_region(&mut self) -> RegionId {
        self.body.regions.alloc(RegionData::default())
    }

    /// A block that is in no region until [`Builder::attach`] puts it there.
    pub fn new_block(&mut self, name: &str) -> BlockId {
        self.body.blocks.alloc(BlockData { name: name.into(), span: self.origin.0, ..BlockData::default() })
    }

    /// Gives `block` the position of the label of `source`, in place of that of the op which it was built for.
    pub fn set_block_source(&mut self, block: BlockId, source: crate::Block<'_>) {
        self.body.blocks[block].span = source.span();
    }

    pub fn attach(&mut self, region: RegionId, block: BlockId) {
        self.body.attach_block(region, block);
    }

    /// A region with one empty block.
    pub fn single_block_region(&mut self) -> (RegionId, BlockId) {
        let (region, block) = (self.new_region(), self.new_block(""));
        self.attach(region, block);
        (region, block)
    }

    pub fn add_argument(&mut self, block: BlockId, ty: Type) -> ValueId {
        self.body.add_argument(block, ty, "", Span::default())
    }

    /// A stand-in for `source`, which stays defined in text that is not being rebuilt.
    pub fn outside(&mut self, source: Value<'_>) -> ValueId {
        let value = self.body.add_value(source.ty().clone(), "", Definition::Outside, Span::default());
        self.name_after(value, source);
        self.body.outside_constants.extend(source.constant().map(|constant| (value, constant.clone())));
        value
    }

    /// Suggests a name for a value that has none. The printers make names unique.
    pub fn suggest_name(&mut self, value: ValueId, name: &str) {
        if self.body.values[value].name.is_empty() {
            self.body.values[value].name = name.into();
        }
    }

    /// Gives `value` the name of `source`, unless it already bears one from the source text.
    pub fn name_after(&mut self, value: ValueId, source: Value<'_>) {
        let (target, source) = (&mut self.body.values[value], &source.body.values[source.id]);
        if target.span.is_empty() && !source.name.is_empty() {
            (target.name, target.pack_index, target.span) = (source.name.clone(), source.pack_index, source.span);
        }
    }

    /// Turns the name that `value` bears from the source into a suggestion, so that another value can bear it.
    pub fn release_name(&mut self, value: ValueId) {
        self.body.values[value].span = Span::default();
    }

    /// Takes the ops of `block` that fail `keep` out of it.
    pub fn retain(&mut self, block: BlockId, mut keep: impl FnMut(OpId) -> bool) {
        self.body.symbols.take();
        self.body.blocks[block].ops.retain(|&op| keep(op));
    }
}

/// An op being put together. Give it its operand groups in the order of the declaration.
#[must_use]
pub struct OpBuilder<'b> {
    builder: &'b mut Builder,
    data: OpData,
    result_types: SmallVec<Type, 2>,
    group_sizes: SmallVec<i64, 4>,
}

impl OpBuilder<'_> {
    /// Adds a group of one operand.
    pub fn operand(self, value: ValueId) -> Self {
        self.operands([value])
    }

    /// Adds a group of any number of operands. Where at most one group is variable, this may span several groups.
    pub fn operands(mut self, values: impl IntoIterator<Item = ValueId>) -> Self {
        let before = self.data.operands.len();
        self.data.operands.extend(values);
        self.group_sizes.push((self.data.operands.len() - before) as i64);
        self
    }

    pub fn results(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        self.result_types.extend(types);
        self
    }

    pub fn attr(mut self, name: &str, value: Attr) -> Self {
        self.data.attrs.set(name, value);
        self
    }

    pub fn optional_attr(self, name: &str, value: Option<Attr>) -> Self {
        match value {
            Some(value) => self.attr(name, value),
            None => self,
        }
    }

    pub fn attrs(mut self, attrs: Attrs) -> Self {
        self.data.attrs = attrs;
        self
    }

    /// Sets an attribute that is declared as an enumeration or as flags.
    pub fn keyword(self, name: &str, word: &str) -> Self {
        let OpName::Declared(id) = self.data.name else { return self };
        let definition = self.builder.body.resolve(id);
        let value = definition.attr_named(name).and_then(|slot| slot.constraint.for_keyword(word));
        debug_assert!(value.is_some(), "{} has no {name} called {word}", definition.name);
        self.optional_attr(name, value)
    }

    pub fn region(mut self, region: RegionId) -> Self {
        self.data.regions.push(region);
        self
    }

    pub fn regions(mut self, regions: impl IntoIterator<Item = RegionId>) -> Self {
        self.data.regions.extend(regions);
        self
    }

    pub fn successors(mut self, blocks: impl IntoIterator<Item = BlockId>) -> Self {
        self.data.successors.extend(blocks);
        self
    }

    pub fn build(mut self) -> OpId {
        self.append()
    }

    /// Builds the op with one more result, of type `ty`, and returns its first.
    pub fn value(mut self, ty: Type) -> ValueId {
        self.result_types.push(ty);
        let op = self.append();
        self.builder.body.op(op).result().id
    }

    fn append(&mut self) -> OpId {
        let placeholder = OpData::new(self.data.name.clone(), self.data.block, Span::default(), Span::default());
        let mut data = std::mem::replace(&mut self.data, placeholder);
        if let OpName::Declared(id) = data.name
            && let definition = self.builder.body.resolve(id)
            && definition.has_segments()
            && !data.attrs.has(SEGMENT_SIZES)
        {
            self.group_sizes.resize(definition.operands.len(), 0);
            data.attrs.set(SEGMENT_SIZES, Attr::Ints(32, Arc::from(&self.group_sizes[..])));
        }
        self.builder.body.append(data, self.result_types.drain(..))
    }
}
