use super::Float;
use crate::{Attr, Type};

/// `dense<…>` elements that are integers of up to 64 bits, indices or common floats.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    pub ty: Type,
    /// Little-endian, [`Dense::element_bytes`] each. A splat stores one element.
    pub data: Vec<u8>,
}

impl Dense {
    /// The bytes that one `element` takes, if it is a type that can be stored.
    pub fn element_bytes(element: &Type) -> Option<usize> {
        match element {
            Type::Index => Some(8),
            Type::Int(width @ 1..=64, _) => Some(width.div_ceil(8) as usize),
            Type::Float(kind) if kind.is_common() => Some(kind.width() as usize / 8),
            _ => None,
        }
    }

    /// Elements of the shaped type `ty` from the bits of each, or of the one that they all equal.
    pub fn from_bits(ty: Type, bits: impl IntoIterator<Item = u64>) -> Dense {
        let size = Dense::element_bytes(ty.element()).unwrap_or(8);
        Dense { ty, data: bits.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect() }
    }

    /// The stored elements in row order: one for a splat, else all.
    pub fn stored(&self) -> impl ExactSizeIterator<Item = Attr> + Clone {
        let element = self.ty.element();
        self.data.chunks_exact(Dense::element_bytes(element).unwrap_or(8)).map(move |bytes| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            match element {
                Type::Float(kind) => Attr::Float(Float { kind: *kind, bits }),
                _ => Attr::int(bits as i64, element.clone()),
            }
        })
    }

    /// Whether no bit is set, so not for `-0.0`.
    pub fn is_zero(&self) -> bool {
        self.data.iter().all(|&byte| byte == 0)
    }

    /// The value that all elements have, if there is one.
    pub fn splat(&self) -> Option<Attr> {
        let first = self.stored().next()?;
        self.stored().all(|element| element == first).then_some(first)
    }

    /// Every element in row order, repeating a splat.
    pub fn elements(&self) -> impl Iterator<Item = Attr> + Clone {
        let count = self.ty.as_shaped().and_then(|shaped| shaped.count()).unwrap_or(0);
        self.stored().cycle().take(count as usize)
    }

    /// The text of every element. That of a splat is made once.
    pub fn spelled(&self, spell: impl Fn(Attr) -> String + Clone) -> impl Iterator<Item = String> + Clone {
        let only = self.stored().next().filter(|_| self.stored().len() == 1).map(&spell);
        self.elements().map(move |element| only.clone().unwrap_or_else(|| spell(element)))
    }
}
