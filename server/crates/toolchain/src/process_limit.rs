//! A counting semaphore for tool processes, whose wait can be cancelled.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::process::POLL;
use crate::{Failure, Stop};

pub(crate) struct ProcessLimit {
    max_running: usize,
    running_count: Mutex<usize>,
    released: Condvar,
}

/// Allows one running process until it is dropped.
pub(crate) struct Permit<'a>(&'a ProcessLimit);

impl ProcessLimit {
    pub fn new(max_running: usize) -> Self {
        Self { max_running, running_count: Mutex::new(0), released: Condvar::new() }
    }

    pub fn acquire(&self, timeout: Duration, stop: Stop<'_>) -> Result<Permit<'_>, Failure> {
        let (start, mut running_count) = (Instant::now(), self.running_count.lock());
        while *running_count >= self.max_running {
            if stop() {
                return Err(Failure::Stopped);
            }
            if start.elapsed() > timeout {
                return Err(Failure::CannotStart(format!("{running_count} other tool processes are still running")));
            }
            self.released.wait_for(&mut running_count, POLL);
        }
        *running_count += 1;
        Ok(Permit(self))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        *self.0.running_count.lock() -= 1;
        self.0.released.notify_one();
    }
}
