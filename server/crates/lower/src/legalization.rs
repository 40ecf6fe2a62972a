//! Why an op cannot be lowered. The user sees it as a diagnostic, so it speaks of the source.

use std::fmt::Display;

use mlir_lens_ir::parse::explain_oversized_alias;
use mlir_lens_ir::{Code, Diagnostic, Error, LegalizationReason, Name, Op, Span, Type, TypeError};
use rustc_hash::FxHashSet;

pub type LegalizationResult<T = ()> = Result<T, LegalizationError>;

const TOSA_HELP: &str = "install mlir-opt, which the auto engine then runs (see `mlir-lens doctor`), \
    or convert it first: mlir-opt --pass-pipeline='builtin.module(\
    func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor))'";

/// The name of the source op that `op` is or stands for.
fn written_name(op: Op<'_>) -> &str {
    let written = op.body.text().get(op.name_span().range()).unwrap_or_default().trim_matches('"');
    if written.contains('.') && !op.span().is_empty() { written } else { op.name() }
}

/// Why a type has no form in a target.
#[derive(Debug, PartialEq)]
pub struct IllegalType {
    pub error: TypeError,
    /// The feature of the target environment that the type needs, if that is the cause.
    pub missing_feature: Option<Name>,
}

impl From<TypeError> for IllegalType {
    fn from(error: TypeError) -> Self {
        Self { error, missing_feature: None }
    }
}

#[derive(Debug)]
pub struct LegalizationError {
    reason: LegalizationReason,
    diagnostic: Error,
}

impl LegalizationError {
    /// `'name' cannot be lowered to TARGET: CAUSE`.
    pub fn new(op: Op<'_>, target: &str, cause: impl Display) -> Self {
        Self::with_message(op, format_args!("'{}' cannot be lowered to {target}: {cause}", written_name(op)))
    }

    /// An error at the name of `op`, whose whole message is `message`.
    pub fn with_message(op: Op<'_>, message: impl Display) -> Self {
        Self { reason: LegalizationReason::UnsupportedOp, diagnostic: op.error(message).with_code(Code::NoLowering) }
    }

    /// For an op that `target` has no conversion for.
    pub fn unsupported_op(op: Op<'_>, target: &str) -> Self {
        let dialect = op.name().split('.').next().unwrap_or_default();
        if op.is_lowerable() {
            let (cause, help) = match op.name().split_once('.').unwrap_or_default().1 {
            "dma_start" => (
                "MLIR leaves open what it moves with a layout, two element types, or strides within one memory space"
                    .into(),
                "use memref.copy between subviews",
            ),
            "scaling_extf" | "scaling_truncf" => (
                "its scale is rounded to f8E8M0FNU".into(),
                "convert with arith.extf or arith.truncf, and apply the scale with arith.mulf or arith.divf",
            ),
            _ => (format!("{target} has no counterpart of it"), "rewrite it to other ops with mlir-opt first"),
        };
            return Self::new(op, target, cause).with_help(help);
        }
        if let Some(removed) = op.find_removal() {
            return Self::new(op, target, removed).with_help(format!("use {}", removed.replacement));
        }
        let error = Self::new(op, target, "the built-in engine does not know this op");
        match dialect {
            "tosa" => error.with_help(TOSA_HELP),
            _ => error.with_help("lower it to the core dialects with mlir-opt first"),
        }
    }

    /// For the type `ty` of `op`. It points at the part of `ty` that is the cause.
    pub fn illegal_type(op: Op<'_>, target: &str, ty: &Type, cause: IllegalType) -> Self {
        let TypeError { ty: part, why, help } = cause.error;
        let mut error = Self::with_message(op, format_args!("'{ty}' has no {target} type: {why}"));
        error.reason = match cause.missing_feature {
            Some(feature) => LegalizationReason::MissingFeature(feature),
            None => LegalizationReason::IllegalTypes([ty.clone()].into()),
        };
        if part != *ty {
            error.diagnostic = error.diagnostic.with_label(format!("because of {part}"));
        }
        help.into_iter().fold(error.at(op.type_span(ty, 0, &part)), Self::with_help)
    }

    pub fn with_reason(self, reason: LegalizationReason) -> Self {
        Self { reason, ..self }
    }

    /// Takes the reason of `cause`, which is an error in a callee.
    pub fn caused_by(self, cause: &Diagnostic) -> Self {
        cause.reason.clone().into_iter().fold(self, Self::with_reason)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.with_help(help), ..self }
    }

    pub fn at(self, span: Span) -> Self {
        Self { diagnostic: self.diagnostic.at(span), ..self }
    }
}

impl From<LegalizationError> for Diagnostic {
    fn from(error: LegalizationError) -> Self {
        Self { reason: Some(error.reason), ..*error.diagnostic }
    }
}

impl From<LegalizationError> for Vec<Diagnostic> {
    fn from(error: LegalizationError) -> Self {
        vec![error.into()]
    }
}

/// Collects errors, so that a conversion can go on after one and report all at once.
#[derive(Default)]
pub struct LegalizationErrors {
    diagnostics: Vec<Diagnostic>,
    reported_types: FxHashSet<Type>,
}

impl LegalizationErrors {
    pub fn push(&mut self, error: LegalizationError) {
        self.diagnostics.push(error.into());
    }

    /// Adds the error for `ty` that `create_error` makes, unless that type has one already.
    pub(crate) fn push_once_per_type(&mut self, ty: &Type, create_error: impl FnOnce() -> LegalizationError) {
        if self.reported_types.insert(ty.clone()) {
            self.push(create_error());
        }
    }

    /// Fails with all of them, in the order of the text, if there are any.
    pub fn into_result(self) -> Result<(), Vec<Diagnostic>> {
        let mut diagnostics = self.diagnostics;
        diagnostics.sort_by_key(|diagnostic| diagnostic.span);
        diagnostics.dedup();
        if diagnostics.is_empty() { Ok(()) } else { Err(diagnostics) }
    }
}

/// Rejects moving `vector` to or from a memref whose elements, `stored`, are neither that vector nor its lanes.
pub fn check_vector_access(op: Op<'_>, stored: &Type, vector: &Type, target: &str) -> LegalizationResult {
    if stored == vector || stored == vector.element() {
        return Ok(());
    }
    let error = LegalizationError::new(op, target, format_args!("it takes elements of type {stored} for a {vector}"));
    Err(error.with_help("transfer the memref's own element type, and convert with vector.bitcast"))
}

/// Why `ty` is not ready for any target, if it is a tensor or belongs to a dialect that we do not know.
pub fn needs_earlier_pass(ty: &Type) -> Option<TypeError> {
    let (why, help) = match ty {
        Type::Tensor(_) => ("a tensor is a value, not memory", "use a memref here"),
        _ if let Some(type_error) = explain_oversized_alias(ty) => return Some(type_error),
        Type::Dialect(_) | Type::Opaque(_) => {
            ("the built-in engine does not know this type", "convert it with your own mlir-opt first")
        }
        _ => return None,
    };
    Some(TypeError::new(ty, why).with_help(help))
}
