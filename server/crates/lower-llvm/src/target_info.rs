//! What the target machine makes of each source type.

use std::sync::Arc;

use mlir_lens_analysis::is_plain_memory;
use mlir_lens_dialects::llvm::types::{array, composite, pointer, structure};
use mlir_lens_ir::{FloatKind, Shaped, Type, TypeError};
use mlir_lens_lower::{HeapAllocator, ModuleContext, TargetProfile, get_llvm_data_layout, needs_earlier_pass};

use crate::TRANSLATE_HELP;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Allocate with `aligned_alloc` and not `malloc`.
    pub aligned_alloc: bool,
    pub index_bitwidth: Option<u32>,
    /// Allocate through `_mlir_memref_to_llvm_alloc` and its kin.
    pub generic_functions: bool,
    /// Pass a memref as one pointer.
    pub bare_ptr: bool,
    /// In LLVM's notation.
    pub data_layout: Option<String>,
}

/// LLVM has no wider integer.
const MAX_INTEGER_WIDTH: u32 = 1 << 23;

/// The options and the module's attributes, taken together.
pub struct TargetInfo {
    pub data_layout: Option<String>,
    pub triple: Option<String>,
    pub profile: TargetProfile,
    /// The integer that `index` is.
    pub index: Type,
}

/// The size of a pointer, if `layout` states it for the default address space.
fn pointer_bits(layout: &str) -> Option<u32> {
    let numbers = layout.rsplit('-').find_map(|spec| spec.strip_prefix("p:").or_else(|| spec.strip_prefix("p0:")))?;
    numbers.split(':').next()?.parse().ok().filter(|bits| (8..=128).contains(bits))
}

/// The address space of a memref, unless its memory space is neither a number nor ordinary memory.
pub(crate) fn address_space(memref: &Shaped) -> Option<u32> {
    let Some(space) = &memref.space else { return Some(0) };
    match space.as_int() {
        Some(number) => u32::try_from(number).ok().filter(|&it| it < 1 << 24),
        None => is_plain_memory(space).then_some(0),
    }
}

pub(crate) fn pointer_into(memref: &Shaped) -> Type {
    pointer(address_space(memref).unwrap_or(0))
}

impl TargetInfo {
    pub fn new(options: &Options, module_context: &dyn ModuleContext) -> TargetInfo {
        let text = |name| module_context.module_attr(name).and_then(|attr| attr.as_text().map(String::from));
        let data_layout = options
            .data_layout
            .clone()
            .or_else(|| text("llvm.data_layout"))
            .or_else(|| get_llvm_data_layout(module_context));
        // As in MLIR, LLVM's layout has no say in the width of `index`.
        let mut profile = TargetProfile::resolve(options.index_bitwidth, module_context);
        profile.pointer_bits = data_layout.as_deref().and_then(pointer_bits).unwrap_or(profile.pointer_bits);
        if options.generic_functions {
            profile.allocator = HeapAllocator::GENERIC;
        }
        TargetInfo { triple: text("llvm.target_triple"), profile, index: Type::int(profile.index_bits), data_layout }
    }

    /// Why `ty` has no LLVM type.
    pub fn check_type_legality(&self, ty: &Type) -> Option<TypeError> {
        let object = |why: &str, help: &str| Some(TypeError::new(ty, why).with_help(help));
        match ty {
            Type::Int(1..=MAX_INTEGER_WIDTH, _) | Type::Index => None,
            Type::Int(..) => object("LLVM's integers have from 1 to 2^23 bits", "use another width"),
            Type::Float(kind) if kind.name() == "tf32" => object("LLVM has no such float", "use f32"),
            Type::Float(_) => None,
            Type::Vector(vector) if vector.rank() > 1 => object(
                "LLVM's vectors have one dimension",
                &format!("use vectors of one dimension, or {TRANSLATE_HELP}"),
            ),
            Type::Vector(vector) if vector.dims.first().is_some_and(|&size| size > u32::MAX.into()) => {
                object("it is longer than any LLVM vector", "use a memref")
            }
            Type::MemRef(memref) if memref.ranked && memref.strided().is_none() => {
                object("its layout has no strides", "run mlir-opt --normalize-memrefs first")
            }
            Type::MemRef(memref) if address_space(memref).is_none() => {
                object("LLVM's address spaces are numbers", "use the target's number for this memory space")
            }
            Type::MemRef(memref) if memref.is_static() && memref.count().is_none() => {
                object("it has more elements than an index can count", "use smaller sizes")
            }
            Type::MemRef(_) | Type::Vector(_) | Type::Complex(_) | Type::Function(_) => {
                ty.parts().find_map(|part| self.check_type_legality(part))
            }
            Type::Dialect(_) if composite(ty).is_some() => None,
            Type::Dialect(_) | Type::Opaque(_) | Type::Tensor(_) => needs_earlier_pass(ty),
            Type::Tuple(_) => object("a tuple has no layout", "pass the members one by one"),
            _ => Some(TypeError::new(ty, "LLVM has nothing like it")),
        }
    }

    /// The one LLVM value that holds a value of `ty`, which has no objection. For a memref it is the descriptor.
    pub fn convert(&self, ty: &Type) -> Type {
        match ty {
            Type::Index => self.index.clone(),
            // LLVM can only move the small floats about.
            Type::Int(..) | Type::Float(FloatKind::Exotic(_)) => Type::int(ty.width().unwrap_or(8)),
            Type::Vector(vector) => {
                let dims = [vector.dims.first().copied().unwrap_or(1)].into_iter().collect();
                Type::Vector(Arc::new(Shaped { dims, element: self.convert(&vector.element), ..(**vector).clone() }))
            }
            Type::Complex(part) => structure(&[self.convert(part), self.convert(part)]),
            Type::Function(_) => pointer(0),
            Type::MemRef(memref) if !memref.ranked => structure(&[self.index.clone(), pointer(0)]),
            Type::MemRef(memref) => {
                let list = array(memref.rank() as u64, &self.index);
                let members = [pointer_into(memref), pointer_into(memref), self.index.clone(), list.clone(), list];
                structure(&members[..if memref.rank() == 0 { 3 } else { 5 }])
            }
            _ => ty.clone(),
        }
    }

    /// The bytes from one element of type `ty` to the next, if no data layout could make them otherwise.
    pub fn certain_bytes(&self, ty: &Type) -> Option<i64> {
        let bits = match self.convert(ty) {
            Type::Vector(vector) if vector.scalable == 0 => {
                i64::from(vector.element.width().filter(|&bits| bits >= 8)?).checked_mul(vector.dims[0])?
            }
            Type::Int(..8, _) => 8,
            scalar => scalar.width()?.into(),
        };
        (bits as u64).is_power_of_two().then_some(bits / 8).filter(|&bytes| !self.is_padded(bytes))
    }

    /// Whether the data layout aligns some type of this many bytes to more than that.
    fn is_padded(&self, bytes: i64) -> bool {
        self.data_layout.iter().flat_map(|layout| layout.split('-')).any(|spec| {
            let numbers = spec.strip_prefix(['i', 'f', 'v']).and_then(|numbers| numbers.split_once(':'));
            numbers.is_some_and(|(size, rest)| {
                let bytes_of = |bits: &str| bits.parse().map_or(0, |bits: i64| (bits + 7) / 8);
                bytes_of(size) == bytes && bytes_of(rest.split(':').next().unwrap_or_default()) > bytes
            })
        })
    }

    /// Enough for a pointer and for an index.
    pub(crate) fn descriptor_alignment(&self) -> i64 {
        (self.nominal_bytes(&self.index) as u64).max((self.profile.pointer_bits / 8).into()).next_power_of_two() as i64
    }

    /// The bytes of `ty` as MLIR reckons them when it chooses an alignment.
    pub fn nominal_bytes(&self, ty: &Type) -> i64 {
        let pointer = i64::from(self.profile.pointer_bits / 8);
        match ty {
            Type::Vector(vector) => {
                let length = vector.dims.first().map_or(1, |&size| (size as u64).next_power_of_two() as i64);
                length.saturating_mul(self.nominal_bytes(&vector.element))
            }
            Type::Complex(part) => 2 * self.nominal_bytes(part),
            Type::MemRef(memref) => {
                let (pointers, numbers) = if memref.ranked { (2, 1 + 2 * memref.rank() as i64) } else { (1, 1) };
                let bytes = pointers * pointer + numbers * self.nominal_bytes(&self.index);
                (bytes as u64).next_multiple_of(self.descriptor_alignment() as u64) as i64
            }
            _ => self.convert(ty).width().map_or(pointer, |bits| bits.div_ceil(8).into()),
        }
    }
}
