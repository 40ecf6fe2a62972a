//! The ops that MLIR renamed or removed.

use mlir_lens_ir::Release;
use mlir_lens_ir::definition::RemovedOp;

const fn replaced(release: u8, name: &'static str, replacement: &'static str) -> RemovedOp {
    RemovedOp { name, removed_in: Release(release), replacement, is_renamed: false }
}

const fn renamed(release: u8, name: &'static str, replacement: &'static str) -> RemovedOp {
    RemovedOp { is_renamed: true, ..replaced(release, name, replacement) }
}

pub const REMOVED_OPS: &[RemovedOp] = &[
    replaced(14, "memref.buffer_cast", "bufferization.to_buffer"),
    replaced(14, "memref.tensor_load", "bufferization.to_tensor"),
    replaced(16, "linalg.init_tensor", "tensor.empty"),
    renamed(16, "math.abs", "math.absf"),
    replaced(17, "scf.foreach_thread", "scf.forall"),
    renamed(18, "arith.maxf", "arith.maximumf"),
    renamed(18, "arith.minf", "arith.minimumf"),
    replaced(18, "memref.tensor_store", "bufferization.materialize_in_destination"),
    replaced(20, "vector.reshape", "vector.shape_cast"),
    replaced(20, "vector.warp_execute_on_lane_0", "gpu.warp_execute_on_lane_0"),
    renamed(21, "bufferization.to_memref", "bufferization.to_buffer"),
    replaced(21, "linalg.elemwise_binary", "linalg.elementwise"),
    replaced(21, "linalg.elemwise_unary", "linalg.elementwise"),
    renamed(21, "tensor.pack", "linalg.pack"),
    renamed(21, "tensor.unpack", "linalg.unpack"),
    replaced(22, "linalg.batch_matmul_transpose_a", "linalg.batch_matmul and its indexing_maps"),
    replaced(22, "linalg.batch_matmul_transpose_b", "linalg.batch_matmul and its indexing_maps"),
    replaced(22, "linalg.matmul_transpose_a", "linalg.matmul and its indexing_maps"),
    replaced(22, "linalg.matmul_transpose_b", "linalg.matmul and its indexing_maps"),
    replaced(22, "vector.extractelement", "vector.extract"),
    replaced(22, "vector.flat_transpose", "llvm.intr.matrix.transpose"),
    replaced(22, "vector.insertelement", "vector.insert"),
    replaced(22, "vector.matrix_multiply", "llvm.intr.matrix.multiply"),
    replaced(22, "vector.splat", "vector.broadcast"),
    replaced(23, "emitc.apply", "emitc.address_of and emitc.dereference"),
    renamed(24, "linalg.abs", "linalg.elementwise <abs>"),
    renamed(24, "linalg.add", "linalg.elementwise <add>"),
    renamed(24, "linalg.ceil", "linalg.elementwise <ceil>"),
    renamed(24, "linalg.div", "linalg.elementwise <div>"),
    renamed(24, "linalg.div_unsigned", "linalg.elementwise <div_unsigned>"),
    renamed(24, "linalg.erf", "linalg.elementwise <erf>"),
    renamed(24, "linalg.exp", "linalg.elementwise <exp>"),
    renamed(24, "linalg.floor", "linalg.elementwise <floor>"),
    renamed(24, "linalg.log", "linalg.elementwise <log>"),
    renamed(24, "linalg.max", "linalg.elementwise <max_signed>"),
    renamed(24, "linalg.min", "linalg.elementwise <min_signed>"),
    renamed(24, "linalg.mul", "linalg.elementwise <mul>"),
    renamed(24, "linalg.negf", "linalg.elementwise <negf>"),
    renamed(24, "linalg.powf", "linalg.elementwise <powf>"),
    renamed(24, "linalg.reciprocal", "linalg.elementwise <reciprocal>"),
    renamed(24, "linalg.round", "linalg.elementwise <round>"),
    renamed(24, "linalg.rsqrt", "linalg.elementwise <rsqrt>"),
    renamed(24, "linalg.select", "linalg.elementwise <select>"),
    renamed(24, "linalg.sqrt", "linalg.elementwise <sqrt>"),
    renamed(24, "linalg.square", "linalg.elementwise <square>"),
    renamed(24, "linalg.sub", "linalg.elementwise <sub>"),
    renamed(24, "linalg.tanh", "linalg.elementwise <tanh>"),
];
