//! The attributes of the `spirv` dialect that configure lowering to SPIR-V.

use std::fmt::{self, Display};
use std::sync::{Arc, LazyLock};

use mlir_lens_ir::parametric::{
    CustomDirective, Parameter, ParameterDefinition, ParameterError, ParameterKind, ParameterParser,
    ParametricDefinition, StaticDefinition,
};

/// SPIR-V's enumerations grow with each release, so the back end checks the keywords.
const KEYWORD: ParameterKind = ParameterKind::Keyword(Vec::new());
const UNSIGNED: ParameterKind = ParameterKind::Integer(0..=i64::MAX);

pub static VCE: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("#spirv.vce", "A version of SPIR-V, with capabilities and extensions.")
        .parameter(ParameterDefinition::new("version", KEYWORD))
        .parameter(ParameterDefinition::new("capabilities", ParameterKind::list_of(KEYWORD)))
        .parameter(ParameterDefinition::new("extensions", ParameterKind::list_of(KEYWORD)))
        .build_lenient("`<` $version `,` `[` $capabilities `]` `,` `[` $extensions `]` `>`")
});

pub static RESOURCE_LIMITS: StaticDefinition = LazyLock::new(|| {
    let limit_names = [
        "max_compute_shared_memory_size",
        "max_compute_workgroup_invocations",
        "max_compute_workgroup_size",
        "subgroup_size",
        "min_subgroup_size",
        "max_subgroup_size",
        "cooperative_matrix_properties_khr",
        "cooperative_matrix_properties_nv",
    ];
    define_struct("#spirv.resource_limits", "The limits of a device.", &limit_names)
});

pub static ENTRY_POINT_ABI: StaticDefinition = LazyLock::new(|| {
    let parameter_names = ["workgroup_size", "subgroup_size", "target_width"];
    define_struct("#spirv.entry_point_abi", "The launch configuration of an entry point.", &parameter_names)
});

pub static TARGET_ENV: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("#spirv.target_env", "The features and limits of the target device.")
        .parameter(ParameterDefinition::new("triple", ParameterKind::Attribute))
        .parameter(ParameterDefinition::optional("api", KEYWORD))
        .parameter(ParameterDefinition::optional("device", ParameterKind::String))
        .parameter(ParameterDefinition::optional("limits", ParameterKind::Attribute))
        .directive(CustomDirective { name: "Device", parse: parse_device, print: print_device })
        .build_lenient("`<` $triple `,` (`api` `` `=` `` $api^ `,`)? (custom<Device>($device)^ `,`)? $limits `>`")
});

pub static INTERFACE_VAR_ABI: StaticDefinition = LazyLock::new(|| {
    ParametricDefinition::builder("#spirv.interface_var_abi", "The descriptor that an argument is bound to.")
        .parameter(ParameterDefinition::new("descriptor_set", UNSIGNED))
        .parameter(ParameterDefinition::new("binding", UNSIGNED))
        .parameter(ParameterDefinition::optional("storage_class", KEYWORD))
        .build_lenient("`<` `(` $descriptor_set `,` $binding `)` (`,` $storage_class^)? `>`")
});

fn define_struct(name: &str, doc: &str, parameter_names: &[&str]) -> Arc<ParametricDefinition> {
    let parameters = parameter_names.iter().map(|name| ParameterDefinition::optional(name, ParameterKind::Attribute));
    let builder = parameters.fold(ParametricDefinition::builder(name, doc), |builder, it| builder.parameter(it));
    builder.build_lenient("`<` struct(params) `>`")
}

/// Parses `vendor`, `vendor:type` or `vendor:type:id`.
fn parse_device(parser: &mut dyn ParameterParser) -> Result<Parameter, ParameterError> {
    let mut device = parser.parse_keyword(&[])?.to_string();
    if parser.eat_literal(":") {
        device = format!("{device}:{}", parser.parse_keyword(&[])?);
        if parser.eat_literal(":") {
            device = format!("{device}:{}", parser.parse_integer()?);
        }
    }
    Ok(Parameter::String(device.into()))
}

fn print_device(device: &Parameter, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if let Parameter::String(text) = device { text.fmt(f) } else { device.fmt(f) }
}
