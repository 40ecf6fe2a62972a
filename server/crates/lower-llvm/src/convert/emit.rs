//! The LLVM ops that rules are made of.

use mlir_lens_dialects::Llvm;
use mlir_lens_dialects::llvm::types::{self, Composite, pointer};
use mlir_lens_ir::attr::Dense;
use mlir_lens_ir::{Attr, BlockId, DYNAMIC, Op, OpBuilder, OpId, Type, Value, ValueId};
use mlir_lens_lower::Conversion;
use mlir_lens_transforms::{Extent, IndexMath};

use super::Converter;

/// `llvm.getelementptr` holds no constant index of more bits.
const CONSTANT_INDEX_BITS: u32 = 28;

/// How the name of an intrinsic spells a type that it is overloaded on.
fn mangled(ty: &Type) -> String {
    match (ty, types::composite(ty)) {
        (_, Some(Composite::Pointer(space))) => format!("p{space}"),
        (Type::Vector(it), _) => {
            format!("{}v{}{}", if it.scalable == 0 { "" } else { "nx" }, it.dims[0], mangled(&it.element))
        }
        _ => ty.to_string(),
    }
}

/// Gives `new` the fast-math flags of `source`.
pub(super) fn with_fastmath<'b>(new: OpBuilder<'b>, source: Op<'_>) -> OpBuilder<'b> {
    let flags: Vec<_> = source.flags("fastmath").collect();
    if flags.is_empty() { new } else { new.keyword("fastmathFlags", &flags.join(", ")) }
}

impl IndexMath for Converter<'_> {
    fn index_constant(&mut self, number: i64) -> ValueId {
        self.int(number, &self.target_info.index.clone())
    }

    fn index_value(&mut self, source: Value<'_>) -> ValueId {
        self.lookup_value(source)
    }

    fn emit_add(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.binary(Llvm::Add, left, right)
    }

    fn emit_mul(&mut self, left: ValueId, right: ValueId) -> ValueId {
        self.binary(Llvm::Mul, left, right)
    }

    fn emit_if_equal(&mut self, compared: [ValueId; 2], choices: [ValueId; 2]) -> ValueId {
        let is_equal = self.compare("eq", compared[0], compared[1]);
        self.select(is_equal, choices[0], choices[1])
    }
}

impl Converter<'_> {
    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.state.builder.ty(value).clone()
    }

    /// A constant op of its own, for a typed attribute.
    pub(super) fn new_constant(&mut self, value: Attr) -> ValueId {
        let ty = value.ty().unwrap_or(Type::Unknown);
        self.state.builder.op(Llvm::Constant).attr("value", value).value(ty)
    }

    /// `value` as an integer of type `ty`, or in each element if that is a vector.
    pub(super) fn int(&mut self, value: i64, ty: &Type) -> ValueId {
        if ty.as_shaped().is_some() && Dense::element_bytes(ty.element()).is_none() {
            let narrow = self.int(value, &ty.with_element(Type::I64));
            return self.cast(Llvm::Sext, narrow, ty.clone());
        }
        let value = match ty.as_shaped() {
            Some(_) => Attr::Dense(Dense::from_bits(ty.clone(), [value as u64]).into()),
            None => Attr::int(value, ty.clone()),
        };
        if let Some(&earlier) = self.constants.get(&value) {
            return earlier;
        }
        let constant = self.new_constant(value.clone());
        self.constants.insert(value, constant);
        constant
    }

    pub(super) fn poison(&mut self, ty: Type) -> ValueId {
        self.state.builder.op(Llvm::Poison).value(ty)
    }

    /// An op whose result has the type of `left`.
    pub(super) fn binary(&mut self, kind: Llvm, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.ty(left);
        self.state.builder.op(kind).operand(left).operand(right).value(ty)
    }

    pub(super) fn with_int(&mut self, kind: Llvm, left: ValueId, right: i64) -> ValueId {
        let right = self.int(right, &self.ty(left));
        self.binary(kind, left, right)
    }

    pub(super) fn cast(&mut self, kind: Llvm, value: ValueId, ty: Type) -> ValueId {
        if *self.state.builder.ty(value) == ty { value } else { self.state.builder.op(kind).operand(value).value(ty) }
    }

    /// An integer as one of another width. `widen` is `Sext` or `Zext`.
    pub(super) fn resize(&mut self, widen: Llvm, value: ValueId, ty: Type) -> ValueId {
        let narrows = ty.element().width() < self.state.builder.ty(value).element().width();
        self.cast(if narrows { Llvm::Trunc } else { widen }, value, ty)
    }

    pub(super) fn compare(&mut self, predicate: &str, left: ValueId, right: ValueId) -> ValueId {
        let ty = self.ty(left).with_element(Type::I1);
        self.state.builder.op(Llvm::Icmp).keyword("predicate", predicate).operand(left).operand(right).value(ty)
    }

    pub(super) fn select(&mut self, condition: ValueId, if_true: ValueId, if_false: ValueId) -> ValueId {
        let ty = self.ty(if_true);
        self.state.builder.op(Llvm::Select).operands([condition, if_true, if_false]).value(ty)
    }

    /// The address `indices` away from `base`, counting in `element`s. `in_bounds` promises that it is in one object.
    pub(super) fn address(&mut self, base: ValueId, element: &Type, indices: &[Extent], in_bounds: bool) -> ValueId {
        if indices.iter().all(|&index| index == Extent::Known(0)) {
            return base;
        }
        let (mut numbers, mut values) = (vec![], vec![]);
        for &index in indices {
            match index {
                Extent::Known(number) if number.unsigned_abs() >> CONSTANT_INDEX_BITS == 0 => numbers.push(number),
                _ => {
                    numbers.push(DYNAMIC);
                    values.push(self.index(index));
                }
            }
        }
        let ty = self.ty(base);
        let address = self
            .state
            .builder
            .op(Llvm::Gep)
            .operand(base)
            .operands(values)
            .attr("indices", Attr::Ints(64, numbers.into()));
        let address = address.optional_attr("promises", in_bounds.then(|| Attr::string("inbounds")));
        address.attr("elem_type", Attr::Type(element.clone())).value(ty)
    }

    /// The bytes that `count` elements of the source type `element` take.
    pub(super) fn bytes_of(&mut self, element: &Type, count: Extent) -> Extent {
        if let Some(bytes) = self.target_info.certain_bytes(element) {
            return self.mul(count, Extent::Known(bytes));
        }
        // LLVM folds this by the target's layout.
        let null = self.state.builder.op(Llvm::Zero).value(pointer(0));
        let end = self.address(null, &self.target_info.convert(element), &[count], false);
        Extent::Value(self.cast(Llvm::Ptrtoint, end, self.target_info.index.clone()))
    }

    pub(super) fn load(&mut self, address: ValueId, ty: Type) -> ValueId {
        self.state.builder.op(Llvm::Load).operand(address).value(ty)
    }

    pub(super) fn store(&mut self, value: ValueId, address: ValueId) {
        self.state.builder.op(Llvm::Store).operand(value).operand(address).build();
    }

    pub(super) fn extract(&mut self, container: ValueId, position: &[i64], ty: Type) -> ValueId {
        self.state
            .builder
            .op(Llvm::ExtractValue)
            .operand(container)
            .attr("position", Attr::Ints(64, position.into()))
            .value(ty)
    }

    pub(super) fn insert(&mut self, container: ValueId, position: &[i64], value: ValueId) -> ValueId {
        let ty = self.ty(container);
        self.state
            .builder
            .op(Llvm::InsertValue)
            .operands([container, value])
            .attr("position", Attr::Ints(64, position.into()))
            .value(ty)
    }

    pub(super) fn extract_element(&mut self, vector: ValueId, position: ValueId) -> ValueId {
        let ty = self.state.builder.ty(vector).element().clone();
        self.state.builder.op(Llvm::ExtractElement).operands([vector, position]).value(ty)
    }

    pub(super) fn insert_element(&mut self, vector: ValueId, position: ValueId, value: ValueId) -> ValueId {
        let ty = self.ty(vector);
        self.state.builder.op(Llvm::InsertElement).operands([vector, value, position]).value(ty)
    }

    /// A call of `llvm.NAME`, which is overloaded on `overloads`. It lacks only its result.
    pub(super) fn intrinsic(&mut self, name: &str, overloads: &[&Type], arguments: &[ValueId]) -> OpBuilder<'_> {
        let name = overloads.iter().fold(format!("llvm.{name}"), |name, ty| format!("{name}.{}", mangled(ty)));
        self.state
            .builder
            .op(Llvm::CallIntrinsic)
            .attr("intrin", Attr::string(&name))
            .operands(arguments.iter().copied())
    }

    pub(super) fn copy_bytes(&mut self, target: ValueId, source: ValueId, bytes: Extent) {
        let arguments = [target, source, self.index(bytes), self.int(0, &Type::I1)];
        let [target, source, size, _] = arguments.map(|argument| self.ty(argument));
        self.intrinsic("memcpy", &[&target, &source, &size], &arguments).build();
    }

    pub(super) fn call(&mut self, name: &str, arguments: &[ValueId], result: Option<Type>) -> Option<ValueId> {
        let call = self
            .state
            .builder
            .op(Llvm::Call)
            .attr("callee", Attr::Symbol(name.into()))
            .operands(arguments.iter().copied());
        let call = call.results(result).build();
        self.result_of(call)
    }

    pub(super) fn result_of(&self, op: OpId) -> Option<ValueId> {
        self.state.builder.body.op(op).results().next().map(|result| result.id)
    }

    /// Puts `block` after those that are there, and goes on in it.
    pub(super) fn enter(&mut self, block: BlockId) {
        match self.region {
            Some(region) => self.state.builder.attach(region, block),
            None => self.lacks_blocks = true,
        }
        self.state.builder.block = block;
        self.constants.clear();
    }

    pub(super) fn jump(&mut self, block: BlockId, arguments: Vec<ValueId>) {
        self.state.builder.op(Llvm::Br).operands(arguments).successors([block]).build();
    }

    pub(super) fn branch(&mut self, condition: ValueId, [taken, other]: [(BlockId, Vec<ValueId>); 2]) {
        let branch = self.state.builder.op(Llvm::CondBr).operand(condition).operands(taken.1).operands(other.1);
        branch.successors([taken.0, other.0]).build();
    }
}
