//! Op interfaces: what an analysis needs to know about an op of any dialect, as data on its definition.

use crate::{Name, Op, OpDefinition, Trait, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryEffect {
    Allocate,
    Free,
    Read,
    Write,
}

/// An end of a [`RegionEdge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchPoint {
    /// As a source, the op's operands. As a target, its results.
    Parent,
    /// As a source, the operands of the terminators of the region with this index. As a target, its arguments.
    Region(usize),
}

/// A transfer of control into, between or out of an op's regions. The values at both ends are aligned at their last,
/// because bounds, conditions and induction variables come first.
#[derive(Clone, Copy, Debug)]
pub struct RegionEdge {
    pub source: BranchPoint,
    pub target: BranchPoint,
    /// How many leading values of the target the op defines itself, such as induction variables.
    pub implicit_count: usize,
}

impl RegionEdge {
    pub const fn new(source: BranchPoint, target: BranchPoint) -> RegionEdge {
        RegionEdge { source, target, implicit_count: 0 }
    }
}

/// Operands and results are given by the name of their group.
#[derive(Default)]
pub(super) struct Interfaces {
    /// All of the op's memory effects. If there are none and the op is not pure, they are unknown.
    effects: Vec<MemoryEffect>,
    stored_value: Option<Name>,
    view_source: Option<Name>,
    /// Empty if the control flow is unknown. A variadic region has the edges of its first index.
    region_edges: Vec<RegionEdge>,
    destinations: Option<Name>,
}

impl Interfaces {
    pub(super) fn list_group_names(&self) -> impl Iterator<Item = &Name> {
        [&self.stored_value, &self.view_source, &self.destinations].into_iter().flatten()
    }
}

impl OpDefinition {
    /// Declares all of the op's memory effects.
    pub fn effects(mut self, effects: &[MemoryEffect]) -> Self {
        self.interfaces.effects.extend(effects);
        self
    }

    /// The op's only effect is to write the operand `group` to memory.
    pub fn stores(mut self, group: &str) -> Self {
        self.interfaces.stored_value = Some(group.into());
        self.effects(&[MemoryEffect::Write])
    }

    /// The op's memref results refer to the buffer of the operand `group`.
    pub fn view_of(mut self, group: &str) -> Self {
        self.interfaces.view_source = Some(group.into());
        self
    }

    /// Declares all control flow into, between and out of the op's regions.
    pub fn region_edges(mut self, edges: &[RegionEdge]) -> Self {
        self.interfaces.region_edges.extend(edges);
        self
    }

    /// Each of the regions declared so far runs at most once, and its terminator's operands become the op's results.
    pub fn yields_results(mut self) -> Self {
        let edge = |index| RegionEdge::new(BranchPoint::Region(index), BranchPoint::Parent);
        self.interfaces.region_edges.extend((0..self.regions.len()).map(edge));
        self
    }

    /// Destination-passing style: each tensor in the operand `group` is the initial value of one tensor result.
    pub fn destinations(mut self, group: &str) -> Self {
        self.interfaces.destinations = Some(group.into());
        self
    }
}

impl<'a> Op<'a> {
    fn get_interfaces(self) -> Option<&'a Interfaces> {
        Some(&self.definition()?.interfaces)
    }

    /// All of the op's memory effects, or `None` if they are unknown.
    pub fn get_effects(self) -> Option<&'a [MemoryEffect]> {
        let effects = &self.get_interfaces()?.effects;
        (!effects.is_empty() || self.has_trait(Trait::Pure)).then_some(effects)
    }

    /// Whether the op is known to have `effect`.
    pub fn has_effect(self, effect: MemoryEffect) -> bool {
        self.get_effects().is_some_and(|effects| effects.contains(&effect))
    }

    /// Whether the op's only effect is to read memory.
    pub fn is_load(self) -> bool {
        self.get_effects() == Some(&[MemoryEffect::Read])
    }

    pub fn get_stored_value(self) -> Option<Value<'a>> {
        self.group(self.get_interfaces()?.stored_value.as_ref()?).next()
    }

    pub fn get_view_source(self) -> Option<Value<'a>> {
        self.group(self.get_interfaces()?.view_source.as_ref()?).next()
    }

    /// The destination operands, if the op is in destination-passing style.
    pub fn get_destinations(self) -> Option<impl Iterator<Item = Value<'a>> + Clone> {
        Some(self.group(self.get_interfaces()?.destinations.as_ref()?))
    }

    fn get_region_edges(self) -> &'a [RegionEdge] {
        self.get_interfaces().map_or(&[], |interfaces| &interfaces.region_edges)
    }

    /// Whether it is known how control and values flow through the op's regions.
    pub fn is_region_branch(self) -> bool {
        !self.get_region_edges().is_empty()
    }

    /// Whether one of the op's regions may run more than once.
    pub fn is_loop(self) -> bool {
        let is_back_edge = |edge: &RegionEdge| match (edge.source, edge.target) {
            (BranchPoint::Region(source), BranchPoint::Region(target)) => target <= source,
            _ => false,
        };
        self.get_region_edges().iter().any(is_back_edge)
    }

    /// Each operand that this op passes on, with the block argument or result that receives it. The op is a region
    /// branch, or a terminator that leaves a region of one.
    pub fn list_forwarded_operands(self) -> Vec<(Value<'a>, Value<'a>)> {
        let Some((owner, source)) = self.find_branch_point() else { return vec![] };
        let mut pairs = vec![];
        for edge in owner.get_region_edges().iter().filter(|edge| edge.source == source) {
            let targets: Vec<_> = match edge.target {
                BranchPoint::Parent => owner.results().collect(),
                BranchPoint::Region(index) => {
                    owner.regions().nth(index).into_iter().flat_map(|it| it.arguments()).collect()
                }
            };
            pairs.extend(self.operands().rev().zip(targets.into_iter().skip(edge.implicit_count).rev()));
        }
        pairs
    }

    fn find_branch_point(self) -> Option<(Op<'a>, BranchPoint)> {
        if !self.has_trait(Trait::Terminator) {
            return self.is_region_branch().then_some((self, BranchPoint::Parent));
        }
        let owner = self.parent().filter(|owner| owner.is_region_branch() && self.successors().len() == 0)?;
        // The search stops at a variadic region, so a switch with many cases stays linear.
        let last_index = owner.definition()?.regions.len().checked_sub(1)?;
        let index = owner.regions().take(last_index).position(|region| Some(region) == self.block().region());
        Some((owner, BranchPoint::Region(index.unwrap_or(last_index))))
    }
}
