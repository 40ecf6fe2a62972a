//! `emitc.expression` ops, whose operators `mlir-translate` prints as one C expression.

use super::opaque::join_operands;
use super::{Generator, Value};

impl Generator {
    pub(super) fn generate_expression(&mut self) -> Value {
        let ty = self.pick(&["ui64", "ui32", "ui8", "i16"]);
        let has_side_effect = self.rng.u8(..3) == 0;
        let mut operands = vec![];
        for _ in 0..self.rng.u8(1..4) {
            let operand = self.operand(&[ty]);
            // The cast stores a literal in a variable, so that reading it is sequenced before the side effect.
            let is_stored = has_side_effect || operands.iter().any(|it: &Value| it.name == operand.name);
            operands.push(if is_stored { self.cast(operand, ty) } else { operand });
        }
        let ((names, types), inlining) = (join_operands(&operands), self.pick(&["", "", "", " noinline"]));
        let expression = self.define(ty, &format!("expression {names}{inlining} : ({types}) -> {ty} {{"));
        let mut root = operands[0].clone();
        let operator_count = self.rng.usize(1..5);
        let side_effect_index = has_side_effect.then(|| self.rng.usize(..operator_count));
        for index in 0..operator_count {
            let operand = self.pick(&operands);
            root = match side_effect_index {
                Some(chosen) if chosen == index => self.call_opaque("record", &[root], "", ty),
                // `SQUARE` would repeat the side effect.
                _ => self.apply_operator(root, operand, !has_side_effect),
            };
        }
        self.text += &format!("yield {} : {ty}\n}}\n", root.name);
        expression
    }

    fn apply_operator(&mut self, root: Value, operand: Value, may_repeat_root: bool) -> Value {
        let ty = root.ty;
        // Narrow operands are promoted to `int`, in which a product may overflow.
        let can_multiply = matches!(ty, "ui32" | "ui64");
        match self.rng.u8(..8) {
            0 if can_multiply && may_repeat_root && self.text.ends_with("{\n") => {
                let sum = self.binary("add", &root, &operand, ty);
                self.call_opaque("SQUARE", &[sum], "", ty)
            }
            1 if can_multiply => self.call_opaque("SUCCESSOR", &[root], "", ty),
            2 if can_multiply => self.binary("mul", &root, &operand, ty),
            3 => self.define(ty, &format!("bitwise_not {} : ({ty}) -> {ty}", root.name)),
            4 => {
                let condition = self.binary("cmp lt,", &root, &operand, "i1");
                let other = self.constant(ty, 100);
                self.define(ty, &format!("conditional {}, {}, {} : {ty}", condition.name, operand.name, other.name))
            }
            _ => {
                let op = self.pick(&["add", "sub", "bitwise_xor", "bitwise_and"]);
                if self.rng.bool() {
                    self.binary(op, &root, &operand, ty)
                } else {
                    self.binary(op, &operand, &root, ty)
                }
            }
        }
    }
}
