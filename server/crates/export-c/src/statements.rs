//! The emitter, and the statements that fit on a line.

use mlir_lens_dialects::emitc::{Piece, verbatim_pieces};
use mlir_lens_dialects::{Builtin, Cf, EmitC, Func};
use mlir_lens_ir::{Attr, Block, BlockId, Name, Op, Type, Value};
use mlir_lens_lower::Writer;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::names::Names;
use super::plan::{Placement, Plan, get_update_sign, is_function, is_hoisted, is_uninitialized};
use super::scopes::Scopes;
use super::table::Table;
use super::terms::Terms;
use super::tree::{Expr, Node, Precedence, Token};
use super::{Context, ExportOptions, library, types};

pub struct Emitter<'a> {
    pub root: Op<'a>,
    pub options: ExportOptions,
    pub scopes: &'a Scopes<'a>,
    pub plan: &'a Plan,
    pub terms: Terms<'a>,
    pub names: Names,
    pub labels: FxHashMap<BlockId, Name>,
    pub out: Writer,
    /// The inlined values whose operands are in the source map already.
    mapped: Table<bool>,
}

impl<'a> Emitter<'a> {
    pub fn new(
        root: Op<'a>,
        options: ExportOptions,
        context: &'a Context,
        scopes: &'a Scopes<'a>,
        plan: &'a Plan,
    ) -> Emitter<'a> {
        Emitter {
            root,
            scopes,
            plan,
            terms: Terms::new(root, options.clone(), context, scopes, plan),
            names: Names::new(options.style, plan, context.user_text.clone()),
            labels: FxHashMap::default(),
            out: Writer::default(),
            mapped: plan.placements.alike(),
            options,
        }
    }

    /// The ops of `block` that are statements of their own.
    pub fn statements_of(&self, block: Option<Block<'a>>) -> impl DoubleEndedIterator<Item = Op<'a>> + Clone + use<'a> {
        let (plan, is_readable) = (self.plan, self.options.is_readable());
        let is_needed = move |op: &Op<'a>| plan.is_statement(*op) && !(is_readable && assigns_itself(*op, plan));
        block.into_iter().flat_map(Block::ops).filter(is_needed)
    }

    /// Writes statements that stand between one pair of braces.
    pub fn scope(&mut self, statements: impl Iterator<Item = Op<'a>>) {
        let (names, depth) = (self.names.enter_scope(), self.out.depth);
        statements.for_each(|op| self.statement(op));
        self.names.leave_scope(names);
        self.out.depth = depth;
    }

    pub fn statement(&mut self, op: Op<'a>) {
        let first_line = self.out.line;
        self.map_operands(op);
        match op.kind() {
            _ if is_function(op) => self.function(op),
            Some(EmitC::Assign) => self.assignment(op),
            _ if let Some(sign) = get_update_sign(op).filter(|_| op.results().len() == 0) => self.update(op, sign),
            Some(EmitC::Verbatim) => self.verbatim(op),
            Some(EmitC::Return) => self.return_statement(op),
            Some(EmitC::For) => self.for_loop(op),
            Some(EmitC::Do) => self.do_loop(op),
            Some(EmitC::If) => self.if_statement(op),
            Some(EmitC::Switch) => self.switch(op),
            Some(EmitC::Include) => self.include(op),
            Some(EmitC::Global | EmitC::Field) => self.global(op),
            Some(EmitC::DeclareFunc) => self.prototype(op),
            Some(EmitC::Class) => self.class(op),
            Some(EmitC::File) => self.file(op),
            None if op.is(Builtin::Module) => self.module(op),
            None if op.is(Func::Return) => self.return_statement(op),
            None if op.is(Cf::Br) => self.jump(op, 0, false),
            None if op.is(Cf::CondBr) => self.conditional_jump(op),
            _ => self.evaluation(op),
        }
        self.out.map(op.span(), first_line..self.out.line);
    }

    /// Maps the ops that are inlined into `op` to the line at hand.
    pub fn map_operands(&mut self, op: Op<'a>) {
        let inputs = |op: Op<'a>| {
            let yielded = op.is(EmitC::Expression).then(|| op.region(0).terminator()).flatten();
            op.operands().chain(yielded.into_iter().flat_map(Op::operands))
        };
        let mut pending: SmallVec<Value<'a>, 16> = inputs(op).collect();
        while let Some(value) = pending.pop() {
            let Some(inlined) = value.defining_op().filter(|_| self.plan.is_inlined(value)) else { continue };
            self.out.map_folded(inlined.span());
            if !std::mem::replace(&mut self.mapped[value], true) {
                pending.extend(inputs(inlined));
            }
        }
    }

    pub fn expression(&mut self, expr: Expr) {
        self.terms.tree.tokens(expr, |token| match token {
            Token::Text(text) => self.out.write(text),
            Token::Variable(value) => self.out.write_untouched(self.names.of(self.root.body.value(value))),
        });
    }

    pub fn declare(&mut self, value: Value<'a>) {
        // An array cannot be copied, so what is computed from one is held as a pointer.
        let is_storage = value.defining_op().is_none_or(|op| op.operands().len() == 0);
        let ty = if is_storage || !self.options.is_readable() { value.ty() } else { &types::decayed(value.ty()) };
        self.out.write(&types::declaration(ty, self.names.of(value)));
    }

    /// `mlir-translate` leaves out the semicolon outside functions.
    fn end_statement(&mut self, op: Op<'a>) {
        let is_in_module = !self.options.is_readable() && op.parent().is_some_and(|parent| parent.is(Builtin::Module));
        self.out.end_line(if is_in_module { "" } else { ";" });
    }

    /// Whether the declaration at the top of the function also gives `op` its value.
    pub fn is_initialized_at_top(&self, op: Op<'a>) -> bool {
        self.options.is_readable() && op.is(EmitC::Constant) && matches!(op.result().ty(), Type::Array(_))
    }

    fn evaluation(&mut self, op: Op<'a>) {
        let is_hoisted = is_hoisted(op, &self.options);
        if is_hoisted && self.options.is_readable() && (is_uninitialized(op) || self.is_initialized_at_top(op)) {
            return;
        }
        match op.results().len() {
            0 => {}
            1 if self.plan.placements[op.result()] == Placement::Discarded => {
                let gives_pointer = matches!(op.result().ty(), Type::Ptr(_));
                self.out.write(if gives_pointer && op.is(EmitC::CallOpaque) && library::allocates(op) {
                    "(void)!"
                } else {
                    ""
                });
            }
            1 if is_uninitialized(op) => {
                if !is_hoisted {
                    self.declare(op.result());
                }
                return self.end_statement(op);
            }
            1 if is_hoisted => {
                self.out.write(self.names.of(op.result()));
                self.out.write(" = ");
                let is_braced = matches!(op.get("value"), Some(Attr::COpaque(text)) if text.starts_with('{'));
                if is_braced && self.options.is_readable() && !self.options.cpp {
                    self.out.write(&format!("({})", types::declaration(op.result().ty(), "")));
                }
            }
            1 => {
                self.declare(op.result());
                self.out.write(" = ");
            }
            _ => self.tie_results(op, is_hoisted),
        }
        let term = self.terms.computed_by(op);
        let term = op.result_types().next().map_or(term, |ty| self.terms.unqualified(term, ty));
        self.expression(term.expr);
        self.end_statement(op);
    }

    fn tie_results(&mut self, op: Op<'a>, are_declared: bool) {
        for result in op.results().filter(|_| !are_declared) {
            self.declare(result);
            self.out.end_line(";");
        }
        let results = op.results().map(|result| self.terms.of(result).expr).collect();
        let tie = self.terms.tree.add(Node::Call("std::tie".into(), results), Precedence::Postfix);
        self.expression(tie);
        self.out.write(" = ");
    }

    fn assignment(&mut self, op: Op<'a>) {
        let target = op.operand(0);
        if self.plan.placements[target] == Placement::DeclaredLater && !self.names.is_given(target) {
            self.out.map_folded(target.defining_op().unwrap_or(op).span());
            self.declare(target);
        } else {
            let place = self.terms.of(target);
            self.expression(place.expr);
        }
        self.out.write(" = ");
        let value = self.terms.assigned(op.operand(1));
        self.expression(value);
        self.end_statement(op);
    }

    /// A compound assignment. C computes it in the operands' types, so the value needs its exact type.
    fn update(&mut self, op: Op<'a>, sign: &str) {
        let (object, value) = (self.terms.of(op.operand(0)), self.terms.exactly(op.operand(1)));
        self.expression(object.expr);
        self.out.write(&format!(" {sign} "));
        self.expression(value.expr);
        self.end_statement(op);
    }

    fn return_statement(&mut self, op: Op<'a>) {
        let value = match op.operands().len() {
            0 => return self.out.end_line("return;"),
            1 => self.terms.assigned(op.operand(0)),
            _ => {
                let members = op.operands().map(|operand| self.terms.exactly(operand).expr).collect();
                self.terms.tree.add(Node::Call("std::make_tuple".into(), members), Precedence::Postfix)
            }
        };
        self.out.write("return ");
        self.expression(value);
        self.out.end_line(";");
    }

    fn verbatim(&mut self, op: Op<'a>) {
        let (text, is_readable) = (op.attrs().text("value"), self.options.is_readable());
        let write = if is_readable { Writer::write_untouched } else { Writer::write };
        if is_readable && text.starts_with('}') {
            self.out.close("");
        }
        let mut arguments = op.operands();
        for piece in verbatim_pieces(op).unwrap_or_default() {
            match piece {
                Piece::Text(text) => write(&mut self.out, text),
                Piece::Placeholder => arguments.next().into_iter().for_each(|it| self.verbatim_argument(it)),
            }
        }
        let is_specifier = text.starts_with("alignas(") && text.ends_with(')') && op.ancestors().any(is_function);
        match is_readable {
            true if text.ends_with('{') => self.out.open(""),
            true if is_specifier => self.out.write(" "),
            _ => self.out.end_line(""),
        }
    }

    fn verbatim_argument(&mut self, argument: Value<'a>) {
        let expr = self.terms.assigned(argument);
        let is_pasted = argument.defining_op().is_some_and(|op| self.plan.verbatim_ops.contains(&op.id));
        let expr = if self.options.is_readable() && !is_pasted {
            self.terms.tree.operand(expr, Precedence::Postfix)
        } else {
            expr
        };
        self.expression(expr);
    }
}

/// Whether `op` would read `x = x`, as when a loop passes a value on unchanged.
fn assigns_itself(op: Op<'_>, plan: &Plan) -> bool {
    let loads_target = |load: Op<'_>| load.is(EmitC::Load) && load.operand(0) == op.operand(0);
    op.is(EmitC::Assign)
        && plan.is_inlined(op.operand(1))
        && op.operand(0).defining_op().is_some_and(|target| target.is(EmitC::Variable))
        && op.operand(1).defining_op().is_some_and(loads_target)
}
