//! Which type at the cursor keeps code from becoming C.

use mlir_lens_dialects::EmitC;
use mlir_lens_ide_db::{Diagnostic, Item, Snapshot, outermost};
use mlir_lens_ide_diagnostics::{RunLines, Settings, Target};
use mlir_lens_ir::types::emitc::unsupported_part;
use mlir_lens_ir::{Code, Op, Type};
use mlir_lens_lower_c::type_text::read_type;

use crate::actions::Cursor;
use crate::actions::fix_all::{TYPE_CODES, has_code};

/// A type that C lacks, where the user asks for actions.
pub(in crate::actions) struct IllegalType<'a> {
    pub settings: &'a Settings,
    pub item: Item<'a>,
    pub ty: Type,
    pub findings: Vec<Diagnostic>,
}

impl<'a> IllegalType<'a> {
    pub fn at(cursor: Cursor<'a>) -> Option<Self> {
        let ty = illegal_type(cursor)?;
        Some(Self { settings: cursor.settings, item: cursor.item, ty, findings: cursor.list_type_diagnostics() })
    }

    /// The one that makes the definition of an alias invalid, where there is no op.
    pub fn in_alias(snapshot: &'a Snapshot, settings: &'a Settings, offset: usize) -> Option<Self> {
        let item = snapshot.item_at(offset).filter(|item| !item.parsed().unit.aliases.is_empty())?;
        let error = item.parsed().unit.diagnostics.iter().find(|it| it.code == Code::EmitcType)?;
        let ty = illegal_part(&read_type(&item.body().text()[error.span.range()], item.body())?, true)?;
        Some(Self { settings, item, ty, findings: vec![Diagnostic::placed(item, error)] })
    }
}

impl Cursor<'_> {
    pub(in crate::actions) fn is_meant_for_c(self) -> bool {
        self.settings.targets.contains(&Target::C)
            || RunLines::of(self.item.snapshot).targets.contains(&Target::C)
            || Target::C.is_implied_by(outermost(self.op), &self.item.symbols())
    }

    /// The findings on the op that its types may be the cause of.
    pub(in crate::actions) fn list_type_diagnostics(self) -> Vec<Diagnostic> {
        let mut found = self.findings();
        found.retain(|it| has_code(it, TYPE_CODES));
        found
    }
}

/// The first type in the op at the cursor that C lacks, however deep it is inside another.
fn illegal_type(cursor: Cursor<'_>) -> Option<Type> {
    let op = cursor.op;
    // A type that is invalid as a whole has no place in the IR, but its parts are in the text.
    let is_broken = || op.definition().is_none() || own_types(op).any(|ty| ty.contains(&|part| *part == Type::Unknown));
    let is_emitc = op.kind::<EmitC>().is_some();
    let written = || op.written_types().into_iter().rev().find_map(|(_, ty)| illegal_part(&ty, true));
    let listed = own_types(op).find(|ty| cursor.settings.c.types.get(ty).is_some()).cloned();
    let found = listed
        .or_else(|| own_types(op).find_map(|ty| illegal_part(ty, is_emitc)))
        .or_else(|| is_broken().then(written)?)?;
    let has_error = || cursor.findings().iter().any(|it| it.code == Code::EmitcType.name());
    (cursor.is_meant_for_c() || has_error()).then_some(found)
}

/// The types that `op` uses or defines, with a signature taken apart.
pub(super) fn own_types(op: Op<'_>) -> impl Iterator<Item = &Type> {
    let declared = op.attrs().ty("function_type").parts().chain(op.has("type").then(|| op.attrs().ty("type")));
    let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.argument_types());
    op.operand_types().chain(op.result_types()).chain(declared).chain(arguments)
}

fn illegal_part(ty: &Type, is_emitc: bool) -> Option<Type> {
    match ty {
        Type::Int(..) | Type::Float(_) | Type::Vector(_) | Type::Complex(_) => unsupported_part(ty).map(|it| it.ty),
        Type::Tensor(shaped) if is_emitc && !shaped.is_static() => Some(ty.clone()),
        Type::Tensor(_) | Type::Tuple(_) if is_emitc && ty.parts().any(|part| matches!(part, Type::Array(_))) => {
            Some(ty.clone())
        }
        Type::Dialect(_) => Some(ty.clone()),
        Type::Opaque(name) if name.contains('.') => Some(ty.clone()),
        _ => ty.parts().find_map(|part| illegal_part(part, is_emitc)),
    }
}
