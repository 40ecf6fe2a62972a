//! Functions. Selections and loops are flattened into blocks, and block arguments become `OpPhi`s.

use std::sync::LazyLock;

use mlir_lens_dialects::cf;
use mlir_lens_ir::{Attr, Block, BlockId, Op, Span, Type, Value};
use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef};
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, OPENCL_STD_100_INSTRUCTION_TABLE};
use rspirv::spirv::{
    Decoration, FunctionControl, LoopControl, MemorySemantics, Op as Code, Scope, SelectionControl, StorageClass, Word,
};
use rustc_hash::FxHashMap;

use super::{Exporter, Line, Section, literal, string};
use crate::decorations::NO_CONTRACTION;
use crate::ops::{DIALECT, Spirv};

/// An opcode, and the instruction's number if it is in an extended set.
type Opcode = (Code, Option<Word>);

/// For each op that is one instruction.
static OPCODES: LazyLock<Vec<Option<Opcode>>> = LazyLock::new(|| {
    let core: FxHashMap<_, _> = INSTRUCTION_TABLE.iter().map(|it| (it.opname, it.opcode)).collect();
    let opcode = |name: &str| {
        let (table, name) = match name.split_once('.') {
            Some(("GL", name)) => (&GLSL_STD_450_INSTRUCTION_TABLE, name),
            Some(("CL", name)) => (&OPENCL_STD_100_INSTRUCTION_TABLE, name),
            Some((vendor, name)) => return Some((*core.get(format!("{name}{vendor}").as_str())?, None)),
            None => return Some((*core.get(name)?, None)),
        };
        table.iter().find(|it| it.opname == name).map(|it| (Code::ExtInst, Some(it.opcode.into())))
    };
    DIALECT.ops().iter().map(|definition| opcode(&definition.name["spirv.".len()..])).collect()
});

struct Body<'x, 'a> {
    exporter: &'x mut Exporter<'a>,
    lines: Vec<Line>,
    /// They belong at the start of the first block.
    variables: Vec<Line>,
    /// The id of each value, by its index.
    ids: Vec<Word>,
    labels: FxHashMap<BlockId, Word>,
    /// The label of the block being written.
    label: Word,
    /// Where each block's first `OpPhi` is in `lines`.
    phis: FxHashMap<BlockId, usize>,
    /// For each branch: its target, its label and the ids that it passes.
    edges: Vec<(BlockId, Word, Vec<Word>)>,
    span: Span,
}

impl Exporter<'_> {
    pub(super) fn function(&mut self, op: Op<'_>, maps_source: bool) {
        let (lines, variables, labels, phis, edges) = Default::default();
        let ids = vec![0; op.body.value_count()];
        let mut body = Body { exporter: self, lines, variables, ids, labels, label: 0, phis, edges, span: op.span() };
        body.function(op);
        let lines = body
            .lines
            .into_iter()
            .map(|(instruction, span)| (instruction, if maps_source { span } else { Span::default() }));
        self.sections[Section::Functions as usize].extend(lines);
    }

    fn extended_set(&mut self) -> Word {
        if let Some(id) = self.extended_set {
            return id;
        }
        let (name, set) =
            if self.module.target.is_kernel() { ("opencl", "OpenCL.std") } else { ("glsl", "GLSL.std.450") };
        let id = self.names.fresh(name);
        self.add(Section::Imports, Code::ExtInstImport, None, Some(id), vec![string(set)]);
        *self.extended_set.insert(id)
    }
}

impl Body<'_, '_> {
    fn id(&self, value: Value<'_>) -> Word {
        self.ids[value.index()]
    }

    /// Writes an instruction, which defines `result` if there is one.
    fn write(&mut self, code: Code, result: Option<Value<'_>>, operands: Vec<Operand>) {
        let (ty, id) =
            result.map(|value| (self.exporter.ty(value.ty()), self.exporter.names.fresh(value.name()))).unzip();
        result.zip(id).into_iter().for_each(|(value, id)| self.ids[value.index()] = id);
        let lines = if code == Code::Variable { &mut self.variables } else { &mut self.lines };
        lines.push((Instruction::new(code, ty, id, operands), self.span));
    }

    fn write_label(&mut self, label: Word) {
        self.label = label;
        self.lines.push((Instruction::new(Code::Label, None, Some(label), vec![]), self.span));
    }

    fn function(&mut self, op: Op<'_>) {
        let ty = op.attrs().ty("function_type");
        let result = self.exporter.ty(ty.as_function().and_then(|it| it.results.first()).unwrap_or(&Type::None));
        let operands = vec![Operand::FunctionControl(FunctionControl::NONE), IdRef(self.exporter.ty(ty))];
        self.lines.push((
            Instruction::new(Code::Function, Some(result), Some(self.exporter.symbols[op.text("sym_name")]), operands),
            self.span,
        ));
        op.region(0).arguments().for_each(|argument| self.write(Code::FunctionParameter, Some(argument), vec![]));
        let entry = self.exporter.names.fresh("entry");
        self.write_label(entry);
        let start = self.lines.len();
        op.region(0).blocks().flat_map(Block::ops).for_each(|op| self.op(op));
        self.span = op.span();
        self.write(Code::FunctionEnd, None, vec![]);
        for (target, label, passed) in std::mem::take(&mut self.edges) {
            for ((phi, _), value) in self.lines[self.phis[&target]..].iter_mut().zip(passed) {
                phi.operands.extend([IdRef(value), IdRef(label)]);
            }
        }
        self.lines.splice(start..start, std::mem::take(&mut self.variables));
    }

    fn construct(&mut self, op: Op<'_>) {
        let blocks: Vec<_> = op.region(0).blocks().collect();
        self.labels.extend(blocks[1..].iter().map(|block| (block.id, self.exporter.names.fresh(block.name()))));
        let from_end = |back: usize| IdRef(self.labels[&blocks[blocks.len() - back].id]);
        // The header of a selection is the block that it stands in, and that of a loop is its second.
        let (header, code, merge) = match op.is(Spirv::Loop) {
            true => (1, Code::LoopMerge, vec![from_end(1), from_end(2), Operand::LoopControl(LoopControl::NONE)]),
            false => (0, Code::SelectionMerge, vec![from_end(1), Operand::SelectionControl(SelectionControl::NONE)]),
        };
        for (position, block) in blocks.into_iter().enumerate() {
            self.span = op.span();
            if position > 0 {
                self.write_label(self.labels[&block.id]);
                self.phis.insert(block.id, self.lines.len());
                block.arguments().for_each(|argument| self.write(Code::Phi, Some(argument), vec![]));
            }
            for inner in block.ops() {
                if position == header && inner.successors().len() > 0 {
                    self.write(code, None, merge.clone());
                }
                if inner.is(Spirv::Merge) {
                    op.results()
                        .zip(inner.operands())
                        .for_each(|(result, value)| self.ids[result.index()] = self.id(value));
                } else {
                    self.op(inner);
                }
            }
        }
    }

    fn branch(&mut self, op: Op<'_>, code: Code) {
        let mut operands: Vec<_> =
            op.operands().take(usize::from(code != Code::Branch)).map(|it| IdRef(self.id(it))).collect();
        let mut cases = [None].into_iter().chain(cf::case_values(op).into_iter().flatten().map(Some));
        for (target, passed) in cf::edges(op) {
            operands.extend(cases.next().flatten().map(literal));
            operands.push(IdRef(self.labels[&target.id]));
            self.edges.push((target.id, self.label, passed.into_iter().map(|value| self.id(value)).collect()));
        }
        self.write(code, None, operands);
    }

    /// The scopes and semantics of `op`, as constants.
    fn ordering(&mut self, op: Op<'_>) -> Vec<Operand> {
        let scopes = ["execution_scope", "scope"]
            .into_iter()
            .filter_map(|key| op.keyword(key).parse().ok())
            .map(|scope: Scope| scope as Word);
        let bit = |word| match word {
            "AcquireRelease" => MemorySemantics::ACQUIRE_RELEASE,
            "UniformMemory" => MemorySemantics::UNIFORM_MEMORY,
            "WorkgroupMemory" => MemorySemantics::WORKGROUP_MEMORY,
            "CrossWorkgroupMemory" => MemorySemantics::CROSS_WORKGROUP_MEMORY,
            _ => MemorySemantics::empty(),
        };
        let stated = ["semantics", "unequal"].into_iter().filter(|key| op.has(key));
        let semantics = stated.map(|key| op.keyword(key).split('|').map(bit).collect::<MemorySemantics>().bits());
        scopes.chain(semantics).map(|number| IdRef(self.exporter.word(number))).collect()
    }

    fn op(&mut self, op: Op<'_>) {
        let Some(kind) = op.kind::<Spirv>() else { return };
        self.span = op.span();
        let mut operands: Vec<_> = op.operands().map(|operand| IdRef(self.id(operand))).collect();
        match kind {
            Spirv::Selection | Spirv::Loop => return self.construct(op),
            Spirv::AddressOf => return self.ids[op.result().index()] = self.exporter.symbols[op.text("variable")],
            Spirv::Constant => {
                return self.ids[op.result().index()] =
                    self.exporter.constant(op.get("value").unwrap_or(&Attr::Unit), op.result().ty());
            }
            Spirv::Variable => operands.insert(0, Operand::StorageClass(StorageClass::Function)),
            Spirv::FunctionCall => operands.insert(0, IdRef(self.exporter.symbols[op.text("callee")])),
            Spirv::CompositeExtract => operands.extend(op.int("index").map(literal)),
            _ if op.has("scope") => {
                let at = operands.len().min(1);
                drop(operands.splice(at..at, self.ordering(op)));
            }
            _ => {}
        }
        let (code, extended) = OPCODES[kind as usize].expect("the other ops are named after their instructions");
        if let Some(number) = extended {
            drop(operands.splice(0..0, [IdRef(self.exporter.extended_set()), Operand::LiteralExtInstInteger(number)]));
        }
        match op.results().next() {
            _ if op.successors().len() > 0 => self.branch(op, code),
            None if kind == Spirv::FunctionCall => {
                let (ty, id) = (self.exporter.ty(&Type::None), self.exporter.names.fresh(""));
                self.lines.push((Instruction::new(code, Some(ty), Some(id), operands), self.span));
            }
            result => self.write(code, result, operands),
        }
        if op.has(NO_CONTRACTION) {
            self.exporter.decorate(self.id(op.result()), Decoration::NoContraction, []);
        }
    }
}
