//! Which source types have a C form, and what it is.

use std::sync::Arc;

use mlir_lens_analysis::{MAX_ELEMENTS, is_plain_memory};
use mlir_lens_dialects::Builtin;
use mlir_lens_ir::types::emitc::unsupported_part;
use mlir_lens_ir::{Op, Shaped, Trait, Type, TypeError};
use mlir_lens_lower::layout::Part;
use mlir_lens_lower::needs_earlier_pass;
use mlir_lens_transforms_vector::scalarize::{MAX_LANES, convert_memref};

use super::Converter;
use super::emit::void_pointer;
use super::unranked::{get_unranked_type, is_unranked};
use crate::Prelude;
use crate::integer_widths::widen_type;

fn memref_objection(ty: &Type, memref: &Shaped) -> Option<TypeError> {
    let object = |why: &str, help: &str| Some(TypeError::new(ty, why).with_help(help));
    let is_too_large = memref.ranked && memref.is_static() && memref.count().is_none_or(|count| count > MAX_ELEMENTS);
    match &memref.element {
        _ if memref.ranked && memref.strided().is_none() => {
            object("its layout has no strides", "run mlir-opt --normalize-memrefs first")
        }
        _ if !memref.space.as_ref().is_none_or(is_plain_memory) => {
            object("C has no such memory space", "remove the memory space")
        }
        _ if is_too_large => object("it is larger than any C object", "use smaller sizes"),
        Type::MemRef(_) => object(
            "a memref is not a single C value, so it cannot be an element",
            "keep offsets into one buffer instead",
        ),
        element => scalar_objection(element),
    }
}

fn scalar_objection(ty: &Type) -> Option<TypeError> {
    let object = |why: &str, help: &str| Some(TypeError::new(ty, why).with_help(help));
    match ty {
        Type::Tuple(_) => object("C has no tuples", "pass the members one by one"),
        Type::Vector(vector) if vector.scalable != 0 => {
            object("C has no scalable vectors", "use a vector of a fixed size, or lower to LLVM IR")
        }
        Type::Vector(vector) if vector.count().is_none_or(|count| count > MAX_LANES as i64) => object(
            &format!("each lane is a C variable, and the limit is {MAX_LANES} lanes"),
            "use shorter vectors or a memref, or lower to LLVM IR",
        ),
        Type::Vector(_) => object("C has no vectors", "use scalars or a memref, or lower to LLVM IR"),
        _ => needs_earlier_pass(ty).or_else(|| unsupported_part(ty)),
    }
}

/// The array that a memref of this type is as a parameter, a stack buffer or a global.
pub(super) fn array_type(memref: &Shaped) -> Option<Type> {
    let fits = memref.layout.is_none() && memref.rank() > 0 && memref.dims.iter().all(|&size| size > 0);
    fits.then(|| Type::Array(Arc::new(Shaped::new(&memref.dims, memref.element.clone()))))
}

/// The C values that together carry a value of `ty`: itself, or a pointer and what the memref type leaves open.
pub(super) fn component_types(ty: &Type) -> Vec<Type> {
    let Some(memref) = ty.as_memref() else { return vec![ty.clone()] };
    if !memref.ranked {
        return vec![get_unranked_type()];
    }
    [Type::ptr(memref.element.clone())]
        .into_iter()
        .chain(Part::unknown_in(memref).iter().map(|_| Type::Index))
        .collect()
}

/// The parameters for an argument of `ty`.
pub(super) fn parameter_types(ty: &Type) -> Vec<Type> {
    if is_unranked(ty) {
        return vec![Type::Index, void_pointer()];
    }
    ty.as_memref().and_then(array_type).map_or_else(|| component_types(ty), |array| vec![array])
}

/// How a function declares an argument `name` of type `memref`, or why it cannot.
pub fn memref_parameters(memref: &Shaped, name: &str) -> Result<Vec<String>, TypeError> {
    let ty = Type::MemRef(Arc::new(memref.clone()));
    let ty = widen_type(&convert_memref(&ty).unwrap_or(ty));
    let memref = ty.as_memref().unwrap_or(memref);
    memref_objection(&ty, memref).map_or(Ok(()), Err)?;
    let rank = (!memref.ranked).then(|| Part::named(name, "rank"));
    let parts = Part::unknown_in(memref).into_iter().map(|part| part.name(name));
    let names = rank.into_iter().chain([name.to_owned()]).chain(parts);
    Ok(parameter_types(&ty).iter().zip(names).map(|(ty, name)| mlir_lens_export_c::declaration(ty, &name)).collect())
}

/// Whether ops on `ty` can be lowered one at a time, with casts to the ops that stay. No stage changes such a type.
pub fn can_lower_type_in_place(ty: &Type) -> bool {
    ty.as_memref().map_or(!matches!(ty, Type::Vector(_)), |it| it.ranked && memref_objection(ty, it).is_none())
}

/// A word for `ty` in the names of typedefs.
pub(super) fn mangle(ty: &Type) -> String {
    match ty {
        Type::Ptr(pointee) => mangle(pointee) + "p",
        Type::COpaque(spelling) => spelling.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
        _ => ty.to_string().replace(|c: char| !c.is_ascii_alphanumeric(), ""),
    }
}

pub(super) fn spelled(ty: &Type) -> String {
    mlir_lens_export_c::type_name(ty).unwrap_or_default()
}

impl Converter<'_> {
    /// Provides for `ty`, which `op` uses, or says why it has no C form.
    pub(super) fn admit(&mut self, op: Op<'_>, ty: &Type) -> Option<TypeError> {
        if matches!(ty.element(), Type::Float(kind) if kind.width() == 16) {
            let text = "#pragma GCC diagnostic ignored \"-Wpedantic\" /* 16-bit floats extend C11 */".into();
            self.need(Prelude::Definition { name: String::new(), text });
        }
        if is_unranked(ty) {
            self.define_unranked_type();
        }
        let in_signature = op.has_trait(Trait::Symbol) || op.has("callee") || op.is(Builtin::UnrealizedConversionCast);
        match ty {
            Type::MemRef(memref) => memref_objection(ty, memref),
            Type::Tensor(_) | Type::Tuple(_) if self.takes_templates => unsupported_part(ty),
            // The exporter says what is wrong with these in a signature.
            Type::Array(_) | Type::LValue(_) if in_signature => None,
            Type::Array(_) => Some(TypeError::new(ty, "C cannot copy an array").with_help("pass a pointer to it")),
            _ => scalar_objection(ty),
        }
    }
}
