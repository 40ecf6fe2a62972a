//! One declaration per op: what it holds, how it is written and what makes it valid.

mod dialect;
pub mod format;
mod interfaces;
mod registry;
mod releases;
mod validation;

use std::borrow::Cow;

pub use dialect::{Coverage, Dialect, OpKind};
pub use interfaces::{BranchPoint, MemoryEffect, RegionEdge};
pub use mlir_lens_types::constraints::{
    self, Answer, AttrConstraint, AttrForm, AttrPredicate, Keywords, Shared, TypeConstraint, TypePredicate,
};
pub(crate) use registry::DialectId;
pub use registry::{DefinitionId, DialectRegistry};
pub use releases::{AttrPosition, OpReleases, Release, ReleaseForm, RemovedOp};
pub use validation::DefinitionError;

use crate::parse::{OperationState, Parser};
use crate::print::Printer;
use crate::{Name, Op, Symbols, Type, VerifyResult};

/// The attribute that divides the operands of an op with several variable groups.
pub const SEGMENT_SIZES: &str = "operandSegmentSizes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
}

/// A named run of operands or results.
pub struct ValueDef {
    pub name: Name,
    pub arity: Arity,
    pub constraint: Shared<TypeConstraint>,
}

pub struct AttributeDef {
    pub name: Name,
    pub required: bool,
    pub constraint: Shared<AttrConstraint>,
    /// The first release that knows the attribute. Earlier ones ignore it in the dictionary.
    pub since: Release,
    /// Whether the op means the same to a release that ignores the attribute.
    pub is_hint: bool,
    /// The first release whose custom form has the clause that the format gives the attribute.
    pub clause_since: Release,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    One,
    AtMostOne,
    Any,
}

pub struct RegionDef {
    pub name: Name,
    pub blocks: Blocks,
    /// Whether this last slot stands for any number of regions.
    pub repeats: bool,
}

pub struct SuccessorDef {
    pub name: Name,
    /// Only the last successor may be variadic.
    pub is_variadic: bool,
}

/// How one type follows from another.
#[derive(Clone)]
pub enum TypeDerivation {
    Identity,
    /// The element type of a shaped type.
    ElementType,
    /// The same shape with this element type; for a scalar, this type.
    WithElementType(Type),
    /// A relation that the other variants cannot express.
    Native(fn(&Type) -> Option<Type>),
}

impl TypeDerivation {
    /// Returns `None` if the result is unknown.
    pub fn apply(&self, source: &Type) -> Option<Type> {
        match self {
            TypeDerivation::Identity => Some(source.clone()),
            TypeDerivation::ElementType => Some(source.as_shaped()?.element.clone()),
            TypeDerivation::WithElementType(element) => {
                (!source.is_opaque()).then(|| source.with_element(element.clone()))
            }
            TypeDerivation::Native(derive) => derive(source),
        }
    }
}

/// A relation between the types of groups. The parser infers types by it, and the verifier checks it.
pub struct TypeRule {
    /// Groups by position, operands first. The first is the source of a derived rule.
    pub groups: Vec<usize>,
    /// How the other groups' type follows from the first's; without it, all are the same.
    pub derive: Option<TypeDerivation>,
    /// Whether tensors count as the same when their shapes may be equal at run time.
    pub allows_dynamic: bool,
    /// What follows `'name' op ` when the rule is broken.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Ends a block.
    Terminator,
    /// Its regions use no value from outside.
    Isolated,
    /// In its custom form, its regions may define the names of values outside anew.
    ShadowsNames,
    /// Its blocks need no terminator.
    NoTerminator,
    /// In its regions, a value may be used before it is defined.
    Graph,
    NoRegionArguments,
    /// Defines the symbol `sym_name`.
    Symbol,
    SymbolTable,
    /// A symbol with a `function_type` and a body as its first region.
    Function,
    /// Its result is its `value` attribute.
    Constant,
    /// Has no effect besides its results, so it can go when they are unused.
    Pure,
    /// Applies to each element of vectors and tensors alike.
    Elementwise,
    /// Values defined directly in it are affine symbols.
    AffineScope,
    /// Stack allocations inside it end with it.
    AllocationScope,
    /// May stand inside `emitc.expression`.
    CExpression,
    /// Its generic form has even its declared attributes in the dictionary.
    NoProperties,
    /// May stand inside `scf.forall.in_parallel`.
    ParallelCombining,
}

/// How much of what MLIR requires of an op its definition captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VerificationLevel {
    /// The declared parts, constraints and structural traits, which are all that a loaded definition can state.
    Declarative,
    /// The rules and traits of the op's common forms too.
    CommonForms,
    /// Every rule and trait of every form.
    Full,
}

pub type CustomDirectiveParser = for<'a> fn(&mut Parser<'a>, &mut OperationState<'a>) -> VerifyResult;
pub type CustomDirectivePrinter = for<'a> fn(&mut Printer<'a>, Op<'a>);
pub type Verifier = fn(Op<'_>) -> VerifyResult;
pub type SymbolVerifier = fn(Op<'_>, &dyn Symbols) -> VerifyResult;

pub struct OpDefinition {
    /// With the dialect's prefix.
    pub name: String,
    /// One line.
    pub doc: Cow<'static, str>,
    /// A dialect lowers this to the most that its kind of definition can guarantee.
    pub level: VerificationLevel,
    has_lowering: bool,
    pub operands: Vec<ValueDef>,
    pub results: Vec<ValueDef>,
    pub attrs: Vec<AttributeDef>,
    pub regions: Vec<RegionDef>,
    pub successors: Vec<SuccessorDef>,
    pub type_rules: Vec<TypeRule>,
    /// The ops that it may stand directly in; any, if this is empty.
    pub parents: Vec<Name>,
    /// The op that ends its blocks, and that the custom form may leave out.
    pub implicit_terminator: Option<Name>,
    /// The dialect whose prefix the ops directly inside may leave out.
    pub default_dialect: Name,
    /// Rules that run when all types are known and the declared constraints hold.
    pub verifiers: Vec<Verifier>,
    /// Rules that run after those, even with opaque types. They compare types with `differs`.
    pub use_verifiers: Vec<SymbolVerifier>,
    pub releases: OpReleases,
    format: format::LazyFormat,
    builtin_dialect: Option<&'static Dialect>,
    /// The index among its dialect's ops.
    index: usize,
    traits: u32,
    interfaces: interfaces::Interfaces,
    /// Whether text that does not match the definition is an error, and not merely opaque.
    pub covers_all_forms: bool,
    /// The first name in a type rule that is no operand or result.
    unresolved_group: Option<Name>,
}

/// Starts the declaration of an op. `name` is without the dialect's prefix.
pub fn op(name: &str, doc: impl Into<Cow<'static, str>>) -> OpDefinition {
    OpDefinition {
        name: name.into(),
        doc: doc.into(),
        level: VerificationLevel::Full,
        has_lowering: true,
        operands: vec![],
        results: vec![],
        attrs: vec![],
        regions: vec![],
        successors: vec![],
        type_rules: vec![],
        parents: vec![],
        implicit_terminator: None,
        default_dialect: Name::default(),
        verifiers: vec![],
        use_verifiers: vec![],
        releases: OpReleases::default(),
        format: Default::default(),
        builtin_dialect: None,
        index: 0,
        traits: 0,
        interfaces: Default::default(),
        covers_all_forms: true,
        unresolved_group: None,
    }
}

/// The steps of a declaration. Operands come before results, and both before the rules that name them.
impl OpDefinition {
    fn operand_group(mut self, name: &str, arity: Arity, constraint: impl Into<Shared<TypeConstraint>>) -> Self {
        debug_assert!(self.results.is_empty(), "{}: operands come before results", self.name);
        self.operands.push(ValueDef { name: name.into(), arity, constraint: constraint.into() });
        self
    }

    pub fn operand(self, name: &str, constraint: impl Into<Shared<TypeConstraint>>) -> Self {
        self.operand_group(name, Arity::One, constraint)
    }

    pub fn optional_operand(self, name: &str, constraint: impl Into<Shared<TypeConstraint>>) -> Self {
        self.operand_group(name, Arity::Optional, constraint)
    }

    pub fn operands(self, name: &str, constraint: impl Into<Shared<TypeConstraint>>) -> Self {
        self.operand_group(name, Arity::Variadic, constraint)
    }

    pub fn result(mut self, name: &str, constraint: impl Into<Shared<TypeConstraint>>) -> Self {
        self.results.push(ValueDef { name: name.into(), arity: Arity::One, constraint: constraint.into() });
        self
    }

    pub fn results(mut self, name: &str, constraint: impl Into<Shared<TypeConstraint>>) -> Self {
        self.results.push(ValueDef { name: name.into(), arity: Arity::Variadic, constraint: constraint.into() });
        self
    }

    fn add_attr(mut self, name: &str, required: bool, constraint: Shared<AttrConstraint>) -> Self {
        let (since, clause_since) = (Release::OLDEST, Release::OLDEST);
        self.attrs.push(AttributeDef { name: name.into(), required, constraint, since, is_hint: false, clause_since });
        self
    }

    pub fn attr(self, name: &str, constraint: impl Into<Shared<AttrConstraint>>) -> Self {
        self.add_attr(name, true, constraint.into())
    }

    pub fn optional_attr(self, name: &str, constraint: impl Into<Shared<AttrConstraint>>) -> Self {
        self.add_attr(name, false, constraint.into())
    }

    pub fn region(mut self, name: &str, blocks: Blocks) -> Self {
        self.regions.push(RegionDef { name: name.into(), blocks, repeats: false });
        self
    }

    pub fn regions(mut self, name: &str, blocks: Blocks) -> Self {
        self.regions.push(RegionDef { name: name.into(), blocks, repeats: true });
        self
    }

    pub fn successor(mut self, name: &str) -> Self {
        self.successors.push(SuccessorDef { name: name.into(), is_variadic: false });
        self
    }

    pub fn successors(mut self, name: &str) -> Self {
        self.successors.push(SuccessorDef { name: name.into(), is_variadic: true });
        self
    }

    pub fn traits(mut self, traits: &[Trait]) -> Self {
        self.traits |= traits.iter().fold(0, |bits, &property| bits | 1 << property as u32);
        self
    }

    pub fn inside(self, parents: &[&str]) -> Self {
        OpDefinition { parents: parents.iter().map(Name::new).collect(), ..self }
    }

    pub fn ends_with(self, terminator: &str) -> Self {
        OpDefinition { implicit_terminator: Some(terminator.into()), ..self }
    }

    pub fn default_dialect(self, default_dialect: &str) -> Self {
        OpDefinition { default_dialect: default_dialect.into(), ..self }
    }

    fn rule(mut self, groups: &[&str], derive: Option<TypeDerivation>, message: String) -> Self {
        if let Some(&name) = groups.iter().find(|name| self.find_group(name).is_none()) {
            self.unresolved_group.get_or_insert(name.into());
            return self;
        }
        let groups = groups.iter().map(|name| self.group_index(name)).collect();
        self.type_rules.push(TypeRule { groups, derive, allows_dynamic: false, message });
        self
    }

    /// The named groups have one type.
    pub fn same_type(self, groups: &[&str]) -> Self {
        let message = format!("failed to verify that all of {{{}}} have same type", groups.join(", "));
        self.rule(groups, None, message)
    }

    /// All operands and results declared so far have one type.
    pub fn all_same_type(mut self) -> Self {
        let which = if self.results.is_empty() {
            "requires all operands to have the same type"
        } else {
            "requires the same type for all operands and results"
        };
        let (groups, allows_dynamic) = ((0..self.groups().count()).collect(), !self.results.is_empty());
        self.type_rules.push(TypeRule { groups, derive: None, allows_dynamic, message: which.into() });
        self
    }

    /// The type of `target` is `derive` of that of `source`. `claim` completes "failed to verify that".
    pub fn derived(self, target: &str, source: &str, derive: TypeDerivation, claim: &str) -> Self {
        self.rule(&[source, target], Some(derive), format!("failed to verify that {claim}"))
    }

    pub fn verify(mut self, verifier: Verifier) -> Self {
        self.verifiers.push(verifier);
        self
    }

    pub fn verify_uses(mut self, verifier: SymbolVerifier) -> Self {
        self.use_verifiers.push(verifier);
        self
    }
}

impl OpDefinition {
    pub fn has(&self, property: Trait) -> bool {
        self.traits >> property as u32 & 1 == 1
    }

    pub fn is_builtin(&self) -> bool {
        self.builtin_dialect.is_some()
    }

    pub fn dialect_name(&self) -> &str {
        self.name.split_once('.').map_or("", |(dialect, _)| dialect)
    }

    /// Whether the lowerings handle the op, with a conversion or with an error that names the cause.
    pub fn is_lowerable(&self) -> bool {
        self.has_lowering && self.builtin_dialect.is_some_and(|dialect| dialect.is_lowerable)
    }

    /// For an op of a lowerable dialect that only the toolchain lowers.
    pub fn without_lowering(mut self) -> Self {
        self.has_lowering = false;
        self
    }

    /// The operand groups, then the result groups.
    pub fn groups(&self) -> impl Iterator<Item = &ValueDef> {
        self.operands.iter().chain(&self.results)
    }

    pub fn group(&self, index: usize) -> &ValueDef {
        self.operands.get(index).unwrap_or_else(|| &self.results[index - self.operands.len()])
    }

    pub fn find_group(&self, name: &str) -> Option<usize> {
        self.groups().position(|group| group.name == name)
    }

    pub fn group_index(&self, name: &str) -> usize {
        self.find_group(name).unwrap_or_else(|| panic!("{} has no `{name}`", self.name))
    }

    pub fn attr_named(&self, name: &str) -> Option<&AttributeDef> {
        self.attrs.iter().find(|slot| slot.name == name)
    }

    /// Whether the op carries [`SEGMENT_SIZES`].
    pub fn has_segments(&self) -> bool {
        self.operands.iter().filter(|group| group.arity != Arity::One).count() > 1
    }
}

impl PartialEq for OpDefinition {
    fn eq(&self, other: &OpDefinition) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for OpDefinition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
