//! The IR that a pass manager prints around each pass, apart from the rest of what it writes.

/// They make every dump the whole module, whichever op a nested pass ran on.
pub(super) const FLAGS: [&str; 4] = [
    "--mlir-print-ir-before-all",
    "--mlir-print-ir-after-all",
    "--mlir-print-ir-module-scope",
    "--mlir-disable-threading",
];

pub(super) struct Dump<'a> {
    pub is_before: bool,
    pub has_failed: bool,
    /// As a pipeline names it.
    pub pass: &'a str,
    /// The symbol or else the name of the op that it ran on, unless that is a nameless module.
    pub anchor: Option<&'a str>,
    pub text: &'a str,
}

/// The dumps in `log`, and everything else.
pub(super) fn split(log: &str) -> (Vec<Dump<'_>>, String) {
    let (mut dumps, mut others, mut rest) = (vec![], String::new(), log);
    while let Some(line) = rest.split_inclusive('\n').next() {
        rest = &rest[line.len()..];
        let Some(dump) = header(line) else {
            others += line;
            continue;
        };
        let text;
        (text, rest) = rest.split_at(ir_length(rest));
        dumps.push(Dump { text: text.trim(), ..dump });
    }
    (dumps, others)
}

/// `// -----// IR Dump After CSE (cse) ('func.func' operation: @f) //----- //`
fn header(line: &str) -> Option<Dump<'_>> {
    let title = line.trim_end().strip_suffix(" //----- //")?.split_once("// -----// IR Dump ")?.1;
    let (when, title) = title.split_once(' ')?;
    let (title, scope) = title.split_once(" ('").unwrap_or((title, ""));
    let (class, argument) = title.strip_suffix(')').and_then(|it| it.rsplit_once(" (")).unwrap_or((title, ""));
    let anchor = scope
        .strip_suffix(')')
        .and_then(|it| it.split_once("' operation"))
        .and_then(|(op, symbol)| symbol.strip_prefix(": ").or((op != "builtin.module").then_some(op)));
    let pass = if argument.is_empty() { class.trim_end_matches(" Failed") } else { argument };
    Some(Dump { is_before: when == "Before", has_failed: class.ends_with(" Failed"), pass, anchor, text: "" })
}

/// How much of `text` is one op with its aliases and resources. Nothing marks where a dump ends.
fn ir_length(text: &str) -> usize {
    let (mut has_op, mut is_open) = (false, false);
    let is_ir = |line: &&str| {
        let line = line.trim_end();
        if is_open {
            is_open = !line.starts_with(['}', '#']) || line.ends_with('{');
        } else if line == "{-#" {
            is_open = true;
        } else if !(line.is_empty() || line.starts_with(['#', '!'])) {
            is_open = line.ends_with('{');
            return !std::mem::replace(&mut has_op, true);
        }
        true
    };
    text.split_inclusive('\n').take_while(is_ir).map(str::len).sum()
}
