//! The names of values and blocks, which in LLVM share one scope for each function.

use mlir_lens_ir::{Block, BlockId, Name, Value};
use mlir_lens_lower::Namer;
use rustc_hash::FxHashMap;

use super::constants::name_text;

/// `@name`, quoted if it must be.
pub(super) fn global(name: &str) -> String {
    let is_bare = !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-$._".contains(&byte));
    if is_bare { format!("@{name}") } else { format!("@{}", name_text(name)) }
}

#[derive(Default)]
pub(super) struct Names {
    /// How each value is written: `%name`, or a constant.
    values: Vec<Name>,
    blocks: FxHashMap<BlockId, Name>,
    namer: Namer,
    numbered: u32,
}

impl Names {
    pub fn start_function(&mut self, value_count: usize) {
        self.values.resize(value_count, Name::default());
        self.namer = Namer::default();
        self.numbered = 0;
    }

    /// `%preferred`, or one like it that is still free.
    pub fn fresh(&mut self, preferred: &str) -> Name {
        // LLVM's numbers must count up, so the source's cannot be kept as they are.
        let prefix = if preferred.starts_with(|first: char| first.is_ascii_digit()) { "%v" } else { "%" };
        self.namer.claim([prefix, preferred].into_iter().collect(), '.')
    }

    /// Names `value`. Those without a name are numbered, so they must come in the order of the text.
    pub fn name(&mut self, value: Value<'_>) {
        self.values[value.index()] = match (value.name(), value.pack_index()) {
            ("", _) => {
                self.numbered += 1;
                format!("%{}", self.numbered - 1).into()
            }
            (name, Some(index)) => self.fresh(&format!("{name}.{index}")),
            (name, None) => self.fresh(name),
        };
    }

    pub fn spell(&mut self, value: Value<'_>, constant: &str) {
        self.values[value.index()] = constant.into();
    }

    pub fn name_block(&mut self, block: Block<'_>, default: &str) {
        let name = self.fresh(if block.name().is_empty() { default } else { block.name() });
        self.blocks.insert(block.id, name);
    }

    pub fn value(&self, value: Value<'_>) -> &str {
        &self.values[value.index()]
    }

    pub fn block(&self, block: Block<'_>) -> Name {
        self.blocks[&block.id].clone()
    }
}
