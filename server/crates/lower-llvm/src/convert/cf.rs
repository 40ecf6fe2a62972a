//! `cf`, and regions of several blocks.

use std::sync::Arc;

use mlir_lens_analysis::dominance_order;
use mlir_lens_dialects::llvm::types::{array, pointer};
use mlir_lens_dialects::{Cf, Llvm, Scf, cf};
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Attrs, BlockId, Lookup, Op, Region, Shaped, Trait, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use rustc_hash::FxHashSet;

use super::Converter;
use super::descriptor::Travel::Compact;
use crate::TARGET;

type Edge = (BlockId, Vec<ValueId>);

impl Converter<'_> {
    fn lookup_block(&self, source: mlir_lens_ir::Block<'_>) -> BlockId {
        self.state.mapping.get_block(source).expect("every reachable block is mapped before its region is converted")
    }

    pub(super) fn cf(&mut self, op: Op<'_>, kind: Cf) -> LegalizationResult {
        if kind == Cf::Assert {
            return self.assert(op);
        }
        // A misspelt op is only a warning, so it may follow a branch, whose targets then seem unreachable.
        if op.block().last_op() != Some(op) {
            return Err(LegalizationError::new(op, TARGET, "another op follows it in its block"));
        }
        let edge =
            |(block, passed): (mlir_lens_ir::Block<'_>, _)| (self.lookup_block(block), self.flattened(passed, Compact));
        let mut edges: Vec<_> = cf::edges(op).map(edge).collect();
        let first = edges.remove(0);
        if kind == Cf::Br {
            self.jump(first.0, first.1);
            return Ok(());
        }
        let flag = self.lookup_value(op.operand(0));
        if kind == Cf::CondBr {
            self.branch(flag, [first, edges.remove(0)]);
            return Ok(());
        }
        let cases =
            cf::case_values(op).ok_or_else(|| LegalizationError::new(op, TARGET, "a case has more than 64 bits"))?;
        edges.insert(0, first);
        self.switch(flag, &cases, edges);
        Ok(())
    }

    /// The first of `edges` is the default.
    pub(super) fn switch(&mut self, flag: ValueId, cases: &[i64], mut edges: Vec<Edge>) {
        let (default, mut seen, mut attrs) = (edges.remove(0), FxHashSet::default(), Attrs::default());
        // `mlir-translate` crashes on a switch that has arguments and no cases.
        if edges.is_empty() {
            return self.jump(default.0, default.1);
        }
        // The first of two equal cases wins, and LLVM allows only one.
        let (cases, edges): (Vec<i64>, Vec<Edge>) =
            cases.iter().copied().zip(edges).filter(|(case, _)| seen.insert(*case)).unzip();
        let cases: Vec<_> = cases.into_iter().zip(edges.iter().map(|(_, passed)| passed.len() as i64)).collect();
        cf::set_cases(self.state.builder.ty(flag), &cases, &mut attrs);
        let (blocks, passed): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
        let switch = self
            .state
            .builder
            .op(Llvm::Switch)
            .attrs(attrs)
            .operand(flag)
            .operands(default.1)
            .operands(passed.concat());
        switch.successors([default.0]).successors(blocks).build();
    }

    fn assert(&mut self, op: Op<'_>) -> LegalizationResult {
        let holds = self.lookup_value(op.operand(0));
        let [fails, goes_on] = ["assert.fail", "assert.ok"].map(|name| self.state.builder.new_block(name));
        self.branch(holds, [(goes_on, vec![]), (fails, vec![])]);
        self.enter(fails);
        let message = self.string_constant(op, op.text("msg"));
        // As stock MLIR declares it, unless the module has it as C does.
        let is_as_in_c = |found: &mlir_lens_ir::Symbol| {
            found.attrs.ty("function_type").as_function().is_some_and(|ty| ty.results == [Type::I32])
        };
        let status = matches!(self.state.module_context.lookup("puts"), Lookup::Found(found) if is_as_in_c(&found))
            .then_some(Type::I32);
        self.call_runtime(op, "puts", &[message], status)?;
        self.call_runtime(op, "abort", &[], None)?;
        self.state.builder.op(Llvm::Unreachable).build();
        self.enter(goes_on);
        Ok(())
    }

    /// The address of a new global that holds `text` and a zero.
    pub(super) fn string_constant(&mut self, op: Op<'_>, text: &str) -> ValueId {
        let name = self.add_string_global(op, text);
        self.address_of(&name, pointer(0))
    }

    pub(super) fn add_string_global(&mut self, op: Op<'_>, text: &str) -> String {
        let owner = op.ancestors().last().and_then(Op::symbol_name).unwrap_or_default();
        let name = loop {
            self.messages += 1;
            let name = format!("{owner}.message{}", self.messages);
            if self.state.module_context.lookup(&name) == Lookup::Missing || self.messages > op.body.text().len() {
                break name;
            }
        };
        let data: Vec<u8> = text.bytes().chain([0]).collect();
        let (ty, tensor) = (array(data.len() as u64, &Type::I8), Shaped::new(&[data.len() as i64], Type::I8));
        let value = Attr::Dense(Arc::new(Dense { ty: Type::Tensor(Arc::new(tensor)), data }));
        let (root, here) = (self.state.builder.body.root().id, self.state.builder.block);
        self.state.builder.block = root;
        let global =
            self.state.builder.op(Llvm::Global).attr("sym_name", Attr::string(&name)).attr("type", Attr::Type(ty));
        global.keyword("linkage", "private").attr("constant", Attr::Unit).attr("value", value).build();
        self.state.builder.block = here;
        name
    }

    /// Converts the blocks of `region`, the first into the current block. The entry's arguments must be bound.
    /// `exit` converts each terminator that yields to the op around.
    pub(super) fn graph(&mut self, region: Region<'_>, exit: &mut dyn FnMut(&mut Self, Op<'_>)) {
        let order = dominance_order(region);
        let mut branches = order.iter().filter_map(|block| block.last_op()).filter(|op| op.successors().len() > 0);
        let converts_arguments = branches.any(|branch| !self.is_legal(branch));
        for &block in order.iter().skip(1) {
            let copy = self.block_for(block.name(), block.arguments().filter(|_| converts_arguments));
            if !converts_arguments {
                self.copy_arguments(copy, block.arguments());
            }
            self.state.builder.set_block_source(copy, block);
            self.state.mapping.set_block(block, copy);
        }
        for (position, &block) in order.iter().enumerate() {
            if position > 0 {
                self.enter(self.lookup_block(block));
                self.bind_arguments(block.arguments().filter(|_| converts_arguments), Compact);
            }
            match self.block_body(block) {
                Some(terminator) if terminator.is(Scf::Yield) => exit(self, terminator),
                Some(terminator) => self.convert_op(terminator),
                None => {}
            }
        }
    }

    /// A new region, whose first block is current while `fill` runs.
    pub(super) fn new_region(&mut self, owner: Op<'_>, fill: impl FnOnce(&mut Self)) -> mlir_lens_ir::RegionId {
        let (region, entry) = self.state.builder.single_block_region();
        let may_branch = owner.has_trait(Trait::Function) || owner.regions().any(|region| region.blocks().len() > 1);
        let outer = (self.state.builder.block, self.region, std::mem::take(&mut self.constants));
        (self.state.builder.block, self.region) = (entry, may_branch.then_some(region));
        fill(self);
        (self.state.builder.block, self.region, self.constants) = outer;
        self.state.builder.set_location(owner);
        region
    }
}
