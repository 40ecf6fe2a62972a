//! The pointer, array and struct types that lowering builds. They are printed and never parsed.

use std::sync::LazyLock;

use mlir_lens_ir::Type;
use mlir_lens_ir::parametric::{
    Parameter, ParameterDefinition, ParameterKind, ParametricDefinition, ParametricValue, StaticDefinition,
};

use crate::StorageClass;

const WORD: ParameterKind = ParameterKind::Integer(0..=u32::MAX as i64);

static POINTER: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!spirv.ptr", "A pointer into a storage class.")
        .parameter(ParameterDefinition::new("pointee", ParameterKind::Type))
        .parameter(ParameterDefinition::new("class", ParameterKind::Keyword(vec![])))
        .build_lenient("`<` params `>`")
});

static ARRAY: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!spirv.array", "An array of a fixed length.")
        .parameter(ParameterDefinition::new("element", ParameterKind::Type))
        .parameter(ParameterDefinition::optional("stride", WORD))
        .parameter(ParameterDefinition::new("length", WORD))
        .build_lenient("`<` $length `x` $element (`,` `stride` `` `=` `` $stride^)? `>`")
});

static RUNTIME_ARRAY: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!spirv.rtarray", "An array as long as its buffer.")
        .parameter(ParameterDefinition::new("element", ParameterKind::Type))
        .parameter(ParameterDefinition::optional("stride", WORD))
        .build_lenient("`<` $element (`,` `stride` `` `=` `` $stride^)? `>`")
});

static STRUCT: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("!spirv.struct", "A struct. That of a bound buffer has one member, with an offset.")
        .parameter(ParameterDefinition::new("members", ParameterKind::list_of(ParameterKind::Type)))
        .parameter(ParameterDefinition::optional("offset", WORD))
        .build_lenient("`<` `(` $members (` ` `[` $offset^ `]`)? `)` `>`")
});

/// The parameters of one of these types.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Pointer(Type, StorageClass),
    /// Without a length, it is as long as the buffer.
    Array {
        element: Type,
        length: Option<u32>,
        stride: Option<u32>,
    },
    Struct(Vec<Type>),
    /// The struct around the contents of a bound buffer.
    Block(Type),
}

impl Shape {
    pub fn into_type(self) -> Type {
        let from_word = |word: Option<u32>| word.map_or(Parameter::Absent, |word| Parameter::Integer(word.into()));
        let from_types = |types: Vec<Type>| Parameter::List(types.into_iter().map(Parameter::Type).collect());
        let (definition, parameters) = match self {
            Shape::Pointer(pointee, class) => {
                (&POINTER, vec![Parameter::Type(pointee), Parameter::Keyword(format!("{class:?}").into())])
            }
            Shape::Array { element, length: None, stride } => {
                (&RUNTIME_ARRAY, vec![Parameter::Type(element), from_word(stride)])
            }
            Shape::Array { element, length, stride } => {
                (&ARRAY, vec![Parameter::Type(element), from_word(stride), from_word(length)])
            }
            Shape::Struct(members) => (&STRUCT, vec![from_types(members), Parameter::Absent]),
            Shape::Block(contents) => (&STRUCT, vec![from_types(vec![contents]), Parameter::Integer(0)]),
        };
        ParametricValue::new(definition, parameters).into()
    }

    pub fn from_type(ty: &Type) -> Option<Shape> {
        let Type::Dialect(value) = ty else { return None };
        let get_word = |name: &str| value.get_parameter(name).as_integer().map(|word| word as u32);
        if value.is_instance_of(&ARRAY) || value.is_instance_of(&RUNTIME_ARRAY) {
            let element = value.get_parameter("element").as_type()?.clone();
            return Some(Shape::Array { element, length: get_word("length"), stride: get_word("stride") });
        }
        if value.is_instance_of(&STRUCT) {
            let mut members = value.get_parameter("members").get_items().iter().filter_map(Parameter::as_type).cloned();
            let is_block = get_word("offset").is_some();
            return Some(if is_block { Shape::Block(members.next()?) } else { Shape::Struct(members.collect()) });
        }
        get_pointee(ty).map(|(pointee, class)| Shape::Pointer(pointee.clone(), class))
    }
}

pub(crate) fn get_pointee(pointer: &Type) -> Option<(&Type, StorageClass)> {
    let [pointee, class] = pointer.as_instance_of(&POINTER)?.get_parameters() else { return None };
    pointee.as_type().zip(class.as_keyword()?.parse().ok())
}
