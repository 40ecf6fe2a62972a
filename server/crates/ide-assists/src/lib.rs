//! Code actions, and the built-in interpreter of transform scripts.

mod actions;
mod transform;

pub use actions::{Action, ActionKind, Fixed, action_edits, code_actions, fix_all, fix_errors, migrate_output};
pub use transform::{
    ScriptError, ScriptExtent, ScriptInterpreter, check_scripts, has_conversion_patterns, runs_script, transform,
};
