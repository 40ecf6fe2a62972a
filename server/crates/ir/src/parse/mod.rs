//! Text to IR. The parser works on bytes, follows each op's declaration, and goes on after every error.

mod affine;
mod aliases;
mod attrs;
mod bindings;
mod cursor;
mod declared;
mod elements;
mod emitc_types;
mod names;
mod numbers;
mod opaque;
mod ops;
mod parametric;
mod payload;
mod regions;
mod reuse;
mod shape;
mod state;
mod types;

use std::sync::Arc;

use la_arena::Arena;
use mlir_lens_syntax::NameTable;

pub use affine::AffineInputs;
pub use aliases::{Alias, AliasValue, Aliases, explain_oversized_alias};
pub use cursor::{comments, without_comments};
pub use names::{Argument, FreeUse, Use};
pub use payload::Payload;
pub use state::OperationState;
pub use types::is_builtin_type;

use self::bindings::Bindings;
use self::reuse::{Earlier, Reusable};
use crate::definition::DialectId;
use crate::{BlockId, Body, Diagnostic, DialectRegistry, Error, MAX_NESTING, Name, OpDefinition, Span, Type};

const MOST_RESERVED_OPS: usize = 1 << 20;

pub type Parse<T> = Result<T, Error>;

/// What reading one run of ops and alias definitions gives.
#[derive(Debug)]
pub struct ParseResult {
    pub body: Body,
    pub diagnostics: Vec<Diagnostic>,
    /// The aliases that the text defines, with their sigil.
    pub aliases: Vec<(Name, Span, Alias)>,
    /// Values that the text uses outside any function and does not define, each with the error that it deserves
    /// unless an outermost op elsewhere in the module defines it.
    pub free_uses: Vec<FreeUse>,
    reusable: Reusable,
}

/// Reads `text`, which stands directly inside an op declared by `container`, or inside an unknown op.
pub fn parse(
    text: Arc<str>,
    registry: &Arc<DialectRegistry>,
    aliases: &dyn Aliases,
    container: Option<&OpDefinition>,
) -> ParseResult {
    reparse(None, text, registry, aliases, container)
}

/// Returns what [`parse`] does, but copies unchanged ops from `earlier` if that was parsed with the same `registry`.
pub fn reparse(
    earlier: Option<&ParseResult>,
    text: Arc<str>,
    registry: &Arc<DialectRegistry>,
    aliases: &dyn Aliases,
    container: Option<&OpDefinition>,
) -> ParseResult {
    let mut parser = Parser::new(&text, registry, aliases);
    parser.body.text = text.clone();
    parser.body.registry = Some(registry.clone());
    parser.body.container = container.map(|definition| registry.get_id(definition));
    parser.context = Context::inside(registry, container);
    if container.is_none() {
        parser.context.default_dialect = registry.find_dialect_id("builtin");
    }
    // Most lines are an op with one result. Growing the tables instead would copy and hash them many times.
    let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count().min(MOST_RESERVED_OPS);
    // Arguments, and what an edit adds, need some room too.
    let room = lines + lines / 16;
    (parser.body.ops, parser.body.values) = (Arena::with_capacity(room), Arena::with_capacity(room));
    let earlier = earlier.filter(|unit| std::ptr::eq(unit.body.registry(), &**registry));
    parser.earlier = earlier.and_then(|unit| Earlier::new(unit, &text, aliases));
    let table = parser.earlier.as_ref().map_or_else(|| NameTable::with_capacity(room), Earlier::table);
    parser.names.bindings = Bindings::new(table, room);
    parser.reusable = Reusable::new(room, parser.earlier.as_ref());
    parser.outermost_ops();
    let free_uses = parser.finish_names();
    if !parser.body.balanced {
        // Which op a `return` stands in is a guess.
        parser.diagnostics.retain(|found| !found.message.ends_with(ops::UNKNOWN_HERE));
    }
    parser.reusable.table = parser.names.bindings.table;
    let Parser { body, diagnostics, defined_aliases: aliases, reusable, .. } = parser;
    ParseResult { body, diagnostics, aliases, free_uses, reusable }
}

/// The op whose regions are being read.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Context {
    default_dialect: Option<DialectId>,
    /// The dialect of the innermost op around that is in custom form, unless that op is unknown.
    parent_dialect: Option<DialectId>,
    /// Its syntax is not known, so text that makes no sense to us may be its own.
    opaque: bool,
}

impl Context {
    fn inside(registry: &DialectRegistry, parent: Option<&OpDefinition>) -> Context {
        Context {
            default_dialect: parent.and_then(|definition| registry.find_dialect_id(&definition.default_dialect)),
            parent_dialect: parent.and_then(|definition| registry.find_dialect_id(definition.dialect_name())),
            opaque: parent.is_none(),
        }
    }
}

/// The state of reading, and the vocabulary of custom directives.
pub struct Parser<'a> {
    text: &'a str,
    /// Always at a token or the end, never at a space or a comment.
    position: usize,
    previous_end: usize,
    nesting: u32,
    results_left: usize,
    registry: &'a DialectRegistry,
    body: Body,
    block: BlockId,
    context: Context,
    diagnostics: Vec<Diagnostic>,
    names: names::Names<'a>,
    earlier: Option<Earlier<'a>>,
    reusable: Reusable,
    outer_aliases: &'a dyn Aliases,
    defined_aliases: Vec<(Name, Span, Alias)>,
    own_aliases: rustc_hash::FxHashMap<&'a str, usize>,
    /// How much text the aliases met so far stand for.
    alias_expansion: usize,
    /// Every type read, inner ones included. It is kept only while a diagnostic looks for its range.
    type_mentions: Option<Vec<(Span, Type)>>,
    /// The dialect types and attributes parsed so far, by their text. Those that use an alias are excluded.
    parametric_cache: rustc_hash::FxHashMap<&'a str, Arc<crate::parametric::ParametricValue>>,
    is_in_parameters: bool,
}

impl<'a> Parser<'a> {
    pub(crate) fn new(text: &'a str, registry: &'a DialectRegistry, outer_aliases: &'a dyn Aliases) -> Parser<'a> {
        let body = Body::default();
        let mut parser = Parser {
            text,
            position: 0,
            previous_end: 0,
            nesting: 0,
            results_left: ops::FREE_RESULTS + text.len(),
            registry,
            block: body.root,
            body,
            context: Context::inside(registry, None),
            diagnostics: vec![],
            names: names::Names::default(),
            earlier: None,
            reusable: Reusable::default(),
            outer_aliases,
            defined_aliases: vec![],
            own_aliases: Default::default(),
            alias_expansion: 0,
            type_mentions: None,
            parametric_cache: Default::default(),
            is_in_parameters: false,
        };
        parser.advance(0);
        parser
    }

    /// Records an error that does not stop the op from being read.
    pub fn report(&mut self, error: Error) {
        self.diagnostics.push(*error);
    }

    /// Runs `read` one level deeper, so that no input can overflow the stack.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.nesting >= MAX_NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let result = parse(self);
        self.nesting -= 1;
        result
    }

    fn too_deep(&self) -> Error {
        Diagnostic::too_deep(self.token_span())
    }
}
