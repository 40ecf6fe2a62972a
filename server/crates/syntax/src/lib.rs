//! MLIR text, in any dialect: positions, segments and syntax trees.

mod cursor;
mod difference;
mod foreign_text;
pub mod index;
pub mod lexer;
mod name_table;
mod names;
mod positions;
mod resources;
mod scan;
mod segments;
mod selection;
mod strings;
mod tree;

pub use cursor::dump_title;
pub use difference::Difference;
pub use foreign_text::MLIR_EXTENSIONS;
pub use lexer::{Token, TokenKind, tokens};
pub use name_table::{NameId, NameTable};
pub use names::{Name, NameKind, name_at};
pub use positions::{Encoding, Position, Text};
pub use resources::resource_blobs;
pub use scan::SegmentKind;
pub use segments::{Segment, Segments, Splice};
pub use selection::list_enclosing_ranges;
pub use strings::{spelt_characters, symbol_name, unescape, unescaped};
