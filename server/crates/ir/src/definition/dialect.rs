//! A named set of definitions: a static that is built on first use, or a value that is built at run time.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::{DefinitionError, VerificationLevel};
use crate::parametric::ParametricDefinition;
use crate::{Name, OpDefinition};

/// How many of a dialect's ops have a definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    /// All of them, so another name is probably a typo.
    Complete,
    Partial,
}

type DefineOps = fn() -> Vec<OpDefinition>;

pub struct Dialect {
    pub name: Cow<'static, str>,
    pub coverage: Coverage,
    /// See [`OpDefinition::is_lowerable`].
    pub is_lowerable: bool,
    /// For a built-in dialect, its own static and the function that defines its ops.
    builtin: Option<(&'static Dialect, DefineOps)>,
    /// Filled on first use, so that a run pays only for the dialects in its input.
    table: OnceLock<OpTable>,
    /// The types and attributes of a dialect that is defined at run time.
    pub parametrics: Vec<Arc<ParametricDefinition>>,
}

#[derive(Default)]
struct OpTable {
    ops: Vec<OpDefinition>,
    by_short_name: FxHashMap<Name, usize>,
}

impl Dialect {
    /// A dialect that is defined at run time. The names of `ops` are without the dialect's prefix.
    pub fn new(
        name: impl Into<Cow<'static, str>>,
        coverage: Coverage,
        ops: Vec<OpDefinition>,
    ) -> Result<Dialect, DefinitionError> {
        ops.iter().try_for_each(OpDefinition::validate)?;
        let mut dialect = Dialect {
            name: name.into(),
            coverage,
            is_lowerable: false,
            builtin: None,
            table: OnceLock::new(),
            parametrics: Vec::new(),
        };
        dialect.table = dialect.build_table(ops).into();
        Ok(dialect)
    }

    /// Adds the definition of a type or attribute, whose name must have this dialect's prefix.
    #[must_use]
    pub fn with_parametric(mut self, definition: Arc<ParametricDefinition>) -> Dialect {
        debug_assert_eq!(definition.get_dialect_name(), self.name);
        self.parametrics.push(definition);
        self
    }

    /// The initializer of the static `this`. Use it through [`dialect!`](crate::dialect).
    pub const fn builtin(
        this: &'static Dialect,
        name: &'static str,
        coverage: Coverage,
        is_lowerable: bool,
        define_ops: fn() -> Vec<OpDefinition>,
    ) -> Dialect {
        Dialect {
            name: Cow::Borrowed(name),
            coverage,
            is_lowerable,
            builtin: Some((this, define_ops)),
            table: OnceLock::new(),
            parametrics: Vec::new(),
        }
    }

    fn build_table(&self, mut ops: Vec<OpDefinition>) -> OpTable {
        let highest_level = match (self.builtin, self.coverage) {
            (Some(_), Coverage::Complete) => VerificationLevel::Full,
            (Some(_), Coverage::Partial) => VerificationLevel::CommonForms,
            (None, _) => VerificationLevel::Declarative,
        };
        let mut by_short_name = FxHashMap::default();
        for (index, op) in ops.iter_mut().enumerate() {
            debug_assert_eq!(op.validate(), Ok(()));
            by_short_name.insert(op.name.as_str().into(), index);
            op.name = format!("{}.{}", self.name, op.name);
            op.level = op.level.min(highest_level);
            op.covers_all_forms &= highest_level != VerificationLevel::CommonForms;
            (op.builtin_dialect, op.index) = (self.builtin.map(|(this, _)| this), index);
        }
        OpTable { ops, by_short_name }
    }

    fn get_table(&self) -> &OpTable {
        let build = || self.builtin.map(|(_, define_ops)| self.build_table(define_ops())).unwrap_or_default();
        self.table.get_or_init(build)
    }

    pub fn ops(&self) -> &[OpDefinition] {
        &self.get_table().ops
    }

    /// The op called `short_name`, which is without the prefix.
    pub fn op(&self, short_name: &str) -> Option<&OpDefinition> {
        let table = self.get_table();
        table.by_short_name.get(short_name).map(|&index| &table.ops[index])
    }

    /// The index of `definition` in this built-in dialect, if it belongs to it.
    pub fn position(&'static self, definition: &OpDefinition) -> Option<usize> {
        definition.builtin_dialect.is_some_and(|dialect| std::ptr::eq(dialect, self)).then_some(definition.index)
    }
}

/// An enumeration of one built-in dialect's ops, made by [`dialect!`](crate::dialect).
pub trait OpKind: Copy + PartialEq {
    fn definition(self) -> &'static OpDefinition;
    fn of(definition: &OpDefinition) -> Option<Self>;
}

/// Defines a built-in dialect as the static `DIALECT`, and an enumeration of its ops to match on and build with.
/// With `, is_lowerable = false` after the coverage, the lowerings treat its ops like unknown ones.
#[macro_export]
macro_rules! dialect {
    ($kind:ident, $name:literal, $coverage:ident $(, is_lowerable = $is_lowerable:literal)?; $($variant:ident = $definition:expr;)*) => {
        #[doc = concat!("The ops of the `", $name, "` dialect.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($variant,)*
        }

        pub static DIALECT: $crate::Dialect =
            $crate::Dialect::builtin(&DIALECT, $name, $crate::definition::Coverage::$coverage, true $(&& $is_lowerable)?, || vec![$($definition,)*]);

        impl $crate::OpKind for $kind {
            fn definition(self) -> &'static $crate::OpDefinition {
                &DIALECT.ops()[self as usize]
            }

            fn of(definition: &$crate::OpDefinition) -> Option<Self> {
                const ALL: &[$kind] = &[$($kind::$variant,)*];
                DIALECT.position(definition).map(|position| ALL[position])
            }
        }
    };
}
