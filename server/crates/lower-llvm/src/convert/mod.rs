//! The core dialects to the `llvm` dialect, one source op at a time.

mod allocation;
mod arith;
mod atomics;
mod boundary;
mod c_interface;
mod cf;
mod complex;
mod descriptor;
mod emit;
mod func;
mod globals;
pub(crate) mod in_place;
mod library;
mod math;
mod memref;
mod print;
mod scf;
mod stack;
mod unranked;
mod vector;
mod vector_memory;
mod written;

use mlir_lens_dialects::{Arith, Builtin, Cf, Func, Llvm, Math, MemRef, Scf, Ub};
use mlir_lens_dialects_tensor::{Complex, Vector};
use mlir_lens_ir::{Attr, Body, Diagnostic, Op, RegionId, Trait, Type, Value, ValueId};
use mlir_lens_lower::Prepared;
use mlir_lens_lower::{
    Conversion, ConversionState, IllegalType, LegalizationError, LegalizationResult, ModuleContext, SeenFrom,
    check_layout_specs,
};
use mlir_lens_transforms::{StageTarget, remove_dead_code, with_expanded};
use rustc_hash::FxHashMap;

use descriptor::Buffer;
use stack::Frame;
use unranked::Unranked;

use crate::result_structs::ResultStructs;
use crate::{Options, RuntimeFunction, TARGET, TRANSLATE_HELP, TargetInfo, check_data_layout};

/// One outermost op in the `llvm` dialect.
pub(crate) struct Lowered {
    pub body: Body,
    pub runtime: Vec<RuntimeFunction>,
    pub result_structs: ResultStructs,
    /// Whether some ops were copied from the source.
    pub has_copies: bool,
}

/// What a source value has become. A memref is kept in pieces until something needs its descriptor.
#[derive(Clone)]
enum MappedValue {
    Scalar(ValueId),
    Buffer(Box<Buffer>),
    Unranked(Unranked),
}

struct Converter<'e> {
    state: ConversionState<'e, MappedValue>,
    options: &'e Options,
    target_info: TargetInfo,
    /// Which ops are converted. The others are copied, with casts between the two kinds.
    selects: &'e dyn Fn(Op<'_>) -> bool,
    /// Whether the result goes back into the source, which has the aliases that foreign attributes may use.
    is_in_place: bool,
    /// The values that copied ops define, in their source types.
    natives: FxHashMap<ValueId, ValueId>,
    /// The region that new blocks go into, unless the current one may have only one.
    region: Option<RegionId>,
    /// Whether a conversion needed blocks where there can be none.
    lacks_blocks: bool,
    /// The unnamed constants of the current block.
    constants: FxHashMap<Attr, ValueId>,
    frame: Frame,
    result_structs: ResultStructs,
    messages: usize,
    /// The name of the global of each `printf` format.
    format_globals: FxHashMap<String, String>,
    runtime: Vec<RuntimeFunction>,
    has_copies: bool,
}

/// Whether LLVM has something better for `op` than the shared rewrite.
fn has_own_rule(op: Op<'_>) -> bool {
    op.is(Ub::Poison)
        || matches!(op.kind(), Some(Math::Absi | Math::Isnormal))
        || matches!(op.kind(), Some(Arith::MulsiExtended | Arith::MuluiExtended))
}

/// Lowers a verified outermost op. With `only_declared`, a function is taken to be defined elsewhere.
pub(crate) fn lower_symbol(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    options: &Options,
    only_declared: bool,
) -> Result<Lowered, Vec<Diagnostic>> {
    if op.is_lowerable() && !op.has_trait(Trait::Symbol) {
        return Err(LegalizationError::new(op, TARGET, "LLVM has no code outside functions")
            .with_help("put it in a func.func")
            .into());
    }
    let module_context = &SeenFrom { op, module: module_context };
    if module_context.module_attr("llvm.module_asm").is_some() {
        return Err(LegalizationError::new(
            op,
            TARGET,
            "the built-in engine cannot translate its module's 'llvm.module_asm'",
        )
        .into());
    }
    check_layout_specs(op, TARGET, module_context)?;
    let target_info = TargetInfo::new(options, module_context);
    let prepare = if only_declared { Prepared::without_body } else { Prepared::new };
    let module_context = &prepare(op, module_context, StageTarget::Llvm)?;
    with_expanded(module_context.get_op(), &has_own_rule, target_info.profile.index_bits, |op| {
        let mut converter =
            Converter::new(op.body, module_context, options, target_info, &|op| op.kind::<Llvm>().is_none());
        if let Some(Err(cause)) = converter.target_info.data_layout.as_deref().map(check_data_layout) {
            return Err(LegalizationError::new(op, TARGET, format_args!("in its module's layout, {cause}")).into());
        }
        if only_declared {
            converter.state.builder.set_location(op);
            converter.declare_function(op)?;
        } else {
            module_context.list_globals().chain([op]).for_each(|op| converter.convert_op(op));
        }
        converter.finish()
    })
}

impl<'e> Conversion<'e> for Converter<'e> {
    const TARGET: &'static str = TARGET;
    type Mapped = MappedValue;

    fn state(&mut self) -> &mut ConversionState<'e, MappedValue> {
        &mut self.state
    }

    /// `source` as one value, which for a memref is its descriptor.
    fn lookup_value(&mut self, source: Value<'_>) -> ValueId {
        let mapped = self.lookup_mapped(source);
        self.pack(source.ty(), &mapped)
    }

    fn map_value(&mut self, source: Value<'_>, value: ValueId) {
        let mapped = self.unpack(source.ty(), value);
        self.bind(source, mapped);
    }

    fn is_legal(&self, op: Op<'_>) -> bool {
        !(self.selects)(op)
    }

    fn check_type_legality(&mut self, _: Op<'_>, ty: &Type) -> Option<IllegalType> {
        self.target_info.check_type_legality(ty).map(IllegalType::from)
    }

    fn dispatch(&mut self, op: Op<'_>) -> LegalizationResult {
        match () {
            () if self.is_legal(op) => self.copy(op),
            () if let Some(kind) = op.kind::<Arith>() => self.arith(op, kind),
            () if let Some(kind) = op.kind::<MemRef>() => self.memref(op, kind),
            () if let Some(kind) = op.kind::<Scf>() => self.scf(op, kind),
            () if let Some(kind) = op.kind::<Func>() => self.func(op, kind),
            () if let Some(kind) = op.kind::<Cf>() => self.cf(op, kind),
            () if let Some(kind) = op.kind::<Math>() => self.math(op, kind),
            () if let Some(kind) = op.kind::<Vector>().filter(|_| op.is_lowerable()) => self.vector(op, kind),
            () if let Some(kind) = op.kind::<Complex>() => self.convert_complex(op, kind),
            () if op.is(Builtin::UnrealizedConversionCast) => self.conversion_cast(op),
            () if op.is(Ub::Poison) => {
                let poison = self.poison(self.converted(op.result()));
                self.replace_op(op, poison)
            }
            () if op.is(Ub::Unreachable) => {
                self.state.builder.op(Llvm::Unreachable).build();
                Ok(())
            }
            () if op.name().starts_with("llvm.") => {
                Err(LegalizationError::unsupported_op(op, TARGET).with_help(TRANSLATE_HELP))
            }
            () => Err(LegalizationError::unsupported_op(op, TARGET)),
        }?;
        if std::mem::take(&mut self.lacks_blocks) {
            let cause = "it needs branches, and stands in a region that has room for only one block";
            self.state.errors.push(LegalizationError::new(op, TARGET, cause).with_help("lower the op around it first"));
        }
        Ok(())
    }
}

impl<'e> Converter<'e> {
    fn new(
        source: &Body,
        module_context: &'e dyn ModuleContext,
        options: &'e Options,
        target_info: TargetInfo,
        selects: &'e dyn Fn(Op<'_>) -> bool,
    ) -> Converter<'e> {
        Converter {
            state: ConversionState::new(source, module_context),
            options,
            target_info,
            selects,
            is_in_place: false,
            natives: FxHashMap::default(),
            region: None,
            lacks_blocks: false,
            constants: FxHashMap::default(),
            frame: Frame::default(),
            result_structs: ResultStructs::new(),
            messages: 0,
            format_globals: FxHashMap::default(),
            runtime: vec![],
            has_copies: false,
        }
    }

    fn finish(mut self) -> Result<Lowered, Vec<Diagnostic>> {
        self.state.errors.into_result()?;
        let is_idle = |op: Op<'_>| {
            (op.kind::<Llvm>().is_some() && op.has_trait(Trait::Pure)) || op.is(Builtin::UnrealizedConversionCast)
        };
        remove_dead_code(&mut self.state.builder, is_idle);
        Ok(Lowered {
            body: self.state.builder.body,
            runtime: self.runtime,
            result_structs: self.result_structs,
            has_copies: self.has_copies,
        })
    }

    fn converted(&self, source: Value<'_>) -> Type {
        self.target_info.convert(source.ty())
    }

    fn lookup_mapped(&mut self, source: Value<'_>) -> MappedValue {
        self.state.mapping.get(source).cloned().unwrap_or_else(|| self.import(source))
    }

    fn bind(&mut self, source: Value<'_>, mapped: MappedValue) {
        match &mapped {
            MappedValue::Scalar(value) => self.state.builder.name_after(*value, source),
            MappedValue::Buffer(buffer) => self.name_parts(buffer, source),
            MappedValue::Unranked(unranked) => self.name_unranked(*unranked, source),
        }
        self.state.mapping.set(source, mapped);
    }
}
