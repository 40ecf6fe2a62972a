//! C's operators, with the fewest casts that make each work in the type that its op asks for.

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Op, Type, Value};

use super::arithmetic::CType;
use super::constants;
use super::terms::{Term, Terms};
use super::tree::{Expr, Node, Operator, Precedence};

const PLUS: Operator = Operator("+", Precedence::Sum);
const MINUS: Operator = Operator("-", Precedence::Sum);
pub const LESS: Operator = Operator("<", Precedence::Relation);

pub fn binary_operator(op: Op<'_>) -> Option<Operator> {
    use Precedence::*;
    Some(match op.kind()? {
        EmitC::Add => PLUS,
        EmitC::Sub => MINUS,
        EmitC::Mul => Operator("*", Product),
        EmitC::Div => Operator("/", Product),
        EmitC::Rem => Operator("%", Product),
        EmitC::BitwiseAnd => Operator("&", BitAnd),
        EmitC::BitwiseOr => Operator("|", BitOr),
        EmitC::BitwiseXor => Operator("^", BitXor),
        EmitC::BitwiseLeftShift => Operator("<<", Shift),
        EmitC::BitwiseRightShift => Operator(">>", Shift),
        EmitC::LogicalAnd => Operator("&&", And),
        EmitC::LogicalOr => Operator("||", Or),
        EmitC::Cmp => match op.keyword("predicate") {
            "eq" => Operator("==", Equality),
            "ne" => Operator("!=", Equality),
            "lt" => LESS,
            "le" => Operator("<=", Relation),
            "gt" => Operator(">", Relation),
            "ge" => Operator(">=", Relation),
            _ => Operator("<=>", ThreeWay),
        },
        _ => return None,
    })
}

/// A term, and the type of the value that it stands for.
type Operand<'a> = (Term, &'a Type);

impl<'a> Terms<'a> {
    fn operand(&mut self, value: Value<'a>) -> Operand<'a> {
        (self.of(value), value.ty())
    }

    /// `value` where only its truth counts.
    pub fn condition(&mut self, value: Value<'a>) -> Term {
        let (term, ty) = self.operand(value);
        if term.ty == CType::Unknown && *ty == Type::I1 || term.can_skip(self.get_c_type(ty), CType::Bool) {
            return term;
        }
        self.typed(term, ty)
    }

    /// The opposite of a condition.
    pub fn negation(&mut self, term: Term) -> Term {
        let operand = self.tree.parenthesized_if(term.is_pasted, term.expr);
        let expr = self.opposite(term).unwrap_or_else(|| self.tree.prefix("!", operand));
        Term::new(expr, CType::Unknown)
    }

    fn opposite(&mut self, term: Term) -> Option<Expr> {
        let Node::Binary(lhs, Operator(sign, precedence), rhs) = *self.tree.node(term.expr) else {
            return self.tree.strip_prefix("!", term.expr);
        };
        let pairs = [("==", "!="), ("<", ">="), (">", "<=")].into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let (_, opposite) = pairs.into_iter().find(|&(own, _)| own == sign && term.is_total_comparison)?;
        Some(self.tree.add(Node::Binary(lhs, Operator(opposite, precedence), rhs), precedence))
    }

    pub fn not(&mut self, value: Value<'a>) -> Term {
        let term = self.condition(value);
        match term.is_total_comparison.then(|| self.opposite(term)).flatten() {
            Some(expr) => Term { expr, ..term },
            None => Term::new(self.tree.prefix("!", term.expr), truth_type(&[value.ty()])),
        }
    }

    pub fn unary(&mut self, sign: &str, value: Value<'a>) -> Term {
        let (term, ty) = self.operand(value);
        let term = self.promoted(term, ty);
        Term::new(self.tree.prefix(sign, term.expr), term.ty.promoted())
    }

    pub fn binary(&mut self, lhs: Value<'a>, operator: Operator, rhs: Value<'a>) -> Term {
        if matches!(operator.1, Precedence::And | Precedence::Or) {
            let (left, right) = (self.condition(lhs), self.condition(rhs));
            return self.join(left, operator, right, truth_type(&[lhs.ty(), rhs.ty()]));
        }
        let (lhs, rhs) = (self.operand(lhs), self.operand(rhs));
        match operator.1 {
            _ if !self.options.is_readable() => self.join(lhs.0, operator, rhs.0, CType::Unknown),
            Precedence::Equality | Precedence::Relation => self.comparison(lhs, operator, rhs),
            Precedence::Sum if matches!(lhs.1, Type::Ptr(_)) || matches!(rhs.1, Type::Ptr(_)) => {
                let is_difference = matches!((lhs.1, rhs.1), (Type::Ptr(_), Type::Ptr(_)));
                let (left, right) = (self.offset(lhs.0, lhs.1), self.offset(rhs.0, rhs.1));
                self.join(
                    left,
                    operator,
                    right,
                    if is_difference { CType::size(self.context.size_width, true) } else { CType::Declared },
                )
            }
            Precedence::Shift if self.get_c_type(lhs.1).is_integer() && self.get_c_type(rhs.1).is_integer() => {
                let (left, right) = (self.promoted(lhs.0, lhs.1), self.exact(rhs.0, rhs.1));
                self.join(left, operator, right, if operator.0 == ">>" { left.ty } else { left.ty.promoted() })
            }
            _ => self.arithmetic(lhs, operator, rhs),
        }
    }

    fn join(&mut self, lhs: Term, operator: Operator, rhs: Term, ty: CType) -> Term {
        Term::new(self.tree.binary(lhs.expr, operator, rhs.expr), ty)
    }

    fn arithmetic(&mut self, lhs: Operand<'a>, mut operator: Operator, rhs: Operand<'a>) -> Term {
        let common = self.get_c_type(lhs.1).common(self.get_c_type(rhs.1));
        // Where the sign matters, a silent change of it would mislead.
        let ignores_sign = common.is_integer() && !matches!(operator.0, "/" | "%");
        let [left, right] =
            [lhs, rhs].map(|(term, ty)| match term.can_skip(self.get_c_type(ty), common) && ignores_sign {
                true if operator.1 >= Precedence::Sum => (self.small_negative(term, ty, common), ty),
                true => (term, ty),
                false => (self.exact(term, ty), ty),
            });
        let (left, mut right) = self.balance(left, right, common);
        if let (Precedence::Sum, Some(number @ -0x7FFF_FFFF..0)) = (operator.1, right.number)
            && right.ty == constants::integer(number, CType::INT).1
        {
            operator = if operator == PLUS { MINUS } else { PLUS };
            right = self.integer(-number, CType::INT);
        }
        let is_bitwise = (Precedence::BitOr..=Precedence::BitAnd).contains(&operator.1);
        let declared = self.get_c_type(lhs.1);
        let stays_narrow =
            is_bitwise && declared.promoted() == common && left.fits_in(declared) && right.fits_in(declared);
        self.join(left, operator, right, if stays_narrow && common.is_integer() { declared } else { common })
    }

    /// Spells an unsigned constant just below the top of its range as the negative number that wraps to it.
    fn small_negative(&mut self, term: Term, ty: &Type, common: CType) -> Term {
        let (CType::Int(integer), true) = (common, self.get_c_type(ty) == common) else { return term };
        let wrapped = term.number.and_then(|number| integer.to_signed().wrap(number));
        match wrapped {
            Some(number @ -0xFFFF..0) if integer != integer.to_signed() => self.integer(number, CType::INT),
            _ => term,
        }
    }

    /// Casts operands, variables rather than constants, until C brings them to the type `common`.
    fn balance(
        &mut self,
        (mut left, left_ty): Operand<'a>,
        (mut right, right_ty): Operand<'a>,
        common: CType,
    ) -> (Term, Term) {
        let is_balanced = |left: CType, right: CType| common != CType::Unknown && left.common(right) == common;
        if is_balanced(left.ty, right.ty) {
            return (left, right);
        }
        let prefers_right =
            (left.number.is_some() && right.number.is_none()) || !is_balanced(self.get_c_type(left_ty), right.ty);
        if !(prefers_right && is_balanced(left.ty, self.get_c_type(right_ty))) {
            left = self.typed(left, left_ty);
        }
        if !is_balanced(left.ty, right.ty) {
            right = self.typed(right, right_ty);
        }
        (left, right)
    }

    fn comparison(&mut self, lhs: Operand<'a>, operator: Operator, rhs: Operand<'a>) -> Term {
        let common = self.get_c_type(lhs.1).common(self.get_c_type(rhs.1));
        let (left, right) = (self.exact(lhs.0, lhs.1), self.exact(rhs.0, rhs.1));
        let keeps_both = |ty: CType| left.fits_in(ty) && right.fits_in(ty);
        let (left, right) = match keeps_both(common) && keeps_both(left.ty.common(right.ty)) {
            true => (left, right),
            false => self.balance((left, lhs.1), (right, rhs.1), common),
        };
        let is_total = common.is_integer() || (common.is_arithmetic() && operator.1 == Precedence::Equality);
        Term { is_total_comparison: is_total, ..self.join(left, operator, right, truth_type(&[lhs.1, rhs.1])) }
    }

    pub fn select(&mut self, op: Op<'a>) -> Term {
        let (condition, ty) = (self.condition(op.operand(0)), op.result().ty());
        let mut arms = [1, 2].map(|position| self.of(op.operand(position)));
        let keeps_both = |arms: [Term; 2], ty: CType| arms.iter().all(|arm| arm.fits_in(ty));
        if arms[0].ty != arms[1].ty || !arms[0].ty.is_arithmetic() {
            arms = arms.map(|arm| self.exact(arm, ty));
            if !keeps_both(arms, arms[0].ty.common(arms[1].ty)) {
                arms = arms.map(|arm| self.typed(arm, ty));
            }
        }
        let (declared, common) = (self.get_c_type(ty), arms[0].ty.common(arms[1].ty));
        let acts_as_declared = !declared.is_arithmetic() || (common.is_integer() && declared.promoted() == common);
        let result = if acts_as_declared && keeps_both(arms, declared) { declared } else { common };
        let expr = self.tree.conditional(condition.expr, arms[0].expr, arms[1].expr);
        let is_const = arms.iter().any(|arm| arm.is_const);
        Term { is_const, ..Term::new(expr, result) }
    }
}

/// The type of a comparison or a logical operator. In C it is `int`, which makes no difference to 0 and 1.
fn truth_type(operands: &[&Type]) -> CType {
    if operands.iter().any(|ty| super::types::may_be_class(ty)) { CType::Unknown } else { CType::Bool }
}
