//! Runs the files in `tests/fixtures/verify`. Each is chunks between `// -----` lines, in which
//!
//! - `// expected-error @+1 {{text}}` wants an error with that text on the next line, as `mlir-opt` does;
//! - `// also-error` and `// also-warning` want the same of what `mlir-opt` does not get as far as reporting;
//! - a chunk with neither must be clean, and must print the same after being read back.

use std::collections::BTreeMap;
use std::path::Path;

use mlir_lens_dialects::Builtin;
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use mlir_lens_ir::print::{Options, print};
use mlir_lens_ir::{Body, Diagnostic, OpKind, Severity, parse};
use mlir_lens_verify::verify;

fn check(text: &str) -> (Body, Vec<Diagnostic>) {
    let unit = parse(text.into(), &BUILTIN_REGISTRY, &(), Some(Builtin::Module.definition()));
    let mut diagnostics = unit.diagnostics;
    diagnostics.extend(unit.free_uses.into_iter().map(|used| used.undefined));
    diagnostics.extend(verify(&unit.body, &unit.body.root()));
    (unit.body, diagnostics)
}

/// The line (from 0), severity and text that the comment on line `number` asks for.
fn expectation((number, line): (usize, &str)) -> Option<(usize, Severity, &str)> {
    let (head, text) = line.split_once("// ")?.1.trim_end().strip_suffix("}}")?.split_once("{{")?;
    let (directive, offset) = head.split_once('@').unwrap_or((head, "0"));
    let severity = match directive.trim() {
        "expected-error" | "also-error" => Severity::Error,
        "also-warning" => Severity::Warning,
        _ => return None,
    };
    let offset = offset.trim().parse().expect("an offset such as @+1");
    Some((number.saturating_add_signed(offset), severity, text))
}

fn reprint_failure(body: &Body, generic: bool) -> Option<String> {
    let printed = |body: &Body| print(body, body.ops(), Options { generic, ..Options::default() });
    let first = printed(body);
    let (reread, diagnostics) = check(&first);
    if let Some(diagnostic) = diagnostics.first() {
        return Some(format!("its printed form has the error {}:\n{first}", diagnostic.message));
    }
    let second = printed(&reread);
    (first != second).then(|| format!("printed as\n{first}\nand then as\n{second}"))
}

/// What is wrong with one chunk, each with its line from 0.
fn failures(chunk: &str) -> Vec<(usize, String)> {
    let (body, diagnostics) = check(chunk);
    let mut expected: Vec<_> = chunk.lines().enumerate().filter_map(expectation).collect();
    let mut is_printable = diagnostics.is_empty();
    let mut failures = vec![];
    for found in diagnostics {
        let line = chunk[..found.anchor as usize].matches('\n').count();
        let is_met = |&(at, severity, text): &(usize, Severity, &str)| {
            (at, severity) == (line, found.severity) && found.message.contains(text)
        };
        match expected.iter().position(is_met) {
            Some(position) => drop(expected.remove(position)),
            None => failures.push((line, format!("unexpected: {}", found.message))),
        }
    }
    failures.extend(expected.into_iter().map(|(line, _, text)| (line, format!("missing: {text}"))));
    body.ops().for_each(|op| op.walk(&mut |op| is_printable &= op.definition().is_some()));
    let forms = [false, true].into_iter().filter(|_| is_printable);
    failures.extend(forms.filter_map(|generic| reprint_failure(&body, generic)).map(|failure| (0, failure)));
    failures
}

/// The name and the text of each file, in order.
fn fixture_files() -> BTreeMap<String, String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/verify");
    let text = |path| std::fs::read_to_string(path).unwrap().replace('\r', "");
    let entries = folder.read_dir().unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().display().to_string(), text(entry.path()))).collect()
}

#[test]
fn fixtures() {
    let (mut report, mut chunks) = (vec![], 0);
    for (name, text) in fixture_files() {
        let mut first_line = 1;
        for chunk in text.split("// -----\n") {
            let place = |(line, failure)| format!("{name}:{}: {failure}", first_line + line);
            report.extend(failures(chunk).into_iter().map(place));
            first_line += chunk.lines().count() + 1;
            chunks += 1;
        }
    }
    assert!(chunks > 0 && report.is_empty(), "\n{}", report.join("\n"));
}

#[test]
fn damaged_text_is_read_and_verified_to_its_end() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces =
        ["{", "}", "(", ")", "<", "[", "\"", "%", "^", "@", "#", "!", ":", ",", "=", "{-#", "é", "\n", "0", ""];
    for (_, text) in fixture_files() {
        for chunk in text.split("// -----\n").flat_map(|chunk| [chunk; 8]) {
            let start = chunk.floor_char_boundary(random.usize(..=chunk.len()));
            let end = chunk.floor_char_boundary(start + random.usize(..12));
            let damaged = [&chunk[..start], pieces[random.usize(..pieces.len())], &chunk[end..]].concat();
            let spans_are_text = check(&damaged).1.iter().all(|found| damaged.get(found.span.range()).is_some());
            assert!(spans_are_text, "{damaged}");
        }
    }
}

/// Whether `to` can be reached from block 0 without passing through `avoided`.
fn reaches(successors: &[[usize; 2]], avoided: usize, to: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; successors.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if block != avoided && !std::mem::replace(&mut seen[block], true) {
            pending.extend(successors[block]);
        }
    }
    seen[to]
}

#[test]
fn a_use_is_an_error_exactly_when_a_path_avoids_the_definition() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let count = random.usize(2..12);
        let successors: Vec<_> = (0..count).map(|_| [random.usize(1..count), random.usize(1..count)]).collect();
        let (mut text, mut expected) = (String::from("func.func @f(%c: i1) {\n"), 0);
        for (block, [left, right]) in successors.iter().enumerate() {
            text += &if block == 0 { String::new() } else { format!("^b{block}:\n") };
            text += &format!("%v{block} = builtin.unrealized_conversion_cast to i1\n");
            for used in 0..count {
                text += &format!("cf.assert %v{used}, \"\"\n");
                expected += usize::from(reaches(&successors, used, block));
            }
            text += &format!("cf.cond_br %c, ^b{left}, ^b{right}\n");
        }
        text += "}";
        assert_eq!(check(&text).1.len(), expected, "{text}");
    }
}
