//! `mlir-lens/bytecode`: a file of MLIR bytecode as text.

use mlir_lens_toolchain::{decode_bytecode, is_bytecode};
use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::Uri;

use super::uri::Key;
use super::workspace::Workspace;
use crate::limits::read_file;

pub const METHOD: &str = "mlir-lens/bytecode";
/// The protocol's `RequestFailed`.
const FAILED: ErrorCode = ErrorCode::ServerError(-32803);

/// What is said of bytecode that an editor opened as if it were text.
pub const NOT_TEXT: &str = "this is MLIR bytecode, not text: `mlir-lens check` and `mlir-lens lower` read it";

#[derive(Deserialize)]
pub struct Params {
    uri: Uri,
}

#[derive(Serialize)]
pub struct Answer {
    text: String,
}

pub fn read(workspace: &Workspace, params: &Params) -> Result<Answer> {
    let key = Key::new(&params.uri);
    let Some(path) = key.get_path() else { return Err(Error::invalid_params("bytecode is read from a file: URI")) };
    let failed = |cause| Error { code: FAILED, message: format!("{}: {cause}", path.display()).into(), data: None };
    let bytes = read_file(path).map_err(|error| failed(error.to_string()))?;
    if !is_bytecode(&bytes) {
        return Err(failed("this is not MLIR bytecode".into()));
    }
    let tools = workspace.settings_with_tools(&key).tools;
    Ok(Answer { text: decode_bytecode(tools.toolchain.as_ref(), &bytes).map_err(failed)? })
}
