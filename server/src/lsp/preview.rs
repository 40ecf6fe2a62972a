//! `mlir-lens/preview`, which docs/protocol.md describes.

use mlir_lens_ide::{FunctionPreview, Listing};
use mlir_lens_ide_diagnostics::Format;
use mlir_lens_ide_toolchain::{Engine, LowerError, lower_function_at};
use serde::{Deserialize, Deserializer, de};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Position, TextDocumentIdentifier};

use super::workspace::View;

pub const METHOD: &str = "mlir-lens/preview";

const FORMATS: [(&str, Format); 6] = [
    ("c", Format::C),
    ("emitc", Format::EmitC),
    ("llvm", Format::Llvm),
    ("llvm-dialect", Format::LlvmDialect),
    ("spirv", Format::Spirv),
    ("spirv-dialect", Format::SpirvDialect),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: TextDocumentIdentifier,
    position: Position,
    #[serde(default, deserialize_with = "named_format")]
    format: Option<Format>,
    #[serde(default)]
    standalone: bool,
}

fn named_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Format>, D::Error> {
    let Some(name) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    let format = FORMATS.iter().find(|(known, _)| *known == name).map(|&(_, format)| Some(format));
    format.ok_or_else(|| de::Error::custom(format!("the formats are {}", FORMATS.map(|(name, _)| name).join(", "))))
}

pub fn format_name(format: Format) -> &'static str {
    FORMATS.iter().find(|(_, known)| *known == format).map_or("", |(name, _)| name)
}

pub fn find(view: &View, params: &Params) -> Option<FunctionPreview> {
    let offset = view.lines.offset(params.position);
    let preview = mlir_lens_ide::preview(&view.snapshot, &view.settings, offset, params.format)?;
    if !params.standalone || preview.outcome.is_err() {
        return Some(preview);
    }
    // What the function calls may need the toolchain though the function does not.
    let engine = Some(preview.engine).filter(|&engine| engine == Engine::Toolchain);
    let outcome = match lower_function_at(engine, &view.snapshot, &view.settings, preview.format, offset)? {
        Ok(code) => Ok(Listing { text: String::from_utf8_lossy_owned(code), ..Listing::default() }),
        Err(LowerError::Blocked(blockers)) => Err(blockers),
        Err(LowerError::SeveralChunks | LowerError::NoSuchFunction { .. }) => return None,
    };
    Some(FunctionPreview { outcome, ..preview })
}

pub fn answer(view: &View, params: &Params) -> Option<Value> {
    let FunctionPreview { function, range, format, language, engine, command, outcome } = find(view, params)?;
    let mut answer = json!({
        "function": function,
        "range": view.lines.range(&range),
        "format": format_name(format),
        "language": language,
        "engine": match engine {
            Engine::Builtin => "builtin",
            Engine::Both => "toolchain+builtin",
            Engine::Toolchain => "toolchain",
        },
        "version": view.version,
    });
    if let Some(command) = command {
        answer["command"] = command.into();
    }
    match outcome {
        Ok(listing) => {
            let links = listing.source_map.iter().map(|(source, lines)| {
                json!({ "source": view.lines.range(source), "output": { "start": lines.start, "end": lines.end } })
            });
            (answer["sourceMap"], answer["text"]) = (links.collect(), listing.text.into());
            answer["lineOwners"] = listing.line_owners.into();
        }
        Err(blockers) => {
            let blockers = blockers.iter();
            answer["blockers"] =
                blockers.map(|it| json!({ "range": view.lines.range(&it.range), "message": it.message })).collect();
        }
    }
    Some(answer)
}
