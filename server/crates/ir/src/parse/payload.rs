//! Regions that a custom form abbreviates to the name of their only op, as in `linalg.map { arith.addf }`.

use super::{OperationState, Parse, Parser, shape};
use crate::body::{OpData, OpName, RegionData};
use crate::{Attrs, Span, Type};

/// The op of an abbreviated region.
pub struct Payload<'a> {
    name: &'a str,
    name_span: Span,
    attrs: Attrs,
}

impl<'a> Parser<'a> {
    /// Parses `{ name attr-dict }`.
    pub fn parse_payload(&mut self) -> Parse<Payload<'a>> {
        self.expect("{")?;
        let (start, name) = (self.position, self.word()?);
        let mut payload = Payload { name, name_span: self.span_from(start), attrs: Attrs::default() };
        self.optional_dictionary(&mut payload.attrs)?;
        self.expect("}")?;
        Ok(payload)
    }

    /// Adds a region that applies `payload` to the arguments at `operand_indices`, and passes the result, which has
    /// the last argument's type, to `terminator`. Like an implicit terminator, both ops have empty spans.
    pub fn add_payload_region(
        &mut self,
        state: &mut OperationState<'a>,
        payload: Payload<'a>,
        argument_types: &[Type],
        operand_indices: impl IntoIterator<Item = usize>,
        terminator: &str,
    ) {
        let region = self.body.regions.alloc(RegionData::default());
        let block = self.add_block(region);
        let add_argument = |ty: &Type| self.body.add_argument(block, ty.clone(), "", Span::default());
        let arguments: Vec<_> = argument_types.iter().map(add_argument).collect();
        let mut operands: Vec<_> = operand_indices.into_iter().map(|index| arguments[index]).collect();
        let Payload { name, name_span, attrs } = payload;
        let span = Span::new(name_span.start as usize, name_span.start as usize);
        for (name, attrs, result_type) in [(name, attrs, argument_types.last()), (terminator, Attrs::default(), None)] {
            let mut op = OpData::new(OpName::Opaque(name.into()), block, span, name_span);
            op.attrs = attrs;
            op.operands.extend(operands);
            if let Some(definition) = self.registry.op(name)
                && shape::find_error(definition, &op, usize::from(result_type.is_some()), &self.body).is_none()
            {
                op.name = OpName::Declared(self.registry.get_id(definition));
            }
            let id = self.body.append(op, result_type.cloned());
            operands = self.body.op(id).results().map(|result| result.id).collect();
        }
        state.regions.push(region);
    }
}
