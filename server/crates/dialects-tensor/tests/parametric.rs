//! Dialect types and attributes with parsed parameters, both built in and defined at run time.

use std::sync::Arc;

use mlir_lens_dialects::llvm::types::{array, pointer, structure};
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::definition::Coverage;
use mlir_lens_ir::parametric::{
    DefinitionBuilder, Parameter, ParameterDefinition, ParameterKind, ParametricDefinition, ParametricValue,
};
use mlir_lens_ir::{Attr, Code, Diagnostic, Dialect, DialectRegistry, STACK_SIZE, Type, parse};

fn start_matrix() -> DefinitionBuilder {
    let element = ParameterDefinition::new("element", ParameterKind::Type)
        .with_constraint("a float type", |element| element.as_type().is_some_and(Type::is_float));
    ParametricDefinition::builder("!toy.matrix", "A matrix.")
        .parameter(ParameterDefinition::new("rows", ParameterKind::Integer(1..=i64::MAX)))
        .parameter(element)
        .parameter(ParameterDefinition::optional("order", ParameterKind::Keyword(vec!["row".into(), "column".into()])))
}

fn create_registry() -> Arc<DialectRegistry> {
    let matrix = start_matrix().build("`<` $rows `x` $element (`,` $order^)? `>`");
    let tiling = ParametricDefinition::builder("#toy.tiling", "Tile sizes.")
        .parameter(ParameterDefinition::new("sizes", ParameterKind::list_of(ParameterKind::Integer(0..=64))))
        .parameter(ParameterDefinition::new("padded", ParameterKind::Bool).with_default(Parameter::Bool(false)))
        .parameter(ParameterDefinition::optional("label", ParameterKind::String))
        .build("`<` struct(params) `>`");
    let pair = ParametricDefinition::builder("#toy.pair", "One or two attributes.")
        .parameter(ParameterDefinition::new("first", ParameterKind::Attribute))
        .parameter(ParameterDefinition::optional("second", ParameterKind::Attribute))
        .build("params");
    let dialect = Dialect::new("toy", Coverage::Partial, vec![]).unwrap();
    let dialect = [matrix, tiling, pair].into_iter().map(Result::unwrap).fold(dialect, Dialect::with_parametric);
    Arc::new(BUILTIN_REGISTRY.with_dialect(dialect))
}

const PREFIX: &str = "!float = f32\n\"test.op\"() {value = ";

fn parse_value(text: &str) -> (Attr, Vec<Diagnostic>) {
    let result = parse(format!("{PREFIX}{text}}} : () -> ()").into(), &create_registry(), &(), None);
    let value = result.body.ops().next().and_then(|op| op.get("value").cloned());
    (value.expect("the op has the attribute"), result.diagnostics)
}

#[track_caller]
fn parse_valid(text: &str) -> Attr {
    let (value, diagnostics) = parse_value(text);
    assert_eq!(diagnostics, [], "{text}");
    value
}

/// Prints the parameters of `text` by the format of its definition; `None` if it is opaque.
#[track_caller]
fn reformat(text: &str) -> Option<String> {
    let (Attr::Dialect(value) | Attr::Type(Type::Dialect(value))) = parse_valid(text) else { return None };
    Some(ParametricValue::new(value.get_definition(), value.get_parameters().to_vec()).to_string())
}

#[test]
fn formats_round_trip() {
    for text in [
        "!toy.matrix<4 x f32>",
        "!toy.matrix<4 x f32, column>",
        "#toy.tiling<sizes = []>",
        "#toy.tiling<sizes = [2, 4], padded = true, label = \"a>\">",
        "#toy<pair 1>",
        "#toy<pair [1], !toy.matrix<1 x f64>>",
        "!llvm.ptr",
        "!llvm.struct<()>",
        "!llvm.struct<(ptr<3>, array<2 x struct<(vector<[4]xf32>)>>)>",
        "#llvm.zero",
        "#gpu<dim x>",
        "#arith.fastmath<nnan, ninf>",
        "#spirv.interface_var_abi<(0, 1), Uniform>",
        "#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>",
        "#spirv.target_env<#spirv.vce<v1.0, [], [A, B]>, api=Vulkan, AMD:DiscreteGPU:7, #spirv.resource_limits<subgroup_size = 8>>",
        "#dlti.dl_spec<index = 32 : i64, \"dlti.endianness\" = \"big\">",
        "#dlti.function_pointer_alignment<32, function_dependent = true>",
    ] {
        assert_eq!(reformat(text).as_deref(), Some(text));
    }
}

#[test]
fn equivalent_spellings_are_equal_and_keep_their_text() {
    for (text, canonical) in [
        ("!toy<matrix<4xf32>>", "!toy.matrix<4 x f32>"),
        ("#toy.tiling<padded = false, sizes = [1]>", "#toy.tiling<sizes = [1]>"),
        ("!llvm.ptr<0>", "!llvm.ptr"),
        ("!llvm.struct<(i32,!llvm.ptr)>", "!llvm.struct<(i32, ptr)>"),
        ("#gpu.dim<y>", "#gpu<dim y>"),
        ("#dlti.dl_spec<#dlti.dl_entry<index, 32>>", "#dlti.dl_spec<index = 32 : i64>"),
    ] {
        assert_eq!(reformat(text).as_deref(), Some(canonical));
        assert_eq!(parse_valid(text), parse_valid(canonical));
        assert_eq!(parse_valid(text).to_string(), text);
    }
    let built = structure(&[pointer(1), array(2, &Type::I64)]);
    assert_eq!(parse_valid("!llvm.struct<(ptr<1>, array<2 x i64>)>"), Attr::Type(built));
}

#[test]
fn aliases_in_parameters_are_printed_expanded() {
    assert_eq!(parse_valid("!toy.matrix<4 x !float>").to_string(), "!toy.matrix<4 x f32>");
}

#[test]
fn differs_compares_parameters() {
    for (left, right, expected) in [
        ("!toy.matrix<4 x f32>", "!toy.matrix<8 x f32>", true),
        ("!toy.matrix<4 x f32>", "!toy.matrix<4 x !other.float>", false),
        ("!toy.matrix<4 x f32>", "i32", true),
        ("!toy.matrix<4 x f32>", "!toy.undefined", false),
        ("#toy<pair 1>", "#toy.tiling<sizes = []>", true),
        ("!llvm.ptr", "!llvm.ptr<1>", true),
        ("!llvm.ptr", "i32", false),
        ("#gpu.address_space<global>", "#gpu.address_space<private>", true),
        ("#arith.fastmath<nnan, ninf>", "#arith.fastmath<ninf, nnan>", false),
        ("#arith.fastmath<fast>", "#arith.fastmath<reassoc,nnan,ninf,nsz,arcp,contract,afn>", false),
        ("#spirv.resource_limits<>", "#spirv.resource_limits<subgroup_size = 32>", false),
    ] {
        assert_eq!(parse_valid(left).differs(&parse_valid(right)), expected, "{left} and {right}");
    }
}

#[test]
fn invalid_parameters_of_a_loaded_dialect_are_errors() {
    for (text, expected_text, expected_message) in [
        ("!toy.matrix<0 x f32>", "0", "expected an integer of at least 1 for parameter 'rows' of '!toy.matrix'"),
        ("!toy.matrix<4 x i32>", "i32", "expected a float type for parameter 'element' of '!toy.matrix'"),
        ("!toy.matrix<4, f32>", ",", "expected 'x'"),
        ("!toy.matrix", "x", "expected '<'"),
        ("!toy.matrix<4 x f32, z>", "z", "expected one of [row, column] for parameter 'order' of '!toy.matrix'"),
        ("#toy.tiling<padded = true>", "padded = true", "missing parameter 'sizes' of '#toy.tiling'"),
        ("#toy.tiling<size = [1]>", "size", "'#toy.tiling' has no parameter 'size'"),
        ("#toy.tiling<sizes = [], sizes = []>", "sizes", "duplicate parameter 'sizes'"),
        ("#toy<pair 1, 2, 3>", ",", "unexpected text after the parameters of '#toy.pair'"),
    ] {
        let (_, diagnostics) = parse_value(text);
        let source = format!("{PREFIX}{text}");
        let found: Vec<_> = diagnostics.iter().map(|it| (it.code, &source[it.span.range()], &*it.message)).collect();
        let expected_code = if text.starts_with('!') { Code::InvalidType } else { Code::InvalidAttribute };
        assert_eq!(found, [(expected_code, expected_text, expected_message)]);
    }
}

#[test]
fn unmatched_builtin_text_is_opaque() {
    for text in [
        "!llvm.ptr<f32>",
        "!llvm.struct<\"name\", (i32)>",
        "!llvm.struct<packed (i32)>",
        "!llvm.array<4 x index>",
        "#gpu.address_space<1>",
        "#dlti.dl_spec<#undefined>",
        "#llvm.zero : i32",
        "!toy.undefined<1>",
    ] {
        assert_eq!(reformat(text), None);
        assert_eq!(parse_valid(text).to_string(), text);
    }
}

#[test]
fn builtin_struct_attributes_skip_unknown_keys() {
    let actual = reformat("#spirv.entry_point_abi<future = [1], subgroup_size = 32>");
    assert_eq!(actual.as_deref(), Some("#spirv.entry_point_abi<subgroup_size = 32>"));
}

#[test]
fn a_boolean_parameter_may_be_an_integer() {
    let parse_alignment =
        |flag| parse_valid(&format!("#dlti.function_pointer_alignment<32, function_dependent = {flag}>"));
    assert_eq!(parse_alignment("1"), parse_alignment("true"));
}

#[test]
fn nesting_is_limited() {
    let check = || {
        assert_eq!(reformat(&format!("!llvm.{}i8{}", "array<1 x ".repeat(5000), ">".repeat(5000))), None);
        let (_, diagnostics) = parse_value(&format!("{}1{}", "#toy<pair ".repeat(5000), ">".repeat(5000)));
        let messages: Vec<_> = diagnostics.iter().map(|it| &it.message).collect();
        assert_eq!(messages, ["parameters are nested more than 250 levels deep"]);
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(check).unwrap().join().unwrap();
}

#[test]
fn malformed_formats_are_errors() {
    for (format, expected) in [
        ("$rows $element", "missing parameter 'order'"),
        ("params $rows", "duplicate parameter 'rows'"),
        ("$columns", "'!toy.matrix' has no parameter 'columns'"),
        ("(`<` $rows^)?", "required parameter 'rows' in an optional group"),
        ("(`<`^ $order)?", "the anchor of an optional group must contain a parameter"),
        ("custom<Shape>($rows)", "unknown custom directive 'Shape'"),
        ("attr-dict", "expected a parameter, or a directive with one parameter as its argument"),
    ] {
        let error = start_matrix().build(format).err().expect("the format is rejected").to_string();
        assert!(error.ends_with(expected), "{format}: {error}");
    }
}
