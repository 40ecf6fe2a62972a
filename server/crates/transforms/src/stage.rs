//! The driver of an IR-to-IR stage. It builds a new body from one outermost op, and never changes the source.

use mlir_lens_dialects::cf::CASE_SEGMENTS;
use mlir_lens_ir::definition::SEGMENT_SIZES;
use mlir_lens_ir::{Attr, Body, Builder, Op, OpId, Region, RegionId, Symbols, Type, Value, ValueId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::IrMapping;

/// The types that stand for one source type.
pub type ConvertedTypes = SmallVec<Type, 1>;

pub trait Stage: Sized {
    type Error;

    /// The types of the values that replace one of type `ty`. It sees no op, so a caller and its callee agree on a
    /// signature although each is transformed, and cached, by itself.
    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        ConvertedTypes::from_iter([ty.clone()])
    }

    /// Emits what replaces `op` and maps its results. After an error the stage goes on with the next op.
    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), Self::Error>;
}

/// The outermost ops of `body` are the added globals, followed by what replaces the source op.
pub struct StageOutput<E> {
    pub body: Body,
    pub errors: Vec<E>,
}

/// The back end that a stage prepares for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageTarget {
    C,
    Llvm,
    Spirv,
}

pub struct StageContext<'a> {
    pub target: StageTarget,
    /// The symbols of the source, with their source types.
    pub symbols: &'a dyn Symbols,
}

/// Why an op of the stage's input has no lowering.
#[derive(Debug)]
pub struct StageError {
    pub op: OpId,
    pub cause: String,
    pub help: Option<String>,
}

impl StageError {
    pub fn new(op: Op<'_>, cause: impl Into<String>) -> Self {
        Self { op: op.id, cause: cause.into(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// One step of the shared pipeline, from an outermost op to a body with one op. `None` if it changes nothing.
pub type Pass = fn(Op<'_>, &StageContext<'_>) -> Option<StageOutput<StageError>>;

pub fn apply_stage<S: Stage>(stage: S, op: Op<'_>) -> StageOutput<S::Error> {
    let mut rewriter = Rewriter::new(stage, op.body);
    rewriter.rewrite(op);
    StageOutput { body: rewriter.builder.body, errors: rewriter.errors }
}

pub struct Rewriter<S: Stage> {
    pub stage: S,
    pub builder: Builder,
    mapping: IrMapping<SmallVec<ValueId, 1>>,
    global_names: FxHashSet<String>,
    errors: Vec<S::Error>,
}

impl<S: Stage> Rewriter<S> {
    pub fn new(stage: S, source: &Body) -> Self {
        let (builder, mapping) = (Builder::derived_from(source), IrMapping::new(source));
        Self { stage, builder, mapping, global_names: FxHashSet::default(), errors: vec![] }
    }

    /// Appends what replaces `op` to the current block.
    pub fn rewrite(&mut self, op: Op<'_>) {
        self.builder.set_location(op);
        let error = S::rewrite_op(self, op).err();
        self.errors.extend(error);
    }

    /// The values that replace `source`. One that no rewritten op defines gets a placeholder of its own type.
    fn lookup_replacements(&mut self, source: Value<'_>) -> &[ValueId] {
        if self.mapping.get(source).is_none() {
            self.mapping.set(source, SmallVec::from_iter([self.builder.outside(source)]));
        }
        self.mapping.get(source).map_or(&[], |values| values)
    }

    /// The value that replaces `source`, whose type converts to one type.
    pub fn lookup_value(&mut self, source: Value<'_>) -> ValueId {
        self.lookup_replacements(source)[0]
    }

    /// All values that replace `sources`, in order.
    pub fn lookup_values<'a>(&mut self, sources: impl IntoIterator<Item = Value<'a>>) -> Vec<ValueId> {
        let mut values = vec![];
        sources.into_iter().for_each(|source| values.extend(self.lookup_replacements(source)));
        values
    }

    /// Maps each of `sources` to as many of `values` as its type converts to. The first of those takes its name.
    pub fn map_values<'a>(&mut self, sources: impl IntoIterator<Item = Value<'a>>, mut values: &[ValueId]) {
        for source in sources {
            let Some(replacements) = values.split_off(..self.stage.convert_type(source.ty()).len()) else { return };
            if let Some(&first) = replacements.first() {
                self.builder.name_after(first, source);
            }
            self.mapping.set(source, SmallVec::from_iter(replacements.iter().copied()));
        }
    }

    /// Maps `source` to `value`, which keeps its own name.
    pub fn substitute_value(&mut self, source: Value<'_>, value: ValueId) {
        self.mapping.set(source, SmallVec::from_iter([value]));
    }

    pub fn get_results(&self, op: OpId) -> Vec<ValueId> {
        self.builder.body.op(op).results().map(|result| result.id).collect()
    }

    /// Has `build` define the symbol `name` before the op that is being transformed, unless it did so before.
    pub fn add_global(&mut self, name: &str, build: impl FnOnce(&mut Builder)) {
        if !self.global_names.insert(name.into()) {
            return;
        }
        // The outermost op is appended only once its regions are complete.
        let root = self.builder.body.root().id;
        let current_block = std::mem::replace(&mut self.builder.block, root);
        build(&mut self.builder);
        self.builder.block = current_block;
    }

    /// Copies `op` with its types converted and its regions rewritten, and maps its results.
    pub fn copy_op(&mut self, op: Op<'_>) -> OpId {
        let operands = self.lookup_values(op.operands());
        self.copy_op_with_operands(op, operands)
    }

    /// The same, with `operands` in place of the values that replace its own.
    pub fn copy_op_with_operands(&mut self, op: Op<'_>, operands: Vec<ValueId>) -> OpId {
        let regions: Vec<_> = op.regions().map(|region| self.copy_region(region)).collect();
        self.builder.set_location(op);
        let copy = self.builder.like(op).operands(operands).regions(regions);
        let copy = copy.successors(self.mapping.get_successors(op));
        let copy = copy.results(op.result_types().flat_map(|ty| self.stage.convert_type(ty))).build();
        for (name, value) in op.attrs().iter() {
            if let Some(converted) = self.convert_attr(op, name, value).filter(|converted| converted != value) {
                self.builder.body.set_attr(copy, name, converted);
            }
        }
        self.map_values(op.results(), &self.get_results(copy));
        copy
    }

    /// The new `value` of the attribute `name` of `op`, if it holds a type or has entries per value.
    fn convert_attr(&self, op: Op<'_>, name: &str, value: &Attr) -> Option<Attr> {
        let convert_all = |types: &[Type]| types.iter().flat_map(|ty| self.stage.convert_type(ty)).collect();
        match (name, value) {
            ("function_type", Attr::Type(Type::Function(signature))) => {
                Some(Attr::Type(Type::function(convert_all(&signature.inputs), convert_all(&signature.results))))
            }
            (_, Attr::Type(ty)) if let [converted] = &self.stage.convert_type(ty)[..] => {
                Some(Attr::Type(converted.clone()))
            }
            ("arg_attrs" | "res_attrs", Attr::Array(entries)) => {
                let types: Vec<_> = match (op.attrs().ty("function_type").as_function(), name) {
                    (Some(signature), "arg_attrs") => signature.inputs.iter().collect(),
                    (Some(signature), _) => signature.results.iter().collect(),
                    (None, "arg_attrs") => op.operand_types().collect(),
                    (None, _) => op.result_types().collect(),
                };
                let counts = types.iter().map(|ty| self.stage.convert_type(ty).len());
                let repeated =
                    entries.iter().cloned().zip(counts).flat_map(|(it, count)| std::iter::repeat_n(it, count));
                (types.len() == entries.len()).then(|| Attr::Array(repeated.collect()))
            }
            // Both divide the last operands into groups.
            (SEGMENT_SIZES | CASE_SEGMENTS, Attr::Ints(bits, sizes)) if op.definition().is_some() => {
                let first = op.operands().len().checked_sub(sizes.iter().map(|&size| size as usize).sum())?;
                let mut counts = op.operands().skip(first).map(|it| self.mapping.get(it).map_or(1, SmallVec::len));
                let sizes = sizes.iter().map(|&size| counts.by_ref().take(size as usize).sum::<usize>() as i64);
                Some(Attr::Ints(*bits, sizes.collect()))
            }
            _ => None,
        }
    }

    pub fn copy_region(&mut self, source: Region<'_>) -> RegionId {
        let (region, blocks) = self.mapping.copy_blocks(source, &mut self.builder);
        for &(block, copy) in &blocks {
            let types = block.argument_types().flat_map(|ty| self.stage.convert_type(ty));
            let arguments: Vec<_> = types.map(|ty| self.builder.add_argument(copy, ty)).collect();
            self.map_values(block.arguments(), &arguments);
        }
        let current_block = self.builder.block;
        for (block, copy) in blocks {
            self.builder.block = copy;
            block.ops().for_each(|op| self.rewrite(op));
        }
        self.builder.block = current_block;
        region
    }
}
