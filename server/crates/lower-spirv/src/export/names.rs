//! Ids, and how the assembly spells them.

use mlir_lens_lower::Namer;
use rspirv::spirv::Word;

#[derive(Default)]
pub(super) struct Names {
    /// For each id from 1 on. One that has no name is spelt as its number.
    spellings: Vec<String>,
    namer: Namer,
}

impl Names {
    /// A new id that is spelt like `preferred`, if that is not empty.
    pub fn fresh(&mut self, preferred: &str) -> Word {
        let prefix = if preferred.starts_with(|first: char| first.is_ascii_digit()) { "v" } else { "" };
        let stem = format!("{prefix}{}", preferred.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
        let id = self.bound();
        self.spellings.push(if stem.is_empty() { id.to_string() } else { self.namer.claim(stem.into(), '_').into() });
        id
    }

    /// One more than the greatest id.
    pub fn bound(&self) -> Word {
        self.spellings.len() as Word + 1
    }

    pub fn get(&self, id: Word) -> &str {
        &self.spellings[id as usize - 1]
    }
}
