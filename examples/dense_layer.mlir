// A dense layer with a ReLU, on tensors. Hover the function to see its C.
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func @dense(%input: tensor<8x64xf32>, %weights: tensor<64x32xf32>, %bias: tensor<32xf32>) -> tensor<8x32xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<8x32xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<8x32xf32>) -> tensor<8x32xf32>
  %product = linalg.matmul ins(%input, %weights : tensor<8x64xf32>, tensor<64x32xf32>)
    outs(%zeros : tensor<8x32xf32>) -> tensor<8x32xf32>
  %output = linalg.generic {indexing_maps = [#column, #each], iterator_types = ["parallel", "parallel"]}
    ins(%bias : tensor<32xf32>) outs(%product : tensor<8x32xf32>) {
  ^bb0(%offset: f32, %sum: f32):
    %biased = arith.addf %sum, %offset : f32
    %activated = arith.maximumf %biased, %zero : f32
    linalg.yield %activated : f32
  } -> tensor<8x32xf32>
  return %output : tensor<8x32xf32>
}
