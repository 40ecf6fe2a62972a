//! The ops that create vectors or rearrange their elements, and `vector.print`.

use mlir_lens_dialects_tensor::Vector;
use mlir_lens_dialects_tensor::vector::read_int_array;
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, Type, ValueId};

use super::emit::Emitter;
use super::rows::{Index, Lane, count_rows, get_dims, get_outer_dims, get_row_type, linearize_index, list_indices};

impl Emitter<'_> {
    pub fn emit_permutation(&mut self, kind: Vector) -> Vec<ValueId> {
        let (op, operands) = (self.op, self.operands);
        let (source, ty) = (&operands[0], op.result().ty());
        let (dims, offsets) = (get_dims(ty), read_int_array(op, "offsets"));
        let added_rank = dims.len().saturating_sub(source.dims.len());
        let find_lane = |result_index: usize, mut index: Index| -> Lane {
            let offset = linearize_index(&index, dims);
            match kind {
                Vector::FromElements => operands[offset].get_linear_lane(0),
                Vector::Interleave => operands[offset % 2].get_linear_lane(offset / 2),
                Vector::Deinterleave => source.get_linear_lane(2 * offset + result_index),
                Vector::Broadcast => {
                    let index: Index =
                        index[added_rank..].iter().zip(&source.dims).map(|(it, size)| it % size).collect();
                    source.get_lane(&index)
                }
                Vector::Transpose => {
                    let result_index = index.clone();
                    op.ints("permutation").iter().zip(result_index).for_each(|(&dim, it)| index[dim as usize] = it);
                    source.get_lane(&index)
                }
                Vector::Shuffle => {
                    // Any element is a refinement of poison.
                    let picked = op.ints("mask")[index[0] as usize].max(0);
                    let first_length = source.dims.first().copied().unwrap_or(1);
                    index[0] = if picked < first_length { picked } else { picked - first_length };
                    operands[usize::from(picked >= first_length)].get_lane(&index)
                }
                Vector::ExtractStridedSlice => {
                    index.iter_mut().zip(&offsets).for_each(|(it, start)| *it += start);
                    source.get_lane(&index)
                }
                Vector::InsertStridedSlice => {
                    index.iter_mut().zip(&offsets).for_each(|(it, start)| *it -= start);
                    let sizes = std::iter::repeat_n(1, added_rank).chain(source.dims.iter().copied());
                    match index.iter().zip(sizes).all(|(it, size)| (0..size).contains(it)) {
                        true => source.get_lane(&index[added_rank..]),
                        false => operands[1].get_linear_lane(offset),
                    }
                }
                _ => source.get_linear_lane(offset),
            }
        };
        (0..op.results().len()).flat_map(|result| self.assemble_vector(ty, |index| find_lane(result, index))).collect()
    }

    pub fn emit_constant(&mut self) -> Vec<ValueId> {
        let Some(Attr::Dense(dense)) = self.op.attrs().get("value") else {
            unreachable!("other constants are refused")
        };
        let (row_type, row_count) = (get_row_type(self.op.result().ty()), count_rows(self.op.result().ty()));
        let is_splat = Some(dense.data.len()) == Dense::element_bytes(row_type.element());
        let rows = dense.data.chunks(if is_splat { dense.data.len() } else { dense.data.len() / row_count });
        let emit_row = |data: &[u8]| {
            self.create_constant(Attr::Dense(Dense { ty: row_type.clone(), data: data.to_vec() }.into()), &row_type)
        };
        rows.cycle().take(row_count).map(emit_row).collect()
    }

    fn create_constant_mask(&mut self, bound: i64) -> ValueId {
        let mask = self.builder.op(Vector::ConstantMask).attr("mask_dim_sizes", Attr::Ints(64, [bound].into()));
        mask.value(get_row_type(self.op.result().ty()))
    }

    pub fn emit_constant_mask(&mut self) -> Vec<ValueId> {
        let (bounds, dims) = (self.op.attrs().ints("mask_dim_sizes"), get_dims(self.op.result().ty()));
        let [inside, outside] = [bounds[bounds.len() - 1], 0].map(|bound| self.create_constant_mask(bound));
        let pick_row =
            |index: Index| if index.iter().zip(bounds).all(|(it, bound)| it < bound) { inside } else { outside };
        list_indices(get_outer_dims(dims)).map(pick_row).collect()
    }

    pub fn emit_create_mask(&mut self) -> Vec<ValueId> {
        let (bounds, ty) = (self.get_values("operands"), self.op.result().ty());
        let inside = self.builder.op(Vector::CreateMask).operand(bounds[bounds.len() - 1]).value(get_row_type(ty));
        let outside = self.create_constant_mask(0);
        let emit_row = |index: Index| {
            let condition = index.iter().zip(&bounds).fold(None, |condition, (&coordinate, &bound)| {
                let coordinate = self.create_int(coordinate, &Type::Index);
                self.add_condition(condition, "slt", [coordinate, bound])
            });
            self.select(condition, inside, outside)
        };
        list_indices(get_outer_dims(get_dims(ty))).map(emit_row).collect()
    }

    pub fn emit_print(&mut self) {
        let source = &self.operands[0];
        self.print_elements(if source.dims.is_empty() { &[1] } else { &source.dims }, &mut source.list_lanes());
        let punctuation = self.op.attrs().get("punctuation").cloned();
        self.builder.op(Vector::Print).optional_attr("punctuation", punctuation).build();
    }

    /// Prints the next elements of `lanes` as a parenthesized list with the dimensions `dims`.
    fn print_elements(&mut self, dims: &[i64], lanes: &mut dyn Iterator<Item = Lane>) {
        self.builder.op(Vector::Print).keyword("punctuation", "open").build();
        for count in 1..=dims[0] {
            let scalar = if dims.len() == 1 {
                lanes.next().map(|lane| self.extract(lane))
            } else {
                self.print_elements(&dims[1..], lanes);
                None
            };
            let punctuation = if count < dims[0] { "comma" } else { "close" };
            self.builder.op(Vector::Print).operands(scalar).keyword("punctuation", punctuation).build();
        }
    }
}
