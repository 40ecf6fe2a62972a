//! Affine expressions, maps and sets.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use crate::types::{Dims, Strided};
use crate::{DYNAMIC, comma_separated};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Const(i64),
    Dim(u32),
    Symbol(u32),
    Binary(AffineOp, Arc<(AffineExpr, AffineExpr)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Sub,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: u32,
    pub symbols: u32,
    pub results: Vec<AffineExpr>,
}

/// The points where every result of `map` is zero or, where `is_equality` is false, not negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub map: AffineMap,
    pub is_equality: Vec<bool>,
}

impl AffineOp {
    pub fn spelling(self) -> &'static str {
        match self {
            AffineOp::Add => "+",
            AffineOp::Sub => "-",
            AffineOp::Mul => "*",
            AffineOp::Mod => "mod",
            AffineOp::FloorDiv => "floordiv",
            AffineOp::CeilDiv => "ceildiv",
        }
    }

    /// The result, unless it overflows or the divisor is not positive.
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            AffineOp::Add => left.checked_add(right),
            AffineOp::Sub => left.checked_sub(right),
            AffineOp::Mul => left.checked_mul(right),
            _ if right <= 0 => None,
            AffineOp::Mod => Some(left.rem_euclid(right)),
            AffineOp::FloorDiv => Some(left.div_euclid(right)),
            AffineOp::CeilDiv => Some(left.div_euclid(right) + i64::from(left.rem_euclid(right) != 0)),
        }
    }
}

impl AffineExpr {
    /// Builds `left op right`, folding constants and operations that change nothing.
    pub fn binary(op: AffineOp, left: AffineExpr, right: AffineExpr) -> AffineExpr {
        use AffineExpr::Const;
        use AffineOp::*;
        match (op, &left, &right) {
            (_, Const(a), Const(b)) if let Some(value) = op.apply(*a, *b).filter(|&value| value != i64::MIN) => {
                Const(value)
            }
            (Add | Sub, _, Const(0)) | (Mul | FloorDiv | CeilDiv, _, Const(1)) => left,
            (Add, Const(0), _) | (Mul, Const(1), _) => right,
            (Mul, Const(0), _) | (Mul, _, Const(0)) | (Mod, _, Const(1)) => Const(0),
            (Sub, _, _) if left == right => Const(0),
            _ => AffineExpr::Binary(op, Arc::new((left, right))),
        }
    }

    pub fn has_dims(&self) -> bool {
        match self {
            AffineExpr::Binary(_, sides) => sides.0.has_dims() || sides.1.has_dims(),
            leaf => matches!(leaf, AffineExpr::Dim(_)),
        }
    }

    /// The value when `input` gives that of each dimension and symbol.
    pub fn evaluate(&self, input: &impl Fn(&AffineExpr) -> Option<i64>) -> Option<i64> {
        match self {
            AffineExpr::Const(value) => Some(*value),
            AffineExpr::Binary(op, sides) => op.apply(sides.0.evaluate(input)?, sides.1.evaluate(input)?),
            leaf => input(leaf),
        }
    }

    /// Displays the expression with `name` standing for each dimension and symbol.
    pub fn display_with<'a>(&'a self, name: &'a dyn Fn(&AffineExpr) -> String) -> impl Display + 'a {
        fmt::from_fn(move |f| self.write(f, 0, name))
    }

    fn write(&self, f: &mut Formatter<'_>, outer: u8, name: &dyn Fn(&AffineExpr) -> String) -> fmt::Result {
        let (op, sides) = match self {
            AffineExpr::Const(value) => return value.fmt(f),
            AffineExpr::Binary(op, sides) => (op, sides),
            leaf => return f.write_str(&name(leaf)),
        };
        let precedence = u8::from(!matches!(op, AffineOp::Add | AffineOp::Sub));
        let (open, close) = if precedence < outer { ("(", ")") } else { ("", "") };
        f.write_str(open)?;
        sides.0.write(f, precedence, name)?;
        write!(f, " {} ", op.spelling())?;
        sides.1.write(f, precedence + 1, name)?;
        f.write_str(close)
    }

    /// Adds `factor * self` to a layout. Fails where a dimension is divided.
    fn add_to(&self, layout: &mut Strided, factor: i64) -> Option<()> {
        let dynamic_or = |a: i64, b: i64, op: AffineOp| {
            if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { op.apply(a, b).unwrap_or(DYNAMIC) }
        };
        let scaled = |by: &AffineExpr| dynamic_or(factor, by.evaluate(&|_| None).unwrap_or(DYNAMIC), AffineOp::Mul);
        match self {
            AffineExpr::Dim(dim) => {
                let stride = layout.strides.get_mut(*dim as usize)?;
                *stride = dynamic_or(*stride, factor, AffineOp::Add);
            }
            AffineExpr::Binary(op @ (AffineOp::Add | AffineOp::Sub), sides) => {
                sides.0.add_to(layout, factor)?;
                let sign = AffineExpr::Const(if *op == AffineOp::Add { 1 } else { -1 });
                sides.1.add_to(layout, scaled(&sign))?;
            }
            AffineExpr::Binary(AffineOp::Mul, sides) if sides.0.has_dims() => {
                sides.0.add_to(layout, scaled(&sides.1))?
            }
            AffineExpr::Binary(AffineOp::Mul, sides) => sides.1.add_to(layout, scaled(&sides.0))?,
            AffineExpr::Binary(..) => return None,
            _ => layout.offset = dynamic_or(layout.offset, scaled(self), AffineOp::Add),
        }
        Some(())
    }
}

impl AffineMap {
    pub fn inputs(&self) -> usize {
        (self.dims + self.symbols) as usize
    }

    pub fn is_identity(&self) -> bool {
        self.results.iter().cloned().eq((0..self.dims).map(AffineExpr::Dim))
    }

    /// Which dimension each result is, if the map only reorders them.
    pub fn permutation(&self) -> Option<Vec<usize>> {
        let dim = |result: &AffineExpr| if let AffineExpr::Dim(dim) = result { Some(*dim as usize) } else { None };
        let order: Vec<usize> = self.results.iter().map(dim).collect::<Option<_>>()?;
        let mut sorted = order.clone();
        sorted.sort_unstable();
        sorted.into_iter().eq(0..self.inputs()).then_some(order)
    }

    pub(crate) fn strided(&self) -> Option<Strided> {
        let [address] = self.results.as_slice() else { return None };
        let mut layout = Strided { offset: 0, strides: Dims::from_iter(std::iter::repeat_n(0, self.dims as usize)) };
        address.add_to(&mut layout, 1)?;
        Some(layout)
    }

    /// MLIR compares maps after simplifying them, so only a point where they disagree proves a difference.
    pub(crate) fn differs(&self, other: &AffineMap) -> bool {
        let disagree = |a: &AffineExpr, b: &AffineExpr, seed: i64| {
            let input = |leaf: &AffineExpr| match leaf {
                AffineExpr::Dim(dim) => Some(seed * (i64::from(*dim) * 37 + 11)),
                AffineExpr::Symbol(symbol) => Some(seed + i64::from(*symbol) * 5 + 2),
                _ => None,
            };
            a.evaluate(&input).zip(b.evaluate(&input)).is_some_and(|(a, b)| a != b)
        };
        (self.dims, self.symbols, self.results.len()) != (other.dims, other.symbols, other.results.len())
            || self
                .results
                .iter()
                .zip(&other.results)
                .any(|(a, b)| [1, 7, 1009].into_iter().any(|seed| disagree(a, b, seed)))
    }

    fn write_inputs(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "({})", comma_separated((0..self.dims).map(AffineExpr::Dim)))?;
        if self.symbols > 0 {
            write!(f, "[{}]", comma_separated((0..self.symbols).map(AffineExpr::Symbol)))?;
        }
        Ok(())
    }
}

impl Display for AffineExpr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            AffineExpr::Dim(dim) => write!(f, "d{dim}"),
            AffineExpr::Symbol(symbol) => write!(f, "s{symbol}"),
            _ => self.write(f, 0, &AffineExpr::to_string),
        }
    }
}

impl Display for AffineMap {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_inputs(f)?;
        write!(f, " -> ({})", comma_separated(&self.results))
    }
}

impl Display for IntegerSet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.map.write_inputs(f)?;
        let constraints = self.map.results.iter().zip(&self.is_equality);
        let constraints = constraints.map(|(expr, &equal)| format!("{expr} {} 0", if equal { "==" } else { ">=" }));
        write!(f, " : ({})", comma_separated(constraints))
    }
}
