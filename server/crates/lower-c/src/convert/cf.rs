//! `cf`, as labels and gotos in one EmitC block. EmitC's own branches work only directly in a function, and only with
//! a flag of `mlir-translate`. Each block is a C scope, since C++ cannot jump past a declaration; so values that cross
//! blocks live in variables declared before the first.

use mlir_lens_analysis::{dominance_order, is_unreachable};
use mlir_lens_dialects::{Cf, EmitC, cf};
use mlir_lens_export_c::identifiers::sanitize;
use mlir_lens_ir::{Attr, Block, BlockId, Op, Region, Type, Value, ValueId};
use mlir_lens_lower::{Conversion, LegalizationError, LegalizationResult};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Converter, MappedValue};
use crate::TARGET;

/// The state of converting one region.
struct Graph<'a> {
    order: Vec<Block<'a>>,
    labels: FxHashMap<BlockId, String>,
    /// How many branches lead to each block and are not known to fall through to it.
    jumps: FxHashMap<BlockId, usize>,
    variables: FxHashMap<ValueId, Vec<ValueId>>,
}

type Edge<'a> = (Block<'a>, cf::Passed<'a>);

/// Converts a terminator that leaves the region. The flag says that it is in the last block, outside any C scope.
type Exit<'f> = &'f mut dyn FnMut(&mut Converter<'_>, Op<'_>, bool);

/// `text` as a C string literal.
fn c_string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b'\n' => "\\n".into(),
        b' '..=b'~' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// The results of ops in `region`, outside its first block, that another block uses.
fn crossing_values<'a>(region: Region<'a>, order: &[Block<'a>]) -> Vec<Value<'a>> {
    let mut crossing = vec![];
    for &block in order {
        let is_elsewhere = |home: Block<'_>| home != block && home != order[0] && home.region() == Some(region);
        let mut note = |op: Op<'a>| {
            crossing.extend(op.operands().filter(|it| it.defining_op().is_some_and(|op| is_elsewhere(op.block()))))
        };
        block.ops().for_each(|op| op.walk(&mut note));
    }
    crossing.sort_by_key(|value| value.id);
    crossing.dedup();
    crossing
}

impl Converter<'_> {
    pub(super) fn cf(&mut self, op: Op<'_>, kind: Cf) -> LegalizationResult {
        if kind != Cf::Assert {
            return if op.successors().all(|block| self.state.mapping.get_block(block).is_some()) {
                self.pass_through(op)
            } else {
                Err(LegalizationError::unsupported_op(op, TARGET))
            };
        }
        let holds = self.lookup_value(op.operand(0));
        let fails = self.unary(EmitC::LogicalNot, holds);
        self.if_then(fails, |converter| {
            converter.include("stdio.h");
            let arguments =
                [c_string(&format!("{}\n", op.text("msg"))), "stderr".into()].map(|text| Attr::COpaque(text.into()));
            converter
                .state
                .builder
                .op(EmitC::CallOpaque)
                .attr("callee", Attr::string("fputs"))
                .attr("args", Attr::Array(arguments.into()))
                .build();
            converter.abort();
        });
        Ok(())
    }

    fn abort(&mut self) {
        self.include("stdlib.h");
        self.call_opaque("abort", &[], None);
    }

    pub(super) fn abort_if_unreachable(&mut self, terminator: Op<'_>) {
        if is_unreachable(terminator) {
            self.abort();
        }
    }

    fn label(&mut self, wish: &str) -> String {
        let stem = sanitize(if wish.is_empty() { "block" } else { wish });
        let label = if self.labels.contains(&stem) { format!("{stem}_{}_", self.labels.len()) } else { stem };
        self.labels.insert(label.clone());
        label
    }

    /// Converts an op whose blocks run until one yields.
    pub(super) fn inline_blocks(&mut self, op: Op<'_>) {
        let variables = self.all_variables_for(op.results());
        let end = self.label("end");
        self.verbatim("{", &[]);
        self.scoped(|converter| {
            converter.graph(op.region(0), &mut |converter, exit, is_last| {
                converter.assign_all(&variables, exit.operands());
                if !is_last {
                    converter.verbatim(&format!("goto {end};"), &[]);
                }
            });
        });
        self.state.builder.set_location(op);
        self.verbatim("}", &[]);
        if dominance_order(op.region(0)).iter().filter(|block| leaves(**block)).count() > 1 {
            self.verbatim(&format!("{end}:;"), &[]);
        }
        self.bind_loaded(op.results(), &variables);
    }

    /// Converts the blocks of `region` into the current block. The entry's arguments must be bound.
    pub(super) fn graph(&mut self, region: Region<'_>, exit: Exit<'_>) {
        let mut graph = Graph {
            order: dominance_order(region),
            labels: Default::default(),
            jumps: Default::default(),
            variables: Default::default(),
        };
        // A block that leaves dominates none, so it can go last.
        if let Some(leaving) = graph.order.iter().rposition(|block| leaves(*block)) {
            graph.order[leaving..].rotate_left(1);
        }
        for successor in graph.order.iter().filter_map(|block| block.last_op()).flat_map(Op::successors) {
            *graph.jumps.entry(successor.id).or_default() += 1;
        }
        for &block in graph.order.iter().skip(1) {
            graph.labels.insert(block.id, self.label(block.name()));
            for argument in block.arguments() {
                let variables = self.variables_for(argument);
                graph.variables.insert(argument.id, variables.clone());
                self.bind(argument, MappedValue::Stored(variables));
            }
        }
        for value in if graph.order.len() > 1 { crossing_values(region, &graph.order) } else { vec![] } {
            graph.variables.insert(value.id, self.variables_for(value));
        }
        for position in 0..graph.order.len() {
            let block = graph.order[position];
            let is_last = position + 1 == graph.order.len() && leaves(block);
            let label = graph.labels.get(&block.id).filter(|_| graph.jumps[&block.id] > 0);
            block.ops().take(1).for_each(|first| self.state.builder.set_location(first));
            if position == 0 || is_last {
                label.into_iter().for_each(|label| self.verbatim(&format!("{label}:;"), &[]));
                self.graph_block(&mut graph, position, is_last, exit);
            } else {
                self.verbatim(&label.map_or("{".into(), |label| format!("{label}: {{")), &[]);
                self.scoped(|converter| converter.graph_block(&mut graph, position, false, exit));
                self.verbatim("}", &[]);
            }
        }
    }

    fn graph_block(&mut self, graph: &mut Graph<'_>, position: usize, is_last: bool, exit: Exit<'_>) {
        let block = graph.order[position];
        let Some(terminator) = self.block_body(block) else { return };
        let crossing: Vec<_> = block
            .ops()
            .flat_map(Op::results)
            .filter_map(|result| Some((result, graph.variables.get(&result.id)?.clone())))
            .collect();
        for (result, variables) in &crossing {
            self.assign_all(std::slice::from_ref(variables), [*result]);
        }
        match terminator.kind() {
            Some(Cf::Br) => cf::edges(terminator).for_each(|edge| self.last_jump(graph, position, edge)),
            Some(Cf::CondBr) => {
                let mut condition = self.lookup_value(terminator.operand(0));
                let mut edges: Vec<_> = cf::edges(terminator).collect();
                if graph.order.get(position + 1).is_some_and(|next| next.id == edges[0].0.id) {
                    condition = self.unary(EmitC::LogicalNot, condition);
                    edges.reverse();
                }
                let taken = edges.remove(0);
                self.if_then(condition, |converter| converter.jump(graph, taken));
                self.last_jump(graph, position, edges.remove(0));
            }
            Some(Cf::Switch) => self.switch(graph, terminator),
            _ if is_unreachable(terminator) => self.abort(),
            _ if terminator.successors().len() > 0 => {
                self.state.errors.push(LegalizationError::unsupported_op(terminator, TARGET))
            }
            _ => exit(self, terminator, is_last),
        }
        for (result, variables) in crossing {
            self.bind(result, MappedValue::Stored(variables));
        }
    }

    fn pass_arguments(&mut self, graph: &Graph<'_>, (target, passed): Edge<'_>) {
        let changing = target.arguments().zip(passed).filter(|(argument, value)| argument != value);
        let (variables, values): (Vec<_>, Vec<_>) =
            changing.map(|(argument, value)| (graph.variables[&argument.id].clone(), value)).unzip();
        self.assign_all(&variables, values);
    }

    fn jump(&mut self, graph: &Graph<'_>, edge: Edge<'_>) {
        let label = &graph.labels[&edge.0.id];
        self.pass_arguments(graph, edge);
        self.verbatim(&format!("goto {label};"), &[]);
    }

    /// A jump that ends the block at `position`, and so can fall through to the next.
    fn last_jump(&mut self, graph: &mut Graph<'_>, position: usize, edge: Edge<'_>) {
        if graph.order.get(position + 1).is_none_or(|next| next.id != edge.0.id) {
            return self.jump(graph, edge);
        }
        graph.jumps.entry(edge.0.id).and_modify(|jumps| *jumps -= 1);
        self.pass_arguments(graph, edge);
    }

    fn switch(&mut self, graph: &Graph<'_>, op: Op<'_>) {
        let flag = self.lookup_value(op.operand(0));
        let flag = if *self.state.builder.ty(flag) == Type::I1 { self.cast(flag, Type::I32) } else { flag };
        let mut edges = cf::edges(op);
        let mut regions: Vec<_> =
            edges.next().map(|edge| self.region(|converter| converter.jump(graph, edge))).into_iter().collect();
        // The first of two equal cases wins, and C allows only one.
        let (mut seen, mut values) = (FxHashSet::default(), vec![]);
        for (value, edge) in
            cf::case_values(op).into_iter().flatten().zip(edges).filter(|(value, _)| seen.insert(*value))
        {
            values.push(value);
            regions.push(self.region(|converter| converter.jump(graph, edge)));
        }
        self.state
            .builder
            .op(EmitC::Switch)
            .operand(flag)
            .attr("cases", Attr::Ints(64, values.into()))
            .regions(regions)
            .build();
    }
}

/// Whether `block` ends by returning or yielding.
fn leaves(block: Block<'_>) -> bool {
    block.last_op().is_some_and(|op| op.successors().len() == 0 && !is_unreachable(op))
}
