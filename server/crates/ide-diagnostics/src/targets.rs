//! The one place that knows which lowerings there are.

use mlir_lens_ir::{Diagnostic, Error, Op, Type};
use mlir_lens_lower::{Code, ExpansionBudget, Item, ModuleContext, Problem};
use mlir_lens_lower_c as c;
use mlir_lens_lower_llvm as llvm;
use mlir_lens_lower_spirv as spirv;

use crate::Settings;
use crate::device::{is_host_code, stock_may_convert};

/// What code is meant to become.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    C,
    Llvm,
    Spirv,
}

/// What `lower` prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    C,
    EmitC,
    Llvm,
    LlvmDialect,
    Spirv,
    SpirvBinary,
    SpirvDialect,
}

/// The code of one op, or all that keeps it from having any.
pub type Preview = Result<Previewed, Vec<Diagnostic>>;

pub struct Previewed {
    pub code: Code,
    /// What the code asks of the machine, as plain text.
    pub demands: Option<String>,
    /// The line at which the op's own code starts, where all that it needs comes first.
    pub own_start: usize,
}

impl From<Code> for Previewed {
    fn from(code: Code) -> Self {
        Self { code, demands: None, own_start: 0 }
    }
}

impl From<spirv::Preview> for Previewed {
    fn from(preview: spirv::Preview) -> Self {
        let mut demands = format!("Needs {}.", preview.requirements.join(", "));
        if preview.workgroup_bytes > 0 {
            demands += &format!(" Takes {} bytes of workgroup memory.", preview.workgroup_bytes);
        }
        if preview.assumes_vulkan {
            demands += " Assumes Vulkan 1.1, as no target is given.";
        }
        // Callees come before their callers.
        let starts = preview.code.text.lines().enumerate().filter(|(_, line)| line.contains("= OpFunction "));
        let own_start = starts.last().map_or(0, |(number, _)| number);
        Self { code: preview.code, demands: Some(demands), own_start }
    }
}

/// What in a file points to a target.
pub struct Signs {
    /// How the names of its ops, and of the attributes that only it reads, begin.
    pub prefix: &'static str,
    /// The op that defines a function.
    pub function: &'static str,
    pub module_attrs: &'static [&'static str],
    /// Parts of the names of the passes that convert to it.
    passes: &'static [&'static str],
}

/// Dialects that stock MLIR takes to LLVM IR with no pass of their own.
const NEAR_LLVM: &str =
    "llvm vector complex gpu nvvm rocdl xevm omp acc ptr mpi amx x86vector arm_neon arm_sve arm_sme";

impl Target {
    pub const ALL: [Target; 3] = [Target::C, Target::Llvm, Target::Spirv];

    /// As settings and the protocol spell it.
    pub fn key(self) -> &'static str {
        match self {
            Target::C => "c",
            Target::Llvm => "llvm",
            Target::Spirv => "spirv",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Target::C => "C",
            Target::Llvm => "LLVM IR",
            Target::Spirv => "SPIR-V",
        }
    }

    /// What a preview shows unless it is asked for a dialect.
    pub fn format(self) -> Format {
        match self {
            Target::C => Format::C,
            Target::Llvm => Format::Llvm,
            Target::Spirv => Format::Spirv,
        }
    }

    pub fn signs(self) -> Signs {
        match self {
            Target::C => Signs {
                prefix: "emitc.",
                function: "emitc.func",
                module_attrs: &[],
                passes: &["-to-emitc", "-mlir-to-cpp"],
            },
            Target::Llvm => Signs {
                prefix: "llvm.",
                function: "llvm.func",
                module_attrs: &["llvm.data_layout", "llvm.target_triple"],
                passes: &["-to-llvm"],
            },
            Target::Spirv => Signs {
                prefix: "spirv.",
                function: "gpu.func",
                module_attrs: &["spirv.target_env"],
                passes: &["-to-spirv"],
            },
        }
    }

    /// Whether some `RUN:` lines convert to this target.
    pub fn is_named_in(self, run_lines: &str) -> bool {
        self.signs().passes.iter().any(|pass| run_lines.contains(pass))
    }

    /// Whether `op` is already partly in the target's own dialect, or has an attribute of it.
    pub fn is_written_in(self, op: Op<'_>) -> bool {
        let prefix = self.signs().prefix;
        let mut is_written = op.iter().any(|(name, _)| name.starts_with(prefix));
        op.walk(&mut |inner| is_written |= inner.name().starts_with(prefix));
        is_written
    }

    /// Whether `op` says so plainly that it is for this target that what keeps it from there deserves a warning.
    pub fn is_implied_by(self, op: Op<'_>, module_context: &dyn ModuleContext) -> bool {
        let dialect = match self {
            // Another dialect's exporter may embed EmitC.
            Target::C if !op.is_lowerable() => return false,
            Target::C => &mlir_lens_dialects::emitc::DIALECT,
            // We know too little of the dialect to judge code that is written in it.
            Target::Llvm => return false,
            Target::Spirv => return spirv::TargetEnv::stated_for(op, module_context).is_some(),
        };
        let mut is_implied = false;
        op.walk(&mut |inner| {
            is_implied |= inner.definition().is_some_and(|definition| dialect.position(definition).is_some())
        });
        is_implied
    }

    /// Whether stock MLIR's conversion may well take `op` where ours gives `refusal`.
    pub fn stock_may_lower(self, op: Op<'_>, refusal: &Diagnostic) -> bool {
        let is_near = |name: &str| NEAR_LLVM.split(' ').any(|dialect| name.split('.').next() == Some(dialect));
        let is_near_type = |ty: &Type| match ty {
            Type::Dialect(_) | Type::Opaque(_) => is_near(ty.to_string().trim_start_matches('!')),
            _ => matches!(ty, Type::Vector(_)),
        };
        let mut types =
            op.operand_types().chain(op.result_types()).chain(["function_type", "type"].map(|it| op.attrs().ty(it)));
        match self {
            Target::C => false,
            Target::Spirv => stock_may_convert(op, refusal),
            Target::Llvm => {
                is_near(op.name())
                    || ["func.varargs", "arg_attrs", "res_attrs"].iter().any(|name| op.has(name))
                    || types.any(|ty| ty.contains(&is_near_type))
            }
        }
    }

    pub fn check_legality(
        self,
        op: Op<'_>,
        module_context: &dyn ModuleContext,
        settings: &Settings,
    ) -> Vec<Diagnostic> {
        let mut refusals = match self {
            Target::C => c::check_legality(op, module_context, &settings.c),
            Target::Llvm => llvm::check_legality(op, module_context, &settings.llvm),
            Target::Spirv if is_host_code(op, module_context) => vec![],
            Target::Spirv => spirv::check_legality(op, module_context),
        };
        refusals.extend(self.format().spend(&mut ExpansionBudget::default(), op, settings).err().map(|error| *error));
        refusals
    }

    /// What keeps `op` from having a preview.
    pub fn blockers(self, op: Op<'_>, module_context: &dyn ModuleContext, settings: &Settings) -> Vec<Diagnostic> {
        match self {
            Target::C | Target::Llvm => self.check_legality(op, module_context, settings),
            // A preview has all callees, and host code has none.
            Target::Spirv => spirv::preview(op, module_context).err().unwrap_or_default(),
        }
    }
}

impl Format {
    /// How editors and Markdown fences name the language.
    pub fn language(self, settings: &Settings) -> &'static str {
        match self {
            Format::C if settings.c.cpp => "cpp",
            Format::C => "c",
            Format::Llvm => "llvm",
            Format::Spirv | Format::SpirvBinary => "spirv",
            Format::EmitC | Format::LlvmDialect | Format::SpirvDialect => "mlir",
        }
    }

    /// Takes from `allowance` what the constants in `op` would expand to.
    pub fn spend(self, budget: &mut ExpansionBudget, op: Op<'_>, settings: &Settings) -> Result<(), Error> {
        match self {
            Format::C => budget.spend(op, &|op, dense| mlir_lens_export_c::has_short_form(op, dense, settings.c.style)),
            Format::Llvm => budget.spend(op, &|_, dense| llvm::has_short_form(dense)),
            _ => Ok(()),
        }
    }

    pub fn preview(self, op: Op<'_>, module_context: &dyn ModuleContext, settings: &Settings) -> Preview {
        if self.spend(&mut ExpansionBudget::default(), op, settings).is_err() {
            let listing = Target::ALL.into_iter().filter(|target| target.format() == self);
            return Err(listing.flat_map(|target| target.check_legality(op, module_context, settings)).collect());
        }
        let code = match self {
            Format::Spirv | Format::SpirvBinary => return spirv::preview(op, module_context).map(Previewed::from),
            Format::SpirvDialect => spirv::dialect_preview(op, module_context),
            Format::C => c::preview(op, module_context, &settings.c),
            Format::EmitC => c::dialect_preview(op, module_context, &settings.c, settings.get_output_release()),
            Format::Llvm => llvm::preview(op, module_context, &settings.llvm),
            Format::LlvmDialect => {
                llvm::dialect_preview(op, module_context, &settings.llvm, settings.get_output_release())
            }
        };
        code.map(Previewed::from)
    }

    /// The `items` as one file; with `only`, that item and what it needs.
    pub fn program(
        self,
        items: &[Item<'_>],
        only: Option<usize>,
        settings: &Settings,
    ) -> Result<Vec<u8>, Vec<Problem>> {
        let text = match self {
            Format::Spirv => return spirv::program(items, only, spirv::Output::Assembly),
            Format::SpirvBinary => return spirv::program(items, only, spirv::Output::Binary),
            Format::SpirvDialect => return spirv::program(items, only, spirv::Output::Dialect),
            Format::C => c::program(items, only, c::Output::C, &settings.c),
            Format::EmitC => c::program(items, only, c::Output::EmitC(settings.get_output_release()), &settings.c),
            Format::Llvm => llvm::program(items, only, llvm::Output::Ir, &settings.llvm),
            Format::LlvmDialect => {
                llvm::program(items, only, llvm::Output::Dialect(settings.get_output_release()), &settings.llvm)
            }
        };
        text.map(String::into_bytes)
    }
}
