//! A memref in SPIR-V: a variable that holds one flat array, and a layout over that.

use mlir_lens_analysis::reach;
use mlir_lens_ir::{DYNAMIC, Shaped, Type, TypeError, Value, ValueId};
use mlir_lens_lower::layout::Layout;
use mlir_lens_lower::{Conversion, IllegalType};
use mlir_lens_transforms::{Extent, Extents, IndexMath};
use rspirv::spirv::Capability;

use super::types::{bits_of, lanes};
use super::{Converter, MappedValue};
use crate::ops::Spirv;
use crate::shapes::{Shape, get_pointee};
use crate::storage::{is_bound, is_shared};
use crate::{Feature, StorageClass, storage_class};

const SIXTEEN_BITS: Feature = Feature::Extension("SPV_KHR_16bit_storage", Some(3));

/// How the elements of a buffer are kept.
#[derive(Clone)]
pub(super) struct Storage {
    pub class: StorageClass,
    /// The element of the array.
    pub cell: Type,
    /// The bits of an element, if several share a cell.
    pub packed_bits: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Buffer {
    /// A pointer to the array, to a struct around it, or to its first cell.
    pub root: ValueId,
    pub storage: Storage,
    pub layout: Layout,
}

impl Storage {
    /// The bytes from one cell to the next. Three elements take the room of four.
    pub fn stride(&self) -> u32 {
        bits_of(&self.cell).div_ceil(8) * lanes(&self.cell).next_power_of_two() as u32
    }

    /// How many cells `elements` take.
    pub fn cells(&self, elements: i64) -> i64 {
        self.packed_bits.map_or(elements, |bits| (elements as u64).div_ceil((32 / bits).into()) as i64)
    }
}

impl IndexMath for Converter<'_> {
    fn index_constant(&mut self, number: i64) -> ValueId {
        if i32::try_from(number).is_err() {
            self.oversized_index = Some(number);
        }
        self.word(number)
    }

    fn index_value(&mut self, source: Value<'_>) -> ValueId {
        self.lookup_value(source)
    }

    fn emit_add(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.compute(Spirv::IAdd, [left, right])
    }

    fn emit_mul(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.compute(Spirv::IMul, [left, right])
    }

    fn emit_if_equal(&mut self, compared: [ValueId; 2], choices: [ValueId; 2]) -> ValueId {
        let is_equal = self.test(Spirv::IEqual, &compared);
        let chosen = self.select(is_equal, choices[0], choices[1]);
        self.derived(chosen, &[compared, choices].concat())
    }
}

impl Converter<'_> {
    fn compute(&mut self, kind: Spirv, operands: [ValueId; 2]) -> ValueId {
        let result = self.apply(kind, &operands);
        self.derived(result, &operands)
    }

    /// Notes that `result` is unknowable if one of its `operands` is.
    fn derived(&mut self, result: ValueId, operands: &[ValueId]) -> ValueId {
        if operands.iter().any(|operand| self.unknowable.contains(operand)) {
            self.unknowable.insert(result);
        }
        result
    }

    pub(super) fn buffer(&self, source: Value<'_>) -> Buffer {
        match self.state.mapping.get(source) {
            Some(MappedValue::Buffer(buffer)) => (**buffer).clone(),
            _ => unreachable!("an op is converted only if {source} and its other buffers are"),
        }
    }

    pub(super) fn bind_buffer(&mut self, source: Value<'_>, buffer: Buffer) {
        self.state.builder.name_after(buffer.root, source);
        self.state.mapping.set(source, MappedValue::Buffer(Box::new(buffer)));
    }

    /// The storage class of the memref type `ty`, whose elements are provided for.
    pub(super) fn class_of(&mut self, ty: &Type) -> Result<StorageClass, IllegalType> {
        let object = |why: &str, help: &str| IllegalType::from(TypeError::new(ty, why).with_help(help));
        let memref = ty.as_memref().filter(|it| it.strided().is_some());
        let memref = memref.ok_or_else(|| {
            object("SPIR-V needs to know its rank and strides", "use a ranked memref with a strided layout")
        })?;
        if memref.element.as_memref().is_some() {
            return Err(object("a buffer cannot be an element", "keep offsets into one buffer instead"));
        }
        self.admit(&memref.element)?;
        storage_class(memref, self.target)
            .ok_or_else(|| object("its memory space is no storage class", "use #spirv.storage_class<…>"))
    }

    /// How memory of `class` keeps elements of the source type `element`.
    pub(super) fn storage(&mut self, element: &Type, class: StorageClass) -> Result<Storage, IllegalType> {
        let (held, bits) = (self.convert(element), bits_of(element));
        let kept = |cell: Type| Ok(Storage { class, cell, packed_bits: None });
        // The host never sees workgroup memory, so the lanes of a vector may be as wide there as they are held.
        if !is_shared(class) || (class == StorageClass::Workgroup && lanes(element) > 1) {
            return kept(held);
        }
        let is_uniform = class == StorageClass::Uniform;
        let features = match bits {
            _ if !is_bound(class) => vec![],
            16 if is_uniform => vec![Feature::Capability(Capability::UniformAndStorageBuffer16BitAccess), SIXTEEN_BITS],
            16 => vec![Feature::Capability(Capability::StorageBuffer16BitAccess), SIXTEEN_BITS],
            1 | 8 => vec![
                Feature::Capability(Capability::StorageBuffer8BitAccess),
                Feature::Extension("SPV_KHR_8bit_storage", None),
            ],
            _ => vec![],
        };
        // A truth value takes a byte.
        let cell = if bits == 1 { held.with_element(self.convert(&Type::I8)) } else { held };
        let is_native = bits_of(&cell) == if bits == 1 { 8 } else { bits };
        let can_be_packed = element.is_int() && matches!(bits, 1 | 2 | 4 | 8 | 16);
        if can_be_packed && !(is_native && features.iter().all(|&feature| self.target.offer(feature).is_some())) {
            return Ok(Storage { class, cell: Type::I32, packed_bits: Some(if bits == 1 { 8 } else { bits }) });
        }
        if !is_native && matches!(bits, 8 | 16) {
            self.admit_features(
                element,
                &[Feature::Capability(if bits == 8 { Capability::Int8 } else { Capability::Int16 })],
            )?;
        }
        if !is_native || (bits == 1 && lanes(element) > 1) {
            return Err(TypeError::new(element, "it has no agreed layout in memory that is shared")
                .with_help("use 8, 16, 32 or 64 bits")
                .into());
        }
        self.admit(&cell)?;
        self.admit_features(element, &features)?;
        kept(cell)
    }

    /// The type of the variable that holds `cells`, or as many as the host provides.
    pub(super) fn variable_type(&self, storage: &Storage, cells: Option<u32>) -> Type {
        let class = storage.class;
        let array = Shape::Array {
            element: storage.cell.clone(),
            length: cells,
            stride: is_bound(class).then(|| storage.stride()),
        };
        let pointee = match (self.target.is_kernel(), cells) {
            (true, None) => storage.cell.clone(),
            (true, _) => array.into_type(),
            _ => {
                let array = array.into_type();
                let wrapper = if is_bound(class) { Shape::Block(array) } else { Shape::Struct(vec![array]) };
                wrapper.into_type()
            }
        };
        Shape::Pointer(pointee, class).into_type()
    }

    /// How a memref of type `ty` that comes from outside a function is kept, and the type of its variable.
    pub(super) fn passed_buffer(
        &mut self,
        ty: &Type,
        memref: &Shaped,
        class: StorageClass,
    ) -> Result<(Storage, Type), IllegalType> {
        use StorageClass::*;
        let object = |why: &str, help: &str| Err(TypeError::new(ty, why).with_help(help).into());
        let is_known = memref.strided().is_some_and(|it| it.offset != DYNAMIC && !it.strides.contains(&DYNAMIC));
        match (class, self.target.is_kernel()) {
            _ if !is_known => {
                let why =
                    "a dynamic inner size, stride or offset is not passed to a kernel, so its elements cannot be found";
                return object(why, "pass a flat memref<?x…> and the strides, and compute the index");
            }
            _ if memref.dims.contains(&0) => {
                return object("SPIR-V has no arrays of zero elements", "give it at least one");
            }
            (StorageBuffer, false) => self.admit_features(ty, &[Feature::STORAGE_BUFFERS])?,
            (CrossWorkgroup | UniformConstant, true) => {}
            (Uniform, false) | (Workgroup | Function | Private, _) if memref.is_static() => {}
            (Uniform | Workgroup | Function | Private, _) => {
                return object(&format!("{class:?} storage has no dynamic sizes"), "give it a static shape");
            }
            _ => {
                return object(
                    &format!("this target has no buffers in {class:?} storage"),
                    "use StorageBuffer for Vulkan, or CrossWorkgroup for OpenCL",
                );
            }
        }
        let storage = self.storage(&memref.element, class)?;
        if class == Uniform && storage.stride() % 16 != 0 && reach(memref) != Some(1) {
            return object(
                "the elements of a Uniform array are 16 bytes apart",
                "use StorageBuffer, or elements such as vector<4xf32>",
            );
        }
        let cells = match reach(memref).map(i32::try_from) {
            None if !memref.is_static() => None,
            Some(Ok(elements)) => Some(storage.cells(elements.into()) as u32),
            _ => {
                return object(
                    "an index has 32 bits here, which cannot reach all of its elements",
                    "use smaller sizes and forward strides",
                );
            }
        };
        let variable = self.variable_type(&storage, cells);
        Ok((storage, variable))
    }

    /// The layout of a memref whose strides and offset are static.
    pub(super) fn stated_layout(&mut self, memref: &Shaped) -> Layout {
        Layout::of_type(memref, self, |converter, _| {
            let size = converter.undefined(Type::I32);
            converter.unknowable.insert(size);
            Extent::Value(size)
        })
    }

    pub(super) fn position<'a>(&mut self, buffer: &Buffer, indices: impl Iterator<Item = Value<'a>>) -> Extent {
        let indices: Extents = indices.map(|index| self.extent_of(index)).collect();
        buffer.layout.position(&indices, self)
    }

    /// The pointer to the cell of the element at `position`, and how far up in it a packed element is.
    pub(super) fn locate(&mut self, buffer: &Buffer, position: Extent) -> (ValueId, Option<ValueId>) {
        let (cell, shift) = match (buffer.storage.packed_bits.map(i64::from), position) {
            (None, _) => (self.index(position), None),
            (Some(bits), Extent::Known(at)) => (self.word(at / (32 / bits)), Some(self.word(at % (32 / bits) * bits))),
            (Some(bits), Extent::Value(at)) => {
                let within = self.with_int(Spirv::UMod, at, 32 / bits);
                (self.with_int(Spirv::UDiv, at, 32 / bits), Some(self.with_int(Spirv::IMul, within, bits)))
            }
        };
        let ty = Shape::Pointer(buffer.storage.cell.clone(), buffer.storage.class).into_type();
        let pointer =
            match get_pointee(self.state.builder.ty(buffer.root)).and_then(|(pointee, _)| Shape::from_type(pointee)) {
                None => self.emit(Spirv::PtrAccessChain, &[buffer.root, cell], ty),
                Some(Shape::Array { .. }) => self.emit(Spirv::AccessChain, &[buffer.root, cell], ty),
                Some(_) => {
                    let member = self.word(0);
                    self.emit(Spirv::AccessChain, &[buffer.root, member, cell], ty)
                }
            };
        (pointer, shift)
    }
}
