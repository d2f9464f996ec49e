// Operators that take tensors apart and put them together.
#include "onnx/node.h"

namespace braze::onnx {
namespace {

Tensor slice_axes(const Node& n) {
  Tensor x = n[0];
  bool fed = n.opset() >= 10;
  sym::Exprs starts = fed ? n.integers(1) : to_shape(n.attr<Extents>("starts"));
  sym::Exprs ends = fed ? n.integers(2) : to_shape(n.attr<Extents>("ends"));
  Axes first(starts.size());
  std::iota(first.begin(), first.end(), 0);
  std::vector<int> axes = normalize_axes(
      n.has_input(3) ? n.constant_integers(3) : n.ints_attr("axes", first), x.rank());
  Extents steps = n.has_input(4) ? n.constant_integers(4) : Extents(starts.size(), 1);
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "there are {} starts, {} ends, {} axes and {} steps", starts.size(), ends.size(), axes.size(),
      steps.size());
  for (size_t i = 0; i < axes.size(); ++i) x = slice(x, axes[i], starts[i], ends[i], steps[i]);
  return x;
}

Tensors split_into_outputs(const Node& n) {
  Tensor x = n[0];
  int axis = n.axis(x, 0);
  int count = n.output_count();
  Shape sizes = n.has_input(1) ? n.integers(1, sym::kSizes) : to_shape(n.ints_attr("split"));
  require(
      count > 0 && n.int_attr("num_outputs", sizes.empty() ? count : std::ssize(sizes)) == count,
      "the number of parts is not that of the {} outputs", count);
  if (!sizes.empty()) return split(x, axis, sizes);
  if (n.opset() < 18) return split_evenly(x, axis, count);
  sizes.assign(count, ceil_div(x.dim(axis), count));
  sizes.back() = x.dim(axis) - sizes[0] * (count - 1);
  return split(x, axis, sizes);
}

Tensor pad_axes(const Node& n) {
  Tensor x = n[0];
  sym::Exprs amounts = n.opset() >= 11 ? n.integers(1) : to_shape(n.attr<Extents>("pads"));
  std::vector<int> axes =
      normalize_axes(n.has_input(3) ? n.constant_integers(3) : axes_from(x), x.rank());
  require(amounts.size() == 2 * axes.size(), "{} amounts of padding do not fit {} axes",
          amounts.size(), axes.size());
  Shape before(x.rank());
  Shape after(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = amounts[i];
    after[axes[i]] = amounts[axes.size() + i];
  }
  constexpr Border kBorders[] = {Border::Reflect, Border::Edge, Border::Wrap};
  if (int mode = n.choice("mode", {"constant", "reflect", "edge", "wrap"})) {
    return pad_with_border(x, before, after, kBorders[mode - 1]);
  }
  if (n.has("value")) return pad(x, before, after, n.attr<float>("value"));
  bool has_value = n.has_input(2) && n[2].size() != 0;
  return pad(x, before, after, has_value ? n[2] : zeros(n.graph(), {x.dtype(), {}}));
}

Tensor center_crop_pad(const Node& n) {
  Tensor x = n[0];
  Shape sizes = n.integers(1, sym::kSizes);
  std::vector<int> axes = normalize_axes(n.ints_attr("axes", axes_from(x)), x.rank());
  require(sizes.size() == axes.size(), "{} sizes do not fit {} axes", sizes.size(), axes.size());
  Shape before(x.rank());
  Shape after(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    int axis = axes[i];
    Dim growth = sizes[i] - x.dim(axis);
    before[axis] = sym::max(growth, 0) / 2 - sym::max(-growth, 0) / 2;
    after[axis] = growth - before[axis];
  }
  return pad(x, before, after, zeros(n.graph(), {x.dtype(), {}}));
}

Tensor triangle(const Node& n) {
  sym::Expr k = n.has_input(1) ? n.integer(1) : 0;
  return n.flag("upper", true) ? triu(n[0], k) : tril(n[0], k);
}

constexpr Operator kSlicing[] = {
    {"Slice", 1, slice_axes, kKeepsHalves},
    {"Gather", 1, [](const Node& n) { return take(n[0], n[1], n.axis(n[0], 0)); }, kKeepsHalves},
    {"Split", 2, split_into_outputs, kKeepsHalves},
    {"Concat", 4,
     [](const Node& n) { return concat(n.inputs(), n.axis(n[0], n.int_attr("axis"))); },
     kKeepsHalves},
    {"Pad", 2, pad_axes, kKeepsHalves},
    {"CenterCropPad", 18, center_crop_pad, kKeepsHalves},
    {"Trilu", 14, triangle, kKeepsHalves},
};

}  // namespace

Operators slicing_operators() { return kSlicing; }

}  // namespace braze::onnx
