//! Immutable data that is a constant in a built-in definition, and reference-counted in a loaded one.

use std::ops::Deref;
use std::sync::Arc;

use crate::Name;

#[derive(Debug)]
pub enum Shared<T: ?Sized + 'static> {
    Static(&'static T),
    Owned(Arc<T>),
}

/// A [`Shared`] value or slice in a constant.
#[macro_export]
macro_rules! shared {
    ($value:expr) => {
        $crate::constraints::Shared::Static(const { &$value })
    };
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Shared::Static(value) => value,
            Shared::Owned(value) => value,
        }
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        match self {
            Shared::Static(value) => Shared::Static(value),
            Shared::Owned(value) => Shared::Owned(value.clone()),
        }
    }
}

impl<T: ?Sized> From<&'static T> for Shared<T> {
    fn from(value: &'static T) -> Self {
        Shared::Static(value)
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Shared::Owned(Arc::new(value))
    }
}

impl<T> FromIterator<T> for Shared<[T]> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Shared::Owned(items.into_iter().collect())
    }
}

/// The keywords of an enumeration, in the order of their values.
#[derive(Clone, Debug)]
pub enum Keywords {
    Static(&'static [&'static str]),
    Owned(Arc<[Name]>),
}

impl Keywords {
    pub fn get(&self, index: usize) -> Option<&str> {
        match self {
            Keywords::Static(words) => words.get(index).copied(),
            Keywords::Owned(words) => words.get(index).map(Name::as_str),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        (0..).map_while(|index| self.get(index))
    }

    pub fn contains(&self, word: &str) -> bool {
        self.iter().any(|keyword| keyword == word)
    }
}

impl<S: Into<Name>> FromIterator<S> for Keywords {
    fn from_iter<I: IntoIterator<Item = S>>(words: I) -> Self {
        Keywords::Owned(words.into_iter().map(Into::into).collect())
    }
}
