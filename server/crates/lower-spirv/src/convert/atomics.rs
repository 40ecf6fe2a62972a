//! `memref.atomic_rmw` and `memref.generic_atomic_rmw`.

use mlir_lens_dialects::MemRef;
use mlir_lens_dialects::memref::atomic_combiner;
use mlir_lens_ir::{Op, Type, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use rspirv::spirv::Capability;

use super::Converter;
use super::buffer::Buffer;
use super::types::bits_of;
use crate::ops::Spirv::{self, *};
use crate::storage::is_shared;
use crate::{Feature, StorageClass, TARGET};

fn instruction(kind: &str) -> Option<Spirv> {
    Some(match kind {
        "addi" => AtomicIAdd,
        "addf" => AtomicFAdd,
        "andi" => AtomicAnd,
        "ori" => AtomicOr,
        "xori" => AtomicXor,
        "mins" => AtomicSMin,
        "maxs" => AtomicSMax,
        "minu" => AtomicUMin,
        "maxu" => AtomicUMax,
        "assign" => AtomicExchange,
        _ => return None,
    })
}

impl Converter<'_> {
    /// An atomic op on the cell that the first of `operands` points to. With `orders`, it orders other accesses too.
    pub(super) fn atomically(&mut self, kind: Spirv, buffer: &Buffer, operands: &[ValueId], orders: bool) -> ValueId {
        let (scope, semantics) = match buffer.storage.class {
            StorageClass::Workgroup => ("Workgroup", "AcquireRelease|WorkgroupMemory"),
            StorageClass::CrossWorkgroup => ("Device", "AcquireRelease|CrossWorkgroupMemory"),
            _ => ("Device", "AcquireRelease|UniformMemory"),
        };
        self.lowered.is_synchronized |= orders;
        let new = self.state.builder.op(kind).operands(operands.iter().copied()).keyword("scope", scope);
        let new = new.keyword("semantics", if orders { semantics } else { "None" });
        if kind == AtomicCompareExchange { new.keyword("unequal", "None") } else { new }
            .value(buffer.storage.cell.clone())
    }

    pub(super) fn atomic(&mut self, op: Op<'_>) -> LegalizationResult {
        let (buffer, ty) = (self.writable(op, usize::from(op.is(MemRef::AtomicRmw)))?, op.result().ty());
        let position = self.position(&buffer, op.group("indices"));
        if !is_shared(buffer.storage.class) {
            let old = self.read(&buffer, position, ty);
            let new = self.updated(op, old);
            self.write(&buffer, position, new, ty);
            return self.replace_op(op, old);
        }
        let direct = instruction(op.keyword("kind")).filter(|_| buffer.storage.packed_bits.is_none());
        self.check_atomic(op, &buffer.storage.cell, direct)?;
        let (pointer, shift) = self.locate(&buffer, position);
        let old = match direct {
            Some(kind) => {
                let value = self.lookup_value(op.operand(0));
                self.atomically(kind, &buffer, &[pointer, value], true)
            }
            None => self.update_until_undisturbed(op, &buffer, pointer, shift),
        };
        let old = self.unpack(old, shift, ty);
        self.replace_op(op, old)
    }

    fn check_atomic(&mut self, op: Op<'_>, cell: &Type, direct: Option<Spirv>) -> LegalizationResult {
        let float_add =
            |capability| [Feature::Capability(capability), Feature::Extension("SPV_EXT_shader_atomic_float_add", None)];
        match (cell.is_float(), bits_of(cell), direct) {
            (true, 32, Some(AtomicFAdd)) => self.require(op, &float_add(Capability::AtomicFloat32AddEXT)),
            (true, 64, Some(AtomicFAdd)) => self.require(op, &float_add(Capability::AtomicFloat64AddEXT)),
            (true, 32, Some(AtomicExchange)) | (false, 32, _) => Ok(()),
            (false, 64, _) => self.require(op, &[Feature::Capability(Capability::Int64Atomics)]),
            _ => Err(LegalizationError::new(op, TARGET, format_args!("SPIR-V has no such atomic on {cell}"))
                .with_help("keep the bits in a buffer of i32")),
        }
    }

    /// What `op` makes of the element `old`.
    fn updated(&mut self, op: Op<'_>, old: ValueId) -> ValueId {
        if op.is(MemRef::AtomicRmw) {
            let value = self.lookup_value(op.operand(0));
            return atomic_combiner(op.keyword("kind"))
                .and_then(|kind| self.combine(kind, op.result().ty(), &[old, value]))
                .unwrap_or(value);
        }
        let new = self.run(op.region(0), &[old]).first().copied().unwrap_or(old);
        self.set_location(op);
        new
    }

    /// Replaces the cell, again until nothing else has changed it meanwhile. Returns the cell that was replaced.
    fn update_until_undisturbed(
        &mut self,
        op: Op<'_>,
        buffer: &Buffer,
        pointer: ValueId,
        shift: Option<ValueId>,
    ) -> ValueId {
        let (first, ty) = (self.load(pointer), op.result().ty());
        let attempt = &mut |converter: &mut Self, expected: &[ValueId]| {
            let old = converter.unpack(expected[0], shift, ty);
            let new = converter.updated(op, old);
            let mut cell = converter.pack(buffer, new, shift, ty);
            if let Some(shift) = shift {
                let neighbours = converter.neighbours(buffer, shift);
                let kept = converter.apply(BitwiseAnd, &[expected[0], neighbours]);
                cell = converter.apply(BitwiseOr, &[kept, cell]);
            }
            let found = converter.atomically(AtomicCompareExchange, buffer, &[pointer, cell, expected[0]], true);
            (converter.test(INotEqual, &[found, expected[0]]), vec![found])
        };
        self.loop_while(&[first], attempt, &mut |_, found| found.to_vec())[0]
    }
}
