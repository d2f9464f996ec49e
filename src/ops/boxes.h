// Boxes on images, for object detection.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// Non-maximum suppression of `boxes`, [batch, n, 4] as two opposite corners, with `scores` and
/// `candidates` [batch, classes, n]. Returns i64[chosen, 3]: the batch, class and box of each.
Tensor suppress_overlaps(Tensor boxes, Tensor scores, Tensor candidates, Tensor most_in_class,
                         Tensor overlap_allowed);

struct RegionPooling {
  Dim height = 1;
  Dim width = 1;
  int64_t samples = 0;  ///< Along each axis of a bin, or 0 for one in each pixel.
  double least_size = 0;
  bool takes_maximum = false;
};

/// [boxes, channels, height, width]: bilinear samples, pooled in each bin of each box. `boxes` is
/// [n, 4] as left, top, right and bottom in pixels, and `images` says where in the batch each lies.
Tensor align_regions(Tensor x, Tensor boxes, Tensor images, const RegionPooling& how);

/// The maximum of the whole pixels in each bin, or 0 where there are none. A box includes the
/// pixels that its corners round to.
Tensor pool_regions(Tensor x, Tensor boxes, Tensor images, const Dim& height, const Dim& width);

}  // namespace braze::ops
