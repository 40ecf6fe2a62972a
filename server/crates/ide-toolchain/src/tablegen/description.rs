//! Somebody else's Markdown, written again with nothing that loads or runs: no HTML, no images, only web links.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use mlir_lens_ide_db::{code_block, code_span, escaped};

pub(super) fn safe(markdown: &str) -> String {
    let (markdown, mut out) = (dedented(markdown), String::new());
    let (mut events, mut links) = (Parser::new_ext(&markdown, Options::ENABLE_TABLES), vec![]);
    while let Some(event) = events.next() {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => out += &escaped(&text),
            Event::Code(code) => {
                separate(&mut out, '`');
                out += &code_span(&code);
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let lines = events.by_ref().map_while(|it| if let Event::Text(text) = it { Some(text) } else { None });
                let code: String = lines.map(|text| text.replace('\r', " ")).collect();
                let is_mlir = matches!(kind, CodeBlockKind::Fenced(language) if &*language == "mlir");
                start_line(&mut out, "\n\n");
                out += &code_block(if is_mlir { "mlir" } else { "text" }, &code, "");
                out += "\n\n";
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                let is_plain = dest_url.chars().all(|it| it.is_ascii_alphanumeric() || ":/.-_#?=&%~+".contains(it));
                let is_kept = is_plain && (dest_url.starts_with("https://") || dest_url.starts_with("http://"));
                if is_kept {
                    separate(&mut out, '!');
                    out.push('[');
                }
                links.push(is_kept.then_some(dest_url));
            }
            Event::End(TagEnd::Link) => out.extend(links.pop().flatten().map(|url| format!("]({url})"))),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => out.push('*'),
            Event::Start(Tag::Strong | Tag::Heading { .. }) | Event::End(TagEnd::Strong) => out += "**",
            Event::End(TagEnd::Heading(_)) => out += "**\n\n",
            Event::Start(Tag::Item | Tag::TableHead | Tag::TableRow) => start_line(&mut out, "\n- "),
            Event::End(TagEnd::TableCell) => out += " · ",
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => out.truncate(out.trim_end_matches(" · ").len()),
            Event::End(TagEnd::Paragraph | TagEnd::List(_) | TagEnd::Table | TagEnd::HtmlBlock) => {
                start_line(&mut out, "\n\n");
            }
            Event::SoftBreak | Event::HardBreak => out.push(' '),
            _ => {}
        }
    }
    out.trim().into()
}

fn start_line(out: &mut String, start: &str) {
    out.truncate(out.trim_end().len());
    *out += start;
}

/// Keeps what comes next from joining a `last` character into other markup.
fn separate(out: &mut String, last: char) {
    if out.ends_with(last) {
        out.push(' ');
    }
}

/// A description is indented as the record around it is, which Markdown would take for code.
fn dedented(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = text.lines().skip(1).find(|line| !line.trim().is_empty()).map_or(0, indent);
    text.trim_start_matches([' ', '\t']).lines().flat_map(|line| [&line[indent(line).min(margin)..], "\n"]).collect()
}
