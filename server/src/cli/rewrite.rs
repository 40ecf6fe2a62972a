//! Rewriting a file by edits to its text. Every byte that they do not change stays, even one that is not UTF-8.

use mlir_lens_ide_db::TextEdit;
use mlir_lens_toolchain::write_atomically;
use similar::TextDiff;

use super::input::Input;
use super::output;

const BYTE_ORDER_MARK: &str = "\u{feff}";
const REPLACEMENT: &str = "\u{fffd}";

/// An input on its way to being rewritten.
pub struct FileRewrite<'a> {
    input: &'a Input,
    original: Vec<u8>,
    text: String,
    /// The bytes that each U+FFFD of the text stands for, in order.
    invalid_bytes: Vec<Vec<u8>>,
}

impl<'a> FileRewrite<'a> {
    pub fn read(input: &'a Input) -> Result<Self, String> {
        let original = input.read_bytes().map_err(|error| input.problem(error))?;
        if mlir_lens_toolchain::is_bytecode(&original) {
            return Err(input.problem("this is MLIR bytecode, which is never rewritten"));
        }
        let (mut text, mut invalid_bytes) = (String::new(), vec![]);
        for chunk in original.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(&original).utf8_chunks() {
            text += chunk.valid();
            invalid_bytes.extend(chunk.valid().matches(REPLACEMENT).map(Vec::from));
            if !chunk.invalid().is_empty() {
                text += REPLACEMENT;
                invalid_bytes.push(chunk.invalid().into());
            }
        }
        Ok(Self { input, original, text, invalid_bytes })
    }

    /// As [`Input::read`] gives it, with the edits so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Applies `edits`, which are sorted and disjoint. Stray bytes survive an edit that carries them all over.
    pub fn apply(&mut self, edits: &[TextEdit]) {
        let count = |text: &str| text.matches(REPLACEMENT).count();
        let mut old_invalid_bytes = std::mem::take(&mut self.invalid_bytes).into_iter();
        let (mut text, mut copied) = (String::with_capacity(self.text.len()), 0);
        for edit in edits {
            let kept = &self.text[copied..edit.range.start];
            self.invalid_bytes.extend(old_invalid_bytes.by_ref().take(count(kept)));
            let mut replaced: Vec<_> = old_invalid_bytes.by_ref().take(count(&self.text[edit.range.clone()])).collect();
            if replaced.len() != count(&edit.text) {
                replaced = vec![REPLACEMENT.into(); count(&edit.text)];
            }
            self.invalid_bytes.append(&mut replaced);
            text.extend([kept, &edit.text]);
            copied = edit.range.end;
        }
        self.invalid_bytes.extend(old_invalid_bytes);
        self.text = text + &self.text[copied..];
    }

    pub fn is_changed(&self) -> bool {
        self.bytes() != self.original
    }

    /// The changes as a unified diff, which is empty if there are none.
    pub fn diff(&self) -> Vec<u8> {
        let (new, name, mut diff) = (self.bytes(), self.input.name(), vec![]);
        let [old, new] = [&self.original, &new].map(|bytes| bytes.iter().copied().map(encode_byte).collect::<String>());
        let hunks = TextDiff::from_lines(&old, &new).unified_diff().to_string();
        if !hunks.is_empty() {
            // Without a tab after it, `patch` ends a name at its first space.
            let end = if name.contains(' ') { "\t\n" } else { "\n" };
            diff.extend(format!("--- {name}{end}+++ {name}{end}").bytes().chain(hunks.chars().map(|byte| byte as u8)));
        }
        diff
    }

    /// Replaces the file if it has changed. What came from standard input is printed, changed or not.
    pub fn save(&self) -> Result<(), String> {
        let bytes = self.bytes();
        match self.input {
            Input::Stdin => output::print(bytes),
            Input::File(_) if bytes == self.original => Ok(()),
            Input::File(path) if !path.is_file() => Err(self.input.problem("only a regular file can be rewritten")),
            Input::File(path) => write_atomically(path, &bytes).map_err(|error| self.input.problem(error)),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.text.len() + BYTE_ORDER_MARK.len());
        if self.original.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            bytes.extend(BYTE_ORDER_MARK.bytes());
        }
        let mut invalid_bytes = self.invalid_bytes.iter();
        for piece in self.text.split(REPLACEMENT) {
            bytes.extend_from_slice(piece.as_bytes());
            bytes.extend(invalid_bytes.next().into_iter().flatten());
        }
        bytes
    }
}

/// A character whose low byte is `byte`, to take stray bytes through a diff. For `patch`, a CR does not end a line.
fn encode_byte(byte: u8) -> char {
    if byte == b'\r' { '\u{10d}' } else { byte.into() }
}
