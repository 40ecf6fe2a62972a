//! One excerpt on its way through the tools, whose failures are blamed on the source.

use std::ops::Range;

use mlir_lens_ide_db::{Diagnostic, Snapshot};
use mlir_lens_ide_diagnostics::Settings;
use mlir_lens_ir::{Code, Severity};
use mlir_lens_toolchain::{Command, Grant, Level, SourceLocation, Toolchain, describe_missing_trust, messages};

use super::passes::build_pipeline_flags;
use super::printed::Printed;
use super::runs;
use crate::excerpt::Excerpt;

/// Each op is printed with its place in the first tool's input, and no alias is made.
const PRINT_LOCATIONS: [&str; 2] = ["--mlir-print-debuginfo", "--mlir-print-local-scope"];
const ALLOW_UNREGISTERED: &str = "--allow-unregistered-dialect";

pub(crate) struct Job<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) settings: &'a Settings,
    pub(super) excerpt: Excerpt,
    pub(super) may_start: bool,
    pub(super) has_cache_miss: bool,
    /// What takes the blame that no op does.
    subject: Range<usize>,
    commands: Vec<String>,
}

impl<'a> Job<'a> {
    pub fn new(snapshot: &'a Snapshot, settings: &'a Settings, mut excerpt: Excerpt, subject: Range<usize>) -> Self {
        excerpt.disarm_expectations();
        Job { snapshot, settings, excerpt, may_start: true, has_cache_miss: false, subject, commands: vec![] }
    }

    /// What has run so far, as a shell pipeline that reads the IR from standard input.
    pub fn command(&self) -> Option<String> {
        (!self.commands.is_empty()).then(|| self.commands.join(" | "))
    }

    pub(super) fn toolchain(&self) -> Result<&'a Toolchain, Vec<Diagnostic>> {
        self.settings.tools.toolchain.as_ref().ok_or_else(|| self.fail("there is no toolchain: see `mlir-lens doctor`"))
    }

    /// Runs the `*-opt` tool with our own `flags`, allowing types and attributes of dialects that it lacks.
    pub(super) fn opt(&mut self, flags: &[&str], input: &str) -> Result<Printed, Vec<Diagnostic>> {
        self.check_trust(input, &[])?;
        self.run_opt(&[&[ALLOW_UNREGISTERED], flags].concat(), input)
    }

    /// Runs those of `passes` that the tool has. Whatever the others would convert is left, and reported then.
    pub(super) fn run_passes(&mut self, passes: &[&str], input: &str) -> Result<Printed, Vec<Diagnostic>> {
        let flags = build_pipeline_flags(self.toolchain()?, passes);
        self.opt(&Vec::from_iter(flags.iter().map(String::as_str)), input)
    }

    /// Runs the `*-opt` tool with exactly the flags of the user's `pipeline`.
    pub(super) fn run_pipeline(&mut self, pipeline: &[String], input: &str) -> Result<Printed, Vec<Diagnostic>> {
        self.check_trust(input, pipeline)?;
        self.run_opt(&Vec::from_iter(pipeline.iter().map(String::as_str)), input)
    }

    fn check_trust(&self, input: &str, pipeline: &[String]) -> Result<(), Vec<Diagnostic>> {
        if self.toolchain()?.requires_trust(input.as_bytes(), pipeline) {
            Err(self.report_missing_trust())
        } else {
            Ok(())
        }
    }

    pub(super) fn report_missing_trust(&self) -> Vec<Diagnostic> {
        self.fail(describe_missing_trust(&[Grant::RunLines]))
    }

    fn run_opt(&mut self, flags: &[&str], input: &str) -> Result<Printed, Vec<Diagnostic>> {
        let toolchain = self.toolchain()?;
        self.commands.push(toolchain.opt(flags.iter().copied()).to_string());
        let print_flags = PRINT_LOCATIONS.into_iter().filter(|flag| !toolchain.lacks_option(&flag[2..]));
        let output = self.run(&toolchain.opt(flags.iter().copied().chain(print_flags)), input)?;
        let mut text = String::from_utf8_lossy_owned(output);
        // Printing without aliases leaves out the resources too.
        if let Some(start) = input.find("{-#").filter(|_| text.contains("dense_resource") && !text.contains("{-#")) {
            text += input[start..].split_inclusive("#-}").next().unwrap_or_default();
        }
        Ok(Printed(text))
    }

    pub(super) fn translate(&mut self, flags: &[&str], input: &str) -> Result<Vec<u8>, Vec<Diagnostic>> {
        let program = self.toolchain()?.translate.clone();
        let program = program.ok_or_else(|| self.fail("the toolchain has no mlir-translate"))?;
        let command =
            Command { program, arguments: [ALLOW_UNREGISTERED].iter().chain(flags).map(|&flag| flag.into()).collect() };
        self.commands.push(command.to_string());
        self.run(&command, input)
    }

    fn run(&mut self, command: &Command, input: &str) -> Result<Vec<u8>, Vec<Diagnostic>> {
        let tool = command.program.file_name().unwrap_or_default().to_string_lossy();
        let toolchain = self.toolchain()?;
        let input = toolchain.disable_reproducers(input.as_bytes());
        let Some(outcome) = runs::run_cached(&self.settings.tools.context, toolchain, command, &input, self.may_start)
        else {
            self.has_cache_miss = true;
            return Err(vec![]);
        };
        let finished = outcome.map_err(|failure| self.fail(format!("{tool} {failure}")))?;
        let errors = messages(&finished.stderr).into_iter().filter(|message| message.level == Level::Error);
        let map_to_source = |error: mlir_lens_toolchain::Message| {
            self.error(error.location.and_then(|location| self.offset(location)), format!("{tool}: {}", error.text))
        };
        let errors: Vec<_> = errors.map(map_to_source).collect();
        match finished.stderr.lines().next() {
            _ if !errors.is_empty() => Err(errors),
            _ if finished.succeeded && !finished.stdout.is_empty() => Ok(finished.stdout.clone()),
            first_line => Err(self.fail(format!("{tool} failed: {}", first_line.unwrap_or("it printed nothing")))),
        }
    }

    /// Where a place in the excerpt is in the document.
    pub(super) fn offset(&self, SourceLocation { line, column }: SourceLocation) -> Option<usize> {
        self.excerpt.offset(line, column).filter(|_| line <= self.excerpt.line_count())
    }

    /// An error on the op at `offset` in the document.
    pub(super) fn error(&self, offset: Option<usize>, message: String) -> Diagnostic {
        let op = offset.and_then(|offset| self.snapshot.op_at(offset));
        let range = op.map_or(self.subject.clone(), |(item, op)| item.range(op.name_span()));
        let help = self.command().map(|command| format!("to reproduce it, pipe the IR into: {command}"));
        Diagnostic { help, ..Diagnostic::new(Severity::Error, Code::NoLowering.name(), range, message) }
    }

    pub(super) fn fail(&self, message: impl Into<String>) -> Vec<Diagnostic> {
        vec![self.error(None, message.into())]
    }

    pub(super) fn report_missing_function(&self) -> Vec<Diagnostic> {
        self.fail("the function is not in the pipeline's output")
    }
}
