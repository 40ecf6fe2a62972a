//! Noticing that the editor has died while another process keeps its end of our input open.

use std::thread;
use std::time::Duration;

const POLL: Duration = Duration::from_secs(1);

/// Calls `on_gone` once process `id` has ended. One that cannot be seen now, as from a container, is not watched.
pub fn watch(id: i32, on_gone: impl FnOnce() + Send + 'static) {
    if exists(id) {
        thread::spawn(move || {
            while exists(id) {
                thread::sleep(POLL);
            }
            on_gone();
        });
    }
}

#[cfg(unix)]
fn exists(id: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(id.max(0)).is_some_and(|id| test_kill_process(id) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn exists(_: i32) -> bool {
    false
}
