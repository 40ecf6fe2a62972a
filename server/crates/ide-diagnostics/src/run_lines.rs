//! What a file's `RUN:` lines say about its targets. They are only read, never run.

use std::sync::OnceLock;

use mlir_lens_ide_db::Snapshot;
use mlir_lens_toolchain::Toolchain;

use crate::Target;

/// Passes and flags that turn no op of another dialect into one that we know.
const PLAIN_WORDS: &str = "affine-expand-index-ops allow-unregistered-dialect arith-expand canonicalize cse \
    convert-to-emitc convert-to-llvm expand-realloc expand-strided-metadata finalize-memref-to-llvm \
    fold-memref-alias-ops form-expressions llvm-request-c-wrappers lower-affine memref-expand mlir-opt mlir-to-cpp \
    mlir-to-llvmir mlir-translate declare-variables-at-top o pass-pipeline reconcile-unrealized-casts \
    split-input-file verify-diagnostics verify-each";

const PLAIN_SOURCES: [&str; 8] = ["arith", "cf", "func", "index", "math", "memref", "scf", "ub"];

#[derive(Clone, Default, PartialEq, Eq)]
pub struct RunLines {
    /// The targets that they convert to.
    pub targets: Vec<Target>,
    /// Whether some pass or tool may lower what we cannot, so that our refusals say nothing about the outcome.
    pub has_other_passes: bool,
    /// The name of the first `*-opt` or `*-translate` tool that they run.
    pub tool: Option<String>,
}

impl RunLines {
    pub fn of(snapshot: &Snapshot) -> &Self {
        let lines = snapshot.segments().as_slice().iter().flat_map(|segment| segment.run_lines());
        snapshot.extensions().get::<OnceLock<Self>>().get_or_init(|| Self::new(lines))
    }

    fn new<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let mut script = String::new();
        for command in lines.filter_map(|line| Some(line.split_once("RUN:")?.1.trim_end())) {
            script += command.trim_end_matches('\\');
            script.push(if command.ends_with('\\') { ' ' } else { '|' });
        }
        let targets: Vec<_> = Target::ALL.into_iter().filter(|target| target.is_named_in(&script)).collect();
        // A target that only a path names, such as `linalg-to-llvm.pp`, is reached by passes that we cannot see.
        let has_hidden_passes = targets.iter().any(|target| {
            let first = script.split('|').find(|command| target.is_named_in(command));
            !first.into_iter().flat_map(words).any(|word| target.is_named_in(&format!("-{word}")))
        });
        let mut rewriting = script.split('|').filter(|command| words(command).any(may_rewrite));
        let has_other_passes = has_hidden_passes || rewriting.any(|command| !words(command).all(is_plain));
        let mut programs = script.split('|').filter_map(|command| words(command).find(|word| *word != "not"));
        let tool = programs.find(|word| word.ends_with("-opt") || word.ends_with("-translate")).map(String::from);
        Self { targets, has_other_passes, tool }
    }

    /// Whether they run a project's own tool, and `toolchain` is MLIR's, which may be of any other release.
    pub fn names_other_tool(&self, toolchain: &Toolchain) -> bool {
        toolchain.is_stock() && self.tool.as_ref().is_some_and(|tool| !tool.starts_with("mlir-"))
    }
}

/// The tools, flags and passes in `command`, without paths, pass options and the ops that a pipeline nests under.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let tokens = command.split(|next: char| next.is_whitespace() || "(){},\"'".contains(next));
    let names = tokens.filter_map(|token| match token.split_once('=') {
        Some((flag, _)) => flag.starts_with('-').then_some(flag),
        None => token.rsplit('/').next().filter(|name| may_rewrite(name)).or(Some(token)),
    });
    let is_name = |name: &&str| name.starts_with(char::is_alphabetic) && !name.contains(['.', '/', '%']);
    names.map(|name| name.trim_start_matches('-')).filter(is_name)
}

fn may_rewrite(word: &str) -> bool {
    word.ends_with("-opt") || word.ends_with("-translate") || word.contains("-to-")
}

fn is_plain(word: &str) -> bool {
    let conversion = word.strip_prefix("convert-").and_then(|rest| rest.split_once("-to-"));
    conversion.is_some_and(|(source, _)| PLAIN_SOURCES.contains(&source))
        || PLAIN_WORDS.split(' ').any(|plain| plain == word)
}
