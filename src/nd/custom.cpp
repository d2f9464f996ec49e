#include "braze/nd/custom.h"

#include "nd/step.h"
#include "ops/custom.h"

namespace braze::nd {

NdArrays custom(const std::string& name, const NdArrays& inputs) {
  return apply_all(each_strong(inputs), {}, [=](const Operands& in) {
    return ops::call_custom(in.graph, name, in.tensors);
  });
}

}  // namespace braze::nd
