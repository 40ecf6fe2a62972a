//! A SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use mlir_lens_ide_db::Severity;
use serde_json::{Value, json};

use super::{FileDiagnostic, SourceLocation};
use crate::message::{full_message, shortened};
use crate::{explanations, uri_path};

pub fn render(records: &[FileDiagnostic]) -> String {
    let codes: BTreeSet<_> = records.iter().map(|record| record.diagnostic.code).collect();
    let rules: Vec<_> = codes.into_iter().map(rule).collect();
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "mlir-lens", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": records.iter().map(result).collect::<Vec<_>>(),
        }],
    });
    format!("{log:#}\n")
}

/// The help is inline: a log is read on other machines, where a link to a local page would lead nowhere.
fn rule(code: &str) -> Value {
    let Some(explanation) = explanations::find(code) else { return json!({ "id": code }) };
    json!({
        "id": code,
        "shortDescription": { "text": escape_text(explanation.summary()) },
        "help": { "text": escape_text(explanation.text), "markdown": escape_braces(explanation.text) },
    })
}

fn result(record: &FileDiagnostic) -> Value {
    let level = match record.diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "note",
    };
    let uri = uri(&record.path);
    let related = record.notes().enumerate().map(|(id, (note, location))| {
        json!({ "id": id, "message": { "text": escape_text(&shortened(note)) }, "physicalLocation": render_location(&uri, location) })
    });
    json!({
        "ruleId": record.diagnostic.code,
        "level": level,
        "message": { "text": escape_text(&full_message(&record.diagnostic)) },
        "locations": [{ "physicalLocation": render_location(&uri, &record.location) }],
        "relatedLocations": related.collect::<Vec<_>>(),
    })
}

/// Braces delimit placeholders in every message string (SARIF 2.1.0, section 3.11.5).
fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// `[text](target)` is a link even in plain text (section 3.11.6). Brackets that cannot form one need no escape.
fn escape_text(text: &str) -> String {
    let text = escape_braces(text);
    if text.contains("](") { text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]") } else { text }
}

fn render_location(uri: &str, location: &SourceLocation) -> Value {
    json!({
        "artifactLocation": { "uri": uri },
        "region": {
            "startLine": location.line,
            "startColumn": location.column,
            "endLine": location.end_line,
            "endColumn": location.end_column,
        },
    })
}

/// A relative path stays relative: code scanning resolves it against the repository.
fn uri(path: &str) -> String {
    match Path::new(path).is_absolute().then(|| uri_path::make_file_uri(path)).flatten() {
        Some(uri) => uri.as_str().into(),
        None => uri_path::escape(&path.replace(MAIN_SEPARATOR, "/")),
    }
}
