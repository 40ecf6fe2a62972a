//! Memrefs that look at the memory of others.

use super::buffer::{Buffer, Extent};
use super::memrefs::Memref;
use super::scalars::{is_float, width};
use super::{Generator, list};

impl Generator {
    pub(super) fn view_of(&mut self, memref: &Memref) -> Memref {
        let (name, source) = memref;
        let rank = source.sizes.len();
        match self.rng.u32(..9) {
            0 => self.without_layout_numbers(memref),
            1 => {
                let mut result = source.clone();
                result.sizes.iter_mut().for_each(|size| size.is_static = self.rng.bool());
                if !source.has_layout {
                    result = Buffer::contiguous(result.element, result.sizes);
                }
                (define!(self, "memref.cast {name} : {source} to {result}"), result)
            }
            2 if rank > 1 => self.transpose(memref),
            3 | 4 if rank > 1 => self.collapse(memref),
            5 if (1..4).contains(&rank) => self.expand(memref),
            _ if rank > 0 => self.subview(memref),
            _ => (define!(self, "memref.assume_alignment {name}, 1 : {source}"), source.clone()),
        }
    }

    pub(super) fn without_layout_numbers(&mut self, (name, source): &Memref) -> Memref {
        let mut result = Buffer { has_layout: true, ..source.clone() };
        result.strides.iter_mut().chain([&mut result.offset]).for_each(|extent| extent.is_static = false);
        (define!(self, "memref.cast {name} : {source} to {result}"), result)
    }

    /// `[1, %n]`
    fn mixed(&mut self, extents: &[Extent]) -> String {
        let spell =
            |extent: &Extent| if extent.is_static { extent.to_string() } else { self.given("index", extent.value) };
        format!("[{}]", list(extents.iter().map(spell)))
    }

    fn subview(&mut self, (name, source): &Memref) -> Memref {
        let mut result = Buffer { sizes: vec![], strides: vec![], has_layout: true, ..source.clone() };
        let (mut starts, mut sizes, mut steps) = (vec![], vec![], vec![]);
        let drops_unit_axes = self.rng.bool();
        for (whole, &stride) in source.sizes.iter().zip(&source.strides) {
            let (start, step) = (self.extent(0..whole.value.min(2)), self.extent(1..3));
            let most = (whole.value - start.value - 1) / step.value + 1;
            let size = self.extent((most - 1).max(1)..most + 1);
            result.offset = result.offset + start * stride;
            if !(drops_unit_axes && size.is_static && size.value == 1) {
                result.sizes.push(size);
                result.strides.push(stride * step);
            }
            starts.push(start);
            sizes.push(size);
            steps.push(step);
        }
        let slice = [starts, sizes, steps].map(|extents| self.mixed(&extents)).join(" ");
        (define!(self, "memref.subview {name}{slice} : {source} to {result}"), result)
    }

    fn transpose(&mut self, (name, source): &Memref) -> Memref {
        let mut order: Vec<_> = (0..source.sizes.len()).collect();
        let spell = |order: &[usize]| list(order.iter().map(|axis| format!("d{axis}")));
        let from = spell(&order);
        self.rng.shuffle(&mut order);
        let [sizes, strides] =
            [&source.sizes, &source.strides].map(|all| order.iter().map(|&axis| all[axis]).collect());
        let result = Buffer { sizes, strides, has_layout: true, ..source.clone() };
        (define!(self, "memref.transpose {name} ({from}) -> ({}) : {source} to {result}", spell(&order)), result)
    }

    fn collapse(&mut self, memref: &Memref) -> Memref {
        let (name, source) = memref;
        let axis = self.rng.usize(..source.sizes.len() - 1);
        let (outer, inner, stride) = (source.sizes[axis], source.sizes[axis + 1], source.strides[axis + 1]);
        let is_contiguous =
            outer.value > 1 && inner.value > 1 && source.strides[axis].value == inner.value * stride.value;
        if source.has_layout && !is_contiguous {
            return self.transpose(memref);
        }
        let mut result = source.clone();
        result.sizes.splice(axis..axis + 2, [outer * inner]);
        let is_static = stride.is_static && (inner.is_static || !source.has_layout);
        result.strides.splice(axis..axis + 2, [Extent { is_static, ..stride }]);
        let groups = groups(result.sizes.len(), axis);
        (define!(self, "memref.collapse_shape {name} {groups} : {source} into {result}"), result)
    }

    fn expand(&mut self, (name, source): &Memref) -> Memref {
        let axis = self.rng.usize(..source.sizes.len());
        let (whole, stride) = (source.sizes[axis], source.strides[axis]);
        let factor = self.pick(&(1..=whole.value).filter(|factor| whole.value % factor == 0).collect::<Vec<_>>());
        let (mut outer, mut inner) = (Extent::fixed(whole.value / factor), Extent::fixed(factor));
        if self.rng.bool() { &mut outer } else { &mut inner }.is_static = whole.is_static;
        let mut result = source.clone();
        result.sizes.splice(axis..=axis, [outer, inner]);
        result.strides.splice(axis..=axis, [stride * inner, stride]);
        // MLIR takes `strided<[1]>` for no layout at all.
        let is_fixed = |extent: Extent, value| extent.is_static && extent.value == value;
        if source.sizes.len() == 1 && is_fixed(stride, 1) && is_fixed(source.offset, 0) {
            result.has_layout = false;
        }
        let (groups, shape) = (groups(source.sizes.len(), axis), self.mixed(&result.sizes));
        (define!(self, "memref.expand_shape {name} {groups} output_shape {shape} : {source} into {result}"), result)
    }

    pub(super) fn reinterpreted(&mut self, model: Buffer) -> Memref {
        let (spread, offset) = (self.rng.i64(1..3), self.extent(0..4));
        let length = self.extent(1..2) * Extent::fixed(model.length() * spread + offset.value);
        let (name, source) = self.filled(Buffer::contiguous(model.element, vec![length]));
        let strides =
            model.strides.iter().map(|stride| self.extent(1..2) * Extent::fixed(stride.value * spread)).collect();
        let result = Buffer { strides, offset, has_layout: true, ..model };
        let [offset, sizes, strides] =
            [&[offset][..], &result.sizes, &result.strides].map(|extents| self.mixed(extents));
        let layout = format!("offset: {offset}, sizes: {sizes}, strides: {strides}");
        (define!(self, "memref.reinterpret_cast {name} to {layout} : {source} to {result}"), result)
    }

    pub(super) fn bytes_as(&mut self, result: Buffer) -> Memref {
        let shift = 8 * self.rng.i64(0..3);
        let bytes = self.aligned_bytes(shift + result.length() * i64::from(width(result.element).div_ceil(8)));
        self.fill(&bytes);
        let (shift, sizes) = (self.given("index", shift), self.dynamic_sizes(&result));
        let view = (define!(self, "memref.view {}[{shift}][{sizes}] : {} to {result}", bytes.0, bytes.1), result);
        // Not all bytes make a boolean or a quiet float.
        if view.1.element == "i1" || is_float(view.1.element) {
            self.fill(&view);
        }
        view
    }
}

/// The reassociation of `rank` groups, of which the one at `pair` has two axes.
fn groups(rank: usize, pair: usize) -> String {
    let group = |at: usize| format!("[{}]", list(at + usize::from(at > pair)..=at + usize::from(at >= pair)));
    format!("[{}]", list((0..rank).map(group)))
}
