//! Each construct of `assemblyFormat`, and each error in a format string.

use std::sync::{Arc, LazyLock};

use mlir_lens_ir::definition::constraints::{ANY, ANY_ATTR, I64_ARRAY, INDEX, INDEX_ATTR, STRING, SYMBOL_NAME, UNIT};
use mlir_lens_ir::definition::{Blocks, Coverage, Dialect, DialectRegistry, op};
use mlir_lens_ir::format_syntax::FormatErrorCause;
use mlir_lens_ir::parse::{OperationState, Parser};
use mlir_lens_ir::print::{Options, Printer, print};
use mlir_lens_ir::{Attr, Op, OpDefinition, VerifyResult, parse};

fn create_op(name: &str) -> OpDefinition {
    op(name, "")
}

/// Declares an op whose parts are all optional, so that a format may bind any subset of them.
fn create_optional_op(name: &str) -> OpDefinition {
    create_op(name)
        .optional_operand("x", ANY)
        .results("outs", ANY)
        .optional_attr("size", INDEX_ATTR)
        .optional_attr("label", STRING)
        .optional_attr("flag", UNIT)
        .optional_attr("any", ANY_ATTR)
}

fn parse_stars<'a>(parser: &mut Parser<'a>, state: &mut OperationState<'a>) -> VerifyResult {
    let count = std::iter::from_fn(|| parser.eat("*").then_some(())).count();
    if count > 0 {
        state.attrs.set("size", Attr::index(count as i64));
    }
    Ok(())
}

fn print_stars<'a>(printer: &mut Printer<'a>, op: Op<'a>) {
    printer.text("*".repeat(op.int("size").unwrap_or(0) as usize));
}

fn define_ops() -> Vec<OpDefinition> {
    vec![
        create_op("scope").region("body", Blocks::Any).format("$body"),
        create_op("literals")
            .format("`a` `(` `b.c` `,` `)` `[` `]` `->` `<` `...` `>` `=` `{` `?` `}` `:` `+` `-` `*` `|`"),
        create_op("whitespace").format("` ` `(` `a` `` `:` `\\n` `` `)`"),
        create_op("variables")
            .operand("lhs", ANY)
            .operands("rest", INDEX)
            .result("out", ANY)
            .attr("name", SYMBOL_NAME)
            .same_type(&["lhs", "out"])
            .format("$name $lhs `[` $rest `]` attr-dict `:` type($lhs)"),
        create_op("lists")
            .operands("first", ANY)
            .operands("second", ANY)
            .results("outs", ANY)
            .format("operands attr-dict `:` type(operands) `->` type(results)"),
        create_op("functional")
            .operand("index", INDEX)
            .operands("args", ANY)
            .results("outs", ANY)
            .format("$index `(` $args `)` `:` functional-type($args, $outs)"),
        create_optional_op("qualified").format("qualified($size) $x `:` qualified(type($x))"),
        create_optional_op("number").format("$size `index`"),
        create_optional_op("keyword").format("$label $flag attr-dict-with-keyword"),
        create_optional_op("properties").format("$size prop-dict attr-dict"),
        create_optional_op("groups")
            .format("(`fast` $flag^)? ($x^ (`by` $size^)? `:` type($x))? (`->` type($outs)^)? ($any^)?"),
        create_optional_op("else").format("(`on` $flag^):(`off`)? (`auto`):(`size` $size^)?"),
        create_optional_op("oilist").format("oilist(`size` `(` $size `)` | `fast` $flag | `of` $x `:` type($x))"),
        create_optional_op("custom")
            .directive("Stars", parse_stars, print_stars)
            .format("$label (custom<Stars>($size, ref($label), \"1\")^ `stars`)? attr-dict"),
        create_op("indices")
            .operands("a", INDEX)
            .operands("b", INDEX)
            .attr("sa", I64_ARRAY)
            .attr("sb", I64_ARRAY)
            .format(
                "custom<DynamicIndexList>($a, $sa) \
                 custom<DynamicIndexList>($b, $sb, \"{}\", \"Delimiter::Paren\")",
            ),
        create_op("reordered")
            .region("a", Blocks::Any)
            .region("b", Blocks::Any)
            .regions("rest", Blocks::Any)
            .format("`rest` $rest `b` $b (`a` $a^)?"),
        create_op("regions").region("a", Blocks::Any).region("b", Blocks::Any).format("regions"),
        create_op("branch").successor("default").successors("cases").format("`[` $cases `]` `or` $default"),
        create_op("successors").successor("a").successor("b").format("successors"),
        create_optional_op("unknown").format(String::from("custom<Missing>($x) attr-dict")),
    ]
}

static REGISTRY: LazyLock<Arc<DialectRegistry>> = LazyLock::new(|| {
    Arc::new(DialectRegistry::new(&[]).with_dialect(Dialect::new("t", Coverage::Complete, define_ops()).unwrap()))
});

/// Parses `text` in a region that defines `%i`, `%f`, `^a` and `^b`, and prints it without indentation.
fn reprint(text: &str, generic: bool) -> Result<String, String> {
    const HEADER: &str = "t.scope {\n^entry(%i: index, %f: f32):\n";
    const FOOTER: &str = "\n^a:\n^b:\n}";
    let result = parse(format!("{HEADER}{text}{FOOTER}").into(), &REGISTRY, &(), None);
    if let Some(diagnostic) = result.diagnostics.first() {
        return Err(diagnostic.message.to_string());
    }
    let printed = print(&result.body, result.body.ops(), Options { generic, indent: "", ..Options::default() });
    let (start, end) = (printed.find("):\n").unwrap() + 3, printed.rfind("\n^a:").unwrap());
    Ok(printed[start..end].into())
}

/// Pairs of a custom form and the equivalent generic form.
const FORMS: &[(&str, &str)] = &[
    ("t.literals a(b.c,) [] -> <...> = {?} : + - * |", r#""t.literals"() : () -> ()"#),
    ("t.whitespace (a:\n)", r#""t.whitespace"() : () -> ()"#),
    ("%r = t.variables @s %f[] : f32", r#"%r = "t.variables"(%f) <{name = "s"}> : (f32) -> f32"#),
    (
        "%r = t.variables @s %f[%i, %i] {note} : f32",
        r#"%r = "t.variables"(%f, %i, %i) <{name = "s"}> {note} : (f32, index, index) -> f32"#,
    ),
    (
        "%r = t.lists %i, %f {operandSegmentSizes = array<i32: 1, 1>} : index, f32 -> i1",
        r#"%r = "t.lists"(%i, %f) <{operandSegmentSizes = array<i32: 1, 1>}> : (index, f32) -> i1"#,
    ),
    ("%r = t.functional %i(%f) : (f32) -> i1", r#"%r = "t.functional"(%i, %f) : (index, f32) -> i1"#),
    ("t.qualified 4 : index %f : f32", r#""t.qualified"(%f) <{size = 4 : index}> : (f32) -> ()"#),
    ("t.number index", r#""t.number"() : () -> ()"#),
    ("t.keyword", r#""t.keyword"() : () -> ()"#),
    (r#"t.keyword "a" unit attributes {note}"#, r#""t.keyword"() <{label = "a", flag}> {note} : () -> ()"#),
    ("t.properties {note}", r#""t.properties"() {note} : () -> ()"#),
    ("t.properties 4 <{flag}> {note}", r#""t.properties"() <{size = 4 : index, flag}> {note} : () -> ()"#),
    ("t.groups", r#""t.groups"() : () -> ()"#),
    ("t.groups fast %f : f32", r#""t.groups"(%f) <{flag}> : (f32) -> ()"#),
    ("%r = t.groups %f by 2 : f32 -> i1", r#"%r = "t.groups"(%f) <{size = 2 : index}> : (f32) -> i1"#),
    ("t.groups true", r#""t.groups"() <{any = true}> : () -> ()"#),
    ("t.else on auto", r#""t.else"() <{flag}> : () -> ()"#),
    ("t.else off size 2", r#""t.else"() <{size = 2 : index}> : () -> ()"#),
    ("t.oilist", r#""t.oilist"() : () -> ()"#),
    ("t.oilist size(2) fast of %f : f32", r#""t.oilist"(%f) <{size = 2 : index, flag}> : (f32) -> ()"#),
    ("t.custom", r#""t.custom"() : () -> ()"#),
    ("t.custom *** stars", r#""t.custom"() <{size = 3 : index}> : () -> ()"#),
    (
        "t.indices [%i, 4] ()",
        "\"t.indices\"(%i) <{sa = array<i64: -9223372036854775808, 4>, sb = array<i64>, \
         operandSegmentSizes = array<i32: 1, 0>}> : (index) -> ()",
    ),
    ("t.reordered rest b {\nt.groups\n}", "\"t.reordered\"() ({\n}, {\n\"t.groups\"() : () -> ()\n}) : () -> ()"),
    (
        "t.reordered rest {\nt.oilist\n}, {\n} b {\n} a {\nt.groups\n}",
        "\"t.reordered\"() ({\n\"t.groups\"() : () -> ()\n}, {\n}, {\n\"t.oilist\"() : () -> ()\n}, {\n}) : () -> ()",
    ),
    ("t.regions {\n}, {\n}", "\"t.regions\"() ({\n}, {\n}) : () -> ()"),
    ("t.branch[] or ^a", r#""t.branch"()[^a] : () -> ()"#),
    ("t.branch[^b, ^b] or ^a", r#""t.branch"()[^a, ^b, ^b] : () -> ()"#),
    ("t.successors ^b, ^a", r#""t.successors"()[^b, ^a] : () -> ()"#),
];

#[test]
fn custom_forms_parse_print_and_round_trip() {
    for &(custom, generic) in FORMS {
        assert_eq!(reprint(custom, true).as_deref(), Ok(generic));
        assert_eq!(reprint(generic, false).as_deref(), Ok(custom));
        assert_eq!(reprint(custom, false).as_deref(), Ok(custom));
    }
}

#[test]
fn oilist_clauses_parse_in_any_order() {
    assert_eq!(reprint("t.oilist of %f : f32 fast size(2)", false).unwrap(), "t.oilist size(2) fast of %f : f32");
}

#[test]
fn input_that_does_not_match_the_format_is_an_error() {
    for (text, expected) in [
        ("t.literals b", "expected 'a'"),
        ("t.else auto", "expected 'off'"),
        ("t.custom * moons", "expected 'stars'"),
        ("t.indices [1] [2]", "expected '('"),
        ("t.regions {}", "'t.regions' op expected 2 regions, but found 1"),
        (
            "t.oilist fast fast",
            "custom op 't.oilist' `fast` clause can appear at most once in the expansion of the oilist directive",
        ),
    ] {
        assert_eq!(reprint(text, false), Err(expected.into()), "{text}");
    }
}

#[test]
fn op_with_unknown_custom_directive_is_skipped_without_error() {
    let error = REGISTRY.op("t.unknown").unwrap().compile_format().unwrap().unwrap_err();
    assert_eq!(error.cause, FormatErrorCause::UnknownCustomDirective("Missing".into()));
    assert!(reprint("t.unknown %f <any text>\nt.else on auto", false).unwrap().ends_with("\nt.else on auto"));
    let generic = r#""t.unknown"(%f) : (f32) -> ()"#;
    assert_eq!(reprint(generic, false).unwrap(), generic);
}

fn get_compile_error(source: &str) -> Option<String> {
    let definition =
        create_op("op").operand("lhs", ANY).operands("rest", ANY).result("out", ANY).attr("required", STRING);
    let definition = definition.optional_attr("size", INDEX_ATTR).region("body", Blocks::Any).successor("dest");
    definition.format(source.to_owned()).compile_format()?.err().map(ToString::to_string)
}

#[test]
fn invalid_formats_report_offset_and_cause() {
    const DUPLICATE: &str = "this element binds a variable that an earlier element binds";
    const REQUIRED: &str = "a required element is not valid in an optional group or an 'oilist' clause";
    const FIRST: &str = "an optional group must start with a literal, a variable or a custom directive";
    for (source, offset, message) in [
        ("$lhs )", 5, "expected a format element"),
        ("é", 0, "expected a format element"),
        ("$ lhs", 1, "expected a variable name"),
        ("`a", 0, "missing closing `"),
        (r#"custom<A>("\")"#, 10, "missing closing \""),
        ("$lhs `a b`", 5, "literal 'a b' is not a keyword, punctuation or whitespace"),
        ("custom(", 6, "expected '<'"),
        ("custom<>", 7, "expected the name of a custom directive"),
        ("type($lhs $rest)", 10, "expected ',' or ')'"),
        ("($size^)", 8, "expected '?'"),
        ("$size^", 5, "an anchor must be directly inside an optional group"),
        ("($size)?", 0, "an optional group must have 1 anchor, but has 0"),
        ("($size^):($rest^)?", 0, "an optional group must have 1 anchor, but has 2"),
        (&"(".repeat(100), 32, "elements are nested more than 32 levels deep"),
        ("(`a` $required^)?", 5, "an anchor must bind an optional or variadic variable"),
        ("(`a`^)?", 1, "an anchor must bind an optional or variadic variable"),
        ("(type($rest)^)?", 1, FIRST),
        ("():($size^)?", 0, FIRST),
        ("($size^ $lhs)?", 8, REQUIRED),
        ("oilist(`a` attr-dict)", 11, REQUIRED),
        ("oilist($size)", 7, "an 'oilist' clause must start with a literal"),
        ("$missing", 0, "unknown variable '$missing'"),
        ("params", 0, "unknown directive 'params'"),
        ("$out", 0, "result '$out' is only valid in 'type' or 'functional-type'"),
        ("results", 0, "'results' is only valid in 'type' or 'functional-type'"),
        ("type($size)", 5, "unknown operand or result '$size'"),
        ("type(regions)", 5, "expected an operand, a result, 'operands' or 'results'"),
        ("functional-type(operands)", 0, "this directive takes 2 argument(s), but has 1"),
        ("qualified($lhs)", 0, "the argument of 'qualified' must be an attribute or a 'type' directive"),
        ("ref($lhs)", 0, "'ref' is only valid as an argument of a custom directive"),
        ("custom<A>(ref($lhs))", 14, "the argument of 'ref' must be bound by an earlier element"),
        ("custom<A>(`a`)", 10, "expected a variable or a directive that binds one"),
        ("custom<A>(functional-type(operands, results))", 10, "'functional-type' is not valid as an argument"),
        ("$lhs $lhs", 5, DUPLICATE),
        ("$lhs operands", 5, DUPLICATE),
        ("type(results) type($out)", 14, DUPLICATE),
        ("regions $body", 8, DUPLICATE),
        ("attr-dict attr-dict-with-keyword", 10, DUPLICATE),
        ("", 0, "the format does not bind '$lhs'"),
        ("operands", 8, "the format does not bind '$body'"),
        ("operands regions", 16, "the format does not bind '$dest'"),
        ("custom<A>($lhs) $missing", 16, "unknown variable '$missing'"),
        ("$lhs custom<A>($body, $dest)", 5, "unknown custom directive 'A'"),
    ] {
        assert_eq!(get_compile_error(source), Some(format!("offset {offset}: {message}")), "{source}");
    }
}

#[test]
fn every_prefix_of_a_format_is_rejected_without_panic() {
    let source =
        "$lhs (`a` $size^):(`\\n`)? oilist(`b` $rest | `c`) custom<A>(ref($lhs), \"é\\\"\") qualified(type($out))";
    for (end, _) in source.char_indices() {
        assert!(get_compile_error(&source[..end]).is_some(), "{}", &source[..end]);
    }
}
