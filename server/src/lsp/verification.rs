//! The thread that asks the toolchain about a document once typing pauses.

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use mlir_lens_ide_toolchain::{ToolchainReport, Verifier};
use mlir_lens_toolchain::Toolchain;

use super::documents::Document;
use super::uri::Key;
use crate::limits::spawn_analysis;

const DEBOUNCE_DELAY: Duration = Duration::from_millis(150);

/// A document and what to verify it with, or nothing to forget it.
pub type VerifyRequest = (Key, Option<(Document, Toolchain)>);

/// The thread ends when the returned sender is dropped.
pub fn start(on_report: impl Fn(Key, Toolchain, ToolchainReport) + Send + 'static) -> Sender<VerifyRequest> {
    let (sender, requests) = mpsc::channel();
    spawn_analysis("toolchain", move || run(&requests, on_report));
    sender
}

fn run(requests: &Receiver<VerifyRequest>, on_report: impl Fn(Key, Toolchain, ToolchainReport)) {
    let mut verifiers = HashMap::<Key, Verifier>::new();
    // The one open document that shows the hint about a missing dialect.
    let mut hinted = None::<Key>;
    while let Ok(first) = requests.recv() {
        let mut latest = HashMap::new();
        let mut next = Ok(first);
        loop {
            match next {
                Ok((key, Some(request))) => _ = latest.insert(key, request),
                // At once, since the pause may be long in coming.
                Ok((key, None)) => _ = (latest.remove(&key), verifiers.remove(&key), hinted.take_if(|it| *it == key)),
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => return,
            }
            next = requests.recv_timeout(DEBOUNCE_DELAY);
        }
        for (key, request) in latest {
            let known = verifiers.remove(&key);
            let (Document { snapshot: Some(snapshot), superseded, .. }, toolchain) = request else { continue };
            let mut verifier = known.filter(|it| it.is_for(&toolchain)).unwrap_or_else(|| Verifier::new(&toolchain));
            let path = key.get_path().map_or("-".into(), |path| path.to_string_lossy());
            // The panic hook has logged a panic, and the built-in diagnostics stand.
            let verify = AssertUnwindSafe(|| verifier.verify(&[(&snapshot, &path)], &superseded));
            let Ok(outcome) = panic::catch_unwind(verify) else { continue };
            if let Some(mut report) = outcome.ok().and_then(|mut all| all.pop()) {
                hinted.take_if(|it| *it == key);
                if report.has_dialect_hint() && *hinted.get_or_insert_with(|| key.clone()) != key {
                    report.remove_dialect_hint();
                }
                on_report(key.clone(), toolchain, report);
            }
            verifiers.insert(key, verifier);
        }
    }
}
