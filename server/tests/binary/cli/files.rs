//! No command loses, truncates or corrupts a file, or reaches one outside the directory that it was given.

use std::fs;

use mlir_lens_lsp_client::Client;
use serde_json::json;

use super::run;
use crate::HEAP;
use crate::test_directory::TestDirectory;

const UNFORMATTED: &str = "module {\nmodule {\n}\n}\n";
const FORMATTED: &str = "module {\n  module {\n  }\n}\n";

fn encode(text: &str, encoding: &str) -> Vec<u8> {
    match encoding {
        "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        "UTF-32LE" => text.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect(),
        _ => text.chars().flat_map(|character| u32::from(character).to_be_bytes()).collect(),
    }
}

fn read_text(directory: &TestDirectory, name: &str) -> String {
    fs::read_to_string(directory.file(name)).unwrap()
}

#[test]
fn every_command_refuses_utf16_and_utf32_by_name() {
    let directory = TestDirectory::with(&[]);
    let texts =
        [format!("\u{feff}{UNFORMATTED}"), UNFORMATTED.into(), format!("//一二三四五\n{UNFORMATTED}"), "\n".into()];
    for encoding in ["UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"] {
        for bytes in texts.iter().map(|text| encode(text, encoding)) {
            directory.write("a.mlir", &bytes);
            for command in
                ["fmt", "fmt --check", "fix", "check", "lower --to c", "transform", "explore", "doctor", "trust"]
            {
                run(&directory, &format!("{command} a.mlir"))
                    .assert_fails(2, &format!("a.mlir: the file is encoded as {encoding}"));
            }
            assert_eq!(fs::read(directory.file("a.mlir")).unwrap(), bytes);
        }
    }
}

#[test]
fn utf16_after_a_utf8_header_is_refused_and_a_stray_nul_is_not() {
    let directory = TestDirectory::with(&[("nul.mlir", "// a\0b\n")]);
    directory.write("a.mlir", [&b"// header\n"[..], &encode(UNFORMATTED, "UTF-16LE")].concat());
    run(&directory, "fmt a.mlir").assert_fails(2, "UTF-16");
    assert_eq!(run(&directory, "check nul.mlir").code, 0);
}

#[test]
fn the_server_neither_indexes_nor_formats_utf16() {
    let directory = TestDirectory::with(&[("plain.mlir", HEAP)]);
    let bytes = encode(&HEAP.replace("  ", ""), "UTF-16LE");
    directory.write("a.mlir", &bytes);
    let mut client = Client::spawn(crate::binary().arg("lsp"));
    client.initialize(json!({ "capabilities": {}, "rootUri": directory.uri("") }));
    assert_eq!(client.request("workspace/symbol", json!({ "query": "" })).as_array().map(Vec::len), Some(1));

    let uri = directory.uri("a.mlir");
    client.open(&uri, &String::from_utf8(bytes).unwrap());
    assert!(client.diagnostics(&uri, 1)[0]["message"].as_str().unwrap().contains("encoded as UTF-16LE"));
    let params = json!({ "textDocument": { "uri": uri }, "options": { "tabSize": 2, "insertSpaces": true } });
    assert_eq!(client.request("textDocument/formatting", params), json!(null));
}

#[test]
fn utf16_settings_are_refused_by_name() {
    let directory = TestDirectory::with(&[("a.mlir", HEAP)]);
    directory.write("mlir-lens.toml", encode("\u{feff}target = 'c'\n", "UTF-16LE"));
    run(&directory, "check a.mlir").assert_fails(2, "mlir-lens.toml: the file is encoded as UTF-16LE");
}

#[test]
fn terminal_color_codes_are_named() {
    for colored in ["func.func", "%value", "arith.constant", "memref<57xi32>", "index", "return"] {
        let text = HEAP.replace(colored, &format!("\u{1b}[1;32m{colored}\u{1b}[0m"));
        let checked = super::run_on(&text, "check --format json a.mlir").json_lines();
        assert!(checked[0]["message"].as_str().unwrap().contains("terminal color codes"), "{checked:?}");
        super::run_on(&text, "lower --to c a.mlir").assert_fails(1, "terminal color codes");
    }
    let in_comment = super::run_on("func.func @f( // \u{1b}[0m\n", "check a.mlir");
    assert!(in_comment.code == 1 && !in_comment.stdout.contains("color codes"), "{in_comment:?}");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::{Command, Stdio};

    use super::*;
    use crate::cli::finish;

    fn run_shell(directory: &TestDirectory, script: &str) -> crate::cli::Outcome {
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_mlir-lens")]).env("MLIR_LENS_TOOLCHAIN", "none");
        command.current_dir(directory.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        finish(command, "")
    }

    #[test]
    fn a_walk_follows_no_link_out_of_the_directory_or_to_another_file_type() {
        let outside = ["tool.py", "other/b.mlir", "work/tool.py"];
        let directory = TestDirectory::with(&outside.map(|name| (name, "secret {\nline\n")));
        directory.write("work/a.mlir", UNFORMATTED);
        for (target, link) in [
            ("../tool.py", "x.mlir"),
            ("../other/b.mlir", "y.mlir"),
            ("../other", "z"),
            ("tool.py", "w.mlir"),
            ("y.mlir", "v.mlir"),
        ] {
            symlink(target, directory.file("work").join(link)).unwrap();
        }
        for command in ["check work", "fix work", "fmt work"] {
            let outcome = run(&directory, command);
            assert_eq!((outcome.code, outcome.stdout.as_str()), (0, ""), "{command}");
        }
        assert_eq!(read_text(&directory, "work/a.mlir"), FORMATTED);
        assert_eq!(outside.map(|name| read_text(&directory, name)), ["secret {\nline\n"; 3]);
    }

    #[test]
    fn the_output_is_refused_if_it_is_the_input_by_any_name() {
        let directory = TestDirectory::with(&[("a.mlir", HEAP), ("sub/keep", "")]);
        symlink("a.mlir", directory.file("soft.c")).unwrap();
        fs::hard_link(directory.file("a.mlir"), directory.file("hard.c")).unwrap();
        for output in ["a.mlir", "sub/../a.mlir", "soft.c", "hard.c"] {
            run(&directory, &format!("lower --to c a.mlir -o {output}")).assert_fails(2, "is the input file");
        }
        run_shell(&directory, "$0 lower --to c - -o a.mlir <a.mlir").assert_fails(2, "is the input file");
        assert_eq!(read_text(&directory, "a.mlir"), HEAP);
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_temporary_one() {
        let large: String =
            (0..100).map(|index| HEAP.replace("@first", &format!("@f{index}")).replace("  ", "")).collect();
        let directory = TestDirectory::with(&[("a.mlir", &large), ("linked.mlir", &large), ("out.c", "old")]);
        fs::hard_link(directory.file("linked.mlir"), directory.file("link")).unwrap();
        for command in ["lower --to c a.mlir -o out.c", "lower --to c a.mlir -o new.c", "fmt a.mlir", "fmt linked.mlir"]
        {
            run_shell(&directory, &format!("ulimit -f 4; $0 {command}")).assert_fails(2, "too large");
        }
        assert_eq!(["out.c", "a.mlir", "link"].map(|name| read_text(&directory, name)), ["old", &large, &large]);
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 4);
    }

    #[test]
    fn a_write_keeps_links_and_permissions() {
        let directory = TestDirectory::with(&[("a.mlir", HEAP), ("real.c", "old")]);
        for text in [UNFORMATTED, &FORMATTED.replace("  ", "        ")] {
            directory.write("b.mlir", text);
            _ = fs::hard_link(directory.file("b.mlir"), directory.file("hard"));
            assert_eq!(run(&directory, "fmt b.mlir").code, 0);
            assert_eq!(["b.mlir", "hard"].map(|name| read_text(&directory, name)), [FORMATTED; 2]);
        }
        fs::set_permissions(directory.file("real.c"), fs::Permissions::from_mode(0o751)).unwrap();
        let expected = run(&directory, "lower --to c a.mlir").stdout;
        for (link, target, mode) in [("soft.c", "real.c", 0o751), ("dangling.c", "new.c", 0o640)] {
            symlink(target, directory.file(link)).unwrap();
            assert_eq!(run_shell(&directory, &format!("umask 027; $0 lower --to c a.mlir -o {link}")).code, 0);
            assert!(directory.file(link).is_symlink());
            assert_eq!(read_text(&directory, target), expected);
            assert_eq!(fs::metadata(directory.file(target)).unwrap().permissions().mode() & 0o777, mode);
        }
    }

    #[test]
    fn devices_and_descriptors_are_written_as_streams() {
        let directory = TestDirectory::with(&[("a.mlir", HEAP), ("log", "old\n")]);
        let expected = run(&directory, "lower --to c a.mlir").stdout;
        assert_eq!(run(&directory, "lower --to c a.mlir -o /dev/stdout").stdout, expected);
        assert_eq!(
            run_shell(&directory, "mkfifo pipe; cat pipe & $0 lower --to c a.mlir -o pipe; wait").stdout,
            expected
        );
        assert_eq!(run_shell(&directory, "$0 lower --to c a.mlir -o /dev/stdout >>log").code, 0);
        assert_eq!(read_text(&directory, "log"), format!("old\n{expected}"));
    }
}
