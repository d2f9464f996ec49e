// Operators that rearrange elements and keep them all.
#include "onnx/node.h"

namespace braze::onnx {
namespace {

/// Whether `size` is at least `least`, as a fact or as a guess that it then checks.
bool reaches(Graph& graph, const Dim& size, int64_t least) {
  if (proves_le(least, size)) return true;
  // What a model computes from sizes is rarely a code, but what it is fed often is.
  bool is_fed = size.atom() && size.atom()->is_variable() && size.range().lo < 0;
  if (!graph.may_guess || is_fed || proves_lt(size, least)) return false;
  prim::check(
      graph,
      {least, SizeCheck::Relation::LessEqual, size, "a new shape has the size {}", {size}, true});
  return true;
}

/// In a new shape, 0 copies the size of that axis and -1 takes what is left, even at run time.
Tensor reshape_with_codes(const Node& n) {
  Tensor x = n[0];
  Shape shape = n.integers(1);
  bool copies = !n.flag("allowzero");
  Shape open(shape.size());  // 1 where the size is -1, and otherwise 0.
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    Dim& size = shape[axis];
    Dim copied = copies && axis < x.rank() ? x.dim(axis) : 0;
    require(size != 0 || !copies || axis < x.rank(), "{} has no axis {} to copy", x.type(), axis);
    if (size == copied || reaches(n.graph(), size, copied == 0 ? 0 : 1)) continue;
    require_at_most(n.graph(), -1, size, "a new shape cannot have the size {}", {size});
    open[axis] = sym::clamp(-size, 0, 1);
    size = sym::max(size, copied * (1 - sym::clamp(size, 0, 1) - open[axis]));
  }
  Dim unknowns = std::accumulate(open.begin(), open.end(), Dim());
  require_at_most(n.graph(), unknowns, 1, "a new shape cannot have {} sizes of -1", {unknowns});
  if (unknowns == 0) return reshape(x, shape);
  Dim rest = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) rest *= sym::max(shape[axis], open[axis]);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (open[axis] != 0) shape[axis] += open[axis] * (x.size() / rest);
  }
  return reshape(x, shape);
}

Tensor flatten_at_axis(const Node& n) {
  Tensor x = n[0];
  int axis = n.int_attr("axis", 1) == x.rank() ? x.rank() : n.axis(x, 1);
  return merge_axes(merge_axes(x, axis, x.rank()), 0, axis);
}

Tensor squeeze_axes(const Node& n) {
  Tensor x = n[0];
  Axes axes = n.has_input(1) ? n.constant_integers(1) : n.ints_attr("axes");
  if (n.has_input(1) || !axes.empty()) return squeeze(x, axes);
  return squeeze(x, filter(axes_from(x), [&](int64_t axis) {
                   Dim excess = x.shape()[axis] - 1;
                   return n.fixed(sym::clamp(sym::max(excess, -excess), 0, 1)) == 0;
                 }));
}

Tensor permute_axes(const Node& n) {
  Axes reversed = axes_from(n[0]);
  std::ranges::reverse(reversed);
  return transpose(n[0], n.ints_attr("perm", reversed));
}

Tensor expand(const Node& n) {
  return broadcast_to(n[0], broadcast_shapes(n.graph(), n[0].shape(), n.integers(1, sym::kSizes)));
}

/// The size of a block of an image, and whether the channel is the outer part of the depth.
std::pair<int64_t, bool> read_blocks(const Node& n) {
  int64_t block = n.int_attr("blocksize");
  require(n[0].rank() == 4 && block > 0 && block < 1 << 24, "{} is not an image with blocks of {}",
          n[0].type(), block);
  return {block, n.choice("mode", {"DCR", "CRD"}) == 1};
}

Tensor depth_to_space(const Node& n) {
  auto [block, channel_first] = read_blocks(n);
  Tensor x = channel_first ? transpose(split_axis(n[0], 1, {-1, block, block}), {0, 1, 4, 2, 5, 3})
                           : transpose(split_axis(n[0], 1, {block, block, -1}), {0, 3, 4, 1, 5, 2});
  return merge_axes(merge_axes(x, 4, 6), 2, 4);
}

Tensor space_to_depth(const Node& n) {
  auto [block, channel_first] = read_blocks(n);
  Tensor x = split_axis(split_axis(n[0], 3, {-1, block}), 2, {-1, block});
  return merge_axes(transpose(x, channel_first ? Axes{0, 1, 3, 5, 2, 4} : Axes{0, 3, 5, 1, 2, 4}),
                    1, 4);
}

constexpr Operator kShapes[] = {
    {"Identity", 1, [](const Node& n) { return n.value(0); }, kKeepsHalves},
    {"Reshape", 5, reshape_with_codes, kKeepsHalves},
    {"Flatten", 1, flatten_at_axis, kKeepsHalves},
    {"Squeeze", 1, squeeze_axes, kKeepsHalves},
    {"Unsqueeze", 1, [](const Node& n) { return unsqueeze(n[0], n.attr<Axes>("axes")); },
     kKeepsHalves},
    {"Unsqueeze", 13, [](const Node& n) { return unsqueeze(n[0], n.constant_integers(1)); },
     kKeepsHalves},
    {"Transpose", 1, permute_axes, kKeepsHalves},
    {"Expand", 8, expand, kKeepsHalves},
    {"Tile", 6, [](const Node& n) { return tile(n[0], n.integers(1, sym::kSizes)); }, kKeepsHalves},
    {"DepthToSpace", 1, depth_to_space, kKeepsHalves},
    {"SpaceToDepth", 1, space_to_depth, kKeepsHalves},
};

}  // namespace

Operators shape_operators() { return kShapes; }

}  // namespace braze::onnx
