//! The main job in real editors, each with its client from `editors/`: a diagnostic, the C on hover, and the action
//! that lowers a function.

mod helix;
mod links;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::Deserialize;

use crate::support::mlir_opt::{MlirOpt, Verdict};
use crate::support::tally::Tally;
use crate::support::{files, process, tools};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/editors");
const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../editors");
const PROJECT: &str = "project";
const BROWSER_TIMEOUT: Duration = Duration::from_secs(900);

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(default_values = ["neovim", "helix", "emacs", "vscode"])]
    editors: Vec<Editor>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Editor {
    Neovim,
    Helix,
    Emacs,
    /// code-server in Chromium, after `npm run package` in editors/vscode
    Vscode,
}

/// What a user saw after changing `f64` to `f80`, hovering, mending, and lowering `@first`.
#[derive(Deserialize)]
struct Seen {
    marked_text: String,
    message: String,
    hover: String,
    /// What only this editor's client does, and whether it did.
    extras: BTreeMap<String, bool>,
}

/// A new user's folder, with the file to edit.
struct Home {
    folder: tempfile::TempDir,
    source: PathBuf,
}

impl Home {
    fn new() -> Result<Home> {
        let folder = tempfile::tempdir()?;
        let source = folder.path().join(PROJECT).join("heap [1].mlir");
        fs::create_dir(folder.path().join(PROJECT))?;
        fs::copy(Path::new(HERE).join("heap.mlir"), &source)?;
        Ok(Home { folder, source })
    }

    /// A command for an editor with a live preview, after adding the files that its checks open.
    fn prepare_preview_command(&self, program: PathBuf) -> Result<Command> {
        let names =
            ["passes.mlir", "other.mlir", "triton.mlir", "squares_spirv.mlir", "../../../examples/squares.mlir"];
        for path in names.map(|name| Path::new(HERE).join(name)) {
            fs::copy(&path, self.source.with_file_name(path.file_name().unwrap_or_default()))?;
        }
        let settings = "[[override]]\npaths = ['squares_spirv.mlir']\ntarget = 'spirv'\n";
        fs::write(self.source.with_file_name("mlir-lens.toml"), settings)?;
        let mut command = self.command(program)?;
        command.env("MLIR_LENS_TOOLCHAIN", tools::mlir("mlir-opt")?);
        command.env("LINK_CASES", serde_json::to_string(&links::list_cases())?);
        command.env("SERVER_DIRECTORY", tools::mlir_lens()?.with_file_name(""));
        Ok(command)
    }

    /// A command that has this home, and the server under test on its `PATH`.
    fn command(&self, program: impl AsRef<Path>) -> Result<Command> {
        let server_folder = tools::mlir_lens()?.with_file_name("");
        let path = env::var_os("PATH").context("there is no PATH")?;
        let mut command = Command::new(program.as_ref());
        command.env("PATH", env::join_paths([server_folder].into_iter().chain(env::split_paths(&path)))?);
        for name in ["HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"] {
            command.env(name, self.folder.path());
        }
        command.env("LC_ALL", "C.UTF-8").current_dir(self.folder.path());
        Ok(command)
    }
}

fn neovim(home: &Home) -> Result<Seen> {
    let mut command = home.prepare_preview_command(tools::find("nvim", "Neovim 0.11 or later")?)?;
    command.args(["--clean", "--headless", "-n", "--cmd", "lua vim.opt.runtimepath:prepend(vim.env.PLUGIN)", "-l"]);
    command.env("PLUGIN", format!("{CLIENTS}/nvim")).arg(format!("{HERE}/neovim.lua")).arg(&home.source);
    Ok(serde_json::from_str(&process::output(&mut command, "")?)?)
}

fn emacs(home: &Home) -> Result<Seen> {
    let mut command = home.command(tools::find("emacs", "Emacs 29 or later")?)?;
    command.args(["-Q", "--batch", "-L", &format!("{CLIENTS}/emacs"), "-l", &format!("{HERE}/emacs.el")]);
    Ok(serde_json::from_str(&process::output(command.env("SOURCE", &home.source), "")?)?)
}

fn vscode(home: &Home) -> Result<Seen> {
    let mlir_opt = tools::mlir("mlir-opt")?;
    let bytecode = home.source.with_file_name("model.mlirbc");
    process::output(Command::new(&mlir_opt).args(["--emit-bytecode", "-o"]).args([&bytecode, &home.source]), "")?;
    let mut command = home.prepare_preview_command(tools::find("node", "Node.js")?)?;
    command.arg(format!("{CLIENTS}/vscode/test/drive.mjs")).arg(&home.source);
    let finished = process::run_with_timeout(&mut command, "", BROWSER_TIMEOUT)?;
    ensure!(finished.code == Some(0), "drive.mjs failed: {}", finished.stderr.trim());
    Ok(serde_json::from_str(&finished.stdout)?)
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let mlir_opt = MlirOpt::find()?;
    let mut tally = Tally::default();
    for &editor in &arguments.editors {
        let home = Home::new()?;
        let Seen { marked_text, message, hover, extras } = match editor {
            Editor::Neovim => neovim(&home),
            Editor::Helix => helix::drive(&home),
            Editor::Emacs => emacs(&home),
            Editor::Vscode => vscode(&home),
        }?;
        let saved = files::read(&home.source)?;
        let mut check = |name: &str, holds: bool, seen: &str| {
            tally.record(format_args!("{editor:?}: {name}"), (!holds).then_some(seen));
        };
        check("a typed f80 is an error", message.contains("supported by EmitC"), &message);
        check("the error marks the type", marked_text == "f80", &marked_text);
        check("hover shows malloc and free", hover.contains("malloc(") && hover.contains("free("), &hover);
        check("the action lowers the function", saved.contains("\"malloc\"") && !saved.contains("memref."), &saved);
        check("the action keeps comments", saved.starts_with("// Größe") && saved.contains("// kept"), &saved);
        check("mlir-opt accepts the saved file", mlir_opt.judge(&saved)? == Verdict::Accepted, &saved);
        extras.iter().for_each(|(name, holds)| check(name, *holds, "no"));
    }
    Ok(tally)
}
