//! What a pipeline did, as one diff for each pass.

use std::collections::BTreeSet;
use std::time::Duration;

use mlir_lens_ide_toolchain::{Exploration, Stage};
use similar::TextDiff;

/// After this, a diff is right but may not be the shortest.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// `line_of` gives the line, from 1, of an offset in the document.
pub fn render(explorations: &[Exploration], line_of: impl Fn(usize) -> usize) -> String {
    let mut text = String::new();
    for Exploration { start, command, stages } in explorations {
        text += &format!("# From line {}: {command}\n", line_of(*start));
        for (number, stage) in stages.iter().enumerate() {
            let before = number.checked_sub(1).map(|at| &stages[at]);
            text += &format!("\n# {number}. {}: {}\n", title(stage), summary(before, stage));
            if let Some(failure) = &stage.failure {
                let place = failure.offset.map_or(String::new(), |at| format!(" at line {}", line_of(at)));
                text += &format!("# Fails{place}: {}\n", failure.message);
            }
            if let Some(before) = before.filter(|before| before.text != stage.text) {
                let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*before.text, &*stage.text);
                text += &diff.unified_diff().to_string();
            }
        }
        text.push('\n');
    }
    text.pop();
    text
}

fn title(Stage { pass, anchors, .. }: &Stage) -> String {
    match anchors.len() {
        0 => pass.clone(),
        1..=3 => format!("{pass} on {}", anchors.join(", ")),
        count => format!("{pass} on {} and {} more", anchors[0], count - 1),
    }
}

/// `5 → 3 ops (arith.addi -1, arith.constant -1)`
fn summary(before: Option<&Stage>, after: &Stage) -> String {
    let total = |stage: &Stage| stage.op_counts.values().sum::<usize>();
    let ops = if total(after) == 1 { "1 op".into() } else { format!("{} ops", total(after)) };
    let Some(before) = before else { return ops };
    if before.text == after.text {
        return "no change".into();
    }
    let names: BTreeSet<_> = before.op_counts.keys().chain(after.op_counts.keys()).collect();
    let count = |stage: &Stage, name: &str| stage.op_counts.get(name).map_or(0, |&count| count as i64);
    let changes = names.into_iter().map(|name| (name, count(after, name) - count(before, name)));
    let changes = changes.filter(|&(_, change)| change != 0).map(|(name, change)| format!("{name} {change:+}"));
    match Vec::from_iter(changes).join(", ") {
        changes if changes.is_empty() => ops,
        changes => format!("{} → {ops} ({changes})", total(before)),
    }
}
