//! Types, constants and global variables, each declared once.

use mlir_lens_ir::{Attr, Op, Type};
use rspirv::dr::Operand::{self, IdRef};
use rspirv::spirv::{Decoration, Op as Code, Word};

use super::{Exporter, Section, literal};
use crate::decorations::{ALIASED, COHERENT};
use crate::shapes::{Shape, get_pointee};

impl Exporter<'_> {
    /// `Type::None` is `void`.
    pub(super) fn ty(&mut self, ty: &Type) -> Word {
        if let Some(&id) = self.types.get(ty) {
            return id;
        }
        let (code, name, operands) = self.describe(ty);
        let id = self.names.fresh(&name);
        self.types.insert(ty.clone(), id);
        self.add(Section::Declarations, code, None, Some(id), operands);
        match Shape::from_type(ty) {
            Some(Shape::Array { stride: Some(bytes), .. }) => {
                self.decorate(id, Decoration::ArrayStride, [literal(bytes.into())])
            }
            Some(Shape::Block(_)) => {
                self.decorate(id, Decoration::Block, []);
                self.state(
                    Section::Decorations,
                    Code::MemberDecorate,
                    [IdRef(id), literal(0), Operand::Decoration(Decoration::Offset), literal(0)],
                );
            }
            _ => {}
        }
        id
    }

    /// The ids of `parts`, and a name that lists them after `stem`.
    fn composed<'t>(&mut self, stem: &str, parts: impl IntoIterator<Item = &'t Type>) -> (String, Vec<Operand>) {
        let ids: Vec<_> = parts.into_iter().map(|part| self.ty(part)).collect();
        let name = ids.iter().take(4).fold(stem.to_owned(), |name, &id| format!("{name}_{}", self.names.get(id)));
        (name, ids.into_iter().map(IdRef).collect())
    }

    fn describe(&mut self, ty: &Type) -> (Code, String, Vec<Operand>) {
        let bits = i64::from(ty.width().unwrap_or(0));
        let (code, (name, operands)) = match (ty, &Shape::from_type(ty)) {
            (Type::Int(1, _), _) => (Code::TypeBool, ("bool".into(), vec![])),
            (Type::Int(..), _) => (Code::TypeInt, (ty.to_string(), vec![literal(bits), literal(0)])),
            (Type::Float(_), _) => (Code::TypeFloat, (ty.to_string(), vec![literal(bits)])),
            (Type::Vector(vector), _) => {
                let operands = vec![IdRef(self.ty(&vector.element)), literal(vector.dims[0])];
                (Code::TypeVector, (format!("v{}{}", vector.dims[0], vector.element), operands))
            }
            (Type::Function(function), _) => (
                Code::TypeFunction,
                self.composed(
                    "fn",
                    [function.results.first().unwrap_or(&Type::None)].into_iter().chain(&function.inputs),
                ),
            ),
            (_, Some(Shape::Pointer(pointee, class))) => {
                let (name, pointee) = self.composed(&format!("ptr_{class:?}"), [pointee]);
                (Code::TypePointer, (name, [vec![Operand::StorageClass(*class)], pointee].concat()))
            }
            (_, Some(Shape::Array { element, length: None, .. })) => {
                (Code::TypeRuntimeArray, self.composed("array", [element]))
            }
            (_, Some(Shape::Array { element, length: Some(length), .. })) => {
                let (name, element) = self.composed(&format!("array{length}"), [element]);
                (Code::TypeArray, (name, [element, vec![IdRef(self.word(*length))]].concat()))
            }
            (_, Some(Shape::Struct(members))) => (Code::TypeStruct, self.composed("struct", members)),
            (_, Some(Shape::Block(contents))) => (Code::TypeStruct, self.composed("block", [contents])),
            _ => (Code::TypeVoid, ("void".into(), vec![])),
        };
        (code, name, operands)
    }

    pub(super) fn word(&mut self, number: u32) -> Word {
        self.constant(&Attr::int(number.into(), Type::I32), &Type::I32)
    }

    pub(super) fn constant(&mut self, value: &Attr, ty: &Type) -> Word {
        let parts: Vec<u64> = match value {
            Attr::Dense(dense) => {
                dense.elements().map(|element| self.constant(&element, dense.ty.element()).into()).collect()
            }
            Attr::Float(float) => vec![float.bits],
            _ => vec![value.as_int().unwrap_or_default() as u64 & u64::MAX >> (64 - ty.width().unwrap_or(64))],
        };
        let key = (self.ty(ty), parts);
        if let Some(&id) = self.constants.get(&key) {
            return id;
        }
        let (type_id, parts) = (key.0, &key.1);
        let (code, operands) = match value {
            Attr::Dense(_) => (Code::ConstantComposite, parts.iter().map(|&id| IdRef(id as Word)).collect()),
            Attr::Bool(truth) => (if *truth { Code::ConstantTrue } else { Code::ConstantFalse }, vec![]),
            _ if ty.width() == Some(64) => (Code::Constant, vec![Operand::LiteralBit64(parts[0])]),
            _ => (Code::Constant, vec![literal(parts[0] as i64)]),
        };
        let name = match value {
            Attr::Dense(_) => format!("{}_constant", self.names.get(type_id)),
            Attr::Bool(truth) => truth.to_string(),
            _ => format!("{ty}_{}", value.untyped()).replace('-', "n"),
        };
        let id = self.names.fresh(&name);
        self.numbers.extend((code == Code::Constant).then(|| (id, ty.clone())));
        self.constants.insert(key, id);
        self.add(Section::Declarations, code, Some(type_id), Some(id), operands);
        id
    }

    pub(super) fn global_variable(&mut self, op: Op<'_>, shown: Option<&str>) {
        let (name, ty) = (op.attrs().text("sym_name"), op.attrs().ty("type"));
        let Some((_, class)) = get_pointee(ty) else { return };
        let (ty, id) = (
            self.ty(ty),
            self.declare_symbol(name, shown.or(op.get("built_in").and_then(Attr::as_text)).unwrap_or(name)),
        );
        self.add(Section::Declarations, Code::Variable, Some(ty), Some(id), vec![Operand::StorageClass(class)]);
        for (decoration, key) in [(Decoration::DescriptorSet, "descriptor_set"), (Decoration::Binding, "binding")] {
            op.int(key).into_iter().for_each(|number| self.decorate(id, decoration, [literal(number)]));
        }
        for (decoration, key) in [(Decoration::Aliased, ALIASED), (Decoration::Coherent, COHERENT)] {
            if op.has(key) {
                self.decorate(id, decoration, []);
            }
        }
        op.text("built_in")
            .parse()
            .into_iter()
            .for_each(|it| self.decorate(id, Decoration::BuiltIn, [Operand::BuiltIn(it)]));
    }
}
