#include "schedule/weights.h"

#include <cmath>

#include "base/ranges.h"
#include "schedule/views.h"

namespace braze::schedule {

bool looks_trained(Tensor x) {
  constexpr int kSamples = 64;
  constexpr int64_t kStride = 7919;
  constexpr int64_t kWindow = 1 << 14;
  while (!x->inputs.empty()) {
    x = std::ranges::max(x.inputs(), {}, [](Tensor in) { return estimate(base_of(in).size()); });
  }
  if (x->op != Op::Constant || !is_float(x.dtype()) || x->data.size() == 0) return false;
  auto has_long_fraction = [&](int i) {
    double value = Scalar::at(x->data, i * kStride % std::min(x->data.size(), kWindow)).to_real();
    return (Scalar::real(DType::F32, value).bits & 0x7ffff) != 0 && value != std::round(value);
  };
  return std::ranges::count_if(interval(0, kSamples), has_long_fraction) > kSamples * 3 / 4;
}

}  // namespace braze::schedule
