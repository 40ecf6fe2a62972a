//! A progress bar on standard error, for work that keeps someone at a terminal waiting.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

pub struct Progress(ProgressBar);

impl Default for Progress {
    fn default() -> Self {
        Self(ProgressBar::hidden())
    }
}

impl Progress {
    /// Runs `work`, which calls [`Self::advance`] for each of its files. The bar is cleared when this returns.
    pub fn show_during<T>(&self, file_count: usize, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        let bar = &self.0;
        bar.set_style(
            ProgressStyle::with_template("{pos}/{len} files {wide_bar} {elapsed}").expect("a valid template"),
        );
        bar.set_length(file_count as u64);
        thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let is_running_after = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
                if is_running_after(DELAY) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while is_running_after(REDRAW) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            });
            work()
        })
    }

    pub fn advance(&self, file_count: usize) {
        self.0.inc(file_count as u64);
    }

    /// Takes the bar off the screen while `print` runs.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}
