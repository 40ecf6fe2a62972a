//! The attributes of a function as a whole.

use mlir_lens_dialects::llvm::attributes::NO_MEMORY_EFFECTS;
use mlir_lens_ir::{Attr, Op};
use mlir_lens_lower::{LegalizationError, LegalizationResult};

use super::{is_translated, string_text};
use crate::TARGET;

/// Unit attributes of `llvm.func`, and LLVM's words for them.
const HINTS: [(&str, &str); 6] = [
    ("no_inline", "noinline"),
    ("always_inline", "alwaysinline"),
    ("inline_hint", "inlinehint"),
    ("no_unwind", "nounwind"),
    ("will_return", "willreturn"),
    ("convergent", "convergent"),
];

/// The other words that we take in `passthrough`.
const WORDS: &str =
    "cold hot minsize mustprogress nobuiltin nofree noimplicitfloat norecurse noredzone noreturn nosync optsize";

/// The rest of `llvm.func`'s own attributes, which we do not translate.
const UNTRANSLATED: &str = "CConv alignment arm_in_za arm_inout_za arm_locally_streaming arm_new_za arm_out_za \
    arm_preserves_za arm_streaming arm_streaming_compatible comdat denormal_fp_math denormal_fp_math_f32 dso_local \
    fp_contract frame_pointer function_entry_count garbageCollector instrument_function_entry instrument_function_exit \
    intel_reqd_sub_group_size memory_effects no_infs_fp_math no_nans_fp_math no_signed_zeros_fp_math optimize_none \
    personality prefer_vector_width reciprocal_estimates reqd_work_group_size section target_cpu target_features \
    tune_cpu unnamed_addr uwtable_kind vec_type_hint visibility_ vscale_range work_group_size_hint";

/// Whether [`function_attrs`] deals with this attribute.
pub(super) fn is_function_attr(name: &str, value: &Attr) -> bool {
    name == "passthrough"
        || HINTS.iter().any(|(hint, _)| *hint == name)
        || (name == "memory_effects" && *value == *NO_MEMORY_EFFECTS)
}

/// Whether MLIR carries this attribute of a `func.func` into LLVM IR.
pub(crate) fn reaches_llvm(name: &str, value: &Attr) -> bool {
    is_function_attr(name, value)
        || UNTRANSLATED.split(' ').any(|it| it == name)
        || name.split_once('.').is_some_and(|(dialect, _)| dialect != "llvm" && is_translated(dialect))
}

fn passed_through(entry: &Attr) -> Option<String> {
    let (key, value) = match entry {
        Attr::String(key) => (&**key, None),
        Attr::Array(pair) if let [Attr::String(key), Attr::String(value)] = &pair[..] => (&**key, Some(value)),
        _ => return None,
    };
    // None of LLVM's keywords has a hyphen or a dot.
    if key.contains(['-', '.']) {
        let value = value.map(|value| format!("={}", string_text(value.bytes())));
        return Some(string_text(key.bytes()) + &value.unwrap_or_default());
    }
    let is_word = WORDS.split(' ').chain(HINTS.map(|(_, word)| word)).any(|word| word == key);
    (is_word && value.is_none()).then(|| key.into())
}

/// What follows the parameters, each with a space before it.
pub(super) fn function_attrs(op: Op<'_>) -> LegalizationResult<String> {
    let mut words: Vec<String> = HINTS.iter().filter(|(name, _)| op.has(name)).map(|&(_, word)| word.into()).collect();
    words.extend(op.get("memory_effects").filter(|&it| *it == *NO_MEMORY_EFFECTS).map(|_| "memory(none)".into()));
    for entry in op.array("passthrough") {
        words.push(passed_through(entry).ok_or_else(|| {
            LegalizationError::new(
                op,
                TARGET,
                format_args!("the built-in engine cannot translate {entry} in its 'passthrough'"),
            )
        })?);
    }
    if ["noinline", "alwaysinline"].iter().all(|word| words.iter().any(|it| it == word)) {
        return Err(LegalizationError::new(op, TARGET, "it is to be inlined both never and always")
            .with_help("remove one of the two"));
    }
    Ok(words.iter().flat_map(|word| [" ", word]).collect())
}
