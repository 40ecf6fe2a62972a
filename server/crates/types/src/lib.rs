//! MLIR's types, attributes and affine maps as values. Nothing here depends on ops or on the parser.

pub mod affine;
pub mod attr;
pub mod constraints;
pub mod format_syntax;
pub mod parametric;
pub mod types;

pub use attr::{Attr, Attrs};
pub use types::{DYNAMIC, FloatKind, FunctionType, Shaped, Signedness, Type, TypeError};

/// A name of a value, block, symbol or attribute, without its sigil.
pub type Name = smol_str::SmolStr;

/// Displays `items` with commas between them.
pub fn comma_separated<I>(items: I) -> impl std::fmt::Display
where
    I: IntoIterator<Item: std::fmt::Display> + Clone,
{
    std::fmt::from_fn(move |f| {
        for (position, item) in items.clone().into_iter().enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
        }
        Ok(())
    })
}
