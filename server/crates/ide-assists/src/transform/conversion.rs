//! What one `transform.apply_conversion_patterns` asks for.

use mlir_lens_dialects::transform::{children, type_converter};
use mlir_lens_dialects::{MemRef, Transform};
use mlir_lens_ide_db::{Diagnostic, Item};
use mlir_lens_ir::{Attr, Op};
use mlir_lens_lower_llvm::{Options, check_data_layout};

use super::patterns::{DIALECTS, dialect_of, goes_with_parent, has_pattern, makes_no_op};
use super::{ScriptError, problem, unsupported};

const LISTS: [&str; 4] = ["legal_ops", "illegal_ops", "legal_dialects", "illegal_dialects"];
const NO_CONVERTER: &str =
    "pattern descriptor does not specify type converter and apply_conversion_patterns op has no default type converter";

pub(super) struct Conversion<'a> {
    op: Op<'a>,
    dialects: Vec<&'a str>,
    pub options: Options,
}

fn list<'a>(op: Op<'a>, name: &str) -> impl Iterator<Item = &'a str> {
    op.attrs().array(name).iter().filter_map(Attr::as_text)
}

/// Whether the lists of `apply` make the op `name` legal; nothing if they do not say.
fn legality(apply: Op<'_>, name: &str) -> Option<bool> {
    let said = |legal: &str, illegal: &str, name: &str| {
        let lists = |key| list(apply, key).any(|listed| listed == name);
        if lists(illegal) { Some(false) } else { lists(legal).then_some(true) }
    };
    said("legal_ops", "illegal_ops", name).or_else(|| said("legal_dialects", "illegal_dialects", dialect_of(name)))
}

fn allows_llvm(apply: Op<'_>) -> bool {
    legality(apply, "llvm.") == Some(true)
}

/// Whether it matters just which `llvm` ops a pattern makes.
fn singles_out_llvm_ops(apply: Op<'_>) -> bool {
    list(apply, if allows_llvm(apply) { "illegal_ops" } else { "legal_ops" }).any(|name| dialect_of(name) == "llvm")
}

fn has_llvm_patterns(apply: Op<'_>) -> bool {
    children(apply.region(0)).any(Op::is_verified)
}

fn missing_converter(item: Item<'_>, op: Op<'_>) -> Option<Diagnostic> {
    let help = "add `with type_converter { transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter }`";
    (op.regions().len() == 1 && has_llvm_patterns(op))
        .then(|| Diagnostic { help: Some(help.into()), ..problem(item, op, NO_CONVERTER) })
}

/// What keeps `op`, if it is a conversion, from converting any payload.
pub(super) fn find_conversion_error(item: Item<'_>, op: Op<'_>) -> Option<Diagnostic> {
    if !op.is(Transform::ApplyConversionPatterns) || !item.errors_in(op).is_empty() {
        return None;
    }
    missing_converter(item, op).or_else(|| {
        let cause = match LISTS.iter().any(|name| op.has(name)) {
            _ if !has_llvm_patterns(op) || allows_llvm(op) || singles_out_llvm_ops(op) => return None,
            true => "the llvm dialect is not legal, so the patterns cannot convert to it",
            false => "conversion target is not specified, so the patterns have nothing legal to convert to",
        };
        Some(Diagnostic { help: Some(r#"add "llvm" to legal_dialects"#.into()), ..problem(item, op, cause) })
    })
}

fn options(item: Item<'_>, converter: Op<'_>) -> Result<Options, ScriptError> {
    let refused = |what| ScriptError::Refused(vec![unsupported(item, converter, what)]);
    if !converter.is(Transform::TypeConverter) || !converter.is_fully_known() {
        return Err(refused(""));
    }
    // Not even 0, which elsewhere means "as the data layout says", makes this converter look at the layout.
    let index_bitwidth = match converter.int("index_bitwidth") {
        None | Some(0) => 64,
        Some(bits @ 8..=64) => bits as u32,
        Some(_) => return Err(refused(" with an index of less than 8 or more than 64 bits")),
    };
    let data_layout = Some(converter.text("data_layout")).filter(|layout| !layout.is_empty());
    data_layout
        .map_or(Ok(()), check_data_layout)
        .map_err(|cause| ScriptError::Fails(problem(item, converter, cause).into()))?;
    let is_set = |name| converter.int(name) == Some(1);
    Ok(Options {
        aligned_alloc: is_set("use_aligned_alloc"),
        index_bitwidth: Some(index_bitwidth),
        generic_functions: is_set("use_generic_functions"),
        bare_ptr: is_set("use_bare_ptr_call_conv"),
        data_layout: data_layout.map(String::from),
    })
}

impl<'a> Conversion<'a> {
    pub fn read(item: Item<'_>, op: Op<'a>) -> Result<Self, ScriptError> {
        let (mut dialects, mut refusals) = (vec![], vec![]);
        for pattern in children(op.region(0)) {
            let name = pattern.attrs().text("dialect_name");
            match pattern.kind() {
                Some(Transform::FuncToLlvm) => dialects.push("func"),
                Some(_) if DIALECTS.contains(&name) => dialects.push(name),
                Some(_) => refusals.push(unsupported(item, pattern, &format!(" to the {name} dialect"))),
                None => refusals.push(unsupported(item, pattern, "")),
            }
        }
        if singles_out_llvm_ops(op) {
            refusals.push(unsupported(item, op, " when only some llvm ops are legal"));
        }
        if !refusals.is_empty() {
            return Err(ScriptError::Refused(refusals));
        }
        missing_converter(item, op).map_or(Ok(()), |failure| Err(ScriptError::Fails(failure.into())))?;
        let options = type_converter(op).map(|converter| options(item, converter)).transpose()?.unwrap_or_default();
        Ok(Conversion { op, dialects, options })
    }

    pub fn has_conversion_patterns(&self, op: Op<'_>) -> bool {
        if let Some(parent) = op.parent().filter(|_| goes_with_parent(op)) {
            return self.has_conversion_patterns(parent);
        }
        let ends_legal = |inner: Op<'_>| {
            goes_with_parent(inner)
                || legality(self.op, inner.name()) == Some(true)
                || self.has_conversion_patterns(inner)
        };
        self.dialects.contains(&dialect_of(op.name()))
            && legality(self.op, op.name()) != Some(true)
            && (allows_llvm(self.op) || makes_no_op(op))
            && has_pattern(op)
            // This pattern makes copies of the ops inside, and all that a pattern makes must end up legal.
            && (!op.is(MemRef::GenericAtomicRmw) || children(op.region(0)).all(ends_legal))
    }

    /// MLIR's message and the way out, if `op` would be left though it must not be.
    pub fn find_legalization_error(&self, op: Op<'_>) -> Option<(String, String)> {
        let (name, dialect) = (op.name(), dialect_of(op.name()));
        let is_partial = self.op.has("partial_conversion");
        let (marked, alternative) = match legality(self.op, name) {
            _ if self.has_conversion_patterns(op) => return None,
            Some(false) => (" that was explicitly marked illegal", "make it legal"),
            None if !is_partial => ("", "make it legal, or ask for a partial_conversion"),
            _ => return None,
        };
        let help = match DIALECTS.contains(&dialect) && has_pattern(op) {
            true if !allows_llvm(self.op) => r#"add "llvm" to legal_dialects"#.into(),
            true => format!(r#"add the patterns dialect_to_llvm "{dialect}", or {alternative}"#),
            false => format!("none of the patterns converts it: lower it beforehand, or {alternative}"),
        };
        Some((format!("failed to legalize operation '{name}'{marked}"), help))
    }
}
