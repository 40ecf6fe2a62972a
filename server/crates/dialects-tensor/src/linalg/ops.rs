//! The table of ops. A named op's row gives its computation, loops and operand indices; see [`NamedForm`].

use mlir_lens_ir::dialect;

use super::body::Computation::{Cast, Function, MultiplyAccumulate, Pool, Quantized};
use super::definitions::*;
use super::indexing::NamedForm;
use super::rules::verify_op;

macro_rules! define_ops {
    ($($variant:ident = $definition:expr $(=> ($computation:expr, $loops:literal, $operands:literal))?;)*) => {
        dialect! { Linalg, "linalg", Partial; $($variant = $definition.verify_uses(|op, _| verify_op(op));)* }

        impl Linalg {
            pub(super) fn get_named_form(self) -> Option<NamedForm> {
                match self {
                    $($(Linalg::$variant => {
                        Some(NamedForm { computation: $computation, loops: $loops, operands: $operands })
                    })?)*
                    _ => None,
                }
            }
        }
    };
}

define_ops! {
    Generic = define_generic();
    Yield = define_yield();
    Index = define_index();
    Map = define_map();
    Reduce = define_reduce();
    Softmax = define_softmax();
    Pack = define_pack();
    Unpack = define_unpack();
    Elementwise = define_elementwise();
    Transpose = define_transpose() => (Cast, "", "");
    Broadcast = define_broadcast() => (Cast, "", "");
    Fill = define_fill() => (Cast, "", "");
    Copy = with_cast("copy", "Copies the input's elements, cast to the output's element type.") => (Cast, "", "");
    Contract = define_contract() => (MultiplyAccumulate, "", "");
    Exp = named("exp", "The exponential of each element.") => (Function("exp"), "", "");
    Log = named("log", "The natural logarithm of each element.") => (Function("log"), "", "");
    Abs = named("abs", "The absolute value of each element.") => (Function("abs"), "", "");
    Ceil = named("ceil", "Rounds each element up.") => (Function("ceil"), "", "");
    Floor = named("floor", "Rounds each element down.") => (Function("floor"), "", "");
    Negf = named("negf", "Negates each element.") => (Function("negf"), "", "");
    Reciprocal = named("reciprocal", "The reciprocal of each element.") => (Function("reciprocal"), "", "");
    Round = named("round", "Rounds each element to the nearest integer, ties away from zero.") => (Function("round"), "", "");
    Sqrt = named("sqrt", "The square root of each element.") => (Function("sqrt"), "", "");
    Rsqrt = named("rsqrt", "The reciprocal square root of each element.") => (Function("rsqrt"), "", "");
    Square = named("square", "The square of each element.") => (Function("square"), "", "");
    Tanh = named("tanh", "The hyperbolic tangent of each element.") => (Function("tanh"), "", "");
    Erf = named("erf", "The error function of each element.") => (Function("erf"), "", "");
    Add = named("add", "Adds elementwise.") => (Function("add"), "", "");
    Sub = named("sub", "Subtracts elementwise.") => (Function("sub"), "", "");
    Mul = named("mul", "Multiplies elementwise.") => (Function("mul"), "", "");
    Div = named("div", "Divides floats or signed integers elementwise.") => (Function("div"), "", "");
    DivUnsigned = named("div_unsigned", "Divides unsigned integers elementwise.") => (Function("div_unsigned"), "", "");
    Max = named("max", "The elementwise maximum; integers are signed.") => (Function("max_signed"), "", "");
    Min = named("min", "The elementwise minimum; integers are signed.") => (Function("min_signed"), "", "");
    Powf = named("powf", "Raises floats to powers elementwise.") => (Function("powf"), "", "");
    Select = named("select", "Selects elementwise from the second or third input by the first.") => (Function("select"), "", "");
    Matmul = with_maps("matmul", "Adds the product of two matrices to a third.")
        => (MultiplyAccumulate, "mnK", "mK Kn mn");
    BatchMatmul = with_maps("batch_matmul", "A matrix product for each index of a batch.")
        => (MultiplyAccumulate, "bmnK", "bmK bKn bmn");
    BatchReduceMatmul = with_maps("batch_reduce_matmul", "Adds the sum of a batch of matrix products to a matrix.")
        => (MultiplyAccumulate, "BmnK", "BmK BKn mn");
    MatmulTransposeA = with_cast("matmul_transpose_a", "A matrix product with a transposed left operand.")
        => (MultiplyAccumulate, "mnK", "Km Kn mn");
    MatmulTransposeB = with_cast("matmul_transpose_b", "A matrix product with a transposed right operand.")
        => (MultiplyAccumulate, "mnK", "mK nK mn");
    BatchMatmulTransposeA = named("batch_matmul_transpose_a", "A batch of matrix products with transposed left operands.")
        => (MultiplyAccumulate, "bmnK", "bKm bKn bmn");
    BatchMatmulTransposeB = named("batch_matmul_transpose_b", "A batch of matrix products with transposed right operands.")
        => (MultiplyAccumulate, "bmnK", "bmK bnK bmn");
    QuantizedMatmul = named("quantized_matmul", "A matrix product with zero points.")
        => (Quantized, "mnK", "mK Kn - - mn");
    QuantizedBatchMatmul = named("quantized_batch_matmul", "A batch of matrix products with zero points.")
        => (Quantized, "bmnK", "bmK bKn - - bmn");
    Mmt4d = named("mmt4d", "A product of tiled matrices, the right one transposed.")
        => (MultiplyAccumulate, "mnKijL", "mKiL nKjL mnij");
    BatchMmt4d = named("batch_mmt4d", "A batch of products of tiled matrices.")
        => (MultiplyAccumulate, "bmnKijL", "bmKiL bnKjL bmnij");
    Matvec = named("matvec", "Adds a matrix-vector product to a vector.")
        => (MultiplyAccumulate, "mK", "mK K m");
    Vecmat = named("vecmat", "Adds a vector-matrix product to a vector.")
        => (MultiplyAccumulate, "nK", "K Kn n");
    BatchMatvec = named("batch_matvec", "A batch of matrix-vector products.")
        => (MultiplyAccumulate, "bmK", "bmK bK bm");
    BatchVecmat = named("batch_vecmat", "A batch of vector-matrix products.")
        => (MultiplyAccumulate, "bnK", "bK bKn bn");
    Dot = named("dot", "Adds the dot product of two vectors to a scalar.")
        => (MultiplyAccumulate, "K", "K K -");
    Conv1d = named("conv_1d", "A 1-D convolution without channels.")
        => (MultiplyAccumulate, "wW", "w W w");
    Conv2d = named("conv_2d", "A 2-D convolution without channels.")
        => (MultiplyAccumulate, "hwHW", "hw HW hw");
    Conv3d = named("conv_3d", "A 3-D convolution without channels.")
        => (MultiplyAccumulate, "dhwDHW", "dhw DHW dhw");
    Conv1dNwcWcf = with_window("conv_1d_nwc_wcf", "A 1-D convolution.")
        => (MultiplyAccumulate, "nwfWC", "nwC WCf nwf");
    Conv1dNcwFcw = with_window("conv_1d_ncw_fcw", "A 1-D convolution.")
        => (MultiplyAccumulate, "nfwCW", "nCw fCW nfw");
    Conv2dNhwcHwcf = with_window("conv_2d_nhwc_hwcf", "A 2-D convolution.")
        => (MultiplyAccumulate, "nhwfHWC", "nhwC HWCf nhwf");
    Conv2dNhwcHwcfQ = with_window("conv_2d_nhwc_hwcf_q", "A 2-D convolution with zero points.")
        => (Quantized, "nhwfHWC", "nhwC HWCf - - nhwf");
    Conv2dNhwcFhwc = with_window("conv_2d_nhwc_fhwc", "A 2-D convolution.")
        => (MultiplyAccumulate, "nhwfHWC", "nhwC fHWC nhwf");
    Conv2dNhwcFhwcQ = with_window("conv_2d_nhwc_fhwc_q", "A 2-D convolution with zero points.")
        => (Quantized, "nhwfHWC", "nhwC fHWC - - nhwf");
    Conv2dNchwFchw = with_window("conv_2d_nchw_fchw", "A 2-D convolution.")
        => (MultiplyAccumulate, "nfhwCHW", "nChw fCHW nfhw");
    Conv2dNchwFchwQ = with_window("conv_2d_nchw_fchw_q", "A 2-D convolution with zero points.")
        => (Quantized, "nfhwCHW", "nChw fCHW - - nfhw");
    Conv2dNgchwFgchw = with_window("conv_2d_ngchw_fgchw", "A grouped 2-D convolution.")
        => (MultiplyAccumulate, "ngfhwCHW", "ngChw fgCHW ngfhw");
    Conv2dNgchwGfchw = with_window("conv_2d_ngchw_gfchw", "A grouped 2-D convolution.")
        => (MultiplyAccumulate, "ngfhwCHW", "ngChw gfCHW ngfhw");
    Conv2dNgchwGfchwQ = with_window("conv_2d_ngchw_gfchw_q", "A grouped 2-D convolution with zero points.")
        => (Quantized, "ngfhwCHW", "ngChw gfCHW - - ngfhw");
    Conv2dNhwgcGfhwc = with_window("conv_2d_nhwgc_gfhwc", "A grouped 2-D convolution.")
        => (MultiplyAccumulate, "nhwgfHWC", "nhwgC gfHWC nhwgf");
    Conv2dNhwgcGfhwcQ = with_window("conv_2d_nhwgc_gfhwc_q", "A grouped 2-D convolution with zero points.")
        => (Quantized, "nhwgfHWC", "nhwgC gfHWC - - nhwgf");
    Conv3dNdhwcDhwcf = with_window("conv_3d_ndhwc_dhwcf", "A 3-D convolution.")
        => (MultiplyAccumulate, "ndhwfDHWC", "ndhwC DHWCf ndhwf");
    Conv3dNdhwcDhwcfQ = with_window("conv_3d_ndhwc_dhwcf_q", "A 3-D convolution with zero points.")
        => (Quantized, "ndhwfDHWC", "ndhwC DHWCf - - ndhwf");
    Conv3dNcdhwFcdhw = with_window("conv_3d_ncdhw_fcdhw", "A 3-D convolution.")
        => (MultiplyAccumulate, "nfdhwCDHW", "nCdhw fCDHW nfdhw");
    DepthwiseConv1dNwcWc = with_window("depthwise_conv_1d_nwc_wc", "A depthwise 1-D convolution.")
        => (MultiplyAccumulate, "nwcW", "nwc Wc nwc");
    DepthwiseConv1dNcwCw = with_window("depthwise_conv_1d_ncw_cw", "A depthwise 1-D convolution.")
        => (MultiplyAccumulate, "nwcW", "ncw cW ncw");
    DepthwiseConv1dNwcWcm = with_window("depthwise_conv_1d_nwc_wcm", "A depthwise 1-D convolution.")
        => (MultiplyAccumulate, "nwcmW", "nwc Wcm nwcm");
    DepthwiseConv2dNhwcHwc = with_window("depthwise_conv_2d_nhwc_hwc", "A depthwise 2-D convolution.")
        => (MultiplyAccumulate, "nhwcHW", "nhwc HWc nhwc");
    DepthwiseConv2dNhwcHwcQ = with_window("depthwise_conv_2d_nhwc_hwc_q", "A depthwise 2-D convolution with zero points.")
        => (Quantized, "nhwcHW", "nhwc HWc - - nhwc");
    DepthwiseConv2dNchwChw = with_window("depthwise_conv_2d_nchw_chw", "A depthwise 2-D convolution.")
        => (MultiplyAccumulate, "nhwcHW", "nchw cHW nchw");
    DepthwiseConv2dNhwcHwcm = with_window("depthwise_conv_2d_nhwc_hwcm", "A depthwise 2-D convolution.")
        => (MultiplyAccumulate, "nhwcmHW", "nhwc HWcm nhwcm");
    DepthwiseConv2dNhwcHwcmQ = with_window("depthwise_conv_2d_nhwc_hwcm_q", "A depthwise 2-D convolution with zero points.")
        => (Quantized, "nhwcmHW", "nhwc HWcm - - nhwcm");
    DepthwiseConv3dNdhwcDhwc = with_window("depthwise_conv_3d_ndhwc_dhwc", "A depthwise 3-D convolution.")
        => (MultiplyAccumulate, "ndhwDHWc", "ndhwc DHWc ndhwc");
    DepthwiseConv3dNcdhwCdhw = with_window("depthwise_conv_3d_ncdhw_cdhw", "A depthwise 3-D convolution.")
        => (MultiplyAccumulate, "ndhwDHWc", "ncdhw cDHW ncdhw");
    DepthwiseConv3dNdhwcDhwcm = with_window("depthwise_conv_3d_ndhwc_dhwcm", "A depthwise 3-D convolution.")
        => (MultiplyAccumulate, "ndhwmDHWc", "ndhwc DHWcm ndhwcm");
    PoolingNwcSum = with_window("pooling_nwc_sum", "The sum of each 1-D window.")
        => (Pool("add"), "nwcW", "nwc W nwc");
    PoolingNwcMax = with_window("pooling_nwc_max", "The maximum of each 1-D window.")
        => (Pool("max_signed"), "nwcW", "nwc W nwc");
    PoolingNwcMin = with_window("pooling_nwc_min", "The minimum of each 1-D window.")
        => (Pool("min_signed"), "nwcW", "nwc W nwc");
    PoolingNwcMaxUnsigned = with_window("pooling_nwc_max_unsigned", "The unsigned maximum of each 1-D window.")
        => (Pool("max_unsigned"), "nwcW", "nwc W nwc");
    PoolingNwcMinUnsigned = with_window("pooling_nwc_min_unsigned", "The unsigned minimum of each 1-D window.")
        => (Pool("min_unsigned"), "nwcW", "nwc W nwc");
    PoolingNcwSum = with_window("pooling_ncw_sum", "The sum of each 1-D window.")
        => (Pool("add"), "ncwW", "ncw W ncw");
    PoolingNcwMax = with_window("pooling_ncw_max", "The maximum of each 1-D window.")
        => (Pool("max_signed"), "ncwW", "ncw W ncw");
    PoolingNhwcSum = with_window("pooling_nhwc_sum", "The sum of each 2-D window.")
        => (Pool("add"), "nhwcHW", "nhwc HW nhwc");
    PoolingNhwcMax = with_window("pooling_nhwc_max", "The maximum of each 2-D window.")
        => (Pool("max_signed"), "nhwcHW", "nhwc HW nhwc");
    PoolingNhwcMin = with_window("pooling_nhwc_min", "The minimum of each 2-D window.")
        => (Pool("min_signed"), "nhwcHW", "nhwc HW nhwc");
    PoolingNhwcMaxUnsigned = with_window("pooling_nhwc_max_unsigned", "The unsigned maximum of each 2-D window.")
        => (Pool("max_unsigned"), "nhwcHW", "nhwc HW nhwc");
    PoolingNhwcMinUnsigned = with_window("pooling_nhwc_min_unsigned", "The unsigned minimum of each 2-D window.")
        => (Pool("min_unsigned"), "nhwcHW", "nhwc HW nhwc");
    PoolingNchwSum = with_window("pooling_nchw_sum", "The sum of each 2-D window.")
        => (Pool("add"), "nchwHW", "nchw HW nchw");
    PoolingNchwMax = with_window("pooling_nchw_max", "The maximum of each 2-D window.")
        => (Pool("max_signed"), "nchwHW", "nchw HW nchw");
    PoolingNdhwcSum = with_window("pooling_ndhwc_sum", "The sum of each 3-D window.")
        => (Pool("add"), "ndhwcDHW", "ndhwc DHW ndhwc");
    PoolingNdhwcMax = with_window("pooling_ndhwc_max", "The maximum of each 3-D window.")
        => (Pool("max_signed"), "ndhwcDHW", "ndhwc DHW ndhwc");
    PoolingNdhwcMin = with_window("pooling_ndhwc_min", "The minimum of each 3-D window.")
        => (Pool("min_signed"), "ndhwcDHW", "ndhwc DHW ndhwc");
}
