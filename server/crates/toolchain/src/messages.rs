//! The diagnostics in what an MLIR tool wrote to standard error.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Remark,
    Note,
}

/// A place in the tool's standard input. Both count from 1, and the column counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub level: Level,
    /// `None` if it has no location, or one in another file.
    pub location: Option<SourceLocation>,
    /// Its first line.
    pub text: String,
    pub notes: Vec<Message>,
}

const LEVELS: [(&str, Level); 4] =
    [("error: ", Level::Error), ("warning: ", Level::Warning), ("remark: ", Level::Remark), ("note: ", Level::Note)];

/// Notes that only dump IR or list every dialect.
const NOISE: [&str; 2] = ["see current operation", "Available dialects"];

pub fn messages(stderr: &str) -> Vec<Message> {
    let (mut found, mut lines) = (Vec::<Message>::new(), stderr.lines().peekable());
    let is_caret = |line: &str| line.contains('^') && line.bytes().all(|byte| b" \t^~".contains(&byte));
    while let Some(line) = lines.next() {
        // The line of source that is quoted above a caret may look like a message itself.
        let Some(message) = message(line).filter(|_| !lines.peek().is_some_and(|next| is_caret(next))) else {
            continue;
        };
        match found.last_mut() {
            _ if message.level != Level::Note => found.push(message),
            Some(last) if !NOISE.iter().any(|noise| message.text.starts_with(noise)) => last.notes.push(message),
            _ => {}
        }
    }
    found
}

fn message(line: &str) -> Option<Message> {
    let starts = LEVELS.iter().filter_map(|&(word, level)| Some((line.find(word)?, word.len(), level)));
    let (at, length, level) = starts.min_by_key(|(at, ..)| *at).filter(|_| !line.starts_with(char::is_whitespace))?;
    let location = if at == 0 { "" } else { line[..at].strip_suffix(": ")? };
    Some(Message {
        level,
        location: parse_location(location),
        text: line[at + length..].trim_end().into(),
        notes: vec![],
    })
}

/// `<stdin>:3:8`, or with `--split-input-file`, `within split at <stdin>:20 offset :3:8`.
fn parse_location(location: &str) -> Option<SourceLocation> {
    let (first_line, rest) = match location.strip_prefix("within split at <stdin>:") {
        Some(split) => split.split_once(" offset :").and_then(|(first, rest)| Some((first.parse().ok()?, rest)))?,
        None => (1usize, location.strip_prefix("<stdin>:")?),
    };
    let (line, column) = rest.split_once(':')?;
    Some(SourceLocation {
        line: first_line.checked_add(line.parse::<usize>().ok()?)?.checked_sub(1)?,
        column: column.parse().ok()?,
    })
}
