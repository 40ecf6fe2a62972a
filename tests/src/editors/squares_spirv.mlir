// Sums the first eight squares, by way of a buffer in the storage that SPIR-V can allocate.
func.func @sum_of_squares() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %squares = memref.alloca() : memref<8xi32, #spirv.storage_class<Function>>
  scf.for %i = %c0 to %c8 step %c1 {
    %0 = arith.muli %i, %i : index
    %square = arith.index_cast %0 : index to i32
    memref.store %square, %squares[%i] : memref<8xi32, #spirv.storage_class<Function>>
  }
  %sum = scf.for %i = %c0 to %c8 step %c1 iter_args(%so_far = %zero) -> i32 {
    %0 = memref.load %squares[%i] : memref<8xi32, #spirv.storage_class<Function>>
    %1 = arith.addi %so_far, %0 : i32
    scf.yield %1 : i32
  }
  return %sum : i32
}
