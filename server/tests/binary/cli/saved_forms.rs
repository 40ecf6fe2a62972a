//! Files as people save them give the result of the plain file.

use std::fs;

use super::run;
use crate::HEAP;
use crate::test_directory::TestDirectory;

const PATH: &str = "a [1]/é (copy).mlir";

fn plain() -> String {
    HEAP.replace("@first(%value: i32) -> i32", r#"@"größe 名"(%value: i32) -> i32 attributes {"clé" = "é😀"}"#)
}

fn forms(text: &str) -> [Vec<u8>; 4] {
    [
        text.replace('\n', " ").into(),
        text.replace("  ", "\t").into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        [b"// caf\xe9 \xef\xbf\xbd\n", text.as_bytes(), b"// \xf0\x9f"].concat(),
    ]
}

#[test]
fn lowering_gives_the_same_text() {
    let folder = TestDirectory::with(&[("plain.mlir", &plain())]);
    for target in ["c", "llvm"] {
        let expected = run(&folder, &format!("lower --to {target} plain.mlir"));
        assert!(expected.stdout.contains("malloc"), "{expected:?}");
        for form in forms(&plain()) {
            folder.write("[é].mlir", form);
            assert_eq!(run(&folder, &format!("lower --to {target} [é].mlir")), expected);
        }
    }
}

#[test]
fn fix_changes_only_the_fault_and_fmt_only_white_space() {
    let folder = TestDirectory::with(&[]);
    let visible = |bytes: Vec<u8>| Vec::from_iter(bytes.into_iter().filter(|byte| !byte.is_ascii_whitespace()));
    let faulty = plain().replace("[%c0] : memref<57x", "[%c0] : memref<5x");
    for (faulty, mended) in forms(&faulty).into_iter().zip(forms(&plain())) {
        folder.write(PATH, faulty);
        assert_eq!(
            run(&folder, "check --format json .").json_lines()[0]["path"],
            PATH.replace('/', std::path::MAIN_SEPARATOR_STR)
        );
        assert_eq!(run(&folder, "fix .").code, 0);
        assert_eq!(fs::read(folder.file(PATH)).unwrap(), mended);
        assert_eq!([run(&folder, "fmt .").code, run(&folder, "check .").code], [0, 0]);
        assert_eq!(visible(fs::read(folder.file(PATH)).unwrap()), visible(mended));
    }
}

#[test]
fn a_diff_has_names_and_lines_as_patch_reads_them() {
    let line = |size| HEAP.replace('\n', "\r").replace("[%c0] : memref<57x", &format!("[%c0] : memref<{size}x")) + "\n";
    let diff = run(&TestDirectory::with(&[("a b.mlir", &line(5))]), "fix --diff .").stdout;
    assert_eq!(diff, format!("--- a b.mlir\t\n+++ a b.mlir\t\n@@ -1 +1 @@\n-{}+{}", line(5), line(57)));
}
