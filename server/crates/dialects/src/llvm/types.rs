//! The dialect's pointer, struct, array and void types.

use std::cell::OnceCell;
use std::fmt::{self, Display};
use std::sync::LazyLock;

use mlir_lens_ir::parametric::{
    CustomDirective, Parameter, ParameterDefinition, ParameterError, ParameterKind, ParameterParser,
    ParametricDefinition, ParametricValue, StaticDefinition,
};
use mlir_lens_ir::{Shaped, Type};

pub static POINTER: StaticDefinition = LazyLock::new(|| {
    let address_space = ParameterDefinition::new("addressSpace", ParameterKind::Integer(0..=u32::MAX.into()));
    ParametricDefinition::builder("!llvm.ptr", "A pointer without a pointee type.")
        .parameter(address_space.with_default(Parameter::Integer(0)))
        .build_lenient("(`<` $addressSpace^ `>`)?")
});

pub static ARRAY: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!llvm.array", "A fixed number of elements of one type.")
        .parameter(ParameterDefinition::new("elementCount", ParameterKind::Integer(0..=i64::MAX)))
        .parameter(ParameterDefinition::new("elementType", ParameterKind::Type))
        .directive(MEMBER_TYPE)
        .build_lenient("`<` $elementCount `x` custom<MemberType>($elementType) `>`")
});

/// A named or packed struct does not match this, and so is opaque.
pub static STRUCT: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!llvm.struct", "A sequence of members of any types.")
        .parameter(ParameterDefinition::new("members", ParameterKind::list_of(ParameterKind::Type)))
        .directive(MEMBER_TYPE)
        .build_lenient("`<` `(` custom<MemberType>($members) `)` `>`")
});

pub static VOID: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!llvm.void", "The result type of a function without a result.").build_lenient("")
});

/// A type inside an array or struct, where the prefix `!llvm.` is optional.
const MEMBER_TYPE: CustomDirective =
    CustomDirective { name: "MemberType", parse: parse_member_type, print: print_member_type };

fn parse_member_type(parser: &mut dyn ParameterParser) -> Result<Parameter, ParameterError> {
    let start = parser.get_position();
    parser.eat_literal("!llvm.");
    let definition = [&POINTER, &ARRAY, &STRUCT].into_iter().find(|it| parser.eat_literal(it.get_mnemonic()));
    if let Some(definition) = definition {
        return Ok(Parameter::Type(parser.parse_nested(definition)?.into()));
    }
    let ty = if parser.is_at("!") { None } else { Some(parser.parse_type()?) };
    ty.filter(is_member_type).map(Parameter::Type).ok_or_else(|| parser.create_error(start, "expected an LLVM type"))
}

fn is_member_type(ty: &Type) -> bool {
    let is_scalar = |ty: &Type| ty.is_signless() || ty.is_float() || ty.as_instance_of(&POINTER).is_some();
    let is_flat = |vector: &Shaped| vector.rank() == 1 && is_scalar(&vector.element);
    is_scalar(ty) || matches!(ty, Type::Vector(vector) if is_flat(vector))
}

fn print_member_type(member: &Parameter, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match member {
        Parameter::Type(Type::Dialect(value)) if value.get_definition().name.starts_with("!llvm.") => {
            f.write_str(value.get_definition().get_mnemonic())?;
            value.display_body().fmt(f)
        }
        _ => member.fmt(f),
    }
}

#[derive(Debug, PartialEq)]
pub enum Composite {
    /// With its address space.
    Pointer(u32),
    Struct(Vec<Type>),
    Array(u64, Type),
}

pub fn pointer(space: u32) -> Type {
    let create_pointer = |space: u32| ParametricValue::new(&POINTER, vec![Parameter::Integer(space.into())]).into();
    thread_local! {
        /// One for each thread, since lowering threads would contend for a shared reference count.
        static DEFAULT_POINTER: OnceCell<Type> = const { OnceCell::new() };
    }
    if space == 0 {
        DEFAULT_POINTER.with(|it| it.get_or_init(|| create_pointer(0)).clone())
    } else {
        create_pointer(space)
    }
}

pub fn structure(members: &[Type]) -> Type {
    ParametricValue::new(&STRUCT, vec![Parameter::List(members.iter().cloned().map(Parameter::Type).collect())]).into()
}

pub fn array(count: u64, element: &Type) -> Type {
    ParametricValue::new(&ARRAY, vec![Parameter::Integer(count.cast_signed()), Parameter::Type(element.clone())]).into()
}

/// What `llvm.cmpxchg` gives: the old value, and whether it was replaced.
pub fn exchanged(value: &Type) -> Type {
    structure(&[value.clone(), Type::I1])
}

/// The parameters of a pointer, an array, or a struct that is neither named nor packed.
pub fn composite(ty: &Type) -> Option<Composite> {
    let Type::Dialect(value) = ty else { return None };
    match value.get_parameters() {
        [Parameter::Integer(space)] if value.is_instance_of(&POINTER) => Some(Composite::Pointer(*space as u32)),
        [Parameter::List(members)] if value.is_instance_of(&STRUCT) => {
            Some(Composite::Struct(members.iter().filter_map(Parameter::as_type).cloned().collect()))
        }
        [Parameter::Integer(count), Parameter::Type(element)] if value.is_instance_of(&ARRAY) => {
            Some(Composite::Array(count.cast_unsigned(), element.clone()))
        }
        _ => None,
    }
}

/// The type at `position` in a struct or an array.
pub fn member(container: &Type, position: &[i64]) -> Option<Type> {
    let member = position.iter().try_fold(container, |ty, &index| match ty.as_instance_of(&STRUCT) {
        Some(value) => value.get_parameter("members").get_items().get(usize::try_from(index).ok()?)?.as_type(),
        None => match ty.as_instance_of(&ARRAY)?.get_parameters() {
            [Parameter::Integer(count), Parameter::Type(element)] if (0..*count).contains(&index) => Some(element),
            _ => None,
        },
    });
    member.cloned()
}
