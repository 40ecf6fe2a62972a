//! How much input is accepted, and the threads that can take its deepest nesting.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::thread::{self, JoinHandle};

use mlir_lens_ide_db::STACK_SIZE;

/// The size of the largest document, and of the largest message, in bytes.
pub const MAX_FILE_SIZE: usize = 384 << 20;

/// Why a document past [`MAX_FILE_SIZE`] is refused.
pub fn too_large() -> String {
    format!("the file is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20)
}

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_within_limit(&file, file.metadata()?.len())
}

/// Pipes and devices hold more than their `known_size`.
pub fn read_within_limit(reader: impl Read, known_size: u64) -> io::Result<Vec<u8>> {
    let limit = MAX_FILE_SIZE as u64;
    if known_size <= limit {
        let mut bytes = Vec::with_capacity(known_size as usize);
        let mut reader = reader.take(limit);
        reader.read_to_end(&mut bytes)?;
        if bytes.len() < MAX_FILE_SIZE || reader.into_inner().read(&mut [0])? == 0 {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(too_large()))
}

/// Starts a thread whose stack is large enough for analysis.
pub fn spawn_analysis<T: Send + 'static>(name: &str, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE);
    builder.spawn(work).expect("the system should allow starting threads")
}
