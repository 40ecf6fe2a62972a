//! Lowering a whole document, or one function of it.

use std::borrow::Cow;
use std::ops::Range;

use mlir_lens_ide_db::{
    Diagnostic, Item, Member, ScopeSymbols, Snapshot, in_pool, in_text_order, is_function, link, map_items,
    nearest_function,
};
use mlir_lens_ide_diagnostics::{EngineChoice, Format, Settings};
use mlir_lens_ir::{Op, Severity};
use mlir_lens_lower::{ExpansionBudget, reachable};
use mlir_lens_syntax::{TokenKind, symbol_name, tokens};
use rustc_hash::FxHashMap;

use crate::excerpt::Excerpt;
use crate::via_toolchain::{self, Job};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    Builtin,
    /// The toolchain down to the built-in dialects, and then the built-in engine.
    Both,
    Toolchain,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LowerError {
    /// The errors in the input, or else what cannot reach the target.
    Blocked(Vec<Diagnostic>),
    /// The format has room for only one program.
    SeveralChunks,
    /// No function has the name that was asked for. These do exist.
    NoSuchFunction { available: Vec<String> },
}

/// The document in `format`, or only `function` (named with or without its `@`) with what it needs.
///
/// Each chunk is a program of its own, and a `-----` comment stands between them. One function can be lowered whatever is
/// wrong with the ops that it does not need.
pub fn lower(
    snapshot: &Snapshot,
    settings: &Settings,
    format: Format,
    function: Option<&str>,
) -> Result<String, LowerError> {
    let bytes = lower_to_bytes(snapshot, settings, format, function)?;
    Ok(String::from_utf8_lossy_owned(bytes))
}

/// The same, for a format that need not be text.
pub fn lower_to_bytes(
    snapshot: &Snapshot,
    settings: &Settings,
    format: Format,
    function: Option<&str>,
) -> Result<Vec<u8>, LowerError> {
    let engine = (settings.tools.engine == EngineChoice::Toolchain).then_some(Engine::Toolchain);
    lower_with(engine, snapshot, settings, format, function)
}

/// The same by `engine` even where the built-in engine alone would do. With none, the refusals decide.
pub fn lower_with(
    engine: Option<Engine>,
    snapshot: &Snapshot,
    settings: &Settings,
    format: Format,
    function: Option<&str>,
) -> Result<Vec<u8>, LowerError> {
    let request = Request::new(engine, snapshot, settings, format);
    in_pool(|| {
        let items: Vec<_> = snapshot.items().collect();
        map_items(&items, |item| drop(item.verified()));
        match function {
            Some(name) => request.function_named(&symbol_name(name)),
            None => request.document(),
        }
    })
}

/// The same for the function that a preview at `offset` shows, whose name others may have too.
pub fn lower_function_at(
    engine: Option<Engine>,
    snapshot: &Snapshot,
    settings: &Settings,
    format: Format,
    offset: usize,
) -> Option<Result<Vec<u8>, LowerError>> {
    let (item, op) = nearest_function(snapshot, offset).filter(|(_, op)| op.parent().is_none())?;
    Some(in_pool(|| Request::new(engine, snapshot, settings, format).function((item, op))))
}

fn members<'a>(items: impl Iterator<Item = Item<'a>>) -> impl Iterator<Item = Member<'a>> {
    items.flat_map(|item| item.lowerable_ops().map(move |op| (item, op)))
}

/// Removes each private symbol of another dialect that nothing refers to, such as a global that an exporter left.
fn remove_unused_foreign_symbols(members: &mut Vec<Member<'_>>) {
    fn get_private_name(op: Op<'_>) -> Option<Cow<'_, str>> {
        let is_private = || op.find_tokens(TokenKind::Word).take(2).any(|(_, word)| word == "private");
        let name = || op.find_tokens(TokenKind::Symbol).next().map(|(_, spelling)| symbol_name(spelling));
        (op.definition().is_none() && is_private()).then(name)?
    }
    if !members.iter().any(|&(_, op)| get_private_name(op).is_some()) {
        return;
    }
    let mut mention_counts = FxHashMap::<_, usize>::default();
    for text in members.iter().map(|(_, op)| &op.body.text()[op.span().range()]) {
        let symbols = tokens(text, 0).filter(|token| token.kind == TokenKind::Symbol);
        symbols.for_each(|token| *mention_counts.entry(symbol_name(&text[token.range()])).or_default() += 1);
    }
    members.retain(|&(_, op)| get_private_name(op).is_none_or(|name| mention_counts.get(&name) != Some(&1)));
}

fn name_range((item, op): &Member<'_>) -> Range<usize> {
    item.range(op.name_span())
}

fn errors((item, op): Member<'_>) -> impl Iterator<Item = Diagnostic> {
    item.errors_in(op).into_iter().map(move |found| Diagnostic::placed(item, &found))
}

fn check_no_blockers(blockers: Vec<Diagnostic>) -> Result<(), LowerError> {
    if blockers.is_empty() { Ok(()) } else { Err(LowerError::Blocked(in_text_order(blockers))) }
}

struct Request<'a> {
    snapshot: &'a Snapshot,
    settings: &'a Settings,
    format: Format,
    /// If it is settled that the toolchain goes first, which then is the judge of errors too.
    engine: Option<Engine>,
    scopes: Vec<ScopeSymbols<'a>>,
}

impl<'r> Request<'r> {
    fn new(engine: Option<Engine>, snapshot: &'r Snapshot, settings: &'r Settings, format: Format) -> Self {
        let scopes = snapshot.layout().scopes.iter().map(|scope| ScopeSymbols { snapshot, scope }).collect();
        Self { snapshot, settings, format, engine: engine.filter(|&engine| engine != Engine::Builtin), scopes }
    }

    fn document(&self) -> Result<Vec<u8>, LowerError> {
        let mut errors = link(self.snapshot);
        for item in self.snapshot.items() {
            errors.extend(item.verified().value.errors().map(|found| Diagnostic::placed(item, found)));
        }
        if self.engine.is_none() {
            check_no_blockers(errors)?;
        }
        self.bound_constants(members(self.snapshot.items()))?;

        let (mut programs, mut refusals) = (Vec::new(), Vec::new());
        for chunk in &self.snapshot.layout().chunks {
            let mut members: Vec<_> = members(chunk.items.clone().map(|id| self.snapshot.item(id))).collect();
            remove_unused_foreign_symbols(&mut members);
            let excerpt = || (Excerpt::of_chunk(self.snapshot, chunk), members.first().map_or(0..0, name_range));
            match self.by_any_engine(|| self.program(&members, None), excerpt, None) {
                Ok(program) => programs.push(program),
                Err(found) => refusals.extend(found),
            }
        }
        check_no_blockers(refusals)?;
        if let [only] = &mut programs[..] {
            return Ok(std::mem::take(only));
        }
        if self.format == Format::SpirvBinary {
            programs.retain(|program| !program.is_empty());
            return if programs.len() > 1 { Err(LowerError::SeveralChunks) } else { Ok(programs.concat()) };
        }
        let is_assembly = matches!(self.format, Format::Llvm | Format::Spirv);
        Ok(programs.join(if is_assembly { &b"; -----\n"[..] } else { b"// -----\n" }))
    }

    fn function_named(&self, name: &str) -> Result<Vec<u8>, LowerError> {
        let functions = || members(self.snapshot.items()).filter(|&(_, op)| is_function(op));
        let Some((item, op)) = functions().find(|(_, op)| op.symbol_name() == Some(name)) else {
            let available = functions().filter_map(|(_, op)| op.symbol_name()).map(String::from).collect();
            return Err(LowerError::NoSuchFunction { available });
        };
        self.function((item, op))
    }

    fn function(&self, (item, op): Member<'_>) -> Result<Vec<u8>, LowerError> {
        let excerpt = || (Excerpt::of_item(item), name_range(&(item, op)));
        let is_root = |member: &Member<'_>| member.0.id == item.id && member.1 == op;
        let mut members: Vec<_> = members(item.siblings()).collect();
        let root = members.iter().position(is_root).expect("an op is in its own scope");
        let needed = reachable(&self.lowering_items(&members), root, |_| true);
        let needed = members.iter().zip(needed).filter_map(|(&member, is_needed)| is_needed.then_some(member));
        let needed: Vec<_> = needed.collect();
        self.bound_constants(needed.iter().copied())?;
        if self.engine.is_none() {
            check_no_blockers(self.errors_of(needed))?;
        }

        members.retain(|&member| errors(member).next().is_none());
        self.by_any_engine(|| self.program(&members, members.iter().position(is_root)), excerpt, op.symbol_name())
            .map_err(|found| LowerError::Blocked(in_text_order(found)))
    }

    /// Each member may be within the limit by itself, but a short file can have thousands.
    fn bound_constants<'a>(&self, members: impl Iterator<Item = Member<'a>>) -> Result<(), LowerError> {
        let mut budget = ExpansionBudget::default();
        members.filter(|_| self.engine != Some(Engine::Toolchain)).try_for_each(|(item, op)| {
            let spent = self.format.spend(&mut budget, op, self.settings);
            spent.map_err(|error| LowerError::Blocked(vec![Diagnostic::placed(item, &error)]))
        })
    }

    /// `excerpt` gives the toolchain's input, and what to blame for a failure that has no place.
    fn by_any_engine(
        &self,
        builtin: impl FnOnce() -> Result<Vec<u8>, Vec<Diagnostic>>,
        excerpt: impl FnOnce() -> (Excerpt, Range<usize>),
        function: Option<&str>,
    ) -> Result<Vec<u8>, Vec<Diagnostic>> {
        let engine = match self.engine {
            Some(engine) => engine,
            None => match builtin() {
                Ok(program) => return Ok(program),
                Err(mut found) => {
                    match via_toolchain::find_fallback_engine(self.snapshot, self.settings, self.format, &found) {
                        Some(engine) => engine,
                        None => {
                            found.retain(|refusal| via_toolchain::is_blocker(self.snapshot, self.settings, refusal));
                            return Err(found);
                        }
                    }
                }
            },
        };
        let (excerpt, subject) = excerpt();
        via_toolchain::program(
            &mut Job::new(self.snapshot, self.settings, excerpt, subject),
            engine,
            self.format,
            function,
        )
    }

    /// The errors in `members`, which are in the order of the text, and the clashes that they are part of.
    fn errors_of(&self, members: Vec<Member<'_>>) -> Vec<Diagnostic> {
        let ranges: Vec<_> = members.iter().map(|(item, op)| item.range(op.span())).collect();
        let is_inside = |offset: usize| {
            ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.contains(&offset))
        };
        let clashes = link(self.snapshot)
            .into_iter()
            .filter(|error| is_inside(error.range.start) || error.notes.iter().any(|note| is_inside(note.range.start)));
        members.into_iter().flat_map(errors).chain(clashes).collect()
    }

    fn lowering_items<'a>(&'a self, members: &[Member<'a>]) -> Vec<mlir_lens_lower::Item<'a>> {
        let convert = |(at, &(item, op)): (usize, &Member<'a>)| {
            let (scope, modules_ended) = (item.scope_id(), self.modules_ended(members, at));
            mlir_lens_lower::Item { op, scope, modules_ended, module_context: &self.scopes[scope] }
        };
        members.iter().enumerate().map(convert).collect()
    }

    /// The scopes around `member`, outermost first.
    fn nesting(&self, (item, _): Member<'_>) -> Vec<usize> {
        let mut scopes: Vec<_> = [item].into_iter().chain(item.containers()).map(Item::scope_id).collect();
        scopes.reverse();
        scopes
    }

    fn modules_ended(&self, members: &[Member<'_>], at: usize) -> usize {
        let own = self.nesting(members[at]);
        let shared = |other| own.iter().zip(self.nesting(other)).take_while(|&(own, other)| *own == other).count();
        // A module around everything is the file's own, and then there is no implicit one.
        own.len() - members.get(at + 1).map_or_else(|| usize::from(shared(members[0]) > 1), |&next| shared(next))
    }

    fn program(&self, members: &[Member<'_>], only: Option<usize>) -> Result<Vec<u8>, Vec<Diagnostic>> {
        self.format.program(&self.lowering_items(members), only, self.settings).map_err(|problems| {
            let locate = |(at, found): &(usize, _)| Diagnostic::placed(members[*at].0, found);
            problems.iter().map(|problem| Diagnostic { severity: Severity::Error, ..locate(problem) }).collect()
        })
    }
}
