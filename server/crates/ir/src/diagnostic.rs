use crate::{Name, Span, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

macro_rules! codes {
    ($($variant:ident = $name:literal, $summary:literal;)*) => {
        /// What kind of thing a diagnostic reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$variant => $name,)*
                }
            }

            pub fn summary(self) -> &'static str {
                match self {
                    $(Code::$variant => $summary,)*
                }
            }
        }
    };
}

codes! {
    Syntax = "syntax", "The text is not MLIR.";
    Limit = "limit", "The input is past a stated limit.";
    InvalidType = "invalid-type", "A type breaks the rules of its kind.";
    InvalidAttribute = "invalid-attribute", "An attribute breaks the rules of its kind.";
    Undefined = "undefined", "A value, block, symbol or alias is used but not defined.";
    Redefined = "redefined", "A name is defined twice.";
    TypeMismatch = "type-mismatch", "Two types that must agree do not.";
    Dominance = "dominance", "A value is used where its definition does not reach.";
    InvalidOp = "invalid-op", "An op breaks one of its rules.";
    UnknownOp = "unknown-op", "A core dialect has no op of this name in any release.";
    EmitcType = "emitc-type", "A type that EmitC does not support.";
    NoLowering = "no-lowering", "Valid IR that cannot reach the target.";
    Transform = "transform", "A transform script fails, or does nothing, when it is applied.";
    Retired = "retired", "Syntax that was removed from MLIR.";
    Release = "release", "Syntax that the MLIR release in use rejects.";
    StockMiscompile = "stock-miscompile", "Valid IR that stock MLIR turns into wrong C without a diagnostic.";
}

/// Why valid IR cannot be lowered to a target. Code that reacts to such a diagnostic reads this, never the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LegalizationReason {
    /// The target has no conversion for the op, or none for its operands and attributes.
    UnsupportedOp,
    IllegalTypes(Box<[Type]>),
    /// The target environment lacks the capability, extension or version of this name.
    MissingFeature(Name),
    /// The target cannot allocate or free a buffer of this shape or in this memory space.
    UnsupportedAllocation,
    /// The code needs more of a resource than the target environment has.
    ResourceLimit,
    Recursion,
}

/// Messages quote types and attributes, which can be megabytes long.
const MAX_MESSAGE_BYTES: usize = 600;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// The cause, in a few words that stand under the span.
    pub label: Option<String>,
    /// The way out.
    pub help: Option<String>,
    pub notes: Vec<(Span, String)>,
    /// Where MLIR reports it, which `expected-error` lines count from. The span may be narrower or on a later line.
    pub anchor: u32,
    /// Set if it reports a legalization error.
    pub reason: Option<LegalizationReason>,
}

/// A diagnostic on its way out of a function that stopped at it.
pub type Error = Box<Diagnostic>;
pub type VerifyResult = Result<(), Error>;

impl Diagnostic {
    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Error {
        let (severity, message) = (Severity::Error, shortened(message));
        Box::new(Diagnostic {
            span,
            severity,
            code,
            message,
            label: None,
            help: None,
            notes: vec![],
            anchor: span.start,
            reason: None,
        })
    }

    /// The error for what opens at `span`, past the limit on nesting.
    pub fn too_deep(span: Span) -> Error {
        Diagnostic::error(Code::Limit, span, format!("nested more than {} levels deep", crate::MAX_NESTING))
    }

    /// Moves the span and keeps the anchor.
    pub fn at(mut self: Error, span: Span) -> Error {
        self.span = span;
        self
    }

    pub fn with_code(mut self: Error, code: Code) -> Error {
        self.code = code;
        self
    }

    pub fn with_severity(mut self: Error, severity: Severity) -> Error {
        self.severity = severity;
        self
    }

    pub fn with_label(mut self: Error, label: impl Into<String>) -> Error {
        self.label = Some(shortened(label));
        self
    }

    pub fn with_help(mut self: Error, help: impl Into<String>) -> Error {
        self.help = Some(shortened(help));
        self
    }

    pub fn with_note(mut self: Error, span: Span, note: impl Into<String>) -> Error {
        self.notes.push((span, shortened(note)));
        self
    }
}

fn shortened(text: impl Into<String>) -> String {
    let text = text.into();
    if text.len() <= MAX_MESSAGE_BYTES {
        return text;
    }
    format!("{}…", &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)])
}

/// Returns `'dialect.name' op MESSAGE` from a verifier unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($op:expr, $condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($op.op_error(format_args!($($message)+)));
        }
    };
}
