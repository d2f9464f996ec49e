// The array API standard's promotion. Where that is silent, a float wins over any integer.
#include "nd/step.h"
#include "ops/convert.h"

namespace braze::nd {
namespace {

using enum DType;

int level(DType dtype) { return dtype == Bool ? 0 : is_integer(dtype) ? 1 : 2; }

DType promote(DType a, DType b) {
  if (a == b) return a;
  require(info(a).kind != DKind::Coded && info(b).kind != DKind::Coded,
          "{} and {} have no common dtype: use astype", a, b);
  if (level(a) != level(b)) return level(a) > level(b) ? a : b;
  if (is_half(a) && is_half(b)) return F32;
  if (is_signed(a) == is_signed(b)) return size_of(a) > size_of(b) ? a : b;
  if (is_signed(b)) std::swap(a, b);
  return promote(a, b == U8 ? I16 : b == U16 ? I32 : b == U32 ? I64 : F64);
}

void check_range(const NdArray& x, DType dtype) {
  const NdArray::State& state = *x.state();
  if (!state.is_weak || !is_integer(x.dtype()) || !is_integer(dtype)) return;
  if (!state.is_computed && !state.example) return;
  Scalar number = state.example ? Scalar::integer(I64, *state.example) : Scalar::at(state.data, 0);
  Scalar held = Scalar::integer(dtype, number.to_integer());
  require(held.to_real() == number.to_real(), "{} does not fit in {}", number, dtype);
}

}  // namespace

DType result_type(const NdArrays& arrays) {
  require(!arrays.empty(), "there must be at least one array");
  std::optional<DType> strong;
  int weak = 0;
  for (const NdArray& x : arrays) {
    if (x.state()->is_weak) {
      weak = std::max(weak, level(x.dtype()));
    } else {
      strong = promote(strong.value_or(x.dtype()), x.dtype());
    }
  }
  return weak <= level(strong.value_or(Bool)) ? strong.value_or(Bool) : weak == 1 ? I64 : F32;
}

DType float_type(const NdArrays& arrays) {
  DType dtype = result_type(arrays);
  return is_float(dtype) ? dtype : F32;
}

NdArray converted(const NdArray& x, DType dtype) {
  if (x.dtype() == dtype && !x.state()->is_weak) return x;
  check_range(x, dtype);
  return apply({x}, {}, [=](const Operands& in) { return ops::convert(in[0], dtype); });
}

NdArrays promoted(const NdArrays& arrays) {
  DType dtype = result_type(arrays);
  return map(arrays, [&](const NdArray& x) { return converted(x, dtype); });
}

NdArrays each_strong(const NdArrays& arrays) {
  return map(arrays, [](const NdArray& x) { return x.state()->is_weak ? promoted({x})[0] : x; });
}

NdArray calculate(DType dtype, NdArrays inputs, std::function<Tensor(const Operands&)> formula) {
  for (const NdArray& x : inputs) check_range(x, dtype);
  return apply(std::move(inputs), {}, [=](const Operands& in) {
    auto prepare = [&](Tensor x) { return ops::widen(ops::convert(x, dtype)); };
    Tensor result = formula({in.graph, map(in.tensors, prepare)});
    return is_half(dtype) && result.dtype() == F32 ? ops::cast(result, dtype) : result;
  });
}

}  // namespace braze::nd
