//! Calls of external functions that a standard header declares.

use mlir_lens_analysis::is_contiguous;
use mlir_lens_export_c::{Parameter, Prototype, Requirement, find_prototype};
use mlir_lens_ir::{FunctionType, Op, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::emit::void_pointer;
use crate::TARGET;

fn accepts(parameter: &Parameter, ty: &Type) -> bool {
    let get_element =
        || ty.as_memref().filter(|memref| memref.ranked && is_contiguous(memref)).map(|memref| &memref.element);
    match parameter {
        Parameter::Scalar(expected) => ty == expected,
        Parameter::Size => matches!(*ty, Type::Index | Type::I64),
        Parameter::String => get_element().is_some_and(|element| element.is_int() && element.width() == Some(8)),
        Parameter::Bytes => get_element().is_some(),
    }
}

fn describe(parameters: &[Parameter]) -> String {
    let types = parameters.iter().map(|parameter| match parameter {
        Parameter::Scalar(ty) => ty.to_string(),
        Parameter::Size => "index".into(),
        Parameter::String | Parameter::Bytes => "memref<?xi8>".into(),
    });
    types.collect::<Vec<_>>().join(", ")
}

/// The header that declares the external function `name`, which `op` declares or calls, and its prototype there.
pub(super) fn find_declaration(
    op: Op<'_>,
    name: &str,
    ty: &Type,
) -> LegalizationResult<Option<(&'static str, Prototype)>> {
    let Some((header, prototype)) = find_prototype(name) else { return Ok(None) };
    let all_match = |parameters: &[Parameter], types: &[Type]| {
        parameters.len() == types.len() && parameters.iter().zip(types).all(|(parameter, ty)| accepts(parameter, ty))
    };
    let is_match = |prototype: &Prototype, ty: &FunctionType| {
        all_match(&prototype.inputs, &ty.inputs)
            && (ty.results.is_empty() || all_match(prototype.result.as_slice(), &ty.results))
    };
    let help = match prototype {
        Some(prototype) if ty.as_function().is_some_and(|ty| is_match(&prototype, ty)) => {
            return Ok(Some((header, prototype)));
        }
        Some(Prototype { inputs, result, .. }) => {
            format!(
                "give the function another name, or the type ({}) -> ({})",
                describe(&inputs),
                describe(result.as_slice())
            )
        }
        None => format!("give the function another name, and define that in C to call {name}"),
    };
    Err(LegalizationError::new(op, TARGET, format_args!("<{header}> declares {name} with another type"))
        .with_help(help))
}

impl Converter<'_> {
    pub(super) fn call_library(
        &mut self,
        op: Op<'_>,
        header: &'static str,
        prototype: &Prototype,
    ) -> LegalizationResult {
        self.include(header);
        prototype.requirement.into_iter().for_each(|requirement: Requirement| self.require(requirement));
        let arguments: Vec<_> = prototype
            .inputs
            .iter()
            .zip(op.operands())
            .map(|(parameter, it)| self.pass_argument(parameter, it))
            .collect();
        let call = self.call_opaque(op.text("callee"), &arguments, op.result_types().next().cloned());
        self.results_of(call).first().map_or(Ok(()), |&result| self.replace_op(op, result))
    }

    fn pass_argument(&mut self, parameter: &Parameter, source: Value<'_>) -> ValueId {
        let pointer_type = match parameter {
            Parameter::Scalar(_) | Parameter::Size => return self.lookup_value(source),
            Parameter::String => Type::ptr(Type::c_opaque("char")),
            Parameter::Bytes => void_pointer(),
        };
        let buffer = self.buffer(source);
        let pointer = self.first_element(&buffer);
        self.cast(pointer, pointer_type)
    }
}
