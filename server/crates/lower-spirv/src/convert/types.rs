//! Which source types the target has, and what holds each of them.

use std::sync::Arc;

use mlir_lens_ir::{FloatKind, LegalizationReason, Name, Op, Shaped, Type, TypeError};
use mlir_lens_lower::{IllegalType, LegalizationError, LegalizationResult, needs_earlier_pass};
use rspirv::spirv::Capability;

use super::Converter;
use crate::{Feature, PROFILE, TARGET};

/// The bits of an integer or an index.
pub(super) fn bits_of(ty: &Type) -> u32 {
    PROFILE.get_width(ty.element())
}

/// How many elements a vector has; a scalar has one.
pub(super) fn lanes(ty: &Type) -> usize {
    ty.as_shaped().and_then(Shaped::count).unwrap_or(1) as usize
}

/// `count` of `element`. SPIR-V has no vectors of one.
pub(super) fn vector_of(count: usize, element: Type) -> Type {
    if count == 1 { element } else { Type::Vector(Arc::new(Shaped::new(&[count as i64], element))) }
}

impl Converter<'_> {
    /// Notes that the code uses `feature`, or that the target lacks it.
    pub(super) fn uses(&mut self, feature: Feature) -> Result<(), String> {
        let Some(offered) = self.target.offer(feature) else {
            self.lowered.missing.insert(feature);
            let target =
                if self.target.is_assumed { "Vulkan 1.1, the target when none is given," } else { "the target" };
            return Err(format!("{target} lacks {feature}"));
        };
        self.lowered.needs.0.insert(offered);
        Ok(())
    }

    /// Records each of `features` as used or missing. Returns the first missing one's name, with a message.
    fn find_missing_feature(&mut self, features: &[Feature]) -> Option<(Name, String)> {
        let missing: Vec<_> =
            features.iter().filter_map(|&it| self.uses(it).err().map(|cause| (it.get_name(), cause))).collect();
        missing.into_iter().next()
    }

    pub(super) fn require(&mut self, op: Op<'_>, features: &[Feature]) -> LegalizationResult {
        let Some((feature, cause)) = self.find_missing_feature(features) else { return Ok(()) };
        let error = LegalizationError::new(op, TARGET, cause).with_reason(LegalizationReason::MissingFeature(feature));
        Err(error.with_help("add it to spirv.target_env"))
    }

    pub(super) fn admit_features(&mut self, ty: &Type, features: &[Feature]) -> Result<(), IllegalType> {
        let Some((feature, cause)) = self.find_missing_feature(features) else { return Ok(()) };
        let error = TypeError::new(ty, cause).with_help("add it to spirv.target_env, or use a 32-bit type");
        Err(IllegalType { error, missing_feature: Some(feature) })
    }

    /// Provides for `ty`, or says why it has no form in the target.
    pub(super) fn admit(&mut self, ty: &Type) -> Result<(), IllegalType> {
        let object = |why: &str, help: &str| Err(TypeError::new(ty, why).with_help(help).into());
        let capability = match ty {
            Type::Index | Type::Int(1..=64, _) => match bits_of(&self.convert(ty)) {
                8 => Capability::Int8,
                16 => Capability::Int16,
                64 => Capability::Int64,
                _ => return Ok(()),
            },
            Type::Int(..) => return object("SPIR-V's integers have up to 64 bits", "use i64"),
            Type::Float(FloatKind::F16) => Capability::Float16,
            Type::Float(FloatKind::F32) => return Ok(()),
            Type::Float(FloatKind::F64) => Capability::Float64,
            Type::Float(_) => return object("SPIR-V has f16, f32 and f64", "use one of those"),
            Type::Vector(vector) if vector.rank() > 1 || vector.scalable != 0 || lanes(ty) > 4 => {
                return object(
                    "SPIR-V's vectors have from 2 to 4 elements",
                    "split it into vectors of one dimension and up to 4 elements",
                );
            }
            Type::Vector(vector) => return self.admit(&vector.element),
            Type::MemRef(_) => return self.class_of(ty).map(drop),
            _ if let Some(type_error) = needs_earlier_pass(ty) => return Err(type_error.into()),
            _ => return object("SPIR-V has nothing like it", "use integers, floats or vectors of them"),
        };
        self.admit_features(ty, &[Feature::Capability(capability)])
    }

    /// What holds a scalar or a vector of type `ty`. An integer that the target lacks is held in a wider one.
    pub(super) fn convert(&self, ty: &Type) -> Type {
        match ty {
            Type::Vector(vector) => vector_of(lanes(ty), self.convert(&vector.element)),
            Type::Int(1, _) => Type::I1,
            Type::Int(8, _) if self.target.has(Capability::Int8) => Type::I8,
            Type::Int(16, _) if self.target.has(Capability::Int16) => Type::int(16),
            Type::Index => Type::int(PROFILE.index_bits),
            Type::Int(..=32, _) => Type::I32,
            Type::Int(..) => Type::I64,
            _ => ty.clone(),
        }
    }
}
