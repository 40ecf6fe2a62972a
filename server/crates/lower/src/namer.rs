//! Unique names within one scope of the output.

use mlir_lens_ir::Name;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::format_smolstr;

#[derive(Default)]
pub struct Namer {
    taken: FxHashSet<Name>,
    /// The next number to try after each prefix, so that many claims of one name take linear time.
    next_numbers: FxHashMap<Name, u32>,
}

impl Namer {
    /// Marks `name` as taken, and returns whether it was free.
    pub fn reserve(&mut self, name: Name) -> bool {
        self.taken.insert(name)
    }

    pub fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    /// Takes `name` if it is free, or else `name` followed by `separator` and a number from 1.
    pub fn claim(&mut self, name: Name, separator: char) -> Name {
        if self.reserve(name.clone()) {
            name
        } else {
            self.claim_numbered(format_smolstr!("{name}{separator}"), 1, |_| true)
        }
    }

    /// Takes the first free name that `is_allowed`, of `prefix` followed by a number from `first_number`. No number is
    /// tried twice for one prefix, even if its name was released.
    pub fn claim_numbered(&mut self, prefix: Name, first_number: u32, is_allowed: impl Fn(&Name) -> bool) -> Name {
        let number = self.next_numbers.entry(prefix.clone()).or_insert(first_number);
        loop {
            let name = format_smolstr!("{prefix}{number}");
            *number += 1;
            if is_allowed(&name) && self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_skips_taken_names() {
        let mut namer = Namer::default();
        let names = ["x", "x_2", "x", "x", "x_1"].map(|name| namer.claim(name.into(), '_').to_string());
        assert_eq!(names, ["x", "x_2", "x_1", "x_3", "x_1_1"]);
    }

    #[test]
    fn a_released_name_is_free_but_its_number_is_not_reused() {
        let mut namer = Namer::default();
        assert_eq!(namer.claim_numbered("t".into(), 1, |name| name.as_str() != "t1").as_str(), "t2");
        namer.release("t2");
        assert_eq!(namer.claim_numbered("t".into(), 1, |_| true).as_str(), "t3");
        assert!(namer.reserve("t2".into()));
    }
}
