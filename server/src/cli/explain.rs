//! `mlir-lens explain`.

use clap::builder::PossibleValuesParser;

use super::{Status, output};
use crate::explanations;

#[derive(clap::Args)]
pub struct Arguments {
    /// The word in brackets in a diagnostic. Without one, all codes are listed
    #[arg(value_parser = PossibleValuesParser::new(explanations::all().map(|it| it.code)), hide_possible_values = true)]
    code: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Status, String> {
    let text = match arguments.code.as_deref().and_then(explanations::find) {
        Some(explanation) => explanation.page(),
        None => explanations::all().map(|it| format!("{:<19}{}\n", it.code, it.summary())).collect(),
    };
    output::print(text).map(|()| Status::Success)
}
