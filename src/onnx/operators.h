#pragma once

#include "onnx/node.h"

namespace braze::onnx {

/// The name of `node`'s operator, as the tables write it.
std::string qualified_name(const NodeDef& node);

/// The row of every operator that the user has registered.
extern const Operator kCustomOperator;

/// The row that holds for `name` at `opset`, or null.
const Operator* find_operator(std::string_view name, int64_t opset);

}  // namespace braze::onnx
