use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The fragments that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (vec![], String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let kept = heading.to_lowercase().replace(' ', "-");
                anchors.push(kept.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), ""));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn relative_links_lead_to_a_file_and_a_heading() {
    let (mut broken, mut count) = (vec![], 0);
    for (path, page) in super::pages() {
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            if link.contains(':') {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let has_anchor = || anchors(&fs::read_to_string(&target).unwrap()).iter().any(|it| it == anchor);
            if !target.exists() || !(anchor.is_empty() || has_anchor()) {
                broken.push(format!("{}: {link}", path.display()));
            }
            count += 1;
        }
    }
    assert!(count > 0 && broken.is_empty(), "\n{}", broken.join("\n"));
}
