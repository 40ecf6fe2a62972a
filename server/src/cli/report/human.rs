//! Diagnostics with their source lines, as compilers print them.

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};
use mlir_lens_ide_db::Severity;

use super::{FileDiagnostic, SourceLocation};
use crate::message::shortened;

pub fn render(record: &FileDiagnostic, colour: bool) -> String {
    let diagnostic = &record.diagnostic;
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Info => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let title = level.primary_title(shortened(&diagnostic.message)).id(diagnostic.code);
    let marked = source(&record.path, &record.location, diagnostic.label.as_deref());
    let help = diagnostic.help.as_deref().map(|help| Level::HELP.message(shortened(help)));
    let mut groups = vec![title.elements(marked).elements(help)];
    for (note, location) in record.notes() {
        groups.push(Level::NOTE.secondary_title(shortened(note)).elements(source(&record.path, location, None)));
    }
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&groups) + "\n\n"
}

fn source<'a>(path: &'a str, location: &'a SourceLocation, label: Option<&'a str>) -> Vec<Element<'a>> {
    let mark = AnnotationKind::Primary.span(location.marked.clone()).label(label.map(shortened));
    let snippet = Snippet::source(&location.excerpt).line_start(location.line).annotation(mark);
    if location.excerpt[..location.marked.start].chars().count() + 1 == location.column {
        return vec![snippet.path(path).into()];
    }
    // The line is cut short, so the snippet would name the wrong column.
    vec![Origin::path(path).line(location.line).char_column(location.column).into(), snippet.into()]
}
