//! Which values get a variable in C, and which are written where they are used.

mod effects;
mod opaque_text;
mod readable;
mod upstream;

use mlir_lens_dialects::emitc::get_update_operator;
use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::{Attr, Block, Op, OpId, Region, Type, Value};
use rustc_hash::FxHashSet;

use super::table::Table;
use super::{Context, ExportOptions};
pub use effects::is_break;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Placement {
    #[default]
    Declared,
    /// A variable that is declared by its first assignment.
    DeclaredLater,
    Inlined,
    /// Its op is a statement for the sake of its side effects.
    Discarded,
    Dropped,
}

pub struct Plan {
    pub placements: Table<Placement>,
    /// The ops that the readable style writes as the upstream one does.
    pub verbatim_ops: FxHashSet<OpId>,
}

impl Plan {
    pub fn new(root: Op<'_>, options: &ExportOptions, context: &Context) -> Plan {
        let mut placements = Table::over(root).alike();
        root.walk(&mut |op| {
            if op.is(EmitC::Expression) {
                let results = op.region(0).blocks().flat_map(Block::ops).flat_map(Op::results);
                results.chain(op.region(0).arguments()).for_each(|value| placements[value] = Placement::Inlined);
            }
        });
        let mut verbatim_ops = FxHashSet::default();
        if options.is_readable() {
            verbatim_ops = readable::place(root, options, context, &mut placements);
        } else {
            upstream::place(root, &mut placements);
        }
        Plan { placements, verbatim_ops }
    }

    pub fn is_inlined(&self, value: Value<'_>) -> bool {
        self.placements[value] == Placement::Inlined
    }

    /// Whether `op` is a statement of its own.
    pub fn is_statement(&self, op: Op<'_>) -> bool {
        match op.results().next() {
            Some(result) => matches!(self.placements[result], Placement::Declared | Placement::Discarded),
            None => !op.is(EmitC::Yield),
        }
    }
}

pub fn is_function(op: Op<'_>) -> bool {
    op.is(EmitC::Func) || op.is(Func::Func)
}

/// Whether `op` only names something, so that each of its uses spells it again.
pub fn is_designator(op: Op<'_>) -> bool {
    use EmitC::*;
    match op.kind() {
        Some(Expression) => matches!(op.result().ty(), Type::LValue(_)),
        kind => matches!(kind, Some(Subscript | Member | MemberOfPtr | Dereference | GetGlobal | GetField | Literal)),
    }
}

/// The C operator of `op`, if it is a compound assignment or an increment.
pub fn get_update_sign(op: Op<'_>) -> Option<&'static str> {
    get_update_operator(op.kind()?).map(|(_, sign)| sign)
}

/// Whether the results of `op` are declared at the top of its function, where no `goto` can skip them.
pub fn is_hoisted(op: Op<'_>, options: &ExportOptions) -> bool {
    if options.is_readable() {
        return op.block().region().and_then(Region::entry).is_some_and(|entry| entry != op.block());
    }
    op.ancestors().find(|&op| is_function(op)).is_some_and(|function| function.region(0).blocks().len() > 1)
}

/// Whether `op` is a variable that starts without a value.
pub fn is_uninitialized(op: Op<'_>) -> bool {
    op.is(EmitC::Variable) && matches!(op.get("value"), Some(Attr::COpaque(text)) if text.is_empty())
}

/// Whether `op` is verbatim text that the next statement completes, such as a label or a specifier.
pub fn is_unfinished(op: Op<'_>) -> bool {
    op.is(EmitC::Verbatim) && !op.text("value").ends_with([';', '{', '}'])
}

/// The operand that an entry in the `args` of an opaque call stands for.
pub fn operand_position(call: Op<'_>, argument: &Attr) -> Option<usize> {
    let Attr::Int(position, Type::Index) = argument else { return None };
    let receiver_count = usize::from(call.is(EmitC::MemberCallOpaque));
    usize::try_from(*position).ok().map(|it| it + receiver_count).filter(|&position| position < call.operands().len())
}
