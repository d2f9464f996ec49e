#include "braze/nd/quantized.h"

#include "nd/step.h"
#include "ops/grouped_codes.h"

namespace braze::nd {
namespace {

using ops::GroupedCodes;

/// The matrices of `x` that `indices` choose, or all of them as they are.
Tensor chosen(Tensor x, Tensor indices) {
  return indices ? ops::take(ops::merge_axes(x, 0, x.rank() - 2), indices, 0) : x;
}

}  // namespace

NdArrays quantize(const NdArray& w, int64_t group_size, int64_t bits) {
  return apply_all({converted(w, float_type({w}))}, {}, [=](const Operands& in) -> Tensors {
    GroupedCodes codes = ops::quantize_groups(in[0], group_size, bits);
    return {codes.words, codes.scales, codes.biases};
  });
}

NdArray dequantize(const NdArray& w, const NdArray& scales, const NdArray& biases,
                   int64_t group_size, int64_t bits) {
  DType dtype = float_type({scales, biases});
  return apply({w, scales, biases}, {}, [=](const Operands& in) {
    return ops::cast(ops::dequantize_groups({in[0], in[1], in[2], group_size, bits}), dtype);
  });
}

NdArray quantized_matmul(const NdArray& x, const NdArray& w, const NdArray& scales,
                         const NdArray& biases, bool transpose, int64_t group_size, int64_t bits) {
  return gather_qmm(x, w, scales, biases, {}, {}, transpose, group_size, bits);
}

NdArray gather_qmm(const NdArray& x, const NdArray& w, const NdArray& scales, const NdArray& biases,
                   const std::optional<NdArray>& lhs_indices,
                   const std::optional<NdArray>& rhs_indices, bool transpose, int64_t group_size,
                   int64_t bits) {
  DType dtype = float_type({x, scales, biases});
  require(dtype != DType::F64, "quantized products do not take f64");
  return apply(present({x, w, scales, biases, lhs_indices, rhs_indices}), {},
               [=, has_left = lhs_indices.has_value()](const Operands& in) {
                 Tensor left = chosen(ops::cast(in[0], DType::F32), has_left ? in[4] : Tensor());
                 Tensor right = in[has_left ? 5 : 4];
                 GroupedCodes codes{chosen(in[1], right), chosen(in[2], right),
                                    chosen(in[3], right), group_size, bits};
                 return ops::cast(transpose ? ops::times_transposed(left, codes)
                                            : ops::matmul(left, ops::dequantize_groups(codes)),
                                  dtype);
               });
}

}  // namespace braze::nd
