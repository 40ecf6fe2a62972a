//! `textDocument/hover`.

use mlir_lens_toolchain::Grant;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::uri::Key;
use super::workspace::{View, Workspace};

pub fn may_wait(view: &View, position: Position) -> bool {
    mlir_lens_ide::hover_may_wait(&view.snapshot, &view.settings, view.lines.offset(position))
}

/// A hover is not a command, so it does not ask again after a refusal.
pub fn request_missing_trust(workspace: &Workspace, view: &View, position: Position) {
    if mlir_lens_ide::script_requires_trust(&view.snapshot, &view.settings, view.lines.offset(position))
        && let Some(prompt) = workspace.prepare_trust_prompt(&Key::new(&view.uri), vec![Grant::RunLines])
    {
        prompt.prompter.ask(&prompt.workspace, prompt.grants);
    }
}

pub fn hover(view: &View, position: Position) -> Option<Hover> {
    let hover = mlir_lens_ide::hover(&view.snapshot, &view.settings, view.lines.offset(position))?;
    let content = if view.abilities.markdown {
        MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown }
    } else {
        MarkupContent { kind: MarkupKind::PlainText, value: plain_text(&hover.markdown) }
    };
    Some(Hover { contents: HoverContents::Markup(content), range: Some(view.lines.range(&hover.range)) })
}

fn plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new(markdown) {
        text.push_str(match &event {
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => words,
            Event::Start(Tag::Item) => "- ",
            Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => "\n\n",
            Event::End(TagEnd::CodeBlock | TagEnd::Item | TagEnd::List(_)) | Event::SoftBreak | Event::HardBreak => {
                "\n"
            }
            _ => "",
        });
    }
    text.trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_text_keeps_code_and_drops_markup() {
        let markdown = "**C** for `@f`\n\n```c\nint *a, *b;\n```\n\n- one\\_two\n- `i11`\n";
        assert_eq!(plain_text(markdown), "C for @f\n\nint *a, *b;\n\n- one_two\n- i11");
    }
}
