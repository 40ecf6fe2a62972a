//! The functions of the C library that lowered code calls.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::FIXED_ARGUMENTS;
use mlir_lens_ir::{Attr, Body, Builder, Name, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuntimeFunction {
    pub name: Name,
    pub ty: Type,
    pub is_variadic: bool,
}

impl RuntimeFunction {
    /// A body with the one op that declares it.
    pub fn to_ir(&self) -> Body {
        let mut builder = Builder::default();
        let body = builder.new_region();
        let function = builder.op(Llvm::Func).attr("sym_name", Attr::string(&self.name));
        let fixed_count = self.ty.as_function().filter(|_| self.is_variadic).map(|ty| ty.inputs.len() as i64);
        let function = function.optional_attr(FIXED_ARGUMENTS, fixed_count.map(|count| Attr::int(count, Type::I64)));
        function.attr("function_type", Attr::Type(self.ty.clone())).region(body).build();
        builder.body
    }
}
