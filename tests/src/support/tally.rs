//! Counting a run's checks.

use std::fmt::Display;
use std::process::ExitCode;

/// What was checked, and why it failed if it did.
pub type Check = (String, Option<String>);

#[derive(Default)]
pub struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    /// Counts one check, and prints why it failed if it did.
    pub fn record(&mut self, name: impl Display, failure: Option<impl Display>) {
        match failure {
            None => self.passed += 1,
            Some(cause) => {
                self.failed += 1;
                println!("FAILED {name}: {cause}");
            }
        }
    }

    pub fn record_outcome(&mut self, name: impl Display, outcome: anyhow::Result<()>) {
        self.record(name, failure(outcome));
    }

    /// Prints the closing line. A run that checked nothing fails.
    pub fn close(self) -> ExitCode {
        println!("{} passed, {} failed", self.passed, self.failed);
        if self.passed > 0 && self.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// The error, with its causes.
pub fn failure(outcome: anyhow::Result<()>) -> Option<String> {
    outcome.err().map(|error| format!("{error:#}"))
}
