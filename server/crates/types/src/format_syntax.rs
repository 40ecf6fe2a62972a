//! The grammar of `assemblyFormat` strings and their spacing rules, which do not depend on what the variables denote.

use std::fmt;

use mlir_lens_syntax::lexer::is_name_byte;

use crate::Name;
use crate::attr::is_bare_name;

/// The limit on nested groups and directives, which bounds the recursion of the compiler, parser and printer.
const MAX_DEPTH: usize = 32;

const PUNCTUATION: [&str; 18] =
    [",", ":", "(", ")", "[", "]", "->", "<", ">", "{", "}", "=", "?", "+", "*", "-", "|", "..."];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FormatError {
    /// The byte offset in the format string.
    pub offset: usize,
    pub cause: FormatErrorCause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatErrorCause {
    /// The format is valid, but uses a `custom<Name>` directive that has no implementation.
    UnknownCustomDirective(Name),
    Invalid(String),
}

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "offset {}: ", self.offset)?;
        match &self.cause {
            FormatErrorCause::UnknownCustomDirective(name) => write!(f, "unknown custom directive '{name}'"),
            FormatErrorCause::Invalid(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for FormatError {}

pub struct Node<'s> {
    /// The byte offset in the format string.
    pub offset: usize,
    pub kind: NodeKind<'s>,
    /// Whether `^` follows. Exactly one direct child of an optional group is an anchor, and no other node is.
    pub is_anchor: bool,
}

pub enum NodeKind<'s> {
    Punctuation(&'static str),
    Keyword(&'s str),
    Space,
    /// The empty literal, which suppresses a space.
    NoSpace,
    Newline,
    Variable(&'s str),
    /// A C++ expression in quotes, as an argument of a custom directive.
    String(&'s str),
    Directive(&'s str, Vec<Node<'s>>),
    Custom(&'s str, Vec<Node<'s>>),
    Optional {
        then_nodes: Vec<Node<'s>>,
        else_nodes: Vec<Node<'s>>,
    },
    Oilist(Vec<Vec<Node<'s>>>),
}

impl Node<'_> {
    pub fn create_error(&self, message: impl Into<String>) -> FormatError {
        FormatError { offset: self.offset, cause: FormatErrorCause::Invalid(message.into()) }
    }

    pub fn is_whitespace(&self) -> bool {
        matches!(self.kind, NodeKind::Space | NodeKind::NoSpace | NodeKind::Newline)
    }
}

pub fn parse_format(source: &str) -> Result<Vec<Node<'_>>, FormatError> {
    let mut parser = FormatParser { source, rest: source.trim_start(), depth: 0 };
    let nodes = parser.parse_sequence(false)?;
    if parser.rest.is_empty() { Ok(nodes) } else { Err(parser.create_expected_error("a format element")) }
}

struct FormatParser<'s> {
    source: &'s str,
    /// Starts at a token, or is empty.
    rest: &'s str,
    depth: usize,
}

impl<'s> FormatParser<'s> {
    fn parse_sequence(&mut self, allows_anchor: bool) -> Result<Vec<Node<'s>>, FormatError> {
        let mut nodes = vec![];
        while !self.rest.is_empty() && !self.rest.starts_with([')', '|']) {
            let mut node = self.parse_node()?;
            if self.rest.starts_with('^') && !allows_anchor {
                return Err(self.create_error("an anchor must be directly inside an optional group".into()));
            }
            node.is_anchor = self.eat('^');
            nodes.push(node);
        }
        Ok(nodes)
    }

    fn parse_node(&mut self) -> Result<Node<'s>, FormatError> {
        if self.depth == MAX_DEPTH {
            return Err(self.create_error(format!("elements are nested more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        let offset = self.get_offset();
        let kind = match self.rest.bytes().next() {
            Some(b'`') => self.parse_literal()?,
            Some(b'"') => NodeKind::String(self.parse_quoted(b'"')?),
            Some(b'(') => self.parse_optional_group()?,
            Some(b'$') => {
                self.rest = &self.rest[1..];
                NodeKind::Variable(self.parse_identifier("a variable name")?)
            }
            _ => self.parse_directive()?,
        };
        self.depth -= 1;
        Ok(Node { offset, kind, is_anchor: false })
    }

    fn parse_literal(&mut self) -> Result<NodeKind<'s>, FormatError> {
        let offset = self.get_offset();
        Ok(match self.parse_quoted(b'`')? {
            "" => NodeKind::NoSpace,
            " " => NodeKind::Space,
            "\\n" | "\n" => NodeKind::Newline,
            text if is_bare_name(text) => NodeKind::Keyword(text),
            text if let Some(punctuation) = PUNCTUATION.into_iter().find(|&known| known == text) => {
                NodeKind::Punctuation(punctuation)
            }
            text => {
                let error = self.create_error(format!("literal '{text}' is not a keyword, punctuation or whitespace"));
                return Err(FormatError { offset, ..error });
            }
        })
    }

    fn parse_optional_group(&mut self) -> Result<NodeKind<'s>, FormatError> {
        let offset = self.get_offset();
        let then_nodes = self.parse_branch()?;
        let else_nodes = if self.eat(':') { self.parse_branch()? } else { vec![] };
        self.expect('?')?;
        let anchor_count = then_nodes.iter().chain(&else_nodes).filter(|node| node.is_anchor).count();
        if anchor_count != 1 {
            let error = self.create_error(format!("an optional group must have 1 anchor, but has {anchor_count}"));
            return Err(FormatError { offset, ..error });
        }
        Ok(NodeKind::Optional { then_nodes, else_nodes })
    }

    fn parse_branch(&mut self) -> Result<Vec<Node<'s>>, FormatError> {
        self.expect('(')?;
        let nodes = self.parse_sequence(true)?;
        self.expect(')').map(|()| nodes)
    }

    fn parse_directive(&mut self) -> Result<NodeKind<'s>, FormatError> {
        Ok(match self.parse_identifier("a format element")? {
            "custom" => {
                self.expect('<')?;
                let name = self.parse_identifier("the name of a custom directive")?;
                self.expect('>')?;
                NodeKind::Custom(name, self.parse_list(',', Self::parse_node)?)
            }
            "oilist" => NodeKind::Oilist(self.parse_list('|', |parser| parser.parse_sequence(false))?),
            name @ ("type" | "functional-type" | "qualified" | "ref" | "struct") => {
                NodeKind::Directive(name, self.parse_list(',', Self::parse_node)?)
            }
            // After any other directive, a parenthesis opens an optional group.
            name => NodeKind::Directive(name, vec![]),
        })
    }

    fn parse_list<T>(
        &mut self,
        separator: char,
        parse_item: impl Fn(&mut Self) -> Result<T, FormatError>,
    ) -> Result<Vec<T>, FormatError> {
        self.expect('(')?;
        let mut items = vec![];
        while !self.eat(')') {
            if !items.is_empty() && !self.eat(separator) {
                return Err(self.create_expected_error(&format!("'{separator}' or ')'")));
            }
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    fn parse_identifier(&mut self, description: &str) -> Result<&'s str, FormatError> {
        match self.rest.bytes().take_while(|&byte| byte == b'-' || (is_name_byte(byte) && byte != b'$')).count() {
            0 => Err(self.create_expected_error(description)),
            length => Ok(self.advance(length)),
        }
    }

    /// Returns the text between the quotes. In a string, a backslash escapes the next character.
    fn parse_quoted(&mut self, quote: u8) -> Result<&'s str, FormatError> {
        let mut end = 1;
        while let Some(&byte) = self.rest.as_bytes().get(end) {
            if byte == quote {
                return Ok(&self.advance(end + 1)[1..end]);
            }
            end += if byte == b'\\' && quote == b'"' { 2 } else { 1 };
        }
        Err(self.create_error(format!("missing closing {}", quote as char)))
    }

    fn advance(&mut self, length: usize) -> &'s str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        token
    }

    fn eat(&mut self, punctuation: char) -> bool {
        self.rest.starts_with(punctuation) && !self.advance(1).is_empty()
    }

    fn expect(&mut self, punctuation: char) -> Result<(), FormatError> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.create_expected_error(&format!("'{punctuation}'"))) }
    }

    fn get_offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn create_error(&self, message: String) -> FormatError {
        FormatError { offset: self.get_offset(), cause: FormatErrorCause::Invalid(message) }
    }

    fn create_expected_error(&self, description: &str) -> FormatError {
        self.create_error(format!("expected {description}"))
    }
}

/// Decides where the printer inserts spaces. As in MLIR, that depends on the preceding element of the format string,
/// whether or not that element is printed.
#[derive(Default)]
pub struct Spacing {
    is_suppressed: bool,
    follows_punctuation: bool,
}

impl Spacing {
    /// Moves past a node that is not a group, and returns whether a space precedes it.
    pub fn advance(&mut self, kind: &NodeKind<'_>) -> bool {
        let Spacing { is_suppressed, follows_punctuation } = *self;
        let has_space;
        (has_space, self.is_suppressed, self.follows_punctuation) = match *kind {
            NodeKind::Newline => return false,
            NodeKind::Space => (false, true, false),
            NodeKind::NoSpace => (false, true, true),
            NodeKind::Keyword(_) => (!is_suppressed, false, false),
            NodeKind::Punctuation(text) => {
                let is_opening = matches!(text, "<" | "(" | "{" | "[");
                let is_attached = matches!(text, ">" | ")" | "}" | "]" | ",") || (is_opening && !follows_punctuation);
                (!is_suppressed && !is_attached, is_opening, true)
            }
            // A dictionary prints its own space, unless it is empty.
            NodeKind::Directive("attr-dict" | "attr-dict-with-keyword" | "prop-dict", _) => {
                (false, is_suppressed, false)
            }
            _ => (!is_suppressed || !follows_punctuation, false, false),
        };
        has_space
    }
}
