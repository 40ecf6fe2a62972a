//! Casts are put off until a use needs them, and so most are never written.

use mlir_lens_ir::attr::Float;
use mlir_lens_ir::{Attr, FloatKind, Type};

use super::arithmetic::CType;
use super::terms::{Term, Terms};
use super::tree::Expr;
use super::{Style, constants, types};

impl Term {
    /// Whether converting this to `ty` leaves its value as it is.
    pub fn fits_in(self, ty: CType) -> bool {
        match (self.number, ty) {
            (Some(number), CType::Int(integer)) => integer.wrap(number) == Some(number),
            (Some(number), CType::Bool) => matches!(number, 0 | 1),
            _ => self.ty.fits_in(ty),
        }
    }

    /// Whether converting this to `via` and then to `to` is the same as converting it straight to `to`.
    pub fn can_skip(self, via: CType, to: CType) -> bool {
        self.fits_in(via)
            || (via == to && self.ty.is_arithmetic())
            || match (self.ty, via, to) {
                (CType::Int(_), CType::Int(via), CType::Int(to)) => to.is_no_wider_than(via),
                (CType::Int(from), CType::Int(via), CType::Bool) => from.is_no_wider_than(via),
                _ => false,
            }
    }
}

impl Terms<'_> {
    pub fn integer(&mut self, value: i128, ty: CType) -> Term {
        let (text, ty) = constants::integer(value, ty);
        Term { number: Some(value), ..Term::new(self.tree.text(&text), ty) }
    }

    pub fn float(&mut self, value: Float) -> Term {
        Term::new(self.tree.text(&constants::spell(&Attr::Float(value), Style::Readable)), constants::float_type(value))
    }

    pub fn cast(&mut self, expr: Expr, ty: &Type) -> Term {
        let gap = if self.options.is_readable() { "" } else { " " };
        Term::new(self.tree.prefix(&["(", &types::declaration(ty, ""), ")", gap].concat(), expr), self.get_c_type(ty))
    }

    /// `term` with the very type `ty`.
    pub fn typed(&mut self, term: Term, ty: &Type) -> Term {
        let target = self.get_c_type(ty);
        if term.ty == target || !self.options.is_readable() || types::may_be_class(ty) || matches!(ty, Type::Array(_)) {
            return term;
        }
        let number = term.number.filter(|_| term.fits_in(target));
        match number.and_then(|number| constants::typed_integer(number, target)) {
            Some(text) => Term { number, ..Term::new(self.tree.text(&text), target) },
            None => self.cast(term.expr, ty),
        }
    }

    /// `term` with the value that it has in `ty`, though perhaps with another type.
    pub fn exact(&mut self, term: Term, ty: &Type) -> Term {
        if term.fits_in(self.get_c_type(ty)) { term } else { self.typed(term, ty) }
    }

    /// `term` with the value that it has in `ty`, and the same type as `ty` after the integer promotions.
    pub fn promoted(&mut self, term: Term, ty: &Type) -> Term {
        let (term, promoted) = (self.exact(term, ty), self.get_c_type(ty).promoted());
        if promoted != CType::Unknown && term.ty.promoted() == promoted { term } else { self.typed(term, ty) }
    }

    /// `term`, of type `ty`, as a subscript or a pointer's offset, where only the bits of an address count.
    pub fn offset(&mut self, term: Term, ty: &Type) -> Term {
        let size = CType::size(self.context.size_width, false);
        let is_implicit = match (term.ty, self.get_c_type(ty), size) {
            (CType::Int(own), CType::Int(declared), CType::Int(size)) if size.is_no_wider_than(declared) => {
                own.get_max_bits() <= declared.get_max_bits()
            }
            _ => false,
        };
        if is_implicit { term } else { self.exact(term, ty) }
    }

    /// What an `emitc.cast` makes of `term`.
    pub fn convert(&mut self, term: Term, from: &Type, to: &Type) -> Term {
        if !self.options.is_readable() {
            return self.cast(term.expr, to);
        }
        let (source, target) = (self.get_c_type(from), self.get_c_type(to));
        if let (Type::Ptr(_) | Type::Array(_), Type::Ptr(_)) = (from, to) {
            return self.convert_pointer(term, &types::decayed(from), to);
        }
        if !source.is_arithmetic() || !target.is_arithmetic() {
            let term = self.promoted(term, from);
            return self.cast(term.expr, to);
        }
        let term = if term.can_skip(source, target) { term } else { self.typed(term, from) };
        match (term.number, target) {
            (Some(number), CType::Bool) => self.integer((number != 0).into(), target),
            (Some(number), CType::Int(integer)) => {
                integer.wrap(number).map_or(term, |wrapped| self.integer(wrapped, target))
            }
            (Some(number), CType::FLOAT) => self.float(Float::new(FloatKind::F32, (number as f32).into())),
            (Some(number), CType::DOUBLE) => self.float(Float::new(FloatKind::F64, number as f64)),
            // Losing the fraction is worth a word.
            (_, CType::Int(_)) if matches!(term.ty, CType::Float(_)) => self.cast(term.expr, to),
            _ => term,
        }
    }

    fn convert_pointer(&mut self, term: Term, from: &Type, to: &Type) -> Term {
        let is_plain = term.ty == CType::Declared && !term.is_const;
        let converts_by_itself = types::is_void_pointer(to) || (types::is_void_pointer(from) && !self.options.cpp);
        match (is_plain, from == to) {
            (true, true) => term,
            (true, false) if converts_by_itself => Term { ty: CType::Unknown, ..term },
            _ => self.cast(term.expr, to),
        }
    }

    /// `term`, a pointer or an array of type `ty`, without the `const` that C gives it and EmitC does not.
    pub fn unqualified(&mut self, term: Term, ty: &Type) -> Term {
        let needs_cast = term.is_const && matches!(ty, Type::Ptr(_) | Type::Array(_));
        if needs_cast { self.cast(term.expr, &types::decayed(ty)) } else { Term { is_const: false, ..term } }
    }
}
