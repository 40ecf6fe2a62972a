//! One op as one instruction.

use std::fmt::Write;

use mlir_lens_dialects::llvm::FIXED_ARGUMENTS;
use mlir_lens_dialects::{Llvm, cf};
use mlir_lens_ir::{Attr, Name, Op, Type, Value, comma_separated};
use mlir_lens_lower::{LegalizationError, LegalizationResult};

use super::function::parameter_attrs;
use super::{Exporter, names};
use crate::TARGET;

impl Exporter {
    /// Writes ` type value, type value`.
    fn typed<'a>(
        &mut self,
        op: Op<'_>,
        values: impl IntoIterator<Item = Value<'a>>,
        line: &mut String,
    ) -> LegalizationResult {
        for (position, value) in values.into_iter().enumerate() {
            let ty = self.ty(op, value.ty())?;
            line.extend([if position == 0 { " " } else { ", " }, &ty, " ", self.names.value(value)]);
        }
        Ok(())
    }

    /// Writes what follows the `=`. `labels` are those that a terminator jumps to.
    pub(super) fn instruction(&mut self, op: Op<'_>, labels: &[Name], line: &mut String) -> LegalizationResult {
        use Llvm::*;
        let kind = op.kind().ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?;
        *line += match kind {
            Return => "ret",
            CondBr => "br",
            CallIntrinsic => "call",
            Addrspacecast if op.operand(0).ty() == op.result().ty() => "bitcast",
            _ => op.name().trim_start_matches("llvm."),
        };
        let promises = op.attrs().text("promises").split_terminator('|');
        let has_floats = kind == Fcmp || op.result_types().any(|ty| ty.element().is_float());
        let flags = op.flags("overflowFlags").chain(op.flags("fastmathFlags").filter(|_| has_floats)).chain(promises);
        let words = ["predicate", "bin_op"].into_iter().flat_map(|name| op.flags(name));
        line.extend(flags.chain(words).flat_map(|word| [" ", word.trim_start_matches('_')]));
        match kind {
            Add | Sub | Mul | Shl | Sdiv | Udiv | Srem | Urem | And | Or | Xor | Ashr | Lshr | Fadd | Fsub | Fmul
            | Fdiv | Frem | Icmp | Fcmp => {
                self.typed(op, [op.operand(0)], line)?;
                line.extend([", ", self.names.value(op.operand(1))]);
            }
            Trunc | Zext | Sext | Fptrunc | Fpext | Fptosi | Fptoui | Sitofp | Uitofp | Bitcast | Ptrtoint
            | Inttoptr | Addrspacecast => {
                self.typed(op, op.operands(), line)?;
                line.extend([" to ", &self.ty(op, op.result().ty())?]);
            }
            Return if op.operands().len() == 0 => *line += " void",
            Fneg | Select | Store | ExtractElement | InsertElement | Return | Unreachable => {
                self.typed(op, op.operands(), line)?
            }
            ExtractValue | InsertValue => {
                self.typed(op, op.operands(), line)?;
                _ = write!(line, ", {}", comma_separated(op.ints("position")));
            }
            ShuffleVector => {
                self.typed(op, op.operands(), line)?;
                let lane = |&lane: &i64| if lane < 0 { "i32 poison".into() } else { format!("i32 {lane}") };
                _ = write!(line, ", {} ", self.ty(op, &op.result().ty().with_element(Type::I32))?);
                _ = match op.ints("mask").iter().all(|&lane| lane == 0) {
                    true => write!(line, "zeroinitializer"),
                    false => write!(line, "<{}>", comma_separated(op.ints("mask").iter().map(lane))),
                };
            }
            Load | Alloca | Gep => {
                let subject = if kind == Load { op.result().ty() } else { op.attrs().ty("elem_type") };
                line.extend([" ", &self.ty(op, subject)?, ","]);
                self.typed(op, [op.operand(0)], line)?;
                if kind == Gep {
                    self.indices(op, line)?;
                }
            }
            AtomicRmw | Cmpxchg => {
                self.typed(op, op.operands(), line)?;
                let orderings =
                    ["ordering", "success_ordering", "failure_ordering"].into_iter().flat_map(|name| op.flags(name));
                line.extend(orderings.flat_map(|word| [" ", word]));
            }
            Call | CallIntrinsic => self.call(op, line)?,
            Br => line.extend([" label ", &labels[0]]),
            CondBr | Switch => {
                self.typed(op, [op.operand(0)], line)?;
                line.extend(
                    labels.iter().take(if kind == Switch { 1 } else { 2 }).flat_map(|label| [", label ", label]),
                );
                if kind == Switch {
                    self.cases(op, &labels[1..], line)?;
                }
            }
            Func | Global | AddressOf | Constant | Zero | Poison | Undef => {
                return Err(LegalizationError::unsupported_op(op, TARGET));
            }
        }
        line.extend(op.int("alignment").filter(|&bytes| bytes > 0).map(|bytes| format!(", align {bytes}")));
        if kind == Alloca {
            line.extend(self.ty(op, op.result().ty())?.strip_prefix("ptr ").map(|space| format!(", {space}")));
        }
        line.extend(op.has("nontemporal").then_some(", !nontemporal !{i32 1}"));
        Ok(())
    }

    fn indices(&mut self, op: Op<'_>, line: &mut String) -> LegalizationResult {
        for index in op.mixed("dynamicIndices", "indices") {
            line.push(',');
            match index {
                Ok(number) => _ = write!(line, " i32 {number}"),
                Err(value) => self.typed(op, [value], line)?,
            }
        }
        Ok(())
    }

    fn cases(&mut self, op: Op<'_>, labels: &[Name], line: &mut String) -> LegalizationResult {
        let (ty, cases) =
            (op.operand(0).ty(), cf::case_values(op).ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?);
        *line += " [";
        for (case, label) in cases.into_iter().zip(labels) {
            let case = self.constant(op, &Attr::int(case, ty.clone()), ty)?;
            _ = write!(line, "\n  {} {case}, label {label}", self.ty(op, ty)?);
        }
        *line += "\n]";
        Ok(())
    }

    fn call(&mut self, op: Op<'_>, line: &mut String) -> LegalizationResult {
        let (mut arguments, result) = (op.operands(), self.return_type(op, op.result_types())?);
        let callee = match op.get("callee").or(op.get("intrin")).and_then(Attr::as_text) {
            Some(name) => names::global(name),
            None => arguments
                .next()
                .map(|pointer| self.names.value(pointer).into())
                .ok_or_else(|| LegalizationError::unsupported_op(op, TARGET))?,
        };
        _ = write!(line, " {result} ");
        if let Some(count) = op.int(FIXED_ARGUMENTS) {
            line.push('(');
            for argument in arguments.clone().take(count as usize) {
                _ = write!(line, "{}, ", self.ty(op, argument.ty())?);
            }
            line.push_str("...) ");
        }
        _ = write!(line, "{callee}(");
        let mut types = vec![];
        let masked_pointer = find_masked_pointer(op);
        for (position, argument) in arguments.enumerate() {
            let alignment = masked_pointer.filter(|(index, _)| *index == position).map(|(_, alignment)| alignment);
            let attrs = if alignment.is_some() { String::new() } else { parameter_attrs(op, "arg_attrs", position)? };
            let ty = self.ty(op, argument.ty())?;
            line.extend([if position == 0 { "" } else { ", " }, &ty, &attrs, " ", self.names.value(argument)]);
            types.push(ty);
            if let Some(alignment) = alignment {
                _ = write!(line, ", i32 {alignment}");
                types.push("i32".into());
            }
        }
        line.push(')');
        if op.is(Llvm::CallIntrinsic) {
            self.intrinsics.insert(format!("declare {result} {callee}({})\n", comma_separated(&types)));
        }
        Ok(())
    }
}

/// The index and the alignment of the pointer of a masked access. LLVM before 22 needs the alignment as an operand,
/// and later releases upgrade that form.
fn find_masked_pointer(call: Op<'_>) -> Option<(usize, i64)> {
    let index = match call.text("intrin").strip_prefix("llvm.masked.")?.split('.').next()? {
        "load" | "gather" => 0,
        "store" | "scatter" => 1,
        _ => return None,
    };
    let Attr::Dict(attrs) = call.array("arg_attrs").get(index)? else { return None };
    attrs.int("llvm.align").filter(|_| call.operands().len() == 3).map(|alignment| (index, alignment))
}
