//! What two versions of a text have in common.

/// The one replacement that turns a text into another. Its ends may lie inside characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub start: usize,
    pub old_end: usize,
    pub new_end: usize,
}

/// Whole blocks compare many times faster than their bytes do.
const BLOCK: usize = 256;

impl Difference {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let blocks = BLOCK * count_equal(old.as_chunks::<BLOCK>().0, new.as_chunks::<BLOCK>().0);
        let start = blocks + count_equal(&old[blocks..], &new[blocks..]);
        let blocks = BLOCK * count_equal(old[start..].rchunks_exact(BLOCK), new[start..].rchunks_exact(BLOCK));
        let [old_rest, new_rest] = [old, new].map(|text| text[start..text.len() - blocks].iter().rev());
        let same_end = blocks + count_equal(old_rest, new_rest);
        Self { start, old_end: old.len() - same_end, new_end: new.len() - same_end }
    }
}

fn count_equal<I: IntoIterator<Item: PartialEq>>(left: I, right: I) -> usize {
    std::iter::zip(left, right).take_while(|(left, right)| left == right).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_common_start_and_end_never_overlap() {
        let long = "a".repeat(1000);
        let between = |old: &str, new: &str| {
            let Difference { start, old_end, new_end } = Difference::between(old, new);
            (start, old_end, new_end)
        };
        assert_eq!(between(&long, &long[..700]), (700, 1000, 700));
        assert_eq!(between(&format!("{long}b{long}"), &format!("{long}cd{long}")), (1000, 1001, 1002));
        assert_eq!(between("", "x"), (0, 0, 1));
    }
}
