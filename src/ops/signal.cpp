#include "ops/signal.h"

#include <limits>
#include <numbers>

#include "base/error.h"
#include "ops/ops.h"

namespace braze::ops {
namespace {

Tensor as_complex(Tensor x) {
  require(x.rank() >= 2, "the signal {} must have an axis for its real and imaginary parts",
          x.type());
  const Dim& parts = x.dim(-1);
  require_equal(x.graph(), (parts - 1) * (parts - 2), 0,
                "a signal's last axis must have size 1 or 2, not {}", {parts});
  Shape after(x.rank());
  after.back() = 2 - parts;
  return pad(x, Shape(x.rank()), after);
}

Tensor conjugate(Tensor x) {
  x = as_complex(x);
  return where(arange(x.graph(), 2) > 0, -x, x);
}

}  // namespace

Tensor with_length(Tensor x, const Dim& length) {
  Shape after(x.rank());
  after[normalize_axis(-2, x.rank())] = length - x.dim(-2);
  return pad(x, Shape(x.rank()), after);
}

Tensor fourier(Tensor x) {
  Tensor wide = as_complex(cast(x, DType::F64));
  return cast(prim::call("fourier", {wide}, {wide.type()})[0], x.dtype());
}

Tensor inverse_fourier(Tensor x) { return conjugate(fourier(conjugate(x))) / x.dim(-2); }

Tensor real_fourier(Tensor x) {
  const Dim& length = x.dim(-2);
  require_equal(x.graph(), x.dim(-1), 1, "a one-sided transform needs a real signal");
  Tensor half = with_length(fourier(x), length / 2 + 1);
  // A term that is its own mirror image is real, and rounding must not decide its phase. If it is
  // negative, the least imaginary part makes that phase pi also for the atan2 that PyTorch exports,
  // which takes 0 for negative. Speech models turn -pi into noise.
  Tensor twice = unsqueeze(2 * arange(x.graph(), half.dim(-2)), {1});
  Tensor hair = cast(narrow(half, -1, 0, 1) < 0, x.dtype()) * std::numeric_limits<float>::min();
  return where((equal(twice, 0) | equal(twice, length)) & (arange(x.graph(), 2) > 0), hair, half);
}

Tensor inverse_real_fourier(Tensor half, const Dim& length) {
  half = as_complex(with_length(half, length / 2 + 1));
  Tensor mirrored = flip(narrow(half, -2, 1, (length - 1) / 2), -2);
  return narrow(inverse_fourier(concat({half, conjugate(mirrored)}, -2)), -1, 0, 1);
}

Tensor cosine_window(Graph& graph, const Dim& count, const Dim& period,
                     const std::vector<double>& coefficients) {
  Tensor angle = cast(arange(graph, count), DType::F64) * (2 * std::numbers::pi) / period;
  Tensor total = full(graph, angle.type(), coefficients[0]);
  for (size_t k = 1; k < coefficients.size(); ++k) total = total + coefficients[k] * cos(angle * k);
  return total;
}

Tensor mel_weights(const Dim& bands, const Dim& length, Tensor sample_rate, Tensor lowest,
                   Tensor highest) {
  Graph& graph = lowest.graph();
  auto real = [](Tensor x) { return cast(x, DType::F64); };
  // Mels are a multiple of this, and the factor cancels.
  auto pitch = [&](Tensor hertz) { return log1p(real(hertz) / 700); };
  Tensor step = (pitch(highest) - pitch(lowest)) / (bands + 2);
  Tensor hertz = 700 * expm1(pitch(lowest) + real(arange(graph, bands + 2)) * step);
  Tensor corners = floor(hertz * (length + 1) / real(sample_rate));
  Tensor low = narrow(corners, 0, 0, bands);
  Tensor peak = narrow(corners, 0, 1, bands);
  Tensor high = narrow(corners, 0, 2, bands);
  Tensor term = unsqueeze(real(arange(graph, length / 2 + 1)), {1});
  Tensor slope = where(term < peak, (term - low) / (peak - low), (high - term) / (high - peak));
  return where(equal(term, peak), 1, where((low < term) & (term < high), slope, 0));
}

}  // namespace braze::ops
