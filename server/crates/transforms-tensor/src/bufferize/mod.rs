//! Replaces tensors with memrefs, by static linear ownership.
//!
//! Each tensor is bound to a buffer or to a view of one. A buffer is owned by one block at a time, which frees it after
//! the last use of its aliases; arguments, constants and the buffers of enclosing blocks are borrowed. An op writes its
//! destination in place if the block owns the buffer and no alias is read later, and otherwise writes a copy. A buffer
//! that leaves a block is row-major, and its ownership moves with it.

mod branches;
mod constants;
mod destinations;
mod emit;
mod memrefs;
mod ops;
mod ownership;
mod regions;
mod scope;
mod slices;

use std::sync::Arc;

use mlir_lens_analysis::UseMap;
use mlir_lens_ir::{Builder, Op, OpId, Shaped, Type, Value, ValueId};
use mlir_lens_transforms::{IrMapping, StageContext, StageError, StageOutput};
use rustc_hash::FxHashMap;

use self::ownership::{Binding, Buffer};
use self::scope::Scope;

type Result<T = ()> = std::result::Result<T, StageError>;

/// A copy of the tensor `value` that bufferization inserts at `op`.
pub struct InsertedCopy<'a> {
    pub op: Op<'a>,
    pub value: Value<'a>,
    pub cause: CopyCause<'a>,
}

#[derive(Clone, Copy)]
pub enum CopyCause<'a> {
    /// This op reads the buffer during or after the write.
    Read(Op<'a>),
    /// The buffer is an argument or a constant, or an enclosing block owns it.
    Borrowed,
    /// The tensor is a strided view where a whole row-major buffer is required.
    Layout,
    /// The op always copies.
    Unconditional,
}

pub fn bufferize(op: Op<'_>, _context: &StageContext<'_>) -> Option<StageOutput<StageError>> {
    Bufferizer::run(op).map(|bufferizer| StageOutput { body: bufferizer.builder.body, errors: bufferizer.errors })
}

/// The copies that [`bufferize`] inserts in the outermost op `op`. An op without a bufferization only reads its operands.
pub fn list_copies(op: Op<'_>) -> Vec<InsertedCopy<'_>> {
    Bufferizer::run(op).map_or_default(|bufferizer| bufferizer.copies)
}

struct Bufferizer<'a> {
    builder: Builder,
    /// For a tensor, the memref at its definition, which remains valid for shape queries.
    mapping: IrMapping<ValueId>,
    bindings: FxHashMap<ValueId, Binding>,
    buffers: Vec<Buffer>,
    /// For an insertion, the exclusive view of the slice that it overwrites.
    exclusive_slices: FxHashMap<OpId, Binding>,
    scope: Scope<'a>,
    users: UseMap<'a>,
    copies: Vec<InsertedCopy<'a>>,
    errors: Vec<StageError>,
}

impl<'a> Bufferizer<'a> {
    fn run(root: Op<'a>) -> Option<Self> {
        let mut is_needed = false;
        root.walk(&mut |op| {
            is_needed = is_needed
                || op.name().starts_with("bufferization.")
                || list_defined_types(op).any(|ty| ty.contains(&is_tensor_type));
        });
        if !is_needed || root.regions().len() == 0 {
            return None;
        }
        let mut bufferizer = Self {
            builder: Builder::derived_from(root.body),
            mapping: IrMapping::new(root.body),
            bindings: FxHashMap::default(),
            buffers: vec![Buffer::BORROWED],
            exclusive_slices: FxHashMap::default(),
            scope: Scope::new(vec![root], &[]),
            users: UseMap::new([root]),
            copies: vec![],
            errors: vec![],
        };
        bufferizer.convert_next_op(Self::convert_op);
        Some(bufferizer)
    }
}

/// The types of the results, the block arguments and the signature of `op`.
fn list_defined_types(op: Op<'_>) -> impl Iterator<Item = &Type> {
    let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.argument_types());
    op.result_types().chain(arguments).chain([op.attrs().ty("function_type")])
}

fn is_tensor_type(ty: &Type) -> bool {
    matches!(ty, Type::Tensor(_))
}

fn is_tensor(value: &Value<'_>) -> bool {
    is_tensor_type(value.ty())
}

/// `ty` with a row-major memref for each tensor.
fn convert_type(ty: &Type) -> Type {
    let convert_all = |types: &[Type]| types.iter().map(convert_type).collect();
    match ty {
        Type::Tensor(tensor) => get_row_major_type(tensor),
        Type::Function(signature) => Type::function(convert_all(&signature.inputs), convert_all(&signature.results)),
        _ => ty.clone(),
    }
}

fn get_row_major_type(shape: &Shaped) -> Type {
    Type::MemRef(Arc::new(Shaped { layout: None, space: None, ..shape.clone() }))
}

fn get_shape(ty: &Type) -> &Shaped {
    ty.as_shaped().expect("the type is a tensor or a memref")
}
