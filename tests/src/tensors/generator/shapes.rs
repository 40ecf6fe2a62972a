//! The ops of the `tensor` dialect that create, slice and reshape.

use super::{Generator, MAX_ELEMENT_COUNT, MAX_RANK, Tensor, join, join_names, join_types};

impl Generator {
    pub(super) fn emit_shape_op(&mut self, tensor: &Tensor) {
        let element_count: usize = tensor.sizes.iter().product();
        match self.random.u8(..12) {
            _ if tensor.rank() == 0 => self.emit_expand_shape(tensor),
            0..=6 => self.emit_slice_op(tensor),
            7 if tensor.rank() < MAX_RANK => self.emit_expand_shape(tensor),
            7 | 8 => self.emit_collapse_shape(tensor),
            9 if element_count < MAX_ELEMENT_COUNT => self.emit_pad(tensor),
            10 if element_count < MAX_ELEMENT_COUNT => self.emit_concat(tensor),
            _ => {
                let is_dynamic: Vec<_> = tensor.sizes.iter().map(|_| self.random.bool()).collect();
                self.emit_cast(tensor, &Tensor::new(&tensor.sizes, &is_dynamic));
            }
        }
    }

    fn emit_dynamic_sizes(&mut self, prototype: &Tensor) -> String {
        let dims = (0..prototype.rank()).filter(|&dim| prototype.is_dynamic[dim]);
        join(dims.map(|dim| self.emit_size(prototype.sizes[dim])))
    }

    fn emit_mixed_sizes(&mut self, prototype: &Tensor) -> String {
        let dims = prototype.sizes.iter().zip(&prototype.is_dynamic);
        join(dims.map(|(&size, &is_dynamic)| if is_dynamic { self.emit_size(size) } else { size.to_string() }))
    }

    /// Its elements are undefined, so it does not come into scope.
    pub(super) fn emit_empty(&mut self, prototype: &Tensor) -> Tensor {
        let sizes = self.emit_dynamic_sizes(prototype);
        prototype.with_name(define!(self, "tensor.empty({sizes}) : {}", prototype.format_type()))
    }

    pub(super) fn emit_source(&mut self, prototype: &Tensor) -> Tensor {
        let (fixed, element_count) = (Tensor::new_static(&prototype.sizes), prototype.sizes.iter().product::<usize>());
        let op = match self.random.u8(..6) {
            0 => {
                let empty = self.emit_empty(prototype);
                return self.emit_fill(&empty);
            }
            1 | 2 => {
                let (sizes, initial) = (self.emit_dynamic_sizes(prototype), self.emit_scalar());
                let body = self.generate_index_body(prototype.rank(), initial);
                return self
                    .define_tensor(prototype, format!("tensor.generate {sizes} {body} : {}", prototype.format_type()));
            }
            3 if element_count <= 4 => {
                format!("tensor.from_elements {}", join((0..element_count).map(|_| self.emit_scalar())))
            }
            _ => format!("arith.constant dense<{}>", self.generate_literal(&prototype.sizes)),
        };
        let source = self.define_tensor(&fixed, format!("{op} : {}", fixed.format_type()));
        self.emit_cast(&source, prototype)
    }

    fn generate_literal(&mut self, sizes: &[usize]) -> String {
        let Some((&size, inner)) = sizes.split_first() else { return self.random.i32(-99..99).to_string() };
        format!("[{}]", join((0..size).map(|_| self.generate_literal(inner))))
    }

    /// A region that mixes `rank` indices into `initial`.
    fn generate_index_body(&mut self, rank: usize, initial: String) -> String {
        let outer = std::mem::take(&mut self.text);
        let indices: Vec<_> = (0..rank).map(|_| self.name()).collect();
        emit!(self, "{{\n^bb0({}):", join(indices.iter().map(|index| format!("{index}: index"))));
        let terms: Vec<_> =
            indices.iter().map(|index| define!(self, "arith.index_cast {index} : index to i32")).collect();
        let element = self.emit_mix(initial, &terms);
        emit!(self, "tensor.yield {element} : i32");
        std::mem::replace(&mut self.text, outer) + "}"
    }

    pub(super) fn emit_cast(&mut self, tensor: &Tensor, prototype: &Tensor) -> Tensor {
        if tensor.is_dynamic == prototype.is_dynamic {
            return tensor.clone();
        }
        self.define_tensor(prototype, format!("tensor.cast {} to {}", tensor.format_typed(), prototype.format_type()))
    }

    /// The offsets, sizes and strides of a slice of `tensor` with the sizes of `slice`.
    pub(super) fn choose_slice(&mut self, tensor: &Tensor, slice: &Tensor) -> String {
        let (mut offsets, mut strides) = (vec![], vec![]);
        for (&available, &size) in tensor.sizes.iter().zip(&slice.sizes) {
            let stride = self.random.usize(1..=((available - 1) / (size - 1).max(1)).clamp(1, 3));
            let limit = available - (size - 1) * stride;
            offsets.push(if self.random.bool() {
                self.emit_index(limit)
            } else {
                self.random.usize(..limit).to_string()
            });
            strides.push(if self.random.u8(..8) == 0 { self.emit_size(stride) } else { stride.to_string() });
        }
        format!("[{}] [{}] [{}]", join(offsets), self.emit_mixed_sizes(slice), join(strides))
    }

    pub(super) fn emit_extract_slice(&mut self, tensor: &Tensor, slice: &str, prototype: &Tensor) -> Tensor {
        let types = format!("{} to {}", tensor.format_type(), prototype.format_type());
        self.define_tensor(prototype, format!("tensor.extract_slice {}{slice} : {types}", tensor.name))
    }

    /// Extracts a slice, inserts one, or does both: to update a tile, or to move it within `tensor`.
    fn emit_slice_op(&mut self, tensor: &Tensor) {
        let sizes: Vec<_> = tensor.sizes.iter().map(|&size| self.random.usize(1..=size)).collect();
        let is_dynamic: Vec<_> = sizes.iter().map(|_| self.random.u8(..5) == 0).collect();
        let unreduced = Tensor::new(&sizes, &is_dynamic);
        let mut tile = unreduced.clone();
        // MLIR 22 may crash if it is ambiguous which unit dimension is dropped.
        let unit_dims: Vec<_> = (0..tile.rank()).filter(|&dim| sizes[dim] == 1 && !is_dynamic[dim]).collect();
        if let [dim] = unit_dims[..]
            && self.random.bool()
        {
            tile.sizes.remove(dim);
            tile.is_dynamic.remove(dim);
        }
        let (mut slice, choice) = (self.choose_slice(tensor, &unreduced), self.random.u8(..7));
        let mut tile = if choice == 0 { self.pick_like(&tile) } else { self.emit_extract_slice(tensor, &slice, &tile) };
        match choice {
            1 | 2 => return,
            3 => slice = self.choose_slice(tensor, &unreduced),
            4 | 5 => tile = self.emit_update(&tile),
            6 => {
                self.emit_steps(1);
                tile = self.emit_update(&tile);
            }
            _ => {}
        }
        let destination = if self.random.u8(..4) == 0 { self.pick_like(tensor) } else { tensor.clone() };
        let types = format!("{} into {}", tile.format_type(), tensor.format_type());
        self.define_tensor(
            tensor,
            format!("tensor.insert_slice {} into {}{slice} : {types}", tile.name, destination.name),
        );
    }

    fn emit_expand_shape(&mut self, tensor: &Tensor) {
        let (mut expanded, mut groups) = (Tensor::new_static(&[1]), String::new());
        if tensor.rank() > 0 {
            let dim = self.random.usize(..tensor.rank());
            let size = tensor.sizes[dim];
            let factors: Vec<_> = (1..=size).filter(|&factor| size.is_multiple_of(factor)).collect();
            let factor = factors[self.random.usize(..factors.len())];
            expanded = tensor.clone();
            expanded.sizes.splice(dim..=dim, [size / factor, factor]);
            expanded.is_dynamic.insert(dim + 1, false);
            groups = format_groups(tensor.rank(), dim);
        }
        let sizes = self.emit_mixed_sizes(&expanded);
        let types = format!("{} into {}", tensor.format_type(), expanded.format_type());
        self.define_tensor(
            &expanded,
            format!("tensor.expand_shape {} [{groups}] output_shape [{sizes}] : {types}", tensor.name),
        );
    }

    fn emit_collapse_shape(&mut self, tensor: &Tensor) {
        if tensor.rank() < 2 {
            return self.emit_expand_shape(tensor);
        }
        let (dim, mut collapsed) = (self.random.usize(..tensor.rank() - 1), tensor.clone());
        collapsed.sizes.splice(dim..=dim + 1, [tensor.sizes[dim] * tensor.sizes[dim + 1]]);
        collapsed.is_dynamic.splice(dim..=dim + 1, [tensor.is_dynamic[dim] || tensor.is_dynamic[dim + 1]]);
        let groups = format_groups(collapsed.rank(), dim);
        let types = format!("{} into {}", tensor.format_type(), collapsed.format_type());
        self.define_tensor(&collapsed, format!("tensor.collapse_shape {} [{groups}] : {types}", tensor.name));
    }

    fn emit_pad(&mut self, tensor: &Tensor) {
        let [low, high] = [(); 2].map(|()| tensor.sizes.iter().map(|_| self.random.usize(..2)).collect::<Vec<_>>());
        let sizes: Vec<_> = (0..tensor.rank()).map(|dim| low[dim] + tensor.sizes[dim] + high[dim]).collect();
        let (padded, initial) = (Tensor::new(&sizes, &tensor.is_dynamic), self.emit_scalar());
        let body = self.generate_index_body(tensor.rank(), initial);
        let types = format!("{} to {}", tensor.format_type(), padded.format_type());
        self.define_tensor(
            &padded,
            format!("tensor.pad {} low[{}] high[{}] {body} : {types}", tensor.name, join(low), join(high)),
        );
    }

    fn emit_concat(&mut self, tensor: &Tensor) {
        let (dim, mut result) = (self.random.usize(..tensor.rank()), tensor.clone());
        result.sizes[dim] *= 2;
        let inputs = [tensor.clone(), self.pick_like(tensor)];
        let types = format!("({}) -> {}", join_types(&inputs), result.format_type());
        self.define_tensor(&result, format!("tensor.concat dim({dim}) {} : {types}", join_names(&inputs)));
    }
}

/// A reassociation of `group_count` groups, of which only `pair_index` has two dimensions.
fn format_groups(group_count: usize, pair_index: usize) -> String {
    let list_dims = |group: usize| group + usize::from(group > pair_index)..=group + usize::from(group >= pair_index);
    join((0..group_count).map(|group| format!("[{}]", join(list_dims(group)))))
}
