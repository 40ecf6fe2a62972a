//! The settings of a lowering to C.

use mlir_lens_export_c::{ExportOptions, Style};

use crate::TypeTable;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub style: Style,
    /// Also folds named values that are used once into their user.
    pub fold_expressions: bool,
    pub cpp: bool,
    pub types: TypeTable,
    /// The width of `index`, in place of the module's.
    pub index_bitwidth: Option<u32>,
}

impl Options {
    pub(crate) fn to_export_options(&self) -> ExportOptions {
        ExportOptions { style: self.style, fold_expressions: self.fold_expressions, cpp: self.cpp }
    }
}
