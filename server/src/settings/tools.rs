//! From what the settings ask for to the tools that may run.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use mlir_lens_ide_diagnostics::{EngineChoice, ToolContext, Tools};
use mlir_lens_toolchain::{Choice, Grant, Limits, Origin, ProcessPool, RunLine, Search, Trust, discover, run_lines};

use super::Layer;
use super::file::FILE_NAME;
use super::tool_layers::{EngineName, Named, TablegenLayer, ToolchainLayer, Words};

/// How many bytes at the start of a file are searched for the `RUN:` line that names its tool.
pub const HEAD_SIZE: usize = 8 << 10;

/// What the server or the command provides to all its tools.
#[derive(Clone)]
pub struct ToolHost {
    pub pool: ProcessPool,
    context: ToolContext,
    /// Whether `--trust` was passed, so that no workspace needs stored trust.
    trusts_everything: bool,
}

impl ToolHost {
    pub fn new(pool: ProcessPool, trusts_everything: bool) -> Self {
        Self { pool, context: ToolContext::default(), trusts_everything }
    }
}

/// All that the tools of a file depend on, apart from what is installed and trusted. Most files share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    /// What trust is given to.
    pub workspace: PathBuf,
    /// The editor's directory, or the working one, if the file is in it.
    opened: Option<PathBuf>,
    toolchain: ToolchainLayer,
    pipelines: BTreeMap<String, Named<Words>>,
    tablegen: TablegenLayer,
    run_line_tool: Option<String>,
    pub is_untrusted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResolvedTools {
    pub tools: Arc<Tools>,
    /// What was left out because it is not trusted.
    pub untrusted: Vec<Grant>,
    /// The same for the pipelines that are not in effect.
    untrusted_pipelines: Vec<Grant>,
    pub problems: Vec<String>,
    pub is_off: bool,
}

impl ResolvedTools {
    pub fn awaiting_trust(&self) -> impl Iterator<Item = Grant> + use<> {
        self.untrusted.iter().chain(&self.untrusted_pipelines).cloned().collect::<BTreeSet<_>>().into_iter()
    }
}

impl Query {
    /// For the file at the absolute `path`, which begins with `head`.
    pub fn new(layer: &Layer, path: &Path, head: &str, opened: &[PathBuf]) -> Self {
        let real = |directory: &Path| directory.canonicalize().unwrap_or_else(|_| directory.into());
        let directory = path.parent().unwrap_or(path);
        let real_directory = real(directory);
        let holds_it = |opened: &&PathBuf| directory.starts_with(opened) || real_directory.starts_with(real(opened));
        let opened = opened.iter().filter(holds_it).map(|opened| real(opened)).filter(|it| is_project(it)).max();
        let is_marked = |directory: &&Path| [".git", FILE_NAME].iter().any(|name| directory.join(name).exists());
        let marked = real_directory.ancestors().take_while(|directory| is_project(directory)).filter(is_marked).last();
        Self {
            workspace: marked.or(opened.as_deref()).unwrap_or(&real_directory).into(),
            opened,
            toolchain: layer.toolchain.clone(),
            pipelines: layer.pipelines.clone(),
            tablegen: layer.tablegen.clone(),
            run_line_tool: head_run_lines(head).into_iter().next().map(|line| line.tool),
            is_untrusted: layer.untrusted_workspace.unwrap_or_default(),
        }
    }

    /// Looks through directories, and runs nothing.
    pub fn resolve(&self, host: &ToolHost) -> ResolvedTools {
        let trust = if host.trusts_everything { Trust::Everything } else { Trust::of(&self.workspace) };
        self.resolve_with(host, trust)
    }

    pub fn resolve_with(&self, host: &ToolHost, trust: Trust) -> ResolvedTools {
        let search = self.search(&host.pool, trust);
        let discovery = discover(&search);
        let (mut untrusted, mut problems) = (discovery.untrusted, Vec::from_iter(discovery.problem));
        let (mut pipelines, mut untrusted_pipelines) = (BTreeMap::new(), Vec::new());
        for (name, named) in &self.pipelines {
            let arguments = named.arguments(self.get_editor_directory());
            let grant = Grant::Arguments(arguments.clone());
            if self.origin(named) != Origin::Workspace || search.trust.allows(&grant) {
                pipelines.insert(name.clone(), arguments);
            } else if !discovery.is_off {
                let is_in_effect = self.toolchain.pipeline.as_ref() == Some(name);
                if is_in_effect { &mut untrusted } else { &mut untrusted_pipelines }.push(grant);
            }
        }
        let wanted = self.toolchain.pipeline.clone().filter(|name| !name.is_empty());
        if let Some(name) = wanted.as_ref().filter(|name| !self.pipelines.contains_key(*name)) {
            let known = self.pipelines.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            problems.push(format!("no pipeline is named '{name}' ([pipelines] has {known})"));
        }
        let tools = Tools {
            plugin_trust: discovery.toolchain.is_some().then(|| search.trust.clone()),
            trusts_run_lines: search.trust.allows(&Grant::RunLines),
            toolchain: discovery.toolchain,
            engine: self.engine(),
            pipeline: wanted.filter(|name| pipelines.contains_key(name)),
            pipelines,
            tablegen_files: self.located(&self.tablegen.files),
            tablegen_includes: self.located(&self.tablegen.includes),
            context: host.context.clone(),
        };
        ResolvedTools { tools: Arc::new(tools), untrusted, untrusted_pipelines, problems, is_off: discovery.is_off }
    }

    /// Whether the user has asked for anything of the toolchain, so that a search may show a mistake in that.
    pub fn names_tools(&self) -> bool {
        self.toolchain != ToolchainLayer { engine: self.toolchain.engine, ..Default::default() }
            || self.engine() == EngineChoice::Toolchain
            || Choice::from_environment().is_some()
    }

    /// What is known without looking for anything.
    pub fn without_tools(&self) -> ResolvedTools {
        ResolvedTools {
            tools: Arc::new(Tools { engine: self.engine(), ..Tools::default() }),
            ..ResolvedTools::default()
        }
    }

    fn engine(&self) -> EngineChoice {
        match self.toolchain.engine {
            None | Some(EngineName::Auto) => EngineChoice::Auto,
            Some(EngineName::Builtin) => EngineChoice::Builtin,
            Some(EngineName::Toolchain) => EngineChoice::Toolchain,
        }
    }

    fn search(&self, pool: &ProcessPool, trust: Trust) -> Search {
        let ToolchainLayer { path, flags, timeout, .. } = &self.toolchain;
        let named = || path.as_ref().map(|path| Choice { path: self.tool_path(path), origin: self.origin(path) });
        Search {
            workspace: self.workspace.clone(),
            opened: self.opened.clone(),
            choice: Choice::from_environment().or_else(named),
            flags: flags.as_ref().map(|flags| (flags.arguments(self.get_editor_directory()), self.origin(flags))),
            run_line_tool: self.run_line_tool.clone(),
            trust,
            pool: pool.clone(),
            limits: timeout.map_or_else(Limits::default, |time| Limits { time: time.0, ..Limits::default() }),
        }
    }

    /// A bare name that is nothing beside the settings is one to look for on PATH.
    fn tool_path(&self, named: &Named<PathBuf>) -> PathBuf {
        let (path, located) = (&named.value, named.locate(&named.value, self.get_editor_directory()));
        let is_name = path == Path::new("none") || (path.components().count() == 1 && !located.exists());
        if is_name { path.clone() } else { located }
    }

    /// An editor takes settings from the workspace too, so they are only as trusted as that is.
    fn origin<T>(&self, named: &Named<T>) -> Origin {
        if named.directory.is_some() || self.is_untrusted { Origin::Workspace } else { Origin::Editor }
    }

    fn get_editor_directory(&self) -> &Path {
        self.opened.as_deref().unwrap_or(&self.workspace)
    }

    fn located(&self, paths: &Option<Named<Vec<PathBuf>>>) -> Vec<PathBuf> {
        paths
            .iter()
            .flat_map(|named| named.value.iter().map(|path| named.locate(path, self.get_editor_directory())))
            .collect()
    }
}

/// The commands on the `RUN:` lines at the start of `text`.
pub fn head_run_lines(text: &str) -> Vec<RunLine> {
    let head = text[..text.floor_char_boundary(HEAD_SIZE)].trim_start_matches('\u{feff}');
    run_lines(head.lines().filter(|line| is_run_line(line)))
}

fn is_run_line(line: &str) -> bool {
    line.trim_start().strip_prefix("//").is_some_and(|comment| comment.trim_start().starts_with("RUN:"))
}

/// The home directory and those above it hold the user's own tools, and many projects.
fn is_project(directory: &Path) -> bool {
    // Canonical, as `directory` is: on Windows, `C:\Users` is no prefix of `\\?\C:\Users\me`.
    static HOME: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| env::home_dir().map(|home| home.canonicalize().unwrap_or(home)));
    directory.parent().is_some() && !HOME.as_ref().is_some_and(|home| home.starts_with(directory))
}
