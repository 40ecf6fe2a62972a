//! MLIR's binary form, which only a tool that has the file's dialects can read.

use crate::{Grant, Level, Toolchain, describe_missing_trust, messages};

pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// The text of `bytecode`, or why there is none.
pub fn decode_bytecode(toolchain: Option<&Toolchain>, bytecode: &[u8]) -> Result<String, String> {
    let toolchain =
        toolchain.ok_or("this is MLIR bytecode, which requires a toolchain to read: see `mlir-lens doctor`")?;
    let failed = |cause: &str| format!("{} cannot read this bytecode: {cause}", toolchain.name());
    if toolchain.requires_trust(bytecode, &[]) {
        return Err(describe_missing_trust(&[Grant::RunLines]));
    }
    let bytecode = &toolchain.disable_reproducers(bytecode);
    let run =
        toolchain.pool.run(&toolchain.opt(["--allow-unregistered-dialect"]), bytecode, toolchain.limits, &|| false);
    let finished = run.map_err(|failure| failed(&format!("it {failure}")))?;
    if let Some(error) = messages(&finished.stderr).iter().find(|message| message.level == Level::Error) {
        return Err(failed(&error.text));
    }
    if !finished.succeeded || finished.stdout.is_empty() || is_bytecode(&finished.stdout) {
        return Err(failed(finished.stderr.lines().next().unwrap_or("it printed no text")));
    }
    Ok(String::from_utf8_lossy_owned(finished.stdout))
}
