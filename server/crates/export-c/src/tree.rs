//! C expressions, and the parentheses between them.

use mlir_lens_ir::{Name, ValueId};
use rustc_hash::FxHashSet;

use super::Style;

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    /// Text that we do not look into.
    Unknown,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    ThreeWay,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
    Primary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operator(pub &'static str, pub Precedence);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Expr(u32);

pub enum Node {
    Text(Name),
    Variable(ValueId),
    Parenthesized(Expr),
    /// An operator or a cast.
    Prefix(Name, Expr),
    Binary(Expr, Operator, Expr),
    Conditional(Expr, Expr, Expr),
    /// What is called, and the arguments.
    Call(Name, Box<[Expr]>),
    Index(Expr, Expr),
    /// `.name`, `->name` or a postfix operator.
    Member(Expr, Name),
    /// The receiver, and a [`Node::Call`] whose name starts with `.` or `->`.
    MemberCall(Expr, Expr),
}

/// A piece of an expression's text.
pub enum Token<'a> {
    Text(&'a str),
    Variable(ValueId),
}

pub struct Tree {
    pub style: Style,
    nodes: Vec<(Node, Precedence)>,
}

impl Tree {
    pub fn new(style: Style) -> Tree {
        Tree { style, nodes: vec![] }
    }

    pub fn add(&mut self, node: Node, precedence: Precedence) -> Expr {
        self.nodes.push((node, precedence));
        Expr(self.nodes.len() as u32 - 1)
    }

    pub fn node(&self, expr: Expr) -> &Node {
        &self.nodes[expr.0 as usize].0
    }

    pub fn precedence(&self, expr: Expr) -> Precedence {
        self.nodes[expr.0 as usize].1
    }

    /// A number, or text from the input.
    pub fn text(&mut self, text: &str) -> Expr {
        let precedence = if self.style == Style::Upstream { Precedence::Primary } else { precedence_of(text) };
        self.add(Node::Text(text.into()), precedence)
    }

    pub fn parenthesized_if(&mut self, needed: bool, expr: Expr) -> Expr {
        if needed { self.add(Node::Parenthesized(expr), Precedence::Primary) } else { expr }
    }

    pub fn without_parentheses(&self, expr: Expr) -> Expr {
        if let Node::Parenthesized(inner) = self.node(expr) { *inner } else { expr }
    }

    /// `expr` as an operand of something that binds as tightly as `context`, on the side that it associates to.
    /// `mlir-translate` does not rely on associativity.
    pub fn operand(&mut self, expr: Expr, context: Precedence) -> Expr {
        let own = self.precedence(expr);
        self.parenthesized_if(own < context || (own == context && self.style == Style::Upstream), expr)
    }

    /// The operand of `expr`, if that is the prefix operator `sign`.
    pub fn strip_prefix(&self, sign: &str, expr: Expr) -> Option<Expr> {
        match self.node(expr) {
            Node::Prefix(own, operand) if own == sign => Some(self.without_parentheses(*operand)),
            _ => None,
        }
    }

    pub fn prefix(&mut self, sign: &str, operand: Expr) -> Expr {
        let would_fuse = matches!(sign, "-" | "+" | "&")
            && self.style == Style::Readable
            && matches!(self.node(operand), Node::Text(text) | Node::Prefix(text, _) if text.starts_with(sign));
        let operand = self.parenthesized_if(would_fuse, operand);
        let operand = self.operand(operand, Precedence::Prefix);
        self.add(Node::Prefix(sign.into(), operand), Precedence::Prefix)
    }

    pub fn binary(&mut self, lhs: Expr, operator: Operator, rhs: Expr) -> Expr {
        let precedence = operator.1;
        let is_negation = self.strip_prefix("!", lhs).is_some() && self.style == Style::Readable;
        let looks_negated = is_negation && (Precedence::BitOr..=Precedence::Relation).contains(&precedence);
        let lhs = self.parenthesized_if(looks_negated || self.is_confusing(lhs, precedence), lhs);
        let lhs = self.operand(lhs, precedence);
        let rhs = self.parenthesized_if(self.precedence(rhs) <= precedence || self.is_confusing(rhs, precedence), rhs);
        self.add(Node::Binary(lhs, operator, rhs), precedence)
    }

    /// Whether readers, and compilers' warnings, want parentheses that the grammar does not.
    fn is_confusing(&self, operand: Expr, context: Precedence) -> bool {
        use Precedence::*;
        let own = self.precedence(operand);
        self.style == Style::Readable
            && match context {
                Or => own == And,
                BitOr | BitXor | BitAnd | Shift => own != context && own < Prefix,
                Equality | Relation => matches!(own, Equality | Relation),
                _ => false,
            }
    }

    pub fn conditional(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        let [condition, then] =
            [condition, then].map(|part| self.parenthesized_if(self.precedence(part) <= Precedence::Conditional, part));
        let otherwise = self.operand(otherwise, Precedence::Conditional);
        self.add(Node::Conditional(condition, then, otherwise), Precedence::Conditional)
    }

    pub fn mentions(&self, expr: Expr, variables: &FxHashSet<ValueId>) -> bool {
        let mut found = false;
        self.tokens(expr, |token| found |= matches!(token, Token::Variable(read) if variables.contains(&read)));
        found
    }

    /// Visits the text of `root` in order. It does not recurse, because an `emitc.expression` can be of any depth.
    pub fn tokens<'a>(&'a self, root: Expr, mut visit: impl FnMut(Token<'a>)) {
        let mut pending = smallvec::SmallVec::<Result<Expr, &'a str>, 32>::from_iter([Ok(root)]);
        while let Some(next) = pending.pop() {
            let node = match next {
                Ok(expr) => self.node(expr),
                Err(text) => {
                    visit(Token::Text(text));
                    continue;
                }
            };
            let mut then = |parts: &[Result<Expr, &'a str>]| pending.extend(parts.iter().rev().copied());
            match *node {
                Node::Text(ref text) => visit(Token::Text(text)),
                Node::Variable(value) => visit(Token::Variable(value)),
                Node::Parenthesized(inner) => then(&[Err("("), Ok(inner), Err(")")]),
                Node::Prefix(ref sign, operand) => then(&[Err(sign), Ok(operand)]),
                Node::Binary(lhs, Operator(sign, _), rhs) => then(&[Ok(lhs), Err(" "), Err(sign), Err(" "), Ok(rhs)]),
                Node::Conditional(test, yes, no) => then(&[Ok(test), Err(" ? "), Ok(yes), Err(" : "), Ok(no)]),
                Node::Index(base, index) => then(&[Ok(base), Err("["), Ok(index), Err("]")]),
                Node::Member(base, ref member) => then(&[Ok(base), Err(member)]),
                Node::MemberCall(receiver, call) => then(&[Ok(receiver), Ok(call)]),
                Node::Call(ref callee, ref arguments) => {
                    then(&[Err(")")]);
                    for (position, &argument) in arguments.iter().enumerate().rev() {
                        then(&[Err(if position == 0 { "" } else { ", " }), Ok(argument)]);
                    }
                    then(&[Err(callee), Err("(")]);
                }
            }
        }
    }
}

/// How tightly a piece of C text holds together, as far as a glance can tell.
fn precedence_of(text: &str) -> Precedence {
    let (body, tightest) = match text.strip_prefix('-') {
        Some(magnitude) => (magnitude, Precedence::Prefix),
        None => (text, Precedence::Primary),
    };
    let is_number = body.starts_with(|c: char| c.is_ascii_digit()) && body.trim_end_matches('f').parse::<f64>().is_ok();
    let rest = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.:".contains(c));
    let is_enclosed = |open: char, close: char| {
        let inside = rest.strip_circumfix(open, close);
        inside.is_some_and(|inside| !inside.replace("\\\\", "").replace("\\\"", "").contains([open, close]))
    };
    let is_whole =
        is_number || rest.is_empty() || is_enclosed('(', ')') || is_enclosed('"', '"') || is_enclosed('\'', '\'');
    if is_whole { tightest } else { Precedence::Unknown }
}
