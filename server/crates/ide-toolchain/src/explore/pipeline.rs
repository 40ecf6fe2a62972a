//! Which passes to run, and whether they may.

use std::ops::Range;
use std::path::Path;

use mlir_lens_ide_db::Snapshot;
use mlir_lens_ide_diagnostics::Tools;
use mlir_lens_toolchain::{Grant, RunLine, Toolchain, find_opt_tool};

use super::ExploreError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pipeline {
    Named(String),
    /// The `RUN:` command whose lines hold this offset.
    RunLine(usize),
    /// The pipeline that the settings choose, or else the first `RUN:` command.
    Default,
}

/// The `// RUN:` comments, each with its range in the document.
fn list_run_comments(snapshot: &Snapshot) -> impl Iterator<Item = (Range<usize>, &str)> {
    let segments = snapshot.segments();
    segments.as_slice().iter().enumerate().flat_map(move |(index, segment)| {
        segment.run_lines().filter_map(move |comment| {
            let start = segments.range(index).start + segment.text().substr_range(comment)?.start;
            Some((start..start + comment.trim_end().len(), comment))
        })
    })
}

/// The `RUN:` commands that begin with an `*-opt` tool, each with the lines that it is written on.
pub fn run_commands(snapshot: &Snapshot) -> Vec<(Range<usize>, RunLine)> {
    let (ranges, comments): (Vec<_>, Vec<_>) = list_run_comments(snapshot).unzip();
    let placed = |line: RunLine| (ranges[line.comments.start].start..ranges[line.comments.end - 1].end, line);
    mlir_lens_toolchain::run_lines(comments).into_iter().map(placed).collect()
}

impl Pipeline {
    fn explain_missing_run_line(&self, snapshot: &Snapshot) -> ExploreError {
        let is_selected = |range: &Range<usize>| match self {
            Pipeline::RunLine(offset) => (range.start..=range.end).contains(offset),
            _ => true,
        };
        let mut comments = list_run_comments(snapshot).filter(|(range, _)| is_selected(range));
        let tool = comments.find_map(|(_, comment)| find_opt_tool(comment));
        tool.map_or(ExploreError::NoRunLine, |tool| ExploreError::UnsupportedRunLine(tool.into()))
    }

    /// The tool and the flags of each run. `directory` is the document's, which a `RUN:` line calls `%p` or `%S`.
    pub(super) fn resolve(
        &self,
        snapshot: &Snapshot,
        tools: &Tools,
        directory: Option<&Path>,
    ) -> Result<(Toolchain, Vec<Vec<String>>), ExploreError> {
        let line = match (self, &tools.pipeline) {
            (Pipeline::Named(name), _) | (Pipeline::Default, Some(name)) => {
                let unknown = || ExploreError::NoSuchPipeline(name.clone(), tools.pipelines.keys().cloned().collect());
                let flags = tools.pipelines.get(name).ok_or_else(unknown)?;
                return Ok((tools.toolchain.clone().ok_or(ExploreError::NoToolchain)?, vec![flags.clone()]));
            }
            (Pipeline::Default, None) => run_commands(snapshot).into_iter().next(),
            (Pipeline::RunLine(offset), _) => {
                run_commands(snapshot).into_iter().find(|(range, _)| (range.start..=range.end).contains(offset))
            }
        };
        let (_, line) = line.ok_or_else(|| self.explain_missing_run_line(snapshot))?;
        let toolchain = tools.toolchain.as_ref().and_then(|toolchain| toolchain.find_run_line_tool(&line.tool));
        let toolchain = toolchain.ok_or_else(|| ExploreError::MissingTool(line.tool.clone()))?;
        let is_other_program = tools.toolchain.as_ref() != Some(&toolchain);
        let plugins = Vec::from_iter(line.plugin_flags().cloned());
        let grants = [
            is_other_program.then(|| Grant::program(&toolchain.opt)),
            (!plugins.is_empty()).then_some(Grant::Arguments(plugins)),
        ];
        let is_missing = |grant: &Grant| !tools.plugin_trust.as_ref().is_some_and(|trust| trust.allows(grant));
        let missing = (!tools.trusts_run_lines).then_some(Grant::RunLines).into_iter();
        let missing = Vec::from_iter(missing.chain(grants.into_iter().flatten().filter(is_missing)));
        if !missing.is_empty() {
            return Err(ExploreError::Untrusted(missing));
        }
        let directory = directory.map_or(".".into(), Path::to_string_lossy);
        let substituted = |flag: &String| flag.replace("%S", "%p").replace("%p", &directory);
        Ok((toolchain, line.steps.iter().map(|flags| flags.iter().map(substituted).collect()).collect()))
    }
}
