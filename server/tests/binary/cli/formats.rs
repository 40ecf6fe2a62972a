use expect_test::expect;
use serde_json::{Value, json};

use super::{run, run_on};
use crate::test_directory::TestDirectory;
use crate::{HEAP, ILLEGAL_TYPE, REDEFINED};

#[test]
fn human_shows_the_source() {
    let outcome = run_on(REDEFINED, "check a.mlir");
    expect![[r#"
        error[redefined]: redefinition of SSA value '%x'
         --> a.mlir:3:3
          |
        3 |   %x = arith.constant 2 : i32
          |   ^^
          |
        note: previously defined here
         --> a.mlir:2:3
          |
        2 |   %x = arith.constant 1 : i32
          |   ^^

    "#]]
    .assert_eq(&outcome.stdout);
    let ending = "1 error and 0 warnings in 1 file\nFor an example and its fix, run `mlir-lens explain redefined`\n";
    assert_eq!((outcome.code, outcome.stderr.as_str()), (1, ending));
}

#[test]
fn human_stays_short_on_a_long_line() {
    let long = "é".repeat(1 << 20);
    let text = ILLEGAL_TYPE.replace("é😀", &long).replace("f80", &format!("f80 // {long}"));
    let printed = run_on(&text, "check a.mlir").stdout;
    assert!(printed.len() < 2000, "{} bytes", printed.len());
    assert!(printed.contains(&format!("a.mlir:2:{}", (1 << 20) + 39)) && printed.contains("-> f80"), "{printed}");

    let long_name = HEAP.replace("return %loaded", &format!("return %{}", "x".repeat(1 << 21)));
    assert!((1..3000).contains(&run_on(&long_name, "check a.mlir").stdout.len()));
}

#[test]
fn json_counts_characters_from_1() {
    let [mut line]: [Value; 1] = run_on(ILLEGAL_TYPE, "check --format json a.mlir").json_lines().try_into().unwrap();
    assert!(line["message"].take().as_str().unwrap().contains("supported by EmitC, but got 'f80'"));
    let expected = json!({
        "path": "a.mlir", "line": 2, "column": 41, "end_line": 2, "end_column": 44,
        "severity": "error", "code": "emitc-type", "message": null,
    });
    assert_eq!(line, expected);
}

#[test]
fn sarif_is_one_log_even_without_results() {
    let log = |text| {
        let outcome = run(&TestDirectory::with(&[("[a] b.mlir", text)]), "check --format sarif .");
        serde_json::from_str::<Value>(&outcome.stdout).unwrap()
    };
    assert_eq!(log(HEAP)["runs"][0]["results"], json!([]));

    let run = &log(REDEFINED)["runs"][0];
    let result = &run["results"][0];
    assert_eq!((&result["level"], &result["ruleId"]), (&json!("error"), &run["tool"]["driver"]["rules"][0]["id"]));
    let location = json!({
        "artifactLocation": { "uri": "%5Ba%5D%20b.mlir" },
        "region": { "startLine": 3, "startColumn": 3, "endLine": 3, "endColumn": 5 },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], location);
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
}

#[test]
fn github_escapes_paths_and_messages() {
    let folder = TestDirectory::with(&[("a,b.mlir", REDEFINED), ("c.mlir", ILLEGAL_TYPE)]);
    let printed = run(&folder, "check --format github .").stdout;
    let [first, second] = printed.lines().collect::<Vec<_>>()[..] else { panic!("{printed}") };
    assert!(first.starts_with("::error file=a%2Cb.mlir,line=3,col=3,endColumn=5,endLine=3,title="), "{first}");
    assert!(first.contains("'%25x'") && second.contains("'f80'%0A"), "{printed}");
}

#[test]
fn text_from_the_file_is_not_markup_in_any_format() {
    let text = "func.func @f() {\n  call @\"{0}[a](b)\\1B[31m\"() : () -> ()\n  return\n}\n";
    let printed = |format: &str| run_on(text, &format!("check --format {format} a.mlir")).stdout;
    let log: Value = serde_json::from_str(&printed("sarif")).unwrap();
    let message = log["runs"][0]["results"][0]["message"]["text"].as_str().unwrap();
    assert!(message.contains(r"{{0}}\[a\](b)\\1B\[31m"), "{message}");
    let help = &log["runs"][0]["tool"]["driver"]["rules"][0]["help"];
    for text in [&help["text"], &help["markdown"]].map(|text| text.as_str().unwrap()) {
        assert!(text.contains("{{") && !text.replace("{{", "").replace("}}", "").contains(['{', '}']), "{text}");
    }
    assert!(printed("github").contains(r"{0}[a](b)\1B[31m"));
    assert!(!printed("human").contains('\u{1b}'));
}
