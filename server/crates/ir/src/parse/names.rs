//! The scopes of values.

use mlir_lens_syntax::NameId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::Bindings;
use super::{Parse, Parser};
use crate::body::{ValueData, id_at};
use crate::{Code, Definition, Diagnostic, Error, Name, Span, Type, ValueId, closest};

/// A mention of a value: `%name` or `%name#index`.
#[derive(Clone, Copy, Debug)]
pub struct Use<'a> {
    pub name: &'a str,
    pub index: u32,
    pub span: Span,
}

/// An argument that an op's custom syntax gives to the entry block of a region.
#[derive(Clone, Debug)]
pub struct Argument<'a> {
    pub name: Use<'a>,
    pub ty: Type,
}

/// A use of a value that the text does not define.
#[derive(Clone, Debug)]
pub struct FreeUse {
    pub name: Name,
    index: u32,
    ty: Type,
    /// The error, if nothing else defines it either.
    pub undefined: Diagnostic,
}

impl FreeUse {
    /// What is wrong with it, if its name stands for values of these `types`.
    pub fn find_error(&self, types: &[Type]) -> Option<Error> {
        let used = Use { name: &self.name, index: self.index, span: self.undefined.span };
        match types.get(self.index as usize) {
            Some(ty) => mismatch(used, &self.ty, ty),
            None => Some(no_such_result(used, types.len() as u32)),
        }
    }
}

fn no_such_result(used: Use<'_>, count: u32) -> Error {
    let label = format!("%{} has {count} result{}", used.name, if count == 1 { "" } else { "s" });
    Diagnostic::error(Code::Undefined, used.span, "reference to invalid result number").with_label(label)
}

fn mismatch(used: Use<'_>, expected: &Type, actual: &Type) -> Option<Error> {
    actual.differs(expected).then(|| {
        let name = used.name;
        let message =
            format!("use of value '%{name}' expects different type than prior uses: '{expected}' vs '{actual}'");
        Diagnostic::error(Code::TypeMismatch, used.span, message).with_label(format!("this is {actual}"))
    })
}

/// Uses whose definition has not been met yet, each with the value that stands in for it.
pub(super) type ForwardUses<'a> = FxHashMap<NameId, Vec<(Use<'a>, ValueId)>>;

/// Suggesting a name looks at all names, so only a few errors get one.
const MAX_SUGGESTIONS: usize = 20;

#[derive(Default)]
pub(super) struct Names<'a> {
    pub bindings: Bindings,
    pub forward: ForwardUses<'a>,
    /// Stand-ins, and the values that they turned out to be.
    resolved: FxHashMap<ValueId, ValueId>,
    /// Names that text we could not read may define.
    pub maybe_defined: FxHashSet<&'a str>,
    pub blocks: super::regions::BlockNames<'a>,
}

impl Names<'_> {
    pub fn get(&self, used: Use<'_>) -> Option<ValueId> {
        let binding = self.bindings.named(used.name).filter(|binding| used.index < binding.count)?;
        Some(binding.value(used.index))
    }
}

impl<'a> Parser<'a> {
    /// `%name`, where a value is defined.
    pub fn value_name(&mut self) -> Parse<Use<'a>> {
        let (start, end) = (self.position, self.name_end(self.position));
        if self.peek() != b'%' || end == start + 1 {
            return Err(self.expected("SSA operand"));
        }
        Ok(Use { name: &self.advance(end - start)[1..], index: 0, span: Span::new(start, end) })
    }

    /// `%name` or `%name#1`.
    pub fn value_use(&mut self) -> Parse<Use<'a>> {
        if self.at("%") && !self.at_operand() {
            return Err(self.expected("SSA operand"));
        }
        let mut used = self.value_name()?;
        if self.peek() == b'#' && self.byte_at(self.position + 1).is_ascii_digit() {
            used.index = self.advance(self.token_span().len())[1..].parse().unwrap_or(u32::MAX);
            used.span = self.span_from(used.span.start as usize);
        }
        Ok(used)
    }

    /// Any number of values with commas between them.
    pub fn value_uses(&mut self) -> Parse<Vec<Use<'a>>> {
        let mut uses = vec![];
        if self.at("%") {
            self.separated(|parser| parser.value_use().map(|used| uses.push(used)))?;
        }
        Ok(uses)
    }

    /// `%name: type`.
    pub fn argument(&mut self) -> Parse<Argument<'a>> {
        let name = self.value_name()?;
        if !self.eat(":") {
            return Err(self.expected("':' and type for SSA operand"));
        }
        Ok(Argument { name, ty: self.ty()? })
    }

    /// `r#1`, of `%r#1`.
    pub(super) fn whole_name(&self, used: Use<'a>) -> &'a str {
        &self.text[used.span.range()][1..]
    }

    /// The value that `used` names, which the op says has type `ty`.
    pub(super) fn resolve(&mut self, mut used: Use<'a>, ty: &Type) -> Parse<ValueId> {
        if used.index > 0 && self.names.bindings.named(self.whole_name(used)).is_some() {
            used = Use { name: self.whole_name(used), index: 0, ..used };
        }
        let Some(binding) = self.names.bindings.named(used.name) else {
            self.doubt();
            let stand_in = self.stand_in(used, ty);
            self.names
                .forward
                .entry(self.names.bindings.table.get_or_add(used.name))
                .or_default()
                .push((used, stand_in));
            return Ok(stand_in);
        };
        if used.index >= binding.count {
            return Err(no_such_result(used, binding.count));
        }
        let value = binding.value(used.index);
        self.agree(used, ty, value)?;
        // What an unknown op mentions may be a different value in each of its regions.
        if self.body.values[value].definition != Definition::Outside {
            return Ok(value);
        }
        self.doubt();
        Ok(self.stand_in(used, ty))
    }

    fn stand_in(&mut self, used: Use<'_>, ty: &Type) -> ValueId {
        let value = self.body.add_value(ty.clone(), used.name, Definition::Outside, used.span);
        self.body.values[value].pack_index = (used.index > 0).then_some(used.index);
        value
    }

    /// Checks a use against the type of the value, or learns that type from it.
    fn agree(&mut self, used: Use<'_>, ty: &Type, value: ValueId) -> Parse<()> {
        let data = &mut self.body.values[value];
        if data.ty == Type::Unknown && matches!(data.definition, Definition::Result(_)) {
            data.ty = ty.clone();
        }
        mismatch(used, ty, &data.ty).map_or(Ok(()), |error| Err(error.with_note(data.span, "prior use here")))
    }

    /// Gives `name` to `count` consecutive values.
    pub(super) fn define(&mut self, name: Use<'a>, first: ValueId, count: u32) {
        let nth = |index: u32| id_at(first.into_raw().into_u32() + index);
        for index in 0..count {
            let data = &mut self.body.values[nth(index)];
            (data.name, data.span, data.pack_index) = (name.name.into(), name.span, (count > 1).then_some(index));
        }
        let id = self.names.bindings.table.get_or_add(name.name);
        let clash = self.names.bindings.clash(id);
        self.bind(id, first, count);
        if let Some(previous) = clash {
            let error =
                Diagnostic::error(Code::Redefined, name.span, format!("redefinition of SSA value '%{}'", name.name));
            self.report(error.with_note(self.body.values[previous.value(0)].span, "previously defined here"));
            self.define_guess(name);
        }
        if self.names.forward.is_empty() {
            return;
        }
        for (used, stand_in) in self.names.forward.remove(&id).unwrap_or_default() {
            self.doubt();
            let ty = self.body.values[stand_in].ty.clone();
            let verdict = if used.index < count {
                self.agree(used, &ty, nth(used.index))
            } else {
                Err(no_such_result(used, count))
            };
            match verdict {
                Ok(()) => drop(self.names.resolved.insert(stand_in, nth(used.index))),
                Err(error) => self.report(error),
            }
        }
    }

    /// Makes `name` fit any use, because we cannot tell which value it stands for.
    pub(super) fn define_guess(&mut self, name: Use<'a>) {
        let id = self.names.bindings.table.get_or_add(name.name);
        let count = self.names.bindings.get(id).map_or(1, |binding| binding.count);
        let guesses: Vec<_> =
            (0..count).map(|_| self.body.add_value(Type::Unknown, name.name, Definition::Outside, name.span)).collect();
        self.names.bindings.bind(id, guesses[0], count);
    }

    /// Whether `value` has the type `ty`, and is defined before `span` in a region that holds it.
    fn is_usable_at(&self, value: &ValueData, span: Span, ty: &Type) -> bool {
        let (block, end) = match value.definition {
            Definition::Result(op) => (self.body.ops[op].block, self.body.ops[op].span.end),
            Definition::Argument(block) => (block, value.span.end),
            Definition::Outside => return false,
        };
        // A region that is still being read has no span yet.
        let region = self.body.block(block).region().map(|region| region.span()).filter(|it| !it.is_empty());
        !value.ty.differs(ty) && end <= span.start && region.is_none_or(|region| region.contains(span))
    }

    /// The uses that still wait, in the order of the text.
    pub(super) fn undefined_values(&mut self) -> Vec<FreeUse> {
        let waiting = std::mem::take(&mut self.names.forward).into_values().flatten();
        let mut uses: Vec<_> = waiting.filter(|(used, _)| !self.names.maybe_defined.contains(used.name)).collect();
        uses.sort_by_key(|(used, _)| used.span);
        let error = |(position, (used, stand_in)): (usize, (Use<'_>, ValueId))| {
            let mut error = Diagnostic::error(Code::Undefined, used.span, "use of undeclared SSA value name");
            if position < MAX_SUGGESTIONS && self.diagnostics.len() < MAX_SUGGESTIONS {
                let defined = || self.body.values.values().filter(|value| value.definition != Definition::Outside);
                let is_usable =
                    |value: &&ValueData| self.is_usable_at(value, used.span, &self.body.values[stand_in].ty);
                if let Some(hidden) = defined().find(|value| value.name == used.name) {
                    error = error.with_note(hidden.span, "defined here, in a region that has ended");
                } else if let Some(near) =
                    closest(used.name, defined().filter(is_usable).map(|value| value.name.as_str()))
                {
                    error = error.with_help(format!("did you mean %{near}?"));
                }
            }
            FreeUse {
                name: used.name.into(),
                index: used.index,
                ty: self.body.values[stand_in].ty.clone(),
                undefined: *error,
            }
        };
        uses.into_iter().enumerate().map(error).collect()
    }

    /// Points operands at values that were defined after their use, and returns the uses that never were.
    pub(super) fn finish_names(&mut self) -> Vec<FreeUse> {
        if !self.names.resolved.is_empty() {
            for operand in self.body.ops.values_mut().flat_map(|op| &mut op.operands) {
                *operand = self.names.resolved.get(operand).copied().unwrap_or(*operand);
            }
        }
        self.undefined_values()
    }
}
