use super::{run, run_on};
use crate::HEAP;
use crate::test_directory::TestDirectory;

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let outcome = run_on("", &format!("completions {shell}"));
        assert!(outcome.code == 0 && outcome.stdout.contains("deny-warnings"), "{shell}: {outcome:?}");
    }
    run_on("", "completions csh").assert_fails(2, "zsh");
}

#[cfg(unix)]
#[test]
fn bash_completes_the_flags_of_a_command() {
    let script = run_on("", "completions bash").stdout;
    let ask = "COMP_WORDS=(mlir-lens check --de) COMP_CWORD=2; _mlir__lens mlir-lens --de check; echo $COMPREPLY";
    let output = std::process::Command::new("bash").args(["-c", &format!("{script}\n{ask}")]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "--deny-warnings\n");
}

#[test]
fn the_man_page_has_every_command() {
    let (page, help) = (run_on("", "man").stdout, run_on("", "--help").stdout);
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = commands.map_while(|line| line.split_whitespace().next()).filter(|it| *it != "help").collect();
    assert!(names.contains(&"check") && page.contains(".TH mlir-lens 1") && page.contains(r"deny\-warnings"));
    for name in names {
        assert!(page.contains(&format!(".SH \"{} COMMAND\"", name.to_uppercase())), "{name}");
    }
}

#[test]
fn the_schema_is_printed_as_it_is() {
    assert_eq!(run_on("", "schema").stdout, include_str!("../../../mlir-lens.schema.json"));
}

#[test]
fn a_misspelt_setting_gets_its_line_and_a_suggestion() {
    for (settings, message) in [
        ("targte = 'c'", "1: unknown key `targte`; did you mean `target`?"),
        ("\u{feff}# é\r\n\r\n[toolchian]\r\n", "3: unknown key `toolchian`; did you mean `toolchain`?"),
        ("[llvm]\nbare_ptr = true", "2: unknown key `bare_ptr`; did you mean `bare-ptr`?"),
        ("[[override]]\npaths = ['a']\nc.stlye = 1", "3: unknown key `stlye`; did you mean `style`?"),
        ("target = ['c', 'SPIR-V']", "1: unknown value `SPIR-V`; did you mean `spirv`?"),
        ("c.zzz = 1", "1: unknown key `zzz`; expected one of `style`, `fold-expressions`, `cpp`, `types`"),
    ] {
        let folder = TestDirectory::with(&[("a.mlir", HEAP), ("mlir-lens.toml", settings)]);
        run(&folder, "check a.mlir").assert_fails(2, &format!("mlir-lens.toml:{message}\n"));
    }
}

#[cfg(unix)]
#[test]
fn a_slow_check_shows_no_progress_in_a_pipe() {
    let folder = TestDirectory::with(&[("a.mlir", HEAP)]);
    let slow = folder.file("slow.mlir");
    assert!(std::process::Command::new("mkfifo").arg(&slow).status().unwrap().success());
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        std::fs::write(slow, HEAP)
    });
    let outcome = run(&folder, "check a.mlir slow.mlir");
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
}
