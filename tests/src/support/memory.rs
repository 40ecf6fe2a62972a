//! How much memory a server takes.

use std::fs;

use anyhow::{Context, Result};
use mlir_lens_lsp_client::Client;

/// The `field` of the server's entry in Linux's `/proc`, such as `VmHWM` for the peak.
pub fn kibibytes(client: &Client, field: &str) -> Result<u64> {
    let id = client.process_id().context("the server is not a process")?;
    let status = fs::read_to_string(format!("/proc/{id}/status")).context("measuring memory needs Linux")?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':')?.strip_suffix("kB"));
    Ok(value.with_context(|| format!("the system does not report {field}"))?.trim().parse()?)
}
