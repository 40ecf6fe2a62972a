//! A memref as an offset, sizes and strides over some base, and what each view op does to them.

use Extent::Known;
use mlir_lens_dialects::{MemRef, memref};
use mlir_lens_ir::types::Strided;
use mlir_lens_ir::{Builder, DYNAMIC, Op, Shaped};
use mlir_lens_transforms::{Extent, Extents, IndexMath};

use crate::{LegalizationError, LegalizationResult};

/// One number of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Offset,
    Size(usize),
    Stride(usize),
}

impl Part {
    /// A name for this part of the memref called `memref`.
    pub fn name(self, memref: &str) -> String {
        match self {
            Part::Offset => Part::named(memref, "offset"),
            Part::Size(dim) => Part::named(memref, format_args!("size{dim}")),
            Part::Stride(dim) => Part::named(memref, format_args!("stride{dim}")),
        }
    }

    /// A name for `what` of the memref called `memref`.
    pub fn named(memref: &str, what: impl std::fmt::Display) -> String {
        let prefix = if memref.starts_with(|first: char| first.is_ascii_digit()) { "v" } else { "" };
        if memref.is_empty() { what.to_string() } else { format!("{prefix}{memref}_{what}") }
    }

    /// The offset, the sizes, then the strides.
    pub fn all(rank: usize) -> impl Iterator<Item = Part> {
        [Part::Offset].into_iter().chain((0..rank).map(Part::Size)).chain((0..rank).map(Part::Stride))
    }

    /// The parts that a strided memref type neither states nor implies.
    pub fn unknown_in(memref: &Shaped) -> Vec<Part> {
        let is_dynamic = |(_, extent): &(Part, i64)| *extent == DYNAMIC;
        let stated = memref.strided().filter(|_| memref.layout.is_some());
        let offset = stated.iter().map(|layout| (Part::Offset, layout.offset));
        let sizes = memref.dims.iter().enumerate().map(|(dim, &size)| (Part::Size(dim), size));
        let strides = stated
            .iter()
            .flat_map(|layout| layout.strides.iter().enumerate().map(|(dim, &stride)| (Part::Stride(dim), stride)));
        offset.chain(sizes).chain(strides).filter(is_dynamic).map(|(part, _)| part).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offset: Extent,
    pub sizes: Extents,
    pub strides: Extents,
}

impl Layout {
    /// Rows one after another, from the base on.
    pub fn dense(sizes: Extents, math: &mut impl IndexMath) -> Layout {
        let mut strides = Extents::from_iter(std::iter::repeat_n(Known(1), sizes.len()));
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = math.mul(strides[dim], sizes[dim]);
        }
        Layout { offset: Known(0), sizes, strides }
    }

    /// The layout of a strided memref type. `unknown` is asked for the parts in [`Part::unknown_in`], in that order.
    pub fn of_type<M: IndexMath>(
        memref: &Shaped,
        math: &mut M,
        mut unknown: impl FnMut(&mut M, Part) -> Extent,
    ) -> Layout {
        let stated = memref.strided().filter(|_| memref.layout.is_some());
        let mut extent = |number: i64, part: Part| if number == DYNAMIC { unknown(math, part) } else { Known(number) };
        let offset = stated.as_ref().map(|layout| extent(layout.offset, Part::Offset));
        let sizes = memref.dims.iter().enumerate().map(|(dim, &size)| extent(size, Part::Size(dim))).collect();
        let Some((offset, Strided { strides, .. })) = offset.zip(stated) else { return Layout::dense(sizes, math) };
        Layout {
            offset,
            sizes,
            strides: strides.iter().enumerate().map(|(dim, &stride)| extent(stride, Part::Stride(dim))).collect(),
        }
    }

    /// The layout of a new buffer, whose dynamic sizes are in `group`. It fails if strides or offset are dynamic.
    pub fn of_allocation(op: Op<'_>, group: &str, math: &mut impl IndexMath) -> Option<Layout> {
        let memref = op.result().ty().as_memref()?;
        if Part::unknown_in(memref).iter().any(|part| !matches!(part, Part::Size(_))) {
            return None;
        }
        let mut sizes = math.extents_of(op, group).into_iter();
        Some(Layout::of_type(memref, math, |_, _| sizes.next().unwrap_or(Known(0))))
    }

    /// The same, for an op that must know how much memory it takes.
    pub fn to_allocate(op: Op<'_>, group: &str, target: &str, math: &mut impl IndexMath) -> LegalizationResult<Layout> {
        let stated = op.result().ty().as_memref().filter(|memref| memref.layout.is_some()).and_then(Shaped::strided);
        let goes_back = stated.is_some_and(|it| it.offset < 0 || it.strides.iter().any(|&stride| stride < 0));
        let layout = Layout::of_allocation(op, group, math).filter(|_| !goes_back).ok_or_else(|| {
            LegalizationError::new(
                op,
                target,
                "the size of a buffer with dynamic or negative strides or offset is not known",
            )
            .with_help("allocate a plain buffer and view it with memref.reinterpret_cast")
        })?;
        // Its size would wrap around, to a buffer that is too small.
        if op.result().ty().as_memref().is_some_and(|memref| layout.bytes_at_least(memref).is_none()) {
            return Err(LegalizationError::new(op, target, "its size in bytes does not fit in 63 bits")
                .with_help("use smaller sizes"));
        }
        Ok(layout)
    }

    /// The bytes of [`Layout::capacity`], taking what is not known as 1. Nothing if they overflow.
    fn bytes_at_least(&self, memref: &Shaped) -> Option<i64> {
        let number = |extent: &Extent| if let Known(number) = *extent { number } else { 1 };
        let count = match memref.layout {
            None if self.sizes.contains(&Known(0)) => 0,
            None => self.sizes.iter().map(number).try_fold(1, i64::checked_mul)?,
            Some(_) => {
                let last = self.last_indices();
                let mut steps = last.iter().zip(&self.strides).map(|(a, b)| number(a).checked_mul(number(b)));
                steps.try_fold(number(&self.offset).checked_add(1)?, |count, step| count.checked_add(step?))?
            }
        };
        let lanes = memref.element.as_shaped().filter(|_| memref.element.as_memref().is_none());
        let lanes = lanes.and_then(Shaped::count).unwrap_or(1);
        count.checked_mul(lanes)?.checked_mul(memref.element.element().width().unwrap_or(8).div_ceil(8).into())
    }

    /// One element, at the base.
    pub fn scalar() -> Layout {
        Layout { offset: Known(0), sizes: Extents::new(), strides: Extents::new() }
    }

    pub fn part(&self, part: Part) -> Extent {
        match part {
            Part::Offset => self.offset,
            Part::Size(dim) => self.sizes[dim],
            Part::Stride(dim) => self.strides[dim],
        }
    }

    /// Each of [`Part::all`], which is also the order of the numbers that `memref.extract_strided_metadata` gives.
    pub fn parts(&self) -> impl Iterator<Item = Extent> {
        Part::all(self.sizes.len()).map(|part| self.part(part))
    }

    /// Suggests names for the values of this layout, after the memref called `memref`.
    pub fn name_parts(&self, memref: &str, builder: &mut Builder) {
        for part in Part::all(self.sizes.len()) {
            if let Extent::Value(value) = self.part(part) {
                builder.suggest_name(value, &part.name(memref));
            }
        }
    }

    /// How far from the base the element at `indices` is.
    pub fn position(&self, indices: &[Extent], math: &mut impl IndexMath) -> Extent {
        indices.iter().zip(&self.strides).fold(self.offset, |position, (&index, &stride)| {
            let step = math.mul(index, stride);
            math.add(position, step)
        })
    }

    /// How many elements a buffer of type `memref` needs to hold this layout.
    pub fn capacity(&self, memref: &Shaped, math: &mut impl IndexMath) -> Extent {
        if memref.layout.is_none() {
            return math.product(&self.sizes);
        }
        let last = self.position(&self.last_indices(), math);
        math.add(last, Known(1))
    }

    /// A size that is not known stands for its own last index, which is more than enough and never negative.
    fn last_indices(&self) -> Extents {
        self.sizes.iter().map(|&size| if let Known(size) = size { Known((size - 1).max(0)) } else { size }).collect()
    }

    /// The layout of the result of a view op whose source has this one. The base stays the same.
    /// It is not for `memref.view`, which moves the base.
    pub fn viewed_by(&self, op: Op<'_>, target: &str, math: &mut impl IndexMath) -> LegalizationResult<Layout> {
        self.view(op, math)
            .ok_or_else(|| LegalizationError::new(op, target, "its result's layout does not follow from its source's"))
    }

    fn view(&self, op: Op<'_>, math: &mut impl IndexMath) -> Option<Layout> {
        let lists = |math: &mut _| {
            ["offsets", "sizes", "strides"]
                .map(|group| IndexMath::mixed_extents(math, op, group, &format!("static_{group}")))
        };
        let layout = match op.kind()? {
            MemRef::Cast | MemRef::AssumeAlignment | MemRef::MemorySpaceCast => self.clone(),
            MemRef::ReinterpretCast => {
                let [offsets, sizes, strides] = lists(math);
                Layout { offset: offsets.first().copied().unwrap_or(Known(0)), sizes, strides }
            }
            MemRef::Subview => {
                let [offsets, sizes, steps] = lists(math);
                let dropped = memref::dropped_dims(op)?;
                let kept = || (0..sizes.len()).filter(|&dim| !dropped[dim]);
                let strides = kept().map(|dim| math.mul(self.strides[dim], steps[dim])).collect();
                Layout { offset: self.position(&offsets, math), sizes: kept().map(|dim| sizes[dim]).collect(), strides }
            }
            MemRef::Transpose => {
                let order = op.map("permutation")?.permutation()?;
                let permuted = |extents: &Extents| order.iter().map(|&dim| extents[dim]).collect();
                Layout { offset: self.offset, sizes: permuted(&self.sizes), strides: permuted(&self.strides) }
            }
            MemRef::CollapseShape => {
                let is_dense = op.operand(0).ty().as_memref()?.layout.is_none();
                self.collapsed(&memref::reassociation(op), is_dense, math)
            }
            MemRef::ExpandShape => {
                let sizes = math.mixed_extents(op, "output_shape", "static_output_shape");
                self.expanded(&memref::reassociation(op), sizes, math)
            }
            _ => return None,
        };
        // What the result's type states is the truth, and lets more be folded.
        Some(Layout::of_type(op.result().ty().as_memref()?, math, |_, part| layout.part(part)))
    }

    fn collapsed(&self, groups: &[Vec<usize>], is_dense: bool, math: &mut impl IndexMath) -> Layout {
        let size = |group: &Vec<usize>| math.product(&group.iter().map(|&dim| self.sizes[dim]).collect::<Extents>());
        let sizes = groups.iter().map(size).collect();
        // The stride of a dimension of size 1 means nothing, so a group has that of its innermost other one.
        let stride = |group: &Vec<usize>| {
            let mut dims = group.iter().copied().filter(|&dim| self.sizes[dim] != Known(1));
            let Some(outermost) = dims.next().or(group.first().copied()) else { return Known(1) };
            dims.fold(self.strides[outermost], |outer, dim| match self.sizes[dim] {
                Extent::Value(size) if !is_dense && outer != self.strides[dim] => {
                    let [one, outer, inner] = [Known(1), outer, self.strides[dim]].map(|extent| math.index(extent));
                    Extent::Value(math.emit_if_equal([size, one], [outer, inner]))
                }
                _ => self.strides[dim],
            })
        };
        Layout { offset: self.offset, sizes, strides: groups.iter().map(stride).collect() }
    }

    fn expanded(&self, groups: &[Vec<usize>], sizes: Extents, math: &mut impl IndexMath) -> Layout {
        let mut strides = Extents::from_iter(std::iter::repeat_n(Known(1), sizes.len()));
        for (group, &outer_stride) in groups.iter().zip(&self.strides) {
            let mut stride = outer_stride;
            for &dim in group.iter().rev() {
                strides[dim] = stride;
                stride = math.mul(stride, sizes[dim]);
            }
        }
        Layout { offset: self.offset, sizes, strides }
    }
}
