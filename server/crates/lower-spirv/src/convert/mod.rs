//! The core dialects to the `spirv` dialect, one function at a time.

mod allocation;
mod atomics;
mod buffer;
mod calls;
mod emit;
mod floats;
mod func;
mod gpu;
mod inlining;
mod integers;
mod math;
mod memref;
mod scf;
mod special_cases;
mod types;
mod vector;

use std::collections::BTreeSet;

use mlir_lens_dialects::{Arith, Cf, Func, Gpu, Math, MemRef, Scf};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_ir::{Attr, Body, Diagnostic, Name, Op, RegionId, Span, Trait, Type, Value, ValueId};
use mlir_lens_lower::Prepared;
use mlir_lens_lower::{Conversion, ConversionState, IllegalType, LegalizationError, LegalizationResult, ModuleContext};
use mlir_lens_transforms::{StageTarget, remove_dead_code, with_expanded};
use rustc_hash::{FxHashMap, FxHashSet};

use buffer::Buffer;
use floats::has_fastmath_flags;
pub use func::is_entry_point;
use inlining::Inliner;
pub(crate) use inlining::is_inlined;
use integers::create_index_overflow_error;

use crate::link::{EntryPoint, Purpose, Rename};
use crate::ops::Spirv;
use crate::target_env::Needs;
use crate::{Feature, PROFILE, TARGET, TargetEnv};

/// One function in the `spirv` dialect, after the global variables that it uses.
#[derive(Default)]
pub(crate) struct Lowered {
    pub body: Body,
    pub needs: Needs,
    pub missing: BTreeSet<Feature>,
    /// Each call that is not inlined: its callee, and its name in the text.
    pub calls: Vec<(Name, Span)>,
    /// Each global variable in workgroup memory, with its bytes.
    pub workgroup_buffers: Vec<(Name, i64)>,
    /// The variables of a kernel's memref arguments that lack `llvm.noalias`.
    pub overlapping_buffers: FxHashSet<Name>,
    /// The global variables that it writes to.
    pub written_buffers: FxHashSet<Name>,
    /// Whether it has a barrier, or an atomic that orders other accesses.
    pub is_synchronized: bool,
    /// Whether it has float arithmetic that must not be contracted.
    pub has_exact_arithmetic: bool,
    pub entry_point: Option<EntryPoint>,
}

/// What a source value has become.
#[derive(Clone)]
enum MappedValue {
    /// An integer that is narrower than its container may have anything in the bits above it.
    Value(ValueId),
    Buffer(Box<Buffer>),
}

struct Converter<'e> {
    state: ConversionState<'e, MappedValue>,
    target: &'e TargetEnv,
    rename: Rename<'e>,
    /// Of the function being lowered.
    name: Name,
    /// All but the body, so far.
    lowered: Lowered,
    /// The region that new blocks go into.
    region: Option<RegionId>,
    /// The unnamed constants of the current block.
    constants: FxHashMap<Attr, ValueId>,
    /// Sizes of buffers that only the host knows, and what is computed from them.
    unknowable: FxHashSet<ValueId>,
    globals: FxHashSet<Name>,
    /// The functions being inlined, and the outermost of their calls.
    inlining: Vec<(Name, Span)>,
    inliner: Inliner,
    /// Whether the fast-math flags of the op being converted allow both reassociation and contraction.
    allows_reassociation: bool,
    /// A static size, stride or offset of the op being converted that does not fit an index.
    oversized_index: Option<i64>,
}

/// Whether SPIR-V has something better for `op` than the shared rewrite.
fn has_own_rule(op: Op<'_>) -> bool {
    let is_word = || op.operand(0).ty().element().width().is_none_or(|bits| bits == 32);
    // An `index` constant that does not fit is an error, not truncated.
    op.is(Arith::Constant)
        || matches!(op.kind(), Some(Math::Rsqrt | Math::Absi | Math::Isnan))
        || (matches!(op.kind(), Some(Arith::MulsiExtended | Arith::MuluiExtended)) && is_word())
}

/// Lowers a verified function that has a body. The result is whole only if there are no errors.
pub(crate) fn lower_function(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    target: &TargetEnv,
    rename: Rename<'_>,
    purpose: Purpose,
) -> (Lowered, Result<(), Vec<Diagnostic>>) {
    let module_context = &match Prepared::new(op, module_context, StageTarget::Spirv) {
        Ok(prepared) => prepared,
        Err(errors) => return (Lowered::default(), Err(errors)),
    };
    with_expanded(module_context.get_op(), &has_own_rule, PROFILE.index_bits, |op| {
        let mut converter = Converter {
            state: ConversionState::new(op.body, module_context),
            target,
            rename,
            name: op.text("sym_name").into(),
            lowered: Lowered::default(),
            region: None,
            constants: FxHashMap::default(),
            unknowable: FxHashSet::default(),
            globals: FxHashSet::default(),
            inlining: vec![],
            inliner: Inliner::new(purpose),
            allows_reassociation: false,
            oversized_index: None,
        };
        converter.convert_op(op);
        remove_dead_code(&mut converter.state.builder, |op| op.has_trait(Trait::Pure));
        (Lowered { body: converter.state.builder.body, ..converter.lowered }, converter.state.errors.into_result())
    })
}

impl<'e> Conversion<'e> for Converter<'e> {
    const TARGET: &'static str = TARGET;
    type Mapped = MappedValue;

    fn state(&mut self) -> &mut ConversionState<'e, MappedValue> {
        &mut self.state
    }

    /// A scalar or a vector as it is held.
    fn lookup_value(&mut self, source: Value<'_>) -> ValueId {
        match self.state.mapping.get(source) {
            Some(&MappedValue::Value(value)) => value,
            _ => self.undefined(self.convert(source.ty())),
        }
    }

    fn map_value(&mut self, source: Value<'_>, value: ValueId) {
        self.state.builder.name_after(value, source);
        self.state.mapping.set(source, MappedValue::Value(value));
    }

    /// An inlined op is in another function's text, so it stands for the call.
    fn set_location(&mut self, op: Op<'_>) {
        if self.inlining.is_empty() {
            self.state.builder.set_location(op);
        }
    }

    fn is_legal(&self, _: Op<'_>) -> bool {
        false
    }

    fn check_type_legality(&mut self, _: Op<'_>, ty: &Type) -> Option<IllegalType> {
        self.admit(ty).err()
    }

    fn dispatch(&mut self, op: Op<'_>) -> LegalizationResult {
        self.allows_reassociation = has_fastmath_flags(op, &["reassoc", "contract"]);
        // The op that made the buffer has an error already.
        if op.is_lowerable()
            && op.operands().any(|it| it.ty().as_memref().is_some() && self.state.mapping.get(it).is_none())
        {
            return Ok(());
        }
        let is_scalar = |value| matches!(self.state.mapping.get(value), Some(MappedValue::Value(_)));
        if let Some(buffer) = op.operands().find(|&it| it.ty().as_memref().is_some() && is_scalar(it)) {
            return Err(LegalizationError::new(
                op,
                TARGET,
                format_args!("the buffer of {buffer} is chosen at run time"),
            ));
        }
        match () {
            () if let Some(kind) = op.kind::<Arith>() => self.arith(op, kind),
            () if let Some(kind) = op.kind::<MemRef>() => self.memref(op, kind),
            () if let Some(kind) = op.kind::<Scf>() => self.scf(op, kind),
            () if let Some(kind) = op.kind::<Math>() => self.math(op, kind),
            () if let Some(kind) = op.kind::<Vector>().filter(|_| op.is_lowerable()) => self.vector(op, kind),
            () if op.is(Func::Func) || op.is(Gpu::Func) => self.function(op),
            () if op.is(Func::Call) => self.call(op),
            () if let Some(kind) = op.kind::<Gpu>() => self.gpu(op, kind),
            () if op.is(Cf::Assert) => Err(LegalizationError::new(op, TARGET, "a kernel cannot abort")
                .with_help("store a flag for the host to read")),
            () => Err(LegalizationError::unsupported_op(op, TARGET)),
        }?;
        if let Some(number) = self.oversized_index.take() {
            self.state
                .errors
                .push(create_index_overflow_error(op, number).with_help("use smaller sizes, strides and offsets"));
        }
        Ok(())
    }
}

impl Converter<'_> {
    /// The name that a symbol has in the module.
    fn symbol_name(&self, name: &str) -> Name {
        (self.rename)(name)
    }

    /// The address of a global variable, which is declared with `attrs` if it is new.
    fn global(&mut self, name: &str, ty: Type, attrs: &[(&str, Attr)]) -> ValueId {
        if self.globals.insert(name.into()) {
            let (root, here) = (self.state.builder.body.root().id, self.state.builder.block);
            self.state.builder.block = root;
            let variable = self.state.builder.op(Spirv::GlobalVariable).attr("sym_name", Attr::string(name));
            attrs
                .iter()
                .fold(variable, |it, (key, value)| it.attr(key, value.clone()))
                .attr("type", Attr::Type(ty.clone()))
                .build();
            self.state.builder.block = here;
        }
        self.state.builder.op(Spirv::AddressOf).attr("variable", Attr::Symbol(name.into())).value(ty)
    }
}
