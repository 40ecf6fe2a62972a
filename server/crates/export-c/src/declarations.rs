//! What stands outside functions, and functions' heads.

use mlir_lens_dialects::{EmitC, Func};
use mlir_lens_ir::{Attr, Attrs, Op, Type};

use super::plan::is_unfinished;
use super::statements::Emitter;
use super::{constants, types};

impl<'a> Emitter<'a> {
    pub fn include(&mut self, op: Op<'a>) {
        let (open, close) = if op.has("is_standard_include") { ('<', '>') } else { ('"', '"') };
        self.out.end_line(&format!("#include {open}{}{close}", op.text("include")));
    }

    /// A global or a field.
    pub fn global(&mut self, op: Op<'a>) {
        for (attribute, keyword) in
            [("extern_specifier", "extern "), ("static_specifier", "static "), ("const_specifier", "const ")]
        {
            self.out.write(if op.has(attribute) { keyword } else { "" });
        }
        self.out.write(&types::declaration(op.ty("type"), &self.scopes.c_name(op, "sym_name")));
        if let Some(value) = op.get("initial_value") {
            self.out.write(" = ");
            self.out.write(&constants::initial_value(value, op.ty("type"), self.options.style));
        }
        self.out.end_line(";");
    }

    pub fn module(&mut self, op: Op<'a>) {
        self.items(op);
        if !self.options.is_readable() {
            self.out.end_line("");
        }
    }

    pub fn file(&mut self, op: Op<'a>) {
        // `mlir-translate` prints a file only when it is asked for by name.
        if !self.options.is_readable() {
            return self.out.end_line("");
        }
        self.out.end_line(&format!("// File {:?}", op.text("id")));
        self.items(op);
    }

    pub fn class(&mut self, op: Op<'a>) {
        let specifier = if op.has("final_specifier") { " final" } else { "" };
        let name = self.scopes.c_name(op, "sym_name");
        match op.keyword("class_type") {
            "" | "class" => {
                self.out.end_line(&format!("class {name}{specifier} {{"));
                self.out.open(" public:");
            }
            keyword => self.out.open(&format!("{keyword} {name}{specifier} {{")),
        }
        self.items(op);
        self.out.close("};\n");
    }

    /// Writes what is in `container`. In the readable style, whatever has a body stands apart.
    fn items(&mut self, container: Op<'a>) {
        let mut previous_has_body = None;
        for op in self.statements_of(container.region(0).entry()) {
            let has_body = op.regions().any(|region| !region.is_empty());
            if self.options.is_readable() && previous_has_body.is_some_and(|previous| previous || has_body) {
                self.out.end_line("");
            }
            previous_has_body = Some(has_body);
            self.statement(op);
        }
    }

    /// Writes the head of the function with these attributes, under the name that `op` gives.
    fn signature(&mut self, op: Op<'a>, function: &Attrs, parameters: &[String]) {
        for specifier in function.array("specifiers").iter().filter_map(Attr::as_text) {
            self.out.write(specifier);
            self.out.write(" ");
        }
        let is_c = self.options.is_readable() && !self.options.cpp && !op.ancestors().any(|op| op.is(EmitC::Class));
        let parameters = if parameters.is_empty() && is_c { "void".into() } else { parameters.join(", ") };
        let results = function.ty("function_type").as_function().map_or(&[][..], |signature| &signature.results);
        let declarator = format!("{}({parameters})", self.scopes.c_name(op, "sym_name"));
        self.out.write(&types::declaration(&types::returned(results), &declarator));
    }

    pub fn prototype(&mut self, op: Op<'a>) {
        let Some(function) = self.scopes.find(op, op.text("sym_name")) else { return };
        let parameters = inputs(&function.attrs).iter().zip(1..).filter_map(|(ty, number)| {
            // `mlir-translate` takes the parameters from the body, which may not be there.
            let name = if self.options.is_readable() {
                Some(String::new())
            } else {
                function.has_body.then(|| format!("v{number}"))
            };
            Some(types::declaration(ty, &name?))
        });
        self.signature(op, &function.attrs, &parameters.collect::<Vec<_>>());
        self.out.end_line(";");
    }

    pub fn function(&mut self, op: Op<'a>) {
        let body = op.region(0);
        if body.is_empty() && (self.options.is_readable() || op.is(EmitC::Func)) {
            let parameters: Vec<_> = inputs(&op).iter().map(|ty| types::declaration(ty, "")).collect();
            self.signature(op, &op, &parameters);
            return self.out.end_line(";");
        }
        self.names.start_function(op, self.scopes, self.plan);
        let parameters: Vec<_> =
            body.arguments().map(|argument| types::declaration(argument.ty(), self.names.of(argument))).collect();
        self.signature(op, &op, &parameters);
        let depth = self.out.depth;
        self.out.open(" {");
        if body.blocks().len() > 1 {
            self.blocks(body);
        } else {
            let statements = self.statements_of(body.entry());
            let needless = self.needless_return(statements.clone());
            self.scope(statements.filter(|&statement| Some(statement) != needless));
            if let Some(needless) = needless {
                self.out.map_folded(needless.span());
            }
        }
        self.out.depth = depth;
        self.out.end_line("}");
    }

    /// The bare `return` at the end, unless verbatim text before it, such as a label, needs a statement.
    fn needless_return(&self, mut statements: impl DoubleEndedIterator<Item = Op<'a>>) -> Option<Op<'a>> {
        let is_bare_return = |op: &Op<'a>| (op.is(EmitC::Return) || op.is(Func::Return)) && op.operands().len() == 0;
        let last = statements.next_back().filter(is_bare_return)?;

        (self.options.is_readable() && !statements.next_back().is_some_and(is_unfinished)).then_some(last)
    }
}

fn inputs(function: &Attrs) -> &[Type] {
    function.ty("function_type").as_function().map_or(&[], |signature| &signature.inputs)
}
