// Größe: a heap buffer 😀
func.func @first(%value: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloc() : memref<57xi32> // kept
  memref.store %value, %buffer[%c0] : memref<57xi32>
  %loaded = memref.load %buffer[%c0] : memref<57xi32>
  memref.dealloc %buffer : memref<57xi32>
  return %loaded : i32
}

func.func @neighbour() {
  %wide = emitc.call_opaque "größe"() : () -> f64
  return
}
