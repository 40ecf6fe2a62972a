//! Refusing text in an encoding that is not UTF-8-compatible, which an edit of single bytes would corrupt.

use std::io;

/// Each encoding's name and byte order mark. The UTF-32LE mark starts with that of UTF-16LE, so it is tested first.
const ENCODINGS: [(&str, &[u8]); 4] = [
    ("UTF-32LE", b"\xff\xfe\0\0"),
    ("UTF-32BE", b"\0\0\xfe\xff"),
    ("UTF-16LE", b"\xff\xfe"),
    ("UTF-16BE", b"\xfe\xff"),
];
/// How many consecutive ASCII characters identify an encoding without a byte order mark.
const ASCII_RUN_LENGTH: usize = 4;

/// Fails with the name of the encoding if `bytes` are UTF-16 or UTF-32 text.
pub fn check_encoding(bytes: &[u8]) -> io::Result<()> {
    let marked = ENCODINGS.into_iter().find(|(_, mark)| bytes.starts_with(mark));
    let unmarked = || {
        // MLIR text has ASCII characters, and these encodings pad each of them with NUL bytes.
        let first_nul = memchr::memchr(0, bytes)?;
        let runs = ENCODINGS
            .into_iter()
            .filter_map(|encoding| Some((find_ascii_run(bytes, first_nul, encoding.1)?, encoding)));
        runs.min_by_key(|(offset, _)| *offset).map(|(_, encoding)| encoding)
    };
    match marked.or_else(unmarked) {
        Some((name, _)) => Err(io::Error::other(format!("the file is encoded as {name}: convert it to UTF-8"))),
        None => Ok(()),
    }
}

/// The offset of the first run of ASCII characters in the encoding whose byte order mark is `mark`.
fn find_ascii_run(bytes: &[u8], first_nul: usize, mark: &[u8]) -> Option<usize> {
    let (unit_size, low_byte_index) = (mark.len(), mark.iter().position(|&byte| byte == 0xff)?);
    let is_ascii = |unit: &[u8]| {
        let mut unit = unit.iter().enumerate();
        unit.all(|(index, &byte)| if index == low_byte_index { (b'\t'..=b'~').contains(&byte) } else { byte == 0 })
    };
    let run_size = unit_size * ASCII_RUN_LENGTH.min(bytes.len() / unit_size).max(1);
    let mut offsets = (first_nul - first_nul % unit_size..=bytes.len().checked_sub(run_size)?).step_by(unit_size);
    offsets.find(|&offset| bytes[offset..offset + run_size].chunks(unit_size).all(is_ascii))
}
