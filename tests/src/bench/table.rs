//! Samples, and their medians side by side.

use std::time::Duration;

/// The peer's row that a row is compared with, if the peer has no row of the same name.
const FALLBACKS: [(&str, &str); 2] = [("first", "open"), ("", "keystroke, mending")];

/// Ours, then the peer's.
pub type Sides = [Samples; 2];

#[derive(Default)]
pub struct Samples(Vec<(&'static str, f64)>);

impl Samples {
    pub fn time(&mut self, row: &'static str, time: Duration) {
        self.0.push((row, time.as_secs_f64() * 1000.0));
    }

    pub fn memory(&mut self, mebibytes: f64) {
        self.0.push(("peak memory", mebibytes));
    }

    fn median(&self, row: &str) -> Option<f64> {
        let mut values: Vec<_> = self.0.iter().filter(|sample| sample.0 == row).map(|sample| sample.1).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied()
    }
}

pub fn print_head(peer: &str) {
    println!("\n{:<48} {:>14} {peer:>16} {:>8}", "", "mlir-lens", "ratio");
}

pub fn print_rows(workload: &str, [ours, peers]: &Sides) {
    let mut printed = Vec::new();
    for &(row, _) in &ours.0 {
        let fallback = || FALLBACKS.iter().find(|(start, _)| row.starts_with(start)).and_then(|it| peers.median(it.1));
        if !printed.contains(&row)
            && let (Some(ours), Some(theirs)) = (ours.median(row), peers.median(row).or_else(fallback))
        {
            printed.push(row);
            let (name, unit) = (format!("{workload}: {row}"), if row == "peak memory" { "MiB" } else { "ms" });
            println!("{name:<48} {ours:>10.2} {unit:<3} {theirs:>12.2} {unit:<3} {:>7.1}x", theirs / ours);
        }
    }
}
