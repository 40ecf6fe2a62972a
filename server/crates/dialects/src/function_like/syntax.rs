//! A function's header, with its arguments, results and their dictionaries.

use std::sync::Arc;

use mlir_lens_ir::attr::symbol;
use mlir_lens_ir::definition::CustomDirectivePrinter;
use mlir_lens_ir::parse::{Argument, OperationState, Parse, Parser};
use mlir_lens_ir::print::Printer;
use mlir_lens_ir::{Attr, Attrs, Op, Type, VerifyResult};

use super::{SHOWN, function_type};

/// The types of arguments or results, each with its dictionary.
#[derive(Default)]
pub(crate) struct Parameters {
    types: Vec<Type>,
    dictionaries: Vec<Attrs>,
}

impl Parameters {
    fn read_dictionary(&mut self, parser: &mut Parser<'_>, ty: Type) -> VerifyResult {
        let mut dictionary = Attrs::default();
        parser.optional_dictionary(&mut dictionary)?;
        self.types.push(ty);
        self.dictionaries.push(dictionary);
        Ok(())
    }

    pub(crate) fn store(self, attrs: &mut Attrs, name: &str) -> Vec<Type> {
        if !self.dictionaries.iter().all(Attrs::is_empty) {
            let dictionaries = self.dictionaries.into_iter().map(|entries| Attr::Dict(Arc::new(entries)));
            attrs.set(name, Attr::Array(dictionaries.collect()));
        }
        self.types
    }
}

/// `(%a: t {…}, …)` or `(t {…}, …)`.
pub(crate) fn read_arguments<'a>(
    parser: &mut Parser<'a>,
    state: &OperationState<'a>,
) -> Parse<(Parameters, Vec<Argument<'a>>)> {
    let (mut inputs, mut named) = (Parameters::default(), vec![]);
    let mixed = |parser: &Parser<'_>, expected: &str| {
        let error = state.op_error(format_args!("expected {expected}")).at(parser.expected(expected).span);
        error.with_help("name all of the arguments, or none")
    };
    parser.list("(", ")", |parser| {
        let ty = match (parser.at("%"), named.is_empty()) {
            (true, true) if !inputs.types.is_empty() => return Err(mixed(parser, "type instead of SSA identifier")),
            (true, _) => {
                let argument = parser.argument()?;
                named.push(argument.clone());
                argument.ty
            }
            (false, true) => parser.ty()?,
            (false, false) => return Err(mixed(parser, "SSA identifier")),
        };
        inputs.read_dictionary(parser, ty)?;
        parser.optional_location()
    })?;
    Ok((inputs, named))
}

fn read_results(parser: &mut Parser<'_>) -> Parse<Parameters> {
    let mut results = Parameters::default();
    if !parser.eat("->") {
        return Ok(results);
    }
    if parser.at("(") {
        parser.list("(", ")", |parser| parser.ty().and_then(|ty| results.read_dictionary(parser, ty)))?;
    } else {
        results.types.push(parser.ty()?);
    }
    Ok(results)
}

pub(super) fn read_function<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let visibility = ["public", "private", "nested"].into_iter().find(|word| parser.eat_keyword(word));
    visibility.into_iter().for_each(|word| state.attrs.set("sym_visibility", Attr::string(word)));
    read_from_name(parser, state, &["sym_visibility"], Clauses::NONE)
}

/// What a kind of function writes between its results and its attributes. It may add arguments to the entry block.
#[derive(Clone, Copy)]
pub struct Clauses {
    pub read: for<'a> fn(&mut Parser<'a>, &mut OperationState<'a>, &mut Vec<Argument<'a>>) -> VerifyResult,
    pub print: CustomDirectivePrinter,
}

impl Clauses {
    pub const NONE: Clauses = Clauses { read: |_, _, _| Ok(()), print: |_, _| {} };
}

/// Reads a function from its name on. The header has already had its say on the attributes `inferred`.
pub fn read_from_name<'a>(
    parser: &mut Parser<'a>,
    state: &mut OperationState<'a>,
    inferred: &[&str],
    clauses: Clauses,
) -> VerifyResult {
    parser.declared_attr(state, "sym_name")?;
    let (inputs, mut arguments) = read_arguments(parser, state)?;
    let results = read_results(parser)?;
    (clauses.read)(parser, state, &mut arguments)?;
    let (start, mut written) = (parser.position(), Attrs::default());
    parser.optional_attributes(&mut written)?;
    if let Some(name) = SHOWN[..2].iter().chain(inferred).find(|name| written.has(name)) {
        let rule = "is an inferred attribute and should not be specified in the explicit attribute dictionary";
        return Err(state.op_error(format_args!("'{name}' {rule}")).at(parser.span_from(start)));
    }
    state.attrs.merge(&written);
    let ty = Type::function(inputs.store(&mut state.attrs, "arg_attrs"), results.store(&mut state.attrs, "res_attrs"));
    state.attrs.set("function_type", Attr::Type(ty));
    if !parser.at("{") || parser.at("{-#") {
        parser.absent_region(state);
        return Ok(());
    }
    if arguments.is_empty() && parser.at_empty_braces() {
        return Err(state
            .op_error("expected non-empty function body")
            .with_help("end it with a return, or drop the braces"));
    }
    parser.region(state, &arguments)
}

fn print_dictionary(printer: &mut Printer<'_>, dictionaries: &[Attr], position: usize) {
    if let Some(Attr::Dict(entries)) = dictionaries.get(position).filter(|&attr| has_entries(attr)) {
        printer.text(format_args!(" {entries}"));
    }
}

fn has_entries(attr: &Attr) -> bool {
    matches!(attr, Attr::Dict(entries) if !entries.is_empty())
}

pub(super) fn print_function<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text(op.text("sym_visibility"));
    print_from_name(printer, op, Clauses::NONE);
}

pub fn print_from_name<'a>(printer: &mut Printer<'a>, op: Op<'a>, clauses: Clauses) {
    let Some(ty) = function_type(op.attrs()) else { return };
    let body = op.region(0);
    printer.space(true);
    printer.text(format_args!("{}(", symbol(op.text("sym_name"))));
    let mut arguments = body.arguments();
    printer.separated(ty.inputs.iter().enumerate(), |printer, (position, ty)| {
        let argument = arguments.next();
        match argument {
            Some(argument) => printer.argument(argument),
            None => printer.text(ty),
        }
        print_dictionary(printer, op.array("arg_attrs"), position);
        argument.into_iter().for_each(|argument| printer.argument_location(argument));
    });
    printer.text(if op.is(crate::Llvm::Func) && op.has(crate::llvm::FIXED_ARGUMENTS) { ", ...)" } else { ")" });
    match &ty.results[..] {
        [] => {}
        [only] if only.as_function().is_none() && !op.array("res_attrs").iter().any(has_entries) => {
            printer.text(format_args!(" -> {only}"));
        }
        results => {
            printer.text(" -> (");
            printer.separated(results.iter().enumerate(), |printer, (position, ty)| {
                printer.text(ty);
                print_dictionary(printer, op.array("res_attrs"), position);
            });
            printer.text(")");
        }
    }
    (clauses.print)(printer, op);
    printer.attributes(op);
    if !body.is_empty() {
        printer.text(" ");
        printer.region(body, false);
    }
}
