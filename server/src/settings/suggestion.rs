//! Turning serde's complaint about an unknown key or value into advice.

use mlir_lens_ide_db::closest;

/// `message`, with the name that was probably meant or else those that are allowed.
pub fn add_suggestion(message: &str) -> String {
    let Some(Unknown { noun, name, known }) = Unknown::parse(message) else { return message.into() };
    let is_begun = |known: &&str| name.len() > 2 && known.starts_with(name);
    match closest(&name.to_lowercase(), known.iter().copied()).or_else(|| known.iter().copied().find(is_begun)) {
        Some(meant) => format!("unknown {noun} `{name}`; did you mean `{meant}`?"),
        None => format!("unknown {noun} `{name}`; expected one of `{}`", known.join("`, `")),
    }
}

pub struct Unknown<'a> {
    noun: &'static str,
    name: &'a str,
    /// Without the spellings and keys that only editors use.
    pub known: Vec<&'a str>,
}

impl<'a> Unknown<'a> {
    pub fn parse(message: &'a str) -> Option<Self> {
        let (noun, rest) = [("key", "unknown field `"), ("value", "unknown variant `")]
            .into_iter()
            .find_map(|(noun, start)| Some((noun, message.strip_prefix(start)?)))?;
        let (name, expected) = rest.rsplit_once("`, expected ")?;
        let is_for_files = |name: &&str| !name.contains(char::is_uppercase) && *name != "untrusted-workspace";
        Some(Self { noun, name, known: expected.split('`').skip(1).step_by(2).filter(is_for_files).collect() })
    }
}
