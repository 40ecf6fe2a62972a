//! Which lines of printed IR each op is on.

use std::iter::{Peekable, Zip};
use std::ops::RangeFrom;
use std::str::Lines;

use mlir_lens_ir::print::{Options, print};
use mlir_lens_ir::{Body, Op, Region, Release};

use crate::{Code, Mapping};

type NumberedLines<'a> = Peekable<Zip<Lines<'a>, RangeFrom<u32>>>;

impl Code {
    /// The ops of `body` in their own dialect.
    pub fn printed(body: &Body, release: Release) -> Code {
        let text = print(body, body.ops(), Options { release, ..Options::default() });
        Code::listing(if text.is_empty() { text } else { text + "\n" }, body.ops(), 0, 0)
    }

    /// `text` with the source map of `ops`, which the printer wrote from `first_line` on, `depth` levels deep.
    pub fn listing<'a>(text: String, ops: impl Iterator<Item = Op<'a>>, first_line: usize, depth: usize) -> Code {
        let mut code = Code::default();
        let mut lines = text.lines().zip(0..).peekable();
        lines.by_ref().take(first_line).for_each(drop);
        for op in ops {
            while lines.next_if(|(line, _)| op_on(line).is_none()).is_some() {}
            code.map_op(op, depth, &mut lines);
        }
        Code { text, ..code }
    }

    fn map_op(&mut self, op: Op<'_>, depth: usize, lines: &mut NumberedLines<'_>) {
        // The printer omits implicit terminators.
        let Some((_, first)) = lines.next_if(|(line, _)| op_on(line) == Some((depth, op.name()))) else { return };
        // A block label, a brace, or a continuation of the op's own syntax.
        let is_own = |(line, _): &(&str, u32)| op_on(line).is_none() && get_depth(line) >= depth && !line.is_empty();
        for block in op.regions().flat_map(Region::blocks) {
            while let Some((line, number)) = lines.next_if(is_own) {
                if line.trim_start().starts_with('^') {
                    self.add_mapping(Mapping::new(block.span(), number..number + 1));
                }
            }
            block.ops().for_each(|inner| self.map_op(inner, depth + 1, lines));
        }
        let last = std::iter::from_fn(|| lines.next_if(is_own)).last().map_or(first, |(_, number)| number);
        self.add_mapping(Mapping::of_op(op, first..last + 1));
    }
}

fn get_depth(line: &str) -> usize {
    (line.len() - line.trim_start().len()) / 2
}

/// The depth and the name of the op that starts on `line`.
fn op_on(line: &str) -> Option<(usize, &str)> {
    let text = line.trim_start();
    let named = if text.starts_with('%') { text.split_once(" = ")?.1 } else { text }.trim_start_matches('"');
    let name = named.split(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it)).next()?;
    name.contains('.').then_some((get_depth(line), name))
}
