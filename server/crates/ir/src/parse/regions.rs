//! Regions, their blocks and the scope of block names.

use std::mem::{replace, take};

use rustc_hash::FxHashMap;

use super::{Argument, Context, OperationState, Parse, Parser, Use};
use crate::body::{BlockData, OpData, OpName, RegionData};
use crate::{BlockId, Code, Diagnostic, OpDefinition, RegionId, Span, Trait, VerifyResult};

pub(super) struct BlockName {
    block: BlockId,
    /// Its first use by an op that we know.
    needed_at: Option<Span>,
}

pub(super) type BlockNames<'a> = FxHashMap<&'a str, BlockName>;

impl<'a> Parser<'a> {
    pub(super) fn outermost_ops(&mut self) {
        while !self.at_end() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition(),
                b'{' if self.at("{-#") => {
                    let end = self.text[self.position..].find("#-}").map(|length| self.position + length + 3);
                    self.advance_to(end.unwrap_or(self.text.len()));
                }
                // The one block of a module in generic form may have a label.
                b'^' if self.at_label() => {
                    self.advance(self.token_span().len());
                    drop(self.label_rest());
                }
                b'}' => {
                    self.report(Diagnostic::error(Code::Syntax, self.token_span(), "this '}' closes nothing"));
                    self.advance(1);
                }
                _ => self.op(),
            }
        }
        self.end_block_names(&[self.block]);
    }

    /// Reads a region of a custom form, with `arguments` for its entry block, and adds nothing to it.
    pub fn region_as_written(&mut self, state: &mut OperationState<'a>, arguments: &[Argument<'a>]) -> Parse<RegionId> {
        let definition = state.definition;
        let region = self.region_of(
            Some(definition),
            arguments,
            Context::inside(self.registry, Some(definition)),
            definition.has(Trait::ShadowsNames),
        )?;
        state.regions.push(region);
        Ok(region)
    }

    /// The same, adding the implicit terminator if the region lacks one.
    pub fn region(&mut self, state: &mut OperationState<'a>, arguments: &[Argument<'a>]) -> VerifyResult {
        let (definition, region) = (state.definition, self.region_as_written(state, arguments)?);
        if self.body.regions[region].blocks.is_empty()
            && (definition.implicit_terminator.is_some() || definition.has(Trait::NoTerminator))
        {
            self.add_block(region);
        }
        let last_block = self.body.regions[region].blocks.last().copied();
        if let Some((terminator, block)) =
            definition.implicit_terminator.as_ref().and_then(|name| self.registry.op(name)).zip(last_block)
            && self
                .body
                .block(block)
                .last_op()
                .is_none_or(|op| op.definition().is_some_and(|last| !last.has(Trait::Terminator)))
        {
            let brace = self.previous_end - 1;
            let mut op = OpData::new(
                OpName::Declared(self.registry.get_id(terminator)),
                block,
                Span::new(brace, brace),
                state.name_span,
            );
            for _ in terminator.regions.iter().filter(|slot| !slot.repeats) {
                op.regions.push(self.body.regions.alloc(RegionData::default()));
                self.add_block(op.regions[op.regions.len() - 1]);
            }
            self.body.append(op, []);
        }
        Ok(())
    }

    /// Reads a region of one op. Its implicit terminator yields that op's results.
    pub fn parse_wrapping_region(&mut self, state: &mut OperationState<'a>) -> VerifyResult {
        self.region(state, &[])?;
        let block = state.regions.last().and_then(|&region| self.body.region(region).entry());
        let ops: Vec<_> = block.into_iter().flat_map(|block| block.ops()).collect();
        if let [wrapped, terminator] = ops[..]
            && terminator.span().is_empty()
        {
            let (terminator, results) = (terminator.id, wrapped.results().map(|result| result.id).collect());
            self.body.ops[terminator].operands = results;
        }
        Ok(())
    }

    /// Adds a region that the text leaves out.
    pub fn absent_region(&mut self, state: &mut OperationState<'a>) {
        state.regions.push(self.body.regions.alloc(RegionData::default()));
    }

    pub(super) fn add_block(&mut self, region: RegionId) -> BlockId {
        let block = self.body.blocks.alloc(BlockData::default());
        self.body.attach_block(region, block);
        block
    }

    /// Reads a region of the op declared by `owner`, or of an op that we do not know.
    pub(super) fn region_of(
        &mut self,
        owner: Option<&'a OpDefinition>,
        arguments: &[Argument<'a>],
        context: Context,
        may_shadow: bool,
    ) -> Parse<RegionId> {
        if !self.at("{") {
            return Err(self.expected("'{' to begin a region"));
        }
        self.nested(|parser| {
            let isolated = owner.is_some_and(|definition| definition.has(Trait::Isolated));
            let scope = parser.names.bindings.scope_start();
            let outer = (
                parser.block,
                replace(&mut parser.context, context),
                parser.names.bindings.shadow_below,
                take(&mut parser.names.blocks),
            );
            if may_shadow {
                parser.names.bindings.shadow_below = scope;
            }
            let outer_forward = isolated.then(|| take(&mut parser.names.forward));
            let region = parser.region_contents(arguments);
            if let Some(outer_forward) = outer_forward {
                let undefined = parser.undefined_values();
                parser.diagnostics.extend(undefined.into_iter().map(|used| used.undefined));
                parser.names.forward = outer_forward;
            }
            parser.names.bindings.end_scope(scope);
            (parser.block, parser.context, parser.names.bindings.shadow_below, parser.names.blocks) = outer;
            Ok(region)
        })
    }

    fn region_contents(&mut self, arguments: &[Argument<'a>]) -> RegionId {
        let start = self.position;
        let region = self.body.regions.alloc(RegionData::default());
        self.advance(1);
        if !arguments.is_empty() || !matches!(self.peek(), b'}' | b'^') {
            self.block = self.add_block(region);
            self.define_arguments(arguments);
        }
        if !arguments.is_empty() && self.at("^") {
            self.report(Diagnostic::error(
                Code::Syntax,
                self.token_span(),
                "invalid block name in region with named arguments",
            ));
            self.body.balanced = false;
        }
        while !self.eat("}") {
            match self.peek() {
                _ if self.at_end() || self.at("{-#") => {
                    self.report_unclosed(start);
                    break;
                }
                b'^' => self.label(region),
                _ => self.op(),
            }
        }
        self.body.regions[region].span = self.span_from(start);
        self.end_block_names(&self.body.regions[region].blocks.clone());
        region
    }

    /// Reports the first missing brace. The region that lacks it is more likely one that was closed too far left.
    fn report_unclosed(&mut self, outermost: usize) {
        self.doubt();
        if !replace(&mut self.body.balanced, false) {
            return;
        }
        let indent = |at: u32| {
            let before = &self.text.as_bytes()[(at as usize).saturating_sub(400)..at as usize];
            let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            line.iter().take_while(|byte| byte.is_ascii_whitespace()).count()
        };
        let closed = self.body.regions.values().filter(|region| region.span.start as usize > outermost);
        let misclosed = closed.filter(|region| {
            region.op.is_some_and(|op| indent(region.span.end - 1) < indent(self.body.ops[op].span.start))
        });
        let open = misclosed
            .map(|region| region.span)
            .min_by_key(|span| span.end)
            .map_or(outermost, |span| span.start as usize);
        let error = Diagnostic::error(Code::Syntax, Span::new(open, open + 1), "expected '}' to close this region");
        self.report(error);
    }

    fn define_arguments(&mut self, arguments: &[Argument<'a>]) {
        for argument in arguments {
            let value = self.body.add_argument(self.block, argument.ty.clone(), "", Span::default());
            // An operand such as `%r#1` may stand in for an argument, which is then known by that whole name.
            let name = if argument.name.index > 0 { self.whole_name(argument.name) } else { argument.name.name };
            self.define(Use { name, ..argument.name }, value, 1);
            if argument.name.index > 0 {
                self.give_up_reuse();
                let data = &mut self.body.values[value];
                (data.name, data.pack_index) = (argument.name.name.into(), Some(argument.name.index));
            }
        }
    }

    pub(super) fn block_named(&mut self, name: &'a str) -> BlockId {
        let new_block = || BlockName {
            block: self.body.blocks.alloc(BlockData { name: name.into(), ..BlockData::default() }),
            needed_at: None,
        };
        self.names.blocks.entry(name).or_insert_with(new_block).block
    }

    /// `^name`, where an op branches to it.
    pub fn successor(&mut self) -> Parse<BlockId> {
        let span = self.token_span();
        if self.peek() != b'^' || span.len() == 1 {
            return Err(self.expected("block name"));
        }
        let name = &self.advance(span.len())[1..];
        let block = self.block_named(name);
        self.names.blocks.entry(name).and_modify(|entry| entry.needed_at = entry.needed_at.or(Some(span)));
        Ok(block)
    }

    fn label(&mut self, region: RegionId) {
        let span = self.token_span();
        let name = &self.advance(span.len())[1..];
        self.block = self.block_named(name);
        if self.body.blocks[self.block].region.is_some() {
            let error = Diagnostic::error(Code::Redefined, span, format!("redefinition of block '^{name}'"));
            self.report(error.with_note(self.body.blocks[self.block].span, "previously defined here"));
            self.block = self.add_block(region);
            self.body.balanced = false;
        } else {
            self.body.attach_block(region, self.block);
        }
        self.body.blocks[self.block].span = span;
        let mark = self.mark();
        match self.label_rest() {
            Ok(arguments) => self.define_arguments(&arguments),
            Err(error) => {
                if !self.context.opaque {
                    self.report(error);
                }
                // Without the block's arguments, every branch to it would look wrong.
                self.body.balanced = false;
                self.rewind(mark);
                self.skip_broken_text();
            }
        }
    }

    fn label_rest(&mut self) -> Parse<Vec<Argument<'a>>> {
        let argument =
            |parser: &mut Self| parser.argument().and_then(|argument| parser.optional_location().map(|_| argument));
        let arguments = if self.at("(") { self.list("(", ")", argument)? } else { vec![] };
        if self.eat(":") { Ok(arguments) } else { Err(self.expected("':' after block name")) }
    }

    /// Reports branches to blocks that were never defined, and makes the ops that have them opaque.
    fn end_block_names(&mut self, blocks: &[BlockId]) {
        let undefined: Vec<_> =
            self.names.blocks.values().filter(|name| self.body.blocks[name.block].region.is_none()).collect();
        if undefined.is_empty() {
            return;
        }
        let mut uses: Vec<_> = undefined.iter().filter_map(|name| name.needed_at).collect();
        uses.sort();
        for span in uses {
            self.report(Diagnostic::error(Code::Undefined, span, "reference to an undefined block"));
        }
        for &op in blocks.iter().flat_map(|&block| &self.body.blocks[block].ops) {
            let data = &mut self.body.ops[op];
            let count = data.successors.len();
            data.successors.retain(|successor| self.body.blocks[*successor].region.is_some());
            if let (true, &OpName::Declared(id)) = (data.successors.len() < count, &data.name) {
                data.name = OpName::Opaque(self.registry.resolve(id).name.as_str().into());
            }
        }
    }
}
