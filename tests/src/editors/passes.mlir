// RUN: mlir-opt %s --canonicalize --cse
func.func @twice(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %a = arith.muli %same, %x : i32
  %b = arith.muli %same, %x : i32
  %sum = arith.xori %a, %b : i32
  return %sum : i32
}
