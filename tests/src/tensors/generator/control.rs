//! Branches, loops and calls that carry tensors: updated, exchanged, duplicated or captured.

use std::mem;

use super::{CONTEXT_PARAMETERS, Generator, Tensor, join, join_names, join_types};

const MAX_DEPTH: usize = 3;

fn format_operands(tensors: &[Tensor]) -> String {
    format!("{} : {}", join_names(tensors), join_types(tensors))
}

fn format_parameters(tensors: &[Tensor]) -> String {
    join(tensors.iter().map(Tensor::format_typed))
}

fn format_bindings(arguments: &[Tensor], initial: &[Tensor]) -> String {
    join(arguments.iter().zip(initial).map(|(argument, initial)| format!("{} = {}", argument.name, initial.name)))
}

impl Generator {
    pub(super) fn emit_control_flow(&mut self) {
        let mut carried = vec![self.pick_tensor()];
        for _ in 0..self.random.u8(..3) {
            carried.push(if self.random.bool() { self.pick_like(&carried[0]) } else { self.pick_tensor() });
        }
        let results = self.rename_all(&carried);
        match self.random.u8(..12) {
            choice if choice == 0 || self.depth == MAX_DEPTH => return self.emit_select(&carried[0]),
            1 if self.allows_blocks => self.emit_branch(&carried, &results),
            2 if self.allows_blocks => self.emit_branch_loop(&carried, &results),
            1 | 3 | 4 => self.emit_if(&carried, &results),
            5 => self.emit_while(&carried, &results),
            6 | 7 => self.emit_call(&carried, &results),
            _ => self.emit_for(&carried, &results),
        }
        self.tensors.extend(results);
    }

    fn rename_all(&mut self, tensors: &[Tensor]) -> Vec<Tensor> {
        tensors.iter().map(|tensor| tensor.with_name(self.name())).collect()
    }

    fn create_label(&mut self) -> String {
        self.name().replace('%', "^")
    }

    fn emit_condition(&mut self) -> String {
        let index = self.emit_index(2);
        define!(self, "arith.cmpi eq, {index}, %zero : index")
    }

    /// Emits steps in a scope that has `carried`, and returns the values to pass on in their stead.
    fn emit_body(&mut self, carried: &[Tensor], counter: Option<&String>, allows_blocks: bool) -> Vec<Tensor> {
        let (tensor_count, counter_count) = (self.tensors.len(), self.counters.len());
        let outer_allows_blocks = mem::replace(&mut self.allows_blocks, allows_blocks);
        self.tensors.extend_from_slice(carried);
        self.counters.extend(counter.cloned());
        self.depth += 1;
        let step_count = self.random.usize(..4);
        self.emit_steps(step_count);
        let choose_next = |tensor: &Tensor| match self.random.u8(..5) {
            0 => tensor.clone(),
            1 | 2 => self.emit_update(tensor),
            _ => self.pick_like(tensor),
        };
        let mut next: Vec<_> = carried.iter().map(choose_next).collect();
        if let [first, second, ..] = &mut next[..]
            && (&first.sizes, &first.is_dynamic) == (&second.sizes, &second.is_dynamic)
            && self.random.bool()
        {
            mem::swap(first, second);
        }
        if self.random.u8(..3) == 0 {
            self.hash_some_tensors(tensor_count);
        }
        self.depth -= 1;
        self.allows_blocks = outer_allows_blocks;
        self.tensors.truncate(tensor_count);
        self.counters.truncate(counter_count);
        next
    }

    fn emit_select(&mut self, tensor: &Tensor) {
        let (condition, other) = (self.emit_condition(), self.pick_like(tensor));
        self.define_tensor(tensor, format!("arith.select {condition}, {}, {}", tensor.name, other.format_typed()));
    }

    fn emit_if(&mut self, carried: &[Tensor], results: &[Tensor]) {
        let condition = self.emit_condition();
        emit!(self, "{} = scf.if {condition} -> ({}) {{", join_names(results), join_types(results));
        for closing in ["} else {", "}"] {
            let next = self.emit_body(carried, None, false);
            emit!(self, "scf.yield {}\n{closing}", format_operands(&next));
        }
    }

    /// The trip count, which may be zero, and the step.
    fn emit_loop_bounds(&mut self) -> (String, String) {
        let trip_count = [0, 1, 2, 2, 3, 3][self.random.usize(..6)];
        (self.emit_size(trip_count), define!(self, "arith.constant 1 : index"))
    }

    fn emit_for(&mut self, carried: &[Tensor], results: &[Tensor]) {
        let ((end, step), counter, arguments) = (self.emit_loop_bounds(), self.name(), self.rename_all(carried));
        let (names, bindings, types) = (join_names(results), format_bindings(&arguments, carried), join_types(carried));
        emit!(self, "{names} = scf.for {counter} = %zero to {end} step {step} iter_args({bindings}) -> ({types}) {{");
        let next = self.emit_body(&arguments, Some(&counter), false);
        emit!(self, "scf.yield {}\n}}", format_operands(&next));
    }

    fn emit_while(&mut self, carried: &[Tensor], results: &[Tensor]) {
        let (end, step) = self.emit_loop_bounds();
        let [last, tested, counter] = [(); 3].map(|()| self.name());
        let [before, after] = [(); 2].map(|()| self.rename_all(carried));
        let (bindings, types) = (format_bindings(&before, carried), format!("index, {}", join_types(carried)));
        emit!(
            self,
            "{last}, {} = scf.while ({tested} = %zero, {bindings}) : ({types}) -> ({types}) {{",
            join_names(results)
        );
        let forwarded = if self.random.bool() { self.emit_body(&before, Some(&tested), false) } else { before };
        let condition = define!(self, "arith.cmpi ult, {tested}, {end} : index");
        emit!(self, "scf.condition({condition}) {tested}, {} : {types}", join_names(&forwarded));
        emit!(self, "}} do {{\n^bb0({counter}: index, {}):", format_parameters(&after));
        let next = self.emit_body(&after, Some(&counter), false);
        let incremented = define!(self, "arith.addi {counter}, {step} : index");
        emit!(self, "scf.yield {incremented}, {} : {types}\n}}", join_names(&next));
    }

    fn emit_branch(&mut self, carried: &[Tensor], results: &[Tensor]) {
        let (condition, arguments) = (self.emit_condition(), self.rename_all(carried));
        let [first, second, exit] = [(); 3].map(|()| self.create_label());
        emit!(self, "cf.cond_br {condition}, {first}({}), {second}", format_operands(carried));
        for (label, tensors) in
            [(format!("{first}({})", format_parameters(&arguments)), &arguments[..]), (second, carried)]
        {
            emit!(self, "{label}:");
            let next = self.emit_body(tensors, None, true);
            emit!(self, "cf.br {exit}({})", format_operands(&next));
        }
        emit!(self, "{exit}({}):", format_parameters(results));
    }

    fn emit_branch_loop(&mut self, carried: &[Tensor], results: &[Tensor]) {
        let ((end, step), counter, arguments) = (self.emit_loop_bounds(), self.name(), self.rename_all(carried));
        let [header, body, exit] = [(); 3].map(|()| self.create_label());
        let types = format!("index, {}", join_types(carried));
        emit!(self, "cf.br {header}(%zero, {} : {types})", join_names(carried));
        emit!(self, "{header}({counter}: index, {}):", format_parameters(&arguments));
        let condition = define!(self, "arith.cmpi ult, {counter}, {end} : index");
        emit!(self, "cf.cond_br {condition}, {body}, {exit}({})\n{body}:", format_operands(&arguments));
        let next = self.emit_body(&arguments, Some(&counter), true);
        let incremented = define!(self, "arith.addi {counter}, {step} : index");
        emit!(self, "cf.br {header}({incremented}, {} : {types})", join_names(&next));
        emit!(self, "{exit}({}):", format_parameters(results));
    }

    fn emit_call(&mut self, carried: &[Tensor], results: &[Tensor]) {
        let (parameters, types) = (self.rename_all(carried), join_types(carried));
        let callee = format!("@callee_{}_{}", self.seed, self.name_count);
        let (names, arguments) = (join_names(results), join_names(carried));
        emit!(
            self,
            "{names} = func.call {callee}(%checksum, %zero, {arguments}) : (memref<i64>, index, {types}) -> ({types})"
        );
        let caller = (mem::take(&mut self.text), mem::take(&mut self.tensors), mem::take(&mut self.counters));
        emit!(
            self,
            "func.func private {callee}({CONTEXT_PARAMETERS}, {}) -> ({types}) {{",
            format_parameters(&parameters)
        );
        // The reference inlines the callee, so it has several blocks only if the call site may.
        let returned = self.emit_body(&parameters, None, self.allows_blocks);
        emit!(self, "return {}\n}}", format_operands(&returned));
        self.functions += &self.text;
        (self.text, self.tensors, self.counters) = caller;
    }
}
