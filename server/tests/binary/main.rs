//! Drives the real binary, over its standard streams and its command line.

mod cli;
mod docs;
mod lsp;
#[cfg(unix)]
mod own_tools;
mod test_directory;
#[cfg(unix)]
mod verification;

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

/// The binary, blind to this machine's tools and to what its user trusts.
fn binary() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mlir-lens"));
    command.env("MLIR_LENS_TOOLCHAIN", "none");
    command.env("MLIR_LENS_CONFIG_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/no-settings"));
    command
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(20), "still waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Valid, and lowers to C. `@first` is at column 10 of the first line.
const HEAP: &str = "func.func @first(%value: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<57xi32>
  memref.store %value, %buffer[%c0] : memref<57xi32>
  %loaded = memref.load %buffer[%c0] : memref<57xi32>
  memref.dealloc %buffer : memref<57xi32>
  return %loaded : i32
}
";

/// One error, on the `f80` of the second line, after characters that each encoding counts differently.
const ILLEGAL_TYPE: &str = r#"func.func @wide() {
  %x = emitc.call_opaque "é😀"() : () -> f80
  return
}
"#;

/// One error, on the third line, with a note on the second.
const REDEFINED: &str = "func.func @twice() {
  %x = arith.constant 1 : i32
  %x = arith.constant 2 : i32
  return
}
";

/// Valid, but has no C form.
const NOT_FOR_C: &str = "func.func @odd(%a: i128) -> i128 {
  return %a : i128
}
";

/// Valid, but `mlir-translate` would refuse it: a warning.
const UNTRANSLATABLE: &str = "emitc.func @odd(%a: i11) {
  emitc.return
}
";
