//! The C expression for each op that has a value.

use mlir_lens_analysis::dominance_order_with_unreachable;
use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::types::SizeKind;
use mlir_lens_ir::{Attr, Block, Name, Op, Type, Value, comma_separated};

use super::arithmetic::CType;
use super::library::{self, Callee};
use super::operators::binary_operator;
use super::plan::{Placement, Plan, get_update_sign, is_designator, operand_position};
use super::scopes::Scopes;
use super::table::Table;
use super::tree::{Expr, Node, Operator, Precedence, Tree};
use super::{Context, ExportOptions, Style, constants, types};

/// An expression that gives an op's value once it is converted to the op's result type.
#[derive(Clone, Copy)]
pub struct Term {
    pub expr: Expr,
    pub ty: CType,
    /// The value of an integer literal.
    pub number: Option<i128>,
    /// It is, or is part of, a `const` global.
    pub is_const: bool,
    /// It is a comparison that another operator is the exact opposite of, which NaN can prevent.
    pub is_total_comparison: bool,
    /// It is the text of an `emitc.literal`, whose precedence is not known.
    pub is_pasted: bool,
}

impl Term {
    pub fn new(expr: Expr, ty: CType) -> Term {
        Term { expr, ty, number: None, is_const: false, is_total_comparison: false, is_pasted: false }
    }
}

pub struct Terms<'a> {
    pub options: ExportOptions,
    pub context: &'a Context,
    pub tree: Tree,
    scopes: &'a Scopes<'a>,
    plan: &'a Plan,
    inlined: Table<Option<Term>>,
}

impl<'a> Terms<'a> {
    pub fn new(
        root: Op<'a>,
        options: ExportOptions,
        context: &'a Context,
        scopes: &'a Scopes<'a>,
        plan: &'a Plan,
    ) -> Terms<'a> {
        let mut terms =
            Terms { tree: Tree::new(options.style), options, context, scopes, plan, inlined: plan.placements.alike() };
        terms.build(root);
        terms
    }

    pub fn get_c_type(&self, ty: &Type) -> CType {
        CType::of(ty, self.context.size_width)
    }

    /// Runs `spell` in the upstream style if the meaning of `op` depends on its exact spelling.
    fn with_style_of<T>(&mut self, op: Op<'a>, spell: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.options.style;
        let style = if self.plan.verbatim_ops.contains(&op.id) { Style::Upstream } else { outer };
        (self.options.style, self.tree.style) = (style, style);
        let result = spell(self);
        (self.options.style, self.tree.style) = (outer, outer);
        result
    }

    /// Builds the terms of inlined values ahead of their uses, so that a long chain of them needs no recursion.
    fn build(&mut self, op: Op<'a>) {
        if op.is(EmitC::Expression) {
            for (argument, operand) in op.region(0).arguments().zip(op.operands()) {
                self.inlined[argument] = Some(self.of(operand));
            }
        }
        for region in op.regions() {
            self.with_style_of(op, |terms| {
                let blocks = dominance_order_with_unreachable(region);
                blocks.into_iter().flat_map(Block::ops).for_each(|inner| terms.build(inner));
            });
        }
        if let Some(result) = op.results().next().filter(|&result| self.plan.placements[result] == Placement::Inlined) {
            self.inlined[result] = Some(self.computed_by(op));
        }
    }

    /// What a use of `value` is written as.
    pub fn of(&mut self, value: Value<'a>) -> Term {
        self.inlined[value].unwrap_or_else(|| {
            Term::new(self.tree.add(Node::Variable(value.id), Precedence::Primary), self.get_c_type(value.ty()))
        })
    }

    /// `value` where C converts it to its type, as in an assignment.
    pub fn assigned(&mut self, value: Value<'a>) -> Expr {
        let term = self.of(value);
        self.unqualified(term, value.ty()).expr
    }

    pub fn exactly(&mut self, value: Value<'a>) -> Term {
        let term = self.of(value);
        self.exact(term, value.ty())
    }

    /// `value` for code that we cannot see, whose meaning may depend on the type.
    pub fn passed(&mut self, value: Value<'a>) -> Term {
        let term = self.of(value);
        if self.options.cpp { self.typed(term, value.ty()) } else { self.promoted(term, value.ty()) }
    }

    /// The expression that `op` evaluates.
    pub fn computed_by(&mut self, op: Op<'a>) -> Term {
        if !self.plan.verbatim_ops.contains(&op.id) {
            return self.spell(op);
        }
        let term = self.with_style_of(op, |terms| terms.spell(op));
        Term { is_const: term.is_const, is_pasted: true, ..Term::new(term.expr, CType::Unknown) }
    }

    fn spell(&mut self, op: Op<'a>) -> Term {
        if let Some(operator) = binary_operator(op) {
            return self.binary(op.operand(0), operator, op.operand(1));
        }
        if is_designator(op) && !op.is(EmitC::Expression) {
            return self.designator(op);
        }
        match op.kind() {
            Some(EmitC::Constant | EmitC::Variable) => {
                self.constant(op.attrs().get("value").unwrap_or(&Attr::Unit), op)
            }
            Some(EmitC::UnaryMinus) => self.unary("-", op.operand(0)),
            Some(EmitC::UnaryPlus) => self.unary("+", op.operand(0)),
            Some(EmitC::BitwiseNot) => self.unary("~", op.operand(0)),
            Some(EmitC::LogicalNot) => self.not(op.operand(0)),
            Some(EmitC::Conditional) => self.select(op),
            Some(EmitC::Cast) => {
                let term = self.of(op.operand(0));
                self.convert(term, op.operand(0).ty(), op.result().ty())
            }
            Some(EmitC::Load) => self.load(op),
            Some(EmitC::Apply) if op.text("applicableOperator") == "*" => {
                let pointer = self.exactly(op.operand(0));
                Term::new(self.tree.prefix("*", pointer.expr), self.get_c_type(op.result().ty()))
            }
            Some(EmitC::Apply | EmitC::AddressOf) => self.address(op),
            Some(EmitC::CallOpaque | EmitC::MemberCallOpaque) => self.opaque_call(op),
            _ if let Some(sign) = get_update_sign(op) => self.increment(op, sign),
            Some(EmitC::Expression) => self.of(op.region(0).terminator().unwrap_or(op).operand(0)),
            _ => {
                debug_assert!(op.is(EmitC::Call) || op.is(Func::Call));
                let may_be_overloaded = self.options.cpp && self.context.user_text.words.contains(op.text("callee"));
                let pass = |operand| if may_be_overloaded { self.passed(operand).expr } else { self.assigned(operand) };
                let arguments = op.operands().map(pass).collect();
                let call = Node::Call(self.scopes.c_name(op, "callee").into(), arguments);
                let ty = op.result_types().next().map_or(CType::Declared, |ty| self.get_c_type(ty));
                Term::new(self.tree.add(call, Precedence::Postfix), ty)
            }
        }
    }

    fn constant(&mut self, value: &Attr, op: Op<'a>) -> Term {
        let ty = match op.result().ty() {
            Type::LValue(ty) => ty,
            ty => ty,
        };
        match value {
            _ if !self.options.is_readable() => {}
            Attr::Bool(_) | Attr::Int(_, Type::Int(1, _)) => {
                return self.integer((value.as_int() != Some(0)).into(), CType::Bool);
            }
            Attr::Int(number, own) => return self.integer(constants::number(*number, own), self.get_c_type(ty)),
            Attr::Float(float) => return self.float(*float),
            Attr::COpaque(text) => return self.opaque(text, ty),
            _ => {}
        }
        Term::new(self.tree.text(&constants::spell(value, self.options.style)), CType::Declared)
    }

    /// The user's own text for a value of type `ty`.
    fn opaque(&mut self, text: &str, ty: &Type) -> Term {
        let (expr, declared) = (self.tree.text(text), self.get_c_type(ty));
        let number = text.parse::<i32>().ok().filter(|number| number.to_string() == text && *number != i32::MIN);
        if let Some(number) = number.filter(|_| declared.is_arithmetic()) {
            return Term {
                number: Some(number.into()),
                ..Term::new(expr, constants::integer(number.into(), CType::INT).1)
            };
        }
        let is_decimal = |text: &str| text.contains('.') && text.parse::<f64>().is_ok();
        let own = match library::macro_type(text, self.context.size_width) {
            _ if !declared.is_arithmetic() && (text.starts_with('"') || text == "NULL") => declared,
            _ if !declared.is_arithmetic() => CType::Unknown,
            Some(own) => own,
            None if is_decimal(text) => CType::DOUBLE,
            None if text.strip_suffix('f').is_some_and(is_decimal) => CType::FLOAT,
            None => CType::Unknown,
        };
        Term::new(expr, own)
    }

    fn load(&mut self, op: Op<'a>) -> Term {
        let (place, ty) = (self.of(op.operand(0)), op.result().ty());
        if self.options.is_readable() {
            return self.unqualified(Term { ty: self.get_c_type(ty), ..place }, ty);
        }
        // For `mlir-translate` a load binds as tightly as a call.
        Term::new(self.tree.add(Node::Prefix("".into(), place.expr), Precedence::Postfix), CType::Unknown)
    }

    fn increment(&mut self, op: Op<'a>, sign: &str) -> Term {
        let object = self.of(op.operand(0)).expr;
        let expr = if matches!(op.kind(), Some(EmitC::PreIncrement | EmitC::PreDecrement)) {
            self.tree.prefix(sign, object)
        } else {
            let object = self.parenthesize_designator(object);
            self.tree.add(Node::Member(object, sign.into()), Precedence::Postfix)
        };
        Term::new(expr, self.get_c_type(op.result().ty()))
    }

    /// `object` before a postfix operator. The upstream style gives `*p` the precedence of a name.
    fn parenthesize_designator(&mut self, object: Expr) -> Expr {
        match self.tree.node(object) {
            Node::Prefix(..) => self.tree.add(Node::Parenthesized(object), Precedence::Primary),
            _ => self.tree.operand(object, Precedence::Postfix),
        }
    }

    fn address(&mut self, op: Op<'a>) -> Term {
        let place = self.of(op.operand(0));
        let simpler = match *self.tree.node(place.expr) {
            _ if !self.options.is_readable() => None,
            Node::Index(base, index) if op.operand(0).defining_op().is_some_and(indexes_a_pointer) => {
                let base = self.tree.without_parentheses(base);
                let is_first = matches!(self.tree.node(index), Node::Text(text) if text == "0");
                let is_simple = self.tree.precedence(index) > Precedence::Sum;
                let sum = Operator("+", Precedence::Sum);
                is_first.then_some(base).or_else(|| is_simple.then(|| self.tree.binary(base, sum, index)))
            }
            _ => self.tree.strip_prefix("*", place.expr),
        };
        let expr = simpler.unwrap_or_else(|| self.tree.prefix("&", place.expr));
        self.unqualified(Term { is_const: place.is_const, ..Term::new(expr, CType::Declared) }, op.result().ty())
    }

    fn designator(&mut self, op: Op<'a>) -> Term {
        let is_readable = self.options.is_readable();
        // `mlir-translate` pastes these together as text.
        let binding = |own| if is_readable { own } else { Precedence::Primary };
        let ty = self.get_c_type(op.result().ty());
        let base = match op.kind() {
            Some(EmitC::Literal) => {
                let expr = self.tree.add(Node::Text(op.text("value").into()), Precedence::Primary);
                return Term { is_pasted: true, ..Term::new(expr, ty) };
            }
            Some(EmitC::GetField) => return Term::new(self.tree.text(&self.scopes.c_name(op, "field_name")), ty),
            Some(EmitC::GetGlobal) => {
                let is_const = is_readable
                    && self.scopes.find(op, op.text("name")).is_some_and(|global| global.attrs.has("const_specifier"));
                return Term { is_const, ..Term::new(self.tree.text(&self.scopes.c_name(op, "name")), ty) };
            }
            _ => self.exactly(op.operand(0)),
        };
        if op.is(EmitC::Dereference) {
            let pointer = self.tree.operand(base.expr, Precedence::Prefix);
            return Term::new(self.tree.add(Node::Prefix("*".into(), pointer), binding(Precedence::Prefix)), ty);
        }
        let pointer = self.tree.strip_prefix("*", base.expr).filter(|_| is_readable && op.is(EmitC::Member));
        let mut expr = self.tree.operand(pointer.unwrap_or(base.expr), Precedence::Postfix);
        if !op.is(EmitC::Subscript) {
            let sign = if op.is(EmitC::MemberOfPtr) || pointer.is_some() { "->" } else { "." };
            let member = [sign, op.text("member")].concat();
            expr = self.tree.add(Node::Member(expr, member.into()), binding(Precedence::Postfix));
        }
        for index in op.operands().skip(1) {
            let index = match (op.operand(0).ty(), self.of(index)) {
                (Type::COpaque(_), _) => self.passed(index),
                (_, term) => self.offset(term, index.ty()),
            };
            expr = self.tree.add(Node::Index(expr, index.expr), binding(Precedence::Postfix));
        }
        Term { is_const: base.is_const, ..Term::new(expr, ty) }
    }

    fn opaque_call(&mut self, op: Op<'a>) -> Term {
        let (callee, style) = (library::callee(op, self.context), self.options.style);
        let arguments = match op.attrs().get("args").and_then(Attr::as_array) {
            None => op.group("operands").map(|operand| self.opaque_argument(operand, callee)).collect(),
            Some(arguments) => arguments
                .iter()
                .map(|argument| match operand_position(op, argument) {
                    // A suffix or a macro would give the number another type.
                    None if let Attr::Int(number @ -0x7FFF_FFFF_FFFF_FFFF.., ty) = argument
                        && *ty != Type::I1
                        && constants::number(*number, ty) == (*number).into() =>
                    {
                        self.tree.text(&number.to_string())
                    }
                    None => self.tree.text(&constants::spell(argument, style)),
                    Some(position) => {
                        let expr = self.opaque_argument(op.operand(position), callee);
                        if self.options.is_readable() { expr } else { self.tree.operand(expr, Precedence::Postfix) }
                    }
                })
                .collect(),
        };
        let name: Name = match op.attrs().get("template_args").and_then(Attr::as_array) {
            None => op.text("callee").into(),
            Some(arguments) => {
                let arguments = comma_separated(arguments.iter().map(|argument| constants::spell(argument, style)));
                format!("{}<{arguments}>", op.text("callee")).into()
            }
        };
        if op.is(EmitC::MemberCallOpaque) {
            let sign = if matches!(op.operand(0).ty(), Type::Ptr(_)) { "->" } else { "." };
            let receiver = self.passed(op.operand(0)).expr;
            let receiver = self.parenthesize_designator(receiver);
            let call = self.tree.add(Node::Call([sign, &name].concat().into(), arguments), Precedence::Postfix);
            return Term::new(self.tree.add(Node::MemberCall(receiver, call), Precedence::Postfix), CType::Unknown);
        }
        let (ty, precedence) = match callee {
            Callee::Measure if self.options.is_readable() => {
                (CType::size(self.context.size_width, false), Precedence::Prefix)
            }
            Callee::Math(ty) => (ty, Precedence::Postfix),
            _ => (self.returned_by_own_function(op).unwrap_or(CType::Unknown), Precedence::Postfix),
        };
        Term::new(self.tree.add(Node::Call(name, arguments), precedence), ty)
    }

    /// The type of an opaque call, if what it calls is a function of the module.
    fn returned_by_own_function(&self, call: Op<'a>) -> Option<CType> {
        let function = self.scopes.find(call, call.text("callee"))?;
        let [returned] = &function.attrs.ty("function_type").as_function()?.results[..] else { return None };
        call.result_types().eq([returned]).then(|| self.get_c_type(returned))
    }

    fn opaque_argument(&mut self, value: Value<'a>, callee: Callee) -> Expr {
        let term = self.of(value);
        let is_size = matches!(value.ty(), Type::Index | Type::Size(SizeKind::Size));
        match callee {
            Callee::Procedure if is_size || matches!(value.ty(), Type::Ptr(_)) => term.expr,
            Callee::Procedure => self.exact(term, value.ty()).expr,
            // `sizeof` tells an array from a pointer, and a `bool` from the `int` that a comparison gives.
            Callee::Measure if self.options.is_readable() && self.is_folded_scalar(value) => {
                self.cast(term.expr, value.ty()).expr
            }
            Callee::Opaque => self.typed(term, value.ty()).expr,
            _ => self.passed(value).expr,
        }
    }

    fn is_folded_scalar(&self, value: Value<'a>) -> bool {
        let is_computed = value.defining_op().is_some_and(|op| !is_designator(op) && !op.is(EmitC::Load));
        self.plan.is_inlined(value) && is_computed && !types::may_be_class(value.ty())
    }
}

fn indexes_a_pointer(op: Op<'_>) -> bool {
    op.is(EmitC::Subscript) && matches!(op.operand(0).ty(), Type::Ptr(_))
}
