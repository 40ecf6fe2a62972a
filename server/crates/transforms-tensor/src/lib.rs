//! The stages that take tensors and `linalg` to loops on memrefs.

pub mod bufferize;
pub mod decompose_linalg;
pub mod decompose_tensor;
pub mod fusion;
pub mod loops;
mod structured_body;
