//! Random programs on `i32` tensors, without undefined behaviour. Each mixes some of its tensors into a checksum.
//!
//! The generator knows every size, although a type may hide it. Offsets, conditions and trip counts are run-time values.

mod control;
mod shapes;
mod structured;

use std::fmt::Display;
use std::ops::Range;

use fastrand::Rng;

const MAX_RANK: usize = 3;
const MAX_ELEMENT_COUNT: usize = 64;

/// Every function takes the checksum, and an index that no analysis knows to be zero.
const CONTEXT_PARAMETERS: &str = "%checksum: memref<i64>, %zero: index";

#[derive(Clone)]
struct Tensor {
    name: String,
    sizes: Vec<usize>,
    /// For each dimension, whether the type has `?`.
    is_dynamic: Vec<bool>,
}

impl Tensor {
    fn new(sizes: &[usize], is_dynamic: &[bool]) -> Self {
        Self { name: String::new(), sizes: sizes.into(), is_dynamic: is_dynamic.into() }
    }

    fn new_static(sizes: &[usize]) -> Self {
        Self::new(sizes, &vec![false; sizes.len()])
    }

    fn with_name(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    fn rank(&self) -> usize {
        self.sizes.len()
    }

    fn format_type(&self) -> String {
        let format_dim = |(size, &is_dynamic)| if is_dynamic { "?x".into() } else { format!("{size}x") };
        format!("tensor<{}i32>", self.sizes.iter().zip(&self.is_dynamic).map(format_dim).collect::<String>())
    }

    fn format_typed(&self) -> String {
        format!("{} : {}", self.name, self.format_type())
    }
}

fn join(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn join_names(tensors: &[Tensor]) -> String {
    join(tensors.iter().map(|tensor| &tensor.name))
}

fn join_types(tensors: &[Tensor]) -> String {
    join(tensors.iter().map(Tensor::format_type))
}

struct Generator {
    random: Rng,
    seed: u64,
    /// The function that is being generated.
    text: String,
    /// The functions that are complete.
    functions: String,
    name_count: usize,
    /// The tensors in scope, oldest first.
    tensors: Vec<Tensor>,
    /// The induction variables in scope.
    counters: Vec<String>,
    remaining_steps: usize,
    depth: usize,
    /// Whether the current region may have several blocks.
    allows_blocks: bool,
}

/// A module whose `@run` returns the checksum of the programs `seeds`.
pub fn generate_module(seeds: Range<u64>, step_count: usize) -> String {
    let (mut module, mut calls) = (String::new(), String::new());
    for seed in seeds {
        let mut generator = Generator {
            random: Rng::with_seed(seed),
            seed,
            text: String::new(),
            functions: String::new(),
            name_count: 0,
            tensors: vec![],
            counters: vec![],
            remaining_steps: step_count,
            depth: 0,
            allows_blocks: true,
        };
        emit!(generator, "func.func @program_{seed}({CONTEXT_PARAMETERS}) attributes {{no_inline}} {{");
        generator.emit_steps(step_count);
        generator.hash_some_tensors(0);
        module += &format!("{}{}return\n}}\n", generator.functions, generator.text);
        calls += &format!("func.call @program_{seed}(%checksum, %zero) : (memref<i64>, index) -> ()\n");
    }
    format!(
        "{module}func.func @run() -> i64 {{\n%zero = arith.constant 0 : index\n%initial = arith.constant 17 : i64\n\
         %checksum = memref.alloca() : memref<i64>\nmemref.store %initial, %checksum[] : memref<i64>\n{calls}\
         %result = memref.load %checksum[] : memref<i64>\nreturn %result : i64\n}}\n"
    )
}

impl Generator {
    fn name(&mut self) -> String {
        self.name_count += 1;
        format!("%v{}", self.name_count)
    }

    fn emit_steps(&mut self, count: usize) {
        for _ in 0..count {
            let Some(remaining_steps) = self.remaining_steps.checked_sub(1) else { return };
            self.remaining_steps = remaining_steps;
            let tensor = self.pick_tensor();
            match self.random.u8(..20) {
                0 => self.hash_tensor(&tensor),
                1..=2 => _ = self.emit_insert(&tensor),
                3..=9 => self.emit_shape_op(&tensor),
                10..=14 => self.emit_structured_op(&tensor),
                _ => self.emit_control_flow(),
            }
        }
    }

    /// Emits `op`, whose result has the type of `prototype`, and puts that in scope.
    fn define_tensor(&mut self, prototype: &Tensor, op: String) -> Tensor {
        let tensor = prototype.with_name(define!(self, "{op}"));
        self.tensors.push(tensor.clone());
        tensor
    }

    /// Prefers a recent one, so that there are chains of updates.
    fn pick_from(&mut self, mut candidates: Vec<Tensor>) -> Option<Tensor> {
        let is_new = self.random.u8(..8) == 0;
        let start = if self.random.bool() { candidates.len().saturating_sub(2) } else { 0 };
        (!is_new && !candidates.is_empty()).then(|| candidates.swap_remove(self.random.usize(start..candidates.len())))
    }

    fn pick_tensor(&mut self) -> Tensor {
        self.pick_from(self.tensors.clone()).unwrap_or_else(|| {
            let rank = [0, 1, 1, 1, 2, 2, 2, 2, MAX_RANK][self.random.usize(..9)];
            let size = self.random.usize(2..=4);
            let sizes: Vec<_> =
                (0..rank).map(|_| if self.random.bool() { size } else { self.random.usize(1..=4) }).collect();
            let is_dynamic: Vec<_> = (0..rank).map(|_| self.random.u8(..4) == 0).collect();
            self.emit_source(&Tensor::new(&sizes, &is_dynamic))
        })
    }

    /// A tensor of the type and sizes of `prototype`: one in scope, a slice of one, or a new one.
    fn pick_like(&mut self, prototype: &Tensor) -> Tensor {
        let needs_same_sizes = self.random.u8(..4) > 0;
        let is_candidate = |tensor: &&Tensor| {
            let covers = tensor.sizes.iter().zip(&prototype.sizes).all(|(size, needed)| size >= needed);
            tensor.sizes == prototype.sizes || (!needs_same_sizes && tensor.rank() == prototype.rank() && covers)
        };
        match self.pick_from(self.tensors.iter().filter(is_candidate).cloned().collect()) {
            Some(tensor) if tensor.sizes == prototype.sizes => self.emit_cast(&tensor, prototype),
            Some(tensor) => {
                let slice = self.choose_slice(&tensor, prototype);
                self.emit_extract_slice(&tensor, &slice, prototype)
            }
            None => self.emit_source(prototype),
        }
    }

    /// An index of `value` that is not a constant.
    fn emit_size(&mut self, value: usize) -> String {
        let constant = define!(self, "arith.constant {value} : index");
        define!(self, "arith.addi %zero, {constant} : index")
    }

    /// An index below `limit`, which may differ between iterations.
    fn emit_index(&mut self, limit: usize) -> String {
        let value = self.random.usize(..limit);
        let constant = define!(self, "arith.constant {value} : index");
        if self.random.u8(..3) == 0 {
            return constant;
        }
        let counter = self.random.choice(&self.counters).map_or("%zero", String::as_str).to_owned();
        let sum = define!(self, "arith.addi {counter}, {constant} : index");
        let limit = define!(self, "arith.constant {limit} : index");
        define!(self, "arith.remui {sum}, {limit} : index")
    }

    fn emit_indices(&mut self, tensor: &Tensor) -> String {
        join(tensor.sizes.iter().map(|&size| self.emit_index(size)))
    }

    /// A constant, or an element of a tensor in scope.
    fn emit_scalar(&mut self) -> String {
        let Some(tensor) = self.pick_from(self.tensors.clone()).filter(|_| self.random.bool()) else {
            return define!(self, "arith.constant {} : i32", self.random.i32(-999..999));
        };
        let indices = self.emit_indices(&tensor);
        define!(self, "tensor.extract {}[{indices}] : {}", tensor.name, tensor.format_type())
    }

    fn emit_insert(&mut self, tensor: &Tensor) -> Tensor {
        let (scalar, indices) = (self.emit_scalar(), self.emit_indices(tensor));
        self.define_tensor(
            tensor,
            format!("tensor.insert {scalar} into {}[{indices}] : {}", tensor.name, tensor.format_type()),
        )
    }

    /// Hashes the newest tensor and some others from `start` on. The rest are dead, and may be updated in place.
    fn hash_some_tensors(&mut self, start: usize) {
        let period = self.random.u8(1..=5);
        for index in start..self.tensors.len() {
            if index + 1 == self.tensors.len() || self.random.u8(..period) == 0 {
                self.hash_tensor(&self.tensors[index].clone());
            }
        }
    }

    fn hash_tensor(&mut self, tensor: &Tensor) {
        let (ty, one) = (tensor.format_type(), define!(self, "arith.constant 1 : index"));
        let mut indices = vec![];
        for dim in 0..tensor.rank() {
            let dim = define!(self, "arith.constant {dim} : index");
            let size = define!(self, "tensor.dim {}, {dim} : {ty}", tensor.name);
            let index = self.name();
            emit!(self, "scf.for {index} = %zero to {size} step {one} {{");
            indices.push(index);
        }
        let element = define!(self, "tensor.extract {}[{}] : {ty}", tensor.name, join(&indices));
        let extended = define!(self, "arith.extsi {element} : i32 to i64");
        let previous = define!(self, "memref.load %checksum[] : memref<i64>");
        let factor = define!(self, "arith.constant 1000003 : i64");
        let product = define!(self, "arith.muli {previous}, {factor} : i64");
        let sum = define!(self, "arith.addi {product}, {extended} : i64");
        emit!(self, "memref.store {sum}, %checksum[] : memref<i64>");
        self.text += &"}\n".repeat(tensor.rank());
    }
}
