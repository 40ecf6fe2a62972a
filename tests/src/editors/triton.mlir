// RUN: triton-opt %s --canonicalize
func.func @unused() {
  return
}
