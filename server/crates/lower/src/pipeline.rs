//! The stages that run before every back end's conversion.

use mlir_lens_dialects::{Arith, EmitC, MemRef};
use mlir_lens_ir::{Attr, Body, Builder, Diagnostic, Lookup, Op, Symbols, Type};
use mlir_lens_transforms::{Pass, Rewriter, Stage, StageContext, StageError, StageTarget, apply_stage};
use mlir_lens_transforms_tensor::{bufferize, decompose_linalg, decompose_tensor, fusion, loops};
use mlir_lens_transforms_vector::{complex, scalarize, unroll};

use crate::{LegalizationError, LegalizationErrors, ModuleContext};

const PASSES: [Pass; 9] = [
    decompose_linalg::decompose_linalg_ops,
    decompose_tensor::decompose_tensor_ops,
    fusion::fuse_elementwise_ops,
    bufferize::bufferize,
    loops::lower_to_loops,
    unroll::unroll_vectors,
    scalarize::expand_vector_users,
    scalarize::scalarize_vectors,
    complex::expand_complex,
];

/// An outermost op after the stages. As a [`ModuleContext`], it adds the globals that hold its constants.
pub struct Prepared<'a> {
    source: Op<'a>,
    /// The globals, then the op. `None` if no stage applies.
    body: Option<Body>,
    module: &'a dyn ModuleContext,
}

impl<'a> Prepared<'a> {
    pub fn new(source: Op<'a>, module: &'a dyn ModuleContext, target: StageTarget) -> Result<Self, Vec<Diagnostic>> {
        match uses_composite_values(source) && !has_emitc_tensor(source) {
            true => Self::with_passes(source, module, target, &PASSES),
            false => Ok(Self { source, body: None, module }),
        }
    }

    /// Whether any stage changes or rejects `source`.
    pub fn is_needed(source: Op<'_>, module: &dyn ModuleContext, target: StageTarget) -> bool {
        let context = StageContext { target, symbols: module };
        uses_composite_values(source)
            && !has_emitc_tensor(source)
            && PASSES.iter().any(|pass| pass(source, &context).is_some())
    }

    pub fn with_passes(
        source: Op<'a>,
        module: &'a dyn ModuleContext,
        target: StageTarget,
        passes: &[Pass],
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut prepared = Self { source, body: None, module };
        let context = StageContext { target, symbols: module };
        for pass in passes {
            let input = prepared.get_op();
            let Some(output) = pass(input, &context) else { continue };
            let mut errors = LegalizationErrors::default();
            output.errors.into_iter().for_each(|error| errors.push(convert_error(input.body, error, target)));
            errors.into_result()?;
            prepared.body = Some(output.body);
        }
        if let Some(function) = source.symbol_name().filter(|_| has_buffer_constant(prepared.get_op())) {
            let stage = OutlineConstants { function, module, count: 0 };
            prepared.body = Some(apply_stage(stage, prepared.get_op()).body);
        }
        Ok(prepared)
    }

    /// The declaration of the function `source`, whose body may have no lowering.
    pub fn without_body(
        source: Op<'a>,
        module: &'a dyn ModuleContext,
        target: StageTarget,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut builder = Builder::derived_from(source.body);
        builder.set_location(source);
        let region = builder.new_region();
        builder.like(source).region(region).build();
        let declaration = builder.body.ops().next().unwrap_or(source);
        let body = Prepared::new(declaration, module, target)?.body;
        Ok(Self { source, body, module })
    }

    pub fn get_op(&self) -> Op<'_> {
        self.body.as_ref().and_then(|body| body.ops().next_back()).unwrap_or(self.source)
    }

    pub fn list_globals(&self) -> impl Iterator<Item = Op<'_>> {
        self.body.iter().flat_map(|body| body.ops().take(body.ops().len().saturating_sub(1)))
    }
}

impl Symbols for Prepared<'_> {
    fn lookup(&self, name: &str) -> Lookup {
        let global = self.list_globals().find(|global| global.symbol_name() == Some(name));
        global.map_or_else(|| self.module.lookup(name), Op::as_symbol)
    }
}

impl ModuleContext for Prepared<'_> {
    fn resource(&self, key: &str) -> Option<&str> {
        self.module.resource(key)
    }

    fn module_attr(&self, name: &str) -> Option<Attr> {
        self.module.module_attr(name)
    }

    fn get_layout_specs(&self) -> Vec<Attr> {
        self.module.get_layout_specs()
    }

    fn definition(&self, name: &str) -> Option<Op<'_>> {
        self.module.definition(name)
    }
}

/// One walk that spares scalar code the walk of each stage.
fn uses_composite_values(root: Op<'_>) -> bool {
    let is_composite = |ty: &Type| {
        matches!(ty, Type::Tensor(_) | Type::Vector(_)) || matches!(ty.element(), Type::Complex(_) | Type::Vector(_))
    };
    let mut is_found = root.attrs().ty("function_type").parts().chain([root.attrs().ty("type")]).any(is_composite);
    root.walk(&mut |op| {
        is_found = is_found
            || matches!(op.name().split_once('.'), Some(("linalg" | "bufferization" | "vector", _)))
            || op.result_types().any(is_composite)
            || op.regions().flat_map(|region| region.blocks()).any(|block| block.argument_types().any(is_composite));
    });
    is_found
}

/// In EmitC, a tensor is a value of a C++ class, and is not bufferized.
fn has_emitc_tensor(root: Op<'_>) -> bool {
    let mut is_found = false;
    root.walk(&mut |op| {
        let mut types = op.operand_types().chain(op.result_types()).chain(op.attrs().ty("function_type").parts());
        is_found = is_found || (op.kind::<EmitC>().is_some() && types.any(|ty| matches!(ty, Type::Tensor(_))));
    });
    is_found
}

fn convert_error(input: &Body, error: StageError, target: StageTarget) -> LegalizationError {
    let target = match target {
        StageTarget::C => "C",
        StageTarget::Llvm => "LLVM IR",
        StageTarget::Spirv => "SPIR-V",
    };
    let op = input.op(error.op);
    if !op.is_lowerable() {
        return LegalizationError::unsupported_op(op, target);
    }
    let converted = LegalizationError::new(op, target, error.cause);
    error.help.into_iter().fold(converted, LegalizationError::with_help)
}

fn is_buffer_constant(op: Op<'_>) -> bool {
    op.is(Arith::Constant) && op.result().ty().as_memref().is_some()
}

fn has_buffer_constant(root: Op<'_>) -> bool {
    let mut is_found = false;
    root.walk(&mut |op| is_found |= is_buffer_constant(op));
    is_found
}

/// Moves each `arith.constant` of a memref type to a global, which is named after the function and the value.
struct OutlineConstants<'a> {
    function: &'a str,
    module: &'a dyn ModuleContext,
    count: usize,
}

impl Stage for OutlineConstants<'_> {
    type Error = std::convert::Infallible;

    fn rewrite_op(rewriter: &mut Rewriter<Self>, op: Op<'_>) -> Result<(), Self::Error> {
        if !is_buffer_constant(op) {
            rewriter.copy_op(op);
            return Ok(());
        }
        let Self { function, module, count } = rewriter.stage;
        rewriter.stage.count += 1;
        let mut name = format!("{function}_{}_{count}", op.result().name());
        while matches!(module.lookup(&name), Lookup::Found(_)) {
            name.push('_');
        }
        let ty = op.result().ty();
        rewriter.add_global(&name, |builder| {
            let global = builder.op(MemRef::Global).attr("sym_name", Attr::string(&name));
            let global = global.attr("sym_visibility", Attr::string("private")).attr("type", Attr::Type(ty.clone()));
            global.optional_attr("initial_value", op.get("value").cloned()).attr("constant", Attr::Unit).build();
        });
        let buffer =
            rewriter.builder.op(MemRef::GetGlobal).attr("name", Attr::Symbol(name.as_str().into())).value(ty.clone());
        rewriter.map_values(op.results(), &[buffer]);
        Ok(())
    }
}
