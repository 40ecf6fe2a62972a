//! The rows of the two language servers.

use std::process::Command;

use anyhow::{Context, Result};
use mlir_lens_lsp_client::{position, range};
use serde_json::json;

use super::session::Session;
use super::table::{Samples, Sides, print_rows};
use super::workloads::Workload;
use crate::support::tools;
use crate::toolchain::lens_with;

/// Keystrokes are cheap and noisy, so each session has several of each kind.
const KEYSTROKES: usize = 3;
const SCREEN_LINES: usize = 60;

pub fn measure(workload: &Workload, runs: u16, with_toolchain: bool) -> Result<()> {
    let mut lens = if with_toolchain { lens_with(22)? } else { Command::new(tools::mlir_lens()?) };
    let mut peer = Command::new(tools::mlir("mlir-lsp-server")?);
    let mut sides = Sides::default();
    // The servers take turns, so that a change of load falls on both.
    for _ in 0..runs {
        let mut session = Session::start(&mut lens, workload);
        shared_rows(&mut session, &mut sides[0])?;
        requests(&mut session, &mut sides[0])?;
        wide_edits(&mut session, &mut sides[0])?;
        drop(session);
        sides[0].time("first hover", Session::start(&mut lens, workload).open_and_hover()?);
        shared_rows(&mut Session::start(&mut peer, workload), &mut sides[1]).context("mlir-lsp-server")?;
    }
    print_rows(&workload.name, &sides);
    Ok(())
}

fn shared_rows(session: &mut Session<'_>, samples: &mut Samples) -> Result<()> {
    samples.time("start", session.start_time);
    samples.time("open", session.open()?);
    for _ in 0..KEYSTROKES {
        let [breaking, mending] = session.type_and_undo(session.workload.name_end, "z", true)?;
        samples.time("keystroke, breaking", breaking);
        samples.time("keystroke, mending", mending);
    }
    samples.memory(session.peak_kibibytes()? / 1024.0);
    Ok(())
}

/// Each comes just after an edit, as in an editor, so that no earlier answer serves.
fn requests(session: &mut Session<'_>, samples: &mut Samples) -> Result<()> {
    let workload = session.workload;
    let (name, function) = (workload.position(workload.name_end - 1), workload.position(workload.function_name));
    let screen = range((name.0.saturating_sub(SCREEN_LINES / 2), 0), (name.0 + SCREEN_LINES / 2, 0));
    let at_name = json!({ "position": position(name) });
    for (row, method, params) in [
        ("hover", "hover", at_name.clone()),
        ("hover preview", "hover", json!({ "position": position(function) })),
        ("completion", "completion", at_name.clone()),
        ("definition", "definition", at_name),
        ("code actions", "codeAction", json!({ "range": range(name, name), "context": { "diagnostics": [] } })),
        ("lenses", "codeLens", json!({})),
        ("hints", "inlayHint", json!({ "range": screen })),
        ("range tokens", "semanticTokens/range", json!({ "range": screen })),
    ] {
        session.type_and_undo(workload.name_end, "z", true)?;
        samples.time(row, session.request(method, params));
    }
    Ok(())
}

/// Edits whose effect is not confined to their line. The slower of the edit and its undoing counts.
fn wide_edits(session: &mut Session<'_>, samples: &mut Samples) -> Result<()> {
    let workload = session.workload;
    let alias = workload.alias_end.map(|at| ("alias", at, "0"));
    let edits = [
        ("unclosed brace", workload.name_end, " {"),
        ("unclosed quote", workload.name_end, " \""),
        ("signature", workload.arguments_start, "%added: i1, "),
    ];
    for (row, at, text) in edits.into_iter().chain(alias) {
        let [edit, undoing] = session.type_and_undo(at, text, false)?;
        samples.time(row, edit.max(undoing));
    }
    Ok(())
}
