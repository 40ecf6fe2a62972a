//! One op: its results, its name, and the choice between generic, declared and opaque syntax.

use std::mem::replace;

use mlir_lens_syntax::tokens;
use smallvec::SmallVec;

use super::reuse::Outcome;
use super::state::{TypedUses, Types};
use super::{Context, OperationState, Parse, Parser, Use, shape};
use crate::body::{OpData, OpName, id_at};
use crate::definition::{Coverage, SEGMENT_SIZES};
use crate::{Code, Diagnostic, Error, OpDefinition, Release, Severity, Span, Type, VerifyResult, closest};

/// `%r:N` makes N values from a few bytes. A text may have this many results, and one more for each of its bytes.
pub(super) const FREE_RESULTS: usize = 1024;

/// Dialects whose ops are often written without the prefix, rightly or not.
const SHORTENED_DIALECTS: [&str; 4] = ["func", "builtin", "scf", "emitc"];

pub(super) const UNKNOWN_HERE: &str = "is unknown here";

/// The names before the `=`, each with the number of results that it stands for.
type ResultNames<'a> = SmallVec<(Use<'a>, u32), 2>;

impl<'a> Parser<'a> {
    pub(super) fn op(&mut self) {
        self.copy_or(Self::parse_op);
    }

    fn parse_op(&mut self) -> Outcome {
        let start = self.position;
        let mut names = ResultNames::new();
        let head = self.result_names(&mut names);
        let named = names.iter().map(|(_, count)| *count as usize).sum();
        let mut op = OpData::new(OpName::Opaque(Default::default()), self.block, Span::default(), self.token_span());
        let result_types = match head {
            Ok(()) if self.at("\"") => self.generic_op(&mut op, named),
            Ok(()) if !self.peek_word().is_empty() => self.custom_op(&mut op, named),
            head => {
                if !self.context.opaque {
                    let unexpected =
                        || Diagnostic::error(Code::Syntax, op.name_span, "expected operation name in quotes");
                    let error = if names.is_empty() { unexpected() } else { self.expected("operation name in quotes") };
                    self.report(head.err().unwrap_or(error));
                }
                if self.position == start && !self.at("{") {
                    self.advance(op.name_span.len());
                }
                self.skip_op(&mut op, None, true);
                None
            }
        };
        op.span = self.span_from(start);
        let outcome = match (&result_types, &op.name) {
            (Some(types), _) if !types.contains(&Type::Unknown) => Outcome::Understood,
            // Whether a name without a dialect is an op's depends on what comes before it.
            (None, OpName::Opaque(name)) if name.contains('.') && self.registry.op(name).is_none() => Outcome::Skipped,
            _ => Outcome::Doubtful,
        };
        let result_types = result_types.unwrap_or_else(|| std::iter::repeat_n(Type::Unknown, named).collect());
        let id = self.body.append(op, result_types);
        let mut first = self.body.ops[id].first_result;
        for (name, count) in names {
            self.define(name, id_at(first), count);
            first += count;
        }
        outcome
    }

    fn result_names(&mut self, names: &mut ResultNames<'a>) -> VerifyResult {
        if !self.at("%") {
            return Ok(());
        }
        self.separated(|parser| {
            let name = parser.value_name()?;
            let count = if parser.eat(":") { parser.integer()? } else { 1 };
            let granted = usize::try_from(count).ok().filter(|count| (1..=parser.results_left).contains(count));
            parser.results_left -= granted.unwrap_or(1) - 1;
            names.push((name, granted.unwrap_or(1) as u32));
            let span = parser.span_from(name.span.start as usize);
            match granted {
                Some(_) => Ok(()),
                None if count < 1 => {
                    Err(Diagnostic::error(Code::Syntax, span, "expected named operation to have at least 1 result"))
                }
                None => Err(Diagnostic::error(Code::Limit, span, "too many results for so short a text")),
            }
        })?;
        if self.eat("=") { Ok(()) } else { Err(self.expected("'=' after SSA name")) }
    }

    /// The declaration of the op that a custom form calls `name` here.
    pub(super) fn declaration(&self, name: &str) -> Option<&'a OpDefinition> {
        match name.contains('.') {
            true => self.registry.op(name),
            false => self.registry.get_dialect(self.context.default_dialect?).op(name),
        }
    }

    /// Reads the op into `op`, and returns its result types unless it is opaque.
    fn custom_op(&mut self, op: &mut OpData, named: usize) -> Option<Types> {
        let trails_op = named == 0 && !self.at_line_start();
        let name = self.advance(op.name_span.len());
        let Some(definition) = self.declaration(name) else {
            match self.stray_word(name, op.name_span, trails_op) {
                Some(error) => self.report(error),
                None => self.remark_on_unknown(name, op.name_span),
            }
            op.name = OpName::Opaque(name.into());
            self.skip_op(op, None, !self.context.opaque && self.lacking_dialect(name, op.name_span).is_some());
            return None;
        };
        let (mark, reported) = (self.mark(), self.diagnostics.len());
        let mut state = OperationState::new(definition, op.name_span, named);
        let read = match definition.compile_format() {
            Some(Ok(format)) => self.parse_format(format, &mut state).and_then(|()| self.optional_location()),
            // The syntax is unknown, which is not an error in the input.
            Some(Err(_)) => {
                op.name = OpName::Opaque(definition.name.as_str().into());
                self.skip_op(op, None, false);
                return None;
            }
            None => Err(state.op_error("has no custom assembly form")),
        };
        let settled = read.as_ref().is_ok().then(|| state.settle());
        (op.attrs, op.regions, op.successors) = (state.attrs, state.regions, state.successors);
        let mut is_sure = definition.covers_all_forms;
        let error = match (read, settled) {
            (Ok(location), Some(settled)) => {
                op.location = location;
                match settled
                    .and_then(|(operands, results)| self.complete(op, Some(definition), operands, results, named))
                {
                    Ok(results) if definition.covers_all_forms || self.at_op_end() => {
                        return Some(results);
                    }
                    Ok(_) => None,
                    Err(error) => {
                        // The whole op matched the format, so it is no form that the definition lacks.
                        is_sure |= error.code == Code::TypeMismatch && self.at_op_end();
                        Some(error)
                    }
                }
            }
            (read, _) => read.err(),
        };
        op.name = OpName::Opaque(definition.name.as_str().into());
        // Reading regions again would double the work at each level of nesting.
        if op.regions.iter().all(|&region| self.body.regions[region].span.is_empty()) {
            op.regions.clear();
            self.rewind(mark);
            if !is_sure {
                self.diagnostics.truncate(reported);
            }
        }
        if let Some(error) = error.filter(|error| is_sure || error.code == Code::Limit) {
            self.report(error);
        }
        self.skip_op(op, Some(definition), is_sure);
        None
    }

    /// The error for a `word` without a dialect that is no misspelt op, since it begins an attribute or a list, or
    /// `trails` on the line of an op that was read in full.
    fn stray_word(&self, word: &str, span: Span, trails: bool) -> Option<Error> {
        if word.contains('.') || self.context.opaque {
            return None;
        }
        let error = || Diagnostic::error(Code::Syntax, span, format!("custom op '{word}' is unknown"));
        if let Some(previous) = self.body.block(self.block).last_op().filter(|_| trails).and_then(|op| op.definition())
        {
            let label = format!("{} ends before this", previous.name);
            return Some(error().with_label(label));
        }
        let is_operand =
            matches!(word, "true" | "false") || (!self.at_line_start() && matches!(self.peek(), b',' | b'<'));
        is_operand.then(|| error().with_label("an op's name must come first"))
    }

    /// The op that the unknown `name` at `span` is elsewhere, as `call` is directly in a function.
    fn lacking_dialect(&self, name: &str, span: Span) -> Option<&'a OpDefinition> {
        if name.contains('.') {
            return None;
        }
        let mut following = tokens(self.text, span.end as usize).map(|token| &self.text[token.range()]);
        // Several dialects have these ops, so the parent or the syntax decides.
        let preferred = match name {
            "yield" | "return" => self.context.parent_dialect.map(|id| &*self.registry.get_dialect(id).name),
            "constant" if !following.by_ref().take_while(|&it| it != ":").take(8).any(|it| it.starts_with('@')) => {
                Some("arith")
            }
            "load" if following.nth(1) == Some("[") => Some("memref"),
            _ => None,
        };
        preferred.into_iter().chain(SHORTENED_DIALECTS).find_map(|dialect| self.registry.dialect(dialect)?.op(name))
    }

    /// An op that we do not know is never an error, but a typo in a dialect that we know in full earns a warning.
    fn remark_on_unknown(&mut self, name: &str, span: Span) {
        let default_dialect = self.context.default_dialect.map_or("", |id| &self.registry.get_dialect(id).name);
        let (prefix, short_name) = name.split_once('.').unwrap_or((default_dialect, name));
        let is_bare = !name.contains('.');
        let may_exist = self.registry.dialect(prefix).is_some_and(|dialect| dialect.coverage == Coverage::Partial);
        if may_exist || (is_bare && self.context.opaque) {
            return;
        }
        if let Some(meant) = self.lacking_dialect(name, span) {
            let error = Diagnostic::error(Code::Syntax, span, format!("custom op '{name}' {UNKNOWN_HERE}"));
            return self.report(error.with_help(format!("write {}", meant.name)));
        }
        let removed = self.registry.find_removed_op(name);
        if removed.is_some_and(|removed| removed.removed_in > Release::OLDEST) {
            return;
        }
        let dialect = self.registry.dialect(prefix);
        if !is_bare && dialect.is_none_or(|dialect| dialect.coverage != Coverage::Complete) {
            return;
        }
        let mut error = Diagnostic::error(Code::UnknownOp, span, format!("custom op '{name}' is unknown"))
            .with_severity(Severity::Warning);
        let known =
            dialect.iter().flat_map(|dialect| dialect.ops()).map(|definition| &definition.name[prefix.len() + 1..]);
        if let Some(removed) = removed {
            error = error.with_help(removed.to_string());
        } else if let Some(near) = closest(short_name, known) {
            error = error.with_help(format!("did you mean {}{near}?", &name[..name.len() - short_name.len()]));
        }
        self.report(error);
    }

    fn generic_op(&mut self, op: &mut OpData, named: usize) -> Option<Types> {
        let name = self.string();
        let definition = name.as_ref().ok().and_then(|name| self.registry.op(name));
        let (mark, opaque_name) = (self.mark(), OpName::Opaque(name.as_deref().unwrap_or_default().into()));
        op.name = opaque_name.clone();
        if let Some(name) = name.as_ref().ok().filter(|name| definition.is_none() && name.contains('.')) {
            self.remark_on_unknown(name, op.name_span);
        }
        let read = name.and_then(|_| self.generic_parts(op, definition));
        // A partly declared dialect may have forms of the op that its declaration does not allow for.
        let definition = definition.filter(|definition| {
            let fits = |(operands, results): &(TypedUses<'_>, Types)| {
                let trial = OpData { operands: operands.iter().map(|_| id_at(0)).collect(), ..op.clone() };
                shape::find_error(definition, &trial, results.len(), &self.body).is_none()
            };
            let is_legacy = |(_, results): &(TypedUses<'_>, Types)| {
                definition.releases.is_legacy_shape.is_some_and(|matches| matches(&op.attrs, results.len()))
            };
            (definition.covers_all_forms || read.as_ref().is_ok_and(fits)) && !read.as_ref().is_ok_and(is_legacy)
        });
        let error = match read.and_then(|(operands, results)| self.complete(op, definition, operands, results, named)) {
            Ok(results) => return Some(results),
            Err(error) => error,
        };
        self.report(error);
        op.name = opaque_name;
        if op.regions.is_empty() {
            self.rewind(mark);
            if self.position == op.name_span.start as usize {
                self.advance(op.name_span.len());
            }
        }
        self.skip_op(op, definition, true);
        None
    }

    fn generic_parts(
        &mut self,
        op: &mut OpData,
        definition: Option<&'a OpDefinition>,
    ) -> Parse<(TypedUses<'a>, Types)> {
        let uses = self.list("(", ")", Self::value_use)?;
        if self.at("[") {
            op.successors = self.list("[", "]", Self::successor)?.into();
        }
        self.parse_optional_properties(&mut op.attrs)?;
        if self.eat("(") {
            let context = Context { opaque: false, ..self.context };
            self.separated(|parser| {
                parser.region_of(definition, &[], context, definition.is_none()).map(|region| op.regions.push(region))
            })?;
            self.expect(")")?;
        }
        let properties = std::mem::take(&mut op.attrs);
        self.optional_dictionary(&mut op.attrs)?;
        if !properties.is_empty() {
            let discardable = replace(&mut op.attrs, properties);
            op.attrs.merge(&discardable);
        }
        if let Some(sizes) = op.attrs.remove("operand_segment_sizes") {
            op.attrs.set(SEGMENT_SIZES, sizes);
        }
        if !self.eat(":") {
            return Err(self.expected("':' followed by operation type"));
        }
        let start = self.position;
        let signature = match self.ty()? {
            Type::Function(signature) => std::sync::Arc::unwrap_or_clone(signature),
            _ => return Err(self.error_from(start, "expected function type")),
        };
        if signature.inputs.len() != uses.len() {
            let plural = if uses.len() == 1 { "" } else { "s" };
            let message = format!("expected {} operand type{plural} but had {}", uses.len(), signature.inputs.len());
            return Err(self.error_from(start, message));
        }
        op.location = self.optional_location()?;
        Ok((uses.into_iter().zip(signature.inputs).collect(), signature.results.into()))
    }

    /// Resolves the operands, and gives the op its declaration if it has the shape for it.
    fn complete(
        &mut self,
        op: &mut OpData,
        definition: Option<&'a OpDefinition>,
        operands: TypedUses<'a>,
        results: Types,
        named: usize,
    ) -> Parse<Types> {
        for (used, ty) in operands {
            op.operands.push(self.resolve(used, &ty)?);
        }
        let error = |message: String| -> Error { Diagnostic::error(Code::InvalidOp, op.name_span, message) };
        if named > 0 && named != results.len() {
            return Err(error(match results.len() {
                0 => "cannot name an operation with no results".into(),
                count => format!("operation defines {count} results but was provided {named} to bind"),
            }));
        }
        if let Some(definition) = definition {
            if let Some(message) = shape::find_error(definition, op, results.len(), &self.body) {
                return Err(error(format!("'{}' op {message}", definition.name)));
            }
            op.name = OpName::Declared(self.registry.get_id(definition));
        }
        Ok(results)
    }
}
