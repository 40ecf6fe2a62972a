//! Writing to the standard streams, which may be pipes that nobody reads any more.

use std::io::{self, ErrorKind, Write};

use crate::message::escape_control_characters;

pub fn print(text: impl AsRef<[u8]>) -> Result<(), String> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("standard output: {error}")),
        _ => Ok(()),
    }
}

pub fn print_to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    _ = io::stderr().write_all(text.as_bytes());
}

/// Reports what kept a command from doing its work.
pub fn print_problem(problem: &str) {
    print_to_stderr(&format!("error: {}\n", escape_control_characters(problem)));
}
