//! Functions and all that they call, as one SPIR-V module.

use std::collections::BTreeSet;

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::{Diagnostic, LegalizationReason, MAX_NESTING, Name, Op, Span};
use mlir_lens_lower::{LegalizationError, ModuleContext};
use rspirv::spirv::{Capability, ExecutionMode};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::convert::{Lowered, lower_function};
use crate::decorations::decorate_buffers;
use crate::ops::Spirv;
use crate::target_env::Needs;
use crate::{Feature, TARGET, TargetEnv};

const FEW_FUNCTIONS: usize = 64;

/// Gives a symbol its name in the module, apart from those of other symbol tables.
pub(crate) type Rename<'a> = &'a dyn Fn(&str) -> Name;

pub(crate) struct EntryPoint {
    pub name: Name,
    pub workgroup_size: Option<[i64; 3]>,
    /// The built-in variables that it reads.
    pub inputs: BTreeSet<Name>,
    /// Those for floats, each with the width that it applies to if it takes one.
    pub execution_modes: Vec<(ExecutionMode, Option<u32>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Output,
    /// Only the errors count, so a callee need not be inlined twice.
    Checking,
}

pub(crate) struct Module {
    pub target: TargetEnv,
    /// Callees come before their callers.
    pub functions: Vec<Lowered>,
    pub entry_points: Vec<EntryPoint>,
    pub needs: Needs,
    /// The most that one function takes, with those that it calls.
    pub workgroup_bytes: i64,
}

impl Module {
    pub fn new(target: TargetEnv) -> Module {
        let base =
            if target.is_kernel() { &[Capability::Kernel, Capability::Addresses][..] } else { &[Capability::Shader] };
        let needs = Needs(base.iter().copied().map(Feature::Capability).collect());
        Module { target, functions: vec![], entry_points: vec![], needs, workgroup_bytes: 0 }
    }

    /// The global variables, each once.
    pub fn variables(&self) -> impl Iterator<Item = Op<'_>> {
        let mut seen = FxHashSet::default();
        let all = self.functions.iter().flat_map(|function| function.body.ops());
        all.filter(move |op| op.is(Spirv::GlobalVariable) && seen.insert(op.attrs().text("sym_name")))
    }

    pub fn definitions(&self) -> impl Iterator<Item = Op<'_>> + Clone {
        self.functions.iter().flat_map(|function| function.body.ops()).filter(|op| op.is(Spirv::Func))
    }
}

enum Progress {
    /// It is waiting for the callee of the call at this span.
    Calling(Span),
    /// With its position in the module, unless it has errors.
    Done(Option<usize>),
}

/// Adds the functions of one symbol table to a module.
pub(crate) struct Linker<'a> {
    pub module: &'a mut Module,
    module_context: &'a dyn ModuleContext,
    rename: Rename<'a>,
    progress: FxHashMap<Name, Progress>,
    /// Calls are followed to at most this many functions.
    pub budget: usize,
    pub purpose: Purpose,
    /// How many calls are being followed.
    depth: u32,
    /// Each error, with the function whose text it points into.
    pub problems: Vec<(Name, Diagnostic)>,
    pub missing: BTreeSet<Feature>,
}

impl<'a> Linker<'a> {
    pub fn new(module: &'a mut Module, module_context: &'a dyn ModuleContext, rename: Rename<'a>) -> Linker<'a> {
        let (progress, problems, missing) = Default::default();
        Linker {
            module,
            module_context,
            rename,
            progress,
            budget: usize::MAX,
            purpose: Purpose::Output,
            depth: 0,
            problems,
            missing,
        }
    }

    /// Adds the verified `function` and what it calls.
    pub fn add(&mut self, function: Op<'_>) {
        let name = Name::from(function.symbol_name().unwrap_or_default());
        if self.progress.contains_key(&name) {
            return;
        }
        let purpose = if self.problems.is_empty() { self.purpose } else { Purpose::Checking };
        let (lowered, outcome) =
            lower_function(function, self.module_context, &self.module.target, self.rename, purpose);
        self.missing.extend(&lowered.missing);
        for (callee, span) in &lowered.calls {
            self.progress.insert(name.clone(), Progress::Calling(*span));
            self.follow(callee);
        }
        let position = outcome.is_ok().then_some(self.module.functions.len());
        self.progress.insert(name.clone(), Progress::Done(position));
        match outcome {
            Ok(()) => self.include(function, lowered),
            Err(errors) => self.problems.extend(errors.into_iter().map(|error| (name.clone(), error))),
        }
    }

    fn follow(&mut self, callee: &Name) {
        let Some(definition) = self.module_context.definition(callee) else { return };
        if let Some(Progress::Calling(span)) = self.progress.get(callee) {
            self.problems.push((callee.clone(), recursion(definition, callee).at(*span).into()));
        } else if self.depth >= MAX_NESTING {
            let error =
                LegalizationError::new(definition, TARGET, format_args!("it is more than {MAX_NESTING} calls deep"));
            self.problems.push((callee.clone(), error.into()));
        } else if self.progress.len() < self.budget {
            self.depth += 1;
            self.add(definition);
            self.depth -= 1;
        }
    }

    fn include(&mut self, source: Op<'_>, mut lowered: Lowered) {
        self.module.needs.0.append(&mut lowered.needs.0);
        let entry_point = lowered.entry_point.take();
        self.module.functions.push(lowered);
        // Walking the calls of every function of a long chain would take quadratic time.
        let is_own_enough = entry_point.is_none() && self.module.functions.len() > FEW_FUNCTIONS;
        let reached = if is_own_enough { vec![self.module.functions.len() - 1] } else { self.reached() };
        let reached = || reached.iter().map(|&at| &self.module.functions[at]);
        let buffers: FxHashMap<_, _> =
            reached().flat_map(|function| function.workgroup_buffers.iter().cloned()).collect();
        let bytes = buffers.values().fold(0i64, |all, &bytes| all.saturating_add(bytes));
        let limit = self.module.target.workgroup_bytes;
        if bytes > limit {
            let error = LegalizationError::new(
                source,
                TARGET,
                format_args!("it takes {bytes} bytes of workgroup memory, and the target's limit is {limit}"),
            );
            let error = error
                .with_help("use smaller buffers, or state max_compute_shared_memory_size in #spirv.resource_limits");
            self.problems.push((
                source.symbol_name().unwrap_or_default().into(),
                error.with_reason(LegalizationReason::ResourceLimit).into(),
            ));
        }
        let globals = reached().flat_map(|function| function.body.ops());
        let inputs = globals.filter(|op| op.has("built_in")).map(|op| op.text("sym_name").into()).collect();
        let is_synchronized = reached().any(|function| function.is_synchronized);
        let has_exact_arithmetic = reached().any(|function| function.has_exact_arithmetic);
        self.module.workgroup_bytes = self.module.workgroup_bytes.max(bytes);
        let Some(entry_point) = entry_point else { return };
        self.module.functions.last_mut().into_iter().for_each(|kernel| decorate_buffers(kernel, is_synchronized));
        let execution_modes = self.select_execution_modes(has_exact_arithmetic);
        self.module.entry_points.push(EntryPoint { inputs, execution_modes, ..entry_point });
    }

    /// The execution modes that keep a kernel's float results as IEEE 754 has them, of those that the target offers.
    fn select_execution_modes(&mut self, has_exact_arithmetic: bool) -> Vec<(ExecutionMode, Option<u32>)> {
        let Module { target, needs, .. } = &mut *self.module;
        if target.is_kernel() {
            return Vec::from_iter(has_exact_arithmetic.then_some((ExecutionMode::ContractionOff, None)));
        }
        let features = [Feature::Capability(Capability::SignedZeroInfNanPreserve), Feature::FLOAT_CONTROLS];
        // From version 1.4 on, an entry point must list all of its variables, so the extension is always used.
        if features.iter().any(|&feature| target.offer(feature).is_none()) {
            return vec![];
        }
        needs.0.extend(features);
        let widths = [(16, Capability::Float16), (32, Capability::Shader), (64, Capability::Float64)];
        let widths = widths.into_iter().filter(|&(_, capability)| needs.0.contains(&Feature::Capability(capability)));
        widths.map(|(bits, _)| (ExecutionMode::SignedZeroInfNanPreserve, Some(bits))).collect()
    }

    /// The positions of the last function and of all that it calls.
    fn reached(&self) -> Vec<usize> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![self.module.functions.len() - 1]);
        while let Some(at) = pending.pop() {
            if seen.insert(at) {
                let position = |(callee, _): &(Name, Span)| {
                    if let Progress::Done(at) = self.progress.get(callee)? { *at } else { None }
                };
                pending.extend(self.module.functions[at].calls.iter().filter_map(position));
            }
        }
        seen.into_iter().collect()
    }
}

pub(crate) fn recursion(op: Op<'_>, function: &str) -> LegalizationError {
    let error = LegalizationError::with_message(
        op,
        format_args!(
            "{} cannot be lowered to {TARGET}: it calls itself, and SPIR-V has no recursion",
            symbol(function)
        ),
    );
    error.with_reason(LegalizationReason::Recursion).with_help("write it as a loop")
}
