//! Reduces a tree to the nodes that the index needs, in preorder.

use std::sync::LazyLock;

use tree_sitter::{Language, Node, Tree};

use crate::index::{MentionKind, Role, follows_sym_keyword};
use crate::lexer::{TokenKind, lex_token, skip_trivia};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FlatKind {
    Op,
    OpName,
    /// A region, a dictionary or the file's metadata.
    Braces,
    Name(MentionKind, Role),
    /// A value inside the parentheses or square brackets of an op.
    BracketedValue,
    /// The symbol that follows an op's name and keywords.
    OpSymbol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FlatNode {
    pub kind: FlatKind,
    pub start: u32,
    pub end: u32,
}

/// The grammar's node kinds, grouped by how they are flattened.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Category {
    Operation,
    /// A line that the grammar takes for an op, but that continues the op before it.
    Continuation,
    OpName,
    Region,
    Dictionary,
    DictionaryEntry,
    List,
    AliasDefinition,
    ValueDefinition,
    ValueUse,
    BlockLabel,
    Successor,
    Symbol,
    Alias(MentionKind),
    String,
    /// What may stand between an op's name and its symbol, besides a string.
    Keyword,
    #[default]
    Other,
}

/// By kind id, since comparing a kind's name at each node would cost as much as the walk.
static CATEGORIES: LazyLock<Vec<Category>> = LazyLock::new(|| {
    let language = Language::new(tree_sitter_mlir_lens::LANGUAGE);
    let categorize_kind = |id| match language.node_kind_for_id(id).unwrap_or_default() {
        "operation" => Category::Operation,
        "op_name" | "generic_op_name" => Category::OpName,
        "region" => Category::Region,
        "dictionary" | "file_metadata" => Category::Dictionary,
        "dictionary_entry" => Category::DictionaryEntry,
        "paren_list" | "bracket_list" => Category::List,
        "attribute_alias_definition" | "type_alias_definition" => Category::AliasDefinition,
        "value_definition" => Category::ValueDefinition,
        "value_use" => Category::ValueUse,
        "block_label" => Category::BlockLabel,
        "successor" => Category::Successor,
        "symbol" => Category::Symbol,
        "attribute_alias" => Category::Alias(MentionKind::AttributeAlias),
        "type_alias" => Category::Alias(MentionKind::TypeAlias),
        "string" => Category::String,
        "identifier" | "boolean" | "builtin_type" | "comment" => Category::Keyword,
        _ => Category::Other,
    };
    (0..language.node_kind_count() as u16).map(categorize_kind).collect()
});

/// Ops without results that are often written without their dialect. They start an op at any indentation.
const SHORT_OP_NAMES: [&str; 13] = [
    "assign",
    "call",
    "call_indirect",
    "call_opaque",
    "declare_func",
    "for",
    "func",
    "if",
    "module",
    "return",
    "switch",
    "verbatim",
    "yield",
];

/// The state of the walk among the children of one node.
#[derive(Clone, Copy, Default)]
struct Frame {
    category: Category,
    start: usize,
    is_bracketed: bool,
    /// In the header of `case a(%x) {…}`, which the grammar takes for an op, but which belongs to the op around it.
    is_case: bool,
    /// Whether only keywords have followed the op's name.
    expects_symbol: bool,
    /// The index of the flat node of the latest op among the children.
    previous_op: Option<usize>,
}

/// Flattens `tree`, which was parsed from `text`.
pub(crate) fn flatten_tree(tree: &Tree, text: &str) -> Box<[FlatNode]> {
    let mut flattener = Flattener { text, nodes: Vec::new() };
    let mut cursor = tree.walk();
    let mut frame = Frame::default();
    let mut outer_frames = Vec::new();
    loop {
        let inner = flattener.visit_node(cursor.node(), &mut frame);
        if cursor.goto_first_child() {
            outer_frames.push(std::mem::replace(&mut frame, inner));
            continue;
        }
        while !cursor.goto_next_sibling() {
            let Some(outer) = outer_frames.pop() else { return flattener.nodes.into() };
            cursor.goto_parent();
            frame = outer;
        }
    }
}

struct Flattener<'a> {
    text: &'a str,
    nodes: Vec<FlatNode>,
}

impl Flattener<'_> {
    /// Returns the frame for the children of `node`.
    fn visit_node(&mut self, node: Node<'_>, parent: &mut Frame) -> Frame {
        let category = CATEGORIES.get(usize::from(node.kind_id())).copied().unwrap_or(Category::Other);
        let start = node.start_byte();
        let expected_symbol = std::mem::take(&mut parent.expects_symbol);
        let mut frame = Frame { category, start, previous_op: None, ..*parent };
        let name = FlatKind::Name;
        match category {
            Category::Operation => {
                let first_word = &self.text[start..lex_token(self.text, start).1.min(node.end_byte())];
                (frame.is_bracketed, frame.is_case) = (false, matches!(first_word, "case" | "default"));
                // Error recovery puts stray tokens into an op with neither results nor a name.
                let is_stray = node.child(0).is_none_or(|first| first.byte_range().is_empty());
                // A segment that closes a module starts with the module's location.
                if frame.is_case || is_stray || first_word == "loc" {
                    frame.category = Category::Other;
                } else if let Some(op) = parent.previous_op.filter(|&op| self.continues_op(op, start, first_word)) {
                    self.nodes[op].end = self.find_end(node) as u32;
                    frame.category = Category::Continuation;
                    frame.expects_symbol = self.nodes.last().is_some_and(|last| last.kind == FlatKind::OpName);
                } else {
                    parent.previous_op = Some(self.nodes.len());
                    self.push_node(FlatKind::Op, start, self.find_end(node));
                }
            }
            Category::OpName if parent.category == Category::Continuation => parent.expects_symbol = expected_symbol,
            Category::OpName if parent.category == Category::Operation => {
                self.push_node(FlatKind::OpName, start, node.end_byte());
                parent.expects_symbol = true;
            }
            Category::Region | Category::Dictionary => {
                self.push_node(FlatKind::Braces, start, self.find_end(node));
                (frame.is_bracketed, frame.is_case) = (false, false);
            }
            Category::List => frame.is_bracketed = true,
            Category::ValueDefinition => {
                let role = if parent.category == Category::Operation { Role::Result } else { Role::Argument };
                self.push_name(name(MentionKind::Value, role), start);
            }
            Category::ValueUse => match (parent.is_bracketed, parent.is_case) {
                (true, true) => self.push_name(name(MentionKind::Value, Role::Argument), start),
                (true, false) => self.push_name(FlatKind::BracketedValue, start),
                (false, _) => self.push_name(name(MentionKind::Value, Role::Use), start),
            },
            Category::BlockLabel => self.push_name(name(MentionKind::Block, Role::Definition), start),
            Category::Successor => self.push_name(name(MentionKind::Block, Role::Use), start),
            Category::Symbol => {
                let is_inner_symbol = !parent.is_bracketed && follows_sym_keyword(self.text, start);
                let is_op_symbol =
                    (expected_symbol || is_inner_symbol) && !self.skip_trivia(node.end_byte()).starts_with("::");
                let kind = if is_op_symbol { FlatKind::OpSymbol } else { name(MentionKind::Symbol, Role::Use) };
                self.push_name(kind, start);
            }
            Category::Alias(kind) => {
                let is_definition = parent.category == Category::AliasDefinition
                    && parent.start == start
                    && self.skip_trivia(node.end_byte()).starts_with('=');
                self.push_name(name(kind, if is_definition { Role::Definition } else { Role::Use }), start);
            }
            Category::String if parent.category == Category::DictionaryEntry && self.is_sym_name(parent, start) => {
                self.push_name(name(MentionKind::Symbol, Role::SymbolName), start);
            }
            Category::String | Category::Keyword => parent.expects_symbol = expected_symbol,
            _ => {}
        }
        frame
    }

    /// Whether `word`, at `start`, is a keyword of the op at index `op`. The grammar cannot tell a keyword from an op
    /// name without a dialect, since it does not track indentation.
    fn continues_op(&self, op: usize, start: usize, word: &str) -> bool {
        let is_keyword = word.starts_with(|first: char| first.is_ascii_alphabetic())
            && !word.contains('.')
            && !SHORT_OP_NAMES.contains(&word);
        let get_indentation = |offset: usize| {
            let before = self.text[..offset].trim_end_matches([' ', '\t']);
            (before.is_empty() || before.ends_with(['\n', '\r'])).then_some(offset - before.len())
        };
        is_keyword && get_indentation(self.nodes[op].start as usize).is_some_and(|it| Some(it) < get_indentation(start))
    }

    fn push_node(&mut self, kind: FlatKind, start: usize, end: usize) {
        self.nodes.push(FlatNode { kind, start: start as u32, end: end as u32 });
    }

    /// The grammar accepts more characters in a name than MLIR does, so the lexer decides where the name ends.
    fn push_name(&mut self, kind: FlatKind, start: usize) {
        let (token, end) = lex_token(self.text, start);
        if token != TokenKind::Punctuation {
            self.push_node(kind, start, end);
        }
    }

    /// The end of `node`. A node that is left open at the end of the text includes the trailing white space.
    fn find_end(&self, node: Node<'_>) -> usize {
        let is_last = self.skip_trivia(node.end_byte()).is_empty();
        if is_last && is_unclosed(node) { self.text.len() } else { node.end_byte() }
    }

    fn skip_trivia(&self, from: usize) -> &str {
        self.text.get(skip_trivia(self.text.as_bytes(), from)..).unwrap_or_default()
    }

    /// Whether the string at `start` is the value of `entry`, and the key of `entry` is `sym_name`.
    fn is_sym_name(&self, entry: &Frame, start: usize) -> bool {
        let key_end = lex_token(self.text, entry.start).1;
        self.text[entry.start..key_end].trim_matches('"') == "sym_name"
            && self
                .skip_trivia(key_end)
                .strip_prefix('=')
                .is_some_and(|value| skip_trivia(self.text.as_bytes(), self.text.len() - value.len()) == start)
    }
}

/// Whether `node` is a pair of braces without its `}`, or an op that ends in one.
fn is_unclosed(node: Node<'_>) -> bool {
    let mut cursor = node.walk();
    match node.kind() {
        "region" | "dictionary" => !node.children(&mut cursor).any(|child| child.kind() == "}" && !child.is_missing()),
        "operation" | "region_list" => {
            let children = node.named_children(&mut cursor).filter(|child| !child.is_missing() && !child.is_extra());
            children.last().filter(|last| last.kind() != node.kind()).is_some_and(is_unclosed)
        }
        _ => false,
    }
}
