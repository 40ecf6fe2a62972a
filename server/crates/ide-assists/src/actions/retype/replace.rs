//! Puts one type in place of another, and mends the casts, constants and arithmetic that the new type would break.

use mlir_lens_dialects::{Arith, Builtin, EmitC};
use mlir_lens_ide_db::{Item, declaration};
use mlir_lens_ir::definition::VerificationLevel;
use mlir_lens_ir::{Attr, FloatKind, Op, Span, Type};
use mlir_lens_lower_c::type_text::substituted;
use mlir_lens_syntax::{TokenKind, tokens};

use super::illegal::own_types;
use super::patch::Patch;
use super::sharers::items_sharing;
use super::{occurrences, ops_of};

/// Replaces `old` in `home` and in all that shares it. Fails where an op cannot follow, or we cannot tell.
pub(in crate::actions) fn replace_type<'a>(home: Item<'a>, old: &Type, new: &Type) -> Option<Vec<Patch<'a>>> {
    let change = Change { old, new };
    items_sharing(home, old).into_iter().map(|item| change.patch(item)).collect()
}

/// Whether we would notice that `op` cannot take a type.
fn is_checked(op: Op<'_>) -> bool {
    declaration(op).is_some_and(|definition| definition.level == VerificationLevel::Full)
}

/// Whether a `double` has the very value of the decimal `literal`.
fn is_exact(literal: &str) -> bool {
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    // No double has more digits than this.
    literal.parse::<f64>().is_ok_and(|value| digits(&format!("{value:.767e}")) == digits(literal))
}

/// Whether `op` has a value that is written in MLIR's notation, and not in C's.
fn has_number(op: Op<'_>) -> bool {
    let mut values = ["value", "initial_value"].into_iter().filter_map(|name| op.attrs().get(name));
    values.any(|value| !matches!(value, Attr::COpaque(_) | Attr::String(_) | Attr::Unit))
}

struct Change<'t> {
    old: &'t Type,
    new: &'t Type,
}

impl Change<'_> {
    fn of(&self, ty: &Type) -> Type {
        substituted(ty, &|part| (part == self.old).then(|| self.new.clone()))
    }

    fn patch<'a>(&self, item: Item<'a>) -> Option<Patch<'a>> {
        let mut patch = Patch::new(item);
        for span in occurrences::spellings(item, self.old) {
            if item.body().op_at(span.start).is_some_and(|op| !is_checked(op)) {
                return None;
            }
            patch.replace(span, self.new.to_string());
        }
        for op in ops_of(item) {
            let has = |part: &Type| own_types(op).any(|ty| ty.contains(&|it| it == part));
            if has(self.old) {
                is_checked(op).then_some(())?;
                self.fix_op(&mut patch, op)?;
            } else if has(&Type::Unknown) && op.kind::<EmitC>().is_some() && has_number(op) {
                // The old type may be what makes its array or lvalue invalid.
                self.fix_constant(&mut patch, op)?;
            }
        }
        Some(patch)
    }

    fn fix_op<'a>(&self, patch: &mut Patch<'a>, op: Op<'a>) -> Option<()> {
        let is_cast =
            matches!(op.kind(), Some(Arith::Extsi | Arith::Extui | Arith::Trunci | Arith::Extf | Arith::Truncf));
        let is_one_to_one = op.operands().len() == 1 && op.results().len() == 1;
        if is_one_to_one
            && (is_cast || op.is(Builtin::UnrealizedConversionCast))
            && self.of(op.operand(0).ty()) == self.of(op.result().ty())
        {
            patch.forward(op.result(), op.operand(0));
            patch.remove(op);
        } else if ["value", "initial_value"].iter().any(|name| op.attrs().get(name).is_some_and(|it| it.ty().is_some()))
        {
            self.fix_constant(patch, op)?;
        } else if !self.is_to_builtin() && op.kind().is_some_and(|kind: Arith| kind != Arith::Select) {
            let text = self.in_emitc(patch, op)?;
            patch.rewrite(op, text);
        } else if is_cast {
            self.fix_cast_direction(patch, op);
        }
        Some(())
    }

    fn is_to_builtin(&self) -> bool {
        self.new.width().is_some()
    }

    /// An extension may have become a truncation, or the other way round.
    fn fix_cast_direction(&self, patch: &mut Patch<'_>, cast: Op<'_>) {
        let (from, to) = (self.of(cast.operand(0).ty()), self.of(cast.result().ty()));
        let extends = from.element().width() < to.element().width();
        if extends == cast.name().contains("ext") {
            return;
        }
        let name = match (from.element().is_float(), extends) {
            (true, true) => "extf",
            (true, false) => "truncf",
            (false, true) => "extsi",
            (false, false) => "trunci",
        };
        patch.rewrite(cast, format!("arith.{name} {} : {from} to {to}", patch.name_of(cast.operand(0))));
    }

    /// What C puts after a literal of the old type, if its operators also work on that type.
    fn float_suffix(&self) -> Option<&'static str> {
        match self.old {
            Type::Float(FloatKind::F80) => Some("L"),
            Type::Float(FloatKind::F128) => Some("F128"),
            _ => None,
        }
    }

    /// The EmitC for an `arith` op, which cannot have an opaque type.
    fn in_emitc(&self, patch: &Patch<'_>, op: Op<'_>) -> Option<String> {
        self.float_suffix()?;
        let operands = op.operands().map(|it| patch.name_of(it)).collect::<Vec<_>>().join(", ");
        let (from, to) = (self.of(op.operands().next()?.ty()), self.of(op.result().ty()));
        let name = match op.kind()? {
            Arith::Addf => "add",
            Arith::Subf => "sub",
            Arith::Mulf => "mul",
            Arith::Divf => "div",
            Arith::Negf => "unary_minus",
            Arith::Cmpf => match op.keyword("predicate") {
                "oeq" => "cmp eq,",
                "une" => "cmp ne,",
                "olt" => "cmp lt,",
                "ole" => "cmp le,",
                "ogt" => "cmp gt,",
                "oge" => "cmp ge,",
                _ => return None,
            },
            // C's bool is not signed, and a cast rounds in only one way.
            Arith::Extf | Arith::Truncf | Arith::Sitofp | Arith::Fptosi
                if from != Type::I1 && to != Type::I1 && !op.has("roundingmode") =>
            {
                return Some(format!("emitc.cast {operands} : {from} to {to}"));
            }
            _ => return None,
        };
        Some(format!("emitc.{name} {operands} : {}", Type::function(vec![from; op.operands().len()], vec![to])))
    }

    fn fix_constant(&self, patch: &mut Patch<'_>, op: Op<'_>) -> Option<()> {
        let text = op.body.text();
        let own = || tokens(&text[..op.span().end as usize], op.name_span().start as usize);
        // The bits of one type mean something else in another.
        if own().any(|token| token.kind == TokenKind::String && text[token.range()].starts_with("\"0x")) {
            return None;
        }
        let is_bits = |literal: &str| self.old.is_float() && literal.contains("0x");
        if own().any(|token| token.kind == TokenKind::Elements && is_bits(&text[token.range()])) {
            return None;
        }
        let mut numbers = own().filter(|token| token.kind == TokenKind::Number);
        if self.is_to_builtin() {
            for token in numbers.filter(|it| text[it.range()].starts_with("0x") && self.old.is_float()) {
                patch.replace(Span { start: token.start, end: token.end }, self.special_f64(&text[token.range()])?);
            }
            return Some(());
        }
        let value = op.attrs().get("value").or_else(|| op.attrs().get("initial_value"))?;
        let number =
            numbers.next().filter(|it| value.ty().as_ref() == Some(self.old) && !is_bits(&text[it.range()]))?;
        // With a number in another attribute, either may be the value.
        if numbers.next().is_some_and(|other| op.location().is_empty() || other.start < op.location().start) {
            return None;
        }
        let minus = own()
            .filter(|it| it.kind != TokenKind::Comment)
            .take_while(|it| it.start < number.start)
            .last()
            .filter(|it| &text[it.range()] == "-");
        let start = minus.unwrap_or(number).start as usize;
        let written = format!("{}{}", if minus.is_some() { "-" } else { "" }, &text[number.range()]);
        let (literal, suffix) = match self.float_suffix() {
            Some(suffix) => (written, suffix),
            // C has no literals past 64 bits, and takes a leading zero for octal.
            None => (written.parse::<i64>().ok().filter(|_| self.old.is_int())?.to_string(), ""),
        };
        let opaque = Attr::COpaque(match self.new {
            // MLIR reads a wide float as a double first.
            Type::COpaque(name) if self.old.is_float() && !is_exact(&literal) => format!("(({name}){literal})").into(),
            _ => format!("{literal}{suffix}").into(),
        });
        if op.is(Arith::Constant) {
            patch.rewrite(op, format!("\"emitc.constant\"() {{value = {opaque}}} : () -> {}", self.new));
            return Some(());
        }
        op.kind::<EmitC>()?;
        let mut after = tokens(text, number.end as usize);
        let annotation = after.next().filter(|colon| &text[colon.range()] == ":").and_then(|_| after.next());
        patch.replace(Span::new(start, annotation.unwrap_or(number).end as usize), opaque.to_string());
        Some(())
    }

    /// The `f64` for an infinity or a NaN, which MLIR writes as bits.
    fn special_f64(&self, literal: &str) -> Option<String> {
        self.float_suffix()?;
        let (bits, below_exponent) = (u128::from_str_radix(&literal[2..], 16).ok()?, self.old.width()? - 16);
        // An f80 stores the bit before the point.
        let fraction = bits & ((1 << (below_exponent - u32::from(below_exponent == 64))) - 1);
        let (sign, exponent) = (bits >> (below_exponent + 15), (bits >> below_exponent) & 0x7FFF);
        (exponent == 0x7FFF).then(|| format!("0x{:X}", sign << 63 | 0x7FF << 52 | u128::from(fraction != 0) << 51))
    }
}
