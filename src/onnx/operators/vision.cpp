// Sampling images at given points, pooling and choosing boxes, and adding up blocks of pixels.
#include <cmath>

#include "onnx/operators/window.h"
#include "ops/boxes.h"
#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/sampling.h"

namespace braze::onnx {
namespace {

Tensor import_grid_sample(const Node& n) {
  int mode = n.opset() < 20 ? n.choice("mode", {"bilinear", "nearest", "bicubic"})
                            : n.choice("mode", {"linear", "nearest", "cubic"});
  constexpr Filter::Kind kFilters[] = {Filter::kLinear, Filter::kNearest, Filter::kCubic};
  bool corners = n.flag("align_corners");
  Beyond paddings[] = {Beyond::Zeros, Beyond::Edge,
                       corners ? Beyond::MirrorAtCenter : Beyond::MirrorAtEdge};
  Beyond beyond = paddings[n.choice("padding_mode", {"zeros", "border", "reflection"})];
  return cast(grid_sample(widen(n[0]), widen(n[1]), {kFilters[mode]}, beyond, corners),
              n[0].dtype());
}

Tensor import_affine_grid(const Node& n) {
  Shape size = n.integers(1, sym::kSizes);
  require(size.size() > 2, "the size {} has no spatial axis", size);
  same_size(n.graph(), size[0], n[0].dim(0), "the batch sizes");
  return affine_grid(n[0], part(size, 2), n.flag("align_corners"));
}

Tensor deform_conv(const Node& n) {
  Tensor x = n[0];
  require(x.rank() > 2 && n[1].rank() == x.rank(), "the weights {} do not fit {}", n[1].type(),
          x.type());
  Window window = read_window(n, part(x.shape(), 2), part(n[1].shape(), 2));
  Tensor y = deformable_conv(x, n[1], n[2], n.optional_input(4), window, n.int_attr("group", 1),
                             n.int_attr("offset_group", 1));
  return n.has_input(3) ? affine(y, {}, along(n[3], 1, y.rank())) : y;
}

Tensor non_max_suppression(const Node& n) {
  auto setting = [&](int i, DType dtype, std::string_view what) {
    return n.has_input(i) ? only_element(n[i], what) : scalar(n.graph(), dtype, 0);
  };
  Tensor boxes = n[0];
  if (n.flag("center_point_box")) {
    Tensors parts = split_evenly(boxes, -1, 2);
    boxes = concat({parts[0] - parts[1] / 2, parts[0] + parts[1] / 2}, -1);
  }
  Tensor candidates = n.has_input(4) ? n[1] > only_element(n[4], "score_threshold")
                                     : full(n.graph(), {DType::Bool, n[1].shape()}, 1);
  return suppress_overlaps(boxes, n[1], candidates,
                           setting(2, DType::I64, "max_output_boxes_per_class"),
                           setting(3, DType::F32, "iou_threshold"));
}

Dim positive(int64_t size, std::string_view name) {
  require(size > 0, "{} must be positive, not {}", name, size);
  return size;
}

Tensor roi_align(const Node& n) {
  bool shifts = n.opset() >= 16 && n.choice("coordinate_transformation_mode",
                                            {"half_pixel", "output_half_pixel"}) == 0;
  Tensor boxes = n[1] * n.float_attr("spatial_scale", 1) - (shifts ? 0.5 : 0);
  return align_regions(n[0], boxes, n[2],
                       {.height = positive(n.int_attr("output_height", 1), "output_height"),
                        .width = positive(n.int_attr("output_width", 1), "output_width"),
                        .samples = n.int_attr("sampling_ratio", 0),
                        .least_size = shifts ? -INFINITY : 1,
                        .takes_maximum = n.choice("mode", {"avg", "max"}) == 1});
}

Tensor max_roi_pool(const Node& n) {
  Extents bins = n.ints_attr("pooled_shape");
  require(bins.size() == 2, "pooled_shape must be a height and a width, not {}", bins);
  Tensors columns = split(with_rank(n[1], 2, "the rois"), 1, {1, 4});
  return pool_regions(n[0], columns[1] * n.float_attr("spatial_scale", 1),
                      cast(at(columns[0], 1, 0), DType::I64), positive(bins[0], "the height"),
                      positive(bins[1], "the width"));
}

Tensor col_to_im(const Node& n) {
  Shape image = n.integers(1, sym::kSizes);
  Shape kernel = n.integers(2, {1, sym::kSizes.hi});
  require(image.size() == kernel.size(), "the block {} does not fit the image {}", kernel, image);
  Window window = read_window(n, image, kernel);
  int axes = static_cast<int>(image.size());
  Shape places = map(interval(0, axes), [&](int a) { return window[a].count(image[a]); });
  Tensor blocks = split_axis(with_rank(n[0], 3, "the input"), 2, places);
  blocks = split_axis(blocks, 1, join(Shape{-1}, kernel));

  Index i = axes_of(blocks.shape());
  Index target = part(i, 0, 2);
  Shape padded = part(blocks.shape(), 0, 2);
  for (int a = 0; a < axes; ++a) {
    target.push_back(i[2 + a] * window[a].dilation + i[2 + axes + a] * window[a].stride);
    padded.push_back(window[a].before + image[a] + window[a].after);
  }
  Tensors where =
      map(target, [&](const sym::Expr& x) { return prim::iota(n.graph(), blocks.shape(), x); });
  Tensor y = scatter_at(zeros(n.graph(), {blocks.dtype(), padded}), where, blocks, Combine::Add);
  for (int a = 0; a < axes; ++a) y = narrow(y, 2 + a, window[a].before, image[a]);
  return y;
}

constexpr Operator kVision[] = {
    {"GridSample", 16, import_grid_sample, kKeepsHalves},
    {"AffineGrid", 20, import_affine_grid},
    {"DeformConv", 19, deform_conv},
    {"NonMaxSuppression", 10, non_max_suppression},
    {"RoiAlign", 10, roi_align},
    {"MaxRoiPool", 1, max_roi_pool},
    {"Col2Im", 18, col_to_im},
};

}  // namespace

Operators vision_operators() { return kVision; }

}  // namespace braze::onnx
