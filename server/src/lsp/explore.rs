//! `mlir-lens/explore` and the command that shows its answer, which docs/protocol.md describes.

use std::path::{Path, PathBuf};

use mlir_lens_ide_db::{Cancel, function_at};
use mlir_lens_ide_toolchain::{Exploration, ExploreError, Pipeline, Stage, run_commands};
use mlir_lens_toolchain::Grant;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{CodeAction, CodeActionParams, CodeLens, Command, Position, TextDocumentIdentifier};

use super::preview_files::PreviewFiles;
use super::workspace::View;
use crate::passes;
use crate::uri_path::get_file_path;

pub const METHOD: &str = "mlir-lens/explore";
pub const SHOW_PASSES: &str = "mlir-lens.showPasses";

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: TextDocumentIdentifier,
    line: Option<u32>,
    pipeline: Option<String>,
    position: Option<Position>,
    #[serde(default)]
    pub wait_for_trust: bool,
}

/// Why there are no passes to show.
pub struct Failure {
    pub message: String,
    /// What the pipeline itself needs trust for.
    pub missing_grants: Vec<Grant>,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { message, missing_grants: vec![] }
    }
}

impl From<ExploreError> for Failure {
    fn from(error: ExploreError) -> Self {
        let message = error.to_string();
        Self { message, missing_grants: if let ExploreError::Untrusted(grants) = error { grants } else { vec![] } }
    }
}

pub fn lenses(view: &View) -> Vec<CodeLens> {
    let commands = view.settings.tools.toolchain.iter().flat_map(|_| run_commands(&view.snapshot));
    let lens = |range| {
        let range = view.lines.range(&range);
        let argument = json!({ "textDocument": { "uri": view.uri }, "line": range.start.line });
        let range = tower_lsp_server::ls_types::Range { end: range.start, ..range };
        CodeLens { range, command: Some(command("Show the IR after each pass".into(), argument)), data: None }
    };
    commands
        .filter(|(_, line)| line.steps.iter().any(|flags| !flags.is_empty()))
        .map(|(range, _)| lens(range))
        .collect()
}

/// One for each named pipeline. They have no kind, so that nothing runs them on saving.
pub fn actions(view: &View, params: &CodeActionParams) -> Vec<CodeAction> {
    let (tools, position) = (&view.settings.tools, params.range.start);
    let can_show = view.abilities.shows_documents || view.abilities.shows_passes;
    if !can_show || tools.toolchain.is_none() || params.context.only.as_ref().is_some_and(|kinds| !kinds.is_empty()) {
        return vec![];
    }
    let Some(function) = function_at(&view.snapshot, view.lines.offset(position)) else { return vec![] };
    let action = |name: &String| {
        let title = format!("Show @{} after each pass of '{name}'", function.name);
        let argument = json!({ "textDocument": { "uri": view.uri }, "pipeline": name, "position": position });
        CodeAction { command: Some(command(title.clone(), argument)), title, ..Default::default() }
    };
    tools.pipelines.keys().map(action).collect()
}

fn command(title: String, argument: Value) -> Command {
    Command { title, command: SHOW_PASSES.into(), arguments: Some(vec![argument]) }
}

fn run(view: &View, params: &Params, cancel: &Cancel) -> Result<Vec<Exploration>, Failure> {
    let pipeline = match (params.line, &params.pipeline) {
        (Some(_), Some(_)) => return Err("specify either `line` or `pipeline`, not both".to_owned().into()),
        (Some(line), None) => Pipeline::RunLine(view.lines.offset(Position::new(line, u32::MAX))),
        (None, Some(name)) => Pipeline::Named(name.clone()),
        (None, None) => Pipeline::Default,
    };
    let (only, path) = (params.position.map(|position| view.lines.offset(position)), get_file_path(&view.uri));
    let (directory, stop) = (path.as_deref().and_then(Path::parent), || cancel.check().is_err());
    Ok(mlir_lens_ide_toolchain::explore(&view.snapshot, &view.settings.tools, &pipeline, only, directory, &stop)?)
}

pub fn answer(view: &View, params: &Params, cancel: &Cancel) -> Result<Value, Failure> {
    let place = |offset: usize| view.lines.position(offset);
    let stage = |Stage { pass, anchors, text, op_counts, failure }: &Stage| {
        let mut stage = json!({ "pass": pass, "anchors": anchors, "text": **text, "opCounts": **op_counts });
        if let Some(failure) = failure {
            stage["failure"] = json!({ "message": failure.message, "position": failure.offset.map(place) });
        }
        stage
    };
    let runs = run(view, params, cancel)?.into_iter().map(|Exploration { start, command, stages }| {
        json!({ "start": place(start), "command": command, "stages": Vec::from_iter(stages.iter().map(stage)) })
    });
    Ok(json!({ "version": view.version, "runs": Vec::from_iter(runs) }))
}

pub fn write(
    view: &View,
    params: &Params,
    cancel: &Cancel,
    files: &PreviewFiles,
) -> Result<std::io::Result<PathBuf>, Failure> {
    let line_of = |offset: usize| view.lines.position(offset).line as usize + 1;
    let explorations = run(view, params, cancel)?;
    if explorations.iter().all(|it| it.stages.len() < 2) {
        let failure = explorations.iter().flat_map(|it| &it.stages).find_map(|stage| stage.failure.as_ref());
        return Err(failure.map_or("the pipeline ran no pass", |it| &it.message).to_owned().into());
    }
    let text = passes::render(&explorations, line_of);
    Ok(files.write_text("passes", (view.uri.as_str(), params.line, &params.pipeline), "diff", &text))
}
