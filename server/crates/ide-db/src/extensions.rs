//! Storage that a feature crate attaches to a segment, a chunk or a snapshot, keyed by the feature's own types.

use std::any::Any;
use std::sync::OnceLock;

/// Holds one value for each type. An append-only list, because it has a few entries and reads must take no lock.
#[derive(Default)]
pub struct Extensions(OnceLock<Box<Entry<dyn Any + Send + Sync>>>);

struct Entry<T: ?Sized> {
    next: Extensions,
    value: T,
}

impl Extensions {
    /// The value of type `T`, which starts as its default. `T` must name a type that is private to the feature.
    pub fn get<T: Any + Default + Send + Sync>(&self) -> &T {
        let mut list = self;
        loop {
            let entry = list.0.get_or_init(|| Box::new(Entry { next: Self::default(), value: T::default() }));
            if let Some(value) = entry.value.downcast_ref() {
                return value;
            }
            list = &entry.next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_has_its_own_value() {
        let extensions = Extensions::default();
        extensions.get::<OnceLock<u8>>().set(1).unwrap();
        extensions.get::<OnceLock<u16>>().set(2).unwrap();
        assert_eq!(extensions.get::<OnceLock<u8>>().get(), Some(&1));
        assert_eq!(extensions.get::<OnceLock<u16>>().get(), Some(&2));
        assert_eq!(extensions.get::<OnceLock<u32>>().get(), None);
    }
}
