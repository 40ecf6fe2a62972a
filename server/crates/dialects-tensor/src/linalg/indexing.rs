//! The indexing maps and iterator types of each kind of structured op.

use mlir_lens_ir::affine::{AffineExpr, AffineMap, AffineOp};
use mlir_lens_ir::{Attr, Op, Value};

use super::body::Computation;
use super::structured::{IteratorType, get_operand_dims};
use super::{ITERATOR_TYPE, Linalg};

/// One row of the table of named ops. `loops` and `operands` are empty if they depend on the op's ranks or attributes.
#[derive(Clone, Copy)]
pub struct NamedForm {
    pub computation: Computation,
    /// One letter for each loop: lowercase if it is parallel, uppercase if it is a reduction.
    pub loops: &'static str,
    /// One word for each operand, with the loop that indexes each dimension, or `-` for rank 0. In the first operand,
    /// the spatial letters `d`, `h` and `w` are windows: `w` is `w * stride + W * dilation`.
    pub operands: &'static str,
}

const SPATIAL_LETTERS: [char; 3] = ['d', 'h', 'w'];

type Indexing = (Vec<AffineMap>, Vec<IteratorType>);

/// The map from `loop_count` loops to those at `loop_indices`.
pub fn build_projection(loop_count: usize, loop_indices: impl IntoIterator<Item = usize>) -> AffineMap {
    let results = loop_indices.into_iter().map(|index| AffineExpr::Dim(index as u32)).collect();
    AffineMap { dims: loop_count as u32, symbols: 0, results }
}

fn list_iterators(loop_count: usize, is_reduction: impl Fn(usize) -> bool) -> Vec<IteratorType> {
    let get_type = |index| if is_reduction(index) { IteratorType::Reduction } else { IteratorType::Parallel };
    (0..loop_count).map(get_type).collect()
}

impl NamedForm {
    pub fn count_windows(self) -> usize {
        self.loops.matches(SPATIAL_LETTERS).count()
    }

    /// The `strides` or `dilations` of `op`, or `None` if the attribute is not one integer for each window.
    pub fn get_window_factors(self, op: Op<'_>, attr_name: &str) -> Option<Vec<i64>> {
        let count = self.count_windows();
        match op.definition()?.attr_named(attr_name).and(op.get(attr_name)) {
            None => Some(vec![1; count]),
            Some(Attr::Dense(dense)) if dense.ty.as_shaped()?.dims[..] == [count as i64] => {
                dense.elements().map(|element| element.as_int()).collect()
            }
            Some(_) => None,
        }
    }

    pub fn build_default_maps(self, op: Op<'_>) -> Option<Vec<AffineMap>> {
        let get_loop = |letter| AffineExpr::Dim(self.loops.find(letter).expect("the row lists every loop") as u32);
        let scale = |letter, factor| AffineExpr::binary(AffineOp::Mul, get_loop(letter), AffineExpr::Const(factor));
        let mut factors =
            self.get_window_factors(op, "strides")?.into_iter().zip(self.get_window_factors(op, "dilations")?);
        let build_map = |letters: &str| {
            let build_index = |letter: char| match SPATIAL_LETTERS.contains(&letter).then(|| factors.next()).flatten() {
                Some((stride, dilation)) => {
                    let offset = scale(letter.to_ascii_uppercase(), dilation);
                    AffineExpr::binary(AffineOp::Add, scale(letter, stride), offset)
                }
                None => get_loop(letter),
            };
            let results = letters.trim_matches('-').chars().map(build_index).collect();
            AffineMap { dims: self.loops.len() as u32, symbols: 0, results }
        };
        Some(self.operands.split(' ').map(build_map).collect())
    }
}

fn get_explicit_maps(op: Op<'_>) -> Option<Vec<AffineMap>> {
    let get_map = |item: &Attr| if let Attr::Map(map) = item { Some(AffineMap::clone(map)) } else { None };
    op.get("indexing_maps")?.as_array()?.iter().map(get_map).collect()
}

fn parse_iterator(item: &Attr) -> Option<IteratorType> {
    let keyword = item.get_keyword(&ITERATOR_TYPE)?;
    [IteratorType::Parallel, IteratorType::Reduction].into_iter().find(|it| it.get_keyword() == keyword)
}

/// Returns `None` if the op is not structured, or if an attribute that determines the result is malformed.
pub fn compute_indexing(op: Op<'_>, inputs: &[Value<'_>], outputs: &[Value<'_>]) -> Option<Indexing> {
    let kind = op.kind::<Linalg>()?;
    let get_rank = |values: &[Value<'_>]| values.first().map_or(0, |value| get_operand_dims(value.ty()).len());
    let rank = get_rank(if kind == Linalg::Reduce { inputs } else { outputs });
    let has_maps = op.definition()?.attr_named("indexing_maps").is_some() && op.has("indexing_maps");
    let is_listed = |index: usize| op.ints("dimensions").contains(&(index as i64));
    let build_unlisted = || build_projection(rank, (0..rank).filter(|&index| !is_listed(index)));
    let identity = build_projection(rank, 0..rank);
    let maps = match kind {
        Linalg::Generic => {
            let iterators = op.array("iterator_types").iter().map(parse_iterator).collect::<Option<_>>()?;
            return Some((get_explicit_maps(op)?, iterators));
        }
        Linalg::Contract => {
            let maps = get_explicit_maps(op)?;
            let output_map = maps.last()?;
            let is_reduction = |index| !output_map.results.contains(&AffineExpr::Dim(index as u32));
            let iterators = list_iterators(output_map.dims as usize, is_reduction);
            return Some((maps, iterators));
        }
        Linalg::Reduce => {
            let maps = [vec![identity; inputs.len()], vec![build_unlisted(); outputs.len()]].concat();
            return Some((maps, list_iterators(rank, is_listed)));
        }
        Linalg::Broadcast => vec![build_unlisted(), identity],
        Linalg::Transpose => {
            let find_loop = |dim| op.ints("permutation").iter().take(rank).position(|&source| source == dim as i64);
            vec![build_projection(rank, (0..rank).map(find_loop).collect::<Option<Vec<_>>>()?), identity]
        }
        Linalg::Elementwise if has_maps => get_explicit_maps(op)?,
        Linalg::Elementwise | Linalg::Map => vec![identity; op.operands().len()],
        Linalg::Fill => vec![build_projection(rank, []), identity],
        _ => {
            let form = kind.get_named_form()?;
            if !form.loops.is_empty() {
                let maps = if has_maps { get_explicit_maps(op) } else { form.build_default_maps(op) }?;
                let is_reduction = |index: usize| form.loops.as_bytes()[index].is_ascii_uppercase();
                return Some((maps, list_iterators(form.loops.len(), is_reduction)));
            }
            // An operand of rank 0 is broadcast.
            let build_map = |value| build_projection(rank, 0..if get_rank(&[value]) == 0 { 0 } else { rank });
            op.operands().map(build_map).collect()
        }
    };
    Some((maps, list_iterators(rank, |_| false)))
}
