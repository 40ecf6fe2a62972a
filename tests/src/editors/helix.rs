//! Types into Helix, and reads its screen, through a tmux server of our own.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::{CLIENTS, Home, Seen};
use crate::support::{process, tools};

const PATIENCE: Duration = Duration::from_secs(30);
/// Lets a lone Escape pass before the next key, which would else be read as Alt with it.
const PAUSE: Duration = Duration::from_millis(100);
/// Stands beside each line that has a diagnostic.
const GUTTER_MARK: char = '●';

struct Terminal<'a>(&'a Home);

impl Terminal<'_> {
    fn tmux(&self, arguments: &[&str]) -> Result<String> {
        let mut command = self.0.command(tools::find("tmux", "tmux")?)?;
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.folder.path().join("tmux"));
        process::output(command.args(arguments), "")
    }

    fn press(&self, keys: &[&str]) -> Result<()> {
        keys.iter().try_for_each(|key| self.tmux(&["send-keys", key]).map(|_| sleep(PAUSE)))
    }

    fn wait_for(&self, what: &str, holds: impl Fn(&str) -> bool) -> Result<String> {
        let start = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"])?;
            if holds(&screen) {
                return Ok(screen);
            }
            ensure!(start.elapsed() < PATIENCE, "Helix did not show {what}:\n{screen}");
            sleep(PAUSE);
        }
    }

    fn replace(&self, old: &str, new: &str) -> Result<()> {
        self.press(&["%s", old, "Enter", "c", new, "Escape"])
    }

    /// How many colours the line with `text` has.
    fn colours(&self, text: &str) -> Result<usize> {
        let screen = self.tmux(&["capture-pane", "-p", "-e"])?;
        Ok(screen.lines().find(|line| line.contains(text)).map_or(0, |line| line.matches("\x1b[38").count()))
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        // It has gone by itself if Helix quit.
        let _ = self.tmux(&["kill-server"]);
    }
}

pub fn drive(home: &Home) -> Result<Seen> {
    process::output(&mut home.command(format!("{CLIENTS}/helix/install"))?, "")?;
    let helix = tools::find("hx", "Helix 25.07 or later")?;
    let terminal = Terminal(home);
    let (program, file) = (helix.to_string_lossy(), home.source.to_string_lossy());
    terminal.tmux(&["new-session", "-d", "-x", "200", "-y", "50", "-e", "COLORTERM=truecolor", &program, &file])?;
    terminal.wait_for("the file", |screen| screen.contains("@neighbour"))?;
    let is_highlighted = terminal.colours("memref.store")? > 6;

    terminal.replace("f64", "f80")?;
    terminal.wait_for("a diagnostic", |screen| screen.contains(GUTTER_MARK))?;
    terminal.press(&["gg", "]d", ":echo \"marked<%{selection}>\"", "Enter"])?;
    let screen = terminal.wait_for("the marked text", |screen| screen.contains("marked<f"))?;
    let marked_text = screen.split("marked<").nth(1).and_then(|rest| rest.split('>').next()).unwrap_or_default().into();

    terminal.press(&["/first", "Enter", "Space", "k"])?;
    let hover = terminal.wait_for("a hover", |screen| screen.contains("int32_t"))?;
    terminal.press(&["Escape"])?;
    terminal.replace("f80", "f64")?;
    terminal.wait_for("that the error is mended", |screen| !screen.contains(GUTTER_MARK))?;

    terminal.press(&["/first", "Enter", "Space", "a"])?;
    let menu = terminal.wait_for("the code actions", |screen| screen.contains("to EmitC"))?;
    let row = |holds: fn(&str) -> bool| menu.lines().position(holds).context("an action is missing");
    // The menu opens under the cursor's line.
    let first_row = row(|line| line.contains("func.func @first"))? + 1;
    let wanted_row = row(|line| line.contains("@first to EmitC"))?;
    terminal.press(&vec!["Down"; wanted_row - first_row])?;
    terminal.press(&["Enter"])?;
    terminal.wait_for("the lowered function", |screen| screen.contains("\"malloc\""))?;
    terminal.press(&[":write", "Enter"])?;
    terminal.wait_for("that it saved", |screen| screen.contains("written"))?;
    Ok(Seen { marked_text, message: screen, hover, extras: [("the grammar highlights".into(), is_highlighted)].into() })
}
