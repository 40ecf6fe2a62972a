//! Everything in verified IR that has no translation to C.

use mlir_lens_dialects::{Builtin, Cf, EmitC, Func};
use mlir_lens_ir::{Attr, Block, Code, Diagnostic, Error, LegalizationReason, Op, Region, Type, TypeError};
use mlir_lens_lower::MAX_SPLAT_ELEMENTS;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{is_function, is_hoisted};
use super::{ExportOptions, constants, types};

/// How many operators a few bytes of input may be spelled out to.
const MAX_EXPANSION: u64 = 1 << 24;

/// Every reason why `root` has no translation. It is cheaper than translating.
pub fn check_legality(root: Op<'_>, options: &ExportOptions) -> Vec<Diagnostic> {
    let mut checker = Checker { root, options, found: vec![], blamed: FxHashSet::default() };
    checker.check(root);
    checker.found
}

struct Checker<'a> {
    root: Op<'a>,
    options: &'a ExportOptions,
    found: Vec<Diagnostic>,
    /// The types that the op at hand has been reported for.
    blamed: FxHashSet<Type>,
}

fn create_error(op: Op<'_>, message: impl Into<String>) -> Error {
    let mut error = Diagnostic::error(Code::NoLowering, op.name_span(), message);
    error.reason = Some(LegalizationReason::UnsupportedOp);
    error
}

fn with_illegal_types<'a>(mut error: Error, types: impl IntoIterator<Item = &'a Type>) -> Error {
    error.reason = Some(LegalizationReason::IllegalTypes(types.into_iter().cloned().collect()));
    error
}

/// Whether `op` belongs outside functions.
fn is_item(op: Op<'_>) -> bool {
    use EmitC::*;
    is_function(op)
        || op.is(Builtin::Module)
        || (op.is(Verbatim) && op.operands().len() == 0)
        || matches!(op.kind(), Some(Include | Global | DeclareFunc | Class | Field | File))
}

/// Whether `op` is of a kind that `mlir-translate` prints, as we do.
pub fn is_exported(op: Op<'_>) -> bool {
    op.kind::<EmitC>().is_some()
        || matches!(op.kind(), Some(Func::Func | Func::Call | Func::Return))
        || matches!(op.kind(), Some(Cf::Br | Cf::CondBr))
        || op.is(Builtin::Module)
}

fn not_exported(op: Op<'_>) -> Error {
    if !op.is(Builtin::UnrealizedConversionCast) {
        return create_error(op, format!("'{}' has no translation to C", op.name()))
            .with_label("not an EmitC op")
            .with_help("lower it to EmitC first");
    }
    let list = |types: Vec<Type>| mlir_lens_ir::types::result_list(&types).to_string();
    let (from, to) = (list(op.operand_types().cloned().collect()), list(op.result_types().cloned().collect()));
    let message = format!("a leftover 'unrealized_conversion_cast' from {from} to {to} has no translation to C");
    with_illegal_types(create_error(op, message), op.operand_types().chain(op.result_types()))
        .with_label("a conversion stopped halfway here")
        .with_help("lower the ops on both sides of it, or use emitc.cast if C can convert the one type to the other")
}

impl<'a> Checker<'a> {
    fn check(&mut self, op: Op<'a>) {
        if op.is(EmitC::File) && !self.options.is_readable() {
            return;
        }
        self.blamed.clear();
        if is_exported(op) {
            self.check_place(op);
            self.check_types(op);
            self.check_attributes(op);
        } else {
            self.found.push(*not_exported(op));
        }
        for inner in op.regions().flat_map(Region::blocks).flat_map(Block::ops) {
            self.check(inner);
        }
    }

    fn check_place(&mut self, op: Op<'a>) {
        let holds_items = op.parent().is_none_or(is_item) && !op.parent().is_some_and(is_function);
        // mlir-translate prints such statements, numbering their values through the whole module.
        let is_mimicked = !self.options.is_readable() && op != self.root;
        if holds_items && !is_item(op) && !is_mimicked {
            let error = create_error(op, format!("'{}' has no translation to C outside a function", op.name()));
            self.found.push(*error.with_label("C has only declarations here").with_help("move it into an emitc.func"));
        }
        let initializes = |attr: &Attr| !matches!(attr, Attr::COpaque(text) if text.is_empty());
        if op.is(EmitC::Variable)
            && self.options.is_readable()
            && matches!(op.result().ty(), Type::Array(_))
            && op.get("value").is_some_and(initializes)
            && is_hoisted(op, self.options)
        {
            let error = create_error(op, "an array with an initial value has no translation to C after a label");
            let error = error.with_label("it is declared ahead of all labels, and C cannot assign an array");
            self.found.push(*error.with_help("move it to the function's first block, or assign its elements"));
        }
        if op.is(EmitC::Expression) && spelled_size(op) > MAX_EXPANSION {
            let error = create_error(op, format!("this expression has more than {MAX_EXPANSION} operators in C"));
            self.found.push(*error.with_label("each use of a value repeats it").with_help("split the expression"));
        }
    }

    fn report_type(&mut self, op: Op<'a>, whole: &Type, nth: usize, type_error: TypeError) {
        if self.blamed.insert(type_error.ty.clone()) {
            let error = create_error(op, format!("cannot emit type '{}'", type_error.ty)).with_code(Code::EmitcType);
            let error = with_illegal_types(error, [&type_error.ty]);
            self.found.push(*op.blame(error, whole, nth, type_error));
        }
    }

    fn check_type(&mut self, op: Op<'a>, ty: &Type) {
        if let Some(type_error) = types::unspellable(ty, self.options.style) {
            self.report_type(op, ty, 0, type_error);
        }
    }

    /// A type is reported where a value gets it, and not again at each use.
    fn check_types(&mut self, op: Op<'a>) {
        op.result_types().for_each(|ty| self.check_type(op, ty));
        let Some(signature) = op.attrs().ty("function_type").as_function().filter(|_| is_function(op)) else { return };
        let lvalue = |ty: &Type| {
            let type_error = || TypeError::new(ty, "C passes values, and an lvalue is a place");
            matches!(ty, Type::LValue(_)).then(|| type_error().with_help("pass a pointer, from emitc.address_of"))
        };
        let array = |ty: &Type, why: &str, help: &str| {
            matches!(ty, Type::Array(_)).then(|| TypeError::new(ty, why).with_help(help))
        };
        let style = self.options.style;
        let inputs = signature.inputs.iter().map(|ty| (ty, lvalue(ty)));
        let results = signature.results.iter().map(|ty| {
            let help = "take the array as an argument and fill it, or return a pointer";
            (ty, lvalue(ty).or_else(|| array(ty, "a C function cannot return an array", help)))
        });
        for (position, (ty, misuse)) in inputs.chain(results).enumerate() {
            let type_error = misuse.or_else(|| types::unspellable(ty, style));
            if let Some(type_error) = type_error.filter(|it| !self.blamed.contains(&it.ty)) {
                let earlier = signature.inputs.iter().chain(&signature.results).take(position);
                self.report_type(op, ty, earlier.filter(|other| *other == ty).count(), type_error);
            }
        }
        for argument in op.region(0).blocks().skip(1).flat_map(Block::arguments) {
            let ty = argument.ty();
            let misuse = lvalue(ty).or_else(|| array(ty, "a branch cannot assign an array", "pass a pointer"));
            if let Some(type_error) = misuse.or_else(|| types::unspellable(ty, style)) {
                let span = if argument.span().is_empty() { op.name_span() } else { argument.span() };
                let message = format!("cannot emit block argument {argument} with type '{ty}'");
                let error = with_illegal_types(Diagnostic::error(Code::EmitcType, span, message), [ty]);
                self.found.push(*error.explained_by(type_error));
            }
        }
    }

    fn check_attributes(&mut self, op: Op<'a>) {
        let attrs = op.attrs();
        match op.kind() {
            Some(EmitC::Constant | EmitC::Variable)
                if types::unspellable(op.result().ty(), self.options.style).is_none() =>
            {
                attrs.get("value").into_iter().for_each(|value| self.check_attribute(op, value));
            }
            Some(EmitC::Global | EmitC::Field) => {
                self.check_type(op, attrs.ty("type"));
                attrs.get("initial_value").into_iter().for_each(|value| self.check_attribute(op, value));
            }
            Some(EmitC::CallOpaque | EmitC::MemberCallOpaque) => {
                let arguments = attrs.array("args").iter().chain(attrs.array("template_args"));
                arguments.for_each(|argument| self.check_attribute(op, argument));
            }
            Some(EmitC::Include) => {
                let closer = if attrs.has("is_standard_include") { '>' } else { '"' };
                if let Some(stray) = attrs.text("include").chars().find(|&c| c == closer || c.is_control()) {
                    let error = create_error(op, format!("a header's name cannot hold {stray:?}"));
                    self.found
                        .push(*error.with_label("it would end the #include early").with_help("rename the header"));
                }
            }
            _ => {}
        }
    }

    fn check_attribute(&mut self, op: Op<'a>, attr: &Attr) {
        let (why, help) = match attr {
            Attr::Type(ty) => return self.check_type(op, ty),
            Attr::Bool(_) | Attr::Int(..) | Attr::Float(_) | Attr::COpaque(_) => return,
            Attr::Symbol(_) | Attr::NestedSymbol(_) => return,
            Attr::Literal(literal) if literal.ty.is_int() && !literal.text.starts_with('"') => return,
            Attr::Dense(dense) => {
                let count = dense.ty.as_shaped().and_then(|shaped| shaped.count()).unwrap_or(i64::MAX);
                let is_short = constants::has_short_form(op, dense, self.options.style);
                if count <= MAX_SPLAT_ELEMENTS || dense.stored().len() > 1 || is_short {
                    return;
                }
                ("C would have to repeat the element too many times", "fill the array in a loop")
            }
            Attr::String(_) => ("a string attribute is not C text", r#"write #emitc.opaque<"\"text\"">"#),
            Attr::Resource(_) => ("the elements are in a resource", "write them out as dense<…>"),
            _ => ("C has no literal of this kind", "write its C text as #emitc.opaque"),
        };
        self.found.push(*create_error(op, format!("cannot emit attribute: {attr}")).with_label(why).with_help(help));
    }
}

/// How many operators an `emitc.expression` has once each use of a value is spelled out.
fn spelled_size(expression: Op<'_>) -> u64 {
    let (mut sizes, mut size) = (FxHashMap::default(), 0);
    for op in expression.region(0).blocks().flat_map(Block::ops) {
        size = op.operands().filter_map(|operand| sizes.get(&operand.id).copied()).fold(1, u64::saturating_add);
        sizes.extend(op.results().map(|result| (result.id, size)));
    }
    size
}
