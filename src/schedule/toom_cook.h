#pragma once

#include <vector>

namespace braze::schedule {

using Matrix = std::vector<std::vector<double>>;

/// The correlation of data `d` with a filter `g` is `output * ((input * d) . (filter * g))`.
struct ToomCook {
  Matrix input, filter, output;
};

/// `size` is 4, 6 or 8: the length of `d`, and the number of multiplications.
ToomCook toom_cook(int size, int taps);

}  // namespace braze::schedule
