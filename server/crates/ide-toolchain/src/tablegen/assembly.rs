//! An op's `assemblyFormat` as the template of a snippet, with the parts that are not optional.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::records::{Part, follow, is_a, text};

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"`[^`]*`|\$?[A-Za-z_][-0-9A-Za-z_]*|<[^>]*>|[()?]").expect("it is a constant"));

pub(super) fn template(all: &Value, format: &str, parts: &[Part<'_>]) -> String {
    let mut tokens = TOKEN.find_iter(format).map(|token| token.as_str()).peekable();
    let (mut template, mut is_glued, mut follows_value) = (String::new(), false, false);
    while let Some(token) = tokens.next() {
        let helper = tokens.next_if(|next| next.starts_with('<')).unwrap_or_default().trim_matches(['<', '>']);
        let is_call = token.starts_with(char::is_alphabetic) && !token.contains("-dict");
        let has_arguments = token == "(" || (is_call && tokens.next_if_eq(&"(").is_some());
        let mut depth = i32::from(has_arguments);
        let is_inside = |token: &&str| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            depth > 0
        };
        let inside = if has_arguments { Vec::from_iter(tokens.by_ref().take_while(is_inside)) } else { vec![] };
        let variable = |token: &str| {
            let part = parts.iter().find(|part| Some(part.name) == token.strip_prefix('$'));
            part.map_or_else(|| "‹type›".into(), |part| placeholder(all, part))
        };
        let piece = match token {
            "``" => {
                is_glued = true;
                continue;
            }
            "` `" | r"`\n`" => continue,
            "type" => "‹type›".into(),
            "qualified" => variable(inside.first().unwrap_or(&"")),
            "functional-type" => "(‹types›) -> ‹type›".into(),
            "operands" => "‹%operands›".into(),
            "regions" => "BODY".into(),
            "successors" => "^‹target›".into(),
            "custom" => format!("‹{}›", helper.replace("BODY", "Body")),
            _ if token.starts_with('`') => token.trim_matches('`').into(),
            _ if token.starts_with('$') => variable(token),
            // Optional groups and dictionaries.
            _ => continue,
        };
        let opens = matches!(&*piece, "(" | "[" | "<");
        let is_tight = matches!(&*piece, ")" | "]" | ">" | ",") || (opens && (follows_value || template.is_empty()));
        if !is_glued && !is_tight {
            template.push(' ');
        }
        (is_glued, follows_value) = (opens, piece.ends_with(|last: char| last == '›' || last.is_alphanumeric()));
        template += &piece;
    }
    template
}

fn placeholder(all: &Value, part: &Part<'_>) -> String {
    let (name, constraint) = (part.name, part.constraint);
    let storage = text(constraint, "storageType");
    let enumeration = if constraint["enum"].is_null() { constraint } else { follow(all, &constraint["enum"]) };
    let cases = enumeration["enumerants"].as_array().into_iter().flatten().map(|case| text(follow(all, case), "str"));
    let is_word = |case: &&str| !case.is_empty() && case.chars().all(|it| it.is_alphanumeric() || it == '_');
    let cases = Vec::from_iter(cases.filter(is_word));
    match () {
        _ if is_a(constraint, "Region") => "BODY".into(),
        _ if is_a(constraint, "Successor") => format!("^‹{name}›"),
        _ if is_a(constraint, "Variadic") || is_a(constraint, "Optional") => format!("‹%{name}›"),
        _ if part.is_operand() => format!("%‹{name}›"),
        _ if !cases.is_empty() && text(constraint, "assemblyFormat").contains("`<`") => {
            format!("<‹|{}|›>", cases.join(","))
        }
        _ if !cases.is_empty() => format!("‹|{}|›", cases.join(",")),
        _ if storage.contains("SymbolRef") || text(constraint, "!name") == "SymbolNameAttr" => format!("@‹{name}›"),
        _ if storage.contains("StringAttr") => format!("\"‹{name}›\""),
        _ if storage.contains("ArrayAttr") => format!("[‹{name}›]"),
        _ => format!("‹{name}›"),
    }
}
