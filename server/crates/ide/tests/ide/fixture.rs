//! Text in, text out. `$0` marks the cursor.

use std::fmt::Write;

use mlir_lens_ide_db::{Cancel, Diagnostic, Snapshot, TextEdit};
use mlir_lens_ide_diagnostics::{Format, Settings, Target};
use mlir_lens_ide_toolchain::LowerError;

pub struct Fixture {
    pub text: String,
    pub cursor: Option<usize>,
    pub snapshot: Snapshot,
    pub settings: Settings,
}

pub fn fixture(marked: &str) -> Fixture {
    let marked = marked.trim_prefix('\n');
    let text = marked.replace("$0", "");
    Fixture { snapshot: Snapshot::new(&text), text, cursor: marked.find("$0"), settings: Settings::default() }
}

/// The cursor is just before the first `word`.
pub fn at(text: &str, word: &str) -> Fixture {
    fixture(&text.replacen(word, &format!("$0{word}"), 1))
}

impl Fixture {
    pub fn for_c(mut self) -> Self {
        self.settings.targets.push(Target::C);
        self
    }

    pub fn for_llvm(mut self) -> Self {
        self.settings.targets.push(Target::Llvm);
        self
    }

    /// Replaces the first `old`, as an editor would.
    pub fn replace(&mut self, old: &str, new: &str) {
        let start = self.text.find(old).expect("the fixture should have the text to replace");
        self.snapshot = self.snapshot.edit(start..start + old.len(), new);
        self.text.replace_range(start..start + old.len(), new);
    }

    pub fn diagnostics(&self) -> String {
        self.render(&mlir_lens_ide::diagnostics(&self.snapshot, &self.settings, &Cancel::default()).unwrap())
    }

    pub fn hover(&self) -> String {
        match mlir_lens_ide::hover(&self.snapshot, &self.settings, self.cursor.expect("the fixture should have $0")) {
            Some(hover) => format!("[{}]\n{}\n", &self.text[hover.range], hover.markdown),
            None => String::new(),
        }
    }

    fn actions(&self) -> Vec<mlir_lens_ide_assists::Action> {
        let cursor = self.cursor.expect("the fixture should have $0");
        mlir_lens_ide_assists::code_actions(&self.snapshot, &self.settings, cursor..cursor)
    }

    /// Without the change of form, which nearly every op has.
    pub fn action_titles(&self) -> Vec<String> {
        self.actions().into_iter().map(|action| action.title).filter(|title| !title.ends_with(" form")).collect()
    }

    /// The text after the action with this title.
    pub fn after(&self, title: &str) -> String {
        let action = self.actions().into_iter().find(|action| action.title == title).expect("it should be offered");
        let cursor = self.cursor.unwrap();
        let edits =
            mlir_lens_ide_assists::action_edits(&self.snapshot, &self.settings, cursor..cursor, &action.id).unwrap();
        self.with(edits)
    }

    /// The text after `edits`, which are sorted.
    pub fn with(&self, edits: Vec<TextEdit>) -> String {
        let mut text = self.text.clone();
        edits.into_iter().rev().for_each(|edit| text.replace_range(edit.range, &edit.text));
        text
    }

    pub fn lower(&self, function: Option<&str>) -> String {
        match mlir_lens_ide_toolchain::lower(&self.snapshot, &self.settings, Format::C, function) {
            Ok(code) => code,
            Err(LowerError::Blocked(blockers)) => self.render(&blockers),
            Err(LowerError::NoSuchFunction { available }) => format!("only {available:?}\n"),
            Err(LowerError::SeveralChunks) => "several chunks\n".into(),
        }
    }

    fn render(&self, diagnostics: &[Diagnostic]) -> String {
        let place = |range: &std::ops::Range<usize>| {
            format!("{} `{}`", self.text[..range.start].matches('\n').count() + 1, &self.text[range.clone()])
        };
        let mut rendered = String::new();
        for found in diagnostics {
            writeln!(rendered, "{} {:?}: {}", place(&found.range), found.severity, found.message).unwrap();
            for note in &found.notes {
                writeln!(rendered, "  {} {}", place(&note.range), note.message).unwrap();
            }
        }
        rendered
    }
}
