//! Putting the user's text into Markdown so that it stays text.

pub const MAX_BLOCK_LINES: usize = 200;
const MAX_LINE_BYTES: usize = 300;

/// A fenced block of `code`, cut short if it is long. `when_cut` tells where to see all of it.
pub fn code_block(language: &str, code: &str, when_cut: &str) -> String {
    let lines: Vec<_> = code.lines().take(MAX_BLOCK_LINES).map(shortened).collect();
    let shown = lines.join("\n");
    let fence = "`".repeat(longest_backtick_run(&shown).max(2) + 1);
    let block = format!("{fence}{language}\n{shown}\n{fence}");
    match code.lines().count() - lines.len() {
        0 => block,
        1 => format!("{block}\n\n1 more line. {when_cut}"),
        more => format!("{block}\n\n{more} more lines. {when_cut}"),
    }
}

pub fn code_span(code: &str) -> String {
    let code = one_line(&shortened(code));
    match longest_backtick_run(&code) {
        0 => format!("`{code}`"),
        run => format!("{0} {code} {0}", "`".repeat(run + 1)),
    }
}

/// `text` as part of a paragraph.
pub fn escaped(text: &str) -> String {
    let mut markdown = String::with_capacity(text.len());
    for char in one_line(text).chars() {
        if "\\`*_[]<>&~$#|".contains(char) {
            markdown.push('\\');
        }
        markdown.push(char);
    }
    markdown
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

fn shortened(line: &str) -> String {
    let shown = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    if shown.len() < line.len() { format!("{shown}…") } else { line.into() }
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|char| char != '`').map(str::len).max().unwrap_or(0)
}

/// `1 byte`, `2 bytes`.
pub fn counted(count: i64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The line of `text` that holds `offset`, without its margins.
pub fn line_around(text: &str, offset: usize) -> &str {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let start = before.rfind(['\n', '\r']).map_or(0, |line_break| line_break + 1);
    text[start..before.len() + memchr::memchr2(b'\n', b'\r', after.as_bytes()).unwrap_or(after.len())].trim()
}
