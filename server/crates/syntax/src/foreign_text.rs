//! Text in an MLIR file that is not IR: the other parts of a `split-file` test, and a tool's output in a pass log.

use crate::cursor::{Cursor, Head};

/// The extensions of files that hold MLIR. Triton names its dumps after their stage.
pub const MLIR_EXTENSIONS: [&str; 6] = ["mlir", "ttir", "ttgir", "ttadapter", "ttsharedir", "glir"];

const PART_MARKER: &[u8] = b"//--- ";
const ESCAPE: u8 = 0x1b;
const SEVERITIES: [&str; 4] = ["error", "warning", "note", "remark"];
const CRASH_PREFIXES: [&str; 10] = [
    "Args: ",
    "PLEASE submit a bug report",
    "Stack dump",
    "LLVM ERROR",
    "UNREACHABLE executed",
    "Traceback (most recent call last)",
    "Segmentation fault",
    "Aborted",
    "terminate called",
    "===-",
];

/// How many bytes at the start of a document are searched for a `split-file` command.
pub(crate) const HEADER_LENGTH: usize = 8192;
const BUILD_FILE_NAMES: [&[u8]; 3] = [b"Makefile", b"BUILD", b"WORKSPACE"];

/// Whether a `RUN:` line at the start of `text` runs `split-file`.
pub(crate) fn runs_split_file(text: &str) -> bool {
    let header = &text[..text.floor_char_boundary(HEADER_LENGTH)];
    let is_run_line = |(index, _)| header[..index].rsplit(['\n', '\r']).next().is_some_and(|it| it.contains("RUN:"));
    header.match_indices("split-file ").any(is_run_line)
}

/// The name in the `split-file` marker `comment`. Unless the document `is_split_file`, most such comments are headings.
pub(crate) fn get_part_name(comment: &[u8], is_split_file: bool) -> Option<&[u8]> {
    let name = comment.strip_prefix(PART_MARKER)?.trim_ascii();
    let is_file_name = name.iter().any(u8::is_ascii_alphanumeric) && !name.iter().any(u8::is_ascii_whitespace);
    (is_file_name && (is_split_file || name.ends_with(b".mlir"))).then_some(name)
}

/// Whether the part called `name` is MLIR. One without an extension is.
pub(crate) fn is_mlir_part(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    match name.iter().rposition(|&byte| byte == b'.') {
        Some(dot) => MLIR_EXTENSIONS.iter().any(|known| known.as_bytes() == &name[dot + 1..]),
        None => !BUILD_FILE_NAMES.contains(&name),
    }
}

/// The length of the terminal control sequences at the start of `line`.
fn count_escape_bytes(line: &[u8]) -> usize {
    let mut rest = line;
    while let [ESCAPE, b'[', sequence @ ..] = rest
        && let Some(last) = sequence.iter().position(u8::is_ascii_alphabetic)
    {
        rest = &sequence[last + 1..];
    }
    line.len() - rest.len()
}

fn remove_escapes(mut line: &[u8]) -> String {
    let mut kept = vec![];
    while let [first, rest @ ..] = &line[count_escape_bytes(line)..] {
        kept.push(*first);
        line = rest;
    }
    String::from_utf8_lossy_owned(kept)
}

/// Whether `line`, without color codes, starts a diagnostic or a crash report.
fn is_tool_message(line: &str) -> bool {
    let is_severity =
        |text: &str| SEVERITIES.iter().any(|it| text.strip_prefix(it).is_some_and(|rest| rest.starts_with(": ")));
    let has_location = |(location, message): (&str, &str)| {
        let is_location = location.ends_with(|last: char| last.is_ascii_digit()) || location.starts_with("loc(");
        let is_failure = message.contains(": Assertion ") && !location.contains([' ', '"']);
        (is_location && is_severity(message) && (location.starts_with("loc(") || !location.contains(['"', '%', '='])))
            || is_failure
    };
    let is_stack_frame = line
        .trim_start()
        .strip_prefix('#')
        .and_then(|it| it.split_once(" 0x"))
        .is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    is_severity(line)
        || is_stack_frame
        || CRASH_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
        || line.split_once(": ").is_some_and(has_location)
}

/// How much of a line is examined, so that a long constant is not copied.
const MAX_EXAMINED_LENGTH: usize = 1024;

impl Cursor<'_> {
    /// Whether a tool's output starts at the line start `at`.
    pub fn is_log_start(&mut self, at: usize) -> bool {
        let limit = self.text.len().min(at + MAX_EXAMINED_LENGTH);
        let end = memchr::memchr2(b'\n', b'\r', &self.text[at..limit]).map_or(limit, |length| at + length);
        self.byte(end);
        let line = &self.text[at..end];
        let after_escapes = &line[count_escape_bytes(line)..];
        let is_leftover_reset =
            after_escapes.len() < line.len() && (after_escapes.is_empty() || self.is_separator(after_escapes));
        is_leftover_reset || is_tool_message(&remove_escapes(line))
    }

    /// Where the tool output that starts at 0 ends: at a separator, or at the next top-level op that it does not quote.
    pub fn find_log_end(&mut self) -> usize {
        let mut line_start = 0;
        loop {
            let line = self.comment(line_start);
            let (start, end) = (line_start + count_escape_bytes(line), line_start + line.len());
            let next_start = self.skip(end, |byte| matches!(byte, b'\n' | b'\r'));
            let is_item = matches!(self.head(start), Some(Head::Function | Head::Container | Head::Alias))
                && self.byte(start) != b'"'
                && remove_escapes(self.comment(next_start)).trim() != "^";
            if start > 0 && (self.is_separator(&self.text[start..end]) || (line_start > 0 && is_item)) {
                return start;
            }
            if next_start == self.text.len() {
                return next_start;
            }
            line_start = next_start;
        }
    }

    /// Where the `split-file` part whose marker ends at `marker_end` ends.
    pub fn find_part_end(&mut self, marker_end: usize) -> usize {
        let mut line_start = marker_end;
        loop {
            line_start = self.skip(line_start, |byte| matches!(byte, b'\n' | b'\r'));
            let line = self.comment(line_start);
            if line.is_empty() || get_part_name(line, self.is_split_file).is_some() {
                return line_start;
            }
            line_start += line.len();
        }
    }
}
