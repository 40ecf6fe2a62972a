// RUN: mlir-opt %s --canonicalize
func.func @other(%x: i32) -> i32 {
  %same = arith.andi %x, %x : i32
  return %same : i32
}
