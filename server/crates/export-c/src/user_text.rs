//! The names that a file's opaque C text mentions, which generated names must respect.

use mlir_lens_dialects::EmitC;
use mlir_lens_ir::{Attr, Name, Op};
use rustc_hash::FxHashSet;

use crate::identifiers::is_identifier_char;
use crate::is_users_header;

#[derive(Default)]
pub struct UserText {
    /// The identifiers in macro definitions, which a variable must neither hide nor be replaced by.
    pub macro_words: FxHashSet<Name>,
    /// The identifiers in all verbatim text, literals and opaque constants.
    pub words: FxHashSet<Name>,
    /// Whether the file includes a header that may define any macro.
    pub has_header: bool,
}

fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_identifier_char(c))
}

impl UserText {
    /// Adds the text of `root` and the ops inside it.
    pub fn add(&mut self, root: Op<'_>) {
        root.walk(&mut |op| match (op.kind(), op.attrs().get("value")) {
            (Some(EmitC::Include), _) => self.has_header |= is_users_header(op),
            (
                Some(EmitC::Verbatim | EmitC::Literal | EmitC::Constant | EmitC::Variable),
                Some(Attr::String(text) | Attr::COpaque(text)),
            ) => {
                self.words.extend(split_words(text).map(Name::from));
                self.add_macro(text);
            }
            _ => {}
        });
    }

    fn add_macro(&mut self, text: &str) {
        let Some((_, definition)) = text.split_once("define").filter(|(head, _)| head.contains('#')) else { return };
        let after_name = definition.trim_start().trim_start_matches(is_identifier_char);
        let parameters = after_name.strip_prefix('(').and_then(|rest| rest.split(')').next()).unwrap_or_default();
        // With several macros in one text, another may mention a parameter of the first as a global.
        let parameters: FxHashSet<_> = split_words(parameters).filter(|_| !definition.contains("define")).collect();
        self.macro_words.extend(split_words(definition).filter(|word| !parameters.contains(word)).map(Name::from));
    }

    /// Whether the standard name `name` may have been redefined as a macro.
    pub fn may_redefine(&self, name: &str) -> bool {
        self.has_header || self.macro_words.contains(name)
    }

    /// Whether `call` may expand a macro of a header, whose body can mention any name. By convention, it is in capitals.
    pub fn may_expand_unseen_macro(&self, call: Op<'_>) -> bool {
        let name = call.attrs().text("callee");
        self.has_header
            && call.is(EmitC::CallOpaque)
            && !name.contains(char::is_lowercase)
            && !self.macro_words.contains(name)
    }
}
