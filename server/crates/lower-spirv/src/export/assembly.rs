//! The text that `spirv-as` reads.

use std::fmt::Write;

use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{FloatKind, Type};
use mlir_lens_lower::{Code, Writer};
use rspirv::binary::Disassemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, OPENCL_STD_100_INSTRUCTION_TABLE};
use rspirv::spirv::Op;

use super::{Exporter, Section};

/// A normal number as a decimal. The others have only a hexadecimal form that reads back the same.
fn float_text(float: Float) -> String {
    let (fraction_bits, bias) = match float.kind {
        FloatKind::F16 => (10, 15),
        FloatKind::F32 => (23, 127),
        _ => (52, 1023),
    };
    let (fraction, exponent) =
        (float.bits & ((1 << fraction_bits) - 1), (float.bits >> fraction_bits) as i64 & (2 * bias + 1));
    if float.value().is_finite() && (exponent != 0 || fraction == 0) {
        return float.decimal();
    }
    // A subnormal number is shifted until it begins with a one.
    let shift = if exponent == 0 { fraction.leading_zeros() - (63 - fraction_bits) } else { 0 };
    let digits = format!("{:016x}", fraction << shift << (64 - fraction_bits));
    let sign = if float.bits >> (float.kind.width() - 1) == 1 { "-" } else { "" };
    let mantissa = format!("1.{digits}");
    format!(
        "{sign}0x{}p{:+}",
        mantissa.trim_end_matches('0').trim_end_matches('.'),
        exponent.max(1) - bias - i64::from(shift)
    )
}

impl Exporter<'_> {
    pub fn assembly(&self) -> Code {
        let mut out = Writer::default();
        out.end_line(&format!("; SPIR-V\n; Version: 1.{}", self.module.needs.minor_version()));
        if self.module.target.is_assumed {
            out.end_line("; No spirv.target_env is given, so the target is Vulkan 1.1.");
        }
        let mut line = String::new();
        for (section, lines) in self.sections.iter().enumerate() {
            for (position, (instruction, span)) in lines.iter().enumerate() {
                let code = instruction.class.opcode;
                if code == Op::Function || (position == 0 && section == Section::Declarations as usize) {
                    out.end_line("");
                }
                let is_in_block = section == Section::Functions as usize
                    && !matches!(code, Op::Function | Op::FunctionEnd | Op::Label);
                line.clear();
                line += if is_in_block { "  " } else { "" };
                self.spell(instruction, &mut line);
                let first_line = out.line;
                out.write_untouched(&line);
                out.end_line("");
                out.map(*span, first_line..out.line);
            }
        }
        out.finish()
    }

    fn spell(&self, instruction: &Instruction, line: &mut String) {
        line.extend(instruction.result_id.into_iter().flat_map(|id| ["%", self.names.get(id), " = "]));
        line.extend(["Op", instruction.class.opname]);
        line.extend(instruction.result_type.into_iter().flat_map(|id| [" %", self.names.get(id)]));
        let number = |bits: u64| match instruction.result_id.and_then(|id| self.numbers.get(&id)) {
            Some(&Type::Float(kind)) => float_text(Float { kind, bits }),
            _ => bits.to_string(),
        };
        let set = if self.module.target.is_kernel() {
            &OPENCL_STD_100_INSTRUCTION_TABLE
        } else {
            &GLSL_STD_450_INSTRUCTION_TABLE
        };
        for operand in &instruction.operands {
            _ = match operand {
                Operand::IdRef(id) => write!(line, " %{}", self.names.get(*id)),
                Operand::LiteralBit32(bits) => write!(line, " {}", number((*bits).into())),
                Operand::LiteralBit64(bits) => write!(line, " {}", number(*bits)),
                Operand::LiteralString(text) => {
                    write!(line, " \"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
                }
                Operand::LiteralExtInstInteger(number) => {
                    write!(line, " {}", set.lookup_opcode(*number).map_or("", |it| it.opname))
                }
                _ => write!(line, " {}", operand.disassemble()),
            };
        }
    }
}
