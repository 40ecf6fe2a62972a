//! Checks on a definition itself, so that a malformed one is an error when it is loaded and not a panic when it is used.

use super::{Arity, OpDefinition, Trait};

#[derive(Debug, PartialEq, Eq)]
pub struct DefinitionError {
    pub op_name: String,
    pub message: String,
}

impl std::fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "invalid definition of op '{}': {}", self.op_name, self.message)
    }
}

impl std::error::Error for DefinitionError {}

impl OpDefinition {
    /// A format that does not compile is no error here: it makes only the op's custom form opaque.
    pub fn validate(&self) -> Result<(), DefinitionError> {
        self.find_defect().map_or(Ok(()), |message| Err(DefinitionError { op_name: self.name.clone(), message }))
    }

    fn find_defect(&self) -> Option<String> {
        let is_missing = |name: &&crate::Name| self.find_group(name).is_none();
        if let Some(name) =
            self.unresolved_group.as_ref().or_else(|| self.interfaces.list_group_names().find(is_missing))
        {
            return Some(format!("no operand or result named '{name}' is declared before its use"));
        }
        let group_count = self.groups().count();
        if let Some(index) = self.type_rules.iter().flat_map(|rule| &rule.groups).find(|&&index| index >= group_count) {
            return Some(format!("a type rule refers to group {index}, but the op has {group_count}"));
        }
        let has_body = self.regions.first().is_some_and(|region| !region.repeats);
        let has_signature = self.attr_named("function_type").is_some_and(|attr| attr.required);
        if self.has(Trait::Function) && !(has_body && has_signature) {
            return Some("a function needs a region and a required 'function_type' attribute".into());
        }
        let has_one_result = matches!(&self.results[..], [result] if result.arity == Arity::One);
        (self.has(Trait::Constant) && !has_one_result).then(|| "a constant needs exactly one result".into())
    }
}
