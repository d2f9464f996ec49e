#pragma once

#include "ops/filter.h"

namespace braze::ops {

/// How a position in the result maps to a coordinate in the input.
enum class Alignment : uint8_t {
  Centers,           ///< The outer edges of the first pixels meet.
  CentersSymmetric,  ///< The middles of the two axes meet.
  CentersOrOrigin,   ///< As `Centers`, but a result of one pixel reads the first.
  Corners,           ///< The centres of the first pixels meet, and so do those of the last.
  Origins,           ///< The centres of the first pixels meet.
  CentersUnshifted,  ///< As `Centers`, measured from the input's outer edge.
  Region,            ///< As `Corners`, on a region of the input.
};

/// Which pixel is nearest to a coordinate.
enum class Rounding : uint8_t { HalfDown, HalfUp, Down, Up, DownIfGrowing };

struct Resampling {
  Filter filter;
  Alignment alignment = Alignment::Centers;
  Rounding rounding = Rounding::HalfDown;
  bool antialias = false;         ///< Widens the filter where the axis shrinks.
  bool excludes_outside = false;  ///< Pixels past the edge get no weight, and do not repeat it.
  double outside = 0;             ///< The value where a region leaves the input.
};

struct ResizedAxis {
  int axis;
  Dim size;
  Tensor scale;  ///< An f64 scalar, or null for the ratio of the sizes.
  Tensor start;  ///< The ends of a region, as f64 fractions of the axis.
  Tensor end;
};

/// Resamples one axis after another.
Tensor resize(Tensor x, const std::vector<ResizedAxis>& axes, const Resampling& how);

}  // namespace braze::ops
