//! The blocks of a function, and the jumps between them.

use mlir_lens_ir::{Block, Op, Region, Value};
use rustc_hash::FxHashSet;

use super::plan::{Placement, is_hoisted};
use super::statements::Emitter;
use super::tree::Expr;
use super::types;

impl<'a> Emitter<'a> {
    /// Writes the body of a function that has several blocks.
    pub fn blocks(&mut self, body: Region<'a>) {
        body.blocks().flat_map(Block::ops).for_each(|op| op.walk(&mut |op| self.declare_at_top(op)));
        for argument in body.blocks().skip(1).flat_map(Block::arguments) {
            self.declare(argument);
            self.out.end_line(";");
        }
        let targets: FxHashSet<_> =
            body.blocks().filter_map(Block::last_op).flat_map(Op::successors).map(|block| block.id).collect();
        for (position, block) in body.blocks().enumerate().filter(|(_, block)| targets.contains(&block.id)) {
            self.labels.insert(block.id, self.names.label(block, position));
        }
        for block in body.blocks() {
            if let Some(label) = self.labels.get(&block.id) {
                let depth = std::mem::take(&mut self.out.depth);
                self.out.end_line(&format!("{label}:"));
                self.out.depth = depth;
            }
            self.statements_of(Some(block)).for_each(|op| self.statement(op));
        }
    }

    fn declare_at_top(&mut self, op: Op<'a>) {
        for result in op.results() {
            if self.plan.placements[result] != Placement::Declared || !is_hoisted(op, &self.options) {
                continue;
            }
            self.declare(result);
            if self.is_initialized_at_top(op) {
                self.out.write(" = ");
                let value = self.terms.computed_by(op);
                self.expression(value.expr);
            }
            self.out.end_line(";");
        }
    }

    pub fn conditional_jump(&mut self, op: Op<'a>) {
        let condition = self.terms.condition(op.operand(0));
        self.head("if", condition.expr);
        self.jump(op, 0, true);
        self.out.close("");
        self.out.open("} else {");
        self.jump(op, 1, true);
        self.out.close("}\n");
    }

    /// Passes arguments to successor number `edge` of `op`, and goes there.
    pub fn jump(&mut self, op: Op<'a>, edge: usize, is_braced: bool) {
        let Some(target) = op.successors().nth(edge) else { return };
        let passed_later: usize = op.successors().skip(edge).map(|block| block.arguments().len()).sum();
        let values = op.operands().skip(op.operands().len().saturating_sub(passed_later));
        let is_readable = self.options.is_readable();
        let moves = target.arguments().zip(values).filter(|(argument, value)| !is_readable || argument != value);
        let mut moves: Vec<_> = moves.map(|(argument, value)| (argument, self.terms.assigned(value))).collect();
        let clobbered = if is_readable { self.clobbered(&moves) } else { vec![] };
        // No other jump may enter the scope of the copies.
        let needs_braces = !clobbered.is_empty() && !is_braced;
        if needs_braces {
            self.out.open("{");
        }
        let outer = self.names.enter_scope();
        for position in clobbered {
            let (argument, value) = moves[position];
            let copy = self.names.temporary(argument);
            self.set(&types::declaration(argument.ty(), &copy), value);
            moves[position].1 = self.terms.tree.text(&copy);
        }
        for (argument, value) in moves {
            let name = self.names.of(argument).clone();
            self.set(&name, value);
        }
        self.names.leave_scope(outer);
        if needs_braces {
            self.out.close("}\n");
        }
        self.out.end_line(&format!("goto {};", self.labels.get(&target.id).map_or("", |label| label)));
    }

    fn set(&mut self, target: &str, value: Expr) {
        self.out.write(target);
        self.out.write(" = ");
        self.expression(value);
        self.out.end_line(";");
    }

    /// The positions of the moves that read what an earlier move writes.
    fn clobbered(&self, moves: &[(Value<'a>, Expr)]) -> Vec<usize> {
        let (mut written, mut clobbered) = (FxHashSet::default(), vec![]);
        for (position, &(argument, value)) in moves.iter().enumerate() {
            clobbered.extend(self.terms.tree.mentions(value, &written).then_some(position));
            written.insert(argument.id);
        }
        clobbered
    }
}
