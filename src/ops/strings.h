// Functions of tensors of UTF-8 strings.
#pragma once

#include "graph/graph.h"

namespace braze::ops {

Tensor string_scalar(Graph& graph, std::string text);

/// Elementwise, with broadcasting.
Tensor equal_strings(Tensor a, Tensor b);
Tensor join_strings(Tensor a, Tensor b);

/// The parts along a new last axis, padded with empty strings, and how many each string has. An
/// empty `delimiter` stands for runs of white space, and a negative `most_splits` for no limit.
Tensors split_strings(Tensor x, std::string delimiter, int64_t most_splits);

Tensor to_lower(Tensor x);
Tensor to_upper(Tensor x);

/// Whether all of each string matches `pattern`, which is in RE2's syntax.
Tensor matches(Tensor x, std::string pattern);

}  // namespace braze::ops
