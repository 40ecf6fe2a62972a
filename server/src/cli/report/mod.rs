//! Diagnostics as text, one module per format.

mod github;
mod human;
mod json;
mod location;
mod sarif;

use std::io;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use clap::ValueEnum;
use location::SourceLocation;
use mlir_lens_ide_db::Diagnostic;
use mlir_lens_syntax::Text;

use super::input::Input;
use super::{Status, output};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// With the source lines
    Human,
    /// One object per line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Workflow commands, which GitHub Actions shows as annotations
    Github,
}

/// A diagnostic with all that it takes to print it, so that the file's text need not be kept.
pub struct FileDiagnostic {
    pub diagnostic: Diagnostic,
    path: String,
    location: SourceLocation,
    /// One for each of the diagnostic's notes.
    note_locations: Vec<SourceLocation>,
}

impl FileDiagnostic {
    fn notes(&self) -> impl Iterator<Item = (&str, &SourceLocation)> {
        self.diagnostic.notes.iter().map(|note| note.message.as_str()).zip(&self.note_locations)
    }
}

pub fn locate(path: &str, source: &str, diagnostics: Vec<Diagnostic>) -> Vec<FileDiagnostic> {
    if diagnostics.is_empty() {
        return Vec::new();
    }
    let text = Text::new(source);
    let records = diagnostics.into_iter().map(|diagnostic| FileDiagnostic {
        path: path.into(),
        location: SourceLocation::new(&text, &diagnostic.range),
        note_locations: diagnostic.notes.iter().map(|note| SourceLocation::new(&text, &note.range)).collect(),
        diagnostic,
    });
    records.collect()
}

pub fn render(records: &[FileDiagnostic], format: Format, colour: bool) -> String {
    match format {
        Format::Human => records.iter().map(|record| human::render(record, colour)).collect(),
        Format::Json => records.iter().map(json::render).collect(),
        Format::Sarif => sarif::render(records),
        Format::Github => records.iter().map(github::render).collect(),
    }
}

/// Prints what kept a command from its result. Standard output is only for that result.
pub(super) fn print_errors(input: &Input, text: &str, errors: Vec<Diagnostic>) -> Status {
    output::print_to_stderr(&render(&locate(&input.name(), text, errors), Format::Human, shows_colour(&io::stderr())));
    Status::BadInput
}

/// Whether `stream` is a terminal whose user wants colour.
pub fn shows_colour<S: RawStream>(stream: &S) -> bool {
    AutoStream::choice(stream) != ColorChoice::Never
}
