//! The ops that combine elements along dimensions: contractions, outer products, reductions and scans.

use mlir_lens_dialects::elementwise::FASTMATH;
use mlir_lens_ir::affine::{AffineExpr, AffineMap};
use mlir_lens_ir::definition::TypeDerivation;
use mlir_lens_ir::definition::constraints::{ANY, ARRAY, I64_ARRAY};
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Attrs, Op, OpDefinition, Shaped, Type, VerifyResult, ensure};

use super::constraints::{COMBINING_KIND, ITERATOR_TYPE, WITH_DIMENSIONS};
use super::elements::can_combine;
use super::{is_scalable, pure, shape_of, verify_result_element, verify_same_element};

/// The loops of a `vector.contract`.
pub struct IterationSpace {
    pub sizes: Vec<i64>,
    /// Bit `n` is set when loop `n` is scalable.
    pub scalable: u64,
    /// The loop of each dimension of `lhs`, `rhs` and `acc`.
    pub operand_loops: [Vec<usize>; 3],
}

impl IterationSpace {
    /// `None` if the indexing maps are not projected permutations that give each loop a size.
    pub fn from_contraction(op: Op<'_>) -> Option<Self> {
        let loops: Option<Vec<_>> = op.array("indexing_maps").iter().map(|map| list_loops(get_map(map)?)).collect();
        let operand_loops: [Vec<usize>; 3] = loops?.try_into().ok()?;
        let (mut sizes, mut scalable) = (vec![], 0);
        for loop_index in 0..op.array("iterator_types").len() {
            let (vector, dim) = op
                .operand_types()
                .zip(&operand_loops[..2])
                .find_map(|(ty, loops)| Some((ty.as_shaped()?, loops.iter().position(|&it| it == loop_index)?)))?;
            sizes.push(*vector.dims.get(dim)?);
            scalable |= u64::from(is_scalable(vector, dim)).checked_shl(loop_index as u32).unwrap_or(0);
        }
        Some(Self { sizes, scalable, operand_loops })
    }
}

fn get_map(attr: &Attr) -> Option<&AffineMap> {
    if let Attr::Map(map) = attr { Some(map) } else { None }
}

/// The inputs that `map` selects, if it is a projected permutation.
fn list_loops(map: &AffineMap) -> Option<Vec<usize>> {
    let mut loops = vec![];
    for result in &map.results {
        match *result {
            AffineExpr::Dim(dim) if !loops.contains(&(dim as usize)) => loops.push(dim as usize),
            _ => return None,
        }
    }
    Some(loops)
}

/// The `kind` of an op that combines elements, or its default.
pub fn get_combining_kind<'a>(op: Op<'a>) -> &'a str {
    if op.has("kind") { op.keyword("kind").trim() } else { "add" }
}

fn get_rank(ty: &Type) -> usize {
    ty.as_shaped().map_or(0, Shaped::rank)
}

/// The vector of the given dimensions of vectors, or `element` itself if there is none.
fn join_dims<'a>(dims: impl IntoIterator<Item = (&'a Shaped, usize)>, element: &Type) -> Type {
    let mut joined = Shaped::new(&[], element.clone());
    for (vector, dim) in dims {
        joined.scalable |= u64::from(is_scalable(vector, dim)).checked_shl(joined.rank() as u32).unwrap_or(0);
        joined.dims.push(vector.dims[dim]);
    }
    if joined.rank() == 0 { element.clone() } else { Type::Vector(joined.into()) }
}

pub fn define_contract() -> OpDefinition {
    pure("contract", "Multiplies two vectors and reduces the products along some dimensions into an accumulator.")
        .operand("lhs", WITH_DIMENSIONS)
        .operand("rhs", WITH_DIMENSIONS)
        .operand("acc", ANY)
        .result("result", ANY)
        .attr("indexing_maps", ARRAY)
        .attr("iterator_types", ARRAY)
        .optional_attr("kind", COMBINING_KIND)
        .optional_attr("fastmath", FASTMATH)
        .hint_since("fastmath", 24)
        .same_type(&["acc", "result"])
        .directive("Traits", read_traits, print_traits)
        .format(
            "custom<Traits>($indexing_maps, $iterator_types, $kind, $fastmath) $lhs `,` $rhs `,` $acc attr-dict `:` \
             type($lhs) `,` type($rhs) `into` type($result)",
        )
        .verify(verify_contract)
}

/// The leading dictionary, in which the iterator types are strings.
fn read_traits<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let Attr::Dict(traits) = parser.attr()? else { return Err(state.op_error("invalid kind of attribute specified")) };
    state.attrs.merge(&traits);
    let Some(Attr::Array(iterators)) = traits.get("iterator_types") else {
        return Err(state.op_error("expected \"iterator_types\" array attribute"));
    };
    let convert = |entry: &Attr| match entry.as_text() {
        Some(word @ ("parallel" | "reduction")) => ITERATOR_TYPE.for_keyword(word),
        Some(_) => None,
        None => Some(entry.clone()),
    };
    let iterators: Option<Vec<_>> = iterators.iter().map(convert).collect();
    let iterators = iterators.ok_or_else(|| state.op_error("unexpected iterator_type"))?;
    state.attrs.set("iterator_types", Attr::Array(iterators.into()));
    Ok(())
}

fn print_traits<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    let mut traits = Attrs::default();
    for name in ["fastmath", "indexing_maps", "iterator_types", "kind"] {
        op.get(name).into_iter().for_each(|value| traits.set(name, value.clone()));
    }
    let spell = |entry: &Attr| ITERATOR_TYPE.keyword(entry).map_or_else(|| entry.clone(), |it| Attr::string(it.trim()));
    traits.set("iterator_types", Attr::Array(op.array("iterator_types").iter().map(spell).collect()));
    printer.text(Attr::Dict(traits.into()));
}

fn verify_indexing_maps(op: Op<'_>) -> VerifyResult {
    let (maps, loop_count) = (op.array("indexing_maps"), op.array("iterator_types").len());
    ensure!(op, maps.len() == 3, "expected an indexing map for each vector operand");
    for (index, (map, ty)) in maps.iter().zip(op.operand_types()).enumerate() {
        let Some(map) = get_map(map) else {
            return Err(op.op_error(format_args!("expected indexing map {index} to be an affine map")));
        };
        let rank = get_rank(ty);
        ensure!(op, map.symbols == 0, "expected indexing map {index} to have no symbols");
        ensure!(op, map.inputs() == loop_count, "expected indexing map {index} to have {loop_count} number of inputs");
        ensure!(op, map.results.len() == rank, "expected indexing map {index} to have {rank} number of outputs");
        ensure!(
            op,
            list_loops(map).is_some(),
            "expected indexing map {index} to be a projected permutation of its inputs"
        );
    }
    Ok(())
}

fn verify_contract(op: Op<'_>) -> VerifyResult {
    let (lhs, rhs, result) = (shape_of(op.operand(0)), shape_of(op.operand(1)), op.result().ty());
    ensure!(op, lhs.element == rhs.element, "failed to verify that lhs and rhs have same element type");
    let iterators: Option<Vec<_>> = op.array("iterator_types").iter().map(|it| ITERATOR_TYPE.keyword(it)).collect();
    let Some(iterators) = iterators else {
        return Err(
            op.op_error("attribute 'iterator_types' failed to satisfy constraint: Iterator type should be an enum.")
        );
    };
    let is_signless =
        !lhs.element.is_int() || matches!(lhs.element, Type::Int(width, _) if lhs.element == Type::int(width));
    ensure!(op, is_signless, "only supports signless integer types");
    verify_indexing_maps(op)?;
    let Some(IterationSpace { operand_loops: loops, .. }) = IterationSpace::from_contraction(op) else {
        return Err(op.op_error("expected all dimensions to be either a LHS or a RHS dimension"));
    };
    let find_dim = |operand: usize, loop_index: usize| loops[operand].iter().position(|&it| it == loop_index);
    let list_pairs = |kind: &str| -> Vec<(usize, usize)> {
        let selected = (0..iterators.len()).filter(|&index| iterators[index].trim() == kind);
        selected.filter_map(|index| find_dim(0, index).zip(find_dim(1, index))).collect()
    };
    let (contracted, batched) = (list_pairs("reduction"), list_pairs("parallel"));
    let has_equal_sizes =
        |pairs: &[(usize, usize)]| pairs.iter().all(|&(left, right)| lhs.dims[left] == rhs.dims[right]);
    ensure!(op, !contracted.is_empty(), "expected at least one contracting dimension pair");
    ensure!(op, has_equal_sizes(&contracted), "invalid contracting dimension map");
    ensure!(op, has_equal_sizes(&batched), "invalid batch dimension map");
    let is_scalar = iterators.len() == contracted.len();
    ensure!(op, is_scalar != matches!(result, Type::Vector(_)), "invalid accumulator/result vector shape");
    let dims = loops[2].iter().filter_map(|&index| {
        find_dim(0, index).map(|dim| (lhs, dim)).or_else(|| find_dim(1, index).map(|dim| (rhs, dim)))
    });
    let expected = join_dims(dims, result.element());
    let is_expected =
        expected.as_shaped().is_none_or(|it| result.as_shaped().is_some_and(|result| it.dims == result.dims));
    ensure!(op, is_expected, "invalid accumulator/result vector shape, expected: '{expected}'");
    ensure!(op, can_combine(get_combining_kind(op), result.element()), "unsupported contraction type");
    Ok(())
}

pub fn define_outer_product() -> OpDefinition {
    pure("outerproduct", "The product of each element of one vector with another vector or a scalar.")
        .operand("lhs", WITH_DIMENSIONS)
        .operand("rhs", ANY)
        .optional_operand("acc", WITH_DIMENSIONS)
        .result("result", WITH_DIMENSIONS)
        .optional_attr("kind", COMBINING_KIND)
        .derived("acc", "result", TypeDerivation::Identity, "operand #3 has the result type")
        .directive("FactorTypes", read_factor_types, |printer, op| printer.types(op.operand_types().take(2)))
        .format("$lhs `,` $rhs (`,` $acc^)? attr-dict `:` custom<FactorTypes>(type($lhs), type($rhs), type($result))")
        .without_strict_properties()
        .verify(verify_outer_product)
}

fn infer_product_type(lhs: &Shaped, rhs: &Type) -> Type {
    let factors = [lhs].into_iter().chain(rhs.as_shaped()).filter(|vector| vector.rank() > 0);
    join_dims(factors.map(|vector| (vector, 0)), &lhs.element)
}

fn read_factor_types<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let lhs = parser.ty()?;
    parser.expect(",")?;
    let rhs = parser.ty()?;
    let result = match &lhs {
        _ if lhs.is_opaque() || rhs.is_opaque() => Type::Unknown,
        Type::Vector(lhs) => infer_product_type(lhs, &rhs),
        _ => return Err(state.op_error("expected vector type for operand #1")),
    };
    state.add_types("lhs", [lhs]);
    state.add_types("rhs", [rhs]);
    state.add_types("result", [result]);
    Ok(())
}

fn verify_outer_product(op: Op<'_>) -> VerifyResult {
    verify_result_element(op, 0, "lhs operand")?;
    verify_result_element(op, 1, "rhs operand")?;
    let (lhs, rhs, result) = (shape_of(op.operand(0)), op.operand(1).ty().as_shaped(), shape_of(op.result()));
    ensure!(op, lhs.rank() == 1, "expected 1-d vector for operand #1");
    ensure!(op, rhs.is_none_or(|rhs| rhs.rank() == 1), "expected 1-d vector for operand #2");
    let rank = 1 + usize::from(rhs.is_some());
    ensure!(op, result.rank() == rank, "expected {rank}-d vector result");
    for (number, (factor, &size)) in (1..).zip([lhs].into_iter().chain(rhs).zip(&result.dims)) {
        ensure!(op, factor.dims[0] == size, "expected #{number} operand dim to match result dim #{number}");
    }
    let is_supported = rhs.is_none_or(|rhs| lhs.scalable == 0 || rhs.scalable != 0);
    ensure!(op, is_supported, "expected either both or only #2 operand dim to be scalable");
    ensure!(op, can_combine(get_combining_kind(op), &result.element), "unsupported outerproduct type");
    Ok(())
}

pub fn define_multi_reduction() -> OpDefinition {
    pure("multi_reduction", "Combines the elements along some dimensions with an accumulator.")
        .operand("source", WITH_DIMENSIONS)
        .operand("acc", ANY)
        .result("dest", ANY)
        .attr("kind", COMBINING_KIND)
        .attr("reduction_dims", I64_ARRAY)
        .optional_attr("fastmath", FASTMATH)
        .hint_since("fastmath", 24)
        .same_type(&["dest", "acc"])
        .format(
            "$kind `,` $source `,` $acc (`fastmath` `` $fastmath^)? attr-dict $reduction_dims `:` type($source) `to` \
             type($dest)",
        )
        .verify(verify_multi_reduction)
}

fn verify_multi_reduction(op: Op<'_>) -> VerifyResult {
    verify_same_element(op)?;
    let (source, reduced) = (shape_of(op.operand(0)), op.ints("reduction_dims"));
    let kept = (0..source.rank()).filter(|&dim| !reduced.contains(&(dim as i64)));
    let expected = join_dims(kept.map(|dim| (source, dim)), &source.element);
    let (source, dest) = (op.operand(0).ty(), op.result().ty());
    ensure!(op, expected == *dest, "destination type '{dest}' is incompatible with source type '{source}'");
    Ok(())
}

pub fn verify_scan(op: Op<'_>) -> VerifyResult {
    for name in ["inclusive", "reduction_dim"] {
        ensure!(op, op.has(name), "requires attribute '{name}'");
    }
    let (source, initial) = (shape_of(op.operand(0)), shape_of(op.operand(1)));
    let (dim, rank, kind) = (op.int("reduction_dim").unwrap_or(0), source.rank(), get_combining_kind(op));
    ensure!(op, (0..rank as i64).contains(&dim), "reduction dimension {dim} has to be less than {rank}");
    ensure!(op, initial.rank() + 1 == rank, "initial value rank {} has to be equal to {}", initial.rank(), rank - 1);
    let kept = (0..).zip(&source.dims).filter(|&(index, _)| index != dim).map(|(_, size)| size);
    ensure!(op, kept.eq(&initial.dims), "incompatible input/initial value shapes");
    ensure!(
        op,
        can_combine(kind, &source.element),
        "unsupported reduction type '{}' for kind '{kind}'",
        source.element
    );
    Ok(())
}
