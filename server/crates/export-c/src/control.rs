//! Loops, `if` and `switch`.

use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::{Block, Op, Region};
use rustc_hash::FxHashSet;

use super::arithmetic::CType;
use super::constants;
use super::operators::LESS;
use super::plan::is_break;
use super::statements::Emitter;
use super::tree::Expr;

impl<'a> Emitter<'a> {
    fn statements_in(&self, region: Region<'a>) -> impl DoubleEndedIterator<Item = Op<'a>> + Clone + use<'a> {
        self.statements_of(region.entry())
    }

    fn sole_statement(&self, region: Region<'a>) -> Option<Op<'a>> {
        let mut statements = self.statements_in(region);
        statements.next().filter(|_| statements.next().is_none())
    }

    /// Writes `keyword (condition) {`.
    pub fn head(&mut self, keyword: &str, condition: Expr) {
        self.out.write(keyword);
        self.out.write(" (");
        self.expression(condition);
        self.out.open(") {");
    }

    /// Writes `statements` and the brace that closes them, without ending its line.
    fn body(&mut self, statements: impl Iterator<Item = Op<'a>>) {
        self.scope(statements);
        self.out.close("}");
    }

    pub fn for_loop(&mut self, op: Op<'a>) {
        let Some(counter) = op.region(0).arguments().next() else { return };
        let (bound, step) = (op.operand(1), op.operand(2));
        let outer = self.names.enter_scope();
        self.names.enter_loop(counter);
        self.out.write("for (");
        self.declare(counter);
        self.out.write(" = ");
        let start = self.terms.assigned(op.operand(0));
        self.expression(start);
        self.out.write("; ");
        let name = self.names.of(counter).clone();
        let test = if self.options.is_readable() {
            self.terms.binary(counter, LESS, bound).expr
        } else {
            self.out.write(&format!("{name} < "));
            let is_expression = bound.defining_op().is_some_and(|op| op.is(EmitC::Expression));
            let term = self.terms.of(bound);
            self.terms.tree.parenthesized_if(is_expression && self.plan.is_inlined(bound), term.expr)
        };
        self.expression(test);
        let step = self.terms.exactly(step);
        if step.number == Some(1) && self.options.is_readable() && self.terms.get_c_type(counter.ty()) != CType::Bool {
            self.out.write(&["; ++", &name].concat());
        } else {
            self.out.write(&["; ", &name, " += "].concat());
            self.expression(step.expr);
        }
        self.out.open(") {");
        self.body(self.statements_in(op.region(0)));
        self.out.end_line("");
        self.names.leave_loop();
        self.names.leave_scope(outer);
    }

    pub fn do_loop(&mut self, op: Op<'a>) {
        let Some(exit) = op.region(1).terminator() else { return };
        let expression = exit.operand(0).defining_op().filter(|_| !self.options.is_readable());
        let condition = match expression {
            Some(expression) => self.terms.computed_by(expression),
            None => self.terms.condition(exit.operand(0)),
        };
        if self.options.is_readable() && condition.number.is_some_and(|number| number != 0) {
            return self.endless_loop(op.region(0));
        }
        self.out.open("do {");
        self.body(self.statements_in(op.region(0)));
        self.map_operands(exit);
        self.out.write(" while (");
        self.expression(condition.expr);
        self.out.end_line(");");
    }

    /// A loop that only a `break` ends.
    fn endless_loop(&mut self, body: Region<'a>) {
        let only_breaks = |op: &Op<'a>| {
            op.is(EmitC::If)
                && self.sole_statement(op.region(0)).is_some_and(is_break)
                && self.statements_in(op.region(1)).next().is_none()
        };
        // Copies of variables can wait until after a test that neither needs them nor calls anything.
        let is_copy =
            |op: &Op<'a>| op.is(EmitC::Load) && op.operand(0).defining_op().is_some_and(|op| op.is(EmitC::Variable));
        let test = self.statements_in(body).find(|op| !is_copy(op)).filter(only_breaks).filter(|&test| {
            let copies: FxHashSet<_> = self.statements_in(body).take_while(is_copy).map(|op| op.result().id).collect();
            let mut before = body.blocks().flat_map(Block::ops).take_while(|&op| op != test);
            let condition = self.terms.of(test.operand(0));
            copies.is_empty() || !(before.any(may_call) || self.terms.tree.mentions(condition.expr, &copies))
        });
        match test {
            Some(test) => {
                self.map_operands(test);
                self.out.map_folded(test.span());
                let stops = self.terms.condition(test.operand(0));
                let goes_on = self.terms.negation(stops);
                self.head("while", goes_on.expr);
            }
            None => self.out.open("for (;;) {"),
        }
        self.body(self.statements_in(body).filter(|&op| Some(op) != test));
        self.out.end_line("");
    }

    pub fn if_statement(&mut self, op: Op<'a>) {
        let (mut then, mut otherwise) = (op.region(0), op.region(1));
        let mut condition = self.terms.condition(op.operand(0));
        let is_readable = self.options.is_readable();
        let is_blank = |region| is_readable && self.statements_in(region).next().is_none();
        let has_else = !(otherwise.is_empty() || is_blank(then) || is_blank(otherwise));
        if is_blank(then) && !is_blank(otherwise) {
            std::mem::swap(&mut then, &mut otherwise);
            condition = self.terms.negation(condition);
        }
        self.head("if", condition.expr);
        self.body(self.statements_in(then));
        if has_else {
            self.out.write(" else ");
            if let Some(chained) = self.sole_statement(otherwise).filter(|op| is_readable && op.is(EmitC::If)) {
                return self.statement(chained);
            }
            self.out.open("{");
            self.body(self.statements_in(otherwise));
        }
        self.out.end_line("");
    }

    pub fn switch(&mut self, op: Op<'a>) {
        let (term, ty) = (self.terms.of(op.operand(0)), op.operand(0).ty());
        let selector = self.terms.promoted(term, ty);
        self.head("switch", selector.expr);
        self.out.close("");
        for (&value, region) in op.ints("cases").iter().zip(op.regions().skip(1)) {
            // C++ does not let a label narrow to the selector's type.
            let label = match self.terms.get_c_type(ty).promoted() {
                _ if !self.options.is_readable() => value.to_string(),
                promoted @ CType::Int(integer) => match integer.wrap(value.into()) {
                    Some(wrapped) => constants::integer(wrapped, promoted).0,
                    None => format!(
                        "({}){}",
                        super::types::declaration(ty, ""),
                        constants::integer(value.into(), promoted).0
                    ),
                },
                other => constants::integer(value.into(), other).0,
            };
            self.case(&format!("case {label}: {{"), region);
        }
        self.case("default: {", op.region(0));
        self.out.end_line("}");
    }

    fn case(&mut self, label: &str, region: Region<'a>) {
        self.out.open(label);
        self.scope(self.statements_in(region));
        if !(self.options.is_readable() && ends_in_goto(region)) {
            self.out.end_line("break;");
        }
        self.out.close("}\n");
    }
}

fn ends_in_goto(region: Region<'_>) -> bool {
    let last = region.entry().and_then(|block| block.ops().rfind(|op| !op.is(EmitC::Yield)));
    let label = last.filter(|op| op.is(EmitC::Verbatim)).and_then(|op| op.attrs().text("value").strip_prefix("goto "));
    label.and_then(|label| label.strip_suffix(';')).is_some_and(crate::identifiers::is_identifier)
        && region.entry().is_some_and(|block| block.ops().filter(|op| op.is(EmitC::Verbatim)).count() == 1)
}

fn may_call(op: Op<'_>) -> bool {
    op.is(Func::Call)
        || matches!(op.kind(), Some(EmitC::Call | EmitC::CallOpaque | EmitC::MemberCallOpaque | EmitC::Expression))
}
