//! `gpu`: where an invocation is, and barriers.

use mlir_lens_dialects::Gpu;
use mlir_lens_dialects::gpu::DIMENSIONS;
use mlir_lens_ir::{Attr, Op, Type};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use rspirv::spirv::Capability;

use super::Converter;
use super::types::vector_of;
use crate::ops::Spirv;
use crate::shapes::Shape;
use crate::{Feature, StorageClass, TARGET};

impl Converter<'_> {
    pub(super) fn gpu(&mut self, op: Op<'_>, kind: Gpu) -> LegalizationResult {
        let dimension = DIMENSIONS.iter().position(|name| *name == op.keyword("dimension"));
        let built_in = match kind {
            Gpu::Barrier => {
                self.lowered.is_synchronized = true;
                let buffers = if self.target.is_kernel() {
                    "WorkgroupMemory|CrossWorkgroupMemory"
                } else {
                    "UniformMemory|WorkgroupMemory"
                };
                let barrier = self
                    .state
                    .builder
                    .op(Spirv::ControlBarrier)
                    .keyword("execution_scope", "Workgroup")
                    .keyword("scope", "Workgroup");
                barrier.keyword("semantics", &format!("AcquireRelease|{buffers}")).build();
                return Ok(());
            }
            Gpu::BlockDim if !self.target.is_kernel() => {
                let entry_point = self.lowered.entry_point.as_ref();
                let entry_point = entry_point
                    .ok_or_else(|| LegalizationError::new(op, TARGET, "only a kernel knows its workgroup size"))?;
                let size = self.word(entry_point.workgroup_size.zip(dimension).map_or(1, |(sizes, at)| sizes[at]));
                return self.replace_op(op, size);
            }
            Gpu::BlockDim => "WorkgroupSize",
            Gpu::ThreadId => "LocalInvocationId",
            Gpu::BlockId => "WorkgroupId",
            Gpu::GlobalId => "GlobalInvocationId",
            Gpu::GridDim => "NumWorkgroups",
            Gpu::LaneId => "SubgroupLocalInvocationId",
            Gpu::SubgroupId => "SubgroupId",
            Gpu::NumSubgroups => "NumSubgroups",
            Gpu::SubgroupSize => "SubgroupSize",
            _ => return Err(LegalizationError::unsupported_op(op, TARGET)),
        };
        if dimension.is_none() && !self.target.is_kernel() {
            self.require(op, &[Feature::Capability(Capability::GroupNonUniform), Feature::Version(3)])?;
        }
        let ty = Shape::Pointer(vector_of(if dimension.is_some() { 3 } else { 1 }, Type::I32), StorageClass::Input)
            .into_type();
        let variable = self.global(&format!("__builtin__{built_in}__"), ty, &[("built_in", Attr::string(built_in))]);
        let all = self.load(variable);
        let value = dimension.map_or(all, |at| self.member(all, at, Type::I32));
        self.replace_op(op, value)
    }
}
