//! Structured control flow, branches and calls.

use super::scalars::{Scalar, is_fixed_integer, is_float};
use super::{Family, Generator, Value, list, names, operands, parameters, types};

/// `%a, %b = `
pub fn assigned(results: &[Value]) -> String {
    if results.is_empty() { String::new() } else { format!("{} = ", names(results)) }
}

/// `%a = %x, %b = %y`
pub fn initialized(arguments: &[Value], initial: &[Value]) -> String {
    list(arguments.iter().zip(initial).map(|(argument, initial)| format!("{} = {}", argument.name, initial.name)))
}

fn with(first: &str, ty: Scalar, rest: &[Value]) -> Vec<Value> {
    [&[Value::scalar(first, ty)], rest].concat()
}

impl Generator {
    /// Values to pass along, often several of one type so that they can change places.
    pub(super) fn cargo(&mut self) -> Vec<Value> {
        let ty = self.any_type();
        let mut values = Vec::new();
        for _ in 0..self.rng.usize(1..4) {
            let ty = if self.one_in(3) { self.any_type() } else { ty };
            values.push(Value::scalar(&self.operand(ty), ty));
        }
        if self.has(Family::Memrefs) && self.one_in(4) {
            values.extend(self.memrefs_of_one_type());
        }
        self.rng.shuffle(&mut values);
        values
    }

    /// A short block that ends in `terminator` with values like `wanted`.
    pub(super) fn body(&mut self, arguments: &[Value], wanted: &[Value], terminator: &str) {
        let results = self.short_block(arguments, wanted);
        emit!(self, "{terminator} {}\n}}", operands(&results));
    }

    fn short_block(&mut self, arguments: &[Value], wanted: &[Value]) -> Vec<Value> {
        let statements = self.rng.usize(..3);
        self.block(arguments, statements, wanted)
    }

    pub(super) fn structured(&mut self) {
        match self.rng.u32(..9) {
            0 => return self.parallel(),
            1 => return self.forall(),
            _ => {}
        }
        let initial = self.cargo();
        let results = self.renamed(&initial);
        match self.rng.u32(..6) {
            0 | 1 => self.counted_loop(&initial, &results),
            2 | 3 => self.while_loop(&initial, &results),
            4 => {
                emit!(self, "{}scf.if {} -> ({}) {{", assigned(&results), self.operand("i1"), types(&results));
                self.body(&[], &initial, "scf.yield");
                emit!(self, "else {{");
                self.body(&[], &initial, "scf.yield");
            }
            _ => {
                // Stock MLIR cuts the selector to 32 bits.
                let selector = self.bounded("remsi", "index", 3);
                emit!(self, "{}scf.index_switch {selector} -> {}", assigned(&results), types(&results));
                for label in &["case 1", "case -1", "case 0", "default"][self.rng.usize(..4)..] {
                    emit!(self, "{label} {{");
                    self.body(&[], &initial, "scf.yield");
                }
            }
        }
        self.offer(&results);
    }

    /// Bounds and a step for a few rounds, in which the counter does not overflow.
    fn range(&mut self, ty: Scalar, is_unsigned: bool) -> [String; 3] {
        let (least, most) = (self.minimum(ty), !self.minimum(ty));
        let starts = if is_unsigned { [2, 5, most - 2, -20] } else { [0, -3, least + 2, most - 20] };
        let (from, length, step) = (self.pick(&starts), self.rng.i64(-1..6), self.rng.i64(1..4));
        [from, from.wrapping_add(length), step].map(|value| self.given(ty, value))
    }

    fn counted_loop(&mut self, initial: &[Value], results: &[Value]) {
        let ty = self.some_type(|ty| !is_float(ty) && ty != "i1").unwrap_or("index");
        let sign = self.pick(&["", "", "unsigned "]);
        let [from, to, step] = self.range(ty, !sign.is_empty());
        let (counter, carried) = (self.name(), self.renamed(initial));
        emit!(self, "{}scf.for {sign}{counter} = {from} to {to} step {step}", assigned(results));
        emit!(self, "iter_args({}) -> ({}) : {ty} {{", initialized(&carried, initial), types(initial));
        self.body(&with(&counter, ty, &carried), initial, "scf.yield");
    }

    /// Whether `fuel` is left, and one less of it.
    fn burn(&mut self, fuel: &str) -> (String, String) {
        let [zero, one] = [0, 1].map(|value| self.int("index", value));
        (define!(self, "arith.cmpi sgt, {fuel}, {zero} : index"), define!(self, "arith.subi {fuel}, {one} : index"))
    }

    fn while_loop(&mut self, cargo: &[Value], results: &[Value]) {
        let initial = with(&self.given_in("index", 0..4), "index", cargo);
        let (before, after, signature) = (self.renamed(&initial), self.renamed(&initial), types(&initial));
        let results = assigned(&with(&self.name(), "index", results));
        emit!(self, "{results}scf.while ({}) : ({signature}) -> ({signature}) {{", initialized(&before, &initial));
        let passed = self.short_block(&before, cargo);
        let (goes_on, fuel) = self.burn(&before[0].name);
        emit!(self, "scf.condition({goes_on}) {}\n}} do {{", operands(&with(&fuel, "index", &passed)));
        emit!(self, "^bb0({}):", parameters(&after));
        let passed = self.short_block(&after, cargo);
        emit!(self, "scf.yield {}\n}}", operands(&with(&after[0].name, "index", &passed)));
    }

    /// The counters and the header of a parallel loop. Its body relies on the order that both lowerings give it.
    fn parallel_header(&mut self) -> (Vec<Value>, String) {
        let ranges: Vec<_> = (0..self.rng.usize(1..3)).map(|_| self.range("index", false)).collect();
        let counters: Vec<_> = ranges.iter().map(|_| Value::scalar(&self.name(), "index")).collect();
        let [from, to, step] = [0, 1, 2].map(|part| list(ranges.iter().map(|range| &range[part])));
        let header = format!("({}) = ({from}) to ({to}) step ({step})", names(&counters));
        (counters, header)
    }

    fn forall(&mut self) {
        let (counters, header) = self.parallel_header();
        emit!(self, "scf.forall {header} {{");
        self.body(&counters, &[], "");
    }

    fn parallel(&mut self) {
        let kinds: Vec<_> = (0..self.rng.usize(1..3)).map(|_| self.any_type()).collect();
        let initial: Vec<_> = kinds.iter().map(|ty| Value::scalar(&self.operand(ty), ty)).collect();
        let (results, (counters, header)) = (self.renamed(&initial), self.parallel_header());
        emit!(
            self,
            "{}scf.parallel {header} init ({}) -> ({}) {{",
            assigned(&results),
            names(&initial),
            types(&initial)
        );
        let parts = self.short_block(&counters, &initial);
        emit!(self, "scf.reduce({})", operands(&parts));
        for (position, ty) in kinds.into_iter().enumerate() {
            let (a, b) = (self.name(), self.name());
            emit!(self, "{}{{\n^bb0({a}: {ty}, {b}: {ty}):", if position == 0 { "" } else { ", " });
            let op = self.pick(&if is_float(ty) { ["addf", "maximumf", "mulf"] } else { ["addi", "minsi", "xori"] });
            let total = define!(self, "arith.{op} {a}, {b} : {ty}");
            emit!(self, "scf.reduce.return {total} : {ty}\n}}");
        }
        emit!(self, "}}");
        self.offer(&results);
    }

    pub(super) fn region_of_blocks(&mut self) {
        let initial = self.cargo();
        let results = self.renamed(&initial);
        emit!(self, "{}scf.execute_region -> ({}) {{", assigned(&results), types(&results));
        self.blocks(&initial, "scf.yield");
        self.offer(&results);
    }

    /// The rest of a region: blocks that jump to each other at random until their fuel is gone.
    fn blocks(&mut self, cargo: &[Value], terminator: &str) {
        let labels: Vec<_> = (0..self.rng.usize(1..4)).map(|_| format!("^bb{}", self.number())).collect();
        let exit = format!("^exit{}", self.number());
        let initial = with(&self.given_in("index", 1..6), "index", cargo);
        emit!(self, "cf.br {}({})", labels[0], operands(&initial));
        for (position, label) in labels.iter().enumerate() {
            let arguments = self.renamed(&initial);
            emit!(self, "{label}({}):", parameters(&arguments));
            let passed = self.short_block(&arguments, cargo);
            let (goes_on, fuel) = self.burn(&arguments[0].name);
            let jump = |generator: &mut Self, label: &str| {
                let source = if generator.rng.bool() { &passed } else { &arguments[1..] };
                format!("{label}({})", operands(&with(&fuel, "index", &generator.permuted(source))))
            };
            // Each block leads to the next, since stock MLIR does not convert unreachable ones.
            let Some(next) = labels.get(position + 1) else {
                let back = self.pick(&labels);
                emit!(self, "cf.cond_br {goes_on}, {}, {}", jump(self, &back), jump(self, &exit));
                continue;
            };
            let other = self.pick(&[&labels[position + 1..], std::slice::from_ref(&exit)].concat());
            if self.rng.bool() {
                emit!(self, "cf.cond_br {}, {}, {}", self.operand("i1"), jump(self, next), jump(self, &other));
                continue;
            }
            let ty = self.some_type(|ty| is_fixed_integer(ty) && ty != "i1").unwrap_or("i64");
            emit!(self, "cf.switch {} : {ty}, [default: {}", self.operand(ty), jump(self, next));
            // mlir-runner crashes on a switch without cases that passes arguments.
            for (case, label) in
                [(-1, &other), (self.minimum(ty), next), (1, &other)].into_iter().take(self.rng.usize(1..4))
            {
                emit!(self, ", {}: {}", self.integer_literal(ty, case), jump(self, label));
            }
            emit!(self, "]");
        }
        let arguments = self.renamed(&initial);
        emit!(self, "{exit}({}):", parameters(&arguments));
        let floor = self.int("index", -9);
        let holds = define!(self, "arith.cmpi sgt, {}, {floor} : index", arguments[0].name);
        emit!(self, "cf.assert {holds}, \"100%s \\\"sure\\\"??/\"");
        emit!(self, "{terminator} {}\n}}", operands(&arguments[1..]));
    }

    /// `values`, with those of one type in any order.
    fn permuted(&mut self, values: &[Value]) -> Vec<Value> {
        let mut values = values.to_vec();
        for position in 0..values.len() {
            let other = self.rng.usize(..values.len());
            if values[position].ty() == values[other].ty() {
                values.swap(position, other);
            }
        }
        values
    }

    pub(super) fn call(&mut self) {
        let (cargo, callee) = (self.cargo(), self.symbol("f"));
        let given = with(&self.given_in("index", 0..3), "index", &cargo);
        let signature = format!("({}) -> ({})", types(&given), types(&cargo));
        self.outside(|this| {
            let (arguments, visibility) = (this.renamed(&given), this.pick(&["", "private "]));
            emit!(this, "func.func {visibility}{callee}({}) -> ({}) {{", parameters(&arguments), types(&cargo));
            match this.rng.u32(..3) {
                0 if this.has(Family::Cf) => this.blocks(&arguments[1..], "func.return"),
                1 if this.has(Family::Scf) && this.profile.recurses => this.recursion(&callee, &signature, &arguments),
                _ => this.body(&arguments, &cargo, "func.return"),
            }
        });
        let results = self.renamed(&cargo);
        emit!(self, "{}func.call {callee}({}) : {signature}", assigned(&results), names(&given));
        self.offer(&results);
    }

    fn recursion(&mut self, callee: &str, signature: &str, arguments: &[Value]) {
        let cargo = &arguments[1..];
        let ((goes_on, fuel), inner, results) =
            (self.burn(&arguments[0].name), self.renamed(cargo), self.renamed(cargo));
        emit!(self, "{}scf.if {goes_on} -> ({}) {{", assigned(&results), types(cargo));
        let passed = self.short_block(arguments, cargo);
        emit!(self, "{}func.call {callee}({fuel}, {}) : {signature}", assigned(&inner), names(&passed));
        emit!(self, "scf.yield {}\n}} else {{\nscf.yield {}\n}}", operands(&inner), operands(cargo));
        self.body(&results, cargo, "func.return");
    }
}
