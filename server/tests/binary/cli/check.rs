use super::{Outcome, command, finish, run, run_on};
use crate::test_directory::TestDirectory;
use crate::{HEAP, ILLEGAL_TYPE, NOT_FOR_C, UNTRANSLATABLE};

fn paths(outcome: &Outcome) -> Vec<String> {
    outcome.json_lines().iter().map(|line| line["path"].as_str().unwrap().into()).collect()
}

#[test]
fn a_clean_file_prints_nothing() {
    assert_eq!(run_on(HEAP, "check a.mlir"), Outcome { code: 0, stdout: String::new(), stderr: String::new() });
}

#[test]
fn warnings_fail_only_when_denied() {
    let allowed = run_on(UNTRANSLATABLE, "check --format json a.mlir");
    assert_eq!((allowed.code, &allowed.json_lines()[0]["severity"]), (0, &"warning".into()));
    assert_eq!(run_on(UNTRANSLATABLE, "check --deny-warnings a.mlir").code, 1);
}

#[test]
fn folders_are_walked_in_order_without_what_is_ignored() {
    let names = ["z.mlir", "b/[é] 1.mlir", "b/c/a.mlir", "a.mlir", "build/a.mlir", "notes.txt"];
    let folder = TestDirectory::with(&names.map(|name| (name, ILLEGAL_TYPE)));
    folder.write(".gitignore", "build/\n");
    assert_eq!(paths(&run(&folder, "check --format json .")), ["a.mlir", "b/[é] 1.mlir", "b/c/a.mlir", "z.mlir"]);
    let named = run(&folder, "check --format json notes.txt build/a.mlir b/c notes.txt");
    assert_eq!(paths(&named), ["notes.txt", "build/a.mlir", "b/c/a.mlir"]);
}

#[test]
fn ignore_files_above_a_repository_do_not_reach_into_it() {
    let folder =
        TestDirectory::with(&[(".gitignore", "*\n[z-a]\n"), ("repo/.git/HEAD", ""), ("repo/a.mlir", ILLEGAL_TYPE)]);
    let outcome = run(&folder, "check --format json repo");
    assert_eq!((outcome.code, paths(&outcome)), (1, vec!["repo/a.mlir".into()]));
}

#[test]
fn a_folder_without_files_says_so() {
    run(&TestDirectory::with(&[]), "check .").assert_fails(0, "in 0 files");
}

#[test]
fn a_missing_file_does_not_hide_the_others() {
    let outcome = run_on(ILLEGAL_TYPE, "check --format json missing.mlir a.mlir");
    assert_eq!((outcome.code, paths(&outcome)), (2, vec!["a.mlir".into()]));
}

#[test]
fn a_dash_is_standard_input() {
    let outcome = finish(command(&TestDirectory::with(&[]), "check --format json -"), ILLEGAL_TYPE);
    assert_eq!((outcome.code, paths(&outcome)), (1, vec!["<stdin>".into()]));
}

#[test]
fn line_breaks_a_bom_and_stray_bytes_change_nothing() {
    let one_line = ILLEGAL_TYPE.replace('\n', " ");
    for (clean, odd) in [
        (ILLEGAL_TYPE, ILLEGAL_TYPE.replace('\n', "\r\n").into_bytes()),
        (ILLEGAL_TYPE, [ILLEGAL_TYPE.as_bytes(), b"// \xff\xc3\n"].concat()),
        (&one_line, format!("\u{feff}{one_line}").into_bytes()),
    ] {
        let folder = TestDirectory::with(&[]);
        folder.write("a.mlir", odd);
        let outcome = run(&folder, "check a.mlir");
        assert_eq!((outcome.code, outcome), (1, run_on(clean, "check a.mlir")));
    }
}

#[test]
fn a_target_comes_from_the_flag_or_the_nearest_settings_file() {
    assert_eq!(run_on(NOT_FOR_C, "check a.mlir").code, 0);
    assert_eq!(run_on(NOT_FOR_C, "check --target c a.mlir").code, 1);

    let folder = TestDirectory::with(&["a.mlir", "c/deep/a.mlir", "c/free/a.mlir"].map(|name| (name, NOT_FOR_C)));
    folder.write("c/mlir-lens.toml", "target = \"c\"\n");
    folder.write("c/free/mlir-lens.toml", "\u{feff}target = []\r\n");
    let mut blocked = paths(&run(&folder, "check --format json ."));
    blocked.dedup();
    assert_eq!(blocked, ["c/deep/a.mlir"]);
    assert_eq!(run(&folder, "check c/../a.mlir").code, 0);
    assert_eq!(run(&folder, "check --target c c/free").code, 1);
}

#[test]
fn a_bad_settings_file_is_explained_once() {
    for (settings, cause) in [
        ("target = \"java\"", "mlir-lens.toml:1: unknown value `java`; expected one of `c`"),
        ("target = 1", "expected a target's name or a list of names"),
        ("[c]\nfold = true", "mlir-lens.toml:2: unknown key `fold`; did you mean `fold-expressions`?"),
        ("\n[c", "mlir-lens.toml:2: "),
    ] {
        let outcome =
            run(&TestDirectory::with(&[("a.mlir", HEAP), ("b.mlir", HEAP), ("mlir-lens.toml", settings)]), "check .");
        outcome.assert_fails(2, cause);
        assert_eq!(outcome.stderr.lines().count(), 1);
    }
}
