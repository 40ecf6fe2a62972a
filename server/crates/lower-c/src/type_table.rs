//! The user's C spellings for types that have none, such as a vendor's vectors.

use std::sync::Arc;

use mlir_lens_dialects::{Affine, Arith, Builtin, Cf, EmitC, Func, MemRef, Scf};
use mlir_lens_ir::types::emitc::is_supported;
use mlir_lens_ir::{Attr, Body, LegalizationReason, Op, Type};
use mlir_lens_lower::{LegalizationError, LegalizationResult};
use mlir_lens_transforms::{ConvertedTypes, Rewriter, Stage, apply_stage};

use crate::TARGET;
use crate::type_text::{c_type, read_type, substituted};

/// Each type with the EmitC type that stands for it. The first entry for a type counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeTable(Arc<Vec<(Type, Type)>>);

impl TypeTable {
    /// From MLIR types, as text, and their C spellings.
    pub fn new<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, String> {
        let mut table: Vec<(Type, Type)> = vec![];
        for (key, spelling) in entries {
            let ty = read_type(key, &()).ok_or_else(|| format!("'{key}' is not an MLIR type"))?;
            if matches!(ty, Type::MemRef(_) | Type::LValue(_)) {
                return Err(format!("'{key}' is memory: give a spelling to its element type"));
            }
            if is_supported(&ty) && !matches!(ty, Type::Dialect(_) | Type::Opaque(_) | Type::Tensor(_) | Type::Tuple(_))
            {
                return Err(format!("'{key}' has a C spelling already"));
            }
            let new = c_type(spelling).ok_or_else(|| format!("'{spelling}' is not the name of a C type"))?;
            if table.iter().any(|(other, spelled)| *other == ty && *spelled != new) {
                return Err(format!("'{ty}' has two spellings"));
            }
            table.push((ty, new));
        }
        Ok(Self(table.into()))
    }

    /// This table, with the types that only `weaker` has.
    pub fn over(&self, weaker: &Self) -> Self {
        Self(Arc::new(self.0.iter().chain(weaker.0.iter()).cloned().collect()))
    }

    pub fn get(&self, ty: &Type) -> Option<&Type> {
        self.0.iter().find(|(key, _)| key == ty).map(|(_, new)| new)
    }

    /// `ty` with every listed part replaced.
    pub fn apply(&self, ty: &Type) -> Type {
        substituted(ty, &|part| self.get(part).cloned())
    }

    fn listed_type<'a>(&self, op: Op<'a>) -> Option<&'a Type> {
        op.list_types().find(|ty| ty.contains(&|part| self.get(part).is_some()))
    }

    pub fn applies_to(&self, root: Op<'_>) -> bool {
        let mut applies = false;
        if !self.0.is_empty() {
            root.walk(&mut |op| applies |= self.listed_type(op).is_some());
        }
        applies
    }

    /// A copy of `root` in the C types, if it has a listed type, and an error for each op that computes with one.
    pub(crate) fn respell(&self, root: Op<'_>) -> (Option<Body>, Vec<LegalizationError>) {
        if !self.applies_to(root) {
            return (None, vec![]);
        }
        let output = apply_stage(self, root);
        (Some(output.body), output.errors)
    }
}

/// Whether `op` does the same to its values whatever is in them.
fn only_moves_values(op: Op<'_>) -> bool {
    match op.kind() {
        Some(MemRef::AtomicRmw | MemRef::GenericAtomicRmw) => false,
        Some(MemRef::Global) => matches!(op.attrs().get("initial_value"), None | Some(Attr::Unit)),
        Some(_) => true,
        None if op.is(Arith::Select) => *op.operand(0).ty() == Type::I1,
        None => {
            matches!(op.kind(), Some(Affine::Load | Affine::Store | Affine::For | Affine::If | Affine::Yield))
                || op.kind::<Scf>().is_some_and(|kind| kind != Scf::For || !is_custom_int(op.operand(0).ty()))
                || op.kind::<Cf>().is_some_and(|kind| kind != Cf::Switch || !is_custom_int(op.operand(0).ty()))
                || op.kind::<Func>().is_some()
                || op.kind::<EmitC>().is_some()
                || op.is(Builtin::UnrealizedConversionCast)
        }
    }
}

/// The alignment for a heap buffer of vectors, which may need more than `malloc` gives.
fn vector_alignment(op: Op<'_>) -> Option<i64> {
    const MALLOC_ALIGNMENT: i64 = 16;
    let alloc = Some(op).filter(|op| op.is(MemRef::Alloc) && !op.has("alignment"))?;
    let Type::Vector(vector) = alloc.result().ty().element() else { return None };
    let bits = vector.count()?.checked_mul(vector.element.width().unwrap_or(64).into())?;
    let bytes = i64::try_from((bits as u64).div_ceil(8).next_power_of_two()).ok()?;
    (bytes > MALLOC_ALIGNMENT).then_some(bytes)
}

fn is_custom_int(ty: &Type) -> bool {
    ty.is_int() && !is_supported(ty)
}

/// The stage that replaces each listed type with its C type.
impl Stage for &TypeTable {
    type Error = LegalizationError;

    fn convert_type(&self, ty: &Type) -> ConvertedTypes {
        ConvertedTypes::from_iter([self.apply(ty)])
    }

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> LegalizationResult {
        let table = rewriter.stage;
        let Some(ty) = table.listed_type(op).filter(|_| !only_moves_values(op)) else {
            let copy = rewriter.copy_op(op);
            if let Some(bytes) = vector_alignment(op) {
                rewriter.builder.body.set_attr(copy, "alignment", Attr::int(bytes, Type::I64));
            }
            return Ok(());
        };
        // Placeholders of the C types keep the users of its results from having errors too.
        for result in op.results() {
            let literal = rewriter.builder.op(EmitC::Literal).attr("value", Attr::string("0"));
            let placeholder = literal.value(table.apply(result.ty()));
            rewriter.map_values([result], &[placeholder]);
        }
        let error =
            LegalizationError::new(op, TARGET, format_args!("[c.types] names {ty}, but not how to compute with it"));
        let error = error.with_reason(LegalizationReason::IllegalTypes([ty.clone()].into()));
        Err(error.with_help("call a function that does, or use emitc.call_opaque"))
    }
}
