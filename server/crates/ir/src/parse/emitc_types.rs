//! The types of the EmitC dialect, which are checked as they are read.

use std::sync::Arc;

use super::{Parse, Parser};
use crate::types::{SizeKind, emitc};
use crate::{Code, Diagnostic, Error, Shaped, Type, TypeError, locate};

impl Parser<'_> {
    /// A type whose name, such as `emitc.lvalue`, may be left out before its `<`.
    pub fn type_with_implied_name(&mut self, name: &str) -> Parse<Type> {
        let start = self.position;
        let kind = name.strip_prefix("emitc.").filter(|_| self.at("<"));
        match kind.map(|kind| self.emitc_type(kind, start)).transpose()?.flatten() {
            Some(ty) => Ok(ty),
            None => self.ty(),
        }
    }

    pub(super) fn emitc_type(&mut self, kind: &str, start: usize) -> Parse<Option<Type>> {
        let contents: fn(&mut Self, usize) -> Parse<Type> = match kind {
            "array" => Self::emitc_array,
            "lvalue" => Self::emitc_lvalue,
            "ptr" => Self::emitc_pointer,
            "opaque" => Self::emitc_opaque,
            _ => return Ok(SizeKind::ALL.into_iter().find(|size| size.name() == kind).map(Type::Size)),
        };
        self.bracketed_type(kind, start, contents).map(Some)
    }

    /// Reads a type, and reports the part that `object` finds fault with under the message that it gives.
    fn emitc_part(&mut self, outer: usize, object: fn(&Type) -> Option<(String, TypeError)>) -> Parse<Option<Type>> {
        let start = self.position;
        let part = self.ty()?;
        let Some((message, type_error)) = object(&part) else { return Ok(Some(part)) };
        let span = self.span_from(start);
        let mentions = if self.type_mentions.is_none() { self.types_within(span) } else { vec![] };
        let error: Error = Diagnostic::error(Code::EmitcType, self.span_from(outer), message);
        self.report(
            error.at(locate::narrowest(&mentions, span, &type_error.ty).unwrap_or(span)).explained_by(type_error),
        );
        Ok(None)
    }

    fn emitc_array(&mut self, start: usize) -> Parse<Type> {
        let dims_start = self.position;
        let shaped = self.dimensions(false)?;
        let dims = self.span_from(dims_start);
        let object = |ty: &Type| Some((format!("invalid array element type '{ty}'"), emitc::unfit_array_element(ty)?));
        let Some(element) = self.emitc_part(start, object)? else { return Ok(Type::Unknown) };
        let error = match shaped.rank() {
            0 => Diagnostic::error(Code::EmitcType, self.span_from(start), "shape must not be empty")
                .with_help(format!("give it a size, or use {}", Type::lvalue(element))),
            _ if !shaped.is_static() => Diagnostic::error(Code::EmitcType, dims, "expected static shape")
                .with_help(format!("give every dimension a size, or use {}", Type::ptr(element))),
            _ => return Ok(Type::Array(Arc::new(Shaped { element, ..shaped }))),
        };
        self.report(error);
        Ok(Type::Unknown)
    }

    fn emitc_lvalue(&mut self, start: usize) -> Parse<Type> {
        let object = |ty: &Type| match emitc::unsupported_part(ty) {
            Some(type_error) => {
                Some((format!("!emitc.lvalue must wrap supported emitc type, but got '{ty}'"), type_error))
            }
            None => matches!(ty, Type::Array(_)).then(|| {
                let type_error =
                    TypeError::new(ty, "an array cannot be assigned to").with_help("use the array type by itself");
                ("!emitc.lvalue cannot wrap !emitc.array type".into(), type_error)
            }),
        };
        Ok(self.emitc_part(start, object)?.map_or(Type::Unknown, Type::lvalue))
    }

    fn emitc_pointer(&mut self, start: usize) -> Parse<Type> {
        let object = |ty: &Type| {
            let Type::LValue(value) = ty else { return None };
            let type_error = TypeError::new(ty, "an lvalue is a place, not a value");
            Some((
                "pointers to lvalues are not allowed".into(),
                type_error.with_help(format!("use {}", Type::Ptr(value.clone()))),
            ))
        };
        Ok(self.emitc_part(start, object)?.map_or(Type::Unknown, Type::ptr))
    }

    fn emitc_opaque(&mut self, _: usize) -> Parse<Type> {
        let start = self.position;
        let spelling = self.string()?;
        let error = |message| Diagnostic::error(Code::EmitcType, self.span_from(start), message);
        let error = match spelling.strip_suffix('*') {
            _ if spelling.is_empty() => error("expected non empty string in !emitc.opaque type"),
            Some(pointee) => error("pointer not allowed as outer type with !emitc.opaque, use !emitc.ptr instead")
                .with_help(format!("use {}", parse_pointer_type(pointee))),
            None => return Ok(Type::c_opaque(&spelling)),
        };
        self.report(error);
        Ok(Type::Unknown)
    }
}

/// The pointer to the C type `pointee`, which may end in more asterisks.
fn parse_pointer_type(pointee: &str) -> Type {
    // Bounds the depth of the type.
    const MAX_INDIRECTIONS: usize = 16;
    let base = pointee.trim_end_matches(['*', ' ']);
    let innermost = Type::ptr(Type::c_opaque(if base.is_empty() { "void" } else { base }));
    pointee[base.len()..].matches('*').take(MAX_INDIRECTIONS).fold(innermost, |ty, _| Type::ptr(ty))
}
