#include "ops/boxes.h"

#include <cmath>

#include "ops/expect.h"
#include "ops/indexing.h"
#include "ops/ops.h"
#include "ops/sampling.h"

namespace braze::ops {
namespace {

/// Samples are [box, channel, bin row, bin column, row in the bin, column in the bin].
constexpr int kSampleRank = 6;

/// The samples of all boxes along one axis of the image. Bins with fewer than the most are padded.
struct Strip {
  Tensor coordinates;
  Tensor is_used;
};

Tensor counting(Tensor like, const Dim& count, int axis) {
  return along(cast(arange(like.graph(), count), like.dtype()), axis, kSampleRank);
}

Dim greatest(Tensor counts) {
  return prim::bind(maximum(max(cast(counts, DType::I64), axes_from(counts)), 0), {0, 1 << 20});
}

/// The ends of each box along the image's rows (`axis` 0) or columns (1).
std::pair<Tensor, Tensor> ends(Tensor boxes, int axis) {
  boxes = with_shape(boxes, {boxes.dim(0), 4}, "the boxes and rows of 4 coordinates");
  return {along(at(boxes, 1, 1 - axis), 0, kSampleRank),
          along(at(boxes, 1, 3 - axis), 0, kSampleRank)};
}

Tensors image_and_channel(Tensor x, Tensor boxes, Tensor images) {
  images = with_shape(images, {boxes.dim(0)}, "the numbers of batch indices and of boxes");
  return {along(images, 0, kSampleRank),
          along(arange(x.graph(), with_rank(x, 4, "the image").dim(1)), 1, kSampleRank)};
}

}  // namespace

Tensor suppress_overlaps(Tensor boxes, Tensor scores, Tensor candidates, Tensor most_in_class,
                         Tensor overlap_allowed) {
  with_rank(scores, 3, "the scores");
  boxes = with_shape(boxes, {scores.dim(0), scores.dim(2), 4}, "the boxes and their scores");
  Tensors corners = split_evenly(cast(boxes, DType::F32), 2, 2);
  Tensor ordered = concat({minimum(corners[0], corners[1]), maximum(corners[0], corners[1])}, 2);
  sym::Expr count = boxes.graph().new_symbol();
  return prim::call("suppress_overlaps",
                    {ordered, cast(scores, DType::F32), candidates & ~is_nan(scores),
                     cast(most_in_class, DType::I64), cast(overlap_allowed, DType::F32)},
                    {{DType::I64, {count, 3}}}, {count})[0];
}

Tensor align_regions(Tensor x, Tensor boxes, Tensor images, const RegionPooling& how) {
  Tensors leading = image_and_channel(x, boxes, images);
  Tensor is_near = scalar(x.graph(), DType::Bool, 1);
  Tensor total_count = scalar(x.graph(), x.dtype(), 1);
  auto strip = [&](int axis, const Dim& bins) -> Strip {
    auto [start, end] = ends(boxes, axis);
    Tensor bin = maximum(end - start, how.least_size) / bins;
    Tensor count = how.samples > 0 ? from_size(x.graph(), how.samples, x.dtype()) : ceil(bin);
    Tensor i = counting(bin, greatest(count), 4 + axis);
    Tensor coordinates = start + counting(bin, bins, 2 + axis) * bin + (i + 0.5) * bin / count;
    is_near = is_near & (coordinates >= -1) & (coordinates <= x.dim(2 + axis));
    total_count = total_count * count;
    return {coordinates, i < count};
  };
  Strip rows = strip(0, how.height);
  Strip columns = strip(1, how.width);
  Tensor values = sample(x, leading, {rows.coordinates, columns.coordinates}, {}, Beyond::Edge);
  values = where(is_near, values, 0);
  Tensor is_used = rows.is_used & columns.is_used;
  Tensor pooled = how.takes_maximum
                      ? max(where(is_used, values, -INFINITY), {4, 5}, kKeepDims)
                      : sum(where(is_used, values, 0), {4, 5}, kKeepDims) / total_count;
  return squeeze(where(total_count > 0, pooled, 0), {4, 5});
}

Tensor pool_regions(Tensor x, Tensor boxes, Tensor images, const Dim& height, const Dim& width) {
  Tensors where_to = image_and_channel(x, boxes, images);
  Tensor is_used = scalar(x.graph(), DType::Bool, 1);
  for (int axis : {0, 1}) {
    auto [start, end] = ends(sign(boxes) * floor(abs(boxes) + 0.5), axis);
    const Dim& bins = axis == 0 ? height : width;
    const Dim& size = x.dim(2 + axis);
    Tensor bin = maximum(end - start + 1, 1) / bins;
    Tensor i = counting(bin, bins, 2 + axis);
    Tensor first = clip(start + floor(i * bin), 0, size);
    Tensor last = clip(start + ceil((i + 1) * bin), 0, size);
    Tensor pixels = first + counting(bin, greatest(last - first), 4 + axis);
    is_used = is_used & (pixels < last);
    where_to.push_back(minimum(cast(pixels, DType::I64), size - 1));
  }
  Tensor highest = max(where(is_used, gather_at(x, where_to), -INFINITY), {4, 5});
  return where(reduce(ScalarOp::Or, is_used, {4, 5}), highest, 0);
}

}  // namespace braze::ops
