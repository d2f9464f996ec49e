// Attributes that hold a table, which an operator may spell under one name for each dtype.
#pragma once

#include "onnx/node.h"

namespace braze::onnx {

using Spellings = std::initializer_list<std::string_view>;

/// The first of `names` that the node has, as a vector. It may be a list, a tensor or one value.
std::optional<Array> optional_list(const Node& n, Spellings names);
Array list(const Node& n, Spellings names);
Tensor list_tensor(const Node& n, Spellings names);

/// The same for numbers. None at all if the node has none of `names`.
std::vector<double> list_reals(const Node& n, Spellings names);

template <class T>
Tensor constant_vector(const Node& n, const std::vector<T>& values) {
  return prim::constant(n.graph(), Array::of(values, {std::ssize(values)}));
}

}  // namespace braze::onnx
