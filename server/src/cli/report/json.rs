//! One JSON object per line.

use mlir_lens_ide_db::Severity;
use serde::Serialize;

use super::{FileDiagnostic, SourceLocation};
use crate::message::full_message;

#[derive(Serialize)]
struct Record<'a> {
    path: &'a str,
    #[serde(flatten)]
    location: &'a SourceLocation,
    severity: &'a str,
    code: &'a str,
    message: String,
}

pub fn render(FileDiagnostic { path, location, diagnostic, .. }: &FileDiagnostic) -> String {
    let severity = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "info",
        Severity::Hint => "hint",
    };
    let record = Record { path, location, severity, code: diagnostic.code, message: full_message(diagnostic) };
    serde_json::to_string(&record).expect("a record holds only strings and numbers") + "\n"
}
