// Operators that the user has registered.
#include "ops/custom.h"

#include "onnx/operators.h"

namespace braze::onnx {
namespace {

Array attribute_array(const Node& n, const std::string& name) {
  auto list = [](const auto& values) { return Array::of(values, {std::ssize(values)}); };
  const auto& attributes = n.definition().attributes;
  return std::visit(Cases{
                        [](int64_t number) { return Array::of<int64_t>({number}, {}); },
                        [](float number) { return Array::of<float>({number}, {}); },
                        [](const Array& array) { return array; },
                        [&](const std::vector<int64_t>& numbers) { return list(numbers); },
                        [&](const std::vector<float>& numbers) { return list(numbers); },
                        [&](const auto&) -> Array {
                          fail("the attribute {} of a custom operator is not numeric", name);
                        },
                    },
                    std::ranges::find(attributes, name, &Attribute::name)->value);
}

Tensors custom(const Node& n) {
  std::vector<std::string> names = map(n.definition().attributes, &Attribute::name);
  std::ranges::sort(names);
  Tensors inputs = n.inputs();
  for (const std::string& name : names)
    inputs.push_back(prim::constant(n.graph(), attribute_array(n, name)));
  return call_custom(n.graph(), qualified_name(n.definition()), inputs);
}

}  // namespace

const Operator kCustomOperator{"", 0, custom, kKeepsHalves};

}  // namespace braze::onnx
