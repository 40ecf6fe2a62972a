//! Code actions. Listing them is cheap; an action's edits are computed on demand.

mod add_feature;
mod add_include;
mod alloc_to_alloca;
mod ambiguity;
mod annotation;
pub(crate) mod converted;
mod did_you_mean;
mod expect_error;
mod fix_all;
mod function_storage;
mod generalize;
mod in_place;
mod lower_many;
mod lower_op;
mod lower_symbol;
mod lower_tensors;
mod lower_to_llvm;
mod lower_to_spirv;
mod lvalue_to_pointer;
mod migrate;
mod narrow_float;
mod op_form;
mod opaque_type;
mod out_parameter;
pub(crate) mod placement;
mod remove_cast;
mod retype;
mod selection;
mod set_storage_class;
mod stack_usage;
mod transform;
mod trial;
mod typo_fixes;
mod widen_type;
mod written_values;

use std::ops::Range;

use mlir_lens_ide_db::{Diagnostic, Item, Snapshot, TextEdit, sorted};
use mlir_lens_ide_diagnostics::{LegalityChecker, Settings};
use mlir_lens_ir::{Op, Span};

use self::retype::IllegalType;
pub use fix_all::{Fixed, fix_all, fix_errors};
pub use migrate::migrate_output;
use placement::preserve_comments;
use selection::LARGE_FUNCTION;
use trial::Trial;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// Names the action to [`action_edits`], for the same snapshot and range.
    pub id: String,
    pub title: String,
    pub kind: ActionKind,
    /// Whether the program computes what it did before. A choice between two readings of a typo is not safe.
    pub is_safe: bool,
    /// The diagnostics that it removes.
    pub fixes: Vec<Diagnostic>,
    /// Whether its edits take too long to compute at every move of the cursor.
    pub is_costly: bool,
}

impl Action {
    /// Whether it may be applied without asking.
    pub fn is_preferred(&self) -> bool {
        self.is_safe && !self.fixes.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    QuickFix,
    Rewrite,
}

/// Where the user asks for actions.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    settings: &'a Settings,
    item: Item<'a>,
    /// The innermost op there.
    op: Op<'a>,
    /// The start and the end of what is selected, in the document's offsets.
    selected: (usize, usize),
}

impl Cursor<'_> {
    /// The errors and refusals that the user sees on the op itself, and not on one inside it.
    fn findings(self) -> Vec<Diagnostic> {
        let mut found = LegalityChecker::new(self.item.snapshot, self.settings).check_item(self.item);
        found.retain(|it| self.is_on(it.span));
        found.iter().map(|it| Diagnostic::placed(self.item, it)).collect()
    }

    fn is_on(self, span: Span) -> bool {
        self.op.span().contains(span) && self.op.body.op_at(span.start) == Some(self.op)
    }
}

struct Offer<'a> {
    title: String,
    kind: ActionKind,
    is_safe: bool,
    fixes: Vec<Diagnostic>,
    is_costly: bool,
    edits: Box<dyn FnOnce() -> Option<Vec<TextEdit>> + 'a>,
}

impl<'a> Offer<'a> {
    /// A safe action that fixes no diagnostic.
    fn new(title: String, kind: ActionKind, edits: impl FnOnce() -> Option<Vec<TextEdit>> + 'a) -> Self {
        Self { title, kind, is_safe: true, fixes: vec![], is_costly: false, edits: Box::new(edits) }
    }

    /// A quick-fix whose edits are at hand, unless they would break the file.
    fn checked(item: Item<'_>, title: String, edits: Vec<TextEdit>) -> Option<Self> {
        let edits = sorted(edits);
        adds_no_error(item.snapshot, &edits).then(|| Self::new(title, ActionKind::QuickFix, || Some(edits)))
    }

    /// The same, if they leave fewer errors than there were.
    fn checked_to_remove_error(item: Item<'_>, title: String, edits: Vec<TextEdit>) -> Option<Self> {
        let edits = sorted(edits.into_iter().map(|edit| preserve_comments(item.snapshot, edit)).collect());
        Trial::of(item.snapshot, &edits)?
            .removes_an_error()
            .then(|| Self::new(title, ActionKind::QuickFix, || Some(edits)))
    }

    /// Computes and checks the edits now, for an action that only they can show to apply.
    fn tried(self, item: Item<'_>) -> Option<Self> {
        let (title, kind) = (self.title.clone(), self.kind);
        Some(Self { kind, ..Self::checked(item, title, self.sorted_edits()?)? })
    }

    fn sorted_edits(self) -> Option<Vec<TextEdit>> {
        (self.edits)().map(sorted)
    }

    fn changing_meaning(self) -> Self {
        Self { title: format!("{} (changes meaning)", self.title), is_safe: false, ..self }
    }

    /// Fixing all applies it if it is safe, and its handler is among the `SAFE_FIXES`.
    fn fixing(self, fixes: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { fixes: fixes.into_iter().collect(), ..self }
    }
}

/// The handlers that may have several offers.
const LIST_HANDLERS: &[for<'a> fn(Cursor<'a>) -> Vec<Offer<'a>>] = &[did_you_mean::offers, lower_many::offers];

/// The replacements for a type that C lacks.
const TYPE_HANDLERS: &[for<'a> fn(&IllegalType<'a>) -> Option<Offer<'a>>] =
    &[widen_type::offer, narrow_float::offer, opaque_type::offer];

type Handler = for<'a> fn(Cursor<'a>) -> Option<Offer<'a>>;

const HANDLERS: &[Handler] = &[
    migrate::offer,
    transform::offer_new_spelling,
    transform::offer_application,
    annotation::offer,
    add_include::offer,
    alloc_to_alloca::offer,
    set_storage_class::offer,
    add_feature::offer,
    lvalue_to_pointer::offer,
    remove_cast::offer,
    out_parameter::offer,
    lower_op::offer_for_selection,
    lower_op::offer,
    lower_symbol::offer,
    lower_to_llvm::offer_for_symbol,
    lower_to_spirv::offer_for_function,
    lower_to_spirv::offer_for_module,
    lower_tensors::offer_bufferization,
    lower_tensors::offer_loops,
    generalize::offer,
    op_form::offer,
    expect_error::offer,
];

/// The actions on offer for `range`.
pub fn code_actions(snapshot: &Snapshot, settings: &Settings, range: Range<usize>) -> Vec<Action> {
    // Each edit is checked by verifying its function again.
    let is_large = snapshot.item_at(range.start).is_some_and(|item| item.segment().text().len() > LARGE_FUNCTION);
    let action = |Offer { title, kind, is_safe, fixes, is_costly, .. }| {
        let is_costly = is_costly || (is_large && fixes.is_empty());
        Action { id: title.clone(), title, kind, is_safe, fixes, is_costly }
    };
    offers(snapshot, settings, range).map(action).collect()
}

/// The edits of the action `id`, sorted and disjoint, or `None` if it does not apply.
pub fn action_edits(snapshot: &Snapshot, settings: &Settings, range: Range<usize>, id: &str) -> Option<Vec<TextEdit>> {
    let edits = offers(snapshot, settings, range).find(|offer| offer.title == id)?.sorted_edits()?;
    adds_no_error(snapshot, &edits).then(|| migrate::migrate_inserted_text(snapshot, settings, edits))
}

fn offers<'a>(snapshot: &'a Snapshot, settings: &'a Settings, range: Range<usize>) -> impl Iterator<Item = Offer<'a>> {
    let cursor = cursor(snapshot, settings, range.clone());
    let illegal = cursor.map_or_else(|| IllegalType::in_alias(snapshot, settings, range.start), IllegalType::at);
    let replacements = TYPE_HANDLERS.iter().filter_map(move |handler| handler(illegal.as_ref()?));
    let lists = LIST_HANDLERS.iter().filter_map(move |handler| Some(handler(cursor?)));
    replacements.chain(HANDLERS.iter().filter_map(move |handler| handler(cursor?))).chain(lists.flatten())
}

fn cursor<'a>(snapshot: &'a Snapshot, settings: &'a Settings, range: Range<usize>) -> Option<Cursor<'a>> {
    let offset = range.start;
    let item = snapshot.item_at(offset)?;
    // A cursor in the indentation means the op on that line.
    let rest = item.body().text().get(offset - item.start()..)?;
    let offset = item.body().text().len() - rest.trim_start_matches([' ', '\t']).len();
    Some(Cursor { settings, item, op: item.body().op_at(offset as u32)?, selected: (range.start, range.end) })
}

fn adds_no_error(snapshot: &Snapshot, edits: &[TextEdit]) -> bool {
    Trial::of(snapshot, edits).is_some_and(|trial| trial.adds_no_error())
}
