// EmitC has no 80-bit float, so this tuple cannot be passed to C.
func.func @report(%sample: tuple<i32, f80>) {
  emitc.call_opaque "emit"(%sample) : (tuple<i32, f80>) -> ()
  return
}
