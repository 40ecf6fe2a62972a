use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;

#[test]
fn every_built_in_format_compiles() {
    let definitions = BUILTIN_REGISTRY.dialects().flat_map(|dialect| dialect.ops());
    let errors = definitions.filter_map(|op| Some(format!("{}: {}", op.name, op.compile_format()?.err()?)));
    assert_eq!(errors.collect::<Vec<_>>(), [""; 0]);
}
