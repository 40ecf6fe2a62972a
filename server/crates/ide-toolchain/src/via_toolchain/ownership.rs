//! Makes MLIR's bufferization follow our convention, by annotating the IR that the tool printed, one op per line.
//!
//! A tensor argument is never written, and each tensor result is a buffer of its own. The deallocation pass must leave
//! the source's own memrefs alone, but it frees every allocation and call result, and copies what a function returns
//! without owning it. So allocations are marked as manually managed, and memref results are wrapped in an opaque type.

use std::sync::LazyLock;

use mlir_lens_syntax::{TokenKind, tokens};
use regex::Regex;
use rustc_hash::FxHashSet;

use super::op_syntax::{apply_edits, find_top_level_token, find_type_range, list_results, split_list};
use crate::excerpt::locations;

const READ_ONLY: &str = "bufferization.writable = false";
const MANUAL: &str = "bufferization.manual_deallocation";
const WRAPPER_TYPE: &str = "!mlir_lens.unmanaged";
const CAST: &str = "builtin.unrealized_conversion_cast";

/// A printed op, or the first line of one that has regions.
struct OpLine<'a> {
    /// Such as `%0:2 = `, or only the indentation.
    results: &'a str,
    name: &'a str,
    /// Between the name and the location.
    syntax: &'a str,
    location: &'a str,
}

impl<'a> OpLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        static START: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^( *(?:%[^=]* = )?)([\w.]+)").expect("it is valid"));
        let (start, [results, name]) = START.captures(line)?.extract();
        let end = locations(line).pop().filter(|range| range.end == line.len()).map_or(line.len(), |range| range.start);
        Some(Self { results, name, syntax: line.get(start.len()..end)?, location: &line[end..] })
    }

    fn print_with(&self, syntax: &str) -> String {
        [self.results, self.name, syntax, self.location].concat()
    }
}

pub(super) fn add_annotations(printed: &str) -> String {
    let mut annotated = String::new();
    // The values of the current function that may be the buffer of a tensor.
    let mut tensor_buffers = FxHashSet::default();
    for (line_index, line) in printed.lines().enumerate() {
        let rewritten = OpLine::parse(line).and_then(|op| {
            let is_to_buffer = matches!(op.name, "bufferization.to_buffer" | "bufferization.to_memref");
            if is_to_buffer || list_values(op.syntax).any(|value| tensor_buffers.contains(value)) {
                tensor_buffers.extend(list_values(op.results));
            }
            Some(match op.name.trim_prefix("func.") {
                "func" => {
                    tensor_buffers.clear();
                    op.print_with(&wrap_result_types(&mark_arguments_read_only(op.syntax)))
                }
                "constant" => op.print_with(&wrap_result_types(op.syntax)),
                "call" | "call_indirect" => rewrite_call(&op, line_index)?,
                "return" => rewrite_return(&op, line_index, &tensor_buffers)?,
                "memref.alloc" | "memref.dealloc" | "bufferization.clone" => {
                    op.print_with(&add_attribute(op.syntax, MANUAL))
                }
                // The deallocation pass frees every tensor.
                "bufferization.dealloc_tensor" => String::new(),
                _ => return None,
            })
        });
        annotated.extend([rewritten.as_deref().unwrap_or(line), "\n"]);
    }
    annotated
}

/// Also says whether any type was unwrapped, which leaves casts from a type to itself.
pub(super) fn remove_annotations(printed: &str) -> (String, bool) {
    static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
        let attribute = format!("(?:{READ_ONLY}|{MANUAL})");
        Regex::new(&format!(r" \{{{attribute}\}}|{attribute}, |, {attribute}")).expect("it is valid")
    });
    let printed = ATTRIBUTE.replace_all(printed, "");
    let wrappers = tokens(&printed, 0).filter(|token| printed[token.range()] == *WRAPPER_TYPE);
    let edits = Vec::from_iter(wrappers.filter_map(|token| {
        let range = find_type_range(&printed, token.start as usize)?;
        Some((range.clone(), printed[token.end as usize + 1..range.end - 1].to_owned()))
    }));
    let has_casts = !edits.is_empty();
    (apply_edits(&printed, edits), has_casts)
}

fn mark_arguments_read_only(header: &str) -> String {
    let arguments = find_top_level_token(header, &["("]).map(|open| split_list(header, open.end));
    let edits = arguments.into_iter().flatten().filter_map(|range| {
        // A declaration has no argument names, and the analysis assumes the worst of it.
        let (name, rest) = header[range.clone()].split_once(": ").filter(|_| header[range.clone()].starts_with('%'))?;
        let rest = rest.replace("bufferization.writable = true", READ_ONLY);
        rest.starts_with("tensor<").then(|| (range, format!("{name}: {}", add_attribute(&rest, READ_ONLY))))
    });
    apply_edits(header, edits)
}

/// Wraps each memref that is a result of a function type in `text`.
fn wrap_result_types(text: &str) -> String {
    let arrows = tokens(text, 0).filter(|token| text[token.range()] == *"->");
    let results = arrows.flat_map(|arrow| list_results(text, arrow.end as usize));
    let memrefs = results.filter(|range| is_memref(&text[range.clone()]));
    let mut ranges = Vec::from_iter(memrefs.filter_map(|range| find_type_range(text, range.start)));
    ranges.sort_by_key(|range| range.start);
    apply_edits(text, ranges.into_iter().map(|range| (range.clone(), wrap_type(&text[range]))))
}

/// The switch gives the unwrapped results their original names, and canonicalization inlines it. The deallocation pass
/// of MLIR 19 rejects `scf.execute_region`.
fn rewrite_call(op: &OpLine<'_>, line_index: usize) -> Option<String> {
    let OpLine { results, name, syntax, location } = op;
    let type_ranges = list_results(syntax, find_top_level_token(syntax, &["->"])?.end);
    let types = Vec::from_iter(type_ranges.into_iter().map(|range| &syntax[range]));
    if !types.iter().any(|ty| is_memref(ty)) {
        return Some(op.print_with(&wrap_result_types(syntax)));
    }
    let (name, count) = (name.trim_prefix("func."), types.len());
    let mut body = format!("%wrapped:{count} = func.{name}{} {location}\n", wrap_result_types(syntax));
    let mut values = vec![];
    for (index, ty) in types.iter().enumerate() {
        if is_memref(ty) {
            body += &format!("%unwrapped{index} = {CAST} %wrapped#{index} : {} to {ty} {location}\n", wrap_type(ty));
        }
        values.push(if is_memref(ty) { format!("%unwrapped{index}") } else { format!("%wrapped#{index}") });
    }
    let (values, types) = (values.join(", "), types.join(", "));
    Some(format!(
        "%selector{line_index} = arith.constant 0 : index {location}\n\
         {results}scf.index_switch %selector{line_index} -> {types}\n\
         default {{\n{body}scf.yield {values} : {types} {location}\n}} {location}"
    ))
}

fn rewrite_return(op: &OpLine<'_>, line_index: usize, tensor_buffers: &FxHashSet<&str>) -> Option<String> {
    let OpLine { syntax, location, .. } = op;
    let colon = find_top_level_token(syntax, &[":"])?;
    let operands = syntax[find_top_level_token(syntax, &["}"]).map_or(0, |close| close.end)..colon.start].split(',');
    let (mut prologue, mut values, mut types, mut tensor_count) = (String::new(), vec![], vec![], 0);
    for (index, (operand, range)) in operands.zip(split_list(syntax, colon.end)).enumerate() {
        let (mut value, mut ty) = (operand.trim().to_owned(), wrap_result_types(&syntax[range]));
        let mut define = |prefix: &str, definition: String| {
            prologue += &format!("%{prefix}{line_index}_{index} = {definition} {location}\n");
            format!("%{prefix}{line_index}_{index}")
        };
        if is_memref(&ty) {
            // The tensor's own buffer is freed before the function returns.
            if list_values(operand).any(|name| tensor_buffers.contains(name)) {
                value = define("copy", format!("bufferization.clone {value} {{{MANUAL}}} : {ty} to {ty}"));
            }
            value = define("wrapped", format!("{CAST} {value} : {ty} to {}", wrap_type(&ty)));
            ty = wrap_type(&ty);
        } else if ty.starts_with("tensor<") {
            // Whether two results share a buffer is not known before bufferization.
            if tensor_count > 0 && !ty.starts_with("tensor<*") {
                value = define("copy", format!("bufferization.alloc_tensor() copy({value}) : {ty}"));
            }
            tensor_count += 1;
        }
        values.push(value);
        types.push(ty);
    }
    Some(format!("{prologue}func.return {} : {} {location}", values.join(", "), types.join(", ")))
}

/// Adds `attribute` to the dictionary in `text`, which comes before the type annotation or the location.
fn add_attribute(text: &str, attribute: &str) -> String {
    let edit = match find_top_level_token(text, &["{", ":", "loc"]) {
        _ if text.contains(attribute) => None,
        Some(open) if text[open.clone()] == *"{" => Some((open, format!("{{{attribute}, "))),
        Some(next) => Some((next.start..next.start, format!("{{{attribute}}} "))),
        None => Some((text.len()..text.len(), format!(" {{{attribute}}}"))),
    };
    apply_edits(text, edit)
}

fn is_memref(ty: &str) -> bool {
    ty.starts_with("memref<")
}

fn wrap_type(ty: &str) -> String {
    format!("{WRAPPER_TYPE}<{ty}>")
}

fn list_values(text: &str) -> impl Iterator<Item = &str> {
    tokens(text, 0).filter(|token| token.kind == TokenKind::Value).map(|token| &text[token.range()])
}
