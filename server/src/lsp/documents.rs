//! An open document, kept in step with the client's copy.

use std::ops::Range;
use std::sync::Arc;
use std::{io, mem, thread};

use mlir_lens_ide_db::{Cancel, Snapshot};
use mlir_lens_ir::DialectRegistry;
use mlir_lens_syntax::{Encoding, Text};
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use super::convert::Lines;
use crate::encoding::check_encoding;
use crate::limits::MAX_FILE_SIZE;

/// From this many bytes, indexing the lines takes far longer than starting a thread to do it.
const MIN_BYTES_FOR_THREAD: usize = 1 << 20;

/// An edit of a snapshot takes as long as its whole function, and a rename or a replace-all sends thousands at once.
const MAX_EDITS_PER_VERSION: usize = 32;

const ENCODING_SAMPLE_SIZE: usize = 4096;

/// The language of a document whose text came in a message past the limit.
pub const TEXT_WAS_DROPPED: &str = "mlir-lens/too-large";

/// Cheap to clone, and a clone stays at its version.
#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub lines: Lines,
    /// Missing while the text is too large, bytecode or UTF-16, and from a panic in an edit until the next edit.
    pub snapshot: Option<Snapshot>,
    /// Raised when this version is edited or closed.
    pub superseded: Cancel,
    /// False from a message past the limit until the client sends the whole text again.
    has_text: bool,
    /// Outlives `snapshot`, so that the next one has the same dialects.
    registry: Arc<DialectRegistry>,
}

/// Editors take the byte in the middle of bytecode's magic as Latin-1, or replace it.
fn is_bytecode(text: &Text) -> bool {
    ["ML\u{ef}R", "ML\u{fffd}R"].iter().any(|magic| text.slice(0..magic.len().min(text.len())) == *magic)
}

/// An editor reads UTF-16 without a byte order mark as UTF-8, and an edit of that text would corrupt the file.
fn find_encoding_error(text: &Text) -> Option<io::Error> {
    check_encoding(text.slice(0..ENCODING_SAMPLE_SIZE.min(text.len())).as_bytes()).err()
}

fn is_readable(text: &Text) -> bool {
    !is_bytecode(text) && find_encoding_error(text).is_none()
}

impl Document {
    pub fn open(item: TextDocumentItem, encoding: Encoding) -> Self {
        let (text, snapshot) = match item.text.len() {
            0..MIN_BYTES_FOR_THREAD => (Text::new(&item.text), Snapshot::new(&item.text)),
            _ => thread::scope(|scope| {
                let text = scope.spawn(|| Text::new(&item.text));
                let snapshot = Snapshot::new(&item.text);
                (text.join().expect("any string is a text"), snapshot)
            }),
        };
        let (lines, has_text) = (Lines { text, encoding }, item.language_id != TEXT_WAS_DROPPED);
        let registry = snapshot.registry().clone();
        let snapshot = (has_text && is_readable(&lines.text)).then_some(snapshot);
        Self {
            uri: item.uri,
            version: item.version,
            lines,
            snapshot,
            superseded: Cancel::default(),
            has_text,
            registry,
        }
    }

    /// Supersedes this version by one with the same text, if `registry` is not the current one.
    pub fn set_registry(&mut self, registry: &Arc<DialectRegistry>) {
        if Arc::ptr_eq(&self.registry, registry) {
            return;
        }
        mem::take(&mut self.superseded).cancel();
        self.registry = registry.clone();
        self.snapshot = self.snapshot.take().map(|snapshot| snapshot.with_registry(registry));
    }

    pub fn change(&mut self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        mem::take(&mut self.superseded).cancel();
        self.version = version;

        // The text comes first: whatever happens to the snapshot, it can be made again from the text.
        let mut snapshot = self.snapshot.take();
        let mut edits = Vec::new();
        let batch = changes.len().div_ceil(MAX_EDITS_PER_VERSION);
        let mut changes = changes.into_iter();
        while changes.len() > 0 {
            edits.push(self.change_text(changes.by_ref().take(batch)));
            snapshot = snapshot.filter(|_| !self.is_too_large());
        }
        self.snapshot = match snapshot {
            Some(snapshot) => Some(edits.into_iter().fold(snapshot, |old, (range, text)| old.edit(range, &text))),
            None => (!self.is_too_large() && is_readable(&self.lines.text))
                .then(|| Snapshot::new(&self.lines.text.to_string()).with_registry(&self.registry)),
        };
    }

    /// Gives one edit that does what all the `changes` did.
    fn change_text(&mut self, changes: impl Iterator<Item = TextDocumentContentChangeEvent>) -> (Range<usize>, String) {
        let old_len = self.lines.text.len();
        let (mut kept_before, mut kept_after) = (old_len, old_len);
        for change in changes {
            self.has_text |= change.range.is_none();
            let len = self.lines.text.len();
            let range = change.range.map_or(0..len, |range| self.lines.offsets(range));
            (kept_before, kept_after) = (kept_before.min(range.start), kept_after.min(len - range.end));
            self.lines.text.edit(range, &change.text);
        }
        (kept_before..old_len - kept_after, self.lines.text.slice(kept_before..self.lines.text.len() - kept_after))
    }

    pub fn is_bytecode(&self) -> bool {
        is_bytecode(&self.lines.text)
    }

    pub fn find_encoding_error(&self) -> Option<io::Error> {
        find_encoding_error(&self.lines.text)
    }

    pub fn is_too_large(&self) -> bool {
        !self.has_text || self.lines.text.len() > MAX_FILE_SIZE
    }
}
