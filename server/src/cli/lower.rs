//! `mlir-lens lower`.

use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::{StringValueParser, TypedValueParser};
use mlir_lens_ide_db::{Snapshot, use_current_thread_if_small};
use mlir_lens_ide_diagnostics::{CStyle, EngineChoice, Format, Settings};
use mlir_lens_ide_toolchain::{Engine, LowerError, lower_with};
use mlir_lens_toolchain::write_atomically;

use super::context::Context;
use super::input::Input;
use super::{Status, output, report};
use crate::message::shortened;
use crate::settings::{
    CLayer, DataLayout, EngineName, IndexBitwidth, Layer, LlvmLayer, MlirVersionFlag, StyleName, ToolchainLayer,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to lower, or - for standard input
    file: PathBuf,
    /// What to print
    #[arg(long, value_name = "LANGUAGE")]
    to: Language,
    /// Lower only this function, with the declarations that it needs
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write to this file; a failed lowering leaves it alone
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What does the lowering [default: auto]
    #[arg(long)]
    engine: Option<EngineName>,
    /// Run this pipeline of mlir-lens.toml in place of ours
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    /// The bit width of `index` in C and LLVM IR [default: the module's dlti.dl_spec, else size_t in C and 64 in LLVM IR]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).try_map(IndexBitwidth::try_from))]
    index_bitwidth: Option<IndexBitwidth>,
    #[command(flatten)]
    release: MlirVersionFlag,
    /// How the C reads [default: readable]
    #[arg(long, help_heading = "C")]
    style: Option<StyleName>,
    /// Write a value that is used once in the place of its use
    #[arg(long, help_heading = "C")]
    fold_expressions: bool,
    /// Write C++
    #[arg(long, help_heading = "C")]
    cpp: bool,
    /// Allocate with aligned_alloc, not malloc
    #[arg(long, help_heading = "LLVM")]
    aligned_alloc: bool,
    /// Allocate and free through _mlir_memref_to_llvm_alloc and its kin
    #[arg(long, help_heading = "LLVM")]
    generic_functions: bool,
    /// Pass each memref as one pointer
    #[arg(long, help_heading = "LLVM")]
    bare_ptr: bool,
    /// The target's data layout, in LLVM's notation [default: the module's]
    #[arg(long, value_name = "S", value_parser = StringValueParser::new().try_map(DataLayout::try_from), help_heading = "LLVM")]
    data_layout: Option<DataLayout>,
    /// Write the binary, not its assembly
    #[arg(long, help_heading = "SPIR-V")]
    binary: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Language {
    C,
    Emitc,
    Llvm,
    LlvmDialect,
    Spirv,
    SpirvDialect,
}

pub fn run(context: &Context, arguments: &Arguments) -> Result<Status, String> {
    let input = Input::new(&arguments.file);
    let text = input.read(context)?;
    let format = match arguments.to {
        Language::C => Format::C,
        Language::Emitc => Format::EmitC,
        Language::Llvm => Format::Llvm,
        Language::LlvmDialect => Format::LlvmDialect,
        Language::Spirv if arguments.binary => Format::SpirvBinary,
        Language::Spirv => Format::Spirv,
        Language::SpirvDialect => Format::SpirvDialect,
    };
    arguments.check_flags_for_language()?;
    if let Some(path) = arguments.get_output_path().filter(|path| input.is_same_file(path)) {
        return Err(format!("{}: the output file is the input file", path.display()));
    }
    if arguments.binary && arguments.get_output_path().is_none() && io::stdout().is_terminal() {
        return Err("cannot write a SPIR-V binary to a terminal: name an output file with -o".into());
    }
    let _alone = use_current_thread_if_small(&text);
    // The process ends next, which frees a large document faster than dropping it would.
    let snapshot = ManuallyDrop::new(Snapshot::new(&text));
    let prints_mlir = matches!(format, Format::EmitC | Format::LlvmDialect | Format::SpirvDialect);
    let lowered = input.with_tools_if_needed(context, &arguments.flags(), &text, prints_mlir, |settings| {
        let engine = match settings.tools.engine {
            EngineChoice::Toolchain => Some(Engine::Toolchain),
            // A pipeline that is asked for by name runs on core functions too.
            _ => arguments.pipeline.as_ref().map(|_| Engine::Both),
        };
        if let Err(conflict) = arguments.check_flags_for_settings(settings) {
            return Ok(Err(conflict));
        }
        if engine.is_some() && settings.tools.toolchain.is_none() {
            return Ok(Err("this needs a toolchain, and none is in use: see `mlir-lens doctor`".into()));
        }
        lower_with(engine, &snapshot, settings, format, arguments.function.as_deref()).map(Ok)
    })?;
    match lowered {
        Ok(code) => write(arguments.get_output_path(), &code?).map(|()| Status::Success),
        Err(LowerError::Blocked(blockers)) => Ok(report::print_errors(&input, &text, blockers)),
        Err(LowerError::SeveralChunks) => Err(input.problem("a binary holds one chunk: pick a kernel with --function")),
        Err(LowerError::NoSuchFunction { available }) => {
            let name = arguments.function.as_deref().unwrap_or_default();
            let available = if available.is_empty() { "none".into() } else { available.join(", ") };
            Err(input.problem(format!("no function is named '{name}' (the file has {})", shortened(&available))))
        }
    }
}

/// A flag that was passed, and where it has an effect.
struct FlagScope {
    name: &'static str,
    languages: &'static [Language],
    /// Whether the output of `--engine toolchain` conforms to it.
    suits_toolchain: bool,
}

impl Arguments {
    /// `None` for standard output.
    fn get_output_path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    fn list_flag_scopes(&self) -> impl Iterator<Item = FlagScope> {
        use Language::{C, Emitc, Llvm, LlvmDialect, Spirv};
        // Without `..`, so that a new flag does not compile until it has a scope.
        let Self {
            file: _,
            to: _,
            function: _,
            output: _,
            engine: _,
            pipeline: _,
            release: _,
            index_bitwidth,
            style,
            fold_expressions,
            cpp,
            aligned_alloc,
            generic_functions,
            bare_ptr,
            data_layout,
            binary,
        } = self;
        let scopes: [(_, _, &[_], _); _] = [
            ("--index-bitwidth", index_bitwidth.is_some(), &[C, Emitc, Llvm, LlvmDialect], false),
            ("--style", style.is_some(), &[C], matches!(style, Some(StyleName::Upstream))),
            ("--fold-expressions", *fold_expressions, &[C], false),
            ("--cpp", *cpp, &[C], true),
            ("--aligned-alloc", *aligned_alloc, &[Llvm, LlvmDialect], false),
            ("--generic-functions", *generic_functions, &[Llvm, LlvmDialect], false),
            ("--bare-ptr", *bare_ptr, &[Llvm, LlvmDialect], false),
            ("--data-layout", data_layout.is_some(), &[Llvm, LlvmDialect], false),
            ("--binary", *binary, &[Spirv], true),
        ];
        scopes.into_iter().filter_map(|(name, is_passed, languages, suits_toolchain)| {
            is_passed.then_some(FlagScope { name, languages, suits_toolchain })
        })
    }

    fn check_flags_for_language(&self) -> Result<(), String> {
        let Some(scope) = self.list_flag_scopes().find(|scope| !scope.languages.contains(&self.to)) else {
            return Ok(());
        };
        let values = scope.languages.iter().filter_map(Language::to_possible_value);
        let names = Vec::from_iter(values.map(|value| value.get_name().to_owned()));
        Err(format!("{} applies only with --to {}", scope.name, names.join(" or ")))
    }

    /// The engine and the style may come from `mlir-lens.toml`.
    fn check_flags_for_settings(&self, settings: &Settings) -> Result<(), String> {
        let unsupported = self.list_flag_scopes().find(|scope| !scope.suits_toolchain);
        match settings.tools.engine {
            EngineChoice::Toolchain if let Some(FlagScope { name, .. }) = unsupported => {
                Err(format!("the toolchain engine cannot apply {name}: remove it, or pass --engine auto"))
            }
            EngineChoice::Builtin if self.pipeline.is_some() => {
                Err("the builtin engine cannot apply --pipeline: remove it, or pass --engine auto".into())
            }
            _ if self.fold_expressions && settings.c.style == CStyle::Upstream => {
                Err("--fold-expressions applies only with --style readable".into())
            }
            _ => Ok(()),
        }
    }

    fn flags(&self) -> Layer {
        let (fold_expressions, cpp) = (self.fold_expressions.then_some(true), self.cpp.then_some(true));
        let llvm = LlvmLayer {
            aligned_alloc: self.aligned_alloc.then_some(true),
            index_bitwidth: self.index_bitwidth,
            generic_functions: self.generic_functions.then_some(true),
            bare_ptr: self.bare_ptr.then_some(true),
            data_layout: self.data_layout.clone(),
        };
        let toolchain = ToolchainLayer { engine: self.engine, pipeline: self.pipeline.clone(), ..Default::default() };
        Layer {
            c: CLayer { style: self.style, fold_expressions, cpp, types: None },
            mlir_version: self.release.mlir_version,
            llvm,
            toolchain,
            ..Layer::default()
        }
    }
}

fn write(path: Option<&Path>, code: &[u8]) -> Result<(), String> {
    match path {
        Some(path) => write_atomically(path, code).map_err(|error| format!("{}: {error}", path.display())),
        None => output::print(code),
    }
}
