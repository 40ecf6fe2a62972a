//! From outermost ops to a module: one function with its callees for the editor, or all the kernels of a file.

use mlir_lens_dialects::{Func, Gpu};
use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Diagnostic, Name, Op, OpKind, Trait};
use mlir_lens_lower::{Code, Item, LegalizationError, ModuleContext, Problem};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convert::{is_entry_point, is_inlined};
use crate::dialect_text::dialect_text;
use crate::export::export;
use crate::link::{Linker, Module, Purpose};
use crate::{Feature, TARGET, TargetEnv};

/// How many functions are searched for recursion at each keystroke, from a function that is no entry point.
const CHECKED_CALLEES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Assembly,
    Binary,
    Dialect,
}

pub struct Preview {
    /// The assembly of a whole module. The source map is that of the function alone.
    pub code: Code,
    /// The version, the capabilities and the extensions.
    pub requirements: Vec<String>,
    pub workgroup_bytes: i64,
    /// Whether the source names no target, so that it is taken to be Vulkan 1.1.
    pub assumes_vulkan: bool,
}

fn is_in_gpu_module(op: Op<'_>) -> bool {
    op.body.container() == Some(Gpu::Module.definition())
}

fn is_definition(op: Op<'_>) -> bool {
    (op.is(Func::Func) || op.is(Gpu::Func)) && !op.region(0).is_empty()
}

fn empty_module(op: Op<'_>, module_context: &dyn ModuleContext) -> Result<Module, Vec<Diagnostic>> {
    let unreadable = || {
        LegalizationError::new(op, TARGET, "its spirv.target_env is not one that the built-in engine can read").into()
    };
    TargetEnv::of(op, module_context).map(Module::new).ok_or_else(unreadable)
}

/// The module of one function, what keeps it from having one, and the features that would help.
fn link(
    op: Op<'_>,
    module_context: &dyn ModuleContext,
    budget: usize,
    purpose: Purpose,
) -> (Result<Module, Vec<Diagnostic>>, Vec<Feature>) {
    let mut module = match empty_module(op, module_context) {
        Ok(module) => module,
        failed => return (failed, vec![]),
    };
    let mut linker = Linker::new(&mut module, module_context, &|name| name.into());
    (linker.budget, linker.purpose) = (budget, purpose);
    linker.add(op);
    let (problems, missing, name) =
        (linker.problems, linker.missing.into_iter().collect(), op.symbol_name().unwrap_or_default());
    let (own, of_callees): (Vec<_>, Vec<_>) = problems.into_iter().partition(|(owner, _)| owner == name);
    let blame = |(callee, problem): &(Name, Diagnostic)| {
        LegalizationError::new(op, TARGET, format_args!("it calls {}, where {}", symbol(callee), problem.message))
            .caused_by(problem)
            .into()
    };
    let of_callees = of_callees.first().filter(|_| own.is_empty() && budget == usize::MAX).map(blame);
    let errors: Vec<_> = own.into_iter().map(|(_, problem)| problem).chain(of_callees).collect();
    (if errors.is_empty() { Ok(module) } else { Err(errors) }, missing)
}

/// Why the verified outermost `op` cannot become SPIR-V. Host code has no reason to, and a function that is inlined
/// is judged where it is called.
pub fn check_legality(op: Op<'_>, module_context: &dyn ModuleContext) -> Vec<Diagnostic> {
    let is_elsewhere = match is_in_gpu_module(op) {
        true => is_definition(op) && !is_entry_point(op) && is_inlined(op),
        false => module_context.module_attr("gpu.container_module").is_some(),
    };
    if is_elsewhere || !is_definition(op) {
        return vec![];
    }
    link(op, module_context, if is_entry_point(op) { usize::MAX } else { CHECKED_CALLEES }, Purpose::Checking)
        .0
        .err()
        .unwrap_or_default()
}

/// What the verified function `op` needs and its target lacks.
pub fn missing_features(op: Op<'_>, module_context: &dyn ModuleContext) -> Vec<Feature> {
    if is_definition(op) { link(op, module_context, usize::MAX, Purpose::Checking).1 } else { vec![] }
}

fn not_a_definition(op: Op<'_>) -> Diagnostic {
    let error = if op.has_trait(Trait::Symbol) {
        LegalizationError::new(op, TARGET, "only a function with a body is lowered by itself")
    } else {
        LegalizationError::unsupported_op(op, TARGET)
    };
    error.into()
}

/// The verified function `op` with all that it calls.
pub fn preview(op: Op<'_>, module_context: &dyn ModuleContext) -> Result<Preview, Vec<Diagnostic>> {
    if !is_definition(op) {
        return Err(vec![not_a_definition(op)]);
    }
    let module = link(op, module_context, usize::MAX, Purpose::Output).0?;
    let version = format!("SPIR-V 1.{}", module.needs.minor_version());
    let features =
        module.needs.capabilities().map(|it| format!("{it:?}")).chain(module.needs.extensions().map(String::from));
    Ok(Preview {
        code: export(&module).assembly(),
        requirements: [version].into_iter().chain(features).collect(),
        workgroup_bytes: module.workgroup_bytes,
        assumes_vulkan: module.target.is_assumed,
    })
}

/// The same module in the `spirv` dialect.
pub fn dialect_preview(op: Op<'_>, module_context: &dyn ModuleContext) -> Result<Code, Vec<Diagnostic>> {
    if !is_definition(op) {
        return Err(vec![not_a_definition(op)]);
    }
    let module = link(op, module_context, usize::MAX, Purpose::Output).0?;
    let text = dialect_text(&module);
    // Callees come before their callers.
    let own_start = text.rfind("\n  spirv.func ").map_or(0, |at| text[..=at].lines().count());
    Ok(Code::listing(text, module.definitions().last().into_iter(), own_start, 1))
}

/// The positions of the items that the module is made for: the entry points, or failing any, the device's functions.
fn roots(items: &[Item<'_>]) -> Vec<usize> {
    let all = |test: &dyn Fn(Op<'_>) -> bool| -> Vec<_> { (0..items.len()).filter(|&at| test(items[at].op)).collect() };
    let tests: [&dyn Fn(Op<'_>) -> bool; 3] =
        [&|op| is_definition(op) && is_entry_point(op), &|op| is_definition(op) && is_in_gpu_module(op), &|op| {
            is_definition(op) || !op.has_trait(Trait::Symbol)
        }];
    tests.into_iter().map(all).find(|found| !found.is_empty()).unwrap_or_default()
}

/// The kernels among the verified `items`, or `only` one function, as one module.
pub fn program(items: &[Item<'_>], only: Option<usize>, output: Output) -> Result<Vec<u8>, Vec<Problem>> {
    let mut roots = only.map_or_else(|| roots(items), |root| vec![root]);
    let mut problems: Vec<Problem> = roots
        .extract_if(.., |at| !is_definition(items[*at].op))
        .map(|at| (at, not_a_definition(items[at].op)))
        .collect();
    let Some(first) = roots.first().map(|&at| (at, items[at])) else {
        problems.extend(items.first().filter(|_| problems.is_empty()).map(|item| (0, not_a_definition(item.op))));
        return if problems.is_empty() { Ok(vec![]) } else { Err(problems) };
    };
    let placed = |at: usize| move |errors: Vec<Diagnostic>| errors.into_iter().map(|it| (at, it)).collect::<Vec<_>>();
    let mut module = empty_module(first.1.op, first.1.module_context).map_err(placed(first.0))?;
    let mut scopes: FxHashMap<usize, FxHashMap<&str, usize>> = FxHashMap::default();
    for (at, item) in items.iter().enumerate() {
        scopes.entry(item.scope).or_default().extend(item.op.symbol_name().map(|name| (name, at)));
    }
    let mut taken = FxHashSet::default();
    roots.sort_by_key(|&at| items[at].scope);
    for (number, group) in roots.chunk_by(|&a, &b| items[a].scope == items[b].scope).enumerate() {
        let (item, symbols) = (items[group[0]], &scopes[&items[group[0]].scope]);
        let target = empty_module(item.op, item.module_context).map_err(placed(group[0]))?.target;
        if target.is_kernel() != module.target.is_kernel() {
            let error =
                LegalizationError::new(item.op, TARGET, "one module cannot hold kernels for both Vulkan and OpenCL");
            return Err(vec![(group[0], error.with_help("lower them one by one with --function").into())]);
        }
        module.target = target;
        let clashes = symbols.keys().any(|name| taken.contains(name));
        // The host asks for a kernel by name, so a symbol keeps its own if it can.
        let rename = |name: &str| {
            let is_kept = !clashes || (symbols.contains_key(name) && !taken.contains(name));
            if is_kept { name.into() } else { format!("{name}.{number}").into() }
        };
        let mut linker = Linker::new(&mut module, item.module_context, &rename);
        group.iter().for_each(|&at| linker.add(items[at].op));
        problems.extend(
            linker.problems.into_iter().filter_map(|(owner, problem)| Some((*symbols.get(owner.as_str())?, problem))),
        );
        taken.extend(symbols.keys().copied());
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    Ok(match output {
        Output::Assembly => export(&module).assembly().text.into_bytes(),
        Output::Binary => export(&module).binary(),
        Output::Dialect => dialect_text(&module).into_bytes(),
    })
}
