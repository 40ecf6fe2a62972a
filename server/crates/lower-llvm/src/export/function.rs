//! Functions: their headers and their blocks. Block arguments become `phi`s.

use std::fmt::Write;

use mlir_lens_analysis::dominance_order;
use mlir_lens_dialects::llvm::FIXED_ARGUMENTS;
use mlir_lens_dialects::{Llvm, cf, function_like};
use mlir_lens_ir::{Attr, Block, BlockId, Name, Op, Type};
use mlir_lens_lower::{LegalizationError, LegalizationResult};
use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::zero_text;
use super::function_attrs::function_attrs;
use super::{Exporter, check_attrs, linkage, names, type_text};
use crate::TARGET;

const PLAIN_PARAMETER_ATTRS: [&str; 13] = [
    "noalias",
    "noundef",
    "nonnull",
    "signext",
    "zeroext",
    "inreg",
    "readonly",
    "readnone",
    "writeonly",
    "nofree",
    "nest",
    "returned",
    "immarg",
];

const TYPED_PARAMETER_ATTRS: [&str; 6] = ["byval", "byref", "sret", "inalloca", "preallocated", "elementtype"];
/// The rest of those that mean something. `mlir-translate` leaves out any other name.
const OTHER_PARAMETER_ATTRS: [&str; 8] =
    ["allocalign", "allocptr", "alignstack", "range", "nofpclass", "writable", "dead_on_unwind", "dead_on_return"];

/// The branches of one function.
#[derive(Default)]
struct Edges<'a> {
    /// For each block, the label that each branch to it comes from, and what it passes.
    incoming: FxHashMap<BlockId, Vec<(Name, cf::Passed<'a>)>>,
    /// For each block, the labels that its terminator jumps to.
    outgoing: FxHashMap<BlockId, Vec<Name>>,
}

/// The attributes of a parameter or a result, each with a space before it.
pub(super) fn parameter_attrs(op: Op<'_>, list: &str, position: usize) -> LegalizationResult<String> {
    let Some(Attr::Dict(entries)) = op.array(list).get(position) else { return Ok(String::new()) };
    let text = |(name, value): (&str, &Attr)| match (name, value) {
        (_, Attr::Unit) if PLAIN_PARAMETER_ATTRS.contains(&name) => Ok(format!(" {name}")),
        ("nocapture", Attr::Unit) => Ok(" captures(none)".into()),
        ("align", Attr::Int(bytes, _)) => Ok(format!(" align {bytes}")),
        ("dereferenceable" | "dereferenceable_or_null", Attr::Int(bytes, _)) => Ok(format!(" {name}({bytes})")),
        (_, Attr::Type(ty)) if let Some(ty) = type_text(ty).filter(|_| TYPED_PARAMETER_ATTRS.contains(&name)) => {
            Ok(format!(" {name}({ty})"))
        }
        _ if TYPED_PARAMETER_ATTRS.contains(&name) || OTHER_PARAMETER_ATTRS.contains(&name) => {
            Err(LegalizationError::new(op, TARGET, format_args!("the built-in engine cannot translate 'llvm.{name}'")))
        }
        _ => Ok(String::new()),
    };
    entries.iter().filter_map(|(name, value)| Some((name.strip_prefix("llvm.")?, value))).map(text).collect()
}

/// Whether `op` is no instruction, and is written wherever it is used.
fn is_constant(op: Op<'_>) -> bool {
    matches!(op.kind(), Some(Llvm::Constant | Llvm::Zero | Llvm::Poison | Llvm::Undef | Llvm::AddressOf))
}

impl Exporter {
    pub(super) fn return_type<'a>(
        &mut self,
        op: Op<'_>,
        mut results: impl Iterator<Item = &'a Type>,
    ) -> LegalizationResult<std::rc::Rc<str>> {
        results.next().map_or_else(|| Ok("void".into()), |ty| self.ty(op, ty))
    }

    pub(super) fn function(&mut self, op: Op<'_>) -> LegalizationResult {
        let ty =
            function_like::function_type(op.attrs()).ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        let blocks = dominance_order(op.region(0));
        self.names.start_function(op.body.value_count());
        self.name_all(&blocks);
        let (mut parameters, mut arguments) = (vec![], op.region(0).arguments());
        for (position, ty) in ty.inputs.iter().enumerate() {
            let mut text = format!("{}{}", self.ty(op, ty)?, parameter_attrs(op, "arg_attrs", position)?);
            text.extend(arguments.next().into_iter().flat_map(|argument| [" ", self.names.value(argument)]));
            parameters.push(text);
        }
        parameters.extend(op.has(FIXED_ARGUMENTS).then(|| "...".into()));
        let result = format!("{} {}", parameter_attrs(op, "res_attrs", 0)?, self.return_type(op, ty.results.iter())?);
        let (name, hint) = (names::global(op.text("sym_name")), function_attrs(op)?);
        let header = format!("{}{} {name}({}){hint}", linkage(op), result.trim_start(), parameters.join(", "));
        if blocks.is_empty() {
            self.out.end_line(&format!("declare {header}"));
            return Ok(());
        }
        self.out.end_line(&format!("define {header} {{"));
        let edges = self.edges(&blocks);
        for (position, &block) in blocks.iter().enumerate() {
            self.label(&self.names.block(block), position == 0);
            self.out.map(block.span(), self.out.line - 1..self.out.line);
            self.block(block, &edges).unwrap_or_else(|error| self.errors.push(error));
        }
        self.out.close("");
        self.out.end_line("}");
        Ok(())
    }

    fn name_all(&mut self, blocks: &[Block<'_>]) {
        for block in blocks {
            block.arguments().for_each(|argument| self.names.name(argument));
            for op in block.ops() {
                if !is_constant(op) {
                    op.results().for_each(|result| self.names.name(result));
                    continue;
                }
                let text = match op.kind() {
                    Some(Llvm::Constant) => self.constant(op, op.get("value").unwrap_or(&Attr::Unit), op.result().ty()),
                    Some(Llvm::AddressOf) => Ok(names::global(op.text("global_name"))),
                    Some(Llvm::Zero) => Ok(zero_text(op.result().ty()).into()),
                    _ => Ok(op.name().trim_start_matches("llvm.mlir.").into()),
                };
                let text = text.map_err(|error| self.errors.push(error)).unwrap_or_default();
                self.names.spell(op.result(), &text);
            }
        }
        for (position, &block) in blocks.iter().enumerate() {
            self.names.name_block(block, if position == 0 { "entry" } else { "block" });
        }
    }

    /// A `phi` tells branches apart by their block, so a second branch to one block goes through a block of its own.
    fn edges<'a>(&mut self, blocks: &[Block<'a>]) -> Edges<'a> {
        let mut edges = Edges::default();
        for (block, terminator) in blocks.iter().filter_map(|block| Some((*block, block.last_op()?))) {
            let mut seen = FxHashSet::default();
            for (target, passed) in cf::edges(terminator) {
                let detour = (!seen.insert(target.id) && !passed.is_empty()).then(|| self.names.fresh("edge"));
                edges
                    .outgoing
                    .entry(block.id)
                    .or_default()
                    .push(detour.clone().unwrap_or_else(|| self.names.block(target)));
                edges
                    .incoming
                    .entry(target.id)
                    .or_default()
                    .push((detour.unwrap_or_else(|| self.names.block(block)), passed));
            }
        }
        edges
    }

    fn label(&mut self, name: &str, is_first: bool) {
        if !is_first {
            self.out.close("");
            self.out.end_line("");
        }
        self.out.open(&format!("{}:", &name[1..]));
    }

    fn block(&mut self, block: Block<'_>, edges: &Edges<'_>) -> LegalizationResult {
        let Some(terminator) = block.last_op() else { return Ok(()) };
        let mut line = String::new();
        for (position, argument) in block.arguments().enumerate() {
            let Some(incoming) = edges.incoming.get(&block.id) else { break };
            line = format!("{} = phi {}", self.names.value(argument).to_owned(), self.ty(terminator, argument.ty())?);
            for (at, (label, passed)) in incoming.iter().enumerate() {
                _ = write!(
                    line,
                    "{} [ {}, {label} ]",
                    if at == 0 { "" } else { "," },
                    self.names.value(passed[position])
                );
            }
            self.out.end_line(&line);
            self.out.map(block.span(), self.out.line - 1..self.out.line);
        }
        let labels = edges.outgoing.get(&block.id).map_or(&[][..], Vec::as_slice);
        for op in block.ops().filter(|op| !is_constant(*op)) {
            line.clear();
            line.extend(op.results().take(1).flat_map(|result| [self.names.value(result), " = "]));
            let first_line = self.out.line;
            check_attrs(op)
                .and_then(|()| self.instruction(op, labels, &mut line))
                .unwrap_or_else(|error| self.errors.push(error));
            self.out.end_line(&line);
            self.out.map_op(op, first_line..self.out.line);
        }
        for (label, target) in labels.iter().zip(terminator.successors()) {
            let target = self.names.block(target);
            if *label != target {
                self.label(label, false);
                self.out.end_line(&format!("br label {target}"));
            }
        }
        Ok(())
    }
}
