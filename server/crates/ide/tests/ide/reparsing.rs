//! Reading with the help of an earlier version gives what reading afresh does.

use std::path::Path;
use std::sync::Arc;

use mlir_lens_dialects::Builtin;
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::{Alias, Aliases, Op, OpKind, ParseResult, Type, reparse};

fn reading(earlier: Option<&ParseResult>, text: &str) -> ParseResult {
    reparse(earlier, text.into(), &BUILTIN_REGISTRY, &(), Some(Builtin::Module.definition()))
}

fn contents(unit: &ParseResult) -> String {
    format!("{:?}", (&unit.body, &unit.diagnostics, &unit.free_uses, &unit.aliases))
}

fn copied_memrefs(earlier: &ParseResult, later: &ParseResult) -> usize {
    let is_shared = |(old, new): (Op<'_>, Op<'_>)| match (old.result().ty(), new.result().ty()) {
        (Type::MemRef(old), Type::MemRef(new)) => Arc::ptr_eq(old, new),
        _ => false,
    };
    earlier.body.ops().zip(later.body.ops()).filter(|&pair| is_shared(pair)).count()
}

#[test]
fn ops_away_from_the_edit_are_copied() {
    let lines: String = (0..20).map(|number| format!("%m{number} = memref.alloc() : memref<4xi8>\n")).collect();
    let earlier = reading(None, &lines);
    let later = reading(Some(&earlier), &lines.replace("%m10 =", "%renamed ="));
    assert_eq!(copied_memrefs(&earlier, &later), 16);
}

#[test]
fn an_op_is_copied_with_its_regions_and_all_its_results() {
    let op = |number| {
        format!(
            "%r{number}:2 = scf.if %c -> (memref<4xi8>, i1) {{\n%m = memref.alloc() : memref<4xi8>\n\
             scf.yield %m, %c : memref<4xi8>, i1\n}} else {{\nscf.yield %r0#0, %r0#1 : memref<4xi8>, i1\n}}\n"
        )
    };
    let start = "%r0:2 = \"a.b\"() : () -> (memref<4xi8>, i1)\n%c = arith.constant true\n";
    let text = start.to_owned() + &(1..=5).map(op).collect::<String>();
    let (earlier, edited) = (reading(None, &text), format!(" {text}"));
    let later = reading(Some(&earlier), &edited);
    assert_eq!((copied_memrefs(&earlier, &later), contents(&later)), (6, contents(&reading(None, &edited))));
}

#[test]
fn an_unclosed_op_is_not_copied_when_another_error_hid_its_own() {
    let text = "func.func @f(%c: i1) {\ncf.br ^a\n^a:\ncf.br ^b\n^b:\n%x = arith.constant 1 : i8\n\
                %y = arith.constant 1 : i8\nscf.if %c {\n%z = arith.addi %x, %y : i8\n";
    let earlier = reading(None, &text.replace("^b:", "^a:"));
    assert_eq!(contents(&reading(Some(&earlier), text)), contents(&reading(None, text)));
}

struct DefinedIn(ParseResult);

impl Aliases for DefinedIn {
    fn get(&self, name: &str) -> Option<Alias> {
        self.0.aliases.iter().find(|(defined, ..)| defined == name).map(|(.., alias)| alias.clone())
    }
}

#[test]
fn ops_with_aliases_are_copied_while_those_mean_the_same() {
    let read = |earlier, aliases: &str, text: &str| {
        reparse(
            earlier,
            text.into(),
            &BUILTIN_REGISTRY,
            &DefinedIn(reading(None, aliases)),
            Some(Builtin::Module.definition()),
        )
    };
    let lines: String = (0..20).map(|number| format!("%m{number} = memref.alloc() : memref<4x!t>\n")).collect();
    let earlier = read(None, "!t = i8", &lines);
    for (aliases, text, copies) in [
        ("!t = i8", format!("{lines}\n"), 16),
        ("!t = f32", format!("{lines}\n"), 0),
        ("", format!("{lines}\n"), 0),
        ("!t = i8", format!("!t = f32\n{lines}"), 0),
    ] {
        let later = read(Some(&earlier), aliases, &text);
        assert_eq!(contents(&later), contents(&read(None, aliases, &text)));
        assert_eq!(copied_memrefs(&earlier, &later), copies, "{aliases}");
    }
}

/// A line that is cut or moved changes which names are defined where, and a piece changes the syntax.
fn edited(text: &str, random: &mut fastrand::Rng) -> String {
    const PIECES: [&str; 16] =
        ["{", "}", "(", ")", "\"", "%", "^bb9:", "#1", ":", ",", "=", "\n", "//", "8", "a.b ", ""];
    let mut lines: Vec<_> = text.split_inclusive('\n').collect();
    let [from, to] = [(); 2].map(|()| random.usize(..lines.len()));
    match random.u8(..5) {
        0 if lines.len() > 1 => _ = lines.remove(from),
        1 => lines.insert(to, lines[from]),
        2 => lines.swap(from, to.min(from + 1)),
        _ => {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..3));
            return [&text[..start], PIECES[random.usize(..PIECES.len())], &text[end..]].concat();
        }
    }
    lines.concat()
}

#[test]
fn any_run_of_edits_reads_like_a_fresh_text() {
    let mut random = fastrand::Rng::with_seed(9);
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures");
    let mut paths: Vec<_> = ["programs", "verify", "beyond-core"]
        .iter()
        .flat_map(|folder| fixtures.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()))
        .collect();
    paths.sort();
    assert!(paths.len() > 40);
    for path in paths {
        for chunk in std::fs::read_to_string(path).unwrap().split("// -----").filter(|it| it.lines().count() > 8) {
            let (mut text, mut unit) = (chunk.to_owned(), reading(None, chunk));
            for _ in 0..12 {
                let before = text.clone();
                text = if random.u8(..4) == 0 { chunk.into() } else { edited(&text, &mut random) };
                unit = reading(Some(&unit), &text);
                assert!(contents(&unit) == contents(&reading(None, &text)), "from\n{before}\nto\n{text}");
            }
        }
    }
}
