//! Finding a toolchain with no set-up. Nothing is run to find one.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Command, Grant, Limits, ProcessPool, Trust};

const BUILD_DIRECTORIES: [&str; 5] =
    ["build/bin", "build/tools", "build/Release/bin", "build/Debug/bin", "bazel-bin/tools"];
/// Directories whose subdirectories named like `llvm-22` or `llvm@22` each hold a release (Debian, Fedora, Homebrew).
const RELEASE_PARENTS: [&str; 5] =
    ["/usr/lib", "/usr/lib64", "/opt/homebrew/opt", "/usr/local/opt", "/home/linuxbrew/.linuxbrew/opt"];
const CONDA_HOMES: [&str; 4] = ["miniforge3", "micromamba", "miniconda3", "anaconda3"];

/// Who named a toolchain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// `MLIR_LENS_TOOLCHAIN`, which only the user sets.
    Environment,
    Editor,
    /// `mlir-lens.toml`.
    Workspace,
}

/// A directory of tools, an `*-opt` program, the name of one on PATH, or `none`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub path: PathBuf,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// Canonical.
    pub workspace: PathBuf,
    /// The directory that the user opened, canonical. What is in it is no more trusted than the workspace.
    pub opened: Option<PathBuf>,
    pub choice: Option<Choice>,
    /// For every run of the `*-opt` tool, with who chose them.
    pub flags: Option<(Vec<String>, Origin)>,
    /// The tool on the file's first `RUN:` line.
    pub run_line_tool: Option<String>,
    pub trust: Trust,
    pub limits: Limits,
    /// The pool that runs its programs.
    pub pool: ProcessPool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toolchain {
    pub opt: PathBuf,
    pub translate: Option<PathBuf>,
    pub tblgen: Option<PathBuf>,
    pub flags: Vec<String>,
    pub limits: Limits,
    /// The pool that runs its programs.
    pub pool: ProcessPool,
    /// Why this one.
    pub reason: &'static str,
    /// Whether the workspace has [`Grant::RunLines`].
    pub trusts_file_passes: bool,
    workspace: PathBuf,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Discovery {
    pub toolchain: Option<Toolchain>,
    /// What would have been run instead, or besides, with trust.
    pub untrusted: Vec<Grant>,
    /// What is wrong with the choice.
    pub problem: Option<String>,
    pub is_off: bool,
}

impl Toolchain {
    /// The `*-opt` tool with `arguments`, reading standard input.
    pub fn opt<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Command {
        Command {
            program: self.opt.clone(),
            arguments: self.flags.iter().cloned().chain(arguments.into_iter().map(String::from)).collect(),
        }
    }

    pub fn programs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.opt].into_iter().chain(&self.translate).chain(&self.tblgen)
    }

    pub fn name(&self) -> String {
        file_name(&self.opt)
    }

    /// The toolchain for a `RUN:` line that names the tool `name`, unless that tool is not installed.
    ///
    /// If its `opt` differs from this one's, it needs [`Grant::program`].
    pub fn find_run_line_tool(&self, name: &str) -> Option<Toolchain> {
        let is_named = |path: &Path| {
            let suffix = path.file_stem().and_then(|stem| stem.to_str()?.strip_prefix(name));
            suffix.is_some_and(|suffix| suffix.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()))
        };
        // A project's tool has MLIR's own passes too.
        if name == "mlir-opt" || is_named(&self.opt) || self.opt.canonicalize().is_ok_and(|path| is_named(&path)) {
            return Some(self.clone());
        }
        let opt = find_project_tool(&self.workspace, name).or_else(|| program(self.opt.parent()?, name))?;
        Some(Toolchain { opt, ..self.clone() })
    }

    /// Where its `.td` files are, if it is installed with them.
    pub fn find_include_directory(&self) -> Option<PathBuf> {
        // A project's own `*-opt` is seldom installed beside MLIR's files, but TableGen is.
        find_include_directory(&self.opt).or_else(|| find_include_directory(self.tblgen.as_ref()?))
    }
}

fn find_include_directory(program: &Path) -> Option<PathBuf> {
    Some(program.canonicalize().ok()?.parent()?.parent()?.join("include"))
        .filter(|directory| directory.join("mlir").is_dir())
}

/// One that comes with MLIR's files if there is any, since an older one cannot read them.
fn find_system_tblgen() -> Option<PathBuf> {
    let installed = list_system_directories().into_iter().filter_map(|directory| program(&directory, "llvm-tblgen"));
    let all = Vec::from_iter(find(&list_path_directories(), "llvm-tblgen").into_iter().chain(installed));
    all.iter().find(|path| find_include_directory(path).is_some()).or(all.first()).cloned()
}

impl Choice {
    pub fn from_environment() -> Option<Choice> {
        let path = env::var_os("MLIR_LENS_TOOLCHAIN").filter(|value| !value.is_empty())?;
        Some(Choice { path: path.into(), origin: Origin::Environment })
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The paths that are `stem` with a version after it, the latest first.
fn versions(paths: impl Iterator<Item = PathBuf>, stem: &str) -> Vec<PathBuf> {
    let version =
        |path: &PathBuf| file_name(path).strip_prefix(stem)?.trim_start_matches(['-', '@']).parse::<u32>().ok();
    let mut found: Vec<_> = paths.filter(|path| version(path).is_some()).collect();
    found.sort_by_key(|path| Reverse(version(path)));
    found
}

fn program(directory: &Path, name: &str) -> Option<PathBuf> {
    which::which_in(name, Some(directory), directory).ok()
}

/// `name` in the first of `directories` that has it, or else its latest version in any.
fn find(directories: &[PathBuf], name: &str) -> Option<PathBuf> {
    let versioned = || {
        versions(directories.iter().flat_map(|directory| entries(directory)), name)
            .into_iter()
            .find(|path| path.is_file())
    };
    directories.iter().find_map(|directory| program(directory, name)).or_else(versioned)
}

/// `mlir-opt`, or the only other `*-opt` of a project that is built on MLIR.
fn find_opt_in(directory: &Path) -> Option<PathBuf> {
    let is_opt = |path: &PathBuf| {
        path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("-opt")) && path.is_file()
    };
    let only = || <[_; 1]>::try_from(entries(directory).filter(is_opt).collect::<Vec<_>>()).ok().map(|[only]| only);
    find(&[directory.into()], "mlir-opt").or_else(only)
}

/// A relative entry of PATH means the working directory, which may be the workspace.
fn list_path_directories() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|directory| directory.is_absolute()).collect()
}

fn list_system_directories() -> Vec<PathBuf> {
    let parents = || RELEASE_PARENTS.iter().map(Path::new);
    let releases = parents().map(|parent| parent.join("llvm")).chain(versions(parents().flat_map(entries), "llvm"));
    let homes = env::home_dir().into_iter().flat_map(|home| CONDA_HOMES.map(|name| home.join(name)));
    let conda = env::var_os("CONDA_PREFIX").map(PathBuf::from).into_iter().chain(homes).chain(["/opt/conda".into()]);
    releases.chain(conda).flat_map(|prefix| [prefix.join("bin"), prefix.join("Library/bin")]).collect()
}

impl Search {
    /// Whether the workspace could have put `program` there. The system's own directories are not its doing.
    fn is_in_workspace(&self, program: &Path) -> bool {
        let is_system = |path: &Path| {
            ["/usr/bin", "/usr/lib", "/usr/local/bin", "/bin"].iter().any(|directory| path.starts_with(directory))
        };
        let is_inside = |path: &Path| self.opened.iter().chain([&self.workspace]).any(|it| path.starts_with(it));
        // A link on the way may lead out again, but the workspace chose where.
        !is_system(program) && program.ancestors().flat_map(Path::canonicalize).any(|path| is_inside(&path))
    }

    fn resolve_choice(&self, path: &Path) -> Option<PathBuf> {
        match path {
            _ if path.components().count() == 1
                && !path.is_absolute()
                && let Some(found) = find(&list_path_directories(), &file_name(path)) =>
            {
                Some(found)
            }
            _ if path.is_dir() => find_opt_in(path).or_else(|| find_opt_in(&path.join("bin"))),
            _ => std::path::absolute(path).ok().filter(|path| path.is_file()),
        }
    }

    /// Whether `program` may run. If only trust is missing, `found` says so.
    fn may_run(&self, program: &Path, is_named_by_workspace: bool, found: &mut Discovery) -> bool {
        !(is_named_by_workspace || self.is_in_workspace(program)) || self.grants(Grant::program(program), found)
    }

    fn grants(&self, grant: Grant, found: &mut Discovery) -> bool {
        let is_allowed = self.trust.allows(&grant);
        if !is_allowed && !found.untrusted.contains(&grant) {
            found.untrusted.push(grant);
        }
        is_allowed
    }

    /// The toolchain around `opt`, if that may run. `origin` is nothing for one that we came upon.
    fn toolchain(
        &self,
        opt: PathBuf,
        origin: Option<Origin>,
        reason: &'static str,
        found: &mut Discovery,
    ) -> Option<Toolchain> {
        let real = opt.canonicalize().unwrap_or_else(|_| opt.clone());
        let beside = |of: &Path, name: &str| program(of.parent()?, name);
        let find_translate_tool = |of: &Path| {
            beside(of, &file_name(of).contains("-opt").then(|| file_name(of).replacen("-opt", "-translate", 1))?)
        };
        let translate = find_translate_tool(&opt)
            .or_else(|| find_translate_tool(&real))
            .or_else(|| beside(&real, "mlir-translate"));
        let tblgen =
            beside(&real, "llvm-tblgen").map(|path| (path, origin)).or_else(|| Some((find_system_tblgen()?, None)));
        // All three are asked about at once.
        let [opt, translate, tblgen] =
            [Some((opt, origin)), translate.map(|path| (path, origin)), tblgen].map(|program| {
                let (path, origin) = program?;
                (origin == Some(Origin::Environment) || self.may_run(&path, origin == Some(Origin::Workspace), found))
                    .then_some(path)
            });
        let is_allowed = |(flags, origin): &&(Vec<String>, Origin)| {
            flags.is_empty() || *origin != Origin::Workspace || self.grants(Grant::Arguments(flags.clone()), found)
        };
        let flags = self.flags.iter().find(is_allowed).map(|(flags, _)| flags.clone()).unwrap_or_default();
        let (trusts_file_passes, workspace) = (self.trust.allows(&Grant::RunLines), self.workspace.clone());
        Some(Toolchain {
            opt: opt?,
            translate,
            tblgen,
            flags,
            limits: self.limits,
            pool: self.pool.clone(),
            reason,
            trusts_file_passes,
            workspace,
        })
    }
}

fn list_build_directories(workspace: &Path) -> Vec<PathBuf> {
    BUILD_DIRECTORIES.iter().map(|directory| workspace.join(directory)).collect()
}

fn find_project_tool(workspace: &Path, name: &str) -> Option<PathBuf> {
    find(&list_build_directories(workspace), name).or_else(|| find(&list_path_directories(), name))
}

pub fn discover(search: &Search) -> Discovery {
    let mut found = Discovery::default();
    if let Some(Choice { path, origin }) = &search.choice {
        found.is_off = path == Path::new("none");
        let opt = if found.is_off { None } else { search.resolve_choice(path) };
        found.problem = (opt.is_none() && !found.is_off)
            .then(|| format!("the toolchain {path:?} is neither an *-opt program nor a folder with one"));
        let reason = match origin {
            Origin::Environment => "MLIR_LENS_TOOLCHAIN names it",
            Origin::Editor => "the editor's settings name it",
            Origin::Workspace => "the workspace's settings name it",
        };
        // Another tool would disagree with the one that was asked for.
        found.toolchain = opt.and_then(|opt| search.toolchain(opt, Some(*origin), reason, &mut found));
        return found;
    }
    let built = list_build_directories(&search.workspace);
    let on_run_line = || {
        let name = search.run_line_tool.as_deref().filter(|name| *name != "mlir-opt")?;
        find_project_tool(&search.workspace, name)
    };
    let candidates: [(&dyn Fn() -> Option<PathBuf>, _, _); 4] = [
        (&on_run_line, Some(Origin::Workspace), "the file's RUN: line names it"),
        (
            &|| built.iter().find_map(|directory| find_opt_in(directory)),
            Some(Origin::Workspace),
            "it is in the workspace's build folder",
        ),
        (&|| find(&list_path_directories(), "mlir-opt"), None, "it is on PATH"),
        (&|| find(&list_system_directories(), "mlir-opt"), None, "it is in a folder where LLVM is installed"),
    ];
    found.toolchain = candidates.into_iter().find_map(|(search_candidate, origin, reason)| {
        search.toolchain(search_candidate()?, origin, reason, &mut found)
    });
    found
}
