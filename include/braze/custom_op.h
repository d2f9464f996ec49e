#pragma once

#include <functional>

#include "braze/array.h"

#pragma GCC visibility push(default)
namespace braze {

struct ArrayType {
  DType dtype;
  Extents shape;
};

/// An operator written in C++. Both functions may throw `Error`, and may run on several threads.
struct CustomOp {
  /// The types of the outputs. Their dtypes and ranks must not depend on the inputs' sizes.
  std::function<std::vector<ArrayType>(const std::vector<ArrayType>& inputs)> infer;

  /// Fills `outputs`, and leaves `inputs` as they are.
  std::function<void(std::span<const Array> inputs, std::span<const Array> outputs)> run;
};

/// Defines `name` for the rest of the process. An ONNX model calls it by "domain.OpType", and the
/// node's numeric attributes follow its inputs, in the order of their names.
void register_op(const std::string& name, CustomOp op);

}  // namespace braze
#pragma GCC visibility pop
