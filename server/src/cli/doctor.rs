//! `mlir-lens doctor`.

use std::path::{Path, PathBuf};

use mlir_lens_ide_diagnostics::{CStyle, EngineChoice, Settings};
use mlir_lens_ide_toolchain::check_tablegen_files;
use mlir_lens_toolchain::{Command, Toolchain, Trust};

use super::context::{Context, HOW_TO_TRUST};
use super::trust::Subject;
use super::{Status, output};
use crate::settings::{FILE_NAME, ResolvedTools, find_settings_directory};

const INSTALL: &str = "`apt install mlir-22-tools`, `brew install llvm` or `conda install -c conda-forge mlir`";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder or file to report on
    #[arg(default_value = ".")]
    path: PathBuf,
}

#[derive(Default)]
struct Report {
    text: String,
    problems: Vec<String>,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<Status, String> {
    let subject = Subject::new(&arguments.path)?;
    let mut report = Report::default();
    let layer = context
        .settings_files
        .load_layer(&subject.path)
        .map_err(|problem| report.problems.push(problem))
        .unwrap_or_default();
    let query = subject.query(&layer);
    let found = query.resolve(&context.host);
    report.problems.extend_from_slice(&found.problems);

    report.text = format!("mlir-lens {}\n", env!("CARGO_PKG_VERSION"));
    report.row("workspace", &shown(&query.workspace));
    let file = find_settings_directory(&subject.path).map(|directory| shown(&directory.join(FILE_NAME)));
    report.row("settings", &file.unwrap_or_else(|| format!("the defaults (there is no {FILE_NAME})")));
    report.row("trust store", &Trust::store_path().map_or_else(|error| error.to_string(), |path| shown(&path)));
    report.toolchain(&found);
    report.settings(&layer.into_settings(&found));
    report.list(&format!("Awaiting trust ({HOW_TO_TRUST})"), found.awaiting_trust().map(|it| it.to_string()).collect());
    report.list("Missing", missing(&found));
    let status = if report.problems.is_empty() { Status::Success } else { Status::Failure };
    report.list("Problems", report.problems.clone());
    output::print(report.text).map(|()| status)
}

impl Report {
    fn row(&mut self, name: &str, value: &str) {
        self.text += &format!("  {name:<12} {value}\n");
    }

    fn list(&mut self, title: &str, items: Vec<String>) {
        if !items.is_empty() {
            self.text += &format!("\n{title}\n  {}\n", items.join("\n  "));
        }
    }

    fn toolchain(&mut self, found: &ResolvedTools) {
        self.text += "\nToolchain\n";
        let Some(toolchain) = &found.tools.toolchain else {
            let state = if found.is_off { "turned off" } else { "none" };
            self.text += &format!("  {state}: the core dialects work without one\n");
            return;
        };
        self.program("opt", Some(&toolchain.opt), toolchain);
        self.row("why", toolchain.reason);
        self.program("translate", toolchain.translate.as_deref(), toolchain);
        self.program("tblgen", toolchain.tblgen.as_deref(), toolchain);
        self.row(".td files", &toolchain.find_include_directory().map_or("none".into(), |directory| shown(&directory)));
        self.row("command", &toolchain.opt([]).to_string());
        self.row("timeout", &format!("{} s", toolchain.limits.time.as_secs_f32()));
    }

    fn program(&mut self, role: &str, program: Option<&Path>, toolchain: &Toolchain) {
        let Some(program) = program else { return self.row(role, "none") };
        let version = version(program, toolchain).unwrap_or_else(|cause| {
            self.problems.push(format!("{} {cause}", shown(program)));
            "does not run".into()
        });
        self.row(role, &format!("{} ({version})", shown(program)));
    }

    fn settings(&mut self, Settings { targets, c, llvm, tools, release }: &Settings) {
        let joined = |items: Vec<String>| if items.is_empty() { "none".into() } else { items.join(", ") };
        let style = match c.style {
            CStyle::Readable => "readable",
            CStyle::Upstream => "upstream",
        };
        let engine = match tools.engine {
            EngineChoice::Auto => "auto",
            EngineChoice::Builtin => "builtin",
            EngineChoice::Toolchain => "toolchain",
        };
        let set = |flags: &[(&str, bool)]| Vec::from_iter(flags.iter().filter(|it| it.1).map(|it| it.0.to_owned()));
        self.text += "\nIn effect\n";
        self.row("targets", &joined(targets.iter().map(|target| target.key().into()).collect()));
        if let Some(release) = release {
            self.row("release", &release.to_string());
        }
        let c_flags = set(&[("fold-expressions", c.fold_expressions), ("cpp", c.cpp)]);
        self.row("c", &joined([vec![format!("style {style}")], c_flags].concat()));
        let mut llvm_flags = set(&[
            ("aligned-alloc", llvm.aligned_alloc),
            ("generic-functions", llvm.generic_functions),
            ("bare-ptr", llvm.bare_ptr),
        ]);
        llvm_flags.extend(llvm.index_bitwidth.map(|bits| format!("index-bitwidth {bits}")));
        llvm_flags.extend(llvm.data_layout.iter().map(|layout| format!("data-layout {layout}")));
        self.row("llvm options", &joined(llvm_flags));
        self.row("engine", engine);
        self.row("pipeline", tools.pipeline.as_deref().unwrap_or("ours"));
        self.row("pipelines", &joined(tools.pipelines.keys().cloned().collect()));
        self.row("RUN: lines", if tools.trusts_run_lines { "trusted" } else { "not trusted" });
        self.row("tablegen", &joined(tools.tablegen_files.iter().map(|path| shown(path)).collect()));
        let absent = tools.tablegen_files.iter().chain(&tools.tablegen_includes).filter(|path| !path.exists());
        self.problems.extend(absent.map(|path| format!("[tablegen] names {}, which does not exist", shown(path))));
        self.problems.extend(check_tablegen_files(tools));
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}

fn version(program: &Path, toolchain: &Toolchain) -> Result<String, String> {
    let command = Command { program: program.into(), arguments: vec!["--version".into()] };
    let finished =
        toolchain.pool.run(&command, &[], toolchain.limits, &|| false).map_err(|failure| failure.to_string())?;
    if !finished.succeeded {
        return Err(format!("fails on --version: {}", finished.stderr.lines().next().unwrap_or("no message")));
    }
    let stdout = String::from_utf8_lossy(&finished.stdout);
    Ok(stdout.lines().find(|line| line.contains("version")).map_or("unknown version", str::trim).into())
}

/// What to install, and what it would add.
fn missing(found: &ResolvedTools) -> Vec<String> {
    let Some(toolchain @ Toolchain { translate, tblgen, .. }) = &found.tools.toolchain else {
        let is_wanted = !found.is_off && found.problems.is_empty();
        return Vec::from_iter(is_wanted.then(|| format!("mlir-opt, for other dialects and bytecode: {INSTALL}")));
    };
    [
        (translate.is_none(), format!("mlir-translate beside {}, for --engine toolchain: {INSTALL}", toolchain.name())),
        (tblgen.is_none(), "llvm-tblgen, for docs and completion of other dialects: `apt install llvm-22`".into()),
        (
            toolchain.find_include_directory().is_none(),
            "MLIR's .td files, for docs and completion of its dialects: `apt install libmlir-22-dev`".into(),
        ),
    ]
    .into_iter()
    .filter_map(|(is_missing, advice)| is_missing.then_some(advice))
    .collect()
}
