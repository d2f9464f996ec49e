#include "schedule/winograd.h"

#include <cmath>

#include "base/ranges.h"
#include "graph/primitives.h"
#include "passes/constants.h"
#include "passes/rewrite.h"
#include "schedule/toom_cook.h"
#include "schedule/views.h"
#include "schedule/weights.h"

namespace braze::schedule {
namespace {

/// A contraction that slides a filter one step at a time, by the roles of its axes.
struct Convolution {
  Tensor image, weights;
  Axes batch, places, taps;  ///< `taps[i]` slides along `places[i]`.
  Extents dilations;
  int filters, channels;

  const Dim& extent(int axis) const { return image.shape()[axis]; }
  Shape extents(const Axes& axes) const { return pick(image.shape(), axes); }
  int dimensions() const { return static_cast<int>(places.size()); }
  int filter_size() const { return static_cast<int>(extent(taps[0]).offset()); }

  /// For each place, the blocks of `step` results along it, and then the phases of its dilation.
  Shape blocks(int step) const {
    Shape shape;
    for (int i = 0; i < dimensions(); ++i) {
      shape = join(shape, Shape{ceil_div(extent(places[i]), step * dilations[i]), dilations[i]});
    }
    return shape;
  }
};

/// How many steps of `place` move `index` as far as a step of `tap` does, or 0 if none do.
int64_t steps_between(const Index& index, const sym::Expr& tap, const sym::Expr& place) {
  auto slopes = [&](const sym::Expr& variable) {
    return map(index, [&](const sym::Expr& at) { return slope(at, variable); });
  };
  auto far = slopes(tap);
  auto near = slopes(place);
  if (tap.is_constant() || contains(join(far, near), std::nullopt)) return 0;
  auto moved = std::ranges::find_if(near, [](const auto& step) { return step != 0; });
  if (moved == near.end()) return 0;
  int64_t steps = (*far[moved - near.begin()] / **moved).constant().value_or(0);
  auto matches = [&](const auto& a, const auto& b) { return *a == *b * steps; };
  return steps > 0 && std::ranges::equal(far, near, matches) ? steps : 0;
}

std::optional<Convolution> as_convolution(Tensor image, Tensor weights, int rank) {
  if (image->op != Op::View) return {};
  Index axes = axes_of(image.shape());
  Axes filters = filter(interval(0, rank), [&](int axis) { return varies_along(weights, axis); });
  Axes rows = filter(interval(0, rank), [&](int axis) { return varies_along(image, axis); });
  Axes taps;
  Axes places;
  Extents dilations;
  Axes channels;
  for (int axis = rank; axis < image.rank(); ++axis) {
    auto dilation = [&](int row) { return steps_between(image->index, axes[axis], axes[row]); };
    auto place = std::ranges::find_if(rows, dilation);
    if (place != rows.end() && image.shape()[axis].is_constant()) {
      dilations.push_back(dilation(*place));
      taps.push_back(axis);
      places.push_back(*place);
    } else if (image.shape()[axis] != 1) {
      channels.push_back(axis);
    }
  }
  Axes batch = without(rows, places);
  bool is_square =
      !taps.empty() && taps.size() <= 2 && image.shape()[taps[0]] == image.shape()[taps.back()];
  if (!is_square || channels.size() != 1 || filters.size() != 1 || contains(rows, filters[0]))
    return {};
  if (join(batch, places) != rows) return {};
  return Convolution{image, weights, batch, places, taps, dilations, filters[0], channels[0]};
}

/// The size of transform that is quickest for one image, if any beats the direct sum.
std::optional<int> choose_size(const Convolution& conv, const Target& target) {
  constexpr double kWeightsPerCycle = 2;  // From main memory.
  constexpr double kTransformCycles = 7;  // For a vector, with its trip through the caches.
  double lanes = target.lanes(DType::F32);
  auto channels = static_cast<double>(estimate(conv.extent(conv.channels)));
  auto filters = static_cast<double>(estimate(conv.extent(conv.filters)));
  auto blocks_of = [&](int step) {
    return static_cast<double>(estimate(product(conv.blocks(step))));
  };
  auto product_cycles = [&](double terms, double rows) {
    return terms * channels * filters * std::hypot(rows / (2 * lanes), 1 / kWeightsPerCycle);
  };
  std::optional<int> best;
  double least = product_cycles(std::pow(conv.filter_size(), conv.dimensions()), blocks_of(1));
  // The errors of the two axes multiply, so the largest transform is for one alone.
  for (int size = 4; size <= (conv.dimensions() == 1 ? 8 : 6); size += 2) {
    if (size <= conv.filter_size()) continue;
    double terms = std::pow(size, conv.dimensions());
    double blocks = blocks_of(size - conv.filter_size() + 1);
    double vectors = std::ceil(channels / lanes) + std::ceil(filters / lanes);
    double cycles = product_cycles(terms, blocks) + terms * blocks * vectors * kTransformCycles;
    if (cycles < least) std::tie(best, least) = std::pair(size, cycles);
  }
  return best;
}

Array to_array(const Matrix& matrix) {
  std::vector<float> elements;
  for (const auto& row : matrix) elements.insert(elements.end(), row.begin(), row.end());
  return Array::of(elements, {std::ssize(matrix), std::ssize(matrix[0])});
}

class Winograd {
 public:
  Winograd(const Convolution& conv, int size)
      : conv_(conv),
        matrices_(toom_cook(size, conv.filter_size())),
        step_(size - conv.filter_size() + 1),
        batch_(conv.extents(conv.batch)),
        blocks_(join(batch_, conv.blocks(step_))),
        terms_(conv.dimensions(), size) {}

  /// With the axes (batch..., places..., filters).
  Tensor result() const {
    Dim filters = conv_.extent(conv_.filters);
    Shape space = join(terms_, blocks_, Shape{filters, conv_.extent(conv_.channels)});
    Index at = axes_of(space);
    Index of_image = join(part(at, 0, std::ssize(at) - 2), Index{at.back()});
    Index of_weights = join(part(at, 0, conv_.dimensions()), part(at, std::ssize(at) - 2));
    Tensor products = prim::contract(prim::view(transformed_image(), space, of_image),
                                     prim::view(transformed_weights(), space, of_weights), 1);
    Shape results = join(Shape(conv_.dimensions(), step_), blocks_, Shape{filters});
    return transform(products, matrices_.output,
                     join(batch_, conv_.extents(conv_.places), Shape{filters}),
                     position(axes_of(results)), true);
  }

 private:
  /// From (terms..., batch..., blocks..., channels) to (batch..., places..., channels).
  Index position(const Index& at) const {
    int64_t next = conv_.dimensions() + std::ssize(batch_);
    Index result = part(at, conv_.dimensions(), next);
    for (int i = 0; i < conv_.dimensions(); ++i, next += 2) {
      result.push_back((at[next] * step_ + at[i]) * conv_.dilations[i] + at[next + 1]);
    }
    return join(result, Index{at.back()});
  }

  Tensor transform(Tensor x, const Matrix& matrix, Shape shape, Index index,
                   bool guesses_finite) const {
    return x.graph().add({.op = Op::Transform,
                          .type = {DType::F32, std::move(shape)},
                          .inputs = {x.id()},
                          .number = conv_.dimensions(),
                          .index = std::move(index),
                          .data = {to_array(matrix)},
                          .guesses_finite = guesses_finite});
  }

  /// A last block that reaches past the image repeats its edge, which only dropped results need.
  Tensor transformed_image() const {
    Shape shape = join(terms_, blocks_, Shape{conv_.extent(conv_.channels)});
    Index source(conv_.image.rank());
    Axes axes = join(conv_.batch, conv_.places, Axes{conv_.channels});
    Index at = position(axes_of(shape));
    for (size_t i = 0; i < axes.size(); ++i) source[axes[i]] = at[i];
    for (int i = 0; i < conv_.dimensions(); ++i) {
      int axis = conv_.places[i];
      Dim reach = (conv_.filter_size() - 1) * conv_.dilations[i];
      source[axis] = min(source[axis], conv_.extent(axis) + reach - 1);
    }
    Tensor patches =
        prim::view(conv_.image.input(0), shape, substitute(conv_.image->index, source));
    return transform(patches, matrices_.input, shape, axes_of(shape), false);
  }

  /// With the axes (terms..., filters, channels). As a formula, it is packed with no copy between.
  Tensor transformed_weights() const {
    Shape taps = conv_.extents(conv_.taps);
    Shape shape = join(terms_, conv_.extents({conv_.filters, conv_.channels}));
    Index at = axes_of(shape);
    Tensor weights =
        prim::copy(keep_axes(conv_.weights, join(conv_.taps, Axes{conv_.channels, conv_.filters})));
    Tensor matrix = prim::constant(weights.graph(), to_array(matrices_.filter));
    Tensor sum;
    for (int i = 0; i < product(taps).offset(); ++i) {
      Index tap = unflatten(i, taps);
      auto factor = [&](int axis) { return prim::view(matrix, shape, {at[axis], tap[axis]}); };
      Tensor scale =
          conv_.dimensions() == 1 ? factor(0) : prim::map(ScalarOp::Mul, {factor(0), factor(1)});
      Tensor weight = prim::view(weights, shape, join(tap, Index{at.back(), at.end()[-2]}));
      sum = sum ? prim::map(ScalarOp::Fma, {weight, scale, sum})
                : prim::map(ScalarOp::Mul, {weight, scale});
    }
    return sum;
  }

  const Convolution& conv_;
  ToomCook matrices_;
  int step_;
  Shape batch_;
  Shape blocks_;  ///< With the batch before them.
  Shape terms_;
};

}  // namespace

std::unique_ptr<Graph> use_winograd(const Graph& source, const Target& target) {
  ConstantTensors constants;
  return rewrite(source, [&](Graph& graph, const Node& node, NodeId) {
    if (node.op != Op::Contract || node.type.dtype != DType::F32 || node.code_bits != 0)
      return Tensor();
    Tensor weights(&graph, node.inputs[1]);
    if (!constants.contains(base_of(weights))) return Tensor();
    auto conv = as_convolution({&graph, node.inputs[0]}, weights, weights.rank() - node.number);
    std::optional<int> size = conv ? choose_size(*conv, target) : std::nullopt;
    if (!size || !looks_trained(weights)) return Tensor();
    Axes axes = join(conv->batch, conv->places, Axes{conv->filters});
    return restore_axes(Winograd(*conv, *size).result(), axes, node.type.shape);
  });
}

}  // namespace braze::schedule
