//! The wording that the server and the command line share.

use std::any::Any;
use std::borrow::Cow;

use mlir_lens_ide_db::Diagnostic;

/// Messages quote the source, where one token can be megabytes long.
const MAX_BYTES: usize = 1000;

/// `text`, without its middle if it is too long to read, and with its control characters escaped.
pub fn shortened(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_BYTES {
        return escape_control_characters(text);
    }
    let start = &text[..text.floor_char_boundary(MAX_BYTES / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - MAX_BYTES / 4)..];
    escape_control_characters(&format!("{start}...{end}")).into_owned().into()
}

/// Writes control characters as MLIR's string escapes, such as `\1B`, so that no terminal or log viewer interprets them.
pub fn escape_control_characters(text: &str) -> Cow<'_, str> {
    let needs_escape = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if !text.contains(needs_escape) {
        return text.into();
    }
    let escape = |character: char| match needs_escape(character) {
        true => character.to_string().bytes().map(|byte| format!("\\{byte:02X}")).collect(),
        false => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// A diagnostic's message, cause and help, a line each, for the formats that have one field for all three.
pub fn full_message(diagnostic: &Diagnostic) -> String {
    let mut message = shortened(&diagnostic.message).into_owned();
    for (prefix, line) in [("\n", &diagnostic.label), ("\nhelp: ", &diagnostic.help)] {
        if let Some(line) = line {
            message.extend([prefix, &shortened(line)]);
        }
    }
    message
}

/// What to tell the user about a caught panic.
pub fn internal_error(panic: Box<dyn Any + Send>) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("internal error, please report it: {}", shortened(text.unwrap_or("a panic")))
}
