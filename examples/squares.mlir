// Sums the first eight squares, by way of a buffer on the heap.
func.func @sum_of_squares() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %squares = memref.alloc() : memref<8xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    %0 = arith.muli %i, %i : index
    %square = arith.index_cast %0 : index to i32
    memref.store %square, %squares[%i] : memref<8xi32>
  }
  %sum = scf.for %i = %c0 to %c8 step %c1 iter_args(%so_far = %zero) -> i32 {
    %0 = memref.load %squares[%i] : memref<8xi32>
    %1 = arith.addi %so_far, %0 : i32
    scf.yield %1 : i32
  }
  memref.dealloc %squares : memref<8xi32>
  return %sum : i32
}
