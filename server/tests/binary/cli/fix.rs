use std::fs;

use super::{command, finish, run};
use crate::HEAP;
use crate::test_directory::TestDirectory;

fn with_wrong_annotations() -> String {
    HEAP.replace("[%c0] : memref<57x", "[%c0] : memref<5x")
}

#[cfg(unix)]
#[test]
fn a_file_keeps_all_but_what_is_fixed() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let dressed = |text: &str| {
        [b"\xef\xbb\xbf// \xff\xef\xbf\xbd\xc3\r\n", text.replace('\n', "\r\n").as_bytes(), b"// \xe9"].concat()
    };
    let folder = TestDirectory::with(&[]);
    folder.write("real/a.mlir", dressed(&with_wrong_annotations()));
    fs::set_permissions(folder.file("real/a.mlir"), fs::Permissions::from_mode(0o754)).unwrap();
    symlink("real/a.mlir", folder.file("link.mlir")).unwrap();
    assert_eq!(run(&folder, "fix link.mlir").code, 0);
    assert_eq!(fs::read(folder.file("real/a.mlir")).unwrap(), dressed(HEAP));
    assert_eq!(fs::metadata(folder.file("real/a.mlir")).unwrap().permissions().mode() & 0o777, 0o754);
    assert!(folder.file("link.mlir").is_symlink());
    assert_eq!(fs::read_dir(folder.file("real")).unwrap().count(), 1);
}

#[test]
fn a_diff_and_standard_input_write_no_file() {
    let folder = TestDirectory::with(&[("a.mlir", &with_wrong_annotations())]);
    let diff = run(&folder, "fix --diff a.mlir").stdout;
    assert!(diff.starts_with("--- a.mlir\n+++ a.mlir\n@@ ") && diff.matches("\n+  ").count() == 2, "{diff}");
    assert_eq!(fs::read_to_string(folder.file("a.mlir")).unwrap(), with_wrong_annotations());
    assert_eq!(finish(command(&folder, "fix -"), &with_wrong_annotations()).stdout, HEAP);
}

#[test]
fn a_guess_is_reported_and_not_applied() {
    let typo = HEAP.replace("return %loaded", "return %laoded");
    let folder = TestDirectory::with(&[("a.mlir", &typo)]);
    run(&folder, "fix a.mlir").assert_fails(1, "undeclared SSA value");
    assert_eq!(fs::read_to_string(folder.file("a.mlir")).unwrap(), typo);
}
