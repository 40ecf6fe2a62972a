//! The thread that keeps the client's diagnostics current.
//!
//! It always works on a document's latest version, so a flood of edits costs one analysis.

use std::collections::{HashMap, HashSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use mlir_lens_ide::unsilenced_diagnostics;
use mlir_lens_ide_db::{Cancel, Cancelled, Diagnostic, Severity};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ide_toolchain::{ToolchainReport, list_tablegen_errors, remove_delegated_refusals};
use mlir_lens_toolchain::Toolchain;
use tower_lsp_server::ls_types::notification::PublishDiagnostics;
use tower_lsp_server::ls_types::{self as lsp, DiagnosticSeverity, PublishDiagnosticsParams, Uri};

use super::documents::Document;
use super::output::Output;
use super::uri::Key;
use super::verification::{self, VerifyRequest};
use super::workspace::Workspace;
use crate::limits::{spawn_analysis, too_large};
use crate::message::{full_message, internal_error, shortened};
use crate::{explanations, memory};

/// How often to look at `mlir-lens.toml` when nothing else happens. Many clients cannot watch files for us.
const SETTINGS_POLL: Duration = Duration::from_secs(1);

/// One slip in an alias or a brace can make an error of every line, which would stall the editor at each keystroke.
const MAX_DIAGNOSTICS: usize = 1000;

pub enum Event {
    Edited(Key),
    Closed(Uri),
    SettingsChanged,
    Verified(Key, Box<(Toolchain, ToolchainReport)>),
}

/// The thread ends when the returned sender is dropped. It calls `renew` when the settings of a document have changed.
pub fn start(workspace: Arc<Workspace>, output: Output, renew: impl Fn() + Send + 'static) -> Arc<Sender<Event>> {
    let (sender, events) = mpsc::channel();
    let sender = Arc::new(sender);
    let weak = Arc::downgrade(&sender);
    let requests = verification::start(move |key, toolchain, report| {
        _ = weak.upgrade().map(|events| events.send(Event::Verified(key, Box::new((toolchain, report)))).is_ok());
    });
    let publisher = Publisher {
        workspace,
        output,
        requests,
        links: HashMap::new(),
        has_new_settings: false,
        has_closed_a_document: false,
        verified: HashMap::new(),
        published: HashMap::new(),
        shown: HashSet::new(),
        panics: HashSet::new(),
    };
    spawn_analysis("diagnostics", move || publisher.run(&events, renew));
    sender
}

struct Publisher {
    workspace: Arc<Workspace>,
    output: Output,
    requests: Sender<VerifyRequest>,
    /// The page that explains each code.
    links: HashMap<&'static str, Uri>,
    has_new_settings: bool,
    has_closed_a_document: bool,
    /// The toolchain's latest diagnostics, which stand for what has not been edited since.
    verified: HashMap<Key, (Toolchain, ToolchainReport)>,
    published: HashMap<Key, Published>,
    /// The bad settings and the panics that the user has been told of, so as not to repeat them on every keystroke.
    shown: HashSet<String>,
    panics: HashSet<String>,
}

/// What a document's diagnostics were made from.
struct Published {
    superseded: Cancel,
    settings: Settings,
    diagnostics: Vec<lsp::Diagnostic>,
}

impl Publisher {
    fn run(mut self, events: &Receiver<Event>, renew: impl Fn()) {
        if self.workspace.abilities.links_codes {
            self.links = explanations::links();
        }
        loop {
            match events.recv_timeout(SETTINGS_POLL) {
                Ok(Event::Edited(key)) => _ = self.refresh(key),
                Ok(Event::Verified(key, verified)) => self.add(key, *verified),
                Ok(Event::Closed(uri)) => self.clear(uri),
                Ok(Event::SettingsChanged) => self.refresh_all(),
                Err(RecvTimeoutError::Timeout) => self.idle(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if std::mem::take(&mut self.has_new_settings) {
                renew();
            }
        }
    }

    fn idle(&mut self) {
        self.refresh_all();
        // By now the other threads have let go of it too.
        if std::mem::take(&mut self.has_closed_a_document) {
            memory::release();
        }
    }

    fn clear(&mut self, uri: Uri) {
        self.has_closed_a_document = true;
        let key = Key::new(&uri);
        self.published.remove(&key);
        self.verified.remove(&key);
        _ = self.requests.send((key, None));
        self.output.notify_if::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri.clone(), vec![], None), || true);
        self.output.spellings.lock().forget_if_closed(&uri);
    }

    fn add(&mut self, key: Key, verified: (Toolchain, ToolchainReport)) {
        let Some(document) = self.workspace.document(&key) else { return };
        // A later version is about to be published anyway.
        let current = self.published.get(&key).filter(|last| last.superseded.check().is_ok());
        let settings = current.map(|last| last.settings.clone());
        self.verified.insert(key.clone(), verified);
        if let Some(settings) = settings {
            self.publish(key, document, settings);
        }
    }

    fn refresh_all(&mut self) {
        let keys: Vec<_> = self.workspace.documents.lock().keys().cloned().collect();
        // A problem that is mended and comes back is news again.
        self.shown = keys.into_iter().flat_map(|key| self.refresh(key)).collect();
    }

    /// Returns what is wrong with the document's settings.
    fn refresh(&mut self, key: Key) -> Vec<String> {
        let Some(document) = self.workspace.document(&key) else { return Vec::new() };
        let (settings, mut problems) = self.workspace.settings(&key);
        problems.extend(list_tablegen_errors(&settings.tools));
        for problem in &problems {
            show_once(&self.output, &mut self.shown, problem);
        }
        self.has_new_settings |= self.published.get(&key).is_some_and(|last| last.settings != settings);
        if !self.published.get(&key).is_some_and(|last| last.superseded.check().is_ok() && last.settings == settings) {
            let request = settings.tools.verifying().map(|toolchain| (document.clone(), toolchain.clone()));
            self.publish(key.clone(), document, settings);
            _ = self.requests.send((key, request));
        }
        problems
    }

    fn publish(&mut self, key: Key, document: Document, settings: Settings) {
        let verified = self.verified.get(&key).filter(|(toolchain, _)| settings.tools.verifying() == Some(toolchain));
        let none = ToolchainReport::default();
        let report = verified.map_or(&none, |(_, report)| report);
        let analysis = || analyse(&document, &settings, report, &self.links);
        let found = match panic::catch_unwind(AssertUnwindSafe(analysis)) {
            Ok(Ok(found)) => found,
            Ok(Err(Cancelled)) => return,
            Err(panic) => {
                show_once(&self.output, &mut self.panics, &internal_error(panic));
                Vec::new()
            }
        };
        // Finding a toolchain, or hearing from it, is news only if it changes something.
        let is_repeat = self.published.get(&key).is_some_and(|last| {
            let is_as_chosen = last.settings == Settings { tools: last.settings.tools.clone(), ..settings.clone() };
            last.superseded.check().is_ok() && is_as_chosen && last.diagnostics == found
        });
        if !is_repeat {
            let params = PublishDiagnosticsParams::new(document.uri, found.clone(), Some(document.version));
            self.output.notify_if::<PublishDiagnostics>(params, || document.superseded.check().is_ok());
        }
        self.published.insert(key, Published { superseded: document.superseded, settings, diagnostics: found });
    }
}

fn show_once(output: &Output, shown: &mut HashSet<String>, problem: &str) {
    if shown.insert(problem.into()) {
        output.show_error(problem);
    }
}

fn analyse(
    document: &Document,
    settings: &Settings,
    report: &ToolchainReport,
    links: &HashMap<&str, Uri>,
) -> Result<Vec<lsp::Diagnostic>, Cancelled> {
    let found = match &document.snapshot {
        Some(snapshot) => {
            let mut built_in = unsilenced_diagnostics(snapshot, settings, &document.superseded)?;
            remove_delegated_refusals(snapshot, settings, &mut built_in);
            report.merge(snapshot, settings, built_in, true)
        }
        None if document.is_bytecode() => {
            vec![Diagnostic::new(Severity::Info, "bytecode", 0..0, super::bytecode::NOT_TEXT.into())]
        }
        None if let Some(error) = document.find_encoding_error() => {
            vec![Diagnostic::new(Severity::Error, "syntax", 0..0, error.to_string())]
        }
        None if document.is_too_large() => vec![Diagnostic::new(Severity::Warning, "too-large", 0..0, too_large())],
        None => vec![],
    };
    Ok(select_most_severe(found).iter().map(|it| to_protocol(it, document, links.get(it.code))).collect())
}

/// Of too many, the gravest, and of those the first of each message before any repeat.
fn select_most_severe(found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if found.len() <= MAX_DIAGNOSTICS {
        return found;
    }
    let mut repeats = HashMap::<&str, usize>::new();
    let mut ranked = Vec::with_capacity(found.len());
    for (position, it) in found.iter().enumerate() {
        let repeat = repeats.entry(&it.message).or_default();
        ranked.push((it.severity, *repeat, position));
        *repeat += 1;
    }
    let (kept, ..) = ranked.select_nth_unstable(MAX_DIAGNOSTICS - 1);
    kept.sort_by_key(|&(.., position)| position);
    let message = format!("{} more problems are not shown; `mlir-lens check` lists all", found.len() - kept.len());
    let kept = kept.iter().map(|&(.., position)| found[position].clone());
    std::iter::once(Diagnostic::new(Severity::Info, "limit", 0..0, message)).chain(kept).collect()
}

fn to_protocol(diagnostic: &Diagnostic, Document { uri, lines, .. }: &Document, link: Option<&Uri>) -> lsp::Diagnostic {
    let severity = match diagnostic.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Info => DiagnosticSeverity::INFORMATION,
        Severity::Hint => DiagnosticSeverity::HINT,
    };
    let notes = diagnostic.notes.iter().map(|note| lsp::DiagnosticRelatedInformation {
        location: lsp::Location::new(uri.clone(), lines.range(&note.range)),
        message: shortened(&note.message).into(),
    });
    lsp::Diagnostic {
        range: lines.range(&diagnostic.range),
        severity: Some(severity),
        code: Some(lsp::NumberOrString::String(diagnostic.code.into())),
        code_description: link.map(|href| lsp::CodeDescription { href: href.clone() }),
        source: Some("mlir-lens".into()),
        message: full_message(diagnostic),
        related_information: (!diagnostic.notes.is_empty()).then(|| notes.collect()),
        ..Default::default()
    }
}
