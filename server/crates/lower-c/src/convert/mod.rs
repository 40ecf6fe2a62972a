//! The core dialects to EmitC, one source op at a time.

mod allocation;
mod arith;
mod boundary;
mod buffer;
mod cf;
mod emit;
mod floats;
mod func;
mod globals;
pub(crate) mod in_place;
mod library_calls;
mod lowered;
mod math;
mod memref;
mod pass_through;
mod print;
mod scf;
mod stack;
pub(crate) mod types;
mod unranked;

use mlir_lens_dialects::{Arith, Builtin, Cf, EmitC, Func, Index, Math, MemRef, Scf, Ub};
use mlir_lens_dialects_tensor::Vector;
use mlir_lens_export_c::identifiers::objection;
use mlir_lens_export_c::{Context, RENAME_EXTERNAL, Requirement, SizeWidth, is_external};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Attr, Body, Diagnostic, Lookup, Op, OpId, Trait, Type, Value, ValueId};
use mlir_lens_lower::Prepared;
use mlir_lens_lower::{
    Conversion, ConversionState, IllegalType, LegalizationError, LegalizationResult, ModuleContext, SeenFrom,
    TargetProfile, check_layout_specs,
};
use mlir_lens_transforms::{StageTarget, remove_dead_code, with_expanded};
use rustc_hash::{FxHashMap, FxHashSet};

use buffer::Buffer;
pub(crate) use lowered::Lowered;
use lowered::Reference;
pub(crate) use pass_through::is_translatable;

use crate::float_usage::FloatUsage;
use crate::index_width::{IndexRanges, count_literal_bits, depends_on_index_width};
use crate::integer_widths::{widen_integers, widen_type};
use crate::legacy::upgrade_legacy_ops;
use crate::{Options, Prelude, TARGET};

/// What a source value has become.
#[derive(Clone)]
enum MappedValue {
    /// Of the source's type, except that a loop counter may have the type that its loop counts in, and that an unranked
    /// memref is a struct.
    Scalar(ValueId),
    Buffer(Box<Buffer>),
    /// In variables, to be read at each use.
    Stored(Vec<ValueId>),
}

struct Converter<'e> {
    state: ConversionState<'e, MappedValue>,
    /// Whether a symbol is lowered too. What refers to any other stays as it is.
    is_lowered: &'e dyn Fn(&str) -> bool,
    /// Whether the result goes back into the source, which has the aliases that foreign attributes may use.
    is_in_place: bool,
    /// The constants in scope, latest last.
    constants: Vec<(Attr, ValueId)>,
    labels: FxHashSet<String>,
    /// Where the results of `scf` ops yet to be converted are wanted.
    slots: FxHashMap<ValueId, scf::Slot>,
    /// Whether EmitC's tensors and tuples, which need C++, count as types: only where the user wrote EmitC.
    takes_templates: bool,
    stack: stack::Stack,
    profile: TargetProfile,
    /// The width that `size_t` needs if the profile states none for `index`.
    required_index_bits: u32,
    /// The element types whose memrefs may overlap one of another type, unless their allocation is in sight.
    punned_types: Vec<Type>,
    floats: FloatUsage,
    generated_ops: FxHashSet<OpId>,
    prelude: Vec<Prelude>,
    references: Vec<Reference>,
}

/// The profile for `op`. Its `index` must have a width that `size_t` can have.
fn resolve_profile(op: Op<'_>, module: &dyn ModuleContext, options: &Options) -> LegalizationResult<TargetProfile> {
    let module_context = &SeenFrom { op, module };
    check_layout_specs(op, TARGET, module_context)?;
    let profile = TargetProfile::resolve(options.index_bitwidth, module_context);
    if matches!(profile.index_bits, 16 | 32 | 64) {
        return Ok(profile);
    }
    let cause = format!("index has {} bits, and size_t has 16, 32 or 64", profile.index_bits);
    Err(LegalizationError::new(op, TARGET, cause).with_help("pass --index-bitwidth 16, 32 or 64"))
}

/// The converter lowers `index.sizeof`, since that fixes the width of `size_t`.
fn has_own_rule(op: Op<'_>) -> bool {
    op.is(Index::Sizeof)
}

/// Lowers a verified outermost op to a body of EmitC. `punned_types` are those of the whole program.
pub(crate) fn lower_symbol(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    options: &Options,
    punned_types: &[Type],
) -> Result<Lowered, Vec<Diagnostic>> {
    if op.is_lowerable() && !op.has_trait(Trait::Symbol) && (op.kind::<EmitC>().is_none() || op.results().len() > 0) {
        return Err(LegalizationError::new(op, TARGET, "C has no code outside functions")
            .with_help("put it in a func.func")
            .into());
    }
    let profile = if op.has_trait(Trait::Symbol) {
        resolve_profile(op, module_context, options)?
    } else {
        TargetProfile::DEFAULT
    };
    let module_context = &SeenFrom { op, module: module_context };
    let upgraded = upgrade_legacy_ops(op);
    let op = upgraded.as_ref().and_then(|body| body.ops().next()).unwrap_or(op);
    let (respelled, errors) = options.types.respell(op);
    let op = respelled.as_ref().and_then(|body| body.ops().next()).filter(|it| it.name() == op.name()).unwrap_or(op);
    let module_context = &Prepared::new(op, module_context, StageTarget::C)?;
    with_expanded(module_context.get_op(), &has_own_rule, profile.index_bits, |op| {
        let widened = widen_integers(op, module_context);
        let op = widened.as_ref().and_then(|body| body.ops().next()).unwrap_or(op);
        let punned_types = punned_types.iter().map(|ty| widen_type(options.types.apply(ty).element())).collect();
        let mut converter = Converter { profile, punned_types, ..Converter::new(op.body, module_context, &|_| true) };
        errors.into_iter().for_each(|error| converter.state.errors.push(error));
        for global in module_context.list_globals() {
            let widened = widen_integers(global, module_context);
            converter.outermost(widened.as_ref().and_then(|body| body.ops().next()).unwrap_or(global));
        }
        converter.outermost(op);
        converter.finish()
    })
}

/// The prototype of the function `op`, as if it were defined elsewhere.
pub(crate) fn declaration_of(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    options: &Options,
) -> Result<Lowered, Vec<Diagnostic>> {
    let (respelled, _) = options.types.respell(op);
    let op = respelled.as_ref().and_then(|body| body.ops().next()).unwrap_or(op);
    let prepared = Prepared::without_body(op, module_context, StageTarget::C)?;
    let widened = widen_integers(prepared.get_op(), module_context);
    let op = widened.as_ref().and_then(|body| body.ops().next()).unwrap_or(prepared.get_op());
    let mut converter = Converter::new(op.body, module_context, &|_| true);
    converter.state.builder.set_location(op);
    converter.declare_function(op)?;
    converter.finish()
}

impl<'e> Conversion<'e> for Converter<'e> {
    const TARGET: &'static str = TARGET;
    type Mapped = MappedValue;

    fn state(&mut self) -> &mut ConversionState<'e, MappedValue> {
        &mut self.state
    }

    /// A scalar in the source's own type.
    fn lookup_value(&mut self, source: Value<'_>) -> ValueId {
        let value = self.raw(source);
        if matches!(source.ty(), Type::Array(_)) { value } else { self.cast(value, source.ty().clone()) }
    }

    fn map_value(&mut self, source: Value<'_>, value: ValueId) {
        self.bind(source, MappedValue::Scalar(value));
    }

    fn is_legal(&self, op: Op<'_>) -> bool {
        op.kind::<EmitC>().is_some()
    }

    fn check_type_legality(&mut self, op: Op<'_>, ty: &Type) -> Option<IllegalType> {
        self.admit(op, ty).map(IllegalType::from)
    }

    fn dispatch(&mut self, op: Op<'_>) -> LegalizationResult {
        match () {
            () if self.is_legal(op) => self.pass_through(op),
            () if let Some(kind) = op.kind::<Arith>() => self.arith(op, kind),
            () if let Some(kind) = op.kind::<MemRef>() => self.memref(op, kind),
            () if let Some(kind) = op.kind::<Scf>() => self.scf(op, kind),
            () if let Some(kind) = op.kind::<Func>() => self.func(op, kind),
            () if let Some(kind) = op.kind::<Cf>() => self.cf(op, kind),
            () if let Some(kind) = op.kind::<Math>() => self.math(op, kind),
            () if op.is(Vector::Print) => self.convert_print(op),
            () if op.is(Index::Sizeof) => {
                let bits = self.int(self.profile.index_bits.into(), Type::Index);
                self.replace_op(op, bits)
            }
            () if op.is(Ub::Poison) && op.result().ty().as_memref().is_some() => self.null_memref(op),
            () if op.is(Builtin::UnrealizedConversionCast) => self.conversion_cast(op),
            () => Err(LegalizationError::unsupported_op(op, TARGET)),
        }
    }
}

impl<'e> Converter<'e> {
    fn new(
        source: &Body,
        module_context: &'e dyn ModuleContext,
        is_lowered: &'e dyn Fn(&str) -> bool,
    ) -> Converter<'e> {
        Converter {
            state: ConversionState::new(source, module_context),
            is_lowered,
            is_in_place: false,
            constants: vec![],
            labels: FxHashSet::default(),
            slots: FxHashMap::default(),
            takes_templates: false,
            stack: Default::default(),
            profile: TargetProfile::DEFAULT,
            required_index_bits: SizeWidth::MIN_BITS,
            punned_types: vec![],
            floats: FloatUsage::default(),
            generated_ops: FxHashSet::default(),
            prelude: vec![],
            references: vec![],
        }
    }

    fn outermost(&mut self, op: Op<'_>) {
        let mut ranges = IndexRanges::default();
        op.walk(&mut |inner| {
            self.takes_templates |= inner.kind::<EmitC>().is_some();
            self.floats.add_op(inner);
            match self.profile.get_stated_index_bits() {
                Some(bits) if depends_on_index_width(inner) => self.require(Requirement::IndexBits(bits)),
                Some(_) => {}
                None => self.required_index_bits = self.required_index_bits.max(ranges.add_op(inner)),
            }
        });
        self.stack = stack::Stack::new(op, self.state.module_context);
        self.convert_op(op);
    }

    fn finish(mut self) -> Result<Lowered, Vec<Diagnostic>> {
        std::mem::take(&mut self.state.errors).into_result()?;
        let is_idle = |op: Op<'_>| {
            use EmitC::*;
            let computes = matches!(
                op.kind(),
                Some(Constant | Cast | Add | Sub | Mul | Subscript | AddressOf | Load | Member | Conditional)
            );
            (computes && op.parent().is_some_and(|parent| !parent.is(Expression)))
                || op.is(Builtin::UnrealizedConversionCast)
        };
        remove_dead_code(&mut self.state.builder, is_idle);
        let size_width = self.require_size_width();
        let context = Context { size_width, generated_ops: self.generated_ops, ..Context::default() };
        Ok(Lowered {
            body: self.state.builder.body,
            prelude: self.prelude,
            floats: self.floats,
            has_written_emitc: self.takes_templates,
            context,
            references: self.references,
        })
    }

    /// States what the converted ops need of `size_t`, and returns the widths that it can then have.
    fn require_size_width(&mut self) -> SizeWidth {
        let mut min = self.required_index_bits;
        self.state.builder.body.ops().for_each(|op| op.walk(&mut |inner| min = min.max(count_literal_bits(inner))));
        if let Some(bits) = self
            .profile
            .get_stated_index_bits()
            .filter(|&it| self.prelude.contains(&Prelude::Requirement(Requirement::IndexBits(it))))
        {
            return SizeWidth { min: bits, max: bits };
        }
        min = min.min(self.profile.get_stated_index_bits().unwrap_or(min));
        if min > SizeWidth::MIN_BITS {
            self.require(Requirement::MinIndexBits(min));
        }
        SizeWidth { min, ..SizeWidth::default() }
    }

    fn require(&mut self, requirement: Requirement) {
        Prelude::for_requirement(requirement).for_each(|prelude| self.need(prelude));
    }

    /// Rejects the use of a symbol of another file that C would have to rename, and so could not link to.
    fn check_link_name(&mut self, user: Op<'_>, name: &str) {
        if let Some(why) = objection(name)
            && matches!(self.state.module_context.lookup(name), Lookup::Found(found) if is_external(&found))
        {
            let cause = format!("{} must keep its name to link, and that {why}", symbol(name));
            self.state.errors.push(LegalizationError::new(user, TARGET, cause).with_help(RENAME_EXTERNAL));
        }
    }

    fn lookup_mapped(&mut self, source: Value<'_>) -> MappedValue {
        match self.state.mapping.get(source).cloned() {
            Some(MappedValue::Stored(variables)) => {
                let components: Vec<_> = variables.into_iter().map(|variable| self.load(variable)).collect();
                self.assemble(source.ty(), &components)
            }
            Some(mapped) => mapped,
            None => self.import(source),
        }
    }

    /// A scalar as it is held, which for a loop counter may be signed.
    fn raw(&mut self, source: Value<'_>) -> ValueId {
        match self.lookup_mapped(source) {
            MappedValue::Scalar(value) => value,
            MappedValue::Buffer(buffer) if let Type::Array(array) = source.ty() => self.decay(&buffer, array),
            _ => self.state.builder.outside(source),
        }
    }

    fn bind(&mut self, source: Value<'_>, mapped: MappedValue) {
        match &mapped {
            MappedValue::Scalar(value) if self.state.builder.body.value(*value).name().is_empty() => {
                self.state.builder.name_after(*value, source)
            }
            MappedValue::Buffer(buffer) => {
                self.state.builder.name_after(buffer.base, source);
                buffer.layout.name_parts(source.name(), &mut self.state.builder);
            }
            MappedValue::Scalar(_) | MappedValue::Stored(_) => {}
        }
        self.state.mapping.set(source, mapped);
    }

    fn need(&mut self, prelude: Prelude) {
        if !self.prelude.contains(&prelude) {
            self.prelude.push(prelude);
        }
    }
}
