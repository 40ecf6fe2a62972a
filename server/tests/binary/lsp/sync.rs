use mlir_lens_lsp_client::{range, replace};
use serde_json::{Value, json};

use super::{URI, shut_down, spawn, start, start_on};
use crate::{HEAP, ILLEGAL_TYPE, REDEFINED};

#[test]
fn columns_follow_the_agreed_encoding() {
    for (offered, agreed, column) in [(json!(null), "utf-16", 41), (json!(["utf-16", "utf-8"]), "utf-8", 44)] {
        let mut client = spawn();
        let capabilities =
            client.initialize(json!({ "capabilities": { "general": { "positionEncodings": offered } } }));
        assert_eq!(capabilities["positionEncoding"], agreed);
        client.open(URI, &ILLEGAL_TYPE.replace('\n', "\r\n"));
        let (start, end) = ((1, column), (1, column + 3));
        let diagnostic = &client.diagnostics(URI, 1)[0];
        assert_eq!((&diagnostic["range"], &diagnostic["severity"]), (&range(start, end), &json!(1)));
        client.change(URI, 2, &[replace(start, end, "f64")]);
        assert_eq!(client.diagnostics(URI, 2), [] as [Value; 0]);
    }
}

#[test]
fn changes_apply_one_after_another() {
    let mut client = start_on(HEAP, json!({}));
    let past_the_end = replace((900, 0), (901, 5), "// end");
    let backwards = replace((0, 2), (0, 0), "\n");
    client.change(URI, 7, &[json!({ "text": format!("xx{REDEFINED}") }), past_the_end, backwards]);
    let [diagnostic] = &client.diagnostics(URI, 7)[..] else { panic!("one diagnostic") };
    assert_eq!(diagnostic["range"], range((3, 2), (3, 4)));
    assert_eq!(diagnostic["relatedInformation"][0]["location"], json!({ "uri": URI, "range": range((2, 2), (2, 4)) }));
}

#[test]
fn any_uri_comes_back_as_it_was_sent() {
    let mut client = spawn();
    let root = "file:///nowhere/[root]";
    client.initialize(json!({ "rootUri": root, "workspaceFolders": [{ "uri": root, "name": "root" }] }));
    for uri in ["untitled:Untitled-1", "git:/a.mlir?ref=1#x", "file:///c%3A/a.mlir", "file:///[é] 100%.mlir", "a.mlir"]
    {
        client.open(uri, REDEFINED);
        assert_eq!(client.diagnostics(uri, 1)[0]["relatedInformation"][0]["location"]["uri"], uri);
    }
}

#[test]
fn two_escapings_of_a_path_are_one_document() {
    let mut client = start(json!({}));
    client.open("file:///nowhere/a[1].mlir", HEAP);
    client.change("file:///nowhere/%61%5b1%5d.mlir", 2, &[json!({ "text": REDEFINED })]);
    assert_eq!(client.diagnostics("file:///nowhere/a[1].mlir", 2).len(), 1);
}

#[test]
fn uris_that_differ_in_any_component_are_two_documents() {
    for uris in [
        ["file://h1/a.mlir", "file://h2/a.mlir"],
        ["file://h1/a.mlir", "file:///a.mlir"],
        ["file:///a.mlir?v=1", "file:///a.mlir?v=2"],
        ["file:///a.mlir#1", "file:///a.mlir"],
        ["file:///%E8.mlir", "file:///%E9.mlir"],
        ["file:///[%E8].mlir", "file:///[%E9].mlir"],
        ["file:///a%2Fb.mlir", "file:///a/b.mlir"],
        ["git:/a%3Fb", "git:/a?b"],
    ] {
        let mut client = start(json!({}));
        client.open(uris[0], HEAP);
        client.open(uris[1], &HEAP.replace("first", "other"));
        for (uri, expected) in uris.into_iter().zip(["first(", "other("]) {
            assert!(client.hover(uri, (0, 12)).to_string().contains(expected), "{uri}");
        }
    }
}

#[test]
fn a_flood_of_edits_never_publishes_an_older_version() {
    let mut client = start_on(&HEAP.repeat(50), json!({}));
    for version in 2..=1000 {
        client.change(URI, version, &[replace((0, 0), (0, 0), "\n")]);
    }
    // Once this is answered, the server has seen every edit.
    let id = client.start_request("no/such", Value::Null);
    let mut versions = vec![0];
    let mut answered = false;
    while !(answered && versions.ends_with(&[1000])) {
        let message = client.receive(|_| true);
        answered |= message["id"] == id;
        if let Some(version) = message["params"]["version"].as_u64() {
            assert!(version > versions[versions.len() - 1] && (!answered || version == 1000), "{version} {versions:?}");
            versions.push(version);
        }
    }
}

#[test]
fn closing_clears_the_diagnostics_for_good() {
    let mut client = start_on(&HEAP.repeat(500), json!({}));
    client.close(URI);
    client.change(URI, 2, &[replace((0, 0), (0, 0), "\n")]);
    while client.wait_for("textDocument/publishDiagnostics") != json!({ "uri": URI, "diagnostics": [] }) {}
    shut_down(&mut client);
    assert_eq!(client.backlog().count(), 0);
}

#[test]
fn a_reopened_document_is_published_again() {
    let mut client = start_on(REDEFINED, json!({}));
    let first = client.diagnostics(URI, 1);
    client.close(URI);
    client.open(URI, REDEFINED);
    assert_eq!(client.diagnostics(URI, 1), first);
}

#[test]
fn a_change_of_every_line_gives_what_the_whole_text_does() {
    let line = |number| format!("%v{number} = arith.constant 1 : i32 // é\n");
    let mut lines: Vec<String> = (0..300).map(line).collect();
    let mut client = start_on(&lines.concat(), json!({}));
    let scattered = (0..300).map(|number| number * 7 % 300).filter(|at| at % 3 > 0);
    let change = |at: usize| {
        let (count, text) = [(0, "%"), (2, ""), (1, "é\t")][at / 3 % 3];
        lines[at].replace_range(..count, text);
        replace((at as _, 0), (at as _, count as _), text)
    };
    client.change(URI, 2, &Vec::from_iter(scattered.map(change)));
    let piecemeal = client.diagnostics(URI, 2);
    client.change(URI, 3, &[json!({ "text": lines.concat() })]);
    assert!(piecemeal.len() > 50);
    assert_eq!(piecemeal, client.diagnostics(URI, 3));
}

#[test]
fn a_flood_of_one_error_is_cut_and_hides_no_other() {
    let flood: String = (0..1500).map(|number| format!("func.func private @f{number}(!gone)\n")).collect();
    let diagnostics = start_on(&(flood + "func.func private @g(!other)"), json!({})).diagnostics(URI, 1);
    assert_eq!(diagnostics.len(), 1000);
    assert_eq!(diagnostics[0]["message"], "502 more problems are not shown; `mlir-lens check` lists all");
    assert_eq!(diagnostics[999]["range"]["start"]["line"], 1500);
}
