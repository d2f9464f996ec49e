#pragma once

#include "graph/graph.h"

namespace braze::ops {

/// The f32 tensor of `shape` that a vector of bytes holds in one of GGUF's block formats, such as
/// "gguf:q4_0". Another format is an error that lists those that are known.
Tensor decode_blocks(Tensor bytes, std::string_view format, const Extents& shape);

}  // namespace braze::ops
