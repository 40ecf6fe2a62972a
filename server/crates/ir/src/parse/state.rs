//! What an op's custom syntax has said so far.

use std::cell::LazyCell;

use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::declared::ParsedIndices;
use super::{Parse, Use};
use crate::definition::format::Slot;
use crate::definition::{Arity, SEGMENT_SIZES};
use crate::{Attr, Attrs, BlockId, Code, Diagnostic, Error, OpDefinition, RegionId, Span, Type};

/// Operands and types are given by group, in any order. Types that the declaration implies need not be given.
pub struct OperationState<'a> {
    pub definition: &'a OpDefinition,
    pub name_span: Span,
    /// How many results the text names.
    pub named_results: usize,
    pub attrs: Attrs,
    pub regions: ThinVec<RegionId>,
    pub successors: ThinVec<BlockId>,
    pub(super) uses: SmallVec<(Slot, Use<'a>), 4>,
    pub(super) types: SmallVec<(Slot, Type), 4>,
    pub(super) region_indices: ParsedIndices,
    pub(super) successor_indices: ParsedIndices,
    /// The slots whose types were given, even if as an empty list.
    typed: SmallVec<Slot, 4>,
}

pub(super) type TypedUses<'a> = SmallVec<(Use<'a>, Type), 4>;
pub(super) type Types = SmallVec<Type, 2>;

impl<'a> OperationState<'a> {
    pub(super) fn new(definition: &'a OpDefinition, name_span: Span, named_results: usize) -> OperationState<'a> {
        let (attrs, regions, successors, uses, types, region_indices, successor_indices, typed) = Default::default();
        OperationState {
            definition,
            name_span,
            named_results,
            attrs,
            regions,
            successors,
            uses,
            types,
            region_indices,
            successor_indices,
            typed,
        }
    }

    pub fn add_operands(&mut self, group: &str, uses: impl IntoIterator<Item = Use<'a>>) {
        let slot = Slot::Group(self.definition.group_index(group));
        self.uses.extend(uses.into_iter().map(|used| (slot, used)));
    }

    /// How many operands of `group` were given so far.
    pub fn count_operands(&self, group: &str) -> usize {
        let slot = Slot::Group(self.definition.group_index(group));
        self.uses.iter().filter(|(used_slot, _)| *used_slot == slot).count()
    }

    /// Adds to the types of an operand or result group.
    pub fn add_types(&mut self, group: &str, types: impl IntoIterator<Item = Type>) {
        self.add_slot_types(Slot::Group(self.definition.group_index(group)), types);
    }

    pub(super) fn add_slot_types(&mut self, slot: Slot, types: impl IntoIterator<Item = Type>) {
        if !self.typed.contains(&slot) {
            self.typed.push(slot);
        }
        self.types.extend(types.into_iter().map(|ty| (slot, ty)));
    }

    /// The first type of a group, given or implied; unknown if there is none yet.
    pub fn type_of(&self, group: &str) -> Type {
        self.implied_type(self.definition.group_index(group), true).unwrap_or(Type::Unknown)
    }

    /// An error on the op's name, worded as MLIR words those of custom syntax.
    pub fn op_error(&self, message: impl std::fmt::Display) -> Error {
        Diagnostic::error(Code::Syntax, self.name_span, format!("custom op '{}' {message}", self.definition.name))
    }

    pub(super) fn has_operands(&self, slot: Slot) -> bool {
        self.uses.iter().any(|(used_slot, _)| *used_slot == slot)
    }

    fn given(&self, slot: Slot) -> impl Iterator<Item = &Type> {
        self.types.iter().filter(move |(at, _)| *at == slot).map(|(_, ty)| ty)
    }

    fn implied_type(&self, group: usize, follow_derived: bool) -> Option<Type> {
        let given = |group: usize| {
            let in_list = || match group.checked_sub(self.definition.operands.len()) {
                Some(result) => self.given(Slot::AllResults).nth(result),
                None => self.given(Slot::AllOperands).nth(group),
            };
            self.given(Slot::Group(group)).next().or_else(in_list).cloned()
        };
        let by_rule = |rule: &crate::definition::TypeRule| match &rule.derive {
            _ if !rule.groups.contains(&group) => None,
            None => rule.groups.iter().find_map(|&other| given(other)),
            Some(derive) if follow_derived && rule.groups[0] != group => {
                Some(derive.apply(&self.implied_type(rule.groups[0], false)?).unwrap_or(Type::Unknown))
            }
            Some(_) => None,
        };
        given(group)
            .or_else(|| self.definition.group(group).constraint.get_buildable_type().cloned())
            .or_else(|| self.definition.type_rules.iter().find_map(by_rule))
    }

    fn count_mismatch(&self, operands: usize, types: usize) -> Error {
        self.op_error(format_args!(
            "number of operands and types do not match: got {operands} operands and {types} types"
        ))
    }

    /// The operands in the declaration's order with their types, and the types of the results.
    pub(super) fn settle(&mut self) -> Parse<(TypedUses<'a>, Types)> {
        let definition = self.definition;
        let mut operands = TypedUses::new();
        let mut sizes = SmallVec::<i64, 4>::new();
        let listed_together = self.uses.iter().filter(|(slot, _)| *slot == Slot::AllOperands);
        let mut implied = None;
        for (position, (_, used)) in listed_together.enumerate() {
            // The last group takes the remaining operands, which share its type.
            if position < definition.operands.len() && !self.typed.contains(&Slot::AllOperands) {
                implied = self.implied_type(position, true);
            }
            operands.push((*used, implied.clone().unwrap_or(Type::Unknown)));
        }
        for (group, declared) in definition.operands.iter().enumerate() {
            let (slot, first) = (Slot::Group(group), operands.len());
            let uses = self.uses.iter().filter(|(at, _)| *at == slot).map(|(_, used)| *used);
            if self.typed.contains(&slot) && uses.clone().next().is_some() | (declared.arity != Arity::One) {
                operands.extend(uses.clone().zip(self.given(slot).cloned()));
                let (use_count, type_count) = (uses.count(), self.given(slot).count());
                if use_count != type_count {
                    return Err(self.count_mismatch(use_count, type_count));
                }
            } else {
                let implied = LazyCell::new(|| self.implied_type(group, true).unwrap_or(Type::Unknown));
                operands.extend(uses.map(|used| (used, (*implied).clone())));
            }
            sizes.push((operands.len() - first) as i64);
        }
        if self.typed.contains(&Slot::AllOperands) {
            let type_count = self.given(Slot::AllOperands).count();
            if type_count != operands.len() {
                return Err(self.count_mismatch(operands.len(), type_count));
            }
            operands.iter_mut().zip(self.given(Slot::AllOperands)).for_each(|(operand, ty)| operand.1 = ty.clone());
        }
        // After the `operands` directive, the dictionary has the segment sizes.
        if definition.has_segments() && !self.has_operands(Slot::AllOperands) {
            self.attrs.set(SEGMENT_SIZES, Attr::Ints(32, sizes[..].into()));
        }
        Ok((operands, self.result_types()))
    }

    fn result_types(&self) -> Types {
        let mut types: Types = self.given(Slot::AllResults).cloned().collect();
        if self.typed.contains(&Slot::AllResults) {
            return types;
        }
        for (group, declared) in (self.definition.operands.len()..).zip(&self.definition.results) {
            if self.typed.contains(&Slot::Group(group)) {
                types.extend(self.given(Slot::Group(group)).cloned());
            } else if declared.arity == Arity::One {
                types.push(self.implied_type(group, true).unwrap_or(Type::Unknown));
            }
        }
        types
    }
}
