//! Affine ops, in a function of their own, whose arguments are valid symbols.

use super::control::{assigned, initialized};
use super::scalars::is_float;
use super::{Family, Generator, Value, list, types};

/// The symbols are small, and the second is positive.
const SYMBOLS: &str = "[%any, %positive]";

impl Generator {
    pub(super) fn affine_function(&mut self) {
        let callee = self.symbol("affine");
        self.outside(|this| {
            emit!(this, "func.func {callee}(%dim: index, %any: index, %positive: index) {{");
            this.affine_op("%dim", 0);
            this.affine_op("%dim", 1);
            emit!(this, "return\n}}");
        });
        let arguments = list([-20..20, -20..20, 1..6].map(|range| self.given_in("index", range)));
        emit!(self, "func.call {callee}({arguments}) : (index, index, index) -> ()");
    }

    fn affine_expression(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.pick(&["d0", "d0", "s0", "s1", "-d0", "-7"]).into();
        }
        let left = self.affine_expression(depth - 1);
        match self.rng.u32(..6) {
            0 | 1 => format!("({left} {} {})", self.pick(&["+", "-"]), self.affine_expression(depth - 1)),
            2 => format!("({left} * {})", self.rng.i64(-4..5)),
            _ => {
                format!("({left} {} {})", self.pick(&["mod", "floordiv", "ceildiv"]), self.pick(&["2", "3", "8", "s1"]))
            }
        }
    }

    fn affine_map(&mut self, results: &str, dim: &str) -> String {
        format!("affine_map<(d0)[s0, s1] -> ({results})>({dim}){SYMBOLS}")
    }

    fn affine_op(&mut self, dim: &str, depth: u32) {
        let [a, b] = [2, 1].map(|depth| self.affine_expression(depth));
        let result = match self.rng.u32(if depth < 2 { 0..10 } else { 4..10 }) {
            0 | 1 => return self.affine_for(dim, &a, depth),
            2 => return self.affine_if(dim, &a, &b, depth),
            3 => return self.affine_parallel(depth),
            4 => {
                define!(self, "affine.{} {}", self.pick(&["min", "max"]), self.affine_map(&format!("{a}, {b}, 3"), dim))
            }
            5 => {
                let parts = [(); 3].map(|()| self.name());
                let basis = self.pick(&["3, 4", "%positive, 2", "1, %positive"]);
                emit!(self, "{} = affine.delinearize_index {dim} into ({basis}) : index, index, index", list(&parts));
                parts.iter().for_each(|part| self.observe(part, "index"));
                let basis = self.pick(&["5, 7", "%positive, 4", "9, 3, %positive"]);
                define!(self, "affine.linearize_index [{}] by ({basis}) : index", list(&parts))
            }
            6 if self.has(Family::Memrefs) => {
                let place = define!(self, "memref.alloca() : memref<3x4xindex>");
                let cell = format!("{place}[{dim} mod 3, (symbol(%any) floordiv 2) mod 4] : memref<3x4xindex>");
                emit!(self, "affine.store {dim}, {cell}");
                define!(self, "affine.load {cell}")
            }
            _ => define!(self, "affine.apply {}", self.affine_map(&format!("{a} + {b}"), dim)),
        };
        self.observe(&result, "index");
    }

    /// Runs `write` with what it offers observed afterwards.
    fn with_results(&mut self, write: impl FnOnce(&mut Self, &[Value], &[Value])) {
        let ty = self.any_type();
        let initial = [ty; 2].map(|ty| Value::scalar(&self.operand(ty), ty));
        let results = self.renamed(&initial);
        write(self, &initial, &results);
        self.block(&results, 0, &[]);
    }

    fn affine_for(&mut self, dim: &str, start: &str, depth: u32) {
        self.with_results(|this, initial, results| {
            let from = this.affine_map(&format!("{start}, -3"), dim);
            let to = this.affine_map(&format!("{start} + 5, s1"), dim);
            let bounds = this.pick(&[format!("max {from} to min {to}"), "-2 to 2".into(), "0 to %positive".into()]);
            let (counter, carried, step) = (this.name(), this.renamed(initial), this.rng.u32(1..4));
            emit!(this, "{}affine.for {counter} = {bounds} step {step}", assigned(results));
            emit!(this, "iter_args({}) -> ({}) {{", initialized(&carried, initial), types(initial));
            this.affine_op(&counter, depth + 1);
            this.body(&carried, initial, "affine.yield");
        });
    }

    fn affine_if(&mut self, dim: &str, a: &str, b: &str, depth: u32) {
        self.with_results(|this, initial, results| {
            let constraints = this.pick(&[format!("{a} >= 0"), format!("{a} mod 2 == 0, {b} + 5 >= 0")]);
            let set = format!("affine_set<(d0)[s0, s1] : ({constraints})>({dim}){SYMBOLS}");
            emit!(this, "{}affine.if {set} -> ({}) {{", assigned(results), types(results));
            this.affine_op(dim, depth + 1);
            this.body(&[], initial, "affine.yield");
            emit!(this, "else {{");
            this.body(&[], initial, "affine.yield");
        });
    }

    fn affine_parallel(&mut self, depth: u32) {
        let ty = self.some_type(|ty| ty != "index" && ty != "i1").unwrap_or("i64");
        let kinds: &[&str] =
            if is_float(ty) { &["addf", "mulf", "maximumf", "minimumf"] } else { &["addi", "muli", "andi", "ori"] };
        let (total, i, j, kind) = (self.name(), self.name(), self.name(), self.pick(kinds));
        let bounds = "(max(-1, symbol(%any)), 0) to (2, min(symbol(%positive), 4)) step (1, 2)";
        emit!(self, "{total} = affine.parallel ({i}, {j}) = {bounds} reduce (\"{kind}\") -> ({ty}) {{");
        self.affine_op(&i, depth + 1);
        self.body(&[Value::scalar(&j, "index")], &[Value::scalar(&total, ty)], "affine.yield");
        self.observe(&total, ty);
    }
}
