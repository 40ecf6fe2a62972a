//! The implicit scalar bodies of named ops. The verifier and the lowerings derive them with the same code.

use std::cmp::Ordering;

use mlir_lens_ir::attr::{Float, TypedText};
use mlir_lens_ir::{Attr, Builder, Op, Type, ValueId};
use smallvec::SmallVec;

use super::Linalg;
use super::structured::get_scalar_type;
use crate::BUILTIN_REGISTRY;

/// The kinds of `linalg.elementwise`: the unary ones, the binary ones from `add`, and `select`.
#[rustfmt::skip]
pub const FUNCTION_NAMES: &[&str] = &[
    "exp", "log", "abs", "ceil", "floor", "negf", "reciprocal", "round", "sqrt", "rsqrt", "square", "tanh", "erf",
    "sin", "cos", "tan", "acos", "acosh", "asin", "asinh", "atan", "atanh", "log10", "log1p", "log2",
    "add", "sub", "mul", "div", "div_unsigned", "max_signed", "min_signed", "max_unsigned", "min_unsigned", "powf",
    "select",
];

/// Each binary function's op for floats, integers, `i1` and complex numbers. An empty name means unsupported.
const BINARY_OPS: [(&str, [&str; 4]); 10] = [
    ("add", ["arith.addf", "arith.addi", "arith.ori", "complex.add"]),
    ("sub", ["arith.subf", "arith.subi", "", "complex.sub"]),
    ("mul", ["arith.mulf", "arith.muli", "arith.andi", "complex.mul"]),
    ("div", ["arith.divf", "arith.divsi", "", "complex.div"]),
    ("div_unsigned", ["", "arith.divui", "", ""]),
    ("max_signed", ["arith.maximumf", "arith.maxsi", "arith.maxsi", ""]),
    ("min_signed", ["arith.minimumf", "arith.minsi", "arith.minsi", ""]),
    ("max_unsigned", ["arith.maximumf", "arith.maxui", "arith.maxui", ""]),
    ("min_unsigned", ["arith.minimumf", "arith.minui", "arith.minui", ""]),
    ("powf", ["math.powf", "", "", ""]),
];

fn find_binary_ops(function: &str) -> Option<[&'static str; 4]> {
    BINARY_OPS.iter().find(|(name, _)| *name == function).map(|(_, op_names)| *op_names)
}

/// Except in `Function`, each input is first cast to the output's element type.
#[derive(Clone, Copy)]
pub enum Computation {
    /// `input`.
    Cast,
    /// One of [`FUNCTION_NAMES`], applied to the inputs.
    Function(&'static str),
    /// `output + lhs * rhs`.
    MultiplyAccumulate,
    /// `output + (lhs - lhs_zero_point) * (rhs - rhs_zero_point)`.
    Quantized,
    /// `function(output, input)`. The second input gives only the window's shape.
    Pool(&'static str),
}

impl Computation {
    pub fn of(op: Op<'_>) -> Option<Computation> {
        match op.kind::<Linalg>()? {
            Linalg::Elementwise => {
                FUNCTION_NAMES.iter().find(|name| **name == op.keyword("kind")).map(|name| Computation::Function(name))
            }
            kind => Some(kind.get_named_form()?.computation),
        }
    }

    pub fn count_inputs(self) -> usize {
        match self {
            Computation::Cast => 1,
            Computation::Function("select") => 3,
            Computation::Function(function) => 1 + usize::from(find_binary_ops(function).is_some()),
            Computation::MultiplyAccumulate | Computation::Pool(_) => 2,
            Computation::Quantized => 4,
        }
    }
}

/// An op with one result.
struct Instruction {
    op_name: &'static str,
    operands: SmallVec<usize, 3>,
    constant: Option<Attr>,
}

/// Values are indices: first the arguments, then the result of each instruction.
pub struct ScalarBody {
    types: Vec<Type>,
    instructions: Vec<Instruction>,
    result: usize,
    is_unsigned: bool,
}

/// The index of a value, or the message of a verification error.
type Emitted = Result<usize, String>;

impl ScalarBody {
    /// The error says why the op has no implicit body for its operand types.
    pub fn of(op: Op<'_>) -> Result<ScalarBody, String> {
        let computation = Computation::of(op).ok_or("has no implicit body")?;
        let types: Vec<_> = op.operand_types().map(|ty| get_scalar_type(ty).clone()).collect();
        let output = computation.count_inputs();
        if types.len() != output + 1 {
            return Err(format!("expects {} operands, but got {}", output + 1, types.len()));
        }
        let is_unsigned = op.keyword("cast") == "cast_unsigned"
            || matches!(computation, Computation::Pool("max_unsigned" | "min_unsigned"));
        let ty = types[output].clone();
        let mut body = ScalarBody { types, instructions: vec![], result: 0, is_unsigned };
        body.result = match computation {
            Computation::Cast => body.emit_cast(0, &ty)?,
            Computation::Function(function) if output == 1 => body.emit_unary(function)?,
            Computation::Function(function) if output == 2 => body.emit_binary(function, 0, 1)?,
            Computation::Function(_) => body.emit_select()?,
            Computation::Pool(function) => {
                let input = body.emit_cast(0, &ty)?;
                body.emit_binary(function, output, input)?
            }
            Computation::MultiplyAccumulate | Computation::Quantized => {
                let mut factors = [0, 1];
                for (input, factor) in factors.iter_mut().enumerate() {
                    *factor = body.emit_cast(input, &ty)?;
                    if matches!(computation, Computation::Quantized) {
                        let zero_point = body.emit_cast(input + 2, &ty)?;
                        *factor = body.emit_binary("sub", *factor, zero_point)?;
                    }
                }
                let product = body.emit_binary("mul", factors[0], factors[1])?;
                body.emit_binary("add", output, product)?
            }
        };
        let result_type = &body.types[body.result];
        if result_type.differs(&ty) {
            return Err(format!("computes '{result_type}', but the element type of its output is '{ty}'"));
        }
        Ok(body)
    }

    pub fn uses_argument(&self, index: usize) -> bool {
        self.instructions.iter().any(|instruction| instruction.operands.contains(&index))
    }

    pub fn build(self, builder: &mut Builder, arguments: &[ValueId]) -> ValueId {
        let mut values = arguments.to_vec();
        for Instruction { op_name, operands, constant } in self.instructions {
            let definition = BUILTIN_REGISTRY.op(op_name).expect("bodies consist of built-in ops");
            let op = builder.op_from_definition(definition).operands(operands.iter().map(|&index| values[index]));
            values.push(op.optional_attr("value", constant).value(self.types[values.len()].clone()));
        }
        values[self.result]
    }

    fn emit(&mut self, op_name: &'static str, operands: &[usize], ty: &Type) -> usize {
        self.instructions.push(Instruction { op_name, operands: operands.iter().copied().collect(), constant: None });
        self.types.push(ty.clone());
        self.types.len() - 1
    }

    fn emit_float_constant(&mut self, value: f64, ty: &Type) -> usize {
        let constant = match *ty {
            Type::Float(kind) if kind.is_common() => Attr::Float(Float::new(kind, value)),
            _ => Attr::Literal(TypedText { text: format!("{value:?}").into(), ty: ty.clone() }.into()),
        };
        let result = self.emit("arith.constant", &[], ty);
        self.instructions.last_mut().expect("an instruction was just added").constant = Some(constant);
        result
    }

    fn emit_cast(&mut self, value: usize, target: &Type) -> Emitted {
        let source = self.types[value].clone();
        let by_sign = |signed, unsigned| if self.is_unsigned { unsigned } else { signed };
        let op_name = match (&source, target, source.width().cmp(&target.width())) {
            _ if !source.differs(target) => return Ok(value),
            (_, Type::Complex(part_type), _) => return self.emit_complex_cast(value, part_type, target),
            (Type::Index, Type::Int(..), _) => "arith.index_cast",
            (Type::Float(_), Type::Int(..), _) => by_sign("arith.fptosi", "arith.fptoui"),
            (Type::Int(..), Type::Float(_), _) => by_sign("arith.sitofp", "arith.uitofp"),
            (Type::Int(..), Type::Int(..), Ordering::Less) => by_sign("arith.extsi", "arith.extui"),
            (Type::Int(..), Type::Int(..), Ordering::Greater) => "arith.trunci",
            (Type::Float(_), Type::Float(_), Ordering::Less) => "arith.extf",
            (Type::Float(_), Type::Float(_), Ordering::Greater) => "arith.truncf",
            _ => return Err(format!("could not cast operand of type '{source}' to '{target}'")),
        };
        Ok(self.emit(op_name, &[value], target))
    }

    fn emit_complex_cast(&mut self, value: usize, part_type: &Type, target: &Type) -> Emitted {
        let parts = if let Type::Complex(source_part_type) = self.types[value].clone() {
            let [real, imaginary] =
                ["complex.re", "complex.im"].map(|name| self.emit(name, &[value], &source_part_type));
            [self.emit_cast(real, part_type)?, self.emit_cast(imaginary, part_type)?]
        } else {
            [self.emit_cast(value, part_type)?, self.emit_float_constant(0.0, part_type)]
        };
        Ok(self.emit("complex.create", &parts, target))
    }

    fn emit_unary(&mut self, function: &str) -> Emitted {
        let ty = self.types[0].clone();
        if !ty.is_float() {
            return Err(format!("unsupported non numeric type: '{function}' requires a float, but got '{ty}'"));
        }
        Ok(match function {
            "abs" => self.emit("math.absf", &[0], &ty),
            "negf" => self.emit("arith.negf", &[0], &ty),
            "square" => self.emit("arith.mulf", &[0, 0], &ty),
            "reciprocal" => {
                let one = self.emit_float_constant(1.0, &ty);
                self.emit("arith.divf", &[one, 0], &ty)
            }
            _ => {
                let definition = BUILTIN_REGISTRY.op(&format!("math.{function}")).expect("`math` has the function");
                self.emit(&definition.name, &[0], &ty)
            }
        })
    }

    fn emit_binary(&mut self, function: &str, lhs: usize, rhs: usize) -> Emitted {
        let (ty, rhs_type) = (self.types[lhs].clone(), &self.types[rhs]);
        let [float, integer, boolean, complex] = find_binary_ops(function).unwrap_or_default();
        let op_name = match ty {
            Type::Float(_) => float,
            Type::Int(1, _) => boolean,
            Type::Int(..) => integer,
            Type::Complex(_) => complex,
            _ => "",
        };
        if op_name.is_empty() || ty.differs(rhs_type) {
            return Err(format!("unsupported operation: '{function}' of '{ty}' and '{rhs_type}'"));
        }
        Ok(self.emit(op_name, &[lhs, rhs], &ty))
    }

    fn emit_select(&mut self) -> Emitted {
        let [condition, ty, false_type] = [0, 1, 2].map(|index| self.types[index].clone());
        if condition.element().differs(&Type::I1) || ty.differs(&false_type) {
            return Err(format!("unsupported operation: 'select' of '{condition}', '{ty}' and '{false_type}'"));
        }
        Ok(self.emit("arith.select", &[0, 1, 2], &ty))
    }
}
