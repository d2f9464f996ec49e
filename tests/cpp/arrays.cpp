#include "arrays.h"

#include <cmath>

namespace braze::test {
namespace {

bool is_nan(Scalar x) { return is_float(x.dtype) && std::isnan(x.to_real()); }

}  // namespace

Array array_of(const std::vector<Scalar>& elements) {
  Array array(elements.at(0).dtype, {std::ssize(elements)});
  for (int64_t i = 0; i < array.size(); ++i) elements[i].store(array, i);
  return array;
}

bool is_identical(Scalar a, Scalar b) { return a == b || (is_nan(a) && is_nan(b)); }

testing::AssertionResult is_close(const Array& actual, const Array& expected, double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return testing::AssertionFailure()
           << fmt::format("{}{} is not {}{}", actual.dtype(), actual.shape(), expected.dtype(),
                          expected.shape());
  }
  for (int64_t i = 0; i < actual.size(); ++i) {
    Scalar a = Scalar::at(actual, i);
    Scalar b = Scalar::at(expected, i);
    if (is_identical(a, b)) continue;
    if (a.dtype == DType::String && actual.string(i) == expected.string(i)) continue;
    if (is_float(a.dtype) && std::abs(a.to_real() - b.to_real()) <= tolerance) continue;
    return testing::AssertionFailure() << fmt::format("element {} of {}{} is {}, not {} within {}",
                                                      i, a.dtype, actual.shape(), a, b, tolerance);
  }
  return testing::AssertionSuccess();
}

double ulps(Scalar actual, long double exact) {
  bool is_f32 = actual.dtype == DType::F32;
  double rounded = is_f32 ? static_cast<float>(exact) : static_cast<double>(exact);
  if (!std::isfinite(rounded) || !std::isfinite(actual.to_real()) || exact == 0) {
    return is_identical(actual, Scalar::real(actual.dtype, rounded)) ? 0 : HUGE_VAL;
  }
  int exponent = std::max(std::ilogb(exact), is_f32 ? -126 : -1022) - (is_f32 ? 23 : 52);
  return static_cast<double>(std::ldexp(std::abs(actual.to_real() - exact), -exponent));
}

}  // namespace braze::test
