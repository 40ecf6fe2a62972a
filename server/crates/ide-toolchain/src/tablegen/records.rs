//! The ops in what `llvm-tblgen --dump-json` prints.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mlir_lens_ide_db::{code_span, escaped};
use serde_json::Value;

use super::{assembly, description};

pub struct OpRecord {
    /// With its dialect.
    pub name: String,
    pub summary: String,
    description: String,
    /// Its operands, attributes and results under a heading each, as Markdown.
    parts: String,
    /// What follows its name, as a template for a snippet.
    pub template: Option<String>,
    /// A file and a line in it, from 0.
    pub location: Option<(PathBuf, u32)>,
}

/// An operand, attribute, result, region or successor.
pub(super) struct Part<'a> {
    pub name: &'a str,
    pub constraint: &'a Value,
}

pub(super) fn text<'a>(record: &'a Value, field: &str) -> &'a str {
    record[field].as_str().unwrap_or_default()
}

pub(super) fn is_a(record: &Value, class: &str) -> bool {
    record["!superclasses"].as_array().is_some_and(|classes| classes.iter().any(|it| it == class))
}

/// The record that `reference` names, or null.
pub(super) fn follow<'a>(all: &'a Value, reference: &Value) -> &'a Value {
    &all[text(reference, "def")]
}

/// The ops of `dialect`. `files` are those that were read, since records name theirs without a directory.
pub(super) fn ops(all: &Value, dialect: &str, files: &BTreeSet<&Path>) -> Vec<OpRecord> {
    let records = all["!instanceof"]["Op"].as_array().into_iter().flatten().filter_map(|name| all.get(name.as_str()?));
    let own = records.filter(|op| text(follow(all, &op["opDialect"]), "name") == dialect);
    own.map(|op| OpRecord::new(all, op, dialect, files)).collect()
}

fn parts<'a>(all: &'a Value, list: &'a Value) -> impl Iterator<Item = Part<'a>> {
    list["args"].as_array().into_iter().flatten().map(move |pair| {
        let record = follow(all, &pair[0]);
        let constraint = if is_a(record, "OpVariable") { follow(all, &record["constraint"]) } else { record };
        Part { name: pair[1].as_str().unwrap_or_default(), constraint }
    })
}

fn find_location(op: &Value, files: &BTreeSet<&Path>) -> Option<(PathBuf, u32)> {
    let (name, line) = op["!locs"][0].as_str()?.rsplit_once(':')?;
    let line = line.parse::<u32>().ok()?.checked_sub(1)?;
    let named = Vec::from_iter(files.iter().filter(|path| path.ends_with(name)));
    let defines = |path: &Path| {
        let source = std::fs::read_to_string(path).unwrap_or_default();
        source.lines().nth(line as usize).is_some_and(|it| it.contains(text(op, "!name")))
    };
    let path = named.iter().find(|path| named.len() == 1 || defines(path)).or(named.first())?;
    Some((std::path::absolute(path).ok()?, line))
}

impl Part<'_> {
    pub fn is_operand(&self) -> bool {
        is_a(self.constraint, "TypeConstraint")
    }
}

fn listing<'a>(heading: &str, parts: impl Iterator<Item = Part<'a>>) -> String {
    let item = |part: Part<'_>| {
        let name = if part.name.is_empty() { String::new() } else { format!("{}: ", code_span(part.name)) };
        format!("\n- {name}{}", escaped(text(part.constraint, "summary").trim()))
    };
    let items: String = parts.map(item).collect();
    if items.is_empty() { items } else { format!("\n\n{heading}\n{items}") }
}

impl OpRecord {
    fn new(all: &Value, op: &Value, dialect: &str, files: &BTreeSet<&Path>) -> OpRecord {
        let of = |list: &str| parts(all, &op[list]);
        let named = Vec::from_iter(["arguments", "regions", "successors"].into_iter().flat_map(of));
        let listings = [
            listing("Operands", of("arguments").filter(Part::is_operand)),
            listing("Attributes", of("arguments").filter(|part| !part.is_operand())),
            listing("Results", of("results")),
        ];
        OpRecord {
            name: format!("{dialect}.{}", text(op, "opName")),
            summary: Vec::from_iter(text(op, "summary").split_whitespace()).join(" "),
            description: text(op, "description").into(),
            parts: listings.concat(),
            template: op["assemblyFormat"].as_str().map(|format| assembly::template(all, format, &named)),
            location: find_location(op, files),
        }
    }

    pub fn markdown(&self) -> String {
        let title = [code_span(&self.name), description::safe(&self.summary)].join(": ");
        let (title, description) = (title.trim_end_matches([':', ' ']), description::safe(&self.description));
        format!("{title}{}\n\n{description}", self.parts).trim_end().into()
    }
}
