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
  int filters, channels;

  const Dim& extent(int axis) const { return image.shape()[axis]; }
  Shape extents(const Axes& axes) const { return pick(image.shape(), axes); }
  int dimensions() const { return static_cast<int>(places.size()); }
  int filter_size() const { return static_cast<int>(extent(taps[0]).offset()); }
};

std::optional<Convolution> as_convolution(Tensor image, Tensor weights, int rank) {
  if (image->op != Op::View) return {};
  Index axes = axes_of(image.shape());
  Axes filters = filter(interval(0, rank), [&](int axis) { return varies_along(weights, axis); });
  Axes rows = filter(interval(0, rank), [&](int axis) { return varies_along(image, axis); });
  Axes taps;
  Axes places;
  Axes channels;
  for (int axis = rank; axis < image.rank(); ++axis) {
    auto slides_along = [&](int row) {
      return std::ranges::all_of(image->index, [&](const sym::Expr& at) {
        return slope(at, axes[row]) && slope(at, axes[row]) == slope(at, axes[axis]);
      });
    };
    auto place = std::ranges::find_if(rows, slides_along);
    if (place != rows.end() && image.shape()[axis].is_constant()) {
      taps.push_back(axis);
      places.push_back(*place);
    } else if (image.shape()[axis] != 1) {
      channels.push_back(axis);
    }
  }
  Axes batch = filter(rows, [&](int axis) { return !contains(places, axis); });
  bool is_square =
      !taps.empty() && taps.size() <= 2 && image.shape()[taps[0]] == image.shape()[taps.back()];
  if (!is_square || channels.size() != 1 || filters.size() != 1 || contains(rows, filters[0]))
    return {};
  if (join(batch, places) != rows) return {};
  return Convolution{image, weights, batch, places, taps, filters[0], channels[0]};
}

/// The size of transform that is quickest for one image, if any beats the direct sum.
std::optional<int> choose_size(const Convolution& conv, const Target& target) {
  constexpr double kWeightsPerCycle = 2;   // From main memory.
  constexpr double kTransformCycles = 10;  // For a vector, with its trip through the caches.
  constexpr int64_t kUnknownExtent = 48;
  double lanes = target.lanes(DType::F32);
  auto channels = static_cast<double>(estimate(conv.extent(conv.channels)));
  auto filters = static_cast<double>(estimate(conv.extent(conv.filters)));
  auto blocks_of = [&](int step) {
    auto along = [&](const Dim& extent) {
      return ceil_div(extent.is_constant() ? extent : kUnknownExtent, step);
    };
    return static_cast<double>(product(map(conv.extents(conv.places), along)).offset());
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
        size_(size),
        step_(size - conv.filter_size() + 1),
        batch_(conv.extents(conv.batch)),
        blocks_(map(conv.extents(conv.places), [&](const Dim& n) { return ceil_div(n, step_); })),
        terms_(conv.dimensions(), size) {}

  /// With the axes (batch..., places..., filters).
  Tensor result() const {
    // The axes are (batch..., blocks..., filters, terms..., channels).
    Shape space = join(batch_, blocks_, Shape{conv_.extent(conv_.filters)}, terms_,
                       Shape{conv_.extent(conv_.channels)});
    Index at = axes_of(space);
    int64_t filter = std::ssize(batch_) + conv_.dimensions();
    Index terms = part(at, filter + 1, std::ssize(at) - 1);
    Index places = map(interval(0, conv_.dimensions()),
                       [&](int i) { return at[batch_.size() + i] * size_ + terms[i]; });
    Tensor products =
        prim::contract(prim::view(transformed_image(), space,
                                  join(part(at, 0, std::ssize(batch_)), places, Index{at.back()})),
                       prim::view(transformed_weights(), space, part(at, filter)), 1);
    return transform(products, matrices_.output, conv_.extents(conv_.places), true);
  }

 private:
  Tensor transform(Tensor x, const Matrix& matrix, const Shape& places, bool guesses_finite) const {
    Shape shape = join(batch_, places, Shape{x.dim(-1 - conv_.dimensions())});
    return x.graph().add({.op = Op::Transform,
                          .type = {DType::F32, shape},
                          .inputs = {x.id()},
                          .number = conv_.dimensions(),
                          .data = {to_array(matrix)},
                          .guesses_finite = guesses_finite});
  }

  /// A last block that reaches past the image repeats its edge, which only dropped results need.
  Tensor transformed_image() const {
    Shape shape = join(batch_, blocks_, Shape{conv_.extent(conv_.channels)}, terms_);
    Index at = axes_of(shape);
    Index source(conv_.image.rank());
    size_t next = 0;
    for (int axis : join(conv_.batch, conv_.places, Axes{conv_.channels}))
      source[axis] = at[next++];
    for (int axis : conv_.places) {
      source[axis] =
          min(source[axis] * step_ + at[next++], conv_.extent(axis) + conv_.filter_size() - 2);
    }
    Tensor patches =
        prim::view(conv_.image.input(0), shape, substitute(conv_.image->index, source));
    return transform(patches, matrices_.input,
                     map(blocks_, [&](const Dim& n) { return n * size_; }), false);
  }

  /// With the axes (filters, terms..., channels).
  Tensor transformed_weights() const {
    Tensor matrix = prim::constant(conv_.weights.graph(), to_array(matrices_.filter));
    Tensor x =
        keep_axes(conv_.weights, join(Axes{conv_.filters}, conv_.taps, Axes{conv_.channels}));
    for (int axis = 1; axis <= conv_.dimensions(); ++axis) {
      Shape space = join(x.shape(), Shape{x.dim(axis)});
      space[axis] = size_;
      Index at = axes_of(space);
      Index source = part(at, 0, x.rank());
      source[axis] = at.back();
      x = prim::contract(prim::view(matrix, space, {at[axis], at.back()}),
                         prim::view(x, space, source), 1);
    }
    return x;
  }

  const Convolution& conv_;
  ToomCook matrices_;
  int size_, step_;
  Shape batch_, blocks_, terms_;
};

}  // namespace

std::unique_ptr<Graph> use_winograd(const Graph& source, const Target& target) {
  ConstantTensors constants;
  return rewrite(source, [&](Graph& graph, const Node& node, NodeId) {
    if (node.op != Op::Contract || node.type.dtype != DType::F32) return Tensor();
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
