//! Finding, for a place in the text, the op that an earlier version had there.

use mlir_lens_syntax::{Difference, NameTable};

use super::{Record, Reusable};
use crate::body::id_at;
use crate::parse::{Aliases, ParseResult};

/// To find an op's end, the parser looks at the start of the next, and at the token after that one's name.
const OPS_LOOKED_AHEAD: usize = 3;

/// The records of an earlier version that the parser has not passed yet.
pub(in crate::parse) struct Earlier<'a> {
    pub(super) unit: &'a ParseResult,
    pub(super) has_same_aliases: bool,
    difference: Difference,
    before_edit: &'a [Record],
    after_edit: &'a [Record],
    /// Reading an op that ends up to here did not look at the edit.
    last_safe_end: u32,
}

impl<'a> Earlier<'a> {
    pub fn new(unit: &'a ParseResult, text: &str, aliases: &dyn Aliases) -> Option<Self> {
        let (body, Reusable { table, records, .. }) = (&unit.body, &unit.reusable);
        // Names that were typed and removed again stay in the table, until a fresh start.
        if table.count() > 2 * body.values.len() {
            return None;
        }
        let difference = Difference::between(body.text(), text);
        let first_from = |offset: usize| records.partition_point(|record| (record.position as usize) < offset);
        let before_edit = &records[..first_from(difference.start)];
        let last_safe = before_edit.iter().rev().filter(|record| record.is_plain).nth(OPS_LOOKED_AHEAD);
        Some(Self {
            unit,
            has_same_aliases: body.agrees_with(aliases),
            difference,
            before_edit,
            after_edit: &records[first_from(difference.old_end)..],
            last_safe_end: last_safe.map_or(0, |record| record.position),
        })
    }

    pub fn table(&self) -> NameTable {
        self.unit.reusable.table.clone()
    }

    /// The records of the plain op whose text now starts at `position`, and of the ops inside it.
    pub(super) fn op_at(&mut self, position: usize) -> Option<&'a [Record]> {
        let (records, start, last_end) = match position.checked_sub(self.difference.new_end) {
            Some(past_edit) => (&mut self.after_edit, self.difference.old_end + past_edit, u32::MAX),
            None => (&mut self.before_edit, position, self.last_safe_end),
        };
        *records = &records[records.iter().take_while(|record| (record.position as usize) < start).count()..];
        let record = records.first().filter(|record| record.position as usize == start && record.is_plain)?;
        let end = self.unit.body.ops[id_at(record.end().ops - 1)].span.end;
        records.get(..=record.inner as usize).filter(|_| end <= last_end)
    }
}
