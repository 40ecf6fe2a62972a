//! Running C on targets other than the host's: 32-bit x86, and an 8-bit AVR under `simavr`.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::process::{output, run, run_with_timeout};
use super::tools;

/// The target cannot hold the program, and a message says so.
#[derive(Debug)]
pub struct DoesNotFit(pub String);

impl fmt::Display for DoesNotFit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "it does not fit the target: {}", self.0)
    }
}

impl std::error::Error for DoesNotFit {}

/// Parts of the messages for an unmet requirement, for too much data or code, and for what the C library or the
/// compiler lacks.
const CAPACITY_MESSAGES: [&str; 8] = [
    "error: #error",
    "is too large",
    "will not fit in region",
    "is not within region",
    "overflowed by",
    "undefined reference to",
    "_Float16",
    "__bf16",
];

/// The AVR with the most RAM that `simavr` has: 16 KiB.
const MCU: &str = "atmega1284p";
const TIMEOUT: Duration = Duration::from_secs(60);
const OUT_OF_MEMORY: &str = "out of memory";

/// Prints over the UART, and stops the simulator by sleeping with interrupts off. `--wrap=malloc` reports a full heap.
const AVR_HARNESS: &str = r#"
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
static void harness_put(char c) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = c; }
static void harness_put_digits(uint64_t n) { if (n > 9) harness_put_digits(n / 10); harness_put('0' + n % 10); }
static void harness_stop(void) { harness_put('\n'); cli(); sleep_enable(); sleep_cpu(); }
void printI64(int64_t n) { if (n < 0) harness_put('-'); harness_put_digits(n < 0 ? -(uint64_t)n : (uint64_t)n); }
void printNewline(void) { harness_put('\n'); }
void* __real_malloc(size_t);
void* __wrap_malloc(size_t bytes) {
  void* memory = __real_malloc(bytes);
  if (!memory) { for (const char* c = "out of memory"; *c; ++c) harness_put(*c); harness_stop(); }
  return memory;
}
/* avr-libc has none. Its `free` needs the pointer that `malloc` gave, and nothing on an AVR needs alignment. */
__attribute__((weak)) void* aligned_alloc(size_t alignment, size_t bytes) { return __wrap_malloc(bytes); }
int main(void) { UCSR0B = 1 << TXEN0; printI64(run()); harness_stop(); }
"#;

fn compile(command: &mut Command, code: &str, program: &Path) -> Result<()> {
    let finished = run(command.args(["-xc", "-", "-lm", "-o"]).arg(program), code)?;
    let is_capacity = |line: &&str| CAPACITY_MESSAGES.iter().any(|message| line.contains(message));
    if let Some(line) = finished.stderr.lines().find(is_capacity).filter(|_| finished.code != Some(0)) {
        return Err(DoesNotFit(line.trim().into()).into());
    }
    ensure!(finished.code == Some(0), "{command:?} failed: {}", finished.stderr.trim());
    Ok(())
}

/// What the program `code` prints, compiled with GCC's default flags for 32-bit x86 and optimized.
pub fn execute_on_x86_32(code: &str) -> Result<String> {
    let directory = tempfile::tempdir()?;
    let program = directory.path().join("program");
    compile(Command::new(tools::find("gcc", "gcc-multilib")?).args(["-m32", "-O2"]), code, &program)?;
    output(&mut Command::new(program), "")
}

/// What `code` prints on an AVR, and then the result of its `run`.
pub fn execute_on_avr(code: &str) -> Result<String> {
    let directory = tempfile::tempdir()?;
    let program = directory.path().join("program.elf");
    let mut compiler = Command::new(tools::find("avr-gcc", "gcc-avr and avr-libc")?);
    // Unoptimized, since GCC 5's optimizer miscompiles some struct returns and misjudges the length of some branches.
    compiler.args([&format!("-mmcu={MCU}"), "-w", "-Wl,--wrap=malloc"]);
    // GCC 5 does not restore the stack pointer of a function that has an over-aligned variable.
    compiler.arg("-D_Alignas(bytes)=");
    let declaration = "#include <stddef.h>\nvoid* aligned_alloc(size_t, size_t);\n";
    compile(&mut compiler, &format!("{declaration}{code}{AVR_HARNESS}"), &program)?;
    let mut simulator = Command::new(tools::find("simavr", "simavr")?);
    let finished = run_with_timeout(simulator.args(["-m", MCU, "-f", "16000000"]).arg(program), "", TIMEOUT)?;
    // The simulator colours each line of the UART, and shows its newline as a dot.
    let lines = finished.stderr.lines().filter_map(|line| line.split_once("\x1b[32m")?.1.strip_suffix('.'));
    let printed: String = lines.map(|line| format!("{line}\n")).collect();
    ensure!(!printed.contains(OUT_OF_MEMORY), DoesNotFit(OUT_OF_MEMORY.into()));
    Ok(printed)
}
