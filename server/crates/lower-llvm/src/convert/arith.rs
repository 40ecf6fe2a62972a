//! `arith`, most of which LLVM has under another name.

use mlir_lens_dialects::{Arith, Llvm};
use mlir_lens_ir::{Attr, FloatKind, Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult, dense_elements};

use super::Converter;
use super::descriptor::Travel;
use super::emit::with_fastmath;
use crate::TARGET;
use crate::export::{Purpose, constant_text};

pub(super) fn instruction(kind: Arith) -> Option<Llvm> {
    use Arith::*;
    Some(match kind {
        Addi => Llvm::Add,
        Subi => Llvm::Sub,
        Muli => Llvm::Mul,
        Divsi => Llvm::Sdiv,
        Divui => Llvm::Udiv,
        Remsi => Llvm::Srem,
        Remui => Llvm::Urem,
        Andi => Llvm::And,
        Ori => Llvm::Or,
        Xori => Llvm::Xor,
        Shli => Llvm::Shl,
        Shrsi => Llvm::Ashr,
        Shrui => Llvm::Lshr,
        Addf => Llvm::Fadd,
        Subf => Llvm::Fsub,
        Mulf => Llvm::Fmul,
        Divf => Llvm::Fdiv,
        Remf => Llvm::Frem,
        Negf => Llvm::Fneg,
        _ => return None,
    })
}

fn conversion(kind: Arith) -> Option<Llvm> {
    use Arith::*;
    Some(match kind {
        Extf => Llvm::Fpext,
        Truncf => Llvm::Fptrunc,
        Fptosi => Llvm::Fptosi,
        Fptoui => Llvm::Fptoui,
        Sitofp => Llvm::Sitofp,
        Uitofp => Llvm::Uitofp,
        Bitcast => Llvm::Bitcast,
        _ => return None,
    })
}

pub(super) fn intrinsic(kind: Arith) -> Option<&'static str> {
    use Arith::*;
    Some(match kind {
        Minsi => "smin",
        Minui => "umin",
        Maxsi => "smax",
        Maxui => "umax",
        Maximumf => "maximum",
        Minimumf => "minimum",
        Maxnumf => "maxnum",
        Minnumf => "minnum",
        _ => return None,
    })
}

/// Rejects computing with a float that LLVM holds only as bits.
pub(super) fn check_floats(op: Op<'_>) -> LegalizationResult {
    let mut elements = op.operand_types().chain(op.result_types()).map(Type::element);
    elements.find(|ty| matches!(ty, Type::Float(FloatKind::Exotic(_)))).map_or(Ok(()), |ty| {
        let error = LegalizationError::new(
            op,
            TARGET,
            format_args!("LLVM cannot compute with {ty}, only load, store and pass it"),
        );
        Err(error.with_help("expand the op for your accelerator with mlir-opt first"))
    })
}

impl Converter<'_> {
    pub(super) fn arith(&mut self, op: Op<'_>, kind: Arith) -> LegalizationResult {
        use Arith::*;
        let is_memref = op.result().ty().as_memref().is_some();
        match kind {
            Select => return self.choose(op),
            Bitcast if is_memref => {
                self.forward(op.results(), op.operands());
                return Ok(());
            }
            _ if is_memref => {
                return Err(LegalizationError::new(op, TARGET, "LLVM has it only for scalars and vectors"));
            }
            Bitcast => {}
            _ => check_floats(op)?,
        }
        let (operands, ty) = (self.lookup_values(op.operands()), self.converted(op.result()));
        let value = match kind {
            Constant => self.source_constant(op, &ty)?,
            Cmpi => self.compare(op.keyword("predicate"), operands[0], operands[1]),
            Cmpf => {
                let predicate = op.get("predicate").cloned();
                with_fastmath(self.state.builder.op(Llvm::Fcmp), op)
                    .optional_attr("predicate", predicate)
                    .operands(operands)
                    .value(ty)
            }
            Extsi | IndexCast | Trunci => self.resize(Llvm::Sext, operands[0], ty),
            Extui | IndexCastui => self.resize(Llvm::Zext, operands[0], ty),
            MulsiExtended | MuluiExtended => {
                self.wide_product(op, &operands, &ty);
                return Ok(());
            }
            Truncf if !matches!(op.keyword("roundingmode"), "" | "to_nearest_even") => {
                return Err(LegalizationError::new(op, TARGET, "fptrunc always rounds to nearest"));
            }
            _ if let Some(conversion) = conversion(kind) => self.cast(conversion, operands[0], ty),
            _ if let Some(name) = intrinsic(kind) => {
                with_fastmath(self.intrinsic(name, &[&ty], &operands), op).value(ty.clone())
            }
            _ if let Some(instruction) = instruction(kind) => {
                let new = with_fastmath(self.state.builder.op(instruction), op).operands(operands);
                let overflow: Vec<_> = op.flags("overflowFlags").collect();
                if overflow.is_empty() { new } else { new.keyword("overflowFlags", &overflow.join(", ")) }.value(ty)
            }
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        self.replace_op(op, value)
    }

    fn source_constant(&mut self, op: Op<'_>, ty: &Type) -> LegalizationResult<ValueId> {
        let value = match op.attrs().get("value").unwrap_or(&Attr::Unit) {
            resource @ Attr::Resource(_) => Attr::Dense(
                dense_elements(resource, self.state.module_context)
                    .map_err(|why| LegalizationError::new(op, TARGET, why))?,
            ),
            value => value.clone(),
        };
        let value = self.retyped(&value, ty);
        if !matches!(value, Attr::Int(..) | Attr::Bool(_) | Attr::Float(_) | Attr::Dense(_))
            && constant_text(&value, ty, Purpose::Checking).is_none()
        {
            return Err(LegalizationError::new(op, TARGET, "the built-in engine cannot read this kind of constant"));
        }
        Ok(self.new_constant(value))
    }

    fn choose(&mut self, op: Op<'_>) -> LegalizationResult {
        let condition = self.lookup_value(op.operand(0));
        let [if_true, if_false] = [1, 2].map(|at| self.flattened([op.operand(at)], Travel::Compact));
        let chosen: Vec<_> = if_true.into_iter().zip(if_false).map(|(a, b)| self.select(condition, a, b)).collect();
        self.bind_flattened(op.results(), &chosen, Travel::Compact);
        Ok(())
    }

    fn wide_product(&mut self, op: Op<'_>, factors: &[ValueId], ty: &Type) {
        let width = self.target_info.profile.get_width(ty.element());
        let widen = if op.is(Arith::MulsiExtended) { Llvm::Sext } else { Llvm::Zext };
        let [left, right] = [0, 1].map(|at| self.cast(widen, factors[at], ty.with_element(Type::int(2 * width))));
        let product = self.binary(Llvm::Mul, left, right);
        let high = self.with_int(Llvm::Lshr, product, width.into());
        for (result, half) in op.results().zip([product, high]) {
            let half = self.cast(Llvm::Trunc, half, ty.clone());
            self.map_value(result, half);
        }
    }
}
