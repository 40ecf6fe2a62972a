//! The `spirv` dialect to SPIR-V's instructions, which `assembly` spells and `rspirv` encodes.

mod assembly;
mod declarations;
mod function;
mod names;

use mlir_lens_ir::{Name, Span, Type};
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{
    self, AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op as Code, Word,
};
use rustc_hash::FxHashMap;

use crate::link::Module;
use names::Names;

/// The parts of a module, in their order.
#[derive(Clone, Copy)]
enum Section {
    Features,
    Imports,
    EntryPoints,
    Names,
    Decorations,
    Declarations,
    Functions,
}

/// An instruction, and the source op that it is part of if that is in the last function.
type Line = (Instruction, Span);

pub(crate) struct Exporter<'a> {
    module: &'a Module,
    sections: [Vec<Line>; 7],
    names: Names,
    /// The scalar type of each constant that is a number.
    numbers: FxHashMap<Word, Type>,
    types: FxHashMap<Type, Word>,
    constants: FxHashMap<(Word, Vec<u64>), Word>,
    symbols: FxHashMap<Name, Word>,
    extended_set: Option<Word>,
}

pub(crate) fn export(module: &Module) -> Exporter<'_> {
    let (sections, names, numbers, types, constants, symbols) = Default::default();
    let mut exporter = Exporter { module, sections, names, numbers, types, constants, symbols, extended_set: None };
    // A variable is spelt as the source names its address.
    let mut shown = FxHashMap::default();
    for function in module.definitions() {
        function.walk(&mut |op| {
            let name = op.results().next().filter(|_| op.has("variable")).map(|address| address.name());
            shown.extend(name.filter(|name| !name.is_empty()).map(|name| (op.attrs().text("variable"), name)));
        });
    }
    module
        .variables()
        .for_each(|variable| exporter.global_variable(variable, shown.get(variable.text("sym_name")).copied()));
    for function in module.definitions() {
        exporter.declare_symbol(function.attrs().text("sym_name"), function.text("sym_name"));
    }
    let count = module.definitions().count();
    module.definitions().enumerate().for_each(|(at, function)| exporter.function(function, at + 1 == count));
    exporter.features();
    exporter.entry_points();
    exporter
}

impl Exporter<'_> {
    fn add(&mut self, section: Section, code: Code, ty: Option<Word>, id: Option<Word>, operands: Vec<Operand>) {
        self.sections[section as usize].push((Instruction::new(code, ty, id, operands), Span::default()));
    }

    fn state(&mut self, section: Section, code: Code, operands: impl IntoIterator<Item = Operand>) {
        self.add(section, code, None, None, operands.into_iter().collect());
    }

    fn decorate(&mut self, id: Word, decoration: Decoration, values: impl IntoIterator<Item = Operand>) {
        let operands = [Operand::IdRef(id), Operand::Decoration(decoration)].into_iter().chain(values);
        self.state(Section::Decorations, Code::Decorate, operands);
    }

    /// Gives the symbol `name` an id that is spelt like `shown`.
    fn declare_symbol(&mut self, name: &str, shown: &str) -> Word {
        let id = self.names.fresh(shown);
        self.symbols.insert(name.into(), id);
        self.state(Section::Names, Code::Name, [Operand::IdRef(id), string(name)]);
        id
    }

    fn features(&mut self) {
        let needs = &self.module.needs;
        // A module must have an entry point, unless it is a library.
        let linkage = self.module.entry_points.is_empty().then_some(Capability::Linkage);
        for capability in needs.capabilities().chain(linkage) {
            self.state(Section::Features, Code::Capability, [Operand::Capability(capability)]);
        }
        needs.extensions().for_each(|name| self.state(Section::Features, Code::Extension, [string(name)]));
        for function in self.module.definitions().filter(|_| linkage.is_some()) {
            let name = function.attrs().text("sym_name");
            let values = [string(name), Operand::LinkageType(spirv::LinkageType::Export)];
            self.decorate(self.symbols[name], Decoration::LinkageAttributes, values);
        }
    }

    fn entry_points(&mut self) {
        let (addressing, memory, model) = match self.module.target.is_kernel() {
            true => (AddressingModel::Physical32, MemoryModel::OpenCL, ExecutionModel::Kernel),
            false => (AddressingModel::Logical, MemoryModel::GLSL450, ExecutionModel::GLCompute),
        };
        self.state(
            Section::EntryPoints,
            Code::MemoryModel,
            [Operand::AddressingModel(addressing), Operand::MemoryModel(memory)],
        );
        for entry_point in &self.module.entry_points {
            let head = [
                Operand::ExecutionModel(model),
                Operand::IdRef(self.symbols[&entry_point.name]),
                string(&entry_point.name),
            ];
            let inputs: Vec<_> = entry_point.inputs.iter().map(|name| Operand::IdRef(self.symbols[name])).collect();
            self.state(Section::EntryPoints, Code::EntryPoint, head.into_iter().chain(inputs));
        }
        for (name, size) in self.module.entry_points.iter().filter_map(|it| Some((&it.name, it.workgroup_size?))) {
            let head = [Operand::IdRef(self.symbols[name]), Operand::ExecutionMode(ExecutionMode::LocalSize)];
            self.state(Section::EntryPoints, Code::ExecutionMode, head.into_iter().chain(size.map(literal)));
        }
        for entry_point in &self.module.entry_points {
            for &(mode, width) in &entry_point.execution_modes {
                let head = [Operand::IdRef(self.symbols[&entry_point.name]), Operand::ExecutionMode(mode)];
                let operands = head.into_iter().chain(width.map(Operand::LiteralBit32));
                self.state(Section::EntryPoints, Code::ExecutionMode, operands);
            }
        }
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut header = ModuleHeader::new(self.names.bound());
        header.set_version(1, self.module.needs.minor_version());
        let mut words = header.assemble();
        self.sections.iter().flatten().for_each(|(instruction, _)| instruction.assemble_into(&mut words));
        words.into_iter().flat_map(Word::to_le_bytes).collect()
    }
}

fn literal(number: i64) -> Operand {
    Operand::LiteralBit32(number as u32)
}

/// A string ends at its first zero, and its instruction has room for only so much.
fn string(text: &str) -> Operand {
    Operand::LiteralString(text[..text.floor_char_boundary(1 << 16)].replace('\0', "_"))
}
