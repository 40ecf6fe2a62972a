//! `vector.print` of a scalar, a string or punctuation, with the output of MLIR's runner library.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::FIXED_ARGUMENTS;
use mlir_lens_dialects::llvm::types::pointer;
use mlir_lens_dialects_tensor::vector::get_punctuation;
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Lookup, Op, Signedness, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};

use super::Converter;
use super::arith::check_floats;
use crate::{RuntimeFunction, TARGET};

const PRINTF: &str = "printf";

impl Converter<'_> {
    pub(super) fn convert_print(&mut self, op: Op<'_>) -> LegalizationResult {
        if let Lookup::Found(found) = self.state.module_context.lookup(PRINTF) {
            let cause = format!("it calls {PRINTF}, but the module has {} as a {}", symbol(PRINTF), found.op_name);
            return Err(LegalizationError::new(op, TARGET, cause).with_help(format!("rename {}", symbol(PRINTF))));
        }
        let (conversion, argument) = match op.operands().next() {
            Some(source) => self.promote_argument(op, source).map(|(conversion, it)| (conversion, Some(it)))?,
            None if op.has("stringLiteral") => ("%s", Some(self.string_constant(op, op.text("stringLiteral")))),
            None => ("", None),
        };
        let format = format!("{conversion}{}", get_punctuation(op));
        if format.is_empty() {
            return Ok(());
        }
        let format = self.get_format_string(op, format);
        let ty = Type::function(vec![pointer(0)], vec![Type::I32]);
        let function = RuntimeFunction { name: PRINTF.into(), ty, is_variadic: true };
        if !self.runtime.contains(&function) {
            self.runtime.push(function);
        }
        let call = self.state.builder.op(Llvm::Call).attr("callee", Attr::Symbol(PRINTF.into()));
        let call = call.attr(FIXED_ARGUMENTS, Attr::int(1, Type::I64));
        call.operands([format].into_iter().chain(argument)).value(Type::I32);
        Ok(())
    }

    /// The address of `format`, whose global all prints of a function share.
    fn get_format_string(&mut self, op: Op<'_>, format: String) -> ValueId {
        let known = self.format_globals.get(&format).cloned();
        let name = known.unwrap_or_else(|| self.add_string_global(op, &format));
        let address = self.address_of(&name, pointer(0));
        self.format_globals.insert(format, name);
        address
    }

    /// The conversion specification for `source`, and `source` as the argument that it takes.
    fn promote_argument(&mut self, op: Op<'_>, source: Value<'_>) -> LegalizationResult<(&'static str, ValueId)> {
        check_floats(op)?;
        let value = self.lookup_value(source);
        Ok(match source.ty() {
            Type::Float(kind) if kind.is_common() => ("%g", self.cast(Llvm::Fpext, value, Type::F64)),
            Type::Index | Type::Int(1, _) | Type::Int(..=64, Signedness::Unsigned) => {
                ("%llu", self.resize(Llvm::Zext, value, Type::I64))
            }
            Type::Int(..=64, _) => ("%lld", self.resize(Llvm::Sext, value, Type::I64)),
            ty => {
                let error = LegalizationError::new(op, TARGET, format_args!("{PRINTF} has no conversion for {ty}"));
                return Err(error.with_help("print an integer or a float of at most 64 bits"));
            }
        })
    }
}
