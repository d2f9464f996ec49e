#include "schedule/toom_cook.h"

#include <cmath>

#include "base/ranges.h"

namespace braze::schedule {
namespace {

/// Where the polynomials are evaluated, beside infinity. Opposite points share most of their
/// arithmetic, and points spread about 1 in magnitude keep the rounding errors small.
std::vector<double> points_for(int size) {
  if (size == 4) return {0, 1, -1};
  if (size == 6) return {0, 0.625, -0.625, 1.5, -1.5};
  return {0, 0.5, -0.5, 1, -1, 2, -2};
}

/// The `size` coefficients of the monic polynomial with these roots, from the constant one up.
std::vector<double> with_roots(const std::vector<double>& roots, int size) {
  std::vector<double> coefficients(size);
  coefficients[0] = 1;
  for (double root : roots) {
    for (int i = size - 1; i >= 0; --i) {
      coefficients[i] = (i > 0 ? coefficients[i - 1] : 0) - root * coefficients[i];
    }
  }
  return coefficients;
}

}  // namespace

ToomCook toom_cook(int size, int taps) {
  int outputs = size - taps + 1;
  std::vector<double> points = points_for(size);
  ToomCook result{{}, {}, Matrix(outputs)};
  for (double point : points) {
    auto others = filter(points, [&](double other) { return other != point; });
    double scale = 1;
    for (double other : others) scale *= point - other;
    result.input.push_back(with_roots(others, size));
    result.filter.push_back(
        map(interval(0, taps), [&](int k) { return std::pow(point, k) / scale; }));
    for (int i = 0; i < outputs; ++i) result.output[i].push_back(std::pow(point, i));
  }
  result.input.push_back(with_roots(points, size));
  result.filter.push_back(map(interval(0, taps), [&](int k) { return k == taps - 1 ? 1.0 : 0.0; }));
  for (int i = 0; i < outputs; ++i) result.output[i].push_back(i == outputs - 1 ? 1 : 0);
  return result;
}

}  // namespace braze::schedule
