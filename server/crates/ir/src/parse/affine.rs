//! Affine expressions, maps and sets.

use super::{Parse, Parser, Use};
use crate::affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
use crate::{MAX_NESTING, VerifyResult};

/// The dimensions and symbols that expressions may name.
#[derive(Default)]
pub struct AffineInputs<'a> {
    named: rustc_hash::FxHashMap<(&'a str, u32), AffineExpr>,
    dims: Vec<Use<'a>>,
    symbols: Vec<Use<'a>>,
    /// Whether they are declared ahead, as in `(d0)[s0]`, and not values that are collected as they appear.
    declared: bool,
    /// Operators in the expression being read. A long sum is as deep a tree as nested parentheses.
    operators: u32,
}

impl<'a> AffineInputs<'a> {
    fn add(&mut self, input: Use<'a>, is_symbol: bool) -> AffineExpr {
        let (list, make): (_, fn(u32) -> AffineExpr) =
            if is_symbol { (&mut self.symbols, AffineExpr::Symbol) } else { (&mut self.dims, AffineExpr::Dim) };
        let add_new = || {
            list.push(input);
            make(list.len() as u32 - 1)
        };
        self.named.entry((input.name, input.index)).or_insert_with(add_new).clone()
    }

    /// The map with these results, and its operands: dimensions, then symbols.
    pub fn into_map(mut self, results: Vec<AffineExpr>) -> (AffineMap, Vec<Use<'a>>) {
        let map = AffineMap { dims: self.dims.len() as u32, symbols: self.symbols.len() as u32, results };
        self.dims.append(&mut self.symbols);
        (map, self.dims)
    }
}

impl<'a> Parser<'a> {
    /// `(d0)[s0] -> (…)`.
    pub fn affine_map(&mut self) -> Parse<AffineMap> {
        let mut inputs = self.declared_inputs()?;
        self.expect("->")?;
        let results = self.list("(", ")", |parser| parser.affine_expr(&mut inputs))?;
        Ok(inputs.into_map(results).0)
    }

    pub(super) fn integer_set(&mut self) -> Parse<IntegerSet> {
        let mut inputs = self.declared_inputs()?;
        self.expect(":")?;
        let constraints = self.list("(", ")", |parser| {
            let left = parser.affine_expr(&mut inputs)?;
            let relation = parser.peek();
            if !(matches!(relation, b'>' | b'<' | b'=') && parser.advance(1).len() == 1 && parser.eat("=")) {
                return Err(parser.expected("'== affine-expr' or '>= affine-expr' at end of affine constraint"));
            }
            let right = parser.affine_expr(&mut inputs)?;
            let (larger, smaller) = if relation == b'<' { (right, left) } else { (left, right) };
            Ok((AffineExpr::binary(AffineOp::Sub, larger, smaller), relation == b'='))
        })?;
        let (results, is_equality) = constraints.into_iter().unzip();
        Ok(IntegerSet { map: inputs.into_map(results).0, is_equality })
    }

    fn declared_inputs(&mut self) -> Parse<AffineInputs<'a>> {
        let mut inputs = AffineInputs { declared: true, ..AffineInputs::default() };
        let mut declare = |parser: &mut Self, is_symbol| -> VerifyResult {
            let start = parser.position;
            let name = parser.word().map_err(|_| parser.expected("bare identifier"))?;
            if inputs.named.contains_key(&(name, 0)) {
                return Err(parser.error_from(start, format!("redefinition of identifier '{name}'")));
            }
            inputs.add(Use { name, index: 0, span: parser.span_from(start) }, is_symbol);
            Ok(())
        };
        self.list("(", ")", |parser| declare(parser, false))?;
        if self.at("[") {
            self.list("[", "]", |parser| declare(parser, true))?;
        }
        Ok(inputs)
    }

    /// An expression. With fresh `inputs`, it is over values: `%i + symbol(%n)`.
    pub fn affine_expr(&mut self, inputs: &mut AffineInputs<'a>) -> Parse<AffineExpr> {
        inputs.operators = 0;
        self.affine_sum(inputs)
    }

    fn affine_sum(&mut self, inputs: &mut AffineInputs<'a>) -> Parse<AffineExpr> {
        let mut sum = self.affine_product(inputs)?;
        while let Some(op) = self.affine_operator(&[AffineOp::Add, AffineOp::Sub], inputs)? {
            sum = AffineExpr::binary(op, sum, self.affine_product(inputs)?);
        }
        Ok(sum)
    }

    fn affine_product(&mut self, inputs: &mut AffineInputs<'a>) -> Parse<AffineExpr> {
        use AffineOp::*;
        let start = self.position;
        let mut product = self.affine_operand(inputs)?;
        while let Some(op) = self.affine_operator(&[Mul, Mod, FloorDiv, CeilDiv], inputs)? {
            let right = self.affine_operand(inputs)?;
            if right.has_dims() && (op != Mul || product.has_dims()) {
                let which = match op {
                    Mul => "at least one of the multiply operands".into(),
                    _ => format!("right operand of {}", op.spelling()),
                };
                return Err(self.error_from(
                    start,
                    format!("non-affine expression: {which} has to be either a constant or symbolic"),
                ));
            }
            product = AffineExpr::binary(op, product, right);
        }
        Ok(product)
    }

    fn affine_operator(&mut self, choices: &[AffineOp], inputs: &mut AffineInputs<'a>) -> Parse<Option<AffineOp>> {
        let is_next =
            |spelling: &str| if spelling.len() == 1 { self.at(spelling) } else { self.peek_word() == spelling };
        let Some(&op) = choices.iter().find(|op| is_next(op.spelling())) else { return Ok(None) };
        inputs.operators += 1;
        if inputs.operators > 4 * MAX_NESTING {
            return Err(self.too_deep());
        }
        self.advance(op.spelling().len());
        Ok(Some(op))
    }

    fn affine_operand(&mut self, inputs: &mut AffineInputs<'a>) -> Parse<AffineExpr> {
        let start = self.position;
        if self.eat("(") {
            let inner = self.nested(|parser| parser.affine_sum(inputs))?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("-") {
            let negated = self.nested(|parser| parser.affine_operand(inputs))?;
            return Ok(AffineExpr::binary(AffineOp::Mul, negated, AffineExpr::Const(-1)));
        }
        if self.peek().is_ascii_digit() {
            let value = self.integer()?;
            return if value < 0 {
                Err(self.error_from(start, "constant too large for index"))
            } else {
                Ok(AffineExpr::Const(value))
            };
        }
        if inputs.declared {
            let name = self.word().map_err(|_| self.expected("affine expression"))?;
            return inputs
                .named
                .get(&(name, 0))
                .cloned()
                .ok_or_else(|| self.error_from(start, "use of undeclared identifier"));
        }
        if !self.eat_keyword("symbol") {
            let value = self.value_use().map_err(|_| self.expected("affine expression"))?;
            return Ok(inputs.add(value, false));
        }
        self.expect("(")?;
        let value = self.value_use()?;
        self.expect(")").map(|()| inputs.add(value, true))
    }
}
