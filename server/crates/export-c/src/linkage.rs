//! Symbols that another file defines.

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::Symbol;

/// The help for an external symbol whose name C cannot have.
pub const RENAME_EXTERNAL: &str = "rename it here and where it is defined, or lower to LLVM IR";

/// Whether the symbol is defined in another file, and so must keep its name to link.
pub fn is_external(symbol: &Symbol) -> bool {
    let is_tentative = symbol.is(EmitC::Global) && !symbol.attrs.has("extern_specifier");
    !(symbol.has_body || symbol.attrs.has("initial_value") || is_tentative)
}
