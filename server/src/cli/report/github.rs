//! The workflow commands of GitHub Actions.

use mlir_lens_ide_db::Severity;

use super::{FileDiagnostic, SourceLocation};
use crate::message::{escape_control_characters, full_message};

pub fn render(FileDiagnostic { path, location, diagnostic, .. }: &FileDiagnostic) -> String {
    let command = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "notice",
    };
    let SourceLocation { line, column, end_line, end_column, .. } = location;
    // GitHub takes columns only for an annotation on one line.
    let columns = if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let (file, title) = (escape_property(path), escape_property(diagnostic.code));
    let message = escape(&full_message(diagnostic));
    format!("::{command} file={file},line={line}{columns},endLine={end_line},title={title}::{message}\n")
}

fn escape(text: &str) -> String {
    escape_control_characters(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn escape_property(text: &str) -> String {
    escape(text).replace(':', "%3A").replace(',', "%2C")
}
