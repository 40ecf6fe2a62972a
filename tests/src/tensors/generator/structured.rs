//! `linalg` ops, whose inputs, outputs and captured tensors may be the same values.

use super::{Generator, MAX_RANK, Tensor, join, join_names, join_types};

impl Generator {
    pub(super) fn emit_structured_op(&mut self, tensor: &Tensor) {
        match self.random.u8(..14) {
            0 => _ = self.emit_fill(tensor),
            1 => {
                let output = self.pick_output(tensor);
                self.emit_named("copy", std::slice::from_ref(tensor), &output, "");
            }
            2 => {
                let (inputs, output) = ([tensor.clone(), self.pick_like(tensor)], self.pick_output(tensor));
                self.emit_named("sub", &inputs, &output, "");
            }
            3 => {
                let other = self.pick_like(tensor);
                self.define_tensor(tensor, format!("arith.subi {}, {}", tensor.name, other.format_typed()));
            }
            4 | 5 if let [row_count, inner_size] = tensor.sizes[..] => {
                let column_count = if self.random.bool() { inner_size } else { self.random.usize(1..=4) };
                let right = self.pick_like(&Tensor::new_static(&[inner_size, column_count]));
                let output = self.pick_like(&Tensor::new_static(&[row_count, column_count]));
                self.emit_named("matmul", &[tensor.clone(), right], &output, "");
            }
            6 if tensor.rank() > 1 => {
                let permutation = self.choose_permutation(tensor.rank());
                let output = self.pick_output(&select_dims(tensor, &permutation));
                let clause = format!("permutation = [{}]", join(permutation));
                self.emit_named("transpose", std::slice::from_ref(tensor), &output, &clause);
            }
            7 if tensor.rank() < MAX_RANK && tensor.sizes.iter().all(|&size| size < 8) => {
                let (dim, mut result) = (self.random.usize(..=tensor.rank()), tensor.clone());
                result.sizes.insert(dim, self.random.usize(1..=3));
                result.is_dynamic.insert(dim, false);
                let output = self.pick_output(&result);
                self.emit_named("broadcast", std::slice::from_ref(tensor), &output, &format!("dimensions = [{dim}]"));
            }
            8 if tensor.rank() > 0 => {
                let dim = self.random.usize(..tensor.rank());
                let kept: Vec<_> = (0..tensor.rank()).filter(|&other| other != dim).collect();
                let output = self.pick_like(&select_dims(tensor, &kept));
                let clause = format!("dimensions = [{dim}]");
                self.emit_named("reduce { arith.addi }", std::slice::from_ref(tensor), &output, &clause);
            }
            9..=11 => {
                let output = self.emit_empty(tensor);
                self.emit_generic(Some(tensor), output, false);
            }
            _ => _ = self.emit_update(tensor),
        }
    }

    /// A new version of `tensor`, which is the destination.
    pub(super) fn emit_update(&mut self, tensor: &Tensor) -> Tensor {
        match self.random.u8(..6) {
            0 | 1 => self.emit_insert(tensor),
            2 => self.emit_fill(tensor),
            _ => {
                let reads_output = self.random.bool();
                self.emit_generic(None, tensor.clone(), reads_output)
            }
        }
    }

    pub(super) fn emit_fill(&mut self, output: &Tensor) -> Tensor {
        let (scalar, ty) = (self.emit_scalar(), output.format_type());
        self.define_tensor(output, format!("linalg.fill ins({scalar} : i32) outs({}) -> {ty}", output.format_typed()))
    }

    /// A destination whose elements are not read.
    fn pick_output(&mut self, prototype: &Tensor) -> Tensor {
        if self.random.bool() { self.emit_empty(prototype) } else { self.pick_like(prototype) }
    }

    /// An op has either a `clause` or a result type.
    fn emit_named(&mut self, name: &str, inputs: &[Tensor], output: &Tensor, clause: &str) {
        let tail = if clause.is_empty() { format!("-> {}", output.format_type()) } else { clause.into() };
        let inputs = format!("{} : {}", join_names(inputs), join_types(inputs));
        self.define_tensor(output, format!("linalg.{name} ins({inputs}) outs({}) {tail}", output.format_typed()));
    }

    fn choose_permutation(&mut self, rank: usize) -> Vec<usize> {
        let mut dims: Vec<_> = (0..rank).collect();
        self.random.shuffle(&mut dims);
        dims
    }

    /// A polynomial in which every term, and their order, matters.
    pub(super) fn emit_mix(&mut self, initial: String, terms: &[String]) -> String {
        terms.iter().fold(initial, |sum, term| {
            let factor = define!(self, "arith.constant {} : i32", 2 * self.random.i32(1..9) + 1);
            let product = define!(self, "arith.muli {sum}, {factor} : i32");
            define!(self, "arith.addi {product}, {term} : i32")
        })
    }

    /// A parallel `linalg.generic`. An input may be transposed or broadcast, and there may be a second output.
    fn emit_generic(&mut self, first_input: Option<&Tensor>, output: Tensor, reads_output: bool) -> Tensor {
        let (rank, ty) = (output.rank(), output.format_type());
        let identity: Vec<_> = (0..rank).collect();
        let mut inputs = Vec::from_iter(first_input.cloned());
        let mut maps = vec![identity.clone(); inputs.len()];
        for _ in inputs.len()..self.random.usize(1..=2) {
            let mut dims = if self.random.bool() { self.choose_permutation(rank) } else { identity.clone() };
            if self.random.u8(..5) == 0 {
                dims.pop();
            }
            inputs.push(self.pick_like(&select_dims(&output, &dims)));
            maps.push(dims);
        }
        let mut outputs = vec![output.clone()];
        if self.random.u8(..6) == 0 {
            outputs.push(self.pick_like(&output));
        }
        maps.extend(vec![identity.clone(); outputs.len()]);
        let format_dims = |dims: &[usize]| join(dims.iter().map(|dim| format!("d{dim}")));
        let maps = join(
            maps.iter().map(|dims| format!("affine_map<({}) -> ({})>", format_dims(&identity), format_dims(dims))),
        );
        let results: Vec<_> = outputs.iter().map(|output| output.with_name(self.name())).collect();
        let elements: Vec<_> = (0..inputs.len() + outputs.len()).map(|_| self.name()).collect();
        emit!(
            self,
            "{} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{}]}} ins({} : {}) outs({} : {}) {{\n^bb0({}):",
            join_names(&results),
            join(vec!["\"parallel\""; rank]),
            join_names(&inputs),
            join_types(&inputs),
            join_names(&outputs),
            join_types(&outputs),
            join(elements.iter().map(|element| format!("{element}: i32")))
        );
        let mut terms = elements[..inputs.len() + if reads_output { outputs.len() } else { 0 }].to_vec();
        if rank > 0 && self.random.u8(..3) == 0 {
            let index = define!(self, "linalg.index {} : index", self.random.usize(..rank));
            terms.push(define!(self, "arith.index_cast {index} : index to i32"));
        }
        let mut yielded = vec![];
        for _ in &outputs {
            let initial = self.emit_scalar();
            yielded.push(self.emit_mix(initial, &terms));
        }
        let count = outputs.len();
        emit!(self, "linalg.yield {} : {}\n}} -> ({})", join(yielded), join(vec!["i32"; count]), join(vec![ty; count]));
        self.tensors.extend(results.iter().cloned());
        results[0].clone()
    }
}

fn select_dims(tensor: &Tensor, dims: &[usize]) -> Tensor {
    let (sizes, is_dynamic): (Vec<_>, Vec<_>) =
        dims.iter().map(|&dim| (tensor.sizes[dim], tensor.is_dynamic[dim])).unzip();
    Tensor::new(&sizes, &is_dynamic)
}
